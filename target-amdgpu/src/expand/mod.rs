//! What legalization asks of AMDGPU: expansions in terms of `amdgcn` intrinsics.
//!
//! An intrinsic that is one machine instruction only has its operands recast here. Whether the processor has that
//! instruction is for selection to say.

mod division;
mod functions;
mod lanes;
mod pointers;

use crate::abi::ArgumentLayout;
use gpuc_frontend::ir::{AddressSpace, Intrinsic, Node, Opcode, Type};
use gpuc_isa_amdgpu::Opcode::VCvtPkBf16F32;
use gpuc_isa_amdgpu::{Features, Target};
use gpuc_lowering::legalize::{Builder, Rules, Term, Terms};

/// The rules for one kernel.
pub struct Expansions<'a> {
    target: &'a Target,
    layout: &'a ArgumentLayout,
}

impl<'a> Expansions<'a> {
    pub fn new(target: &'a Target, layout: &'a ArgumentLayout) -> Self {
        Self { target, layout }
    }
}

impl Rules for Expansions<'_> {
    fn packs(&self, element: Type) -> bool {
        element == Type::F16 || element == Type::F32 && self.target.has(Features::PACKED_F32)
    }

    fn argument_address<'a>(&self, builder: &'a Builder<'a>, index: usize) -> Term<'a> {
        argument_segment(builder).offset(self.layout.slots[index].offset)
    }

    fn expand<'a>(&self, builder: &'a Builder<'a>, node: &Node, operands: &[Term<'a>]) -> Option<Term<'a>> {
        match node.opcode {
            Opcode::Intrinsic(intrinsic) => self.intrinsic(builder, intrinsic, node, operands),
            Opcode::UDiv | Opcode::URem => Some(division::unsigned(node.opcode, operands[0], operands[1])),
            Opcode::FDiv => Some(division::float(node.flags, operands[0], operands[1])),
            Opcode::FpTrunc if node.ty == Type::BF16 => {
                let fits = VCvtPkBf16F32.exists_on(self.target.processor) && !builder.flushes_denormals(Type::F32);
                let pair = Node::new(Opcode::Intrinsic(Intrinsic::CvtPkBf16), Type::I32);
                fits.then(|| builder.emit(pair, &[operands[0], builder.constant(Type::F32, 0)]).seen_as(node.ty))
            }
            Opcode::AddressSpaceCast => pointers::cast(operands[0], node.ty),
            _ => functions::expand(node, operands),
        }
    }
}

impl Expansions<'_> {
    fn intrinsic<'a>(
        &self,
        builder: &'a Builder<'a>,
        intrinsic: Intrinsic,
        node: &Node,
        operands: &[Term<'a>],
    ) -> Option<Term<'a>> {
        use Intrinsic::*;
        let lanes = self.target.wave.lanes();
        match intrinsic {
            ImplicitargPtr => Some(argument_segment(builder).offset(self.layout.hidden_offset?)),
            WavefrontSize => Some(builder.constant(Type::I32, lanes.into())),
            IsShared => Some(pointers::is_in(operands[0], AddressSpace::Local)),
            IsPrivate => Some(pointers::is_in(operands[0], AddressSpace::Private)),
            MakeBufferResource => Some(pointers::buffer_resource(node.ty, operands)),
            BufferLoad | BufferStore | BufferAtomic | BufferCmpXchg => Some(pointers::buffer_access(node, operands)),
            BufferLoadFormat if node.ty.bits() == 16 => Some(pointers::load_half_component(node, operands)),
            FdivFast => Some(division::scaled_reciprocal(operands[0], operands[1])),
            FrexpExp if node.ty != Type::I32 => Some(operands[0].convert(node.opcode, Type::I32).signed(node.ty)),
            MbcntHi if lanes == 32 => Some(operands[1]),
            Ballot | InverseBallot => lanes::masks(node, operands[0], lanes),
            SetInactive => lanes::by_dwords(intrinsic, node, operands),
            WholeWave if node.ty == Type::I1 => lanes::by_dwords(intrinsic, node, operands),
            WaveReduce => Some(lanes::reduce(node.reduction(), operands[0], lanes)),
            ReadFirstLane | ReadLane | WriteLane | UpdateDpp | MovDpp8 | Permlane16 | Permlanex16 | Permlane64 => {
                lanes::by_dwords(intrinsic, node, operands)
            }
            _ => with_legal_types(builder, node, operands),
        }
    }
}

/// An intrinsic without operands.
fn input<'a>(builder: &'a Builder<'a>, intrinsic: Intrinsic, ty: Type) -> Term<'a> {
    builder.emit(Node::new(Opcode::Intrinsic(intrinsic), ty), &[])
}

fn argument_segment<'a>(builder: &'a Builder<'a>) -> Term<'a> {
    input(builder, Intrinsic::KernargSegmentPtr, Type::pointer(AddressSpace::Constant))
}

/// The same intrinsic on the values that hold its operands, if any of them or the result is narrow or wide.
fn with_legal_types<'a>(builder: &'a Builder<'a>, node: &Node, operands: &[Term<'a>]) -> Option<Term<'a>> {
    let mut held = *node;
    held.ty = gpuc_lowering::legalize::container(node.ty);
    let is_legal = held.ty == node.ty && operands.iter().all(|operand| operand.held().ty == operand.ty);
    (!is_legal)
        .then(|| builder.emit(held, &operands.iter().map(|operand| operand.held()).collect::<Terms>()).seen_as(node.ty))
}
