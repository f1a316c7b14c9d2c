//! Gives the arguments and results of calls, and of the function itself, their registers and their places on the stack.
//!
//! Afterwards a subroutine has no parameters and one block that returns, in which all of its lanes meet again.
//!
//! ```text
//! %y: i64 = call @f(%x)     =>     %r: <2 x i32> = call.registers @f, {s32}, {v0}, stack.top, %x
//! ```

use super::pieces::{count, join, split};
use super::stack::{PRIVATE, at_start, round_up};
use crate::edit::{Cursor, Replacements, expand};
use gpuc_frontend::ir::{
    Access, AddressSpace, Aggregates, Argument, Function, FunctionKind, Intrinsic, Module, Node, Opcode, Type, Value,
};
use gpuc_frontend::{Diagnostic, limits};

/// Where a target passes things. Registers are numbered within their file.
pub struct Convention {
    /// For the arguments that are the same in all lanes, in order.
    pub scalar_arguments: &'static [u8],
    /// How many vector registers, from the first, take the other arguments. The rest go on the stack.
    pub vector_arguments: u8,
    /// How many hold a result. A larger one is written through a pointer, which is passed before the arguments.
    pub vector_results: u8,
    /// The stack grows upward from here, and starts with the arguments.
    pub stack_pointer: u8,
    pub stack_alignment: u32,
    /// What a kernel is given and hands on, each with its first scalar register.
    pub scalar_inputs: &'static [(Intrinsic, u8)],
    /// The vector register that holds x, y and z side by side, and the bits of each.
    pub workitem_ids: (u8, u32),
}

const WORKITEM_IDS: [Intrinsic; 3] = [Intrinsic::WorkitemIdX, Intrinsic::WorkitemIdY, Intrinsic::WorkitemIdZ];

impl Convention {
    /// In the order of their bits in a function's `unread_inputs`.
    pub(super) fn inputs(&self) -> impl Iterator<Item = Intrinsic> {
        WORKITEM_IDS.into_iter().chain(self.scalar_inputs.iter().map(|&(input, _)| input))
    }
}

/// Where one dword is passed.
#[derive(Clone, Copy)]
enum Location {
    Scalar(u8),
    Vector(u8),
    Stack(u64),
}

/// Hands out locations in the order of the arguments.
struct Assignment<'a> {
    convention: &'a Convention,
    scalars: usize,
    vectors: u8,
    stack_bytes: u64,
}

impl<'a> Assignment<'a> {
    fn new(convention: &'a Convention) -> Self {
        Self { convention, scalars: 0, vectors: 0, stack_bytes: 0 }
    }

    fn dword(&mut self, is_uniform: bool) -> Location {
        if let Some(&register) = self.convention.scalar_arguments.get(self.scalars).filter(|_| is_uniform) {
            self.scalars += 1;
            Location::Scalar(register)
        } else if self.vectors < self.convention.vector_arguments {
            self.vectors += 1;
            Location::Vector(self.vectors - 1)
        } else {
            Location::Stack(self.bytes(4, 4))
        }
    }

    fn bytes(&mut self, size: u64, alignment: u32) -> u64 {
        let start = self.stack_bytes.next_multiple_of(alignment.max(4).into());
        self.stack_bytes = start + size.clamp(4, u32::MAX.into()).next_multiple_of(4);
        start
    }
}

pub(crate) fn apply_convention(
    module: &Module,
    function: &mut Function,
    convention: &Convention,
) -> Result<(), Diagnostic> {
    let lowering = Lowering { module, aggregates: &module.aggregates, convention };
    let is_call = |function: &Function, value: Value| match function[value].opcode {
        Opcode::Call => module.functions[function[value].callee()].attributes.refusal.is_none(),
        opcode => opcode == Opcode::CallIndirect,
    };
    if function.summary().has_any([Opcode::Call, Opcode::CallIndirect]) {
        let mut calls = crate::edit::instructions(function).filter(|&value| is_call(function, value));
        calls.try_for_each(|call| lowering.check_size(&module.functions[function[call].callee()]))?;
        drop(calls);
        expand(function, is_call, |cursor, call| lowering.call(cursor, call));
    }
    if function.kind == FunctionKind::Subroutine {
        lowering.check_size(function)?;
        let result_address = lowering.receive_arguments(function);
        lowering.gather_returns(function, result_address);
    }
    Ok(())
}

struct Lowering<'a> {
    module: &'a Module,
    aggregates: &'a Aggregates,
    convention: &'a Convention,
}

impl Lowering<'_> {
    fn check_size(&self, signature: &Function) -> Result<(), Diagnostic> {
        let types = signature.arguments.iter().map(|argument| argument.ty).chain([signature.result]);
        let scalars = types.fold(0u64, |sum, ty| sum.saturating_add(self.aggregates.scalar_count(ty)));
        Ok(limits::check(
            scalars,
            limits::PASSED_SCALARS,
            "the number of scalars that a call passes",
            signature.position,
        )?)
    }

    fn returns_in_memory(&self, result: Type) -> bool {
        count(self.aggregates, result) > self.convention.vector_results.into()
    }

    /// The size and the alignment of an argument that is copied to the stack.
    fn copied(&self, argument: &Argument) -> Option<(u64, u32)> {
        let ty = argument.by_value?;
        Some((self.aggregates.size(ty), argument.alignment.unwrap_or(self.aggregates.alignment(ty))))
    }

    fn stack_pointer(&self, cursor: &mut Cursor) -> Value {
        let top = cursor.emit(Intrinsic::StackTop.into(), PRIVATE, &[]);
        if !cursor.function.attributes.derived.has_dynamic_stack {
            return top;
        }
        let top = cursor.reinterpret(top, Type::I32);
        let greatest = cursor.emit(Intrinsic::HighWaterMark.into(), Type::I32, &[top]);
        let aligned = round_up(cursor, greatest, self.convention.stack_alignment);
        cursor.reinterpret(aligned, PRIVATE)
    }

    fn call(&self, cursor: &mut Cursor, call: Value) -> Option<Value> {
        let (node, operands) = (cursor.function[call], cursor.function.operands(call).to_vec());
        let (callee, stack) = (&self.module.functions[node.callee()], self.stack_pointer(cursor));
        let (mut assignment, mut passed) = (Assignment::new(self.convention), Vec::new());
        let result_slot = self.returns_in_memory(node.ty).then(|| {
            let (size, alignment) = (self.aggregates.size(node.ty) as u32, self.aggregates.alignment(node.ty));
            cursor.append(Node::alloca(size, alignment), &[])
        });
        passed.extend(result_slot.map(|slot| (assignment.dword(false), cursor.reinterpret(slot, Type::I32))));
        for (argument, &operand) in callee.arguments.iter().zip(&operands) {
            if let Some((size, alignment)) = self.copied(argument) {
                let (copy, length) = (
                    cursor.offset_constant(stack, assignment.bytes(size, alignment)),
                    cursor.constant(Type::I64, size),
                );
                let access = Access::aligned(alignment.min(self.convention.stack_alignment));
                cursor.access(Opcode::MemCopy, Type::VOID, access, &[copy, operand, length]);
                continue;
            }
            let mut dwords = Vec::new();
            split(self.aggregates, cursor, operand, argument.signed, &mut dwords);
            passed.extend(dwords.into_iter().map(|dword| (assignment.dword(argument.uniform), dword)));
        }
        passed.push((Location::Scalar(self.convention.stack_pointer), cursor.reinterpret(stack, Type::I32)));
        let (address, unread) = match node.opcode {
            Opcode::CallIndirect => (operands[operands.len() - 1], 0),
            _ => {
                let code = self.module.known_address(node.callee()).expect("the plan gives each callee an address");
                (
                    cursor.function.global_address(Type::pointer(AddressSpace::Global), code),
                    callee.attributes.derived.unread_inputs,
                )
            }
        };
        self.pass_inputs(cursor, unread, &mut passed);
        let width = if result_slot.is_some() { 0 } else { count(self.aggregates, node.ty) as u32 };
        let registers = call_with_registers(cursor, address, stack, passed, width);
        if let Some(slot) = result_slot {
            return Some(cursor.load(node.ty, slot, Access::aligned(self.aggregates.alignment(node.ty))));
        }
        let dwords: Vec<_> =
            (0..width).map(|index| if width == 1 { registers } else { cursor.extract(registers, index) }).collect();
        (node.ty != Type::VOID).then(|| join(self.aggregates, cursor, node.ty, &mut dwords.into_iter()))
    }

    fn pass_inputs(&self, cursor: &mut Cursor, unread: u16, passed: &mut Vec<(Location, Value)>) {
        let is_read = |bit: usize| unread >> bit & 1 == 0;
        let (register, bits) = self.convention.workitem_ids;
        let mut packed = None;
        for axis in (0..WORKITEM_IDS.len()).filter(|&axis| is_read(axis)) {
            let id = cursor.emit(WORKITEM_IDS[axis].into(), Type::I32, &[]);
            let field = cursor.binary_constant(Opcode::Shl, id, u64::from(bits) * axis as u64);
            packed = Some(packed.map_or(field, |packed| cursor.binary(Opcode::Or, packed, field)));
        }
        passed.extend(packed.map(|packed| (Location::Vector(register), packed)));
        for (_, &(input, first)) in
            (WORKITEM_IDS.len()..).zip(self.convention.scalar_inputs).filter(|&(bit, _)| is_read(bit))
        {
            let (value, mut dwords) =
                (cursor.emit(input.into(), input.fixed_result().expect("an input has one type"), &[]), Vec::new());
            split(self.aggregates, cursor, value, false, &mut dwords);
            passed.extend((first..).map(Location::Scalar).zip(dwords));
        }
    }

    /// Gives the address to which the result is to be written, if it goes through memory.
    fn receive_arguments(&self, function: &mut Function) -> Option<Value> {
        let (entry, arguments) = (function.entry(), std::mem::take(&mut function.arguments));
        function.attributes.source_arguments = None;
        let parameters = function.parameters(entry).to_vec();
        function.set_parameters(entry, &[]);
        let (mut assignment, mut replacements) = (Assignment::new(self.convention), Replacements::default());
        let result_address = at_start(function, |cursor| {
            let stack = register(cursor, Intrinsic::ScalarArgument, self.convention.stack_pointer);
            let stack = cursor.reinterpret(stack, PRIVATE);
            let result_address = self.returns_in_memory(cursor.function.result).then(|| {
                let address = receive(cursor, stack, assignment.dword(false));
                cursor.reinterpret(address, PRIVATE)
            });
            for (argument, &parameter) in arguments.iter().zip(&parameters) {
                let value = match self.copied(argument) {
                    Some((size, alignment)) => {
                        let copy = cursor.offset_constant(stack, assignment.bytes(size, alignment));
                        let copy = self.realigned(cursor, copy, size, alignment);
                        cursor.cast(Opcode::AddressSpaceCast, copy, argument.ty)
                    }
                    None => {
                        let dwords = (0..count(self.aggregates, argument.ty))
                            .map(|_| receive(cursor, stack, assignment.dword(argument.uniform)));
                        let dwords: Vec<_> = dwords.collect();
                        join(self.aggregates, cursor, argument.ty, &mut dwords.into_iter())
                    }
                };
                replacements.insert(parameter, value);
            }
            result_address
        });
        replacements.apply(function);
        function.attributes.derived.argument_bytes = assignment.stack_bytes.min(u32::MAX.into()) as u32;
        result_address
    }

    /// An argument that must be more aligned than the stack is gets another copy.
    fn realigned(&self, cursor: &mut Cursor, copy: Value, size: u64, alignment: u32) -> Value {
        if alignment <= self.convention.stack_alignment {
            return copy;
        }
        let (own, length) = (
            cursor.append(Node::alloca(size.min(u32::MAX.into()) as u32, alignment), &[]),
            cursor.constant(Type::I64, size),
        );
        cursor.access(
            Opcode::MemCopy,
            Type::VOID,
            Access::aligned(self.convention.stack_alignment),
            &[own, copy, length],
        );
        own
    }

    /// A lane that ends with `unreachable` goes there too, so that the wave cannot leave before it has trapped.
    fn gather_returns(&self, function: &mut Function, result_address: Option<Value>) {
        let (blocks, ty) = (function.blocks(), std::mem::replace(&mut function.result, Type::VOID));
        let (exit, mut position) = (function.add_block(), function.position);
        let result = (ty != Type::VOID).then(|| function.add_parameter(exit, ty));
        for block in blocks {
            let terminator = function.terminator(block);
            let value = match function[terminator].opcode {
                Opcode::Return => {
                    position = function[terminator].position;
                    function.operands(terminator).first().copied()
                }
                Opcode::Unreachable => result.map(|_| function.undefined(ty)),
                _ => continue,
            };
            function.set_opcode(terminator, Opcode::Jump);
            function.set_operands(terminator, &[]);
            function.add_edge(block, exit, value.as_slice());
        }
        let (cursor, mut dwords) = (&mut Cursor { function, block: exit, position }, Vec::new());
        match (result, result_address) {
            (Some(result), Some(address)) => {
                cursor.store(address, result, Access::aligned(self.aggregates.alignment(ty)))
            }
            (Some(result), None) => {
                split(self.aggregates, cursor, result, cursor.function.attributes.signed_result, &mut dwords)
            }
            (None, _) => {}
        }
        cursor.emit(Intrinsic::ReturnWithRegisters.into(), Type::VOID, &dwords);
        cursor.emit(Opcode::Return, Type::VOID, &[]);
    }
}

fn register(cursor: &mut Cursor, file: Intrinsic, number: u8) -> Value {
    let number = cursor.constant(Type::I32, number.into());
    cursor.emit(file.into(), Type::I32, &[number])
}

fn receive(cursor: &mut Cursor, stack: Value, location: Location) -> Value {
    match location {
        Location::Scalar(number) => register(cursor, Intrinsic::ScalarArgument, number),
        Location::Vector(number) => register(cursor, Intrinsic::VectorArgument, number),
        Location::Stack(offset) => {
            let address = cursor.offset_constant(stack, offset);
            cursor.load(Type::I32, address, Access::aligned(4))
        }
    }
}

/// `width` is the number of registers of the result.
fn call_with_registers(
    cursor: &mut Cursor,
    address: Value,
    stack: Value,
    passed: Vec<(Location, Value)>,
    width: u32,
) -> Value {
    let (mut sets, mut in_registers) = ([0u64; 2], Vec::new());
    for (location, dword) in passed {
        let (file, number) = match location {
            Location::Scalar(number) => (0, number),
            Location::Vector(number) => (1, number),
            Location::Stack(offset) => {
                let address = cursor.offset_constant(stack, offset);
                cursor.store(address, dword, Access::aligned(4));
                continue;
            }
        };
        sets[file] |= 1 << number;
        in_registers.push((file, number, dword));
    }
    in_registers.sort_unstable();
    let [scalars, vectors] = sets.map(|set| cursor.constant(Type::I64, set));
    let address = cursor.reinterpret(address, Type::I64);
    let operands: Vec<_> =
        [address, scalars, vectors].into_iter().chain(in_registers.into_iter().map(|(.., dword)| dword)).collect();
    let ty = match width {
        0 => Type::VOID,
        1 => Type::I32,
        _ => Type::I32.vector(width),
    };
    cursor.emit(Intrinsic::CallWithRegisters.into(), ty, &operands)
}
