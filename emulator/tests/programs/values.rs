//! What instructions compute, where compiled code seldom shows it.

use gpuc_isa_amdgpu::{Opcode, SdwaSelect, SdwaUnused};

use crate::assemble::*;

/// Runs an instruction on `v2`, `v3` and `v4`, into `v5`, which starts as 0x1234_5678.
#[track_caller]
fn compute(k: &Kernel, opcode: Opcode, form: Form, modifiers: Modifiers, sources: &[u32]) -> u32 {
    let registers = [v(2), v(3), v(4)];
    let mut body: Vec<_> = registers.into_iter().zip(sources).map(|(register, &bits)| mov(register, bits)).collect();
    let instruction = op(opcode, &[v(5)], &registers[..sources.len()]).with_form(form).with_modifiers(modifiers);
    body.extend([mov(v(5), 0x1234_5678), instruction, control(SNop, 3), store(v(5))]);
    k.words(&body)[0]
}

const fn real(value: f32) -> u32 {
    value.to_bits()
}

#[test]
fn edge_values() {
    const NONE: Modifiers = Modifiers::NONE;
    let (clamp, packed) = (NONE.with_clamp(true), NONE.with_op_sel_hi(3));
    let cases: &[(Opcode, Modifiers, &[u32], u32)] = &[
        (VCvtI32F32, NONE, &[real(-3e9)], 0x8000_0000),
        (VCvtU32F32, NONE, &[real(f32::NAN)], 0),
        (VCvtF32Ubyte2, NONE, &[0x00ff_0000], real(255.0)),
        (VCvtPkrtzF16F32, NONE, &[real(1e9), real(-1.0009)], 0xbc00_7bff),
        (VCvtPkU16U32, NONE, &[0x1_0000, 7], 0x0007_ffff),
        (VCvtPkFp8F32, NONE.with_op_sel(8), &[real(1.0), real(-240.0)], 0xff40_5678),
        (VFractF32, NONE, &[real(-1e-20)], 0x3f7f_ffff),
        (VMinF32, NONE, &[real(0.0), real(-0.0)], real(-0.0)),
        (VMaxF32, NONE, &[real(f32::NAN), real(2.0)], real(2.0)),
        (VMaxF32, NONE, &[0x7f80_0001, real(2.0)], 0x7fc0_0001),
        (VMulLegacyF32, NONE, &[real(f32::INFINITY), 0], 0),
        (VRcpF32, NONE, &[1], real(f32::INFINITY)),
        (VSinF32, NONE, &[real(0.75)], real(-1.0)),
        (VAddF32, clamp.with_neg(1).with_abs(1), &[real(-3.0), real(1.0)], 0),
        (VAddF16, NONE, &[0xffff_3c00, 0x3c00], 0x4000),
        (VFmaF16, NONE.with_op_sel(9), &[0x4000_0000, 0x4000, 0x3c00], 0x4500_5678),
        (VFmaMixloF16, NONE.with_op_sel_hi(1).with_op_sel(1), &[0x4000_0000, real(2.0), real(1.0)], 0x1234_4500),
        (VPkAddF16, NONE.with_op_sel(1).with_op_sel_hi(2).with_neg_hi(2), &[0x4400_4000, 0x3c00_3c00], 0x3c00_4500),
        (VPkSubU16, packed.with_clamp(true), &[0x0005_0001, 0x0002_0002], 0x0003_0000),
        (VAddI32, clamp, &[0x7fff_ffff, 1], 0x7fff_ffff),
        (VMulHiI32I24, NONE, &[0x0080_0000, 0x007f_ffff], 0xffff_c000),
        (VBfeI32, NONE, &[0x8000_0000, 28, 8], 0xffff_fff8),
        (VFfbhI32, NONE, &[0xffff_0000], 16),
        (VFfblB32, NONE, &[0], u32::MAX),
        (VPermB32, NONE, &[0x8877_6655, 0x4433_2211, 0x0b0c_0d04], 0xff00_ff55),
        (VDot4I32I8, NONE, &[0xff02_0304, 0x0501_0101, 10], 14),
        (VMsadU8, NONE, &[0x0a0a_0a0a, 0x0001_0f00, 100], 114),
    ];
    for &(opcode, modifiers, sources, expected) in cases {
        assert_eq!(compute(&gfx942(), opcode, Form::General, modifiers, sources), expected, "{opcode:?}");
    }
}

#[test]
fn parts_of_registers() {
    let selects = Modifiers::NONE
        .with_src0_select(SdwaSelect::Byte3)
        .with_sext(1)
        .with_src1_select(SdwaSelect::Word1)
        .with_dst_select(SdwaSelect::Byte1);
    for (unused, expected) in
        [(SdwaUnused::Pad, 0xf200), (SdwaUnused::SignExtend, 0xffff_f200), (SdwaUnused::Preserve, 0x1234_f278)]
    {
        assert_eq!(
            compute(&gfx942(), VAddU32, Form::Sdwa, selects.with_dst_unused(unused), &[0xf000_0000, 0x0002_0000]),
            expected
        );
    }
    assert_eq!(
        compute(&gfx1100(""), VAddF16, Form::E32, Modifiers::NONE.with_op_sel(9), &[0x3c00_0000, 0x3c00]),
        0x4000_5678
    );
}

#[test]
fn the_descriptor_sets_the_float_mode() {
    let sum = |field, value, sources: [u32; 2]| {
        let mut k = gfx942();
        k.descriptor.set(field, value);
        compute(&k, VAddF32, Form::General, Modifiers::NONE, &sources)
    };
    assert_eq!([3, 0].map(|mode| sum(Field::DENORM_MODE_32, mode, [1, 1])), [2, 0]);
    let roundings = [0, 1, 2, 3].map(|mode| sum(Field::ROUND_MODE_32, mode, [real(1.0), real(-1e-30)]));
    assert_eq!(roundings, [real(1.0), real(1.0), real(1.0) - 1, real(1.0) - 1]);
}

#[test]
fn division_is_flagged_for_zeros_and_wherever_it_may_underflow() {
    let k = gfx1100("");
    let scaled = |numerator: f32, denominator: f32| {
        let scale = op(VDivScaleF32, &[v(4), s(4)], &[v(2), v(3), v(2)]);
        let flag = op(VCndmaskB32, &[v(5)], &[int(0), int(1), s(4)]);
        let body = [mov(v(2), real(numerator)), mov(v(3), real(denominator)), scale, flag];
        let words = k.words(&[&body[..], &[store(v(4)), at(128, store(v(5)))]].concat());
        (f32::from_bits(words[0]) / numerator, words[32])
    };
    assert!(matches!([scaled(0.0, 3.0), scaled(3.0, 0.0)], [(a, 1), (b, 1)] if a.is_nan() && b.is_nan()));
    let (least, up) = (f32::MIN_POSITIVE, 2f32.powi(64));
    assert_eq!([scaled(6.0 * least, 4.0), scaled(8.0 * least, 4.0), scaled(3.0, 4.0)], [(up, 1), (up, 0), (1.0, 0)]);
}

#[test]
fn a_seed_moves_an_inexact_reciprocal_either_way() {
    let results = |value: f32| {
        let reciprocal =
            |seed| compute(&Kernel { seed, ..gfx942() }, VRcpF32, Form::General, Modifiers::NONE, &[real(value)]);
        (0..16).map(reciprocal).collect::<std::collections::BTreeSet<_>>()
    };
    assert_eq!(results(3.0), [0x3eaa_aaaa, 0x3eaa_aaab].into());
    assert_eq!(results(2f32.next_down()), [real(0.5) + 1].into());
    assert_eq!(results(4.0), [real(0.25)].into());
}

#[test]
fn values_move_between_lanes() {
    let k = gfx942();
    let moved = |instruction| k.words(&[mov(v(2), 99), control(SNop, 1), instruction, k.wait_for_all(), store(v(2))]);
    let dpp = |control, reads_zero| {
        let modifiers = Modifiers::NONE
            .with_dpp_control(control)
            .with_row_mask(0b0111)
            .with_bank_mask(15)
            .with_bound_control(reads_zero);
        let words = moved(op(VMovB32, &[v(2)], &[v(0)]).with_form(Form::Dpp).with_modifiers(modifiers));
        [1, 16, 18, 47, 50].map(|lane| words[lane])
    };
    assert_eq!(dpp(0x112, false), [99, 99, 16, 45, 99], "row_shr:2");
    assert_eq!(dpp(0x101, true), [2, 17, 19, 0, 99], "row_shl:1");
    assert_eq!(dpp(0x121, false), [0, 31, 17, 46, 99], "row_ror:1");
    assert_eq!(dpp(0x142, false), [99, 15, 15, 31, 99], "row_bcast:15");
    assert_eq!(moved(at(8, op(DsBpermuteB32, &[v(2)], &[OFFSET, v(0)])))[61..64], [63, 0, 1]);
    assert_eq!(moved(at(8, op(DsPermuteB32, &[v(2)], &[OFFSET, v(0)])))[..3], [62, 63, 0]);
    assert_eq!(moved(at(0x041f, op(DsSwizzleB32, &[v(2)], &[v(0)])))[32..36], [33, 32, 35, 34]);
}

#[test]
fn preloaded_arguments_skip_the_prologue() {
    let mut k = gfx942();
    k.descriptor.set(Field::KERNARG_PRELOAD_LENGTH, 2);
    k.descriptor.set(Field::USER_SGPR_COUNT, 4);
    // With the 24 bytes of the usual prologue, these fill 256.
    let skipped = [control(STrap, 2); 58];
    let body = [op(VLshlrevB32, &[OFFSET], &[int(2), v(0)]), store(OFFSET)];
    assert_eq!(k.words(&[&skipped[..], &body].concat())[..3], [0, 4, 8]);
}
