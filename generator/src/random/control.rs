//! Structured control flow. Each statement can be left by its end, and every cycle counts towards a small limit.

use super::labels::Target;
use super::values::Spread;
use super::{FIRST_SCALAR, Generator};
use gpuc_frontend::ir::{FunctionKind, IntCondition, Opcode, Type, Value};

const MOST_DEPTH: u32 = 6;
const MOST_CYCLE_DEPTH: u32 = 3;

impl Generator<'_> {
    pub(super) fn statement(&mut self) {
        self.budget = self.budget.saturating_sub(1);
        self.straight_line();
        let (outer_share, outer_escapes) = (self.uniform_share, self.escapes.len());
        if self.chance(25) {
            self.uniform_share = self.pick(&[0, 50, 100, 100]);
        }
        self.depth += 1;
        let held = self.hold_values();
        match self.random.u8(..20) {
            _ if self.chance(self.settings.graph_share) => self.graph(),
            0..12 if self.settings.array_loops && self.cycle_depth < MOST_CYCLE_DEPTH => self.array_loop(),
            12 if self.settings.array_loops => self.update_array(),
            13 if self.settings.array_loops => self.float_lanes(),
            0..7 if self.cycle_depth < MOST_CYCLE_DEPTH => self.counted_loop(),
            7..10 => self.switch(),
            10 if self.random.bool() => self.dead_end(),
            10..13 => self.escape(),
            _ => self.conditional(),
        }
        held.into_iter().for_each(|value| self.observe(value));
        self.depth -= 1;
        self.uniform_share = outer_share;
        self.escapes.truncate(outer_escapes);
    }

    /// The contents of an arm or a loop.
    pub(super) fn nested(&mut self) {
        while self.budget > 0 && self.depth < MOST_DEPTH && self.chance(45) {
            self.statement();
        }
        self.straight_line();
        if self.chance(20) {
            self.escape();
            self.straight_line();
        }
    }

    /// Makes values that stay live through a statement.
    fn hold_values(&mut self) -> Vec<Value> {
        let most = self.settings.held_values;
        if !self.chance(if most > 100 && self.depth == 1 { 50 } else { 4 }) {
            return Vec::new();
        }
        let count = self.random.usize(most / 4..=most);
        let held = |_| {
            let (spread, ty) = (self.spread(), self.any_type());
            if ty.bits().is_multiple_of(32) && self.chance(60) {
                self.load_input(ty, spread)
            } else {
                self.derive(ty, spread)
            }
        };
        (0..count).map(held).collect()
    }

    pub(super) fn any_condition(&mut self) -> Value {
        let spread = self.spread();
        self.condition(spread)
    }

    fn conditional(&mut self) {
        let (condition, join) = (self.any_condition(), self.label(None));
        let targets =
            [if self.chance(95) { self.arm() } else { join }, if self.random.bool() { self.arm() } else { join }];
        self.branch(condition, targets);
        let hash_before = self.hash;
        self.escapes.push(join);
        for arm in targets.into_iter().filter(|arm| arm.label != join.label) {
            self.enter(arm);
            self.nested();
            self.jump(join);
        }
        self.enter(join);
        if self.settings.array_loops && self.chance(30) {
            let values = if self.random.bool() { [self.hash, hash_before] } else { [hash_before, self.hash] };
            self.hash = self.code.select(condition, values[0], values[1]);
        }
    }

    /// Cases share arms, fall through, or leave at once.
    fn switch(&mut self) {
        let join = self.label(None);
        self.escapes.push(join);
        let mut places: Vec<_> = (0..self.random.u8(1..4)).map(|_| self.label(None)).collect();
        let mut targets = places.clone();
        let choices = [&places[..], &self.escapes].concat();
        targets.extend((0..self.random.u8(1..5)).map(|_| self.pick(&choices)));
        self.random.shuffle(&mut targets);
        self.switch_to(&targets);
        places.push(join);
        for pair in places.windows(2) {
            self.enter(pair[0]);
            self.nested();
            let next = if self.chance(25) { pair[1] } else { join };
            self.jump(next);
        }
        self.enter(join);
    }

    pub(super) fn switch_to(&mut self, targets: &[Target]) {
        let (spread, ty) = (self.spread(), self.pick(&[Type::I32, Type::I32, Type::I8, Type::I64]));
        let (range, shift) = (targets.len().next_power_of_two() as u64, self.pick(&[0, 0, 2]));
        let value = self.value(ty, spread);
        let mut operands = vec![self.code.apply_constant(Opcode::And, value, (range - 1) << shift)];
        let mut cases: Vec<_> = (0..range).collect();
        self.random.shuffle(&mut cases);
        operands.extend(cases[1..targets.len()].iter().map(|&case| self.code.constant(ty, case << shift)));
        self.terminate(Opcode::Switch, &operands, targets);
    }

    /// Under a condition: a `break` or `continue` of any enclosing construct, or a return.
    fn escape(&mut self) {
        let returns = self.may_return && (self.escapes.is_empty() || self.chance(15));
        if !returns && self.escapes.is_empty() {
            return;
        }
        let (condition, rest) = (self.any_condition(), self.arm());
        let target = (!returns).then(|| self.escapes[self.random.usize(..self.escapes.len())]);
        if let Some(target) = target.filter(|_| self.chance(60)) {
            self.branch(condition, [target, rest]);
        } else {
            let arm = self.arm();
            self.branch(condition, [arm, rest]);
            self.enter(arm);
            self.straight_line();
            match target {
                Some(target) => self.jump(target),
                None => self.leave(),
            }
        }
        self.enter(rest);
    }

    /// Code that no thread enters, and that would fault, hang or trap if it were run with no lane active.
    fn dead_end(&mut self) {
        let (spread, arm, rest) = (self.spread(), self.arm(), self.arm());
        // A subroutine's arguments are random, so only its thread's index is known to be small.
        let has_small_scalar = self.code.function.kind == FunctionKind::Kernel;
        let is_uniform = spread == Spread::Uniform && has_small_scalar;
        let value = if is_uniform { self.code.argument(FIRST_SCALAR) } else { self.thread };
        let never = self.code.compare_constant(IntCondition::Eq, value, u64::from(self.threads()) + 8);
        self.branch(never, [arm, rest]);
        self.enter(arm);
        match self.random.u8(..4) {
            0 => {
                self.code.emit(Opcode::Trap, Type::VOID, &[]);
                self.code.terminate(Opcode::Unreachable, &[], &[]);
            }
            1 => {
                self.load_wild();
                self.jump(rest);
            }
            _ => {
                let endless = self.label(None);
                self.jump(endless);
                self.enter(endless);
                self.straight_line();
                self.store_hash();
                self.jump(endless);
            }
        }
        self.enter(rest);
    }

    /// The count is tested at the top, at the bottom, or before each `continue` too.
    fn counted_loop(&mut self) {
        let (spread, zero) = (self.spread(), self.code.constant(Type::I32, 0));
        let limit = self.limit(spread);
        let (header, exit) = (self.label(Some(zero)), self.label(None));
        self.jump(header);
        let count = self.enter(header).expect("a header has a count");
        self.define(count, Spread::Uniform);
        let next = self.code.apply_constant(Opcode::Add, count, 1);
        let again = Target { count: Some(next), ..header };
        self.cycle_depth += 1;
        self.escapes.extend([exit; 2]);
        if self.random.bool() {
            self.straight_line();
            let (goes_on, body) = (self.code.compare(IntCondition::Ule, count, limit), self.arm());
            self.branch(goes_on, [body, exit]);
            self.enter(body);
            self.escapes.push(again);
            self.nested();
            self.jump(again);
        } else {
            self.nested();
            let mut goes_on = self.code.compare(IntCondition::Ult, count, limit);
            if self.chance(30) {
                let also = self.any_condition();
                goes_on = self.code.apply(Opcode::And, &[goes_on, also]);
            }
            self.branch(goes_on, [again, exit]);
        }
        self.cycle_depth -= 1;
        self.enter(exit);
        self.observe_some();
    }

    fn limit(&mut self, spread: Spread) -> Value {
        if spread == Spread::Uniform && self.chance(30) {
            return self.code.constant(Type::I32, self.random.u64(1..4));
        }
        let value = self.value(Type::I32, spread);
        self.code.apply_constant(Opcode::And, value, 3)
    }

    /// Statements with barriers between them, at times in a loop that every thread of the workgroup runs alike.
    pub(super) fn phases(&mut self) {
        let zero = self.code.constant(Type::I32, 0);
        let header = self.random.bool().then(|| self.label(Some(zero)));
        let count = header.and_then(|header| {
            self.jump(header);
            self.enter(header)
        });
        self.cycle_depth += u32::from(count.is_some());
        loop {
            self.statement();
            self.exchange();
            if self.budget == 0 {
                break;
            }
        }
        if let Some((header, count)) = header.zip(count) {
            let (limit, exit) =
                (self.code.apply_constant(Opcode::And, self.code.argument(FIRST_SCALAR), 3), self.arm());
            let goes_on = self.code.compare(IntCondition::Ult, count, limit);
            let next = self.code.apply_constant(Opcode::Add, count, 1);
            self.branch(goes_on, [Target { count: Some(next), ..header }, exit]);
            self.enter(exit);
            self.cycle_depth -= 1;
        }
    }
}
