//! The values at which operations go wrong.

use gpuc_frontend::ir::Type;
use half::{bf16, f16};

/// The bits of 16 scalars of a type of at most 128 bits.
pub fn edge_values(ty: Type) -> Vec<u128> {
    let width = ty.element_bits();
    let values = if ty.is_float() { floats(ty.element()) } else { integers(width) };
    values.map(|bits| bits & u128::MAX >> (128 - width)).into()
}

fn integers(width: u32) -> [u128; 16] {
    let (least, half) = (1 << (width - 1), 1 << (width / 2));
    let [first, second] = [0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835, 0x2545_f491_4f6c_dd1d_d1b5_4a32_d192_ed03];
    // Division by way of a float fails first on the quotient of the last two.
    [
        0,
        1,
        2,
        7,
        65,
        u128::MAX,
        u128::MAX - 16,
        least,
        least - 1,
        least + 1,
        half,
        half - 1,
        first,
        second,
        14_882_573,
        3122,
    ]
}

fn floats(ty: Type) -> [u128; 16] {
    let (sign, fraction_bits) = (1 << (ty.bits() - 1), fraction_bits(ty));
    let (one, unit, infinity) = (encode(ty, 1.0), 1 << fraction_bits, infinity(ty));
    [
        0,
        sign,
        1,
        sign | (unit - 1),
        unit,
        one,
        sign | one | (unit / 2),
        // 2.5 is a tie, and the number below 0.5 becomes one when 0.5 is added.
        one + unit + unit / 4,
        one - unit - 1,
        one + 6 * unit + unit / 3,
        sign | (one - 3 * unit + unit / 7),
        // The greatest odd integer.
        one + u128::from(fraction_bits + 1) * unit - 1,
        infinity - 1,
        infinity,
        sign | infinity,
        infinity | (unit / 2),
    ]
}

fn fraction_bits(ty: Type) -> u32 {
    match ty.element() {
        Type::BF16 => 7,
        Type::F16 => 10,
        Type::F32 => 23,
        _ => 52,
    }
}

pub fn infinity(ty: Type) -> u128 {
    encode(ty, f64::INFINITY)
}

pub fn epsilon(ty: Type) -> f64 {
    0.5f64.powi(fraction_bits(ty) as i32)
}

pub fn encode(ty: Type, value: f64) -> u128 {
    match ty.element() {
        Type::BF16 => bf16::from_f64(value).to_bits().into(),
        Type::F16 => f16::from_f64(value).to_bits().into(),
        Type::F32 => (value as f32).to_bits().into(),
        _ => value.to_bits().into(),
    }
}

pub fn decode(ty: Type, bits: u128) -> f64 {
    match ty.element() {
        Type::BF16 => bf16::from_bits(bits as u16).into(),
        Type::F16 => f16::from_bits(bits as u16).into(),
        Type::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits as u64),
    }
}
