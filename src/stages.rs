//! Times, verifies and dumps the stages of the pipeline, so that no pass does.

use crate::{Emit, Error, Options, StageTime, ir};
use gpuc_frontend::Diagnostic;
use gpuc_target_amdgpu::select::Lowered;
use std::fmt::Display;
use std::time::Instant;

/// Room for the times of a function, so that their list need not grow.
const MOST_STAGES: usize = 20;

/// Why the pipeline ends before a function is finished.
pub(crate) enum Stop {
    Refused(Diagnostic),
    /// A verifier's complaint.
    Broken(String),
    /// The text that was asked for.
    Dumped(String),
}

impl Stop {
    /// `text` is what the function was read from.
    pub fn into_error(self, text: &[u8], function: &str) -> Error {
        match self {
            Self::Refused(diagnostic) => Error::refusal(diagnostic, text),
            Self::Broken(fault) => Error::internal(format_args!("in `{function}`, {fault}")),
            Self::Dumped(_) => Error::internal("a dump was not asked for"),
        }
    }
}

impl From<Diagnostic> for Stop {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Refused(diagnostic)
    }
}

/// How large a function became, whether or not it was finished. A module's limits bound the sums.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sizes {
    pub built_values: usize,
    pub machine_instructions: usize,
}

pub(crate) struct Stages<'a> {
    pub options: &'a Options,
    pub times: Vec<StageTime>,
    pub warnings: Vec<Diagnostic>,
    pub sizes: Sizes,
    /// Is shown the kernel just before selection.
    pub inspect: Option<&'a mut dyn FnMut(Lowered<'_>)>,
    /// The stage that ran last.
    last: &'static str,
}

impl<'a> Stages<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self {
            options,
            times: Vec::with_capacity(MOST_STAGES),
            warnings: Vec::new(),
            sizes: Sizes::default(),
            inspect: None,
            last: "reading",
        }
    }

    pub fn run<T>(&mut self, name: &'static str, stage: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = stage();
        self.times.push(StageTime { name, seconds: start.elapsed().as_secs_f64() });
        self.last = name;
        result
    }

    pub fn verify<E: Display>(&self, check: impl FnOnce() -> Result<(), E>) -> Result<(), Stop> {
        if !self.options.verify.unwrap_or(cfg!(debug_assertions)) {
            return Ok(());
        }
        check().map_err(|fault| Stop::Broken(format!("after {}: {fault}", self.last)))
    }

    pub fn verify_ir(&self, module: &ir::Module, function: &ir::Function) -> Result<(), Stop> {
        if let Some(observe) = self.options.stress.observer {
            observe(self.last, module, function);
        }
        self.verify(|| gpuc_frontend::verify_function(module, function))
    }

    pub fn dump(&self, emit: Emit, text: impl FnOnce() -> String) -> Result<(), Stop> {
        if self.options.emit == emit { Err(Stop::Dumped(text())) } else { Ok(()) }
    }
}
