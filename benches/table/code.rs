//! What an object's code costs, read the same way from gpuc's objects and llc's.

use crate::clock;
use crate::resources::Resources;
use anyhow::{Result, ensure};
use std::collections::BTreeMap;
use std::process::Command;

pub struct Code {
    /// How often each mnemonic occurs, without the suffix that names its encoding.
    pub mnemonics: BTreeMap<String, u32>,
    pub resources: Resources,
}

impl Code {
    /// Reads objects of one processor, each of one kernel. LLVM's disassembler does the counting.
    pub fn of_all<'a>(objects: impl IntoIterator<Item = &'a [u8]>) -> Result<Vec<Self>> {
        let folder = tempfile::tempdir()?;
        let mut command = Command::new("llvm-objdump-22");
        command.arg("--disassemble").current_dir(&folder);
        let mut resources = Vec::new();
        for (index, object) in objects.into_iter().enumerate() {
            std::fs::write(folder.path().join(index.to_string()), object)?;
            command.arg(index.to_string());
            resources.push(Resources::of(object));
        }
        if resources.is_empty() {
            return Ok(Vec::new());
        }
        let text = String::from_utf8(clock::run(&mut command)?.stdout)?;
        let listings: Vec<_> = text.split("file format elf64-amdgpu").skip(1).collect();
        ensure!(listings.len() == resources.len(), "the disassembler left out an object");
        Ok(listings
            .into_iter()
            .zip(resources)
            .map(|(listing, resources)| Self { mnemonics: count(listing), resources })
            .collect())
    }

    pub fn instructions(&self) -> u32 {
        self.mnemonics.values().sum()
    }
}

/// Leaves out `s_delay_alu` and padding, and counts a dual-issue pair as two.
fn count(listing: &str) -> BTreeMap<String, u32> {
    let halves = listing.lines().filter_map(|line| line.strip_prefix('\t')).flat_map(|line| line.split(" :: "));
    let mut counts = BTreeMap::new();
    let mut after_end = false;
    for mnemonic in halves.filter_map(|half| half.split_whitespace().next()) {
        // Nothing falls through to what follows these, so a run of `s_nop` there only aligns.
        after_end = matches!(mnemonic, "s_endpgm" | "s_branch") || after_end && mnemonic == "s_nop";
        if matches!(mnemonic, "s_delay_alu" | "s_code_end" | "...") || after_end && mnemonic == "s_nop" {
            continue;
        }
        let name = ["_dpp", "_e32", "_e64"].iter().fold(mnemonic, |name, suffix| name.trim_end_matches(suffix));
        *counts.entry(name.replace("v_dual_", "v_")).or_default() += 1;
    }
    counts
}
