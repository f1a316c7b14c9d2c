//! Replaces each branch that does not reach its target with a jump through the scratch pair.
//!
//! ```text
//!                               s_cbranch_scc0 6
//!                               s_getpc_b64 s[4:5]
//! s_cbranch_scc1 far      =>    s_add_u32 s4, s4, <distance>
//!                               s_addc_u32 s5, s5, 0
//!                               s_setpc_b64 s[4:5]
//! ```
//!
//! A long branch can put others out of range, so this goes on to a fixed point. It only lengthens paths, so the
//! hazards stay resolved.

use gpuc_buffers::Buffer;
use gpuc_isa_amdgpu::{Instruction, Opcode, Operand, Target};

use super::body::{Body, Insertions, size};
use super::hazards::{SA_SDST, dependence_wait, misses_scalar_writes};
use super::layout::inverse;
use super::node::{Link, Node};
use super::program::{Program, add_to_pair, program_counter};

/// After this many rounds, distances are measured as if every branch were long, which ends the search at once.
const EXACT_ROUNDS: usize = 8;

struct Branch {
    block: usize,
    target: usize,
    /// How many dwords it grows by when it is long.
    growth: u32,
    is_long: bool,
}

/// Says whether any branch became long.
pub(super) fn relax_branches(body: &mut Body, program: &Program, range: u16) -> bool {
    // No instruction is longer than three dwords.
    if body.nodes.len() * 3 <= range.into() {
        return false;
    }
    let target = &program.target;
    let sizes: Buffer<_> = (0..body.block_count()).map(|block| size(body.block(block), target)).collect();
    let jump_size = size(&far_jump(program, 0, 0), target);
    let mut branches = find_branches(body, jump_size);
    for round in 0.. {
        let starts = block_starts(&sizes, branches.iter().filter(|branch| branch.is_long || round >= EXACT_ROUNDS));
        let mut changed = false;
        for branch in branches.iter_mut().filter(|branch| !branch.is_long) {
            branch.is_long = starts[branch.block + 1].abs_diff(starts[branch.target]) > range.into();
            changed |= branch.is_long;
        }
        if !changed {
            break;
        }
    }
    branches.retain(|branch| branch.is_long);
    lengthen(body, program, &branches, jump_size);
    !branches.is_empty()
}

fn find_branches(body: &Body, jump_size: u32) -> Buffer<Branch> {
    let branch = |block| {
        let last = body.block(block).last()?;
        let Link::Branch(target) = last.link else { return None };
        let growth = jump_size - u32::from(last.opcode() == Opcode::SBranch);
        Some(Branch { block, target: target as usize, growth, is_long: false })
    };
    (0..body.block_count()).filter_map(branch).collect()
}

fn block_starts<'a>(sizes: &[u32], long: impl Iterator<Item = &'a Branch>) -> Buffer<u32> {
    let mut starts: Buffer<u32> = [0].iter().chain(sizes).copied().collect();
    long.for_each(|branch| starts[branch.block + 1] += branch.growth);
    (1..starts.len()).for_each(|block| starts[block] += starts[block - 1]);
    starts
}

fn far_jump(program: &Program, from: usize, to: usize) -> Buffer<Node> {
    let target: &Target = &program.target;
    let sign = Operand::constant32(if to <= from { u32::MAX } else { 0 });
    let [low, high] = add_to_pair(program.scratch_pair, [Operand::Literal(0), sign], target);
    let jump = Instruction::new(Opcode::SSetpcB64, &[], &[Operand::Sgpr(program.scratch_pair)]);
    // Vector arithmetic may have read the pair.
    let wait = misses_scalar_writes(target).then(|| dependence_wait(SA_SDST));
    let start = program_counter(program.scratch_pair, target).flat_map(|node| [Some(node), wait]);
    let rest = [Some(low.linked(Link::FarBlock(to as u32))), Some(high), wait, Some(Node::new(jump, target.wave))];
    start.chain(rest).flatten().collect()
}

fn lengthen(body: &mut Body, program: &Program, branches: &[Branch], jump_size: u32) {
    let mut insertions = Insertions::new();
    for branch in branches {
        let index = body.range(branch.block).end - 1;
        let opcode = body.nodes[index].opcode();
        if opcode != Opcode::SBranch {
            insertions
                .push((index, Node::new(Instruction::control(inverse(opcode), jump_size as u16), program.target.wave)));
        }
        let mut jump = far_jump(program, branch.block, branch.target);
        body.nodes[index] = jump.pop().expect("the jump is not empty");
        insertions.extend(jump.into_iter().map(|node| (index, node)));
    }
    body.insert(&insertions);
}
