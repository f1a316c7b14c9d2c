//! What a runtime does for a kernel that prints: ROCm's hostcall service, and the buffer of OpenCL's `printf`.

mod buffer;
mod format;
mod hostcall;

use crate::error::Checked;
use crate::memory::{GlobalMemory, Region};
use crate::{Kernel, Printed};

pub(crate) struct Host<'a> {
    hostcalls: Option<hostcall::Listener>,
    /// From the metadata, if the kernel has a buffer.
    formats: Option<&'a [String]>,
    printed: Printed,
}

impl<'a> Host<'a> {
    /// Adds the memory of the services that the kernel lists.
    pub fn new(kernel: &Kernel, formats: &'a [String], regions: &mut Vec<Region>) -> Self {
        let lists = |kind: &str| kernel.hidden_arguments.iter().any(|argument| argument.value_kind == kind);
        let hostcalls = lists("hidden_hostcall_buffer").then(|| hostcall::Listener::new(regions));
        let formats = lists("hidden_printf_buffer").then_some(formats);
        regions.extend(formats.map(|_| buffer::region()));
        Self { hostcalls, formats, printed: Printed::default() }
    }

    /// Answers the waves that wait, and says whether there were any.
    pub fn serve(&mut self, memory: &mut GlobalMemory) -> Checked<bool> {
        self.hostcalls.as_mut().map_or(Ok(false), |listener| listener.serve(memory, &mut self.printed))
    }

    pub fn finish(mut self, memory: &mut GlobalMemory) -> Printed {
        if let Some(formats) = self.formats {
            buffer::print(&memory.take(crate::address::PRINTF_BUFFER), formats, &mut self.printed);
        }
        self.printed
    }
}
