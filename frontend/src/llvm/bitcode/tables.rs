//! The blocks that hold long strings, of which few are needed. A record is decoded only when it is asked for.

use super::stream::Block;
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
            let (mut block, records) = (self.stream.enter(block)?, &mut *index.records);
            let is_numbered = matches!(table, Table::AttributeGroups | Table::MetadataKinds);
            while let (place, Some(first)) = (block, self.stream.skim(&mut block, &mut operands)?) {
                records.push((if is_numbered { first } else { records.len() as u64 }, place));
                limits::check(records.len(), limits::DEFINITIONS, "the length of a table", Position::UNKNOWN)?;
            }
            records.sort_unstable_by_key(|&(own, _)| own);
        }
        let Ok(found) = index.records.binary_search_by_key(&number, |&(own, _)| own) else {
            return damaged("an attribute, a kind of metadata, a scope or a tag is not defined");
        };
        self.stream.record(&mut index.records[found].1.clone(), &mut operands)?;
        Ok(operands)
    }
}
