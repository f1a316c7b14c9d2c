//! Gives the operands of one instruction their places, and picks the shortest form that is valid.

use super::mnemonics::Mnemonic;
use super::modifiers::{self, Family};
use super::operands::{self, Value, Written};
use super::scanner::Scanner;
use super::{Parsed, Variable, immediates};
use crate::print::tied_half;
use crate::{
    Cache, Files, Form, Format, Instruction, Opcode, Operand, Properties, Target, Unit, ValueType, Violation, validate,
};

/// No instruction has more, with its immediate.
const MAX_OPERANDS: usize = 7;

#[derive(Clone, Copy)]
enum Place {
    Def(usize),
    Use(usize),
    Immediate,
    /// Of a scalar load: a register or a number.
    Offset,
    /// Of a prefetch.
    Lines,
}

pub(super) fn read(
    scanner: &mut Scanner,
    mnemonic: Mnemonic,
    variables: &[Option<Variable>],
    target: &Target,
) -> Parsed<(Instruction, [Option<u8>; 7])> {
    let opcode = mnemonic.opcode;
    if let Some(bits) = immediates::fields(scanner, opcode, target)? {
        return Ok((Instruction::control(opcode, bits), [None; 7]));
    }
    let (mut written, mut reader) = (Vec::with_capacity(MAX_OPERANDS), modifiers::Reader::new(opcode, target));
    while !scanner.is_done() && !scanner.at("::") {
        match operands::read(scanner, variables, target)? {
            Some(_) if written.len() == MAX_OPERANDS => return Err("there are too many operands".into()),
            Some(operand) => written.push(operand),
            None => reader.read(scanner)?,
        }
        scanner.eat(",");
    }
    if mnemonic.forms == [Form::Sdwa] || written.iter().any(|operand| operand.sext) {
        reader.enter(Family::Sdwa)?;
    }
    let modifiers = reader.finish()?;
    let opcode = match opcode.has(Properties::NAMES_FORMATS) {
        true => opcode.for_formats(modifiers, opcode.info().has_scales()),
        false => reader.opcode,
    };
    let mut draft =
        Draft { instruction: Instruction::new(opcode, &[], &[]).with_modifiers(modifiers), variables: [None; 7] };
    let places = places(opcode, written.len(), target)?;
    draft.imply_masks(target);
    places.iter().zip(&written).try_for_each(|(&place, operand)| draft.put(place, operand))?;
    draft.complete(target)?;
    places.iter().zip(&written).try_for_each(|(&place, operand)| draft.check_width(place, operand, target))?;

    let mut violation = Violation::Form;
    for &form in
        mnemonic.forms.iter().filter(|&&form| Family::of(form) == reader.family && opcode.has_form(form, target))
    {
        let instruction = draft.instruction.with_form(form);
        match validate(&instruction, target) {
            Ok(()) => return Ok((instruction, draft.variables)),
            Err(found) => violation = found,
        }
    }
    Err(violation.to_string())
}

/// Where each of `count` operands goes, in the order in which they are written.
fn places(opcode: Opcode, count: usize, target: &Target) -> Parsed<Vec<Place>> {
    use Place::*;
    let info = opcode.info();
    let defs = (0..info.defs().len()).filter(|_| !opcode.omits_mask(target.generation())).map(Def);
    let stores = opcode.has(Properties::STORES);
    let immediate = (opcode.has(Properties::IMMEDIATE) && info.unit != Unit::VectorAlu).then_some(Immediate);
    let uses = (0..info.named_uses()).map(Use);
    let mut places: Vec<_> = match info.format {
        _ if info.uses().is_empty() => defs.chain(immediate).collect(),
        _ if matches!(opcode, Opcode::SSetregB32 | Opcode::SSetregImm32B32) => vec![Immediate, Use(0)],
        Format::Vop1 => vec![Def(0), Use(0)],
        Format::Smem if opcode.prefetches() => vec![Use(0), Offset, Use(1), Lines],
        Format::Smem => defs.chain([Use(0), Offset]).collect(),
        Format::Flat | Format::Global | Format::Scratch => {
            let base = (info.format != Format::Flat).then_some(Use(1));
            defs.chain([Use(0)]).chain(stores.then_some(Use(2))).chain(base).collect()
        }
        Format::Mubuf if opcode.has(Properties::INTO_LDS) => uses.collect(),
        Format::Mubuf => vec![if stores { Use(3) } else { Def(0) }, Use(0), Use(1), Use(2)],
        _ => defs.chain(uses).chain(immediate).collect(),
    };
    let all = places.len();
    if count < all {
        // VCC may be left out, and so may a scalar load's offset and the result of an atomic.
        places.retain(|&place| match place {
            Def(index) => info.defs[index].ty != ValueType::Mask && !info.defs[index].files.contains(Files::NONE),
            Use(index) => info.uses[index].ty != ValueType::Mask,
            Immediate | Lines => true,
            Offset => opcode.prefetches(),
        });
    }
    if places.len() == count { Ok(places) } else { Err(format!("expected {all} operands, but found {count}")) }
}

struct Draft {
    instruction: Instruction,
    variables: [Option<u8>; 7],
}

impl Draft {
    fn imply_masks(&mut self, target: &Target) {
        let Instruction { opcode, defs, uses, .. } = &mut self.instruction;
        let defs = defs.iter_mut().zip(opcode.info().defs()).filter(|_| !opcode.omits_mask(target.generation()));
        let masks =
            defs.chain(uses.iter_mut().zip(opcode.info().uses())).filter(|(_, info)| info.ty == ValueType::Mask);
        masks.for_each(|(operand, _)| *operand = Operand::VCC);
    }

    fn put(&mut self, place: Place, written: &Written) -> Parsed<()> {
        let Instruction { opcode, defs, uses, modifiers, .. } = &mut self.instruction;
        let (info, has_signs) = (opcode.info(), written.neg || written.abs || written.sext);
        let lists_signs = matches!(info.format, Format::Vop3p | Format::Mfma) && !opcode.has(Properties::MIXED);
        match place {
            Place::Immediate => {
                let value = written.integer()?;
                let bits = u16::try_from(value).or(i16::try_from(value).map(i16::cast_unsigned));
                *modifiers = modifiers.with_immediate(bits.map_err(|_| format!("{value} does not fit in 16 bits"))?);
            }
            Place::Lines => match written.integer()? {
                lines @ 0..32 => *modifiers = modifiers.with_lines(lines as u8),
                _ => return Err("a prefetch adds 0 to 31 lines".into()),
            },
            Place::Offset if matches!(written.value, Value::Integer(_)) || opcode.prefetches() => {
                *modifiers = modifiers
                    .with_offset(modifiers::offset(written.integer()?.saturating_add(modifiers.offset().into()))?);
            }
            Place::Offset => return self.put(Place::Use(1), written),
            Place::Def(index) if !has_signs => {
                (defs[index], self.variables[index]) = (written.operand(&info.defs[index])?, written.variable);
                *modifiers = modifiers.with_op_sel(modifiers.op_sel() | u8::from(written.high) << 3);
            }
            Place::Use(index)
                if !has_signs && !written.high
                    || info.unit == Unit::VectorAlu && !lists_signs && index < 3 - usize::from(written.sext) =>
            {
                (uses[index], self.variables[2 + index]) = (written.operand(&info.uses[index])?, written.variable);
                let set = |bits: u8, is_set: bool| bits | u8::from(is_set) << index;
                *modifiers = (modifiers.with_neg(set(modifiers.neg(), written.neg)))
                    .with_abs(set(modifiers.abs(), written.abs))
                    .with_op_sel(set(modifiers.op_sel(), written.high))
                    .with_sext(set(modifiers.sext(), written.sext));
            }
            _ => return Err(Violation::Modifier.to_string()),
        }
        Ok(())
    }

    /// Fills in the places that repeat another.
    fn complete(&mut self, target: &Target) -> Parsed<()> {
        let (Instruction { opcode, defs, uses, modifiers, .. }, variables) =
            (&mut self.instruction, &mut self.variables);
        let info = opcode.info();
        if opcode.has(Properties::ATOMIC) && info.unit == Unit::VectorMemory {
            let returns = modifiers.cache().contains(Cache::GLC);
            *modifiers = modifiers.with_cache(modifiers.cache() - Cache::GLC);
            if returns && info.format == Format::Mubuf {
                (defs[0], variables[0]) = (uses[3], variables[5]);
            } else if returns == defs[0].is_none() {
                return Err("an atomic has a result exactly if it has the cache bit that returns one".into());
            }
        }
        if opcode.prefetches() && uses[1] == Operand::NULL {
            uses[1] = Operand::None;
        }
        if let Some(tied) = info.tied_use().filter(|_| !defs[0].is_none()) {
            (uses[tied], variables[2 + tied]) = (defs[0], variables[0]);
        } else if info.format == Format::Vop1 && info.defs().len() == 2 {
            (defs[1], uses[1], variables[1], variables[3]) = (uses[0], defs[0], variables[2], variables[0]);
        }
        if let Some(index) = tied_half(&self.instruction, target) {
            let modifiers = self.instruction.modifiers;
            self.instruction.modifiers = modifiers.with_op_sel(modifiers.op_sel() & !(1 << index));
        }
        Ok(())
    }

    fn check_width(&self, place: Place, written: &Written, target: &Target) -> Parsed<()> {
        let (operand, wanted) = match place {
            Place::Def(index) => (self.instruction.defs[index], self.instruction.def_dwords(index, target.wave)),
            Place::Use(index) => (self.instruction.uses[index], self.instruction.use_dwords(index, target.wave)),
            Place::Offset => (self.instruction.uses[1], 1),
            Place::Immediate | Place::Lines => return Ok(()),
        };
        let Some(found) = written.dwords().filter(|&found| found != wanted) else { return Ok(()) };
        let name =
            written.variable.map_or_else(|| operand.display(found, ValueType::B32).to_string(), |it| format!("${it}"));
        Err(format!("`{name}` has {} bits, but its place takes {}", 32 * u32::from(found), 32 * u32::from(wanted)))
    }
}
