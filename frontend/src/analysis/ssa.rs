//! The values of a function, and which of them are sources of divergence.

use crate::ir::{AddressSpace, Attributes, Block, Function, FunctionKind, Intrinsic, Opcode, Properties, Type, Value};
use gpuc_cfg::{Divergence, Inst, Ssa, SsaVisitor};

/// What holds for each run of this many threads also holds for narrower waves.
const WIDEST_WAVE: u32 = 64;

/// A function as an [`Ssa`]. An instruction has the number of its result.
#[derive(Clone, Copy)]
pub struct SsaView<'a>(pub &'a Function);

impl Ssa for SsaView<'_> {
    fn value_count(&self) -> usize {
        self.0.value_count()
    }

    fn visit_block(&self, block: Block, visitor: &mut dyn SsaVisitor) {
        let function = self.0;
        let takes_lane_arguments = block == function.entry() && function.kind != FunctionKind::Kernel;
        for (index, &parameter) in function.parameters(block).iter().enumerate() {
            let is_source = takes_lane_arguments && !function.arguments[index].uniform;
            visitor.parameter(parameter, if is_source { Divergence::Source } else { Divergence::Inherited });
        }
        let (&terminator, body) = function.instructions(block).split_last().expect("every block has a terminator");
        for value in body {
            let results = if function[*value].ty == Type::VOID { &[] } else { std::slice::from_ref(value) };
            let instruction = Inst::from_u32(value.as_u32());
            visitor.instruction(instruction, results, function.operands(*value), divergence(function, *value));
        }
        visitor.terminator(Inst::from_u32(terminator.as_u32()), function.operands(terminator), Divergence::Inherited);
        for &edge in function.outgoing_edges(block) {
            visitor.edge(function.edge_arguments(edge));
        }
    }
}

/// Whether an instruction's result is divergent or uniform whatever its operands are.
#[inline]
pub fn divergence(function: &Function, instruction: Value) -> Divergence {
    let node = &function[instruction];
    match node.opcode {
        Opcode::Load if may_be_private(function[function.operands(instruction)[0]].ty) => Divergence::Source,
        Opcode::LShr | Opcode::AShr | Opcode::And if selects_wave(function, instruction) => Divergence::Never,
        Opcode::Intrinsic(id) if is_uniform_id(&function.attributes, id) => Divergence::Never,
        Opcode::Assembly if node.immediate & crate::ir::UNIFORM_OUTPUTS != 0 => Divergence::Never,
        _ if node.is(Properties::DIVERGENT) => Divergence::Source,
        _ if node.is(Properties::UNIFORM) => Divergence::Never,
        _ => Divergence::Inherited,
    }
}

/// One private address names other bytes in each lane.
fn may_be_private(pointer: Type) -> bool {
    matches!(pointer.address_space(), Some(AddressSpace::Private | AddressSpace::Flat))
}

fn is_uniform_id(attributes: &Attributes, id: Intrinsic) -> bool {
    let dimension = match id {
        Intrinsic::WorkitemIdX => 0,
        Intrinsic::WorkitemIdY => 1,
        Intrinsic::WorkitemIdZ => 2,
        _ => return false,
    };
    let is_zero = attributes.required_workgroup_size.is_some_and(|size| size[dimension] == 1);
    is_zero || fills_whole_waves(attributes, dimension)
}

/// Whether the first `dimensions` of every workgroup hold a whole number of waves. A workgroup at the rim of the grid
/// may be smaller than the required size, unless all are promised to be alike.
fn fills_whole_waves(attributes: &Attributes, dimensions: usize) -> bool {
    let threads = |size: [u32; 3]| size[..dimensions].iter().fold(1, |product: u32, &side| product.wrapping_mul(side));
    attributes.uniform_workgroup_size
        && attributes.required_workgroup_size.is_some_and(|size| threads(size).is_multiple_of(WIDEST_WAVE))
}

/// Whether a shift or a mask keeps only those bits of `workitem.id.x` that all lanes of a wave share.
fn selects_wave(function: &Function, instruction: Value) -> bool {
    let attributes = &function.attributes;
    let &[id, constant] = function.operands(instruction) else { return false };
    let drops_lane = |bits: u64| match function[instruction].opcode {
        Opcode::And => bits.is_multiple_of(WIDEST_WAVE.into()),
        _ => bits >= WIDEST_WAVE.ilog2().into(),
    };
    function[id].opcode == Opcode::Intrinsic(Intrinsic::WorkitemIdX)
        && function.constant_bits(constant).is_some_and(drops_lane)
        && (matches!(attributes.required_workgroup_size, Some([_, 1, 1])) || fills_whole_waves(attributes, 1))
}
