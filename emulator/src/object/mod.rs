//! A loaded code object and its kernels.

mod elf;
mod lines;

use gpuc_isa_amdgpu::{KernelDescriptor, Target, metadata};

pub(crate) use self::elf::Image;
use crate::{Error, Launch, Outcome, dispatch};

/// The most bytes of arguments that a kernel may have.
const MAX_KERNARG_SIZE: u32 = 1 << 24;

/// An AMDGPU code object, relocatable or linked, ready to run.
pub struct CodeObject {
    image: Image,
    kernels: Vec<Kernel>,
    is_strict: bool,
}

/// What the metadata and the descriptor say of a kernel.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Kernel {
    pub name: String,
    /// The explicit arguments, in order.
    pub parameters: Vec<Parameter>,
    pub wave_size: u32,
    pub max_workgroup_size: u32,
    pub required_workgroup_size: Option<[u32; 3]>,
    /// With the accumulation registers.
    pub vector_registers: u32,
    /// For each thread.
    pub scratch_bytes: u32,
    pub(crate) target: Target,
    pub(crate) descriptor: KernelDescriptor,
    pub(crate) descriptor_address: u64,
    pub(crate) kernarg_size: u32,
    pub(crate) hidden_arguments: Vec<metadata::Argument>,
}

/// One explicit argument of a kernel.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Parameter {
    pub name: Option<String>,
    /// The type in the source language, such as `float4*`.
    pub type_name: Option<String>,
    pub kind: ParameterKind,
    pub offset: u32,
    pub size: u32,
}

/// Which [`Argument`](crate::Argument) a parameter expects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParameterKind {
    Value,
    Buffer,
    Local,
}

impl CodeObject {
    pub fn load(bytes: &[u8]) -> Result<Self, Error> {
        let image = Image::load(bytes).map_err(|error| Error::Object(error.to_string()))?;
        let read = |listed: &metadata::Kernel| {
            Kernel::read(&image, listed).map_err(|reason| Error::Object(format!("kernel `{}`: {reason}", listed.name)))
        };
        let kernels = image.metadata.kernels.iter().map(read).collect::<Result<_, _>>()?;
        Ok(Self { image, kernels, is_strict: false })
    }

    /// Makes a fault of what would be one of [`Outcome::findings`]. These are rules of AMD's guides and errata that
    /// other compilers' objects are known to break, and that gpuc's keep.
    #[must_use]
    pub fn strict(self) -> Self {
        Self { is_strict: true, ..self }
    }

    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    pub fn kernel(&self, name: &str) -> Option<&Kernel> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }

    /// Runs a kernel to its end, or to its first fault.
    pub fn run(&self, kernel: &str, launch: Launch) -> Result<Outcome, Error> {
        dispatch::run(&self.image, self.find(kernel)?, launch, self.is_strict)
    }

    /// The kernel's arguments as a launch lays them out, with the hidden ones, for a runtime that only copies bytes.
    pub fn argument_segment(&self, kernel: &str, launch: Launch) -> Result<Vec<u8>, Error> {
        dispatch::argument_segment(&self.image, self.find(kernel)?, launch)
    }

    fn find(&self, kernel: &str) -> Result<&Kernel, Error> {
        self.kernel(kernel).ok_or_else(|| {
            let names: Vec<_> = self.kernels.iter().map(|kernel| format!("`{}`", kernel.name)).collect();
            let names = if names.is_empty() { "none".into() } else { names.join(", ") };
            Error::Launch(format!("the object has no kernel `{kernel}`; it has {names}"))
        })
    }
}

impl Kernel {
    fn read(image: &Image, listed: &metadata::Kernel) -> Result<Self, &'static str> {
        let &descriptor_address = image.descriptors.get(&listed.symbol).ok_or("its descriptor has no symbol")?;
        let bytes =
            image.locate(descriptor_address).and_then(|(section, offset)| section.bytes[offset..].first_chunk());
        let descriptor = KernelDescriptor::from_bytes(bytes.ok_or("its descriptor lies outside every section")?);
        let target = descriptor.target(image.target);
        let kernarg_size = listed.kernarg_segment_size;
        let overflows = |argument: &metadata::Argument| argument.offset.saturating_add(argument.size) > kernarg_size;
        if !descriptor_address.is_multiple_of(KernelDescriptor::SIZE as u64) {
            return Err("its descriptor is not aligned to 64 bytes");
        } else if listed.wavefront_size != target.wave.lanes() {
            return Err("its descriptor and its metadata give different wave sizes");
        } else if kernarg_size > MAX_KERNARG_SIZE {
            return Err("its arguments take more than 16 MiB");
        } else if listed.args.iter().any(overflows) {
            return Err("an argument lies outside the argument segment");
        }
        Ok(Self {
            name: listed.name.clone(),
            parameters: listed.args.iter().filter(|argument| !argument.is_hidden()).map(Parameter::read).collect(),
            wave_size: listed.wavefront_size,
            max_workgroup_size: listed.max_flat_workgroup_size,
            required_workgroup_size: listed.reqd_workgroup_size,
            vector_registers: listed.vgpr_count,
            scratch_bytes: listed.private_segment_fixed_size,
            target,
            descriptor,
            descriptor_address,
            kernarg_size,
            hidden_arguments: listed.args.iter().filter(|argument| argument.is_hidden()).cloned().collect(),
        })
    }
}

impl Parameter {
    fn read(listed: &metadata::Argument) -> Self {
        let kind = match listed.value_kind.as_str() {
            "by_value" => ParameterKind::Value,
            "dynamic_shared_pointer" => ParameterKind::Local,
            _ => ParameterKind::Buffer,
        };
        let metadata::Argument { name, type_name, offset, size, .. } = listed.clone();
        Self { name, type_name, kind, offset, size }
    }
}
