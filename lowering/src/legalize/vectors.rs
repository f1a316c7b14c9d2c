//! The operations that choose, move or fold the elements of vectors.

use super::instructions::Legalizer;
use super::pieces::{Piece, Pieces};
use super::{Term, Terms};
use gpuc_frontend::ir::{IntCondition::*, Node, Type, Value};
use std::iter::zip;

impl<'a> Legalizer<'a> {
    /// With one condition for all elements.
    pub fn select(&mut self, ty: Type, operands: &[Value]) -> Pieces {
        let condition = self.scalar(operands[0]);
        let arms = zip(self.registers(operands[1]), self.registers(operands[2]));
        self.pieces_in(&arms.map(|(x, y)| condition.select(x, y)).collect::<Terms>(), ty)
    }

    pub fn bitcast(&mut self, value: Value, to: Type) -> Pieces {
        let span = self.span(value);
        self.bits(&self.pieces[span], self.source[value].ty).elements(to)
    }

    pub fn shuffle(&mut self, operands: &[Value]) -> Pieces {
        let [first, second, mask] = [0, 1, 2].map(|index| self.span(operands[index]));
        let pick = |index: Piece| {
            let place = self
                .builder
                .term(index.value)
                .constant()
                .and_then(|index| first.clone().chain(second.clone()).nth(index as usize));
            place.map_or_else(|| self.builder.undefined(Type::I32).into(), |place| self.pieces[place])
        };
        self.pieces[mask].iter().copied().map(pick).collect()
    }

    pub fn reduce(&mut self, node: &Node, operands: &[Value]) -> Term<'a> {
        let pieces: Pieces = operands.iter().flat_map(|&operand| self.pieces_of(operand)).collect();
        let opcode = node.reduction();
        let terms = pieces.iter().map(|piece| piece.read(self.builder, node.ty));
        terms.reduce(|total, next| total.flagged(opcode, node.flags, next)).expect("a vector has an element")
    }

    pub fn extract_element(&mut self, vector: Value, index: Value) -> Piece {
        let (ty, span, index) = (self.source[vector].ty, self.span(vector), self.scalar(index).unsigned(Type::I32));
        let pieces = &self.pieces[span];
        if let Some(index) = index.constant() {
            return pieces.get(index as usize).copied().unwrap_or_else(|| self.builder.undefined(Type::I32).into());
        }
        let width = ty.element_bits();
        if !matches!(width, 8 | 16) {
            return choose(pieces.iter().map(|piece| piece.read(self.builder, ty.element())).collect(), index).into();
        }
        let dword = choose(self.registers_of(pieces, ty), index >> (32 / width).ilog2());
        (dword >> ((index * width) & 31)).into()
    }

    pub fn insert_element(&mut self, value: Value, operands: &[Value]) {
        let (ty, index) = (self.source[value].ty, self.scalar(operands[2]).unsigned(Type::I32));
        if let Some(index) = index.constant() {
            let element = self.pieces_of(operands[1]);
            return self.overwrite(value, operands[0], (index % u64::from(ty.length())) as usize, &element);
        }
        let (element, old) = (self.scalar(operands[1]), self.pieces_of(operands[0]));
        let builder = self.builder;
        let new =
            |(place, old): (u32, Piece)| index.icmp(Eq, place).select(element, old.read(builder, element.ty)).into();
        self.define(value, (0..).zip(old).map(new).collect::<Pieces>());
    }
}

/// A tree of selections with one level for each bit of the index.
fn choose<'a>(mut options: Terms<'a>, index: Term<'a>) -> Term<'a> {
    if options.len() <= 4 {
        return (1_u32..)
            .zip(&options[1..])
            .fold(options[0], |other, (place, &option)| index.icmp(Eq, place).select(option, other));
    }
    for bit in 0..options.len().next_power_of_two().ilog2() {
        let is_odd = (index & (1_u32 << bit)).icmp(Ne, 0);
        options = options.chunks(2).map(|pair| is_odd.select(pair[pair.len() - 1], pair[0])).collect();
    }
    options[0]
}
