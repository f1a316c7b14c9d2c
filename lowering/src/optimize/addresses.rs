//! Strength reduction of addresses in global memory.
//!
//! An access adds up a scalar base, an unsigned 32-bit offset for each lane and a small constant by itself. So each
//! address is [taken apart](super::sums) and put together in that form. In a loop the base is a parameter that moves by
//! a step, and the rest is computed in front of the loop. Accesses that differ by constants share all of it.
//!
//! ```text
//! load %in + sext(%row + %i + 1) * 4    =>    load (%base + zext(%row * 4)) + 4, where %base moves by 4
//! ```

use super::assumptions::Assumed;
use super::loops::{Loops, Shape};
use super::ranges::{Range, Ranges};
use super::sums::{Extended, Splitter, Sum, Term, Terms};
use crate::edit::instructions;
use crate::simplify::PAGE;
use cranelift_entity::EntityRef;
use gpuc_buffers::{Buffer, HashMap, Lists};
use gpuc_cfg::{Cycle, Uniformity};
use gpuc_frontend::analysis::{self, Analyses};
use gpuc_frontend::ir::{Access, AddressSpace, Block, Function, Module, Node, Opcode, Opcode::*, Type, Value};

/// The most moving pointers in a loop, and the most offsets that it keeps in vector registers.
const MOST_POINTERS: u32 = 12;
const MOST_OFFSETS: u32 = 24;
/// Where no pointer moves, fewer accesses do not pay for the arithmetic on 64 bits.
const LEAST_SHARED: usize = 3;
/// A group whose constants lie further apart might overflow the 32-bit offsets of its lanes.
const MOST_SPAN: i128 = 1 << 30;
/// No access to LDS needs more.
const WIDEST_ALIGNMENT: u32 = 16;

pub(super) fn reduce_addresses(
    module: &Module,
    function: &mut Function,
    analyses: &mut Analyses,
    loops: &Loops,
    assumed: &Assumed,
) {
    let mut ranges = Ranges::new(loops, assumed);
    raise_alignments(module, function, &mut ranges);
    let mut groups = find_groups(function, loops, &mut ranges);
    groups.retain(|group| group.shape.is_some() || group.accesses.len() >= LEAST_SHARED);
    if groups.is_empty() {
        return;
    }
    let flow = analyses.of(function);
    let uniformity = analysis::uniformity(function, &flow.graph, flow.cycles());
    let mut form = |group: &Group| {
        Form::of(&mut Splitter { function, ranges: &mut ranges, shape: group.shape }, &uniformity, group)
    };
    let planned: Vec<_> = groups.iter().filter_map(|group| Some((form(group)?, group))).collect();
    let (pointers, burdens, inserted) = Default::default();
    let mut writer = Writer { before: function.terminator(function.entry()), function, pointers, burdens, inserted };
    planned.iter().for_each(|(form, group)| writer.rewrite(form, group));
    writer.finish();
}

/// A wide access to LDS must be aligned, so each says all that the alignment of its variable shows.
fn raise_alignments(module: &Module, function: &mut Function, ranges: &mut Ranges) {
    let is_local = |address: Value| function[address].ty == Type::pointer(AddressSpace::Local);
    let is_small = |&access: &Value| {
        matches!(function[access].opcode, Load | Store)
            && is_local(function.operands(access)[0])
            && function[access].access().alignment < WIDEST_ALIGNMENT
    };
    for access in instructions(function).filter(is_small).collect::<Buffer<_>>() {
        let (root, sum) = Splitter { function, ranges, shape: None }.address(function.operands(access)[0]);
        if function[root].opcode == GlobalAddress {
            let start = i64::from(module.globals[function[root].global()].alignment | WIDEST_ALIGNMENT) | sum.constant;
            let shown = 1 << sum.terms.iter().fold(start, |bits, term| bits | term.factor).trailing_zeros();
            let node = &mut function[access];
            *node = node.with_access(Access { alignment: node.access().alignment.max(shown), ..node.access() });
        }
    }
}

/// A pointer, and the type that it is cast to. The cast is made anew, since it may lie inside the loop.
type Root = (Value, Type);

/// The accesses of a loop, or of a block outside loops, whose addresses differ by constants.
struct Group<'a> {
    shape: Option<Shape<'a>>,
    root: Root,
    terms: Terms,
    accesses: Buffer<(Value, i64)>,
}

fn find_groups<'a>(function: &Function, loops: &'a Loops, ranges: &mut Ranges) -> Vec<Group<'a>> {
    let (mut groups, mut places) = (Vec::<Group>::new(), HashMap::<(Block, Root, Terms), usize>::new());
    for block in function.blocks() {
        let shape = loops.innermost(block);
        if shape.is_some_and(|shape| shape.latch().and(shape.entrance()).is_none()) {
            continue;
        }
        for &access in function.instructions(block).iter().filter(|&&it| matches!(function[it].opcode, Load | Store)) {
            let address = function.operands(access)[0];
            if !matches!(function[address].ty.address_space(), Some(AddressSpace::Global | AddressSpace::Constant)) {
                continue;
            }
            let (root, Sum { terms, constant }) = Splitter { function, ranges, shape }.address(address);
            let is_cast = function[root].opcode == AddressSpaceCast;
            let root = (if is_cast { function.operands(root)[0] } else { root }, function[root].ty);
            let key = (shape.map_or(block, Shape::header), root, terms.clone());
            let place = *places.entry(key).or_insert(groups.len());
            if place == groups.len() {
                groups.push(Group { shape, root, terms, accesses: Buffer::new() });
            }
            groups[place].accesses.push((access, constant));
        }
    }
    groups
}

/// The parts of a group's addresses.
#[derive(Default)]
struct Form {
    /// What the base adds to the root at first, and in each iteration.
    start: Sum,
    step: Sum,
    /// What is added to the base anew in each iteration.
    varying: Terms,
    /// What differs by lane, if that fits in 32 bits once `least` is taken from it.
    by_lane: Terms,
    least: i64,
    /// The least constant of the accesses.
    first: i64,
}

impl Form {
    fn of(splitter: &mut Splitter, uniformity: &Uniformity, group: &Group) -> Option<Self> {
        let mut form = Self::default();
        for &term in &group.terms {
            if splitter.is_invariant(term.variable.value) {
                form.start.push(term);
            } else if !form.add_induction(splitter, term) {
                form.varying.push(term);
            }
        }
        let is_divergent = |term: &Term| {
            [Some(term.variable), term.stride].into_iter().flatten().any(|part| uniformity.is_divergent(part.value))
        };
        let constants = group.accesses.iter().map(|&(_, constant)| constant);
        form.first = constants.clone().min()?;
        let span = i128::from(constants.max()?) - i128::from(form.first);
        let pays = form.step != Sum::default() && form.varying.is_empty() || group.accesses.len() >= LEAST_SHARED;
        if !pays || span >= MOST_SPAN || !splitter.is_invariant(group.root.0) || form.varying.iter().any(is_divergent) {
            return None;
        }
        let by_lane: Terms = form.start.terms.iter().copied().filter(is_divergent).collect();
        let range = by_lane.iter().fold(Range::only(0), |range, &term| range.plus(splitter.range(term)));
        let is_scalar = !uniformity.is_divergent(group.root.0) && !form.step.terms.iter().any(is_divergent);
        if is_scalar && Range::signed(31).contains(range) {
            form.start.terms.retain(|term| !is_divergent(term));
            (form.by_lane, form.least) = (by_lane, range.low.min(0) as i64);
        }
        Some(form)
    }

    /// Adds a term whose variable is a parameter of the loop that moves by an invariant step, and does not wrap.
    fn add_induction(&mut self, splitter: &mut Splitter, term: Term) -> bool {
        let arguments = splitter.shape.and_then(|shape| shape.arguments(splitter.function, term.variable.value));
        let Some([start, next]) = arguments else { return false };
        let mut step = self.step.clone();
        step.push(Term { factor: term.factor.wrapping_neg(), ..term });
        splitter.add_with(&mut step, term, next);
        let is_induction = step.terms.iter().all(|term| splitter.is_invariant(term.variable.value));
        if is_induction {
            self.step = step;
            splitter.add_with(&mut self.start, term, start);
        }
        is_induction
    }
}

/// What a loop has been given to keep in registers.
#[derive(Default)]
struct Burden {
    pointers: u32,
    offsets: u32,
}

struct Writer<'f> {
    function: &'f mut Function,
    /// The moving pointers, by loop, root, start and step.
    pointers: HashMap<(Cycle, Root, Sum, Sum), Value>,
    burdens: HashMap<Cycle, Burden>,
    /// The instruction in front of which new ones go, and those that have been made with theirs.
    before: Value,
    inserted: Buffer<(usize, Value)>,
}

impl Writer<'_> {
    fn rewrite(&mut self, form: &Form, group: &Group) {
        let ahead = match group.shape.and_then(Shape::entrance) {
            Some((block, _)) => self.function.terminator(block),
            None => group.accesses[0].0,
        };
        self.before = ahead;
        // A first constant that an access can hold stays there, so that other groups can share the base.
        let first = if (0..PAGE / 2).contains(&form.first) { 0 } else { form.first };
        let start =
            Sum { constant: form.start.constant.wrapping_add(first).wrapping_add(form.least), ..form.start.clone() };
        let Some(base) = self.base(group, start, &form.step) else { return };
        self.before = ahead;
        let by_lane = self.sum(Type::I32, &form.by_lane, -form.least);
        let mut offsets = HashMap::<i64, Value>::new();
        for &(access, constant) in &group.accesses {
            let mut bytes = constant - first;
            let mut offset = None;
            if let Some(by_lane) = by_lane {
                let page = (bytes + PAGE) & !(2 * PAGE - 1);
                let page = if page == 0 || offsets.contains_key(&page) || self.has_room(group) { page } else { 0 };
                self.before = ahead;
                offset = Some(*offsets.entry(page).or_insert_with(|| self.lane_offset(by_lane, page)));
                bytes -= page;
            }
            self.before = access;
            let (varying, constant) = (self.sum(Type::I64, &form.varying, 0), self.sum(Type::I64, &[], bytes));
            let address = [varying, offset, constant].into_iter().fold(base, |base, bytes| self.offset(base, bytes));
            self.function.operands_mut(access)[0] = address;
        }
    }

    /// Takes the room for one more offset.
    fn has_room(&mut self, group: &Group) -> bool {
        group.shape.is_none_or(|shape| {
            let burden = self.burdens.entry(shape.cycle).or_default();
            burden.offsets += 1;
            burden.offsets <= MOST_OFFSETS
        })
    }

    fn lane_offset(&mut self, by_lane: Value, page: i64) -> Value {
        let moved = self.sum(Type::I32, &[], page).map_or(by_lane, |page| self.emit(Add, Type::I32, &[by_lane, page]));
        self.emit(ZExt, Type::I64, &[moved])
    }

    fn base(&mut self, group: &Group, start: Sum, step: &Sum) -> Option<Value> {
        let Some(shape) = group.shape.filter(|_| *step != Sum::default()) else {
            let bytes = self.sum(Type::I64, &start.terms, start.constant);
            return Some(self.moved_root(group.root, bytes));
        };
        let key = (shape.cycle, group.root, start, step.clone());
        if let Some(&pointer) = self.pointers.get(&key) {
            return Some(pointer);
        }
        let burden = self.burdens.entry(shape.cycle).or_default();
        burden.pointers += 1;
        let ((_, entrance), (latch, back)) =
            shape.entrance().zip(shape.latch()).filter(|_| burden.pointers <= MOST_POINTERS)?;
        let [start, step] = [&key.2, step].map(|sum| self.sum(Type::I64, &sum.terms, sum.constant));
        let first = self.moved_root(group.root, start);
        let pointer = self.function.add_parameter(shape.header(), self.function[first].ty);
        self.before = self.function.terminator(latch);
        let next = self.offset(pointer, step);
        self.function.add_edge_argument(entrance, first);
        self.function.add_edge_argument(back, next);
        self.pointers.insert(key, pointer);
        Some(pointer)
    }

    fn moved_root(&mut self, (pointer, ty): Root, bytes: Option<Value>) -> Value {
        let root = if self.function[pointer].ty == ty { pointer } else { self.emit(AddressSpaceCast, ty, &[pointer]) };
        self.offset(root, bytes)
    }

    fn offset(&mut self, pointer: Value, bytes: Option<Value>) -> Value {
        let node = Node::new(Offset, self.function[pointer].ty).with_immediate(1);
        bytes.map_or(pointer, |bytes| self.insert(node, &[pointer, bytes]))
    }

    /// It is `None` if it is zero.
    fn sum(&mut self, ty: Type, terms: &[Term], constant: i64) -> Option<Value> {
        let mut sum = None;
        for term in terms {
            let mut product = self.resize(term.variable, ty);
            let stride = term.stride.map(|stride| self.resize(stride, ty));
            let factor = (term.factor != 1).then(|| self.function.constant(ty, term.factor as u64));
            for factor in [stride, factor].into_iter().flatten() {
                product = self.emit(Mul, ty, &[product, factor]);
            }
            sum = Some(sum.map_or(product, |sum| self.emit(Add, ty, &[sum, product])));
        }
        if constant == 0 {
            return sum;
        }
        let constant = self.function.constant(ty, constant as u64);
        Some(sum.map_or(constant, |sum| self.emit(Add, ty, &[sum, constant])))
    }

    fn resize(&mut self, Extended { value, is_signed }: Extended, ty: Type) -> Value {
        match self.function[value].ty.bits().cmp(&ty.bits()) {
            std::cmp::Ordering::Less => self.emit(if is_signed { SExt } else { ZExt }, ty, &[value]),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.emit(Trunc, ty, &[value]),
        }
    }

    fn emit(&mut self, opcode: Opcode, ty: Type, operands: &[Value]) -> Value {
        self.insert(Node::new(opcode, ty), operands)
    }

    fn insert(&mut self, node: Node, operands: &[Value]) -> Value {
        let value = self.function.create(node.at(self.function[self.before].position), operands);
        self.inserted.push((self.before.index(), value));
        value
    }

    fn finish(self) {
        let inserted = Lists::group(self.function.value_count(), self.inserted.iter().copied());
        for block in self.function.blocks() {
            for instruction in self.function.take_instructions(block) {
                inserted[instruction.index()].iter().for_each(|&new| self.function.place(block, new));
                self.function.place(block, instruction);
            }
        }
    }
}
