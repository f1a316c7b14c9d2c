//! An aggregate is the row of the scalars and vectors in it.

use super::instructions::Legalizer;
use gpuc_buffers::Buffer;
use gpuc_frontend::ir::{Aggregate, Type, Value};
use smallvec::{SmallVec, smallvec};
use std::ops::Range;

/// A scalar or a vector inside an aggregate, with its offset in bytes.
pub(super) type Leaf = (Type, u64);

impl Legalizer<'_> {
    /// Refuses a type that has a vector whose bits no one type can hold.
    #[inline(always)]
    pub fn has_room_for(&self, ty: Type) -> bool {
        matches!(ty.element(), Type::F32 | Type::I32) || !ty.is_vector() && !ty.is_aggregate() || self.check_size(ty)
    }

    #[inline(never)]
    fn check_size(&self, ty: Type) -> bool {
        if ty.is_aggregate() {
            return self.leaves(ty).iter().all(|&(leaf, _)| self.has_room_for(leaf));
        }
        let limit = if ty.bits().is_multiple_of(32) { 32 * Type::MAX_VECTOR_LENGTH } else { Type::MAX_INT_BITS };
        if ty.bits() > limit {
            self.builder.refuse(Type::I32, format!("{ty:?} is too large to be kept in registers"));
        }
        ty.bits() <= limit
    }

    /// Any other type is its own leaf.
    #[inline]
    pub fn leaves(&self, ty: Type) -> SmallVec<[Leaf; 2]> {
        if !ty.is_aggregate() {
            return smallvec![(ty, 0)];
        }
        let (mut leaves, mut pending) = (SmallVec::new(), Buffer::from_iter([(ty, 0)]));
        while let Some((ty, offset)) = pending.pop() {
            if !ty.is_aggregate() {
                leaves.push((ty, offset));
            } else if self.aggregates.size(ty) > 0 {
                let fields =
                    (0..self.aggregates.field_count(ty)).rev().filter_map(|index| self.aggregates.field(ty, index));
                pending.extend(fields.map(|(field, within)| (field, offset + within)));
            }
        }
        leaves
    }

    /// Which of an aggregate's scalars are those of a field.
    pub fn field(&self, aggregate: Value, index: u64) -> Range<usize> {
        let ty = self.source[aggregate].ty;
        let count =
            |index| self.leaves(self.field_type(ty, index)).iter().map(|leaf| leaf.0.length() as usize).sum::<usize>();
        let start = match self.aggregates.get(ty) {
            Some(Aggregate::Array { .. }) => index as usize * count(0),
            _ => (0..index).map(count).sum(),
        };
        start..start + count(index)
    }

    pub fn field_type(&self, ty: Type, index: u64) -> Type {
        self.aggregates.field(ty, index).expect("the verifier has seen that the field exists").0
    }
}
