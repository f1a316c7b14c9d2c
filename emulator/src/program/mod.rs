//! The kernel's instructions, each decoded and planned once, when a wave first reaches it.

mod access;
mod conversion;
mod operands;
mod part;
mod planner;
mod recipe;
mod shape;

use std::cell::OnceCell;
use std::sync::OnceLock;

use gpuc_isa_amdgpu::{self as isa, Decoded, Instruction, Opcode, Properties, RegisterCounts, Target, Unit};

pub(crate) use self::access::{Access, Components, Direction};
pub(crate) use self::conversion::Conversion;
pub(crate) use self::operands::{Operands, Place, Use};
pub(crate) use self::part::{Destination, Part, Rest, Source};
use self::recipe::Recipe;
pub(crate) use self::shape::Shape;
use crate::alu::Format;
use crate::checks::find_erratum;
use crate::error::{Checked, Trouble};
use crate::object::Image;
use crate::{FaultKind, InstructionKind, Kernel};

/// An instruction, or a dual-issue pair, ready to run.
pub(crate) struct Step {
    pub instruction: Instruction,
    pub size: u64,
    pub kind: InstructionKind,
    /// How many instructions it counts as.
    pub weight: u64,
    pub cost: isa::Cost,
    pub operands: Operands,
    pub action: Action,
    pub finding: Option<Box<Trouble>>,
}

pub(crate) enum Action {
    /// Every part reads before any writes.
    Arithmetic(Vec<Part>),
    Memory(Access),
    Matrix(Shape),
    Conversion(Conversion),
    /// Moves values between lanes.
    Lanes,
    /// Branches, waits, modes and the like.
    Control,
}

/// What an opcode does, as its mnemonic tells.
enum Meaning {
    Arithmetic(Recipe),
    Memory(Access),
    Matrix(Shape),
    Conversion(Conversion),
    Lanes,
    Control,
}

pub(crate) struct Program<'a> {
    image: &'a Image,
    pub target: Target,
    pub declared: RegisterCounts,
    /// The address of each section of code, and a place for a step at each of its dwords.
    steps: Vec<(u64, Vec<OnceCell<Box<Step>>>)>,
}

impl<'a> Program<'a> {
    pub fn new(image: &'a Image, kernel: &Kernel) -> Self {
        let code = image.sections.iter().filter(|section| section.is_code);
        let steps =
            code.map(|section| (section.address, (0..section.bytes.len() / 4).map(|_| OnceCell::new()).collect()));
        Self {
            image,
            target: kernel.target,
            declared: kernel.descriptor.registers(&kernel.target),
            steps: steps.collect(),
        }
    }

    pub fn has_code_at(&self, address: u64) -> bool {
        self.slot(address).is_some()
    }

    #[inline]
    fn slot(&self, address: u64) -> Option<&OnceCell<Box<Step>>> {
        let slot = self.steps.iter().find_map(|(start, steps)| steps.get((address.wrapping_sub(*start) / 4) as usize));
        slot.filter(|_| address.is_multiple_of(4))
    }

    #[inline]
    pub fn step(&self, address: u64) -> Checked<&Step> {
        let slot =
            self.slot(address).ok_or_else(|| FaultKind::IllegalInstruction.because("control has left the code"))?;
        if let Some(step) = slot.get() {
            return Ok(step);
        }
        let step = self.validate_and_plan(self.decode(address)?)?;
        Ok(slot.get_or_init(|| Box::new(step)))
    }

    /// The address as a disassembler prints it, and the text of the instruction there.
    pub fn describe(&self, address: u64) -> (u64, String) {
        let text = self.decode(address).map_or("(no instruction)".into(), |Decoded { instruction, second, .. }| {
            let halves = [instruction].into_iter().chain(second).map(|half| half.display(&self.target).to_string());
            halves.collect::<Vec<_>>().join(" :: ")
        });
        (self.image.locate(address).map_or(address, |(section, offset)| section.file_address + offset as u64), text)
    }

    /// The name of a register in assembly text.
    pub fn register_name(&self, register: crate::wave::Register) -> String {
        operands::name(register, self.declared)
    }

    fn decode(&self, address: u64) -> Checked<Decoded> {
        let bytes = self.image.locate(address).map_or(&[][..], |(section, offset)| &section.bytes[offset..]);
        isa::decode(bytes, &self.target).map_err(|error| FaultKind::IllegalInstruction.because(error))
    }

    fn validate_and_plan(&self, Decoded { instruction, second, size, .. }: Decoded) -> Checked<Step> {
        let verdict = match &second {
            Some(second) => isa::validate_dual(
                &instruction,
                &without_shared_sources(*second, &instruction, &self.target),
                &self.target,
            ),
            None => isa::validate(&without_harmless_overlap(instruction), &self.target),
        };
        verdict.map_err(|violation| FaultKind::IllegalInstruction.because(violation))?;
        let mut step = self.plan(instruction, size as u64)?;
        step.finding = find_erratum(&instruction, second.as_ref(), self);
        if let Some(second) = second {
            let other = self.plan(second, 0)?;
            if let (Action::Arithmetic(parts), Action::Arithmetic(more)) = (&mut step.action, other.action) {
                parts.extend(more);
            }
            step.operands.reads.extend(other.operands.reads);
            step.operands.writes.extend(other.operands.writes);
            step.weight = 2;
        }
        Ok(step)
    }

    /// `size` is in bytes.
    pub fn plan(&self, instruction: Instruction, size: u64) -> Checked<Step> {
        static MEANINGS: [OnceLock<Option<Meaning>>; Opcode::ALL.len()] = [const { OnceLock::new() }; _];
        let opcode = instruction.opcode;
        let operands = Operands::resolve(&instruction, &self.target, self.declared)?;
        let action = match MEANINGS[opcode as usize].get_or_init(|| meaning(opcode)) {
            Some(Meaning::Arithmetic(recipe)) => {
                Action::Arithmetic(planner::parts(recipe, &instruction, &operands, &self.target)?)
            }
            Some(Meaning::Memory(access)) => Action::Memory(*access),
            Some(Meaning::Matrix(shape)) => Action::Matrix(shape.on(&self.target, instruction.modifiers)),
            Some(Meaning::Conversion(conversion)) => Action::Conversion(*conversion),
            Some(Meaning::Lanes) => Action::Lanes,
            Some(Meaning::Control) => Action::Control,
            None => return Err(FaultKind::Unsupported.because("the emulator does not implement it")),
        };
        let weight = u64::from(opcode != Opcode::SDelayAlu);
        let cost = self.target.cost(opcode);
        Ok(Step { instruction, size, kind: kind(opcode), weight, cost, operands, action, finding: None })
    }
}

/// When only the low half of a 64-bit multiply-add matters, llc lets the result start in the addend's high half.
fn without_harmless_overlap(mut instruction: Instruction) -> Instruction {
    if instruction.opcode == Opcode::VMadU64U32 && instruction.uses[2].advance(1) == instruction.defs[0] {
        instruction.uses[2] = isa::Operand::constant32(0);
    }
    instruction
}

/// The second half of a pair, less what it gets from the first half's reads.
fn without_shared_sources(mut second: Instruction, first: &Instruction, target: &Target) -> Instruction {
    for (own, other) in second.uses.iter_mut().zip(first.uses).take(2) {
        if *own == other && own.is_vgpr() && target.has(isa::Features::SHARED_DUAL_SOURCE) {
            *own = isa::Operand::constant32(0);
        }
    }
    second
}

fn meaning(opcode: Opcode) -> Option<Meaning> {
    let info = opcode.info();
    if opcode.has(Properties::MATRIX) {
        Shape::parse(opcode).map(Meaning::Matrix)
    } else if opcode.has(Properties::CROSSES_LANES) || matches!(opcode, Opcode::DsAppend | Opcode::DsConsume) {
        Some(Meaning::Lanes)
    } else if info.properties.intersects(Properties::LOADS | Properties::STORES) {
        Access::parse(opcode).map(Meaning::Memory)
    } else if let Some(conversion) = Conversion::parse(opcode) {
        Some(Meaning::Conversion(conversion))
    } else if let Some(recipe) = Recipe::parse(opcode) {
        Some(Meaning::Arithmetic(recipe))
    } else {
        (info.unit != Unit::VectorAlu || opcode == Opcode::VNop).then_some(Meaning::Control)
    }
}

fn kind(opcode: Opcode) -> InstructionKind {
    use Opcode::*;
    let info = opcode.info();
    match info.unit {
        _ if opcode.has(Properties::MATRIX) => InstructionKind::Matrix,
        _ if opcode.has(Properties::BRANCHES) || matches!(opcode, SSetpcB64 | SSwappcB64 | SCallB64) => {
            InstructionKind::Branch
        }
        _ if info.name().starts_with("s_wait") || opcode == SNop => InstructionKind::Wait,
        Unit::Control => InstructionKind::Control,
        Unit::ScalarAlu => InstructionKind::Scalar,
        Unit::ScalarMemory => InstructionKind::ScalarMemory,
        Unit::VectorAlu => InstructionKind::Vector,
        Unit::Lds => InstructionKind::Lds,
        Unit::VectorMemory => InstructionKind::VectorMemory,
    }
}

/// Splits a mnemonic into its stem and the types that follow: `mad_u32_u16` is `mad`, `u32` and `u16`.
fn split_types(mut name: &str) -> (&str, Vec<Format>) {
    let mut types = Vec::new();
    while let Some((stem, format)) = name.rsplit_once('_').and_then(|(stem, word)| Some((stem, Format::parse(word)?))) {
        types.insert(0, format);
        name = stem;
    }
    (name, types)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_opcode_has_a_meaning() {
        let is_arithmetic =
            |opcode: Opcode| opcode.info().unit == Unit::ScalarAlu && !opcode.has(Properties::SIDE_EFFECTS);
        let lacks_one = |&&opcode: &&Opcode| match meaning(opcode) {
            Some(Meaning::Control) => {
                is_arithmetic(opcode) && kind(opcode) != InstructionKind::Wait && opcode != Opcode::SGetpcB64
            }
            other => other.is_none(),
        };
        assert_eq!(Opcode::ALL.iter().filter(lacks_one).collect::<Vec<_>>(), [] as [&Opcode; 0]);
    }
}
