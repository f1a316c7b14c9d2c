//! The findings that one instruction, or one dual-issue pair, shows by itself. [`Errata`] names their sources.

use gpuc_isa_amdgpu::{Errata, Form, Format, Instruction, Opcode, Operand, Properties, ValueType, WaveSize};

use crate::FaultKind;
use crate::error::Trouble;
use crate::program::{Access, Program};

type Rule = fn(&Instruction, &Program) -> bool;

const RULES: [(Errata, Rule, &str); 7] = [
    (Errata::ALIGNED_BARE_SCRATCH, has_unaligned_address, "an unaligned constant as the whole of a scratch address"),
    (Errata::NEGATIVE_SCRATCH_OFFSET, has_negative_offset, "a negative constant beside a scalar scratch address"),
    (Errata::ALIGNED_SCRATCH_OFFSET, has_unaligned_offset, "an unaligned constant beside a scalar scratch address"),
    (Errata::SHIFT64_LAST_REGISTER, shifts_by_last_register, "the amount is in the wave's last vector register"),
    (Errata::FP8_NEEDS_SDWA, widens_without_sdwa, "an 8-bit float is widened only in the SDWA form"),
    (Errata::DOT2_INLINE_FACTOR, has_inline_factor, "an inline factor may fill both halves"),
    (Errata::MASK_OVERWRITES_SOURCE, overwrites_source, "the low half of the mask overwrites a scalar source"),
];

pub(crate) fn find_erratum(
    first: &Instruction,
    second: Option<&Instruction>,
    program: &Program,
) -> Option<Box<Trouble>> {
    let suffers = |erratum| program.target.processor.suffers(erratum);
    let halves = || std::iter::once(first).chain(second);
    let detail = match second {
        Some(second) if suffers(Errata::DUAL_SOURCE_PARITY) && share_parity(first, second) => {
            "the halves have sources of the same parity in one place"
        }
        // RDNA3 7.6.
        Some(_) if halves().any(reads_two_scalars) => "one half reads two scalar registers",
        _ => RULES.iter().find(|(erratum, rule, _)| suffers(*erratum) && halves().any(|half| rule(half, program)))?.2,
    };
    Some(FaultKind::Hazard.because(detail))
}

fn share_parity(x: &Instruction, y: &Instruction) -> bool {
    (0..2)
        .any(|place| matches!([x.uses[place], y.uses[place]], [Operand::Vgpr(a), Operand::Vgpr(b)] if (a ^ b) & 1 == 0))
}

fn reads_two_scalars(half: &Instruction) -> bool {
    half.opcode == Opcode::VCndmaskB32 && matches!(half.uses[0], Operand::Sgpr(_) | Operand::Special(_))
}

fn has_scalar_scratch_address(access: &Instruction) -> bool {
    access.opcode.info().format == Format::Scratch && !access.uses[1].is_none()
}

fn has_negative_offset(access: &Instruction, _: &Program) -> bool {
    has_scalar_scratch_address(access) && access.modifiers.offset() < 0
}

fn has_unaligned_offset(access: &Instruction, _: &Program) -> bool {
    has_scalar_scratch_address(access) && is_unaligned_without_vector(access)
}

fn has_unaligned_address(access: &Instruction, _: &Program) -> bool {
    access.opcode.info().format == Format::Scratch && access.uses[1].is_none() && is_unaligned_without_vector(access)
}

fn is_unaligned_without_vector(access: &Instruction) -> bool {
    let size = || Access::parse(access.opcode).map_or(1, |access| access.size.next_power_of_two());
    access.uses[0].is_none() && access.modifiers.offset() % size() as i32 != 0
}

fn shifts_by_last_register(shift: &Instruction, program: &Program) -> bool {
    matches!(shift.opcode, Opcode::VLshlrevB64 | Opcode::VLshrrevB64 | Opcode::VAshrrevI64)
        && matches!(shift.uses[0], Operand::Vgpr(number) if number % 8 == 7 && u32::from(number) + 1 == program.declared.vgprs)
}

fn widens_without_sdwa(instruction: &Instruction, _: &Program) -> bool {
    matches!(instruction.opcode, Opcode::VCvtF32Fp8 | Opcode::VCvtF32Bf8) && instruction.form != Form::Sdwa
}

fn has_inline_factor(dot: &Instruction, _: &Program) -> bool {
    let is_inline = |factor: &Operand| matches!(factor, Operand::Inline(_)) && *factor != Operand::constant32(0);
    dot.opcode.has(Properties::DOT) && dot.opcode.info().uses()[0].ty.is_float() && dot.uses[..2].iter().any(is_inline)
}

fn overwrites_source(instruction: &Instruction, program: &Program) -> bool {
    let info = instruction.opcode.info();
    let is_data =
        |mask| instruction.uses.iter().zip(info.uses()).any(|(&it, row)| it == mask && row.ty != ValueType::Mask);
    let mut masks = instruction.defs.iter().zip(info.defs()).filter(|(_, row)| row.ty == ValueType::Mask);
    program.target.wave == WaveSize::Wave64 && masks.any(|(&mask, _)| mask != Operand::NULL && is_data(mask))
}
