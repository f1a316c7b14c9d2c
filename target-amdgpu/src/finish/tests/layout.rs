use std::collections::HashMap;

use fastrand::Rng;
use gpuc_isa_amdgpu::Opcode::*;
use gpuc_isa_amdgpu::Operand::*;
use gpuc_isa_amdgpu::{Properties, decode};

use super::*;
use crate::finish::RelocationKind;

fn mark(number: u32) -> Item {
    op(SMovB32, &[Sgpr(0)], &[constant(number)])
}

#[test]
fn a_branch_round_a_jump_is_inverted() {
    let items = [branch(SCbranchExecz, 0), branch(SBranch, 1), label(0), mark(1), label(1), mark(2)];
    check("gfx942", &items, "s_cbranch_execnz L2 / s_mov_b32 s0, 1 / L2: / s_mov_b32 s0, 2");
}

#[test]
fn empty_and_unreachable_blocks_go() {
    let items =
        [branch(SCbranchExecz, 0), branch(SBranch, 1), mark(1), label(0), branch(SBranch, 1), label(1), mark(2)];
    check("gfx942", &items, "s_mov_b32 s0, 2");
}

#[test]
fn a_cycle_of_empty_blocks_stays_endless() {
    check("gfx942", &[label(0), branch(SBranch, 1), label(1), branch(SBranch, 0)], "L0: / s_branch L0");
}

#[test]
fn each_instruction_keeps_its_origin() {
    let mut program = program("gfx942", &[label(4)]);
    for (number, offset) in [(5, 10), (6, 10), (7, 20)] {
        program.locate(gpuc_frontend::Position::at(offset));
        program.push(&Instruction::new(SMovB32, &[Sgpr(0)], &[constant(number)]));
        program.label(Label(number));
    }
    let code = finish(program, &Options::default());
    let labels: Vec<_> = code.assembly_lines("L", |symbol| symbol).iter().map(|line| line.0.label.unwrap().0).collect();
    assert_eq!(labels, [4, 5, 6, 7]);
    assert_eq!(code.positions().map(|(at, from)| (at, from.to_bits())).collect::<Vec<_>>(), [(0, 10), (8, 20)]);
}

#[test]
fn an_address_counts_from_the_program_counter() {
    let code = finished("gfx942", &[mark(1), Item::Address { sgpr: 2, symbol: 7, addend: -8 }]);
    let lines = "s_getpc_b64 s[2:3] / s_add_u32 s2, s2, symbol7@rel32@lo-4 / s_addc_u32 s3, s3, symbol7@rel32@hi+4";
    assert_eq!(text(&code), format!("s_mov_b32 s0, 1 / {lines}"));
    let places: Vec<_> = code.relocations.iter().map(|relocation| (relocation.offset, relocation.kind)).collect();
    assert_eq!(places, [(12, RelocationKind::RelativeLow), (20, RelocationKind::RelativeHigh)]);
}

#[test]
fn an_imported_address_is_loaded() {
    let mut program = program("gfx942", &[]);
    program.imports.insert(7);
    program.address(2, 7, -8);
    let entry = "s_add_u32 s2, s2, symbol7@gotpcrel32@lo+4 / s_addc_u32 s3, s3, symbol7@gotpcrel32@hi+12";
    let sum =
        "s_load_dwordx2 s[2:3], s[2:3], 0x0 / s_waitcnt lgkmcnt(0) / s_add_u32 s2, s2, -8 / s_addc_u32 s3, s3, -1";
    assert_eq!(text(&finish(program, &Options::default())), format!("s_getpc_b64 s[2:3] / {entry} / {sum}"));
}

#[test]
fn the_verifier_refuses_illegal_operands_and_scc_across_a_branch() {
    let reason = |items: &[Item]| finish(program("gfx942", items), &Options::default()).verify().unwrap_err().reason;
    assert!(reason(&[op(VAddF32, &[Vgpr(0)], &[Sgpr(0), Sgpr(1)])]).contains("too many scalar"));
    let compare = op(SCmpEqU32, &[], &[Sgpr(0), Sgpr(1)]);
    assert!(reason(&[compare, label(0), mark(1), branch(SCbranchScc1, 0)]).contains("SCC"));
}

const STEPS: usize = 40;

/// Whether exec is empty after so many marks. It changes only there, like a register.
fn is_taken(opcode: Opcode, marks: &[u32], seed: u64) -> bool {
    opcode == SBranch || Rng::with_seed(seed ^ marks.len() as u64).bool() == (opcode == SCbranchExecz)
}

/// The first marks that the items pass.
fn walk_items(items: &[Item], seed: u64) -> Vec<u32> {
    let labels: HashMap<_, _> = items
        .iter()
        .zip(0..)
        .filter_map(|(item, at)| if let Item::Label(label) = item { Some((label.0, at)) } else { Option::None })
        .collect();
    let (mut marks, mut at) = (Vec::new(), 0);
    for _ in 0..STEPS * items.len() {
        match items.get(at) {
            Some(&Item::Branch { opcode, target }) if is_taken(opcode, &marks, seed) => at = labels[&target.0],
            Some(Item::Instruction(end)) if end.opcode == SEndpgm => break,
            Some(Item::Instruction(mark)) => marks.extend(mark.literal()),
            _ => {}
        }
        at += 1;
    }
    marks.truncate(STEPS);
    marks
}

/// The first marks that the bytes pass.
fn walk_bytes(code: &Code, range: u16, seed: u64) -> Vec<u32> {
    let (mut marks, mut at, mut far) = (Vec::new(), 0, 0);
    for _ in 0..STEPS * code.instruction_count {
        let decoded = decode(&code.bytes[at..], &code.target).unwrap();
        let (instruction, immediate) = (decoded.instruction, decoded.instruction.modifiers.immediate() as i16);
        at += decoded.size;
        match instruction.opcode {
            SEndpgm => break,
            SMovB32 => marks.extend(instruction.literal()),
            SGetpcB64 => far = at as u64,
            SAddU32 => far += u64::from(instruction.literal().unwrap()),
            SAddcU32 if instruction.uses[1] != constant(0) => far = far.wrapping_add(u64::MAX << 32),
            SSetpcB64 => at = far as usize,
            opcode if opcode.has(Properties::BRANCHES) && is_taken(opcode, &marks, seed) => {
                assert!(immediate.unsigned_abs() <= range);
                at = at.strict_add_signed(4 * isize::from(immediate));
            }
            _ => {}
        }
    }
    marks.truncate(STEPS);
    marks
}

#[test]
fn random_branches_keep_their_paths_at_any_range() {
    let mut with_long_branches = 0;
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let labels = rng.u32(1..24);
        let mut items = Vec::new();
        for number in 0..labels {
            items.push(label(number));
            items.extend((0..rng.u32(..3)).map(|_| mark(rng.u32(0x1_0000..0x100_0000) | 1)));
            let exits = [SCbranchExecz, SCbranchExecnz, SBranch].map(|opcode| branch(opcode, rng.u32(..labels)));
            items.extend(exits.into_iter().filter(|_| rng.u8(..3) == 0));
            items.extend((rng.u8(..20) == 0).then(|| op(SEndpgm, &[], &[])));
        }
        let target = ["gfx942", "gfx1100", "gfx1100 +wavefrontsize64"][seed as usize % 3];
        let options = Options { branch_range: rng.u16(10..60) };
        let code = finish(program(target, &items), &options);
        code.verify().unwrap();
        for choices in (0..4).map(|choices| choices << 32) {
            assert_eq!(walk_bytes(&code, options.branch_range, choices), walk_items(&items, choices), "seed {seed}");
        }
        let is_long = code.instructions().any(|instruction| instruction.opcode == SSetpcB64);
        assert_eq!(code.registers.sgprs == u32::from(SCRATCH_PAIR) + 2, is_long);
        with_long_branches += usize::from(is_long);
    }
    assert!(with_long_branches > 20, "{with_long_branches}");
}

#[test]
fn a_branch_is_long_only_beyond_the_real_range() {
    for (dwords, is_long) in [(32767, false), (32768, true)] {
        let items = [vec![branch(SCbranchExecz, 0)], vec![mark(1); dwords], vec![label(0), mark(2)]].concat();
        assert_eq!(text(&finished("gfx942", &items)).contains("s_setpc_b64 s[40:41]"), is_long);
    }
}
