//! The JSON form. The lists of a deep nest are quadratic in all, so each cycle's are made only as they are written.

use super::Subject;
use gpuc_cfg::Block;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::json;
use std::io::{self, Write};

#[derive(Serialize)]
struct Document<'a> {
    functions: &'a [Subject],
}

/// Each block's parent in a tree.
struct Parents<'a>(&'a Subject, fn(&Subject, Block) -> Option<&str>);

struct Cycles<'a>(&'a Subject);

pub(super) fn write(functions: &[Subject], out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer(&mut *out, &Document { functions })?;
    writeln!(out)
}

impl Serialize for Subject {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("name", &self.name)?;
        map.serialize_entry("blocks", &self.names(self.blocks.iter().copied()))?;
        map.serialize_entry("idom", &Parents(self, Self::dominator))?;
        map.serialize_entry("ipdom", &Parents(self, Self::post_dominator))?;
        map.serialize_entry("cycles", &Cycles(self))?;
        map.serialize_entry("irreducible", &self.is_irreducible())?;
        map.serialize_entry("divergent_values", &self.all_divergent_values())?;
        map.serialize_entry("divergent_branches", &self.divergent_branches())?;
        map.end()
    }
}

impl Serialize for Parents<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(function, parent) = self;
        serializer.collect_map(function.blocks.iter().map(|&block| (function.name_of(block), parent(function, block))))
    }
}

impl Serialize for Cycles<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(function) = self;
        serializer.collect_seq(function.cycles.cycles().map(|cycle| {
            json!({
                "header": function.name_of(function.cycles.header(cycle)),
                "entries": function.entries(cycle),
                "blocks": function.members(cycle),
                "depth": function.cycles.depth(cycle),
            })
        }))
    }
}
