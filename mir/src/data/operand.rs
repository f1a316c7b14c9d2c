//! Values, and the operands that are made of them.

use cranelift_entity::{EntityRef, entity_impl};

/// One dword in SSA form.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "%");

impl Value {
    /// The value that stands for any bits in `file`. It needs no definition.
    pub const fn undefined(file: File) -> Self {
        Self(file as u32)
    }

    /// Whether this is [`Value::undefined`] of either file.
    pub const fn is_undefined(self) -> bool {
        self.0 <= File::Vector as u32
    }
}

/// What a value holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// A dword that is the same for all active lanes.
    Scalar,
    /// A dword of a lane mask.
    Mask,
    /// A dword for each lane.
    Vector,
}

impl Class {
    /// The file whose registers hold values of this class.
    pub const fn file(self) -> File {
        match self {
            Self::Scalar | Self::Mask => File::Scalar,
            Self::Vector => File::Vector,
        }
    }
}

/// A register file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum File {
    /// One register for the wave. Its values live along the wave CFG.
    Scalar,
    /// One register for each lane. Its values live along the thread CFG.
    Vector,
}

/// The number of a register within its file.
pub type Register = u16;

/// A register outside allocation, such as the exec mask. The target chooses the numbers, and
/// different numbers never overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Physical(pub u8);

impl EntityRef for Physical {
    fn new(index: usize) -> Self {
        Self(index as u8)
    }

    fn index(self) -> usize {
        self.0.into()
    }
}

/// What an operand demands of its registers, beyond being contiguous and aligned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint {
    /// Nothing.
    Any,
    /// A definition that takes the registers of the use with this index, which is as wide.
    Tied(u8),
    /// A definition that overlaps no use.
    Early,
    /// The operand starts at this register.
    Pinned(u8),
    /// The code is shorter if the operand starts at this register.
    Preferred(u8),
    /// A definition whose code is shorter if it takes the registers of the use with this index.
    Reusing(u8),
}

/// What an operand is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandKind {
    /// An optional operand that is left out.
    Absent,
    /// Values of one file, in consecutive registers.
    Values,
    /// Up to 64 constant bits.
    Constant,
    /// A register outside allocation.
    Physical,
}

/// A definition or a use. A single value converts with `into`; [`Builder::tuple`](super::Builder::tuple) makes wider
/// ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    /// The value itself at width 1, else the low half of the payload.
    pub(super) low: Value,
    high: u32,
    tag: Tag,
    width: u8,
    constraint: Constraint,
}

/// The kind of an operand, with the file of its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Tag {
    /// These two have the numbers of their files, so that no conversion takes an instruction.
    Scalars = File::Scalar as isize,
    Vectors = File::Vector as isize,
    /// Values whose file the builder has yet to fill in.
    Unplaced,
    Absent,
    Constant,
    Physical,
}

impl Operand {
    /// The most values in one tuple.
    pub const MAX_WIDTH: usize = 32;

    /// An optional operand that is left out.
    pub const ABSENT: Self = Self::new(Tag::Absent, 0, 0);

    const fn new(tag: Tag, width: u8, payload: u64) -> Self {
        Self { low: Value(payload as u32), high: (payload >> 32) as u32, tag, width, constraint: Constraint::Any }
    }

    pub(super) const fn tuple(start: usize, width: usize) -> Self {
        Self::new(Tag::Unplaced, width as u8, start as u64)
    }

    /// A constant.
    pub const fn constant(bits: u64) -> Self {
        Self::new(Tag::Constant, 0, bits)
    }

    /// A register outside allocation.
    pub const fn physical(register: Physical) -> Self {
        Self::new(Tag::Physical, 0, register.0 as u64)
    }

    /// This operand under `constraint`.
    #[must_use]
    pub const fn with(self, constraint: Constraint) -> Self {
        Self { constraint, ..self }
    }

    /// What this operand is.
    pub const fn kind(&self) -> OperandKind {
        match self.tag {
            Tag::Unplaced | Tag::Scalars | Tag::Vectors => OperandKind::Values,
            Tag::Absent => OperandKind::Absent,
            Tag::Constant => OperandKind::Constant,
            Tag::Physical => OperandKind::Physical,
        }
    }

    pub(super) fn in_file(self, file: File) -> Self {
        Self { tag: if file == File::Scalar { Tag::Scalars } else { Tag::Vectors }, ..self }
    }

    #[inline]
    pub(super) fn file(&self) -> Option<File> {
        debug_assert!(self.tag != Tag::Unplaced, "only an operand of an instruction knows its file");
        match self.tag {
            Tag::Scalars => Some(File::Scalar),
            Tag::Vectors => Some(File::Vector),
            _ => None,
        }
    }

    /// The number of values: 0 unless the kind is [`OperandKind::Values`].
    pub const fn width(&self) -> usize {
        self.width as usize
    }

    /// What the operand demands of its registers.
    pub const fn constraint(&self) -> Constraint {
        self.constraint
    }

    /// The bits, if this is a constant.
    pub fn as_constant(&self) -> Option<u64> {
        (self.tag == Tag::Constant).then_some(u64::from(self.high) << 32 | u64::from(self.low.0))
    }

    /// The register, if this is one outside allocation.
    pub fn as_physical(&self) -> Option<Physical> {
        (self.tag == Tag::Physical).then_some(Physical(self.low.0 as u8))
    }

    /// The values, given the array that holds all tuples.
    #[inline]
    pub(super) fn parts<'a>(&'a self, tuples: &'a [Value]) -> &'a [Value] {
        match self.width {
            0 => &[],
            1 => std::slice::from_ref(&self.low),
            width => &tuples[self.low.0 as usize..][..width as usize],
        }
    }
}

impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        Self::new(Tag::Unplaced, 1, value.0.into())
    }
}

impl From<Physical> for Operand {
    fn from(register: Physical) -> Self {
        Self::physical(register)
    }
}
