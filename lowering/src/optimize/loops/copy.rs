//! Copies the blocks of a closed loop.

use super::close::add_parameters_like;
use crate::edit::{Cursor, Edges, Values};
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use gpuc_frontend::ir::{Block, Edge, Function, Value};

/// The newest copy of each value and block. What has none stands for itself.
pub(super) struct Copier {
    values: Buffer<Value>,
    blocks: Buffer<Block>,
}

impl Copier {
    pub fn new(function: &Function) -> Self {
        Self { values: (0..function.value_count()).map(Value::new).collect(), blocks: function.blocks().collect() }
    }

    #[inline]
    pub fn value(&self, original: Value) -> Value {
        self.values.get(original.index()).copied().unwrap_or(original)
    }

    pub fn arguments(&self, function: &Function, edge: Edge) -> Values {
        function.edge_arguments(edge).iter().map(|&argument| self.value(argument)).collect()
    }

    /// Copies the first block, given its arguments, to the cursor, and the others to new blocks. The cursor ends where
    /// the last block's terminator would be. No other block may lead to the first.
    pub fn copy(&mut self, cursor: &mut Cursor, blocks: &[Block], arguments: &[Value]) {
        self.bind(cursor.function, blocks[0], arguments);
        for &block in &blocks[1..] {
            let copy = cursor.function.add_block();
            let parameters = add_parameters_like(cursor.function, copy, block);
            self.bind(cursor.function, block, &parameters);
            self.blocks[block.index()] = copy;
        }
        for (index, &block) in blocks.iter().enumerate() {
            for place in 0..cursor.function.instructions(block).len() - 1 {
                self.copy_instruction(cursor, cursor.function.instructions(block)[place]);
            }
            if let Some(next) = blocks.get(index + 1) {
                self.copy_terminator(cursor, block);
                cursor.block = self.blocks[next.index()];
            }
        }
        cursor.position = cursor.function[cursor.function.terminator(blocks[blocks.len() - 1])].position;
    }

    /// Gives the new terminator.
    pub fn copy_terminator(&mut self, cursor: &mut Cursor, block: Block) -> Value {
        for edge in Edges::from_slice(cursor.function.outgoing_edges(block)) {
            let (target, arguments) = (cursor.function.edge_target(edge), self.arguments(cursor.function, edge));
            let target = self.blocks.get(target.index()).copied().unwrap_or(target);
            cursor.function.add_edge(cursor.block, target, &arguments);
        }
        self.copy_instruction(cursor, cursor.function.terminator(block))
    }

    /// Lets the values of a block stand for themselves again.
    pub fn forget(&mut self, function: &Function, block: Block) {
        for &value in function.parameters(block).iter().chain(function.instructions(block)) {
            self.values[value.index()] = value;
        }
    }

    fn bind(&mut self, function: &Function, block: Block, arguments: &[Value]) {
        for (parameter, &argument) in function.parameters(block).iter().zip(arguments) {
            self.values[parameter.index()] = argument;
        }
    }

    fn copy_instruction(&mut self, cursor: &mut Cursor, original: Value) -> Value {
        let function = &mut *cursor.function;
        let operands: Values = function.operands(original).iter().map(|&operand| self.value(operand)).collect();
        let copy = function.append(cursor.block, function[original], &operands);
        self.values[original.index()] = copy;
        copy
    }
}
