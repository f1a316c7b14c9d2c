//! Addresses of functions, and calls through them.

use super::{Call, Callee, Importer, SymbolId, SymbolKind};
use crate::ir::{AddressSpace, Function, FunctionId, FunctionKind, GlobalId, Node, Opcode, Type, Value};
use crate::limits;
use crate::text::{Extent, Parsed};

/// The result, and for each argument all that decides where it is passed.
pub(super) type Signature = (Type, Vec<(Type, Option<Type>, Option<u32>, [bool; 2])>);

impl Importer<'_> {
    pub(super) fn function_address(&mut self, symbol: SymbolId) -> GlobalId {
        let kind =
            if let SymbolKind::Function(kind) = self.symbols[symbol].kind { kind } else { FunctionKind::Subroutine };
        let function = self.function_id(symbol, kind);
        self.module.function_address(function)
    }

    /// A function that each object has a copy of has one address in the program, so the linker must see it.
    pub(super) fn keep_identities(&mut self) {
        for id in self.module.functions.keys() {
            let is_shared = self.module.known_address(id).is_some() && self.module.functions[id].block_count() > 0;
            let attributes = &mut self.module.functions[id].attributes;
            attributes.exported |= is_shared && attributes.linkage.weak;
        }
    }

    pub fn indirect_callee(&mut self, address: Value) -> Callee {
        if self.extent == Extent::Everything { Callee::External } else { Callee::Indirect(address) }
    }

    pub(super) fn call_indirectly(&mut self, address: Value, call: &mut Call<'_>) -> Parsed<Value> {
        let prototype = self.prototype(call)?;
        let address = match self.type_of(address).bits() {
            64 => address,
            _ => self.emit(Node::new(Opcode::AddressSpaceCast, Type::pointer(AddressSpace::Flat)), &[address]),
        };
        call.arguments.push(address);
        Ok(self.emit(
            Node::new(Opcode::CallIndirect, call.result).with_immediate(prototype.as_u32().into()),
            &call.arguments,
        ))
    }

    fn prototype(&mut self, call: &Call<'_>) -> Parsed<FunctionId> {
        let passing =
            call.passing.iter().map(|it| (it.ty, it.by_value, it.by_value.and(it.alignment), [it.uniform, it.signed]));
        let number = self.prototypes.len();
        limits::check(number, limits::SYMBOLS, "the number of signatures of indirect calls", self.position)?;
        Ok(*self.prototypes.entry((call.result, passing.collect())).or_insert_with(|| {
            let mut function = Function::new(format!("gpuc.prototype.{number}"), FunctionKind::Subroutine);
            (function.arguments, function.result, function.position) =
                (call.passing.clone(), call.result, self.position);
            self.body.count_values(call.passing.len());
            self.module.functions.push(function)
        }))
    }
}
