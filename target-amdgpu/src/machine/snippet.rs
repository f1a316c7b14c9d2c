//! Several machine instructions that scheduling and allocation take for one: inline assembly, and whole-wave code.
//!
//! They are written out once their registers are known, so `finish` sees each of them.

use gpuc_isa_amdgpu::{Form, Instruction, Opcode, Operand, Target, Violation, validate};
use gpuc_mir::File;

use super::registers::VCC;

/// Registers that a snippet takes from the allocator. Each is an input, is written, or both.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    pub file: File,
    pub width: u8,
    pub pin: Option<u8>,
    pub is_input: bool,
    pub is_written: bool,
    /// It is written while other slots are still to be read.
    pub is_early: bool,
}

impl Slot {
    pub fn new(file: File, width: u8) -> Self {
        Self { file, width, pin: None, is_input: false, is_written: false, is_early: false }
    }
}

/// The registers of a slot from `offset` on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Part {
    pub slot: usize,
    pub offset: u8,
}

/// The operands of an instruction have one place each: its definitions, and from here on its uses.
pub(crate) const FIRST_USE: usize = 2;
pub(crate) const PLACES: usize = FIRST_USE + 5;

#[derive(Clone, Copy)]
#[expect(clippy::large_enum_variant, reason = "nearly every step is an instruction")]
pub(crate) enum Step {
    Label(u32),
    Branch(Opcode, u32),
    /// With what replaces the operand in each place.
    Instruction(Instruction, [Option<Part>; PLACES]),
}

/// The source or the destination of a move.
pub(crate) enum Side {
    Slot(Part),
    Fixed(Operand),
}

impl Step {
    pub fn moving(opcode: Opcode, to: Side, from: Side) -> Self {
        let (mut instruction, mut parts) = (Instruction::new(opcode, &[], &[]), [None; PLACES]);
        for (side, operand, place) in [(to, &mut instruction.defs[0], 0), (from, &mut instruction.uses[0], FIRST_USE)] {
            match side {
                Side::Slot(part) => parts[place] = Some(part),
                Side::Fixed(fixed) => *operand = fixed,
            }
        }
        Self::Instruction(instruction, parts)
    }
}

#[derive(Default)]
pub struct Snippet {
    /// The MachineIR's definitions are the written slots, and its uses the inputs, in this order.
    pub(crate) slots: Vec<Slot>,
    pub(crate) steps: Vec<Step>,
    pub(crate) label_count: u32,
}

/// The snippets of one function. An instruction's modifiers are its snippet's index.
#[derive(Default)]
pub struct Snippets {
    pub(crate) all: Vec<Snippet>,
    /// The most vector registers that one needs.
    pub(crate) vectors: u32,
    /// So many accumulation registers, from the first, are kept for them.
    pub(crate) accumulators: u32,
}

impl Snippet {
    /// The most slots, which leaves room for the implicit operands of an instruction of the MachineIR.
    pub(crate) const MAX_SLOTS: usize = 250;

    /// One way to place the slots: the first register of each, and how many of each file that takes. No slot that is
    /// not pinned lies below `floors`.
    pub(crate) fn trial_placement(&self, floors: [u32; 2]) -> (Vec<u32>, [u32; 2]) {
        let mut ends = floors;
        for slot in &self.slots {
            let pin = slot.pin.filter(|&pin| slot.file == File::Vector || pin < VCC);
            ends[slot.file as usize] =
                ends[slot.file as usize].max(pin.map_or(0, |pin| u32::from(pin) + u32::from(slot.width)));
        }
        let place = |slot: &Slot| {
            let (end, width) = (&mut ends[slot.file as usize], u32::from(slot.width));
            slot.pin.map(u32::from).unwrap_or_else(|| {
                let alignment = width.next_power_of_two().min(if slot.file == File::Scalar { 4 } else { 2 });
                let first = end.next_multiple_of(alignment);
                *end = first + width.next_multiple_of(alignment);
                first
            })
        };
        (self.slots.iter().map(place).collect(), ends)
    }
}

/// `instruction` with the registers of its parts.
pub(crate) fn instantiate(
    mut instruction: Instruction,
    parts: &[Option<Part>; PLACES],
    register: impl Fn(Part) -> Operand,
) -> Instruction {
    for (operand, part) in instruction.defs.iter_mut().chain(&mut instruction.uses).zip(parts) {
        *operand = part.map_or(*operand, &register);
    }
    instruction
}

/// Takes the long form if the short one cannot name these registers.
pub(crate) fn fit_form(instruction: Instruction, target: &Target) -> Result<Instruction, Violation> {
    let long = instruction.with_form(match instruction.form {
        Form::E32 => Form::General,
        Form::Dpp => Form::E64Dpp,
        Form::Dpp8 => Form::E64Dpp8,
        other => other,
    });
    validate(&instruction, target).map(|()| instruction).or_else(|_| validate(&long, target).map(|()| long))
}
