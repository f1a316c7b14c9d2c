//! The dwords of each IR value, and the questions that patterns ask about values.
//!
//! Every read goes through this file, which is the one place that deals with temporal divergence: outside a cycle that
//! lanes leave at different times, a scalar from inside is read from a vector copy made beside it.

use super::conditions::IdleBits;
use super::{Lowered, Selector};
use crate::emitter::{Dword, Dwords, Word};
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use gpuc_frontend::ir::{Opcode, Type, Value};
use gpuc_mir::File;
use smallvec::{SmallVec, smallvec};

#[derive(Clone, Copy)]
pub(super) struct Home {
    /// The first two dwords, which are all that most users read.
    pub word: Word,
    /// Where all of them are in [`Values::pool`].
    pub first: u32,
    /// Where a copy in each file is, or 0 for none. In a vector register a condition is 0 or 1.
    pub copies: [u32; 2],
    /// How many of its uses are as the address of a load or a store.
    pub address_uses: u32,
}

impl Home {
    pub const NONE: Self = Self { word: Word::UNDEFINED, first: 0, copies: [0; 2], address_uses: 0 };
}

/// What selection knows of each value of the IR.
pub(super) struct Values {
    pub homes: Buffer<Home>,
    pub pool: Buffer<Dword>,
    pub use_counts: Buffer<u32>,
    pub idle_bits: Buffer<IdleBits>,
    /// The last index in this block that was turned into a set bit, and that bit.
    pub one_hot: Option<(Value, Word)>,
    has_divergent_exits: bool,
}

impl Values {
    pub fn new(Lowered { function, cycles, uniformity, .. }: Lowered<'_>) -> Self {
        let count = function.value_count();
        Self {
            homes: Buffer::filled(Home::NONE, count),
            pool: Buffer::filled(Dword::UNDEFINED, 1),
            use_counts: Buffer::filled(0, count),
            idle_bits: Buffer::filled(IdleBits::Unknown, count),
            one_hot: None,
            has_divergent_exits: cycles.cycles().any(|cycle| uniformity.has_divergent_exit(cycle)),
        }
    }
}

/// As much of `word` as belongs to a value of type `ty`.
pub(super) fn first_word(word: Word, ty: Type) -> Word {
    if ty.bits() > 32 { word } else { word.lower() }
}

impl Selector<'_> {
    pub(super) fn dword_count(&self, ty: Type) -> usize {
        if ty == Type::I1 { self.out.mask_dwords() } else { ty.bits().div_ceil(32) as usize }
    }

    #[inline(always)]
    pub(super) fn keep(&mut self, dwords: &[Dword]) -> u32 {
        self.values.pool.extend_from_slice(dwords);
        (self.values.pool.len() - dwords.len()) as u32
    }

    #[inline(always)]
    pub(super) fn define(&mut self, value: Value, dwords: &[Dword]) {
        let first = self.keep(dwords);
        self.define_at(value, first as usize);
    }

    /// Makes `value` the dwords of the pool from `first` on.
    #[inline]
    pub(super) fn define_at(&mut self, value: Value, first: usize) {
        let word = self.word_at(first, value);
        let home = &mut self.values.homes[value.index()];
        (home.first, home.word) = (first as u32, word);
    }

    #[inline]
    fn word_at(&self, first: usize, value: Value) -> Word {
        let [low, high] =
            [first, first + 1].map(|index| self.values.pool.get(index).copied().unwrap_or(Dword::UNDEFINED));
        first_word(Word { low, high }, self.function[value].ty)
    }

    /// The dwords of a value other than a condition, as the current block sees them.
    pub(super) fn dwords(&mut self, value: Value) -> Dwords {
        let node = &self.function[value];
        let count = self.dword_count(node.ty);
        match node.opcode {
            Opcode::Constant => Word::constant(node.immediate).dwords().into_iter().cycle().take(count).collect(),
            Opcode::Undefined => smallvec![Dword::UNDEFINED; count],
            _ => {
                let first = self.first_dword(value);
                SmallVec::from_slice(&self.values.pool[first..first + count])
            }
        }
    }

    /// The first two of [`Self::dwords`].
    #[inline(always)]
    pub(super) fn word(&mut self, value: Value) -> Word {
        if self.values.has_divergent_exits {
            self.word_among_cycles(value)
        } else {
            self.values.homes[value.index()].word
        }
    }

    fn word_among_cycles(&mut self, value: Value) -> Word {
        if !self.is_temporal(value) {
            return self.values.homes[value.index()].word;
        }
        let first = self.copy_beside(value, File::Vector);
        self.word_at(first, value)
    }

    #[inline(always)]
    pub(super) fn words<const N: usize>(&mut self, values: [Value; N]) -> [Word; N] {
        std::array::from_fn(|index| self.word(values[index]))
    }

    #[inline]
    pub(super) fn first_dword(&mut self, value: Value) -> usize {
        if self.is_temporal(value) {
            self.copy_beside(value, File::Vector)
        } else {
            self.values.homes[value.index()].first as usize
        }
    }

    #[inline]
    pub(super) fn is_temporal(&self, value: Value) -> bool {
        self.values.has_divergent_exits
            && self.uniformity.is_temporally_divergent(self.cycles, value, self.out.at.block)
    }

    pub(super) fn is_uniform(&self, value: Value) -> bool {
        !self.uniformity.is_divergent(value) && !self.is_temporal(value)
    }

    /// The index of the value's dwords with all registers in one file, copied where the value is defined.
    pub(super) fn copy_beside(&mut self, value: Value, file: File) -> usize {
        if self.values.homes[value.index()].copies[file as usize] == 0 {
            let copies: Dwords = self.beside(value, |this| {
                this.dwords(value).into_iter().map(|dword| this.out.move_register(file, dword)).collect()
            });
            self.values.homes[value.index()].copies[file as usize] = self.keep(&copies);
        }
        self.values.homes[value.index()].copies[file as usize] as usize
    }

    /// Emits at the end of the block that defines `value`, and so for every lane that can use it.
    pub(super) fn beside<T>(&mut self, value: Value, emit: impl FnOnce(&mut Self) -> T) -> T {
        let home = self.function.block_of(value).filter(|&block| block != self.out.at.block);
        let here = home.map(|block| self.out.visit(block));
        let result = emit(self);
        self.out.at = here.unwrap_or(self.out.at);
        result
    }

    #[inline]
    pub(super) fn operands<const N: usize>(&self, value: Value) -> [Value; N] {
        *self.function.operands(value).first_chunk().expect("legal IR has the operands of its opcodes")
    }

    #[inline(always)]
    pub(super) fn operand(&self, value: Value, index: usize) -> Value {
        self.function.operands(value)[index]
    }

    pub(super) fn constant(&self, value: Value) -> Option<u64> {
        self.function.constant_bits(value)
    }

    /// An operand that the verifier knows to be a constant.
    pub(super) fn immediate(&self, value: Value, index: usize) -> u64 {
        self.function[self.operand(value, index)].immediate
    }

    /// The operands of `value`, if it is made by `opcode`.
    #[inline]
    pub(super) fn made_by<const N: usize>(&self, value: Value, opcode: Opcode) -> Option<[Value; N]> {
        (self.function[value].opcode == opcode).then(|| self.operands(value))
    }

    /// Whether doing the work of `value` again in its user makes the original dead, at no extra cost in a loop.
    #[inline]
    pub(super) fn is_absorbable(&self, value: Value) -> bool {
        self.values.use_counts[value.index()] == 1 && self.function.block_of(value) == Some(self.out.at.block)
    }

    /// Like [`Self::made_by`], for a value that [`Self::is_absorbable`].
    #[inline]
    pub(super) fn absorbed<const N: usize>(&self, value: Value, opcode: Opcode) -> Option<[Value; N]> {
        self.made_by(value, opcode).filter(|_| self.is_absorbable(value))
    }

    /// `x`, if the value is `x ^ -1`.
    pub(super) fn complement_of(&self, value: Value) -> Option<Value> {
        let [left, right] = self.made_by(value, Opcode::Xor)?;
        let ones = Some(u64::MAX >> (64 - self.function[value].ty.bits()));
        [(left, right), (right, left)].into_iter().find(|&(_, other)| self.constant(other) == ones).map(|pair| pair.0)
    }
}
