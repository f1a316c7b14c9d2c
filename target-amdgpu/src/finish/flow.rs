//! Forward data flow on the wave CFG.

use gpuc_buffers::{Buffer, Reused};
use std::collections::VecDeque;

use super::body::Body;

/// What may be so at a point. The default is the state at the function's start, in which nothing is.
pub(super) trait State: Clone + Default + 'static {
    /// Keeps the worse of the two, and says whether that changed anything.
    fn merge(&mut self, other: &Self) -> bool;
}

/// Runs `transfer` on each block, and again whenever the state at its start gets worse. It changes that state into the
/// one at the block's end. The last run on each block sees the final state.
pub(super) fn solve<S: State>(body: &Body, mut transfer: impl FnMut(usize, &mut S)) {
    let mut starts = Buffer::filled(S::default(), body.block_count());
    let mut queued = Buffer::filled(true, body.block_count());
    let mut queue: Reused<VecDeque<_>> = (0..body.block_count()).collect();
    while let Some(block) = queue.pop_front() {
        queued[block] = false;
        let mut state = starts[block].clone();
        transfer(block, &mut state);
        for successor in body.successors(block) {
            if starts[successor].merge(&state) && !std::mem::replace(&mut queued[successor], true) {
                queue.push_back(successor);
            }
        }
    }
}

/// Merges lists of keys with ages, both sorted by key, keeping the lower age. Says whether `own` changed.
pub(super) fn merge_ages<K: Copy + Ord>(own: &mut Ages<K>, other: &Ages<K>) -> bool {
    let (known, mut place, mut changed) = (own.len(), 0, false);
    for &(key, age) in other {
        place += own[place..known].iter().take_while(|entry| entry.0 < key).count();
        if place == known || own[place].0 != key {
            own.push((key, age));
        } else if age < own[place].1 {
            own[place].1 = age;
            changed = true;
        }
    }
    if own.len() > known && known > 0 {
        own.sort_unstable();
    }
    changed || own.len() > known
}

pub(super) type Ages<K> = smallvec::SmallVec<[(K, u8); 8]>;
