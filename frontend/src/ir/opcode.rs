//! The operations of the IR, a row for each. They mean what LLVM's of the same name mean, and apply to each element
//! of a vector, unless a comment says otherwise.

use super::Intrinsic;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Properties: u16 {
        /// Belongs to no block, and can be used anywhere.
        const CONSTANT = 1 << 0;
        const TERMINATOR = 1 << 1;
        /// The first two operands may be swapped.
        const COMMUTES = 1 << 2;
        const READS = 1 << 3;
        const WRITES = 1 << 4;
        /// Must stay even if unused, and in order with others of its kind and with memory accesses.
        const EFFECT = 1 << 5;
        /// Depends on which lanes run it together, so it is never moved to another block or merged with its like.
        const CONVERGENT = 1 << 6;
        /// Differs by lane whatever its operands.
        const DIVERGENT = 1 << 7;
        /// The same in all active lanes whatever its operands.
        const UNIFORM = 1 << 8;
        /// May not run where the program would not run it.
        const MAY_FAULT = 1 << 9;
    }
}

/// Makes an enum of operations, with the name and the properties of each.
macro_rules! operations {
    (
        $(#[$doc:meta])* $name:ident $(+ $nested:ident)?;
        $($(#[$row_doc:meta])* $variant:ident $text:literal $($property:ident)*;)*
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$row_doc])* $variant,)*
            $($nested($nested),)?
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                    $(Self::$nested(nested) => nested.name(),)?
                }
            }

            /// A number below [`Self::COUNT`] that no other operation has.
            #[inline(always)]
            pub(crate) fn index(self) -> usize {
                // With a plain enum of the same order, the match compiles to nothing.
                enum Row { $($variant,)* $($nested,)? }
                let row = match self {
                    $(Self::$variant => Row::$variant,)*
                    $(Self::$nested(_) => Row::$nested,)?
                };
                row as usize $(+ if let Self::$nested(nested) = self { nested.index() } else { 0 })?
            }

            pub(crate) const COUNT: usize = Self::ALL.len() $(+ $nested::COUNT)?;

            /// Looks among the rows of this enum alone.
            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($text => Some(Self::$variant),)* _ => None }
            }

            #[inline(always)]
            pub fn properties(self) -> Properties {
                // With a plain enum of the same order, this compiles to one load instead of a jump.
                enum Row { $($variant,)* $($nested,)? }
                const TABLE: &[Properties] = &[$(Properties::empty()$(.union(Properties::$property))*),*];
                let row = match self {
                    $(Self::$variant => Row::$variant,)*
                    $(Self::$nested(_) => Row::$nested,)?
                };
                $(if let Self::$nested(nested) = self {
                    return nested.properties();
                })?
                TABLE[row as usize]
            }
        }
    };
}
pub(super) use operations;

operations! {
    /// What a value is. "Immediate" below is [`Node::immediate`](super::Node::immediate).
    Opcode + Intrinsic;

    /// The immediate holds the bits, zero-extended. A vector has them in each element; an aggregate is all zeros.
    Constant "constant" CONSTANT;
    /// The operands are constants: a vector's elements, an aggregate's fields, or a wide integer's `i64` limbs from
    /// the lowest.
    CompoundConstant "compound" CONSTANT;
    /// LLVM's `undef` and `poison`.
    Undefined "undefined" CONSTANT;
    /// The immediate is a [`GlobalId`](super::GlobalId).
    GlobalAddress "global" CONSTANT;
    /// A block's parameter. Those of the entry block are the function's arguments.
    Parameter "parameter";

    Add "add" COMMUTES;
    Sub "sub";
    Mul "mul" COMMUTES;
    /// The high half of the double-width product.
    UMulHigh "umulhigh" COMMUTES;
    SMulHigh "smulhigh" COMMUTES;
    UDiv "udiv" MAY_FAULT;
    SDiv "sdiv" MAY_FAULT;
    URem "urem" MAY_FAULT;
    SRem "srem" MAY_FAULT;
    And "and" COMMUTES;
    Or "or" COMMUTES;
    Xor "xor" COMMUTES;
    Shl "shl";
    LShr "lshr";
    AShr "ashr";
    /// The immediate is an [`IntCondition`](super::IntCondition). It compares pointers too.
    ICmp "icmp";
    UMin "umin" COMMUTES;
    UMax "umax" COMMUTES;
    SMin "smin" COMMUTES;
    SMax "smax" COMMUTES;
    /// This and the next two have one operand; LLVM's second is [`Flags::EDGE_IS_POISON`](super::Flags).
    Abs "abs";
    Ctlz "ctlz";
    Cttz "cttz";
    Ctpop "ctpop";
    Bswap "bswap";
    BitReverse "bitreverse";
    Fshl "fshl";
    Fshr "fshr";
    UCmp "ucmp";
    SCmp "scmp";
    UAddSat "uadd.sat" COMMUTES;
    SAddSat "sadd.sat" COMMUTES;
    USubSat "usub.sat";
    SSubSat "ssub.sat";
    UShlSat "ushl.sat";
    SShlSat "sshl.sat";
    UAddOverflow "uadd.with.overflow" COMMUTES;
    SAddOverflow "sadd.with.overflow" COMMUTES;
    USubOverflow "usub.with.overflow";
    SSubOverflow "ssub.with.overflow";
    UMulOverflow "umul.with.overflow" COMMUTES;
    SMulOverflow "smul.with.overflow" COMMUTES;

    FAdd "fadd" COMMUTES;
    FSub "fsub";
    FMul "fmul" COMMUTES;
    FDiv "fdiv";
    FRem "frem";
    FNeg "fneg";
    FAbs "fabs";
    Fma "fma" COMMUTES;
    FMulAdd "fmuladd" COMMUTES;
    /// The immediate is a [`FloatCondition`](super::FloatCondition).
    FCmp "fcmp";
    /// The second operand is the `i32` mask of classes, which need not be constant.
    IsFpClass "is.fpclass";
    CopySign "copysign";
    Canonicalize "canonicalize";
    MinNum "minnum" COMMUTES;
    MaxNum "maxnum" COMMUTES;
    Minimum "minimum" COMMUTES;
    Maximum "maximum" COMMUTES;
    MinimumNum "minimumnum" COMMUTES;
    MaximumNum "maximumnum" COMMUTES;
    Floor "floor";
    Ceil "ceil";
    FTrunc "ftrunc";
    Round "round";
    /// Also `rint` and `nearbyint`, since the rounding mode is fixed.
    RoundEven "roundeven";
    Sqrt "sqrt";
    Exp "exp";
    Exp2 "exp2";
    Exp10 "exp10";
    Log "log";
    Log2 "log2";
    Log10 "log10";
    Pow "pow";
    Powi "powi";
    Sin "sin";
    Cos "cos";
    Ldexp "ldexp";
    Frexp "frexp";

    Trunc "trunc";
    ZExt "zext";
    SExt "sext";
    FpTrunc "fptrunc";
    FpExt "fpext";
    FpToUi "fptoui";
    FpToSi "fptosi";
    FpToUiSat "fptoui.sat";
    FpToSiSat "fptosi.sat";
    UiToFp "uitofp";
    SiToFp "sitofp";
    PtrToInt "ptrtoint";
    IntToPtr "inttoptr";
    Bitcast "bitcast";
    AddressSpaceCast "addrspacecast";

    Select "select";
    Freeze "freeze";
    /// A vector or an aggregate from all of its parts.
    Compose "compose";
    ExtractElement "extractelement";
    InsertElement "insertelement";
    /// The third operand is the constant mask.
    Shuffle "shuffle";
    /// The immediate is the index of one field, here and in `InsertField`.
    ExtractField "extractfield";
    InsertField "insertfield";
    /// Folds a vector's elements in order. The immediate is the index in [`Opcode::ALL`] of the operation. With
    /// `FAdd` and `FMul` a start value comes before the vector.
    Reduce "reduce";

    /// A thread's own memory, with no operand. The immediate is an [`Access`](super::Access) for the alignment, with
    /// the size in bytes in its high 32 bits.
    Alloca "alloca";
    /// As `Alloca`, for as many bytes as its `i32` operand says. The immediate has only the alignment.
    DynamicAlloca "alloca.dynamic" EFFECT DIVERGENT;
    /// The end of the thread's stack. Restoring it frees the dynamic allocas that were made since.
    StackSave "stacksave" EFFECT DIVERGENT;
    StackRestore "stackrestore" EFFECT;
    /// An alloca that has a start holds nothing before it or after an end, so others may use its memory then.
    LifetimeStart "lifetime.start" EFFECT;
    LifetimeEnd "lifetime.end" EFFECT;
    /// `pointer + index * immediate`, the index being sign-extended or truncated to the pointer's width. Either both
    /// operands are vectors or neither is.
    Offset "offset";
    PtrMask "ptrmask";
    /// From here to `MemSet` the immediate is an [`Access`](super::Access), and the first operand the address.
    Load "load" READS MAY_FAULT;
    /// Address, value.
    Store "store" WRITES MAY_FAULT;
    /// Address, value.
    AtomicRmw "atomicrmw" READS WRITES DIVERGENT MAY_FAULT;
    /// Address, expected, new. The result is the old value alone; it never fails spuriously.
    CmpXchg "cmpxchg" READS WRITES DIVERGENT MAY_FAULT;
    Fence "fence" READS WRITES EFFECT;
    /// Destination, source, length. The alignment holds for both addresses.
    MemCopy "memcpy" READS WRITES MAY_FAULT;
    MemMove "memmove" READS WRITES MAY_FAULT;
    /// Destination, byte, length.
    MemSet "memset" WRITES MAY_FAULT;

    /// The immediate is a [`FunctionId`](super::FunctionId).
    Call "call" READS WRITES EFFECT CONVERGENT DIVERGENT MAY_FAULT;
    /// The arguments, then the callee's address. The immediate is any function that has the callee's signature.
    CallIndirect "call.indirect" READS WRITES EFFECT CONVERGENT DIVERGENT MAY_FAULT;
    /// Its inputs. The immediate is from [`Module::add_assembly`](super::Module::add_assembly), and the result is its
    /// output, or an aggregate of them.
    Assembly "asm" READS WRITES EFFECT CONVERGENT DIVERGENT MAY_FAULT;
    /// Empty inline assembly: gives its operand back, if it has one, and nothing is folded through it.
    Opaque "opaque" EFFECT;
    /// A promise that an `i1` is true.
    Assume "assume" EFFECT;
    /// An integer, then two constants: the integer is poison unless it is from the first to below the second.
    AssumeRange "assume.range" EFFECT;
    Trap "trap" EFFECT MAY_FAULT;

    /// One edge. The immediate is an [`Unrolling`](super::Unrolling), here and in `Branch`.
    Jump "jump" TERMINATOR;
    /// The condition. Edges: true, false.
    Branch "branch" TERMINATOR;
    /// The value, then a constant for each case. Edges: the default, then one for each case.
    Switch "switch" TERMINATOR;
    Return "return" TERMINATOR;
    Unreachable "unreachable" TERMINATOR;
}

impl Opcode {
    /// The operations that `Reduce` and `WaveReduce` can fold with.
    pub const REDUCTIONS: &[Self] = {
        use Opcode::*;
        &[Add, Mul, And, Or, Xor, UMin, UMax, SMin, SMax, FAdd, FMul, MinNum, MaxNum, Minimum, Maximum]
    };

    /// Whether it runs code that may do anything: a call or inline assembly, in any form on its way to the machine.
    #[inline]
    pub fn is_call(self) -> bool {
        matches!(self, Self::Call | Self::CallIndirect | Self::Intrinsic(Intrinsic::CallWithRegisters))
            || matches!(self, Self::Assembly | Self::Intrinsic(Intrinsic::AssemblyAccess))
    }

    /// Whether the low half of the immediate is an [`Access`](super::Access).
    #[inline]
    #[doc(hidden)]
    pub fn has_access(self) -> bool {
        use Opcode::*;
        match self {
            Intrinsic(intrinsic) => intrinsic.is_buffer_access(),
            _ => matches!(
                self,
                Alloca | DynamicAlloca | Load | Store | AtomicRmw | CmpXchg | Fence | MemCopy | MemMove | MemSet
            ),
        }
    }

    /// The immediate of a `Reduce` or a `WaveReduce` that folds with this operation.
    pub fn to_immediate(self) -> u64 {
        Self::ALL.iter().position(|&opcode| opcode == self).expect("no reduction folds with an intrinsic") as u64
    }

    pub fn from_immediate(immediate: u64) -> Self {
        Self::ALL[immediate as usize]
    }
}

impl From<Intrinsic> for Opcode {
    fn from(intrinsic: Intrinsic) -> Self {
        Self::Intrinsic(intrinsic)
    }
}
