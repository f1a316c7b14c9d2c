//! From a recipe and an instruction's operands and modifiers to its parts.

use gpuc_isa_amdgpu::{
    self as isa, Features, Form, Instruction, Opcode, Properties, SdwaSelect, SdwaUnused, Target, Unit, ValueType,
};

use super::recipe::{Layout, Recipe};
use super::{Destination, Operands, Part, Place, Rest, Source};
use crate::FaultKind;
use crate::alu::{Format, Role, Row};
use crate::error::Checked;
use crate::wave::Register;

const EXEC: Place = Place::Register(Register::EXEC);

pub(super) fn parts(
    recipe: &Recipe,
    instruction: &Instruction,
    operands: &Operands,
    target: &Target,
) -> Checked<Vec<Part>> {
    if instruction.modifiers.clamp() && matches!(recipe.result, Format::Signed(64) | Format::Unsigned(64)) {
        return Err(FaultKind::Unsupported.because("clamping a 64-bit integer"));
    }
    let recipe = &Recipe { result: recipe.result.on(target), named: recipe.named.on(target), ..*recipe };
    let planner = Planner { recipe, instruction, operands, names_halves: target.has(Features::REGISTER_HALVES) };
    Ok(match recipe.layout {
        Layout::Single => vec![planner.whole()],
        Layout::Offset(shift) => vec![planner.offset(shift)],
        Layout::Packed => vec![planner.packed_half(0), planner.packed_half(1)],
        Layout::Pack => vec![planner.pack_element(0), planner.pack_element(1)],
        Layout::Sliding(count) => (0..count).map(|dword| planner.sliding_dword(dword)).collect(),
        Layout::Mixed => vec![planner.mixed()],
        Layout::Byte => vec![planner.byte()],
        Layout::Swap => planner.swap(),
        Layout::SaveExec => planner.save_exec(),
        Layout::WriteExec => vec![Part { sets_exec: true, ..planner.whole() }],
    })
}

struct Planner<'a> {
    recipe: &'a Recipe,
    instruction: &'a Instruction,
    operands: &'a Operands,
    names_halves: bool,
}

fn bit(bits: u8, index: usize) -> bool {
    bits >> index & 1 != 0
}

fn sdwa_field(select: SdwaSelect) -> (u32, u8) {
    [(0, 8), (8, 8), (16, 8), (24, 8), (0, 16), (16, 16), (0, 32)][select as usize]
}

impl Planner<'_> {
    fn whole(&self) -> Part {
        let &Recipe { row, named, parameter, .. } = self.recipe;
        let opcode = self.instruction.opcode;
        Part {
            row,
            format: named,
            parameter: match opcode {
                Opcode::VDot4I32Iu8 | Opcode::VDot8I32Iu4 => 0b100 | u32::from(self.instruction.modifiers.neg()),
                Opcode::VBitop3B16 | Opcode::VBitop3B32 => self.instruction.modifiers.immediate().into(),
                _ => parameter,
            },
            sources: (0..row.sources.len()).map(|index| self.source(index)).collect(),
            destination: self.destination(),
            carries: self.operands.defs[1],
            sets_exec: opcode.has(Properties::WRITES_EXEC),
        }
    }

    fn source(&self, index: usize) -> Source {
        let &Recipe { row, named, result, .. } = self.recipe;
        let format = match row.sources[index] {
            Role::Named => named,
            Role::Result => result,
            Role::Bits => Format::Unsigned(named.width() as u8),
            Role::Count => Format::Signed(named.width().min(32) as u8),
            Role::Fixed(format) => format,
        };
        let info = self.instruction.opcode.info();
        if info.format == isa::Format::Sopk && format != Format::Flag {
            return Source::new(self.beside_immediate(index), format);
        }
        match () {
            _ if index < info.uses().len() => self.named_source(index, format),
            _ if info.properties.contains(Properties::READS_SCC) => Source::new(Place::Register(Register::SCC), format),
            _ if info.properties.contains(Properties::READS_VCC) => Source::new(Place::Register(Register::VCC), format),
            _ => Source::new(EXEC, format),
        }
    }

    /// A SOPK comparison has its immediate second. The others have it first.
    fn beside_immediate(&self, index: usize) -> Place {
        let format = if matches!(self.recipe.named, Format::Signed(_)) { Format::Signed(16) } else { Format::B16 };
        let immediate = Place::Constant(format.extend(self.instruction.modifiers.immediate().into()));
        if index == usize::from(self.instruction.defs[0].is_none()) { immediate } else { self.operands.uses[0] }
    }

    fn named_source(&self, index: usize, format: Format) -> Source {
        let (modifiers, operand) = (self.instruction.modifiers, self.instruction.opcode.info().uses()[index]);
        let mut source = Source::new(self.operands.uses[index], format);
        if operand.ty.is_float() || operand.ty == ValueType::B16 {
            // RDNA4 7.7: beside bytes, the addend of a dot product takes `neg_hi` for `abs`.
            let abs = if self.instruction.opcode.info().name().starts_with("v_dot4") {
                modifiers.neg_hi()
            } else {
                modifiers.abs()
            };
            source = source.with_sign(bit(abs, index), bit(modifiers.neg(), index));
        }
        if self.instruction.form == Form::Sdwa && index < 2 {
            let (shift, width) = sdwa_field([modifiers.src0_select(), modifiers.src1_select()][index]);
            source.field = if bit(modifiers.sext(), index) { Format::Signed(width) } else { Format::Unsigned(width) };
            source.shift = shift;
        } else if matches!(self.instruction.opcode, Opcode::VCvtF32Fp8Byte | Opcode::VCvtF32Bf8Byte) {
            source.shift = 16 * u32::from(bit(modifiers.op_sel(), 0)) + 8 * u32::from(bit(modifiers.op_sel(), 1));
        } else if operand.ty.is_half() && format.width() < 16 {
            source.shift = 16 * u32::from(bit(modifiers.op_sel(), index));
        } else if operand.ty.is_half() {
            source = source.element(bit(modifiers.op_sel(), if operand.tied { 3 } else { index }));
        } else if format == Format::B32 && matches!(operand.ty, ValueType::PackedF16 | ValueType::PackedBf16) {
            // The factors of a dot product.
            source.flip =
                u64::from(bit(modifiers.neg(), index)) << 15 | u64::from(bit(modifiers.neg_hi(), index)) << 31;
        }
        source
    }

    fn destination(&self) -> Destination {
        let (opcode, modifiers) = (self.instruction.opcode, self.instruction.modifiers);
        let width = match opcode.info().defs().first() {
            Some(def) if def.ty.is_half() => 16,
            Some(def) if def.ty != ValueType::Mask => 32 * def.dwords(isa::WaveSize::Wave64),
            _ => 1,
        };
        let format = match self.recipe.result {
            _ if width == 1 => Format::Flag,
            result if result.width() == u32::from(width) => result,
            _ => Format::Unsigned(width),
        };
        let (shift, width, rest) = match () {
            _ if self.instruction.form == Form::Sdwa && (16..=32).contains(&width) => {
                let (shift, width) = sdwa_field(modifiers.dst_select());
                let rest = match modifiers.dst_unused() {
                    SdwaUnused::Pad => Rest::Zeroed,
                    SdwaUnused::SignExtend => Rest::SignExtended,
                    SdwaUnused::Preserve => Rest::Kept,
                };
                (shift, width, rest)
            }
            _ if width == 16 && self.keeps_other_half() => (16 * u32::from(bit(modifiers.op_sel(), 3)), 16, Rest::Kept),
            _ => (0, width, Rest::Zeroed),
        };
        let is_condition = opcode.info().defs().is_empty();
        let place = if is_condition { Place::Register(Register::SCC) } else { self.operands.defs[0] };
        let scale = [1.0, 2.0, 4.0, 0.5][usize::from(modifiers.omod())];
        Destination {
            place,
            format,
            shift,
            width: width.into(),
            rest,
            clamp: modifiers.clamp(),
            scale,
            via_single: false,
        }
    }

    /// On CDNA, the 16-bit operations that are older than `op_sel` clear the high half.
    fn keeps_other_half(&self) -> bool {
        let info = self.instruction.opcode.info();
        match self.names_halves {
            false => {
                info.properties.contains(Properties::OP_SEL) && !info.name().contains("legacy")
                    || info.tied_use().is_some()
            }
            true => info.unit == Unit::VectorAlu,
        }
    }

    fn offset(&self, shift: u32) -> Part {
        let mut part = self.whole();
        let source = &mut part.sources[0];
        source.shift += shift;
        if shift >= source.field.width() {
            source.place = Place::Nowhere;
        }
        part
    }

    fn packed_half(&self, half: u32) -> Part {
        let (mut part, modifiers) = (self.whole(), self.instruction.modifiers);
        let (selects, negations) = match half {
            0 => (modifiers.op_sel(), modifiers.neg()),
            _ if self.instruction.form.is_short() => (0b111, 0),
            _ => (modifiers.op_sel_hi(), modifiers.neg_hi()),
        };
        for (index, source) in part.sources.iter_mut().enumerate() {
            *source = source.element(bit(selects, index)).with_sign(false, bit(negations, index));
        }
        Part { destination: part.destination.element(self.recipe.result, half), ..part }
    }

    fn pack_element(&self, index: usize) -> Part {
        let (&Recipe { result, named, .. }, op_sel) = (self.recipe, self.instruction.modifiers.op_sel());
        let mut source = self.named_source(index, named);
        if self.instruction.opcode == Opcode::VPkMovB32 {
            source = source.element(bit(op_sel, index));
        }
        let first = if result.width() == 8 && bit(op_sel, 3) { 2 } else { 0 };
        let mut destination = self.destination().element(result, first + index as u32);
        destination.clamp |= result.float().is_none();
        let mut part = Part { destination, ..self.whole() };
        // A row with a second source takes the one that both elements share.
        part.sources =
            [source].into_iter().chain((part.sources.len() > 1).then(|| self.named_source(2, Format::B32))).collect();
        part
    }

    fn sliding_dword(&self, dword: usize) -> Part {
        let mut part = self.whole();
        part.sources[0].shift += 8 * dword as u32;
        if let Some(sums) = part.sources.get_mut(2) {
            sums.place = sums.place.plus(dword);
        }
        Part { destination: part.destination.element(self.recipe.result, dword as u32), ..part }
    }

    fn mixed(&self) -> Part {
        let (mut part, modifiers) = (self.whole(), self.instruction.modifiers);
        for (index, source) in
            part.sources.iter_mut().enumerate().filter(|&(index, _)| bit(modifiers.op_sel_hi(), index))
        {
            let place = match self.instruction.uses[index] {
                isa::Operand::Inline(inline) => Place::Constant(inline.bits(ValueType::F16)),
                _ => source.place,
            };
            let half = Source::new(place, Format::F16).element(bit(modifiers.op_sel(), index));
            *source = half.with_sign(bit(modifiers.abs(), index), bit(modifiers.neg(), index));
        }
        let element = u32::from(self.instruction.opcode == Opcode::VFmaMixhiF16);
        Part {
            destination: Destination { via_single: true, ..part.destination.element(self.recipe.result, element) },
            ..part
        }
    }

    fn byte(&self) -> Part {
        let byte = self.instruction.modifiers.op_sel() >> 2;
        Part { destination: self.destination().element(self.recipe.result, byte.into()), ..self.whole() }
    }

    fn swap(&self) -> Vec<Part> {
        let forward = Part { carries: Place::Nowhere, ..self.whole() };
        let (source, destination) = (forward.sources[0], forward.destination);
        let sources = vec![Source { place: destination.place, shift: destination.shift, ..source }];
        let destination = Destination { place: source.place, shift: source.shift, ..destination };
        vec![Part { sources, destination, ..forward }, forward]
    }

    fn save_exec(&self) -> Vec<Part> {
        let update = self.whole();
        let row = Row::find("mov", update.format).expect("the table has a move");
        let save = Part { row, sources: vec![Source::new(EXEC, update.format)], sets_exec: false, ..update };
        vec![save, Part { destination: Destination { place: Place::Nowhere, ..update.destination }, ..update }]
    }
}
