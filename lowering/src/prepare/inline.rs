//! Inlines every call that the module's plan has not kept, in time linear in the size of the result.
//!
//! The growth is checked first, so that a tree of `alwaysinline` functions is refused before anything is copied.

use crate::calls::size_of_body;
use crate::edit::{Cursor, Replacements, Values, expand_block, instructions};
use cranelift_entity::EntityRef;
use gpuc_buffers::{Buffer, HashMap, HashSet};
use gpuc_frontend::ir::{
    Access, AddressSpace, Argument, Block, Function, FunctionId, Module, Node, Opcode, Type, Value,
};
use gpuc_frontend::{Diagnostic, limits};

pub(super) fn inline_calls(module: &Module, kernel: &mut Function) -> Result<(), Diagnostic> {
    check_call_graph(module, kernel)?;
    let mut replacements = Replacements::default();
    let is_call = |function: &Function, instruction: Value| is_inlined(module, &function[instruction]);
    // The copies of callees are added at the end, so this reaches their calls too.
    let mut next = 0;
    while next < kernel.block_count() {
        expand_block(kernel, Block::new(next), &mut replacements, is_call, |cursor, call| inline(module, cursor, call));
        next += 1;
    }
    replacements.apply(kernel);
    Ok(())
}

fn is_inlined(module: &Module, node: &Node) -> bool {
    let callee = || &module.functions[node.callee()];
    node.opcode == Opcode::Call && !callee().attributes.no_inline && callee().block_count() > 0
}

/// A call to what is not supported is an error only if it is left when known branches have been folded.
pub(super) fn check_remaining_calls(module: &Module, function: &Function) -> Result<(), Diagnostic> {
    let mut calls = instructions(function).map(|value| &function[value]).filter(|node| node.opcode == Opcode::Call);
    calls.find_map(|call| module.refusal(call)).map_or(Ok(()), Err)
}

/// A function whose calls are being followed.
struct Caller {
    id: Option<FunctionId>,
    calls: Buffer<Node>,
    /// With the calls followed so far inlined.
    size: u64,
}

fn check_call_graph(module: &Module, kernel: &Function) -> Result<(), Diagnostic> {
    let visit = |id, function: &Function, size| {
        let nodes = instructions(function).map(|instruction| function[instruction]);
        Caller { id, calls: nodes.filter(|node| is_inlined(module, node)).collect(), size }
    };
    // A function has no size while it is on the stack.
    let mut sizes: HashMap<Option<FunctionId>, Option<u64>> = HashMap::default();
    let mut stack = Buffer::from_iter([visit(None, kernel, 0)]);
    while let Some(caller) = stack.last_mut() {
        let Some(&call) = caller.calls.last() else {
            sizes.insert(caller.id, Some(caller.size));
            stack.pop();
            continue;
        };
        let id = Some(call.callee());
        let callee = &module.functions[call.callee()];
        let refuse = |why: &str| Err(Diagnostic::new(call.position, format!("cannot call `{}`: {why}", callee.name)));
        match sizes.get(&id) {
            Some(None) => unreachable!("the plan keeps recursive calls"),
            Some(Some(size)) if caller.size + size > limits::INLINED_VALUES => {
                let (limit, name) = (limits::INLINED_VALUES, &kernel.name);
                return refuse(&format!("inlining would add more than {limit} instructions to `{name}`"));
            }
            Some(Some(size)) => {
                caller.size += size;
                caller.calls.pop();
            }
            None => {
                sizes.insert(id, None);
                stack.push(visit(id, callee, size_of_body(callee)));
            }
        }
    }
    Ok(())
}

fn inline(module: &Module, cursor: &mut Cursor, call: Value) -> Option<Value> {
    let callee = &module.functions[cursor.function[call].callee()];
    let operands = Values::from_slice(cursor.function.operands(call));
    let arguments: Values = operands
        .iter()
        .zip(&callee.arguments)
        .map(|(&value, argument)| pass(module, cursor, value, argument))
        .collect();
    let private = Type::pointer(AddressSpace::Private);
    let stack = callee.summary().has(Opcode::DynamicAlloca).then(|| cursor.emit(Opcode::StackSave, private, &[]));
    let first_block = cursor.function.block_count();
    cursor.jump(Block::new(first_block), &arguments);
    cursor.block = copy_body(callee, cursor.function);
    if let Some(stack) = stack {
        cursor.emit(Opcode::StackRestore, Type::VOID, &[stack]);
    }
    let copied = arguments.iter().zip(&callee.arguments).filter(|(_, argument)| argument.by_value.is_some());
    for alloca in start_lifetimes(cursor.function, Block::new(first_block)..cursor.block)
        .into_iter()
        .chain(copied.map(|(&copy, _)| copy))
    {
        cursor.emit(Opcode::LifetimeEnd, Type::VOID, &[alloca]);
    }
    (callee.result != Type::VOID).then(|| cursor.function.add_parameter(cursor.block, callee.result))
}

/// Gives the allocas in the entry of a callee's copy. Each that has no start of its own gets one.
fn start_lifetimes(function: &mut Function, copy: std::ops::Range<Block>) -> Buffer<Value> {
    let body = &*function;
    let with = |opcode, block| body.instructions(block).iter().copied().filter(move |&it| opcode == body[it].opcode);
    let allocas: Buffer<_> = with(Opcode::Alloca, copy.start).collect();
    if allocas.is_empty() {
        return allocas;
    }
    let starts =
        (copy.start.index()..copy.end.index()).flat_map(|block| with(Opcode::LifetimeStart, Block::new(block)));
    let started: HashSet<_> = starts.map(|start| function.operands(start)[0]).collect();
    let mut cursor = Cursor::new(function, copy.start);
    for instruction in cursor.function.take_instructions(copy.start) {
        cursor.keep(instruction);
        if cursor.function[instruction].opcode == Opcode::Alloca && !started.contains(&instruction) {
            cursor.emit(Opcode::LifetimeStart, Type::VOID, &[instruction]);
        }
    }
    allocas
}

/// What the callee sees of an operand: the value, or a pointer to its own copy of what that points to.
fn pass(module: &Module, cursor: &mut Cursor, value: Value, argument: &Argument) -> Value {
    let Some(pointee) = argument.by_value else { return value };
    let size = module.aggregates.size(pointee).min(u32::MAX.into());
    let access = Access::aligned(argument.alignment.unwrap_or_else(|| module.aggregates.alignment(pointee)));
    let mut alloca = Node::alloca(size as u32, access.alignment);
    alloca.ty = argument.ty;
    let copy = cursor.append(alloca, &[]);
    cursor.emit(Opcode::LifetimeStart, Type::VOID, &[copy]);
    let length = cursor.constant(Type::I64, size);
    cursor.access(Opcode::MemCopy, Type::VOID, access, &[copy, value, length]);
    copy
}

/// Adds a copy of the callee's blocks, and after them an empty block to which its returns jump. Gives that block.
fn copy_body(callee: &Function, function: &mut Function) -> Block {
    let first_block = function.block_count();
    let copy_of = |block: Block| Block::new(first_block + block.index());
    let mut copies = Buffer::filled(None, callee.value_count());
    for block in callee.blocks() {
        let copy = function.add_block();
        for &parameter in callee.parameters(block) {
            copies[parameter.index()] = Some(function.add_parameter(copy, callee[parameter].ty));
        }
        for &instruction in callee.instructions(block) {
            copies[instruction.index()] = Some(function.append(copy, callee[instruction], &[]));
        }
    }
    let after = function.add_block();
    for block in callee.blocks() {
        for (index, &instruction) in callee.instructions(block).iter().enumerate() {
            let copy = function.instructions(copy_of(block))[index];
            let operands = copy_values(callee, function, &mut copies, callee.operands(instruction));
            if callee[instruction].opcode == Opcode::Return {
                function.set_opcode(copy, Opcode::Jump);
                function.add_edge(copy_of(block), after, &operands);
            } else {
                function.set_operands(copy, &operands);
            }
        }
        for &edge in callee.outgoing_edges(block) {
            let arguments = copy_values(callee, function, &mut copies, callee.edge_arguments(edge));
            function.add_edge(copy_of(block), copy_of(callee.edge_target(edge)), &arguments);
        }
    }
    after
}

/// Looks values up in `copies`. Those that are missing are constants, which are copied now.
fn copy_values(callee: &Function, function: &mut Function, copies: &mut [Option<Value>], values: &[Value]) -> Values {
    let copy = |&value: &Value| {
        let node = callee[value];
        let copy = copies[value.index()].unwrap_or_else(|| match node.opcode {
            Opcode::Constant => function.constant(node.ty, node.immediate),
            Opcode::Undefined => function.undefined(node.ty),
            Opcode::GlobalAddress => function.global_address(node.ty, node.global()),
            _ => {
                let parts = copy_values(callee, function, copies, callee.operands(value));
                function.create(node, &parts)
            }
        });
        *copies[value.index()].insert(copy)
    };
    values.iter().map(copy).collect()
}
