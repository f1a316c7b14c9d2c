//! Moves constants and values into the register file that an operand needs.
//!
//! A copy is used again while it is near, and is made before a loop that does not change it. Both have bounds, since
//! a copy that lives long costs a register.

use super::Dwords;
use super::Emitter;
use super::operation;
use super::word::{Dword, Word};
use cranelift_entity::EntityRef;
use gpuc_buffers::{Buffer, HashMap};
use gpuc_frontend::ir::Block;
use gpuc_isa_amdgpu::Opcode::*;
use gpuc_isa_amdgpu::{Modifiers, Opcode as Machine, ValueType, is_inline};
use gpuc_mir::{self as mir, Class, File, Operand, Properties};

/// For the scalar and the vector file: after how many instructions a copy is forgotten.
const REUSE_DISTANCE: [u32; 2] = [400, 48];
/// For the scalar and the vector file: how many dwords may be made before one loop.
const HOISTED_DWORDS: [usize; 2] = [24, 4];

#[derive(Default)]
pub(crate) struct Copies {
    /// For each file.
    made: [HashMap<Word, Copied>; 2],
    /// By the block before their loop, and their halves.
    resources: HashMap<(Block, [Word; 2]), Operand>,
    /// For each cycle.
    preheaders: Buffer<Option<Preheader>>,
}

#[derive(Clone, Copy)]
struct Copied {
    word: Word,
    block: Block,
    last_use: u32,
}

#[derive(Clone, Copy)]
struct Preheader {
    block: Block,
    /// The last value that an instruction before the cycle defines.
    newest: mir::Value,
    room: [usize; 2],
}

impl Copies {
    /// None is known, and none is made before a cycle.
    pub fn none(cycle_count: usize) -> Self {
        Self { preheaders: Buffer::filled(None, cycle_count), ..Self::default() }
    }
}

impl Emitter<'_> {
    /// To be called at the start of a cycle's header.
    pub(crate) fn find_preheader(&mut self, cycle: gpuc_cfg::Cycle) {
        let above = self.dominators.immediate_dominator(self.at.block);
        let block = above.filter(|&block| self.cycles.cycle_of(block) == self.cycles.parent(cycle));
        self.copies.preheaders.resize(self.cycles.cycle_count(), None);
        self.copies.preheaders[cycle.index()] =
            block.map(|block| Preheader { block, newest: self.newest, room: HOISTED_DWORDS });
    }

    pub(crate) fn vector_word(&mut self, word: Word, width: usize) -> Word {
        self.word_in(File::Vector, word, width)
    }

    /// A word in vector registers must be uniform.
    pub(crate) fn scalar_word(&mut self, word: Word, width: usize) -> Word {
        self.word_in(File::Scalar, word, width)
    }

    pub(crate) fn vector_operand(&mut self, word: Word, width: usize) -> Operand {
        let word = self.vector_word(word, width);
        self.registers(word, width, File::Vector)
    }

    pub(crate) fn scalar_operand(&mut self, word: Word, width: usize) -> Operand {
        let word = self.scalar_word(word, width);
        word.low.as_physical().map_or_else(|| self.registers(word, width, File::Scalar), Operand::from)
    }

    /// A tuple of any length in one file.
    pub(crate) fn tuple_in(&mut self, file: File, dwords: &[Dword]) -> Operand {
        let mut parts = Dwords::new();
        for pair in dwords.chunks(2) {
            let word = Word { low: pair[0], high: pair.get(1).copied().unwrap_or(Dword::UNDEFINED) };
            // A copy can be in one place of one tuple only, so those of long tuples are not shared.
            let moved =
                if dwords.len() <= 2 { self.word_in(file, word, pair.len()) } else { self.move_word(file, word) };
            parts.extend_from_slice(&moved.dwords()[..pair.len()]);
        }
        self.tuple(&parts, file)
    }

    /// The four scalars of a buffer resource. Resources share their constants, and parts with other tuples. So one
    /// that a loop does not change gets its own registers before the loop, or each iteration would gather it again.
    pub(crate) fn resource(&mut self, dwords: &[Dword]) -> Operand {
        let halves = [0, 2].map(|low| Word { low: dwords[low], high: dwords[low + 1] });
        let gather = |this: &mut Self| {
            let dwords: Dwords = halves.into_iter().flat_map(|half| this.scalar_word(half, 2).dwords()).collect();
            this.tuple(&dwords, File::Scalar)
        };
        if let Some(&own) = self.preheader().and_then(|preheader| self.copies.resources.get(&(preheader.block, halves)))
        {
            return own;
        }
        let is_scalar = halves.iter().all(|half| !half.is_vector());
        let Some(preheader) = is_scalar.then(|| self.hoisting_block(File::Scalar, dwords)).flatten() else {
            return gather(self);
        };
        let here = self.visit(preheader);
        let (source, (own, _)) = (gather(self), self.new_tuple(Class::Scalar, dwords.len()));
        self.push(
            mir::Operation::new(mir::Opcode::COPY, Properties::empty()),
            &[own.with(mir::Constraint::Tied(0))],
            &[source],
        );
        self.at = here;
        self.copies.resources.insert((preheader, halves), own);
        own
    }

    pub(crate) fn has_vector_copy(&self, word: Word) -> bool {
        self.copies.made[File::Vector as usize].get(&word).is_some_and(|copy| self.is_at_hand(File::Vector, copy))
    }

    fn is_at_hand(&self, file: File, copy: &Copied) -> bool {
        // A scalar from inside a cycle may be overwritten before the lanes that left the cycle run again.
        let is_in_scope = || {
            self.dominators.dominates(copy.block, self.at.block)
                && self.cycles.cycle_of(copy.block).is_none_or(|cycle| self.cycles.contains(cycle, self.at.block))
        };
        let is_near = self.emitted - copy.last_use <= REUSE_DISTANCE[file as usize];
        (is_near || self.preheader().is_some_and(|preheader| preheader.block == copy.block))
            && (copy.block == self.at.block || is_in_scope())
    }

    fn preheader(&self) -> Option<Preheader> {
        self.copies.preheaders[self.cycles.cycle_of(self.at.block)?.index()]
    }

    #[inline]
    fn word_in(&mut self, file: File, word: Word, width: usize) -> Word {
        let word = word.cut(width);
        if word.is_in(file) { word } else { self.copy_word(file, word, width) }
    }

    fn copy_word(&mut self, file: File, word: Word, width: usize) -> Word {
        // An operand that must be scalar may be uniform only among the lanes that are active here.
        if file == File::Scalar && word.is_vector() {
            return self.move_word(file, word);
        }
        let copy = match self.copies.made[file as usize].get(&word) {
            Some(copy) if self.is_at_hand(file, copy) => *copy,
            _ => {
                let here = self.hoisting_block(file, &word.dwords()[..width]).map(|preheader| self.visit(preheader));
                let copy = Copied { word: self.move_word(file, word), block: self.at.block, last_use: 0 };
                self.at = here.unwrap_or(self.at);
                copy
            }
        };
        self.copies.made[file as usize].insert(word, Copied { last_use: self.emitted, ..copy });
        copy.word
    }

    fn hoisting_block(&mut self, file: File, dwords: &[Dword]) -> Option<Block> {
        let preheader = self.copies.preheaders[self.cycles.cycle_of(self.at.block)?.index()].as_mut()?;
        let is_older = |value| self.last_parameter < value && value <= preheader.newest;
        dwords.iter().all(|dword| dword.register().is_none_or(is_older)).then_some(())?;
        preheader.room[file as usize] = preheader.room[file as usize].checked_sub(dwords.len())?;
        Some(preheader.block)
    }

    fn move_word(&mut self, file: File, word: Word) -> Word {
        let is_inline_pair =
            word.high != Dword::UNDEFINED && word.as_constant().is_some_and(|bits| is_inline(bits, ValueType::B64));
        let is_scalar_pair = word.is_in(File::Scalar)
            && word.low.register().zip(word.high.register()).is_some_and(|(low, high)| self.is_pair(low, high));
        match file {
            File::Scalar if is_inline_pair => self.emit_move(SMovB64, Class::Scalar, word, 2),
            File::Vector if (is_inline_pair || is_scalar_pair) && self.has(VMovB64) => {
                self.emit_move(VMovB64, Class::Vector, word, 2)
            }
            _ => Word { low: self.move_dword(file, word.low), high: self.move_dword(file, word.high) },
        }
    }

    /// Neighbours by number were mostly defined together, and so are likely to be an aligned pair already.
    fn is_pair(&self, low: mir::Value, high: mir::Value) -> bool {
        low.index() + 1 == high.index() && !self.is_odd_part[low]
    }

    /// Constants are left as they are.
    pub(crate) fn move_register(&mut self, file: File, dword: Dword) -> Dword {
        if dword.register().is_some() { self.move_dword(file, dword) } else { dword }
    }

    pub(crate) fn move_dword(&mut self, file: File, dword: Dword) -> Dword {
        match file {
            _ if Word::from(dword).is_in(file) => dword,
            File::Vector => self.emit_move(VMovB32, Class::Vector, dword.into(), 1).low,
            File::Scalar if dword.is_vector() => self.read_first_lane(dword.into()).low,
            File::Scalar => self.emit_move(SMovB32, Class::Scalar, dword.into(), 1).low,
        }
    }

    pub(crate) fn read_first_lane(&mut self, word: Word) -> Word {
        self.emit_alu(VReadfirstlaneB32, Modifiers::NONE, Class::Scalar, Properties::UNIFORM_RESULT, &[word])[0]
    }

    fn emit_move(&mut self, instruction: Machine, class: Class, source: Word, width: usize) -> Word {
        let properties = if source.as_constant().is_some() { Properties::RECOMPUTABLE } else { Properties::empty() };
        let source = self.as_operand(source, width);
        let (definition, word) = self.new_word(class, width);
        self.push(operation(instruction, Modifiers::NONE, properties), &[definition], &[source]);
        word
    }
}
