//! Operations on vectors, as operations on their elements or on pairs of them.

use super::instructions::Legalizer;
use super::legal::is_scalar;
use super::pieces::{Piece, Pieces, spread};
use super::usage::Usage;
use super::{Term, Terms};
use crate::simplify::{container, dword_count};
use cranelift_entity::EntityRef;
use gpuc_frontend::ir::{IntCondition::*, Node, Opcode, Opcode::*, Type, Value};
use smallvec::SmallVec;
use std::iter::zip;

impl<'a> Legalizer<'a> {
    pub fn elementwise(&mut self, node: &Node, operands: &[Value], usage: Usage) -> Pieces {
        if node.ty.is_aggregate() {
            let [first, second] = [0, 1].map(|index| self.field_type(node.ty, index));
            let arithmetic = match node.opcode {
                UAddOverflow | SAddOverflow => Add,
                USubOverflow | SSubOverflow => Sub,
                UMulOverflow | SMulOverflow => Mul,
                other => other,
            };
            let results = [Node::new(arithmetic, first), Node::new(node.opcode, second)];
            return results.iter().flat_map(|node| self.elementwise(node, operands, usage)).collect();
        }
        let mut spans = [(0, Type::VOID); 3];
        for (span, &operand) in zip(&mut spans, operands) {
            *span = (self.span(operand).start, self.source[operand].ty);
        }
        let (spans, element) = (&spans[..operands.len()], node.ty.element());
        let packs = match node.opcode {
            FAdd | FSub | FMul | Fma => self.rules.packs(element),
            FNeg | MinNum | MaxNum | Canonicalize => element == Type::F16 && self.rules.packs(element),
            _ => false,
        };
        let (mut result, length) = (Pieces::new(), node.ty.length() as usize);
        while result.len() < length {
            let at = result.len();
            let pieces = |(start, ty): (usize, Type)| &self.pieces[if ty.is_vector() { start + at } else { start }..];
            let is_pair =
                |&span: &(usize, Type)| !pieces(span)[..2].iter().any(|piece| piece.is_undefined(self.builder));
            let is_splat = |&span: &(usize, Type)| pieces(span)[0] == pieces(span)[1];
            if !usage.reads(at) {
                result.push(self.builder.undefined(Type::I32).into());
            } else if packs
                && at % 2 == 0
                && at + 2 <= length
                && usage.reads(at + 1)
                && spans.iter().all(is_pair)
                && !spans.iter().all(is_splat)
                && !zip(spans, operands).any(|(&span, &operand)| self.needs_copies(&pieces(span)[..2], operand))
            {
                let ty = element.vector(2);
                result.extend(spread(self.apply(node, ty, spans, |span| self.pair(&pieces(span)[..2], ty)), ty));
            } else {
                result.push(
                    self.apply(node, element, spans, |span| pieces(span)[0].read(self.builder, span.1.element()))
                        .into(),
                );
            }
        }
        result
    }

    /// An operation of up to three operands, with another type.
    #[inline]
    fn apply<T: Copy>(&self, node: &Node, ty: Type, operands: &[T], read: impl Fn(T) -> Term<'a>) -> Term<'a> {
        let mut node = *node;
        node.ty = ty;
        match *operands {
            [x] => self.builder.build(node, &[read(x)]),
            [x, y] => self.builder.build(node, &[read(x), read(y)]),
            _ => self.builder.build(node, &[read(operands[0]), read(operands[1]), read(operands[2])]),
        }
    }

    /// Whether bringing two `f32` into neighbouring registers, for this one use, would cost what packing saves.
    fn needs_copies(&self, pair: &[Piece], operand: Value) -> bool {
        let home =
            |piece: &Piece| self.builder.term(piece.value).ty.is_vector().then_some((piece.value, piece.offset / 64));
        self.source[operand].ty.element() == Type::F32
            && self.usage[operand.index()].count == 1
            && home(&pair[0]) != home(&pair[1])
    }

    /// Two negated elements are one negated pair, which a packed operation takes for free.
    fn pair(&self, pieces: &[Piece], ty: Type) -> Term<'a> {
        let positive =
            |piece: Piece| Some(self.builder.term(piece.value)).filter(|term| term.ty == ty.element())?.made_by(FNeg);
        match (positive(pieces[0]), positive(pieces[1])) {
            (Some(low), Some(high)) => -self.builder.compose(ty, &[low, high]),
            _ if pieces[0].value == pieces[1].value && pieces[0].offset < pieces[1].offset => self.whole(pieces, ty),
            _ => self.builder.compose(ty, &[0, 1].map(|index| pieces[index].read(self.builder, ty.element()))),
        }
    }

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
        let opcode = Opcode::from_immediate(node.immediate);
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

/// The form in which any value passes along an edge or through a selection: a scalar for each element that fills one,
/// else dwords.
impl<'a> Legalizer<'a> {
    pub fn registers(&mut self, value: Value) -> Terms<'a> {
        let (mut start, mut terms) = (self.span(value).start, Terms::new());
        for (leaf, _) in self.leaves(self.source[value].ty) {
            terms.extend(self.registers_of(&self.pieces[start..][..leaf.length() as usize], leaf));
            start += leaf.length() as usize;
        }
        terms
    }

    fn registers_of(&self, pieces: &[Piece], ty: Type) -> Terms<'a> {
        if !travels_as_dwords(ty) {
            return pieces.iter().map(|piece| piece.read(self.builder, ty.element()).held()).collect();
        }
        let bits = self.bits(pieces, ty);
        (0..ty.bits()).step_by(32).map(|start| bits.dword(start, (ty.bits() - start).min(32))).collect()
    }

    pub fn register_types(&self, ty: Type) -> SmallVec<[Type; 8]> {
        let types = |&(leaf, _): &(Type, u64)| match travels_as_dwords(leaf) {
            true => std::iter::repeat_n(Type::I32, dword_count(leaf) as usize),
            false => std::iter::repeat_n(container(leaf.element()), leaf.length() as usize),
        };
        self.leaves(ty).iter().flat_map(types).collect()
    }

    /// The opposite of [`Self::registers`].
    pub fn pieces_in(&self, registers: &[Term<'a>], ty: Type) -> Pieces {
        let (mut registers, mut pieces) = (registers.iter().map(|&term| Piece::from(term)), Pieces::new());
        for (leaf, _) in self.leaves(ty) {
            if !travels_as_dwords(leaf) {
                pieces.extend(registers.by_ref().take(leaf.length() as usize));
                continue;
            }
            let dwords: Pieces = registers.by_ref().take(dword_count(leaf) as usize).collect();
            pieces.extend(self.bits(&dwords, Type::I32).elements(leaf));
        }
        pieces
    }
}

fn travels_as_dwords(ty: Type) -> bool {
    ty.is_vector() && matches!(ty.element_bits(), 8 | 16) || !is_scalar(container(ty.element()))
}
