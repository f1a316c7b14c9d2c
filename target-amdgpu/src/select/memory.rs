//! Loads and stores, split into the widths that their address space has.

use super::Selector;
use super::address::Address;
use crate::emitter::{Dwords, operation};
use gpuc_frontend::ir::{Access, AddressSpace, Narrowing, Value};
use gpuc_isa_amdgpu::Opcode::*;
use gpuc_isa_amdgpu::{Modifiers, Opcode as Machine};
use gpuc_mir::{Class, Constraint, File, Operand, Operation, Properties};
use smallvec::{SmallVec, smallvec};

/// The instructions of one kind of memory.
struct Transfers {
    /// For 1 to 4 dwords.
    loads: [Machine; 4],
    narrow_loads: [Machine; 4],
    /// For 1 to 4 dwords.
    stores: [Machine; 4],
    narrow_stores: [Machine; 4],
}

macro_rules! transfers {
    ($($name:ident: $($load:ident)+, $($narrow_load:ident)+, $($store:ident)+, $($narrow_store:ident)+;)*) => {
        $(const $name: Transfers = Transfers {
            loads: [$($load),+],
            narrow_loads: [$($narrow_load),+],
            stores: [$($store),+],
            narrow_stores: [$($narrow_store),+],
        };)*
    };
}

transfers! {
    GLOBAL: GlobalLoadDword GlobalLoadDwordx2 GlobalLoadDwordx3 GlobalLoadDwordx4,
        GlobalLoadUbyte GlobalLoadSbyte GlobalLoadUshort GlobalLoadSshort,
        GlobalStoreDword GlobalStoreDwordx2 GlobalStoreDwordx3 GlobalStoreDwordx4,
        GlobalStoreByte GlobalStoreShort GlobalStoreByteD16Hi GlobalStoreShortD16Hi;
    FLAT: FlatLoadDword FlatLoadDwordx2 FlatLoadDwordx3 FlatLoadDwordx4,
        FlatLoadUbyte FlatLoadSbyte FlatLoadUshort FlatLoadSshort,
        FlatStoreDword FlatStoreDwordx2 FlatStoreDwordx3 FlatStoreDwordx4,
        FlatStoreByte FlatStoreShort FlatStoreByteD16Hi FlatStoreShortD16Hi;
    SCRATCH: ScratchLoadDword ScratchLoadDwordx2 ScratchLoadDwordx3 ScratchLoadDwordx4,
        ScratchLoadUbyte ScratchLoadSbyte ScratchLoadUshort ScratchLoadSshort,
        ScratchStoreDword ScratchStoreDwordx2 ScratchStoreDwordx3 ScratchStoreDwordx4,
        ScratchStoreByte ScratchStoreShort ScratchStoreByteD16Hi ScratchStoreShortD16Hi;
    BUFFER: BufferLoadDword BufferLoadDwordx2 BufferLoadDwordx3 BufferLoadDwordx4,
        BufferLoadUbyte BufferLoadSbyte BufferLoadUshort BufferLoadSshort,
        BufferStoreDword BufferStoreDwordx2 BufferStoreDwordx3 BufferStoreDwordx4,
        BufferStoreByte BufferStoreShort BufferStoreByteD16Hi BufferStoreShortD16Hi;
    LDS: DsReadB32 DsReadB64 DsReadB96 DsReadB128,
        DsReadU8 DsReadI8 DsReadU16 DsReadI16,
        DsWriteB32 DsWriteB64 DsWriteB96 DsWriteB128,
        DsWriteB8 DsWriteB16 DsWriteB8D16Hi DsWriteB16D16Hi;
}

impl Transfers {
    fn of(space: AddressSpace) -> &'static Self {
        match space {
            AddressSpace::Flat => &FLAT,
            AddressSpace::Local => &LDS,
            AddressSpace::Private => &SCRATCH,
            AddressSpace::BufferResource => &BUFFER,
            _ => &GLOBAL,
        }
    }

    fn load(&self, dwords: usize, narrowing: Narrowing) -> Machine {
        let [unsigned_byte, signed_byte, unsigned_half, signed_half] = self.narrow_loads;
        match narrowing {
            Narrowing::None => self.loads[dwords - 1],
            Narrowing::U8 => unsigned_byte,
            Narrowing::S8 => signed_byte,
            Narrowing::U16 => unsigned_half,
            Narrowing::S16 => signed_half,
        }
    }

    fn store(&self, dwords: usize, narrowing: Narrowing, from_high_half: bool) -> Machine {
        let [byte, half, high_byte, high_half] = self.narrow_stores;
        match (narrowing, from_high_half) {
            (Narrowing::None, _) => self.stores[dwords - 1],
            (Narrowing::U8 | Narrowing::S8, false) => byte,
            (Narrowing::U8 | Narrowing::S8, true) => high_byte,
            (Narrowing::U16 | Narrowing::S16, false) => half,
            (Narrowing::U16 | Narrowing::S16, true) => high_half,
        }
    }
}

/// Where an access goes, in the form that its instructions take.
pub(super) struct Place {
    pub space: AddressSpace,
    pub access: Access,
    /// The uses that come before the data.
    pub operands: SmallVec<[Operand; 5]>,
    pub modifiers: Modifiers,
}

impl Place {
    pub fn operation(&self, instruction: Machine, modifiers: Modifiers, kind: Properties) -> Operation {
        let memory = match self.space {
            _ if self.access.invariant && kind == Properties::LOAD => Properties::empty(),
            AddressSpace::Flat => Properties::GLOBAL | Properties::LOCAL | Properties::PRIVATE,
            AddressSpace::Local => Properties::LOCAL,
            AddressSpace::Private => Properties::PRIVATE,
            _ => Properties::GLOBAL,
        };
        let ordered = if self.access.is_plain() { Properties::empty() } else { Properties::EFFECTS };
        Operation {
            alias_class: self.access.alias_class.into(),
            ..operation(instruction, modifiers, kind | memory | ordered)
        }
    }

    /// The next instruction's share of `remaining` dwords, `done` dwords in.
    fn next_piece(&self, done: usize, remaining: usize) -> Piece {
        let offset = self.modifiers.offset() + 4 * done as i32;
        let whole = |dwords| Piece { dwords, is_split: false, modifiers: self.modifiers.with_offset(offset) };
        let alignment: i32 = 1 << (self.access.alignment as usize | (4 * done)).trailing_zeros();
        if self.space != AddressSpace::Local || !(4..16).contains(&alignment) || remaining == 1 {
            return whole(remaining.min(4));
        }
        // LDS is fast at a wide access only if it is aligned, and else at two narrower ones in one instruction.
        let half = alignment / 4;
        match u8::try_from(offset / (4 * half) + 1) {
            Ok(second) if remaining >= 2 * half as usize && offset % (4 * half) == 0 => {
                let modifiers = self.modifiers.with_offset(0).with_offset0(second - 1).with_offset1(second);
                Piece { dwords: 2 * half as usize, is_split: true, modifiers }
            }
            _ => whole(half as usize),
        }
    }
}

/// What one instruction transfers.
struct Piece {
    dwords: usize,
    /// An LDS access with two offsets, one for each half of the dwords.
    is_split: bool,
    modifiers: Modifiers,
}

impl Selector<'_> {
    pub(super) fn place(&mut self, instruction: Value, dwords: usize) -> Place {
        let (pointer, access) = (self.operand(instruction, 0), self.function[instruction].access());
        let space = self.function[pointer].ty.address_space().expect("an address is a pointer");
        let Address { vector, scalar, offset } = self.address(pointer, space, 4 * dwords as i32);
        let operands = if space == AddressSpace::Local { smallvec![vector] } else { smallvec![vector, scalar] };
        let policy = self.out.cache_policy(self.function[instruction].opcode, space, access);
        Place { space, access, operands, modifiers: policy.with_offset(offset) }
    }

    pub(super) fn select_load(&mut self, load: Value) {
        let count = self.dword_count(self.function[load].ty);
        let dwords = if self.can_load_scalar(load) {
            self.load_scalar(load, count)
        } else {
            let place = self.place(load, count);
            self.out.before_load(place.space, place.access);
            let dwords = self.load(&place, count);
            self.out.after_access(place.space, place.access);
            dwords
        };
        self.define(load, &dwords);
    }

    pub(super) fn select_transposed_load(&mut self, load: Value, instruction: Machine) -> Option<()> {
        let (pointer, count) = (self.operand(load, 0), instruction.info().defs()[0].dwords(self.target.wave));
        (self.out.has(instruction) && self.function[load].ty.bits() == 32 * u32::from(count)).then_some(())?;
        let space = self.function[pointer].ty.address_space()?;
        let Address { vector, scalar, offset } = self.address(pointer, space, 16);
        let (definition, dwords) = self.out.new_tuple(Class::Vector, count.into());
        let memory = if space == AddressSpace::Local { Properties::LOCAL } else { Properties::GLOBAL };
        let read = operation(instruction, Modifiers::NONE.with_offset(offset), Properties::LOAD | memory);
        self.out.push(read, &[definition], &[vector, scalar][..instruction.info().uses().len()]);
        self.define(load, &dwords);
        Some(())
    }

    /// A hint needs no exact address, so the first lane's serves for all. Only 64-bit addresses are cached.
    pub(super) fn select_prefetch(&mut self, value: Value, instruction: Machine) -> Option<()> {
        self.out.has(instruction).then_some(())?;
        let operands = self.function.operands(value);
        let (address, lines) = (self.dwords(operands[0]), self.word(operands[operands.len() - 1]));
        let offset = if instruction == SBufferPrefetchData { self.immediate(value, 1) as i32 } else { 0 };
        if address.len() < 2 || !self.target.processor.offsets.scalar_buffer.contains(&offset) {
            return Some(());
        }
        let (register, constant) = match lines.as_constant() {
            Some(lines) => (Operand::ABSENT, lines as u8 % 32),
            None => (self.out.scalar_operand(lines, 1), 0),
        };
        let uses = [self.out.tuple_in(File::Scalar, &address), register];
        let modifiers = Modifiers::NONE.with_offset(offset).with_lines(constant);
        self.out.push(operation(instruction, modifiers, Properties::EFFECTS), &[], &uses);
        Some(())
    }

    pub(super) fn select_store(&mut self, store: Value) {
        let data = self.operand(store, 1);
        let place = self.place(store, self.dword_count(self.function[data].ty));
        self.out.release(place.space, place.access);
        self.store(&place, data);
        self.out.finish_volatile(place.space, place.access);
    }

    pub(super) fn load(&mut self, place: &Place, count: usize) -> Dwords {
        let mut loaded = Dwords::new();
        while loaded.len() < count {
            let piece = place.next_piece(loaded.len(), count - loaded.len());
            let instruction = match (piece.is_split, piece.dwords) {
                (true, 2) => DsRead2B32,
                (true, _) => DsRead2B64,
                (false, _) => Transfers::of(place.space).load(piece.dwords, place.access.narrowing),
            };
            let (definition, dwords) = self.out.new_tuple(Class::Vector, piece.dwords);
            self.out.push(
                place.operation(instruction, piece.modifiers, Properties::LOAD),
                &[definition],
                &place.operands,
            );
            loaded.extend(dwords);
        }
        loaded
    }

    pub(super) fn store(&mut self, place: &Place, data: Value) {
        let holder = if place.access.narrowing == Narrowing::None { None } else { self.as_high_half(data) };
        let dwords = holder.map_or_else(|| self.dwords(data), |holder| smallvec![holder.low]);
        self.out.before_store(place.modifiers, place.access);
        let mut done = 0;
        while done < dwords.len() {
            let piece = place.next_piece(done, dwords.len() - done);
            let instruction = match (piece.is_split, piece.dwords) {
                (true, 2) => DsWrite2B32,
                (true, _) => DsWrite2B64,
                (false, _) => Transfers::of(place.space).store(piece.dwords, place.access.narrowing, holder.is_some()),
            };
            let mut uses = place.operands.clone();
            for data in
                dwords[done..][..piece.dwords].chunks(if piece.is_split { piece.dwords / 2 } else { piece.dwords })
            {
                uses.push(self.out.tuple_in(File::Vector, data));
            }
            self.out.push(place.operation(instruction, piece.modifiers, Properties::STORE), &[], &uses);
            done += piece.dwords;
        }
    }

    /// The scalar cache does not see vector stores, and reads whole aligned dwords.
    fn can_load_scalar(&mut self, load: Value) -> bool {
        let (pointer, access) = (self.operand(load, 0), self.function[load].access());
        let is_unchanged = match self.function[pointer].ty.address_space() {
            Some(AddressSpace::Constant | AddressSpace::Constant32) => true,
            Some(AddressSpace::Global) => access.invariant || access.unclobbered,
            _ => false,
        };
        is_unchanged
            && access.is_plain()
            && access.alignment >= 4
            && access.narrowing == Narrowing::None
            && !self.word(self.split_constant(pointer).0).is_vector()
    }

    fn load_scalar(&mut self, load: Value, count: usize) -> Dwords {
        let access = self.function[load].access();
        let Address { vector: index, scalar: base, offset } =
            self.scalar_address(self.operand(load, 0), 4 * count as i32);
        let place =
            Place { space: AddressSpace::Global, access, operands: smallvec![base, index], modifiers: Modifiers::NONE };
        let mut loaded = self.preloaded(self.operand(load, 0), count);
        while loaded.len() < count {
            let size = (count - loaded.len()).ilog2().min(4) as usize;
            let instruction = [SLoadDword, SLoadDwordx2, SLoadDwordx4, SLoadDwordx8, SLoadDwordx16][size];
            let (definition, dwords) = self.out.new_tuple(Class::Scalar, 1 << size);
            // A load that faults halfway is replayed, and needs its address again (CDNA3 8.2.1.1).
            let may_stop = size > 0 && self.target.may_replay();
            let definition = if may_stop { definition.with(Constraint::Early) } else { definition };
            let modifiers = Modifiers::NONE.with_offset(offset + 4 * loaded.len() as i32);
            self.out.push(place.operation(instruction, modifiers, Properties::LOAD), &[definition], &place.operands);
            loaded.extend(dwords);
        }
        loaded
    }
}
