//! Running the parts of an arithmetic instruction: fetch the sources, apply the row, store the result.

use std::ops::Range;

use gpuc_isa_amdgpu::{Instruction, Properties, Unit};

use super::convert::{narrow, widen};
use super::lanes::Shuffle;
use crate::alu::{Batch, Column, Condition, Format, evaluate_partly_defined};
use crate::error::Checked;
use crate::program::{Destination, Part, Place, Rest, Source};
use crate::wave::Width::{self, Dword, Qword};
use crate::wave::{Register, Tracked, Wave, lanes_of};

/// The buffers that arithmetic works in.
pub(super) struct Alu {
    batch: Batch,
    /// The undefined bits of each source.
    undefined: [Column; 4],
    outputs: [Output; 4],
    seed: u64,
}

/// The result of a part, until it is stored.
struct Output {
    bits: Column,
    /// Means something only if `is_tainted`.
    undefined: Column,
    is_tainted: bool,
    flags: Tracked<u64>,
}

impl Output {
    const EMPTY: Self =
        Self { bits: [0; 64], undefined: [0; 64], is_tainted: false, flags: Tracked { bits: 0, undefined: 0 } };

    #[inline]
    fn get(&self, lane: usize) -> Tracked<u64> {
        Tracked { bits: self.bits[lane], undefined: if self.is_tainted { self.undefined[lane] } else { 0 } }
    }
}

impl Alu {
    pub fn new(seed: u64) -> Self {
        Self { batch: Batch::default(), undefined: [[0; 64]; 4], outputs: [Output::EMPTY; 4], seed }
    }

    pub fn run(&mut self, wave: &mut Wave, instruction: &Instruction, parts: &[Part], exec: u64) -> Checked {
        let shuffle = instruction.form.is_dpp().then(|| Shuffle::dpp(instruction, exec, wave.size));
        let exec = if instruction.opcode.has(Properties::IGNORES_EXEC) { 1 } else { exec };
        let active = shuffle.as_ref().map_or(exec, |shuffle| shuffle.enabled);
        self.batch.mode = wave.mode;
        self.batch.lanes =
            if active == 0 { 0..0 } else { active.trailing_zeros() as usize..active.ilog2() as usize + 1 };
        for (index, part) in parts.iter().enumerate() {
            self.compute(wave, part, index, active, shuffle.as_ref())?;
        }
        for (part, output) in parts.iter().zip(&self.outputs) {
            match instruction.opcode.info().unit {
                Unit::ScalarAlu => store_scalar(wave, part, output),
                _ => store_vector(wave, part, output, active),
            }
        }
        Ok(())
    }

    fn compute(&mut self, wave: &Wave, part: &Part, index: usize, active: u64, shuffle: Option<&Shuffle>) -> Checked {
        let lanes = self.batch.lanes.clone();
        let is_tainted = part.sources.iter().any(|source| may_be_undefined(wave, source, active));
        let is_tainted = is_tainted || shuffle.is_some();
        for (position, source) in part.sources.iter().enumerate() {
            let values = &mut self.batch.sources[position];
            if is_tainted {
                let shuffle = shuffle.filter(|_| position == 0);
                fetch_tracked(wave, source, shuffle, lanes.clone(), values, &mut self.undefined[position]);
            } else {
                fetch(wave, source, lanes.clone(), values);
            }
            let values = &mut values[lanes.clone()];
            if source.clear | source.flip != 0 {
                values.iter_mut().for_each(|value| *value = source.format.extend(*value & !source.clear ^ source.flip));
            }
            if let Format::Float(float) = source.format {
                widen(values, float, part.row.yields, wave.mode);
            }
        }
        (self.batch.format, self.batch.parameter) = (part.format, part.parameter);
        let output = &mut self.outputs[index];
        (output.is_tainted, output.flags.undefined) = (is_tainted, 0);
        if is_tainted {
            output.undefined = evaluate_partly_defined(part.row, &mut self.batch, &self.undefined);
            spread_through_narrowing(part, output, active);
        } else {
            (part.row.apply)(&mut self.batch);
        }
        output.flags.bits = self.batch.flags;
        output.bits[lanes.clone()].copy_from_slice(&self.batch.result[lanes.clone()]);
        narrow(&mut output.bits[lanes], part, wave.mode, self.seed)
    }
}

#[inline]
fn may_be_undefined(wave: &Wave, source: &Source, active: u64) -> bool {
    match source.place {
        Place::Register(register) if register.is_vector() => {
            let high = if source.width() == Qword { wave.registers.vector(register.plus(1)).tainted } else { 0 };
            (wave.registers.vector(register).tainted | high) & active != 0
        }
        _ if source.format == Format::Flag => flags(wave, source.place).undefined & active != 0,
        place => wave.read(place, source.width(), 0).undefined != 0,
    }
}

fn flags(wave: &Wave, place: Place) -> Tracked<u64> {
    wave.read(place, if place == Place::Register(Register::SCC) { Dword } else { wave.mask_width() }, 0)
}

/// The usual case: all is defined, and each lane reads its own value.
#[inline]
fn fetch(wave: &Wave, source: &Source, lanes: Range<usize>, values: &mut Column) {
    let values = &mut values[lanes.clone()];
    let Some(register) = source.place.vector() else {
        if source.format == Format::Flag {
            let mask = flags(wave, source.place).bits;
            values.iter_mut().zip(lanes).for_each(|(value, lane)| *value = mask >> lane & 1);
        } else {
            values.fill(source.select(wave.read(source.place, source.width(), 0).bits));
        }
        return;
    };
    let low = &wave.registers.vector(register).bits[lanes.clone()];
    if source.width() == Qword {
        let high = &wave.registers.vector(register.plus(1)).bits[lanes];
        for ((value, &low), &high) in values.iter_mut().zip(low).zip(high) {
            *value = source.select(u64::from(high) << 32 | u64::from(low));
        }
    } else if source.format.width() != 32 || source.field.width() < 32 {
        values.iter_mut().zip(low).for_each(|(value, &bits)| *value = source.select(bits.into()));
    } else if source.format == Format::Signed(32) {
        values.iter_mut().zip(low).for_each(|(value, &bits)| *value = bits as i32 as u64);
    } else {
        values.iter_mut().zip(low).for_each(|(value, &bits)| *value = bits.into());
    }
}

fn fetch_tracked(
    wave: &Wave,
    source: &Source,
    shuffle: Option<&Shuffle>,
    lanes: Range<usize>,
    values: &mut Column,
    undefined: &mut Column,
) {
    for lane in lanes {
        let value = match shuffle.map_or(Some(lane), |shuffle| shuffle.source(lane)) {
            _ if source.format == Format::Flag => flags(wave, source.place).map(|mask| mask >> lane & 1),
            Some(lane) => wave.read(source.place, source.width(), lane).map(|bits| source.select(bits)),
            None => Tracked::default(),
        };
        (values[lane], undefined[lane]) = (value.bits, value.undefined);
    }
}

/// Saturation, conversion and carries depend on every bit of the wide result.
fn spread_through_narrowing(part: &Part, output: &mut Output, active: u64) {
    let mixes_bits = part.destination.clamp || part.destination.format.float().is_some();
    for lane in lanes_of(active) {
        let undefined = &mut output.undefined[lane];
        output.flags.undefined |= u64::from(*undefined != 0) << lane;
        if mixes_bits && *undefined != 0 {
            *undefined = u64::MAX;
        }
    }
}

fn store_scalar(wave: &mut Wave, part: &Part, output: &Output) {
    let Destination { place, width, .. } = part.destination;
    let value = output.get(0).map(|bits| bits & u64::MAX >> (64 - width));
    store_lane(wave, &part.destination, 0, value);
    if part.sets_exec {
        wave.registers.set(Register::EXEC, Width::holding(width), 0, value);
    }
    let condition = match part.row.condition {
        _ if place == Place::Register(Register::SCC) => return,
        Condition::Unchanged => return,
        Condition::Flag => output.flags.map(|flags| flags as u32 & 1),
        Condition::NonZero if value.bits & !value.undefined != 0 => Tracked::defined(1),
        Condition::NonZero => value.map(|bits| u32::from(bits != 0)),
    };
    wave.registers.set_dword(Register::SCC, 0, condition);
}

fn store_vector(wave: &mut Wave, part: &Part, output: &Output, active: u64) {
    let (destination, mask_width) = (&part.destination, wave.mask_width());
    if destination.format == Format::Flag {
        let pack = |column: &Column| (0..wave.size).fold(0, |mask, lane| mask | (column[lane] & 1) << lane) & active;
        let mask = Tracked {
            bits: pack(&output.bits),
            undefined: if output.is_tainted { pack(&output.undefined) } else { 0 },
        };
        wave.write(destination.place, mask_width, 0, mask);
        if part.sets_exec {
            wave.registers.set(Register::EXEC, mask_width, 0, mask);
        }
        return;
    }
    let fills_registers = destination.width >= 32 && destination.width == destination.format.width();
    match destination.place.vector() {
        Some(first) if fills_registers && !output.is_tainted => {
            store_registers(wave, first, destination.width as usize / 32, &output.bits, active);
        }
        _ => lanes_of(active).for_each(|lane| store_lane(wave, destination, lane, output.get(lane))),
    }
    wave.write(part.carries, mask_width, 0, output.flags.map(|flags| flags & active));
}

/// The usual case: all is defined, and whole registers are replaced.
#[inline]
fn store_registers(wave: &mut Wave, first: Register, dwords: usize, values: &Column, active: u64) {
    for dword in 0..dwords {
        let register = wave.registers.vector_mut(first.plus(dword));
        if active.count_ones() as usize == wave.size {
            let pairs = register.bits[..wave.size].iter_mut().zip(values);
            pairs.for_each(|(bits, &value)| *bits = (value >> (32 * dword)) as u32);
        } else {
            lanes_of(active).for_each(|lane| register.bits[lane] = (values[lane] >> (32 * dword)) as u32);
        }
        register.tainted &= !active;
    }
}

#[inline]
fn store_lane(wave: &mut Wave, destination: &Destination, lane: usize, value: Tracked<u64>) {
    let &Destination { place, format, shift, width, rest, .. } = destination;
    let field = if rest == Rest::SignExtended { Format::Signed(width as u8) } else { Format::Unsigned(width as u8) };
    let mut value = value.map(|bits| field.extend(bits & u64::MAX >> (64 - format.width())) << shift);
    if rest == Rest::Kept {
        let mask = field.extend(u64::MAX) << shift;
        value = wave.read(place, Dword, lane).combine(value, |old, new| old & !mask | new);
    }
    wave.write(place, Width::holding(width), lane, value);
}
