//! The intrinsics that are integer instructions, as the instruction set defines them.

use crate::interpreter::layout::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::interpreter::word::{Word, ones, sign_extend};
use crate::ir::Intrinsic::{self, *};
use crate::ir::Type;

/// Gives `None` for an intrinsic of another kind.
pub fn apply(intrinsic: Intrinsic, operands: &[Word]) -> Option<Word> {
    let operand = |index: usize| operands.get(index).copied().unwrap_or_default();
    let (a, b, c) = (operand(0), operand(1), operand(2));
    let word = match intrinsic {
        Ubfe | Sbfe => {
            let field = b.cut(5).known().zip(c.cut(5).known());
            let signed = intrinsic == Sbfe;
            field.map(|(offset, width)| a.rearrange(|bits| bit_field(bits, offset as u32, width as u32, signed)))
        }
        AlignByte => c.cut(2).known().map(|bytes| a.combine(b, |high, low| (high << 32 | low) >> (8 * bytes))),
        Perm => c.known().map(|selectors| permute(a.combine(b, |high, low| high << 32 | low), selectors)),
        _ => {
            let width = if matches!(intrinsic, MulU24 | MulI24 | MulHighU24 | MulHighI24) { 24 } else { 64 };
            let bits = computed(intrinsic, std::array::from_fn(|index| operand(index).cut(width).bits))?;
            operands.iter().all(|word| word.cut(width).undefined == 0).then_some(Word::new(bits))
        }
    };
    Some(word.unwrap_or(Word::UNDEFINED))
}

/// One step of the hardware's linear feedback shift register.
pub fn next_random(bits: u32) -> u32 {
    bits << 1 ^ (197 * (bits >> 31))
}

fn computed(intrinsic: Intrinsic, [a, b, c, d, e, f]: [u64; 6]) -> Option<u64> {
    let saturated = |least: i64, most: i64, signed: bool| {
        let half = |bits| (if signed { sign_extend(bits, 32) } else { bits as i64 }).clamp(least, most) as u16;
        u64::from(half(a)) | u64::from(half(b)) << 16
    };
    Some(match intrinsic {
        IsShared => (a >> 32 == SHARED_APERTURE).into(),
        IsPrivate => (a >> 32 == PRIVATE_APERTURE).into(),
        Bitop3 => {
            let term = |row: u64| {
                [(a, 4), (b, 2), (c, 1)].iter().fold(!0, |all, &(x, bit)| all & if row & bit != 0 { x } else { !x })
            };
            (0..8).filter(|row| d >> row & 1 != 0).fold(0, |any, row| any | term(row))
        }
        AshrPkI8 | AshrPkU8 => {
            let least = if intrinsic == AshrPkI8 { -128 } else { 0 };
            let byte = |bits| u64::from((sign_extend(bits, 32) >> (c % 32)).clamp(least, least + 255) as u8);
            byte(a) | byte(b) << 8
        }
        Prng => next_random(a as u32).into(),
        MulU24 => a * b,
        MulHighU24 => (a * b) >> 32,
        MulI24 => (sign_extend(a, 24) * sign_extend(b, 24)) as u64,
        MulHighI24 => ((sign_extend(a, 24) * sign_extend(b, 24)) >> 32) as u64,
        Sffbh => match (a as i32 ^ a as i32 >> 31).leading_zeros() {
            32 => u64::MAX,
            count => count.into(),
        },
        Lerp => (0..32).step_by(8).map(|low| ((a >> low & 255) + (b >> low & 255) + (c >> low & 1)) >> 1 << low).sum(),
        SadU8 => differences(a, b, 8) + c,
        SadHiU8 => (differences(a, b, 8) << 16) + c,
        SadU16 => differences(a, b, 16) + c,
        MsadU8 => masked_differences(a, b) + c,
        QsadPkU16U8 | MqsadPkU16U8 => (0..4).fold(0, |sums, byte| {
            let window = a >> (8 * byte);
            let sum = if intrinsic == QsadPkU16U8 { differences(window, b, 8) } else { masked_differences(window, b) };
            sums | (sum.wrapping_add(c >> (16 * byte)) & 0xffff) << (16 * byte)
        }),
        Udot2 => dot(pairs(a, b, 16, [false; 2]), c, false, d),
        Udot4 => dot(pairs(a, b, 8, [false; 2]), c, false, d),
        Udot8 => dot(pairs(a, b, 4, [false; 2]), c, false, d),
        Sdot2 => dot(pairs(a, b, 16, [true; 2]), c, true, d),
        Sdot4 => dot(pairs(a, b, 8, [true; 2]), c, true, d),
        Sdot8 => dot(pairs(a, b, 4, [true; 2]), c, true, d),
        Sudot4 => dot(pairs(b, d, 8, [a != 0, c != 0]), e, true, f),
        Sudot8 => dot(pairs(b, d, 4, [a != 0, c != 0]), e, true, f),
        CvtPkI16 => saturated(i16::MIN.into(), i16::MAX.into(), true),
        CvtPkU16 => saturated(0, u16::MAX.into(), false),
        _ => return None,
    })
}

fn bit_field(bits: u64, offset: u32, width: u32, signed: bool) -> u64 {
    match width {
        0 => 0,
        _ if signed => sign_extend((sign_extend(bits, 32) >> offset) as u64, width) as u64,
        _ => bits >> offset & ones(width),
    }
}

/// Each selector picks a byte, the sign of a half dword, or a constant.
fn permute(bytes: Word, selectors: u64) -> Word {
    (0..32).step_by(8).fold(Word::new(0), |result, low| {
        let byte = match selectors >> low & 255 {
            index @ 0..8 => bytes.rearrange(|bits| bits >> (8 * index) & 255),
            index @ 8..12 => bytes.rearrange(|bits| (bits >> (16 * (index - 8) + 15) & 1) * 255),
            12 => Word::new(0),
            _ => Word::new(255),
        };
        result.combine(byte, |result, byte| result | byte << low)
    })
}

/// The fields of two dwords, side by side.
fn pairs(a: u64, b: u64, width: u32, signed: [bool; 2]) -> impl Iterator<Item = (i64, i64)> {
    let field = move |bits, low, signed| bit_field(bits, low, width, signed) as i64;
    (0..32).step_by(width as usize).map(move |low| (field(a, low, signed[0]), field(b, low, signed[1])))
}

fn dot(pairs: impl Iterator<Item = (i64, i64)>, start: u64, signed: bool, clamps: u64) -> u64 {
    let sum = pairs.map(|(a, b)| a * b).sum::<i64>() + if signed { sign_extend(start, 32) } else { start as i64 };
    (match (clamps, signed) {
        (0, _) => sum,
        (_, true) => sum.clamp(i32::MIN.into(), i32::MAX.into()),
        (_, false) => sum.min(u32::MAX.into()),
    }) as u64
}

fn differences(a: u64, b: u64, width: u32) -> u64 {
    pairs(a, b, width, [false; 2]).map(|(a, b)| a.abs_diff(b)).sum()
}

/// Leaves out the bytes whose reference is 0.
fn masked_differences(a: u64, reference: u64) -> u64 {
    pairs(a, reference, 8, [false; 2]).filter(|&(_, b)| b != 0).map(|(a, b)| a.abs_diff(b)).sum()
}

/// `MqsadU32U8`, the one whose result is four dwords.
pub fn quad_differences(operands: &[(Type, &[Word])], result: &mut Vec<Word>) {
    let [bytes, reference, sums] = [0, 1, 2].map(|index| operands[index].1);
    let window = |byte: usize| bytes[0].rearrange(|bits| bits >> (8 * byte)).cut(32);
    result.extend((0..4).filter_map(|byte| Some(apply(MsadU8, &[window(byte), reference[0], sums[byte]])?.cut(32))));
}
