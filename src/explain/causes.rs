//! Follows each divergent branch back to a source, and says each step in words.

use crate::ir::{AddressSpace, Block, Function, Intrinsic, Module, Opcode, Value};
use gpuc_cfg::{Cause, CycleNest, Uniformity};
use gpuc_frontend::{Diagnostic, Position, analysis};
use std::collections::HashMap;

/// A longer chain is shown up to here, and then skips to its source.
const STEPS_SHOWN: usize = 12;

/// What there is to say about one function.
pub(super) struct Findings {
    pub name: String,
    /// How many reachable blocks have a choice of edges.
    pub branch_count: usize,
    pub chains: Vec<Chain>,
    pub warnings: Vec<Diagnostic>,
    /// Why loops that ask to be unrolled are not.
    pub unrolling_notes: Vec<Diagnostic>,
}

/// From a divergent branch back to a source.
pub(super) struct Chain {
    pub title: String,
    pub steps: Vec<Step>,
    /// What the branch costs.
    pub effect: &'static str,
}

pub(super) struct Step {
    pub position: Position,
    pub reason: String,
}

impl Findings {
    pub fn of(module: &Module, function: &Function) -> Self {
        let graph = analysis::graph(function);
        let cycles = CycleNest::compute(&graph);
        let uniformity = analysis::uniformity(function, &graph, &cycles);
        let mut tracer = Tracer { function, cycles: &cycles, uniformity: &uniformity, origins: HashMap::new() };
        let branches = || {
            function.blocks().filter(|&block| cycles.is_reachable(block) && function.outgoing_edges(block).len() > 1)
        };
        Self {
            name: function.name.clone(),
            branch_count: branches().count(),
            chains: branches()
                .filter(|&block| uniformity.is_divergent_branch(block))
                .map(|block| tracer.chain(block))
                .collect(),
            warnings: analysis::warnings(module, function, &graph, &cycles, &uniformity),
            unrolling_notes: Vec::new(),
        }
    }
}

/// A branch is named by its terminator, so every link of a chain is a value.
struct Tracer<'a> {
    function: &'a Function,
    cycles: &'a CycleNest,
    uniformity: &'a Uniformity,
    /// The source of each link that has been followed, and how many steps away it is.
    origins: HashMap<Value, (Value, usize)>,
}

impl Tracer<'_> {
    fn chain(&mut self, block: Block) -> Chain {
        let branch = self.function.terminator(block);
        let (source, distance) = self.origin(branch);
        let mut steps: Vec<Step> =
            self.links(branch).take(distance.min(STEPS_SHOWN)).map(|link| self.step(link)).collect();
        if distance > STEPS_SHOWN {
            let reason = format!("... and so on, for {} more", distance - STEPS_SHOWN);
            steps.push(Step { position: Position::UNKNOWN, reason });
        }
        steps.push(self.step(source));
        let leaves_cycle = |&edge| self.cycles.outermost_without(block, self.function.edge_target(edge)).is_some();
        let effect = match self.function.outgoing_edges(block).iter().any(leaves_cycle) {
            true => "the wave goes round the loop until its last lane has left",
            false => "the wave runs, in turn, each side that a lane takes",
        };
        Chain { title: format!("{} is divergent", self.branch_name(block)), steps, effect }
    }

    /// Chains share their tails, so each link is followed once.
    fn origin(&mut self, start: Value) -> (Value, usize) {
        let new_links: Vec<Value> = self.links(start).take_while(|link| !self.origins.contains_key(link)).collect();
        for &link in new_links.iter().rev() {
            let origin = self.earlier(link).map(|earlier| self.origins[&earlier]);
            self.origins.insert(link, origin.map_or((link, 0), |(source, distance)| (source, distance + 1)));
        }
        self.origins[&start]
    }

    fn links(&self, start: Value) -> impl Iterator<Item = Value> {
        std::iter::successors(Some(start), |&link| self.earlier(link))
    }

    fn is_branch(&self, link: Value) -> bool {
        matches!(self.function[link].opcode, Opcode::Branch | Opcode::Switch)
    }

    /// One line can make several instructions. A link stands for those of its line that lead to it, up to this one.
    fn first_on_line(&self, link: Value) -> Value {
        let position = self.function[link].position;
        let on_line = |&later: &Value| match self.direct_cause(later) {
            Cause::Operand(operand) if position != Position::UNKNOWN && self.function[operand].position == position => {
                Some(operand)
            }
            _ => None,
        };
        std::iter::successors(Some(link), on_line).last().unwrap_or(link)
    }

    fn cause(&self, link: Value) -> Cause {
        self.direct_cause(self.first_on_line(link))
    }

    fn direct_cause(&self, link: Value) -> Cause {
        let cause = match self.function.block_of(link).filter(|_| self.is_branch(link)) {
            Some(block) => self.uniformity.branch_cause(block),
            None => self.uniformity.cause(link),
        };
        cause.expect("every link is divergent")
    }

    fn earlier(&self, link: Value) -> Option<Value> {
        match self.cause(link) {
            Cause::Operand(operand) => Some(operand),
            Cause::Join(branch) => Some(self.function.terminator(branch)),
            Cause::Temporal { cycle, .. } => Some(self.function.terminator(self.uniformity.exit_cause(cycle)?)),
            _ => None,
        }
    }

    fn step(&self, link: Value) -> Step {
        let node = &self.function[link];
        let is_parameter = node.opcode == Opcode::Parameter;
        let (subject, verb) = match self.is_branch(link) {
            true => ("the branch".to_owned(), "tests"),
            false => (self.name(link, "this value"), if is_parameter { "is given" } else { "depends on" }),
        };
        let reason = match self.cause(link) {
            Cause::Operand(operand) => format!("{subject} {verb} {}", self.name(operand, "a divergent value")),
            Cause::Join(branch) => {
                format!("{subject} depends on the way that a lane came from {}", self.branch_name(branch))
            }
            Cause::Temporal { value, .. } => {
                format!(
                    "{subject} {verb} {} from a loop that lanes leave in different iterations",
                    self.name(value, "a value")
                )
            }
            _ => format!("{subject} is the source: {}", self.why_source(self.first_on_line(link))),
        };
        Step { position: node.position, reason }
    }

    fn why_source(&self, source: Value) -> &'static str {
        use Intrinsic::{BufferAtomic, BufferCmpXchg, MbcntHi, MbcntLo, WorkitemIdX, WorkitemIdY, WorkitemIdZ};
        let address_space = || self.function[self.function.operands(source)[0]].ty.address_space();
        match self.function[source].opcode {
            Opcode::Parameter => "each lane passes its own argument to a function that is not a kernel",
            Opcode::Assembly | Opcode::Intrinsic(Intrinsic::VectorOutput) => {
                "inline assembly gives it in a vector register"
            }
            opcode if opcode.is_call() => "a call may give each lane another result",
            Opcode::Load if address_space() == Some(AddressSpace::Private) => "each lane has its own private memory",
            Opcode::Load => "a flat pointer may point to private memory, of which each lane has its own",
            Opcode::AtomicRmw | Opcode::CmpXchg | Opcode::Intrinsic(BufferAtomic | BufferCmpXchg) => {
                "lanes take turns at an atomic operation"
            }
            Opcode::Intrinsic(WorkitemIdX | WorkitemIdY | WorkitemIdZ) => "each lane has its own id",
            Opcode::Intrinsic(MbcntLo | MbcntHi) => "it counts the lanes below its own",
            _ => "this operation gives each lane its own result",
        }
    }

    fn name(&self, value: Value, otherwise: &str) -> String {
        self.function.value_name(value).map_or_else(|| otherwise.to_owned(), |name| format!("`%{name}`"))
    }

    fn branch_name(&self, block: Block) -> String {
        self.function.block_name(block).map_or_else(|| "a branch".to_owned(), |name| format!("the branch of `{name}`"))
    }
}
