//! Merges the loads, and then the stores, that a block makes to neighbouring bytes from one base.
//!
//! Loads move up to the first of their group and stores down to the last, never past an access that may conflict.
//! Only bytes that the block accesses anyway are touched, except among the kernel's arguments, which can all be read.
//! Loads of the same bytes become one. The search for conflicts has a window, so the cost is `n log n`.

use super::dwords;
use super::narrow::{self, Field};
use crate::edit::{Cursor, Footprint, Replacements, Values};
use gpuc_buffers::{Buffer, HashMap};
use gpuc_frontend::ir::{Access, AddressSpace, Block, Function, Intrinsic, Narrowing, Opcode, Value};

/// How many accesses that might have conflicted another may pass.
const WINDOW: usize = 48;
/// The dwords of the widest access, and of the widest load of memory that a scalar load could read.
const WIDEST: u32 = 4;
const WIDEST_SCALAR: u32 = 16;

/// Tells whether it merged accesses of less than a dword. Others leave no dead code but the constant offsets of
/// addresses, which cost nothing.
pub(super) fn merge_accesses(function: &mut Function) -> bool {
    let mut merger = Merger::default();
    for block in function.blocks() {
        merger.find_footprints(function, block);
        if merger.merge(function, block, Opcode::Load) {
            merger.find_footprints(function, block);
        }
        merger.footprints.reverse();
        merger.merge(function, block, Opcode::Store);
    }
    merger.results.replacements.apply(function);
    merger.results.has_narrow
}

/// An access that could be merged. Its times count along the direction in which accesses are visited, which is
/// against the one in which they move.
#[derive(Clone, Copy)]
struct Candidate {
    footprint: Footprint,
    time: u32,
    earliest_time: u32,
    kind: Kind,
}

/// Only accesses of one kind are merged.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Kind {
    base: Option<Value>,
    /// The size, or a dword for anything wider, and the offset within such a unit.
    unit: (u8, u8),
    unclobbered: bool,
    nontemporal: bool,
}

impl Kind {
    fn of(footprint: &Footprint, access: Access) -> Option<Self> {
        let unit = match footprint.size {
            0 => return None,
            // Packing bytes costs more than storing them one by one.
            1 if footprint.writes => return None,
            size if access.narrowing != Narrowing::None => size,
            size if size.is_multiple_of(4) => 4,
            _ => return None,
        };
        let Access { unclobbered, nontemporal, .. } = access;
        Some(Self {
            base: footprint.base,
            unit: (unit as u8, (footprint.offset as u32 % unit) as u8),
            unclobbered,
            nontemporal,
        })
    }
}

/// What stands for the loads that were merged.
#[derive(Default)]
struct Results {
    replacements: Replacements,
    fields: HashMap<Value, Field>,
    has_narrow: bool,
}

#[derive(Default)]
struct Merger {
    footprints: Buffer<Footprint>,
    obstacles: Buffer<(u32, Footprint)>,
    candidates: Buffer<Candidate>,
    /// Ranges of `candidates` that become one access, each with the position that it takes.
    groups: Buffer<(u32, std::ops::Range<usize>)>,
    results: Results,
}

impl Merger {
    fn find_footprints(&mut self, function: &Function, block: Block) {
        let instructions = function.instructions(block).iter().zip(0..);
        self.footprints.clear();
        self.footprints.extend(instructions.filter_map(|(&value, position)| Footprint::of(function, value, position)));
    }

    /// Tells whether the block changed.
    fn merge(&mut self, function: &mut Function, block: Block, opcode: Opcode) -> bool {
        if self.footprints.len() < 2 {
            return false;
        }
        self.find_candidates(function, opcode);
        self.find_groups(function);
        if !self.groups.is_empty() {
            self.rewrite(function, block);
        }
        !self.groups.is_empty()
    }

    fn find_candidates(&mut self, function: &Function, opcode: Opcode) {
        self.candidates.clear();
        self.obstacles.clear();
        for (&footprint, time) in self.footprints.iter().zip(1..) {
            let node = &function[footprint.instruction];
            if node.opcode == opcode
                && let Some(kind) = Kind::of(&footprint, node.access())
            {
                let mut recent = self.obstacles.iter().rev().enumerate();
                let obstacle = recent.find(|(passed, (_, other))| *passed == WINDOW || footprint.conflicts_with(other));
                let earliest_time = obstacle.map_or(0, |(_, (time, _))| time + 1);
                self.candidates.push(Candidate { footprint, time, earliest_time, kind });
            }
            if footprint.writes || opcode == Opcode::Store {
                self.obstacles.push((time, footprint));
            }
        }
    }

    fn find_groups(&mut self, function: &Function) {
        self.groups.clear();
        self.candidates.sort_unstable_by_key(|candidate| (candidate.kind, candidate.time));
        let mut start = 0;
        while let Some(&first) = self.candidates.get(start) {
            let can_join = |other: &&Candidate| other.kind == first.kind && other.earliest_time <= first.time;
            let end = start + self.candidates[start..].iter().take_while(can_join).count();
            self.candidates[start..end].sort_unstable_by_key(|candidate| (candidate.footprint.offset, candidate.time));
            while start < end {
                let group = start..start + group_length(function, &self.candidates[start..end]);
                start = group.end;
                if let Some(leader) = self.candidates[group.clone()].iter().min_by_key(|candidate| candidate.time)
                    && group.len() > 1
                {
                    self.groups.push((leader.footprint.position, group));
                }
            }
        }
        self.groups.sort_unstable_by_key(|group| group.0);
    }

    fn rewrite(&mut self, function: &mut Function, block: Block) {
        let mut instructions: Buffer<_> = function.take_instructions(block).into_iter().map(Some).collect();
        for member in self.groups.iter().flat_map(|(_, group)| &self.candidates[group.clone()]) {
            instructions[member.footprint.position as usize] = None;
        }
        let mut cursor = Cursor::new(function, block);
        let mut groups = self.groups.iter().peekable();
        for (instruction, position) in instructions.into_iter().zip(0..) {
            if let Some(instruction) = instruction {
                let Results { replacements, fields, .. } = &mut self.results;
                cursor.position = cursor.function[instruction].position;
                match narrow::read_directly(&mut cursor, instruction, |load| fields.get(&load).copied()) {
                    Some(value) => replacements.insert(instruction, value),
                    None => cursor.keep(instruction),
                }
            } else if let Some((_, group)) = groups.next_if(|group| group.0 == position) {
                write_group(&mut cursor, &self.candidates[group.clone()], &mut self.results);
            }
        }
    }
}

/// How many accesses, from the first of some that are sorted by offset, become one.
fn group_length(function: &Function, sorted: &[Candidate]) -> usize {
    let first = sorted[0].footprint;
    let is_arguments = |base: Value| function[base].opcode == Opcode::Intrinsic(Intrinsic::KernargSegmentPtr);
    if first.base.is_some_and(is_arguments) && !first.writes && first.size >= 4 {
        return arguments_group_length(sorted);
    }
    let access = function[first.instruction].access();
    let may_be_scalar = access.unclobbered && first.space != AddressSpace::Flat;
    let limit = first.offset + 4 * if may_be_scalar { WIDEST_SCALAR } else { WIDEST } as i32;
    // LDS and scratch are slow at a dword that is not aligned.
    if first.size < 4 && first.space != AddressSpace::Global && access.alignment < 4 {
        return 1;
    }
    let (mut end, mut length) = (first.end(), 1);
    for (next, count) in sorted[1..].iter().map(|candidate| candidate.footprint).zip(2..) {
        let touches = next.offset == end || next.offset < end && !next.writes;
        if !touches || next.end() > limit.max(end) {
            break;
        }
        end = end.max(next.end());
        if (end - first.offset) % 4 == 0 {
            length = count;
        }
    }
    length
}

/// The most arguments that fill more than half of one scalar load, whose size is a power of two.
fn arguments_group_length(sorted: &[Candidate]) -> usize {
    let start = sorted[0].footprint.offset;
    let fill = |bytes: u32| {
        let within =
            sorted.iter().map(|candidate| candidate.footprint).take_while(|next| next.end() <= start + bytes as i32);
        let (count, used) = within.fold((0, 0), |(count, used), next| (count + 1, used + next.size));
        (2 * used > bytes).then_some(count)
    };
    (0..=WIDEST_SCALAR.ilog2()).rev().find_map(|power| fill(4 << power)).unwrap_or(1)
}

fn write_group(cursor: &mut Cursor, members: &[Candidate], results: &mut Results) {
    let members = members.iter().map(|member| member.footprint);
    let first = members.clone().next().expect("a group has members");
    let node = cursor.function[first.instruction];
    cursor.position = node.position;
    let [address] = cursor.operands(first.instruction);
    // The first member's own address may be computed further down.
    let address = match first.base {
        Some(base) if base != address => {
            let [_, index] = cursor.operands(address);
            cursor.append(cursor.function[address], &[base, index])
        }
        _ => address,
    };
    let access = merged_access(cursor.function, first, members.clone());
    results.has_narrow |= first.size < 4;
    if first.writes {
        let value = stored_value(cursor, members);
        return cursor.store(address, value, access);
    }
    let bytes_in = |offset: i32| (offset - first.offset) as u32;
    let count = members.clone().map(|member| bytes_in(member.end()) / 4).fold(0, u32::max);
    let whole = cursor.load(dwords::tuple(count), address, access);
    let words = dwords::split(cursor, whole);
    for member in members {
        let (start, node) = (bytes_in(member.offset) as usize, cursor.function[member.instruction]);
        let value = if member.size < 4 {
            let field =
                Field { dword: words[start / 4], shift: start as u64 % 4 * 8, narrowing: node.access().narrowing };
            results.fields.insert(member.instruction, field);
            field.extract(cursor)
        } else {
            dwords::join(cursor, &words[start / 4..][..member.size as usize / 4], node.ty)
        };
        results.replacements.insert(member.instruction, value);
    }
}

fn stored_value(cursor: &mut Cursor, members: impl Iterator<Item = Footprint>) -> Value {
    let (mut words, mut low_half) = (Values::new(), None);
    for member in members {
        let [_, value] = cursor.operands(member.instruction);
        match low_half.take() {
            Some(low) => words.push(narrow::pack(cursor, [low, value])),
            None if member.size < 4 => low_half = Some(value),
            None => words.extend(dwords::split(cursor, value)),
        }
    }
    dwords::join(cursor, &words, dwords::tuple(words.len() as u32))
}

/// What holds of all members together. Each one's alignment says something of the first's.
fn merged_access(function: &Function, first: Footprint, members: impl Iterator<Item = Footprint>) -> Access {
    members.fold(function[first.instruction].access(), |merged, member| {
        let access = function[member.instruction].access();
        let implied = 1 << (access.alignment | (member.offset - first.offset) as u32).trailing_zeros();
        Access {
            alignment: merged.alignment.max(implied),
            invariant: merged.invariant && access.invariant,
            alias_class: if merged.alias_class == access.alias_class { access.alias_class } else { 0 },
            narrowing: Narrowing::None,
            ..merged
        }
    })
}
