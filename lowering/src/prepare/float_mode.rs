//! Makes the float mode an operand of the operations that read it, in a kernel that changes it with `s.setreg`.
//!
//! Such an operation gets an `opaque` on each float operand and on its result. It then keeps its place among the
//! effects, and is neither folded nor fused. A kernel that only turns saturation on or off, before its first float
//! operation, needs none of that.

use crate::edit::{Cursor, Values, expand, instructions};
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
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
        if let Some(sequence) = sequence_in_other_mode(function) {
            let name = function[sequence].opcode.name();
            let message = format!("this `{name}` is not supported where the float mode may have been changed");
            return Err(Diagnostic::new(function[sequence].position, message));
        }
    } else if !is_changed_late {
        return Ok(());
    }
    let is_pinned = |function: &Function, it| reads_mode(function, it) || needs_usual_mode(function, it);
    expand(function, is_pinned, |cursor, instruction| Some(pin(cursor, instruction)));
    Ok(())
}

/// Follows which bits of the mode may differ from those that the kernel starts with. Each block is visited again only
/// when another such bit reaches it.
fn sequence_in_other_mode(function: &Function) -> Option<Value> {
    let mut at_start = Buffer::filled(None, function.block_count());
    let mut pending = Buffer::from_iter([(function.entry(), FloatMode::empty())]);
    while let Some((block, arriving)) = pending.pop() {
        let known: &mut Option<FloatMode> = &mut at_start[block.index()];
        if known.is_some_and(|known| known.contains(arriving)) {
            continue;
        }
        let mut changed = *known.insert(known.map_or(arriving, |known| known | arriving));
        for &instruction in function.instructions(block) {
            if let (Opcode::Intrinsic(Intrinsic::SetReg), &[field, value]) =
                (function[instruction].opcode, function.operands(instruction))
            {
                let bits = function.constant_bits(value);
                let (written, set) = FloatMode::written_by(function[field].immediate, bits.unwrap_or(0));
                let different = if bits.is_some() { set ^ usual_mode(function) } else { written };
                changed = (changed - written) | (different & written);
            } else if changed.intersects(!FloatMode::SATURATES) && needs_usual_mode(function, instruction) {
                return Some(instruction);
            }
        }
        pending.extend(function.outgoing_edges(block).iter().map(|&edge| (function.edge_target(edge), changed)));
    }
    None
}

fn usual_mode(function: &Function) -> FloatMode {
    let attributes = &function.attributes;
    let cleared = [
        (FloatMode::KEEPS_F32_OPERANDS, attributes.f32_denormals.flushes_operands()),
        (FloatMode::KEEPS_F32_RESULTS, attributes.f32_denormals.flushes_results()),
        (FloatMode::KEEPS_OTHER_OPERANDS, attributes.other_denormals.flushes_operands()),
        (FloatMode::KEEPS_OTHER_RESULTS, attributes.other_denormals.flushes_results()),
        (FloatMode::DX10_CLAMP, attributes.no_dx10_clamp),
        (FloatMode::IEEE, attributes.no_ieee_mode),
    ];
    cleared.into_iter().filter(|&(_, is_cleared)| !is_cleared).map(|(bit, _)| bit).collect()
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
    use Opcode::{SDiv, SRem, SiToFp, UDiv, URem, UiToFp};
    let node = cursor.function[instruction];
    let takes_integers = matches!(node.opcode, UiToFp | SiToFp | UDiv | SDiv | URem | SRem);
    let mut operands = Values::from_slice(cursor.function.operands(instruction));
    for operand in &mut operands {
        if takes_integers || cursor.ty(*operand).is_float() {
            *operand = cursor.emit(Opcode::Opaque, cursor.ty(*operand), &[*operand]);
        }
    }
    let result = cursor.append(node, &operands);
    cursor.emit(Opcode::Opaque, node.ty, &[result])
}
