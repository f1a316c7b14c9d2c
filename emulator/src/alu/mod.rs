//! What the arithmetic instructions compute, scalar and vector alike.
//!
//! Sources are widened to `i64` or `f64` and results are narrowed again, so one row serves an operation at every type.
//! The types come from the mnemonic: `v_mad_u32_u16` is the row `mad` with a `u32` result and `u16` sources.

mod division;
pub(crate) mod float;
mod integer;
mod real;
mod undefined;

use std::ops::Range;

use float::{Float, Mode};
use gpuc_isa_amdgpu::{Features, Target};
pub(crate) use integer::next_random;
pub(crate) use undefined::{Spread, evaluate_partly_defined};

/// One value for each lane: an `i64` or the bits of an `f64`.
pub(crate) type Column = [u64; 64];

/// How the bits of an operand are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Unsigned(u8),
    Signed(u8),
    Float(Float),
    /// One bit for each lane, held in scalar registers. For a scalar instruction, SCC.
    Flag,
}

impl Format {
    pub const B16: Self = Self::Unsigned(16);
    pub const B32: Self = Self::Unsigned(32);
    pub const B64: Self = Self::Unsigned(64);
    pub const F16: Self = Self::Float(Float::Half);
    pub const F32: Self = Self::Float(Float::Single);

    /// Reads a type as mnemonics spell it.
    pub fn parse(word: &str) -> Option<Self> {
        let float = match word {
            "fp8" => Float::Fp8,
            "bf8" => Float::Bf8,
            "fp4" => Float::E2m1,
            "fp6" => Float::E2m3,
            "bf6" => Float::E3m2,
            "f16" => Float::Half,
            "bf16" => Float::Brain,
            "f32" | "xf32" => Float::Single,
            "f64" => Float::Double,
            _ => {
                let width = word.trim_start_matches(['b', 'i', 'u']).parse().ok()?;
                return Some(if word.starts_with('i') { Self::Signed(width) } else { Self::Unsigned(width) });
            }
        };
        Some(Self::Float(float))
    }

    /// What a type of a mnemonic means on this processor.
    pub fn on(self, target: &Target) -> Self {
        match self {
            Self::Float(Float::Fp8) if target.has(Features::OCP_FP8) => Self::Float(Float::E4m3),
            Self::Float(Float::Bf8) if target.has(Features::OCP_FP8) => Self::Float(Float::E5m2),
            _ => self,
        }
    }

    pub const fn width(self) -> u32 {
        match self {
            Self::Unsigned(width) | Self::Signed(width) => width as u32,
            Self::Float(float) => float.width(),
            Self::Flag => 1,
        }
    }

    pub fn float(self) -> Option<Float> {
        if let Self::Float(float) = self { Some(float) } else { None }
    }

    /// Widens the low bits of `raw` to 64. The bits of a float stay bits.
    #[inline]
    pub fn extend(self, raw: u64) -> u64 {
        let spare = 64 - self.width();
        match self {
            Self::Signed(_) => ((raw << spare) as i64 >> spare) as u64,
            _ => raw << spare >> spare,
        }
    }

    /// The least and the greatest value of an integer format of up to 32 bits.
    pub fn range(self) -> (i64, i64) {
        let size = 1i64 << self.width().min(32);
        if matches!(self, Self::Signed(_)) { (-size / 2, size / 2 - 1) } else { (0, size - 1) }
    }
}

/// The operands of one operation, for a run of lanes.
#[derive(Clone)]
pub(crate) struct Batch {
    pub sources: [Column; 4],
    pub result: Column,
    /// A carry or the like for each lane.
    pub flags: u64,
    pub lanes: Range<usize>,
    /// The type that the mnemonic gives its sources.
    pub format: Format,
    /// A comparison's condition, or another constant that the mnemonic implies.
    pub parameter: u32,
    pub mode: Mode,
}

impl Default for Batch {
    fn default() -> Self {
        let (sources, result) = ([[0; 64]; 4], [0; 64]);
        Self { sources, result, flags: 0, lanes: 0..0, format: Format::B32, parameter: 0, mode: Mode::default() }
    }
}

impl Batch {
    #[inline(always)]
    fn bits(&mut self, operation: impl Fn(u64, u64, u64) -> u64) {
        let [a, b, c, _] = &self.sources;
        for lane in self.lanes.start..self.lanes.end.min(64) {
            self.result[lane] = operation(a[lane], b[lane], c[lane]);
        }
    }

    #[inline(always)]
    fn integers(&mut self, operation: impl Fn(i64, i64, i64) -> i64) {
        self.bits(|a, b, c| operation(a as i64, b as i64, c as i64) as u64);
    }

    #[inline(always)]
    fn reals(&mut self, operation: impl Fn(f64, f64, f64) -> f64) {
        self.bits(|a, b, c| operation(f64::from_bits(a), f64::from_bits(b), f64::from_bits(c)).to_bits());
    }

    /// For the operations that need a lane's number or a fourth source, or that give a flag.
    fn each_lane(&mut self, operation: &dyn Fn(usize, [u64; 4]) -> (u64, bool)) {
        self.flags = 0;
        for lane in self.lanes.clone() {
            let [a, b, c, d] = &self.sources;
            let (result, flag) = operation(lane, [a[lane], b[lane], c[lane], d[lane]]);
            self.result[lane] = result;
            self.flags |= u64::from(flag) << lane;
        }
    }

    fn float(&self) -> Float {
        self.format.float().expect("float rows are found by a float type")
    }
}

/// Where a source's format comes from.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Role {
    /// The last type in the mnemonic.
    Named,
    /// The first type in the mnemonic.
    Result,
    /// The bits of the last type, as an unsigned integer.
    Bits,
    /// A signed integer as wide as the last type, up to 32 bits.
    Count,
    Fixed(Format),
}

/// What kind of value a row computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Yields {
    Integer,
    Real,
    /// A real that needs no rounding unless it goes to a narrower format.
    Exact,
    /// A real that the row itself rounds as the mode says, if it is an `f64`.
    Directed,
    /// A real that is rounded to nearest in every mode.
    Nearest,
    /// A real that hardware gets right to one unit in the last place.
    Approximate,
    /// As `Approximate`, and `f32` denormals count as zero in every mode.
    ApproximateFlushed,
    /// A real that is rounded toward zero in every mode.
    Truncated,
}

/// What a scalar instruction leaves in SCC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Condition {
    Unchanged,
    NonZero,
    Flag,
}

/// One operation, at every type that it has.
#[derive(Debug)]
pub(crate) struct Row {
    /// Stems or whole mnemonics without their prefix, with spaces between. One that starts with `s_` is scalar only.
    names: &'static str,
    pub sources: &'static [Role],
    pub yields: Yields,
    pub spread: Spread,
    pub condition: Condition,
    pub apply: fn(&mut Batch),
}

impl Row {
    const fn integer(names: &'static str, sources: &'static [Role], spread: Spread, apply: fn(&mut Batch)) -> Self {
        Self { names, sources, yields: Yields::Integer, spread, condition: Condition::Unchanged, apply }
    }

    const fn real(names: &'static str, sources: &'static [Role], apply: fn(&mut Batch)) -> Self {
        Self::integer(names, sources, Spread::Whole, apply).yielding(Yields::Real)
    }

    const fn exact(names: &'static str, sources: &'static [Role], apply: fn(&mut Batch)) -> Self {
        Self::real(names, sources, apply).yielding(Yields::Exact)
    }

    const fn directed(names: &'static str, sources: &'static [Role], apply: fn(&mut Batch)) -> Self {
        Self::real(names, sources, apply).yielding(Yields::Directed)
    }

    const fn yielding(self, yields: Yields) -> Self {
        Self { yields, ..self }
    }

    const fn setting(self, condition: Condition) -> Self {
        Self { condition, ..self }
    }

    /// The row with this name that takes sources of this format.
    pub fn find(name: &str, sources: Format) -> Option<&'static Self> {
        let tables: &[&[Self]] =
            if sources.float().is_some() { &[real::ROWS, division::ROWS] } else { &[integer::ROWS] };
        tables.iter().copied().flatten().find(|row| row.names.split(' ').any(|known| known == name))
    }
}

const ONE: &[Role] = &[Role::Named];
const TWO: &[Role] = &[Role::Named; 2];
const THREE: &[Role] = &[Role::Named; 3];
const WORD: Role = Role::Fixed(Format::B32);
const FLAG: Role = Role::Fixed(Format::Flag);

/// The outcomes of a comparison. A condition is the set of those for which it holds.
pub(crate) mod outcome {
    pub const LESS: u32 = 1;
    pub const EQUAL: u32 = 2;
    pub const GREATER: u32 = 4;
    pub const UNORDERED: u32 = 8;

    /// The conditions, in the order that makes each one's position its set.
    const NAMES: [&str; 16] =
        ["f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "t"];

    pub fn parse(condition: &str) -> Option<u32> {
        let condition = match condition {
            "ne" => "lg",
            "tru" => "t",
            other => other,
        };
        NAMES.iter().position(|&name| name == condition).map(|set| set as u32)
    }

    #[inline]
    pub(super) fn of<T: PartialOrd>(a: T, b: T) -> u32 {
        let ordered = u32::from(a < b) * LESS + u32::from(a == b) * EQUAL + u32::from(a > b) * GREATER;
        if ordered == 0 { UNORDERED } else { ordered }
    }
}
