//! The counters of memory operations in flight, and the instructions that wait for them.

use bitflags::bitflags;

use crate::{Format, Generation, Instruction, Modifiers, Opcode, Operand, Properties, Target, Unit};

bitflags! {
    /// The counters of memory operations in flight. [`Counting`] says which of them a processor has.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Counters: u8 {
        /// `vmcnt` or `loadcnt`: vector memory operations that return data.
        const VM = 1;
        /// `lgkmcnt` or `dscnt`: LDS.
        const LGKM = 1 << 1;
        /// `vscnt` or `storecnt`: vector memory operations that return no data.
        const VS = 1 << 2;
        /// `kmcnt`: scalar memory and messages.
        const KM = 1 << 3;
    }
}

/// How a processor counts its memory operations.
#[derive(Debug)]
#[non_exhaustive]
pub struct Counting {
    /// [`Counters::VS`], or the counter that does its work.
    pub stores: Counters,
    /// [`Counters::KM`], or the counter that does its work.
    pub scalars: Counters,
    /// The largest value of each counter, at which a wait does nothing.
    pub most: Awaited,
    /// Of two vector loads into one register, the later is written last.
    pub loads_write_in_order: bool,
    /// Each half of a flat access keeps its place on its own counter.
    pub orders_flat_accesses: bool,
}

impl Counting {
    pub(crate) const CDNA: Self = Self {
        stores: Counters::VM,
        scalars: Counters::LGKM,
        most: Awaited([63, 15, 0, 0]),
        loads_write_in_order: true,
        orders_flat_accesses: false,
    };
    pub(crate) const RDNA3: Self =
        Self { stores: Counters::VS, most: Awaited([63, 63, 63, 0]), orders_flat_accesses: true, ..Self::CDNA };
    /// RDNA4 5.7.1.
    pub(crate) const RDNA4: Self =
        Self { scalars: Counters::KM, most: Awaited([63, 63, 63, 31]), loads_write_in_order: false, ..Self::RDNA3 };

    /// The processor's own counters for what these would count.
    #[inline]
    pub fn own(&self, counters: Counters) -> Counters {
        let standing_for = |counter, own| if counters.contains(counter) { own } else { Counters::empty() };
        counters & (Counters::VM | Counters::LGKM)
            | standing_for(Counters::VS, self.stores)
            | standing_for(Counters::KM, self.scalars)
    }
}

/// For each counter, how many operations a wait leaves in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Awaited([u8; 4]);

impl Awaited {
    /// The count of a counter that is not waited for.
    pub const ANY: u8 = u8::MAX;
    pub const NOTHING: Self = Self([Self::ANY; 4]);

    #[inline]
    pub fn get(self, counter: Counters) -> u8 {
        self.0[counter.bits().trailing_zeros() as usize]
    }

    #[inline]
    #[must_use]
    pub fn with(self, counters: Counters, count: u8) -> Self {
        Self(std::array::from_fn(|index| if counters.bits() >> index & 1 != 0 { count } else { self.0[index] }))
    }

    /// Waits for all that either does.
    #[inline]
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index].min(other.0[index])))
    }

    /// The instructions that wait so. A count beyond its counter's range gives one that waits for nothing.
    pub fn instructions(self, target: &Target) -> impl DoubleEndedIterator<Item = Instruction> {
        use Opcode::*;
        let waits = self.0.map(|count| count != Self::ANY);
        let [vm, lgkm, vs, km] = self.and(target.processor.counting.most).0;
        let wait = |opcode, count: u8| Instruction::control(opcode, count.into());
        let with_lds = |opcode, count: u8| Instruction::control(opcode, u16::from_be_bytes([count, lgkm]));
        let all = match (target.generation(), waits) {
            (Generation::Gfx12, [loads, lds, stores, scalars]) => [
                loads.then(|| if lds { with_lds(SWaitLoadcntDscnt, vm) } else { wait(SWaitLoadcnt, vm) }),
                stores.then(|| if lds && !loads { with_lds(SWaitStorecntDscnt, vs) } else { wait(SWaitStorecnt, vs) }),
                (lds && !loads && !stores).then(|| wait(SWaitDscnt, lgkm)),
                scalars.then(|| wait(SWaitKmcnt, km)),
            ],
            (Generation::Gfx90a | Generation::Gfx942 | Generation::Gfx11, [loads, lds, stores, _]) => {
                let counts = WaitCounts { vm, lgkm, ..WaitCounts::none(target) };
                let for_stores = Instruction::new(SWaitcntVscnt, &[], &[Operand::NULL])
                    .with_modifiers(Modifiers::NONE.with_immediate(vs.into()));
                [
                    (loads || lds).then(|| Instruction::control(SWaitcnt, counts.encode(target))),
                    stores.then_some(for_stores),
                    None,
                    None,
                ]
            }
        };
        all.into_iter().flatten()
    }
}

impl Instruction {
    /// The counters that go up when the instruction is issued.
    #[inline]
    pub fn counters(&self, target: &Target) -> Counters {
        use Opcode::*;
        let (info, counting) = (self.opcode.info(), &target.processor.counting);
        match (info.unit, self.opcode) {
            (Unit::Lds, _) => Counters::LGKM,
            (_, SPrefetchData | SBufferPrefetchData) => Counters::empty(),
            (Unit::ScalarMemory, _) | (_, SSendmsg | SSendmsgRtnB32 | SSendmsgRtnB64) => counting.scalars,
            (_, BufferWbl2 | GlobalWb | GlobalWbinv) => counting.stores,
            (_, GlobalInv) => Counters::VM,
            // Nothing relies on the other cache invalidations being counted.
            (Unit::VectorMemory, _) if !info.uses().is_empty() => {
                let stores_only = self.defs[0].is_none() && self.opcode.has(Properties::STORES);
                let own = if stores_only { counting.stores } else { Counters::VM };
                if info.format == Format::Flat { own | Counters::LGKM } else { own }
            }
            _ => Counters::empty(),
        }
    }

    /// What the instruction waits for, if it is a wait for these counters.
    #[inline]
    pub fn awaited(&self, target: &Target) -> Option<Awaited> {
        use Opcode::*;
        let (bits, most) = (self.modifiers.immediate(), target.processor.counting.most);
        let only = |counter, count: u16| match u8::try_from(count) {
            Ok(count) if count < most.get(counter) => Awaited::NOTHING.with(counter, count),
            _ => Awaited::NOTHING,
        };
        Some(match self.opcode {
            SWaitcnt if target.generation() != Generation::Gfx12 => {
                let counts = WaitCounts::decode(bits, target);
                only(Counters::VM, counts.vm.into()).and(only(Counters::LGKM, counts.lgkm.into()))
            }
            SWaitcnt => Awaited([0; 4]),
            SWaitcntVmcnt | SWaitLoadcnt => only(Counters::VM, bits),
            SWaitcntLgkmcnt | SWaitDscnt => only(Counters::LGKM, bits),
            SWaitcntVscnt | SWaitStorecnt => only(Counters::VS, bits),
            SWaitKmcnt => only(Counters::KM, bits),
            SWaitLoadcntDscnt => only(Counters::VM, bits >> 8 & 63).and(only(Counters::LGKM, bits & 63)),
            SWaitStorecntDscnt => only(Counters::VS, bits >> 8 & 63).and(only(Counters::LGKM, bits & 63)),
            _ => return None,
        })
    }
}

/// The immediate of `s_waitcnt`. A counter's largest value waits for nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitCounts {
    pub vm: u8,
    pub exp: u8,
    pub lgkm: u8,
}

impl WaitCounts {
    /// The largest values.
    pub fn none(target: &Target) -> Self {
        Self::decode(u16::MAX, target)
    }

    pub fn decode(bits: u16, target: &Target) -> Self {
        let (vm, exp, lgkm) = match target.generation() {
            Generation::Gfx90a | Generation::Gfx942 => (bits & 15 | bits >> 14 << 4, bits >> 4 & 7, bits >> 8 & 15),
            Generation::Gfx11 | Generation::Gfx12 => (bits >> 10, bits & 7, bits >> 4 & 63),
        };
        Self { vm: vm as u8, exp: exp as u8, lgkm: lgkm as u8 }
    }

    /// No count may exceed that of [`WaitCounts::none`].
    pub fn encode(self, target: &Target) -> u16 {
        let (vm, exp, lgkm) = (self.vm as u16, self.exp as u16, self.lgkm as u16);
        match target.generation() {
            Generation::Gfx90a | Generation::Gfx942 => vm & 15 | vm >> 4 << 14 | exp << 4 | lgkm << 8,
            Generation::Gfx11 | Generation::Gfx12 => vm << 10 | exp | lgkm << 4,
        }
    }
}
