//! Rules for integer arithmetic. A 64-bit operation is done on 32 bits wherever one half is known.

use super::reinterpret::is_split;
use super::{HALVES, Term, low_mask, sign_extend};
use gpuc_frontend::ir::{Flags, Node, Opcode, Opcode::*, Type};

pub(super) fn binary<'a>(node: &Node, x: Term<'a>, y: Term<'a>) -> Option<Term<'a>> {
    let simpler = match y.constant() {
        Some(constant) => with_constant(node, x, y, constant),
        None => with_variable(node.opcode, x, y).or_else(|| regroup(node, x, y)).or_else(|| regroup(node, y, x)),
    };
    simpler.or_else(|| if x.ty == Type::I64 { by_halves(node, x, y) } else { None }).or_else(|| with_proof(node, x, y))
}

fn with_constant<'a>(node: &Node, x: Term<'a>, y: Term<'a>, constant: u64) -> Option<Term<'a>> {
    let (opcode, width) = (node.opcode, x.ty.bits());
    let (ones, possible) = (low_mask(width), x.known().possible_ones());
    Some(match opcode {
        Add | Sub | Or | Xor | Shl | LShr | AShr | UMax if constant == 0 => x,
        Mul | UMulHigh | UMin if constant == 0 => y,
        And if possible & !constant == 0 => x,
        And if possible & constant == 0 => x.like(0),
        Or if possible & !constant == 0 => y,
        UMin if possible <= constant => x,
        SMin if x.is_non_negative() && sign_extend(constant, width) >= possible as i64 => x,
        SMax if x.is_non_negative() && sign_extend(constant, width) <= 0 => x,
        Sub => {
            let negates = constant != 1 << (width - 1);
            x.flagged(Add, if negates { node.flags & Flags::NO_SIGNED_WRAP } else { Flags::empty() }, -y)
        }
        Mul if constant == ones => -x,
        Mul if constant.is_power_of_two() => {
            let kept = if y.is_non_negative() { node.flags } else { Flags::empty() };
            x.flagged(Shl, kept, constant.trailing_zeros())
        }
        Mul if let Some((product, _)) = x.made_with_constant(Add)
            && product.made_with_constant(Mul).is_some()
            && !x.is_shared() =>
        {
            product * y + x.operand(1) * y
        }
        Shl | LShr | AShr if constant >= width.into() => x.like(0),
        Shl | LShr | AShr => return shift(opcode, x, constant as u32),
        Xor if x.ty == Type::I1 && !x.is_shared() && matches!(x.opcode(), ICmp | FCmp) => inverted(x),
        Add if !x.is_shared() && x.made_by(Sub).is_some_and(|first| first.constant().is_some()) => {
            (x.operand(0) + y) - x.operand(1)
        }
        Add => return sum_of_constants(node, x, y),
        And if x.made_with_constant(Or).is_some_and(|(_, set)| set & constant == 0) => x.operand(0) & y,
        And if x
            .made_with_constant(Or)
            .is_some_and(|(rest, set)| rest.known().possible_ones() & constant & !set == 0) =>
        {
            x.operand(1) & y
        }
        Mul | And | Or | Xor | UMin | UMax | SMin | SMax => {
            x.made_with_constant(opcode)?.0.binary(opcode, x.operand(1).binary(opcode, y))
        }
        _ => return None,
    })
}

fn inverted(comparison: Term) -> Term {
    let node = comparison.node();
    let condition = match node.opcode {
        ICmp => node.int_condition().inverted() as u64,
        _ => node.float_condition().inverted() as u64,
    };
    comparison.builder.build(node.with_immediate(condition), &[comparison.operand(0), comparison.operand(1)])
}

fn sum_of_constants<'a>(node: &Node, x: Term<'a>, y: Term<'a>) -> Option<Term<'a>> {
    let (inner, first) = (x.made_with_constant(Add)?.0, x.operand(1));
    // Going round a value that stays alive would keep its operand alive too.
    if x.is_shared() && !inner.is_shared() {
        return None;
    }
    let (sum, mut flags) = (first + y, node.flags & x.node().flags);
    if first.signed_constant()?.checked_add(y.signed_constant()?) != sum.signed_constant() {
        flags -= Flags::NO_SIGNED_WRAP;
    }
    Some(inner.flagged(Add, flags, sum))
}

fn shift(opcode: Opcode, x: Term, amount: u32) -> Option<Term> {
    let width = x.ty.bits();
    if opcode == AShr && x.is_non_negative() {
        return Some(x >> amount);
    } else if opcode == AShr && x.known().signed_bits() == 1 {
        return Some(x);
    } else if !matches!(x.opcode(), Shl | LShr | AShr | And | Or | Mul) {
        return None;
    }
    let (inner, constant) = (x.operand(0), x.operand(1).constant()?);
    let earlier = constant as u32;
    Some(match (x.opcode(), opcode) {
        (Shl, Shl) | (LShr, LShr) if earlier + amount >= width => x.like(0),
        (Shl, Shl) | (LShr, LShr) => inner.binary(opcode, earlier + amount),
        (AShr, AShr) => inner.ashr((earlier + amount).min(width - 1)),
        (AShr, LShr) if amount == width - 1 => inner >> amount,
        (Shl, LShr) if earlier == amount => inner & low_mask(width - amount),
        (Shl, LShr) if inner.known().unsigned_bits() + earlier <= width => {
            (inner << earlier.saturating_sub(amount)) >> amount.saturating_sub(earlier)
        }
        (Or, LShr) if constant >> amount == 0 => inner >> amount,
        (Or, LShr) if inner.made_with_constant(Shl).is_some_and(|(_, by)| by == amount.into()) => {
            (inner >> amount) | (constant >> amount)
        }
        (Shl, AShr) if earlier == amount && inner.known().signed_bits() <= width - amount => inner,
        (LShr | AShr, Shl) if earlier == amount => inner & !low_mask(amount),
        (And, Shl) if !constant & low_mask(width - amount) == 0 => inner << amount,
        (And, LShr) if (!constant & low_mask(width)) >> amount == 0 => inner >> amount,
        (Mul, Shl) if !x.is_shared() && width == 64 => inner * (constant << amount),
        _ => return None,
    })
}

fn with_variable<'a>(opcode: Opcode, x: Term<'a>, y: Term<'a>) -> Option<Term<'a>> {
    let negated = |term: Term<'a>| (term.made_by(Sub)?.constant() == Some(0)).then(|| term.operand(1));
    match opcode {
        And | Or | UMin | UMax | SMin | SMax if x == y => Some(x),
        Sub | Xor if x == y => Some(x.like(0)),
        Shl | LShr | AShr if x.constant() == Some(0) => Some(x),
        AShr if x.is_non_negative() => Some(x >> y),
        Or => joined_parts(x, y).or_else(|| joined_parts(y, x)),
        Mul if x.ty == Type::I32 => {
            [(x, y), (y, x)].into_iter().find_map(|(truth, other)| Some(truth.made_by(ZExt)?.select(other, 0)))
        }
        Add if y.opcode() == Sub && y.operand(1) == x => Some(y.operand(0)),
        Add if x.opcode() == Sub && x.operand(1) == y => Some(x.operand(0)),
        Add => negated(y).map(|y| x - y).or_else(|| negated(x).map(|x| y - x)),
        Sub if x.opcode() == Add && x.operand(1) == y => Some(x.operand(0)),
        Sub if x.opcode() == Add && x.operand(0) == y => Some(x.operand(1)),
        Sub if x.constant().is_some() && y.opcode() == Add && !y.is_shared() => {
            super::address::without_constant(y).map(|(rest, constant)| (x - constant) - rest)
        }
        Sub => negated(y).map(|y| x + y),
        SMin | SMax if x.is_non_negative() && y.is_non_negative() => {
            Some(x.binary(if opcode == SMin { UMin } else { UMax }, y))
        }
        _ => None,
    }
}

/// Two parts of one value, or the high halves of two.
fn joined_parts<'a>(x: Term<'a>, y: Term<'a>) -> Option<Term<'a>> {
    let (whole, mask) = y.made_with_constant(And)?;
    if let Some((_, other)) = x.made_with_constant(And).filter(|&(same, _)| same == whole) {
        return Some(whole & (mask | other));
    }
    let (first, _) =
        x.made_with_constant(LShr).filter(|&(_, amount)| (x.ty, amount, mask) == (Type::I32, 16, 0xffff_0000))?;
    let halves = || [first, whole].map(|dword| dword.bitcast(HALVES).element(1));
    (!x.is_steady() && !y.is_steady()).then(|| x.builder.compose(HALVES, &halves()).dword(0))
}

/// Adds the terms that all lanes and iterations share to each other first.
fn regroup<'a>(node: &Node, sum: Term<'a>, steady: Term<'a>) -> Option<Term<'a>> {
    if node.opcode != Add || sum.opcode() != Add || sum.is_steady() || !steady.is_steady() || sum.is_shared() {
        return None;
    }
    let (first, second) = (sum.operand(0), sum.operand(1));
    let (varying, other) = if first.is_steady() { (second, first) } else { (first, second) };
    let flags = node.flags & sum.node().flags & Flags::NO_UNSIGNED_WRAP;
    (other.is_steady() && other.constant().is_none())
        .then(|| varying.flagged(Add, flags, other.flagged(Add, flags, steady)))
}

fn by_halves<'a>(node: &Node, x: Term<'a>, y: Term<'a>) -> Option<Term<'a>> {
    let (opcode, a, b) = (node.opcode, x.known(), y.known());
    let (most_x, most_y) = (a.possible_ones(), b.possible_ones());
    let fits = |most: Option<u64>| most.is_some_and(|most| most >> 32 == 0);
    let on_half = |index: u32, flags: Flags| x.dword(index).flagged(opcode, flags, y.dword(index));
    let is_narrow = match opcode {
        Add => fits(most_x.checked_add(most_y)),
        Mul => fits(most_x.checked_mul(most_y)),
        And => fits(Some(most_x & most_y)),
        Or | Xor => fits(Some(most_x | most_y)),
        Shl => most_y < 32 && fits(most_x.checked_mul(1 << most_y)),
        LShr => most_y < 32 && fits(Some(most_x)),
        _ => false,
    };
    if is_narrow {
        return Some(on_half(0, node.flags & Flags::DISJOINT).unsigned(Type::I64));
    }
    let join = |low: Term<'a>, high: Term<'a>| x.builder.join(Type::I64, [low, high]);
    let amount = y.constant().map(|amount| amount as u32);
    Some(match (opcode, amount) {
        // An address is better served by the whole constant.
        (Or, Some(_)) if node.flags.contains(Flags::DISJOINT) || most_x & most_y == 0 => return None,
        // Only the scalar unit has these for 64 bits.
        (And | Or | Xor, _) if is_split(x) || is_split(y) || !x.is_steady() || !y.is_steady() => {
            join(on_half(0, Flags::empty()), on_half(1, Flags::empty()))
        }
        (Add, _) if a.trailing_zeros().max(b.trailing_zeros()) >= 32 => {
            join(on_half(0, Flags::empty()), on_half(1, Flags::empty()))
        }
        (Mul, _) if a.signed_bits() + b.signed_bits() <= 32 => on_half(0, Flags::NO_SIGNED_WRAP).signed(Type::I64),
        (Shl, Some(amount @ 32..)) => join(x.builder.constant(Type::I32, 0), x.dword(0) << (amount - 32)),
        (LShr, Some(amount @ 32..)) => (x.dword(1) >> (amount - 32)).unsigned(Type::I64),
        (AShr, Some(amount @ 32..)) => x.dword(1).ashr(amount - 32).signed(Type::I64),
        (LShr, Some(amount)) if a.trailing_zeros() >= 32 => x.dword(1).unsigned(Type::I64) << (32 - amount),
        (AShr, Some(amount)) if a.trailing_zeros() >= 32 => x.dword(1).signed(Type::I64) << (32 - amount),
        (AShr, Some(amount)) if a.signed_bits() <= 32 => x.dword(0).ashr(amount).signed(Type::I64),
        _ => return None,
    })
}

/// The operation with the flags that known bits prove, if it lacks them.
fn with_proof<'a>(node: &Node, x: Term<'a>, y: Term<'a>) -> Option<Term<'a>> {
    let (most_x, most_y, ones) = (x.known().possible_ones(), y.known().possible_ones(), low_mask(x.ty.bits()));
    let proved = match node.opcode {
        Or if most_x & most_y == 0 => Flags::DISJOINT,
        Xor if most_x & most_y == 0 => return Some(x | y),
        Add if most_y <= ones - most_x => Flags::NO_UNSIGNED_WRAP,
        Shl if y.constant().is_some_and(|amount| most_x <= ones >> amount) => Flags::NO_UNSIGNED_WRAP,
        _ => return None,
    };
    Some(x.builder.emit(node.with_flags(node.flags | proved), &[x, y]))
}

pub(super) fn other<'a>(node: &Node, operands: &[Term<'a>]) -> Option<Term<'a>> {
    let x = operands[0];
    match node.opcode {
        Abs if x.is_non_negative() => Some(x),
        Ctlz | Cttz if node.flags.is_empty() && x.made_with_constant(Or).is_some() => {
            Some(x.builder.emit(node.with_flags(Flags::EDGE_IS_POISON), operands))
        }
        Fshr => {
            let (low, amount) = (operands[1], operands[2].constant()? as u32 % 32);
            let high_counts = x.known().trailing_zeros() < amount;
            let is_plain =
                !high_counts || low.known().unsigned_bits() <= amount || x.constant().and(low.constant()).is_some();
            is_plain.then(|| if amount == 0 { low } else { (x << (32 - amount)) | (low >> amount) })
        }
        _ => None,
    }
}

/// The low half of a 64-bit operation, when it can be had without the rest.
pub(super) fn low_half(x: Term) -> Option<Term> {
    let opcode = x.opcode();
    if x.is_shared() || !matches!(opcode, Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr | Select) {
        return None;
    }
    let (first, second) = (x.operand(0), x.operand(1));
    match opcode {
        Select => Some(first.select(second.dword(0), x.operand(2).dword(0))),
        Shl if second.known().possible_ones() >= 32 => None,
        LShr | AShr => {
            let amount = second.constant().filter(|&amount| amount < 32 && is_split(first))?;
            Some(first.dword(1).ternary(Fshr, first.dword(0), amount))
        }
        _ => Some(first.dword(0).flagged(opcode, x.node().flags & Flags::DISJOINT, second.dword(0))),
    }
}
