//! Appends instructions to a function, working out their types.

use gpuc_frontend::ir::{
    Access, AddressSpace, Argument, Block, Function, FunctionKind, IntCondition, Intrinsic, Node, Opcode, Type, Value,
};

pub const GLOBAL: Type = Type::pointer(AddressSpace::Global);

/// A function, and the block that is being filled. Nothing is checked: that is left to the verifier.
pub struct Emitter {
    pub function: Function,
    pub block: Block,
}

impl Emitter {
    pub fn new(name: String, kind: FunctionKind, arguments: &[Type]) -> Self {
        let mut function = Function::new(name, kind);
        let block = function.add_block();
        for &ty in arguments {
            function.arguments.push(Argument::new(ty));
            function.add_parameter(block, ty);
        }
        Self { function, block }
    }

    pub fn argument(&self, index: usize) -> Value {
        self.function.parameters(self.function.entry())[index]
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function[value].ty
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.function.constant(ty, bits)
    }

    pub fn emit(&mut self, opcode: Opcode, ty: Type, operands: &[Value]) -> Value {
        self.emit_with(opcode, ty, 0, operands)
    }

    pub fn emit_with(&mut self, opcode: Opcode, ty: Type, immediate: u64, operands: &[Value]) -> Value {
        self.function.append(self.block, Node::new(opcode, ty).with_immediate(immediate), operands)
    }

    pub fn intrinsic(&mut self, intrinsic: Intrinsic, ty: Type, operands: &[Value]) -> Value {
        self.emit(Opcode::Intrinsic(intrinsic), ty, operands)
    }

    /// An operation whose result has the type of its first operand.
    pub fn apply(&mut self, opcode: Opcode, operands: &[Value]) -> Value {
        self.emit(opcode, self.ty(operands[0]), operands)
    }

    pub fn apply_constant(&mut self, opcode: Opcode, value: Value, bits: u64) -> Value {
        let constant = self.constant(self.ty(value), bits);
        self.apply(opcode, &[value, constant])
    }

    pub fn compare(&mut self, condition: IntCondition, a: Value, b: Value) -> Value {
        self.emit_with(Opcode::ICmp, self.ty(a).with_element(Type::I1), condition as u64, &[a, b])
    }

    pub fn compare_constant(&mut self, condition: IntCondition, value: Value, bits: u64) -> Value {
        let constant = self.constant(self.ty(value), bits);
        self.compare(condition, value, constant)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit(Opcode::Select, self.ty(if_true), &[condition, if_true, if_false])
    }

    /// Truncates an integer, or widens it with `extension`.
    pub fn resize(&mut self, value: Value, ty: Type, extension: Opcode) -> Value {
        match self.ty(value).element_bits().cmp(&ty.element_bits()) {
            std::cmp::Ordering::Less => self.emit(extension, ty, &[value]),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.emit(Opcode::Trunc, ty, &[value]),
        }
    }

    pub fn offset(&mut self, pointer: Value, index: Value, stride: u64) -> Value {
        self.emit_with(Opcode::Offset, self.ty(pointer), stride, &[pointer, index])
    }

    pub fn load(&mut self, ty: Type, address: Value, alignment: u32) -> Value {
        self.emit_with(Opcode::Load, ty, Access::aligned(alignment).to_immediate(), &[address])
    }

    pub fn store(&mut self, address: Value, value: Value, alignment: u32) {
        self.emit_with(Opcode::Store, Type::VOID, Access::aligned(alignment).to_immediate(), &[address, value]);
    }

    pub fn add_block(&mut self, parameters: &[Type]) -> Block {
        let block = self.function.add_block();
        for &ty in parameters {
            self.function.add_parameter(block, ty);
        }
        block
    }

    /// Continues in a block, and gives its parameters.
    pub fn enter(&mut self, block: Block) -> Vec<Value> {
        self.block = block;
        self.function.parameters(block).to_vec()
    }

    pub fn terminate(&mut self, opcode: Opcode, operands: &[Value], edges: &[(Block, Vec<Value>)]) {
        self.emit(opcode, Type::VOID, operands);
        for (target, arguments) in edges {
            self.function.add_edge(self.block, *target, arguments);
        }
    }
}
