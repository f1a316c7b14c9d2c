//! What register allocation hands over: instructions in the form that the passes edit, and the branches between them.

use std::ops::Range;

use gpuc_buffers::{Buffer, HashSet};
use gpuc_frontend::Position;
use gpuc_isa_amdgpu::{Awaited, Counters, Errata, Instruction, Opcode, Operand, Target};
use gpuc_mir::RegisterSet;

use super::body::{Address, Body};
use super::lds_loads::Tracking;
use super::node::{Link, NUMBERED, Node, SCC, Span};

/// The name of a place that branches go to. The numbers should be dense.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub u32);

/// Where an instruction comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    /// The last one before it in the program.
    pub label: Option<Label>,
    pub position: Position,
}

/// Instructions that run one after the other, and where control goes then. A place is kept after them for each
/// branch or end, so that laying them out only ever moves instructions forward.
pub(super) struct Run {
    pub nodes: Range<usize>,
    /// Of what ends it.
    pub origin: Origin,
    pub condition: Option<(Opcode, usize)>,
    /// `None` ends the wave, unless the last instruction is a return.
    pub next: Option<usize>,
}

/// Code with physical registers, in layout order. Running off its end ends the wave.
pub struct Program {
    pub target: Target,
    /// The first of two scalar registers that hold nothing at any branch. They count only if something needs them.
    pub scratch_pair: u8,
    /// The symbols that another object defines. Their addresses are loaded from the global offset table.
    pub imports: HashSet<u32>,
    /// It starts with whatever its caller has left in flight.
    pub is_subroutine: bool,
    pub(super) body: Body,
    runs: Buffer<Run>,
    /// The run that each label starts.
    labelled: Buffer<Option<usize>>,
    /// Each run that ends with a branch.
    branches: Buffer<(usize, Opcode, Label)>,
    run_start: usize,
    /// Keeps the place of a branch or an end.
    placeholder: Node,
    origin: Origin,
}

impl Program {
    pub fn new(target: Target, scratch_pair: u8, capacity: usize) -> Self {
        let (imports, runs, labelled, branches, run_start, origin) = Default::default();
        // With room for what the passes add.
        let body = Body { nodes: Buffer::with_capacity(capacity * 5 / 4 + 8), ..Body::default() };
        let placeholder = Node::control(Opcode::SEndpgm, 0);
        Self {
            placeholder,
            target,
            scratch_pair,
            imports,
            is_subroutine: false,
            body,
            runs,
            labelled,
            branches,
            run_start,
            origin,
        }
    }

    /// Says where in the input the instructions that follow come from.
    pub fn locate(&mut self, position: Position) {
        self.origin.position = position;
    }

    /// Any instruction but a branch, in its general form or with DPP or SDWA. It may hold a literal that only a shorter
    /// form has room for.
    #[inline]
    pub fn push(&mut self, instruction: &Instruction) {
        if instruction.opcode == Opcode::SEndpgm {
            return self.end_run_in_place(None);
        }
        Node::append(&mut self.body.nodes, instruction, self.target.wave).origin = self.origin;
        if instruction.opcode == Opcode::SSetpcB64 {
            self.end_run_in_place(None);
        }
    }

    /// Whether the code since the last label, branch or call has written SCC.
    pub fn may_hold_scc(&self) -> bool {
        let mut recent = self.body.nodes[self.run_start..].iter().rev().take_while(|node| !node.leaves_function());
        recent.any(|node| node.scalar_writes & SCC != 0)
    }

    /// Of the scalar and the vector file. Accumulation registers follow the vector ones.
    pub fn written_registers(&self) -> [RegisterSet; 2] {
        let scalars = self.body.nodes.iter().fold(0, |all, node| all | node.scalar_writes) & NUMBERED;
        let vectors = self.body.nodes.iter().flat_map(|node| node.vector_writes).flat_map(Span::registers);
        [(0..128).filter(|register| scalars >> register & 1 != 0).collect(), vectors.collect()]
    }

    /// Control falls through to it from the instruction before.
    pub fn label(&mut self, label: Label) {
        if self.run_start < self.body.nodes.len() {
            self.end_run(Some(self.runs.len() + 1));
        }
        let count = self.labelled.len().max(label.0 as usize + 1);
        self.labelled.resize(count, None);
        (self.labelled[label.0 as usize], self.origin.label) = (Some(self.runs.len()), Some(label));
    }

    /// `s_branch` or `s_cbranch_*`. SCC must be dead at the target, since a long branch changes it.
    pub fn branch(&mut self, opcode: Opcode, target: Label) {
        self.branches.push((self.runs.len(), opcode, target));
        self.end_run_in_place(Some(self.runs.len() + 1));
    }

    /// Waits until all that these counters count is complete. Where the processor lacks one, another does its work.
    pub fn wait(&mut self, counters: Counters) {
        self.add(|body, target| expand_fence(counters, target, &mut body.nodes));
    }

    /// A mark of the loads into LDS so far, or a wait for some of them.
    pub fn track(&mut self, tracking: Tracking) {
        self.wait(Counters::empty());
        self.set_last(tracking);
    }

    /// Makes the last instruction, a load into LDS, one that nothing waits for unless the program says so.
    pub fn leave_last_to_program(&mut self) {
        self.set_last(Tracking::Asynchronous);
    }

    fn set_last(&mut self, tracking: Tracking) {
        self.body.nodes.last_mut().expect("an instruction has just been added").tracking = tracking;
    }

    /// Puts the address of a symbol, plus `addend`, into the pair that starts at `sgpr`. Changes SCC.
    pub fn address(&mut self, sgpr: u8, symbol: u32, addend: i32) {
        let is_entry = self.imports.contains(&symbol);
        self.add(|body, target| {
            let address = body.addresses.len() as u32;
            body.addresses.push(Address { symbol, addend: if is_entry { 0 } else { addend }, is_entry });
            let [low, high] = add_to_pair(sgpr, [Operand::Literal(0); 2], target);
            body.nodes.extend(program_counter(sgpr, target));
            body.nodes.extend([low.linked(Link::AddressLow(address)), high.linked(Link::AddressHigh(address))]);
            if is_entry {
                let pair = [Operand::Sgpr(sgpr)];
                body.nodes.push(Node::new(Instruction::new(Opcode::SLoadDwordx2, &pair, &pair), target.wave));
            }
            if is_entry && addend != 0 {
                let halves = [addend, addend >> 31].map(|half| Operand::constant32(half as u32));
                body.nodes.extend(add_to_pair(sgpr, halves, target));
            }
        });
    }

    fn add(&mut self, write: impl FnOnce(&mut Body, &Target)) {
        let start = self.body.nodes.len();
        write(&mut self.body, &self.target);
        self.body.nodes[start..].iter_mut().for_each(|node| node.origin = self.origin);
    }

    fn end_run(&mut self, next: Option<usize>) {
        let nodes = std::mem::replace(&mut self.run_start, self.body.nodes.len())..self.body.nodes.len();
        self.runs.push(Run { nodes, origin: self.origin, condition: None, next });
    }

    fn end_run_in_place(&mut self, next: Option<usize>) {
        self.end_run(next);
        self.body.nodes.push(self.placeholder);
        self.run_start += 1;
    }

    /// Ends the program, and gives its runs with the branches' targets filled in.
    pub(super) fn take_runs(&mut self) -> Buffer<Run> {
        self.end_run_in_place(None);
        for &(run, opcode, label) in &self.branches {
            let target = self.labelled.get(label.0 as usize).copied().flatten().expect("every branch goes to a label");
            match opcode {
                Opcode::SBranch => self.runs[run].next = Some(target),
                _ => self.runs[run].condition = Some((opcode, target)),
            }
        }
        std::mem::take(&mut self.runs)
    }
}

/// Puts the address that the following distances count from into the pair that starts at `sgpr`.
pub(super) fn program_counter(sgpr: u8, target: &Target) -> impl Iterator<Item = Node> {
    let read = Node::new(Instruction::new(Opcode::SGetpcB64, &[Operand::Sgpr(sgpr)], &[]), target.wave);
    let high = [Operand::Sgpr(sgpr + 1)];
    let extension = Node::new(Instruction::new(Opcode::SSextI32I16, &high, &high), target.wave);
    [read.linked(Link::ProgramCounter)]
        .into_iter()
        .chain(target.processor.suffers(Errata::UNSIGNED_PROGRAM_COUNTER).then_some(extension))
}

pub(super) fn add_to_pair(sgpr: u8, [low, high]: [Operand; 2], target: &Target) -> [Node; 2] {
    [(Opcode::SAddU32, Operand::Sgpr(sgpr), low), (Opcode::SAddcU32, Operand::Sgpr(sgpr + 1), high)].map(
        |(opcode, register, half)| Node::new(Instruction::new(opcode, &[register], &[register, half]), target.wave),
    )
}

/// Even with no counters it is an instruction, which others are not moved across.
fn expand_fence(counters: Counters, target: &Target, nodes: &mut Vec<Node>) {
    let idle = Awaited::NOTHING.with(Counters::VM, target.processor.counting.most.get(Counters::VM));
    let awaited = idle.with(target.processor.counting.own(counters), 0);
    nodes.extend(awaited.instructions(target).map(|wait| Node::new(wait, target.wave)));
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// How many dwords a short branch reaches either way. Tests lower it to get long branches from small kernels.
    pub branch_range: u16,
}

impl Default for Options {
    fn default() -> Self {
        Self { branch_range: i16::MAX as u16 }
    }
}
