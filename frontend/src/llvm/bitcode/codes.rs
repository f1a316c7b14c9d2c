//! The numbers of LLVM's blocks and records, and what its numbered kinds are in our IR (`LLVMBitCodes.h`).

use super::damaged;
use crate::ir::{AtomicOperation, Flags, Opcode, Ordering, Type};
use crate::text::Parsed;

macro_rules! codes {
    ($($module:ident { $($name:ident $code:literal),* $(,)? })*) => {
        $(pub(super) mod $module { $(pub const $name: u64 = $code;)* })*
    };
}

codes! {
    block {
        INFO 0, MODULE 8, ATTRIBUTE_LISTS 9, ATTRIBUTE_GROUPS 10, CONSTANTS 11, FUNCTION 12, NAMES 14, METADATA 15,
        ATTACHMENTS 16, TYPES 17, BUNDLE_TAGS 21, METADATA_KINDS 22, STRINGS 23, SCOPES 26,
    }
    module {
        VERSION 1, TRIPLE 2, DATA_LAYOUT 3, ASSEMBLY 4, SECTION 5, VARIABLE 7, FUNCTION 8, COMDAT 12, ALIAS 14,
        OLD_IFUNC 15, IFUNC 18,
    }
    ty {
        COUNT 1, VOID 2, FLOAT 3, DOUBLE 4, LABEL 5, OPAQUE 6, INTEGER 7, TYPED_POINTER 8, HALF 10, ARRAY 11, VECTOR 12,
        X86_FP80 13, FP128 14, PPC_FP128 15, METADATA 16, STRUCT 18, NAME 19, NAMED_STRUCT 20, FUNCTION 21, TOKEN 22,
        BFLOAT 23, X86_AMX 24, POINTER 25, TARGET 26,
    }
    constant {
        SET_TYPE 1, NULL 2, UNDEF 3, INTEGER 4, WIDE_INTEGER 5, FLOAT 6, AGGREGATE 7, STRING 8, C_STRING 9, BINARY 10,
        CAST 11, PLAIN_GEP 12, EXTRACT_ELEMENT 14, INSERT_ELEMENT 15, SHUFFLE 16, COMPARE 17, RESIZING_SHUFFLE 19,
        INBOUNDS_GEP 20, BLOCK_ADDRESS 21, DATA 22, GEP_WITH_INDEX 24, POISON 26, DSO_LOCAL_EQUIVALENT 27, NO_CFI 29,
        ASSEMBLY 30, GEP_WITH_RANGE 31, GEP 32,
    }
    instruction {
        DECLARE_BLOCKS 1, BINARY 2, CAST 3, EXTRACT_ELEMENT 6, INSERT_ELEMENT 7, SHUFFLE 8, RETURN 10, BRANCH 11,
        SWITCH 12, INVOKE 13, UNREACHABLE 15, PHI 16, ALLOCA 19, LOAD 20, VA_ARG 23, EXTRACT_VALUE 26, INSERT_VALUE 27,
        COMPARE 28, SELECT 29, INDIRECT_BRANCH 31, SAME_LOCATION 33, CALL 34, LOCATION 35, FENCE 36, RESUME 39,
        ATOMIC_LOAD 41, GEP 43, STORE 44, ATOMIC_STORE 45, CMPXCHG 46, LANDING_PAD 47, CLEANUP_RETURN 48,
        CATCH_RETURN 49, CATCH_PAD 50, CLEANUP_PAD 51, CATCH_SWITCH 52, BUNDLE 55, UNARY 56, CALL_BRANCH 57, FREEZE 58,
        ATOMIC 59, BLOCK_ADDRESS_USERS 60, FIRST_DEBUG_RECORD 61, LAST_DEBUG_RECORD 66,
    }
    metadata {
        VALUE 2, TUPLE 3, NAME 4, DISTINCT_TUPLE 5, KIND 6, NAMED 10, FILE 16, SUBPROGRAM 21, LEXICAL_BLOCK 22,
        LEXICAL_BLOCK_FILE 23, STRINGS 35, SYMBOL_ATTACHMENT 36, INDEX_OFFSET 38, INDEX 39,
    }
    name { VALUE 1, BLOCK 2 }
}

fn entry<T: Copy>(table: &[T], number: u64, what: &str) -> Parsed<T> {
    table.get(number as usize).map_or_else(|| damaged(format_args!("there is no {what} {number}")), |&found| Ok(found))
}

/// Floats share the numbers of the signed operations.
#[inline]
pub(super) fn binary(number: u64, ty: Type, bits: u64) -> Parsed<(Opcode, Flags)> {
    use Opcode::*;
    let opcode = entry(&[Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor], number, "operation")?;
    Ok(match opcode {
        Add if ty.is_float() => (FAdd, fast_math(bits)),
        Sub if ty.is_float() => (FSub, fast_math(bits)),
        Mul if ty.is_float() => (FMul, fast_math(bits)),
        SDiv if ty.is_float() => (FDiv, fast_math(bits)),
        SRem if ty.is_float() => (FRem, fast_math(bits)),
        Add | Sub | Mul | Shl => (opcode, flags(bits, [Flags::NO_UNSIGNED_WRAP, Flags::NO_SIGNED_WRAP])),
        UDiv | SDiv | LShr | AShr => (opcode, flags(bits, [Flags::EXACT])),
        Or => (opcode, flags(bits, [Flags::DISJOINT])),
        _ => (opcode, Flags::empty()),
    })
}

#[inline]
pub(super) fn cast(number: u64, bits: u64) -> Parsed<(Opcode, Flags)> {
    use Opcode::*;
    const CASTS: [Opcode; 14] = [
        Trunc,
        ZExt,
        SExt,
        FpToUi,
        FpToSi,
        UiToFp,
        SiToFp,
        FpTrunc,
        FpExt,
        PtrToInt,
        IntToPtr,
        Bitcast,
        AddressSpaceCast,
        PtrToInt,
    ];
    let opcode = entry(&CASTS, number, "cast")?;
    let flags = match opcode {
        Trunc => flags(bits, [Flags::NO_UNSIGNED_WRAP, Flags::NO_SIGNED_WRAP]),
        ZExt | UiToFp => flags(bits, [Flags::NON_NEGATIVE]),
        FpTrunc | FpExt => fast_math(bits),
        _ => Flags::empty(),
    };
    Ok((opcode, flags))
}

#[inline]
fn flags<const COUNT: usize>(bits: u64, from_lowest: [Flags; COUNT]) -> Flags {
    (0..COUNT).filter(|bit| bits >> bit & 1 != 0).map(|bit| from_lowest[bit]).collect()
}

#[inline]
pub(super) fn fast_math(bits: u64) -> Flags {
    const FROM_LOWEST: [Flags; 8] = [
        Flags::FAST,
        Flags::NO_NANS,
        Flags::NO_INFINITIES,
        Flags::NO_SIGNED_ZEROS,
        Flags::RECIPROCAL,
        Flags::CONTRACT,
        Flags::APPROXIMATE,
        Flags::REASSOCIATE,
    ];
    flags(bits, FROM_LOWEST)
}

/// The bits are `inbounds`, `nusw` and `nuw`.
#[inline]
pub(super) fn pointer_flags(bits: u64) -> Flags {
    flags(bits, [Flags::NO_SIGNED_WRAP, Flags::NO_SIGNED_WRAP, Flags::NO_UNSIGNED_WRAP])
}

pub(super) fn ordering(number: u64) -> Parsed<Ordering> {
    use Ordering::*;
    let orderings = [Unordered, Monotonic, Acquire, Release, AcquireRelease, Sequential];
    entry(&orderings, number.wrapping_sub(1), "memory ordering")
}

pub(super) fn atomic_operation(number: u64) -> Parsed<AtomicOperation> {
    use AtomicOperation::*;
    const OPERATIONS: [AtomicOperation; 21] = [
        Xchg, Add, Sub, And, Nand, Or, Xor, SMax, SMin, UMax, UMin, FAdd, FSub, FMax, FMin, IncWrap, DecWrap, SubCond,
        SubSat, FMaximum, FMinimum,
    ];
    entry(&OPERATIONS, number, "atomic operation")
}

/// In bytes. Zero stands for none, and any other number is one more than the logarithm.
#[inline]
pub(super) fn alignment(number: u64) -> Parsed<Option<u64>> {
    match number {
        0 => Ok(None),
        1..=33 => Ok(Some(1 << (number - 1))),
        _ => damaged("an alignment is too large"),
    }
}

/// The sign is in the lowest bit.
#[inline]
pub(super) fn signed(number: u64) -> u64 {
    match number {
        1 => 1 << 63,
        _ if number & 1 == 0 => number >> 1,
        _ => (number >> 1).wrapping_neg(),
    }
}

pub(super) fn linkage(number: u64) -> Parsed<&'static str> {
    Ok(match number {
        0 | 2 => "",
        3 => "internal",
        7 => "extern_weak",
        8 => "common",
        9 => "private",
        12 => "available_externally",
        16 => "weak",
        17 => "weak_odr",
        18 => "linkonce",
        19 => "linkonce_odr",
        _ => return damaged(format_args!("there is no linkage {number}")),
    })
}

pub(super) fn visibility(number: u64) -> Parsed<&'static str> {
    entry(&["", "hidden", "protected"], number, "visibility")
}

pub(super) fn comdat_kind(number: u64) -> Parsed<&'static str> {
    entry(&["any", "exactmatch", "largest", "nodeduplicate", "samesize"], number.wrapping_sub(1), "kind of comdat")
}

pub(super) fn denormal_mode(bits: u64) -> &'static str {
    ["ieee", "preservesign", "positivezero", "dynamic"][bits as usize % 4]
}

/// As the text spells it.
pub(super) fn attribute(number: u64) -> Option<&'static str> {
    #[rustfmt::skip]
    const FROM_ONE: [&str; 109] = [
        "align", "alwaysinline", "byval", "inlinehint", "inreg", "minsize", "naked", "nest", "noalias", "nobuiltin",
        "nocapture", "noduplicate", "noimplicitfloat", "noinline", "nonlazybind", "noredzone", "noreturn", "nounwind",
        "optsize", "readnone", "readonly", "returned", "returns_twice", "signext", "alignstack", "ssp", "sspreq",
        "sspstrong", "sret", "sanitize_address", "sanitize_thread", "sanitize_memory", "uwtable", "zeroext", "builtin",
        "cold", "optnone", "inalloca", "nonnull", "jumptable", "dereferenceable", "dereferenceable_or_null",
        "convergent", "safestack", "argmemonly", "swiftself", "swifterror", "norecurse", "inaccessiblememonly",
        "inaccessiblemem_or_argmemonly", "allocsize", "writeonly", "speculatable", "strictfp", "sanitize_hwaddress",
        "nocf_check", "optforfuzzing", "shadowcallstack", "speculative_load_hardening", "immarg", "willreturn",
        "nofree", "nosync", "sanitize_memtag", "preallocated", "nomerge", "null_pointer_is_valid", "noundef", "byref",
        "mustprogress", "nocallback", "hot", "noprofile", "vscale_range", "swiftasync", "nosanitize_coverage",
        "elementtype", "disable_sanitizer_instrumentation", "nosanitize_bounds", "allocalign", "allocptr", "allockind",
        "presplitcoroutine", "fn_ret_thunk_extern", "skipprofile", "memory", "nofpclass", "optdebug", "writable",
        "coro_only_destroy_when_complete", "dead_on_unwind", "range", "sanitize_numerical_stability", "initializes",
        "hybrid_patchable", "sanitize_realtime", "sanitize_realtime_blocking", "coro_elide_safe", "noext",
        "nodivergencesource", "sanitize_type", "captures", "dead_on_return", "sanitize_alloc_token",
        "nocreateundeforpoison", "denormal_fpenv", "nooutline", "flatten", "noipa",
    ];
    FROM_ONE.get(number.checked_sub(1)? as usize).copied()
}
