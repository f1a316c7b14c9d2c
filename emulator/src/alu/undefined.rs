//! Which bits of a result are undefined when some bits of the sources are.
//!
//! The operation is run at the corners: with the undefined bits of each source all 0 and all 1. That is exact where a
//! result bit depends on at most one bit of each source, as in logic, shifts, selects and permutes.

use super::{Batch, Column, Row, outcome};

/// How undefined bits pass through an operation.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Spread {
    /// One undefined bit spoils the whole result.
    Whole,
    /// Bits are routed. The masks give each source's steering bits, such as a shift count, which spoil everything.
    Routed([u32; 3]),
    /// As `Routed`, but carries spoil every bit above an undefined one.
    Upward([u32; 3]),
    /// As `Whole`, except that one defined bit which differs decides equality.
    Comparison,
}

/// Runs `row` on `batch`, and gives the undefined bits of each result.
pub(crate) fn evaluate_partly_defined(row: &Row, batch: &mut Batch, undefined: &[Column; 4]) -> Column {
    (row.apply)(batch);
    let undefined = &undefined[..row.sources.len()];
    let mut spoiled = match row.spread {
        Spread::Routed(_) | Spread::Upward(_) => differences_at_corners(row, batch, undefined),
        Spread::Whole | Spread::Comparison => [0; 64],
    };
    for lane in batch.lanes.clone() {
        let any = undefined.iter().fold(0, |any, source| any | source[lane]);
        let steered = |masks: [u32; 3]| undefined.iter().zip(masks).any(|(bits, mask)| bits[lane] as u32 & mask != 0);
        let decided =
            || tests_equality(batch.parameter) && (batch.sources[0][lane] ^ batch.sources[1][lane]) & !any != 0;
        spoiled[lane] = match row.spread {
            _ if any == 0 => 0,
            Spread::Routed(masks) if !steered(masks) => spoiled[lane],
            Spread::Upward(masks) if !steered(masks) => spoiled[lane] | spoiled[lane].wrapping_neg(),
            Spread::Comparison if decided() => 0,
            _ => u64::MAX,
        };
    }
    spoiled
}

fn tests_equality(condition: u32) -> bool {
    (condition & outcome::LESS == 0) == (condition & outcome::GREATER == 0)
}

fn differences_at_corners(row: &Row, batch: &Batch, undefined: &[Column]) -> Column {
    let lanes = batch.lanes.clone();
    let varies = |&source: &usize| undefined[source][lanes.clone()].iter().any(|&bits| bits != 0);
    let varying: Vec<_> = (0..undefined.len()).filter(varies).collect();
    let (mut trial, mut differences) = (batch.clone(), [0; 64]);
    for corner in 0..1 << varying.len() {
        for (position, &source) in varying.iter().enumerate() {
            let fill = if corner >> position & 1 == 0 { 0 } else { u64::MAX };
            for lane in lanes.clone() {
                let bits = undefined[source][lane];
                trial.sources[source][lane] = batch.sources[source][lane] & !bits | fill & bits;
            }
        }
        (row.apply)(&mut trial);
        for lane in lanes.clone() {
            differences[lane] |= trial.result[lane] ^ batch.result[lane];
        }
    }
    differences
}
