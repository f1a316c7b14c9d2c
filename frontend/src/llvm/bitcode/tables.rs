//! The blocks that hold long strings, of which few are needed. A record is decoded only when it is asked for.

use super::stream::{Block, Entry};
use super::{Bitcode, damaged};
use crate::text::Parsed;
use crate::{Position, limits};
use gpuc_buffers::Buffer;

#[derive(Clone, Copy)]
pub(super) enum Table {
    /// A record of these two starts with its number.
    AttributeGroups,
    MetadataKinds,
    /// Those of these two are numbered in order.
    Scopes,
    BundleTags,
}

#[derive(Default)]
pub(super) struct Index {
    /// Until it has been looked through.
    pub block: Option<Block>,
    /// The place of each record, by number.
    records: Buffer<(u64, Block)>,
}

impl Bitcode<'_> {
    pub(super) fn record(&mut self, table: Table, number: u64) -> Parsed<Buffer<u64>> {
        let (mut operands, index) = (Buffer::new(), &mut self.tables[table as usize]);
        if let Some(block) = index.block.take() {
            let mut block = self.stream.enter(block)?;
            while let (place, Entry::Record(_)) = (block, self.stream.next_start(&mut block, &mut operands, 1)?) {
                let own = match table {
                    Table::AttributeGroups | Table::MetadataKinds => operands.first().copied().unwrap_or(0),
                    _ => index.records.len() as u64,
                };
                index.records.push((own, place));
                limits::check(index.records.len(), limits::DEFINITIONS, "the length of a table", Position::UNKNOWN)?;
            }
            index.records.sort_unstable_by_key(|&(own, _)| own);
        }
        let Ok(found) = index.records.binary_search_by_key(&number, |&(own, _)| own) else {
            return damaged("an attribute, a kind of metadata, a scope or a tag is not defined");
        };
        self.stream.next(&mut index.records[found].1.clone(), &mut operands)?;
        Ok(operands)
    }
}
