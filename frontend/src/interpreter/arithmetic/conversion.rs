//! The conversions with a scale or with stochastic rounding, for one thread.

use super::Mode;
use super::format::Format;
use super::hardware_integer::next_random;
use super::small_float::SmallFloat;
use crate::interpreter::Bytes;
use crate::interpreter::word::{self, Word};
use crate::ir::{Aggregates, MatrixElement, PackedConversion, Type};

/// The number that eight bits of exponent stand for.
pub fn scale(exponent: u64) -> f64 {
    if exponent == 255 { f64::NAN } else { libm::scalbn(1.0, exponent as i32 - 127) }
}

pub fn convert(
    aggregates: &Aggregates,
    conversion: PackedConversion,
    operands: &[(Type, &[Word])],
    (ty, mode): (Type, Mode),
    result: &mut Vec<Word>,
) {
    let PackedConversion { from, to, count, sources, .. } = conversion;
    let (inputs, count, mut image) = (conversion.inputs(), count as usize, Bytes::default());
    let mut items = |operand: usize, element: MatrixElement| {
        let ((ty, words), mut items) = (operands[operand], Vec::new());
        word::pack(aggregates, ty, words, &mut image);
        word::unpack(aggregates, Type::int(element.bits()).vector(ty.bits() / element.bits()), &image, 0, &mut items);
        items
    };
    let scalar = |operand: usize| operands[operand].1[0];
    let part = |operand: usize, bits: u32| scalar(operand).bits as usize % (32 / bits as usize) * count;
    let given: Vec<_> = (0..sources).map(|source| items(inputs.start + source, from)).collect();
    let first_given = conversion.source_part().map_or(0, |bits| part(inputs.end, bits));
    let (mut made, first_made) = match conversion.replaces_part() {
        true => (items(0, to), part(operands.len() - 1, conversion.result_bits())),
        false => (vec![Word::UNDEFINED; count], 0),
    };
    let exponent =
        if conversion.is_scaled { scalar(inputs.end - 1).rearrange(|bits| bits >> 23) } else { Word::new(127) };
    let mut noise = conversion.is_stochastic.then(|| scalar(inputs.start + sources).known().map(|bits| bits as u32));
    for index in 0..count {
        let source = given[index % sources][first_given + index / sources];
        let converted = exponent.cut(8).known().zip(decode(from, source, mode)).and_then(|(exponent, value)| {
            let value = if to.bits() < from.bits() { value / scale(exponent) } else { value * scale(exponent) };
            encode(to, value, if let Some(noise) = noise { Some(noise?) } else { None }, mode)
        });
        made[first_made + index] = converted.unwrap_or(Word::UNDEFINED).cut(to.bits());
        noise = noise.map(|noise| noise.map(next_random));
    }
    word::pack(aggregates, Type::int(to.bits()).vector(made.len() as u32), &made, &mut image);
    word::unpack(aggregates, ty, &image, 0, result);
}

fn decode(element: MatrixElement, word: Word, mode: Mode) -> Option<f64> {
    match SmallFloat::of(element, true) {
        Some(small) => word.known().map(|bits| small.decode(bits)),
        None => Format::F32.read(word, mode.f32_denormals.flushes_operands()),
    }
}

fn encode(element: MatrixElement, value: f64, noise: Option<u32>, mode: Mode) -> Option<Word> {
    // An infinity stays one in `f16`.
    let saturates = mode.saturates && (element.bits() == 8 || element == MatrixElement::F16 && value.is_finite());
    match SmallFloat::of(element, true) {
        Some(small) => small.encode(value, noise, saturates).map(Word::new),
        None => Some(Format::F32.write(value, mode.f32_denormals.flushes_results())),
    }
}
