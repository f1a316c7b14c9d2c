//! The instructions that touch no memory and call nothing. Constant expressions are the same operations.

use super::Importer;
use crate::ir::{Flags, Node, Opcode, Type, Value};
use crate::text::{Label, Parsed, fail};

impl Importer<'_> {
    /// Adds what the function's attributes promise of every float operation.
    #[inline]
    pub(super) fn with_float_flags(&self, flags: Flags, ty: Type) -> Flags {
        if ty.is_float() { flags | self.state.float_flags } else { flags }
    }

    /// An operation whose result has the type of its last operand: a unary or binary one, or `select`.
    #[inline]
    pub fn arithmetic<const COUNT: usize>(&mut self, opcode: Opcode, flags: Flags, operands: [Value; COUNT]) -> Value {
        let ty = self.type_of(operands[COUNT - 1]);
        self.emit(Node::new(opcode, ty).with_flags(self.with_float_flags(flags, ty)), &operands)
    }

    pub fn freeze(&mut self, value: Value) -> Value {
        self.emit(Node::new(Opcode::Freeze, self.type_of(value)), &[value])
    }

    /// `condition` is the immediate of `ICmp` or `FCmp`.
    #[inline]
    pub fn compare(&mut self, opcode: Opcode, condition: u64, flags: Flags, mut operands: [Value; 2]) -> Value {
        if self.is_fat(operands[0]) {
            operands = operands.map(|pointer| self.fat_bits(pointer));
        }
        let ty = self.type_of(operands[0]);
        let node = Node::new(opcode, ty.with_element(Type::I1)).with_immediate(condition);
        self.emit(node.with_flags(self.with_float_flags(flags, ty)), &operands)
    }

    #[inline]
    pub fn cast(&mut self, opcode: Opcode, flags: Flags, value: Value, ty: Type) -> Value {
        if self.is_fat(value) || self.is_fat_type(ty) {
            return self.fat_cast(opcode, value, ty);
        }
        self.emit(Node::new(opcode, ty).with_flags(flags), &[value])
    }

    pub fn extract_element(&mut self, vector: Value, index: Value) -> Value {
        self.emit(Node::new(Opcode::ExtractElement, self.type_of(vector).element()), &[vector, index])
    }

    /// The vector, the element and the index.
    pub fn insert_element(&mut self, operands: [Value; 3]) -> Value {
        self.emit(Node::new(Opcode::InsertElement, self.type_of(operands[0])), &operands)
    }

    pub fn shuffle(&mut self, [first, second, mut mask]: [Value; 3]) -> Parsed<Value> {
        let (mask_type, function) = (self.type_of(mask), &mut self.body.function);
        // LLVM prints a mask as a list unless it is all zeros.
        if let Some(index @ 1..) = function.constant_bits(mask).filter(|_| mask_type.is_vector()) {
            let elements = gpuc_buffers::Buffer::filled(
                function.constant(mask_type.element(), index),
                mask_type.length() as usize,
            );
            mask = function.create(Node::new(Opcode::CompoundConstant, mask_type).at(self.position), &elements);
        }
        let ty = self.type_of(first).element().checked_vector(self.type_of(mask).length().into(), self.position)?;
        Ok(self.emit(Node::new(Opcode::Shuffle, ty), &[first, second, mask]))
    }

    fn field_type(&self, aggregate: Value, index: u64) -> Parsed<Type> {
        match self.module.aggregates.field(self.type_of(aggregate), index) {
            Some((ty, _)) => Ok(ty),
            None => fail(self.position, "there is no such field"),
        }
    }

    pub fn extract_value(&mut self, aggregate: Value, path: &[u64]) -> Parsed<Value> {
        if path.is_empty() {
            return fail(self.position, "there is no such field");
        }
        path.iter().try_fold(aggregate, |value, &index| {
            let node = Node::new(Opcode::ExtractField, self.field_type(value, index)?).with_immediate(index);
            Ok(self.emit(node, &[value]))
        })
    }

    pub fn insert_value(&mut self, aggregate: Value, mut field: Value, path: &[u64]) -> Parsed<Value> {
        let Some((&index, rest)) = path.split_first() else { return fail(self.position, "there is no such field") };
        self.field_type(aggregate, index)?;
        if !rest.is_empty() {
            let inner = self.extract_value(aggregate, &[index])?;
            field = self.insert_value(inner, field, rest)?;
        }
        let node = Node::new(Opcode::InsertField, self.type_of(aggregate)).with_immediate(index);
        Ok(self.emit(node, &[aggregate, field]))
    }

    /// Edges come before their terminator, in the order that its opcode gives.
    pub fn edge(&mut self, target: Label) -> Parsed<()> {
        self.body.add_edge(target, self.position)
    }

    pub fn terminator(&mut self, opcode: Opcode, operands: &[Value]) -> Value {
        self.emit(Node::new(opcode, Type::VOID), operands)
    }

    /// The value and the cases are on the stack from `first` on.
    pub fn switch(&mut self, first: usize) -> Value {
        self.emit_stacked(Node::new(Opcode::Switch, Type::VOID), first)
    }
}
