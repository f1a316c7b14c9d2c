//! A 64-bit address as a pointer plus a sum of terms plus a constant.
//!
//! A narrow index is extended, so its arithmetic is taken apart only where a flag or a range shows that it does not
//! wrap. The sum then equals the address whenever that is not poison.

use super::is_word;
use super::loops::Shape;
use super::ranges::{Range, Ranges};
use crate::simplify::sign_extend;
use gpuc_frontend::ir::{Flags, Function, Opcode::*, Value};
use smallvec::SmallVec;

/// How many operations of one address are looked into.
const MOST_OPERATIONS: u32 = 40;

/// An integer, extended to 64 bits.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Extended {
    pub value: Value,
    pub is_signed: bool,
}

/// `variable * stride * factor`, where the stride is the same throughout the loop.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Term {
    pub variable: Extended,
    pub stride: Option<Extended>,
    pub factor: i64,
}

pub(super) type Terms = SmallVec<[Term; 6]>;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Sum {
    /// Sorted, and no two differ in their factor alone.
    pub terms: Terms,
    pub constant: i64,
}

impl Sum {
    pub fn push(&mut self, term: Term) {
        match self.terms.binary_search_by_key(&(term.variable, term.stride), |term| (term.variable, term.stride)) {
            Ok(place) => self.terms[place].factor = self.terms[place].factor.wrapping_add(term.factor),
            Err(place) => self.terms.insert(place, term),
        }
        self.terms.retain(|term| term.factor != 0);
    }
}

pub(super) struct Splitter<'a, 'r> {
    pub function: &'a Function,
    pub ranges: &'a mut Ranges<'r>,
    /// The loop in which the address is used.
    pub shape: Option<Shape<'a>>,
}

impl Splitter<'_, '_> {
    /// The pointer that an address starts from, and the bytes that it adds.
    pub fn address(&mut self, mut pointer: Value) -> (Value, Sum) {
        let (mut sum, mut fuel) = (Sum::default(), MOST_OPERATIONS);
        while let (Offset, &[base, index], 1..) = (self.function[pointer].opcode, self.function.operands(pointer), fuel)
            && is_word(self.function[index].ty)
        {
            let (variable, factor) =
                (Extended { value: index, is_signed: true }, self.function[pointer].immediate as i64);
            fuel -= 1;
            self.split(&mut sum, Term { variable, stride: None, factor }, &mut fuel);
            pointer = base;
        }
        (pointer, sum)
    }

    /// Adds a term, with another value in the place of its variable.
    pub fn add_with(&mut self, sum: &mut Sum, term: Term, value: Value) {
        self.split(sum, Term { variable: Extended { value, ..term.variable }, ..term }, &mut { MOST_OPERATIONS });
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        self.shape.is_none_or(|shape| !shape.defines(self.function, value))
    }

    pub fn range(&mut self, term: Term) -> Range {
        let mut of = |Extended { value, is_signed }| {
            let range = self.ranges.of(self.function, value);
            if is_signed { range } else { range.as_unsigned(self.function[value].ty.bits()) }
        };
        of(term.variable).times(term.stride.map_or(Range::only(1), of)).times(Range::only(term.factor.into()))
    }

    fn split(&mut self, sum: &mut Sum, term: Term, fuel: &mut u32) {
        let (function, Extended { value, is_signed }) = (self.function, self.normal(term.variable));
        let (node, operands) = (&function[value], function.operands(value));
        let number = |value: Value, is_signed: bool| {
            let bits = function.constant_bits(value)?;
            Some(if is_signed { sign_extend(bits, function[value].ty.bits()) } else { bits as i64 })
        };
        if let Some(number) = number(value, is_signed) {
            let factor = term.factor.wrapping_mul(number);
            return match term.stride {
                Some(variable) => sum.push(Term { variable, stride: None, factor }),
                None => sum.constant = sum.constant.wrapping_add(factor),
            };
        }
        let whole = Term { variable: Extended { value, is_signed }, ..term };
        let Some(is_signed) = self.extension_of_operands(whole.variable).filter(|_| *fuel > 0) else {
            return sum.push(whole);
        };
        *fuel -= 1;
        let operand = |index: usize| Extended { value: operands[index], is_signed };
        let part =
            |index: usize, by: i64| Term { variable: operand(index), factor: term.factor.wrapping_mul(by), ..term };
        let parts: &[Term] = match (node.opcode, operands.get(1).and_then(|&last| number(last, is_signed))) {
            (Add | Or, _) => &[part(0, 1), part(1, 1)],
            (Sub, _) => &[part(0, 1), part(1, -1)],
            (SExt | ZExt, _) => &[part(0, 1)],
            (Mul, Some(factor)) => &[part(0, factor)],
            (Shl, Some(amount)) if (0..node.ty.bits().into()).contains(&amount) => &[part(0, 1 << amount)],
            (Mul, None)
                if term.stride.is_none() && self.is_invariant(operands[0]) != self.is_invariant(operands[1]) =>
            {
                let stride = usize::from(self.is_invariant(operands[1]));
                &[Term { stride: Some(self.normal(operand(stride))), ..part(1 - stride, 1) }]
            }
            _ => return sum.push(whole),
        };
        parts.iter().for_each(|&part| self.split(sum, part, fuel));
    }

    /// Where both extensions give the same, the signed one is used.
    fn normal(&mut self, Extended { value, is_signed }: Extended) -> Extended {
        let is_signed =
            is_signed || self.function[value].ty.bits() == 64 || self.ranges.of(self.function, value).low >= 0;
        Extended { value, is_signed }
    }

    /// Whether the operands are to be sign-extended, if the extended value is the same operation on extended operands.
    fn extension_of_operands(&mut self, Extended { value, is_signed }: Extended) -> Option<bool> {
        let (function, node) = (self.function, &self.function[value]);
        match node.opcode {
            ZExt => Some(node.flags.contains(Flags::NON_NEGATIVE)),
            SExt => is_signed.then_some(true),
            Or => node.flags.contains(Flags::DISJOINT).then_some(is_signed),
            Add | Sub | Mul | Shl if is_signed => {
                let is_exact = node.ty.bits() == 64 || node.flags.contains(Flags::NO_SIGNED_WRAP);
                (is_exact || self.ranges.never_wraps(function, value)).then_some(true)
            }
            Add | Sub | Mul | Shl => node.flags.contains(Flags::NO_UNSIGNED_WRAP).then_some(false),
            _ => None,
        }
    }
}
