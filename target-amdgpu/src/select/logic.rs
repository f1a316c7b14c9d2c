//! Any logic on three values as one `v_bitop3_b32`, which looks each bit up in a truth table.

use super::Selector;
use crate::emitter::Word;
use arrayvec::ArrayVec;
use gpuc_frontend::ir::{Opcode, Type, Value};
use gpuc_isa_amdgpu::Modifiers;
use gpuc_isa_amdgpu::Opcode::VBitop3B32;

/// The truth table of each input by itself.
const INPUTS: [u8; 3] = [0xf0, 0xcc, 0xaa];
/// No function of three values takes more operations.
const MOST_OPERATIONS: usize = 8;

/// Operations that only their root uses, and the values that they start from.
#[derive(Default)]
struct Cone {
    operations: ArrayVec<Value, MOST_OPERATIONS>,
    inputs: ArrayVec<Value, 4>,
}

impl Selector<'_> {
    pub(super) fn select_truth_table(&mut self, value: Value) -> Option<Word> {
        (self.out.has(VBitop3B32) && self.function[value].ty == Type::I32).then_some(())?;
        let (table, inputs) = (self.immediate(value, 3) as u8, self.words(self.operands::<3>(value)));
        Some(self.look_up(table, &inputs))
    }

    /// If it stands for at least `least` operations.
    pub(super) fn fuse_logic(&mut self, root: Value, least: usize) -> Option<Word> {
        if !self.out.has(VBitop3B32) || !self.is_logic(root) {
            return None;
        }
        let mut cone = Cone::default();
        cone.inputs.push(root);
        while let Some(index) = (0..cone.inputs.len()).find(|&index| self.can_absorb(&cone, index)) {
            let absorbed = cone.inputs.remove(index);
            let inputs = self.new_inputs(&cone, absorbed);
            cone.inputs.extend(inputs);
            cone.operations.push(absorbed);
        }
        let inputs: [Word; 3] =
            std::array::from_fn(|index| cone.inputs.get(index).map_or(Word::ZERO, |&input| self.word(input)));
        (cone.operations.len() >= least && self.out.is_encodable(VBitop3B32, &inputs))
            .then(|| self.look_up(self.truth_table(&cone, root), &inputs))
    }

    fn look_up(&mut self, table: u8, inputs: &[Word]) -> Word {
        self.out.emit_with(VBitop3B32, Modifiers::NONE.with_immediate(table.into()), inputs)[0]
    }

    fn is_logic(&self, value: Value) -> bool {
        matches!(self.function[value].opcode, Opcode::And | Opcode::Or | Opcode::Xor)
    }

    /// An operation on the scalar unit costs the vector unit nothing, and stays there.
    fn can_absorb(&mut self, cone: &Cone, index: usize) -> bool {
        let value = cone.inputs[index];
        cone.operations.is_empty()
            || !cone.operations.is_full()
                && self.is_logic(value)
                && self.is_absorbable(value)
                && cone.inputs.len() - 1 + self.new_inputs(cone, value).len() <= INPUTS.len()
                && self.word(value).is_vector()
    }

    fn new_inputs(&self, cone: &Cone, operation: Value) -> ArrayVec<Value, 2> {
        let is_new =
            |&operand: &Value| !cone.inputs.contains(&operand) && self.constant(operand) != Some(u32::MAX.into());
        self.operands::<2>(operation).into_iter().filter(is_new).collect()
    }

    fn truth_table(&self, cone: &Cone, value: Value) -> u8 {
        if !cone.operations.contains(&value) {
            return cone.inputs.iter().position(|&input| input == value).map_or(u8::MAX, |index| INPUTS[index]);
        }
        let [left, right] = self.operands(value).map(|operand| self.truth_table(cone, operand));
        match self.function[value].opcode {
            Opcode::And => left & right,
            Opcode::Or => left | right,
            _ => left ^ right,
        }
    }
}
