//! Measures one iteration of a loop: what each copy of it would add, and what unrolling would gain.

use super::Shape;
use crate::optimize::is_word;
use crate::optimize::weight::{cost, size};
use gpuc_buffers::Table;
use gpuc_frontend::ir::{
    AddressSpace, Function, IntCondition, Intrinsic, Module, Opcode, Opcode::*, Properties, Value,
};

/// A small array has been promoted already, to selects on its index. So many tests of an index are taken for one.
const LEAST_INDEX_TESTS: u32 = 3;

/// How a value changes from one copy of a loop to the next. Each includes those before it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Variation {
    #[default]
    Constant,
    /// A constant in each copy, if the loop disappears.
    Counted,
    Invariant,
    /// Made of counters and invariants, as addresses are.
    Stepping,
    Varying,
}

pub(super) type Variations = Table<Value, Variation>;

/// One iteration.
#[derive(Default)]
pub(super) struct Body {
    /// The [`cost`] of what would not fold away in a copy, and the [`size`] of all.
    pub cost: u64,
    pub size: u64,
    /// In dwords, of memory that is slow.
    pub loaded: u64,
    pub indexes_array: bool,
    /// It has a barrier, an atomic or the like, across which no load moves.
    pub has_effect: bool,
}

impl Body {
    pub fn measure(module: &Module, function: &Function, shape: Shape, variations: &mut Variations) -> Self {
        let (mut body, mut index_tests) = (Self::default(), 0);
        for &block in shape.blocks() {
            for &parameter in function.parameters(block) {
                let induction = (block == shape.header() && is_word(function[parameter].ty))
                    .then(|| shape.induction(function, parameter));
                variations[parameter] = match induction.flatten() {
                    Some(induction) if function[induction.start].opcode == Constant => Variation::Counted,
                    Some(_) => Variation::Stepping,
                    None => Variation::Varying,
                };
                body.size += module.aggregates.scalar_count(function[parameter].ty) / 4;
            }
            for &instruction in function.instructions(block) {
                let (node, operands) = (&function[instruction], function.operands(instruction));
                let variation_of = |value: Value| match function[value].opcode {
                    Constant => Variation::Constant,
                    _ if shape.defines(function, value) => variations[value],
                    _ => Variation::Invariant,
                };
                let mut variation = operands.iter().fold(Variation::Constant, |variation, &operand| {
                    match (variation, variation_of(operand)) {
                        (Variation::Counted, Variation::Invariant) | (Variation::Invariant, Variation::Counted) => {
                            Variation::Stepping
                        }
                        (variation, other) => variation.max(other),
                    }
                });
                let first = operands.first().map(|&first| (variation_of(first), function[first].ty.address_space()));
                let is_stepping = matches!(first, Some((Variation::Counted | Variation::Stepping, _)));
                if node.is(Properties::READS | Properties::WRITES | Properties::EFFECT | Properties::CONVERGENT) {
                    let is_private = matches!(first, Some((_, Some(AddressSpace::Private))));
                    let is_load = matches!(node.opcode, Load | Opcode::Intrinsic(Intrinsic::BufferLoad));
                    body.indexes_array |= is_private && is_stepping;
                    body.loaded += if is_load && !is_private { node.ty.bits().div_ceil(32).into() } else { 0 };
                    body.has_effect |=
                        node.is(Properties::EFFECT) || node.opcode.has_access() && !node.access().is_plain();
                    variation = Variation::Varying;
                }
                index_tests +=
                    u32::from(node.opcode == ICmp && is_stepping && node.int_condition() == IntCondition::Eq);
                let is_address = matches!(node.opcode, Add | Sub | Mul | Shl | Offset | SExt | ZExt);
                if variation == Variation::Varying || variation == Variation::Stepping && !is_address {
                    body.cost += cost(function, instruction);
                }
                body.size += size(&module.aggregates, function, instruction);
                variations[instruction] = variation;
            }
        }
        body.indexes_array |= index_tests >= LEAST_INDEX_TESTS;
        body
    }
}
