//! Whether an instruction can be encoded and obeys the processor's limits on operands. It reads only the table.

mod forms;
mod modifiers;
mod operands;

use std::fmt;

use crate::{Form, Format, Instruction, Modifiers, Opcode, OpcodeInfo, Operand, Properties, Target, Unit, WaveSize};

/// The rule that an instruction breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Violation {
    Opcode,
    Form,
    /// An operand of a kind that its place does not take.
    OperandKind,
    RegisterRange,
    Alignment,
    Tie,
    Literal,
    ConstantBus,
    Overlap,
    Modifier,
    Offset,
    /// The halves of a VOPD pair need the same register bank.
    Bank,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Opcode => "the processor lacks the opcode",
            Self::Form => "the opcode lacks this form",
            Self::OperandKind => "an operand is of a kind that its place does not take",
            Self::RegisterRange => "a register is out of range",
            Self::Alignment => "a register tuple is misaligned",
            Self::Tie => "a tied use differs from the definition",
            Self::Literal => "the encoding has no room for a literal",
            Self::ConstantBus => "too many scalar registers and literals are read",
            Self::Overlap => "the result overlaps a source",
            Self::Modifier => "a modifier does not apply",
            Self::Offset => "the offset is out of range",
            Self::Bank => "both halves of the pair need the same register bank",
        })
    }
}

impl std::error::Error for Violation {}

type Verdict = Result<(), Violation>;

fn require(condition: bool, otherwise: Violation) -> Verdict {
    if condition { Ok(()) } else { Err(otherwise) }
}

/// Checks one instruction. For half of a VOPD pair, [`validate_dual`] checks the rest.
pub fn validate(instruction: &Instruction, target: &Target) -> Verdict {
    require(instruction.opcode.exists_on(target.processor), Violation::Opcode)?;
    require(instruction.opcode.has_form(instruction.form, target), Violation::Form)?;
    let format = instruction.format(target.generation());
    let checker = Checker { instruction, info: instruction.opcode.info(), target, format };
    checker.operands()?;
    checker.ties()?;
    let mut bus = ConstantBus::default();
    bus.read(instruction, target.wave)?;
    let allowed = match checker.info.unit {
        Unit::VectorAlu => {
            require(bus.count <= instruction.opcode.constant_bus_limit(target), Violation::ConstantBus)?;
            checker.overlap()?;
            checker.vector_modifiers()?
        }
        Unit::ScalarAlu | Unit::Control if instruction.opcode.has(Properties::IMMEDIATE) => Modifiers::NONE
            .with_immediate(match instruction.opcode {
                Opcode::SSetGprIdxOn | Opcode::SSetGprIdxMode => 0xf,
                _ if format == Format::Sop1 => 0xff,
                _ => u16::MAX,
            }),
        Unit::ScalarAlu | Unit::Control => Modifiers::NONE,
        Unit::ScalarMemory | Unit::Lds | Unit::VectorMemory => checker.memory_modifiers()?,
    };
    require(instruction.modifiers.bits() & !allowed.bits() == 0, Violation::Modifier)
}

/// Checks what two halves that are each valid must obey together (RDNA3 7.6).
pub fn validate_dual(x: &Instruction, y: &Instruction, target: &Target) -> Verdict {
    require((x.form, y.form) == (Form::DualX, Form::DualY), Violation::Form)?;
    // Each place has four banks, except that the third source and the result have two.
    let places =
        [(x.uses[0], y.uses[0], 4), (x.uses[1], y.uses[1], 4), (x.uses[2], y.uses[2], 2), (x.defs[0], y.defs[0], 2)];
    let conflict = |place| matches!(place, (Operand::Vgpr(a), Operand::Vgpr(b), banks) if a % banks == b % banks);
    // On gfx12 the second of two moves reads its source in the third place.
    let are_moves = target.generation() == crate::Generation::Gfx12 && [x.opcode, y.opcode] == [Opcode::VMovB32; 2];
    require(!places.into_iter().skip(are_moves.into()).any(conflict), Violation::Bank)?;
    let mut bus = ConstantBus::default();
    // LLVM's assembler counts the VCC that a half implies apart from a source that names `vcc_lo`.
    bus.read(x, WaveSize::Wave64)?;
    bus.read(y, WaveSize::Wave64)?;
    require(bus.count <= target.processor.constant_bus_limit, Violation::ConstantBus)
}

/// The different scalar registers and literals that have been read (CDNA3 6.2.1, RDNA3 7.2.2.3).
#[derive(Default)]
struct ConstantBus {
    seen: [(Operand, u8); 8],
    count: u32,
}

impl ConstantBus {
    fn read(&mut self, instruction: &Instruction, wave: WaveSize) -> Verdict {
        for (index, (&operand, info)) in instruction.uses.iter().zip(instruction.opcode.info().uses()).enumerate() {
            match operand {
                Operand::Literal(_) => {
                    let other = |seen: &(Operand, u8)| matches!(seen.0, Operand::Literal(_)) && seen.0 != operand;
                    require(!self.seen.iter().any(other), Violation::Literal)?;
                    self.add(operand, 1);
                }
                // The lane select of `v_writelane_b32` reaches M0 by a path of its own.
                Operand::M0 if instruction.opcode == Opcode::VWritelaneB32 && index == 1 => {}
                Operand::NULL => {}
                Operand::Sgpr(_) | Operand::Special(_) => self.add(operand, info.dwords(wave)),
                _ => {}
            }
        }
        if instruction.opcode.has(Properties::READS_VCC) {
            self.add(Operand::VCC, wave.mask_dwords());
        }
        if instruction.opcode.has(Properties::READS_M0) {
            self.add(Operand::M0, 1);
        }
        Ok(())
    }

    fn add(&mut self, operand: Operand, dwords: u8) {
        if !self.seen[..self.count as usize].contains(&(operand, dwords)) {
            self.seen[self.count as usize] = (operand, dwords);
            self.count += 1;
        }
    }
}

struct Checker<'a> {
    instruction: &'a Instruction,
    info: &'static OpcodeInfo,
    target: &'a Target,
    format: Format,
}
