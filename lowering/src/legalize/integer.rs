//! Integer operations at any width, in terms of simpler ones or of a width that registers have.

use super::{Term, Terms, divide, wide};
use crate::simplify::dword_count;
use gpuc_frontend::ir::{Flags, IntCondition::*, Node, Opcode::*, Type};

pub(super) fn expand<'a>(node: &Node, operands: &[Term<'a>]) -> Option<Term<'a>> {
    let ty = operands[0].ty;
    let whole = Type::int(32 * dword_count(ty));
    if whole != ty
        && let Some(promoted) = promote(node, operands, whole)
    {
        return Some(promoted);
    }
    match node.opcode {
        UDiv | SDiv | URem | SRem => divide::expand(node, operands[0], operands[1]),
        Fshl | Fshr => Some(funnel_shift(node, operands[0], operands[1], operands[2])),
        _ => derive(node, operands).or_else(|| wide::expand(node, operands)),
    }
}

/// Does a narrow operation in `whole` dwords, extending only the operands whose high bits would reach the result.
fn promote<'a>(node: &Node, operands: &[Term<'a>], whole: Type) -> Option<Term<'a>> {
    let (x, ty) = (operands[0], operands[0].ty);
    let padding = whole.bits() - ty.bits();
    // A small negative constant is cheaper than its zero extension.
    let loose = |term: Term<'a>| match term.signed_constant() {
        Some(number) if number >= -16 && !matches!(node.opcode, And | Or) => term.signed(whole),
        _ if ty == Type::I1 => term.unsigned(whole),
        _ => term.seen_as(whole),
    };
    let (unsigned, signed) = (|term: Term<'a>| term.unsigned(whole), |term: Term<'a>| term.signed(whole));
    let is_sign_extended = |term: &Term| term.constant().is_some() || term.known().signed_bits() <= ty.bits();
    let on = |extend: &dyn Fn(Term<'a>) -> Term<'a>| {
        let result = if node.opcode == ICmp { Type::I1 } else { whole };
        let wider = Node::new(node.opcode, result).with_immediate(node.immediate).with_flags(node.flags & Flags::EXACT);
        x.builder.build(wider, &operands.iter().map(|&operand| extend(operand)).collect::<Terms>())
    };
    let result = match node.opcode {
        Add | Sub | Mul | And | Or | Xor => on(&loose),
        Shl => loose(x) << unsigned(operands[1]),
        AShr => signed(x).ashr(unsigned(operands[1])),
        LShr | UDiv | URem | UMin | UMax | Ctpop | USubSat => on(&unsigned),
        SDiv | SRem | SMin | SMax | Abs => on(&signed),
        ICmp if node.int_condition().is_signed() => return Some(on(&signed)),
        ICmp if x.known().unsigned_bits() > ty.bits() && ty.bits() <= 64 && operands.iter().all(is_sign_extended) => {
            return Some(on(&signed));
        }
        ICmp => return Some(on(&unsigned)),
        Ctlz => on(&unsigned) - padding,
        Cttz => (unsigned(x) | (unsigned(x).like(1) << ty.bits())).unary(Cttz),
        Bswap | BitReverse => on(&loose) >> padding,
        UAddSat => (unsigned(x) + unsigned(operands[1])).binary(UMin, unsigned(x.like(-1))),
        SAddSat | SSubSat => on(&|term| loose(term) << padding).ashr(padding),
        _ => return None,
    };
    Some(result.unsigned(ty))
}

/// What is the same at every width. An operation with an overflow flag stands for that flag here.
fn derive<'a>(node: &Node, operands: &[Term<'a>]) -> Option<Term<'a>> {
    let (x, y) = (operands[0], operands[operands.len() - 1]);
    let width = x.ty.bits();
    let overflows = |opcode| x.builder.build(Node::new(opcode, Type::I1), &[x, y]);
    let limit = |negative: Term<'a>| negative.sign_mask() ^ (x.like(-1) >> 1);
    let is_narrow = |bits: u32| x.ty == Type::I64 && bits <= 32;
    let facts = || x.known().either(y.known());
    Some(match node.opcode {
        UMin | UMax if is_narrow(facts().unsigned_bits()) => x.dword(0).binary(node.opcode, y.dword(0)).unsigned(x.ty),
        SMin | SMax if is_narrow(facts().signed_bits()) => x.dword(0).binary(node.opcode, y.dword(0)).signed(x.ty),
        UMin => x.icmp(Ult, y).select(x, y),
        UMax => x.icmp(Ugt, y).select(x, y),
        SMin => x.icmp(Slt, y).select(x, y),
        SMax => x.icmp(Sgt, y).select(x, y),
        Abs => (x ^ x.sign_mask()) - x.sign_mask(),
        UCmp | SCmp => {
            let (less, greater) = if node.opcode == UCmp { (Ult, Ugt) } else { (Slt, Sgt) };
            let above = x.icmp(greater, y).unsigned(node.ty);
            x.icmp(less, y).select(above.like(-1), above)
        }
        UAddSat => overflows(UAddOverflow).select(x.like(-1), x + y),
        USubSat => overflows(USubOverflow).select(x.like(0), x - y),
        SAddSat => overflows(SAddOverflow).select(limit(x), x + y),
        SSubSat => overflows(SSubOverflow).select(limit(x), x - y),
        UShlSat => ((x << y) >> y).icmp(Ne, x).select(x.like(-1), x << y),
        SShlSat => (x << y).ashr(y).icmp(Ne, x).select(limit(x), x << y),
        UAddOverflow => (x + y).icmp(Ult, x),
        USubOverflow => x.icmp(Ult, y),
        SAddOverflow => (x + y).icmp(Slt, x) ^ y.icmp(Slt, 0),
        SSubOverflow => (x - y).icmp(Slt, x) ^ y.icmp(Sgt, 0),
        UMulOverflow => x.binary(UMulHigh, y).icmp(Ne, 0),
        SMulOverflow => x.binary(SMulHigh, y).icmp(Ne, (x * y).sign_mask()),
        UMulHigh | SMulHigh if !width.is_multiple_of(32) && 2 * width <= Type::MAX_INT_BITS => {
            let (extension, double) = (if node.opcode == UMulHigh { ZExt } else { SExt }, Type::int(2 * width));
            ((x.resize(extension, double) * y.resize(extension, double)) >> width).unsigned(x.ty)
        }
        SMulHigh => x.binary(UMulHigh, y) - (x.sign_mask() & y) - (y.sign_mask() & x),
        _ => return None,
    })
}

fn funnel_shift<'a>(node: &Node, high: Term<'a>, low: Term<'a>, amount: Term<'a>) -> Term<'a> {
    let (ty, width, left) = (high.ty, high.ty.bits(), node.opcode == Fshl);
    if width == 1 {
        return if left { high } else { low };
    }
    if let Some(amount) = wide::small_constant(amount) {
        let right = match (amount % u64::from(width)) as u32 {
            0 => return if left { high } else { low },
            amount if left => width - amount,
            amount => amount,
        };
        if !width.is_multiple_of(32) {
            return (high << (width - right)) | (low >> right);
        }
        let dwords: Terms = low.dwords().into_iter().chain(high.dwords()).skip(right as usize / 32).collect();
        return high.builder.join(ty, dwords.windows(2).map(|pair| pair[1].ternary(Fshr, pair[0], right % 32)));
    }
    if ty == Type::I32 {
        return if high == low {
            high.ternary(Fshr, low, -amount)
        } else {
            (high >> 1).ternary(Fshr, high.ternary(Fshr, low, 1), !amount)
        };
    }
    // Two steps, so that neither shifts by the whole width.
    let amount = amount.binary(URem, width);
    let rest = amount.like(width - 1) - amount;
    if left { (high << amount) | ((low >> 1) >> rest) } else { ((high << 1) << rest) | (low >> amount) }
}
