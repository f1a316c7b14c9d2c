//! Short forms, pairs and delay hints.

use gpuc_isa_amdgpu::Modifiers;
use gpuc_isa_amdgpu::Opcode::*;
use gpuc_isa_amdgpu::Operand::{Sgpr as S, Vgpr as V};

use super::*;

#[test]
fn instructions_take_their_shortest_form() {
    let (pi, vcc) = (constant(0x4049_0fdb), Operand::VCC);
    let cases = [
        (op(VSubF32, &[V(0)], &[V(1), S(2)]), "v_subrev_f32_e32 v0, s2, v1"),
        (op(VLshlrevB32, &[V(0)], &[V(1), S(2)]), "v_lshlrev_b32_e64 v0, v1, s2"),
        (op(VCmpLtF32, &[vcc], &[V(1), pi]), "v_cmp_gt_f32_e32 vcc, 0x40490fdb, v1"),
        (op(VCmpLtF32, &[S(0)], &[V(1), V(2)]), "v_cmp_lt_f32_e64 s[0:1], v1, v2"),
        (op(VAddcCoU32, &[V(0), vcc], &[V(1), constant(0), vcc]), "v_addc_co_u32_e32 v0, vcc, 0, v1, vcc"),
        (op(VFmaF32, &[V(0)], &[V(1), pi, V(0)]), "v_fmac_f32_e32 v0, 0x40490fdb, v1"),
        (op(VFmaF32, &[V(0)], &[V(1), constant(0), pi]), "v_fmaak_f32 v0, 0, v1, 0x40490fdb"),
        (op(VFmaF32, &[V(0)], &[pi, V(1), V(2)]), "v_fmamk_f32 v0, v1, 0x40490fdb, v2"),
        (op(VFmaF64, &[V(0)], &[V(2), S(2), V(0)]), "v_fmac_f64_e32 v[0:1], s[2:3], v[2:3]"),
        (op(VFmaF16, &[V(0)], &[V(1), V(2), V(0)]), "v_fma_f16 v0, v1, v2, v0"),
        (op(VMovB32, &[V(0)], &[constant(1 << 31)]), "v_bfrev_b32_e32 v0, 1"),
        (op(VMovB32, &[V(0)], &[V(0)]), ""),
        (op(SMovB32, &[S(0)], &[constant(-100i32 as u32)]), "s_movk_i32 s0, 0xff9c"),
        (op(SMovB32, &[S(0)], &[constant(0x8000)]), "s_mov_b32 s0, 0x8000"),
        (op(SAddI32, &[S(0)], &[constant(100), S(0)]), "s_addk_i32 s0, 0x64"),
        (op(SAddU32, &[S(0)], &[S(0), constant(100)]), "s_add_u32 s0, s0, 0x64"),
        (op(SCmpLtU32, &[], &[constant(0xffff), S(0)]), "s_cmpk_gt_u32 s0, 0xffff"),
        (op(SCmpLtI32, &[], &[S(0), constant(0xffff)]), "s_cmp_lt_i32 s0, 0xffff"),
    ];
    cases.into_iter().for_each(|(item, expected)| check("gfx942", &[item], expected));
}

#[test]
fn modifiers_keep_the_long_form_unless_they_fold() {
    let add = |opcode, uses: &[Operand], modifiers| {
        [Instruction::new(opcode, &[V(0)], uses).with_modifiers(modifiers).into()]
    };
    let (neg, high) = (Modifiers::NONE.with_neg(2), Modifiers::NONE.with_op_sel(1));
    check("gfx942", &add(VAddF32, &[V(1), V(2)], neg), "v_add_f32_e64 v0, v1, -v2");
    check("gfx942", &add(VAddF32, &[V(1), constant(2f32.to_bits())], neg), "v_add_f32_e32 v0, -2.0, v1");
    check("gfx942", &add(VAddF32, &[V(1), constant(0)], neg), "v_add_f32_e64 v0, v1, neg(0)");
    check("gfx1100", &add(VAddF16, &[V(1), S(2)], high), "v_add_f16_e32 v0.l, s2, v1.h");
    check("gfx1100", &add(VAddF16, &[V(128), V(2)], high), "v_add_f16_e64 v0.l, v128.h, v2.l");
}

#[test]
fn independent_instructions_pair_in_wave32() {
    let (add, scalar) = (op(VAddU32, &[V(0)], &[V(4), V(5)]), op(SMovB32, &[S(0)], &[S(1)]));
    let pair = "v_dual_mul_f32 v1, v8, v9 :: v_dual_add_nc_u32 v0, v5, v4 / s_mov_b32 s0, s1";
    let items = [add, scalar, op(VMulF32, &[V(1)], &[V(8), V(9)])];
    check("gfx1100", &items, pair);
    let pairs = |target, items: &[Item]| text(&finished(target, items)).contains("::");
    assert!(!pairs("gfx1100 +wavefrontsize64", &items));
    assert!(!pairs("gfx1100", &[add, op(VMulF32, &[V(2)], &[V(9), V(10)])]), "the results share a bank");
    assert!(!pairs("gfx1100", &[add, op(VMulF32, &[V(1)], &[V(9), V(0)])]), "the second reads the first");
    assert!(!pairs("gfx1100", &[add, scalar, op(VMulF32, &[V(1)], &[S(0), V(10)])]), "it cannot move up");
}

#[test]
fn one_delay_hint_serves_two_instructions() {
    let items = [
        op(VNotB32, &[V(0)], &[V(1)]),
        op(VRcpF32, &[V(1)], &[V(0)]),
        op(VNotB32, &[V(2)], &[V(3)]),
        op(VNotB32, &[V(2)], &[V(2)]),
    ];
    let hint = "s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(VALU_DEP_1)";
    let rest = "v_rcp_f32_e32 v1, v0 / v_not_b32_e32 v2, v3 / v_not_b32_e32 v2, v2";
    check("gfx1100", &items, &format!("v_not_b32_e32 v0, v1 / {hint} / {rest}"));
}
