//! Where the bits of a value are: dwords, and the pairs of them that most instructions take.

use gpuc_mir::{File, Physical, Value};

bitflags::bitflags! {
    /// Where dwords are. An undefined one is nowhere.
    #[derive(Clone, Copy, PartialEq, Eq)]
    struct Places: u32 {
        const CONSTANT = 1 << 0;
        /// The scalar file, which holds lane masks too.
        const SCALAR = 1 << 1;
        const VECTOR = 1 << 2;
        const PHYSICAL = 1 << 3;
    }
}

/// Its place, above its bits or its register. It is one integer so that a [`Word`] is passed in machine registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Dword(u64);

impl Dword {
    pub const UNDEFINED: Self = Self(0);

    const fn new(place: Places, payload: u32) -> Self {
        Self((place.bits() as u64) << 32 | payload as u64)
    }

    pub const fn constant(bits: u32) -> Self {
        Self::new(Places::CONSTANT, bits)
    }

    pub fn in_file(file: File, value: Value) -> Self {
        Self::new(if file == File::Vector { Places::VECTOR } else { Places::SCALAR }, value.as_u32())
    }

    /// For a source that the result may not overlap. An undefined dword has no register of its own, so it could.
    pub fn or_zero(self) -> Self {
        if self == Self::UNDEFINED { Self::constant(0) } else { self }
    }

    fn place(self) -> Places {
        Places::from_bits_retain((self.0 >> 32) as u32)
    }

    fn payload_in(self, places: Places) -> Option<u32> {
        self.place().intersects(places).then_some(self.0 as u32)
    }

    pub fn is_vector(self) -> bool {
        self.place() == Places::VECTOR
    }

    pub fn is_scalar(self) -> bool {
        self.place() == Places::SCALAR
    }

    pub fn as_constant(self) -> Option<u32> {
        self.payload_in(Places::CONSTANT)
    }

    pub fn register(self) -> Option<Value> {
        self.payload_in(Places::SCALAR | Places::VECTOR).map(Value::from_u32)
    }

    pub fn as_physical(self) -> Option<Physical> {
        self.payload_in(Places::PHYSICAL).map(|number| Physical(number as u8))
    }
}

pub(crate) type Dwords = smallvec::SmallVec<[Dword; 4]>;

/// An operand of up to 64 bits. One of 32 bits is the low dword alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Word {
    pub low: Dword,
    pub high: Dword,
}

impl Word {
    pub const UNDEFINED: Self = Self { low: Dword::UNDEFINED, high: Dword::UNDEFINED };
    pub const ZERO: Self = Self::constant(0);
    pub const ONES: Self = Self::constant(u64::MAX);

    pub const fn constant(bits: u64) -> Self {
        Self { low: Dword::constant(bits as u32), high: Dword::constant((bits >> 32) as u32) }
    }

    /// From the low dwords of two words.
    pub fn pair(low: Self, high: Self) -> Self {
        Self { low: low.low, high: high.low }
    }

    pub fn lower(self) -> Self {
        self.low.into()
    }

    pub fn upper(self) -> Self {
        self.high.into()
    }

    /// Its first `width` dwords.
    pub fn cut(self, width: usize) -> Self {
        if width == 1 { self.lower() } else { self }
    }

    pub fn dwords(self) -> [Dword; 2] {
        [self.low, self.high]
    }

    fn places(self) -> Places {
        self.low.place() | self.high.place()
    }

    /// Whether either dword is in a vector register.
    pub fn is_vector(self) -> bool {
        self.places().contains(Places::VECTOR)
    }

    /// Whether all that is defined is in registers of `file`.
    pub fn is_in(self, file: File) -> bool {
        let registers = if file == File::Vector { Places::VECTOR } else { Places::SCALAR | Places::PHYSICAL };
        registers.contains(self.places())
    }

    /// Undefined bits count as zeros.
    pub fn as_constant(self) -> Option<u64> {
        Places::CONSTANT.contains(self.places()).then_some(u64::from(self.low.0 as u32) | self.high.0 << 32)
    }
}

impl From<Dword> for Word {
    fn from(low: Dword) -> Self {
        Self { low, high: Dword::UNDEFINED }
    }
}

impl From<u32> for Word {
    fn from(bits: u32) -> Self {
        Dword::constant(bits).into()
    }
}

impl From<Physical> for Word {
    fn from(register: Physical) -> Self {
        Dword::new(Places::PHYSICAL, register.0.into()).into()
    }
}

pub(crate) fn any_vector(words: &[Word]) -> bool {
    words.iter().any(|word| word.is_vector())
}
