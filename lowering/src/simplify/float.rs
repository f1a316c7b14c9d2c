//! Rules for float arithmetic, and contraction into fused multiply-adds.

use super::Term;
use gpuc_frontend::ir::{Flags, FloatCondition, Node, Opcode::*, Type};

pub(super) fn rewrite<'a>(node: &Node, operands: &[Term<'a>]) -> Option<Term<'a>> {
    let &x = operands.first()?;
    let again =
        |opcode, operands: &[Term<'a>]| x.builder.build(Node::new(opcode, node.ty).with_flags(node.flags), operands);
    let is_zero_addend = |y: Term| {
        y.float_constant()
            .is_some_and(|y| y == 0.0 && (y.is_sign_negative() || node.flags.contains(Flags::NO_SIGNED_ZEROS)))
    };
    // An operation that changes no number still flushes a denormal.
    let passes = |x: Term| x.known().is_canonical() || !x.builder.flushes_denormals(x.ty);
    Some(match (node.opcode, operands) {
        (FNeg, _) => x.made_by(FNeg)?,
        (FAbs, _) if matches!(x.opcode(), FNeg | FAbs | CopySign) => x.operand(0).abs(),
        (Canonicalize, _) if x.known().is_canonical() => x,
        (CopySign, &[_, y]) if y.constant().is_some() => {
            if y.float_constant()?.is_sign_negative() {
                -x.abs()
            } else {
                x.abs()
            }
        }
        (CopySign, &[_, y]) if matches!(x.opcode(), FNeg | FAbs) => again(CopySign, &[x.operand(0), y]),
        (FAdd, &[_, y]) if is_zero_addend(y) && passes(x) => x,
        (FAdd | FSub, &[_, y]) => return sum(node, x, y),
        (FMul, &[_, y]) if y.float_constant() == Some(1.0) && passes(x) => x,
        (FMul, &[_, y]) if y.float_constant() == Some(-1.0) && passes(x) => -x,
        (FMul, &[_, y]) => return product(node, x, y),
        (Fma, &[_, y, z]) if y.float_constant() == Some(1.0) => again(FAdd, &[x, z]),
        (Fma, &[_, y, z]) if y.float_constant() == Some(-1.0) => again(FSub, &[z, x]),
        (Fma, &[_, y, z]) if is_zero_addend(z) => again(FMul, &[x, y]),
        (Fma, &[_, y, z]) => {
            let (inner, factor) = merged_factors(node, x, y)?;
            again(Fma, &[inner, factor, z])
        }
        (Ldexp, &[_, exponent]) if exponent.constant() == Some(0) && passes(x) => x,
        (FpTrunc, _) => x.made_by(FpExt).filter(|&inner| inner.ty == node.ty && passes(inner))?,
        (SiToFp, _) if x.opcode() == SExt => x.operand(0).select(x.builder.float(node.ty, -1.0), 0.0),
        (UiToFp | SiToFp, _) if x.opcode() == ZExt => x.operand(0).select(x.builder.float(node.ty, 1.0), 0.0),
        (SiToFp, _) if x.is_non_negative() => again(UiToFp, operands),
        (FpToUi | FpToSi, _) => again(node.opcode, &[x.made_by(FTrunc)?]),
        (FCmp, &[_, y]) => return compare(node, x, y),
        _ => return None,
    })
}

fn sum<'a>(node: &Node, x: Term<'a>, y: Term<'a>) -> Option<Term<'a>> {
    let subtracts = node.opcode == FSub;
    if subtracts && y.constant().is_some() {
        return Some(x.flagged(FAdd, node.flags, -y));
    } else if subtracts && x.float_constant().is_some_and(|x| x == 0.0 && x.is_sign_negative()) {
        return Some((-y).flagged(FAdd, node.flags, x));
    } else if !node.flags.contains(Flags::CONTRACT) {
        return None;
    }
    let signed = |term: Term<'a>| if subtracts { -term } else { term };
    let fused = Node::new(Fma, node.ty).with_flags(node.flags);
    let operands = match (factors(x), factors(y)) {
        (Some([a, b]), None) => [a, b, signed(y)],
        (Some([a, b]), Some(_)) if !x.is_shared() || y.is_shared() => [a, b, signed(y)],
        (_, Some([a, b])) => [signed(a), b, x],
        (None, None) => return None,
    };
    Some(x.builder.build(fused, &operands))
}

/// The factors of a product that may be fused. One from another block stays: it may have been moved out of a loop.
fn factors(x: Term) -> Option<[Term; 2]> {
    let product = x.made_by(FNeg).unwrap_or(x);
    let first = product.made_by(FMul)?;
    let fuses = product.node().flags.contains(Flags::CONTRACT) && product.is_in_this_block();
    fuses.then(|| [if product == x { first } else { -first }, product.operand(1)])
}

fn product<'a>(node: &Node, x: Term<'a>, y: Term<'a>) -> Option<Term<'a>> {
    if let Some(positive) = x.made_by(FNeg) {
        return (y.constant().is_some() || y.opcode() == FNeg).then(|| positive.flagged(FMul, node.flags, -y));
    }
    merged_factors(node, x, y).map(|(inner, factor)| inner.flagged(FMul, node.flags, factor))
}

/// `x * y` as a term and one constant, if `x` is a product with a constant and `y` is a constant too.
fn merged_factors<'a>(node: &Node, x: Term<'a>, y: Term<'a>) -> Option<(Term<'a>, Term<'a>)> {
    let (inner, _) = x.made_with_constant(FMul)?;
    if y.constant().is_none() || !(node.flags & x.node().flags).contains(Flags::REASSOCIATE) {
        return None;
    }
    let factor = x.operand(1) * y;
    (factor.known().is_canonical() && factor.float_constant()?.is_normal()).then_some((inner, factor))
}

/// A selection of the lesser or the greater of the two floats that it compares.
pub(super) fn extremum<'a>(flags: Flags, comparison: Term<'a>, x: Term<'a>, y: Term<'a>) -> Option<Term<'a>> {
    let compared = [comparison.made_by(FCmp)?, comparison.operand(1)];
    let condition = comparison.node().float_condition();
    let condition = if compared == [x, y] { condition } else { (compared == [y, x]).then(|| condition.swapped())? };
    // `fallback` is chosen when either is a NaN.
    let (opcode, preferred, fallback) = match condition {
        FloatCondition::Olt | FloatCondition::Ole => (MinNum, x, y),
        FloatCondition::Ogt | FloatCondition::Oge => (MaxNum, x, y),
        FloatCondition::Ult | FloatCondition::Ule => (MinNum, y, x),
        FloatCondition::Ugt | FloatCondition::Uge => (MaxNum, y, x),
        _ => return None,
    };
    let bound = fallback.float_constant().filter(|_| fallback.known().is_canonical());
    let has_no_nans = comparison.node().flags.contains(Flags::NO_NANS) && !x.builder.flushes_denormals(x.ty);
    let is_strict = matches!(condition, FloatCondition::Ogt | FloatCondition::Uge);
    let zeros_agree = flags.contains(Flags::NO_SIGNED_ZEROS)
        || bound.is_some_and(|bound| bound != 0.0 || is_strict && bound.is_sign_positive());
    let nans_agree = has_no_nans || bound.is_some() && preferred.known().is_canonical();
    (zeros_agree && nans_agree).then(|| x.builder.emit(Node::new(opcode, x.ty), &[preferred, fallback]))
}

fn compare<'a>(node: &Node, x: Term<'a>, y: Term<'a>) -> Option<Term<'a>> {
    let condition = node.float_condition();
    match condition {
        FloatCondition::False => Some(x.builder.constant(Type::I1, 0)),
        FloatCondition::True => Some(x.builder.constant(Type::I1, 1)),
        _ if x == y && condition != of_itself(condition) => Some(x.fcmp(of_itself(condition), x)),
        FloatCondition::Ord | FloatCondition::Uno if is_number(x, NUMBER_DEPTH) && is_number(y, NUMBER_DEPTH) => {
            Some(x.builder.constant(Type::I1, (condition == FloatCondition::Ord).into()))
        }
        _ if x.constant().is_some() && y.constant().is_none() => {
            Some(x.builder.build(node.with_immediate(condition.swapped() as u64), &[y, x]))
        }
        _ => None,
    }
}

/// What is left of a condition when both sides are one value, which is equal to itself unless it is a NaN.
fn of_itself(condition: FloatCondition) -> FloatCondition {
    use FloatCondition::*;
    match condition {
        False | Ogt | Olt | One => False,
        Oeq | Oge | Ole | Ord => Ord,
        Uno | Ugt | Ult | Une => Uno,
        Ueq | Uge | Ule | True => True,
    }
}

/// How many operations back [`is_number`] looks.
const NUMBER_DEPTH: u32 = 3;

/// Whether the value is never a NaN.
fn is_number(x: Term, depth: u32) -> bool {
    let operand_is_number = |index| depth > 0 && is_number(x.operand(index), depth - 1);
    match x.opcode() {
        SiToFp | UiToFp => true,
        FNeg | FAbs | CopySign | FpExt | FpTrunc | Canonicalize => operand_is_number(0),
        Select => {
            let (test, no) = (x.operand(0), x.operand(2));
            let replaces_nan = test.made_by(FCmp) == Some(no) && test.node().float_condition() == FloatCondition::Uno;
            operand_is_number(1) && (replaces_nan || operand_is_number(2))
        }
        _ => x.float_constant().is_some_and(|number| !number.is_nan()),
    }
}
