//! Emits instructions from the rows of the ISA table, and makes the values that they define.

use super::Dwords;
use super::Emitter;
use super::word::{Dword, Word};
use crate::machine::registers::{NULL, SCC, VCC};
use arrayvec::ArrayVec;
use gpuc_isa_amdgpu::Opcode::*;
use gpuc_isa_amdgpu::{self as isa, Features, Files, Modifiers, Opcode as Machine, OperandInfo, Unit, ValueType};
use gpuc_mir::{self as mir, Class, Constraint, File, Operand, Operation, Properties};

pub(crate) fn operation(instruction: Machine, modifiers: Modifiers, properties: Properties) -> Operation {
    Operation { modifiers: modifiers.bits(), ..Operation::new(mir::Opcode(instruction as u16), properties) }
}

fn part(dword: Dword, file: File) -> mir::Value {
    dword.register().unwrap_or(mir::Value::undefined(file))
}

impl Emitter<'_> {
    pub(crate) fn has(&self, instruction: Machine) -> bool {
        instruction.exists_on(self.target.processor)
    }

    /// Gives the first result.
    #[inline]
    pub(crate) fn emit(&mut self, instruction: Machine, inputs: &[Word]) -> Word {
        self.emit_with(instruction, Modifiers::NONE, inputs)[0]
    }

    #[inline]
    pub(crate) fn emit_with(&mut self, instruction: Machine, modifiers: Modifiers, inputs: &[Word]) -> [Word; 2] {
        self.emit_alu(instruction, modifiers, Class::Scalar, Properties::empty(), inputs)
    }

    /// For a scalar instruction whose result is a lane mask.
    pub(crate) fn emit_as_mask(&mut self, instruction: Machine, inputs: &[Word]) -> Word {
        self.emit_alu(instruction, Modifiers::NONE, Class::Mask, Properties::empty(), inputs)[0]
    }

    pub(crate) fn emit_if_encodable(&mut self, instruction: Machine, inputs: &[Word]) -> Option<Word> {
        self.is_encodable(instruction, inputs).then(|| self.emit(instruction, inputs))
    }

    /// For arithmetic whose operands have at most 64 bits. `v_div_fmas` takes its mask as one more input.
    pub(crate) fn emit_alu(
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
        let mut definitions = ArrayVec::<Operand, 3>::new();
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
            let mask = self.scalar_operand(inputs[uses.len()], self.mask_dwords());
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
            _ if instruction.clobbers_early(self.target) => Constraint::Early,
            VFmaF32 => Constraint::Reusing(2),
            _ => Constraint::Any,
        }
    }

    /// For a word that is all constant, or all in one file.
    #[inline]
    pub(crate) fn as_operand(&mut self, word: Word, width: usize) -> Operand {
        match (word.as_constant(), word.low.as_physical()) {
            (Some(bits), _) => Operand::constant(bits),
            (_, Some(register)) => register.into(),
            _ => self.registers(word, width, if word.is_vector() { File::Vector } else { File::Scalar }),
        }
    }

    /// For a word that is in `file`.
    #[inline(always)]
    pub(crate) fn registers(&mut self, word: Word, width: usize, file: File) -> Operand {
        let [low, high] = [part(word.low, file), part(word.high, file)];
        if width == 1 { low.into() } else { self.mir.tuple(&[low, high]) }
    }

    pub(crate) fn tuple(&mut self, dwords: &[Dword], file: File) -> Operand {
        let parts: ArrayVec<_, { Operand::MAX_WIDTH }> = dwords.iter().map(|&dword| part(dword, file)).collect();
        self.mir.tuple(&parts)
    }

    #[inline]
    pub(crate) fn new_dword(&mut self, class: Class) -> Dword {
        self.newest = self.mir.value(class);
        Dword::in_file(class.file(), self.newest)
    }

    #[inline(always)]
    pub(crate) fn new_word(&mut self, class: Class, width: usize) -> (Operand, Word) {
        let low = self.new_dword(class);
        let word = Word { low, high: if width == 2 { self.new_dword(class) } else { Dword::UNDEFINED } };
        (self.registers(word, width, class.file()), word)
    }

    pub(crate) fn new_tuple(&mut self, class: Class, width: usize) -> (Operand, Dwords) {
        let dwords: Dwords = (0..width).map(|_| self.new_dword(class)).collect();
        dwords
            .iter()
            .skip(1)
            .step_by(2)
            .filter_map(|dword| dword.register())
            .for_each(|odd| self.is_odd_part[odd] = true);
        (self.tuple(&dwords, class.file()), dwords)
    }

    /// An instruction that has no operands, and is there for its effect.
    pub(crate) fn emit_effect(&mut self, instruction: Machine, modifiers: Modifiers) {
        self.push(operation(instruction, modifiers, Properties::EFFECTS | Properties::BARRIER), &[], &[]);
    }

    #[inline]
    pub(crate) fn push(&mut self, operation: Operation, definitions: &[Operand], uses: &[Operand]) {
        let ends_scc = Properties::WRITES_INACTIVE_LANES | Properties::BARRIER;
        if definitions.last().and_then(Operand::as_physical) == Some(SCC) || operation.properties.intersects(ends_scc) {
            self.at.scc = None;
        }
        self.emitted += 1;
        match &mut self.recording {
            Some(recording) => recording.add(operation, definitions, uses),
            None => self.mir.push(self.at.mir_block, operation, definitions, uses),
        }
    }
}
