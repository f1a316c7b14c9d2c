//! Addresses of functions, and calls through them.

use super::{Call, Callee, Importer, SymbolId, SymbolKind};
use crate::ir::{AddressSpace, Argument, Function, FunctionId, FunctionKind, GlobalId, Node, Opcode, Type, Value};
use crate::limits;
use crate::text::{Extent, Parsed};

/// The result, and for each argument all that decides where it is passed.
pub(super) type Prototype = (Type, Vec<(Type, Option<Type>, Option<u32>, [bool; 2])>);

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
        let prototype = self.prototype(call.result, &call.passing)?;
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

    /// LLVM lets a call have another type than its callee. It then passes what it has to the callee's address.
    pub(super) fn redirect_mismatched_calls(&mut self) -> Parsed<()> {
        for caller in self.module.functions.keys() {
            let (module, function) = (&self.module, &self.module.functions[caller]);
            if !function.summary().has(Opcode::Call) {
                continue;
            }
            let differs = |&call: &Value| {
                let callee = &module.functions[function[call].callee()];
                let passed = function.operands(call).iter().map(|&operand| function[operand].ty);
                let fits = function[call].ty == callee.result && passed.eq(callee.arguments.iter().map(|it| it.ty));
                !fits && callee.kind == FunctionKind::Subroutine
            };
            let instructions = function.blocks().flat_map(|block| function.instructions(block)).copied();
            let calls: Vec<_> =
                instructions.filter(|&it| function[it].opcode == Opcode::Call).filter(differs).collect();
            calls.into_iter().try_for_each(|call| self.redirect(caller, call))?;
        }
        Ok(())
    }

    fn redirect(&mut self, caller: FunctionId, call: Value) -> Parsed<()> {
        let function = &self.module.functions[caller];
        let (node, mut operands) = (function[call], function.operands(call).to_vec());
        let mut declared = self.module.functions[node.callee()].arguments.iter();
        let describe = |&operand: &Value| {
            let ty = function[operand].ty;
            declared.next().filter(|argument| argument.ty == ty).cloned().unwrap_or(Argument::new(ty))
        };
        let arguments: Vec<_> = operands.iter().map(describe).collect();
        self.position = node.position;
        let (prototype, code) = (self.prototype(node.ty, &arguments)?, self.module.function_address(node.callee()));
        let function = &mut self.module.functions[caller];
        operands.push(function.global_address(Type::pointer(AddressSpace::Global), code));
        function.set_opcode(call, Opcode::CallIndirect);
        function.set_operands(call, &operands);
        function[call].immediate = prototype.as_u32().into();
        Ok(())
    }

    fn prototype(&mut self, result: Type, arguments: &[Argument]) -> Parsed<FunctionId> {
        let passing =
            arguments.iter().map(|it| (it.ty, it.by_value, it.by_value.and(it.alignment), [it.uniform, it.signed]));
        let number = self.prototypes.len();
        limits::check(number, limits::SYMBOLS, "the number of signatures of indirect calls", self.position)?;
        Ok(*self.prototypes.entry((result, passing.collect())).or_insert_with(|| {
            let mut function = Function::new(format!("gpuc.prototype.{number}"), FunctionKind::Subroutine);
            (function.arguments, function.result, function.position) = (arguments.to_vec(), result, self.position);
            self.body.count_values(arguments.len());
            self.module.functions.push(function)
        }))
    }
}
