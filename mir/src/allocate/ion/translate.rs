//! From the scalar view of a function to a [`Program`]. An edge becomes a block only if it must.

use cranelift_entity::EntityRef;
use gpuc_buffers::{Buffer, Lists, Table};
use gpuc_cfg::DominatorTree;
use regalloc2::{Operand, OperandConstraint, OperandKind, OperandPos, VReg};

use super::classes::Classes;
use super::program::{Flow, Instruction, Node, Program, Site};
use super::windows::WindowChooser;
use crate::allocate::allocation::Point;
use crate::allocate::live_ranges::LiveRanges;
use crate::allocate::view::{Step, View};
use crate::{Argument, Block, ClobberId, Constraint, Edge, Register, Value};

/// Also fills in `registers` for the operands that are fixed beforehand.
pub(super) fn translate(view: &View, ranges: &LiveRanges, classes: &Classes, registers: &mut [Register]) -> Program {
    let carried = skippable_values(view, ranges);
    let mut nodes = Buffer::filled(0, view.blocks.len());
    let mut node_count = 0;
    for block in &view.blocks {
        nodes[block.index()] = node_count;
        node_count += 1 + view.graph.outgoing(*block).iter().filter(|&&edge| is_split(view, &carried, edge)).count();
    }
    let mut translator = Translator {
        view,
        classes,
        registers,
        windows: WindowChooser::new(view, ranges, classes.wide),
        carried,
        names: Table::sized(view.function.value_count()),
        given: Table::sized(view.function.value_count()),
        nodes,
        program: Program { nodes: Buffer::filled(Node::default(), node_count), ..Program::default() },
    };
    view.blocks.iter().for_each(|&block| translator.block(block));
    translator.program
}

/// Whether `edge` is critical, or is one of two and has arguments to make.
fn is_split(view: &View, carried: &Lists<Value>, edge: Edge) -> bool {
    let (graph, target) = (view.graph, view.graph.target(edge));
    let has_parameters = !graph.parameters(target).is_empty() || !carried[target.index()].is_empty();
    graph.outgoing(graph.source(edge)).len() > 1 && (graph.incoming(target).len() > 1 || has_parameters)
}

/// For each block, the values live on entry whose definition does not dominate all their uses.
fn skippable_values(view: &View, ranges: &LiveRanges) -> Lists<Value> {
    let dominators = DominatorTree::compute(&view.function.wave_cfg().snapshot());
    let mut values = Buffer::new();
    for &block in &view.blocks {
        let is_skippable = |&value: &Value| !dominators.dominates(view.definition_of(value).block, block);
        values.extend(view.reads(block).map(|(value, _)| value).filter(is_skippable));
    }
    values.sort_unstable();
    values.dedup();
    let mut pairs = Buffer::new();
    if !values.is_empty() {
        for (value, span) in values.iter().flat_map(|&value| ranges.spans(value).iter().map(move |span| (value, span)))
        {
            let blocks = view.blocks_starting(span.start.max(view.definition_of(value).time + 1)..span.end);
            pairs.extend(blocks.map(|block| (block.index(), value)));
        }
    }
    Lists::group(view.blocks.len(), pairs.iter().copied())
}

struct Translator<'a> {
    view: &'a View<'a>,
    classes: &'a Classes,
    registers: &'a mut [Register],
    windows: WindowChooser<'a>,
    carried: Lists<Value>,
    /// The latest name of each value, and the block that gave it.
    names: Table<Value, Option<(VReg, Block)>>,
    /// For each parameter, what the edge at hand gives it.
    given: Table<Value, Option<Argument>>,
    /// The node of each block. Those of its edges follow it.
    nodes: Buffer<usize>,
    program: Program,
}

impl Translator<'_> {
    fn block(&mut self, block: Block) {
        let (view, function, node) = (self.view, self.view.function, self.nodes[block.index()]);
        let (first_step, first_parameter) = (self.program.steps.len(), self.program.passed.len());
        for value in self.parameters(block) {
            let name = self.define(value, block);
            self.program.passed.push(name);
        }
        self.program.nodes[node].parameters = first_parameter..self.program.passed.len();
        let edges = view.graph.outgoing(block);
        let end = if edges.len() == 1 {
            Point::before(function, block, function.instructions(block).len())
        } else {
            Point::exit(function, block)
        };
        let steps = &view.steps_of(block)[1..];
        steps.iter().for_each(|step| self.step(block, step));
        if steps.last().is_none_or(|last| last.point != end) {
            self.push_step(self.program.operands.len(), Site::Before(end), None);
        }
        if let [only] = *edges {
            self.link(node, self.nodes[view.graph.target(only).index()]);
            return self.edge(only, node, first_step);
        }
        self.finish_node(node, first_step, if edges.is_empty() { Flow::Returns } else { Flow::Branches });
        let mut edge_node = node;
        for &edge in edges {
            let target = self.nodes[view.graph.target(edge).index()];
            if is_split(view, &self.carried, edge) {
                edge_node += 1;
                self.link(node, edge_node);
                self.link(edge_node, target);
                self.edge(edge, edge_node, self.program.steps.len());
            } else {
                self.link(node, target);
            }
        }
    }

    fn parameters(&self, block: Block) -> Buffer<Value> {
        self.view.graph.parameters(block).iter().chain(&self.carried[block.index()]).copied().collect()
    }

    fn new_name(&mut self, value: Value) -> VReg {
        self.program.name_count += 1;
        VReg::new(self.program.name_count - 1, self.classes.of(value))
    }

    fn define(&mut self, value: Value, block: Block) -> VReg {
        let name = self.new_name(value);
        self.names[value] = Some((name, block));
        name
    }

    fn name(&self, value: Value) -> VReg {
        self.names[value].expect("a definition comes before its uses").0
    }

    fn fix(&mut self, operand: usize, first: usize) {
        let operand = &self.view.operands[operand];
        self.registers[operand.number as usize] = first as Register;
        if first < self.classes.wide {
            self.program.highest_window_end = self.program.highest_window_end.max(first + operand.width());
        }
    }

    fn step(&mut self, block: Block, step: &Step) {
        let (view, first_operand) = (self.view, self.program.operands.len());
        for (operand, first) in (step.definitions().start..).zip(self.windows.choose(step)) {
            match first {
                Some(first) => self.fix(operand, first),
                None => {
                    self.program.free_operands.push((self.program.operands.len() as u32, view.operands[operand].number))
                }
            }
            for (offset, &value) in view.values(operand).iter().enumerate().filter(|(_, value)| !value.is_undefined()) {
                let fixed = first.map(|first| OperandConstraint::FixedReg(self.classes.theirs(first + offset)));
                let (name, kind, position) = match view.operands[operand].constraint {
                    // A late use keeps off the clobbered registers.
                    _ if step.uses().contains(&operand) && first.is_none() && step.clobbers != ClobberId::NONE => {
                        (self.name(value), OperandKind::Use, OperandPos::Late)
                    }
                    _ if step.uses().contains(&operand) => (self.name(value), OperandKind::Use, OperandPos::Early),
                    Constraint::Early => (self.define(value, block), OperandKind::Def, OperandPos::Early),
                    _ => (self.define(value, block), OperandKind::Def, OperandPos::Late),
                };
                self.program.operands.push(Operand::new(name, fixed.unwrap_or(OperandConstraint::Reg), kind, position));
            }
        }
        self.push_step(first_operand, Site::Before(step.point), None);
        let mut clobbered = view.clobbered(step);
        for result in &view.operands[step.definitions()] {
            if let Constraint::Pinned(_) | Constraint::Tied(_) = result.constraint {
                let first = usize::from(self.registers[result.number as usize]);
                clobbered = clobbered - (first..first + result.width()).into();
            }
        }
        self.program.steps.last_mut().expect("it was just pushed").clobbers = self.classes.set(clobbered);
    }

    fn push_step(&mut self, first_operand: usize, site: Site, constant: Option<u32>) {
        let operands = first_operand..self.program.operands.len();
        self.program.steps.push(Instruction {
            operands,
            site,
            flow: Flow::Continues,
            constant,
            clobbers: regalloc2::PRegSet::empty(),
        });
    }

    fn finish_node(&mut self, node: usize, first_step: usize, flow: Flow) {
        self.program.nodes[node].steps = first_step..self.program.steps.len();
        self.program.steps.last_mut().expect("a node has a last step").flow = flow;
    }

    fn link(&mut self, from: usize, to: usize) {
        self.program.nodes[from].successors.push(regalloc2::Block::new(to));
        self.program.nodes[to].predecessors.push(regalloc2::Block::new(from));
    }

    /// Ends `node`, whose steps start at `first_step`, with the arguments of `edge`.
    fn edge(&mut self, edge: Edge, node: usize, first_step: usize) {
        let graph = self.view.graph;
        let (source, target) = (graph.source(edge), graph.target(edge));
        let first_argument = self.program.passed.len();
        graph.arguments(edge).iter().for_each(|&(parameter, argument)| self.given[parameter] = Some(argument));
        for parameter in self.parameters(target) {
            let is_carried = self.view.definition_of(parameter).block != target;
            let is_at_hand = is_carried && self.names[parameter].is_some_and(|(_, block)| block == source);
            let name = match self.given[parameter].take().or(is_at_hand.then_some(parameter.into())) {
                Some(Argument::Value(value)) => self.name(value),
                Some(Argument::Constant(bits)) => self.conjure(edge, parameter, Some(bits)),
                None => self.conjure(edge, parameter, None),
            };
            self.program.passed.push(name);
        }
        self.program.nodes[node].arguments = first_argument..self.program.passed.len();
        self.push_step(self.program.operands.len(), Site::OnEdge(edge), None);
        self.finish_node(node, first_step, Flow::Branches);
    }

    /// A name that is defined on `edge`, as a constant or as rubbish.
    fn conjure(&mut self, edge: Edge, parameter: Value, constant: Option<u32>) -> VReg {
        let name = self.new_name(parameter);
        self.program.operands.push(if constant.is_some() { Operand::reg_def(name) } else { Operand::any_def(name) });
        self.push_step(self.program.operands.len() - 1, Site::OnEdge(edge), constant);
        name
    }
}
