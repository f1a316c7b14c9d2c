//! Rewrites the atomics that the target lacks.
//!
//! Private memory has one reader and writer, so it gets plain accesses. Any other missing operation, and any on less
//! than a dword, becomes a loop round a compare-and-exchange of the word that holds the value.

use super::Capabilities;
use crate::edit::{Cursor, expand, instructions};
use gpuc_frontend::Diagnostic;
use gpuc_frontend::ir::{
    Access, AddressSpace, AtomicOperation, Function, FunctionKind, IntCondition, Intrinsic, Node, Opcode, Ordering,
    Type, Value,
};

const PRIVATE: Type = Type::pointer(AddressSpace::Private);

pub(super) fn is_atomic(node: &Node) -> bool {
    match node.opcode {
        Opcode::Load | Opcode::Store => node.access().ordering != Ordering::NotAtomic,
        opcode => matches!(opcode, Opcode::AtomicRmw | Opcode::CmpXchg),
    }
}

pub(super) fn expand_atomics(function: &mut Function, capabilities: &dyn Capabilities) -> Result<(), Diagnostic> {
    let mut has_private_memory =
        function.kind == FunctionKind::Subroutine || function.summary().has(Intrinsic::StackTop);
    for instruction in instructions(function) {
        has_private_memory |= function[instruction].opcode == Opcode::Alloca;
        check(function, instruction)?;
    }
    let wanted = |function: &Function, instruction: Value| is_atomic(&function[instruction]);
    expand(function, wanted, |cursor, instruction| {
        let node = cursor.function[instruction];
        let [address] = cursor.operands(instruction);
        if matches!(node.opcode, Opcode::Load | Opcode::Store) {
            if cursor.ty(address) == PRIVATE {
                cursor.function[instruction].immediate = plain(node.access()).to_immediate();
            }
            cursor.keep(instruction);
            return None;
        }
        let operands = cursor.function.operands(instruction);
        let expected = (node.opcode == Opcode::CmpXchg).then(|| operands[1]);
        let atomic = Atomic { address, expected, value: operands[operands.len() - 1], access: node.access() };
        Some(match cursor.ty(address).address_space() {
            Some(AddressSpace::Private) => atomic.write_private(cursor, address),
            Some(AddressSpace::Flat) if has_private_memory && !capabilities.flat_atomics_reach_private(node.ty) => {
                atomic.write_either(cursor, capabilities)
            }
            _ => atomic.write_shared(cursor, capabilities),
        })
    });
    Ok(())
}

fn check(function: &Function, instruction: Value) -> Result<(), Diagnostic> {
    let (node, operands) = (&function[instruction], function.operands(instruction));
    if !is_atomic(node) || function[operands[0]].ty == PRIVATE {
        return Ok(());
    }
    let bits = if node.opcode == Opcode::Store { function[operands[1]].ty.bits() } else { node.ty.bits() };
    let alignment = node.access().alignment;
    let problem = match bits {
        8 | 16 | 32 | 64 if bits / 8 <= alignment => return Ok(()),
        8 | 16 | 32 | 64 => format!("must be aligned to {} bytes, not {alignment}", bits / 8),
        _ => "is not supported: the width must be 8, 16, 32 or 64".into(),
    };
    Err(Diagnostic::new(node.position, format!("an atomic `{}` of {bits} bits {problem}", node.opcode.name())))
}

fn plain(access: Access) -> Access {
    Access { volatile: access.volatile, ..Access::aligned(access.alignment) }
}

#[derive(Clone, Copy)]
struct Atomic {
    address: Value,
    /// Present in a compare-and-exchange.
    expected: Option<Value>,
    value: Value,
    access: Access,
}

impl Atomic {
    fn write_private(self, cursor: &mut Cursor, address: Value) -> Value {
        let old = cursor.load(cursor.ty(self.value), address, plain(self.access));
        let new = self.apply(cursor, old);
        cursor.store(address, new, plain(self.access));
        old
    }

    /// Tests whether a flat address is private.
    fn write_either(self, cursor: &mut Cursor, capabilities: &dyn Capabilities) -> Value {
        let is_private = cursor.emit(Opcode::Intrinsic(Intrinsic::IsPrivate), Type::I1, &[self.address]);
        let [private, shared, after] = [(); 3].map(|()| cursor.function.add_block());
        cursor.branch(is_private, (private, &[]), (shared, &[]));
        cursor.block = private;
        let address = cursor.cast(Opcode::AddressSpaceCast, self.address, PRIVATE);
        let old = self.write_private(cursor, address);
        cursor.jump(after, &[old]);
        cursor.block = shared;
        let old = self.write_shared(cursor, capabilities);
        cursor.jump(after, &[old]);
        cursor.block = after;
        cursor.function.add_parameter(after, cursor.ty(old))
    }

    fn write_shared(self, cursor: &mut Cursor, capabilities: &dyn Capabilities) -> Value {
        let ty = cursor.ty(self.value);
        let space = cursor.ty(self.address).address_space().expect("an address is a pointer");
        let only_moves_bits = self.expected.is_some() || self.access.operation == AtomicOperation::Xchg;
        if self.changes_nothing(cursor.function) {
            return cursor.load(ty, self.address, Access { operation: AtomicOperation::Xchg, ..self.access });
        }
        if ty.bits() < 32 || !only_moves_bits && !capabilities.has_atomic(space, ty, self.access) {
            return self.write_loop(cursor);
        }
        let native = if only_moves_bits { Type::int(ty.bits()) } else { ty };
        let value = cursor.reinterpret(self.value, native);
        let old = match self.expected.map(|expected| cursor.reinterpret(expected, native)) {
            Some(expected) => cursor.access(Opcode::CmpXchg, native, self.access, &[self.address, expected, value]),
            None => cursor.access(Opcode::AtomicRmw, native, self.access, &[self.address, value]),
        };
        cursor.reinterpret(old, ty)
    }

    /// An operation that leaves memory as it is, and releases nothing, is an atomic load.
    fn changes_nothing(self, function: &Function) -> bool {
        use AtomicOperation::*;
        matches!(self.access.operation, Add | Sub | Or | Xor)
            && function.constant_bits(self.value) == Some(0)
            && !(self.access.ordering.releases() || self.access.volatile || self.expected.is_some())
    }

    fn write_loop(self, cursor: &mut Cursor) -> Value {
        let ty = cursor.ty(self.value);
        let (bits, word) = (Type::int(ty.bits()), Type::int(ty.bits().max(32)));
        let (address, shift) = self.locate_word(cursor, word);
        let access = Access { alignment: word.bits() / 8, operation: AtomicOperation::Xchg, ..self.access };
        let guess = cursor.load(word, address, Access { ordering: Ordering::Monotonic, ..access });

        let value_in = |cursor: &mut Cursor, word: Value| {
            let shifted = cursor.binary(Opcode::LShr, word, shift);
            let field = cursor.resize(shifted, bits);
            cursor.reinterpret(field, ty)
        };
        let [old_word] = cursor.enter_block([guess]);
        let old = value_in(cursor, old_word);
        let new = self.apply(cursor, old);
        let mut new_word = cursor.reinterpret(new, bits);
        if bits != word {
            let mask = cursor.constant(word, (1 << bits.bits()) - 1);
            let mask = cursor.binary(Opcode::Shl, mask, shift);
            let others = cursor.binary_constant(Opcode::Xor, mask, u64::MAX);
            let others = cursor.binary(Opcode::And, old_word, others);
            let field = cursor.resize(new_word, word);
            let field = cursor.binary(Opcode::Shl, field, shift);
            new_word = cursor.binary(Opcode::Or, others, field);
        }
        let seen = cursor.access(Opcode::CmpXchg, word, access, &[address, old_word, new_word]);
        let changed = cursor.compare(IntCondition::Ne, seen, old_word);
        cursor.repeat_while(changed, cursor.block, &[seen]);
        value_in(cursor, seen)
    }

    /// The address of the aligned word that holds the value, and how many bits into it the value starts.
    fn locate_word(self, cursor: &mut Cursor, word: Type) -> (Value, Value) {
        if self.access.alignment >= 4 {
            return (self.address, cursor.constant(word, 0));
        }
        let pointer = cursor.ty(self.address);
        let number = cursor.cast(Opcode::PtrToInt, self.address, Type::int(pointer.bits()));
        let mask = cursor.constant(cursor.ty(number), !3);
        let low = cursor.resize(number, word);
        let bytes = cursor.binary_constant(Opcode::And, low, 3);
        (cursor.emit(Opcode::PtrMask, pointer, &[self.address, mask]), cursor.binary_constant(Opcode::Shl, bytes, 3))
    }

    /// What the operation leaves in memory that held `old`.
    fn apply(self, cursor: &mut Cursor, old: Value) -> Value {
        use AtomicOperation::*;
        let value = self.value;
        if let Some(expected) = self.expected {
            let bits = Type::int(cursor.ty(old).bits());
            let [old_bits, expected_bits] = [old, expected].map(|value| cursor.reinterpret(value, bits));
            let matches = cursor.compare(IntCondition::Eq, old_bits, expected_bits);
            return cursor.select(matches, value, old);
        }
        let opcode = match self.access.operation {
            Xchg => return value,
            Add => Opcode::Add,
            Sub => Opcode::Sub,
            And => Opcode::And,
            Or => Opcode::Or,
            Xor => Opcode::Xor,
            SMax => Opcode::SMax,
            SMin => Opcode::SMin,
            UMax => Opcode::UMax,
            UMin => Opcode::UMin,
            SubSat => Opcode::USubSat,
            FAdd => Opcode::FAdd,
            FSub => Opcode::FSub,
            FMax => Opcode::MaxNum,
            FMin => Opcode::MinNum,
            FMaximum => Opcode::Maximum,
            FMinimum => Opcode::Minimum,
            _ => return self.apply_compound(cursor, old),
        };
        cursor.binary(opcode, old, value)
    }

    fn apply_compound(self, cursor: &mut Cursor, old: Value) -> Value {
        let value = self.value;
        match self.access.operation {
            AtomicOperation::Nand => {
                let both = cursor.binary(Opcode::And, old, value);
                cursor.binary_constant(Opcode::Xor, both, u64::MAX)
            }
            AtomicOperation::IncWrap => {
                let (next, zero) = (cursor.binary_constant(Opcode::Add, old, 1), cursor.constant(cursor.ty(old), 0));
                let wraps = cursor.compare(IntCondition::Uge, old, value);
                cursor.select(wraps, zero, next)
            }
            // Zero less one is the greatest number, so the minimum covers both reasons to wrap.
            AtomicOperation::DecWrap => {
                let previous = cursor.binary_constant(Opcode::Sub, old, 1);
                cursor.binary(Opcode::UMin, previous, value)
            }
            // A difference that has wrapped is greater than `old`.
            AtomicOperation::SubCond => {
                let difference = cursor.binary(Opcode::Sub, old, value);
                cursor.binary(Opcode::UMin, difference, old)
            }
            operation => unreachable!("`{}` has an expansion", operation.name()),
        }
    }
}
