//! Numbers, in every spelling that LLVM has had for them.

use super::{Cursor, Parsed, fail};
use crate::Position;
use crate::ir::{Function, Node, Opcode, Type, Value};
use num_bigint::BigInt;

/// A number, `true`, `false` or `null`, of a scalar type.
#[inline]
pub(crate) fn literal(cursor: &mut Cursor<'_>, function: &mut Function, ty: Type) -> Parsed<Value> {
    if ty.is_int() && ty.element_bits() > 64 {
        return wide_integer(cursor, function, ty);
    }
    Ok(function.constant(ty, scalar_bits(cursor, ty)?))
}

/// As `literal`, for a type of at most 64 bits. Bits beyond the type's width are left over.
#[inline(always)]
pub(crate) fn scalar_bits(cursor: &mut Cursor<'_>, ty: Type) -> Parsed<u64> {
    if ty.is_int() && !ty.is_vector() {
        let (position, is_negative) = (cursor.position(), cursor.peek() == b'-');
        if let Some(magnitude) = cursor.eat_number(is_negative.into()) {
            if (magnitude.saturating_sub(is_negative.into())).checked_shr(ty.element_bits()).unwrap_or(0) != 0 {
                return too_large(position, ty);
            }
            return Ok(if is_negative { magnitude.wrapping_neg() } else { magnitude });
        }
    }
    unusual_bits(cursor, ty)
}

#[cold]
fn too_large<T>(position: Position, ty: Type) -> Parsed<T> {
    fail(position, format!("this number does not fit in `{ty:?}`"))
}

#[inline(never)]
fn unusual_bits(cursor: &mut Cursor<'_>, ty: Type) -> Parsed<u64> {
    if ty.is_vector() || ty.is_aggregate() || ty == Type::VOID {
        cursor.expected("a value of a vector or aggregate type")
    } else if ty.is_float() {
        float_bits(cursor, ty)
    } else if ty.is_pointer() && cursor.eat_word("null") {
        Ok(0)
    } else if ty == Type::I1 && matches!(cursor.peek_word(), "true" | "false") {
        Ok((cursor.word() == "true").into())
    } else {
        Ok(limbs(cursor, ty)?[0])
    }
}

#[inline(never)]
fn wide_integer(cursor: &mut Cursor<'_>, function: &mut Function, ty: Type) -> Parsed<Value> {
    if ty.is_vector() {
        return cursor.expected("a vector");
    }
    if let Some(small) = cursor.eat_number(0) {
        return Ok(function.constant(ty, small));
    }
    let limbs = limbs(cursor, ty)?;
    if limbs[1..].iter().all(|&limb| limb == 0) {
        return Ok(function.constant(ty, limbs[0]));
    }
    let limbs: Vec<_> = limbs.iter().map(|&limb| function.constant(Type::I64, limb)).collect();
    Ok(function.create(Node::new(Opcode::CompoundConstant, ty), &limbs))
}

/// An integer of any width, from the lowest 64 bits up.
fn limbs(cursor: &mut Cursor<'_>, ty: Type) -> Parsed<Vec<u64>> {
    let (word, bits) = (cursor.peek_word(), ty.element_bits());
    let hexadecimal = ["0x", "u0x", "s0x"].iter().find_map(|prefix| word.strip_prefix(prefix));
    let (digits, radix) = hexadecimal.map_or((word, 10), |digits| (digits, 16));
    if digits.len() > Type::MAX_INT_BITS as usize {
        return too_large(cursor.position(), ty);
    }
    let Some(number) = BigInt::parse_bytes(digits.as_bytes(), radix) else {
        return cursor.expected(&format!("a value of type `{ty:?}`"));
    };
    if number.bits() > bits.into() {
        return too_large(cursor.position(), ty);
    }
    cursor.word();
    let mut limbs = (number & ((BigInt::from(1) << bits) - 1u8)).to_u64_digits().1;
    limbs.resize(bits.div_ceil(64) as usize, 0);
    Ok(limbs)
}

fn float_bits(cursor: &mut Cursor<'_>, ty: Type) -> Parsed<u64> {
    let start = *cursor;
    let word = cursor.numeral();
    let hexadecimal = |digits| u64::from_str_radix(digits, 16).ok();
    let bits = if let Some(digits) = ["f0x", "0xH", "0xR"].iter().find_map(|prefix| word.strip_prefix(prefix)) {
        hexadecimal(digits).filter(|bits| bits.checked_shr(ty.bits()).unwrap_or(0) == 0)
    } else if let Some(digits) = word.strip_prefix("0x") {
        hexadecimal(digits).map(|bits| narrow(f64::from_bits(bits), ty))
    } else if let name @ ("inf" | "nan" | "qnan" | "snan") = word.trim_start_matches(['+', '-']) {
        let mut payload = Some((name == "snan").into());
        if cursor.eat(b'(') {
            payload = cursor.word().strip_prefix("0x").and_then(hexadecimal);
            cursor.expect(b')')?;
        }
        let quiet = 1 << (fraction_bits(ty) - 1);
        let infinity = narrow(if word.starts_with('-') { f64::NEG_INFINITY } else { f64::INFINITY }, ty);
        let is_quiet = matches!(name, "nan" | "qnan");
        payload.map(|payload| infinity | payload & (quiet - 1) | if is_quiet { quiet } else { 0 })
    } else if ty == Type::F32 {
        word.parse::<f32>().ok().map(|number| number.to_bits().into())
    } else {
        word.parse().ok().map(|number| narrow(number, ty))
    };
    bits.map_or_else(|| start.expected(&format!("a value of type `{ty:?}`")), Ok)
}

fn fraction_bits(ty: Type) -> u32 {
    match ty {
        Type::F64 => 52,
        Type::F32 => 23,
        Type::F16 => 10,
        _ => 7,
    }
}

/// A NaN keeps its payload, which a conversion would make quiet.
pub(crate) fn narrow(number: f64, ty: Type) -> u64 {
    match ty {
        Type::F64 => number.to_bits(),
        _ if number.is_nan() => {
            let payload = (number.to_bits() & ((1 << 52) - 1)) >> (52 - fraction_bits(ty));
            narrow(f64::INFINITY.copysign(number), ty) | payload.max(1)
        }
        Type::F32 => (number as f32).to_bits().into(),
        Type::F16 => half::f16::from_f64(number).to_bits().into(),
        _ => half::bf16::from_f64(number).to_bits().into(),
    }
}
