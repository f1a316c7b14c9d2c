//! The operations that compute a value from one thread's operands, element by element.

mod atomic;
mod conversion;
mod float;
mod format;
mod hardware_float;
mod hardware_integer;
mod integer;
mod matrix;
mod small_float;
mod wide;

pub use atomic::atomic;
pub use matrix::matrix;

use super::program::Slot;
use super::wave::Frame;
use super::word::{self, Word};
use super::{Approximation, ErrorKind};
use crate::ir::{Aggregates, Denormals, Flags, FloatMode, Intrinsic, Opcode, PackedConversion, Type, Value};
use smallvec::SmallVec;

/// The float mode.
#[derive(Clone, Copy, Default)]
pub struct Mode {
    pub f32_denormals: Denormals,
    pub other_denormals: Denormals,
    pub saturates: bool,
    pub approximation: Approximation,
    pub ocp_fp8: bool,
}

impl Mode {
    /// Does what `s.setreg` does.
    pub fn set(&mut self, field: u64, value: u64) -> Result<(), ErrorKind> {
        let (written, set) = FloatMode::written_by(field, value);
        if set.intersects(FloatMode::ROUNDING) {
            return Err(ErrorKind::Unsupported("a rounding mode other than to nearest"));
        }
        let bit = |bit, old: bool| if written.contains(bit) { set.contains(bit) } else { old };
        let denormals = |old: Denormals, operands, results| {
            Denormals::new(!bit(operands, !old.flushes_operands()), !bit(results, !old.flushes_results()))
        };
        self.f32_denormals = denormals(self.f32_denormals, FloatMode::KEEPS_F32_OPERANDS, FloatMode::KEEPS_F32_RESULTS);
        self.other_denormals =
            denormals(self.other_denormals, FloatMode::KEEPS_OTHER_OPERANDS, FloatMode::KEEPS_OTHER_RESULTS);
        self.saturates = bit(FloatMode::SATURATES, self.saturates);
        Ok(())
    }
}

/// An instruction as it applies to one element.
#[derive(Clone, Copy)]
pub struct Operation {
    pub opcode: Opcode,
    flags: Flags,
    immediate: u64,
    /// Which field of a structure is wanted, and its type.
    field: u64,
    result: Type,
    /// The types of the first and of the last operand.
    first: Type,
    last: Type,
    /// The widths of the result and of the first operand.
    result_bits: u32,
    first_bits: u32,
    mode: Mode,
}

/// Computes an instruction for the running threads.
pub fn run(
    aggregates: &Aggregates,
    frame: &mut Frame,
    instruction: Value,
    mode: Mode,
    result: &mut Vec<Word>,
) -> Result<(), ErrorKind> {
    let (function, slots) = (frame.program.function, &frame.program.slots);
    let (node, operands) = (&function[instruction], function.operands(instruction));
    let (first, last) = (frame.ty(operands[0]), frame.ty(operands[operands.len() - 1]));
    let operation = |field: u64, ty: Type| Operation {
        flags: node.flags,
        immediate: node.immediate,
        field,
        ..Operation::new(node.opcode, ty.element(), first.element(), last.element(), mode)
    };
    let sources: SmallVec<[Slot; 6]> = operands.iter().map(|&operand| slots[operand]).collect();
    let conversion =
        if let Opcode::Intrinsic(intrinsic) = node.opcode { PackedConversion::of(intrinsic) } else { None };
    let is_elementwise = node.opcode != Opcode::Reduce && conversion.is_none();
    if is_elementwise && slots[instruction].length == 1 && sources.iter().all(|slot| slot.length == 1) {
        return run_on_scalars(&operation(0, node.ty), frame, &sources, slots[instruction]);
    }
    for lane in frame.group {
        let values: SmallVec<[_; 6]> =
            operands.iter().map(|&value| (frame.ty(value), frame.get(value, lane))).collect();
        result.clear();
        match node.opcode {
            Opcode::Reduce => reduce(Operation::binary(node.reduction(), node.ty, mode), &values, result)?,
            _ if let Some(conversion) = conversion => {
                conversion::convert(aggregates, conversion, &values, (node.ty, mode), result)
            }
            _ if node.ty.is_aggregate() => {
                for (field, (ty, _)) in (0..).map_while(|field| Some((field, aggregates.field(node.ty, field)?))) {
                    operation(field, ty).apply_to_each(ty.length(), &values, result)?;
                }
            }
            Opcode::Intrinsic(Intrinsic::MqsadU32U8) => hardware_integer::quad_differences(&values, result),
            Opcode::Intrinsic(_) => operation(0, node.ty).apply_to_packed(node.ty, &values, result)?,
            _ => operation(0, node.ty).apply_to_each(node.ty.length(), &values, result)?,
        }
        drop(values);
        frame.set(instruction, lane, result);
    }
    Ok(())
}

/// The common case, which needs no buffers.
fn run_on_scalars(operation: &Operation, frame: &mut Frame, sources: &[Slot], result: Slot) -> Result<(), ErrorKind> {
    let mut operands = [Word::default(); 6];
    let operands = &mut operands[..sources.len()];
    for lane in frame.group {
        for (operand, source) in operands.iter_mut().zip(sources) {
            *operand = frame.words[source.first(lane)];
        }
        frame.words[result.first(lane)] = operation.apply(operands)?;
    }
    Ok(())
}

fn reduce(operation: Operation, operands: &[(Type, &[Word])], result: &mut Vec<Word>) -> Result<(), ErrorKind> {
    let ty = operation.result;
    let mut elements = operands.iter().flat_map(|(_, words)| words.chunks(word::element_words(ty)));
    result.extend(elements.next().expect("a vector has an element"));
    elements.try_for_each(|element| {
        let total: SmallVec<[Word; 2]> = result.drain(..).collect();
        operation.apply_to_each(1, &[(ty, &total), (ty, element)], result)
    })
}

impl Operation {
    fn new(opcode: Opcode, result: Type, first: Type, last: Type, mode: Mode) -> Self {
        let (result_bits, first_bits) = (result.bits(), first.bits());
        Self {
            opcode,
            flags: Flags::empty(),
            immediate: 0,
            field: 0,
            result,
            first,
            last,
            result_bits,
            first_bits,
            mode,
        }
    }

    /// An operation whose operands and result have one type.
    pub fn binary(opcode: Opcode, ty: Type, mode: Mode) -> Self {
        Self::new(opcode, ty, ty, ty, mode)
    }

    /// For scalars of up to 64 bits.
    #[inline]
    pub fn apply(&self, operands: &[Word]) -> Result<Word, ErrorKind> {
        let has_floats = self.first.is_float() || self.result.is_float();
        let word = match self.opcode {
            Opcode::Intrinsic(intrinsic) => match hardware_integer::apply(intrinsic, operands) {
                Some(word) => word,
                None => hardware_float::apply(self, intrinsic, operands)?,
            },
            _ if has_floats => float::apply(self, operands)?,
            _ => integer::apply(self, operands)?,
        };
        Ok(word.cut(self.result_bits))
    }

    /// A scalar operand serves every element.
    fn apply_to_each(
        &self,
        length: u32,
        operands: &[(Type, &[Word])],
        result: &mut Vec<Word>,
    ) -> Result<(), ErrorKind> {
        let is_wide = self.result_bits.max(self.first_bits).max(self.last.bits()) > 64;
        for index in 0..length as usize {
            let elements = operands.iter().map(|&(ty, words)| {
                let count = word::element_words(ty);
                if ty.is_vector() { &words[index * count..][..count] } else { words }
            });
            if is_wide {
                wide::apply(self, &elements.collect::<Vec<_>>(), result)?;
            } else {
                result.push(self.apply(&elements.map(|words| words[0]).collect::<SmallVec<[Word; 6]>>())?);
            }
        }
        Ok(())
    }

    /// The hardware sees a short vector as the bits of a register.
    fn apply_to_packed(&self, ty: Type, operands: &[(Type, &[Word])], result: &mut Vec<Word>) -> Result<(), ErrorKind> {
        if operands.iter().any(|(ty, _)| ty.bits() > 64) {
            return Err(ErrorKind::Unsupported("an intrinsic of so wide a type"));
        }
        let packed = operands.iter().map(|(ty, words)| {
            let append = |high: Word, &low: &Word| high.combine(low, |high, low| high << ty.element_bits() | low);
            words.iter().rev().copied().reduce(|high, low| append(high, &low)).unwrap_or_default()
        });
        let whole = Self { result_bits: ty.bits(), ..*self }.apply(&packed.collect::<SmallVec<[Word; 6]>>())?;
        let element = |index| whole.rearrange(|bits| bits >> (index * self.result_bits)).cut(self.result_bits);
        result.extend((0..ty.length()).map(element));
        Ok(())
    }
}
