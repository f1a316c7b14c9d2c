//! A module: functions, global variables, and what describes a kernel to its runtime.

use super::{AddressSpace, Aggregates, Function, Sources, Type};
use crate::{Diagnostic, Position};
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
    /// The processor of the kernels that name none of their own, such as `gfx942`.
    pub processor: Option<String>,
    /// The features of the kernels that name none of their own, such as `+cumode,+wavefrontsize64`.
    pub features: Option<String>,
    pub code_object_version: Option<u32>,
    /// The version of OpenCL C that the module was written in.
    pub opencl_version: Option<[u32; 2]>,
    /// The formats of OpenCL's `printf`, as the runtime takes them.
    pub printf_formats: Vec<String>,
    /// None if every position is in the text of the input, and that has no `!dbg`.
    #[doc(hidden)]
    pub sources: Option<Arc<Sources>>,
    /// Why the exported functions that no kernel uses are missing, if one of them could not be read.
    #[doc(hidden)]
    pub unread_export: Option<crate::Diagnostic>,
    pub(super) assemblies: Vec<super::Assembly>,
    pub(super) assembly_indices: rustc_hash::FxHashMap<super::Assembly, u32>,
    function_addresses: rustc_hash::FxHashMap<FunctionId, GlobalId>,
}

impl Module {
    pub fn kernels(&self) -> impl Iterator<Item = FunctionId> {
        self.functions.iter().filter(|(_, function)| function.kind == FunctionKind::Kernel).map(|(id, _)| id)
    }

    /// See [`Sources::place`].
    pub(crate) fn place(&self, diagnostic: Diagnostic) -> Diagnostic {
        match &self.sources {
            Some(sources) => sources.place(diagnostic),
            None => diagnostic,
        }
    }

    /// What is not supported, if the call stands for such a thing. It is an error if the call can be reached.
    #[doc(hidden)]
    pub fn refusal(&self, call: &super::Node) -> Option<Diagnostic> {
        let refusal = self.functions[call.callee()].attributes.refusal.as_deref()?;
        let position = if refusal.position == Position::UNKNOWN { call.position } else { refusal.position };
        Some(Diagnostic { position, ..refusal.clone() })
    }

    /// The global that stands for a function's code, and so gives its address. It is made when it is first asked for.
    pub fn function_address(&mut self, function: FunctionId) -> GlobalId {
        *self.function_addresses.entry(function).or_insert_with(|| {
            let code = Global::new(self.functions[function].name.clone(), AddressSpace::Global, 0, 4);
            self.globals.push(Global { read_only: true, initializer: Initializer::Function(function), ..code })
        })
    }

    /// The global of [`Self::function_address`], if it has been made.
    #[doc(hidden)]
    pub fn known_address(&self, function: FunctionId) -> Option<GlobalId> {
        self.function_addresses.get(&function).copied()
    }

    /// Whether another object defines a variable or a function.
    #[doc(hidden)]
    pub fn is_imported(&self, global: GlobalId) -> bool {
        match self.globals[global].initializer {
            Initializer::Function(function) => self.functions[function].is_external(),
            ref initializer => *initializer == Initializer::External,
        }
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
    /// Other objects can find it by name, and so can the host unless it is hidden.
    pub exported: bool,
    pub linkage: Linkage,
    /// Its other names, all exported.
    pub aliases: Vec<Alias>,
    /// Where in LDS it must lie, if an earlier compiler has placed it.
    pub fixed_address: Option<u32>,
    pub initializer: Initializer,
}

/// How the linker treats a kernel or a variable.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Linkage {
    /// Other objects may define it too, and the linker takes one. If it is only declared, it may be missing.
    pub weak: bool,
    /// The objects of one link see it, but the host does not.
    pub hidden: bool,
    /// It stays in the object even if nothing uses it.
    pub kept: bool,
    pub section: Option<String>,
}

/// A name for some bytes of a variable.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Alias {
    pub name: String,
    pub offset: u64,
    pub size: u64,
    pub linkage: Linkage,
}

impl Global {
    /// A variable that is undefined at first, may be written, and is not exported.
    pub fn new(name: impl Into<String>, space: AddressSpace, size: u64, alignment: u32) -> Self {
        Self {
            name: name.into(),
            position: Position::UNKNOWN,
            space,
            size,
            alignment,
            read_only: false,
            exported: false,
            linkage: Linkage::default(),
            aliases: Vec::new(),
            fixed_address: None,
            initializer: Initializer::Undefined,
        }
    }

    /// Whether it stands for the LDS that a launch adds.
    pub fn is_dynamic(&self) -> bool {
        self.space == AddressSpace::Local && self.size == 0 && self.initializer == Initializer::External
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Initializer {
    /// Defined elsewhere. In LDS, with a size of 0, it is the dynamic part that a launch adds.
    External,
    Undefined,
    Zero,
    /// The code of a function. See [`Module::function_address`].
    Function(FunctionId),
    Bytes {
        bytes: Vec<u8>,
        relocations: Vec<Relocation>,
    },
}

/// Some bytes of an initializer that depend on the address of a global.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Relocation {
    pub offset: u64,
    pub target: GlobalId,
    pub addend: i64,
    pub form: RelocationForm,
}

impl Relocation {
    pub fn new(offset: u64, target: GlobalId, addend: i64) -> Self {
        Self { offset, target, addend, form: RelocationForm::Address }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RelocationForm {
    Address,
    /// The address less that of the bytes themselves, in 32 bits.
    Distance32,
    Distance64,
}

impl RelocationForm {
    pub const ALL: [Self; 3] = [Self::Address, Self::Distance32, Self::Distance64];

    pub fn bytes(self) -> usize {
        if self == Self::Distance32 { 4 } else { 8 }
    }

    /// In the `.ir` language.
    pub(crate) fn name(self) -> &'static str {
        ["address", "distance32", "distance64"][self as usize]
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
    /// A subroutine's argument is the same in all lanes (LLVM's `inreg`). A kernel's is preloaded, if it can be.
    pub uniform: bool,
    /// A narrow integer is passed with its sign extended (LLVM's `signext`), and not with zeros.
    pub signed: bool,
    /// Only while LLVM IR is read: from the first to below the second.
    pub(crate) range: Option<[u64; 2]>,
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
            signed: false,
            range: None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Denormals {
    #[default]
    Keep,
    Flush,
    /// Operands that are denormal count as zeros, but a result may be denormal.
    FlushOperands,
    FlushResults,
}

impl Denormals {
    pub fn new(flushes_operands: bool, flushes_results: bool) -> Self {
        match (flushes_operands, flushes_results) {
            (false, false) => Self::Keep,
            (true, true) => Self::Flush,
            (true, false) => Self::FlushOperands,
            (false, true) => Self::FlushResults,
        }
    }

    pub fn flushes_operands(self) -> bool {
        matches!(self, Self::Flush | Self::FlushOperands)
    }

    pub fn flushes_results(self) -> bool {
        matches!(self, Self::Flush | Self::FlushResults)
    }
}

bitflags::bitflags! {
    /// What a runtime sets up for a kernel, and passes among its hidden arguments.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Services: u8 {
        const HOSTCALL = 1 << 0;
        const HEAP = 1 << 1;
        const MULTIGRID_SYNC = 1 << 2;
        const DEFAULT_QUEUE = 1 << 3;
        const COMPLETION_ACTION = 1 << 4;
        const QUEUE = 1 << 5;
    }
}

impl Services {
    /// As LLVM's attributes name them, after `amdgpu-no-`.
    pub(crate) const NAMES: [(&str, Self); 6] = [
        ("hostcall-ptr", Self::HOSTCALL),
        ("heap-ptr", Self::HEAP),
        ("multigrid-sync-arg", Self::MULTIGRID_SYNC),
        ("default-queue", Self::DEFAULT_QUEUE),
        ("completion-action", Self::COMPLETION_ACTION),
        ("queue-ptr", Self::QUEUE),
    ];

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|(known, _)| *known == name).map(|&(_, service)| service)
    }

    pub(crate) fn names(self) -> impl Iterator<Item = &'static str> + Clone {
        Self::NAMES.into_iter().filter(move |&(_, service)| self.contains(service)).map(|(name, _)| name)
    }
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
    /// What linked device libraries may assume: that no float is a NaN or infinite.
    pub finite_math: bool,
    /// Likewise: that speed comes before accuracy.
    pub unsafe_math: bool,
    pub no_ieee_mode: bool,
    pub no_dx10_clamp: bool,
    /// In place of the module's.
    pub processor: Option<String>,
    /// In place of the module's.
    pub features: Option<String>,
    /// A kernel that neither the host nor another object can name.
    pub internal: bool,
    /// A subroutine that other objects can call.
    pub exported: bool,
    /// Calls of this subroutine stay calls.
    pub no_inline: bool,
    /// Calls of this subroutine are inlined however large it is.
    pub always_inline: bool,
    /// As [`Argument::signed`].
    pub signed_result: bool,
    #[doc(hidden)]
    pub derived: Derived,
    pub linkage: Linkage,
    /// The runtime launches the kernel when it loads the object.
    pub runs_at_load: bool,
    /// The runtime launches the kernel when it unloads the object.
    pub runs_at_unload: bool,
    /// The bytes at the start of LDS that belong to variables with fixed addresses.
    pub reserved_lds: u32,
    /// Those that the kernel promises not to use.
    pub unused_services: Services,
    /// One for each argument of an OpenCL kernel.
    pub source_arguments: Option<Arc<[SourceArgument]>>,
    /// Why the function has no body. See [`Module::refusal`].
    #[doc(hidden)]
    pub refusal: Option<Arc<Diagnostic>>,
}

/// What the compiler works out about a function's calls and stack. No text holds it.
#[derive(Clone, Copy, Debug, Default)]
#[doc(hidden)]
pub struct Derived {
    /// A bit for each input of the calling convention that neither it nor its callees read.
    pub unread_inputs: u16,
    /// Those of its own arguments that lie on the stack.
    pub argument_bytes: u32,
    /// It may run in one wave with another object's functions.
    pub meets_other_code: bool,
    /// It has allocas whose size or number is known only at run time.
    pub has_dynamic_stack: bool,
}

/// An argument as OpenCL C declared it, for the runtime to report. What is unknown is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceArgument {
    pub name: String,
    pub type_name: String,
    /// `read_only`, `write_only`, `read_write` or `none`.
    pub access: String,
    /// Any of `const`, `restrict`, `volatile` and `pipe`, with spaces between.
    pub qualifiers: String,
    /// The type with its `typedef`s resolved, if that is an image, a sampler or a queue.
    pub object_type: String,
}

impl Attributes {
    /// In a workgroup, on every processor.
    pub(crate) const MOST_THREADS: u32 = 1024;

    pub fn max_workgroup_size(&self) -> u32 {
        match (self.required_workgroup_size, self.flat_workgroup_size) {
            (Some(size), _) => size.iter().product(),
            (None, Some((_, most))) => most,
            (None, None) => Self::MOST_THREADS,
        }
    }
}
