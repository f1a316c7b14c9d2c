//! Constrained float operations, rounding in a given direction, and the intrinsics that read and set the float mode.

use super::intrinsic::{Callee, resolve};
use super::{Call, Importer, unsupported};
use crate::ir::{FloatCondition, IntCondition, Intrinsic, Node, Opcode, Type, Value};
use crate::text::{Parsed, narrow};

/// Some bits of a hardware register, as `s.getreg` and `s.setreg` name them.
const fn field(register: u64, offset: u64, width: u64) -> u64 {
    register | offset << 6 | (width - 1) << 11
}

const MODE: u64 = 1;
const TRAP_STATUS: u64 = 3;
const ROUNDING: u64 = field(MODE, 0, 4);
/// The offsets and widths of what `llvm.get.fpmode` gives: the modes, the exceptions that trap, and saturation.
const FLOAT_MODES: [(u64, u64); 3] = [(0, 10), (12, 7), (23, 1)];
/// The halves of what `llvm.get.fpenv` gives.
const ENVIRONMENT: [u64; 2] = [field(MODE, 0, 23), field(TRAP_STATUS, 0, 5)];
/// What `llvm.get.rounding` gives for each value of the mode's bits (AMDGPUUsage, "Floating Point Rounding Mode").
const ROUNDINGS: [u64; 16] = [1, 11, 14, 17, 8, 2, 15, 18, 9, 12, 3, 19, 10, 13, 16, 0];
/// The numbers that are not those of C start at 8, and not at 4.
const GAP: u64 = 4;

#[derive(Clone, Copy)]
pub enum Environment {
    /// `operation` is that of the instruction or the intrinsic that is not constrained.
    Constrained(Opcode),
    /// A rounding, and then a conversion to an integer.
    ConstrainedToInteger(Opcode),
    /// `rint`, which follows the mode.
    ConstrainedRint {
        to_integer: bool,
    },
    TruncateWithRounding,
    GetRounding,
    SetRounding,
    GetMode,
    SetMode,
    GetWhole,
    SetWhole,
}

impl Environment {
    /// `name` is what follows `llvm.`.
    pub(super) fn named(name: &str) -> Option<Self> {
        use Opcode::*;
        Some(match name {
            "fptrunc.round" => Self::TruncateWithRounding,
            "get.rounding" | "flt.rounds" => Self::GetRounding,
            "set.rounding" => Self::SetRounding,
            "get.fpmode" => Self::GetMode,
            "set.fpmode" => Self::SetMode,
            "get.fpenv" => Self::GetWhole,
            "set.fpenv" => Self::SetWhole,
            _ => match name.strip_prefix("experimental.constrained.")? {
                "fcmps" => Self::Constrained(FCmp),
                "rint" | "nearbyint" => Self::ConstrainedRint { to_integer: false },
                "lrint" | "llrint" => Self::ConstrainedRint { to_integer: true },
                "lround" | "llround" => Self::ConstrainedToInteger(Round),
                name => Self::Constrained(match Opcode::from_name(name) {
                    Some(opcode @ (FAdd | FSub | FMul | FDiv | FRem | FCmp | FpTrunc | FpExt)) => opcode,
                    Some(opcode @ (FpToSi | FpToUi | SiToFp | UiToFp)) => opcode,
                    _ if name.contains('.') => return None,
                    _ if let Callee::Plain(opcode, 0) = resolve(name)? => opcode,
                    _ => return None,
                }),
            },
        })
    }
}

/// Sixteen numbers below 16 in one word.
fn packed(entries: impl Iterator<Item = (u64, u64)>) -> u64 {
    entries.map(|(index, entry)| entry << (4 * index)).sum()
}

fn without_gap(rounding: u64) -> u64 {
    if rounding < GAP { rounding } else { rounding - GAP }
}

impl Importer<'_> {
    /// Gives nothing if the arguments make no sense.
    pub(super) fn float_environment(&mut self, operation: Environment, call: &Call<'_>) -> Parsed<Option<Value>> {
        let (result, first) = (call.result, call.arguments.first().map(|&first| self.type_of(first)));
        Ok(Some(match (operation, &call.arguments[..], first) {
            (
                Environment::Constrained(_)
                | Environment::ConstrainedToInteger(_)
                | Environment::ConstrainedRint { .. },
                [_, ..],
                _,
            ) => {
                return Ok(self.constrained(operation, call));
            }
            (Environment::TruncateWithRounding, &[value], Some(ty)) if ty.is_float() && result.is_float() => {
                self.truncate(value, result, call.metadata.first().and_then(|mode| mode.text()).unwrap_or(""))?
            }
            (Environment::GetRounding, [], _) => {
                let (bits, table) = (self.get_register(ROUNDING), packed((0..).zip(ROUNDINGS.map(without_gap))));
                let (entry, gap) = (self.look_up(table, bits), self.number(Type::I32, GAP));
                let choice = [self.test(IntCondition::Ult, entry, gap), entry, self.binary(Opcode::Add, entry, gap)];
                self.select(choice)
            }
            (Environment::SetRounding, &[rounding], Some(Type::I32)) => {
                let known = self.body.function.constant_bits(rounding);
                let bits = match ROUNDINGS.iter().position(|&entry| Some(entry) == known) {
                    Some(bits) => self.number(Type::I32, bits as u64),
                    None if known.is_some() => return unsupported(self.position, "this rounding mode"),
                    None => {
                        let closed = self.with_number(Opcode::Sub, rounding, GAP);
                        let index = self.binary(Opcode::UMin, rounding, closed);
                        self.look_up(packed(ROUNDINGS.map(without_gap).into_iter().zip(0..)), index)
                    }
                };
                self.set_register(ROUNDING, bits)
            }
            (Environment::GetMode, [], _) => {
                let (mode, mask) =
                    (self.get_register(field(MODE, 0, 24)), FLOAT_MODES.map(|(at, width)| ((1 << width) - 1) << at));
                self.with_number(Opcode::And, mode, mask.iter().sum())
            }
            (Environment::SetMode, &[mode], Some(Type::I32)) => {
                let [.., last] = FLOAT_MODES.map(|(offset, width)| {
                    let bits = self.with_number(Opcode::LShr, mode, offset);
                    self.set_register(field(MODE, offset, width), bits)
                });
                last
            }
            (Environment::GetWhole, [], _) => {
                let halves = ENVIRONMENT.map(|field| self.get_register(field));
                let both = self.emit(Node::new(Opcode::Compose, Type::I32.vector(2)), &halves);
                self.convert(Opcode::Bitcast, both, result)
            }
            (Environment::SetWhole, &[environment], Some(Type::I64)) => {
                let both = self.convert(Opcode::Bitcast, environment, Type::I32.vector(2));
                let [low, high] = [0, 1].map(|half| self.element(both, half));
                self.set_register(ENVIRONMENT[0], low);
                self.set_register(ENVIRONMENT[1], high)
            }
            _ => return Ok(None),
        }))
    }

    fn get_register(&mut self, field: u64) -> Value {
        let field = self.number(Type::I32, field);
        self.machine(Intrinsic::GetReg, Type::I32, &[field])
    }

    fn set_register(&mut self, field: u64, bits: Value) -> Value {
        let field = self.number(Type::I32, field);
        self.machine(Intrinsic::SetReg, Type::VOID, &[field, bits])
    }

    fn look_up(&mut self, table: u64, index: Value) -> Value {
        let (table, index) = (self.number(Type::I64, table), self.with_number(Opcode::And, index, 15));
        let shift = self.with_number(Opcode::Shl, index, 2);
        let shift = self.convert(Opcode::ZExt, shift, Type::I64);
        let shifted = self.binary(Opcode::LShr, table, shift);
        let entry = self.convert(Opcode::Trunc, shifted, Type::I32);
        self.with_number(Opcode::And, entry, 15)
    }

    /// The rounding argument only says what the mode is. Unless that is the usual one and exceptions do not matter,
    /// the operation stands between `opaque`s, so that it keeps its place and is not folded.
    fn constrained(&mut self, operation: Environment, call: &Call<'_>) -> Option<Value> {
        let words = || call.metadata.iter().filter_map(|item| item.text());
        let is_nearest = words().all(|word| !word.starts_with("round.") || word == "round.tonearest");
        let is_pinned = !is_nearest || words().any(|word| word == "fpexcept.strict");
        let pin = |import: &mut Self, value| if is_pinned { import.unary(Opcode::Opaque, value) } else { value };
        let operands: Vec<_> = call.arguments.iter().map(|&argument| pin(self, argument)).collect();
        let (rounded, to_integer) = match operation {
            Environment::Constrained(opcode) => {
                let condition =
                    if opcode == Opcode::FCmp { FloatCondition::from_name(words().next()?)? as u64 } else { 0 };
                (self.emit(Node::new(opcode, call.result).with_immediate(condition), &operands), false)
            }
            Environment::ConstrainedToInteger(rounding) => (self.unary(rounding, operands[0]), true),
            Environment::ConstrainedRint { to_integer } if is_nearest => {
                (self.unary(Opcode::RoundEven, operands[0]), to_integer)
            }
            Environment::ConstrainedRint { to_integer } => (self.round_by_mode(operands[0])?, to_integer),
            _ => return None,
        };
        let value = if to_integer { self.convert(Opcode::FpToSi, rounded, call.result) } else { rounded };
        Some(pin(self, value))
    }

    /// Adding the least number that has no fraction bits rounds as the mode says.
    fn round_by_mode(&mut self, value: Value) -> Option<Value> {
        let ty = self.type_of(value);
        let fraction_bits =
            [(Type::F16, 10), (Type::F32, 23), (Type::F64, 52)].iter().find(|it| it.0 == ty.element())?.1;
        let least = self.number(ty, narrow(f64::from(fraction_bits).exp2(), ty.element()));
        let (signed, size) = (self.binary(Opcode::CopySign, least, value), self.unary(Opcode::FAbs, value));
        let sum = self.binary(Opcode::FAdd, value, signed);
        let whole = self.binary(Opcode::FSub, sum, signed);
        let choice =
            [self.test_floats(FloatCondition::Olt, size, least), self.binary(Opcode::CopySign, whole, value), value];
        Some(self.select(choice))
    }

    /// Rounds to nearest, and steps to the neighbour if that went the wrong way. Neighbours' bits differ by one.
    fn truncate(&mut self, value: Value, ty: Type, mode: &str) -> Parsed<Value> {
        use FloatCondition::{Ogt, Olt};
        let nearest = self.convert(Opcode::FpTrunc, value, ty);
        let back = self.convert(Opcode::FpExt, nearest, self.type_of(value));
        let [back_size, size] = [back, value].map(|number| self.unary(Opcode::FAbs, number));
        let is_too_large = self.test_floats(Ogt, back_size, size);
        let is_wrong = match mode {
            "round.tonearest" => return Ok(self.unary(Opcode::Bitcast, nearest)),
            "round.towardzero" => is_too_large,
            "round.upward" => self.test_floats(Olt, back, value),
            "round.downward" => self.test_floats(Ogt, back, value),
            _ => return unsupported(self.position, format!("`llvm.fptrunc.round` with `{mode}`")),
        };
        let bits = self.convert(Opcode::Bitcast, nearest, ty.with_element(Type::int(ty.element_bits())));
        let steps = [is_too_large, self.with_number(Opcode::Sub, bits, 1), self.with_number(Opcode::Add, bits, 1)];
        let choice = [is_wrong, self.select(steps), bits];
        let bits = self.select(choice);
        let rounded = self.convert(Opcode::Bitcast, bits, ty);
        // The neighbour of a result that was flushed is a denormal, and must be flushed too.
        Ok(self.unary(Opcode::Canonicalize, rounded))
    }
}
