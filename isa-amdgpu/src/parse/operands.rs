//! Registers and constants as they are written, before their place in an instruction gives them a type.

use super::scanner::Scanner;
use super::{Parsed, Variable, immediates};
use crate::binary::SPECIALS;
use crate::print::special_name;
use crate::{Files, Inline, Operand, OperandInfo, Special, Target, ValueType};

#[derive(Clone, Copy, Default)]
pub(super) enum Value {
    #[default]
    Off,
    Registers(Variable),
    Integer(i64),
    Float(f64),
}

#[derive(Clone, Copy, Default)]
pub(super) struct Written {
    pub value: Value,
    pub variable: Option<u8>,
    pub neg: bool,
    pub abs: bool,
    pub sext: bool,
    /// `v0.h`.
    pub high: bool,
    /// `lit(1)`.
    is_literal: bool,
}

/// Reads a name such as `v3`, `s[4:7]` or `vcc`.
pub fn parse_register(name: &str) -> Option<Variable> {
    let mut scanner = Scanner::new(name);
    let word = scanner.word();
    registers(&mut scanner, word).ok()?.filter(|_| scanner.is_done())
}

/// Gives nothing if what comes next is no operand, and so may be a modifier.
pub(super) fn read(scanner: &mut Scanner, variables: &[Option<Variable>], target: &Target) -> Parsed<Option<Written>> {
    let (mut written, mut ahead, mut closers) = (Written::default(), *scanner, [None; 4]);
    let mut open = |place: usize, closer, is_there: bool| {
        closers[place] = closers[place].or(is_there.then_some(closer));
        is_there
    };
    written.sext = open(0, ")", ahead.eat_call("sext"));
    written.neg = open(1, ")", ahead.eat_call("neg")) || !ahead.at_number() && ahead.eat("-");
    written.abs = open(2, ")", ahead.eat_call("abs")) || open(2, "|", ahead.eat("|"));
    written.is_literal = open(3, ")", ahead.eat_call("lit"));
    written.value = if let Some(value) = ahead.float() {
        Value::Float(value)
    } else if ahead.at_number() {
        Value::Integer(if written.abs { ahead.term() } else { ahead.expression() }?)
    } else if let Some(bits) = immediates::symbolic(&mut ahead, target)? {
        Value::Integer(bits.into())
    } else if let Some(value) = named(&mut ahead, &mut written, variables)? {
        value
    } else {
        return Ok(None);
    };
    closers.into_iter().rev().flatten().try_for_each(|closer| ahead.expect(closer))?;
    *scanner = ahead;
    Ok(Some(written))
}

fn named(scanner: &mut Scanner, written: &mut Written, variables: &[Option<Variable>]) -> Parsed<Option<Value>> {
    let is_variable = scanner.eat("$");
    let word = scanner.word();
    written.high = word.ends_with(".h");
    let name = word.strip_suffix(".h").or(word.strip_suffix(".l")).unwrap_or(word);
    if is_variable {
        written.variable = name.parse().ok();
        let found = written.variable.and_then(|number| *variables.get(usize::from(number))?);
        return Ok(Some(Value::Registers(found.ok_or_else(|| format!("`${name:.20}` is no operand in a register"))?)));
    }
    Ok(if word == "off" { Some(Value::Off) } else { registers(scanner, name)?.map(Value::Registers) })
}

/// `word` has been read.
fn registers(scanner: &mut Scanner, word: &str) -> Parsed<Option<Variable>> {
    let prefix = word.trim_end_matches(|last: char| last.is_ascii_digit());
    let file = match prefix {
        "s" => Operand::Sgpr,
        "v" => Operand::Vgpr,
        "a" | "acc" => Operand::Agpr,
        _ => return Ok(special(word)),
    };
    let (first, last) = if prefix != word {
        let number = word[prefix.len()..].parse::<u8>().map_err(|_| format!("there is no register `{word:.20}`"))?;
        (number.into(), number.into())
    } else {
        scanner.expect("[")?;
        let first = scanner.bounded(255)?;
        let last = if scanner.eat(":") { scanner.bounded(255)? } else { first };
        scanner.expect("]")?;
        (first, last)
    };
    let further = last.checked_sub(first).filter(|&further| further < 32).ok_or("a tuple has 1 to 32 registers")?;
    Ok(Some(Variable { first: file(first as u8), dwords: further as u8 + 1 }))
}

fn special(word: &str) -> Option<Variable> {
    let mut all = SPECIALS.into_iter().flat_map(|special| [(special, 1), (special, 2)]);
    let (special, dwords) = all.find(|&(special, dwords)| {
        let name = special_name(special, dwords);
        name == word || name.strip_prefix("src_") == Some(word)
    })?;
    Some(Variable { first: Operand::Special(special), dwords })
}

impl Written {
    pub fn operand(&self, info: &OperandInfo) -> Parsed<Operand> {
        let is_wide = matches!(info.ty, ValueType::B64 | ValueType::I64 | ValueType::F64 | ValueType::Mask);
        let (inline, literal) = match self.value {
            Value::Off => return Ok(Operand::None),
            Value::Registers(registers) => return Ok(registers.first),
            Value::Integer(value) => integer(value, info.ty, is_wide),
            Value::Float(value) if is_wide => {
                let bits = value.to_bits();
                let is_exact = info.ty == ValueType::F64 && bits as u32 == 0;
                (Inline::from_bits(bits, info.ty), is_exact.then_some((bits >> 32) as u32))
            }
            Value::Float(value) => narrow_float(value, info.ty),
        };
        let inline = inline.filter(|_| !self.is_literal && info.files != Files::LITERAL);
        Ok(inline
            .map(Operand::Inline)
            .or(literal.map(Operand::Literal))
            .ok_or("a constant does not fit its operand")?)
    }

    /// How many registers are named, unless the name serves for any width.
    pub fn dwords(&self) -> Option<u8> {
        use Special::*;
        match self.value {
            Value::Registers(Variable { first: Operand::Special(special), dwords }) => {
                matches!(special, VccLo | VccHi | ExecLo | ExecHi | M0).then_some(dwords)
            }
            Value::Registers(registers) => Some(registers.dwords),
            _ => None,
        }
    }

    pub fn integer(&self) -> Parsed<i64> {
        match self.value {
            Value::Integer(value) if !(self.neg || self.abs || self.sext) => Ok(value),
            _ => Err("an operand that must be an integer is not".into()),
        }
    }
}

/// The inline constant and the literal that it can be. A 32-bit integer for an `f64` is the high half.
fn integer(value: i64, ty: ValueType, is_wide: bool) -> (Option<Inline>, Option<u32>) {
    let width = if ty.is_half() { 16 } else { 32 };
    let fits = (-1 << (width - 1)..1 << width).contains(&value);
    let literal = match fits {
        true => Some(value as u32 & u32::MAX >> (32 - width)),
        false => (ty == ValueType::F64 && value as u32 == 0).then_some((value >> 32) as u32),
    };
    (Inline::from_bits(value as u64, ty).filter(|_| fits || is_wide), literal)
}

fn narrow_float(value: f64, ty: ValueType) -> (Option<Inline>, Option<u32>) {
    let single = (value as f32).to_bits();
    let (bits, rounded) = match ty {
        ValueType::B16 | ValueType::F16 | ValueType::PackedF16 => {
            let half = half::f16::from_f64(value);
            (half.to_bits().into(), half.to_f32())
        }
        ValueType::Bf16 | ValueType::PackedBf16 => {
            let half = half::bf16::from_f64(value);
            (half.to_bits().into(), half.to_f32())
        }
        _ => (single, value as f32),
    };
    if rounded.is_infinite() || rounded == 0.0 && value != 0.0 {
        return (None, None);
    }
    // The inline floats are written alike for every type.
    let float = Inline::from_bits(single.into(), ValueType::F32).filter(|inline| inline.as_integer().is_none());
    (float.or(Inline::from_bits(bits.into(), ty)), Some(bits))
}
