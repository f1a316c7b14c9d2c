//! Constants and addresses. A constant expression becomes ordinary instructions before its user.

use super::{Decoder, Importer, SymbolId, SymbolKind};
use crate::Position;
use crate::ir::{AddressSpace, Flags, FunctionKind, GlobalId, Node, Opcode, Properties, Type, Value};
use crate::text::{Extent, Parsed};

impl<'a> Importer<'a> {
    pub fn splat(&mut self, element: Value, length: u32) -> Parsed<Value> {
        let ty = self.vector_type(self.type_of(element), length.into(), self.position)?;
        if let Some(bits) = self.body.function.constant_bits(element) {
            return Ok(self.body.function.constant(ty, bits));
        }
        let first = self.stack.len();
        self.stack.resize(first + length as usize, element);
        Ok(self.compose(ty, first))
    }

    /// A vector or an aggregate of the values that are on the stack from `first` on. Equal elements make a splat.
    pub fn compose(&mut self, ty: Type, first: usize) -> Value {
        let body = &mut self.body;
        if let [element, ref rest @ ..] = self.stack[first..]
            && ty.is_vector()
            && rest.iter().all(|&other| other == element)
            && (rest.len() + 1, body.function[element].ty) == (ty.length() as usize, ty.element())
            && let Some(bits) = body.function.constant_bits(element)
        {
            self.stack.truncate(first);
            return body.function.constant(ty, bits);
        }
        let is_constant = |&part: &Value| body.function[part].is(Properties::CONSTANT) && !body.is_placeholder(part);
        if !self.stack[first..].iter().all(is_constant) {
            return self.emit_stacked(Node::new(Opcode::Compose, ty), first);
        }
        let node = Node::new(Opcode::CompoundConstant, ty).at(self.position);
        let value = body.function.create(node, &self.stack[first..]);
        self.stack.truncate(first);
        value
    }

    /// `position` is where the symbol is named.
    pub fn address(&mut self, symbol: SymbolId, ty: Type, position: Position) -> Parsed<Value> {
        if self.state.is_symbolic {
            return Ok(self.body.function.global_address(ty, GlobalId::from_u32(symbol.as_u32())));
        }
        let (symbol, offset) = self.resolve(symbol, position)?;
        let id = match self.symbols[symbol].kind {
            SymbolKind::Variable { .. } => self.global_id(symbol),
            _ if self.extent == Extent::Everything => return Ok(self.body.function.undefined(ty)),
            SymbolKind::Function(FunctionKind::Kernel) => {
                return super::unsupported(
                    position,
                    format!("the address of a kernel, `@{}`,", self.symbols[symbol].name),
                );
            }
            _ => self.function_address(symbol),
        };
        // A variable with no address space is in global memory.
        let own = if ty == Type::pointer(AddressSpace::Flat) { Type::pointer(AddressSpace::Global) } else { ty };
        let mut address = self.body.function.global_address(own, id);
        if offset != 0 {
            address = self.constant_offset(address, offset, own, Flags::empty())?;
        }
        Ok(if own == ty { address } else { self.emit(Node::new(Opcode::AddressSpaceCast, ty), &[address]) })
    }

    /// A symbol's constant, to be looked at and not kept. Its addresses hold symbols, and add nothing to the module.
    pub(super) fn symbolic_constant(&mut self, decoder: &mut dyn Decoder<'a>, id: SymbolId) -> Parsed<(Type, Value)> {
        self.position = self.symbols[id].position;
        self.begin_constants();
        self.state.is_symbolic = true;
        let constant = decoder.constant(self, id)?;
        self.end_constants()?;
        Ok(constant)
    }

    /// The symbol that a part of a symbolic constant points into, and the offset.
    pub(super) fn symbolic_address(&self, mut value: Value) -> Option<(SymbolId, u64)> {
        let function = &self.body.function;
        while function[value].opcode == Opcode::AddressSpaceCast {
            value = function.operands(value)[0];
        }
        let (global, offset) = self.evaluate(value)?;
        Some((SymbolId::from_u32(global?.as_u32()), offset))
    }
}
