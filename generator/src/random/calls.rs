//! Subroutines and their calls. Each may call the ones before it, and itself to a bounded depth.

use super::memory::PRIVATE;
use super::values::Spread;
use super::{ARGUMENTS, FIRST_SCALAR, Generator};
use crate::emitter::{Emitter, GLOBAL};
use fastrand::Rng;
use gpuc_frontend::ir::{Access, Aggregate, FunctionId, FunctionKind, IntCondition, Opcode, Type, Value};

/// After the kernel's arguments come the hash, the depth that a recursion may still reach, and random ones.
const HASH: usize = ARGUMENTS.len();
const DEPTH: usize = HASH + 1;

/// Subroutines of one signature.
#[derive(Clone)]
pub struct Family {
    /// Each with whether it goes in scalar registers.
    arguments: Vec<(Type, bool)>,
    /// They follow the hash.
    results: Vec<Type>,
    pub members: Vec<FunctionId>,
}

impl Family {
    /// Some have more arguments or results than there are registers for.
    pub fn new(types: &[Type], random: &mut Rng) -> Self {
        let some_types = |random: &mut Rng| -> Vec<Type> {
            let most = [1, 3, 6, 30][random.usize(..4)];
            (0..random.usize(..most)).map(|_| types[random.usize(..types.len())]).collect()
        };
        let arguments = some_types(random).into_iter().map(|ty| (ty, random.u8(..4) == 0)).collect();
        Self { arguments, results: some_types(random), members: Vec::new() }
    }

    pub fn start_member(&self, name: String) -> Emitter {
        let own = self.arguments.iter().map(|&(ty, _)| ty);
        let types: Vec<_> = ARGUMENTS.into_iter().chain([Type::I32; 2]).chain(own).collect();
        let mut code = Emitter::new(name, FunctionKind::Subroutine, &types);
        for (argument, &(_, uniform)) in code.function.arguments[DEPTH + 1..].iter_mut().zip(&self.arguments) {
            argument.uniform = uniform;
        }
        code
    }
}

impl Generator<'_> {
    pub(super) fn subroutine(mut self, family: &Family) -> FunctionId {
        let fields = [&[Type::I32], &family.results[..]].concat();
        self.code.function.result = self.module.aggregates.intern(Aggregate::Struct { fields, packed: false });
        self.code.function.attributes.no_inline = self.chance(self.settings.real_call_share);
        self.hash = self.define(self.code.argument(HASH), Spread::Divergent);
        for (index, &(_, uniform)) in (DEPTH + 1..).zip(&family.arguments) {
            let argument =
                self.define(self.code.argument(index), if uniform { Spread::Uniform } else { Spread::Divergent });
            self.observe(argument);
        }
        if self.chance(self.settings.real_call_share / 3) {
            self.recurse(family);
        }
        self.body();
        self.module.functions.push(self.code.function)
    }

    fn recurse(&mut self, family: &Family) {
        let (depth, skipped) = (self.code.argument(DEPTH), self.hash);
        let goes_on = self.code.compare_constant(IntCondition::Ne, depth, 0);
        let (deeper, after) = (self.code.add_block(&[]), self.code.add_block(&[Type::I32]));
        self.code.terminate(Opcode::Branch, &[goes_on], &[(deeper, vec![]), (after, vec![skipped])]);
        self.code.enter(deeper);
        let (known, less) = (self.scope.len(), self.code.apply_constant(Opcode::Sub, depth, 1));
        let (operands, own) = (self.arguments(family, less), self.module.functions.next_key());
        let result = self.code.emit_with(Opcode::Call, self.code.function.result, own.as_u32().into(), &operands);
        self.take_results(family, result);
        self.scope.truncate(known);
        self.code.terminate(Opcode::Jump, &[], &[(after, vec![self.hash])]);
        self.hash = self.code.enter(after)[0];
    }

    pub(super) fn return_results(&mut self) {
        let ty = self.code.function.result;
        let types: Vec<_> = (1..).map_while(|index| Some(self.module.aggregates.field(ty, index)?.0)).collect();
        let mut fields = vec![self.hash];
        fields.extend(types.into_iter().map(|ty| self.operand(ty, Spread::Divergent)));
        let result = self.code.emit(Opcode::Compose, ty, &fields);
        self.code.terminate(Opcode::Return, &[result], &[]);
    }

    pub(super) fn call(&mut self) {
        self.calls_left -= 1;
        let family = &self.callees[self.random.usize(..self.callees.len())];
        let depth = self.code.apply_constant(Opcode::And, self.hash, 1);
        let (mut operands, callee) = (self.arguments(family, depth), self.pick(&family.members));
        let (ty, mut opcode) = (self.module.functions[callee].result, Opcode::Call);
        if family.members.len() > 1 && self.chance(self.settings.real_call_share) {
            let spread = self.spread();
            let choice = self.value(Type::I1, spread);
            let [one, other] = [0, 1].map(|index| self.module.function_address(family.members[index]));
            let [one, other] = [one, other].map(|code| self.code.function.global_address(GLOBAL, code));
            operands.push(self.code.select(choice, one, other));
            opcode = Opcode::CallIndirect;
        }
        let stack = self
            .chance(self.settings.real_call_share / 5)
            .then(|| (self.code.emit(Opcode::StackSave, PRIVATE, &[]), self.grow_stack()));
        let result = self.code.emit_with(opcode, ty, callee.as_u32().into(), &operands);
        self.take_results(family, result);
        if let Some((before, cell)) = stack {
            self.observe_cell(cell);
            self.code.emit(Opcode::StackRestore, Type::VOID, &[before]);
        }
    }

    /// Allocates a size that differs by thread, and gives the last dword, with the hash in it.
    pub(super) fn grow_stack(&mut self) -> Value {
        let (skipped, alignment) = (self.code.apply_constant(Opcode::And, self.hash, 0x3c), self.pick(&[4, 4, 16, 64]));
        let size = self.code.apply_constant(Opcode::Add, skipped, 4);
        let memory =
            self.code.emit_with(Opcode::DynamicAlloca, PRIVATE, Access::aligned(alignment).to_immediate(), &[size]);
        let cell = self.code.offset(memory, skipped, 1);
        self.code.store(cell, self.hash, 4);
        cell
    }

    pub(super) fn observe_cell(&mut self, cell: Value) {
        let kept = self.code.load(Type::I32, cell, 4);
        self.observe(kept);
    }

    fn arguments(&mut self, family: &Family, depth: Value) -> Vec<Value> {
        let mut operands: Vec<_> = (0..FIRST_SCALAR).map(|index| self.code.argument(index)).collect();
        operands.extend(ARGUMENTS[FIRST_SCALAR..].iter().map(|&ty| self.value(ty, Spread::Uniform)));
        operands.extend([self.hash, depth]);
        // Only a constant is sure to be the same in all threads.
        let own = |&(ty, uniform): &(Type, bool)| {
            if uniform { self.constant(ty) } else { self.operand(ty, Spread::Divergent) }
        };
        operands.extend(family.arguments.iter().map(own));
        operands
    }

    fn take_results(&mut self, family: &Family, result: Value) {
        self.hash = self.code.emit_with(Opcode::ExtractField, Type::I32, 0, &[result]);
        for (index, &ty) in (1..).zip(&family.results) {
            let field = self.code.emit_with(Opcode::ExtractField, ty, index, &[result]);
            self.define(field, Spread::Divergent);
            self.observe(field);
        }
    }
}
