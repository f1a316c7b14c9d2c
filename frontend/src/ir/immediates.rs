//! What qualifies an operation: flags, conditions, and the description of a memory access.

bitflags::bitflags! {
    /// Promises about an instruction. Dropping one is always right.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        const NO_UNSIGNED_WRAP = 1 << 0;
        /// On `Offset`, LLVM's `inbounds` or `nusw`.
        const NO_SIGNED_WRAP = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NON_NEGATIVE = 1 << 4;
        /// Zero for `Ctlz` and `Cttz`, the least integer for `Abs`.
        const EDGE_IS_POISON = 1 << 5;
        const NO_NANS = 1 << 6;
        const NO_INFINITIES = 1 << 7;
        const NO_SIGNED_ZEROS = 1 << 8;
        const RECIPROCAL = 1 << 9;
        const CONTRACT = 1 << 10;
        const APPROXIMATE = 1 << 11;
        const REASSOCIATE = 1 << 12;
        /// An error of 1 ulp is allowed (`!fpmath`).
        const ULP_1 = 1 << 13;
        /// An error of 2.5 ulp is allowed. It comes with `ULP_1`.
        const ULP_2_5 = 1 << 14;
    }
}

impl Flags {
    /// The promises about operands that the compiler reasons from. They must go where the operands may be others.
    #[doc(hidden)]
    pub const POISONING: Self = Self::NO_UNSIGNED_WRAP
        .union(Self::NO_SIGNED_WRAP)
        .union(Self::EXACT)
        .union(Self::DISJOINT)
        .union(Self::NON_NEGATIVE)
        .union(Self::NO_NANS);

    /// LLVM's `fast`: all from `NO_NANS` to `REASSOCIATE`.
    pub const FAST: Self = Self::from_bits_retain(Self::REASSOCIATE.bits() * 2 - Self::NO_NANS.bits());
}

/// How a loop asks to be unrolled. It is said by the jump or branch that leads back to the loop's start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Unrolling {
    #[default]
    Unspecified,
    Never,
    /// Only if its trip count is a constant.
    IfCounted,
    /// As far as the compiler sees fit.
    Wanted,
    Whole,
    /// Into so many copies.
    By(u32),
}

impl Unrolling {
    const PLAIN: [Self; 5] = [Self::Unspecified, Self::Never, Self::IfCounted, Self::Wanted, Self::Whole];

    /// Whether it asks for copies.
    pub fn is_request(self) -> bool {
        matches!(self, Self::Wanted | Self::Whole | Self::By(2..))
    }

    pub fn from_immediate(immediate: u64) -> Self {
        Self::PLAIN.get(immediate as u32 as usize).copied().unwrap_or(Self::By((immediate >> 32) as u32))
    }

    pub fn to_immediate(self) -> u64 {
        let kind = Self::PLAIN.iter().position(|&plain| plain == self).unwrap_or(Self::PLAIN.len()) as u64;
        kind | if let Self::By(copies) = self { u64::from(copies) << 32 } else { 0 }
    }
}

/// Makes a small enum that has names and can be kept in an immediate.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $text:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name { $($variant),* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $text),* }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($text => Some(Self::$variant),)* _ => None }
            }

            #[inline]
            pub fn from_immediate(immediate: u64) -> Self {
                Self::ALL[immediate as usize]
            }
        }
    };
}

named! { IntCondition {
    Eq "eq", Ne "ne", Ult "ult", Ule "ule", Ugt "ugt", Uge "uge", Slt "slt", Sle "sle", Sgt "sgt", Sge "sge",
} }

impl IntCondition {
    /// The condition that holds exactly when this one does not.
    pub fn inverted(self) -> Self {
        use IntCondition::*;
        [Ne, Eq, Uge, Ugt, Ule, Ult, Sge, Sgt, Sle, Slt][self as usize]
    }

    /// The same condition with the operands exchanged.
    pub fn swapped(self) -> Self {
        use IntCondition::*;
        [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle][self as usize]
    }

    pub fn is_signed(self) -> bool {
        self >= Self::Slt
    }
}

named! {
    /// As a number it is the set of outcomes that satisfy it: 1 equal, 2 greater, 4 less, 8 unordered.
    FloatCondition {
        False "false", Oeq "oeq", Ogt "ogt", Oge "oge", Olt "olt", Ole "ole", One "one", Ord "ord",
        Uno "uno", Ueq "ueq", Ugt "ugt", Uge "uge", Ult "ult", Ule "ule", Une "une", True "true",
    }
}

impl FloatCondition {
    pub fn inverted(self) -> Self {
        Self::ALL[self as usize ^ 15]
    }

    pub fn swapped(self) -> Self {
        let outcomes = self as usize;
        Self::ALL[outcomes & 9 | (outcomes & 2) << 1 | (outcomes & 4) >> 1]
    }
}

named! { Ordering {
    NotAtomic "", Unordered "unordered", Monotonic "monotonic", Acquire "acquire", Release "release",
    AcquireRelease "acq_rel", Sequential "seq_cst",
} }

impl Ordering {
    pub fn acquires(self) -> bool {
        matches!(self, Self::Acquire | Self::AcquireRelease | Self::Sequential)
    }

    pub fn releases(self) -> bool {
        self >= Self::Release
    }
}

named! { #[non_exhaustive] Scope {
    Thread "singlethread", Wave "wavefront", Workgroup "workgroup", Agent "agent", System "system",
} }

named! { #[non_exhaustive] AtomicOperation {
    Xchg "xchg", Add "add", Sub "sub", And "and", Nand "nand", Or "or", Xor "xor", SMax "max", SMin "min",
    UMax "umax", UMin "umin", FAdd "fadd", FSub "fsub", FMax "fmax", FMin "fmin", FMaximum "fmaximum",
    FMinimum "fminimum", IncWrap "uinc_wrap", DecWrap "udec_wrap", SubCond "usub_cond", SubSat "usub_sat",
} }

named! {
    /// An access to fewer bytes than its `i32` value has: a load extends, a store truncates.
    #[doc(hidden)]
    Narrowing { None "", U8 "u8", S8 "s8", U16 "u16", S16 "s16" }
}

/// How memory is accessed. It fills the low 32 bits of an immediate.
///
/// Some fields are hidden and more may come, so make one as in `Access { volatile: true, ..Access::aligned(4) }`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// In bytes, a power of two.
    pub alignment: u32,
    /// For `CmpXchg`, the orderings of success and failure merged.
    pub ordering: Ordering,
    pub scope: Scope,
    pub operation: AtomicOperation,
    #[doc(hidden)]
    pub narrowing: Narrowing,
    /// The ordering covers the accessed address space alone (LLVM's `-one-as` scopes).
    pub one_address_space: bool,
    /// A fence that orders LDS alone.
    pub local_only: bool,
    pub volatile: bool,
    pub nontemporal: bool,
    /// Nothing writes these bytes while the kernel runs.
    pub invariant: bool,
    /// Nothing has written these bytes between the kernel's start and this load.
    pub unclobbered: bool,
    /// The memory is neither fine-grained nor remote, so the hardware's float atomics work on it.
    pub coarse_grained: bool,
    /// Accesses of two different classes other than 0 never overlap. It is below 32.
    #[doc(hidden)]
    pub alias_class: u8,
}

impl Access {
    /// A plain access.
    pub fn aligned(alignment: u32) -> Self {
        Self { alignment, scope: Scope::System, ..Self::from_immediate(0) }
    }

    /// Whether `from_immediate` can take it.
    pub(crate) fn is_valid(immediate: u64) -> bool {
        let is_below = |low: u32, width: u32, count: usize| (immediate >> low & ((1 << width) - 1)) < count as u64;
        is_below(5, 3, Ordering::ALL.len())
            && is_below(8, 3, Scope::ALL.len())
            && is_below(11, 5, AtomicOperation::ALL.len())
            && is_below(16, 3, Narrowing::ALL.len())
    }

    /// Neither atomic nor volatile, so it may be merged, split, moved or dropped.
    pub fn is_plain(self) -> bool {
        self.ordering == Ordering::NotAtomic && !self.volatile
    }

    #[inline(always)]
    pub fn from_immediate(immediate: u64) -> Self {
        let field = |low: u32, width: u32| immediate >> low & ((1 << width) - 1);
        Self {
            alignment: 1 << field(0, 5),
            ordering: Ordering::from_immediate(field(5, 3)),
            scope: Scope::from_immediate(field(8, 3)),
            operation: AtomicOperation::from_immediate(field(11, 5)),
            narrowing: Narrowing::from_immediate(field(16, 3)),
            one_address_space: field(19, 1) != 0,
            local_only: field(20, 1) != 0,
            volatile: field(21, 1) != 0,
            nontemporal: field(22, 1) != 0,
            invariant: field(23, 1) != 0,
            unclobbered: field(24, 1) != 0,
            coarse_grained: field(25, 1) != 0,
            alias_class: field(26, 5) as u8,
        }
    }

    #[inline]
    pub fn to_immediate(self) -> u64 {
        u64::from(self.alignment.trailing_zeros())
            | (self.ordering as u64) << 5
            | (self.scope as u64) << 8
            | (self.operation as u64) << 11
            | (self.narrowing as u64) << 16
            | u64::from(self.one_address_space) << 19
            | u64::from(self.local_only) << 20
            | u64::from(self.volatile) << 21
            | u64::from(self.nontemporal) << 22
            | u64::from(self.invariant) << 23
            | u64::from(self.unclobbered) << 24
            | u64::from(self.coarse_grained) << 25
            | u64::from(self.alias_class) << 26
    }
}
