//! Random programs on a few registers, followed along random paths. Moving instructions must change no value, and on
//! gfx942 no two on a path may be too close.

use std::hash::{BuildHasher, Hash};

use fastrand::Rng;
use gpuc_isa_amdgpu::Opcode::*;
use gpuc_isa_amdgpu::Operand::{Sgpr as S, Vgpr as V};
use gpuc_isa_amdgpu::{Form, Modifiers, Properties, Unit, WaveSize, decode};
use rustc_hash::FxBuildHasher;

use super::*;
use crate::finish::body::issues;
use crate::finish::hazards::Distances;
use crate::finish::node::{Node, VECTOR_REGISTERS};

/// How many blocks a path runs through.
const BLOCKS_OF_A_PATH: usize = 12;

fn random_instruction(rng: &mut Rng, target: &Target) -> Instruction {
    let [a, b, c] = [(); 3].map(|()| V(rng.u8(..12)));
    let [tuple, other] = [(); 2].map(|()| V(4 * rng.u8(..3)));
    let [pair, mask] = [(); 2].map(|()| [S(0), S(2), S(4), Operand::VCC][rng.usize(..4)]);
    let new = Instruction::new;
    let instruction = match rng.u8(..22) {
        0..3 => new(VAddF32, &[a], &[b, c]),
        3 => new(VMovB32, &[a], &[pair]),
        4 => new(VSubF32, &[a], &[b, pair]),
        5 => new(VFmaF32, &[a], &[b, c, a]),
        6 => new(VRcpF32, &[a], &[b]),
        7 | 8 => new(VCmpLtF32, &[mask], &[a, b]),
        9 | 10 => new(VCndmaskB32, &[a], &[b, c, mask]),
        11 => new(VReadfirstlaneB32, &[pair], &[a]),
        12 => new(VMovB32, &[a], &[b]).with_form(Form::Dpp).with_modifiers(Modifiers::NONE.with_row_mask(15)),
        13 => new(SNotB32, &[pair], &[mask]),
        14 => new(SCselectB32, &[pair], &[mask, constant(1)]),
        15 => new(SMovB64, &[Operand::EXEC], &[pair]),
        16 | 17 => new(SLoadDwordx2, &[pair], &[mask]),
        18 | 19 => new(GlobalLoadDword, &[a], &[b, pair]),
        20 => new(GlobalStoreDwordx4, &[], &[a, pair, tuple]),
        _ => new(VMfmaF3216x16x16F16, &[tuple], &[other, other, tuple]),
    };
    if instruction.opcode.exists_on(target.processor) { instruction } else { new(VNotB32, &[a], &[b]) }
}

/// Each block ends in a sleep that names it, and then perhaps in a branch.
fn random_items(rng: &mut Rng, target: &Target) -> Vec<Item> {
    let (blocks, mut items) = (rng.u32(1..6), Vec::new());
    for block in 0..blocks {
        items.push(label(block));
        items.extend((0..[1, 3, 30][rng.usize(..3)]).map(|_| Item::from(random_instruction(rng, target))));
        items.push(Instruction::control(SSleep, block as u16).into());
        items.extend(rng.bool().then(|| branch(SCbranchExecz, rng.u32(..blocks))));
    }
    items
}

/// The instructions on a random path through the bytes, up to a block's end.
fn path(code: &Code, rng: &mut Rng) -> Vec<Node> {
    let (mut nodes, mut at, mut blocks) = (Vec::new(), 0, 0);
    while blocks < BLOCKS_OF_A_PATH && at < code.bytes.len() {
        let decoded = decode(&code.bytes[at..], &code.target).unwrap();
        let instruction = decoded.instruction;
        at += decoded.size;
        if instruction.opcode.has(Properties::BRANCHES) && rng.bool() {
            at = at.strict_add_signed(4 * isize::from(instruction.modifiers.immediate() as i16));
        }
        blocks += usize::from(instruction.opcode == SSleep);
        nodes.extend(
            [Some(instruction), decoded.second].into_iter().flatten().map(|half| Node::new(half, code.target.wave)),
        );
    }
    nodes
}

/// The program's own instructions in the blocks that the path goes through.
fn original_path(items: &[Item], path: &[Node], wave: WaveSize) -> Vec<Node> {
    let blocks: Vec<_> = items.split(|item| matches!(item, Item::Label(_))).skip(1).collect();
    let sleeps = path.iter().filter(|node| node.opcode() == SSleep);
    let items = sleeps.flat_map(|sleep| blocks[usize::from(sleep.instruction.modifiers.immediate())]);
    items
        .filter_map(
            |item| if let Item::Instruction(instruction) = *item { Some(Node::new(instruction, wave)) } else { None },
        )
        .collect()
}

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// Gives each result a hash of all that it comes from, in any order. The last register stands for memory.
fn evaluate(path: &[Node]) -> Vec<u64> {
    const MEMORY: usize = VECTOR_REGISTERS + 128;
    let scalars = |set: u128| (0..128).filter(move |bit| set >> bit & 1 != 0).map(|bit| VECTOR_REGISTERS + bit);
    let mut registers: Vec<_> = (0..=MEMORY).map(hash).collect();
    for issue in issues(path) {
        let results: Vec<_> = (issue.iter())
            .map(|node| {
                let read = node.vector_reads.iter().flat_map(|span| span.registers()).chain(scalars(node.scalar_reads));
                let read = read.chain(node.is_memory().then_some(MEMORY));
                read.fold(0, |sum: u64, register| sum.wrapping_add(registers[register]))
            })
            .collect();
        for (node, result) in issue.iter().zip(results) {
            let written = node.vector_writes[0].registers().chain(scalars(node.scalar_writes));
            for register in written.chain(node.has(Properties::STORES).then_some(MEMORY)) {
                registers[register] = hash((result, register));
            }
        }
    }
    registers
}

fn check_distances(path: &[Node], context: &str) {
    let states = |node: &Node| if node.opcode() == SNop { node.instruction.modifiers.immediate() + 1 } else { 1 };
    for (index, first) in path.iter().enumerate() {
        let mut between = 0;
        for second in path[index + 1..].iter().take(20) {
            assert!(
                between >= Distances::new(Target::default().processor).between(first, second).into(),
                "{:?} to {:?} in {context}",
                first.opcode(),
                second.opcode()
            );
            between += states(second);
        }
    }
    for clause in path.chunk_by(|a, b| a.unit == b.unit).filter(|run| run.len() > 1 && run[0].is_memory()) {
        let clobbers =
            |a: &Node| clause.iter().any(|b| a.scalar_writes & b.scalar_reads != 0 || b.reads(a.vector_writes[0]));
        assert!(!clause.iter().any(clobbers), "a clause cannot be replayed in {context}");
    }
}

fn check_random_programs(id: &str) {
    let mut reordered = 0;
    for seed in 0..400 {
        let (mut rng, target) = (Rng::with_seed(seed), Target::parse(id).unwrap());
        let items = random_items(&mut rng, &target);
        let code = finish(program(id, &items), &Options::default());
        let context = format!("seed {seed}: {}", text(&code));
        for _ in 0..3 {
            let path = path(&code, &mut rng);
            let original = original_path(&items, &path, target.wave);
            assert!(evaluate(&path) == evaluate(&original), "a value changes in {context}");
            if target.may_replay() {
                check_distances(&path, &context);
            }
            let results = |path: &[Node]| {
                path.iter()
                    .filter(|node| node.unit != Unit::Control)
                    .map(|node| node.instruction.defs)
                    .collect::<Vec<_>>()
            };
            reordered += usize::from(results(&path) != results(&original));
        }
    }
    assert!(reordered > 100, "only {reordered} paths had anything moved");
}

#[test]
fn filling_wait_states_keeps_values_and_distances() {
    check_random_programs("gfx942");
}

#[test]
fn pairing_keeps_values() {
    check_random_programs("gfx1100");
}
