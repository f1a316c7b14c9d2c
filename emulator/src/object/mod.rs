//! A loaded code object and its kernels.

use crate::{Error, Launch, Outcome};

/// An AMDGPU code object, relocatable or linked, ready to run.
pub struct CodeObject {
    kernels: Vec<Kernel>,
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
    pub fn load(_bytes: &[u8]) -> Result<Self, Error> {
        Err(Error::Object("loading is not implemented".into()))
    }

    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    pub fn kernel(&self, name: &str) -> Option<&Kernel> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }

    /// Runs a kernel to its end, or to its first fault.
    pub fn run(&self, _kernel: &str, _launch: Launch) -> Result<Outcome, Error> {
        Err(Error::Launch("running is not implemented".into()))
    }
}
