//! Takes out the assumptions, and uses what they say of the range of an integer.
//!
//! A range is kept for a value wherever it is used, so only an assumption in the value's own block counts. That block
//! is the entry, or the value is a load: neither is ever computed where it was not before.

use super::is_word;
use super::loops::Loops;
use super::ranges::{Range, Ranges};
use crate::edit::Replacements;
use crate::simplify::{holds, sign_extend};
use gpuc_buffers::HashMap;
use gpuc_frontend::ir::{Block, Flags, Function, IntCondition, IntCondition::*, Opcode::*, Properties, Type, Value};

/// How many `and`s deep a condition is looked into.
const MOST_DEPTH: u32 = 3;

pub(super) type Assumed = HashMap<Value, Range>;

pub(super) fn take_assumptions(function: &mut Function) -> Assumed {
    let mut assumed = Assumed::new();
    if !function.summary().has_any([Assume, AssumeRange]) {
        return assumed;
    }
    for block in function.blocks() {
        let mut is_reached = true;
        for instruction in function.take_instructions(block) {
            let node = &function[instruction];
            let mut notes = Notes { function, block, assumed: &mut assumed };
            match (node.opcode, function.operands(instruction)) {
                (Assume, &[condition]) if is_reached => notes.condition(condition, MOST_DEPTH),
                (AssumeRange, &[value, low, end]) if is_reached => _ = notes.interval(value, low, end),
                (Assume | AssumeRange, _) => {}
                _ => {
                    // What has both properties may end the thread, as a trap or a call may.
                    is_reached &= !node.opcode.properties().contains(Properties::EFFECT | Properties::MAY_FAULT);
                    function.place(block, instruction);
                }
            }
        }
    }
    if !assumed.is_empty() {
        use_ranges(function, &assumed);
    }
    assumed
}

struct Notes<'a> {
    function: &'a Function,
    block: Block,
    assumed: &'a mut Assumed,
}

impl Notes<'_> {
    fn condition(&mut self, condition: Value, depth: u32) {
        let node = &self.function[condition];
        match (node.opcode, self.function.operands(condition)) {
            (And, &[x, y]) if depth > 0 => [x, y].into_iter().for_each(|part| self.condition(part, depth - 1)),
            (ICmp, &[x, y]) => {
                self.comparison(x, node.int_condition(), y);
                self.comparison(y, node.int_condition().swapped(), x);
            }
            _ => {}
        }
    }

    fn number(&self, value: Value) -> Option<i128> {
        let ty = Some(self.function[value].ty).filter(|&ty| is_word(ty) && ty.is_int())?;
        Some(sign_extend(self.function.constant_bits(value)?, ty.bits()).into())
    }

    fn comparison(&mut self, value: Value, condition: IntCondition, bound: Value) -> Option<()> {
        let bound = self.number(bound)?;
        let (low, high) = match condition {
            Eq => (bound, bound),
            Slt | Sle => (i128::MIN, bound - i128::from(condition == Slt)),
            Sgt | Sge => (bound + i128::from(condition == Sgt), i128::MAX),
            Ult | Ule if bound >= 0 => (0, bound - i128::from(condition == Ult)),
            _ => return None,
        };
        self.note(value, Range { low, high })
    }

    fn interval(&mut self, value: Value, low: Value, end: Value) -> Option<()> {
        let (low, end) = (self.number(low)?, self.number(end)?);
        let high = sign_extend((end - 1) as u64, self.function[value].ty.bits()).into();
        self.note(value, Range { low, high })
    }

    fn note(&mut self, value: Value, range: Range) -> Option<()> {
        let (node, all) = (&self.function[value], Range::signed(self.function[value].ty.bits()));
        let stays = self.block == self.function.entry() || node.opcode == Load;
        (stays && self.function.block_of(value) == Some(self.block) && range.low <= range.high).then(|| {
            let known = self.assumed.entry(value).or_insert(all);
            *known = range.and(*known);
        })
    }
}

/// Makes signed operations unsigned, and decides comparisons.
fn use_ranges(function: &mut Function, assumed: &Assumed) {
    let (loops, mut replacements) = (Loops::default(), Replacements::default());
    let mut ranges = Ranges::new(&loops, assumed);
    for block in function.blocks() {
        for index in 0..function.instructions(block).len() {
            let instruction = function.instructions(block)[index];
            let (node, operands) = (function[instruction], function.operands(instruction));
            let is_int_word = |value: Value| is_word(function[value].ty) && function[value].ty.is_int();
            if !(matches!(node.opcode, SDiv | SRem | AShr | SExt | ICmp) && is_int_word(operands[0])) {
                continue;
            }
            let [x, y] = [operands[0], operands[operands.len() - 1]].map(|operand| ranges.of(function, operand));
            match node.opcode {
                ICmp if node.int_condition().is_signed() || x.low.min(y.low) >= 0 => {
                    let orders = [x.low.cmp(&y.high), x.high.cmp(&y.low)];
                    let [first, second] = orders.map(|order| holds(node.int_condition(), order));
                    if first == second && (orders[0] == orders[1] || !matches!(node.int_condition(), Eq | Ne)) {
                        replacements.insert(instruction, function.constant(Type::I1, first.into()));
                    }
                }
                _ if x.low.min(y.low) < 0 => {}
                SDiv => function.set_opcode(instruction, UDiv),
                SRem => function.set_opcode(instruction, URem),
                AShr => function.set_opcode(instruction, LShr),
                SExt => {
                    function.set_opcode(instruction, ZExt);
                    function[instruction].flags |= Flags::NON_NEGATIVE;
                }
                _ => {}
            }
        }
    }
    replacements.apply(function);
}
