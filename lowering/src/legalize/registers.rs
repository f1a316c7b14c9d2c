//! The form in which any value passes along an edge or through a selection: a scalar for each element that fills one,
//! else dwords.

use super::instructions::Legalizer;
use super::legal::is_scalar;
use super::pieces::{Piece, Pieces};
use super::{Term, Terms};
use crate::simplify::{container, dword_count};
use gpuc_frontend::ir::{Type, Value};
use smallvec::SmallVec;

impl<'a> Legalizer<'a> {
    pub fn registers(&mut self, value: Value) -> Terms<'a> {
        let (mut start, mut terms) = (self.span(value).start, Terms::new());
        for (leaf, _) in self.leaves(self.source[value].ty) {
            terms.extend(self.registers_of(&self.pieces[start..][..leaf.length() as usize], leaf));
            start += leaf.length() as usize;
        }
        terms
    }

    pub fn registers_of(&self, pieces: &[Piece], ty: Type) -> Terms<'a> {
        if !travels_as_dwords(ty) {
            return pieces.iter().map(|piece| piece.read(self.builder, ty.element()).held()).collect();
        }
        let bits = self.bits(pieces, ty);
        (0..ty.bits()).step_by(32).map(|start| bits.dword(start, (ty.bits() - start).min(32))).collect()
    }

    pub fn register_types(&self, ty: Type) -> SmallVec<[Type; 8]> {
        let types = |&(leaf, _): &(Type, u64)| match travels_as_dwords(leaf) {
            true => std::iter::repeat_n(Type::I32, dword_count(leaf) as usize),
            false => std::iter::repeat_n(container(leaf.element()), leaf.length() as usize),
        };
        self.leaves(ty).iter().flat_map(types).collect()
    }

    /// The opposite of [`Self::registers`].
    pub fn pieces_in(&self, registers: &[Term<'a>], ty: Type) -> Pieces {
        let (mut registers, mut pieces) = (registers.iter().map(|&term| Piece::from(term)), Pieces::new());
        for (leaf, _) in self.leaves(ty) {
            if !travels_as_dwords(leaf) {
                pieces.extend(registers.by_ref().take(leaf.length() as usize));
                continue;
            }
            let dwords: Pieces = registers.by_ref().take(dword_count(leaf) as usize).collect();
            pieces.extend(self.bits(&dwords, Type::I32).elements(leaf));
        }
        pieces
    }
}

fn travels_as_dwords(ty: Type) -> bool {
    ty.is_vector() && matches!(ty.element_bits(), 8 | 16) || !is_scalar(container(ty.element()))
}
