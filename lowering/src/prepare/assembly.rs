//! Gives inline assembly operands of whole dwords, a value for each output, and no more effects than its code has.
//!
//! ```text
//! %y: f16 = asm "v_rcp_f16 $0, $1", "=v,v"(%x)    =>    %a: i32 = asm.compute 0, 1, (zext (bitcast %x))
//!                                                       %y: f16 = bitcast (trunc (asm.vector %a, 0))
//! ```

use super::Capabilities;
use crate::edit::{Cursor, Values, expand};
use gpuc_buffers::HashMap;
use gpuc_frontend::Diagnostic;
use gpuc_frontend::ir::{Assembly, AssemblyPlace, Function, Intrinsic, Module, Opcode, Type, Value};

/// The widest tuple of registers.
const MAX_BITS: u32 = 1024;

pub(super) fn lower_assembly(
    module: &Module,
    function: &mut Function,
    capabilities: &dyn Capabilities,
) -> Result<(), Diagnostic> {
    let (mut kinds, mut refusal) = (HashMap::new(), None);
    let is_assembly = |function: &Function, value: Value| function[value].opcode == Opcode::Assembly;
    expand(function, is_assembly, |cursor, statement| {
        let immediate = cursor.function[statement].immediate;
        let assembly = module.assembly(immediate).expect("the verifier has seen that it exists");
        let kind = *kinds.entry(immediate).or_insert_with(|| match assembly.is_volatile {
            _ if assembly.clobbers_memory() || !capabilities.only_computes(&assembly.code) => Intrinsic::AssemblyAccess,
            true => Intrinsic::AssemblyEffect,
            false => Intrinsic::AssemblyCompute,
        });
        lower(module, cursor, statement, assembly, kind).unwrap_or_else(|message| {
            refusal.get_or_insert(Diagnostic::new(cursor.position, message));
            None
        })
    });
    refusal.map_or(Ok(()), Err)
}

fn lower(
    module: &Module,
    cursor: &mut Cursor,
    statement: Value,
    assembly: &Assembly,
    kind: Intrinsic,
) -> Result<Option<Value>, String> {
    let node = cursor.function[statement];
    let mut arguments = Values::from_slice(cursor.function.operands(statement)).into_iter();
    let types = || Assembly::output_types(node.ty, &module.aggregates);
    let (mut operands, mut outputs) = (Values::from_elem(cursor.constant(Type::I32, node.immediate), 1), types());
    for operand in assembly.operands() {
        let argument = if operand.is_result { None } else { arguments.next() };
        let ty = argument.map(|value| cursor.ty(value)).or_else(|| outputs.next()).expect("the counts are verified");
        check(operand.place, ty)?;
        operands.push(match argument {
            None => cursor.constant(Type::I32, ty.bits().div_ceil(32).into()),
            Some(value) if operand.place == AssemblyPlace::Immediate => {
                let bits = cursor.reinterpret(value, Type::int(ty.bits()));
                cursor.cast(if ty.is_int() && ty != Type::I1 { Opcode::SExt } else { Opcode::ZExt }, bits, Type::I64)
            }
            Some(value) => convert(cursor, value, dwords(ty)),
        });
    }
    let run = cursor.emit(kind.into(), Type::I32, &operands);
    let mut parts = Values::new();
    for ((number, output), ty) in (0..).zip(assembly.operands()).filter(|(_, operand)| operand.is_result).zip(types()) {
        let read = if output.place.is_scalar() { Intrinsic::ScalarOutput } else { Intrinsic::VectorOutput };
        let number = cursor.constant(Type::I32, number);
        let registers = cursor.emit(read.into(), dwords(ty), &[run, number]);
        parts.push(convert(cursor, registers, ty));
    }
    Ok(if node.ty.is_aggregate() {
        Some(cursor.emit(Opcode::Compose, node.ty, &parts))
    } else {
        parts.first().copied()
    })
}

fn check(place: AssemblyPlace, ty: Type) -> Result<(), String> {
    let most_bits = if place == AssemblyPlace::Immediate { 64 } else { MAX_BITS };
    match place {
        AssemblyPlace::Unknown(text) => Err(format!("the constraint `{text}` is not supported")),
        _ if ty.is_aggregate() => Err("an aggregate as an operand of inline assembly is not supported".into()),
        // It could be a number or a lane mask.
        _ if ty.bits() > most_bits || ty == Type::I1 && place.is_scalar() => {
            Err(format!("an operand of type {ty:?} does not suit its constraint"))
        }
        _ => Ok(()),
    }
}

fn dwords(ty: Type) -> Type {
    if ty.bits() <= 32 { Type::I32 } else { Type::I32.vector(ty.bits().div_ceil(32)) }
}

/// Keeps the low bits, and adds zeros.
fn convert(cursor: &mut Cursor, mut value: Value, ty: Type) -> Value {
    if cursor.ty(value).bits() != ty.bits() {
        let bits = cursor.reinterpret(value, Type::int(cursor.ty(value).bits()));
        value = cursor.resize(bits, Type::int(ty.bits()));
    }
    cursor.reinterpret(value, ty)
}
