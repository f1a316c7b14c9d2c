//! How many wait states CDNA needs between two instructions.
//!
//! The figures are those of each guide's section 4.5, and of its chapter 7 for dot products and matrices. A test
//! compares them with llc's for every pair of a sample of instructions. Where the two differ, the longer wait is taken.

use gpuc_isa_amdgpu::{Form, Format, HazardRules, Opcode, Processor, Properties, SdwaSelect, Unit, WaveSize};

use crate::finish::node::{EXEC, M0, Node, Span, VCC, scalars};

/// The longest reach of anything but a matrix operation.
pub(super) const LONGEST_ARITHMETIC_REACH: u8 = 5;

/// The figures in which processors differ.
#[derive(Clone, Copy)]
pub(in crate::finish) struct Distances {
    processor: &'static Processor,
    /// Vector arithmetic waits for masks, transcendentals and parts of registers by itself, and stores read sooner.
    interlocks: bool,
    /// MFMAs with `f32` factors have a unit of their own.
    has_single_unit: bool,
    /// What a narrow MFMA of more than two passes takes beyond CDNA3's figures.
    narrow_extra: u8,
    /// After the larger `f64` MFMA: until arithmetic may read its result, and until it may be an addend.
    large_double_read: u8,
    large_double_addend: u8,
}

impl Distances {
    pub fn new(processor: &'static Processor) -> Self {
        let cdna3 = Self {
            processor,
            interlocks: false,
            has_single_unit: true,
            narrow_extra: 0,
            large_double_read: 11,
            large_double_addend: 9,
        };
        match processor.hazards {
            HazardRules::Cdna2 => Self { interlocks: true, has_single_unit: false, ..cdna3 },
            HazardRules::Cdna3 => cdna3,
            HazardRules::Cdna4 => Self { narrow_extra: 1, large_double_read: 19, large_double_addend: 17, ..cdna3 },
            HazardRules::Rdna => unreachable!("RDNA counts no wait states"),
        }
    }

    /// The most wait states that any instruction needs after this one.
    pub fn reach(&self, first: &Node) -> u8 {
        match first.unit {
            Unit::VectorAlu if first.has(Properties::MATRIX) => {
                let kind = self.matrix(first);
                self.before_memory(kind).max(self.before_arithmetic(kind))
            }
            Unit::VectorAlu if first.scalar_writes != 0 => LONGEST_ARITHMETIC_REACH,
            Unit::VectorAlu => 2 + u8::from(is_dot(first)),
            Unit::VectorMemory if !wide_store_data(first).is_empty() => 2,
            Unit::ScalarAlu if is_setreg(first) => 2,
            Unit::ScalarAlu => u8::from(first.scalar_writes & M0 != 0),
            _ => 0,
        }
    }

    /// The wait states that must lie between the two.
    pub fn between(&self, first: &Node, second: &Node) -> u8 {
        match first.unit {
            // Anything may follow the jump.
            _ if second.leaves_function() => self.reach(first).saturating_sub(1),
            Unit::VectorAlu if first.has(Properties::MATRIX) => self.after_matrix(first, second),
            Unit::VectorAlu if first.vector_writes[0].is_empty() => self.after_scalar_result(first, second),
            Unit::VectorAlu => self.after_scalar_result(first, second).max(self.after_vector_result(first, second)),
            Unit::VectorMemory if second.writes(wide_store_data(first)) => {
                1 + u8::from(second.is_valu() && !self.interlocks)
            }
            Unit::ScalarAlu if is_setreg(first) && (is_setreg(second) || second.opcode() == Opcode::SGetregB32) => 2,
            Unit::ScalarAlu
                if sets_vector_skip(first) && second.has(Properties::READS_EXEC | Properties::IGNORES_EXEC) =>
            {
                2
            }
            Unit::ScalarAlu => u8::from(first.scalar_writes & M0 != 0 && second.has(Properties::READS_M0)),
            _ => 0,
        }
    }

    /// After vector arithmetic has written a scalar register.
    fn after_scalar_result(&self, first: &Node, second: &Node) -> u8 {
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
            () if written & EXEC != 0 && second.has(Properties::MATRIX) => 4,
            () if written & VCC != 0 && second.has(Properties::READS_VCC) => 4,
            () if is_lane_access(second) && written & scalars(uses[1], 1) != 0 => 4,
            () if self.interlocks => 0,
            () if written & EXEC != 0 && second.has(Properties::CROSSES_LANES) => 4,
            () if written & second.scalar_reads & !EXEC != 0 || written & EXEC != 0 && named_exec() => 2,
            () => 0,
        }
    }

    /// After vector arithmetic other than a matrix operation has written a vector register.
    fn after_vector_result(&self, first: &Node, second: &Node) -> u8 {
        let after = |result: Span| match (second.reads(result), second.writes(result)) {
            (false, false) => 0,
            _ if is_dot(first) && !continues_dot(first, second) => 3,
            _ if !second.is_valu() => 0,
            (true, _)
                if second.instruction.form.is_dpp()
                    || second.has(Properties::CROSSES_LANES) && !is_lane_access(second) =>
            {
                2
            }
            _ if self.interlocks => 0,
            (true, _) if is_lane_access(second) && second.vector_reads[0].overlaps(result) => 1,
            (true, _) if first.has(Properties::TRANSCENDENTAL) && !second.has(Properties::TRANSCENDENTAL) => 1,
            _ => u8::from(moves_result(first)),
        };
        let [result, other] = first.vector_writes;
        if other.is_empty() { after(result) } else { after(result).max(after(other)) }
    }

    fn matrix(&self, node: &Node) -> Matrix {
        let passes = node.opcode().passes(self.processor);
        match node.has(Properties::DOUBLE_MATRIX) {
            true if passes == 4 => Matrix::SmallDouble,
            true => Matrix::LargeDouble,
            false if node.has(Properties::SINGLE_MATRIX) && self.has_single_unit => Matrix::Single(passes),
            false => Matrix::Narrow(passes),
        }
    }

    /// Until arithmetic may read the result, or anything overwrite it.
    fn before_arithmetic(&self, kind: Matrix) -> u8 {
        match kind {
            Matrix::Narrow(2) => 5,
            Matrix::Narrow(passes) => passes + 3 + self.narrow_extra,
            Matrix::Single(passes) => passes + 2,
            Matrix::SmallDouble => 6,
            Matrix::LargeDouble => self.large_double_read,
        }
    }

    /// Until a memory instruction may read the result.
    fn before_memory(&self, kind: Matrix) -> u8 {
        match kind {
            Matrix::SmallDouble => 9,
            Matrix::LargeDouble => 18,
            _ => self.before_arithmetic(kind),
        }
    }

    /// Until another MFMA may take the result as its addend. It is forwarded only in a chain: one opcode, on exactly
    /// the same registers. The guides ask only for equal passes, but see LLVM's pull request 218363.
    fn before_addend(&self, kind: Matrix, next: Matrix, is_chain: bool) -> u8 {
        match (kind, next) {
            (Matrix::SmallDouble, _) if is_chain => 4,
            (Matrix::Narrow(2) | Matrix::Single(2), _) if is_chain && self.has_single_unit => 2,
            _ if is_chain => 0,
            (Matrix::Narrow(passes), Matrix::Narrow(_)) => passes + u8::from(self.has_single_unit) + self.narrow_extra,
            (Matrix::Narrow(2), _) => 3,
            (Matrix::Narrow(passes), _) => passes + 1 + self.narrow_extra,
            (Matrix::Single(passes), _) => passes,
            (_, Matrix::Narrow(_)) => 0,
            (Matrix::SmallDouble, _) => 4,
            (Matrix::LargeDouble, _) => self.large_double_addend,
        }
    }

    fn after_matrix(&self, first: &Node, second: &Node) -> u8 {
        let (kind, result) = (self.matrix(first), first.vector_writes[0]);
        if second.has(Properties::MATRIX) {
            let (index, addend) = addend(second);
            return match () {
                () if second.reads_beside(index, result) => self.before_arithmetic(kind),
                () if addend.overlaps(result) => {
                    self.before_addend(kind, self.matrix(second), addend == result && first.opcode() == second.opcode())
                }
                () => 0,
            };
        }
        match kind {
            _ if second.reads(result) && !second.is_valu() => self.before_memory(kind),
            _ if second.reads(result) || second.writes(result) => self.before_arithmetic(kind),
            Matrix::Narrow(passes) if second.writes(addend(first).1) => passes - 1,
            Matrix::Narrow(_) | Matrix::Single(_) => 0,
            _ if matches!(second.opcode(), Opcode::VFmaF64 | Opcode::VFmacF64) => 2,
            // It hides the arithmetic before it from a memory access's interlock (`DMFMABetweenVALUWriteVMEMRead`).
            _ => u8::from(self.interlocks && matches!(second.unit, Unit::Lds | Unit::VectorMemory)),
        }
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
        opcode if opcode.info().converts_into_part() => true,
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

fn addend(matrix: &Node) -> (usize, Span) {
    let index = matrix.opcode().info().addend();
    (index, matrix.vector_reads[index])
}
