//! What a memory instruction moves, read from its mnemonic.

use gpuc_isa_amdgpu::{Opcode, Properties, WaveSize};

use super::split_types;
use crate::alu::Format;
use crate::memory::Atomic;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Direction {
    Load,
    IntoLds,
    Store,
    Atomic(Atomic),
}

/// How registers hold the value of an access that converts from or to its resource's format.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Components {
    pub count: usize,
    pub bits: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub direction: Direction,
    /// The bytes that a lane moves at one address.
    pub size: usize,
    pub is_signed: bool,
    /// Where the value starts in its register, for an access to half of one.
    pub half: Option<u32>,
    /// For an LDS access at two addresses, the bytes that its offsets count in.
    pub pair_stride: Option<usize>,
    /// The bits of an element, for a load that transposes what the lanes read.
    pub transposed: Option<u32>,
    pub components: Option<Components>,
}

impl Access {
    pub fn parse(opcode: Opcode) -> Option<Self> {
        let info = opcode.info();
        let has = |word| info.name().split('_').any(|found| found == word);
        let is_pair = opcode.has(Properties::TWO_OFFSETS);
        let dwords = match info.defs().first() {
            Some(def) => def.dwords(WaveSize::Wave32) >> u8::from(is_pair),
            None if opcode.has(Properties::INTO_LDS) => 1 + 2 * u8::from(has("dwordx3")) + 3 * u8::from(has("dwordx4")),
            None => info.uses().last()?.dwords(WaveSize::Wave64),
        };
        let transposed = match (has("tr"), info.name().rsplit_once("_b")) {
            (true, Some((_, bits))) => bits.parse().ok().map(|bits: u32| if has("global") { bits / 8 } else { bits }),
            _ => None,
        };
        let size = match () {
            _ if has("tr") => 4 * usize::from(dwords),
            _ if ["byte", "ubyte", "sbyte", "b8", "u8", "i8"].into_iter().any(has) => 1,
            _ if ["short", "ushort", "sshort", "b16", "u16", "i16"].into_iter().any(has) => 2,
            _ => 4 * usize::from(dwords),
        };
        let direction = match () {
            _ if opcode.has(Properties::ATOMIC) => Direction::Atomic(atomic(info.name(), size)?),
            _ if opcode.has(Properties::INTO_LDS) => Direction::IntoLds,
            _ if opcode.has(Properties::LOADS) => Direction::Load,
            _ => Direction::Store,
        };
        let count = ["x", "xy", "xyz", "xyzw"].into_iter().find(|&word| has(word)).map(str::len);
        Some(Self {
            direction,
            transposed,
            components: count.map(|count| Components { count, bits: if has("d16") { 16 } else { 32 } }),
            size,
            is_signed: ["sbyte", "sshort", "i8", "i16"].into_iter().any(has),
            half: has("d16").then_some(if has("hi") { 16 } else { 0 }),
            pair_stride: is_pair.then_some(if info.name().contains("st64") { 64 * size } else { size }),
        })
    }
}

fn atomic(mnemonic: &str, size: usize) -> Option<Atomic> {
    let words: Vec<_> = mnemonic.split('_').skip(1).filter(|word| !["atomic", "rtn", "x2"].contains(word)).collect();
    let name = words.join("_");
    let (stem, types) = split_types(&name);
    let untyped = if ["smin", "smax"].contains(&stem) { Format::Signed } else { Format::Unsigned };
    Atomic::find(stem, types.first().copied().unwrap_or(untyped(8 * size as u8)))
}
