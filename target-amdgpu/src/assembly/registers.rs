//! The registers that inline assembly names, gathered into groups that do not overlap.

use crate::machine::registers::VCC;
use crate::machine::snippet::{PLACES, Part, Slot};
use gpuc_isa_amdgpu::{Features, Operand, Properties, Special, Statement, Target, Variable, parse_register};
use gpuc_mir::File;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Bank {
    Scalar,
    Vector,
    Accumulation,
}

impl Bank {
    pub fn register(self, number: u8) -> Operand {
        match (self, number) {
            (Self::Scalar, ..VCC) => Operand::Sgpr(number),
            (Self::Scalar, _) => Operand::VCC.advance(number - VCC),
            (Self::Vector, _) => Operand::Vgpr(number),
            (Self::Accumulation, _) => Operand::Agpr(number),
        }
    }
}

pub(super) fn operand(file: File, number: u8) -> Operand {
    if file == File::Scalar { Bank::Scalar } else { Bank::Vector }.register(number)
}

/// Registers that the allocator may give out. VCC has its number in the scalar file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Span {
    pub bank: Bank,
    pub first: u8,
    pub width: u8,
}

impl Span {
    pub fn of(Variable { first, dwords: width }: Variable) -> Option<Self> {
        let (bank, first) = match first {
            Operand::Sgpr(first) => (Bank::Scalar, first),
            Operand::VCC => (Bank::Scalar, VCC),
            Operand::Special(Special::VccHi) => (Bank::Scalar, VCC + 1),
            Operand::Vgpr(first) => (Bank::Vector, first),
            Operand::Agpr(first) => (Bank::Accumulation, first),
            _ => return None,
        };
        Some(Self { bank, first, width })
    }

    pub fn numbers(self) -> std::ops::Range<usize> {
        self.first.into()..usize::from(self.first) + usize::from(self.width)
    }
}

/// Each place of a statement that holds such registers, with its variable.
pub(super) fn accesses(
    statement: &Statement,
    target: &Target,
) -> impl Iterator<Item = (usize, Span, Option<u8>)> + use<> {
    let (mut all, wave) = ([(Variable { first: Operand::None, dwords: 0 }, None); PLACES + 1], target.wave);
    if let Statement::Instruction(instruction, variables) = statement {
        let defs = (0..instruction.defs.len())
            .map(|index| Variable { first: instruction.defs[index], dwords: instruction.def_dwords(index, wave) });
        let uses = (0..instruction.uses.len())
            .map(|index| Variable { first: instruction.uses[index], dwords: instruction.use_dwords(index, wave) });
        all.iter_mut().zip(defs.chain(uses).zip(*variables)).for_each(|(place, named)| *place = named);
    }
    if super::rules::opcode(statement).is_some_and(|opcode| opcode.has(Properties::READS_VCC)) {
        all[PLACES].0 = Variable { first: Operand::VCC, dwords: wave.mask_dwords() };
    }
    all.into_iter()
        .enumerate()
        .filter_map(|(place, (registers, variable))| Some((place, Span::of(registers)?, variable)))
}

/// The registers of a constraint such as `{v[2:3]}`. A wider value takes those after `{v2}` too.
pub(super) fn named(name: &str, dwords: u8, target: &Target) -> Result<Variable, String> {
    let suits = |written: &Variable| {
        let (count, alignment) = match written.first {
            Operand::Sgpr(_) => (target.processor.sgprs, dwords.next_power_of_two().min(4)),
            Operand::Vgpr(_) => {
                (target.processor.vgprs, 1 + u8::from(dwords > 1 && target.has(Features::ALIGNED_TUPLES)))
            }
            Operand::Agpr(_) => (target.processor.agprs, dwords.min(2)),
            Operand::EXEC => return dwords <= 2,
            _ => return written.dwords >= dwords,
        };
        let span = Span::of(Variable { dwords, ..*written }).expect("it is numbered");
        [1, dwords].contains(&written.dwords)
            && span.first.is_multiple_of(alignment)
            && span.numbers().end <= count as usize
    };
    let found = parse_register(name).filter(suits).map(|written| Variable { dwords, ..written });
    found
        .ok_or_else(|| format!("`{{{name:.20}}}` names no registers for an operand of {} bits", 32 * u32::from(dwords)))
}

pub(super) struct Group {
    pub bank: Bank,
    /// Its first register, unless it is an operand that may be anywhere.
    pub name: Option<u8>,
    pub is_output: bool,
    pub slot: Slot,
}

#[derive(Default)]
pub(super) struct Groups {
    /// The named ones come last, in order.
    pub all: Vec<Group>,
}

impl Groups {
    pub fn add(&mut self, bank: Bank, width: u8, name: Option<u8>) -> usize {
        let file = if bank == Bank::Scalar { File::Scalar } else { File::Vector };
        self.all.push(Group { bank, name, is_output: false, slot: Slot::new(file, width) });
        self.all.len() - 1
    }

    pub fn add_named(&mut self, mut spans: Vec<Span>) {
        spans.sort_unstable();
        spans.dedup_by(|next, run| {
            let overlaps = next.bank == run.bank && next.numbers().start < run.numbers().end;
            if overlaps {
                run.width = run.width.max((next.first - run.first).saturating_add(next.width));
            }
            overlaps
        });
        spans.into_iter().for_each(|span| _ = self.add(span.bank, span.width, Some(span.first)));
    }

    /// The part's slot is the index of the group.
    pub fn find(&self, span: Span) -> Part {
        let slot =
            self.all.partition_point(|it| it.name.is_none_or(|first| (it.bank, first) <= (span.bank, span.first))) - 1;
        Part { slot, offset: span.first - self.all[slot].name.expect("every named register is in a group") }
    }
}
