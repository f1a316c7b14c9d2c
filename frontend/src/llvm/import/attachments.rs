//! The metadata that is attached to an instruction. It is a promise or a hint, and LangRef lets any of it be dropped.

use super::{Importer, Item};
use crate::ir::{AddressSpace, Flags, Node, Opcode, Type, Unrolling, Value};

/// A kind of metadata on instructions that is obeyed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Attachment {
    /// It says all by being there.
    Plain(Mark),
    Accuracy,
    FenceTags,
    Loop,
    Range,
}

/// What an attachment says of its instruction. It depends on the node alone, so a decoder may keep it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mark {
    Nothing,
    Flags(Flags),
    LocalOnly,
    Unclobbered,
    Invariant,
    Nontemporal,
    CoarseGrained,
    Unrolling(Unrolling),
    Range([u64; 2]),
}

impl Attachment {
    #[inline]
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "fpmath" => Self::Accuracy,
            "llvm.loop" => Self::Loop,
            "range" => Self::Range,
            "mmra" => Self::FenceTags,
            "amdgpu.noclobber" => Self::Plain(Mark::Unclobbered),
            "invariant.load" => Self::Plain(Mark::Invariant),
            "nontemporal" => Self::Plain(Mark::Nontemporal),
            "amdgpu.no.fine.grained.memory" => Self::Plain(Mark::CoarseGrained),
            _ => return None,
        })
    }

    pub fn mark(self, node: &[Item<'_>]) -> Mark {
        match (self, node) {
            (Self::Plain(mark), _) => mark,
            (Self::Accuracy, [Item::Float(2.5..), ..]) => Mark::Flags(Flags::ULP_1 | Flags::ULP_2_5),
            (Self::Accuracy, [Item::Float(1.0..), ..]) => Mark::Flags(Flags::ULP_1),
            (Self::FenceTags, _) if names_space(node, "local") && !names_space(node, "global") => Mark::LocalOnly,
            (Self::Loop, _) => Mark::Unrolling(unrolling(node)),
            (Self::Range, &[Item::Integer(low), Item::Integer(end)]) => Mark::Range([low, end]),
            _ => Mark::Nothing,
        }
    }
}

/// Of a loop's several hints, the first in this list counts.
fn unrolling(node: &[Item<'_>]) -> Unrolling {
    let find = |name: &str| {
        let is_named =
            |hint: &&[Item<'_>]| hint.first().and_then(|key| key.text()?.strip_prefix("llvm.loop.")) == Some(name);
        node.iter().map(Item::items).find(is_named)
    };
    let count = find("unroll.count").and_then(|hint| hint.get(1)?.number());
    let hints = [
        find("unroll.disable").map(|_| Unrolling::Never),
        count.map(Unrolling::By),
        find("unroll.full").map(|_| Unrolling::Whole),
        find("unroll.enable").map(|_| Unrolling::Wanted),
        find("disable_nonforced").map(|_| Unrolling::Never),
        find("unroll.runtime.disable").map(|_| Unrolling::IfCounted),
    ];
    hints.into_iter().flatten().next().unwrap_or_default()
}

/// The node is a tag, which is a pair of strings, or a list of tags.
fn names_space(node: &[Item<'_>], space: &str) -> bool {
    let is_tag = |tag: &[Item<'_>]| match tag {
        [key, value] => {
            matches!(key.text(), Some("amdgpu-synchronize-as" | "amdgpu-as")) && value.text() == Some(space)
        }
        _ => false,
    };
    is_tag(node) || node.iter().any(|item| is_tag(item.items()))
}

impl Importer<'_> {
    /// `value` is what the instruction gave.
    pub fn mark(&mut self, mut value: Value, mark: Mark) {
        let function = &mut self.body.function;
        if let (Opcode::Compose, Some(&old)) = (function[value].opcode, function.operands(value).first())
            && function[old].opcode == Opcode::CmpXchg
        {
            value = old;
        }
        let node = &mut function[value];
        if !matches!(node.opcode, Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg | Opcode::Fence) {
            match mark {
                Mark::Flags(flags) => node.flags |= flags,
                Mark::Unrolling(hint) if matches!(node.opcode, Opcode::Jump | Opcode::Branch) => {
                    node.set_unrolling(hint)
                }
                _ => {}
            }
            return;
        }
        let mut access = node.access();
        match mark {
            Mark::Nothing | Mark::Flags(_) | Mark::Unrolling(_) => {}
            Mark::Range(bounds) => {
                // What is loaded from an alloca may turn out to be a value that has other users.
                let space = function.operands(value).first().and_then(|&address| function[address].ty.address_space());
                if !matches!(space, None | Some(AddressSpace::Private | AddressSpace::Flat)) {
                    self.state.ranges.push((value, bounds));
                }
                return;
            }
            Mark::LocalOnly => access.local_only = node.opcode == Opcode::Fence,
            Mark::Unclobbered => access.unclobbered = true,
            Mark::Invariant => access.invariant = true,
            Mark::Nontemporal => access.nontemporal = true,
            Mark::CoarseGrained => access.coarse_grained = true,
        }
        node.immediate = access.to_immediate();
    }

    /// States each range at the end of its value's block. Narrow integers have a small range anyway.
    pub(super) fn assume_ranges(&mut self) {
        let (function, mut ranges) = (&mut self.body.function, std::mem::take(&mut self.state.ranges));
        ranges.retain(|&(value, _)| matches!(function[value].ty, Type::I32 | Type::I64));
        let mut placed: Vec<_> =
            ranges.into_iter().filter_map(|range| Some((function.block_of(range.0)?, range))).collect();
        placed.sort_by_key(|&(block, _)| block);
        for ranges in placed.chunk_by(|first, second| first.0 == second.0) {
            let (block, terminator) = (ranges[0].0, function.terminator(ranges[0].0));
            function.retain_instructions(block, |instruction| instruction != terminator);
            for &(_, (value, bounds)) in ranges {
                let [low, end] = bounds.map(|bound| function.constant(function[value].ty, bound));
                let node = Node::new(Opcode::AssumeRange, Type::VOID).at(function[value].position);
                function.append(block, node, &[value, low, end]);
            }
            function.place(block, terminator);
        }
    }
}
