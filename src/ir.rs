//! What a [`Module`] is made of, to build one with a [`Builder`](crate::Builder) or to look at one that was read.
//!
//! It is SSA with block parameters and first-class edges. A [`Value`] is a constant, a parameter or an instruction,
//! which has at most one result.

pub use gpuc_frontend::ir::{
    Access, AddressSpace, Aggregate, Aggregates, Alias, Argument, Assembly, AtomicOperation, Attributes, Block,
    Denormals, Edge, Flags, FloatCondition, Function, FunctionId, FunctionKind, Global, GlobalId, Initializer,
    IntCondition, Intrinsic, Linkage, MatrixOperation, Module, Name, Node, Opcode, Ordering, Properties, Relocation,
    RelocationForm, Scope, Services, SourceArgument, Type, TypeKind, Unrolling, Value,
};
