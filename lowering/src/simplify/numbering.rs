//! Finds an operation that has been made before, the newest of its kind.
//!
//! An operation is filed under its newest operand. Most values have one such user at most, and a list holds that one.
//! Only the others go into a hash table.

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use gpuc_buffers::Buffer;
use gpuc_frontend::ir::{Function, Node, Properties, Value};
use hashbrown::HashTable;
use rustc_hash::FxHasher;
use std::hash::{Hash, Hasher};

pub(crate) struct Numbering {
    first_users: Buffer<PackedOption<Value>>,
    /// With their hashes.
    others: HashTable<(u32, PackedOption<Value>)>,
}

impl Numbering {
    pub fn with_capacity(values: usize) -> Self {
        Self { first_users: Buffer::filled(None.into(), values), others: HashTable::with_capacity(values / 8) }
    }

    /// The place that holds an equal operation, or that is to hold this one.
    #[inline]
    pub fn place(&mut self, function: &Function, node: &Node, operands: &[Value]) -> &mut PackedOption<Value> {
        // The general search is made for long lists, and slow to start.
        let newest = match operands {
            [only] => Some(only),
            [first, second] => Some(first.max(second)),
            _ => operands.iter().max(),
        };
        if let Some(newest) = newest.map(|operand| operand.index()) {
            if newest >= self.first_users.len() {
                self.first_users.resize(2 * newest + 1, None.into());
            }
            if self.first_users[newest].expand().is_none_or(|user| is_same(function, user, node, operands)) {
                return &mut self.first_users[newest];
            }
        }
        self.place_among_others(function, node, operands)
    }

    fn place_among_others(&mut self, function: &Function, node: &Node, operands: &[Value]) -> &mut PackedOption<Value> {
        // The table reads both ends of a 64-bit hash.
        let spread = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let hash = hash(node, operands);
        let matches = |&(other, value): &(u32, PackedOption<Value>)| {
            other == hash && value.expand().is_some_and(|value| is_same(function, value, node, operands))
        };
        let entry = self.others.entry(spread(hash), matches, |&(hash, _)| spread(hash));
        &mut entry.or_insert((hash, None.into())).into_mut().1
    }
}

#[inline(always)]
fn is_same(function: &Function, value: Value, node: &Node, operands: &[Value]) -> bool {
    let other = &function[value];
    if (other.opcode, other.ty, other.immediate) != (node.opcode, node.ty, node.immediate) {
        return false;
    }
    let others = function.operands(value);
    let is_swapped = || [others[1], others[0]] == operands[..2] && others[2..] == operands[2..];
    others == operands || node.is(Properties::COMMUTES) && is_swapped()
}

fn hash(node: &Node, operands: &[Value]) -> u32 {
    let mut hasher = FxHasher::default();
    (node.opcode, node.ty, node.immediate).hash(&mut hasher);
    let rest = match operands {
        [first, second, rest @ ..] if node.is(Properties::COMMUTES) => {
            (first.min(second), first.max(second)).hash(&mut hasher);
            rest
        }
        _ => operands,
    };
    Value::hash_slice(rest, &mut hasher);
    hasher.finish() as u32
}
