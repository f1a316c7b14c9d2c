//! Pairs vector instructions for dual issue (VOPD), in wave32.
//!
//! Each instruction that can be half of a pair takes the first of the next few that fits and can move up to it.
//!
//! ```text
//! v_mov_b32 v0, 0
//! s_mov_b32 s0, 1          =>    v_dual_mov_b32 v0, 0 :: v_dual_add_f32 v1, v2, v3
//! v_add_f32 v1, v2, v3           s_mov_b32 s0, 1
//! ```

use gpuc_isa_amdgpu::{Errata, Form, Instruction, Opcode, Operand, Properties, Target, Unit, validate_dual};

use super::body::Body;
use super::node::{Accesses, Node, hoist};
use super::shorten::swapped;

/// How many instructions ahead a partner is looked for.
const WINDOW: usize = 12;

pub(super) fn pair(body: &mut Body, target: &Target) {
    if !Opcode::VMovB32.has_form(Form::DualX, target) {
        return;
    }
    for block in 0..body.block_count() {
        let range = body.range(block);
        let nodes = &mut body.nodes[range];
        let mut loading = Accesses::default();
        for first in 0..nodes.len() {
            track_loads(&mut loading, &nodes[first]);
            if is_candidate(&nodes[first])
                && let Some((distance, halves)) = find_partner(&nodes[first..], loading, target)
            {
                hoist(&mut nodes[first + 1..=first + distance]);
                // The first half has a narrower choice of opcodes, so it may be the later instruction.
                if !nodes[first].opcode().has_form(Form::DualX, target) {
                    nodes.swap(first, first + 1);
                }
                nodes[first].respell(halves[0]);
                nodes[first + 1].respell(halves[1]);
            }
        }
    }
}

/// A half reads one scalar register at most, and VCC counts as one (RDNA3 7.6).
fn is_candidate(node: &Node) -> bool {
    let is_scalar = |operand: &&Operand| matches!(operand, Operand::Sgpr(_) | Operand::Special(_));
    node.instruction.form == Form::E32
        && node.has(Properties::PAIRS)
        && node.instruction.uses.iter().filter(is_scalar).count() <= 1
}

/// Keeps in `loading` what the loads of memory write, until something touches one of their results.
#[inline]
fn track_loads(loading: &mut Accesses, node: &Node) {
    if is_slow_load(node) {
        loading.add(&node.accesses().writes_only());
    } else if !loading.is_empty() && loading.conflicts(&node.accesses()) {
        *loading = Accesses::default();
    }
}

fn is_slow_load(node: &Node) -> bool {
    node.unit == Unit::VectorMemory && node.has(Properties::LOADS)
}

/// Finds a partner for the first node, and gives its distance and the two halves. One that waits for what is `loading`
/// does not pass another load, which it would hold up.
fn find_partner(nodes: &[Node], loading: Accesses, target: &Target) -> Option<(usize, [Instruction; 2])> {
    let first = &nodes[0];
    let (mut passed, mut accounted) = (Accesses::default(), 1);
    for (distance, node) in nodes.iter().enumerate().skip(1).take(WINDOW).take_while(|(_, node)| !node.is_barrier()) {
        // Both halves read before either writes, so the partner may overwrite what the first reads.
        if is_candidate(node) && parity(first) != parity(node) && !node.reads(first.vector_writes[0]) {
            for between in &nodes[accounted..distance] {
                passed.add(&between.accesses());
                if is_slow_load(between) {
                    passed.add(&loading);
                }
            }
            accounted = distance;
            if !passed.conflicts(&node.accesses())
                && let Some(halves) = fit(first.instruction, node.instruction, target)
            {
                return Some((distance, halves));
            }
        }
    }
    None
}

fn parity(node: &Node) -> usize {
    node.vector_writes[0].registers().start % 2
}

/// Orders the two, and the sources of each, so that no register bank is needed twice.
fn fit(a: Instruction, b: Instruction, target: &Target) -> Option<[Instruction; 2]> {
    let (x, y) = if a.opcode.has_form(Form::DualX, target) { (a, b) } else { (b, a) };
    let commuted = |half: Instruction| swapped(half, target).filter(|_| half.uses[0].is_vgpr());
    let banks = if target.processor.suffers(Errata::DUAL_SOURCE_PARITY) { 2 } else { 4 };
    let fits = |x: &Instruction, y: &Instruction| {
        let differ = |(a, b): (Option<u8>, Option<u8>)| a.zip(b).is_none_or(|(a, b)| a % banks != b % banks);
        source_fields(x).into_iter().zip(source_fields(y)).all(differ) && validate_dual(x, y, target).is_ok()
    };
    let (x, y) = (x.with_form(Form::DualX), y.with_form(Form::DualY));
    if !x.opcode.has_form(Form::DualX, target) {
        None
    } else if fits(&x, &y) {
        Some([x, y])
    } else if let Some(y) = commuted(y).filter(|y| y.opcode.has(Properties::PAIRS) && fits(&x, y)) {
        Some([x, y])
    } else {
        commuted(x).filter(|x| fits(x, &y)).map(|x| [x, y])
    }
}

/// The vector registers in the two source fields. The second holds `v_fmamk_f32`'s addend, which is kept apart as
/// either source.
fn source_fields(half: &Instruction) -> [Option<u8>; 2] {
    let second = if half.opcode == Opcode::VFmamkF32 { 2 } else { 1 };
    [0, second].map(|index| if let Operand::Vgpr(number) = half.uses[index] { Some(number) } else { None })
}
