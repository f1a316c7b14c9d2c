//! Writes instructions at the end of a block, or in the place of others.

use super::replacements::Replacements;
use gpuc_frontend::Position;
use gpuc_frontend::ir::{Access, Block, Edge, Flags, Function, IntCondition, Node, Opcode, Type, Value};
use smallvec::SmallVec;

/// A copy of a few operands or arguments, so that the function can be edited while they are read.
pub(crate) type Values = SmallVec<[Value; 8]>;
pub(crate) type Edges = SmallVec<[Edge; 2]>;

/// Every instruction of a function, block by block.
pub(crate) fn instructions(function: &Function) -> impl Iterator<Item = Value> {
    function.blocks().flat_map(|block| function.instructions(block).iter().copied())
}

/// Whether an instruction gives the same wherever it runs, and may run where the program would not run it.
pub(crate) fn can_speculate(node: &Node) -> bool {
    use gpuc_frontend::ir::Properties as Is;
    !node.is(Is::TERMINATOR | Is::READS | Is::WRITES | Is::EFFECT | Is::CONVERGENT | Is::MAY_FAULT)
        && node.opcode != Opcode::Alloca
}

/// Replaces each wanted instruction by what `write` puts at the cursor, which may be whole blocks. The value that
/// `write` gives stands for the instruction's result.
pub(crate) fn expand(
    function: &mut Function,
    wanted: impl Fn(&Function, Value) -> bool,
    mut write: impl FnMut(&mut Cursor, Value) -> Option<Value>,
) {
    let mut replacements = Replacements::default();
    for block in function.blocks() {
        expand_block(function, block, &mut replacements, &wanted, &mut write);
    }
    replacements.apply(function);
}

pub(crate) fn expand_block(
    function: &mut Function,
    block: Block,
    replacements: &mut Replacements,
    wanted: impl Fn(&Function, Value) -> bool,
    mut write: impl FnMut(&mut Cursor, Value) -> Option<Value>,
) {
    if !function.instructions(block).iter().any(|&instruction| wanted(function, instruction)) {
        return;
    }
    let edges = Edges::from_slice(function.outgoing_edges(block));
    function.set_outgoing_edges(block, &[]);
    let mut cursor = Cursor::new(function, block);
    for instruction in cursor.function.take_instructions(block) {
        if !wanted(cursor.function, instruction) {
            cursor.keep(instruction);
            continue;
        }
        cursor.position = cursor.function[instruction].position;
        if let Some(result) = write(&mut cursor, instruction) {
            replacements.insert(instruction, result);
        }
    }
    cursor.function.set_outgoing_edges(cursor.block, &edges);
}

/// Writes at the end of a block.
pub(crate) struct Cursor<'f> {
    pub function: &'f mut Function,
    pub block: Block,
    pub position: Position,
}

impl<'f> Cursor<'f> {
    pub fn new(function: &'f mut Function, block: Block) -> Self {
        Self { function, block, position: Position::UNKNOWN }
    }

    /// Takes a block's terminator off, and gives it with a cursor in its place. The edges stay.
    pub fn reopen(function: &'f mut Function, block: Block) -> (Self, Value) {
        let terminator = function.terminator(block);
        function.retain_instructions(block, |instruction| instruction != terminator);
        let position = function[terminator].position;
        (Self { function, block, position }, terminator)
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function[value].ty
    }

    pub fn operands<const COUNT: usize>(&self, instruction: Value) -> [Value; COUNT] {
        *self.function.operands(instruction).first_chunk().expect("an instruction has its opcode's operands")
    }

    pub fn keep(&mut self, instruction: Value) {
        self.function.place(self.block, instruction);
    }

    pub fn append(&mut self, node: Node, operands: &[Value]) -> Value {
        self.function.append(self.block, node.at(self.position), operands)
    }

    pub fn emit(&mut self, opcode: Opcode, ty: Type, operands: &[Value]) -> Value {
        self.append(Node::new(opcode, ty), operands)
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.function.constant(ty, bits)
    }

    pub fn binary(&mut self, opcode: Opcode, left: Value, right: Value) -> Value {
        self.emit(opcode, self.ty(left), &[left, right])
    }

    pub fn binary_constant(&mut self, opcode: Opcode, left: Value, right: u64) -> Value {
        let right = self.constant(self.ty(left), right);
        self.binary(opcode, left, right)
    }

    pub fn compare(&mut self, condition: IntCondition, left: Value, right: Value) -> Value {
        self.append(Node::new(Opcode::ICmp, Type::I1).with_immediate(condition as u64), &[left, right])
    }

    pub fn compare_constant(&mut self, condition: IntCondition, left: Value, right: u64) -> Value {
        let right = self.constant(self.ty(left), right);
        self.compare(condition, left, right)
    }

    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        if yes == no { yes } else { self.emit(Opcode::Select, self.ty(yes), &[condition, yes, no]) }
    }

    /// Converts a value, unless it has the type already.
    pub fn cast(&mut self, opcode: Opcode, value: Value, ty: Type) -> Value {
        if self.ty(value) == ty { value } else { self.emit(opcode, ty, &[value]) }
    }

    /// Zero-extends or truncates an integer.
    pub fn resize(&mut self, value: Value, ty: Type) -> Value {
        self.cast(if self.ty(value).bits() < ty.bits() { Opcode::ZExt } else { Opcode::Trunc }, value, ty)
    }

    /// The same bits as another type of the same width, pointers included.
    pub fn reinterpret(&mut self, mut value: Value, ty: Type) -> Value {
        let integers = |ty: Type| ty.with_element(Type::int(ty.element_bits()));
        if self.ty(value) == ty {
            return value;
        }
        if self.ty(value).is_pointer() {
            value = self.cast(Opcode::PtrToInt, value, integers(self.ty(value)));
        }
        value = self.cast(Opcode::Bitcast, value, if ty.is_pointer() { integers(ty) } else { ty });
        self.cast(Opcode::IntToPtr, value, ty)
    }

    pub fn extract(&mut self, vector: Value, index: u32) -> Value {
        let index = self.constant(Type::I32, index.into());
        self.emit(Opcode::ExtractElement, self.ty(vector).element(), &[vector, index])
    }

    /// An address some bytes further into the same object.
    pub fn offset(&mut self, pointer: Value, bytes: Value) -> Value {
        let node = Node::new(Opcode::Offset, self.ty(pointer)).with_immediate(1).with_flags(Flags::NO_SIGNED_WRAP);
        self.append(node, &[pointer, bytes])
    }

    pub fn offset_constant(&mut self, pointer: Value, bytes: u64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.constant(Type::int(self.ty(pointer).bits()), bytes);
        self.offset(pointer, bytes)
    }

    pub fn access(&mut self, opcode: Opcode, ty: Type, access: Access, operands: &[Value]) -> Value {
        self.append(Node::new(opcode, ty).with_immediate(access.to_immediate()), operands)
    }

    pub fn load(&mut self, ty: Type, address: Value, access: Access) -> Value {
        self.access(Opcode::Load, ty, access, &[address])
    }

    pub fn store(&mut self, address: Value, value: Value, access: Access) {
        self.access(Opcode::Store, Type::VOID, access, &[address, value]);
    }

    pub fn jump(&mut self, target: Block, arguments: &[Value]) {
        self.emit(Opcode::Jump, Type::VOID, &[]);
        self.function.add_edge(self.block, target, arguments);
    }

    pub fn branch(&mut self, condition: Value, yes: (Block, &[Value]), no: (Block, &[Value])) {
        self.emit(Opcode::Branch, Type::VOID, &[condition]);
        for (target, arguments) in [yes, no] {
            self.function.add_edge(self.block, target, arguments);
        }
    }

    /// Jumps to a new block and goes on there. Gives its parameters, which start as `arguments`.
    pub fn enter_block<const COUNT: usize>(&mut self, arguments: [Value; COUNT]) -> [Value; COUNT] {
        let block = self.function.add_block();
        self.jump(block, &arguments);
        self.block = block;
        arguments.map(|argument| self.function.add_parameter(block, self.function[argument].ty))
    }

    /// Goes back to `header` while a condition holds, and then on in a new block.
    pub fn repeat_while(&mut self, condition: Value, header: Block, arguments: &[Value]) {
        let exit = self.function.add_block();
        self.branch(condition, (header, arguments), (exit, &[]));
        self.block = exit;
    }
}
