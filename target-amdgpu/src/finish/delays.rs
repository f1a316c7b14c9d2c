//! Tells RDNA when an instruction needs a recent result, so that it runs another wave instead of stalling.
//!
//! `s_delay_alu` is only a hint: the code is right without it. So the pass looks at straight-line code alone. One hint
//! serves two instructions that are close together.

use gpuc_isa_amdgpu::{Opcode, Properties, Target, Unit};

use super::body::{Body, Insertions, issues};
use super::node::{EXEC, Node};

/// The causes of a delay. Each of the first two is followed by those for results further back.
const VALU_DEP_1: u16 = 1;
const TRANS32_DEP_1: u16 = 5;
const SALU_CYCLE_1: u16 = 9;
/// Where a hint's second cause, and the number of instructions up to it, lie in its immediate.
const SECOND_SHIFT: u16 = 7;
const SKIP_SHIFT: u16 = 4;
const LONGEST_SKIP: u32 = 5;

/// How many cycles after its issue a result can be read. An instruction takes a cycle to issue.
const VECTOR_LATENCY: u32 = 5;
const TRANSCENDENTAL_LATENCY: u32 = 10;
const SCALAR_LATENCY: u32 = 2;

pub(super) fn insert_delays(body: &mut Body, target: &Target) {
    if !Opcode::SDelayAlu.exists_on(target.processor) {
        return;
    }
    let (mut pipes, mut insertions) = (Pipes::default(), Insertions::new());
    for block in 0..body.block_count() {
        // When the last hint's instruction issued, if the hint has room for another cause.
        let mut open: Option<u32> = None;
        let mut index = body.range(block).start;
        for issue in issues(body.block(block)) {
            match (pipes.causes(issue), open.map(|since| pipes.issued - since), insertions.last_mut()) {
                ([0, _], ..) => {}
                ([cause, 0], Some(skip @ ..=LONGEST_SKIP), Some((_, hint))) => {
                    let first = hint.instruction.modifiers.immediate();
                    *hint =
                        Node::control(Opcode::SDelayAlu, first | (skip as u16) << SKIP_SHIFT | cause << SECOND_SHIFT);
                    open = None;
                }
                ([first, second], ..) => {
                    insertions.push((index, Node::control(Opcode::SDelayAlu, first | second << SECOND_SHIFT)));
                    open = (second == 0).then_some(pipes.issued);
                }
            }
            pipes.advance(issue);
            index += issue.len();
        }
    }
    body.insert(&insertions);
}

/// The last few instructions of one kind, the newest first, each with the cycle at which its result is ready.
struct Pipe<'a, const DEPTH: usize>([(&'a [Node], u32); DEPTH]);

impl<const DEPTH: usize> Default for Pipe<'_, DEPTH> {
    fn default() -> Self {
        Self([(&[], 0); DEPTH])
    }
}

impl<'a, const DEPTH: usize> Pipe<'a, DEPTH> {
    fn push(&mut self, issue: &'a [Node], ready: u32) {
        self.0.copy_within(..DEPTH - 1, 1);
        self.0[0] = (issue, ready);
    }

    /// Waits for the newest unfinished result that `issue` reads, and gives the cause, or 0.
    fn wait(&self, issue: &[Node], cycle: &mut u32, nearest_cause: u16) -> u16 {
        let feeds = |earlier: &Node| {
            // Only scalar arithmetic delays the implicit read of exec.
            let scalars = earlier.scalar_writes & if earlier.is_valu() { !EXEC } else { !0 };
            issue.iter().any(|node| node.scalar_reads & scalars != 0 || node.reads(earlier.vector_writes[0]))
        };
        let mut unfinished = self.0.iter().take_while(|(_, ready)| ready > cycle);
        let Some(place) = unfinished.position(|(earlier, _)| earlier.iter().any(feeds)) else { return 0 };
        *cycle = self.0[place].1;
        nearest_cause + place as u16
    }
}

#[derive(Default)]
struct Pipes<'a> {
    vector: Pipe<'a, 4>,
    transcendental: Pipe<'a, 3>,
    scalar: Pipe<'a, 1>,
    cycle: u32,
    /// The number of instructions so far.
    issued: u32,
}

impl<'a> Pipes<'a> {
    /// Up to two causes for which the instruction or pair would stall, followed by zeros.
    fn causes(&mut self, issue: &[Node]) -> [u16; 2] {
        let cycle = &mut self.cycle;
        let [slow, fast] = match issue[0].unit {
            Unit::VectorAlu => {
                [self.transcendental.wait(issue, cycle, TRANS32_DEP_1), self.vector.wait(issue, cycle, VALU_DEP_1)]
            }
            Unit::ScalarAlu => [0, 0],
            _ => return [0, 0],
        };
        // A wait for a vector result outlasts any scalar one.
        match (slow, fast) {
            (0, 0) => [self.scalar.wait(issue, cycle, SALU_CYCLE_1), 0],
            (0, _) => [fast, 0],
            _ => [slow, fast],
        }
    }

    fn advance(&mut self, issue: &'a [Node]) {
        let node = &issue[0];
        match node.unit {
            Unit::VectorAlu if node.has(Properties::TRANSCENDENTAL) && node.vector_writes[0].registers().len() == 1 => {
                self.transcendental.push(issue, self.cycle + TRANSCENDENTAL_LATENCY);
            }
            Unit::VectorAlu => self.vector.push(issue, self.cycle + VECTOR_LATENCY),
            Unit::ScalarAlu => self.scalar.push(issue, self.cycle + SCALAR_LATENCY),
            // These wait for all vector arithmetic, or leave for other code.
            Unit::Lds | Unit::VectorMemory => self.cycle += TRANSCENDENTAL_LATENCY,
            _ if matches!(node.opcode(), Opcode::SWaitcntDepctr | Opcode::SBranch | Opcode::SEndpgm) => {
                self.cycle += TRANSCENDENTAL_LATENCY;
            }
            _ => {}
        }
        self.cycle += 1;
        self.issued += 1;
    }
}
