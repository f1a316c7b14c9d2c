//! How the set of live values changes from the end of one block to the start of the next in the layout.
//!
//! Values that leave their block are solved 64 at a time, a word for each block, over only the blocks
//! that they can reach. Liveness stops at the block of the definition and at those before it, so a
//! definition that the wave may skip is not live all the way to the entry.
//!
//! Many values that each span many blocks would take quadratic time. Past a linear budget, they are
//! taken to be live from their definition to the end of their reach, which is safe.

use cranelift_entity::EntityRef;
use gpuc_buffers::Lists;

use crate::allocate::view::View;
use crate::{Block, Value};

pub(super) struct Boundaries {
    /// For each block, the values live at its start but not at the end of the one before.
    pub resumed: Lists<Value>,
    /// For each block, the values live at its end but not at the start of the next.
    pub suspended: Lists<Value>,
}

/// A value that is used outside its block.
#[derive(Clone, Copy)]
struct Traveller {
    value: Value,
    first: Block,
    last: Block,
    /// The key of the list of its users.
    key: u32,
}

const BATCH: usize = u64::BITS as usize;
const BUDGET_PER_STEP: usize = 16;
const BUDGET_BASE: usize = 1 << 20;

impl Boundaries {
    pub fn compute(view: &View) -> Self {
        let (travellers, users) = find_travellers(view);
        let mut solver = Solver { view, first: 0, words: Vec::new(), resumed: Vec::new(), suspended: Vec::new() };
        let mut budget = BUDGET_BASE + BUDGET_PER_STEP * view.duration() as usize;
        for batch in travellers.chunks(BATCH) {
            let first = batch.iter().map(|traveller| traveller.first.index()).min().unwrap_or(0);
            let last = batch.iter().map(|traveller| traveller.last.index()).max().unwrap_or(0);
            if last - first < budget {
                let changes = solver.resumed.len();
                solver.solve(batch, &users, first, last);
                budget = budget.saturating_sub(last - first + solver.resumed.len() - changes);
            } else {
                solver.suspended.extend(batch.iter().map(|traveller| (traveller.last.index(), traveller.value)));
            }
        }
        let by_block = |pairs: &[(usize, Value)]| Lists::group(view.function.blocks().len(), pairs.iter().copied());
        Self { resumed: by_block(&solver.resumed), suspended: by_block(&solver.suspended) }
    }
}

/// The travellers, with those of like extent together, and the other blocks that use each.
fn find_travellers(view: &View) -> (Vec<Traveller>, Lists<Block>) {
    const NONE: u32 = u32::MAX;
    let mut keys = vec![NONE; if view.blocks.len() > 1 { view.function.value_count() } else { 0 }];
    let (mut travellers, mut uses) =
        (Vec::<Traveller>::with_capacity(keys.len() / 8), Vec::with_capacity(keys.len() / 4));
    for &block in &view.blocks[1..] {
        let mut visit = |value: Value| {
            let first = view.origin(value).block;
            if first == block || value.is_undefined() {
                return;
            }
            let key = &mut keys[value.index()];
            if *key == NONE {
                *key = travellers.len() as u32;
                travellers.push(Traveller { value, first, last: first, key: *key });
            }
            if std::mem::replace(&mut travellers[*key as usize].last, block) != block {
                uses.push((*key as usize, block));
            }
        };
        view.parts_of(block).iter().for_each(|&value| visit(value));
        view.graph.passed_values(block).for_each(visit);
    }
    travellers.iter_mut().for_each(|it| it.last = view.loops.reach(it.first, it.last));
    if travellers.len() > BATCH {
        let extent = |it: &Traveller| u64::from((it.last.index() - it.first.index()).ilog2() / 4);
        travellers.sort_by_cached_key(|it| extent(it) << 32 | u64::from(it.first.as_u32()));
    }
    let users = Lists::group(travellers.len(), uses.iter().copied());
    (travellers, users)
}

/// A bit for each value of the batch, at one block.
#[derive(Clone, Copy, Default)]
struct Words {
    defined_before: u64,
    defined_by_end: u64,
    live_in: u64,
    live_out: u64,
}

struct Solver<'a> {
    view: &'a View<'a>,
    /// The number of the block that `words` starts with.
    first: usize,
    words: Vec<Words>,
    resumed: Vec<(usize, Value)>,
    suspended: Vec<(usize, Value)>,
}

impl Solver<'_> {
    fn solve(&mut self, batch: &[Traveller], users: &Lists<Block>, first: usize, last: usize) {
        self.first = first;
        self.words.clear();
        self.words.resize(last - first + 1, Words::default());
        for (bit, traveller) in batch.iter().enumerate() {
            self.words[traveller.first.index() - first].defined_by_end |= 1 << bit;
            users[traveller.key as usize].iter().for_each(|user| self.words[user.index() - first].live_in |= 1 << bit);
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
        let graph = self.view.graph;
        let mut pending = Vec::new();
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
                        pending.push(source);
                    }
                }
                next = pending.pop();
            }
        }
    }

    fn record_changes(&mut self, batch: &[Traveller]) {
        let record = |changes: &mut Vec<(usize, Value)>, block: usize, mut bits: u64| {
            while bits != 0 {
                changes.push((block, batch[bits.trailing_zeros() as usize].value));
                bits &= bits - 1;
            }
        };
        let (mut previous, mut live_out) = (self.first, 0);
        for (block, words) in (self.first..).zip(&self.words) {
            if !self.view.times(Block::new(block)).is_empty() {
                record(&mut self.suspended, previous, live_out & !words.live_in);
                record(&mut self.resumed, block, words.live_in & !live_out);
                (previous, live_out) = (block, words.live_out);
            }
        }
        record(&mut self.suspended, previous, live_out);
    }
}
