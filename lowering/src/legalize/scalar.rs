//! The lower layer: sends each scalar operation that is not legal to its expansion.

use super::legal::is_legal;
use super::{Builder, Rules, Term, Terms, convert, float, integer, memory};
use crate::simplify::{Expander, container};
use gpuc_frontend::ir::{Flags, Node, Opcode, Opcode::*, Type};

pub(super) struct Scalars<'a>(pub &'a dyn Rules);

impl Expander for Scalars<'_> {
    fn expand<'a>(&self, builder: &'a Builder<'a>, node: &Node, operands: &[Term<'a>]) -> Option<Term<'a>> {
        let ty = |operand: Option<&Term>| operand.map_or(Type::VOID, |operand| operand.ty);
        if is_legal(node, ty(operands.first()), ty(operands.last())) {
            return if matches!(node.opcode, MinNum | MaxNum) { quieted(node, operands) } else { None };
        }
        self.replace(builder, node, operands)
    }
}

impl Scalars<'_> {
    #[inline(never)]
    fn replace<'a>(&self, builder: &'a Builder<'a>, node: &Node, operands: &[Term<'a>]) -> Option<Term<'a>> {
        if let Opcode::Intrinsic(_) = node.opcode {
            return self.0.expand(builder, node, operands);
        }
        let expansion = self.generic(node, operands).or_else(|| self.0.expand(builder, node, operands));
        expansion.or_else(|| {
            let message = format!("`{}` is not supported for the type {:?}", node.opcode.name(), operands[0].ty);
            Some(builder.refuse(node.ty, message))
        })
    }

    fn generic<'a>(&self, node: &Node, operands: &[Term<'a>]) -> Option<Term<'a>> {
        let (x, ty) = (operands[0], node.ty);
        let builder = x.builder;
        Some(match node.opcode {
            Select => {
                let [first, second] = [operands[1].held(), operands[2].held()];
                if first.ty.is_vector() {
                    builder.join(ty, std::iter::zip(first.dwords(), second.dwords()).map(|(a, b)| x.select(a, b)))
                } else {
                    x.select(first, second).seen_as(ty)
                }
            }
            Opaque if container(ty).is_vector() => builder.join(ty, x.dwords().iter().map(|dword| dword.unary(Opaque))),
            Opaque => x.held().unary(Opaque).seen_as(ty),
            Bitcast => builder.join(ty, x.dwords()),
            PtrToInt => builder.join(Type::int(x.ty.bits()), x.dwords()).unsigned(ty),
            IntToPtr => builder.join(ty, x.unsigned(Type::int(ty.bits())).dwords()),
            PtrMask => (bits_of(x) & operands[1].unsigned(Type::int(ty.bits()))).convert(IntToPtr, ty),
            ICmp if x.ty.is_pointer() => builder.build(*node, &[bits_of(x), bits_of(operands[1])]),
            Offset if ty.bits() <= 64 => {
                let bytes = operands[1].signed(Type::int(ty.bits())).flagged(Mul, node.flags, node.immediate);
                builder.build(node.with_immediate(1), &[x, bytes])
            }
            Load => memory::load(node, x)?,
            Store => memory::store(node, x, operands[1])?,
            Trunc | ZExt | SExt => convert::resize(node.opcode, x, ty),
            FpTrunc
                if (x.ty, ty) == (Type::F32, Type::BF16)
                    && let Some(own) = self.0.expand(x.builder, node, operands) =>
            {
                own
            }
            FpExt | FpTrunc => convert::between_floats(x, ty),
            UiToFp | SiToFp => convert::to_float(node.opcode, x, ty),
            FpToUi | FpToSi | FpToUiSat | FpToSiSat => convert::to_integer(node.opcode, x, ty),
            _ if x.ty.is_float() => float::expand(node, operands)?,
            _ if x.ty.is_int() => integer::expand(node, operands)?,
            _ => return None,
        })
    }
}

fn bits_of(pointer: Term) -> Term {
    pointer.convert(PtrToInt, Type::int(pointer.ty.bits()))
}

/// In IEEE mode the machine's minimum gives a NaN for a signalling operand, where the other operand is wanted.
#[inline(never)]
fn quieted<'a>(node: &Node, operands: &[Term<'a>]) -> Option<Term<'a>> {
    let builder = operands[0].builder;
    if node.flags.contains(Flags::NO_NANS) || builder.attributes().no_ieee_mode {
        return None;
    }
    Some(builder.simplify(*node, &operands.iter().map(|operand| operand.unary(Canonicalize)).collect::<Terms>()))
}
