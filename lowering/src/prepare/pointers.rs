//! Follows pointers from where they are made, through offsets, casts, selects and block parameters.
//!
//! Facts only ever grow less precise, so the cost is linear in the function times the height of their lattice.

use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use gpuc_frontend::ir::{Function, Intrinsic, Opcode, Type, Value};

/// Something to learn about each pointer.
pub(super) trait Trace {
    type Fact: Copy + PartialEq + 'static;

    /// The fact of a pointer that is not derived from others. `None` agrees with any fact.
    fn source(&mut self, pointer: Value) -> Option<Self::Fact>;

    /// The fact of a pointer that is derived from one with the given fact.
    fn derive(&self, fact: Self::Fact, _derived: Value) -> Self::Fact {
        fact
    }

    fn join(&self, first: Self::Fact, second: Self::Fact) -> Self::Fact;
}

/// The operands that a pointer is derived from, if it is an instruction that derives one.
#[inline]
pub(super) fn bases(function: &Function, pointer: Value) -> &[Value] {
    match function[pointer].opcode {
        Opcode::Select => &function.operands(pointer)[1..],
        Opcode::Offset
        | Opcode::PtrMask
        | Opcode::Freeze
        | Opcode::Bitcast
        | Opcode::AddressSpaceCast
        | Opcode::Intrinsic(Intrinsic::MakeBufferResource) => {
            let base = &function.operands(pointer)[..1];
            let node = &function[base[0]];
            if is_scalar_pointer(node.ty) && node.opcode != Opcode::Constant { base } else { &[] }
        }
        _ => &[],
    }
}

/// Whether edges give a value, which is so of every parameter but the function's arguments.
#[inline]
pub(super) fn is_passed(function: &Function, value: Value) -> bool {
    function[value].opcode == Opcode::Parameter && function.block_of(value) != Some(function.entry())
}

#[inline]
pub(super) fn is_scalar_pointer(ty: Type) -> bool {
    ty.is_pointer() && !ty.is_vector()
}

/// Gives each value's fact, which is `None` for all but scalar pointers.
pub(super) fn trace<T: Trace>(function: &Function, tracer: &mut T) -> Buffer<Option<T::Fact>> {
    let mut facts = Buffer::filled(None, function.value_count());
    let mut flows = Buffer::new();
    let pointers = (0..function.value_count()).map(Value::new).filter(|&value| is_scalar_pointer(function[value].ty));
    for pointer in pointers {
        match bases(function, pointer) {
            [] if !is_passed(function, pointer) => facts[pointer.index()] = tracer.source(pointer),
            bases => flows.extend(bases.iter().map(|&base| (base, pointer))),
        }
    }
    for &edge in function.blocks().flat_map(|block| function.outgoing_edges(block)) {
        let passed = function.edge_arguments(edge).iter().zip(function.parameters(function.edge_target(edge)));
        flows.extend(passed.map(|(&from, &to)| (from, to)).filter(|&(_, to)| is_scalar_pointer(function[to].ty)));
    }
    propagate(tracer, &mut facts, flows);
    facts
}

fn propagate<T: Trace>(tracer: &T, facts: &mut [Option<T::Fact>], mut flows: Buffer<(Value, Value)>) {
    let mut flow = |(from, to): (Value, Value)| {
        let Some(fact) = facts[from.index()].map(|fact| tracer.derive(fact, to)) else { return false };
        let joined = Some(facts[to.index()].map_or(fact, |old| tracer.join(old, fact)));
        std::mem::replace(&mut facts[to.index()], joined) != joined
    };
    // Most pointers are made after their bases, so one sweep nearly always settles them.
    flows.iter().for_each(|&pair| _ = flow(pair));
    let mut changed: Buffer<_> = flows.iter().filter(|&&pair| flow(pair)).map(|&(_, to)| to).collect();
    if !changed.is_empty() {
        flows.sort_unstable();
    }
    while let Some(value) = changed.pop() {
        let outgoing =
            flows[flows.partition_point(|&(from, _)| from < value)..].iter().take_while(|pair| pair.0 == value);
        changed.extend(outgoing.filter(|&&pair| flow(pair)).map(|&(_, to)| to));
    }
}
