//! Wait states on gfx942, and the dependencies that gfx11 does not track.

use gpuc_emulator::FaultKind::Hazard;
use gpuc_isa_amdgpu::{Opcode, SdwaSelect};

use crate::assemble::*;

fn add(result: u8, source: Operand) -> Instruction {
    op(VAddU32, &[v(result)], &[source, v(0)])
}

fn compare(mask: Operand) -> Instruction {
    op(VCmpEqU32, &[mask], &[v(0), v(0)])
}

fn matrix(opcode: Opcode, result: u8, factor: u8, addend: Operand) -> Instruction {
    op(opcode, &[v(result)], &[v(factor), v(factor), addend])
}

#[test]
fn each_pair_needs_exactly_its_wait_states() {
    let first_lane = op(VReadfirstlaneB32, &[s(4)], &[v(0)]).with_form(Form::E32);
    let narrow_exec = op(VCmpxEqU32, &[s(4)], &[v(0), v(0)]);
    let dpp = op(VMovB32, &[v(3)], &[v(2)]).with_form(Form::Dpp);
    let high_half = op(VMovB32, &[v(2)], &[v(0)])
        .with_form(Form::Sdwa)
        .with_modifiers(Modifiers::NONE.with_dst_select(SdwaSelect::Word1));
    let half_product = matrix(VMfmaF3216x16x16F16, 8, 0, int(0));
    let set_mode = op(SSetregB32, &[], &[s(2)]).with_modifiers(Modifiers::NONE.with_immediate(1));
    let pairs = [
        (first_lane, add(2, s(4)), 2),
        (first_lane, op(VReadlaneB32, &[s(5)], &[v(0), s(4)]), 4),
        (
            op(VReadfirstlaneB32, &[s(4)], &[OFFSET]).with_form(Form::E32),
            op(ScratchLoadDword, &[v(2)], &[OFF, s(4)]),
            5,
        ),
        (compare(Operand::VCC), op(VDivFmasF32, &[v(2)], &[v(0); 3]), 4),
        (mov(v(2), 1), op(VReadlaneB32, &[s(5)], &[v(2), int(0)]), 1),
        (mov(v(2), 1), dpp, 2),
        (narrow_exec, first_lane, 4),
        (narrow_exec, dpp, 5),
        (op(VRcpF32, &[v(2)], &[v(0)]), add(3, v(2)), 1),
        (high_half, add(3, v(2)), 1),
        (op(ScratchStoreDwordx4, &[], &[OFF, OFF, v(4)]), mov(v(5), 0), 2),
        (op(VDot4U32U8, &[v(2)], &[v(0); 3]), add(3, v(2)), 3),
        (mov(Operand::M0, 0), op(SMovrelsB32, &[s(4)], &[s(2)]), 1),
        (set_mode, set_mode, 2),
        (mov(v(0), 0), half_product, 2),
        (half_product, add(3, v(9)), 7),
        (half_product, mov(v(9), 0), 7),
        (half_product, matrix(VMfmaF3216x16x16F16, 12, 8, int(0)), 7),
        (half_product, matrix(VMfmaF3216x16x16F16, 16, 0, v(10)), 5),
        (matrix(VMfmaF3216x16x16F16, 8, 0, v(12)), mov(v(12), 0), 3),
        (matrix(VMfmaF3232x32x2F32, 8, 0, int(0)), add(3, v(8)), 18),
    ];
    for (first, second, states) in pairs {
        let nops = vec![control(SNop, 0); states];
        gfx942().needs(Hazard, &[first], [&nops[1..], &nops], &[second]);
    }
}

#[test]
fn s_nop_counts_one_more_than_its_operand_and_skipped_code_not_at_all() {
    let (k, reader) = (gfx942(), op(VCndmaskB32, &[v(2)], &[v(0), v(0), s(4)]));
    k.needs(Hazard, &[compare(s(4))], [&[control(SBranch, 1), control(SNop, 7)], &[control(SNop, 1)]], &[reader]);
}

#[test]
fn a_run_of_loads_must_keep_its_addresses() {
    gfx942().needs(Hazard, &[load(v(2))], [&[], &[control(SNop, 0)]], &[load(OFFSET)]);
}

#[test]
fn gfx1100_reads_a_transcendental_too_early() {
    let (k, before, after) = (gfx1100(""), [op(VRcpF32, &[v(2)], &[v(0)])], [add(3, v(2))]);
    k.needs(Hazard, &before, [&[control(SNop, 7)], &[control(SWaitcntDepctr, 0x0fff)]], &after);
    k.needs(Hazard, &before, [&[mov(v(4), 0); 5], &[mov(v(4), 0); 6]], &after);
}

#[test]
fn gfx1100_needs_a_vector_instruction_before_a_permute_or_a_dependent_wmma() {
    let (k, nop) = (gfx1100(""), op(VNop, &[], &[]).with_form(Form::E32));
    let permute = op(VPermlane16B32, &[v(2)], &[v(0), s(2), s(2)]);
    k.needs(Hazard, &[op(VCmpxEqU32, &[OFF], &[v(0), v(0)])], [&[nop], &[mov(v(4), 0)]], &[permute]);
    let product = |result, factor| matrix(VWmmaF3216x16x16F16, result, factor, int(0));
    k.needs(Hazard, &[product(8, 0)], [&[control(SNop, 0)], &[nop]], &[product(16, 8)]);
}

#[test]
fn a_wave64_on_gfx1100_has_hazards_of_its_own() {
    let k = gfx1100("+wavefrontsize64");
    let mask_reused = [op(VCndmaskB32, &[v(2)], &[v(0), v(0), s(4)]), mov(s(4), 0)];
    k.needs(Hazard, &mask_reused, [&[], &[control(SWaitcntDepctr, 0xfffe)]], &[op(SMovB32, &[s(6)], &[s(4)])]);
    let compared_into = [mask_reused[0], compare(s(4))];
    k.needs(
        Hazard,
        &compared_into,
        [&[control(SWaitcntDepctr, 0xfffe)], &[control(SWaitcntDepctr, 0xf1ff)]],
        &mask_reused[..1],
    );
    let across_exec = [mov(v(2), 1), op(SMovB64, &[Operand::EXEC], &[int(1)]), mov(v(3), 1)];
    k.needs(Hazard, &across_exec, [&[], &[control(SWaitcntDepctr, 0x0fff)]], &[op(VAddU32, &[v(4)], &[v(2), v(3)])]);
}
