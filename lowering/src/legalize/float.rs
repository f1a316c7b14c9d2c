//! Float operations that every target expands alike. `bf16` is computed in `f32`.

use super::{Term, Terms};
use crate::simplify::dword_count;
use gpuc_frontend::ir::{Flags, FloatCondition::*, IntCondition as Int, Node, Opcode::*, Type};

pub(super) fn expand<'a>(node: &Node, operands: &[Term<'a>]) -> Option<Term<'a>> {
    let (x, y, flags) = (operands[0], operands[operands.len() - 1], node.flags);
    let renamed = |opcode| x.builder.build(Node::new(opcode, node.ty).with_flags(flags), operands);
    Some(match node.opcode {
        FNeg => (x.dword(0) ^ 0x8000).seen_as(x.ty),
        FAbs => (x.dword(0) & 0x7fff).seen_as(x.ty),
        CopySign => copy_sign(x, y),
        Fma => fused_bfloat(operands),
        _ if x.ty == Type::BF16 => in_f32(node, operands),
        FSub => x.flagged(FAdd, flags, -y),
        FMulAdd => renamed(Fma),
        MinimumNum | MaximumNum => renamed(if node.opcode == MinimumNum { MinNum } else { MaxNum }),
        Minimum | Maximum => {
            let bare = Node::new(if node.opcode == Minimum { MinNum } else { MaxNum }, x.ty);
            let number = x.builder.simplify(bare, operands);
            if flags.contains(Flags::NO_NANS) { number } else { x.fcmp(Ord, y).select(number, f64::NAN) }
        }
        Round => {
            // A whole half would carry the float below a half up to one.
            let almost_half = x.like(x.like(0.5).constant()? - 1);
            (x.abs() + almost_half).unary(FTrunc).binary(CopySign, x)
        }
        Ldexp if y.ty.bits() > 32 => x.ldexp(y.binary(SMin, 0x7fff).binary(SMax, -0x8000).signed(Type::I32)),
        Ldexp => x.ldexp(y.signed(Type::I32)),
        FRem | Pow | Powi if x.ty == Type::F16 => in_f32(node, operands),
        FRem if flags.contains(Flags::APPROXIMATE) => (-x.flagged(FDiv, flags, y).unary(FTrunc)).fma(y, x),
        FRem => remainder(x, y),
        Powi => integer_power(x, y.signed(Type::I32), flags),
        _ => return None,
    })
}

fn in_f32<'a>(node: &Node, operands: &[Term<'a>]) -> Term<'a> {
    let widen = |operand: &Term<'a>| if operand.ty.is_float() { operand.to_float(Type::F32) } else { *operand };
    let mut wider = *node;
    if node.ty.is_float() {
        wider.ty = Type::F32;
    }
    // The quick forms of these functions are good to more digits than the result has.
    if matches!(node.opcode, Exp | Exp10 | Log | Log10) {
        wider.flags |= Flags::APPROXIMATE;
    }
    let result = operands[0].builder.build(wider, &operands.iter().map(widen).collect::<Terms>());
    if node.ty.is_float() { result.to_float(node.ty) } else { result }
}

/// The product is exact in `f64`. An addend too small to change it there must still break a tie.
fn fused_bfloat<'a>(operands: &[Term<'a>]) -> Term<'a> {
    let [x, y, addend] = [0, 1, 2].map(|index| operands[index].to_float(Type::F64));
    let product = x * y;
    let sum = product + addend;
    let nudge = x.like(2_f64.powi(-40)).binary(CopySign, product * addend) + 1.0;
    (sum.fcmp(Oeq, product) & (product * addend).fcmp(One, 0.0)).select(sum * nudge, sum).to_float(Type::BF16)
}

fn copy_sign<'a>(x: Term<'a>, y: Term<'a>) -> Term<'a> {
    if dword_count(x.ty) == 1 {
        return x.builder.join(x.ty, [(x.dword(0) & 0x7fff) | (y.dword(0) & 0x8000)]);
    }
    let high = x.dword(1).bitcast(Type::F32).binary(CopySign, y.dword(1).bitcast(Type::F32));
    x.builder.join(x.ty, [x.dword(0), high.dword(0)])
}

/// Exact: long division of the fractions, some bits of the exponents' difference at a time.
fn remainder<'a>(x: Term<'a>, y: Term<'a>) -> Term<'a> {
    const BITS_PER_STEP: i32 = 12;
    let split = |term: Term<'a>| [term.ty, Type::I32].map(|ty| term.abs().convert(Frexp, ty));
    let ([dividend, high], [divisor, low]) = (split(x), split(y));
    let inverse = y.like(1.0).flagged(FDiv, Flags::APPROXIMATE, divisor);
    let last = x.builder.repeat(&[dividend, (high - low).binary(SMax, 0)], |state| {
        let step = state[1].binary(UMin, BITS_PER_STEP);
        let (scaled, left) = (state[0].ldexp(step), state[1] - step);
        let rest = (-(scaled * inverse).unary(RoundEven)).fma(divisor, scaled);
        (Terms::from_slice(&[rest.fcmp(Olt, 0.0).select(rest + divisor, rest), left]), left.icmp(Int::Ne, 0))
    });
    let result = x.abs().fcmp(Olt, y.abs()).select(x, last[0].ldexp(low).binary(CopySign, x));
    (y.fcmp(One, 0.0) & x.abs().fcmp(Olt, f64::INFINITY)).select(result, f64::NAN)
}

/// Squares and multiplies.
fn integer_power<'a>(x: Term<'a>, exponent: Term<'a>, flags: Flags) -> Term<'a> {
    let step = |state: &[Term<'a>]| {
        let (product, square, left) = (state[0], state[1], state[2] >> 1);
        let product = (state[2] & 1).icmp(Int::Ne, 0).select(product * square, product);
        (Terms::from_slice(&[product, square * square, left]), left.icmp(Int::Ne, 0))
    };
    let mut state = Terms::from_slice(&[x.like(1.0), x, exponent.abs()]);
    if exponent.constant().is_none() {
        state = x.builder.repeat(&state, step);
    }
    while state[2].constant().is_some_and(|left| left != 0) {
        state = step(&state).0;
    }
    exponent.icmp(Int::Slt, 0).select(x.like(1.0).flagged(FDiv, flags, state[0]), state[0])
}
