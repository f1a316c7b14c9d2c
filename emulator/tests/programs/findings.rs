//! The rules that llc's objects break too, which stop only a strict run.

use gpuc_emulator::CodeObject;
use gpuc_emulator::FaultKind::{Hazard, Misaligned};
use gpuc_isa_amdgpu::{SdwaSelect, ValueType};

use crate::assemble::*;

/// `wrong` has one finding, which is a strict run's fault, and `right` has none.
#[track_caller]
fn check(k: &Kernel, wrong: &[Instruction], right: &[Instruction]) {
    let strictly = |body| CodeObject::load(&k.object(body)).unwrap().strict().run("k", k.launch());
    let findings = k.clone().with_waves(2).run(wrong).unwrap().findings;
    assert_eq!(findings.iter().map(|finding| finding.kind).collect::<Vec<_>>(), [Hazard]);
    assert_eq!(strictly(wrong).unwrap_err().fault(), findings.first());
    assert_eq!(strictly(right).unwrap().findings, []);
}

#[track_caller]
fn check_wait_states(first: Instruction, second: Instruction, states: usize) {
    let padded = |states| [vec![first], vec![control(SNop, 0); states], vec![second]].concat();
    check(&gfx942(), &padded(states - 1), &padded(states));
}

#[test]
fn dual_issue() {
    let pair = |opcode, sources: &[Operand]| {
        [
            op(VAddF32, &[v(8)], &[v(0), v(4)]).with_form(Form::DualX),
            op(opcode, &[v(9)], sources).with_form(Form::DualY),
        ]
    };
    let k = gfx1100("");
    check(&k, &pair(VAddF32, &[v(2), v(1)]), &pair(VAddF32, &[v(3), v(1)]));
    check(&k, &pair(VAddF32, &[v(1), v(2)]), &pair(VAddF32, &[s(2), v(1)]));
    check(&k, &pair(VCndmaskB32, &[s(2), v(1), Operand::VCC]), &pair(VCndmaskB32, &[int(1), v(1), Operand::VCC]));
}

#[test]
fn operands_in_the_wrong_place() {
    let compare = |source| [op(VCmpEqU32, &[s(4)], &[source, v(0)])];
    check(&gfx1100("+wavefrontsize64"), &compare(s(4)), &compare(s(5)));
    let shift = |amount| [op(VLshrrevB64, &[v(2)], &[v(amount), v(0)])];
    check(&gfx942(), &shift(31), &shift(23));
    let dot = |factor| [op(VDot2F16F16, &[v(2)], &[factor, v(0), v(0)])];
    check(&gfx1100(""), &dot(Operand::constant(0x3c00, ValueType::PackedF16).unwrap()), &dot(s(2)));
    let widen = op(VCvtF32Fp8, &[v(2)], &[v(0)]);
    let whole = Modifiers::NONE.with_dst_select(SdwaSelect::Dword);
    check(&gfx942(), &[widen.with_form(Form::E32)], &[widen.with_form(Form::Sdwa).with_modifiers(whole)]);
}

#[test]
fn constants_beside_a_scalar_scratch_address() {
    let load = |base, offset| [mov(s(4), base), at(offset, op(ScratchLoadDwordx2, &[v(2)], &[OFF, s(4)]))];
    check(&gfx942(), &load(8, -8), &load(4, 4));
    check(&gfx1100(""), &load(4, 4), &load(8, -8));
}

#[test]
fn scalar_loads() {
    let load = |offset| [at(offset, op(SLoadDwordx2, &[BUFFER], &[BUFFER]))];
    check(&gfx942(), &load(4), &load(8));
    let parts = |register, constant| [mov(s(4), register), at(constant, op(SLoadDword, &[s(5)], &[BUFFER, s(4)]))];
    gfx942().needs(Misaligned, &[], [&parts(2, 2), &parts(4, 4)], &[]);
}

#[test]
fn wait_states_that_llc_leaves_out() {
    let product = |opcode, first| op(opcode, &[v(first)], &[v(0), v(0), v(first)]);
    let half = product(VMfmaF3216x16x16F16, 8);
    check_wait_states(half, product(VMfmaF3216x16x4F32, 8), 5);
    check_wait_states(product(VMfmaF3216x16x4F32, 8), half, 8);
    check_wait_states(product(VMfmaF3232x32x2F32, 4), half, 16);
    check_wait_states(op(VDot4U32U8, &[v(8)], &[v(0); 3]), half, 3);
    let low = op(VCvtPkFp8F32, &[v(2)], &[v(0), v(0)]);
    check_wait_states(low, low.with_modifiers(Modifiers::NONE.with_op_sel(8)), 1);
    check_wait_states(op(ScratchStoreDwordx4, &[], &[OFF, OFF, v(4)]), op(DsReadB32, &[v(5)], &[OFFSET]), 1);
}

#[test]
fn the_halves_of_a_pair_share_a_source_only_on_gfx12() {
    let pair = [
        op(VAddF32, &[v(8)], &[int(0), v(0)]).with_form(Form::DualX),
        op(VAddU32, &[v(9)], &[int(1), v(0)]).with_form(Form::DualY),
    ];
    gfx1100("").faults(gpuc_emulator::FaultKind::IllegalInstruction, &pair);
    gfx1201().words(&pair);
}
