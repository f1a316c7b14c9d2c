//! Types.

use crate::{Diagnostic, Position};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
#[non_exhaustive]
pub enum AddressSpace {
    Flat = 0,
    Global = 1,
    /// LDS, shared by a workgroup.
    Local = 3,
    Constant = 4,
    Private = 5,
    /// Constant memory whose addresses have a high half of zero.
    Constant32 = 6,
    BufferResource = 8,
}

impl AddressSpace {
    pub fn from_number(number: u32) -> Option<Self> {
        Some(match number {
            0 => Self::Flat,
            1 => Self::Global,
            3 => Self::Local,
            4 => Self::Constant,
            5 => Self::Private,
            6 => Self::Constant32,
            8 => Self::BufferResource,
            _ => return None,
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Flat => "flat",
            Self::Global => "global",
            Self::Local => "local",
            Self::Constant => "constant",
            Self::Private => "private",
            Self::Constant32 => "constant32",
            Self::BufferResource => "buffer",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        (0..=Self::BufferResource as u32).filter_map(Self::from_number).find(|space| space.name() == name)
    }

    pub const fn pointer_bits(self) -> u32 {
        match self {
            Self::Flat | Self::Global | Self::Constant => 64,
            Self::Local | Self::Private | Self::Constant32 => 32,
            Self::BufferResource => 128,
        }
    }
}

/// What a scalar is, or each element of a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
#[non_exhaustive]
pub enum TypeKind {
    Void,
    Int,
    /// An IEEE float of 16, 32 or 64 bits.
    Float,
    BFloat,
    Pointer,
    Aggregate,
}

/// A type in one word. Only an aggregate needs a table, [`Aggregates`](super::Aggregates), to be understood.
///
/// The low 3 bits are the kind. An aggregate's index fills the rest; any other type has 14 bits for its width, then
/// 15 for its vector length, which is 0 for a scalar. A pointer's width is a multiple of 32, with its address space added.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(u32);

const KIND_BITS: u32 = 3;
const SCALAR_BITS: u32 = 17;
const SPACE_MASK: u32 = 31;

/// For each kind, the bits that are its width.
const WIDTH_MASKS: [u32; 1 << KIND_BITS] = {
    let mut masks = [(1 << (SCALAR_BITS - KIND_BITS)) - 1; _];
    masks[TypeKind::Pointer as usize] &= !SPACE_MASK;
    masks[TypeKind::Aggregate as usize] = 0;
    masks
};

impl Type {
    pub const VOID: Self = Self::scalar(TypeKind::Void, 0);
    pub const I1: Self = Self::int(1);
    pub const I8: Self = Self::int(8);
    pub const I16: Self = Self::int(16);
    pub const I32: Self = Self::int(32);
    pub const I64: Self = Self::int(64);
    pub const F16: Self = Self::scalar(TypeKind::Float, 16);
    pub const BF16: Self = Self::scalar(TypeKind::BFloat, 16);
    pub const F32: Self = Self::scalar(TypeKind::Float, 32);
    pub const F64: Self = Self::scalar(TypeKind::Float, 64);

    /// The structures `{f32, i1}` and `{f64, i1}`, which every module has.
    #[doc(hidden)]
    pub const F32_WITH_FLAG: Self = Self::aggregate(0);
    #[doc(hidden)]
    pub const F64_WITH_FLAG: Self = Self::aggregate(1);

    pub const MAX_INT_BITS: u32 = 8192;
    pub const MAX_VECTOR_LENGTH: u32 = 16384;

    const fn scalar(kind: TypeKind, detail: u32) -> Self {
        Self(kind as u32 | detail << KIND_BITS)
    }

    pub const fn int(bits: u32) -> Self {
        assert!(bits >= 1 && bits <= Self::MAX_INT_BITS);
        Self::scalar(TypeKind::Int, bits)
    }

    pub const fn pointer(space: AddressSpace) -> Self {
        Self::scalar(TypeKind::Pointer, space.pointer_bits() | space as u32)
    }

    /// A vector of `length` of this scalar.
    pub const fn vector(self, length: u32) -> Self {
        assert!(length >= 1 && length <= Self::MAX_VECTOR_LENGTH && self.0 >> SCALAR_BITS == 0);
        Self(self.0 | length << SCALAR_BITS)
    }

    #[inline]
    pub const fn kind(self) -> TypeKind {
        match self.kind_number() {
            0 => TypeKind::Void,
            1 => TypeKind::Int,
            2 => TypeKind::Float,
            3 => TypeKind::BFloat,
            4 => TypeKind::Pointer,
            _ => TypeKind::Aggregate,
        }
    }

    #[inline]
    const fn kind_number(self) -> usize {
        self.0 as usize & ((1 << KIND_BITS) - 1)
    }

    #[inline]
    const fn is(self, kind: TypeKind) -> bool {
        self.kind_number() == kind as usize
    }

    #[inline]
    pub const fn is_aggregate(self) -> bool {
        self.is(TypeKind::Aggregate)
    }

    #[inline]
    pub const fn is_vector(self) -> bool {
        self.0 >> SCALAR_BITS != 0 && !self.is_aggregate()
    }

    /// True for vectors of integers too, as the next two are for theirs.
    #[inline]
    pub const fn is_int(self) -> bool {
        self.is(TypeKind::Int)
    }

    #[inline]
    pub const fn is_float(self) -> bool {
        self.is(TypeKind::Float) || self.is(TypeKind::BFloat)
    }

    #[inline]
    pub const fn is_pointer(self) -> bool {
        self.is(TypeKind::Pointer)
    }

    /// The number of elements of a vector, and 1 for anything else.
    #[inline]
    pub const fn length(self) -> u32 {
        if self.is_vector() { self.0 >> SCALAR_BITS } else { 1 }
    }

    /// The element of a vector. Anything else is its own element.
    #[inline]
    pub const fn element(self) -> Self {
        if self.is_vector() { Self(self.0 & ((1 << SCALAR_BITS) - 1)) } else { self }
    }

    /// The type of this shape, scalar or vector, with another element.
    #[inline]
    pub const fn with_element(self, element: Self) -> Self {
        if self.is_vector() { element.vector(self.length()) } else { element }
    }

    #[inline]
    pub fn address_space(self) -> Option<AddressSpace> {
        if self.is_pointer() { AddressSpace::from_number(self.0 >> KIND_BITS & SPACE_MASK) } else { None }
    }

    /// The width of one element, and 0 for an aggregate.
    #[inline]
    pub fn element_bits(self) -> u32 {
        self.0 >> KIND_BITS & WIDTH_MASKS[self.kind_number()]
    }

    /// The width of all elements together, and 0 for an aggregate.
    #[inline]
    pub fn bits(self) -> u32 {
        self.element_bits() * (self.0 >> SCALAR_BITS).max(1)
    }

    /// As `vector`, for an element and a length that come from a user.
    pub fn checked_vector(self, length: u64, position: Position) -> Result<Self, Diagnostic> {
        if self.is_vector() || self.is_aggregate() || self == Self::VOID {
            return Err(Diagnostic::new(position, "the elements of a vector must be numbers or pointers"));
        }
        if !(1..=Self::MAX_VECTOR_LENGTH.into()).contains(&length) {
            return Err(Diagnostic::new(position, format!("a vector has 1 to {} elements", Self::MAX_VECTOR_LENGTH)));
        }
        Ok(self.vector(length as u32))
    }

    /// No other type has the same.
    pub(super) const fn number(self) -> u32 {
        self.0
    }

    pub(super) const fn aggregate(index: usize) -> Self {
        Self(TypeKind::Aggregate as u32 | (index as u32) << KIND_BITS)
    }

    pub(super) fn aggregate_index(self) -> usize {
        (self.0 >> KIND_BITS) as usize
    }
}

impl std::fmt::Debug for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.kind() {
            _ if self.is_vector() => write!(f, "<{} x {:?}>", self.length(), self.element()),
            TypeKind::Void => write!(f, "void"),
            TypeKind::Int => write!(f, "i{}", self.element_bits()),
            TypeKind::Float => write!(f, "f{}", self.element_bits()),
            TypeKind::BFloat => write!(f, "bf16"),
            TypeKind::Pointer => match self.address_space() {
                Some(AddressSpace::Flat) | None => write!(f, "ptr"),
                Some(space) => write!(f, "ptr({})", space.name()),
            },
            TypeKind::Aggregate => write!(f, "aggregate{}", self.aggregate_index()),
        }
    }
}
