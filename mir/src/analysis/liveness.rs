//! How the set of live values changes from the end of one block to the start of the next in the layout.
//!
//! Values that leave their block are solved 128 at a time, a word for each block, over only the blocks
//! that they can reach. Liveness stops at the block of the definition and at those before it, so a
//! definition that the wave may skip is not live all the way to the entry.
//!
//! Many values that each span many blocks would take quadratic time. Past a linear budget, they are
//! taken to be live from their definition to the end of their reach, which is safe.

use cranelift_entity::EntityRef;
use gpuc_buffers::{Buffer, Lists, Table};

use super::Cycles;
use crate::{Block, File, Function, Value};

/// For the values of one file. What is live only until an edge passes it on is left out.
pub(crate) struct Liveness {
    /// For each block, the values live at its start but not at the end of the one before.
    pub resumed: Lists<Value>,
    /// For each block, the values live at its end but not at the start of the next.
    pub suspended: Lists<Value>,
}

/// A value that is used outside its block.
#[derive(Clone, Copy)]
struct Global {
    value: Value,
    first: Block,
    last: Block,
    /// The key of the list of its users.
    key: u32,
}

/// The global values of one file, and the other blocks that use each.
#[derive(Default)]
struct Globals {
    list: Buffer<Global>,
    uses: Buffer<(usize, Block)>,
}

/// A bit for each value of a batch.
type Word = u128;

const BATCH: usize = Word::BITS as usize;
/// Up to so many values stay in the order of their first uses.
const FEW: usize = 64;
/// In visits of a block by a batch. Only the benchmark's largest scaling inputs use it up.
const BUDGET_PER_INSTRUCTION: usize = 8;
const BUDGET_BASE: usize = 1 << 20;

impl Liveness {
    /// For the scalar and the vector file.
    pub fn compute(function: &Function, cycles: &[Cycles; 2]) -> [Self; 2] {
        let mut globals = find_globals(function);
        [File::Scalar, File::Vector]
            .map(|file| Self::solve(function, file, &cycles[file as usize], &mut globals[file as usize]))
    }

    fn solve(function: &Function, file: File, cycles: &Cycles, Globals { list, uses }: &mut Globals) -> Self {
        list.iter_mut().for_each(|it| it.last = cycles.reach(it.first, it.last));
        if list.len() > FEW {
            // Values of like extent share a batch.
            list.sort_unstable_by_key(|it| ((it.last.index() - it.first.index()).ilog2() / 4, it.first, it.key));
        }
        let users = Lists::group(list.len(), uses.iter().copied());
        let (words, pending, resumed, suspended) = Default::default();
        let mut solver = Solver { function, file, first: 0, words, pending, resumed, suspended };
        let mut budget =
            BUDGET_BASE + BUDGET_PER_INSTRUCTION * (function.instruction_count() + function.blocks().len());
        for batch in list.chunks(BATCH) {
            let first = batch.iter().map(|global| global.first.index()).min().unwrap_or(0);
            let last = batch.iter().map(|global| global.last.index()).max().unwrap_or(0);
            if last - first < budget {
                let changes = solver.resumed.len();
                solver.solve(batch, &users, first, last);
                budget = budget.saturating_sub(last - first + solver.resumed.len() - changes);
            } else {
                solver.suspended.extend(batch.iter().map(|global| (global.last.index(), global.value)));
            }
        }
        let by_block = |pairs: &[(usize, Value)]| Lists::group(function.blocks().len(), pairs.iter().copied());
        Self { resumed: by_block(&solver.resumed), suspended: by_block(&solver.suspended) }
    }
}

#[derive(Clone, Copy, Default)]
struct Definition {
    block: u32,
    /// One more than its index among the globals, once it is one.
    key: u32,
}

fn find_globals(function: &Function) -> [Globals; 2] {
    let mut globals: [Globals; 2] = Default::default();
    let mut definitions = Table::<Value, Definition>::sized(function.value_count());
    // The entry uses only its own values, whose definitions are the default.
    for block in function.blocks().skip(1) {
        let own = Definition { block: block.as_u32(), key: 0 };
        function.graphs.iter().flat_map(|graph| graph.parameters(block)).for_each(|&value| definitions[value] = own);
        let mut visit = |definition: &mut Definition, value: Value| {
            if definition.block == own.block || value.is_undefined() {
                return;
            }
            let Globals { list, uses } = &mut globals[function.class(value).file() as usize];
            if definition.key == 0 {
                let (first, key) = (Block::from_u32(definition.block), list.len() as u32);
                list.push(Global { value, first, last: first, key });
                definition.key = key + 1;
            }
            let key = definition.key as usize - 1;
            if std::mem::replace(&mut list[key].last, block) != block {
                uses.push((key, block));
            }
        };
        for instruction in function.instructions(block) {
            function.used_values(instruction).iter().for_each(|&value| visit(&mut definitions[value], value));
            function.defined_values(instruction).iter().for_each(|&value| definitions[value] = own);
        }
        for graph in &function.graphs {
            graph.passed_values(block).for_each(|value| visit(&mut definitions[value], value));
        }
    }
    globals
}

/// What holds at one block.
#[derive(Clone, Copy, Default)]
struct Words {
    defined_before: Word,
    defined_by_end: Word,
    live_in: Word,
    live_out: Word,
}

struct Solver<'a> {
    function: &'a Function,
    file: File,
    /// The number of the block that `words` starts with.
    first: usize,
    words: Buffer<Words>,
    pending: Buffer<usize>,
    resumed: Buffer<(usize, Value)>,
    suspended: Buffer<(usize, Value)>,
}

impl Solver<'_> {
    fn solve(&mut self, batch: &[Global], users: &Lists<Block>, first: usize, last: usize) {
        self.first = first;
        self.words.clear();
        self.words.resize(last - first + 1, Words::default());
        for (bit, global) in batch.iter().enumerate() {
            self.words[global.first.index() - first].defined_by_end |= 1 << bit;
            users[global.key as usize].iter().for_each(|user| self.words[user.index() - first].live_in |= 1 << bit);
        }
        let mut defined = 0;
        for words in &mut self.words {
            words.defined_before = defined;
            defined |= words.defined_by_end;
            words.defined_by_end = defined;
        }
        self.propagate();
        self.record_changes(batch);
    }

    /// Sweeps backward. What a back edge carries to blocks behind the sweep goes on by a worklist.
    fn propagate(&mut self) {
        let graph = self.function.cfg_of(self.file);
        for sweep in (0..self.words.len()).rev() {
            let mut next = Some(sweep);
            while let Some(index) = next {
                let live = self.words[index].live_in;
                for &edge in if live == 0 { &[] } else { graph.incoming(Block::new(self.first + index)) } {
                    let source = graph.source(edge).index().wrapping_sub(self.first);
                    let Some(words) = self.words.get_mut(source) else { continue };
                    words.live_out |= live & words.defined_by_end;
                    let grown = live & words.defined_before & !words.live_in;
                    words.live_in |= grown;
                    if grown != 0 && source >= sweep {
                        self.pending.push(source);
                    }
                }
                next = self.pending.pop();
            }
        }
    }

    fn record_changes(&mut self, batch: &[Global]) {
        let record = |changes: &mut Vec<(usize, Value)>, block: usize, mut bits: Word| {
            while bits != 0 {
                changes.push((block, batch[bits.trailing_zeros() as usize].value));
                bits &= bits - 1;
            }
        };
        let (mut previous, mut live_out) = (self.first, 0);
        for (block, words) in (self.first..).zip(self.words.iter()) {
            if self.function.is_in_cfg_of(Block::new(block), self.file) {
                record(&mut self.suspended, previous, live_out & !words.live_in);
                record(&mut self.resumed, block, words.live_in & !live_out);
                (previous, live_out) = (block, words.live_out);
            }
        }
        record(&mut self.suspended, previous, live_out);
    }
}
