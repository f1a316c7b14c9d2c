//! The cases in which RDNA forwards a stale value, and what goes between the two instructions to prevent it.
//!
//! - [`Errata::TRANSCENDENTAL_USE`]: one of the six vector instructions after a transcendental reads its result. It
//!   waits for `va_vdst(0)`.
//! - [`Errata::PARTIAL_FORWARDING`], in wave64: a vector instruction reads two recent vector results that have a scalar
//!   write to exec between them. It waits for `va_vdst(0)`.
//! - [`Errata::MASK_WRITE`], in wave64: a register is read as a lane mask, written, and read again. The last waits for
//!   `sa_sdst(0)`, `va_sdst(0)` or `va_vcc(0)`.
//! - The next vector instruction after a `v_cmpx` is a `v_permlane`. A move goes between them (RDNA3 7.2.8, LLVM's
//!   `VcmpxPermlaneHazard`).
//! - The next after a WMMA is a WMMA with its result as a factor or as indices. A `v_nop` goes between them
//!   (RDNA3 7.9, RDNA4 7.12.1).
//!
//! The windows count vector instructions only, so they span any number of blocks, and flow to a fixed point.

use gpuc_buffers::Buffer;
use gpuc_isa_amdgpu::{Errata, Form, Instruction, Opcode, Operand, Properties, Target, Unit, ValueType, WaveSize};

use crate::finish::body::{Body, Insertions, issues};
use crate::finish::flow::{self, Ages};
use crate::finish::node::{EXEC, NUMBERED, Node, Scalars, Span, VCC, scalars};

/// The fields of `s_waitcnt_depctr`. It waits for those that are 0.
pub(in crate::finish) const SA_SDST: u16 = 1;
pub(super) const VA_VCC: u16 = 1 << 1;
pub(super) const VA_SDST: u16 = 7 << 9;
const VA_VDST: u16 = 15 << 12;
const ALL_FIELDS: u16 = 0xff9f;

pub(in crate::finish) fn dependence_wait(fields: u16) -> Node {
    Node::control(Opcode::SWaitcntDepctr, ALL_FIELDS & !fields)
}

pub(super) fn misses_mask_writes(target: &Target) -> bool {
    target.wave == WaveSize::Wave64 && target.processor.suffers(Errata::MASK_WRITE)
}

pub(super) fn separate(body: &mut Body, target: &Target) {
    let mut remedies = Buffer::filled(Remedy::default(), body.nodes.len());
    flow::solve(body, |block, state: &mut Pipeline| {
        let mut index = body.range(block).start;
        if block == 0 && body.is_subroutine {
            state.follow_other_code(target);
        }
        for issue in issues(body.block(block)) {
            remedies[index] = state.remedy(issue, target);
            issue.iter().for_each(|node| state.advance(node, target));
            index += issue.len();
        }
        state.results.sort_unstable();
        state.results.dedup_by_key(|result| result.0);
    });
    let mut insertions = Insertions::new();
    for (index, remedy) in remedies.into_iter().enumerate() {
        if remedy.fields != 0 {
            insertions.push((index, dependence_wait(remedy.fields)));
        }
        if remedy.separates {
            insertions.push((index, separator(&body.nodes[index], target)));
        }
    }
    body.insert(&insertions);
}

/// A vector instruction that changes nothing. Before a `v_permlane`, `v_nop` would be skipped.
fn separator(next: &Node, target: &Target) -> Node {
    let source = if next.leaves_function() { Operand::Vgpr(0) } else { next.instruction.uses[0] };
    let instruction = match next.has(Properties::MATRIX) {
        true => Instruction::new(Opcode::VNop, &[], &[]),
        false => Instruction::new(Opcode::VMovB32, &[source], &[source]),
    };
    Node::new(instruction.with_form(Form::E32), target.wave)
}

#[derive(Clone, Copy, Default)]
struct Remedy {
    /// What `s_waitcnt_depctr` has to wait for.
    fields: u16,
    /// Whether a vector instruction has to come first.
    separates: bool,
}

/// Why a recent vector result is remembered.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    Transcendental,
    /// The same, after one more transcendental. A second ends the hazard.
    EarlierTranscendental,
    Matrix,
    Wave64,
    /// The same, after a scalar write to exec.
    Wave64BeforeExec,
}

impl Reason {
    /// How many vector instructions may lie between the result and a read that goes wrong.
    fn window(self) -> u8 {
        match self {
            Self::Transcendental | Self::EarlierTranscendental => 5,
            Self::Matrix => 0,
            Self::Wave64 => 4,
            Self::Wave64BeforeExec => 7,
        }
    }
}

/// The two kinds of arithmetic, as indices.
const SCALAR: usize = 0;
const VECTOR: usize = 1;

#[derive(Clone, Default)]
struct Pipeline {
    /// With the number of vector instructions since.
    results: Ages<(Span, Reason)>,
    after_cmpx: bool,
    /// What has been read as a lane mask and not written since: by scalar arithmetic, and by vector arithmetic.
    read_as_mask: [Scalars; 2],
    /// What each of the two has written after such a read.
    rewritten: [Scalars; 2],
}

impl flow::State for Pipeline {
    fn merge(&mut self, other: &Self) -> bool {
        let before = (self.after_cmpx, self.read_as_mask, self.rewritten);
        self.after_cmpx |= other.after_cmpx;
        self.read_as_mask = [SCALAR, VECTOR].map(|unit| self.read_as_mask[unit] | other.read_as_mask[unit]);
        self.rewritten = [SCALAR, VECTOR].map(|unit| self.rewritten[unit] | other.rewritten[unit]);
        flow::merge_ages(&mut self.results, &other.results)
            || before != (self.after_cmpx, self.read_as_mask, self.rewritten)
    }
}

impl Pipeline {
    /// Finds what has to come before an instruction or a pair, and takes it as done.
    fn remedy(&mut self, issue: &[Node], target: &Target) -> Remedy {
        let node = &issue[0];
        if node.leaves_function() {
            return self.settle_all(target);
        }
        let mut remedy = Remedy::default();
        if misses_mask_writes(target) {
            remedy.fields = self.settle_masks(node.scalar_reads);
        }
        if node.is_valu() && (self.after_cmpx || !self.results.is_empty()) {
            let factor = |span: Span| {
                node.vector_reads[..node.opcode().info().uses().len() - 1].iter().any(|read| read.overlaps(span))
            };
            let chained = || self.results.iter().any(|&((span, reason), _)| reason == Reason::Matrix && factor(span));
            remedy.separates = self.after_cmpx && is_permlane(node) || node.has(Properties::MATRIX) && chained();
            if issue.iter().any(|node| self.reads_too_soon(node)) {
                remedy.fields |= VA_VDST;
                self.drain();
            }
        }
        remedy
    }

    /// Anything may come after a call or a return.
    fn settle_all(&mut self, target: &Target) -> Remedy {
        let has = |is_matrix| self.results.iter().any(|((_, reason), _)| (*reason == Reason::Matrix) == is_matrix);
        let (separates, results) = (self.after_cmpx || has(true), if has(false) { VA_VDST } else { 0 });
        let remedy = Remedy { fields: results | self.settle_masks(!0), separates };
        *self = Self::default();
        self.follow_other_code(target);
        remedy
    }

    fn follow_other_code(&mut self, target: &Target) {
        if misses_mask_writes(target) {
            self.read_as_mask = [NUMBERED | VCC; 2];
        }
    }

    fn settle_masks(&mut self, reads: Scalars) -> u16 {
        let mut fields = 0;
        for (field, unit, registers) in [(SA_SDST, SCALAR, !0), (VA_VCC, VECTOR, VCC), (VA_SDST, VECTOR, !VCC)] {
            if reads & self.rewritten[unit] & registers != 0 {
                fields |= field;
                self.rewritten[unit] &= !registers;
            }
        }
        fields
    }

    fn reads_too_soon(&self, node: &Node) -> bool {
        let read = || self.results.iter().filter(|((span, _), _)| node.reads(*span));
        read().any(|&((span, reason), _)| match reason {
            Reason::Transcendental | Reason::EarlierTranscendental => true,
            Reason::Wave64BeforeExec => read().any(|&((other, reason), _)| reason == Reason::Wave64 && other != span),
            Reason::Matrix | Reason::Wave64 => false,
        })
    }

    /// All vector results have been written.
    fn drain(&mut self) {
        self.results.retain(|((_, reason), _)| *reason == Reason::Matrix);
    }

    fn advance(&mut self, node: &Node, target: &Target) {
        match node.unit {
            Unit::VectorAlu => self.advance_vector(node, target),
            // These wait for vector arithmetic by themselves. A cache control reads no register and need not.
            Unit::Lds | Unit::VectorMemory if !node.opcode().info().uses().is_empty() => self.drain(),
            Unit::ScalarAlu if target.wave == WaveSize::Wave64 => {
                self.rewrite(node, SCALAR);
                if node.scalar_writes & EXEC != 0 {
                    let fresh = self.results.iter().filter(|((_, reason), age)| *reason == Reason::Wave64 && *age <= 2);
                    let older: Ages<_> =
                        fresh.map(|&((span, _), age)| ((span, Reason::Wave64BeforeExec), age)).collect();
                    self.results.extend(older);
                }
            }
            _ => {}
        }
    }

    fn rewrite(&mut self, node: &Node, unit: usize) {
        self.rewritten[unit] |= node.scalar_writes & self.read_as_mask[unit];
        self.read_as_mask[unit] &= !node.scalar_writes;
    }

    fn advance_vector(&mut self, node: &Node, target: &Target) {
        let transcendental = node.has(Properties::TRANSCENDENTAL);
        if !self.results.is_empty() && node.instruction.form != Form::DualY {
            self.results.retain(|((_, reason), age)| {
                let expires = transcendental && *reason == Reason::EarlierTranscendental;
                if transcendental && *reason == Reason::Transcendental {
                    *reason = Reason::EarlierTranscendental;
                }
                *age += 1;
                *age <= reason.window() && !expires
            });
        }
        self.after_cmpx = node.scalar_writes & EXEC != 0 || self.after_cmpx && node.opcode() == Opcode::VNop;
        let mut remember = |reason| {
            let written = node.vector_writes.iter().filter(|span| !span.is_empty());
            self.results.extend(written.map(|&span| ((span, reason), 0)));
        };
        if transcendental && target.processor.suffers(Errata::TRANSCENDENTAL_USE) {
            remember(Reason::Transcendental);
        }
        if node.has(Properties::MATRIX) {
            remember(Reason::Matrix);
        }
        if target.wave == WaveSize::Wave64 && target.processor.suffers(Errata::PARTIAL_FORWARDING) {
            remember(Reason::Wave64);
        }
        if misses_mask_writes(target) {
            self.rewrite(node, VECTOR);
            self.read_as_mask = self.read_as_mask.map(|earlier| earlier | masks_read(node));
        }
    }
}

fn is_permlane(node: &Node) -> bool {
    node.opcode().permutes_rows() || node.opcode() == Opcode::VPermlane64B32
}

fn masks_read(node: &Node) -> Scalars {
    match node.opcode().info().uses().get(2) {
        Some(info) if info.ty == ValueType::Mask => scalars(node.instruction.uses[2], 2),
        _ if node.has(Properties::READS_VCC) => VCC,
        _ => 0,
    }
}
