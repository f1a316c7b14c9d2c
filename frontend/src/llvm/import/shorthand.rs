//! Short ways to write the instructions of an expansion. They carry no flags.

use super::Importer;
use crate::ir::{FloatCondition, IntCondition, Intrinsic, Node, Opcode, Type, Value};

impl Importer<'_> {
    pub(super) fn number(&mut self, ty: Type, bits: u64) -> Value {
        self.body.function.constant(ty, bits)
    }

    pub(super) fn unary(&mut self, opcode: Opcode, value: Value) -> Value {
        self.convert(opcode, value, self.type_of(value))
    }

    pub(super) fn convert(&mut self, opcode: Opcode, value: Value, ty: Type) -> Value {
        self.emit(Node::new(opcode, ty), &[value])
    }

    /// Truncates an integer, or widens it with `extension`.
    pub(super) fn resize(&mut self, extension: Opcode, value: Value, ty: Type) -> Value {
        let opcode = match self.type_of(value).bits().cmp(&ty.bits()) {
            std::cmp::Ordering::Less => extension,
            std::cmp::Ordering::Equal => Opcode::Bitcast,
            std::cmp::Ordering::Greater => Opcode::Trunc,
        };
        self.convert(opcode, value, ty)
    }

    pub(super) fn binary(&mut self, opcode: Opcode, left: Value, right: Value) -> Value {
        self.emit(Node::new(opcode, self.type_of(left)), &[left, right])
    }

    pub(super) fn with_number(&mut self, opcode: Opcode, left: Value, right: u64) -> Value {
        let right = self.number(self.type_of(left), right);
        self.binary(opcode, left, right)
    }

    pub(super) fn test(&mut self, condition: IntCondition, left: Value, right: Value) -> Value {
        let ty = self.type_of(left).with_element(Type::I1);
        self.emit(Node::new(Opcode::ICmp, ty).with_immediate(condition as u64), &[left, right])
    }

    pub(super) fn test_floats(&mut self, condition: FloatCondition, left: Value, right: Value) -> Value {
        let ty = self.type_of(left).with_element(Type::I1);
        self.emit(Node::new(Opcode::FCmp, ty).with_immediate(condition as u64), &[left, right])
    }

    pub(super) fn select(&mut self, operands: [Value; 3]) -> Value {
        self.emit(Node::new(Opcode::Select, self.type_of(operands[1])), &operands)
    }

    pub(super) fn element(&mut self, vector: Value, index: u32) -> Value {
        let index = self.number(Type::I32, index.into());
        self.extract_element(vector, index)
    }

    pub(super) fn machine(&mut self, intrinsic: Intrinsic, ty: Type, operands: &[Value]) -> Value {
        self.emit(Node::new(Opcode::Intrinsic(intrinsic), ty), operands)
    }
}
