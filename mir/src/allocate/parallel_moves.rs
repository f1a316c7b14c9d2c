//! Orders moves that are meant to happen at once, so that none overwrites what another still reads.

use smallvec::SmallVec;

use super::{Edit, Location};
use crate::File;

/// One of several moves, whose destinations all differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Move {
    pub to: Location,
    pub from: Location,
}

/// Gives `emit` edits with the effect of `moves`. A cycle of registers is done by swaps, and one
/// through a slot by way of `spare`. Moves between two slots stay as they are.
pub(super) fn sequence(
    file: File,
    moves: &mut [Move],
    mut spare: impl FnMut() -> Location,
    mut emit: impl FnMut(Edit),
) {
    let edit = |Move { to, from }| Edit::Move { file, to, from };
    if let [only] = *moves {
        return emit(edit(only));
    }
    moves.sort_unstable();
    // For each move, the one that overwrites its source, and how many still read its destination.
    let overwriter = |index: usize| moves.binary_search_by_key(&moves[index].from, |other| other.to).ok();
    let mut readers = SmallVec::<[u32; 32]>::from_elem(0, moves.len());
    (0..moves.len()).filter_map(overwriter).for_each(|index| readers[index] += 1);
    const DONE: u32 = u32::MAX;
    for first in 0..moves.len() {
        let mut next = Some(first);
        while let Some(index) = next.filter(|&index| readers[index] == 0) {
            emit(edit(moves[index]));
            readers[index] = DONE;
            next = overwriter(index);
            next.into_iter().for_each(|freed| readers[freed] -= 1);
        }
    }
    for first in 0..moves.len() {
        if readers[first] == DONE {
            continue;
        }
        let cycle = std::iter::successors(Some(first), |&index| overwriter(index).filter(|&next| next != first));
        let cycle: SmallVec<[Move; 8]> =
            cycle.inspect(|&index| readers[index] = DONE).map(|index| moves[index]).collect();
        if let Some(registers) = cycle.iter().map(|copy| copy.to.register()).collect::<Option<SmallVec<[_; 8]>>>() {
            registers.windows(2).for_each(|pair| emit(Edit::Swap(file, pair[0], pair[1])));
        } else {
            let (start, spare) = (cycle[0].to, spare());
            emit(edit(Move { to: spare, from: start }));
            cycle
                .iter()
                .for_each(|&copy| emit(edit(if copy.from == start { Move { from: spare, ..copy } } else { copy })));
        }
    }
}
