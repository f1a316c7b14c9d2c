//! The operations that only move a thread's bits about.

use super::Bytes;
use super::wave::Frame;
use super::word::{self, Word};
use crate::ir::{Aggregate, Aggregates, Intrinsic, Opcode, Type, Value};
use std::ops::Range;

pub fn handles(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(
        opcode,
        Select | Freeze | Opaque | Bitcast | Compose | Shuffle | Intrinsic(self::Intrinsic::MakeBufferResource)
    ) || matches!(opcode, ExtractElement | InsertElement | ExtractField | InsertField)
}

pub fn run(
    aggregates: &Aggregates,
    frame: &Frame,
    instruction: Value,
    lane: usize,
    image: &mut Bytes,
    result: &mut Vec<Word>,
) {
    let function = frame.program.function;
    let (node, operands) = (&function[instruction], function.operands(instruction));
    let (first, first_type) = (frame.get(operands[0], lane), frame.ty(operands[0]));
    let operand = |index: usize| frame.get(operands[index], lane);
    match node.opcode {
        Opcode::Select => select(first, operand(1), operand(2), result),
        Opcode::Freeze => result.extend(first.iter().map(|word| Word::new(word.bits))),
        Opcode::Opaque | Opcode::Compose => (0..operands.len()).for_each(|part| result.extend(operand(part))),
        Opcode::Bitcast if first.len() == 1 && frame.program.slots[instruction].length == 1 => result.push(first[0]),
        Opcode::Bitcast => {
            word::pack(aggregates, first_type, first, image);
            word::unpack(aggregates, node.ty, image, 0, result);
        }
        Opcode::ExtractElement => match element_range(first_type, operand(1)) {
            Some(range) => result.extend(&first[range]),
            None => word::push_undefined(aggregates, node.ty, result),
        },
        Opcode::InsertElement => match element_range(first_type, operand(2)) {
            Some(range) => replace(first, range, operand(1), result),
            None => word::push_undefined(aggregates, node.ty, result),
        },
        Opcode::Shuffle => {
            let length = u64::from(first_type.length());
            for index in operand(2) {
                let source = index.known().filter(|&index| index < 2 * length);
                match source.map(|index| (operand((index / length) as usize), (index % length) as usize)) {
                    Some((words, index)) => result.extend(&words[words_of_element(first_type, index)]),
                    None => word::push_undefined(aggregates, node.ty.element(), result),
                }
            }
        }
        Opcode::ExtractField => result.extend(&first[field_range(aggregates, first_type, node.immediate as usize)]),
        Opcode::InsertField => {
            replace(first, field_range(aggregates, first_type, node.immediate as usize), operand(1), result);
        }
        Opcode::Intrinsic(Intrinsic::MakeBufferResource) => {
            result.push(first[0].cut(48).combine(operand(1)[0], |base, stride| base | stride << 48));
            result.push(operand(2)[0].cut(32).combine(operand(3)[0], |records, flags| records | flags << 32));
        }
        opcode => unreachable!("`handles` does not list {opcode:?}"),
    }
}

/// There is one condition for all words, or one for each element.
fn select(conditions: &[Word], if_true: &[Word], if_false: &[Word], result: &mut Vec<Word>) {
    let each = if_true.len() / conditions.len();
    let pairs = if_true.iter().zip(if_false).enumerate();
    result.extend(pairs.map(|(index, (&if_true, &if_false))| match conditions[index / each].known() {
        Some(0) => if_false,
        Some(_) => if_true,
        None => if_true.either(if_false),
    }));
}

fn replace(whole: &[Word], range: Range<usize>, part: &[Word], result: &mut Vec<Word>) {
    result.extend(whole);
    result[range].copy_from_slice(part);
}

fn element_range(vector: Type, index: &[Word]) -> Option<Range<usize>> {
    let fits = |&low: &u64| low < vector.length().into() && index[1..].iter().all(|limb| limb.known() == Some(0));
    index[0].known().filter(fits).map(|index| words_of_element(vector, index as usize))
}

fn words_of_element(vector: Type, index: usize) -> Range<usize> {
    index * word::element_words(vector)..(index + 1) * word::element_words(vector)
}

fn field_range(aggregates: &Aggregates, ty: Type, index: usize) -> Range<usize> {
    let count = |&ty: &Type| word::word_count(aggregates, ty);
    let (start, length) = match aggregates.get(ty).expect("a field is part of an aggregate") {
        Aggregate::Array { element, .. } => (index * count(element), count(element)),
        Aggregate::Struct { fields, .. } => (fields[..index].iter().map(count).sum(), count(&fields[index])),
    };
    start..start + length
}
