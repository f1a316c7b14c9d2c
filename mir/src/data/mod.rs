//! The data of the MachineIR, and its builder.

mod builder;
mod function;
mod instruction;
mod operand;

pub use builder::Builder;
pub use function::{Argument, BlockKind, Edge, Function, Graph};
pub use gpuc_cfg::Block;
pub(crate) use instruction::Contents;
pub use instruction::{Instruction, Opcode, Operation, Origin, Properties};
pub use operand::{Class, Constraint, File, Operand, OperandKind, Physical, Register, Value};
