//! The text form, for people to read.
//!
//! ```text
//! block1(%s4, %v5): diverged
//!     (%v6, %v7) = global_load_dwordx2 %v5, (%s2, %s3)
//!     %m8 = v_cmp_lt_u32 %v6, 16
//!     divergent_branch %m8
//!     wave block2
//!     thread block3, block5(%v9 = %v7)
//! ```

use std::fmt::{self, Display, Formatter};

use crate::{
    Allocation, Argument, Block, BlockKind, Class, Constraint, Edit, File, Function, Instruction, Location, Opcode,
    Operation, Physical, Value,
};

/// The names that only a target knows.
pub trait Syntax {
    /// The name of a target's own opcode.
    fn opcode(&self, opcode: Opcode) -> &str;
    /// The name of a register outside allocation.
    fn physical(&self, register: Physical) -> &str;
}

/// A function as text, with its registers and edits if it has an allocation.
pub struct Listing<'a> {
    /// What to print.
    pub function: &'a Function,
    /// Its allocation, if any.
    pub allocation: Option<&'a Allocation>,
    /// The target's names.
    pub syntax: &'a dyn Syntax,
}

impl Display for Listing<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.function.blocks().try_for_each(|block| self.block(out, block))
    }
}

impl Listing<'_> {
    /// One instruction, without a line end.
    pub fn instruction(&self, instruction: &Instruction) -> impl Display {
        fmt::from_fn(move |out| {
            let operands = |numbers: std::ops::Range<usize>| list(numbers.map(|number| self.operand(number)));
            if !instruction.definition_indices().is_empty() {
                write!(out, "{} = ", operands(instruction.definition_indices()))?;
            }
            let Operation { opcode, modifiers, .. } = instruction.operation;
            out.write_str(match opcode {
                Opcode::INPUTS => "inputs",
                Opcode::DIVERGENT_BRANCH => "divergent_branch",
                Opcode::COPY => "copy",
                Opcode::SCHEDULE_BARRIER => "schedule_barrier",
                Opcode::SCHEDULE_GROUP => "schedule_group",
                Opcode::INTERLEAVE => "interleave",
                _ => self.syntax.opcode(opcode),
            })?;
            if !instruction.use_indices().is_empty() {
                write!(out, " {}", operands(instruction.use_indices()))?;
            }
            for file in [File::Scalar, File::Vector] {
                let clobbered = self.function.clobbered(instruction.operation.clobbers, file);
                if !clobbered.is_empty() {
                    write!(out, " clobbers{}", bracketed(clobbered.iter().map(|it| format!("{}{it}", letter(file)))))?;
                }
            }
            if modifiers == 0 { Ok(()) } else { write!(out, " modifiers:{modifiers:#x}") }
        })
    }

    fn block(&self, out: &mut Formatter, block: Block) -> fmt::Result {
        let function = self.function;
        let parameters = function.graphs.iter().flat_map(|graph| graph.parameters(block));
        let kind = match function.kind(block) {
            BlockKind::WaveOnly => "wave-only",
            BlockKind::Converged => "converged",
            BlockKind::Diverged => "diverged",
        };
        writeln!(out, "{block}{}: {kind}", bracketed(parameters.map(|&value| self.value(value))))?;
        self.edits(out, |allocation| allocation.entry_edits(function, block))?;
        for (index, instruction) in function.instructions(block).iter().enumerate() {
            self.edits(out, |allocation| allocation.edits_before(function, block, index))?;
            writeln!(out, "    {}", self.instruction(instruction))?;
        }
        self.edits(out, |allocation| allocation.edits_before(function, block, function.instructions(block).len()))?;
        self.edges(out, block, File::Scalar, "wave")?;
        self.edges(out, block, File::Vector, "thread")
    }

    fn edges(&self, out: &mut Formatter, block: Block, file: File, name: &str) -> fmt::Result {
        let graph = self.function.cfg_of(file);
        let edges = graph.outgoing(block).iter().map(|&edge| {
            let arguments = graph.arguments(edge).iter().map(|&(parameter, argument)| match argument {
                Argument::Value(value) => format!("{} = {}", self.value(parameter), self.value(value)),
                Argument::Constant(bits) => format!("{} = {}", self.value(parameter), constant(bits.into())),
            });
            let edits = self.allocation.filter(|_| file == File::Scalar).map_or(&[][..], |it| it.edge_edits(edge));
            let edits = if edits.is_empty() { String::new() } else { format!(" [{}]", list(edits.iter())) };
            format!("{}{}{edits}", graph.target(edge), bracketed(arguments))
        });
        if graph.outgoing(block).is_empty() { Ok(()) } else { writeln!(out, "    {name} {}", list(edges)) }
    }

    fn edits(&self, out: &mut Formatter, select: impl FnOnce(&Allocation) -> &[Edit]) -> fmt::Result {
        self.allocation.map_or(&[][..], select).iter().try_for_each(|edit| writeln!(out, "      [{edit}]"))
    }

    fn operand(&self, number: usize) -> String {
        let operand = &self.function.operands[number];
        let Some(file) = self.function.file(operand) else {
            let physical = || operand.as_physical().map(|register| self.syntax.physical(register).to_owned());
            return operand.as_constant().map(constant).or_else(physical).unwrap_or_else(|| "off".to_owned());
        };
        let values = match self.function.parts(operand) {
            &[single] => self.value(single),
            parts => bracketed(parts.iter().map(|&value| self.value(value))),
        };
        let letter = letter(file);
        let constraint = match operand.constraint() {
            Constraint::Any => String::new(),
            Constraint::Tied(index) => format!(" tied({index})"),
            Constraint::Early => " early".to_owned(),
            Constraint::Pinned(register) => format!(" pinned({letter}{register})"),
            Constraint::Preferred(register) => format!(" preferring({letter}{register})"),
            Constraint::Reusing(index) => format!(" reusing({index})"),
        };
        let register = self.allocation.map(|allocation| format!("@{letter}{}", allocation.register(number)));
        format!("{values}{}{constraint}", register.unwrap_or_default())
    }

    /// The name of `value`.
    pub fn value(&self, value: Value) -> String {
        let class = self.function.class(value);
        let letter = if class == Class::Mask { 'm' } else { letter(class.file()) };
        if value.is_undefined() { "undefined".to_owned() } else { format!("%{letter}{}", value.as_u32()) }
    }
}

impl Display for Edit {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let name = |file, location| match location {
            Location::Register(register) => format!("{}{register}", letter(file)),
            Location::Slot(slot) => format!("{}.slot{slot}", letter(file)),
            Location::Constant(bits) => constant(bits.into()),
        };
        match *self {
            Self::Move { file, to, from } => write!(out, "{} = {}", name(file, to), name(file, from)),
            Self::Swap(file, first, second) => write!(out, "swap {0}{first}, {0}{second}", letter(file)),
            Self::NarrowLanes(side) => write!(out, "narrow lanes to edge {side}"),
            Self::RestoreLanes => out.write_str("restore lanes"),
            Self::InvertLanes => out.write_str("invert lanes"),
        }
    }
}

fn letter(file: File) -> char {
    if file == File::Scalar { 's' } else { 'v' }
}

fn constant(bits: u64) -> String {
    if bits < 256 { bits.to_string() } else { format!("{bits:#x}") }
}

fn list(items: impl Iterator<Item = impl Display>) -> String {
    items.map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// A list in brackets, or nothing if it is empty.
fn bracketed(items: impl Iterator<Item = impl Display>) -> String {
    let items = list(items);
    if items.is_empty() { items } else { format!("({items})") }
}
