//! The state of a wave's threads: their values, and where each of them is.

use super::arithmetic::Mode;
use super::program::{Program, Turn};
use super::word::Word;
use crate::ir::{Block, Type, Value};

/// A set of threads of one wave, by their lane. As an iterator it gives the lanes, from the lowest.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Group(pub u64);

impl Group {
    pub fn contains(self, lane: usize) -> bool {
        lane < 64 && self.0 >> lane & 1 != 0
    }

    pub fn first(self) -> usize {
        self.0.trailing_zeros() as usize
    }
}

impl Iterator for Group {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        let lane = (self.0 != 0).then(|| self.first())?;
        self.0 &= self.0 - 1;
        Some(lane)
    }
}

pub struct Wave<'a> {
    /// The index in the workgroup of lane 0's thread.
    pub first_thread: usize,
    /// The kernel's frame, then one for each call. None is left when the wave has ended.
    pub frames: Vec<Frame<'a>>,
    pub at_barrier: bool,
    /// Callees run in the kernel's mode.
    pub mode: Mode,
}

/// One call of a function by a group of converged threads.
pub struct Frame<'a> {
    pub program: &'a Program<'a>,
    pub words: Vec<Word>,
    /// The threads that are running, their block, and the index in it of their next instruction.
    pub group: Group,
    pub block: Block,
    pub next: usize,
    /// The other threads that have not returned, the last turn first.
    waiting: Vec<(Turn, Block, Group)>,
    /// The size of each caller's private stack at the call.
    pub stack_sizes: Vec<usize>,
    /// The threads whose callee, in the current indirect call, is still to run.
    pub uncalled: Group,
}

impl<'a> Frame<'a> {
    /// `words` is any buffer: a value is always defined before it is used.
    pub fn new(program: &'a Program<'a>, group: Group, mut words: Vec<Word>) -> Self {
        if words.len() < program.frame_words {
            words.resize(program.frame_words, Word::default());
        }
        words[..program.constants.len()].copy_from_slice(&program.constants);
        let block = program.function.entry();
        Self { program, words, group, block, next: 0, waiting: Vec::new(), stack_sizes: Vec::new(), uncalled: Group(0) }
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.program.function[value].ty
    }

    #[inline]
    pub fn get(&self, value: Value, lane: usize) -> &[Word] {
        &self.words[self.program.slots[value].range(lane)]
    }

    /// A scalar of up to 64 bits.
    #[inline]
    pub fn scalar(&self, value: Value, lane: usize) -> Word {
        self.words[self.program.slots[value].first(lane)]
    }

    #[inline]
    pub fn set(&mut self, value: Value, lane: usize, words: &[Word]) {
        self.words[self.program.slots[value].range(lane)].copy_from_slice(words);
    }

    /// Whether no defined bit of a value differs between the running threads.
    pub fn agrees(&self, value: Value) -> bool {
        (0..self.program.slots[value].length).all(|index| {
            let words = self.group.map(|lane| self.get(value, lane)[index]);
            let seen = |(set, clear), word: Word| (set | word.bits, clear | !(word.bits | word.undefined));
            let (set, clear) = words.fold((0u64, 0u64), seen);
            set & clear == 0
        })
    }

    /// Sends one of the running threads to a block.
    pub fn send(&mut self, lane: usize, target: Block) {
        let turn = self.program.turn(self.block, target);
        match self.waiting.binary_search_by(|&(other, ..)| turn.cmp(&other)) {
            Ok(index) => self.waiting[index].2.0 |= 1 << lane,
            Err(index) => self.waiting.insert(index, (turn, target, Group(1 << lane))),
        }
    }

    /// Lets the threads run whose turn it is, and says whether there were any.
    pub fn resume_next(&mut self) -> bool {
        let Some((_, block, group)) = self.waiting.pop() else { return false };
        (self.block, self.group, self.next) = (block, group, 0);
        true
    }
}
