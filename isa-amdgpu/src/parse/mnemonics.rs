//! The names of opcodes, and the suffixes that choose a form.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::OnceLock;

use super::Parsed;
use super::scanner::Scanner;
use crate::Form::{self, *};
use crate::{Format, Opcode, Processor, Target};

#[derive(Clone, Copy)]
pub(super) struct Mnemonic {
    pub opcode: Opcode,
    /// Those that the spelling allows, shortest first.
    pub forms: &'static [Form],
}

impl Mnemonic {
    pub fn is_dual(self) -> bool {
        matches!(self.forms, [DualX | DualY])
    }
}

const SUFFIXES: [(&str, &[Form]); 6] = [
    ("", &[E32, General, Sdwa, Dpp, Dpp8, E64Dpp, E64Dpp8]),
    ("_e32", &[E32]),
    ("_e64", &[General, E64Dpp, E64Dpp8]),
    ("_sdwa", &[Sdwa]),
    ("_e64_dpp", &[E64Dpp, E64Dpp8]),
    ("_dpp", &[Dpp, Dpp8, E64Dpp, E64Dpp8]),
];

type Names = HashMap<Cow<'static, str>, Opcode>;

pub(super) fn read(scanner: &mut Scanner, target: &Target) -> Parsed<Mnemonic> {
    match scanner.word() {
        "" => scanner.expected("an instruction"),
        word => find(word, target),
    }
}

pub(super) fn find(word: &str, target: &Target) -> Parsed<Mnemonic> {
    let (name, names) = (word.to_ascii_lowercase(), names(target.processor));
    let found = match name.strip_prefix("v_dual_") {
        Some(rest) => names.get(format!("v_{rest}").as_str()).map(|&opcode| Mnemonic { opcode, forms: &[DualX] }),
        None => (SUFFIXES.iter())
            .find_map(|&(suffix, forms)| Some(Mnemonic { opcode: *names.get(name.strip_suffix(suffix)?)?, forms })),
    };
    found.ok_or_else(|| match word.starts_with('.') {
        true => format!("the directive `{word:.40}` is not supported"),
        false => format!("`{word:.60}` is not a known instruction of {}", target.processor.name),
    })
}

fn names(processor: &Processor) -> &'static Names {
    static ALL: OnceLock<Vec<OnceLock<Names>>> = OnceLock::new();
    let all = ALL.get_or_init(|| Processor::all().iter().map(|_| OnceLock::new()).collect());
    let index = Processor::all().iter().position(|known| known.name == processor.name);
    all[index.expect("every processor is listed")].get_or_init(|| {
        let opcodes = Opcode::ALL.iter().copied().filter(|opcode| opcode.exists_on(processor));
        // A variant without a mnemonic of its own is chosen by its modifiers.
        let opcodes =
            opcodes.filter(|opcode| !opcode.shares_number(processor.generation) || opcode.info().has_scales());
        let aliases = opcodes.clone().flat_map(|opcode| aliases(opcode).map(move |name| (name, opcode)));
        let own = opcodes.map(|opcode| (opcode.mnemonic_on(processor).into(), opcode));
        // The processor's own spelling comes last, and so wins.
        aliases.chain(own).collect()
    })
}

/// What earlier processors call the opcode.
fn aliases(opcode: Opcode) -> impl Iterator<Item = Cow<'static, str>> {
    let name = opcode.info().name();
    let older = match name.rsplit_once('_') {
        Some((stem, "b32")) if name.starts_with("v_accvgpr") => Some(stem.into()),
        // `v_mfma_f32_32x32x4_2b_f16` was `v_mfma_f32_32x32x4f16`.
        Some((stem, factors)) if opcode.info().format == Format::Mfma => {
            let shape = stem.rsplit_once('_').filter(|(_, last)| last.ends_with('b')).map_or(stem, |(shape, _)| shape);
            Some(
                format!(
                    "{shape}{factors}{}",
                    if factors == "bf16" && opcode.info().uses[0].wave64_dwords == 2 { "_1k" } else { "" }
                )
                .into(),
            )
        }
        _ => None,
    };
    older.into_iter().chain([name.into()])
}
