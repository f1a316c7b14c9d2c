//! Atomic updates. Those that a processor lacks have been turned into loops before.

use super::Selector;
use super::memory::Place;
use crate::emitter::Dwords;
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use gpuc_frontend::ir::{AddressSpace, AtomicOperation, Type, TypeKind, Value};
use gpuc_isa_amdgpu::Opcode::*;
use gpuc_isa_amdgpu::{Opcode as Machine, Processor};
use gpuc_mir::{Class, Constraint, File, Operand, Properties};

/// The instructions of one operation at one width.
#[derive(Clone, Copy)]
struct Row {
    global: Machine,
    flat: Option<Machine>,
    buffer: Machine,
    /// LDS has different opcodes with and without a result.
    lds: Option<Machine>,
    returning_lds: Option<Machine>,
}

impl Row {
    fn everywhere([global, flat, buffer, lds, returning_lds]: [Machine; 5]) -> Self {
        Self { global, flat: Some(flat), buffer, lds: Some(lds), returning_lds: Some(returning_lds) }
    }

    fn always_returning([global, flat, buffer, returning_lds]: [Machine; 4]) -> Self {
        Self { global, flat: Some(flat), buffer, lds: None, returning_lds: Some(returning_lds) }
    }

    /// The instruction that can give a result.
    fn for_space(self, space: AddressSpace) -> Option<Machine> {
        match space {
            AddressSpace::Flat => self.flat,
            AddressSpace::BufferResource => Some(self.buffer),
            AddressSpace::Local => self.returning_lds,
            _ => Some(self.global),
        }
    }
}

#[rustfmt::skip]
fn instructions(operation: AtomicOperation, ty: Type) -> Option<Row> {
    use AtomicOperation::*;
    let only = |row| Some(Row::everywhere(row));
    let pick = |narrow, wide| only(if ty.bits() == 64 { wide } else { narrow });
    match operation {
        Xchg if ty.bits() == 64 =>
            Some(Row::always_returning([GlobalAtomicSwapX2, FlatAtomicSwapX2, BufferAtomicSwapX2, DsWrxchgRtnB64])),
        Xchg => Some(Row::always_returning([GlobalAtomicSwap, FlatAtomicSwap, BufferAtomicSwap, DsWrxchgRtnB32])),
        Add => pick([GlobalAtomicAdd, FlatAtomicAdd, BufferAtomicAdd, DsAddU32, DsAddRtnU32],
            [GlobalAtomicAddX2, FlatAtomicAddX2, BufferAtomicAddX2, DsAddU64, DsAddRtnU64]),
        Sub => pick([GlobalAtomicSub, FlatAtomicSub, BufferAtomicSub, DsSubU32, DsSubRtnU32],
            [GlobalAtomicSubX2, FlatAtomicSubX2, BufferAtomicSubX2, DsSubU64, DsSubRtnU64]),
        And => pick([GlobalAtomicAnd, FlatAtomicAnd, BufferAtomicAnd, DsAndB32, DsAndRtnB32],
            [GlobalAtomicAndX2, FlatAtomicAndX2, BufferAtomicAndX2, DsAndB64, DsAndRtnB64]),
        Or => pick([GlobalAtomicOr, FlatAtomicOr, BufferAtomicOr, DsOrB32, DsOrRtnB32],
            [GlobalAtomicOrX2, FlatAtomicOrX2, BufferAtomicOrX2, DsOrB64, DsOrRtnB64]),
        Xor => pick([GlobalAtomicXor, FlatAtomicXor, BufferAtomicXor, DsXorB32, DsXorRtnB32],
            [GlobalAtomicXorX2, FlatAtomicXorX2, BufferAtomicXorX2, DsXorB64, DsXorRtnB64]),
        SMax => pick([GlobalAtomicSmax, FlatAtomicSmax, BufferAtomicSmax, DsMaxI32, DsMaxRtnI32],
            [GlobalAtomicSmaxX2, FlatAtomicSmaxX2, BufferAtomicSmaxX2, DsMaxI64, DsMaxRtnI64]),
        SMin => pick([GlobalAtomicSmin, FlatAtomicSmin, BufferAtomicSmin, DsMinI32, DsMinRtnI32],
            [GlobalAtomicSminX2, FlatAtomicSminX2, BufferAtomicSminX2, DsMinI64, DsMinRtnI64]),
        UMax => pick([GlobalAtomicUmax, FlatAtomicUmax, BufferAtomicUmax, DsMaxU32, DsMaxRtnU32],
            [GlobalAtomicUmaxX2, FlatAtomicUmaxX2, BufferAtomicUmaxX2, DsMaxU64, DsMaxRtnU64]),
        UMin => pick([GlobalAtomicUmin, FlatAtomicUmin, BufferAtomicUmin, DsMinU32, DsMinRtnU32],
            [GlobalAtomicUminX2, FlatAtomicUminX2, BufferAtomicUminX2, DsMinU64, DsMinRtnU64]),
        IncWrap => pick([GlobalAtomicInc, FlatAtomicInc, BufferAtomicInc, DsIncU32, DsIncRtnU32],
            [GlobalAtomicIncX2, FlatAtomicIncX2, BufferAtomicIncX2, DsIncU64, DsIncRtnU64]),
        DecWrap => pick([GlobalAtomicDec, FlatAtomicDec, BufferAtomicDec, DsDecU32, DsDecRtnU32],
            [GlobalAtomicDecX2, FlatAtomicDecX2, BufferAtomicDecX2, DsDecU64, DsDecRtnU64]),
        FAdd if ty.kind() == TypeKind::BFloat =>
            only([GlobalAtomicPkAddBf16, FlatAtomicPkAddBf16, BufferAtomicPkAddBf16, DsPkAddBf16, DsPkAddRtnBf16]),
        FAdd if ty.is_vector() =>
            only([GlobalAtomicPkAddF16, FlatAtomicPkAddF16, BufferAtomicPkAddF16, DsPkAddF16, DsPkAddRtnF16]),
        FAdd => pick([GlobalAtomicAddF32, FlatAtomicAddF32, BufferAtomicAddF32, DsAddF32, DsAddRtnF32],
            [GlobalAtomicAddF64, FlatAtomicAddF64, BufferAtomicAddF64, DsAddF64, DsAddRtnF64]),
        FMax if !ty.is_vector() => pick(
            [GlobalAtomicMaxF32, FlatAtomicMaxF32, BufferAtomicMaxF32, DsMaxF32, DsMaxRtnF32],
            [GlobalAtomicMaxF64, FlatAtomicMaxF64, BufferAtomicMaxF64, DsMaxF64, DsMaxRtnF64]),
        FMin if !ty.is_vector() => pick(
            [GlobalAtomicMinF32, FlatAtomicMinF32, BufferAtomicMinF32, DsMinF32, DsMinRtnF32],
            [GlobalAtomicMinF64, FlatAtomicMinF64, BufferAtomicMinF64, DsMinF64, DsMinRtnF64]),
        SubSat if ty == Type::I32 => Some(Row {
            global: GlobalAtomicCsub, flat: None, buffer: BufferAtomicCsub, lds: None, returning_lds: None,
        }),
        _ => None,
    }
}

/// Whether one instruction updates 32 or 64 bits so.
pub(crate) fn has_atomic_instruction(
    processor: &Processor,
    space: AddressSpace,
    operation: AtomicOperation,
    ty: Type,
) -> bool {
    let instruction = instructions(operation, ty).and_then(|row| row.for_space(space));
    instruction.is_some_and(|instruction| instruction.exists_on(processor))
}

impl Selector<'_> {
    /// `data` is the operand of an update, or the expected and the new value of an exchange.
    pub(super) fn select_atomic(&mut self, atomic: Value, place: &Place, data: &[Value]) -> Option<()> {
        let ty = self.function[atomic].ty;
        let row = if data.len() == 2 { self.compare_exchange(ty) } else { instructions(place.access.operation, ty)? };
        let is_used = self.values.use_counts[atomic.index()] > 0 || place.access.operation == AtomicOperation::SubSat;
        let (instruction, returns) = match place.space {
            AddressSpace::Local if !is_used && let Some(lds) = row.lds => (lds, false),
            space => (row.for_space(space)?, is_used || space == AddressSpace::Local),
        };
        if !self.out.has(instruction) {
            return None;
        }
        // All but `ds_cmpst` take the new value first, and all but LDS take the two as one tuple.
        let mut parts: Buffer<Dwords> = data.iter().rev().map(|&value| self.dwords(value)).collect();
        match place.space {
            AddressSpace::Local if self.out.has(DsCmpstB32) => parts.reverse(),
            AddressSpace::Local => {}
            _ => parts = Buffer::filled(parts.concat().into(), 1),
        }
        let mut uses = place.operands.clone();
        uses.extend(parts.iter().map(|part| self.out.tuple_in(File::Vector, part)));

        let tied = instruction.info().tied_use();
        let (result, dwords) =
            self.out.new_tuple(Class::Vector, if tied.is_some() { parts[0].len() } else { self.dword_count(ty) });
        let result = tied.map_or(result, |index| result.with(Constraint::Tied(index as u8)));
        let definitions = &[if returns { result } else { Operand::ABSENT }][..instruction.info().defs().len()];
        self.out.release(place.space, place.access);
        self.out.push(
            place.operation(instruction, place.modifiers, Properties::LOAD | Properties::STORE),
            definitions,
            &uses,
        );
        self.out.after_access(place.space, place.access);
        self.define(atomic, &dwords);
        Some(())
    }

    fn compare_exchange(&self, ty: Type) -> Row {
        let [lds, returning_lds] = match (ty.bits(), self.out.has(DsCmpstB32)) {
            (64, true) => [DsCmpstB64, DsCmpstRtnB64],
            (64, false) => [DsCmpstoreB64, DsCmpstoreRtnB64],
            (_, true) => [DsCmpstB32, DsCmpstRtnB32],
            (_, false) => [DsCmpstoreB32, DsCmpstoreRtnB32],
        };
        Row::everywhere(match ty.bits() {
            64 => [GlobalAtomicCmpswapX2, FlatAtomicCmpswapX2, BufferAtomicCmpswapX2, lds, returning_lds],
            _ => [GlobalAtomicCmpswap, FlatAtomicCmpswap, BufferAtomicCmpswap, lds, returning_lds],
        })
    }
}
