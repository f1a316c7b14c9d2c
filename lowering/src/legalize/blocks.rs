//! The walk over the blocks: arguments, parameters, edges, and the branches that turn out to be constant.

use super::instructions::Legalizer;
use super::legal::is_scalar;
use super::{Term, Terms};
use crate::simplify::Known;
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use gpuc_cfg::DominatorTree;
use gpuc_frontend::ir::{Access, Block, Edge, Function, Node, Opcode, Type, Value};
use smallvec::SmallVec;

/// How control comes to a block.
#[derive(Clone, Default)]
struct Arrival {
    /// The new edges from earlier blocks.
    edges: SmallVec<[Edge; 2]>,
    /// The original's edges from this block and later ones.
    back_edges: SmallVec<[Edge; 2]>,
    /// From a later block that it does not dominate, so it may be reached when none of `edges` is left.
    from_side: bool,
    is_skipped: bool,
}

impl<'a> Legalizer<'a> {
    pub fn rewrite_blocks(mut self, dominators: Option<&DominatorTree>) {
        let source = self.source;
        let mut arrivals = arrivals(source, dominators);
        // Dropping an edge can move a block out of a cycle, and so change which threads meet at a lane operation.
        let folds_branches =
            arrivals.iter().all(|arrival| arrival.back_edges.is_empty()) || !source.summary().has_lane_operation();
        for block in source.blocks() {
            if let Some(dominator) = dominators.and_then(|tree| tree.immediate_dominator(block)) {
                let arrival = &arrivals[block.index()];
                if arrivals[dominator.index()].is_skipped || arrival.edges.is_empty() && !arrival.from_side {
                    arrivals[block.index()].is_skipped = true;
                    continue;
                }
            }
            self.builder.enter(block);
            if block == source.entry() {
                self.load_arguments();
            } else {
                self.add_parameters(block, &arrivals[block.index()]);
            }
            let (&terminator, body) = source.instructions(block).split_last().expect("every block has a terminator");
            for &instruction in body {
                if self.builder.has_refused() {
                    return;
                }
                self.rewrite(instruction);
                self.builder.check_growth(source);
            }
            if self.builder.has_refused() {
                return;
            }
            self.terminate(terminator, source.outgoing_edges(block), folds_branches, &mut arrivals);
        }
    }

    fn load_arguments(&mut self) {
        self.builder.set_position(self.source.position);
        for (index, &parameter) in self.source.parameters(self.source.entry()).iter().enumerate() {
            let ty = self.source[parameter].ty;
            if self.usage[parameter.index()].count == 0 || !self.has_room_for(ty) {
                continue;
            }
            let address = self.rules.argument_address(self.builder, index);
            if self.source.arguments[index].by_reference.is_some() {
                self.define(parameter, [address.convert(Opcode::AddressSpaceCast, ty).into()]);
                continue;
            }
            let offset = address.made_with_constant(Opcode::Offset).map_or(0, |(_, offset)| offset);
            let alignment = 1 << address.known().trailing_zeros().min(offset.trailing_zeros()).min(4);
            let pieces =
                self.load(address, ty, Access { invariant: true, unclobbered: true, ..Access::aligned(alignment) });
            self.define(parameter, pieces);
        }
    }

    fn add_parameters(&mut self, block: Block, arrival: &Arrival) {
        let mut place = 0;
        for (index, &parameter) in self.source.parameters(block).iter().enumerate() {
            let ty = self.source[parameter].ty;
            if is_scalar(ty) {
                let term = self.add_parameter(ty, place, arrival, Some((index, parameter)));
                self.define(parameter, [term.into()]);
                place += 1;
            } else if self.has_room_for(ty) {
                let types = (place..).zip(self.register_types(ty));
                let registers: Terms = types.map(|(place, ty)| self.add_parameter(ty, place, arrival, None)).collect();
                let pieces = self.pieces_in(&registers, ty);
                self.define(parameter, pieces);
                place += registers.len();
            } else {
                return;
            }
        }
    }

    /// Gives the parameter, or its argument if there is only one. `original` is its place and itself in the original.
    fn add_parameter(
        &mut self,
        ty: Type,
        place: usize,
        arrival: &Arrival,
        original: Option<(usize, Value)>,
    ) -> Term<'a> {
        let builder = self.builder;
        let mut arguments = arrival.edges.iter().map(|&edge| builder.edge_argument(edge, place));
        let on_entry = arguments.clone().map(Term::known).reduce(Known::either);
        let fact = arrival.back_edges.iter().fold(on_entry, |fact, &edge| {
            let (index, parameter) = original?;
            self.after_iteration(fact?, parameter, self.source.edge_arguments(edge)[index])
        });
        let parameter = builder.parameter(ty, fact);
        let only =
            arguments.next().filter(|&first| arrival.back_edges.is_empty() && arguments.all(|other| other == first));
        only.unwrap_or(parameter)
    }

    /// What is left of a fact about a cycle's parameter when it may become `next`, which is not rewritten yet.
    fn after_iteration(&mut self, fact: Known, parameter: Value, next: Value) -> Option<Known> {
        let source = self.source;
        match (source[next].opcode, source.operands(next)) {
            (Opcode::Constant, _) => Some(fact.either(self.scalar(next).known())),
            (Opcode::Add, &[base, step]) if base == parameter && source[step].opcode == Opcode::Constant => {
                Some(fact.stepped(self.scalar(step).known(), source[next].ty.bits()))
            }
            _ => None,
        }
    }

    fn terminate(&mut self, terminator: Value, mut edges: &[Edge], folds_branches: bool, arrivals: &mut [Arrival]) {
        let (source, mut opcode) = (self.source, self.source[terminator].opcode);
        self.builder.set_position(source[terminator].position);
        let mut condition = (opcode == Opcode::Branch).then(|| self.scalar(source.operands(terminator)[0]));
        if let Some(truth) = condition.and_then(Term::constant).filter(|_| folds_branches) {
            (opcode, condition, edges) = (Opcode::Jump, None, &edges[usize::from(truth == 0)..][..1]);
        }
        let mut arguments = SmallVec::<[Value; 16]>::new();
        for &edge in edges {
            arguments.clear();
            for &argument in source.edge_arguments(edge) {
                if is_scalar(source[argument].ty) {
                    arguments.push(self.scalar(argument).value);
                } else if self.has_room_for(source[argument].ty) {
                    arguments.extend(self.registers(argument).iter().map(|term| term.value));
                } else {
                    return;
                }
            }
            let target = source.edge_target(edge);
            arrivals[target.index()].edges.push(self.builder.add_edge(target, &arguments));
        }
        self.builder.emit(Node::new(opcode, Type::VOID), condition.as_slice());
    }
}

fn arrivals(function: &Function, dominators: Option<&DominatorTree>) -> Buffer<Arrival> {
    let mut arrivals = Buffer::filled(Arrival::default(), function.block_count());
    for block in function.blocks() {
        let edges = function.outgoing_edges(block).iter().map(|&edge| (edge, function.edge_target(edge)));
        for (edge, target) in edges.filter(|(_, target)| target.index() <= block.index()) {
            arrivals[target.index()].back_edges.push(edge);
            arrivals[target.index()].from_side |= dominators.is_some_and(|tree| !tree.dominates(target, block));
        }
    }
    arrivals
}
