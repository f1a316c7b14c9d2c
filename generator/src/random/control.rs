//! Control flow. Each statement can be left by its end, and every cycle counts towards a small limit.

use super::Generator;
use super::labels::Target;
use super::values::{Entry, Spread};
use gpuc_cfg::{Block, DominatorTree, Graph, reverse_post_order};
use gpuc_frontend::ir::{IntCondition, Opcode, Type, Value};

const MOST_DEPTH: u32 = 6;
const MOST_CYCLE_DEPTH: u32 = 3;

impl Generator<'_> {
    pub(super) fn statement(&mut self) {
        self.budget = self.budget.saturating_sub(1);
        self.straight_line();
        let outer = (self.uniform_share, self.escapes.len());
        if self.chance(25) {
            self.uniform_share = self.pick(&[0, 50, 100, 100]);
        }
        self.depth += 1;
        let held = self.hold_values();
        match self.random.u8(..20) {
            _ if self.chance(self.settings.graph_share) => self.graph(),
            0..7 if self.cycle_depth < MOST_CYCLE_DEPTH => self.counted_loop(),
            7..10 => self.switch(),
            10 if self.random.bool() => self.dead_end(),
            10..13 => self.escape(),
            _ => self.conditional(),
        }
        held.into_iter().for_each(|value| self.observe(value));
        self.depth -= 1;
        self.uniform_share = outer.0;
        self.escapes.truncate(outer.1);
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

    fn any_condition(&mut self) -> Value {
        let spread = self.spread();
        self.condition(spread)
    }

    fn conditional(&mut self) {
        let (condition, join) = (self.any_condition(), self.label(None));
        let targets =
            [if self.chance(95) { self.arm() } else { join }, if self.random.bool() { self.arm() } else { join }];
        self.branch(condition, targets);
        self.escapes.push(join);
        for arm in targets.into_iter().filter(|arm| arm.label != join.label) {
            self.enter(arm);
            self.nested();
            self.jump(join);
        }
        self.enter(join);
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

    fn switch_to(&mut self, targets: &[Target]) {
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
        let value = if spread == Spread::Uniform { self.code.argument(3) } else { self.thread };
        // A subroutine's arguments are random, so only its thread's index is known to be small.
        let value = if self.code.function.result == Type::VOID { value } else { self.thread };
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

    /// A random graph, each of whose nodes has an edge forward. Its other edges are taken only while a count lasts.
    fn graph(&mut self) {
        let nodes = self.random.usize(self.settings.graph_blocks.0..=self.settings.graph_blocks.1);
        let has_cycles = self.settings.irreducible && self.cycle_depth < 2;
        let successors = self.random_edges(nodes, has_cycles);
        let block = |node: usize| Block::from_u32(node as u32);
        let graph =
            Graph::new(nodes + 1, block(0), |from| successors[from.as_u32() as usize].iter().map(|&to| block(to)));
        let dominators = DominatorTree::compute(&graph);

        let zero = has_cycles.then(|| self.code.constant(Type::I32, 0));
        let mut labels: Vec<_> = (0..nodes).map(|_| self.label(zero)).collect();
        labels.push(self.label(None));
        self.jump(labels[0]);
        self.escapes.push(labels[nodes]);
        self.cycle_depth += 2 * u32::from(has_cycles);
        let mut scopes = vec![Vec::new(); nodes];
        for node in
            reverse_post_order(&graph).into_iter().map(|node| node.as_u32() as usize).filter(|&node| node < nodes)
        {
            // Edges that are still to be made may come from anywhere below the dominator.
            if let Some(dominator) = dominators.immediate_dominator(block(node)) {
                self.labels[labels[node].label].scope = Some(scopes[dominator.as_u32() as usize].clone());
            }
            let count = self.enter(labels[node]).map(|count| self.code.apply_constant(Opcode::Add, count, 1));
            if self.chance(15) {
                self.nested()
            } else {
                self.straight_line()
            }
            let target = |&to: &usize| Target { count: count.filter(|_| to < nodes), ..labels[to] };
            let targets: Vec<_> = successors[node].iter().map(target).collect();
            let goes_back = successors[node].iter().any(|&to| to <= node);
            self.leave_node(&targets, count.filter(|_| goes_back), &mut scopes[node]);
        }
        self.cycle_depth -= 2 * u32::from(has_cycles);
        self.enter(labels[nodes]);
        self.observe_some();
    }

    /// The first edge of each node leads forward, and the last node is the exit.
    fn random_edges(&mut self, nodes: usize, has_cycles: bool) -> Vec<Vec<usize>> {
        let edges = |node: usize| {
            let mut targets = vec![node + 1];
            for _ in 0..self.pick(&[0, 1, 1, 1, 1, 1, 1, 3]) {
                let goes_back = has_cycles && self.chance(45);
                targets.push(self.random.usize(if goes_back { 0..=node } else { node + 1..=nodes }));
            }
            targets
        };
        (0..nodes).map(edges).chain([Vec::new()]).collect()
    }

    /// With a count, only the first edge is taken once that has run out.
    fn leave_node(&mut self, targets: &[Target], count: Option<Value>, scope: &mut Vec<Entry>) {
        let limit = self.random.u64(4..14);
        let lasts = count.map(|count| self.code.compare_constant(IntCondition::Ult, count, limit));
        let condition = (targets.len() == 2).then(|| self.any_condition());
        scope.clone_from(&self.scope);
        match (targets, lasts, condition) {
            (&[only], ..) => self.jump(only),
            (&[first, second], Some(lasts), Some(condition)) => {
                let both = self.code.apply(Opcode::And, &[lasts, condition]);
                self.branch(both, [second, first]);
            }
            (&[first, second], _, Some(condition)) => self.branch(condition, [second, first]),
            (_, Some(lasts), _) => {
                let arm = self.arm();
                self.branch(lasts, [arm, targets[0]]);
                self.enter(arm);
                self.switch_to(targets);
            }
            _ => self.switch_to(targets),
        }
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
            let (limit, exit) = (self.code.apply_constant(Opcode::And, self.code.argument(3), 3), self.arm());
            let goes_on = self.code.compare(IntCondition::Ult, count, limit);
            let next = self.code.apply_constant(Opcode::Add, count, 1);
            self.branch(goes_on, [Target { count: Some(next), ..header }, exit]);
            self.enter(exit);
            self.cycle_depth -= 1;
        }
    }
}
