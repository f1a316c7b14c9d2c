//! How each type is held in a legal one, and its bits as a row of `i32`s, the lowest first.

use super::{Builder, Term};
use gpuc_frontend::ir::{IntCondition, Node, Opcode, Type, TypeKind};
use smallvec::SmallVec;

pub type Terms<'a> = SmallVec<[Term<'a>; 8]>;

pub(crate) const HALVES: Type = Type::F16.vector(2);
pub(super) const PAIR: Type = Type::I32.vector(2);

#[inline]
pub(crate) fn dword_count(ty: Type) -> u32 {
    ty.bits().div_ceil(32)
}

/// The type of the value that holds a [`Term`] of this type.
#[inline]
pub fn container(ty: Type) -> Type {
    match ty.kind() {
        _ if ty == Type::I32 || ty == Type::I1 || ty.is_vector() => ty,
        TypeKind::BFloat => Type::I32,
        TypeKind::Int => match ty.bits() {
            ..=32 => Type::I32,
            33..=64 => Type::I64,
            _ => Type::I32.vector(dword_count(ty)),
        },
        TypeKind::Pointer if ty.bits() > 64 => Type::I32.vector(dword_count(ty)),
        _ => ty,
    }
}

impl<'a> Term<'a> {
    /// Bits beyond the type's width mean nothing, except that those of an `i1` are zero.
    pub fn dword(self, index: u32) -> Self {
        let held = self.held();
        match held.ty {
            Type::I32 => held,
            Type::I1 => held.convert(Opcode::ZExt, Type::I32),
            Type::F16 => self.builder.compose(HALVES, &[held, self.builder.undefined(Type::F16)]).dword(0),
            Type::I64 if index == 0 => held.convert(Opcode::Trunc, Type::I32),
            ty if ty.is_pointer() => held.convert(Opcode::PtrToInt, Type::int(ty.bits())).dword(index),
            ty if ty.bits() == 32 => held.bitcast(Type::I32),
            ty if ty.is_vector() => held.element(index).dword(0),
            _ => super::reinterpret::half(held, index).unwrap_or_else(|| held.bitcast(PAIR).element(index)),
        }
    }

    pub fn dwords(self) -> Terms<'a> {
        (0..dword_count(self.ty)).map(|index| self.dword(index)).collect()
    }

    /// An element of a legal vector.
    pub fn element(self, index: u32) -> Self {
        if self.opcode() == Opcode::Compose {
            return self.operand(index as usize);
        }
        super::reinterpret::extract(self, index).unwrap_or_else(|| {
            let index = self.builder.constant(Type::I32, index.into());
            self.builder.emit(Node::new(Opcode::ExtractElement, self.ty.element()), &[self, index])
        })
    }
}

impl<'a> Builder<'a> {
    /// A legal vector.
    pub fn compose(&'a self, ty: Type, elements: &[Term<'a>]) -> Term<'a> {
        self.simplify(Node::new(Opcode::Compose, ty), elements)
    }

    /// A value from as many of the dwords as its type has.
    pub fn join(&'a self, ty: Type, dwords: impl IntoIterator<Item = Term<'a>>) -> Term<'a> {
        let dwords: Terms = dwords.into_iter().take(dword_count(ty) as usize).collect();
        let held = match container(ty) {
            Type::I32 => dwords[0],
            Type::I1 => (dwords[0] & 1).icmp(IntCondition::Ne, 0),
            Type::F16 => dwords[0].bitcast(HALVES).element(0),
            Type::I64 if dwords[1].constant() == Some(0) => dwords[0].convert(Opcode::ZExt, Type::I64),
            held if held.is_pointer() => self.join(Type::int(held.bits()), dwords).convert(Opcode::IntToPtr, held),
            held if held.bits() == 32 => dwords[0].bitcast(held),
            held if held.is_vector() => {
                self.compose(held, &dwords.iter().map(|dword| dword.bitcast(held.element())).collect::<Terms>())
            }
            held => match (dwords[0].constant(), dwords[1].constant()) {
                (Some(low), Some(high)) => self.constant(held, low | high << 32),
                _ => self.compose(PAIR, &dwords).bitcast(held),
            },
        };
        held.seen_as(ty)
    }
}
