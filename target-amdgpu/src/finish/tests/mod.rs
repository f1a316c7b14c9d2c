//! Small programs, and the assembly that each must become.

mod errata;
mod hazards;
mod layout;
mod random;
mod shapes;
mod waits;

use gpuc_isa_amdgpu::{Counters, Instruction, Opcode, Operand, Target};

use super::{Code, Label, Options, Program, finish};

const SCRATCH_PAIR: u8 = 40;

/// One call of a [`Program`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Item {
    Instruction(Instruction),
    Label(Label),
    Branch { opcode: Opcode, target: Label },
    Wait(Counters),
    Address { sgpr: u8, symbol: u32, addend: i32 },
}

impl From<Instruction> for Item {
    fn from(instruction: Instruction) -> Self {
        Self::Instruction(instruction)
    }
}

fn op(opcode: Opcode, defs: &[Operand], uses: &[Operand]) -> Item {
    Instruction::new(opcode, defs, uses).into()
}

fn label(number: u32) -> Item {
    Item::Label(Label(number))
}

fn branch(opcode: Opcode, number: u32) -> Item {
    Item::Branch { opcode, target: Label(number) }
}

fn constant(bits: u32) -> Operand {
    Operand::constant32(bits)
}

/// `target` is a target id, which a space and attributes may follow.
fn program(target: &str, items: &[Item]) -> Program {
    let (id, attributes) = target.split_once(' ').unwrap_or((target, ""));
    let mut program = Program::new(Target::parse(id).unwrap().with_attributes(attributes).unwrap(), SCRATCH_PAIR, 0);
    for item in items {
        match *item {
            Item::Instruction(instruction) => program.push(&instruction),
            Item::Label(label) => program.label(label),
            Item::Branch { opcode, target } => program.branch(opcode, target),
            Item::Wait(counters) => program.wait(counters),
            Item::Address { sgpr, symbol, addend } => program.address(sgpr, symbol, addend),
        }
    }
    program
}

fn finished(target: &str, items: &[Item]) -> Code {
    let code = finish(program(target, items), &Options::default());
    code.verify().unwrap();
    code
}

/// The lines of the assembly with ` / ` between them, less the last `s_endpgm`.
fn text(code: &Code) -> String {
    let assembly = code.assembly("L", |symbol| format!("symbol{symbol}")).to_string();
    let lines: Vec<_> = assembly.strip_suffix("\ts_endpgm\n").unwrap_or(&assembly).lines().map(str::trim).collect();
    lines.join(" / ")
}

#[track_caller]
fn check(target: &str, items: &[Item], expected: &str) {
    assert_eq!(text(&finished(target, items)), expected);
}
