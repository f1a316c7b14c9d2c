//! Operations with an integer of more than 64 bits.

use super::format::Format;
use super::{Operation, integer};
use crate::interpreter::ErrorKind;
use crate::interpreter::word::{Word, ones};
use crate::ir::{Flags, IntCondition, Opcode, Type};
use num_bigint::{BigInt, BigUint, Sign};

/// Appends the limbs of one element.
pub fn apply(operation: &Operation, operands: &[&[Word]], result: &mut Vec<Word>) -> Result<(), ErrorKind> {
    use Opcode::*;
    if let And | Or | Xor = operation.opcode {
        let limb = Operation::binary(operation.opcode, Type::I64, operation.mode);
        return operands[0]
            .iter()
            .zip(operands[1])
            .try_for_each(|(&a, &b)| limb.apply(&[a, b]).map(|word| result.push(word)));
    }
    let (a, b, c) = (operands[0], operands[operands.len().min(2) - 1], operands[operands.len() - 1]);
    let (bits, undefined) = (|words| join(words, |word| word.bits), |words| join(words, |word| word.undefined));
    let is_defined = |words: &[Word]| words.iter().all(|word| word.undefined == 0);
    if matches!(operation.opcode, UDiv | URem | SDiv | SRem) {
        b.iter().try_for_each(|limb| limb.used_as("a divisor").map(drop))?;
        if b.iter().all(|limb| limb.bits == 0) {
            return Err(ErrorKind::Division);
        }
    }
    let moves_bits = match operation.opcode {
        Trunc | ZExt | SExt | PtrToInt | IntToPtr | Bswap | BitReverse => true,
        Shl | LShr | AShr => is_defined(b),
        _ => false,
    };
    let (value, mask) = if operands.iter().all(|words| is_defined(words)) {
        (exact(operation, &bits(a), &bits(b), &bits(c))?, Some(BigInt::ZERO))
    } else if moves_bits {
        let plain = Operation { flags: Flags::empty(), ..*operation };
        (exact(&plain, &bits(a), &bits(b), &bits(c))?, exact(&plain, &undefined(a), &bits(b), &bits(c))?)
    } else {
        (None, None)
    };
    let (value, mask) = value.zip(mask).unwrap_or((BigInt::ZERO, BigInt::from(-1)));
    for low in (0..operation.result_bits).step_by(64) {
        let limb = |number: &BigInt| low_bits(&(number >> low));
        result.push(Word { bits: limb(&value), undefined: limb(&mask) }.cut(operation.result_bits - low));
    }
    Ok(())
}

fn join(words: &[Word], part: fn(&Word) -> u64) -> BigInt {
    words.iter().rfold(BigInt::ZERO, |high, word| high << 64u32 | BigInt::from(part(word)))
}

/// The lowest 64 bits of the two's complement.
fn low_bits(number: &BigInt) -> u64 {
    (number & BigInt::from(u64::MAX)).iter_u64_digits().next().unwrap_or(0)
}

fn power(exponent: u32) -> BigInt {
    BigInt::from(1) << exponent
}

/// Reads the lowest `width` bits as signed.
fn as_signed(number: &BigInt, width: u32) -> BigInt {
    ((number + power(width - 1)) & (power(width) - 1)) - power(width - 1)
}

/// The true result, which need not fit the type, or `None` for poison. The operands are given as unsigned.
fn exact(operation: &Operation, a: &BigInt, b: &BigInt, c: &BigInt) -> Result<Option<BigInt>, ErrorKind> {
    use Opcode::*;
    let width = operation.first_bits;
    let (signed_a, signed_b) = (&as_signed(a, width), &as_signed(b, width));
    let (unsigned_range, signed_range) = (range(width, false), range(width, true));
    let amount = low_bits(b) as u32;
    let both = |opcode| match opcode {
        Add => (a + b, signed_a + signed_b),
        Sub => (a - b, signed_a - signed_b),
        Mul => (a * b, signed_a * signed_b),
        _ => (a << amount, signed_a << amount),
    };
    let unless = |flag, broken: bool, value: BigInt| (!(operation.flags.contains(flag) && broken)).then_some(value);
    let unless_wrapped = |(unsigned, signed): (BigInt, BigInt), width| {
        unless(Flags::NO_SIGNED_WRAP, !range(width, true).contains(&signed), signed)?;
        unless(Flags::NO_UNSIGNED_WRAP, !range(width, false).contains(&unsigned), unsigned)
    };
    let with_overflow = |value: BigInt, range: &Range| {
        Some(if operation.field == 0 { value } else { u8::from(!range.contains(&value)).into() })
    };
    let (is_zero, is_least) = (a.sign() == Sign::NoSign, signed_a == signed_range.start());
    let inexact = || a.trailing_zeros().is_some_and(|zeros| zeros < amount.into());
    let reversed = |step: u32| {
        let piece = |low: u32| (a >> low) & BigInt::from(ones(step));
        (0..width).step_by(step as usize).fold(BigInt::ZERO, |high, low| high << step | piece(low))
    };
    let rotation = || low_bits(&(c % width)) as u32;
    Ok(match operation.opcode {
        Shl | LShr | AShr | UShlSat | SShlSat if *b >= width.into() => None,
        Add | Sub | Mul | Shl => unless_wrapped(both(operation.opcode), width),
        UMulHigh => Some(both(Mul).0 >> width),
        SMulHigh => Some(both(Mul).1 >> width),
        SDiv | SRem if is_least && *signed_b == BigInt::from(-1) => return Err(ErrorKind::Division),
        UDiv => unless(Flags::EXACT, a % b != BigInt::ZERO, a / b),
        SDiv => unless(Flags::EXACT, signed_a % signed_b != BigInt::ZERO, signed_a / signed_b),
        URem => Some(a % b),
        SRem => Some(signed_a % signed_b),
        LShr => unless(Flags::EXACT, inexact(), a >> amount),
        AShr => unless(Flags::EXACT, inexact(), signed_a >> amount),
        ICmp => {
            let condition = IntCondition::from_immediate(operation.immediate);
            let order = if condition.is_signed() { signed_a.cmp(signed_b) } else { a.cmp(b) };
            Some(u8::from(integer::holds(condition, order)).into())
        }
        UMin => Some(a.min(b).clone()),
        UMax => Some(a.max(b).clone()),
        SMin => Some(signed_a.min(signed_b).clone()),
        SMax => Some(signed_a.max(signed_b).clone()),
        Abs => unless(Flags::EDGE_IS_POISON, is_least, signed_a.magnitude().clone().into()),
        Ctlz => unless(Flags::EDGE_IS_POISON, is_zero, (u64::from(width) - a.bits()).into()),
        Cttz => unless(Flags::EDGE_IS_POISON, is_zero, a.trailing_zeros().unwrap_or(width.into()).into()),
        Ctpop => Some(a.magnitude().count_ones().into()),
        Bswap => Some(reversed(8)),
        BitReverse => Some(reversed(1)),
        Fshl => Some((a << width | b) >> (width - rotation())),
        Fshr => Some((a << width | b) >> rotation()),
        UCmp => Some((a.cmp(b) as i8).into()),
        SCmp => Some((signed_a.cmp(signed_b) as i8).into()),
        UAddSat => Some(saturate(both(Add).0, unsigned_range)),
        USubSat => Some(saturate(both(Sub).0, unsigned_range)),
        UShlSat => Some(saturate(both(Shl).0, unsigned_range)),
        SAddSat => Some(saturate(both(Add).1, signed_range)),
        SSubSat => Some(saturate(both(Sub).1, signed_range)),
        SShlSat => Some(saturate(both(Shl).1, signed_range)),
        UAddOverflow => with_overflow(both(Add).0, &unsigned_range),
        USubOverflow => with_overflow(both(Sub).0, &unsigned_range),
        UMulOverflow => with_overflow(both(Mul).0, &unsigned_range),
        SAddOverflow => with_overflow(both(Add).1, &signed_range),
        SSubOverflow => with_overflow(both(Sub).1, &signed_range),
        SMulOverflow => with_overflow(both(Mul).1, &signed_range),
        Trunc => unless_wrapped((a.clone(), signed_a.clone()), operation.result_bits),
        ZExt => unless(Flags::NON_NEGATIVE, signed_a.sign() == Sign::Minus, a.clone()),
        SExt => Some(signed_a.clone()),
        PtrToInt | IntToPtr => Some(a.clone()),
        Offset => Some(a + as_signed(b, operation.last.bits()) * operation.immediate),
        UiToFp => Some(to_float(Format::of(operation.result), a, 0).into()),
        SiToFp => Some(to_float(Format::of(operation.result), signed_a, 0).into()),
        FpToUi | FpToSi | FpToUiSat | FpToSiSat => {
            to_integer(operation, Format::of(operation.first).decode(low_bits(a)))
        }
        _ => return Err(ErrorKind::Unsupported("this operation on a wide integer")),
    })
}

type Range = std::ops::RangeInclusive<BigInt>;

fn range(width: u32, signed: bool) -> Range {
    if signed { -power(width - 1)..=power(width - 1) - 1 } else { BigInt::ZERO..=power(width) - 1 }
}

fn saturate(value: BigInt, range: Range) -> BigInt {
    let (least, most) = range.into_inner();
    value.clamp(least, most)
}

/// Rounds `number * 2^exponent`.
pub fn to_float(format: Format, number: &BigInt, exponent: i32) -> u64 {
    let dropped = number.bits().saturating_sub(64);
    let kept: BigUint = number.magnitude() >> dropped;
    let sticky = number.trailing_zeros().is_some_and(|zeros| zeros < dropped);
    let significand = kept.iter_u64_digits().next().unwrap_or(0) | u64::from(sticky);
    format.round(number.sign() == Sign::Minus, significand, exponent + dropped as i32)
}

/// A finite number as `integer * 2^exponent`.
pub fn from_float(value: f64) -> (BigInt, i32) {
    let (significand, exponent) = Format::F64.split(value.to_bits());
    (BigInt::from(significand) * value.signum() as i32, exponent)
}

fn to_integer(operation: &Operation, value: f64) -> Option<BigInt> {
    let range = range(operation.result_bits, matches!(operation.opcode, Opcode::FpToSi | Opcode::FpToSiSat));
    let whole = if value.is_finite() {
        let (integer, exponent) = from_float(value.trunc());
        integer << exponent.max(0) >> (-exponent).max(0)
    } else {
        power(operation.result_bits + 1) * value.signum() as i32
    };
    match operation.opcode {
        Opcode::FpToUiSat | Opcode::FpToSiSat => Some(saturate(whole, range)),
        _ => (value.is_finite() && range.contains(&whole)).then_some(whole),
    }
}
