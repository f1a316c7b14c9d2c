//! Unstructured control flow: a random graph as one statement.

use super::Generator;
use super::labels::Target;
use super::values::Entry;
use gpuc_cfg::{Block, DominatorTree, Graph, reverse_post_order};
use gpuc_frontend::ir::{IntCondition, Opcode, Type, Value};

impl Generator<'_> {
    /// Each node has an edge forward. Its other edges are taken only while a count lasts.
    pub(super) fn graph(&mut self) {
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
}
