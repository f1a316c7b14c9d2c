//! Arrays and structures, and the layout of every type in memory, which is that of LLVM's `amdgcn` data layout.

use super::Type;
use crate::{Diagnostic, Position, limits};
use std::fmt;
use std::sync::{Arc, LazyLock};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Aggregate {
    Array { element: Type, length: u64 },
    Struct { fields: Vec<Type>, packed: bool },
}

impl Aggregate {
    pub(crate) fn parts(&self) -> &[Type] {
        match self {
            Self::Array { element, .. } => std::slice::from_ref(element),
            Self::Struct { fields, .. } => fields,
        }
    }
}

/// The aggregate types of a module. Equal aggregates are the same [`Type`].
#[derive(Clone)]
pub struct Aggregates {
    /// Most modules have only the two that every module starts with, and share them.
    layouts: Arc<Vec<Layout>>,
    interned: Arc<rustc_hash::FxHashMap<Aggregate, Type>>,
    /// The parts of all of them.
    parts: u64,
}

#[derive(Clone)]
struct Layout {
    aggregate: Aggregate,
    size: u64,
    alignment: u32,
    field_offsets: Vec<u64>,
    complexity: Complexity,
}

/// What the limits bound. Each figure saturates.
#[derive(Clone, Copy)]
struct Complexity {
    depth: u32,
    /// The types that are named when it is written out in full.
    words: u64,
    /// Its 64-bit pieces, counting at least one for each part.
    scalars: u64,
}

impl Default for Aggregates {
    fn default() -> Self {
        static USUAL: LazyLock<Aggregates> = LazyLock::new(|| {
            let mut usual = Aggregates { layouts: Arc::default(), interned: Arc::default(), parts: 0 };
            for (float, pair) in [(Type::F32, Type::F32_WITH_FLAG), (Type::F64, Type::F64_WITH_FLAG)] {
                assert_eq!(usual.intern(Aggregate::Struct { fields: vec![float, Type::I1], packed: false }), pair);
            }
            usual
        });
        USUAL.clone()
    }
}

impl Aggregates {
    pub fn intern(&mut self, aggregate: Aggregate) -> Type {
        if let Some(&ty) = self.interned.get(&aggregate) {
            return ty;
        }
        let ty = Type::aggregate(self.layouts.len());
        self.parts += aggregate.parts().len() as u64;
        let layout = self.lay_out(aggregate.clone());
        Arc::make_mut(&mut self.layouts).push(layout);
        Arc::make_mut(&mut self.interned).insert(aggregate, ty);
        ty
    }

    /// As `intern`, for an aggregate that comes from a user.
    pub fn checked(&mut self, aggregate: Aggregate, position: Position) -> Result<Type, Diagnostic> {
        if aggregate.parts().contains(&Type::VOID) {
            return Err(Diagnostic::new(position, "an array or a structure cannot hold `void`"));
        }
        let ty = self.intern(aggregate);
        let Complexity { depth, words, .. } = self.complexity(ty);
        limits::check(depth, limits::NESTING, "this nesting", position)?;
        limits::check(words, limits::TYPE_PARTS, "the number of this type's parts", position)?;
        limits::check(self.parts, limits::TYPE_PARTS, "the number of all types' parts", position)?;
        Ok(ty)
    }

    #[inline]
    fn complexity(&self, ty: Type) -> Complexity {
        if ty.is_aggregate() {
            return self.layouts[ty.aggregate_index()].complexity;
        }
        Complexity { depth: 0, words: 1, scalars: u64::from(ty.length() * ty.element_bits().div_ceil(64)) }
    }

    #[inline]
    #[doc(hidden)]
    pub fn scalar_count(&self, ty: Type) -> u64 {
        self.complexity(ty).scalars
    }

    pub(crate) fn knows(&self, ty: Type) -> bool {
        !ty.is_aggregate() || ty.aggregate_index() < self.layouts.len()
    }

    /// The type as the `.ir` language writes it.
    pub fn display(&self, ty: Type) -> impl fmt::Display {
        fmt::from_fn(move |f| self.write(f, ty))
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, ty: Type) -> fmt::Result {
        match self.knows(ty).then(|| self.get(ty)).flatten() {
            None => write!(f, "{ty:?}"),
            Some(&Aggregate::Array { element, length }) => write!(f, "[{length} x {}]", self.display(element)),
            Some(Aggregate::Struct { fields, packed }) => {
                f.write_str(if *packed { "packed {" } else { "{" })?;
                for (index, &field) in fields.iter().enumerate() {
                    f.write_str(if index == 0 { "" } else { ", " })?;
                    self.write(f, field)?;
                }
                f.write_str("}")
            }
        }
    }

    fn lay_out(&self, aggregate: Aggregate) -> Layout {
        let round_up = |size: u64, to: u32| size.checked_next_multiple_of(to.into()).unwrap_or(u64::MAX);
        let (mut size, mut alignment, mut field_offsets) = (0, 1, Vec::new());
        match &aggregate {
            Aggregate::Array { element, length } => {
                (size, alignment) = (self.size(*element).saturating_mul(*length), self.alignment(*element));
            }
            Aggregate::Struct { fields, packed } => {
                for &field in fields {
                    let field_alignment = if *packed { 1 } else { self.alignment(field) };
                    alignment = alignment.max(field_alignment);
                    size = round_up(size, field_alignment);
                    field_offsets.push(size);
                    size = size.saturating_add(self.size(field));
                }
            }
        }
        let repeats = if let Aggregate::Array { length, .. } = aggregate { length } else { 1 };
        let parts = aggregate.parts().iter().map(|&part| self.complexity(part));
        let complexity = parts.fold(Complexity { depth: 1, words: 1, scalars: 1 }, |sum, part| Complexity {
            depth: sum.depth.max(part.depth + 1),
            words: sum.words.saturating_add(part.words),
            scalars: sum.scalars.saturating_add(part.scalars.saturating_mul(repeats)),
        });
        Layout { aggregate, size: round_up(size, alignment), alignment, field_offsets, complexity }
    }

    pub fn get(&self, ty: Type) -> Option<&Aggregate> {
        ty.is_aggregate().then(|| &self.layouts[ty.aggregate_index()].aggregate)
    }

    pub fn field_count(&self, ty: Type) -> u64 {
        match self.get(ty) {
            Some(Aggregate::Array { length, .. }) => *length,
            Some(Aggregate::Struct { fields, .. }) => fields.len() as u64,
            None => 0,
        }
    }

    /// The type and byte offset of a structure's field or an array's element.
    pub fn field(&self, ty: Type, index: u64) -> Option<(Type, u64)> {
        match self.get(ty)? {
            Aggregate::Array { element, length } => {
                (index < *length).then(|| (*element, self.size(*element).saturating_mul(index)))
            }
            Aggregate::Struct { fields, .. } => {
                let field = *fields.get(index as usize)?;
                Some((field, self.layouts[ty.aggregate_index()].field_offsets[index as usize]))
            }
        }
    }

    /// The distance between neighbours in an array, padding included. It saturates.
    pub fn size(&self, ty: Type) -> u64 {
        if ty.is_aggregate() {
            return self.layouts[ty.aggregate_index()].size;
        }
        ty.bits().div_ceil(8).next_multiple_of(self.alignment(ty)).into()
    }

    pub fn alignment(&self, ty: Type) -> u32 {
        if ty.is_aggregate() {
            return self.layouts[ty.aggregate_index()].alignment;
        }
        let natural = ty.bits().div_ceil(8).next_power_of_two();
        if ty.is_int() && !ty.is_vector() { natural.min(8) } else { natural }
    }
}
