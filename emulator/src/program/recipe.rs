//! What the mnemonic of an arithmetic instruction says: its row, its types, and how it is made of parts.

use gpuc_isa_amdgpu::{Opcode, Unit};

use super::split_types;
use crate::alu::{Format, Row, outcome};

/// How an instruction is made of parts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    Single,
    /// The source is so many bits into its register.
    Offset(u32),
    /// Each half of the result comes from halves of the sources.
    Packed,
    /// Each element of the result comes from its own source.
    Pack,
    /// Each dword of the result comes from one byte further into the first source.
    Sliding(usize),
    /// Each source is an `f32` or an `f16`.
    Mixed,
    /// The 8-bit result replaces a byte that `op_sel` picks.
    Byte,
    Swap,
    SaveExec,
    WriteExec,
}

/// Mnemonics that are made of another, by their start and what replaces it. The first match counts.
#[rustfmt::skip]
const DERIVED: &[(&str, &str, Layout)] = &[
    ("pk_mov_b32", "mov_b32", Layout::Pack),
    ("pk_", "", Layout::Packed),
    ("cvt_pk_u8", "cvt_pk_u8", Layout::Single),
    ("cvt_pk_f32", "cvt_f32", Layout::Sliding(2)),
    ("cvt_pk_rtz", "cvt_rtz", Layout::Pack),
    ("cvt_pkrtz", "cvt_rtz", Layout::Pack),
    ("cvt_pknorm", "cvt_norm", Layout::Pack),
    ("cvt_pk_f16", "cvt_rne_f16", Layout::Pack),
    ("cvt_pk_bf16", "cvt_rne_bf16", Layout::Pack),
    ("cvt_pk", "cvt", Layout::Pack),
    ("ashr_pk", "ashr", Layout::Pack),
    ("s_", "", Layout::Single),
    ("pack_b32_f16", "mov_b16", Layout::Pack),
    ("cvt_sr", "cvt_sr", Layout::Byte),
    ("cvt_hi", "cvt", Layout::Offset(16)),
    ("cvt_f32_ubyte0", "cvt_f32_u8", Layout::Offset(0)),
    ("cvt_f32_ubyte1", "cvt_f32_u8", Layout::Offset(8)),
    ("cvt_f32_ubyte2", "cvt_f32_u8", Layout::Offset(16)),
    ("cvt_f32_ubyte3", "cvt_f32_u8", Layout::Offset(24)),
    ("mqsad_u32_u8", "msad_u32_u8", Layout::Sliding(4)),
    ("fma_mix_f32", "fma_f32", Layout::Mixed),
    ("fma_mixlo_f16", "fma_f16_f32", Layout::Mixed),
    ("fma_mixhi_f16", "fma_f16_f32", Layout::Mixed),
    ("swap_", "mov_", Layout::Swap),
];

/// All that the mnemonic alone says.
#[derive(Clone, Copy)]
pub(super) struct Recipe {
    pub row: &'static Row,
    pub layout: Layout,
    pub result: Format,
    pub named: Format,
    pub parameter: u32,
}

impl Recipe {
    pub fn parse(opcode: Opcode) -> Option<Self> {
        let (name, layout) = derive(opcode.info().name().split_once('_')?.1);
        let (stem, types) = split_types(&name);
        let (&result, &named) = (types.first()?, types.last()?);
        let (stem, parameter) = match stem.split_once('_') {
            Some(("cmp" | "cmpx", "class")) => ("cmp_class", 0),
            Some(("cmp" | "cmpx" | "cmpk", condition)) => ("cmp", outcome::parse(condition)?),
            _ if stem.starts_with("dot") && matches!(named, Format::Signed(_)) => (stem, 0b111),
            _ => (stem, 0),
        };
        let find = |name: &str| Row::find(name, named);
        let scalar_row = || (opcode.info().unit == Unit::ScalarAlu).then(|| find(&format!("s_{stem}")))?;
        let row = find(&name).or_else(scalar_row).or_else(|| find(stem))?;
        Some(Self { row, layout, result, named, parameter })
    }
}

fn derive(name: &str) -> (String, Layout) {
    for (word, layout) in [("_saveexec", Layout::SaveExec), ("_wrexec", Layout::WriteExec)] {
        if name.contains(word) {
            return (name.replace(word, ""), layout);
        }
    }
    let derived = DERIVED
        .iter()
        .find_map(|&(start, base, layout)| Some((format!("{base}{}", name.strip_prefix(start)?), layout)));
    derived.unwrap_or_else(|| (name.into(), Layout::Single))
}
