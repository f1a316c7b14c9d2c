//! Moves an operand out of a register in which an erratum would spoil it. Linear.
//!
//! Both cases are rare, so a few moves cost less than a constraint on every such instruction would.
//!
//! ```text
//! v_cmp_lt_u32 s[2:3], s2, v0           =>    s_mov_b32 s8, s2
//!                                             v_cmp_lt_u32 s[2:3], s8, v0
//!
//!                                             v_swap_b32 v7, v3
//! v_lshlrev_b64 v[0:1], v7, v[0:1]      =>    v_lshlrev_b64 v[0:1], v3, v[0:1]
//!                                             v_swap_b32 v7, v3
//! ```

use gpuc_buffers::Buffer;
use gpuc_isa_amdgpu::{Errata, Instruction, Opcode, Operand, ValueType, WaveSize};

use super::body::Body;
use super::node::{Node, VECTOR_REGISTERS};
use super::program::Program;

/// Vector registers are given out in blocks of so many.
const BLOCK: u8 = 8;

pub(super) fn avoid_errata(body: &mut Body, program: &Program) {
    let (processor, wave) = (program.target.processor, program.target.wave);
    if processor.suffers(Errata::MASK_OVERWRITES_SOURCE) && wave == WaveSize::Wave64 {
        save_overwritten_sources(body, Operand::Sgpr(program.scratch_pair));
    }
    if processor.suffers(Errata::SHIFT64_LAST_REGISTER) {
        move_shift_amounts(body, wave);
    }
}

fn save_overwritten_sources(body: &mut Body, spare: Operand) {
    let mut copies = Buffer::new();
    let overlaps = |node: &Node| node.is_valu() && node.scalar_reads & node.scalar_writes != 0;
    for (index, node) in body.nodes.iter_mut().enumerate().filter(|(_, node)| overlaps(node)) {
        let (mut instruction, info) = (node.instruction, node.opcode().info());
        let Some(mask) = info.defs().iter().position(|def| def.ty == ValueType::Mask) else { continue };
        let (low, mut dwords) = (instruction.defs[mask], 0);
        // Of a carry, each pass reads only its own half.
        for (source, row) in instruction.uses.iter_mut().zip(info.uses()) {
            if *source == low && row.ty != ValueType::Mask {
                (*source, dwords) = (spare, dwords.max(row.dwords(WaveSize::Wave64)));
            }
        }
        if dwords > 0 {
            let copy = Instruction::new(if dwords == 1 { Opcode::SMovB32 } else { Opcode::SMovB64 }, &[spare], &[low]);
            copies.push((index, Node::new(copy, WaveSize::Wave64)));
            *node = Node { origin: node.origin, ..Node::new(instruction, WaveSize::Wave64) };
        }
    }
    body.insert(&copies);
}

/// The register of a 64-bit shift's amount, if it ends a block.
fn exposed_amount(node: &Node) -> Option<u8> {
    let shifts = matches!(node.opcode(), Opcode::VLshlrevB64 | Opcode::VLshrrevB64 | Opcode::VAshrrevI64);
    match node.instruction.uses[0] {
        Operand::Vgpr(number) if shifts && number % BLOCK == BLOCK - 1 => Some(number),
        _ => None,
    }
}

fn move_shift_amounts(body: &mut Body, wave: WaveSize) {
    if !body.nodes.iter().any(|node| exposed_amount(node).is_some()) {
        return;
    }
    let mut is_used = [false; VECTOR_REGISTERS];
    for span in body.nodes.iter().flat_map(|node| node.vector_reads.iter().chain(&node.vector_writes)) {
        is_used[span.registers()].fill(true);
    }
    let is_last = |&amount: &u8| amount.checked_add(1).is_none_or(|next| !is_used[usize::from(next)]);
    let mut insertions = Buffer::new();
    for (index, node) in body.nodes.iter_mut().enumerate() {
        if let Some(amount) = exposed_amount(node).filter(is_last) {
            // What is inserted goes before an instruction, so the last swap takes the shift's place.
            let mut sequence = shift_elsewhere(node.instruction, amount);
            let last = sequence.pop().expect("the sequence ends with a swap");
            insertions.extend(sequence.into_iter().map(|instruction| (index, Node::new(instruction, wave))));
            *node = Node { origin: node.origin, ..Node::new(last, wave) };
        }
    }
    body.insert(&insertions);
}

/// Swaps the amount into one of the first three pairs and back, with its neighbour if the two are an operand.
fn shift_elsewhere(mut shift: Instruction, amount: u8) -> Buffer<Instruction> {
    let (pair, wide) = (Operand::Vgpr(amount - 1), [shift.defs[0], shift.uses[1]]);
    let other = [0, 2, 4].map(Operand::Vgpr).into_iter().find(|other| !wide.contains(other));
    let other = other.expect("two operands leave one of three pairs");
    let swap = |half| {
        let [a, b] = [pair, other].map(|pair| pair.advance(half));
        Instruction::new(Opcode::VSwapB32, &[a, b], &[b, a])
    };
    let swaps: Buffer<_> = (u8::from(!wide.contains(&pair))..2).map(swap).collect();
    [shift.defs[0], shift.uses[1]] = wide.map(|operand| if operand == pair { other } else { operand });
    shift.uses[0] = other.advance(1);
    swaps.iter().chain([&shift]).chain(&swaps).copied().collect()
}
