//! A module: functions, global variables, and what describes a kernel to its runtime.

use super::{AddressSpace, Aggregates, Function, Type};
use crate::Position;
use cranelift_entity::{PrimaryMap, entity_impl};
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "function");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GlobalId(u32);
entity_impl!(GlobalId, "global");

#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Module {
    pub functions: PrimaryMap<FunctionId, Function>,
    pub globals: PrimaryMap<GlobalId, Global>,
    pub aggregates: Aggregates,
    /// The processor that the text names, such as `gfx942`.
    pub processor: Option<String>,
    /// The features that the text names, such as `+cumode,+wavefrontsize64`.
    pub features: Option<String>,
    pub code_object_version: Option<u32>,
    /// The version of OpenCL C that the module was written in.
    pub opencl_version: Option<[u32; 2]>,
}

impl Module {
    pub fn kernels(&self) -> impl Iterator<Item = FunctionId> {
        self.functions.iter().filter(|(_, function)| function.kind == FunctionKind::Kernel).map(|(id, _)| id)
    }

    pub fn function_named(&self, name: &str) -> Option<FunctionId> {
        self.functions.iter().find(|(_, function)| function.name == name).map(|(id, _)| id)
    }
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Global {
    pub name: String,
    pub position: Position,
    pub space: AddressSpace,
    pub size: u64,
    pub alignment: u32,
    pub read_only: bool,
    /// The host can find it by name.
    pub exported: bool,
    pub initializer: Initializer,
}

impl Global {
    /// A variable that is undefined at first, may be written, and is not exported.
    pub fn new(name: impl Into<String>, space: AddressSpace, size: u64, alignment: u32) -> Self {
        let (name, position, initializer) = (name.into(), Position::UNKNOWN, Initializer::Undefined);
        Self { name, position, space, size, alignment, read_only: false, exported: false, initializer }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Initializer {
    /// Defined elsewhere. In LDS, with a size of 0, it is the dynamic part that a launch adds.
    External,
    Undefined,
    Zero,
    Bytes {
        bytes: Vec<u8>,
        relocations: Vec<Relocation>,
    },
}

/// Eight bytes of an initializer that hold the address of a global.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Relocation {
    pub offset: u64,
    pub target: GlobalId,
    pub addend: i64,
}

impl Relocation {
    pub fn new(offset: u64, target: GlobalId, addend: i64) -> Self {
        Self { offset, target, addend }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FunctionKind {
    Kernel,
    /// Can be called. It has no blocks if it is only declared.
    Subroutine,
}

/// What is known of a function's argument beyond its value.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Argument {
    pub ty: Type,
    /// The argument is a pointer to a value of this type in the kernel's argument segment.
    pub by_reference: Option<Type>,
    /// The argument is a pointer to the callee's own copy of a value of this type.
    pub by_value: Option<Type>,
    /// Of what it points to.
    pub alignment: Option<u32>,
    pub no_alias: bool,
    pub read_only: bool,
    pub write_only: bool,
    /// A subroutine's argument is the same in all lanes (LLVM's `inreg`).
    pub uniform: bool,
}

impl Argument {
    pub fn new(ty: Type) -> Self {
        Self {
            ty,
            by_reference: None,
            by_value: None,
            alignment: None,
            no_alias: false,
            read_only: false,
            write_only: false,
            uniform: false,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Denormals {
    #[default]
    Keep,
    Flush,
}

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Attributes {
    pub required_workgroup_size: Option<[u32; 3]>,
    /// The least and the most threads in a workgroup.
    pub flat_workgroup_size: Option<(u32, u32)>,
    /// The least and the most waves that should fit on an execution unit.
    pub waves_per_unit: Option<(u32, u32)>,
    pub uniform_workgroup_size: bool,
    pub f32_denormals: Denormals,
    /// For `f16` and `f64`.
    pub other_denormals: Denormals,
    pub no_ieee_mode: bool,
    pub no_dx10_clamp: bool,
    /// One for each argument of an OpenCL kernel.
    pub source_arguments: Option<Arc<[SourceArgument]>>,
}

/// An argument as OpenCL C declared it, for the runtime to report. What is unknown is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceArgument {
    pub name: String,
    pub type_name: String,
    /// `read_only`, `write_only`, `read_write` or `none`.
    pub access: String,
    /// Any of `const`, `restrict` and `volatile`, with spaces between.
    pub qualifiers: String,
}

impl Attributes {
    pub fn max_workgroup_size(&self) -> u32 {
        match (self.required_workgroup_size, self.flat_workgroup_size) {
            (Some(size), _) => size.iter().product(),
            (None, Some((_, most))) => most,
            (None, None) => 1024,
        }
    }
}
