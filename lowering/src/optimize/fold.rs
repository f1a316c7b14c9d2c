//! One walk that folds constants, decides branches, numbers values and [forwards](super::forward) memory, in place.
//!
//! It does what the other steps need in order to see trip counts, equal addresses and constant indices, so it knows
//! integers and pointers alone. Needs the blocks in reverse post-order. The cost is linear.
//!
//! ```text
//! %a = add %i, 1
//! %b = add %a, 1      =>    %b = add %i, 2
//! %c = mul %b, 1
//! ```

use super::forward::{Forwarded, Memory};
use super::is_word;
use crate::edit::{IncomingEdges, Replacements};
use crate::simplify::{Numbering, fold_integers, holds, low_mask, sign_extend};
use cranelift_entity::EntityRef;
use gpuc_buffers::{Buffer, HashMap};
use gpuc_cfg::DominatorTree;
use gpuc_frontend::analysis::Analyses;
use gpuc_frontend::ir::{
    Block, Edge, Flags, Function, IntCondition, Intrinsic, Module, Opcode, Opcode::*, Properties, Type, Value,
};

/// How many operations deep the next value of a parameter is worked out.
const MOST_DEPTH: u32 = 4;

/// Tells whether it changed anything.
pub(super) fn fold(module: &Module, function: &mut Function, analyses: &mut Analyses) -> bool {
    let (dominators, incoming) = (analyses.of(function).dominators(), IncomingEdges::compute(function));
    let mut folder = Folder {
        numbering: Numbering::with_capacity(function.value_count()),
        memory: Memory::new(module, function),
        is_dropped: Buffer::filled(false, function.value_count()),
        is_taken: Buffer::filled(false, function.edge_count()),
        replacements: Replacements::default(),
        truths: HashMap::new(),
        choices: HashMap::new(),
        incoming: &incoming,
        changes: 0,
        function,
        dominators,
    };
    for block in folder.function.blocks() {
        let is_reached = folder.enter(block);
        if is_reached {
            folder.fold_block(block);
        } else {
            folder.changes += usize::from(folder.replacements.empty_block(folder.function, block));
        }
        folder.leave(block, is_reached);
    }
    folder.changes > 0
}

struct Folder<'a> {
    function: &'a mut Function,
    dominators: &'a DominatorTree,
    incoming: &'a IncomingEdges,
    numbering: Numbering,
    memory: Memory<'a>,
    replacements: Replacements,
    is_dropped: Buffer<bool>,
    /// By edge, of the blocks that have been left: whether a thread may take it.
    is_taken: Buffer<bool>,
    /// What a condition is in the blocks that a block dominates.
    truths: HashMap<Value, (Block, bool)>,
    /// The parameters that are one argument if a condition holds, and otherwise another.
    choices: HashMap<Value, (Value, [Value; 2])>,
    changes: usize,
}

impl Folder<'_> {
    /// Tells whether a thread may get here.
    fn enter(&mut self, block: Block) -> bool {
        let incoming = self.incoming.of(block);
        let heads_cycle = incoming.iter().any(|&(from, _)| from >= block);
        self.memory.enter(heads_cycle);
        if let [first, second] = *incoming {
            match (first.0 < block, second.0 < block) {
                (true, true) => _ = self.note_choices(block, [first, second]),
                (true, false) => self.find_fixed_parameters(block, first.1, second.1),
                (false, _) => self.find_fixed_parameters(block, second.1, first.1),
            }
        }
        if heads_cycle || incoming.is_empty() {
            let may_enter = |&(from, edge): &(Block, Edge)| {
                if from < block { self.is_taken[edge.index()] } else { !self.dominators.dominates(block, from) }
            };
            return incoming.is_empty() || incoming.iter().any(may_enter);
        }
        if let [(from, edge)] = *incoming
            && let branch = self.function.terminator(from)
            && self.function[branch].opcode == Branch
        {
            let truth = self.function.outgoing_edges(from)[0] == edge;
            self.truths.insert(self.function.operands(branch)[0], (block, truth));
        }
        let mut taken = incoming.iter().map(|&(_, edge)| edge).filter(|edge| self.is_taken[edge.index()]);
        let Some(first) = taken.next() else { return false };
        // Only a constant is sure to be at hand, since an edge that is never taken may have to stay.
        for (index, &argument) in self.function.edge_arguments(first).iter().enumerate() {
            if self.function[argument].opcode == Constant
                && taken.clone().all(|edge| self.function.edge_arguments(edge)[index] == argument)
            {
                self.replacements.insert(self.function.parameters(block)[index], argument);
                self.changes += 1;
            }
        }
        true
    }

    /// Notes what the parameters are if one edge is taken when a condition holds, and the other when it does not.
    fn note_choices(&mut self, join: Block, incoming: [(Block, Edge); 2]) -> Option<()> {
        let (function, fork) = (&*self.function, self.dominators.immediate_dominator(join)?);
        let (&[condition], &[yes, no]) = (function.operands(function.terminator(fork)), function.outgoing_edges(fork))
        else {
            return None;
        };
        let leads_to = |arm: Edge, (from, edge): (Block, Edge)| {
            let start = function.edge_target(arm);
            arm == edge || self.incoming.of(start).len() == 1 && self.dominators.dominates(start, from)
        };
        let mut orders = [incoming, [incoming[1], incoming[0]]].into_iter();
        let edges = orders.find(|&[first, second]| leads_to(yes, first) && leads_to(no, second))?.map(|(_, edge)| edge);
        for (index, &parameter) in function.parameters(join).iter().enumerate() {
            self.choices.insert(parameter, (condition, edges.map(|edge| function.edge_arguments(edge)[index])));
        }
        Some(())
    }

    /// The one of a select's two values that is a parameter which has made the same choice.
    fn chosen_already(&self, condition: Value, values: [Value; 2]) -> Option<Value> {
        let agrees = |side: &usize| {
            let choice = self.choices.get(&values[*side]);
            choice.is_some_and(|&(tested, arguments)| tested == condition && arguments[1 - side] == values[1 - side])
        };
        (0..2).find(agrees).map(|side| values[side])
    }

    /// A parameter that starts as a constant, and then gets that constant again, never has another value.
    fn find_fixed_parameters(&mut self, header: Block, entrance: Edge, back: Edge) {
        for (index, &parameter) in self.function.parameters(header).iter().enumerate() {
            let [start, next] = [entrance, back].map(|edge| self.function.edge_arguments(edge)[index]);
            if let Some(bits) = self.function.constant_bits(start)
                && evaluate(self.function, next, (parameter, bits), MOST_DEPTH) == Some(bits)
            {
                self.replacements.insert(parameter, start);
                self.changes += 1;
            }
        }
    }

    fn fold_block(&mut self, block: Block) {
        let (count, changes_before) = (self.function.instructions(block).len(), self.changes);
        for index in 0..count {
            let instruction = self.function.instructions(block)[index];
            if !self.replacements.is_empty() {
                self.replacements.resolve_all(self.function.operands_mut(instruction));
            }
            let node = &self.function[instruction];
            if node.is(Properties::READS | Properties::WRITES | Properties::EFFECT) {
                match self.memory.visit(self.function, self.dominators, instruction) {
                    Forwarded::Nothing => {}
                    Forwarded::Value(value) => self.replace(instruction, value),
                    Forwarded::Needless(store) => self.drop(store),
                }
            } else if (is_word(node.ty) || node.opcode == Select)
                && let Some(value) = self.simplified(instruction, block).or_else(|| self.earlier(instruction, block))
            {
                self.replace(instruction, value);
            }
        }
        if self.changes != changes_before {
            self.function.retain_instructions(block, |instruction| !self.is_dropped[instruction.index()]);
        }
    }

    fn leave(&mut self, block: Block, is_reached: bool) {
        let (terminator, mut outcome) = (self.function.terminator(block), None);
        if self.function[terminator].opcode == Branch {
            outcome = self.truth(self.function.operands(terminator)[0], block);
        }
        if let Some(truth) = outcome {
            self.function.operands_mut(terminator)[0] = self.function.constant(Type::I1, truth.into());
            self.changes += 1;
        }
        for index in 0..self.function.outgoing_edges(block).len() {
            let edge = self.function.outgoing_edges(block)[index];
            self.is_taken[edge.index()] = is_reached && outcome.is_none_or(|truth| truth == (index == 0));
            if !self.replacements.is_empty() {
                self.replacements.resolve_all(self.function.edge_arguments_mut(edge));
            }
        }
    }

    fn replace(&mut self, instruction: Value, value: Value) {
        self.replacements.insert(instruction, value);
        self.drop(instruction);
    }

    fn drop(&mut self, instruction: Value) {
        self.is_dropped[instruction.index()] = true;
        self.changes += 1;
    }

    fn truth(&self, condition: Value, block: Block) -> Option<bool> {
        if self.function[condition].ty != Type::I1 {
            return None;
        }
        let decided = || self.truths.get(&condition).filter(|&&(from, _)| self.dominators.dominates(from, block));
        self.function.constant_bits(condition).map(|bits| bits != 0).or_else(|| decided().map(|&(_, truth)| truth))
    }

    /// The same operation, if one dominates this. It keeps only the promises that both make.
    fn earlier(&mut self, instruction: Value, block: Block) -> Option<Value> {
        let function = &mut *self.function;
        let node = &function[instruction];
        let reads_a_lane = matches!(node.opcode, Opcode::Intrinsic(Intrinsic::ReadFirstLane | Intrinsic::ReadLane));
        if node.opcode == Alloca || node.is(Properties::CONVERGENT) && !reads_a_lane {
            return None;
        }
        let place = self.numbering.place(function, node, function.operands(instruction));
        let is_at_hand = |home| home == block || !reads_a_lane && self.dominators.dominates(home, block);
        let Some(earlier) = place.expand().filter(|&earlier| function.block_of(earlier).is_some_and(is_at_hand)) else {
            *place = instruction.into();
            return None;
        };
        let flags = node.flags;
        function[earlier].flags &= flags;
        Some(earlier)
    }

    /// A value that is at hand and equal to the instruction's. If there is none, the instruction may be made simpler.
    fn simplified(&mut self, instruction: Value, block: Block) -> Option<Value> {
        let function = &*self.function;
        let node = function[instruction];
        match *function.operands(instruction) {
            [condition, yes, no] if node.opcode == Select => {
                let truth = self.truth(condition, block).or((yes == no).then_some(true));
                truth.map(|truth| if truth { yes } else { no }).or_else(|| self.chosen_already(condition, [yes, no]))
            }
            [x] if matches!(node.opcode, ZExt | SExt)
                && let Some(truth) = self.truth(x, block) =>
            {
                let known = self.function.constant(Type::I1, truth.into());
                self.unary(instruction, known)
            }
            [x] => self.unary(instruction, x),
            [x, y] if !is_word(function[x].ty) || !is_word(function[y].ty) => None,
            [x, y] => match (function.constant_bits(x), function.constant_bits(y)) {
                (Some(first), Some(second)) if node.opcode != Offset => {
                    let bits = fold_integers(&node, function[x].ty.bits(), first, second)?;
                    Some(self.function.constant(node.ty, bits))
                }
                (_, Some(constant)) => self.with_constant(instruction, x, constant),
                (Some(constant), _) if node.is(Properties::COMMUTES) || node.opcode == ICmp => {
                    if node.opcode == ICmp {
                        self.function[instruction].immediate = node.int_condition().swapped() as u64;
                    }
                    self.function.operands_mut(instruction).swap(0, 1);
                    self.with_constant(instruction, y, constant)
                }
                _ if x != y => None,
                _ => match node.opcode {
                    And | Or | UMin | UMax | SMin | SMax => Some(x),
                    Sub | Xor => Some(self.function.constant(node.ty, 0)),
                    ICmp => {
                        let truth = holds(node.int_condition(), std::cmp::Ordering::Equal);
                        Some(self.function.constant(node.ty, truth.into()))
                    }
                    _ => None,
                },
            },
            _ => None,
        }
    }

    fn unary(&mut self, instruction: Value, x: Value) -> Option<Value> {
        let function = &mut *self.function;
        let (node, from) = (function[instruction], function[x].ty);
        if let Some(bits) = function.constant_bits(x).filter(|_| is_word(from) && from.is_int()) {
            let keeps_bits = matches!(node.opcode, Trunc | ZExt | Freeze);
            let bits = if keeps_bits { bits } else { fold_integers(&node, from.bits(), bits, 0)? };
            return Some(function.constant(node.ty, bits));
        }
        let is_undone = node.opcode == Trunc && matches!(function[x].opcode, ZExt | SExt);
        is_undone.then(|| function.operands(x)[0]).filter(|&narrow| function[narrow].ty == node.ty)
    }

    fn with_constant(&mut self, instruction: Value, x: Value, constant: u64) -> Option<Value> {
        let function = &mut *self.function;
        let (node, y) = (function[instruction], function.operands(instruction)[1]);
        let ones = low_mask(node.ty.bits());
        match node.opcode {
            Add | Sub | Or | Xor | Shl | LShr | AShr | Offset if constant == 0 => Some(x),
            Mul | And if constant == 0 => Some(y),
            Mul | UDiv if constant == 1 => Some(x),
            And if constant == ones => Some(x),
            Or if constant == ones => Some(y),
            ICmp if constant == 0 && node.int_condition() == IntCondition::Ne && function[x].opcode == ZExt => {
                Some(function.operands(x)[0]).filter(|&truth| function[truth].ty == Type::I1)
            }
            Xor if node.ty == Type::I1 && function[x].opcode == ICmp => {
                let [left, right] = [0, 1].map(|index| function.operands(x)[index]);
                function.set_opcode(instruction, ICmp);
                function.set_operands(instruction, &[left, right]);
                function[instruction].immediate = function[x].int_condition().inverted() as u64;
                None
            }
            Add => {
                join_constants(function, instruction, x, constant);
                None
            }
            _ => None,
        }
    }
}

/// The bits of an integer, given those of one parameter.
fn evaluate(function: &Function, value: Value, given: (Value, u64), depth: u32) -> Option<u64> {
    let node = Some(&function[value]).filter(|node| is_word(node.ty) && node.ty.is_int())?;
    let operand = |operand: Value| evaluate(function, operand, given, depth.checked_sub(1)?);
    match (node.opcode, function.operands(value)) {
        _ if value == given.0 => Some(given.1),
        (Constant, _) => Some(node.immediate),
        (Select, &[condition, yes, no]) => operand(if operand(condition)? != 0 { yes } else { no }),
        (_, &[x, y]) => {
            Some(fold_integers(node, function[x].ty.bits(), operand(x)?, operand(y)?)? & low_mask(node.ty.bits()))
        }
        _ => None,
    }
}

/// Makes `(x + a) + b` into `x + (a + b)`, which is what unrolling leaves of a counter.
fn join_constants(function: &mut Function, sum: Value, inner: Value, second: u64) -> Option<()> {
    let (Add, &[x, first]) = (function[inner].opcode, function.operands(inner)) else { return None };
    let (first, ty) = (function.constant_bits(first)?, function[sum].ty);
    let total = function.constant(ty, first.wrapping_add(second));
    let signed = |bits: u64| sign_extend(bits, ty.bits());
    let mut kept = function[inner].flags;
    if signed(first).checked_add(signed(second)) != Some(signed(function[total].immediate)) {
        kept -= Flags::NO_SIGNED_WRAP;
    }
    function[sum].flags &= kept;
    function.set_operands(sum, &[x, total]);
    Some(())
}
