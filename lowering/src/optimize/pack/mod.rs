//! Does two float operations in one packed instruction, where their operands lie side by side anyway. It takes and
//! gives legal IR, in which merged loads show where each operand lies.
//!
//! [`pairs`] chooses the operations. The later of each two then moves up to the earlier, with the arithmetic that it
//! needs, and both become elements of the packed result. Nothing is computed in another order, so no flag is needed.
//!
//! ```text
//! %a = fmul (extractelement %v, 0), %s          %both = fmul %v, (compose %s, %s)
//! %b = fmul (extractelement %v, 1), %s    =>    %a = extractelement %both, 0
//!                                               %b = extractelement %both, 1
//! ```

mod pairs;

use crate::edit::{Cursor, Values, can_speculate, remove_dead_code};
use crate::legalize::{Legal, Rules};
use crate::simplify::simplify;
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use gpuc_frontend::analysis::Analyses;
use gpuc_frontend::ir::{Node, Opcode::*, Type, Value};
use pairs::Pairs;

/// How many instructions may move up for one pair, and how many pairs may wait for one another.
const MOST_MOVED: u32 = 24;
const MOST_DEPTH: u32 = 16;

/// `has_new_fields` says that narrow loads have been merged, whose users have yet to see the dwords.
pub fn pack(legal: &mut Legal, analyses: &mut Analyses, rules: &dyn Rules, has_new_fields: bool) {
    if has_new_fields {
        simplify(legal, analyses);
    }
    let function = &mut legal.function;
    if !function.summary().has_any([FAdd, FSub, FMul, Fma, MinNum, MaxNum]) {
        return;
    }
    let pairs = Pairs::choose(function, rules);
    if pairs.blocks.is_empty() {
        return;
    }
    let mut is_waiting = Buffer::filled(false, function.value_count());
    for &block in &pairs.blocks {
        let instructions = function.take_instructions(block);
        instructions.iter().for_each(|instruction| is_waiting[instruction.index()] = true);
        let mut writer = Writer { cursor: Cursor::new(function, block), pairs: &pairs, is_waiting: &mut is_waiting };
        instructions.into_iter().for_each(|instruction| writer.write(instruction, 0));
    }
    remove_dead_code(function);
    legal.known.catch_up(function);
}

struct Writer<'a> {
    cursor: Cursor<'a>,
    pairs: &'a Pairs,
    /// The instructions of this block that have not been put back yet.
    is_waiting: &'a mut [bool],
}

impl Writer<'_> {
    fn waits(&self, value: Value) -> bool {
        self.is_waiting.get(value.index()) == Some(&true)
    }

    fn write(&mut self, instruction: Value, depth: u32) {
        if !self.waits(instruction) {
            return;
        }
        if depth > 0 {
            self.write_operands(instruction, depth);
        }
        let can_join = |&other: &Value| self.waits(other) && self.can_move(other, &mut { MOST_MOVED });
        match self.pairs.packed_with(instruction).filter(|_| depth < MOST_DEPTH).filter(can_join) {
            Some(other) => {
                self.write_operands(other, depth + 1);
                self.write_packed(if self.pairs.is_high(other) { [instruction, other] } else { [other, instruction] });
            }
            None => self.keep(instruction),
        }
    }

    fn write_operands(&mut self, instruction: Value, depth: u32) {
        for index in 0..self.cursor.function.operands(instruction).len() {
            self.write(self.cursor.function.operands(instruction)[index], depth);
        }
    }

    fn keep(&mut self, instruction: Value) {
        self.is_waiting[instruction.index()] = false;
        self.cursor.keep(instruction);
    }

    fn can_move(&self, instruction: Value, room: &mut u32) -> bool {
        let function = &*self.cursor.function;
        if *room == 0 || !can_speculate(&function[instruction]) {
            return false;
        }
        *room -= 1;
        function.operands(instruction).iter().all(|&operand| !self.waits(operand) || self.can_move(operand, room))
    }

    fn write_packed(&mut self, [low, high]: [Value; 2]) {
        let function = &*self.cursor.function;
        let (node, flags) = (function[low], function[low].flags & function[high].flags);
        let (ty, columns) = (node.ty.vector(2), self.pairs.columns(function, low, high));
        self.cursor.position = node.position;
        let mut operands: Values = columns.into_iter().map(|column| self.join(ty, column)).collect();
        if node.opcode == FSub {
            operands[1] = self.cursor.emit(FNeg, ty, &[operands[1]]);
        }
        let opcode = if node.opcode == FSub { FAdd } else { node.opcode };
        let both = self.cursor.append(Node::new(opcode, ty).with_flags(flags), &operands);
        for (lane, element) in (0..).zip([low, high]) {
            let (lane, function) = (self.cursor.constant(Type::I32, lane), &mut *self.cursor.function);
            function.set_opcode(element, ExtractElement);
            function.set_operands(element, &[both, lane]);
            function[element].flags = Default::default();
            self.keep(element);
        }
    }

    fn join(&mut self, ty: Type, elements: [Value; 2]) -> Value {
        let function = &*self.cursor.function;
        let whole = |lane: usize| match (function[elements[lane]].opcode, function.operands(elements[lane])) {
            (ExtractElement, &[whole, index]) => (function[index].immediate == lane as u64).then_some(whole),
            _ => None,
        };
        let both = whole(0).filter(|&both| whole(1) == Some(both) && function[both].ty == ty);
        both.unwrap_or_else(|| self.cursor.emit(Compose, ty, &elements))
    }
}
