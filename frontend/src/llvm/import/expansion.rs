//! The rarer intrinsics, which the IR has no operation for. Each is written as several that it has.

use super::float_environment::Environment;
use super::helpers::{Helper, Spread};
use super::{Call, Importer, unsupported};
use crate::ir::{Access, AddressSpace, AtomicOperation, Intrinsic, Node, Opcode, Ordering, Scope, Type, Value};
use crate::limits;
use crate::text::{Parsed, narrow};

/// The message that asks for the steady clock.
const GET_REAL_TIME: u64 = 131;
/// Both kinds of denormal, in the mask of `is.fpclass`.
const DENORMALS: u64 = 0x90;

#[derive(Clone, Copy)]
pub enum Expansion {
    Environment(Environment),
    MaskedLoad(Spread),
    MaskedStore(Spread),
    FillWithPattern,
    Rearrange(Rearrangement),
    /// An intrinsic that LLVM has replaced with `atomicrmw`.
    Atomic(AtomicOperation),
    FromHalfBits,
    ToHalfBits,
    ClampedRsq,
    FlushingMultiplyAdd,
    MessageWithReply,
    WholeQuads,
    QuadMask,
    BitReplicate,
}

#[derive(Clone, Copy)]
pub enum Rearrangement {
    Extract,
    Insert,
    Reverse,
    Splice,
    Interleave,
    Deinterleave,
}

impl Expansion {
    /// `name` is what follows `llvm.`.
    pub(super) fn named(name: &str) -> Option<Self> {
        use {AtomicOperation::*, Rearrangement::*};
        Some(match name.strip_prefix("experimental.").unwrap_or(name) {
            "masked.load" => Self::MaskedLoad(Spread::Whole),
            "masked.gather" => Self::MaskedLoad(Spread::Scattered),
            "masked.expandload" => Self::MaskedLoad(Spread::Packed),
            "masked.store" => Self::MaskedStore(Spread::Whole),
            "masked.scatter" => Self::MaskedStore(Spread::Scattered),
            "masked.compressstore" => Self::MaskedStore(Spread::Packed),
            "memset.pattern" => Self::FillWithPattern,
            "vector.extract" => Self::Rearrange(Extract),
            "vector.insert" => Self::Rearrange(Insert),
            "vector.reverse" => Self::Rearrange(Reverse),
            "vector.splice" => Self::Rearrange(Splice),
            "vector.interleave2" => Self::Rearrange(Interleave),
            "vector.deinterleave2" => Self::Rearrange(Deinterleave),
            "convert.from.fp16" => Self::FromHalfBits,
            "convert.to.fp16" => Self::ToHalfBits,
            "amdgcn.rsq.clamp" => Self::ClampedRsq,
            "amdgcn.fmad.ftz" => Self::FlushingMultiplyAdd,
            "amdgcn.s.sendmsg.rtn" => Self::MessageWithReply,
            "amdgcn.s.wqm" => Self::WholeQuads,
            "amdgcn.s.quadmask" => Self::QuadMask,
            "amdgcn.s.bitreplicate" => Self::BitReplicate,
            "amdgcn.atomic.inc" => Self::Atomic(IncWrap),
            "amdgcn.atomic.dec" => Self::Atomic(DecWrap),
            "amdgcn.atomic.cond.sub.u32" => Self::Atomic(SubCond),
            "amdgcn.global.atomic.csub" => Self::Atomic(SubSat),
            "amdgcn.ds.fadd" | "amdgcn.global.atomic.fadd" | "amdgcn.flat.atomic.fadd" => Self::Atomic(FAdd),
            "amdgcn.ds.fmin" | "amdgcn.global.atomic.fmin" | "amdgcn.flat.atomic.fmin" => Self::Atomic(FMin),
            "amdgcn.ds.fmax" | "amdgcn.global.atomic.fmax" | "amdgcn.flat.atomic.fmax" => Self::Atomic(FMax),
            "amdgcn.global.atomic.fmin.num" | "amdgcn.flat.atomic.fmin.num" => Self::Atomic(FMin),
            "amdgcn.global.atomic.fmax.num" | "amdgcn.flat.atomic.fmax.num" => Self::Atomic(FMax),
            _ => Self::Environment(Environment::named(name)?),
        })
    }
}

impl Importer<'_> {
    /// Gives nothing if the arguments make no sense. The verifier checks what is made of them.
    pub(super) fn expansion(&mut self, expansion: Expansion, call: &Call<'_>) -> Parsed<Option<Value>> {
        let (result, first) = (call.result, call.arguments.first().map_or(Type::VOID, |&first| self.type_of(first)));
        let is_mask = matches!(first, Type::I32 | Type::I64);
        Ok(Some(match (expansion, &call.arguments[..]) {
            (Expansion::Environment(operation), _) => return self.float_environment(operation, call),
            (Expansion::MaskedLoad(spread), &[pointer, ref alignment @ .., mask, others])
                if result == self.type_of(others) =>
            {
                return self.masked_access(spread, call, (0, alignment), [pointer, mask, others]);
            }
            (Expansion::MaskedStore(spread), &[values, pointer, ref alignment @ .., mask]) if result == Type::VOID => {
                return self.masked_access(spread, call, (1, alignment), [pointer, mask, values]);
            }
            (Expansion::FillWithPattern, &[pointer, value, count, volatile]) => {
                let volatile = self.body.function.constant_bits(volatile) != Some(0);
                self.call_helper(
                    Helper::Fill { alignment: call.alignments[0], volatile },
                    Type::VOID,
                    &[pointer, value, count],
                )?
            }
            (Expansion::Rearrange(rearrangement), _) if first.is_vector() => {
                return Ok(self.rearrange(rearrangement, call));
            }
            (Expansion::Atomic(operation), &[pointer, value, ref rest @ ..]) => {
                self.retired_atomic(operation, pointer, value, rest)?
            }
            (Expansion::FromHalfBits, &[bits]) => {
                let half = self.convert(Opcode::Bitcast, bits, Type::F16);
                self.convert(Opcode::FpExt, half, result)
            }
            (Expansion::ToHalfBits, &[number]) => {
                let half = self.convert(Opcode::FpTrunc, number, Type::F16);
                self.convert(Opcode::Bitcast, half, result)
            }
            (Expansion::ClampedRsq, &[number]) if first.is_float() => {
                let greatest = narrow(f64::INFINITY, first.element()) - 1;
                let root = self.machine(Intrinsic::Rsq, first, &[number]);
                let below = self.with_number(Opcode::MinNum, root, greatest);
                self.with_number(Opcode::MaxNum, below, greatest | 1 << (first.element_bits() - 1))
            }
            (Expansion::FlushingMultiplyAdd, &[left, right, addend]) if first.is_float() => {
                let [left, right, addend] = [left, right, addend].map(|number| self.flush(number));
                let product = self.binary(Opcode::FMul, left, right);
                let product = self.flush(product);
                let sum = self.binary(Opcode::FAdd, product, addend);
                self.flush(sum)
            }
            (Expansion::MessageWithReply, &[message])
                if self.body.function.constant_bits(message) == Some(GET_REAL_TIME) =>
            {
                let time = self.machine(Intrinsic::MemRealTime, Type::I64, &[]);
                self.resize(Opcode::ZExt, time, result)
            }
            (Expansion::MessageWithReply, _) => {
                let callee = self.refuse_call("this message of `llvm.amdgcn.s.sendmsg.rtn`")?;
                self.call("llvm.amdgcn.s.sendmsg.rtn", callee, &mut Call::new(result, Default::default()))?
            }
            (Expansion::WholeQuads, &[mask]) if is_mask => {
                let quads = self.any_in_quads(mask);
                self.with_number(Opcode::Mul, quads, 15)
            }
            (Expansion::QuadMask, &[mask]) if is_mask => {
                // Each step closes the gaps between pairs of runs of bits.
                let steps =
                    [(3, 0x0303_0303_0303_0303), (6, 0x000f_000f_000f_000f), (12, 0xff_0000_00ff), (24, 0xffff)];
                let quads = self.any_in_quads(mask);
                steps.into_iter().fold(quads, |bits, step| self.smear(Opcode::LShr, bits, step))
            }
            (Expansion::BitReplicate, &[mask]) => {
                let wide = self.convert(Opcode::ZExt, mask, Type::I64);
                // Each step moves the upper half of each run of bits up by its own width.
                let step = |width: u64| (width, u64::MAX / ((1 << width) + 1));
                let spread =
                    [16, 8, 4, 2, 1].map(step).into_iter().fold(wide, |bits, step| self.smear(Opcode::Shl, bits, step));
                self.with_number(Opcode::Mul, spread, 3)
            }
            _ => return Ok(None),
        }))
    }

    /// `(bits | bits shifted by distance) & kept`
    fn smear(&mut self, shift: Opcode, bits: Value, (distance, kept): (u64, u64)) -> Value {
        let shifted = self.with_number(shift, bits, distance);
        let both = self.binary(Opcode::Or, bits, shifted);
        self.with_number(Opcode::And, both, kept)
    }

    /// The lowest bit of each four says whether any of them is set.
    fn any_in_quads(&mut self, mask: Value) -> Value {
        let pairs = self.smear(Opcode::LShr, mask, (1, u64::MAX));
        self.smear(Opcode::LShr, pairs, (2, u64::MAX / 15))
    }

    fn flush(&mut self, number: Value) -> Value {
        let (ty, classes) = (self.type_of(number), self.number(Type::I32, DENORMALS));
        let (is_denormal, zero) =
            (self.emit(Node::new(Opcode::IsFpClass, Type::I1), &[number, classes]), self.number(ty, 0));
        let choice = [is_denormal, self.binary(Opcode::CopySign, zero, number), number];
        self.select(choice)
    }

    /// Before LLVM 22 the alignment was an argument after the pointer, and not an attribute of it.
    fn masked_access(
        &mut self,
        spread: Spread,
        call: &Call<'_>,
        (pointer_index, stated): (usize, &[Value]),
        operands @ [pointer, mask, values]: [Value; 3],
    ) -> Parsed<Option<Value>> {
        let alignment = match *stated {
            [] => call.alignments[pointer_index],
            [bytes] if let Some(bytes) = self.body.function.constant_bits(bytes) => {
                1 << bytes.max(1).trailing_zeros().min(limits::ALIGNMENT.ilog2())
            }
            _ => return Ok(None),
        };
        let vector = self.type_of(values);
        let pointers = if spread == Spread::Scattered { vector.length() } else { 1 };
        if !vector.is_vector()
            || self.type_of(mask) != vector.with_element(Type::I1)
            || self.type_of(pointer).length() != pointers
        {
            return Ok(None);
        }
        if !vector.element_bits().is_multiple_of(8) {
            return unsupported(self.position, "a masked access to elements that do not fill whole bytes");
        }
        self.call_helper(Helper::Masked { spread, alignment }, call.result, &operands).map(Some)
    }

    /// Each picks from the elements of its one or two vectors, taken as one row.
    fn rearrange(&mut self, rearrangement: Rearrangement, call: &Call<'_>) -> Option<Value> {
        let (result, vectors) = (call.result, call.arguments.iter().take_while(|&&it| self.type_of(it).is_vector()));
        let vectors: Vec<_> = vectors.map(|&vector| (vector, u64::from(self.type_of(vector).length()))).collect();
        let (length, second) = (vectors[0].1, vectors.get(1).map_or(0, |&(_, length)| length));
        let number =
            call.arguments.get(vectors.len()).map(|&last| (self.body.function.constant_bits(last), self.type_of(last)));
        let start =
            number.map_or(Some(0), |(bits, ty)| Some(if ty == Type::I32 { bits? as i32 as u64 } else { bits? }))?;
        let mut pick = |ty: Type, source: &dyn Fn(u64) -> u64| {
            let element = |index: u32| match source(index.into()) {
                place if place < length => Some(self.element(vectors[0].0, place as u32)),
                place => (place - length < second).then(|| self.element(vectors[1].0, (place - length) as u32)),
            };
            let elements = (0..ty.length()).map(element).collect::<Option<Vec<_>>>()?;
            Some(self.emit(Node::new(Opcode::Compose, ty), &elements))
        };
        match rearrangement {
            Rearrangement::Extract => pick(result, &|index| start.saturating_add(index)),
            Rearrangement::Insert => pick(result, &|index| {
                index.checked_sub(start).filter(|&inner| inner < second).map_or(index, |inner| length + inner)
            }),
            Rearrangement::Reverse => pick(result, &|index| (length - 1).wrapping_sub(index)),
            Rearrangement::Splice => {
                let start = if (start as i64) < 0 { length.wrapping_add(start) } else { start };
                pick(result, &|index| start.saturating_add(index))
            }
            Rearrangement::Interleave => pick(result, &|index| index / 2 + index % 2 * length),
            Rearrangement::Deinterleave => {
                let half = self.module.aggregates.field(result, 0)?.0;
                let mut part = |first: u32| {
                    let indices = (0..half.length()).map(|index| 2 * index + first);
                    let elements: Vec<_> = indices.map(|index| self.element(vectors[0].0, index)).collect();
                    self.emit(Node::new(Opcode::Compose, half), &elements)
                };
                let halves = [part(0), part(1)];
                Some(self.emit(Node::new(Opcode::Compose, result), &halves))
            }
        }
    }

    /// As LLVM upgrades it. The ordering, a scope that never worked, and whether it is volatile may follow the value.
    fn retired_atomic(
        &mut self,
        operation: AtomicOperation,
        pointer: Value,
        value: Value,
        rest: &[Value],
    ) -> Parsed<Value> {
        let (ty, number) = (self.type_of(value), |index: usize| self.body.function.constant_bits(*rest.get(index)?));
        // The numbers are those of LLVM's `AtomicOrdering`.
        let ordering = match number(0) {
            Some(2) => Ordering::Monotonic,
            Some(4) => Ordering::Acquire,
            Some(5) => Ordering::Release,
            Some(6) => Ordering::AcquireRelease,
            _ => Ordering::Sequential,
        };
        let access = Access {
            operation,
            ordering,
            scope: Scope::Agent,
            volatile: rest.len() > 2 && number(2) != Some(0),
            coarse_grained: self.type_of(pointer).address_space() != Some(AddressSpace::Local),
            ..Access::aligned(self.natural_alignment(ty))
        };
        // It is older than the type `bfloat`.
        if operation == AtomicOperation::FAdd && ty == Type::I16.vector(2) {
            let floats = self.convert(Opcode::Bitcast, value, Type::BF16.vector(2));
            return self.atomic(pointer, floats, access).map(|old| self.convert(Opcode::Bitcast, old, ty));
        }
        self.atomic(pointer, value, access)
    }
}
