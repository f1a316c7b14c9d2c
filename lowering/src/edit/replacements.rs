//! Values that stand for others. The IR keeps no lists of uses, so a pass collects these and sweeps once.

use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use gpuc_frontend::ir::{Block, Function, Type, Value};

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

    /// Leaves a block that no thread reaches only its terminator, and tells whether it had more. The block may have to
    /// stay, for the cycles that it shapes, but it need not keep other values alive.
    pub fn empty_block(&mut self, function: &mut Function, block: Block) -> bool {
        let instructions = function.take_instructions(block);
        let (&terminator, body) = instructions.split_last().expect("a block has a terminator");
        for &instruction in body {
            let ty = function[instruction].ty;
            if ty != Type::VOID {
                self.insert(instruction, function.undefined(ty));
            }
        }
        self.resolve_all(function.operands_mut(terminator));
        function.place(block, terminator);
        !body.is_empty()
    }
}
