//! Moving values between lanes: DPP, lane reads and writes, permutes and swizzles.

use gpuc_isa_amdgpu::{DppControl, Features, Form, Instruction, Opcode};

use super::Machine;
use crate::FaultKind;
use crate::checks::Touch;
use crate::error::Checked;
use crate::program::{Place, Step};
use crate::wave::Width::Dword;
use crate::wave::{Register, Tracked, Wave, lanes_of};

/// Which lane each lane reads.
pub(super) struct Shuffle {
    /// A lane without a source reads 0.
    sources: [Option<u8>; 64],
    /// The lanes that write a result.
    pub enabled: u64,
}

/// What a lane does that has no source.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Unsourced {
    ReadsZero,
    WritesNothing,
}

impl Unsourced {
    fn for_bound_control(is_set: bool) -> Self {
        if is_set { Self::ReadsZero } else { Self::WritesNothing }
    }
}

impl Shuffle {
    /// A source outside `readable` is no source.
    fn new(enabled: u64, readable: u64, unsourced: Unsourced, source: &dyn Fn(usize) -> Option<usize>) -> Self {
        let mut shuffle = Self { sources: [None; 64], enabled };
        for lane in lanes_of(enabled) {
            shuffle.sources[lane] =
                source(lane).filter(|&from| from < 64 && readable >> from & 1 != 0).map(|from| from as u8);
            if shuffle.sources[lane].is_none() && unsourced == Unsourced::WritesNothing {
                shuffle.enabled &= !(1 << lane);
            }
        }
        shuffle
    }

    pub fn dpp(instruction: &Instruction, exec: u64, size: usize) -> Self {
        let modifiers = instruction.modifiers;
        let readable = if modifiers.fetch_inactive() { u64::MAX } else { exec };
        if matches!(instruction.form, Form::Dpp8 | Form::E64Dpp8) {
            let source = |lane: usize| Some(lane & !7 | modifiers.dpp8_lanes() as usize >> (3 * (lane & 7)) & 7);
            return Self::new(exec, readable, Unsourced::ReadsZero, &source);
        }
        let is_selected =
            |&lane: &usize| modifiers.row_mask() >> (lane / 16) & modifiers.bank_mask() >> (lane / 4 % 4) & 1 != 0;
        let enabled = lanes_of(exec).filter(is_selected).fold(0, |mask, lane| mask | 1 << lane);
        let control = DppControl::from_bits(modifiers.dpp_control());
        let unsourced = Unsourced::for_bound_control(modifiers.bound_control());
        Self::new(enabled, readable, unsourced, &|lane| dpp_source(control?, lane, size))
    }

    pub fn source(&self, lane: usize) -> Option<usize> {
        self.sources[lane].map(usize::from)
    }

    /// Copies a dword from each lane's source. In the lanes of `doubtful`, which source that is is undefined.
    fn copy(&self, wave: &mut Wave, from: Place, to: Place, doubtful: u64) {
        let read = |lane| self.source(lane).map_or(Tracked::default(), |source| wave.read(from, Dword, source));
        let values: [_; 64] = std::array::from_fn(read);
        for lane in lanes_of(self.enabled) {
            wave.write(to, Dword, lane, spoil_if(doubtful >> lane & 1 != 0, values[lane]));
        }
    }
}

fn spoil_if(is_spoiled: bool, value: Tracked<u64>) -> Tracked<u64> {
    if is_spoiled { Tracked { undefined: u64::MAX, ..value } } else { value }
}

fn dpp_source(control: DppControl, lane: usize, size: usize) -> Option<usize> {
    use DppControl::*;
    let (row, place) = (lane & !15, lane & 15);
    match control {
        QuadPermute(selects) => Some(quad_source(selects.into(), lane)),
        RowShiftLeft(count) => Some(lane + usize::from(count)).filter(|from| from & !15 == row),
        RowShiftRight(count) => place.checked_sub(count.into()).map(|from| row | from),
        RowRotateRight(count) => Some(row | place.wrapping_sub(count.into()) & 15),
        WaveShiftLeft => Some(lane + 1).filter(|&from| from < size),
        WaveRotateLeft => Some((lane + 1) % size),
        WaveShiftRight => lane.checked_sub(1),
        WaveRotateRight => Some((lane + size - 1) % size),
        RowMirror => Some(lane ^ 15),
        RowHalfMirror => Some(lane ^ 7),
        RowBroadcast15 => row.checked_sub(1),
        RowBroadcast31 => (lane >= 32).then_some(31),
        RowShare(from) => Some(row | usize::from(from)),
        RowXorMask(mask) => Some(lane ^ usize::from(mask)),
        _ => None,
    }
}

fn quad_source(selects: usize, lane: usize) -> usize {
    lane & !3 | selects >> (2 * (lane & 3)) & 3
}

/// `ds_swizzle_b32` works within groups of 32 lanes.
fn swizzle_source(pattern: usize, lane: usize) -> usize {
    let (mask, place) = (pattern & 31, lane & 31);
    let from = match pattern {
        ..0x8000 => (place & mask | pattern >> 5 & 31) ^ pattern >> 10 & 31,
        0x8000..0xc000 => quad_source(pattern, place),
        0xc000..0xe000 => {
            let distance = pattern >> 5 & 31;
            let rotated = if pattern & 0x400 == 0 { place + distance } else { place + 32 - distance };
            place & mask | rotated & !mask
        }
        // The order of a fast Fourier transform.
        _ => usize::from((place as u8).reverse_bits() >> 3) >> mask.count_ones() | place & mask,
    };
    lane & 32 | from & 31
}

impl Machine<'_> {
    pub(super) fn cross_lanes(&mut self, wave: &mut Wave, step: &Step, exec: u64) -> Checked {
        let (result, [first, second, ..]) = (step.operands.defs[0], step.operands.uses);
        let modifiers = step.instruction.modifiers;
        let chosen_lane = |wave: &Wave| wave.read(second, Dword, 0).map(|bits| bits as usize & (wave.size - 1));
        match step.instruction.opcode {
            Opcode::VReadfirstlaneB32 => {
                wave.write(result, Dword, 0, wave.read(first, Dword, lanes_of(exec).next().unwrap_or(0)))
            }
            Opcode::VReadlaneB32 => {
                let lane = chosen_lane(wave);
                wave.write(result, Dword, 0, spoil_if(lane.undefined != 0, wave.read(first, Dword, lane.bits)));
            }
            Opcode::VWritelaneB32 => {
                wave.write(result, Dword, chosen_lane(wave).require("the lane number")?, wave.read(first, Dword, 0));
            }
            Opcode::VPermlane64B32 if wave.size == 32 => {}
            Opcode::VPermlane64B32 => {
                Shuffle::new(exec, u64::MAX, Unsourced::ReadsZero, &|lane| Some(lane ^ 32)).copy(wave, first, result, 0)
            }
            Opcode::VPermlane16B32 => permute_rows(wave, step, exec, 0)?,
            Opcode::VPermlanex16B32 => permute_rows(wave, step, exec, 16)?,
            Opcode::VPermlane16VarB32 => permute_rows_by_lane(wave, step, exec, 0),
            Opcode::VPermlanex16VarB32 => permute_rows_by_lane(wave, step, exec, 16),
            Opcode::VPermlane16SwapB32 => swap_rows(wave, step, exec, 16),
            Opcode::VPermlane32SwapB32 => swap_rows(wave, step, exec, 32),
            Opcode::DsSwizzleB32 => {
                let source = |lane| Some(swizzle_source(modifiers.offset() as usize, lane));
                Shuffle::new(exec, exec, Unsourced::ReadsZero, &source).copy(wave, first, result, 0);
            }
            Opcode::DsBpermuteB32 | Opcode::DsPermuteB32 => self.permute(wave, step, exec),
            Opcode::DsAppend => self.append(wave, step, exec, exec.count_ones())?,
            Opcode::DsConsume => self.append(wave, step, exec, exec.count_ones().wrapping_neg())?,
            _ => return Err(FaultKind::Unsupported.because("the emulator does not implement it")),
        }
        Ok(())
    }

    /// On gfx11, each half of a wave64 permutes by itself.
    fn permute(&self, wave: &mut Wave, step: &Step, exec: u64) {
        let (result, [address, data, ..]) = (step.operands.defs[0], step.operands.uses);
        let reach = if self.program.target.has(Features::WHOLE_WAVE_PERMUTE) { wave.size - 1 } else { 31 };
        let offset = step.instruction.modifiers.offset() as usize;
        let addresses: [_; 64] = std::array::from_fn(|lane| wave.read(address, Dword, lane));
        let named = |lane: usize| lane & !reach | ((addresses[lane].bits as usize + offset) / 4) & reach;
        let is_doubtful = |&lane: &usize| (addresses[lane].undefined as usize / 4) & reach != 0;
        let doubtful = lanes_of(exec).filter(is_doubtful).fold(0, |mask, lane| mask | 1 << lane);
        if step.instruction.opcode == Opcode::DsBpermuteB32 {
            Shuffle::new(exec, exec, Unsourced::ReadsZero, &|lane| Some(named(lane)))
                .copy(wave, data, result, doubtful);
        } else {
            let sender = |lane| lanes_of(exec).filter(|&from| named(from) == lane).last();
            Shuffle::new(exec, exec, Unsourced::ReadsZero, &sender).copy(
                wave,
                data,
                result,
                if doubtful == 0 { 0 } else { exec },
            );
        }
    }

    /// Adds to a counter in LDS once for the wave, and gives every lane its old value.
    fn append(&mut self, wave: &mut Wave, step: &Step, exec: u64, amount: u32) -> Checked {
        let base = wave.registers.dword(Register::M0, 0).map(|bits| bits & 0xffff).require("the address in m0")?;
        let range = self.local_range(base + step.instruction.modifiers.offset() as u32, 4)?;
        let old = self.local.read(range.clone()).require("the counter")?;
        wave.waits.check_lds(&range, Touch::Exchange)?;
        self.races.touch_local(wave.index, range.clone(), Touch::Exchange)?;
        self.memory_changes += 1;
        self.local.write(range, Tracked::defined(old.wrapping_add(amount)));
        lanes_of(exec).for_each(|lane| wave.write(step.operands.defs[0], Dword, lane, Tracked::defined(old.into())));
        Ok(())
    }
}

/// The guide does not say what happens between an active lane and an inactive one, so both become undefined.
fn swap_rows(wave: &mut Wave, step: &Step, exec: u64, distance: usize) {
    let [first, second] = step.operands.defs;
    for low in (0..wave.size).filter(|lane| lane & distance == 0) {
        let high = low + distance;
        let is_partial = exec >> low & exec >> high & 1 == 0;
        let [from_low, from_high] = [(second, low), (first, high)].map(|(place, lane)| wave.read(place, Dword, lane));
        if (exec >> low | exec >> high) & 1 != 0 {
            wave.write(second, Dword, low, spoil_if(is_partial, from_high));
            wave.write(first, Dword, high, spoil_if(is_partial, from_low));
        }
    }
}

/// `v_permlane16_b32` reads within a row, and `v_permlanex16_b32` from the row at `distance`.
fn permute_rows(wave: &mut Wave, step: &Step, exec: u64, distance: usize) -> Checked {
    let [_, low, high, ..] = step.operands.uses;
    let selects = wave.read(low, Dword, 0).combine(wave.read(high, Dword, 0), |low, high| high << 32 | low);
    let selects = selects.require("the choice of lanes")?;
    gather_in_rows(
        wave,
        step,
        exec,
        distance,
        std::array::from_fn(|lane| Tracked::defined(selects >> (4 * (lane & 15)))),
    );
    Ok(())
}

fn permute_rows_by_lane(wave: &mut Wave, step: &Step, exec: u64, distance: usize) {
    let columns = std::array::from_fn(|lane| wave.read(step.operands.uses[1], Dword, lane));
    gather_in_rows(wave, step, exec, distance, columns);
}

fn gather_in_rows(wave: &mut Wave, step: &Step, exec: u64, distance: usize, columns: [Tracked<u64>; 64]) {
    let op_sel = step.instruction.modifiers.op_sel();
    let readable = if op_sel & 1 == 0 { exec } else { u64::MAX };
    let source = |lane: usize| Some((lane & !15 ^ distance) | columns[lane].bits as usize & 15);
    let doubtful =
        lanes_of(exec).filter(|&lane| columns[lane].undefined & 15 != 0).fold(0, |mask, lane| mask | 1 << lane);
    let mut shuffle = Shuffle::new(exec, readable, Unsourced::for_bound_control(op_sel & 2 != 0), &source);
    shuffle.enabled |= doubtful;
    shuffle.copy(wave, step.operands.uses[0], step.operands.defs[0], doubtful);
}
