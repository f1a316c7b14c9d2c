//! Arithmetic on `i64` and on 64-bit pointers, mostly as pairs of 32-bit instructions.

use super::Selector;
use crate::emitter::{Dword, Word, any_vector, is_shift};
use gpuc_frontend::ir::{Opcode, Value};
use gpuc_isa_amdgpu::Opcode::*;

/// Two dwords whose full product is a 64-bit value.
#[derive(Clone, Copy)]
struct Product {
    factors: [Word; 2],
    signed: bool,
}

impl Selector<'_> {
    pub(super) fn select_wide(&mut self, value: Value) -> Option<Word> {
        let opcode = self.function[value].opcode;
        let operands @ [left, right] = *self.function.operands(value).first_chunk()?;
        let words = [self.word(left), if is_shift(opcode) { self.shift_amount(right, 64) } else { self.word(right) }];
        let is_narrow = self.known[value].unsigned_bits() <= 32;
        Some(match opcode {
            Opcode::Add | Opcode::Sub if is_narrow => {
                Word::pair(self.out.binary(opcode, words[0], words[1]), Word::ZERO)
            }
            Opcode::Mul if is_narrow => Word::pair(self.multiply(operands, words), Word::ZERO),
            Opcode::Add | Opcode::Offset => self.fuse_wide_sum(operands).unwrap_or_else(|| self.out.add_wide(words)),
            Opcode::Sub => self.out.with_carry(words, [SSubU32, SSubbU32], [VSubCoU32, VSubbCoU32]),
            Opcode::Mul => self.multiply_wide(value, words),
            Opcode::And | Opcode::Or | Opcode::Xor => self.bitwise_wide(opcode, words),
            Opcode::Shl | Opcode::LShr | Opcode::AShr => self.shift_wide(value, words, is_narrow),
            _ => return None,
        })
    }

    /// Addresses are mostly a base plus a scaled 32-bit index, which is one multiply-add.
    fn fuse_wide_sum(&mut self, [left, right]: [Value; 2]) -> Option<Word> {
        [(right, left), (left, right)].into_iter().find_map(|(term, base)| {
            if self.function.block_of(term).is_none() || !self.word(term).is_vector() {
                return None;
            }
            let base = self.word(base);
            let shift =
                self.made_by(term, Opcode::Shl).and_then(|[index, amount]| Some((index, self.constant(amount)?)));
            let product = self.as_product(term).filter(|_| self.is_absorbable(term) || shift.is_some());
            match (product, shift) {
                (Some(product), _) => Some(self.multiply_add(product, base)),
                (None, Some((index, amount @ 0..=4))) if self.out.has(VLshlAddU64) => {
                    let index = self.word(index);
                    Some(self.out.emit(VLshlAddU64, &[index, Word::constant(amount), base]))
                }
                _ => None,
            }
        })
    }

    fn as_product(&mut self, value: Value) -> Option<Product> {
        let (left, right, shift) = match self.function[value].opcode {
            Opcode::Mul => (self.operand(value, 0), Some(self.operand(value, 1)), 0),
            Opcode::Shl => (self.operand(value, 0), None, self.constant(self.operand(value, 1)).filter(|&up| up < 31)?),
            Opcode::SExt => (value, None, 0),
            _ => return None,
        };
        let facts = [left, right.unwrap_or(left)].map(|factor| self.known[factor]);
        let signed = facts.iter().any(|known| known.unsigned_bits() > 32);
        if signed && facts.iter().any(|known| known.signed_bits() > 32) {
            return None;
        }
        let right = right.map_or(Word::constant(1 << shift), |factor| self.word(factor));
        Some(Product { factors: [self.word(left).lower(), right.lower()], signed })
    }

    fn multiply_add(&mut self, Product { factors: [left, right], signed }: Product, addend: Word) -> Word {
        self.out.emit(if signed { VMadI64I32 } else { VMadU64U32 }, &[left, right, addend])
    }

    fn full_product(&mut self, product @ Product { factors: [left, right], signed }: Product) -> Word {
        if any_vector(&product.factors) {
            return self.multiply_add(product, Word::ZERO);
        }
        let high = self.out.binary(if signed { Opcode::SMulHigh } else { Opcode::UMulHigh }, left, right);
        Word::pair(self.out.binary(Opcode::Mul, left, right), high)
    }

    fn multiply_wide(&mut self, value: Value, [left, right]: [Word; 2]) -> Word {
        if let Some(product) = self.as_product(value) {
            return self.full_product(product);
        }
        let product = self.full_product(Product { factors: [left.lower(), right.lower()], signed: false });
        let crossed =
            [(left, right), (right, left)].map(|(one, other)| self.out.binary(Opcode::Mul, one, other.upper()));
        let high = if crossed.iter().all(|term| term.is_vector()) {
            self.out.emit(VAdd3U32, &[product.upper(), crossed[0], crossed[1]])
        } else {
            let sum = self.out.binary(Opcode::Add, crossed[0], crossed[1]);
            self.out.binary(Opcode::Add, product.upper(), sum)
        };
        Word::pair(product, high)
    }

    fn bitwise_wide(&mut self, opcode: Opcode, words: [Word; 2]) -> Word {
        if words.iter().flat_map(|word| word.dwords()).all(Dword::is_scalar) {
            let instruction = match opcode {
                Opcode::And => SAndB64,
                Opcode::Or => SOrB64,
                _ => SXorB64,
            };
            return self.out.emit(instruction, &words);
        }
        let [low, high] =
            [Word::lower, Word::upper].map(|half| self.out.binary(opcode, half(words[0]), half(words[1])));
        Word::pair(low, high)
    }

    fn shift_wide(&mut self, value: Value, [source, amount]: [Word; 2], is_narrow: bool) -> Word {
        let opcode = self.function[value].opcode;
        let within_dword = self.known[self.operand(value, 1)].unsigned_bits() <= 5;
        match (opcode, amount.as_constant().map(|bits| bits as u32 % 64)) {
            (Opcode::Shl, Some(bits @ 32..)) => {
                Word::pair(Word::ZERO, self.out.binary(opcode, source, (bits - 32).into()))
            }
            (_, Some(bits @ 32..)) => {
                let fill = if opcode == Opcode::AShr {
                    self.out.binary(opcode, source.upper(), 31.into())
                } else {
                    Word::ZERO
                };
                Word::pair(self.out.binary(opcode, source.upper(), (bits - 32).into()), fill)
            }
            (Opcode::Shl, _) if is_narrow && within_dword => {
                Word::pair(self.out.binary(opcode, source, amount), Word::ZERO)
            }
            (Opcode::LShr, _) if source.high == Dword::constant(0) && within_dword => {
                Word::pair(self.out.binary(opcode, source, amount), Word::ZERO)
            }
            _ => {
                let (scalar, vector) = match opcode {
                    Opcode::Shl => (SLshlB64, VLshlrevB64),
                    Opcode::LShr => (SLshrB64, VLshrrevB64),
                    _ => (SAshrI64, VAshrrevI64),
                };
                match any_vector(&[source, amount]) {
                    true => self.out.emit(vector, &[amount, source]),
                    false => self.out.emit(scalar, &[source, amount]),
                }
            }
        }
    }
}
