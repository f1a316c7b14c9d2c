//! The upper layer: gives each value of the original its scalars, and each instruction its rewriting.

use super::aggregates::Leaf;
use super::legal::BFLOATS;
use super::memory::access_at;
use super::pieces::{Bits, Piece, Pieces, carrier, spread};
use super::usage::{Usage, usage};
use super::{Builder, Rules, Term, Terms};
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use gpuc_frontend::ir::{
    Access, Aggregates, Function, Intrinsic, Narrowing, Node, Opcode, Opcode::*, Properties, Type, Value,
};
use std::ops::Range;

const UNSEEN: Range<u32> = u32::MAX..u32::MAX;

pub(super) struct Legalizer<'a> {
    pub source: &'a Function,
    pub builder: &'a Builder<'a>,
    pub rules: &'a dyn Rules,
    pub usage: Buffer<Usage>,
    /// The scalars of all values, those of each side by side.
    pub pieces: Buffer<Piece>,
    /// It is `UNSEEN` for a constant until its first use.
    spans: Buffer<Range<u32>>,
    pub aggregates: &'a Aggregates,
}

impl<'a> Legalizer<'a> {
    pub fn new(
        source: &'a Function,
        aggregates: &'a Aggregates,
        rules: &'a dyn Rules,
        builder: &'a Builder<'a>,
    ) -> Self {
        let (pieces, spans) =
            (Buffer::with_capacity(source.value_count() * 2), Buffer::filled(UNSEEN, source.value_count()));
        Self { source, builder, rules, usage: usage(source), pieces, spans, aggregates }
    }

    pub fn rewrite(&mut self, value: Value) {
        let (source, node, operands) = (self.source, self.node_for(value), self.source.operands(value));
        if matches!(node.opcode, Assume | AssumeRange) {
            return;
        }
        self.builder.set_position(node.position);
        let is_single = |ty: Type| !ty.is_vector() && !ty.is_aggregate();
        let types = operands.iter().map(|&operand| source[operand].ty);
        let is_simple =
            !matches!(node.opcode, Freeze | Opcode::Intrinsic(_)) && is_single(node.ty) && types.clone().all(is_single);
        let result = match *operands {
            [] if is_simple => self.builder.build(node, &[]),
            [x] if is_simple => self.builder.build(node, &[self.scalar(x)]),
            [x, y] if is_simple => self.builder.build(node, &[self.scalar(x), self.scalar(y)]),
            [x, y, z] if is_simple => self.builder.build(node, &[self.scalar(x), self.scalar(y), self.scalar(z)]),
            _ if node.opcode == ExtractField || types.chain([node.ty]).all(|ty| self.has_room_for(ty)) => {
                return self.rewrite_compound(value, &node, operands);
            }
            _ => return,
        };
        self.define(value, [result.into()]);
    }

    /// A value's node, with what it leaves open decided.
    #[inline]
    fn node_for(&self, value: Value) -> Node {
        let mut node = self.source[value];
        match (node.opcode, node.ty) {
            (FMulAdd, ty) if ty.element() != Type::BF16 => node.opcode = Fma,
            (Load, Type::I8 | Type::I16) if self.usage[value.index()].is_sign_extended => {
                let narrowing = if node.ty == Type::I8 { Narrowing::S8 } else { Narrowing::S16 };
                node.immediate = Access { narrowing, ..node.access() }.to_immediate();
            }
            _ => {}
        }
        node
    }

    fn rewrite_compound(&mut self, value: Value, node: &Node, operands: &[Value]) {
        let pieces = match node.opcode {
            Freeze => self.freeze(operands[0]),
            Compose => operands.iter().flat_map(|&part| self.pieces_of(part)).collect(),
            ExtractField => {
                let (whole, field) = (self.span(operands[0]), self.field(operands[0], node.immediate));
                self.pieces[whole][field].into()
            }
            InsertField => {
                let field = self.field(operands[0], node.immediate);
                let part = self.pieces_of(operands[1]);
                return self.overwrite(value, operands[0], field.start, &part);
            }
            InsertElement => return self.insert_element(value, operands),
            ExtractElement => Pieces::from_elem(self.extract_element(operands[0], operands[1]), 1),
            Shuffle => self.shuffle(operands),
            Reduce => Pieces::from_elem(self.reduce(node, operands).into(), 1),
            Bitcast => self.bitcast(operands[0], node.ty),
            Select if !self.source[operands[0]].ty.is_vector() => self.select(node.ty, operands),
            Load => {
                let address = self.scalar(operands[0]);
                self.load(address, node.ty, node.access())
            }
            Store => return self.store(node, operands[0], operands[1]),
            Opaque => {
                let dwords: Terms = self.registers(operands[0]).iter().map(|term| term.unary(Opaque)).collect();
                self.pieces_in(&dwords, node.ty)
            }
            Opcode::Intrinsic(_) | AtomicRmw | CmpXchg => self.on_whole_vectors(node, operands),
            _ if node.ty.is_aggregate() => self.with_two_results(node, operands, self.usage[value.index()]),
            _ => self.elementwise(node, operands, self.usage[value.index()]),
        };
        self.define(value, pieces);
    }

    /// The register holds some value in any case, but no rule may reason from what poison promised.
    fn freeze(&mut self, value: Value) -> Pieces {
        let pieces = self.pieces_of(value);
        let leaves = self.leaves(self.source[value].ty).into_iter();
        let types = leaves.flat_map(|(leaf, _)| std::iter::repeat_n(leaf.element(), leaf.length() as usize));
        let frozen = |(piece, ty): (Piece, Type)| {
            self.builder.term(piece.value).forget_promises();
            if piece.is_undefined(self.builder) { self.builder.constant(ty, 0).into() } else { piece }
        };
        pieces.into_iter().zip(types).map(frozen).collect()
    }

    pub fn load(&self, address: Term<'a>, ty: Type, access: Access) -> Pieces {
        let mut pieces = Pieces::new();
        for (leaf, offset) in self.leaves(ty) {
            let load = Node::new(Load, carrier(leaf)).with_immediate(access_at(access, offset).to_immediate());
            pieces.extend(spread(self.builder.build(load, &[address.offset(offset)]), leaf));
        }
        pieces
    }

    fn store(&mut self, node: &Node, address: Value, value: Value) {
        let (address, mut start) = (self.scalar(address), self.span(value).start);
        for (leaf, offset) in self.leaves(self.source[value].ty) {
            let pieces = &self.pieces[start..][..leaf.length() as usize];
            start += pieces.len();
            if node.access().is_plain() && pieces.iter().all(|piece| piece.is_undefined(self.builder)) {
                continue;
            }
            let store = node.with_immediate(access_at(node.access(), offset).to_immediate());
            self.builder.build(store, &[address.offset(offset), self.whole(pieces, leaf)]);
        }
    }

    /// An operation that takes each vector as one term.
    fn on_whole_vectors(&mut self, node: &Node, operands: &[Value]) -> Pieces {
        let is_division_step = node.opcode == Opcode::Intrinsic(Intrinsic::DivScale);
        if node.ty.is_aggregate() && !is_division_step
            || operands.iter().any(|&part| self.source[part].ty.is_aggregate())
        {
            self.builder.refuse(Type::I32, format!("`{}` is not supported for aggregates", node.opcode.name()));
            return Pieces::new();
        }
        let whole = |&operand: &Value| {
            let span = self.span(operand);
            self.whole(&self.pieces[span], self.source[operand].ty)
        };
        let mut terms: Terms = operands.iter().map(whole).collect();
        if let Some(place) =
            optional_operand(node.opcode).filter(|&place| self.source[operands[place]].opcode == Undefined)
        {
            terms[place] = self.builder.undefined(terms[place].ty);
        }
        let mut recast = *node;
        recast.ty = carrier(node.ty);
        if node.ty == BFLOATS && matches!(node.opcode, AtomicRmw | Opcode::Intrinsic(Intrinsic::BufferAtomic)) {
            terms[operands.len() - 1] = terms[operands.len() - 1].bitcast(BFLOATS);
            recast.ty = BFLOATS;
        }
        let result = self.builder.build(recast, &terms);
        if !is_division_step {
            return spread(result, node.ty).collect();
        }
        let field =
            |(index, ty)| self.builder.emit(Node::new(ExtractField, ty).with_immediate(index), &[result]).into();
        [(0, terms[0].ty), (1, Type::I1)].into_iter().map(field).collect()
    }
}

/// The scalars of values.
impl<'a> Legalizer<'a> {
    #[inline(always)]
    pub fn define(&mut self, value: Value, pieces: impl AsRef<[Piece]>) {
        let start = self.pieces.len();
        self.pieces.extend_from_slice(pieces.as_ref());
        self.spans[value.index()] = start as u32..self.pieces.len() as u32;
        if self.usage[value.index()].count > 1 {
            self.pieces[start..].iter().for_each(|piece| self.builder.term(piece.value).share());
        }
    }

    /// Defines `value` as `whole` with some scalars replaced. A chain of insertions fills one copy.
    pub fn overwrite(&mut self, value: Value, whole: Value, at: usize, part: &[Piece]) {
        if matches!(self.source[whole].opcode, InsertElement | InsertField) && self.usage[whole.index()].count == 1 {
            self.spans[value.index()] = self.spans[whole.index()].clone();
        } else {
            let copy = self.pieces_of(whole);
            self.define(value, copy);
        }
        let span = self.span(value);
        self.pieces[span][at..][..part.len()].copy_from_slice(part);
    }

    /// Where a value's scalars are in `pieces`.
    #[inline]
    pub fn span(&mut self, value: Value) -> Range<usize> {
        if self.spans[value.index()].start == UNSEEN.start {
            self.define_constant(value);
        }
        let span = &self.spans[value.index()];
        span.start as usize..span.end as usize
    }

    pub fn pieces_of(&mut self, value: Value) -> Pieces {
        let span = self.span(value);
        Pieces::from_slice(&self.pieces[span])
    }

    #[inline(always)]
    pub fn scalar(&mut self, value: Value) -> Term<'a> {
        let start = self.span(value).start;
        self.pieces[start].read(self.builder, self.source[value].ty)
    }

    pub fn bits<'p>(&self, pieces: &'p [Piece], ty: Type) -> Bits<'a, 'p> {
        Bits { builder: self.builder, pieces, width: ty.element_bits() }
    }

    /// A scalar, or a vector as its [`carrier`].
    pub fn whole(&self, pieces: &[Piece], ty: Type) -> Term<'a> {
        match pieces {
            [only] => only.read(self.builder, ty.element()),
            _ => self.bits(pieces, ty).read(0, carrier(ty)),
        }
    }

    #[inline(never)]
    fn define_constant(&mut self, value: Value) {
        let (node, operands, builder) = (&self.source[value], self.source.operands(value), self.builder);
        debug_assert!(node.is(Properties::CONSTANT), "a definition comes before its uses");
        let scalar = |ty: Type| match node.opcode {
            Constant => builder.constant(ty, node.immediate),
            GlobalAddress => builder.global_address(ty, node.global()),
            CompoundConstant => {
                let limbs = operands.iter().map(|&limb| self.source[limb].immediate).chain(std::iter::repeat(0));
                builder
                    .join(ty, limbs.flat_map(|limb| [limb, limb >> 32]).map(|bits| builder.constant(Type::I32, bits)))
            }
            _ => builder.undefined(Type::I32),
        };
        if !node.ty.is_vector() && !node.ty.is_aggregate() {
            return self.define(value, [scalar(node.ty).into()]);
        }
        let pieces: Pieces = if node.opcode == CompoundConstant {
            operands.iter().flat_map(|&part| self.pieces_of(part)).collect()
        } else {
            let splat = |&(leaf, _): &Leaf| std::iter::repeat_n(scalar(leaf.element()).into(), leaf.length() as usize);
            self.leaves(node.ty).iter().flat_map(splat).collect()
        };
        self.define(value, pieces);
    }
}

/// The operand that is `Undefined` when it is left out.
fn optional_operand(opcode: Opcode) -> Option<usize> {
    use gpuc_frontend::ir::Intrinsic::*;
    match opcode {
        Opcode::Intrinsic(access) if access.is_buffer_access() || access.is_buffer_load_to_lds() => Some(1),
        Opcode::Intrinsic(UpdateDpp | Permlane16 | Permlanex16 | Permlane16Var | Permlanex16Var) => Some(0),
        _ => None,
    }
}
