//! Guesses at what an instruction of prepared IR becomes.

use gpuc_frontend::ir::{Aggregates, Function, Intrinsic, Opcode, Opcode::*, Value};

/// About how many machine instructions it takes.
pub(super) fn cost(function: &Function, instruction: Value) -> u64 {
    let (node, operands) = (&function[instruction], function.operands(instruction));
    let ends_in_constant = operands.last().is_some_and(|&last| function[last].opcode == Constant);
    let types = operands.iter().map(|&operand| function[operand].ty).chain([node.ty]);
    let (length, bits) =
        types.fold((1, 0), |(length, bits), ty| (ty.length().max(length), ty.element_bits().max(bits)));
    let (length, dwords) = (u64::from(length), u64::from(bits.div_ceil(32).max(1)));
    let each = match node.opcode {
        Jump | Bitcast | Trunc | Freeze | FNeg | FAbs | PtrToInt | IntToPtr | Compose | Shuffle => return 0,
        ExtractField | InsertField => return 0,
        ExtractElement | InsertElement if ends_in_constant => return 0,
        Load | Store => return (length * dwords).div_ceil(8),
        Opcode::Intrinsic(Intrinsic::Matrix) => return 4,
        Opcode::Intrinsic(_) => return 1,
        Offset => 1,
        UDiv | SDiv | URem | SRem if ends_in_constant => 4 * dwords * dwords,
        UDiv | SDiv | URem | SRem | FRem | Pow | Powi => 25 * dwords * dwords,
        FDiv | Sqrt | Exp | Exp10 | Log | Log10 | Sin | Cos => 10 * dwords,
        Exp2 | Log2 | Round => 5 * dwords,
        Add | Sub | And | Or | Xor | ICmp | Select | ZExt | SExt => dwords,
        _ if node.ty.is_float() && bits <= 64 => 1,
        _ => dwords * dwords,
    };
    each * length
}

/// About how much work it is to compile, which is never nothing.
pub(super) fn size(aggregates: &Aggregates, function: &Function, instruction: Value) -> u64 {
    let (node, operands) = (&function[instruction], function.operands(instruction));
    let scalars = match node.opcode {
        ExtractField | ExtractElement => 0,
        InsertField | InsertElement => aggregates.scalar_count(node.ty) / 16,
        _ => operands.iter().chain([&instruction]).map(|&value| aggregates.scalar_count(function[value].ty) / 4).sum(),
    };
    cost(function, instruction).max(scalars).max(1)
}
