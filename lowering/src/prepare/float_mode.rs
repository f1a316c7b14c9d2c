//! Makes the float mode an operand of the operations that read it, in a kernel that changes it with `s.setreg`.
//!
//! Such an operation gets an `opaque` on each float operand and on its result. It then keeps its place among the
//! effects, and is neither folded nor fused. A kernel that only turns saturation on or off, before its first float
//! operation, needs none of that.

use crate::edit::{Cursor, Values, expand, instructions};
use gpuc_frontend::Diagnostic;
use gpuc_frontend::ir::{FloatMode, Function, Intrinsic, Opcode, Properties, Type, Value};

pub(super) fn pin_float_operations(function: &mut Function) -> Result<(), Diagnostic> {
    let entry = function.instructions(function.entry());
    let opening = entry.iter().take_while(|&&instruction| !reads_mode(function, instruction)).count();
    let (mut changed, mut is_changed_late) = (FloatMode::empty(), false);
    for (index, instruction) in instructions(function).enumerate() {
        if function[instruction].opcode == Opcode::Intrinsic(Intrinsic::SetReg) {
            let (written, _) = FloatMode::written_by(function[function.operands(instruction)[0]].immediate, 0);
            changed |= written;
            is_changed_late |= !written.is_empty() && index >= opening;
        }
    }
    if changed.intersects(!FloatMode::SATURATES) {
        if let Some(sequence) = instructions(function).find(|&instruction| needs_usual_mode(function, instruction)) {
            let name = function[sequence].opcode.name();
            let message = format!("this `{name}` is not supported in a kernel that changes its float mode");
            return Err(Diagnostic::new(function[sequence].position, message));
        }
    } else if !is_changed_late {
        return Ok(());
    }
    expand(function, reads_mode, |cursor, instruction| Some(pin(cursor, instruction)));
    Ok(())
}

fn types(function: &Function, instruction: Value) -> impl Iterator<Item = Type> {
    function.operands(instruction).iter().map(|&operand| function[operand].ty).chain([function[instruction].ty])
}

fn reads_mode(function: &Function, instruction: Value) -> bool {
    use Opcode::*;
    let node = &function[instruction];
    let only_moves_bits = matches!(node.opcode, Select | Freeze | Opaque | Bitcast | Compose | Shuffle)
        || matches!(node.opcode, ExtractElement | InsertElement | ExtractField | InsertField | FNeg | FAbs | CopySign);
    let keeps_its_place = node.is(Properties::READS | Properties::WRITES | Properties::TERMINATOR);
    !only_moves_bits && !keeps_its_place && types(function, instruction).any(Type::is_float)
}

/// Whether an operation becomes a sequence of float instructions that counts on the mode in which a kernel starts.
fn needs_usual_mode(function: &Function, instruction: Value) -> bool {
    use Opcode::*;
    let (node, operands) = (&function[instruction], function.operands(instruction));
    let has = |ty: Type| types(function, instruction).any(|other| other.element() == ty);
    match node.opcode {
        UDiv | SDiv | URem | SRem => !function[operands[1]].is(Properties::CONSTANT),
        _ if !reads_mode(function, instruction) => false,
        Intrinsic(intrinsic) => intrinsic == self::Intrinsic::FdivFast,
        _ if has(Type::BF16) => true,
        FAdd | FSub | FMul | Fma | FMulAdd | FCmp | IsFpClass | Canonicalize | MinNum | MaxNum | Ldexp | FpExt => false,
        Floor | Ceil | FTrunc | RoundEven | MinimumNum | MaximumNum | Minimum | Maximum => false,
        FpTrunc => has(Type::F64) && has(Type::F16),
        UiToFp | SiToFp | FpToUi | FpToSi => {
            types(function, instruction).any(|ty| ty.is_int() && ty.element_bits() > 32)
        }
        _ => true,
    }
}

fn pin(cursor: &mut Cursor, instruction: Value) -> Value {
    let node = cursor.function[instruction];
    let is_conversion = matches!(node.opcode, Opcode::UiToFp | Opcode::SiToFp);
    let mut operands = Values::from_slice(cursor.function.operands(instruction));
    for operand in &mut operands {
        if is_conversion || cursor.ty(*operand).is_float() {
            *operand = cursor.emit(Opcode::Opaque, cursor.ty(*operand), &[*operand]);
        }
    }
    let result = cursor.append(node, &operands);
    cursor.emit(Opcode::Opaque, node.ty, &[result])
}
