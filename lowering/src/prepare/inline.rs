//! Inlines every call, in time linear in the size of the result.
//!
//! The call graph is checked first, so that recursion and exponential growth are refused before anything is copied.

use crate::edit::{Cursor, Replacements, Values, expand_block, instructions};
use cranelift_entity::EntityRef;
use gpuc_buffers::{Buffer, HashMap, HashSet};
use gpuc_frontend::ir::{Access, Argument, Block, Edge, Function, FunctionId, Module, Node, Opcode, Type, Value};
use gpuc_frontend::{Diagnostic, limits};

pub(super) fn inline_calls(module: &Module, kernel: &mut Function) -> Result<(), Diagnostic> {
    check_call_graph(module, kernel)?;
    let mut replacements = Replacements::default();
    let is_call = |function: &Function, instruction: Value| is_call_with_body(module, &function[instruction]);
    // The copies of callees are added at the end, so this reaches their calls too.
    let mut next = 0;
    while next < kernel.block_count() {
        expand_block(kernel, Block::new(next), &mut replacements, is_call, |cursor, call| inline(module, cursor, call));
        next += 1;
    }
    replacements.apply(kernel);
    Ok(())
}

fn is_call_with_body(module: &Module, node: &Node) -> bool {
    node.opcode == Opcode::Call && module.functions[node.callee()].block_count() > 0
}

/// A call that cannot be inlined is an error only if it is left when known branches have been folded.
pub(super) fn check_remaining_calls(module: &Module, function: &Function) -> Result<(), Diagnostic> {
    let Some(call) = instructions(function).map(|value| &function[value]).find(|node| node.opcode == Opcode::Call)
    else {
        return Ok(());
    };
    let (name, advice) = (&module.functions[call.callee()].name, "give its definition with `--link`");
    let external =
        || Diagnostic::new(call.position, format!("cannot call `{name}`: it is an external function; {advice}"));
    Err(module.refusal(call).unwrap_or_else(external))
}

fn callee_of(call: &Node) -> FunctionId {
    call.callee()
}

/// A function whose calls are being followed.
struct Caller {
    id: Option<FunctionId>,
    calls: Buffer<Node>,
    /// With the calls followed so far inlined.
    size: u64,
}

/// Its number of values, or of the values that would usually have as many operands.
fn size_of_body(function: &Function) -> u64 {
    let arguments = (0..function.edge_count()).map(|edge| 1 + function.edge_arguments(Edge::new(edge)).len());
    let operands = function.operand_words() + arguments.sum::<usize>();
    function.value_count().max(operands / 4) as u64
}

fn check_call_graph(module: &Module, kernel: &Function) -> Result<(), Diagnostic> {
    let visit = |id, function: &Function, size| {
        let nodes = instructions(function).map(|instruction| function[instruction]);
        Caller { id, calls: nodes.filter(|node| is_call_with_body(module, node)).collect(), size }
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
        let id = Some(callee_of(&call));
        let callee = &module.functions[callee_of(&call)];
        let refuse = |why: &str| Err(Diagnostic::new(call.position, format!("cannot call `{}`: {why}", callee.name)));
        match sizes.get(&id) {
            Some(None) => return refuse("every call is inlined, so recursion is not supported"),
            Some(Some(size)) if caller.size + size > limits::INLINED_VALUES => {
                let (limit, name) = (limits::INLINED_VALUES, &kernel.name);
                return refuse(&format!("inlining would add more than {limit} instructions to `{name}`"));
            }
            Some(Some(size)) => {
                caller.size += size;
                caller.calls.pop();
            }
            None => {
                super::allocas::check_allocas(callee)?;
                sizes.insert(id, None);
                stack.push(visit(id, callee, size_of_body(callee)));
            }
        }
    }
    Ok(())
}

fn inline(module: &Module, cursor: &mut Cursor, call: Value) -> Option<Value> {
    let callee = &module.functions[callee_of(&cursor.function[call])];
    let operands = Values::from_slice(cursor.function.operands(call));
    let arguments: Values = operands
        .iter()
        .zip(&callee.arguments)
        .map(|(&value, argument)| pass(module, cursor, value, argument))
        .collect();
    let first_block = cursor.function.block_count();
    cursor.jump(Block::new(first_block), &arguments);
    cursor.block = copy_body(callee, cursor.function);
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
    let copy =
        cursor.append(Node::new(Opcode::Alloca, argument.ty).with_immediate(size << 32 | access.to_immediate()), &[]);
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
