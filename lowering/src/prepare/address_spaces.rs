//! Gives each flat pointer the address space that it is known to point into, so that its accesses need not be flat.
//!
//! Derived pointers change type in place. Wherever a user still expects the old type, a cast goes before it.

use super::pointers::{Trace, bases, is_passed, trace};
use crate::edit::{Cursor, Replacements};
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use gpuc_frontend::ir::{AddressSpace, Block, Function, Opcode, Type, Value};

const FLAT: Type = Type::pointer(AddressSpace::Flat);

pub(super) fn infer_address_spaces(function: &mut Function) {
    let spaces = trace(function, &mut Spaces(function));
    let mut inference =
        Inference { narrowed: Buffer::filled(None, spaces.len()), replacements: Replacements::default() };
    for (index, space) in spaces.into_iter().enumerate() {
        if let Some(space) =
            space.filter(|&space| space != AddressSpace::Flat && function[Value::new(index)].ty == FLAT)
        {
            inference.narrow(function, Value::new(index), Type::pointer(space));
        }
    }
    for block in function.blocks() {
        inference.rewrite(function, block);
    }
    inference.replacements.apply(function);
}

struct Spaces<'f>(&'f Function);

impl Trace for Spaces<'_> {
    type Fact = AddressSpace;

    fn source(&mut self, pointer: Value) -> Option<AddressSpace> {
        let node = &self.0[pointer];
        let space_of = |value: Value| self.0[value].ty.address_space();
        match node.opcode {
            _ if node.ty != FLAT => space_of(pointer),
            Opcode::Undefined => None,
            Opcode::Constant if node.immediate == 0 => None,
            // The host writes arguments and constant memory, and it can only name global memory.
            Opcode::Parameter => Some(AddressSpace::Global),
            Opcode::Load if space_of(self.0.operands(pointer)[0]) == Some(AddressSpace::Constant) => {
                Some(AddressSpace::Global)
            }
            _ => Some(AddressSpace::Flat),
        }
    }

    fn derive(&self, fact: AddressSpace, derived: Value) -> AddressSpace {
        let node = &self.0[derived];
        match node.ty.address_space() {
            Some(space) if space != AddressSpace::Flat => space,
            // A mask of 64 bits does not fit a narrower pointer.
            _ if node.opcode == Opcode::PtrMask && fact.pointer_bits() != 64 => AddressSpace::Flat,
            _ if fact == AddressSpace::BufferResource => AddressSpace::Flat,
            _ => fact,
        }
    }

    fn join(&self, first: AddressSpace, second: AddressSpace) -> AddressSpace {
        if first == second { first } else { AddressSpace::Flat }
    }
}

struct Inference {
    /// The better type of each flat pointer that has one.
    narrowed: Buffer<Option<Type>>,
    replacements: Replacements,
}

impl Inference {
    fn narrow(&mut self, function: &mut Function, pointer: Value, ty: Type) {
        self.narrowed[pointer.index()] = Some(ty);
        if is_passed(function, pointer) || !bases(function, pointer).is_empty() {
            function[pointer].ty = ty;
        }
    }

    fn narrowed(&self, value: Value) -> Option<Type> {
        self.narrowed.get(value.index()).copied().flatten()
    }

    fn rewrite(&mut self, function: &mut Function, block: Block) {
        let mut cursor = Cursor::new(function, block);
        let terminator = cursor.function.terminator(block);
        for instruction in cursor.function.take_instructions(block) {
            cursor.position = cursor.function[instruction].position;
            for index in 0..cursor.function.operands(instruction).len() {
                let operand = cursor.function.operands(instruction)[index];
                if let Some(ty) = self.wanted_type(cursor.function, instruction, index) {
                    cursor.function.operands_mut(instruction)[index] =
                        cursor.cast(Opcode::AddressSpaceCast, operand, ty);
                }
            }
            if instruction == terminator {
                cast_arguments(&mut cursor);
            }
            match *cursor.function.operands(instruction) {
                [operand]
                    if cursor.function[instruction].opcode == Opcode::AddressSpaceCast
                        && cursor.ty(operand) == cursor.ty(instruction) =>
                {
                    self.replacements.insert(instruction, operand);
                }
                _ => cursor.keep(instruction),
            }
        }
    }

    /// The type that an operand must be cast to, if it may not have it.
    fn wanted_type(&self, function: &Function, user: Value, index: usize) -> Option<Type> {
        let (node, operands) = (&function[user], function.operands(user));
        let own = self.narrowed(operands[index]);
        if own.is_none() && function[operands[index]].ty != FLAT {
            return None;
        }
        match node.opcode {
            Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg | Opcode::MemSet if index == 0 => own,
            Opcode::MemCopy | Opcode::MemMove => own,
            Opcode::Offset | Opcode::PtrMask | Opcode::Freeze | Opcode::Bitcast | Opcode::Select
                if node.ty.is_pointer() && !node.ty.is_vector() =>
            {
                Some(node.ty)
            }
            Opcode::AddressSpaceCast if own == Some(node.ty) => own,
            Opcode::ICmp if !node.int_condition().is_signed() && self.compares_alike(function, operands, index) => own,
            _ => Some(FLAT),
        }
    }

    /// Whether both sides of a comparison have one narrowed type. The first side has been cast before the second.
    fn compares_alike(&self, function: &Function, sides: &[Value], index: usize) -> bool {
        let first = if index == 0 { self.narrowed(sides[0]) } else { Some(function[sides[0]].ty) };
        first.is_some() && first == self.narrowed(sides[1])
    }
}

/// Casts the pointers that a block passes on to the types of their parameters.
fn cast_arguments(cursor: &mut Cursor) {
    for edge in 0..cursor.function.outgoing_edges(cursor.block).len() {
        let edge = cursor.function.outgoing_edges(cursor.block)[edge];
        for index in 0..cursor.function.edge_arguments(edge).len() {
            let ty = cursor.ty(cursor.function.parameters(cursor.function.edge_target(edge))[index]);
            let argument = cursor.function.edge_arguments(edge)[index];
            cursor.function.edge_arguments_mut(edge)[index] = cursor.cast(Opcode::AddressSpaceCast, argument, ty);
        }
    }
}
