//! A module's data layout (LangRef, "Data Layout"). Types are always laid out as on `amdgcn`, so an entry that says
//! otherwise is refused. One that is left out has the target's value, as in llc.

use crate::Position;
use crate::ir::{AddressSpace, Aggregates, Type};
use crate::text::{Parsed, fail};

pub(super) fn check_data_layout(layout: &str, position: Position) -> Parsed<()> {
    match layout.split('-').find(|entry| !agrees(entry).unwrap_or(false)) {
        Some(entry) => fail(position, format!("the data layout's `{entry}` is not that of `amdgcn`")),
        None => Ok(()),
    }
}

/// Nothing if the entry is malformed.
fn agrees(entry: &str) -> Option<bool> {
    let (kind, rest) = entry.split_at(entry.find(|letter: char| !letter.is_ascii_alphabetic()).unwrap_or(entry.len()));
    let number = |index: usize| rest.split(':').nth(index)?.parse::<u32>().ok();
    let is_natural = |bits: u32, alignment: u32| bits.div_ceil(8).checked_next_power_of_two() == Some(alignment / 8);
    Some(match kind {
        // Mangling, the stack, default address spaces and native widths move no byte.
        "e" | "m" | "S" | "A" | "G" | "P" | "n" | "ni" | "Fi" | "Fn" => true,
        "" => rest.is_empty(),
        "a" => number(1)? <= 8,
        "f" | "v" => is_natural(number(0)?, number(1)?),
        "i" => {
            let bits = number(0).filter(|bits| (1..=Type::MAX_INT_BITS).contains(bits))?;
            Aggregates::default().alignment(Type::int(bits)) * 8 == number(1)?
        }
        "p" | "pu" | "pe" | "pue" => match AddressSpace::from_number(number(0).unwrap_or(0).into()) {
            Some(AddressSpace::BufferResource) | None => true,
            Some(space) => {
                let bits = space.pointer_bits();
                [number(1)?, number(2)?, number(4).unwrap_or(bits)] == [bits; 3]
            }
        },
        _ => false,
    })
}
