//! How many wait states gfx942 needs between two instructions.
//!
//! The figures are those of the CDNA3 guide: table 11 in 4.5, and table 37 in 7.5 for dot products and matrices. A test
//! compares them with llc's for every pair of a sample of instructions. Where the two differ, the longer wait is taken.

use gpuc_isa_amdgpu::{Form, Format, Opcode, Properties, SdwaSelect, Unit, WaveSize};

use crate::finish::node::{EXEC, M0, Node, Span, VCC, scalars};

/// The longest reach of anything but a matrix operation.
pub(super) const LONGEST_ARITHMETIC_REACH: u8 = 5;

/// The most wait states that any instruction needs after this one.
pub(super) fn reach(first: &Node) -> u8 {
    match first.unit {
        Unit::VectorAlu if first.has(Properties::MATRIX) => Matrix::new(first).before_memory(),
        Unit::VectorAlu if first.scalar_writes != 0 => LONGEST_ARITHMETIC_REACH,
        Unit::VectorAlu => 2 + u8::from(is_dot(first)),
        Unit::VectorMemory if !wide_store_data(first).is_empty() => 2,
        Unit::ScalarAlu if is_setreg(first) => 2,
        Unit::ScalarAlu => u8::from(first.scalar_writes & M0 != 0),
        _ => 0,
    }
}

/// Whether this is vector arithmetic that only a sensitive instruction has to wait for.
pub(super) fn is_plain(node: &Node) -> bool {
    let special = Properties::MATRIX | Properties::DOT | Properties::TRANSCENDENTAL;
    node.is_valu() && node.scalar_writes == 0 && !node.has(special) && !moves_result(node)
}

pub(super) fn is_sensitive(node: &Node) -> bool {
    node.has(Properties::CROSSES_LANES) || node.instruction.form.is_dpp() || node.leaves_function()
}

/// The wait states that must lie between the two.
pub(in crate::finish) fn distance(first: &Node, second: &Node) -> u8 {
    match first.unit {
        // Anything may follow the jump.
        _ if second.leaves_function() => reach(first).saturating_sub(1),
        Unit::VectorAlu if first.has(Properties::MATRIX) => after_matrix(first, second),
        Unit::VectorAlu if first.vector_writes[0].is_empty() => after_scalar_result(first, second),
        Unit::VectorAlu => after_scalar_result(first, second).max(after_vector_result(first, second)),
        Unit::VectorMemory if second.writes(wide_store_data(first)) => 1 + u8::from(second.is_valu()),
        Unit::ScalarAlu if is_setreg(first) && (is_setreg(second) || second.opcode() == Opcode::SGetregB32) => 2,
        Unit::ScalarAlu if sets_vector_skip(first) && second.has(Properties::READS_EXEC | Properties::IGNORES_EXEC) => {
            2
        }
        Unit::ScalarAlu => u8::from(first.scalar_writes & M0 != 0 && second.has(Properties::READS_M0)),
        _ => 0,
    }
}

fn is_setreg(node: &Node) -> bool {
    matches!(node.opcode(), Opcode::SSetregB32 | Opcode::SSetregImm32B32)
}

/// Whether it writes bit 28 of MODE, which switches vector instructions off.
fn sets_vector_skip(node: &Node) -> bool {
    let field = node.instruction.modifiers.immediate();
    let (register, first, further) = (field & 63, field >> 6 & 31, field >> 11);
    is_setreg(node) && register == 1 && (first..=first + further).contains(&28)
}

fn is_dot(node: &Node) -> bool {
    node.has(Properties::DOT)
}

fn is_lane_access(node: &Node) -> bool {
    matches!(node.opcode(), Opcode::VReadlaneB32 | Opcode::VReadfirstlaneB32 | Opcode::VWritelaneB32)
}

/// The data of a store of more than 64 bits, which is read late. Table 11 exempts a buffer store with a scalar
/// offset, but LLVM has found on a device that it is no exception (pull request 197267).
fn wide_store_data(node: &Node) -> Span {
    let data = node.vector_reads[if node.opcode().info().format == Format::Mubuf { 3 } else { 2 }];
    if node.has(Properties::STORES) && data.registers().len() > 2 { data } else { Span::default() }
}

/// After vector arithmetic has written a scalar register.
fn after_scalar_result(first: &Node, second: &Node) -> u8 {
    let written = first.scalar_writes;
    if written & (second.scalar_reads | EXEC) == 0 {
        return 0;
    } else if !second.is_valu() {
        return if second.unit == Unit::VectorMemory { 5 } else { 0 };
    }
    let uses = second.instruction.uses;
    let named_exec = || uses.iter().any(|&operand| scalars(operand, WaveSize::Wave64.mask_dwords()) & EXEC != 0);
    match () {
        () if written & EXEC != 0 && second.instruction.form.is_dpp() => 5,
        () if written & EXEC != 0 && (is_lane_access(second) || second.has(Properties::MATRIX)) => 4,
        () if written & VCC != 0 && second.has(Properties::READS_VCC) => 4,
        () if is_lane_access(second) && written & scalars(uses[1], 1) != 0 => 4,
        () if written & second.scalar_reads & !EXEC != 0 || written & EXEC != 0 && named_exec() => 2,
        () => 0,
    }
}

/// After vector arithmetic other than a matrix operation has written a vector register.
fn after_vector_result(first: &Node, second: &Node) -> u8 {
    let after = |result: Span| match (second.reads(result), second.writes(result)) {
        (false, false) => 0,
        _ if is_dot(first) && !continues_dot(first, second) => 3,
        _ if !second.is_valu() => 0,
        (true, _) if second.instruction.form.is_dpp() || second.has(Properties::MATRIX) => 2,
        (true, _) if is_lane_access(second) && second.vector_reads[0].overlaps(result) => 1,
        (true, _) if first.has(Properties::TRANSCENDENTAL) && !second.has(Properties::TRANSCENDENTAL) => 1,
        _ => u8::from(moves_result(first)),
    };
    let [result, other] = first.vector_writes;
    if other.is_empty() { after(result) } else { after(result).max(after(other)) }
}

/// Whether `second` is the same dot product and takes the result of `first` only as its addend.
fn continues_dot(first: &Node, second: &Node) -> bool {
    first.opcode() == second.opcode()
        && !second.vector_reads[..2].iter().any(|read| read.overlaps(first.vector_writes[0]))
}

/// Whether the result may go to another part of its register than the lowest. `llc` counts packed results too.
fn moves_result(node: &Node) -> bool {
    let modifiers = node.instruction.modifiers;
    match node.opcode() {
        _ if node.instruction.form == Form::Sdwa => modifiers.dst_select() != SdwaSelect::Dword,
        Opcode::VFmaMixhiF16 => true,
        // These are not forwarded, whichever part they write (CDNA3 7.2).
        Opcode::VCvtPkFp8F32 | Opcode::VCvtPkBf8F32 | Opcode::VCvtSrFp8F32 | Opcode::VCvtSrBf8F32 => true,
        _ => modifiers.op_sel() & 0b1000 != 0 || modifiers.op_sel_hi() & 1 != 0,
    }
}

/// The kinds of MFMA, with their passes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Matrix {
    /// Factors narrower than f32, which AMD calls XDL.
    Narrow(u8),
    Single(u8),
    SmallDouble,
    LargeDouble,
}

impl Matrix {
    fn new(node: &Node) -> Self {
        let passes = node.opcode().info().passes;
        match node.has(Properties::DOUBLE_MATRIX) {
            true if passes == 4 => Self::SmallDouble,
            true => Self::LargeDouble,
            false if node.has(Properties::SINGLE_MATRIX) => Self::Single(passes),
            false => Self::Narrow(passes),
        }
    }

    /// Until arithmetic may read the result, or anything overwrite it.
    fn before_arithmetic(self) -> u8 {
        match self {
            Self::Narrow(passes) => passes + 3,
            Self::Single(passes) => passes + 2,
            Self::SmallDouble => 6,
            Self::LargeDouble => 11,
        }
    }

    /// Until a memory instruction may read the result.
    fn before_memory(self) -> u8 {
        match self {
            Self::SmallDouble => 9,
            Self::LargeDouble => 18,
            _ => self.before_arithmetic(),
        }
    }

    /// Until another MFMA may take the result as its addend. It is forwarded only in a chain: one opcode, on exactly
    /// the same registers. Table 37 asks only for equal passes, but see LLVM's pull request 218363.
    fn before_addend(self, next: Self, is_chain: bool) -> u8 {
        match (self, next) {
            (Self::SmallDouble, _) if is_chain => 4,
            (Self::Narrow(2) | Self::Single(2), _) if is_chain => 2,
            _ if is_chain => 0,
            (Self::Narrow(passes), _) => passes + 1,
            (Self::Single(passes), _) => passes,
            (_, Self::Narrow(_)) => 0,
            (Self::SmallDouble, _) => 4,
            (Self::LargeDouble, _) => 9,
        }
    }
}

/// The addend is the last use.
fn addend(matrix: &Node) -> (usize, Span) {
    let index = matrix.opcode().info().uses().len() - 1;
    (index, matrix.vector_reads[index])
}

fn after_matrix(first: &Node, second: &Node) -> u8 {
    let (kind, result) = (Matrix::new(first), first.vector_writes[0]);
    if second.has(Properties::MATRIX) {
        let (index, addend) = addend(second);
        return match () {
            () if second.vector_reads[..index].iter().any(|factor| factor.overlaps(result)) => kind.before_arithmetic(),
            () if addend.overlaps(result) => {
                kind.before_addend(Matrix::new(second), addend == result && first.opcode() == second.opcode())
            }
            () => 0,
        };
    }
    match kind {
        _ if second.reads(result) && !second.is_valu() => kind.before_memory(),
        _ if second.reads(result) || second.writes(result) => kind.before_arithmetic(),
        Matrix::Narrow(passes) if second.writes(addend(first).1) => passes - 1,
        Matrix::SmallDouble | Matrix::LargeDouble if matches!(second.opcode(), Opcode::VFmaF64 | Opcode::VFmacF64) => 2,
        _ => 0,
    }
}
