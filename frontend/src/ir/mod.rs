//! The data of the IR: SSA with block parameters and first-class edges.
//!
//! One arena holds every [`Value`]: constants, parameters and instructions. An instruction has at most one result,
//! so it and its result are the same handle. Analyses, uses and predecessors are never stored here.

mod aggregates;
mod assembly;
mod conversion;
mod float_mode;
mod function;
mod immediates;
pub(crate) mod implied;
mod instruction_lists;
mod intrinsic;
mod matrix;
mod module;
mod names;
mod opcode;
mod operands;
pub(crate) mod signature;
mod sources;
mod summary;
mod types;

pub use aggregates::{Aggregate, Aggregates};
pub(crate) use assembly::UNIFORM_OUTPUTS;
pub use assembly::{Assembly, AssemblyOperand, AssemblyPlace};
pub use conversion::PackedConversion;
pub use float_mode::FloatMode;
pub use function::{Edge, Function, Node};
pub use gpuc_cfg::{Block, Value};
pub use immediates::{
    Access, AtomicOperation, Flags, FloatCondition, IntCondition, Narrowing, Ordering, Scope, Unrolling,
};
pub use intrinsic::Intrinsic;
pub use matrix::{MatrixElement, MatrixFamily, MatrixOperation};
pub use module::{
    Alias, Argument, Attributes, Denormals, FunctionId, FunctionKind, Global, GlobalId, Initializer, Linkage, Module,
    Relocation, RelocationForm, Services, SourceArgument,
};
pub use names::Name;
pub use opcode::{Opcode, Properties};
pub use sources::{SourceFile, SourceLine, Sources};
#[doc(hidden)]
pub use summary::Summary;
pub use types::{AddressSpace, Type, TypeKind};
