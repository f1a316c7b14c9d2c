//! A hash table of operations that holds only their handles, the newest of each kind.

use cranelift_entity::packed_option::PackedOption;
use gpuc_frontend::ir::{Function, Node, Properties, Value};
use rustc_hash::FxHasher;
use std::hash::{Hash, Hasher};

/// Open addressing with linear probing, at most half full.
pub(super) struct Numbering {
    entries: Vec<Entry>,
    count: usize,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    hash: u32,
    value: PackedOption<Value>,
}

/// Where an operation is or would go, until the next lookup.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    index: usize,
    hash: u32,
}

impl Numbering {
    pub fn with_capacity(values: usize) -> Self {
        Self { entries: vec![Entry::default(); values.max(16).next_power_of_two()], count: 0 }
    }

    #[inline]
    pub fn find(&mut self, function: &Function, node: &Node, operands: &[Value]) -> Slot {
        if self.count * 2 > self.entries.len() {
            self.grow();
        }
        let commutes = node.is(Properties::COMMUTES);
        let hash = hash(node, operands, commutes);
        let is_same = |value: Value| {
            let (other, others) = (&function[value], function.operands(value));
            (other.opcode, other.ty, other.immediate) == (node.opcode, node.ty, node.immediate)
                && (others == operands
                    || commutes && [others[1], others[0]] == operands[..2] && others[2..] == operands[2..])
        };
        let index = self.probe(hash, |entry, value| entry.hash == hash && is_same(value));
        Slot { index, hash }
    }

    #[inline]
    pub fn get(&self, slot: Slot) -> Option<Value> {
        self.entries[slot.index].value.expand()
    }

    #[inline]
    pub fn set(&mut self, slot: Slot, value: Value) {
        self.count += usize::from(self.get(slot).is_none());
        self.entries[slot.index] = Entry { hash: slot.hash, value: value.into() };
    }

    #[inline]
    fn probe(&self, hash: u32, matches: impl Fn(Entry, Value) -> bool) -> usize {
        let mask = self.entries.len() - 1;
        let mut index = hash as usize & mask;
        while self.entries[index].value.expand().is_some_and(|value| !matches(self.entries[index], value)) {
            index = (index + 1) & mask;
        }
        index
    }

    #[cold]
    fn grow(&mut self) {
        let larger = vec![Entry::default(); self.entries.len() * 4];
        for entry in std::mem::replace(&mut self.entries, larger).into_iter().filter(|entry| entry.value.is_some()) {
            let index = self.probe(entry.hash, |_, _| false);
            self.entries[index] = entry;
        }
    }
}

#[inline]
fn hash(node: &Node, operands: &[Value], commutes: bool) -> u32 {
    let mut hasher = FxHasher::default();
    (node.opcode, node.ty, node.immediate).hash(&mut hasher);
    let rest = match operands {
        [first, second, rest @ ..] if commutes => {
            (first.min(second), first.max(second)).hash(&mut hasher);
            rest
        }
        _ => operands,
    };
    Value::hash_slice(rest, &mut hasher);
    hasher.finish() as u32
}
