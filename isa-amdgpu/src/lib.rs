//! The AMDGPU instruction sets as data, with an encoder, a decoder, a printer and a parser driven by it.
//!
//! This crate knows no IR. The compiler and the emulator share it, so it says what an instruction looks like and what
//! it touches, but not when it has to wait: each of them works that out by itself.

mod binary;
mod descriptor;
mod features;
mod info;
mod instruction;
mod llvm_features;
pub mod metadata;
mod modifiers;
mod operand;
mod parse;
mod print;
mod processor;
mod table;
mod target;
mod timing;
mod validate;
mod wait;

pub use binary::{DecodeError, Decoded, Words, decode, encode, encode_dual};
pub use descriptor::{DescriptorField, KernelDescriptor, RegisterCounts};
pub use features::{Errata, Features};
pub use info::{Encoding, Files, Format, OpcodeInfo, OperandInfo, Properties, Unit, ValueType};
pub use instruction::{Form, Instruction};
pub use modifiers::{Cache, CacheScope, DppControl, Modifiers, SdwaSelect, SdwaUnused};
pub use operand::{Inline, Operand, Special, is_inline};
pub use parse::{ParseError, Statement, Variable, parse, parse_opcodes, parse_register};
pub use processor::{
    Atomics, EndPadding, HazardRules, MemoryModel, OffsetRanges, Processor, ScratchSetup, WorkgroupIds,
};
pub use table::Opcode;
pub use target::{Setting, Target, TargetError, WaveSize};
pub use timing::{Cost, Pipe, Rate, Timing};
pub use validate::{Violation, validate, validate_dual};
pub use wait::{Awaited, Counters, Counting, WaitCounts};

use processor::Generation;
