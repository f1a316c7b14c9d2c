//! An operation on vectors, as one for each element that is read or for each pair that packs.

use super::Term;
use super::instructions::Legalizer;
use super::pieces::{Piece, Pieces, spread};
use super::usage::Usage;
use cranelift_entity::EntityRef;
use gpuc_frontend::ir::{Node, Opcode::*, Type, Value};

/// An operand: a vector, or a scalar that goes with each element.
#[derive(Clone, Copy)]
struct Row {
    /// Of its scalars in [`Legalizer::pieces`].
    start: usize,
    ty: Type,
    has_one_use: bool,
}

impl<'a> Legalizer<'a> {
    /// An operation with two results, such as a sum and its overflow, is done for each.
    pub fn with_two_results(&mut self, node: &Node, operands: &[Value], usage: Usage) -> Pieces {
        let first = match node.opcode {
            UAddOverflow | SAddOverflow => Add,
            USubOverflow | SSubOverflow => Sub,
            UMulOverflow | SMulOverflow => Mul,
            other => other,
        };
        let results =
            [(first, 0), (node.opcode, 1)].map(|(opcode, index)| Node::new(opcode, self.field_type(node.ty, index)));
        results.iter().flat_map(|node| self.elementwise(node, operands, usage)).collect()
    }

    pub fn elementwise(&mut self, node: &Node, operands: &[Value], usage: Usage) -> Pieces {
        let mut rows = [Row { start: 0, ty: Type::VOID, has_one_use: false }; 3];
        for (row, &operand) in rows.iter_mut().zip(operands) {
            let has_one_use = self.usage[operand.index()].count == 1;
            *row = Row { start: self.span(operand).start, ty: self.source[operand].ty, has_one_use };
        }
        let (rows, element, length) = (&rows[..operands.len()], node.ty.element(), node.ty.length() as usize);
        let packs = match node.opcode {
            FAdd | FSub | FMul | Fma => self.rules.packs(element),
            FNeg | MinNum | MaxNum | Canonicalize => element == Type::F16 && self.rules.packs(element),
            _ => false,
        };
        let mut result = Pieces::new();
        while result.len() < length {
            let at = result.len();
            if !usage.reads(at) {
                result.push(self.builder.undefined(Type::I32).into());
            } else if packs
                && at.is_multiple_of(2)
                && at + 1 < length
                && usage.reads(at + 1)
                && self.gains_by_packing(rows, at)
            {
                let ty = element.vector(2);
                result.extend(spread(self.apply(node, ty, rows, |row| self.pair(row, at)), ty));
            } else {
                let read = |row: Row| self.piece(row, at).read(self.builder, row.ty.element());
                result.push(self.apply(node, element, rows, read).into());
            }
        }
        result
    }

    #[inline]
    fn piece(&self, row: Row, at: usize) -> Piece {
        self.pieces[if row.ty.is_vector() { row.start + at } else { row.start }]
    }

    #[inline]
    fn apply(&self, node: &Node, ty: Type, rows: &[Row], read: impl Fn(Row) -> Term<'a>) -> Term<'a> {
        let mut node = *node;
        node.ty = ty;
        match *rows {
            [x] => self.builder.build(node, &[read(x)]),
            [x, y] => self.builder.build(node, &[read(x), read(y)]),
            _ => self.builder.build(node, &[read(rows[0]), read(rows[1]), read(rows[2])]),
        }
    }

    /// Not if both halves are the same, nor if two `f32` would be copied into neighbouring registers for this alone.
    fn gains_by_packing(&self, rows: &[Row], at: usize) -> bool {
        let halves = |row: &Row| [at, at + 1].map(|at| self.piece(*row, at));
        let home =
            |piece: Piece| self.builder.term(piece.value).ty.is_vector().then_some((piece.value, piece.offset / 64));
        let is_awkward = |row: &Row| {
            let [low, high] = halves(row);
            low.is_undefined(self.builder)
                || high.is_undefined(self.builder)
                || row.ty.element() == Type::F32 && row.has_one_use && home(low) != home(high)
        };
        rows.iter().map(halves).any(|[low, high]| low != high) && !rows.iter().any(is_awkward)
    }

    /// Two negated elements are one negated pair, which a packed operation takes for free.
    fn pair(&self, row: Row, at: usize) -> Term<'a> {
        let (element, [low, high]) = (row.ty.element(), [at, at + 1].map(|at| self.piece(row, at)));
        let ty = element.vector(2);
        let positive =
            |piece: Piece| Some(self.builder.term(piece.value)).filter(|term| term.ty == element)?.made_by(FNeg);
        match (positive(low), positive(high)) {
            (Some(low), Some(high)) => -self.builder.compose(ty, &[low, high]),
            _ if low.value == high.value && low.offset < high.offset => self.whole(&[low, high], ty),
            _ => self.builder.compose(ty, &[low, high].map(|piece| piece.read(self.builder, element))),
        }
    }
}
