//! Who calls whom. It is a CFG whose blocks are functions, so the analyses of `cfg` serve it too.

use crate::edit::instructions;
use cranelift_entity::EntityRef;
use gpuc_cfg::{Block, Cfg, CycleNest, Graph, post_order};
use gpuc_frontend::ir::{FunctionId, FunctionKind, Module, Opcode};

/// After the functions come two more nodes: what an indirect call or another object may reach, and a root.
pub struct CallGraph {
    /// An edge for each call.
    graph: Graph,
    /// Of the direct calls alone.
    cycles: CycleNest,
    /// Callees before their callers, but for recursion.
    pub(super) order: Vec<FunctionId>,
}

fn node(function: FunctionId) -> Block {
    Block::new(function.index())
}

impl CallGraph {
    pub(super) fn new(module: &Module) -> Self {
        let count = module.functions.len();
        let (unknown, root) = (Block::new(count), Block::new(count + 1));
        let (mut direct, mut indirect) = (Vec::new(), Vec::new());
        for (id, function) in &module.functions {
            if function.summary().has(Opcode::Call) {
                let calls = instructions(function).filter(|&value| function[value].opcode == Opcode::Call);
                direct.extend(calls.map(|call| (node(id), node(function[call].callee()))));
            }
            let may_be_other_code =
                function.is_external() || function.attributes.linkage.weak && function.attributes.exported;
            indirect.extend(
                (may_be_other_code || function.summary().has(Opcode::CallIndirect)).then_some((node(id), unknown)),
            );
            let is_exposed = module.known_address(id).is_some() || function.attributes.exported;
            indirect.extend(is_exposed.then_some((unknown, node(id))));
            direct.extend((is_exposed || function.kind == FunctionKind::Kernel).then_some((root, node(id))));
        }
        let of_direct_calls = Graph::from_edges(count + 2, root, &direct);
        let order = post_order(&of_direct_calls).into_iter().filter(|block| block.index() < count);
        Self {
            order: order.map(|block| FunctionId::new(block.index())).collect(),
            cycles: CycleNest::compute(&of_direct_calls),
            graph: Graph::from_edges(count + 2, root, &[direct, indirect].concat()),
        }
    }

    fn functions<'a>(&self, nodes: &'a [Block]) -> impl Iterator<Item = FunctionId> + use<'a> {
        let count = self.unknown().index();
        nodes.iter().filter(move |block| block.index() < count).map(|block| FunctionId::new(block.index()))
    }

    fn unknown(&self) -> Block {
        Block::new(self.graph.block_count() - 2)
    }

    /// One for each direct call.
    pub fn callees(&self, caller: FunctionId) -> impl Iterator<Item = FunctionId> {
        self.functions(self.graph.edge_targets(node(caller)))
    }

    /// One for each direct call.
    pub(super) fn callers(&self, callee: FunctionId) -> impl Iterator<Item = FunctionId> {
        self.functions(self.graph.edge_sources(node(callee)))
    }

    /// The functions that the entries may reach, callees before their callers but for recursion.
    pub fn order(&self) -> &[FunctionId] {
        &self.order
    }

    /// Whether it calls through a pointer, or may itself be another object's code.
    pub fn calls_unknown(&self, function: FunctionId) -> bool {
        self.graph.edge_targets(node(function)).contains(&self.unknown())
    }

    pub fn is_recursive(&self, function: FunctionId) -> bool {
        self.cycles.cycle_of(node(function)).is_some()
    }

    /// For each function, the `join` of `own` over all that it may run, itself included. `unknown` stands for code
    /// that is reached through a pointer or lies in another object.
    pub fn gather<T: Copy + PartialEq>(
        &self,
        own: impl Fn(FunctionId) -> T,
        unknown: T,
        join: impl Fn(T, T) -> T,
    ) -> Vec<T> {
        let mut facts: Vec<T> =
            (0..self.unknown().index()).map(|index| own(FunctionId::new(index))).chain([unknown; 2]).collect();
        let mut pending: Vec<Block> = self.order.iter().rev().map(|&id| node(id)).chain([self.unknown()]).collect();
        while let Some(callee) = pending.pop() {
            for &caller in self.graph.edge_sources(callee) {
                let joined = join(facts[caller.index()], facts[callee.index()]);
                if std::mem::replace(&mut facts[caller.index()], joined) != joined {
                    pending.push(caller);
                }
            }
        }
        facts
    }

    /// Visits all that `starts` may run, themselves included, and goes on from a function if `visit` says so.
    pub(super) fn walk(&self, starts: impl Iterator<Item = FunctionId>, mut visit: impl FnMut(FunctionId) -> bool) {
        let (mut pending, mut has_met_unknown): (Vec<_>, _) = (starts.map(node).collect(), false);
        while let Some(next) = pending.pop() {
            let goes_on = match next == self.unknown() {
                true => !std::mem::replace(&mut has_met_unknown, true),
                false => visit(FunctionId::new(next.index())),
            };
            pending.extend(if goes_on { self.graph.edge_targets(next) } else { &[] });
        }
    }
}
