//! The data of the MachineIR, and its builder.

mod builder;
mod function;
mod instruction;
mod operand;
pub(crate) mod register_set;

pub use builder::Builder;
pub use function::{Argument, BlockKind, Edge, Function, Graph};
pub use gpuc_cfg::Block;
pub(crate) use instruction::Contents;
pub use instruction::{ClobberId, Instruction, Opcode, Operation, Origin, Properties};
pub use operand::{Class, Constraint, File, Operand, OperandKind, Physical, Register, Value};
pub use register_set::RegisterSet;
