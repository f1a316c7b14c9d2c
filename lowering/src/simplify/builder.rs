//! The state of a function being built, and the way of one operation through it.

use super::known::{self, Known, KnownBits};
use super::numbering::Numbering;
use super::{Term, Terms, constant, container};
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use gpuc_cfg::DominatorTree;
use gpuc_frontend::ir::{
    Attributes, Block, Denormals, Edge, Function, GlobalId, Node, Opcode, Properties, Type, Value,
};
use gpuc_frontend::{Diagnostic, Position, limits};
use smallvec::SmallVec;
use std::cell::{Cell, OnceCell, RefCell};

/// Rules that build their result with further rules stop this deep, which bounds both time and stack.
const MAX_REWRITE_DEPTH: u32 = 10;

/// Replaces what may not be emitted.
pub(crate) trait Expander {
    /// Gives `None` if the operation is legal as it is.
    fn expand<'a>(&self, builder: &'a Builder<'a>, node: &Node, operands: &[Term<'a>]) -> Option<Term<'a>>;
}

/// Writes a function with the blocks of another, in their order. It is shared by all its [`Term`]s.
pub struct Builder<'a> {
    pub(super) state: RefCell<State>,
    /// Without one, every operation must be legal.
    expander: Option<&'a dyn Expander>,
    attributes: &'a Attributes,
    /// Of the blocks of the original. A function of one block needs none.
    dominators: Option<&'a DominatorTree>,
    /// The `i32` constants that serve as indices and shift amounts, which are worth sparing a hash lookup.
    small_words: [Cell<Option<Value>>; 32],
    position: Cell<Position>,
    depth: Cell<u32>,
    refusal: OnceCell<Diagnostic>,
}

pub(super) struct State {
    pub function: Function,
    pub known: KnownBits,
    pub hints: Buffer<Hints>,
    pub block: Block,
    numbering: Numbering,
    /// For each block, the block of the original that it is a part of.
    origins: Buffer<Block>,
    /// The blocks that were entered.
    order: Buffer<Block>,
    /// A load from before this value may no longer give what memory holds.
    memory_changed: usize,
}

/// Guesses about a value, which guide choices and prove nothing.
#[derive(Clone, Copy)]
pub(super) struct Hints {
    /// It has more than one use.
    pub is_shared: bool,
    /// It comes from no block parameter and from nothing that differs by lane.
    pub is_steady: bool,
    /// [`Term::forget_promises`] has been here.
    pub is_frozen: bool,
}

impl State {
    #[inline]
    fn record(&mut self, value: Value, fact: Known, is_steady: bool) -> Value {
        debug_assert_eq!(value.index(), self.known.len(), "facts are recorded in the order of the values");
        self.known.push(fact);
        self.hints.push(Hints { is_shared: false, is_steady, is_frozen: false });
        value
    }

    /// Gives the operation's value, or `None` if that is zero.
    #[inline(always)]
    fn append(&mut self, node: Node, values: &[Value], dominators: Option<&DominatorTree>) -> Option<Value> {
        let properties = node.opcode.properties();
        let place = is_repeatable(&node, properties).then(|| self.numbering.place(&self.function, &node, values));
        let is_available = |&earlier: &Value| {
            if node.opcode == Opcode::Load && !node.access().invariant {
                return earlier.index() >= self.memory_changed;
            }
            let origin = |block: Block| self.origins[block.index()];
            let home = self.function.block_of(earlier).expect("an instruction is in a block");
            home == self.block || dominators.is_none_or(|tree| tree.dominates(origin(home), origin(self.block)))
        };
        if let Some(earlier) = place.as_ref().and_then(|place| place.expand()).filter(is_available) {
            self.function[earlier].flags &= node.flags;
            self.hints[earlier.index()].is_shared = true;
            return Some(earlier);
        }
        let fact = self.known.derive(&self.function, &node, values);
        if fact.possible_ones() == 0 && place.is_some() && !node.ty.is_vector() {
            return None;
        }
        let value = self.function.append(self.block, node, values);
        match place {
            Some(place) => *place = value.into(),
            None if properties.intersects(Properties::WRITES | Properties::EFFECT | Properties::READS) => {
                self.memory_changed = value.index();
            }
            None => {}
        }
        let is_steady = properties.contains(Properties::UNIFORM)
            || !properties.contains(Properties::DIVERGENT)
                && values.iter().all(|value| self.hints[value.index()].is_steady);
        Some(self.record(value, fact, is_steady))
    }

    fn intern(&mut self, make: impl FnOnce(&mut Function) -> Value) -> Value {
        let value = make(&mut self.function);
        if value.index() < self.known.len() {
            return value;
        }
        self.record(value, self.known.derive(&self.function, &self.function[value], &[]), true)
    }
}

impl<'a> Builder<'a> {
    pub(crate) fn new(
        original: &'a Function,
        dominators: Option<&'a DominatorTree>,
        expander: Option<&'a dyn Expander>,
    ) -> Self {
        let mut function = original.without_body();
        let origins = original.blocks().map(|_| function.add_block()).collect();
        let values = original.value_count() * 2;
        let state = State {
            block: function.entry(),
            function,
            known: KnownBits::with_capacity(values),
            hints: Buffer::with_capacity(values),
            numbering: Numbering::with_capacity(values),
            origins,
            order: Buffer::with_capacity(original.block_count()),
            memory_changed: 0,
        };
        let (small_words, position, depth, refusal) = Default::default();
        Self {
            state: state.into(),
            expander,
            attributes: &original.attributes,
            dominators,
            small_words,
            position,
            depth,
            refusal,
        }
    }

    /// Gives the function with the blocks that were entered, and leaves the builder spent.
    pub(crate) fn finish(&self) -> Result<(Function, KnownBits), Diagnostic> {
        if let Some(refusal) = self.refusal.get() {
            return Err(refusal.clone());
        }
        let state = &mut *self.state.borrow_mut();
        let spent = Function::new("", state.function.kind);
        let mut function = std::mem::replace(&mut state.function, spent);
        if !function.blocks().eq(state.order.iter().copied()) {
            function.keep_blocks(&state.order);
        }
        Ok((function, std::mem::take(&mut state.known)))
    }

    /// Makes the whole function fail. The value given back only lets the caller carry on.
    #[cold]
    pub fn refuse(&'a self, ty: Type, message: impl Into<String>) -> Term<'a> {
        self.refusal.get_or_init(|| Diagnostic::new(self.position.get(), message));
        self.undefined(ty)
    }

    /// Refuses the function if it has grown too far beyond the size of the original.
    #[inline]
    pub(crate) fn check_growth(&self, original: &Function) {
        let growth = self.value_count().saturating_sub(original.value_count());
        let what = "the number of instructions that this kernel's operations expand to";
        if let Err(refusal) = limits::check(growth, limits::EXPANDED_VALUES, what, self.position.get()) {
            self.refusal.get_or_init(|| *refusal);
        }
    }

    #[inline]
    pub(crate) fn value_count(&self) -> usize {
        self.state.borrow().function.value_count()
    }

    pub(crate) fn has_refused(&self) -> bool {
        self.refusal.get().is_some()
    }

    pub fn attributes(&self) -> &Attributes {
        self.attributes
    }

    pub fn denormals(&self, ty: Type) -> Denormals {
        let single = matches!(ty.element(), Type::F32 | Type::BF16);
        if single { self.attributes.f32_denormals } else { self.attributes.other_denormals }
    }

    /// Whether they are flushed anywhere: in operands, in results or in both.
    pub fn flushes_denormals(&self, ty: Type) -> bool {
        self.denormals(ty) != Denormals::Keep
    }

    #[inline]
    pub(crate) fn set_position(&self, position: Position) {
        self.position.set(position);
    }

    /// The value, with the type that its node has.
    #[inline]
    pub(crate) fn term(&'a self, value: Value) -> Term<'a> {
        Term { builder: self, value, ty: self.state.borrow().function[value].ty }
    }

    #[inline]
    pub(crate) fn opcode(&self, value: Value) -> Opcode {
        self.state.borrow().function[value].opcode
    }

    /// A scalar of these bits, zero-extended or truncated to its width.
    #[inline]
    pub fn constant(&'a self, ty: Type, bits: u64) -> Term<'a> {
        let Some(cached) = self.small_words.get(bits as usize).filter(|_| ty == Type::I32) else {
            return self.any_constant(ty, bits);
        };
        let value = cached.get().unwrap_or_else(|| self.any_constant(ty, bits).value);
        cached.set(Some(value));
        Term { builder: self, value, ty }
    }

    fn any_constant(&'a self, ty: Type, bits: u64) -> Term<'a> {
        let held = container(ty);
        if held.is_vector() {
            return self.constant_of_dwords(ty, bits, 0);
        }
        let bits = bits & known::low_mask(ty.bits());
        Term { builder: self, value: self.state.borrow_mut().intern(|function| function.constant(held, bits)), ty }
    }

    /// An integer of any width.
    pub fn signed_constant(&'a self, ty: Type, number: i64) -> Term<'a> {
        if ty.bits() > 64 {
            return self.constant_of_dwords(ty, number as u64, (number >> 63) as u64);
        }
        self.constant(ty, number as u64)
    }

    fn constant_of_dwords(&'a self, ty: Type, bits: u64, fill: u64) -> Term<'a> {
        let dwords = [bits, bits >> 32].into_iter().chain(std::iter::repeat(fill));
        self.join(ty, dwords.map(|dword| self.constant(Type::I32, dword)))
    }

    /// The float nearest to `number`.
    pub fn float(&'a self, ty: Type, number: f64) -> Term<'a> {
        self.constant(ty, constant::float_bits(ty, number))
    }

    pub fn undefined(&'a self, ty: Type) -> Term<'a> {
        Term { builder: self, value: self.state.borrow_mut().intern(|function| function.undefined(container(ty))), ty }
    }

    pub(crate) fn global_address(&'a self, ty: Type, global: GlobalId) -> Term<'a> {
        Term {
            builder: self,
            value: self.state.borrow_mut().intern(|function| function.global_address(ty, global)),
            ty,
        }
    }

    /// Any operation on scalars, legal or not.
    pub fn build(&'a self, node: Node, operands: &[Term<'a>]) -> Term<'a> {
        if let Some(&first) = operands.first().filter(|first| first.constant().is_some()) {
            if let Some(folded) = constant::fold(&node, operands) {
                return folded;
            }
            if node.is(Properties::COMMUTES) && operands[1].constant().is_none() {
                let mut swapped = Terms::from_slice(operands);
                (swapped[0], swapped[1]) = (operands[1], first);
                return self.build(node, &swapped);
            }
        }
        self.expander
            .and_then(|expander| expander.expand(self, &node, operands))
            .unwrap_or_else(|| self.simplify(node, operands))
    }

    /// An operation that is legal.
    #[inline]
    pub(crate) fn simplify(&'a self, node: Node, operands: &[Term<'a>]) -> Term<'a> {
        let depth = self.depth.get();
        if depth < MAX_REWRITE_DEPTH {
            self.depth.set(depth + 1);
            let simpler = super::rewrite(&node, operands);
            self.depth.set(depth);
            if let Some(simpler) = simpler {
                return simpler;
            }
        }
        self.emit(node, operands)
    }

    /// Appends a legal operation as it is, unless its value is at hand.
    #[inline]
    pub fn emit(&'a self, node: Node, operands: &[Term<'a>]) -> Term<'a> {
        match operands {
            [x] => self.append(&node, &[x.value]),
            [x, y] => self.append(&node, &[x.value, y.value]),
            [x, y, z] => self.append(&node, &[x.value, y.value, z.value]),
            _ => self.append(&node, &operands.iter().map(|operand| operand.value).collect::<SmallVec<[_; 16]>>()),
        }
    }

    fn append(&'a self, node: &Node, values: &[Value]) -> Term<'a> {
        let value = self.state.borrow_mut().append(node.at(self.position.get()), values, self.dominators);
        value.map_or_else(|| self.constant(node.ty, 0), |value| Term { builder: self, value, ty: node.ty })
    }
}

/// Whether doing it again gives the same value and nothing else.
fn is_repeatable(node: &Node, properties: Properties) -> bool {
    const BOUND: Properties = Properties::READS
        .union(Properties::WRITES)
        .union(Properties::EFFECT)
        .union(Properties::CONVERGENT)
        .union(Properties::TERMINATOR);
    match node.opcode {
        Opcode::Load => node.access().is_plain(),
        Opcode::Alloca => false,
        _ => !properties.intersects(BOUND),
    }
}

/// Control flow.
impl<'a> Builder<'a> {
    pub(crate) fn enter(&self, block: Block) {
        let state = &mut *self.state.borrow_mut();
        (state.block, state.memory_changed) = (block, state.function.value_count());
        state.order.push(block);
    }

    /// A parameter of the current block. `fact` is what holds for all its arguments, if they are known yet.
    pub(crate) fn parameter(&'a self, ty: Type, fact: Option<Known>) -> Term<'a> {
        let state = &mut *self.state.borrow_mut();
        let value = state.function.add_parameter(state.block, container(ty));
        Term {
            builder: self,
            value: state.record(value, fact.unwrap_or_else(|| known::unknown(container(ty))), false),
            ty,
        }
    }

    pub(crate) fn add_edge(&self, target: Block, arguments: &[Value]) -> Edge {
        let state = &mut *self.state.borrow_mut();
        state.function.add_edge(state.block, target, arguments)
    }

    pub(crate) fn edge_argument(&'a self, edge: Edge, index: usize) -> Term<'a> {
        let value = self.state.borrow().function.edge_arguments(edge)[index];
        self.term(value)
    }

    /// A loop that runs at least once. `step` takes the scalars that it carries, and gives their next values and
    /// whether to go round again.
    pub fn repeat(&'a self, start: &[Term<'a>], step: impl FnOnce(&[Term<'a>]) -> (Terms<'a>, Term<'a>)) -> Terms<'a> {
        let values = |terms: &[Term]| terms.iter().map(|term| term.value).collect::<Buffer<_>>();
        let [body, exit] = [(); 2].map(|()| {
            let state = &mut *self.state.borrow_mut();
            let origin = state.origins[state.block.index()];
            state.origins.push(origin);
            state.function.add_block()
        });
        self.emit(Node::new(Opcode::Jump, Type::VOID), &[]);
        self.add_edge(body, &values(start));
        self.enter(body);
        let carried: Terms = start.iter().map(|term| self.parameter(term.ty, None)).collect();
        let (next, again) = step(&carried);
        self.emit(Node::new(Opcode::Branch, Type::VOID), &[again]);
        self.add_edge(body, &values(&next));
        self.add_edge(exit, &[]);
        self.enter(exit);
        next
    }
}
