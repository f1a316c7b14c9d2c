//! Floats, and conversions to and from them. Where LLVM allows an error, the result here is the true one, rounded.

use super::format::Format;
use super::{Mode, Operation};
use crate::interpreter::ErrorKind;
use crate::interpreter::word::{Word, ones, sign_extend};
use crate::ir::{Denormals, Flags, Opcode};
use std::cmp::Ordering;

const GREATEST_F16: f64 = 65504.0;

impl Mode {
    /// The hardware computes `bf16` as `f32`.
    pub(super) fn denormals(self, format: Format) -> Denormals {
        if matches!(format, Format::F32 | Format::BF16) { self.f32_denormals } else { self.other_denormals }
    }
}

pub fn apply(operation: &Operation, operands: &[Word]) -> Result<Word, ErrorKind> {
    use Opcode::*;
    let (format, a, last) = (Format::of(operation.first), operands[0], operands[operands.len() - 1]);
    let magnitude = a.rearrange(|bits| bits & !format.sign());
    Ok(match operation.opcode {
        FNeg => Word { bits: a.bits ^ format.sign(), ..a },
        FAbs => magnitude,
        CopySign => magnitude.combine(last, |magnitude, sign| magnitude | sign & format.sign()),
        IsFpClass => format.read(a, false).map_or(Word::UNDEFINED, |_| Word::new(last.bits >> class(format, a) & 1)),
        UiToFp | SiToFp => from_integer(operation, a).map_or(Word::UNDEFINED, Word::new),
        MinNum | MaxNum if format.is_signalling(a) || format.is_signalling(last) => Word::UNDEFINED,
        _ => {
            let floats = if matches!(operation.opcode, Powi | Ldexp) { &operands[..1] } else { operands };
            let mut numbers = [0.0; 3];
            for (number, &word) in numbers.iter_mut().zip(floats) {
                let read = format.read(word, operation.mode.denormals(format).flushes_operands());
                let Some(read) = read.filter(|&read| keeps_promises(operation, read)) else {
                    return Ok(Word::UNDEFINED);
                };
                *number = read;
            }
            if operation.result.is_float() {
                arithmetic(operation, numbers, last)?
            } else {
                to_integer(operation, numbers[0], numbers[1]).map_or(Word::UNDEFINED, Word::new)
            }
        }
    })
}

fn keeps_promises(operation: &Operation, value: f64) -> bool {
    !(operation.flags.contains(Flags::NO_NANS) && value.is_nan()
        || operation.flags.contains(Flags::NO_INFINITIES) && value.is_infinite())
}

/// The bit for a number in the mask of `IsFpClass`: 0 and 1 for the NaNs, then from minus infinity up, with the zeros
/// at 5 and 6.
fn class(format: Format, word: Word) -> u64 {
    if format.is_nan(word) {
        return (!format.is_signalling(word)).into();
    }
    let magnitude = word.bits & !format.sign();
    let size = [1, 1 << format.fraction_bits, format.infinity()].iter().filter(|&&least| magnitude >= least).count();
    if word.bits == magnitude { 6 + size as u64 } else { 5 - size as u64 }
}

fn from_integer(operation: &Operation, word: Word) -> Option<u64> {
    let (format, bits) = (Format::of(operation.result), word.known()?);
    let signed = sign_extend(bits, operation.first_bits);
    match operation.opcode {
        Opcode::SiToFp => Some(format.round(signed < 0, signed.unsigned_abs(), 0)),
        _ => (signed >= 0 || !operation.flags.contains(Flags::NON_NEGATIVE)).then(|| format.round(false, bits, 0)),
    }
}

/// Conversions, the exponent of `Frexp`, and `FCmp`, whose immediate has a bit for each outcome. `None` is poison.
fn to_integer(operation: &Operation, a: f64, b: f64) -> Option<u64> {
    let width = operation.result_bits;
    let (most, most_signed) = (i128::from(ones(width)), i128::from(ones(width - 1)));
    let within = |least, most| (!a.is_nan() && (least..=most).contains(&(a as i128))).then_some(a as i128 as u64);
    match operation.opcode {
        Opcode::FpToUi => within(0, most),
        Opcode::FpToSi => within(!most_signed, most_signed),
        Opcode::FpToUiSat => Some((a as i128).clamp(0, most) as u64),
        Opcode::FpToSiSat => Some((a as i128).clamp(!most_signed, most_signed) as u64),
        Opcode::Frexp => a.is_finite().then(|| libm::frexp(a).1 as u64),
        _ => {
            let outcomes = [Some(Ordering::Equal), Some(Ordering::Greater), Some(Ordering::Less), None];
            outcomes.iter().position(|&outcome| outcome == a.partial_cmp(&b)).map(|bit| operation.immediate >> bit & 1)
        }
    }
}

fn arithmetic(operation: &Operation, [a, b, c]: [f64; 3], last: Word) -> Result<Word, ErrorKind> {
    use Opcode::*;
    let format = Format::of(operation.result);
    let exponent = || sign_extend(last.bits, operation.last.bits()).clamp(i32::MIN.into(), i32::MAX.into()) as i32;
    let value = match operation.opcode {
        FAdd => a + b,
        FSub => a - b,
        FMul => a * b,
        FDiv => a / b,
        FRem => a % b,
        Fma | FMulAdd => format.fused(a, b, c),
        Canonicalize | FpTrunc | FpExt => a,
        Minimum | Maximum if a.is_nan() || b.is_nan() => f64::NAN,
        MinNum | MinimumNum | Minimum => least(a, b),
        MaxNum | MaximumNum | Maximum => greatest(a, b),
        Floor => a.floor(),
        Ceil => a.ceil(),
        FTrunc => a.trunc(),
        Round => a.round(),
        RoundEven => a.round_ties_even(),
        Sqrt => a.sqrt(),
        Exp => libm::exp(a),
        Exp2 => libm::exp2(a),
        Exp10 => libm::exp10(a),
        Log => libm::log(a),
        Log2 => libm::log2(a),
        Log10 => libm::log10(a),
        Pow => libm::pow(a, b),
        Sin => libm::sin(a),
        Cos => libm::cos(a),
        Powi | Ldexp if last.undefined != 0 => return Ok(Word::UNDEFINED),
        Powi => libm::pow(a, exponent().into()),
        Ldexp => libm::scalbn(a, exponent()),
        Frexp => libm::frexp(a).0,
        _ => return Err(ErrorKind::Unsupported("this operation on floats")),
    };
    let saturates = operation.mode.saturates && format == Format::F16 && value.is_finite();
    let value = if saturates { value.clamp(-GREATEST_F16, GREATEST_F16) } else { value };
    let word = format.write(value, operation.mode.denormals(format).flushes_results());
    let broken = !operation.flags.is_empty() && !keeps_promises(operation, format.decode(word.bits));
    Ok(if broken { Word::UNDEFINED } else { word })
}

/// Prefers a number to a NaN, and -0 to +0.
pub fn least(a: f64, b: f64) -> f64 {
    if b.is_nan() || !a.is_nan() && a.total_cmp(&b).is_le() { a } else { b }
}

pub fn greatest(a: f64, b: f64) -> f64 {
    -least(-a, -b)
}
