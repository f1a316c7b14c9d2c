//! Values that stand for others. The IR keeps no lists of uses, so a pass collects these and sweeps once.

use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use gpuc_frontend::ir::{Function, Value};

#[derive(Default)]
pub(crate) struct Replacements {
    /// Each value's replacement, or the value itself. Values past the end have none.
    next: Buffer<Value>,
}

impl Replacements {
    pub fn is_empty(&self) -> bool {
        self.next.is_empty()
    }

    pub fn insert(&mut self, old: Value, new: Value) {
        let unseen = self.next.len()..=old.index();
        self.next.extend(unseen.map(Value::new));
        self.next[old.index()] = new;
    }

    /// Follows a chain of replacements to its end, halving it on the way.
    #[inline]
    pub fn resolve(&mut self, mut value: Value) -> Value {
        while let Some(&next) = self.next.get(value.index()).filter(|&&next| next != value) {
            let after = self.next.get(next.index()).copied().unwrap_or(next);
            self.next[value.index()] = after;
            value = after;
        }
        value
    }

    #[inline]
    pub fn resolve_all(&mut self, values: &mut [Value]) {
        for value in values {
            *value = self.resolve(*value);
        }
    }

    pub fn apply(mut self, function: &mut Function) {
        if self.is_empty() {
            return;
        }
        function.blocks().for_each(|block| function.edit_uses(block, |values| self.resolve_all(values)));
    }
}
