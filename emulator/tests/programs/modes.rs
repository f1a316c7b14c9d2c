//! The MODE register as a kernel sets it, and messages.

use gpuc_emulator::FaultKind::{Hazard, Undefined, Unsupported};
use gpuc_isa_amdgpu::Opcode;

use crate::assemble::*;

fn field(first: u16, width: u16) -> Modifiers {
    Modifiers::NONE.with_immediate(1 | first << 6 | (width - 1) << 11)
}

fn set(first: u16, width: u16, value: u32) -> Instruction {
    op(SSetregImm32B32, &[], &[Operand::Literal(value)]).with_modifiers(field(first, width))
}

/// Each source and the result have a pair of registers, of which a narrow operation uses the first.
fn compute(mode: Instruction, opcode: Opcode, sources: &[u64]) -> u64 {
    let (mut body, registers) = (vec![mode, mov(v(8), 0), mov(v(9), 0)], [v(2), v(4), v(6)]);
    for (register, &bits) in registers.into_iter().zip(sources) {
        body.extend([mov(register, bits as u32), mov(register.advance(1), (bits >> 32) as u32)]);
    }
    body.extend([
        op(opcode, &[v(8)], &registers[..sources.len()]),
        control(SNop, 3),
        store(v(8)),
        at(256, store(v(9))),
    ]);
    let words = gfx942().words(&body);
    u64::from(words[64]) << 32 | u64::from(words[0])
}

fn single(value: f32) -> u64 {
    value.to_bits().into()
}

#[test]
fn a_field_reads_back_and_leaves_the_others() {
    for k in [gfx942(), gfx1100("")] {
        let from_register = op(SSetregB32, &[], &[s(4)]).with_modifiers(field(2, 2));
        let get = op(SGetregB32, &[s(5)], &[]).with_modifiers(field(0, 8));
        let (nop, copy) = (control(SNop, 1), op(VMovB32, &[v(2)], &[s(5)]));
        assert_eq!(
            k.words(&[set(0, 8, 0x51), mov(s(4), 0xfe), nop, from_register, nop, get, copy, store(v(2))])[0],
            0x59
        );
    }
    gfx942().faults(Unsupported, &[set(28, 1, 1)]);
}

#[test]
fn overflow_saturates_on_request() {
    let both = |opcode, sources: &[u64]| [0, 1].map(|bit| compute(set(23, 1, bit), opcode, sources));
    assert_eq!(both(VCvtF16F32, &[single(-1e9)]), [0xfc00, 0xfbff]);
    assert_eq!(both(VCvtF16F32, &[single(f32::INFINITY)]), [0x7c00; 2]);
    assert_eq!(both(VMulF16, &[0x7000, 0x7000]), [0x7c00, 0x7bff]);
    assert_eq!(both(VCvtPkFp8F32, &[single(1e3), single(f32::NEG_INFINITY)]), [0x8080, 0xff7f]);
    assert_eq!(both(VCvtPkBf8F32, &[single(1e9), single(f32::NAN)]), [0x8080, 0x807f]);
}

#[test]
fn sources_and_results_are_flushed_apart() {
    let products = |sources: &[u64]| [0, 1, 2, 3].map(|mode| compute(set(4, 2, mode), VMulF32, sources));
    assert_eq!(products(&[0x40_0000, single(2.0)]), [0, 0x80_0000, 0, 0x80_0000]);
    assert_eq!(products(&[0x80_0000, single(0.5)]), [0, 0, 0x40_0000, 0x40_0000]);
}

#[test]
fn results_are_rounded_in_each_direction() {
    // How far the results of rounding up, down and toward zero lie from the nearest.
    let steps = |first, opcode, sources: &[u64]| {
        let [nearest, others @ ..] = [0, 1, 2, 3].map(|mode| compute(set(first, 2, mode), opcode, sources));
        others.map(|bits| bits.wrapping_sub(nearest) as i64)
    };
    let [one, tiny, above] = [1.0, 1e-300, 1f64.next_up()].map(f64::to_bits);
    assert_eq!(steps(2, VAddF64, &[one, tiny]), [1, 0, 0]);
    assert_eq!(steps(2, VMulF64, &[above, above | 1 << 63]), [0, 1, 0]);
    assert_eq!(steps(2, VFmaF64, &[tiny, tiny | 1 << 63, one]), [0, -1, -1]);
    assert_eq!(steps(2, VLdexpF64, &[one, (-2000i32).cast_unsigned().into()]), [1, 0, 0]);
    assert_eq!(steps(2, VCvtF32F64, &[above]), [1, 0, 0]);
    assert_eq!(steps(2, VCvtF16F32, &[single(1.0001)]), [1, 0, 0]);
    assert_eq!(steps(0, VCvtF32U32, &[u32::MAX.into()]), [0, -1, -1]);
    gfx942().faults(Unsupported, &[set(2, 2, 1), op(VFractF64, &[v(2)], &[v(0)])]);
}

#[test]
fn an_interrupt_carries_m0() {
    let (k, send, fill) = (gfx942(), control(SSendmsg, 1), mov(Operand::M0, 7));
    k.faults(Undefined, &[send]);
    k.needs(Hazard, &[fill], [&[], &[control(SNop, 0)]], &[send]);
    gfx1100("").needs(Undefined, &[], [&[], &[fill]], &[send]);
}
