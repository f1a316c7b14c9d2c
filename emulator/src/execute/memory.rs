//! Loads, stores and atomics. Memory and registers change at once, and the wait counters guard the time in between.

use std::ops::Range;

use gpuc_isa_amdgpu::{Cache, CacheScope, Format as Encoding, MemoryModel, Setting, WaveSize};

use super::Machine;
use super::addressing::{Addressing, Location, Pointer, Resource};
use super::element::Element;
use crate::FaultKind;
use crate::alu::Format;
use crate::checks::{Footprint, Touch};
use crate::error::Checked;
use crate::memory::Atomic;
use crate::program::{Access, Components, Direction, Place, Step};
use crate::wave::Width::{self, Dword, Qword};
use crate::wave::{Register, Tracked, Wave, lanes_of};

/// What one lane does at one address.
struct Request {
    lane: usize,
    pointer: Pointer,
    data: [Place; 2],
    result: Place,
}

/// One instruction's traffic.
struct Transfer<'m, 'a> {
    machine: &'m mut Machine<'a>,
    wave: &'m mut Wave,
    access: &'m Access,
    footprint: &'m mut Footprint,
    /// A load goes past the compute unit's own cache.
    is_coherent: bool,
}

impl Machine<'_> {
    pub(super) fn access(
        &mut self,
        wave: &mut Wave,
        step: &Step,
        access: &Access,
        exec: u64,
        footprint: &mut Footprint,
    ) -> Checked {
        let (info, modifiers) = (step.instruction.opcode.info(), step.instruction.modifiers);
        if info.format == Encoding::Smem {
            return self.load_scalar(wave, step, access);
        } else if exec == 0 {
            return Ok(());
        }
        let addressing = Addressing::new(wave, step, &self.program.target)?;
        let (result, data, dwords) = (step.operands.defs[0], data_operands(step, access), access.size / 4);
        footprint.touch = match access.direction {
            Direction::Load => Touch::Read,
            Direction::Store | Direction::IntoLds => {
                self.memory_changes += 1;
                Touch::Write
            }
            Direction::Atomic(_) if result == Place::Nowhere => Touch::Update,
            Direction::Atomic(_) => Touch::Exchange,
        };
        footprint.is_load_into_lds = matches!(access.direction, Direction::IntoLds);
        let lds = footprint.is_load_into_lds.then(|| lds_slots(wave, modifiers.offset())).transpose()?;
        if access.transposed.is_some() && exec != wave.all_lanes() {
            return Err(FaultKind::Undefined.because("a transposing read needs every lane of the wave to be active"));
        }
        let is_coherent = match self.program.target.processor.memory_model {
            MemoryModel::Cdna2 | MemoryModel::Cdna3 | MemoryModel::Rdna3 => modifiers.cache().contains(Cache::GLC),
            MemoryModel::Rdna4 => modifiers.scope() > CacheScope::Unit,
        };
        let may_read_flag = footprint.touch == Touch::Read && (is_coherent || !modifiers.cache().is_empty());
        if info.format != Encoding::Ds && (footprint.touch == Touch::Exchange || may_read_flag) {
            self.sharing.iter_mut().for_each(|sharing| sharing.synchronize());
        }
        let mut transfer = Transfer { machine: self, wave, access, footprint, is_coherent };
        if let Some(width) = access.transposed {
            return transfer.transpose(&addressing, step, width);
        }
        let element = if access.components.is_some() { addressing.element()? } else { None };
        let mut run_lane = |lane| {
            let Some(stride) = access.pair_stride else {
                let pointer = addressing.pointer(transfer.wave, lane, modifiers.offset().into())?;
                if let Some(address) =
                    addressing.before_buffer(pointer).filter(|_| transfer.machine.checks_negative_offsets)
                {
                    let place = transfer.machine.global.describe(address, access.size);
                    return Err(FaultKind::OutOfBounds.because(format_args!("{place}, by a negative offset")));
                }
                let request = Request { lane, pointer, data, result };
                return match (lds, access.components) {
                    (Some(slots), _) => transfer.fill_slot(lane, pointer, slots),
                    (_, Some(components)) => transfer.convert(request, components, element),
                    _ => transfer.run(request),
                };
            };
            let pointer = |offset: u8| addressing.pointer(transfer.wave, lane, i64::from(offset) * stride as i64);
            let (first, second) = (pointer(modifiers.offset0())?, pointer(modifiers.offset1())?);
            transfer.run(Request { lane, pointer: first, data, result })?;
            transfer.run(Request { lane, pointer: second, data: [data[1]; 2], result: result.plus(dwords) })
        };
        lanes_of(exec).try_for_each(|lane| run_lane(lane).map_err(|trouble| trouble.in_lane(lane)))
    }

    fn load_scalar(&mut self, wave: &mut Wave, step: &Step, access: &Access) -> Checked {
        let (count, piece) = (access.size.div_ceil(4), access.size.min(4) as u64);
        let [base, offset, ..] = step.operands.uses;
        let (register, constant) =
            (wave.read(offset, Dword, 0).require("the offset")?, step.instruction.modifiers.offset());
        let offset = register.wrapping_add_signed(constant.into());
        let (base, room) = if step.instruction.use_dwords(0, WaveSize::Wave64) == 2 {
            (wave.read(base, Qword, 0).require("the address")?, u64::MAX)
        } else {
            let resource = Resource::read(wave, base, &self.program.target)?;
            (resource.base, (resource.records * resource.stride.max(1)).saturating_sub(offset))
        };
        let address = base.wrapping_add(offset);
        // CDNA3 8.2.1.1, RDNA3 8.1.1.
        if !(base | register | offset).is_multiple_of(piece) {
            let detail = format_args!("a scalar load drops the low bits of {base:#x}, {register:#x} and {constant:#x}");
            return Err(FaultKind::Misaligned.because(detail));
        }
        // CDNA3 8.2.1.1. An aligned load lies within one page, so it cannot stop halfway.
        let overwrites =
            || step.operands.reads.iter().any(|read| step.operands.writes.iter().any(|it| it.overlaps(*read)));
        if self.program.target.may_replay() && !address.is_multiple_of(4 * count as u64) && overwrites() {
            let detail = "an unaligned load overwrites its address, so it cannot be replayed";
            self.findings.report(wave, &FaultKind::Hazard.because(detail))?;
        }
        let inside = (room / piece).min(count as u64) as usize;
        for index in 0..count {
            let value = if index < inside {
                self.global.read_scalar(address, access.size.min(4 * inside), index)?
            } else {
                Tracked::default()
            };
            let field = if access.is_signed { Format::Signed } else { Format::Unsigned }(8 * piece as u8);
            wave.write(step.operands.defs[0].plus(index), Dword, 0, value.map(|bits| field.extend(bits.into())));
        }
        Ok(())
    }

    /// Checks an access of global memory against those of other workgroups.
    #[inline]
    fn share(&mut self, address: u64, size: usize, touch: Touch, stored: Option<Tracked<u32>>) -> Checked {
        let Some(sharing) = &mut self.sharing else { return Ok(()) };
        let is_unchanged = Some(self.global.read(address, size)?) == stored;
        sharing
            .touch(address, size, if is_unchanged && touch == Touch::Write { Touch::Rewrite } else { touch })
            .map_err(|mut trouble| {
                trouble.detail = format!("{}: {}", trouble.detail, self.global.describe(address, size));
                trouble
            })
    }

    pub(super) fn local_range(&self, address: u32, size: usize) -> Checked<Range<usize>> {
        bounded(address.into(), size, self.local.len(), "LDS")
    }
}

/// Where the slots of a load into LDS start (CDNA4 9.1.9 and 10.3).
fn lds_slots(wave: &Wave, offset: i32) -> Checked<u32> {
    let base = wave.registers.dword(Register::M0, 0).map(|bits| bits & 0x3_ffff).require("the LDS address in m0")?;
    if !base.is_multiple_of(4) {
        return Err(FaultKind::Misaligned.because(format_args!("a load into LDS drops the low bits of m0, {base:#x}")));
    }
    Ok(base.wrapping_add_signed(offset))
}

/// Where an element's channels are, if all of it is in range (RDNA3 9.4.1 and 9.5).
fn locate_channels(pointer: Pointer, element: Element) -> Checked<Option<Vec<Location>>> {
    let (size, channel_size) = (element.size(), element.channel_size());
    let Location::Global(address) = pointer.at(0, size) else { return Ok(None) };
    if !address.is_multiple_of(size.min(4) as u64) {
        return Err(FaultKind::Misaligned.because(format_args!("a formatted access of {size} bytes at {address:#x}")));
    }
    Ok(Some((0..element.channels).map(|channel| pointer.at(channel * channel_size, channel_size)).collect()))
}

/// LDS instructions name two data operands. The others hold the second, if they need one, after the first.
fn data_operands(step: &Step, access: &Access) -> [Place; 2] {
    let (uses, wave) = (step.operands.uses, WaveSize::Wave64);
    let position = match step.instruction.opcode.info().format {
        Encoding::Ds => return [uses[1], uses[2]],
        Encoding::Mubuf => 3,
        _ => 2,
    };
    let has_second = 4 * usize::from(step.instruction.use_dwords(position, wave)) == 2 * access.size;
    [uses[position], if has_second { uses[position].plus(access.size / 4) } else { Place::Nowhere }]
}

#[inline]
fn bounded(address: i64, size: usize, limit: usize, name: &str) -> Checked<Range<usize>> {
    if address < 0 || address + size as i64 > limit as i64 {
        return Err(
            FaultKind::OutOfBounds.because(format_args!("{size} bytes at offset {address} of {name} ({limit} bytes)"))
        );
    }
    Ok(address as usize..address as usize + size)
}

impl Transfer<'_, '_> {
    #[inline]
    fn run(&mut self, request: Request) -> Checked {
        let Request { lane, pointer, data, result } = request;
        let &Access { direction, size, half, .. } = self.access;
        if let Location::Local(address) = pointer.at(0, size.min(4)) {
            self.machine.lds_addresses.add(lane, address, size);
        }
        if let Direction::Atomic(atomic) = direction {
            return self.update(atomic, request);
        }
        let piece = size.min(4);
        for dword in 0..size.div_ceil(4) {
            let location = pointer.at(4 * dword, piece);
            if let Direction::Load = direction {
                let value = self.read(lane, location, piece)?;
                self.deliver(result.plus(dword), lane, value);
            } else {
                let field = Format::Unsigned(8 * piece as u8);
                let value = self.wave.read(data[0].plus(dword), Dword, lane);
                self.write(lane, location, piece, value.map(|bits| field.extend(bits >> half.unwrap_or(0)) as u32))?;
            }
        }
        Ok(())
    }

    /// A formatted access. An unbound resource has no element: it gives zeros and takes nothing.
    fn convert(
        &mut self,
        request: Request,
        Components { count, bits }: Components,
        element: Option<Element>,
    ) -> Checked {
        let Request { lane, pointer, data, result } = request;
        let start = |index: usize| self.access.half.unwrap_or(0) as usize + index * bits as usize;
        let starts: Vec<_> = (0..count).map(start).collect();
        let channels = element.map(|element| locate_channels(pointer, element)).transpose()?.flatten();
        if let Direction::Store = self.access.direction {
            let Some((element, channels)) = element.zip(channels) else { return Ok(()) };
            let values: Vec<_> = starts.iter().map(|&start| self.wave.read_bits(data[0], lane, start, bits)).collect();
            return channels.into_iter().enumerate().try_for_each(|(channel, location)| {
                let size = element.channel_size();
                let value = element.store(&values, channel, bits)?.map(|bits| bits & u32::MAX >> (32 - 8 * size));
                self.write(lane, location, size, value)
            });
        }
        let size = element.map_or(0, Element::channel_size);
        let read = |channels: Vec<_>| channels.into_iter().map(|location| self.read(lane, location, size)).collect();
        let values: Option<Vec<_>> = channels.map::<Checked<_>, _>(read).transpose()?;
        (0..self.access.size / 4).for_each(|dword| self.spoil(result.plus(dword), lane));
        for (index, start) in starts.into_iter().enumerate() {
            let value = element.map(|element| element.load(values.as_deref(), index, bits)).transpose()?;
            self.wave.write_bits(result, lane, start, bits, value.unwrap_or_default().map(u64::from));
        }
        Ok(())
    }

    /// What is less than a dword is extended to one, and three dwords take the room of four.
    fn fill_slot(&mut self, lane: usize, pointer: Pointer, slots: u32) -> Checked {
        let (size, piece) = (self.access.size, self.access.size.min(4));
        let slot = slots.wrapping_add((lane * size.max(4).next_power_of_two()) as u32);
        let field = if self.access.is_signed { Format::Signed } else { Format::Unsigned }(8 * piece as u8);
        for start in (0..size).step_by(4) {
            self.footprint.touch = Touch::Read;
            let value = self.read(lane, pointer.at(start, piece), piece)?.map(|bits| field.extend(bits.into()) as u32);
            self.footprint.touch = Touch::Write;
            self.write(lane, Location::Local(slot.wrapping_add(start as u32)), 4, value)?;
        }
        Ok(())
    }

    /// In LDS, what 16 lanes read is rows of 16 elements. In global memory, eight lanes read eight rows of eight, and
    /// the upper half of a wave of 64 only takes over half of the results. Each lane gets a column.
    fn transpose(&mut self, addressing: &Addressing, step: &Step, width: u32) -> Checked {
        let (offset, result) = (step.instruction.modifiers.offset(), step.operands.defs[0]);
        let (readers, columns) = if step.instruction.opcode.info().format == Encoding::Ds { (64, 16) } else { (32, 8) };
        let (size, bits, mut rows) = (self.access.size, width as usize, Vec::new());
        for lane in 0..readers {
            let pointer =
                addressing.pointer(self.wave, lane, offset.into()).map_err(|trouble| trouble.in_lane(lane))?;
            if let Location::Local(address) = pointer.at(0, 4) {
                self.machine.lds_addresses.add(lane, address, size);
            }
            for start in (0..size).step_by(4) {
                rows.push(self.read(lane, pointer.at(start, 4), 4).map_err(|trouble| trouble.in_lane(lane))?);
            }
        }
        let count = 8 * size / bits * readers / self.wave.size;
        for (lane, index) in (0..self.wave.size).flat_map(|lane| (0..count).map(move |index| (lane, index))) {
            let (reader, row) = (lane % readers, lane / readers * count + index);
            let start = (reader - reader % columns) * 8 * size + (row * columns + reader % columns) * bits;
            let high = rows.get(start / 32 + 1).copied().unwrap_or_default();
            let element =
                rows[start / 32].combine(high, |low, high| (u64::from(high) << 32 | u64::from(low)) >> (start % 32));
            self.wave.write_bits(result, lane, index * bits, width, element);
        }
        Ok(())
    }

    #[inline]
    fn deliver(&mut self, result: Place, lane: usize, mut value: Tracked<u32>) {
        let Some(register) = result.vector() else { return };
        if self.access.is_signed {
            value = value.map(|bits| Format::Signed(8 * self.access.size as u8).extend(bits.into()) as u32);
        }
        let Some(shift) = self.access.half else { return self.wave.registers.vector_mut(register).set(lane, value) };
        self.spoil(result, lane);
        self.wave.registers.vector_mut(register).merge(lane, value.map(|bits| bits << shift), 0xffff << shift);
    }

    /// Comes before a load into a part of a register. With error correction on, the hardware writes all of it.
    fn spoil(&mut self, register: Place, lane: usize) {
        if matches!(self.machine.program.target.sramecc, Setting::Any | Setting::On) {
            self.wave.write(register, Dword, lane, Tracked { bits: 0, undefined: u32::MAX.into() });
        }
    }

    fn update(&mut self, atomic: Atomic, Request { lane, pointer, data, result }: Request) -> Checked {
        let (size, width) = (self.access.size, Width::holding(8 * self.access.size as u32));
        let address = match pointer.at(0, size) {
            Location::Global(address) => address,
            Location::Local(address) => address.into(),
            Location::Private(_) if width == Qword => {
                return Err(FaultKind::OutOfBounds.because("scratch memory has no 64-bit atomics"));
            }
            Location::Private(address) => address as u64,
            Location::Dropped => {
                self.wave.write(result, width, lane, Tracked::default());
                return Ok(());
            }
        };
        if !address.is_multiple_of(size as u64) {
            return Err(FaultKind::Misaligned.because(format_args!("an atomic of {size} bytes at {address:#x}")));
        }
        let high = if width == Qword { self.read(lane, pointer.at(4, 4), 4)? } else { Tracked::default() };
        let old =
            self.read(lane, pointer.at(0, 4), 4)?.combine(high, |low, high| u64::from(high) << 32 | u64::from(low));
        let [first, second] = data.map(|place| self.wave.read(place, width, lane).require("the atomic's operand"));
        let operands = [first?, second?];
        let [low, high] = [old.bits & !old.undefined, old.bits | old.undefined].map(|old| atomic.apply(old, operands));
        let new = Tracked { bits: low, undefined: if low == high { 0 } else { u64::MAX } };
        self.machine.memory_changes += u64::from(new != old);
        for dword in 0..size / 4 {
            self.write(lane, pointer.at(4 * dword, 4), 4, new.map(|bits| (bits >> (32 * dword)) as u32))?;
        }
        self.wave.write(result, width, lane, old);
        Ok(())
    }

    fn private_range(&self, lane: usize, address: i64, size: usize) -> Checked<Range<usize>> {
        let lane_size = self.wave.private.len() / self.wave.size;
        let range = bounded(address, size, lane_size, "scratch memory")?;
        Ok(lane * lane_size + range.start..lane * lane_size + range.end)
    }

    #[inline]
    fn read(&mut self, lane: usize, location: Location, size: usize) -> Checked<Tracked<u32>> {
        let (machine, wave) = (&mut *self.machine, self.wave.index);
        match location {
            Location::Global(address) => {
                if self.footprint.touch == Touch::Read {
                    machine.races.load_global(wave, address, size, self.is_coherent)?;
                    machine.share(address, size, Touch::Read, None)?;
                }
                machine.global.read(address, size)
            }
            Location::Local(address) => {
                let range = machine.local_range(address, size)?;
                self.touch_local(range.clone(), self.footprint.touch)?;
                Ok(self.machine.local.read(range))
            }
            Location::Private(address) => Ok(self.wave.private.read(self.private_range(lane, address, size)?)),
            Location::Dropped => Ok(Tracked::default()),
        }
    }

    #[inline]
    fn write(&mut self, lane: usize, location: Location, size: usize, value: Tracked<u32>) -> Checked {
        let machine = &mut *self.machine;
        match location {
            Location::Global(address) => {
                if value.undefined != 0 && !machine.allows_undefined_stores {
                    let detail =
                        format_args!("bits {:#x} of the value for {address:#x} are undefined", value.undefined);
                    return Err(FaultKind::Undefined.because(detail));
                }
                machine.share(address, size, self.footprint.touch, Some(value))?;
                machine.global.write(address, size, value)?;
                machine.races.store_global(self.wave.index, address, size, self.footprint);
            }
            Location::Local(address) => {
                let range = machine.local_range(address, size)?;
                if self.footprint.touch == Touch::Write {
                    let touch = if machine.local.read(range.clone()) == value { Touch::Rewrite } else { Touch::Write };
                    self.touch_local(range.clone(), touch)?;
                }
                self.machine.local.write(range, value);
            }
            Location::Private(address) => {
                let range = self.private_range(lane, address, size)?;
                self.wave.private.write(range, value);
            }
            Location::Dropped => {}
        }
        Ok(())
    }

    fn touch_local(&mut self, range: Range<usize>, touch: Touch) -> Checked {
        let loads_into_lds = self.footprint.is_load_into_lds;
        if !loads_into_lds {
            self.wave.waits.check_lds(&range, touch)?;
        }
        if self.machine.races.watches_local() || loads_into_lds {
            self.machine.races.touch_local(self.wave.index, range.clone(), touch)?;
            self.footprint.add_local(range);
        }
        Ok(())
    }
}
