//! The rules that llc 22 does not keep, so that comparing with it would not show them.

use gpuc_isa_amdgpu::Opcode::*;
use gpuc_isa_amdgpu::Operand::{Sgpr as S, Vgpr as V};
use gpuc_isa_amdgpu::{Form, Modifiers};

use super::*;

fn nops(items: &[Item]) -> u16 {
    let code = finished("gfx942:xnack-", items);
    code.instructions().filter(|nop| nop.opcode == SNop).map(|nop| nop.modifiers.immediate() + 1).sum()
}

#[test]
fn a_pair_has_sources_of_both_parities_and_one_scalar_in_each_half() {
    let pairs = |target, second| {
        finished(target, &[op(VSubF32, &[V(10)], &[V(0), V(2)]), second])
            .instructions()
            .any(|it| it.form == Form::DualX)
    };
    for target in ["gfx1100", "gfx1151"] {
        let add = |a, b| op(VAddF32, &[V(11)], &[V(a), V(b)]);
        assert_eq!([add(1, 3), add(2, 3), add(1, 4)].map(|second| pairs(target, second)), [true, false, false]);
        let select = |source| op(VCndmaskB32, &[V(11)], &[source, V(3), Operand::VCC]);
        assert_eq!([V(1), S(0)].map(|source| pairs(target, select(source))), [true, false]);
    }
}

#[test]
fn a_mask_of_two_passes_spares_the_sources() {
    let wave64 = "gfx1100 +wavefrontsize64";
    let starts = |target, item, start| assert!(text(&finished(target, &[item])).starts_with(start), "{start}");
    starts(wave64, op(VCmpLtU32, &[S(2)], &[S(2), V(0)]), "s_mov_b32 s40, s2 / ");
    starts(wave64, op(VCmpLtU64, &[S(2)], &[S(2), V(0)]), "s_mov_b64 s[40:41], s[2:3] / ");
    starts(wave64, op(VCmpLtU32, &[S(2)], &[S(3), V(0)]), "v_cmp");
    starts(wave64, op(VAddcCoU32, &[V(0), S(2)], &[V(0), V(1), S(2)]), "v_add");
    starts("gfx1100", op(VCmpLtU32, &[S(2)], &[S(2), V(0)]), "v_cmp");
}

#[test]
fn the_amount_of_a_wide_shift_leaves_the_last_register() {
    let shift = |result, source| op(VLshlrevB64, &[V(result)], &[V(7), V(source)]);
    check("gfx942", &[shift(0, 2)], "v_swap_b32 v7, v5 / v_lshlrev_b64 v[0:1], v5, v[2:3] / v_swap_b32 v7, v5");
    let swaps = "v_swap_b32 v6, v0 / v_swap_b32 v7, v1";
    check("gfx942", &[shift(6, 6)], &format!("{swaps} / v_lshlrev_b64 v[0:1], v1, v[0:1] / {swaps}"));
    check("gfx942", &[shift(8, 2)], "v_lshlrev_b64 v[8:9], v7, v[2:3]");
}

#[test]
fn only_a_chain_of_one_opcode_forwards_its_addend() {
    let product = |opcode, first| op(opcode, &[V(first)], &[V(40), V(40), V(first)]);
    let [half, single] = [VMfmaF3216x16x16F16, VMfmaF3216x16x4F32].map(|opcode| product(opcode, 0));
    assert_eq!([[half, half], [single, single], [half, single], [single, half]].map(|pair| nops(&pair)), [0, 0, 5, 8]);
    assert_eq!(nops(&[product(VMfmaF3232x32x2F32, 0), product(VMfmaF3216x16x16F16, 4)]), 16);
}

#[test]
fn parts_of_an_fp8_word_and_the_data_of_a_wide_store_take_a_wait_state() {
    let low = Instruction::new(VCvtPkFp8F32, &[V(0)], &[V(1), V(2)]);
    assert_eq!(nops(&[low.into(), low.with_modifiers(Modifiers::NONE.with_op_sel(8)).into()]), 1);
    let store = op(GlobalStoreDwordx4, &[], &[V(8), S(0), V(0)]);
    assert_eq!([3, 4].map(|result| nops(&[store, op(DsReadB32, &[V(result)], &[V(8)])])), [1, 0]);
}
