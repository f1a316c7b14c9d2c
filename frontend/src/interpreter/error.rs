//! Why a run stops early.

use crate::Position;
use crate::ir::{Function, Opcode, Value};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The launch does not fit the kernel.
    Launch(String),
    /// An undefined value is used as what is named.
    Undefined(&'static str),
    /// An operand that is named must be the same in all converged threads, and is not.
    Divergent(&'static str),
    OutOfBounds {
        address: u64,
        size: usize,
    },
    Misaligned {
        address: u64,
        alignment: u32,
    },
    ReadOnly {
        address: u64,
    },
    /// A division by zero, or of the least integer by -1.
    Division,
    Unreachable,
    FalseAssumption,
    Trap,
    StepLimit,
    Unsupported(&'static str),
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Error {
    pub kind: ErrorKind,
    pub function: String,
    pub instruction: Option<(Value, Opcode)>,
    pub position: Position,
}

impl Error {
    pub(super) fn new(kind: ErrorKind, function: &Function, instruction: Option<Value>) -> Self {
        let position = instruction.map_or(function.position, |value| function[value].position);
        let instruction = instruction.map(|value| (value, function[value].opcode));
        Self { kind, function: function.name.clone(), instruction, position }
    }
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Launch(complaint) => write!(f, "{complaint}"),
            Self::Undefined(what) => write!(f, "{what} is undefined"),
            Self::Divergent(what) => write!(f, "{what} differs between converged threads"),
            Self::OutOfBounds { address, size } => write!(f, "{size} bytes at {address:#x} are out of bounds"),
            Self::Misaligned { address, alignment } => write!(f, "{address:#x} is not aligned to {alignment}"),
            Self::ReadOnly { address } => write!(f, "{address:#x} is read-only"),
            Self::Division => write!(f, "the division is by zero or overflows"),
            Self::Unreachable => write!(f, "unreachable code is reached"),
            Self::FalseAssumption => write!(f, "what is assumed here is false"),
            Self::Trap => write!(f, "the kernel traps"),
            Self::StepLimit => write!(f, "the step limit is reached"),
            Self::Unsupported(what) => write!(f, "{what} cannot be interpreted"),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "in {}", self.function)?;
        if let Some((value, opcode)) = self.instruction {
            write!(f, ", at {value} = {}", opcode.name())?;
        }
        write!(f, ": {}", self.kind)
    }
}

impl std::error::Error for Error {}
