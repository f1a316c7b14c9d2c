//! What the name of an intrinsic means. Each name is looked up once.

use super::expansion::Expansion;
use crate::ir::{AtomicOperation, FunctionId, Intrinsic, MatrixOperation, Opcode};

#[derive(Clone, Copy)]
pub enum Callee {
    /// A function of the module, which may only be declared.
    Defined(FunctionId),
    Indirect(crate::ir::Value),
    SetArgumentList,
    /// The operands are the arguments, and the number is the immediate.
    Plain(Opcode, u64),
    /// The last argument is not an operand: it is a hint, or says whether an edge case is poison.
    Shortened(Opcode, u64),
    /// A hint with no result that matters.
    Dropped,
    Assume,
    /// A hint that gives its first argument back.
    Identity,
    /// True of a number that is written out.
    IsConstant,
    /// What an optimiser would have answered, had it known nothing.
    ObjectSize,
    /// An address that a kernel has none of.
    Null,
    StepVector,
    /// Older LLVM has a size before the address.
    Lifetime(Opcode),
    ReadRegister,
    RoundToInteger(Opcode),
    MemoryBlock(Opcode),
    BallotOfComparison(Opcode),
    MoveDpp,
    /// The first operation of its name. The factors' size may choose another.
    Matrix(u64),
    /// LLVM gives the two results in a structure.
    LaneSwap(Intrinsic),
    /// What stands for one half of the workgroup's barrier.
    SplitBarrier(Intrinsic),
    /// The negated reduction with `Add` or `FAdd`.
    WaveSubtract(Opcode),
    Buffer {
        intrinsic: Intrinsic,
        operation: AtomicOperation,
        is_structured: bool,
    },
    ScalarBufferLoad,
    BufferToLds {
        intrinsic: Intrinsic,
        is_structured: bool,
    },
    Expanded(Expansion),
    /// A buffer load that may not be dropped or moved out of a loop.
    AtomicBufferLoad {
        is_structured: bool,
    },
    External,
    /// An index of the importer's refusals.
    Refused(u32),
}

/// `name` is what follows `llvm.`, with the suffixes that name types.
pub fn resolve(mut name: &str) -> Option<Callee> {
    const HINTS: [&str; 8] = [
        "dbg.",
        "invariant.",
        "experimental.convergence.entry",
        "experimental.convergence.anchor",
        "experimental.noalias.",
        "var.annotation",
        "prefetch",
        "fake.use",
    ];
    if HINTS.iter().any(|prefix| name.starts_with(prefix)) {
        return Some(Callee::Dropped);
    }
    for _ in 0..8 {
        let callee = name.strip_prefix("amdgcn.").map_or_else(|| generic(name), specific);
        let callee = callee.or_else(|| Expansion::named(name).map(Callee::Expanded));
        if callee.is_some() {
            return callee;
        }
        name = name.rsplit_once('.').filter(|(_, suffix)| names_a_type(suffix))?.0;
    }
    None
}

/// LLVM lets a suffix be anything, and tinygrad writes the type as in an operand.
fn names_a_type(suffix: &str) -> bool {
    let digits = suffix.strip_prefix("bf").or_else(|| suffix.strip_prefix(['i', 'f', 'p', 'v', 'a']));
    let is_mangled = digits.is_some_and(|digits| digits.starts_with(|first: char| first.is_ascii_digit()));
    (is_mangled && suffix != "bf8") || matches!(suffix, "ptr" | "half" | "bfloat" | "float" | "double")
}

fn plain(opcode: Opcode) -> Callee {
    Callee::Plain(opcode, 0)
}

fn generic(name: &str) -> Option<Callee> {
    if let Some(operation) = name.strip_prefix("vector.reduce.") {
        return Some(Callee::Plain(Opcode::Reduce, reduction(operation)?.to_immediate()));
    }
    Some(match name {
        "assume" => Callee::Assume,
        "donothing" | "sideeffect" | "pseudoprobe" | "debugtrap" | "va_end" => Callee::Dropped,
        "va_start" | "va_copy" => Callee::SetArgumentList,
        "stacksave" => plain(Opcode::StackSave),
        "stackrestore" => plain(Opcode::StackRestore),
        "expect"
        | "expect.with.probability"
        | "ssa.copy"
        | "annotation"
        | "ptr.annotation"
        | "launder.invariant.group"
        | "invariant.group.barrier"
        | "strip.invariant.group" => Callee::Identity,
        "lifetime.start" => Callee::Lifetime(Opcode::LifetimeStart),
        "lifetime.end" => Callee::Lifetime(Opcode::LifetimeEnd),
        "is.constant" => Callee::IsConstant,
        "objectsize" => Callee::ObjectSize,
        // LangRef allows null where the address cannot be told.
        "returnaddress" | "frameaddress" => Callee::Null,
        "stepvector" | "experimental.stepvector" => Callee::StepVector,
        "read_register" | "read_volatile_register" => Callee::ReadRegister,
        "abs" => Callee::Shortened(Opcode::Abs, 0),
        "ctlz" => Callee::Shortened(Opcode::Ctlz, 0),
        "cttz" => Callee::Shortened(Opcode::Cttz, 0),
        "ubsantrap" => Callee::Shortened(Opcode::Trap, 0),
        "arithmetic.fence" => plain(Opcode::Opaque),
        "trunc" => plain(Opcode::FTrunc),
        "rint" | "nearbyint" => plain(Opcode::RoundEven),
        "lround" | "llround" => Callee::RoundToInteger(Opcode::Round),
        "lrint" | "llrint" => Callee::RoundToInteger(Opcode::RoundEven),
        "memcpy" | "memcpy.inline" => Callee::MemoryBlock(Opcode::MemCopy),
        "memmove" => Callee::MemoryBlock(Opcode::MemMove),
        "memset" | "memset.inline" => Callee::MemoryBlock(Opcode::MemSet),
        "readcyclecounter" => plain(Opcode::Intrinsic(Intrinsic::MemTime)),
        "readsteadycounter" => plain(Opcode::Intrinsic(Intrinsic::MemRealTime)),
        _ => plain(Opcode::from_name(name).filter(|&opcode| is_generic_intrinsic(opcode))?),
    })
}

/// Whether LLVM has the operation as `llvm.` and its name, with the same operands.
fn is_generic_intrinsic(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, UMin | UMax | SMin | SMax | Ctpop | Bswap | BitReverse | Fshl | Fshr | UCmp | SCmp)
        || matches!(opcode, UAddSat | SAddSat | USubSat | SSubSat | UShlSat | SShlSat | FpToUiSat | FpToSiSat)
        || matches!(opcode, UAddOverflow | SAddOverflow | USubOverflow | SSubOverflow | UMulOverflow | SMulOverflow)
        || matches!(opcode, FAbs | Fma | FMulAdd | IsFpClass | CopySign | Canonicalize | PtrMask | Trap)
        || matches!(opcode, MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum)
        || matches!(opcode, Floor | Ceil | Round | RoundEven | Sqrt | Exp | Exp2 | Exp10 | Log | Log2 | Log10)
        || matches!(opcode, Pow | Powi | Sin | Cos | Ldexp | Frexp)
}

/// LLVM's names for the operations that fold a vector. Those of a wave have `min` and `max` for the signed ones.
pub const REDUCTIONS: [(&str, Opcode); 15] = [
    ("add", Opcode::Add),
    ("mul", Opcode::Mul),
    ("and", Opcode::And),
    ("or", Opcode::Or),
    ("xor", Opcode::Xor),
    ("umin", Opcode::UMin),
    ("umax", Opcode::UMax),
    ("smin", Opcode::SMin),
    ("smax", Opcode::SMax),
    ("fadd", Opcode::FAdd),
    ("fmul", Opcode::FMul),
    ("fmin", Opcode::MinNum),
    ("fmax", Opcode::MaxNum),
    ("fminimum", Opcode::Minimum),
    ("fmaximum", Opcode::Maximum),
];

fn reduction(name: &str) -> Option<Opcode> {
    REDUCTIONS.iter().find(|(known, _)| *known == name).map(|&(_, opcode)| opcode)
}

fn specific(name: &str) -> Option<Callee> {
    if let Some(operation) = name.strip_prefix("wave.reduce.") {
        let operation = match operation {
            "sub" => return Some(Callee::WaveSubtract(Opcode::Add)),
            "fsub" => return Some(Callee::WaveSubtract(Opcode::FAdd)),
            "min" => Opcode::SMin,
            "max" => Opcode::SMax,
            _ => reduction(operation)?,
        };
        return Some(Callee::Shortened(Opcode::Intrinsic(Intrinsic::WaveReduce), operation.to_immediate()));
    }
    if let Some((mode @ ("raw" | "struct"), rest)) = name.split_once('.') {
        return match rest.strip_prefix("ptr.").unwrap_or(rest) {
            "atomic.buffer.load" => Some(Callee::AtomicBufferLoad { is_structured: mode == "struct" }),
            rest => buffer(rest.strip_prefix("buffer.")?, mode == "struct"),
        };
    }
    Some(match name {
        "s.incperflevel" | "s.decperflevel" => Callee::Dropped,
        "class" => plain(Opcode::IsFpClass),
        "ldexp" => plain(Opcode::Ldexp),
        "fdot2c.f32.bf16" => plain(Opcode::Intrinsic(Intrinsic::Fdot2F32Bf16)),
        "alignbit" => plain(Opcode::Fshr),
        // To do it for all lines does it for the volatile ones.
        "s.dcache.inv.vol" => plain(Opcode::Intrinsic(Intrinsic::InvalidateScalarCache)),
        "s.dcache.wb.vol" => plain(Opcode::Intrinsic(Intrinsic::WriteBackScalarCache)),
        "addrspacecast.nonnull" => plain(Opcode::AddressSpaceCast),
        "icmp" => Callee::BallotOfComparison(Opcode::ICmp),
        "fcmp" => Callee::BallotOfComparison(Opcode::FCmp),
        "wwm" => plain(Opcode::Intrinsic(Intrinsic::WholeWave)),
        "permlane16.swap" => Callee::LaneSwap(Intrinsic::Permlane16Swap),
        "permlane32.swap" => Callee::LaneSwap(Intrinsic::Permlane32Swap),
        // A wave that signals only when it comes to wait keeps every order that the two promise.
        "s.barrier.signal" => Callee::SplitBarrier(Intrinsic::WaveBarrier),
        "s.barrier.wait" => Callee::SplitBarrier(Intrinsic::Barrier),
        "mov.dpp" => Callee::MoveDpp,
        "global.load.lds" => plain(Opcode::Intrinsic(Intrinsic::LoadToLds)),
        "global.load.async.lds" => plain(Opcode::Intrinsic(Intrinsic::AsyncLoadToLds)),
        "s.buffer.load" => Callee::ScalarBufferLoad,
        _ => match Intrinsic::from_name(name).filter(|&intrinsic| is_specific_intrinsic(intrinsic)) {
            Some(intrinsic) => plain(Opcode::Intrinsic(intrinsic)),
            None => Callee::Matrix(MatrixOperation::find_in_llvm(name, |_| true)?),
        },
    })
}

/// Whether LLVM has the operation as `llvm.amdgcn.` and its name, with the same operands.
pub(crate) fn is_specific_intrinsic(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    !intrinsic.is_buffer_access()
        && !intrinsic.is_internal()
        && !matches!(intrinsic, SharedAperture | PrivateAperture | WaveReduce | Matrix)
        && !intrinsic.is_buffer_load_to_lds()
}

pub const BUFFER_ATOMICS: [(&str, AtomicOperation); 15] = [
    ("swap", AtomicOperation::Xchg),
    ("add", AtomicOperation::Add),
    ("sub", AtomicOperation::Sub),
    ("and", AtomicOperation::And),
    ("or", AtomicOperation::Or),
    ("xor", AtomicOperation::Xor),
    ("smin", AtomicOperation::SMin),
    ("smax", AtomicOperation::SMax),
    ("umin", AtomicOperation::UMin),
    ("umax", AtomicOperation::UMax),
    ("inc", AtomicOperation::IncWrap),
    ("dec", AtomicOperation::DecWrap),
    ("fadd", AtomicOperation::FAdd),
    ("fmin", AtomicOperation::FMin),
    ("fmax", AtomicOperation::FMax),
];

fn buffer(name: &str, is_structured: bool) -> Option<Callee> {
    let (intrinsic, operation) = match name {
        "load" => (Intrinsic::BufferLoad, AtomicOperation::Xchg),
        "load.lds" => return Some(Callee::BufferToLds { intrinsic: Intrinsic::BufferLoadToLds, is_structured }),
        "load.async.lds" => {
            return Some(Callee::BufferToLds { intrinsic: Intrinsic::AsyncBufferLoadToLds, is_structured });
        }
        "store" => (Intrinsic::BufferStore, AtomicOperation::Xchg),
        "load.format" => (Intrinsic::BufferLoadFormat, AtomicOperation::Xchg),
        "store.format" => (Intrinsic::BufferStoreFormat, AtomicOperation::Xchg),
        "atomic.cmpswap" => (Intrinsic::BufferCmpXchg, AtomicOperation::Xchg),
        _ => {
            let name = name.strip_prefix("atomic.")?;
            (Intrinsic::BufferAtomic, BUFFER_ATOMICS.iter().find(|(known, _)| *known == name)?.1)
        }
    };
    Some(Callee::Buffer { intrinsic, operation, is_structured })
}
