//! Where each lane of a memory instruction points.

use gpuc_isa_amdgpu::{Errata, Features, Format, Modifiers, ScratchSetup, Target};

use super::element::Element;
use crate::error::Checked;
use crate::program::{Place, Step};
use crate::wave::Width::{Dword, Qword};
use crate::wave::{Register, Tracked, Wave};
use crate::{FaultKind, address};

#[derive(Clone, Copy)]
pub(super) enum Location {
    Global(u64),
    Local(u32),
    Private(i64),
    /// Out of a buffer resource's range: a load gives 0 and a store is dropped.
    Dropped,
}

/// A lane's address, and for a buffer resource how many bytes from there on are in range.
#[derive(Clone, Copy)]
pub(super) struct Pointer {
    start: Location,
    room: u64,
}

impl Pointer {
    fn to(start: Location) -> Self {
        Self { start, room: u64::MAX }
    }

    pub fn at(self, offset: usize, size: usize) -> Location {
        match self.start {
            _ if (offset + size) as u64 > self.room => Location::Dropped,
            Location::Global(address) => Location::Global(address.wrapping_add(offset as u64)),
            Location::Local(address) => Location::Local(address.wrapping_add(offset as u32)),
            Location::Private(address) => Location::Private(address + offset as i64),
            Location::Dropped => Location::Dropped,
        }
    }
}

/// The resource of all waves' scratch memory: swizzled, with the lane's number as the index.
pub(crate) const PRIVATE_RESOURCE: [u64; 2] = [address::SCRATCH | 1 << 63, 0x00ea_4fac_ffff_ffff];

/// A 128-bit buffer resource.
pub(super) struct Resource {
    pub base: u64,
    pub stride: u64,
    pub records: u64,
    /// The last dword, which has the format.
    flags: u32,
    /// RDNA's `OOB_SELECT`.
    range_check: Option<u64>,
    /// It is the one that a kernel is given for scratch memory, which interleaves the lanes.
    is_private: bool,
}

impl Resource {
    pub fn read(wave: &Wave, place: Place, target: &Target) -> Checked<Self> {
        let [low, high] = [0, 2].map(|dword| wave.read(place.plus(dword), Qword, 0).require("the buffer resource"));
        let (low, high, has_modes) = (low?, high?, target.has(Features::BUFFER_RANGE_MODES));
        let is_private = [low >> 48, high] == [PRIVATE_RESOURCE[0] >> 48, PRIVATE_RESOURCE[1]] && !has_modes;
        let swizzles = low >> if has_modes { 62 } else { 63 };
        if (swizzles != 0 || high >> 55 & 1 != 0) && !is_private {
            return Err(FaultKind::Unsupported.because("a buffer resource that swizzles or adds the lane number"));
        }
        let (base, stride, records) = (low & ((1 << 48) - 1), low >> 48 & 0x3fff, high & 0xffff_ffff);
        let flags = (high >> 32) as u32;
        Ok(Self { base, stride, records, flags, range_check: has_modes.then_some(high >> 60 & 3), is_private })
    }

    /// How many bytes are in range from `offset` into record `index`.
    fn room(&self, index: Option<u64>, offset: u64) -> u64 {
        let has_record = index.unwrap_or(0) < self.records;
        let all_if = |is_inside: bool| if is_inside { u64::MAX } else { 0 };
        match self.range_check {
            Some(0) => all_if(has_record) & self.stride.saturating_sub(offset),
            Some(1) => all_if(has_record),
            Some(2) => all_if(self.records != 0),
            None if index.is_some() && self.stride != 0 => all_if(has_record),
            _ => self.records.saturating_sub(offset),
        }
    }
}

/// The part of an address that all lanes share.
pub(super) struct Addressing {
    format: Format,
    modifiers: Modifiers,
    vector: Place,
    scalar: Option<u64>,
    resource: Option<Resource>,
    has_swizzle_erratum: bool,
    has_signed_scratch: bool,
    /// The wave knows where its scratch memory starts.
    reaches_scratch: bool,
}

impl Addressing {
    pub fn new(wave: &Wave, step: &Step, target: &Target) -> Checked<Self> {
        let (format, [vector, second, third, ..]) = (step.instruction.opcode.info().format, step.operands.uses);
        let scalar = match format {
            Format::Global if second != Place::Nowhere => Some(wave.read(second, Qword, 0)),
            Format::Scratch if second != Place::Nowhere => Some(wave.read(second, Dword, 0)),
            Format::Mubuf => Some(wave.read(third, Dword, 0)),
            _ => None,
        };
        Ok(Self {
            format,
            modifiers: step.instruction.modifiers,
            vector,
            scalar: scalar.map(|scalar| scalar.require("the scalar part of the address")).transpose()?,
            resource: (format == Format::Mubuf).then(|| Resource::read(wave, second, target)).transpose()?,
            has_swizzle_erratum: target.processor.suffers(Errata::SCRATCH_SVS_SWIZZLE),
            has_signed_scratch: target.has(Features::SIGNED_SCRATCH_ADDRESS),
            reaches_scratch: target.processor.scratch == ScratchSetup::Hardware
                || wave.registers.get(Register::FLAT_SCRATCH, Qword, 0)
                    == Tracked::defined(address::SCRATCH + wave.scratch_offset()),
        })
    }

    /// What a formatted access finds at an address. An unbound resource has nothing.
    pub fn element(&self) -> Checked<Option<Element>> {
        match self.resource.as_ref().expect("only a buffer access is formatted") {
            Resource { is_private: true, .. } => {
                Err(FaultKind::Unsupported.because("a formatted access to scratch memory"))
            }
            Resource { flags, range_check: None, .. } => Element::of_cdna(*flags),
            Resource { flags, .. } => Element::of_rdna(*flags),
        }
    }

    /// `offset` is the instruction's constant one.
    #[inline]
    pub fn pointer(&self, wave: &Wave, lane: usize, offset: i64) -> Checked<Pointer> {
        let read = |dword, width| Tracked::require(wave.read(self.vector.plus(dword), width, lane), "the address");
        if let Some(resource) = &self.resource {
            let index = self.modifiers.idxen().then(|| read(0, Dword)).transpose()?;
            let within = if self.modifiers.offen() { read(index.is_some().into(), Dword)? } else { 0 };
            let within = u64::from((within as u32).wrapping_add(offset as u32));
            if resource.is_private {
                // The scalar parts count the bytes of all lanes.
                let start = (resource.base + self.scalar.unwrap_or(0)) as i64
                    - (address::SCRATCH + wave.scratch_offset()) as i64;
                return Ok(Pointer::to(Location::Private(start.div_euclid(wave.size as i64) + within as i64)));
            }
            let address = resource.base + self.scalar.unwrap_or(0) + index.unwrap_or(0) * resource.stride + within;
            return Ok(Pointer { start: Location::Global(address), room: resource.room(index, within) });
        }
        let extended = |dword: u64| if self.has_signed_scratch { i64::from(dword as i32) } else { dword as i64 };
        let location = match (self.format, self.scalar) {
            (Format::Ds, _) => Location::Local((read(0, Dword)? as u32).wrapping_add(offset as u32)),
            (Format::Scratch, scalar) => {
                self.private(extended(read(0, Dword)?), extended(scalar.unwrap_or(0)) + offset)?
            }
            (Format::Flat, _) => flat(read(0, Qword)?, offset),
            (_, Some(base)) => Location::Global(base.wrapping_add(read(0, Dword)?).wrapping_add_signed(offset)),
            (_, None) => Location::Global(read(0, Qword)?.wrapping_add_signed(offset)),
        };
        if matches!(location, Location::Private(_)) && !self.reaches_scratch {
            return Err(
                FaultKind::Undefined.because("flat_scratch does not hold the start of the wave's scratch memory")
            );
        }
        Ok(Pointer::to(location))
    }

    /// Where a lane that falls outside its buffer resource would point, if its offset looks like a negative number.
    /// Compilers switch lanes off with offsets near 2^31, so those do not count.
    pub fn before_buffer(&self, pointer: Pointer) -> Option<u64> {
        let (Some(resource), Location::Global(address), 0) = (&self.resource, pointer.start, pointer.room) else {
            return None;
        };
        let offset = address - resource.base - self.scalar.unwrap_or(0);
        (resource.stride == 0 && offset >= 3 << 30).then(|| address.wrapping_sub(1 << 32))
    }

    fn private(&self, vector: i64, scalar: i64) -> Checked<Location> {
        if self.has_swizzle_erratum && self.scalar.is_some() && (vector & 3) + (scalar & 3) > 3 {
            return Err(
                FaultKind::Hazard.because("the vector and scalar parts of a scratch address carry out of bit 1")
            );
        }
        Ok(Location::Private(vector + scalar))
    }
}

/// The register alone picks the aperture, before the offset is added (RDNA3 11.1.1).
fn flat(base: u64, offset: i64) -> Location {
    match base & !u64::from(u32::MAX) {
        address::SHARED_APERTURE => Location::Local((base as u32).wrapping_add(offset as u32)),
        address::PRIVATE_APERTURE => Location::Private(i64::from(base as u32) + offset),
        _ => Location::Global(base.wrapping_add_signed(offset)),
    }
}
