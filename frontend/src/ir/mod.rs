//! The data of the IR: SSA with block parameters and first-class edges.
//!
//! One arena holds every [`Value`]: constants, parameters and instructions. An instruction has at most one result,
//! so it and its result are the same handle. Analyses, uses and predecessors are never stored here.

mod aggregates;
mod function;
mod immediates;
pub(crate) mod implied;
mod intrinsic;
mod matrix;
mod module;
mod names;
mod opcode;
mod operands;
pub(crate) mod signature;
mod types;

pub use aggregates::{Aggregate, Aggregates};
pub use function::{Edge, Function, Node};
pub use gpuc_cfg::{Block, Value};
pub use immediates::{Access, AtomicOperation, Flags, FloatCondition, IntCondition, Narrowing, Ordering, Scope};
pub use intrinsic::Intrinsic;
pub use matrix::{MatrixElement, MatrixFamily, MatrixOperation};
pub use module::{
    Argument, Attributes, Denormals, FunctionId, FunctionKind, Global, GlobalId, Initializer, Module, Relocation,
    SourceArgument,
};
pub use names::Name;
pub use opcode::{Opcode, Properties};
pub use types::{AddressSpace, Type, TypeKind};
