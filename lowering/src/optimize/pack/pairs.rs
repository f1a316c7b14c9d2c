//! Chooses the floats that share a register, or an aligned pair of registers: their *home*.
//!
//! Two operations are packed if each operand of one has the home of the other's, so that nothing is copied. Neighbours
//! in a tuple are paired first, and from there back through their operands. The rest are paired level by level with
//! an operation whose operands have the same homes. An `f32` can be computed into any register, so two may be paired
//! without being packed. Operations of one level do not depend on each other.

use crate::edit::{IncomingEdges, instructions};
use crate::legalize::Rules;
use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use gpuc_buffers::{Buffer, HashMap};
use gpuc_frontend::ir::{Block, Function, Opcode, Opcode::*, Properties, Type, Value};
use smallvec::SmallVec;

#[derive(Clone, Copy, Default)]
struct Facts {
    partner: PackedOption<Value>,
    is_high: bool,
    is_packed: bool,
    uses: u8,
    /// The most floats on a path to it within its block, or the place of a parameter.
    level: u32,
}

/// A value that stands for a home, and which of its pairs is meant.
type Home = (Value, u32);

/// What the operations that can be paired have in common. An operand that can be put anywhere has no home.
type Likeness = (Opcode, Type, [Option<Home>; 3]);

pub(super) struct Pairs {
    facts: Buffer<Facts>,
    /// Those that have operations to pack.
    pub blocks: Buffer<Block>,
    packs_singles: bool,
    packs_halves: bool,
}

impl Pairs {
    pub fn choose(function: &Function, rules: &dyn Rules) -> Self {
        let facts = Buffer::filled(Facts::default(), function.value_count());
        let (packs_singles, packs_halves) = (rules.packs(Type::F32), rules.packs(Type::F16));
        let mut pairs = Self { facts, blocks: Buffer::new(), packs_singles, packs_halves };
        let mut packable = instructions(function).filter(|&instruction| pairs.is_packable(function, instruction));
        if packable.nth(1).is_none() {
            return Self { facts: Buffer::new(), blocks: Buffer::new(), packs_singles, packs_halves };
        }
        drop(packable);
        function.blocks().for_each(|block| pairs.survey(function, block));
        if packs_singles {
            pairs.pair_from_tuples(function);
        }
        function.blocks().for_each(|block| pairs.pair_by_level(function, block));
        pairs
    }

    pub fn packed_with(&self, instruction: Value) -> Option<Value> {
        let facts = self.facts[instruction.index()];
        facts.partner.expand().filter(|_| facts.is_packed)
    }

    pub fn is_high(&self, value: Value) -> bool {
        self.facts[value.index()].is_high
    }

    /// The operands of two like operations, side by side. Those that commute are taken in the order that fits best.
    pub fn columns(&self, function: &Function, low: Value, high: Value) -> SmallVec<[[Value; 2]; 3]> {
        let mut columns: SmallVec<[_; 3]> =
            std::iter::zip(function.operands(low), function.operands(high)).map(|(&x, &y)| [x, y]).collect();
        if function[low].is(Properties::COMMUTES) {
            let fit = |x: Value, y: Value| {
                2 * u32::from(self.home(function, x).0 == self.home(function, y).0)
                    + u32::from(function[x].opcode == function[y].opcode)
            };
            let [[a, b], [c, d]] = [columns[0], columns[1]];
            if fit(a, d) + fit(c, b) > fit(a, b) + fit(c, d) {
                (columns[0][1], columns[1][1]) = (d, b);
            }
        }
        columns
    }

    fn survey(&mut self, function: &Function, block: Block) {
        for (place, parameter) in (0..).zip(function.parameters(block)) {
            self.facts[parameter.index()].level = place;
        }
        for &instruction in function.instructions(block) {
            let mut level = 0;
            for &operand in function.operands(instruction) {
                let facts = &mut self.facts[operand.index()];
                facts.uses = facts.uses.saturating_add(1);
                if function.block_of(operand) == Some(block) && function[operand].opcode != Parameter {
                    level = level.max(facts.level);
                }
            }
            let node = &function[instruction];
            let counts =
                matches!(node.ty, Type::F32 | Type::F16) && !matches!(node.opcode, ExtractElement | Bitcast | FNeg);
            self.facts[instruction.index()].level = level + u32::from(counts);
        }
        for argument in function.outgoing_edges(block).iter().flat_map(|&edge| function.edge_arguments(edge)) {
            let facts = &mut self.facts[argument.index()];
            facts.uses = facts.uses.saturating_add(1);
        }
    }

    fn is_packable(&self, function: &Function, instruction: Value) -> bool {
        let node = &function[instruction];
        // One instruction extends a half and adds to it, which beats a packed sum of two extensions.
        let is_mixed = || function.operands(instruction).iter().any(|&operand| function[operand].opcode == FpExt);
        match (node.opcode, node.ty) {
            (FAdd | FSub | Fma, Type::F32) => self.packs_singles && !is_mixed(),
            (FMul, Type::F32) => self.packs_singles,
            (FAdd | FSub | FMul | Fma | MinNum | MaxNum | Canonicalize, Type::F16) => self.packs_halves,
            _ => false,
        }
    }

    /// Where a value lies, and whether in the high half.
    fn home(&self, function: &Function, mut value: Value) -> (Home, bool) {
        if function[value].opcode == FNeg {
            value = function.operands(value)[0];
        }
        if let Some(Facts { partner, is_high, .. }) = self.facts.get(value.index())
            && let Some(partner) = partner.expand()
        {
            return ((if *is_high { partner } else { value }, u32::MAX), *is_high);
        }
        match element(function, value) {
            Some((whole, index)) => ((whole, index / 2), index % 2 == 1),
            None => ((value, u32::MAX), false),
        }
    }

    /// Whether an `f32` has no home yet, and is computed into a vector register of its own.
    fn is_homeless(&self, function: &Function, value: Value) -> bool {
        let node = &function[value];
        node.ty == Type::F32
            && self.facts[value.index()].partner.is_none()
            && !node.is(Properties::CONSTANT | Properties::UNIFORM)
            && !matches!(node.opcode, FNeg | FAbs)
            && !(node.opcode == Load && node.access().unclobbered)
            && element(function, value).is_none()
    }

    fn pair(&mut self, low: Value, high: Value) {
        self.facts[low.index()].partner = high.into();
        self.facts[high.index()] = Facts { partner: low.into(), is_high: true, ..self.facts[high.index()] };
    }

    fn pair_from_tuples(&mut self, function: &Function) {
        let incoming = IncomingEdges::compute(function);
        let float = |part: Value| if function[part].opcode == Bitcast { function.operands(part)[0] } else { part };
        let mut wanted = Buffer::new();
        for tuple in instructions(function).filter(|&value| function[value].opcode == Compose) {
            wanted.extend(function.operands(tuple).as_chunks::<2>().0.iter().map(|pair| pair.map(float)));
            while let Some([low, high]) = wanted.pop() {
                if low == high || !self.is_homeless(function, low) || !self.is_homeless(function, high) {
                    continue;
                }
                self.pair(low, high);
                let Some(block) = function.block_of(low).filter(|_| are_alike(function, low, high)) else { continue };
                if function[low].opcode == Parameter {
                    let places = [low, high].map(|parameter| self.facts[parameter.index()].level as usize);
                    let passed = |&(_, edge): &(Block, _)| places.map(|place| function.edge_arguments(edge)[place]);
                    wanted.extend(incoming.of(block).iter().map(passed));
                } else {
                    wanted.extend(self.columns(function, low, high));
                }
            }
        }
    }

    fn pair_by_level(&mut self, function: &Function, block: Block) {
        let is_candidate = |&value: &Value| {
            self.is_packable(function, value) || self.packs_singles && self.is_homeless(function, value)
        };
        let mut candidates: Buffer<_> =
            (function.instructions(block).iter().copied().filter(is_candidate).zip(0_u32..))
                .map(|(value, place)| (self.facts[value.index()].level, place, value))
                .collect();
        candidates.sort_unstable();
        let (mut waiting, mut packs) = (HashMap::<(u32, Likeness), Value>::new(), false);
        for (level, _, value) in candidates {
            let Facts { partner, is_high, .. } = self.facts[value.index()];
            if let Some(partner) = partner.expand() {
                packs |= is_high && self.pack(function, partner, value);
                continue;
            }
            let key = (level, self.likeness(function, value));
            let Some(earlier) = waiting.remove(&key).filter(|earlier| self.facts[earlier.index()].partner.is_none())
            else {
                waiting.insert(key, value);
                continue;
            };
            if self.is_packable(function, value) {
                packs |= self.pack(function, earlier, value) || self.pack(function, value, earlier);
            } else {
                self.pair(earlier, value);
            }
        }
        self.blocks.extend(packs.then_some(block));
    }

    fn likeness(&self, function: &Function, value: Value) -> Likeness {
        let (node, mut homes) = (&function[value], [None; 3]);
        for (home, &operand) in homes.iter_mut().zip(function.operands(value)) {
            if function[operand].ty.is_float() && !self.is_loose(function, operand) {
                *home = Some(self.home(function, operand).0);
            }
        }
        if node.is(Properties::COMMUTES) && homes[1] < homes[0] {
            homes.swap(0, 1);
        }
        (node.opcode, node.ty, homes)
    }

    /// Whether a value can be put wherever its only user wants it.
    fn is_loose(&self, function: &Function, value: Value) -> bool {
        self.facts[value.index()].uses == 1 && self.is_homeless(function, value)
    }

    /// Tells whether it could.
    fn pack(&mut self, function: &Function, low: Value, high: Value) -> bool {
        let is_level = self.facts[low.index()].level == self.facts[high.index()].level;
        if !(is_level && are_alike(function, low, high) && [low, high].iter().all(|&it| self.is_packable(function, it)))
        {
            return false;
        }
        let columns = self.columns(function, low, high);
        let are_loose = |this: &Self, column: [Value; 2]| column.iter().all(|&value| this.is_loose(function, value));
        let is_free = |&column: &[Value; 2]| {
            let [(first, first_is_high), (second, second_is_high)] = column.map(|value| self.home(function, value));
            // Only the halves of one register can be read in either order.
            let is_in_order = first_is_high <= second_is_high || function[low].ty == Type::F16;
            first == second && is_in_order || are_loose(self, column)
        };
        if !columns.iter().all(is_free) {
            return false;
        }
        for column in columns {
            if are_loose(self, column) {
                self.pair(column[0], column[1]);
            }
        }
        self.pair(low, high);
        [low, high].into_iter().for_each(|value| self.facts[value.index()].is_packed = true);
        true
    }
}

fn are_alike(function: &Function, first: Value, second: Value) -> bool {
    function[first].opcode == function[second].opcode && function.block_of(first) == function.block_of(second)
}

/// The vector of which a float is an element, and its index.
fn element(function: &Function, mut value: Value) -> Option<(Value, u32)> {
    if function[value].opcode == Bitcast {
        value = function.operands(value)[0];
    }
    let (ExtractElement, &[whole, index]) = (function[value].opcode, function.operands(value)) else { return None };
    Some((whole, function[index].immediate as u32))
}
