//! Decides which allocas become values, and cuts them into slots.
//!
//! Accesses that overlap form a cluster. If they all have one offset and type, the cluster is one slot of that type.
//! Otherwise it is a row of dwords. An alloca that is indexed by a variable is one cluster.

use crate::prepare::pointers::{Trace, bases, trace};
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use gpuc_frontend::ir::{Access, Aggregates, Function, Narrowing, Opcode, Type, Value};
use std::ops::Range;

/// A variably indexed access is a chain of selects, which beats scratch memory only up to this many candidates.
const MOST_CANDIDATES: i64 = 32;
/// The most bytes in one variably indexed alloca, in all of them, and moved by all their selects.
const MOST_INDEXED_BYTES: i64 = 128;
const MOST_INDEXED_TOTAL: i64 = 256;
const MOST_SELECTED_BYTES: i64 = 8192;
/// The most bytes in a single access.
const MOST_ACCESSED_BYTES: u64 = 4096;

pub(super) struct Layout {
    /// Those that are promoted.
    pub allocas: Buffer<Value>,
    pub slots: Buffer<Slot>,
    accesses: Buffer<SlotAccess>,
    access_indices: Buffer<Option<u32>>,
}

#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub ty: Type,
    /// It is written in parts, so it starts as zero: an undefined start would spoil the parts that are defined.
    pub partial: bool,
}

pub(super) struct SlotAccess {
    /// The slots that it may touch.
    pub slots: Range<usize>,
    /// It touches every byte of those.
    pub covers_slots: bool,
    pub addressing: Addressing,
}

/// How an access finds its bytes among its slots.
#[derive(Clone, Copy)]
pub(super) enum Addressing {
    /// One slot of the access's type.
    Whole,
    /// Dwords, from this many bytes into the first.
    Fixed(u32),
    /// Dwords, at an offset `first + k * stride` that is at most `last`.
    Indexed { first: u32, stride: u32, last: u32 },
}

impl Layout {
    pub fn compute(aggregates: &Aggregates, function: &Function) -> Self {
        let pointees = trace(function, &mut Pointees(function));
        let (mut uses, escaped) = find_uses(aggregates, function, &pointees);
        uses.sort_by_key(|used| (used.alloca, used.offset));
        let mut layout = Self {
            allocas: Buffer::new(),
            slots: Buffer::new(),
            accesses: Buffer::new(),
            access_indices: Buffer::filled(None, pointees.len()),
        };
        let mut indexed_budget = MOST_INDEXED_TOTAL;
        for uses in uses.chunk_by(|first, second| first.alloca == second.alloca) {
            let alloca = uses[0].alloca;
            let size = u64::from(function[alloca].alloca_size()) as i64;
            if escaped[alloca.index()] {
                continue;
            } else if uses.iter().all(|used| used.stride == 0) {
                layout.add_clusters(uses);
            } else if size <= indexed_budget && selects_pay(uses, size) {
                indexed_budget -= size;
                layout.add_dwords(uses, 0..size);
            } else {
                continue;
            }
            layout.allocas.push(alloca);
        }
        layout
    }

    pub fn access(&self, instruction: Value) -> Option<&SlotAccess> {
        Some(&self.accesses[(*self.access_indices.get(instruction.index())?)? as usize])
    }

    fn add_clusters(&mut self, mut uses: &[Use]) {
        while let Some(first) = uses.first() {
            let mut end = first.offset + first.size;
            let overlaps = |used: &&Use| {
                used.offset < end && {
                    end = end.max(used.offset + used.size);
                    true
                }
            };
            let count = 1 + uses[1..].iter().take_while(overlaps).count();
            let (cluster, rest) = uses.split_at(count);
            if cluster.iter().all(|used| (used.offset, used.ty) == (first.offset, first.ty)) {
                let slot = self.slots.len();
                self.slots.push(Slot { ty: first.ty, partial: false });
                for used in cluster {
                    self.add_access(
                        used,
                        SlotAccess { slots: slot..slot + 1, covers_slots: true, addressing: Addressing::Whole },
                    );
                }
            } else {
                self.add_dwords(cluster, first.offset..end);
            }
            uses = rest;
        }
    }

    fn add_dwords(&mut self, uses: &[Use], bytes: Range<i64>) {
        let first_slot = self.slots.len();
        let slots = |start: i64, end: i64| first_slot + start as usize / 4..first_slot + (end as usize).div_ceil(4);
        let length = bytes.end - bytes.start;
        let is_aligned =
            |used: &Use| ((used.offset - bytes.start) | used.size | used.stride) % 4 == 0 && !used.ty.is_aggregate();
        self.slots.resize(slots(0, length).end, Slot { ty: Type::I32, partial: !uses.iter().all(is_aligned) });
        for used in uses {
            let start = used.offset - bytes.start;
            let access = if used.stride == 0 {
                let addressing = Addressing::Fixed(start as u32 % 4);
                SlotAccess { slots: slots(start, start + used.size), covers_slots: is_aligned(used), addressing }
            } else {
                let addressing = Addressing::Indexed {
                    first: start as u32,
                    stride: used.stride as u32,
                    last: (length - used.size) as u32,
                };
                SlotAccess { slots: slots(0, length), covers_slots: false, addressing }
            };
            self.add_access(used, access);
        }
    }

    fn add_access(&mut self, used: &Use, access: SlotAccess) {
        self.access_indices[used.instruction.index()] = Some(self.accesses.len() as u32);
        self.accesses.push(access);
    }
}

fn selects_pay(uses: &[Use], size: i64) -> bool {
    let candidates =
        |used: &Use| (size - used.size - used.offset).checked_div(used.stride).map_or(0, |steps| steps + 1);
    size <= MOST_INDEXED_BYTES
        && uses
            .iter()
            .all(|used| used.offset >= 0 && used.offset + used.size <= size && candidates(used) <= MOST_CANDIDATES)
        && uses.iter().map(|used| candidates(used) * used.size.max(4)).sum::<i64>() <= MOST_SELECTED_BYTES
}

/// A load or store at `offset + k * stride` in an alloca.
struct Use {
    instruction: Value,
    alloca: Value,
    offset: i64,
    stride: i64,
    ty: Type,
    size: i64,
}

/// Slots are read and written at the size of the value's type, which a narrowed access does not have.
fn is_promotable(access: Access) -> bool {
    !access.volatile && access.narrowing == Narrowing::None
}

/// Gives the accesses to allocas, and for each value whether it is an alloca that is used in some other way.
fn find_uses(
    aggregates: &Aggregates,
    function: &Function,
    pointees: &[Option<Pointee>],
) -> (Buffer<Use>, Buffer<bool>) {
    let alloca_of = |value: Value| pointees[value.index()]?.alloca;
    let (mut uses, mut escaped) = (Buffer::new(), Buffer::filled(false, pointees.len()));
    for block in function.blocks() {
        for &instruction in function.instructions(block) {
            let (node, operands) = (&function[instruction], function.operands(instruction));
            for (index, operand) in operands.iter().enumerate() {
                let Some(Pointee { alloca: Some(alloca), offset, stride }) = pointees[operand.index()] else {
                    continue;
                };
                escaped[alloca.index()] |= match node.opcode {
                    Opcode::Load | Opcode::Store if index == 0 && is_promotable(node.access()) => {
                        let ty = operands.get(1).map_or(node.ty, |&stored| function[stored].ty);
                        let size = stored_size(aggregates, ty);
                        let (offset, stride) = (offset.into(), stride.into());
                        uses.push(Use {
                            instruction,
                            alloca,
                            offset,
                            stride,
                            ty,
                            size: size.min(MOST_ACCESSED_BYTES) as i64,
                        });
                        size > MOST_ACCESSED_BYTES || size == 0
                    }
                    Opcode::ICmp => alloca_of(operands[1 - index]) != Some(alloca),
                    _ => alloca_of(instruction) != Some(alloca) || !bases(function, instruction).contains(operand),
                };
            }
        }
        for &edge in function.outgoing_edges(block) {
            for (&argument, &parameter) in
                function.edge_arguments(edge).iter().zip(function.parameters(function.edge_target(edge)))
            {
                if let Some(alloca) = alloca_of(argument) {
                    escaped[alloca.index()] |= alloca_of(parameter) != Some(alloca);
                }
            }
        }
    }
    (uses, escaped)
}

pub(super) fn stored_size(aggregates: &Aggregates, ty: Type) -> u64 {
    if ty.is_aggregate() { aggregates.size(ty) } else { ty.bits().div_ceil(8).into() }
}

/// Where a pointer points: `offset + k * stride` bytes into an alloca. If there is a stride, the offset is below it.
#[derive(Clone, Copy, PartialEq)]
struct Pointee {
    alloca: Option<Value>,
    offset: i32,
    stride: u32,
}

impl Pointee {
    const ELSEWHERE: Self = Self { alloca: None, offset: 0, stride: 0 };

    /// Allows for any multiple of `step` being added.
    fn varied(self, step: u32) -> Self {
        let (mut stride, mut rest) = (self.stride, step);
        while rest != 0 {
            (stride, rest) = (rest, stride % rest);
        }
        let offset = i64::from(self.offset).checked_rem_euclid(stride.into()).map_or(self.offset, |rest| rest as i32);
        Self { offset, stride, ..self }
    }
}

struct Pointees<'f>(&'f Function);

impl Trace for Pointees<'_> {
    type Fact = Pointee;

    fn source(&mut self, pointer: Value) -> Option<Pointee> {
        Some(Pointee { alloca: (self.0[pointer].opcode == Opcode::Alloca).then_some(pointer), ..Pointee::ELSEWHERE })
    }

    fn derive(&self, pointee: Pointee, derived: Value) -> Pointee {
        let (function, node) = (self.0, &self.0[derived]);
        match node.opcode {
            Opcode::Offset if pointee.alloca.is_some() => {
                let (index, scale) = (function.operands(derived)[1], node.immediate as i32);
                let Some(bits) = function.constant_bits(index) else {
                    return pointee.varied(scale.unsigned_abs());
                };
                let unused = 32_u32.saturating_sub(function[index].ty.bits());
                let offset = pointee.offset.wrapping_add(((bits as i32) << unused >> unused).wrapping_mul(scale));
                Pointee { offset, ..pointee }.varied(0)
            }
            Opcode::Parameter | Opcode::Select | Opcode::Freeze | Opcode::Bitcast => pointee,
            _ => Pointee::ELSEWHERE,
        }
    }

    fn join(&self, first: Pointee, second: Pointee) -> Pointee {
        if first.alloca != second.alloca {
            return Pointee::ELSEWHERE;
        }
        first.varied(second.stride).varied(first.offset.abs_diff(second.offset))
    }
}
