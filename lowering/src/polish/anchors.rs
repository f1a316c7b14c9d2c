//! Addresses an access from an earlier one whose 32-bit index differs from its own by a constant.
//!
//! `base + sext(i + 1) * 4` is not always `base + sext(i) * 4 + 4`, since the sum may wrap. It is if neither index
//! wraps, or if the constants differ only in bits that are zero in `i`, as they do in an unrolled loop. The later
//! access then needs no arithmetic, and the two can be merged. With 32-bit pointers it always is.

use crate::edit::{Cursor, IncomingEdges, split_address};
use crate::simplify::PAGE;
use gpuc_buffers::Buffer;
use gpuc_frontend::ir::{Block, Flags, Function, Node, Opcode, Type, Value};
use smallvec::SmallVec;

/// How many forms of earlier addresses are remembered.
const MOST_ANCHORS: usize = 12;
/// How many operations deep an index is looked into.
const DEPTH: u32 = 4;
/// Factors stay below this, so that no sum of products overflows.
const MOST_FACTOR: i64 = 1 << 24;
/// The distance that a memory instruction can be expected to hold.
const MOST_BYTES: i64 = PAGE - 1;
/// Only so many of a block's parameters are searched, to bound the cost.
const MOST_PARAMETERS: usize = 512;

/// Tells whether an address changed.
pub(super) fn anchor_addresses(function: &mut Function) -> bool {
    let mut changed = false;
    let incoming = &IncomingEdges::compute(function);
    let (mut anchors, mut moves) = (Buffer::new(), Buffer::new());
    for block in function.blocks() {
        anchors.clear();
        for &access in function.instructions(block) {
            if matches!(function[access].opcode, Opcode::Load | Opcode::Store) {
                moves.extend(find_anchor(function, incoming, &mut anchors, access));
            }
        }
        changed |= !moves.is_empty();
        apply(function, block, &mut moves);
    }
    changed
}

/// An access with its new address: an anchor and so many bytes.
type Move = (Value, Value, i64);

fn find_anchor(
    function: &Function,
    incoming: &IncomingEdges,
    anchors: &mut Buffer<Indexed>,
    access: Value,
) -> Option<Move> {
    let (pointer, offset) = split_address(function, function.operands(access)[0]);
    if anchors.iter().any(|anchor| anchor.pointer == pointer) {
        return None;
    }
    let deep = Indexed::of(function, pointer, Wrapping::LookThrough)?;
    let shallow = if deep.exact { None } else { Indexed::of(function, pointer, Wrapping::StopAt) };
    let forms = [Some(deep), shallow];
    for own in forms.iter().flatten() {
        if let Some(anchor) = anchors.iter().rfind(|anchor| anchor.variable == own.variable)
            && let Some(bytes) =
                own.bytes_after(anchor, function, incoming).and_then(|bytes| bytes.checked_add(offset.into()))
            && (-MOST_BYTES..=MOST_BYTES).contains(&bytes)
        {
            return Some((access, anchor.pointer, bytes));
        }
    }
    anchors.extend(forms.into_iter().flatten());
    let excess = anchors.len().saturating_sub(MOST_ANCHORS);
    anchors.drain(..excess);
    None
}

fn apply(function: &mut Function, block: Block, moves: &mut Buffer<Move>) {
    if moves.is_empty() {
        return;
    }
    let mut cursor = Cursor::new(function, block);
    let mut moves = moves.drain(..).peekable();
    for instruction in cursor.function.take_instructions(block) {
        if let Some((_, anchor, bytes)) = moves.next_if(|&(access, ..)| access == instruction) {
            cursor.position = cursor.function[instruction].position;
            let bytes = cursor.constant(Type::int(cursor.ty(anchor).bits()), bytes as u64);
            let address =
                cursor.append(Node::new(Opcode::Offset, cursor.ty(anchor)).with_immediate(1), &[anchor, bytes]);
            cursor.function.operands_mut(instruction)[0] = address;
        }
        cursor.keep(instruction);
    }
}

/// A pointer of the form `base + extension(terms + constant) * scale`.
struct Indexed {
    pointer: Value,
    variable: Variable,
    constant: i64,
    /// No step of the index wraps, or the pointer wraps with it.
    exact: bool,
}

#[derive(PartialEq)]
struct Variable {
    base: Value,
    is_signed: bool,
    scale: i64,
    /// Each with its factor.
    terms: SmallVec<[(Value, i64); 4]>,
}

/// What to do at a step of an index that may wrap.
#[derive(Clone, Copy, PartialEq)]
enum Wrapping {
    LookThrough,
    StopAt,
}

impl Indexed {
    fn of(function: &Function, pointer: Value, wrapping: Wrapping) -> Option<Self> {
        let (Opcode::Offset, &[base, bytes]) = (function[pointer].opcode, function.operands(pointer)) else {
            return None;
        };
        let is_narrow = function[bytes].ty == Type::I32;
        let (index, is_signed, scale) = if is_narrow {
            (bytes, true, 1)
        } else {
            let (extended, scale) = scaled(function, bytes).unwrap_or((bytes, 1));
            let node = &function[extended];
            let is_signed = node.opcode == Opcode::SExt || node.flags.contains(Flags::NON_NEGATIVE);
            (
                matches!(node.opcode, Opcode::SExt | Opcode::ZExt).then(|| function.operands(extended)[0])?,
                is_signed,
                scale,
            )
        };
        if function[index].ty != Type::I32 {
            return None;
        }
        let variable = Variable { base, is_signed, scale, terms: SmallVec::new() };
        let mut indexed = Self { pointer, variable, constant: 0, exact: true };
        indexed.add(function, index, 1, DEPTH, wrapping);
        indexed.variable.terms.sort_unstable();
        indexed.exact |= is_narrow;
        Some(indexed)
    }

    fn add(&mut self, function: &Function, value: Value, factor: i64, depth: u32, wrapping: Wrapping) {
        let (node, operands, is_signed) = (&function[value], function.operands(value), self.variable.is_signed);
        if node.opcode == Opcode::Constant {
            self.constant += factor * if is_signed { i64::from(node.immediate as i32) } else { node.immediate as i64 };
            return;
        }
        let is_disjoint = node.opcode == Opcode::Or && node.flags.contains(Flags::DISJOINT);
        let exact =
            is_disjoint || node.flags.contains(if is_signed { Flags::NO_SIGNED_WRAP } else { Flags::NO_UNSIGNED_WRAP });
        let parts: &[(Value, i64)] = match (node.opcode, scaled(function, value)) {
            _ if depth == 0 || !exact && wrapping == Wrapping::StopAt => &[],
            (Opcode::Sub, _) => &[(operands[0], factor), (operands[1], -factor)],
            (opcode, _) if opcode == Opcode::Add || is_disjoint => &[(operands[0], factor), (operands[1], factor)],
            (_, Some((unscaled, by))) if factor.abs() * by < MOST_FACTOR => &[(unscaled, factor * by)],
            _ => &[],
        };
        if parts.is_empty() {
            return self.variable.terms.push((value, factor));
        }
        self.exact &= exact;
        parts.iter().for_each(|&(part, factor)| self.add(function, part, factor, depth - 1, wrapping));
    }

    /// The distance from a pointer that has the same variable part, if it is the same for all values of that.
    fn bytes_after(&self, anchor: &Self, function: &Function, incoming: &IncomingEdges) -> Option<i64> {
        let mut elements = self.constant - anchor.constant;
        if !(self.exact && anchor.exact) {
            let zeros = |&(term, factor): &(Value, i64)| {
                trailing_zeros(function, incoming, term, DEPTH) + factor.trailing_zeros()
            };
            let zeros = self.variable.terms.iter().map(zeros).min()?;
            if (self.constant ^ anchor.constant) as u32 >> zeros.min(31) != 0 {
                return None;
            }
            elements = i64::from(elements as i32);
        }
        elements.checked_mul(self.variable.scale)
    }
}

/// A value as another times a small positive constant.
fn scaled(function: &Function, value: Value) -> Option<(Value, i64)> {
    let &[unscaled, constant] = function.operands(value) else { return None };
    let factor = match function[value].opcode {
        Opcode::Shl => 1_u64.checked_shl(function.constant_bits(constant)?.try_into().ok()?)?,
        Opcode::Mul => function.constant_bits(constant)?,
        _ => return None,
    };
    (factor < MOST_FACTOR as u64).then_some((unscaled, factor as i64))
}

/// How many low bits of a value are surely zero. A loop's counter has those of its start and its step.
fn trailing_zeros(function: &Function, incoming: &IncomingEdges, value: Value, depth: u32) -> u32 {
    let (node, operands) = (&function[value], function.operands(value));
    let zeros = |value: Value| trailing_zeros(function, incoming, value, depth - 1);
    match node.opcode {
        Opcode::Constant => node.immediate.trailing_zeros(),
        _ if depth == 0 => 0,
        Opcode::Shl => zeros(operands[0]) + function.constant_bits(operands[1]).map_or(0, |bits| bits as u32 % 32),
        Opcode::Mul => zeros(operands[0]) + zeros(operands[1]),
        Opcode::And => zeros(operands[0]).max(zeros(operands[1])),
        Opcode::Add | Opcode::Sub | Opcode::Or | Opcode::Xor => zeros(operands[0]).min(zeros(operands[1])),
        Opcode::Parameter => {
            let step = |argument: Value| match *function.operands(argument) {
                [counter, step] if function[argument].opcode == Opcode::Add && counter == value => step,
                _ => argument,
            };
            two_arguments(function, incoming, value)
                .map_or(0, |[first, second]| zeros(step(first)).min(zeros(step(second))))
        }
        _ => 0,
    }
}

/// The arguments of a parameter that has two.
fn two_arguments(function: &Function, incoming: &IncomingEdges, parameter: Value) -> Option<[Value; 2]> {
    let block = function.block_of(parameter)?;
    let edges: [_; 2] = incoming.of(block).try_into().ok()?;
    let index = function.parameters(block).iter().take(MOST_PARAMETERS).position(|&other| other == parameter)?;
    Some(edges.map(|(_, edge)| function.edge_arguments(edge)[index]))
}
