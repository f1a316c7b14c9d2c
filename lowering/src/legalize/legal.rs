//! The definition of legal IR.

use crate::simplify::HALVES;
use gpuc_buffers::Buffer;
use gpuc_frontend::Diagnostic;
use gpuc_frontend::ir::{Function, Intrinsic, Node, Opcode, Opcode::*, Properties, Type, Value};

/// The most dwords that one access moves.
pub(super) const MAX_ACCESS_DWORDS: u32 = 16;

const FLOATS: Type = Type::F32.vector(2);
/// Only an atomic addition takes it, whose type says which addition is meant.
pub(super) const BFLOATS: Type = Type::BF16.vector(2);

#[inline]
pub(super) fn is_scalar(ty: Type) -> bool {
    matches!(ty, Type::I32 | Type::F32 | Type::I1 | Type::I64 | Type::F16 | Type::F64)
        || ty.is_pointer() && !ty.is_vector() && ty.bits() <= 64
}

fn is_tuple(ty: Type) -> bool {
    ty.length() > 1 && matches!(ty.element(), Type::I32 | Type::F32)
}

/// Whether a value can be chosen by a `Select` or passed along an edge.
#[inline]
fn is_register(ty: Type) -> bool {
    is_scalar(ty) || ty == HALVES
}

fn is_value(ty: Type) -> bool {
    is_register(ty) || is_tuple(ty)
}

fn is_access(ty: Type) -> bool {
    is_value(ty) && ty.bits().is_multiple_of(32) && ty.bits() <= 32 * MAX_ACCESS_DWORDS
}

/// `first` and `last` are the types of those operands. Which intrinsics are legal is for the target to say.
#[inline(always)]
pub(super) fn is_legal(node: &Node, first: Type, last: Type) -> bool {
    let ty = node.ty;
    let is_word = |ty| matches!(ty, Type::I32 | Type::I64);
    let is_float = |ty| matches!(ty, Type::F32 | Type::F16 | Type::F64);
    let is_address = |ty: Type| ty.is_pointer() && is_scalar(ty);
    match node.opcode {
        And | Or | Xor => is_word(ty) || ty == Type::I1,
        Add | Sub | Mul | Shl | LShr | AShr => is_word(ty),
        UMulHigh | SMulHigh | UMin | UMax | SMin | SMax | Abs | Ctpop | Ctlz | Cttz | Bswap | BitReverse | Fshr
        | UAddSat | USubSat | SAddSat | SSubSat => ty == Type::I32,
        ICmp => is_word(first) || is_address(first),
        ZExt | SExt => matches!((first, ty), (Type::I1, Type::I32) | (Type::I32, Type::I64)),
        Trunc => (first, ty) == (Type::I64, Type::I32),
        FAdd | FMul | Fma | FNeg => is_float(ty) || ty == HALVES || ty == FLOATS,
        MinNum | MaxNum | Canonicalize => is_float(ty) || ty == HALVES,
        FSub | FAbs | FCmp | IsFpClass | Floor | Ceil | FTrunc | RoundEven => is_float(first),
        Ldexp => is_float(ty) && last == Type::I32,
        CopySign => ty == Type::F32,
        FpExt => matches!((first, ty), (Type::F16, Type::F32) | (Type::F32, Type::F64)),
        FpTrunc => matches!((ty, first), (Type::F16, Type::F32) | (Type::F32, Type::F64)),
        UiToFp | SiToFp => first == Type::I32 && matches!(ty, Type::F32 | Type::F64),
        FpToUi | FpToSi | FpToUiSat | FpToSiSat => ty == Type::I32 && matches!(first, Type::F32 | Type::F64),
        Bitcast => [first, ty].iter().all(|&ty| is_value(ty) || ty == BFLOATS),
        PtrToInt | IntToPtr => is_scalar(first) && first.bits() == ty.bits(),
        AddressSpaceCast => first.bits() == 64 && ty.bits() == 64,
        Offset => is_address(ty) && node.immediate == 1 && last == Type::int(ty.bits()),
        Select => first == Type::I1 && is_register(ty),
        Opaque => is_register(ty) || ty == Type::VOID,
        Compose => is_value(ty) && ty.is_vector(),
        ExtractElement => is_value(first),
        Load => is_address(first) && is_access(ty),
        Store => is_address(first) && is_access(last),
        AtomicRmw | CmpXchg => is_address(first),
        ExtractField | Alloca | Fence | Trap | Jump | Branch | Return | Unreachable => true,
        _ => false,
    }
}

/// Checks that a function is legal IR.
pub fn check(function: &Function) -> Result<(), Diagnostic> {
    let offence = |value: Value| {
        let node = &function[value];
        let types: Buffer<_> = function.operands(value).iter().map(|&operand| function[operand].ty).collect();
        let message = format!("`{}` from {types:?} to {:?} is not legal", node.opcode.name(), node.ty);
        Err(Diagnostic::new(node.position, message))
    };
    for block in function.blocks() {
        let is_allowed = |value: Value| block != function.entry() && is_register(function[value].ty);
        if let Some(&parameter) = function.parameters(block).iter().find(|&&value| !is_allowed(value)) {
            return offence(parameter);
        }
        if let Some(&value) =
            function.instructions(block).iter().find(|&&value| !is_allowed_instruction(function, value))
        {
            return offence(value);
        }
    }
    Ok(())
}

fn is_allowed_instruction(function: &Function, value: Value) -> bool {
    let (node, operands) = (&function[value], function.operands(value));
    let ty = |operand: Option<&Value>| operand.map_or(Type::VOID, |&operand| function[operand].ty);
    let is_flat_constant = |&operand: &Value| {
        let node = &function[operand];
        !node.is(Properties::CONSTANT) || node.opcode != CompoundConstant && !node.ty.is_vector()
    };
    operands.iter().all(is_flat_constant)
        && match node.opcode {
            Opcode::Intrinsic(Intrinsic::BufferAtomic) if node.ty == BFLOATS => true,
            Opcode::Intrinsic(intrinsic) => {
                (is_value(node.ty) || node.ty == Type::VOID || intrinsic == Intrinsic::DivScale)
                    && operands.iter().all(|&operand| is_value(function[operand].ty))
            }
            ExtractField => function[operands[0]].opcode == Opcode::Intrinsic(Intrinsic::DivScale),
            ExtractElement if function.constant_bits(operands[1]).is_none() => false,
            _ => is_legal(node, ty(operands.first()), ty(operands.last())),
        }
}
