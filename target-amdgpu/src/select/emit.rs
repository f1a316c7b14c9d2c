//! Emits instructions from the rows of the ISA table. This is the one place that meets the limits on operands: which
//! file each may come from, how many scalars and literals an instruction reads, and where a literal fits.

use super::Selector;
use super::word::{Dword, Word};
use crate::machine::registers::{NULL, SCC, VCC};
use gpuc_isa_amdgpu::Opcode::*;
use gpuc_isa_amdgpu::{
    self as isa, Errata, Features, Files, Format, Modifiers, Opcode as Machine, OperandInfo, Unit, ValueType,
};
use gpuc_mir::{self as mir, Class, Constraint, File, Operand, Operation, Properties};
use smallvec::SmallVec;

type Operands = SmallVec<[Operand; 5]>;

pub(super) fn operation(instruction: Machine, modifiers: Modifiers, properties: Properties) -> Operation {
    Operation { modifiers: modifiers.bits(), ..Operation::new(mir::Opcode(instruction as u16), properties) }
}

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

fn reading(word: Word, operand: &OperandInfo, width: usize) -> Reading {
    let dwords = &word.dwords()[..width];
    if let Some(bits) = word.as_constant() {
        // A packed constant fills the low half alone.
        let is_whole = operand.ty != ValueType::PackedF32 || word.high == Dword::Undefined;
        let ty = if operand.ty == ValueType::Mask && width == 1 { ValueType::B32 } else { operand.ty };
        return match isa::Operand::constant(bits, ty).filter(|_| is_whole) {
            Some(isa::Operand::Inline(_)) if operand.files.contains(Files::INLINE) => Reading::Inline,
            Some(_) if operand.files.contains(Files::LITERAL) && (width == 1 || ty == ValueType::F64) => {
                Reading::Literal
            }
            _ => Reading::Indirect,
        };
    }
    if dwords.iter().all(|dword| matches!(dword, Dword::Vector(_) | Dword::Undefined)) {
        Reading::Vector
    } else if dwords.iter().all(|dword| matches!(dword, Dword::Scalar(_) | Dword::Physical(_) | Dword::Undefined)) {
        Reading::Scalar
    } else {
        Reading::Indirect
    }
}

fn cut(word: Word, width: usize) -> Word {
    if width == 1 { word.lower() } else { word }
}

/// The scalar registers and literals that one vector instruction reads.
struct ConstantBus {
    room: u32,
    /// With their widths: a register counts again as half of a pair.
    carried: [(Word, usize); 3],
    has_literal: bool,
}

impl ConstantBus {
    fn admit(&mut self, read: (Word, usize)) -> bool {
        if !self.carried.contains(&read) {
            let Some(room) = self.room.checked_sub(1) else { return false };
            (self.room, self.carried[room as usize]) = (room, read);
        }
        true
    }
}

impl Selector<'_> {
    pub(super) fn has(&self, instruction: Machine) -> bool {
        instruction.exists_on(self.target.processor)
    }

    /// Gives the first result.
    #[inline]
    pub(super) fn emit(&mut self, instruction: Machine, inputs: &[Word]) -> Word {
        self.emit_with(instruction, Modifiers::NONE, inputs)[0]
    }

    #[inline]
    pub(super) fn emit_with(&mut self, instruction: Machine, modifiers: Modifiers, inputs: &[Word]) -> [Word; 2] {
        self.emit_alu(instruction, modifiers, Class::Scalar, Properties::empty(), inputs)
    }

    /// For a scalar instruction whose result is a lane mask.
    pub(super) fn emit_as_mask(&mut self, instruction: Machine, inputs: &[Word]) -> Word {
        self.emit_alu(instruction, Modifiers::NONE, Class::Mask, Properties::empty(), inputs)[0]
    }

    /// Whether the instruction exists and reads these inputs with no copy to a vector register.
    pub(super) fn is_encodable(&self, instruction: Machine, inputs: &[Word]) -> bool {
        let mut bus = self.constant_bus(instruction);
        self.has(instruction)
            && inputs.iter().zip(instruction.info().uses()).all(|(&word, operand)| {
                matches!(reading(word, operand, 1), Reading::Vector | Reading::Inline)
                    || bus.admit((word.lower(), operand.dwords(self.target.wave).into()))
            })
    }

    pub(super) fn emit_if_encodable(&mut self, instruction: Machine, inputs: &[Word]) -> Option<Word> {
        self.is_encodable(instruction, inputs).then(|| self.emit(instruction, inputs))
    }

    /// For arithmetic whose operands have at most 64 bits. `v_div_fmas` takes its mask as one more input.
    pub(super) fn emit_alu(
        &mut self,
        instruction: Machine,
        modifiers: Modifiers,
        scalar_class: Class,
        properties: Properties,
        inputs: &[Word],
    ) -> [Word; 2] {
        let info = instruction.info();
        let mut uses = match info.unit {
            Unit::VectorAlu => self.vector_uses(instruction, modifiers, inputs),
            _ => self.scalar_uses(instruction, inputs),
        };
        let mut definitions = Operands::new();
        let mut results = [Word::UNDEFINED; 2];
        for (index, operand) in info.defs().iter().enumerate() {
            let class = match operand.ty {
                ValueType::Mask => Class::Mask,
                _ if operand.files.contains(Files::VECTOR) => Class::Vector,
                _ => scalar_class,
            };
            if index == 1 && matches!(instruction, VMadU64U32 | VMadI64I32) && self.target.has(Features::NULL_REGISTER)
            {
                definitions.push(NULL.into());
                continue;
            }
            let (definition, word) = self.new_word(class, operand.dwords(self.target.wave).into());
            results[index] = word;
            definitions.push(definition.with(self.constraint(instruction, operand)));
        }
        if info.properties.contains(isa::Properties::READS_VCC) {
            let mask = self.scalar_operand(inputs[uses.len()], self.mask_dwords);
            uses.push(mask.with(Constraint::Pinned(VCC)));
        }
        if info.properties.contains(isa::Properties::READS_SCC) {
            uses.push(SCC.into());
        }
        if info.properties.contains(isa::Properties::WRITES_SCC) {
            definitions.push(SCC.into());
        }
        self.push(operation(instruction, modifiers, properties), &definitions, &uses);
        results
    }

    fn constraint(&self, instruction: Machine, definition: &OperandInfo) -> Constraint {
        let info = instruction.info();
        match instruction {
            _ if definition.ty == ValueType::Mask && info.format.is_e32() => Constraint::Preferred(VCC),
            VDivScaleF32 | VDivScaleF64 if definition.ty == ValueType::Mask => Constraint::Preferred(VCC),
            _ if definition.ty == ValueType::Mask => Constraint::Any,
            _ if let Some(tied) = info.tied_use() => Constraint::Tied(tied as u8),
            _ if info.properties.contains(isa::Properties::EARLY_CLOBBER) => Constraint::Early,
            VMadU64U32 | VMadI64I32 if self.target.processor.errata.contains(Errata::MAD64_OVERLAP) => {
                Constraint::Early
            }
            VFmaF32 => Constraint::Reusing(2),
            _ => Constraint::Any,
        }
    }

    pub(super) fn scalar_uses(&mut self, instruction: Machine, inputs: &[Word]) -> Operands {
        let mut literal = None;
        let uses = inputs.iter().zip(instruction.info().uses()).map(|(&word, operand)| {
            let width = operand.dwords(self.target.wave).into();
            let word = cut(word, width);
            match reading(word, operand, width) {
                Reading::Inline => self.as_operand(word, width),
                Reading::Literal if *literal.get_or_insert(word) == word => self.as_operand(word, width),
                _ => self.scalar_operand(word, width),
            }
        });
        uses.collect()
    }

    fn constant_bus(&self, instruction: Machine) -> ConstantBus {
        let room = match instruction {
            VLshlrevB64 | VLshrrevB64 | VAshrrevI64 => 1,
            _ => self.target.processor.constant_bus_limit - u32::from(instruction.has(isa::Properties::READS_VCC)),
        };
        ConstantBus { room, carried: [(Word::UNDEFINED, 0); 3], has_literal: false }
    }

    /// The bus goes first to what cannot be in a vector register, then to registers, and last to constants, since
    /// a constant costs one move wherever it goes.
    pub(super) fn vector_uses(&mut self, instruction: Machine, modifiers: Modifiers, inputs: &[Word]) -> Operands {
        let operands = instruction.info().uses();
        let mut uses: Operands = smallvec::smallvec![Operand::ABSENT; operands.len()];
        let mut waiting: SmallVec<[(u8, usize, Reading); 4]> = SmallVec::new();
        for (index, operand) in operands.iter().enumerate() {
            let width = operand.dwords(self.target.wave).into();
            if let (1, Dword::Vector(value), true) = (width, inputs[index].low, operand.files.contains(Files::VECTOR)) {
                uses[index] = value.into();
                continue;
            }
            let word = cut(inputs[index], width);
            match reading(word, operand, width) {
                Reading::Inline => uses[index] = self.as_operand(word, width),
                Reading::Vector if operand.files.contains(Files::VECTOR) => uses[index] = self.as_operand(word, width),
                reading if !operand.files.contains(Files::VECTOR) => waiting.push((0, index, reading)),
                Reading::Scalar => waiting.push((1, index, Reading::Scalar)),
                reading => waiting.push((2, index, reading)),
            }
        }
        if waiting.len() > 1 {
            waiting.sort_unstable_by_key(|&(rank, index, _)| (rank, self.has_vector_copy(inputs[index]), index));
        }
        let mut bus = self.constant_bus(instruction);
        for (rank, index, reading) in waiting {
            let operand = &operands[index];
            let width = operand.dwords(self.target.wave).into();
            let word = cut(inputs[index], width);
            let is_repeat = bus.carried.contains(&(word, width));
            let may_be_scalar = operand.files.intersects(Files::SCALAR | Files::LITERAL) && !word.is_vector();
            uses[index] = if !(may_be_scalar && bus.admit((word, width))) && rank > 0 {
                self.vector_operand(word, width)
            } else if is_repeat
                && let Some(twin) =
                    (0..index).find(|&twin| cut(inputs[twin], width) == word && operands[twin].ty == operand.ty)
            {
                uses[twin]
            } else if reading == Reading::Literal
                && !bus.has_literal
                && self.fits_literal(instruction, modifiers, inputs, index)
            {
                bus.has_literal = true;
                self.as_operand(word, width)
            } else if is_repeat && reading != Reading::Scalar && rank > 0 {
                self.vector_operand(word, width)
            } else {
                self.scalar_operand(word, width)
            };
        }
        uses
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

    /// For a word that is all constant, or all in one file.
    pub(super) fn as_operand(&mut self, word: Word, width: usize) -> Operand {
        match (word.as_constant(), word.low) {
            (Some(bits), _) => Operand::constant(bits),
            (_, Dword::Physical(register)) => register.into(),
            (_, Dword::Scalar(value) | Dword::Vector(value)) if width == 1 => value.into(),
            _ => self.tuple(&word.dwords(), if word.is_vector() { File::Vector } else { File::Scalar }),
        }
    }

    pub(super) fn tuple(&mut self, dwords: &[Dword], file: File) -> Operand {
        let parts = dwords.iter().map(|dword| dword.register().unwrap_or(mir::Value::undefined(file)));
        self.mir.tuple(&parts.collect::<SmallVec<[mir::Value; 8]>>())
    }

    pub(super) fn new_dword(&mut self, class: Class) -> Dword {
        self.newest = self.mir.value(class);
        if class == Class::Vector { Dword::Vector(self.newest) } else { Dword::Scalar(self.newest) }
    }

    pub(super) fn new_word(&mut self, class: Class, width: usize) -> (Operand, Word) {
        let low = self.new_dword(class);
        let word = Word { low, high: if width == 2 { self.new_dword(class) } else { Dword::Undefined } };
        (self.as_operand(word, width), word)
    }

    pub(super) fn new_tuple(&mut self, class: Class, width: usize) -> (Operand, super::values::Dwords) {
        let dwords: super::values::Dwords = (0..width).map(|_| self.new_dword(class)).collect();
        self.odd_parts.extend(dwords.iter().skip(1).step_by(2).filter_map(|dword| dword.register()));
        (self.tuple(&dwords, class.file()), dwords)
    }

    /// An instruction that has no operands, and is there for its effect.
    pub(super) fn emit_effect(&mut self, instruction: Machine, modifiers: Modifiers) {
        self.push(operation(instruction, modifiers, Properties::EFFECTS | Properties::BARRIER), &[], &[]);
    }

    #[inline]
    pub(super) fn push(&mut self, operation: Operation, definitions: &[Operand], uses: &[Operand]) {
        let ends_scc = Properties::WRITES_INACTIVE_LANES | Properties::BARRIER;
        if definitions.last() == Some(&SCC.into()) || operation.properties.intersects(ends_scc) {
            self.scc = None;
        }
        self.emitted += 1;
        self.mir.push(self.mir_block, operation, definitions, uses);
    }
}
