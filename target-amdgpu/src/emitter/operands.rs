//! The limits on operands, met in this one place: which file each may come from, how many scalars and literals an
//! instruction reads, and where a literal fits.

use super::Emitter;
use super::word::{Dword, Word};
use arrayvec::ArrayVec;
use gpuc_isa_amdgpu::{self as isa, Features, Files, Format, Modifiers, Opcode as Machine, OperandInfo, ValueType};
use gpuc_mir::{File, Operand};

/// Room for the uses of a row, and for VCC and SCC.
pub(crate) type Operands = ArrayVec<Operand, 6>;

/// What it costs an instruction to read an input as it is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    Vector,
    Inline,
    /// This and the next take a place on the constant bus.
    Scalar,
    Literal,
    /// A constant that has no encoding, or dwords of different kinds.
    Indirect,
}

#[inline]
fn reading(word: Word, operand: &OperandInfo, width: usize) -> Reading {
    match word.as_constant() {
        // A packed constant fills the low half alone.
        Some(_) if operand.ty == ValueType::PackedF32 && word.high != Dword::UNDEFINED => Reading::Indirect,
        Some(bits) => constant_reading(bits, operand, width),
        None if word.cut(width).is_in(File::Vector) => Reading::Vector,
        None if word.cut(width).is_in(File::Scalar) => Reading::Scalar,
        None => Reading::Indirect,
    }
}

fn constant_reading(bits: u64, operand: &OperandInfo, width: usize) -> Reading {
    let ty = if operand.ty == ValueType::Mask && width == 1 { ValueType::B32 } else { operand.ty };
    match isa::Operand::constant(bits, ty) {
        Some(isa::Operand::Inline(_)) if operand.files.contains(Files::INLINE) => Reading::Inline,
        Some(_) if operand.files.contains(Files::LITERAL) && (width == 1 || ty == ValueType::F64) => Reading::Literal,
        _ => Reading::Indirect,
    }
}

/// The order in which inputs get the constant bus.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    /// It cannot be in a vector register.
    Bound,
    Register,
    /// It costs one move wherever it goes.
    Constant,
}

/// An input of a vector instruction that needs the constant bus or a copy.
#[derive(Clone, Copy)]
struct Claimant {
    claim: Claim,
    index: usize,
    reading: Reading,
}

/// The scalar registers and literals that one vector instruction reads.
struct ConstantBus {
    room: u32,
    /// With their widths: a register counts again as half of a pair.
    carried: ArrayVec<(Word, usize), 3>,
    has_literal: bool,
}

impl ConstantBus {
    fn admit(&mut self, read: (Word, usize)) -> bool {
        let is_new = !self.carried.contains(&read);
        let fits = !is_new || self.carried.len() < self.room as usize;
        if is_new && fits {
            self.carried.push(read);
        }
        fits
    }
}

impl Emitter<'_> {
    /// Whether the instruction exists and reads these inputs with no copy to a vector register.
    pub(crate) fn is_encodable(&self, instruction: Machine, inputs: &[Word]) -> bool {
        let mut bus = self.constant_bus(instruction);
        self.has(instruction)
            && inputs.iter().zip(instruction.info().uses()).all(|(&word, operand)| {
                matches!(reading(word, operand, 1), Reading::Vector | Reading::Inline)
                    || bus.admit((word.lower(), operand.dwords(self.target.wave).into()))
            })
    }

    #[inline]
    pub(crate) fn scalar_uses(&mut self, instruction: Machine, inputs: &[Word]) -> Operands {
        let (mut uses, mut literal) = (Operands::new(), None);
        for (word, operand) in inputs.iter().zip(instruction.info().uses()) {
            let width = operand.dwords(self.target.wave).into();
            let word = word.cut(width);
            uses.push(match reading(word, operand, width) {
                Reading::Inline => self.as_operand(word, width),
                Reading::Literal if *literal.get_or_insert(word) == word => self.as_operand(word, width),
                _ => self.scalar_operand(word, width),
            });
        }
        uses
    }

    #[inline(always)]
    pub(crate) fn vector_uses(&mut self, instruction: Machine, modifiers: Modifiers, inputs: &[Word]) -> Operands {
        let (mut uses, mut claimants) = (Operands::new(), ArrayVec::<Claimant, 4>::new());
        for (index, operand) in instruction.info().uses().iter().enumerate() {
            let width = operand.dwords(self.target.wave).into();
            let (word, takes_vectors) = (inputs[index].cut(width), operand.files.contains(Files::VECTOR));
            match reading(word, operand, width) {
                Reading::Vector if takes_vectors => uses.push(self.registers(word, width, File::Vector)),
                Reading::Inline => uses.push(self.as_operand(word, width)),
                reading => {
                    let claim = match reading {
                        _ if !takes_vectors => Claim::Bound,
                        Reading::Scalar => Claim::Register,
                        _ => Claim::Constant,
                    };
                    claimants.push(Claimant { claim, index, reading });
                    uses.push(Operand::ABSENT);
                }
            }
        }
        if !claimants.is_empty() {
            self.share_bus(instruction, modifiers, inputs, &mut claimants, &mut uses);
        }
        uses
    }

    fn constant_bus(&self, instruction: Machine) -> ConstantBus {
        let room = instruction.constant_bus_limit(self.target) - u32::from(instruction.has(isa::Properties::READS_VCC));
        ConstantBus { room, carried: ArrayVec::new(), has_literal: false }
    }

    /// Fills in the uses of `claimants`. Those that find the bus full are copied to vector registers.
    fn share_bus(
        &mut self,
        instruction: Machine,
        modifiers: Modifiers,
        inputs: &[Word],
        claimants: &mut [Claimant],
        uses: &mut [Operand],
    ) {
        claimants.sort_unstable_by_key(|it| (it.claim, self.has_vector_copy(inputs[it.index]), it.index));
        let (operands, mut bus) = (instruction.info().uses(), self.constant_bus(instruction));
        for &mut Claimant { claim, index, reading } in claimants {
            let operand = &operands[index];
            let width = operand.dwords(self.target.wave).into();
            let word = inputs[index].cut(width);
            let is_twin = |&other: &usize| inputs[other].cut(width) == word && operands[other].ty == operand.ty;
            let is_repeat = bus.carried.contains(&(word, width));
            let may_be_scalar = operand.files.intersects(Files::SCALAR | Files::LITERAL) && !word.is_vector();
            let is_admitted = may_be_scalar && bus.admit((word, width));
            uses[index] = match reading {
                _ if !is_admitted && claim != Claim::Bound => self.vector_operand(word, width),
                _ if is_repeat && let Some(twin) = (0..index).find(is_twin) => uses[twin],
                Reading::Literal if !bus.has_literal && self.fits_literal(instruction, modifiers, inputs, index) => {
                    bus.has_literal = true;
                    self.as_operand(word, width)
                }
                // In a scalar register, a constant that the bus carries as a literal would take a second place.
                _ if is_repeat && claim == Claim::Constant => self.vector_operand(word, width),
                _ => self.scalar_operand(word, width),
            };
        }
    }

    /// Without literals in the long encodings, the instruction must be sure of a short one.
    fn fits_literal(&self, instruction: Machine, modifiers: Modifiers, inputs: &[Word], index: usize) -> bool {
        let info = instruction.info();
        if self.target.has(Features::VOP3_LITERAL) || info.uses()[index].files == Files::LITERAL {
            return !instruction.has(isa::Properties::MIXED);
        }
        let can_lead = index == 0 || instruction.has(isa::Properties::COMMUTES) || instruction.swapped().is_some();
        modifiers == Modifiers::NONE
            && match (info.format, info.defs().len(), inputs) {
                (Format::Vop1, ..) => true,
                (Format::Vop2, 1, [_, _]) => can_lead && inputs[1 - index].low.is_vector(),
                _ => false,
            }
    }
}
