//! Integers and pointers of up to 64 bits.

use super::Operation;
use crate::interpreter::ErrorKind;
use crate::interpreter::layout::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::interpreter::word::{Word, ones, sign_extend};
use crate::ir::{AddressSpace, Flags, IntCondition, Opcode};
use std::cmp::Ordering;

#[inline]
pub fn apply(operation: &Operation, operands: &[Word]) -> Result<Word, ErrorKind> {
    let (a, b, c) = (operands[0], operands[operands.len().min(2) - 1], operands[operands.len() - 1]);
    if a.undefined | b.undefined | c.undefined == 0 {
        return Ok(exact(operation, a.bits, b.bits, c.bits)?.map_or(Word::UNDEFINED, Word::new));
    }
    partly_defined(operation, a, b, c)
}

/// The result, with any bits beyond its width, or `None` for poison.
#[inline]
fn exact(operation: &Operation, a: u64, b: u64, c: u64) -> Result<Option<u64>, ErrorKind> {
    use Opcode::*;
    let (width, flags) = (operation.first_bits, operation.flags);
    let (signed_a, signed_b) = (sign_extend(a, width), sign_extend(b, width));
    let (most, most_signed) = (i128::from(ones(width)), i128::from(ones(width - 1)));
    // The true result of reading the operands as unsigned, and as signed. Only its size matters if it saturates.
    let unsigned = |opcode| true_result(opcode, a.into(), b.into());
    let signed = |opcode| true_result(opcode, signed_a.into(), if opcode == Shl { b.into() } else { signed_b.into() });
    let wraps_unsigned = |opcode| !(0..=most).contains(&unsigned(opcode));
    let wraps_signed = |opcode| !(!most_signed..=most_signed).contains(&signed(opcode));
    let unless = |flag, broken: bool, bits: u64| (!(flags.contains(flag) && broken)).then_some(bits);
    let wrapping = |opcode, bits: u64| {
        let broken = flags.contains(Flags::NO_UNSIGNED_WRAP) && wraps_unsigned(opcode)
            || flags.contains(Flags::NO_SIGNED_WRAP) && wraps_signed(opcode);
        (!broken).then_some(bits)
    };
    let saturated = |opcode| Some(unsigned(opcode).clamp(0, most) as u64);
    let saturated_signed = |opcode| Some(signed(opcode).clamp(!most_signed, most_signed) as u64);
    let with_overflow = |bits: u64, overflows: bool| Some(if operation.field == 0 { bits } else { overflows.into() });
    let is_least = i128::from(signed_a) == !most_signed;
    Ok(match operation.opcode {
        Add => wrapping(Add, a.wrapping_add(b)),
        Sub => wrapping(Sub, a.wrapping_sub(b)),
        Mul => wrapping(Mul, a.wrapping_mul(b)),
        UMulHigh => Some(((u128::from(a) * u128::from(b)) >> width) as u64),
        SMulHigh => Some((signed(Mul) >> width) as u64),
        UDiv | URem | SDiv | SRem if b == 0 => return Err(ErrorKind::Division),
        SDiv | SRem if is_least && signed_b == -1 => return Err(ErrorKind::Division),
        UDiv => unless(Flags::EXACT, !a.is_multiple_of(b), a / b),
        SDiv => unless(Flags::EXACT, signed_a % signed_b != 0, (signed_a / signed_b) as u64),
        URem => Some(a % b),
        SRem => Some((signed_a % signed_b) as u64),
        And => Some(a & b),
        Or => unless(Flags::DISJOINT, a & b != 0, a | b),
        Xor => Some(a ^ b),
        Shl | LShr | AShr | UShlSat | SShlSat if b >= width.into() => None,
        Shl => wrapping(Shl, a << b),
        LShr => unless(Flags::EXACT, a & ones(b as u32) != 0, a >> b),
        AShr => unless(Flags::EXACT, a & ones(b as u32) != 0, (signed_a >> b) as u64),
        ICmp => {
            let condition = IntCondition::from_immediate(operation.immediate);
            Some(holds(condition, if condition.is_signed() { signed_a.cmp(&signed_b) } else { a.cmp(&b) }).into())
        }
        UMin => Some(a.min(b)),
        UMax => Some(a.max(b)),
        SMin => Some(signed_a.min(signed_b) as u64),
        SMax => Some(signed_a.max(signed_b) as u64),
        Abs => unless(Flags::EDGE_IS_POISON, is_least, signed_a.unsigned_abs()),
        Ctlz => unless(Flags::EDGE_IS_POISON, a == 0, (a.leading_zeros() - (64 - width)).into()),
        Cttz => unless(Flags::EDGE_IS_POISON, a == 0, a.trailing_zeros().min(width).into()),
        Ctpop => Some(a.count_ones().into()),
        Bswap => Some(a.swap_bytes() >> (64 - width)),
        BitReverse => Some(a.reverse_bits() >> (64 - width)),
        Fshl => Some(((u128::from(a) << width | u128::from(b)) >> (u64::from(width) - c % u64::from(width))) as u64),
        Fshr => Some(((u128::from(a) << width | u128::from(b)) >> (c % u64::from(width))) as u64),
        UCmp => Some(a.cmp(&b) as u64),
        SCmp => Some(signed_a.cmp(&signed_b) as u64),
        UAddSat => saturated(Add),
        USubSat => saturated(Sub),
        UShlSat => saturated(Shl),
        SAddSat => saturated_signed(Add),
        SSubSat => saturated_signed(Sub),
        SShlSat => saturated_signed(Shl),
        UAddOverflow => with_overflow(a.wrapping_add(b), wraps_unsigned(Add)),
        SAddOverflow => with_overflow(a.wrapping_add(b), wraps_signed(Add)),
        USubOverflow => with_overflow(a.wrapping_sub(b), wraps_unsigned(Sub)),
        SSubOverflow => with_overflow(a.wrapping_sub(b), wraps_signed(Sub)),
        UMulOverflow => with_overflow(a.wrapping_mul(b), wraps_unsigned(Mul)),
        SMulOverflow => with_overflow(a.wrapping_mul(b), wraps_signed(Mul)),
        Trunc => unless(Flags::NO_UNSIGNED_WRAP, a > ones(operation.result_bits), a).and(unless(
            Flags::NO_SIGNED_WRAP,
            sign_extend(a, operation.result_bits) != signed_a,
            a,
        )),
        ZExt => unless(Flags::NON_NEGATIVE, signed_a < 0, a),
        SExt => Some(signed_a as u64),
        PtrToInt | IntToPtr => Some(a),
        AddressSpaceCast => Some(cast_address(a, operation.first.address_space(), operation.result.address_space())),
        Offset => {
            Some(a.wrapping_add((sign_extend(b, operation.last.bits()) as u64).wrapping_mul(operation.immediate)))
        }
        PtrMask => Some(a & (b | !ones(operation.last.bits()))),
        _ => return Err(ErrorKind::Unsupported("this operation on integers")),
    })
}

fn true_result(opcode: Opcode, a: i128, b: i128) -> i128 {
    match opcode {
        Opcode::Add => a + b,
        Opcode::Sub => a - b,
        Opcode::Mul => a.saturating_mul(b),
        _ => a << b,
    }
}

pub fn holds(condition: IntCondition, order: Ordering) -> bool {
    use IntCondition::*;
    match condition {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Ult | Slt => order.is_lt(),
        Ule | Sle => order.is_le(),
        Ugt | Sgt => order.is_gt(),
        Uge | Sge => order.is_ge(),
    }
}

/// The null pointer of LDS and of private memory is all ones.
fn cast_address(address: u64, from: Option<AddressSpace>, to: Option<AddressSpace>) -> u64 {
    let aperture = |space| match space {
        Some(AddressSpace::Local) => Some(SHARED_APERTURE),
        Some(AddressSpace::Private) => Some(PRIVATE_APERTURE),
        _ => None,
    };
    match (aperture(from), aperture(to)) {
        (Some(_), None) if address == ones(32) => 0,
        (Some(high), None) => high << 32 | address,
        (None, Some(_)) if address == 0 => ones(32),
        _ => address,
    }
}

/// Keeps the bits that do not depend on undefined ones, as narrow values in wide registers need.
fn partly_defined(operation: &Operation, a: Word, b: Word, c: Word) -> Result<Word, ErrorKind> {
    use Opcode::*;
    let plain = Operation { flags: Flags::empty(), ..*operation };
    let run = |a, b, c| exact(&plain, a, b, c);
    let word = |bits: Option<u64>, undefined: Option<u64>| match bits.zip(undefined) {
        Some((bits, undefined)) => Word { bits, undefined },
        None => Word::UNDEFINED,
    };
    let (either, highest) = (a.undefined | b.undefined, |word: Word| word.bits | word.undefined);
    Ok(match operation.opcode {
        And | Or | PtrMask => {
            let (low, high) = (run(a.bits, b.bits, 0)?, run(highest(a), highest(b), 0)?);
            word(low, low.zip(high).map(|(low, high)| low ^ high))
        }
        Ctlz | Cttz => word(run(a.bits, 0, 0)?, (run(a.bits, 0, 0)? == run(highest(a), 0, 0)?).then_some(0)),
        Xor => Word { bits: a.bits ^ b.bits, undefined: either },
        // A bit is known if the least and the greatest operands carry into it alike.
        Add => word(
            run(a.bits, b.bits, 0)?,
            Some(either | a.bits.wrapping_add(b.bits) ^ highest(a).wrapping_add(highest(b))),
        ),
        Sub => word(
            run(a.bits, b.bits, 0)?,
            Some(either | a.bits.wrapping_sub(highest(b)) ^ highest(a).wrapping_sub(b.bits)),
        ),
        Mul => word(run(a.bits, b.bits, 0)?, Some(!ones(either.trailing_zeros()))),
        Shl | LShr | AShr if b.undefined == 0 => word(run(a.bits, b.bits, 0)?, run(a.undefined, b.bits, 0)?),
        Fshl | Fshr
            if c.undefined == 0
                || operation.first_bits.is_power_of_two()
                    && c.undefined.trailing_zeros() >= operation.first_bits.ilog2() =>
        {
            word(run(a.bits, b.bits, c.bits)?, run(a.undefined, b.undefined, c.bits)?)
        }
        Bswap | BitReverse | Trunc | ZExt | SExt | PtrToInt | IntToPtr => {
            word(run(a.bits, 0, 0)?, run(a.undefined, 0, 0)?)
        }
        ICmp => compare(IntCondition::from_immediate(operation.immediate), a, b, operation.first_bits),
        UDiv | URem | SDiv | SRem if b.used_as("a divisor")? == 0 => return Err(ErrorKind::Division),
        _ => Word::UNDEFINED,
    })
}

/// The answer is known if the ends of the operands' ranges agree on it.
fn compare(condition: IntCondition, a: Word, b: Word, width: u32) -> Word {
    if matches!(condition, IntCondition::Eq | IntCondition::Ne) {
        let differ = (a.bits ^ b.bits) & !(a.undefined | b.undefined) != 0;
        return if differ { Word::new((condition == IntCondition::Ne).into()) } else { Word::UNDEFINED };
    }
    let bias = u64::from(condition.is_signed()) << (width - 1);
    let ends = |word: Word| ((word.bits ^ bias) & !word.undefined, (word.bits ^ bias) | word.undefined);
    let ((least_a, most_a), (least_b, most_b)) = (ends(a), ends(b));
    let answer = |a: u64, b: u64| Word::new(holds(condition, a.cmp(&b)).into());
    answer(least_a, most_b).either(answer(most_a, least_b))
}
