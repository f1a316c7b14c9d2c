//! Gives each instruction its shortest encoding, and drops moves of a register to itself. Linear.
//!
//! ```text
//! v_sub_f32_e64 v0, v1, s2            v_subrev_f32_e32 v0, s2, v1
//! v_fma_f32 v0, v1, v2, v0      =>    v_fmac_f32_e32 v0, v1, v2
//! s_mov_b32 s0, 0x100                 s_movk_i32 s0, 0x100
//! ```

use gpuc_isa_amdgpu::Opcode::*;
use gpuc_isa_amdgpu::{Features, Form, Instruction, Modifiers, Opcode, Operand, Properties, Target, Unit, ValueType};

use super::body::Body;
use super::node::{Link, Node};

pub(super) fn shorten(body: &mut Body, target: &Target) {
    let mut has_idle_move = false;
    for node in body.nodes.iter_mut().filter(|node| node.link == Link::None && node.instruction.form == Form::General) {
        has_idle_move |= is_idle_move(&node.instruction);
        match node.unit {
            Unit::VectorAlu => shorten_vector(node, target),
            Unit::ScalarAlu => shorten_scalar(&mut node.instruction, target),
            _ => {}
        }
    }
    if has_idle_move {
        body.retain(|_, node| !is_idle_move(&node.instruction));
    }
}

fn is_idle_move(instruction: &Instruction) -> bool {
    matches!(instruction.opcode, SMovB32 | SMovB64 | VMovB32 | VMovB64 | VAccvgprMovB32)
        && instruction.defs[0] == instruction.uses[0]
        && matches!(instruction.form, Form::General | Form::E32)
}

/// Exchanges the first two uses of a vector instruction, if an opcode gives the same result that way.
pub(super) fn swapped(mut instruction: Instruction, target: &Target) -> Option<Instruction> {
    instruction.opcode = instruction.opcode.swapped().filter(|opcode| opcode.exists_on(target.processor))?;
    instruction.uses.swap(0, 1);
    instruction.modifiers = instruction.modifiers.swapped();
    Some(instruction)
}

fn shorten_vector(node: &mut Node, target: &Target) {
    if node.instruction.modifiers != Modifiers::NONE {
        fold_signs(&mut node.instruction);
    }
    let other = match node.opcode() {
        VMovB32 => without_literal(&node.instruction, target),
        VFmaF32 | VFmaF64 | VFmaF16 => multiply_add(&node.instruction, target),
        _ if needs_swap(&node.instruction) => swapped(node.instruction, target),
        _ => None,
    };
    match other {
        Some(other) if fits_e32(&other, target) => node.respell(other.with_form(Form::E32)),
        None if fits_e32(&node.instruction, target) => node.instruction.form = Form::E32,
        _ => {}
    }
}

/// Whether the only vector register among the first two uses is not the second, where the 32-bit formats need one.
fn needs_swap(instruction: &Instruction) -> bool {
    instruction.uses[0].is_vgpr() && !matches!(instruction.uses[1], Operand::Vgpr(_) | Operand::None)
}

/// Applies `neg` and `abs` to constants, unless that would cost a literal.
fn fold_signs(instruction: &mut Instruction) {
    for (index, info) in instruction.opcode.info().uses().iter().enumerate().take(3) {
        let (modifiers, operand) = (instruction.modifiers, instruction.uses[index]);
        let sign: u64 = match info.ty {
            ValueType::F16 if modifiers.op_sel() >> index & 1 == 0 => 1 << 15,
            ValueType::F32 if !instruction.opcode.has(Properties::MIXED | Properties::MATRIX) => 1 << 31,
            ValueType::F64 if !instruction.opcode.has(Properties::MATRIX) => 1 << 63,
            _ => continue,
        };
        let if_set = |bits: u8| if bits >> index & 1 != 0 { sign } else { 0 };
        let Some(bits) = operand.constant_bits(info.ty) else { continue };
        let folded = Operand::constant(bits & !if_set(modifiers.abs()) ^ if_set(modifiers.neg()), info.ty);
        let is_only_use = instruction.uses.iter().filter(|&&other| other == operand).count() == 1;
        if let Some(folded) = folded
            && (matches!(folded, Operand::Inline(_)) || matches!(operand, Operand::Literal(_)) && is_only_use)
        {
            instruction.uses[index] = folded;
            let others = !(1 << index);
            instruction.modifiers = modifiers.with_neg(modifiers.neg() & others).with_abs(modifiers.abs() & others);
        }
    }
}

/// Makes a literal from an inline constant, unless the move has a chance to be half of a pair.
fn without_literal(instruction: &Instruction, target: &Target) -> Option<Instruction> {
    let Operand::Literal(bits) = instruction.uses[0] else { return None };
    let mut ways = [(VBfrevB32, bits.reverse_bits()), (VNotB32, !bits)].into_iter();
    let (opcode, bits) = ways.find(|way| matches!(Operand::constant32(way.1), Operand::Inline(_)))?;
    (!VMovB32.has_form(Form::DualX, target))
        .then(|| Instruction::new(opcode, &instruction.defs, &[Operand::constant32(bits)]))
}

fn fits_e32(instruction: &Instruction, target: &Target) -> bool {
    let (info, op_sel) = (instruction.opcode.info(), instruction.modifiers.op_sel());
    let is_short = instruction.opcode.encoding_on(target.processor).is_some_and(|encoding| encoding.format.is_e32());
    let second_fits = matches!(instruction.uses[1], Operand::Vgpr(_) | Operand::None)
        || info.properties.contains(Properties::E32_ONLY);
    if !is_short || !second_fits || instruction.modifiers.with_op_sel(0) != Modifiers::NONE {
        return false;
    }
    let fits = |operand: Operand, ty: ValueType, op_sel_bit: usize| match operand {
        _ if ty == ValueType::Mask => matches!(operand, Operand::VCC | Operand::None),
        Operand::Vgpr(number) if ty.is_half() && target.has(Features::REGISTER_HALVES) => number < 128,
        _ => op_sel >> op_sel_bit & 1 == 0,
    };
    info.defs().iter().zip(&instruction.defs).all(|(info, &operand)| fits(operand, info.ty, 3))
        && info
            .uses()
            .iter()
            .zip(&instruction.uses)
            .enumerate()
            .all(|(bit, (info, &operand))| fits(operand, info.ty, bit))
}

/// The 32-bit opcodes for an FMA: with the addend in the destination, a literal addend, or a literal factor.
fn multiply_add(instruction: &Instruction, target: &Target) -> Option<Instruction> {
    if instruction.modifiers != Modifiers::NONE {
        return None;
    }
    let [tied, adds_literal, multiplies_literal] = match instruction.opcode {
        VFmaF32 => [Some(VFmacF32), Some(VFmaakF32), Some(VFmamkF32)],
        VFmaF16 => [Some(VFmacF16), Some(VFmaakF16), Some(VFmamkF16)],
        _ => [Some(VFmacF64), None, None],
    };
    let is_literal = |operand| matches!(operand, Operand::Literal(_));
    let [a, b, addend, ..] = instruction.uses;
    let (other, vector) = if b.is_vgpr() { (a, b) } else { (b, a) };
    let (opcode, a, b) = match () {
        () if addend == instruction.defs[0] && vector.is_vgpr() => (tied?, other, vector),
        () if is_literal(addend) && vector.is_vgpr() => (adds_literal?, other, vector),
        () if is_literal(b) && addend.is_vgpr() => (multiplies_literal?, a, b),
        () if is_literal(a) && addend.is_vgpr() => (multiplies_literal?, b, a),
        () => return None,
    };
    opcode.exists_on(target.processor).then(|| Instruction::new(opcode, &instruction.defs, &[a, b, addend]))
}

/// Each comparison, and its twins with a signed and with an unsigned 16-bit immediate.
const IMMEDIATE_COMPARISONS: [(Opcode, Option<Opcode>, Option<Opcode>); 12] = [
    (SCmpEqI32, Some(SCmpkEqI32), Some(SCmpkEqU32)),
    (SCmpEqU32, Some(SCmpkEqI32), Some(SCmpkEqU32)),
    (SCmpLgI32, Some(SCmpkLgI32), Some(SCmpkLgU32)),
    (SCmpLgU32, Some(SCmpkLgI32), Some(SCmpkLgU32)),
    (SCmpGtI32, Some(SCmpkGtI32), None),
    (SCmpGeI32, Some(SCmpkGeI32), None),
    (SCmpLtI32, Some(SCmpkLtI32), None),
    (SCmpLeI32, Some(SCmpkLeI32), None),
    (SCmpGtU32, None, Some(SCmpkGtU32)),
    (SCmpGeU32, None, Some(SCmpkGeU32)),
    (SCmpLtU32, None, Some(SCmpkLtU32)),
    (SCmpLeU32, None, Some(SCmpkLeU32)),
];

fn shorten_scalar(instruction: &mut Instruction, target: &Target) {
    let (opcode, register, bits) = match instruction.uses {
        [Operand::Literal(bits), Operand::None, ..] => (Some(instruction.opcode), Operand::None, bits),
        [register @ Operand::Sgpr(_), Operand::Literal(bits), ..] => (Some(instruction.opcode), register, bits),
        [Operand::Literal(bits), register @ Operand::Sgpr(_), ..] => (instruction.opcode.swapped(), register, bits),
        _ => return,
    };
    let (signed, unsigned) = (i16::try_from(bits as i32).is_ok(), u16::try_from(bits).is_ok());
    let in_place = signed && register == instruction.defs[0];
    let short = match opcode {
        Some(SMovB32) if signed => Some(SMovkI32),
        Some(SMovB32) => {
            if let reversed @ Operand::Inline(_) = Operand::constant32(bits.reverse_bits()) {
                *instruction = Instruction::new(SBrevB32, &instruction.defs, &[reversed]);
            }
            None
        }
        Some(SAddI32) if in_place => Some(SAddkI32),
        Some(SMulI32) if in_place => Some(SMulkI32),
        _ => (IMMEDIATE_COMPARISONS.iter().find(|row| Some(row.0) == opcode))
            .and_then(|row| row.1.filter(|_| signed).or(row.2.filter(|_| unsigned))),
    };
    if let Some(short) = short.filter(|short| short.exists_on(target.processor)) {
        let immediate = Modifiers::NONE.with_immediate(bits as u16);
        *instruction = Instruction::new(short, &instruction.defs, &[register]).with_modifiers(immediate);
    }
}
