//! Turns inline assembly into a snippet.
//!
//! The code is parsed, so what it writes is known without its list of clobbers. Each operand gets a slot, and so does
//! each run of registers that is named. An accumulation register is filled from a vector slot before the code, and
//! copied to one after it.
//!
//! ```text
//! "v_mov_b32 v9, $1 \n v_add_u32 $0, v9, v9", "=v,s"    =>    slots: $0 (early), $1, v9 (early, pinned)
//! ```

mod registers;
mod rules;
mod template;

use crate::emitter::Outline;
use crate::machine::registers::{EXEC, M0, VCC};
use crate::machine::snippet::{PLACES, Part, Side, Slot, Snippet, Step, fit_form, instantiate};
use gpuc_frontend::ir::{Assembly, AssemblyOperand, AssemblyPlace};
use gpuc_isa_amdgpu::{Form, Instruction, Opcode, Operand, Properties, Statement, Target, Unit, Variable};
use gpuc_mir::{self as mir, Physical};
use registers::{Bank, Group, Groups, Span};

/// All that a statement's operand decides about its code.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Shape {
    Dwords(u8),
    Immediate(i64),
}

/// Where an operand goes.
#[derive(Clone, Copy)]
pub(crate) enum Binding {
    Slot(Part),
    Physical(Physical),
    Nowhere,
}

pub(crate) struct Plan {
    pub snippet: Snippet,
    pub outline: Outline,
    pub bindings: Vec<Binding>,
    pub accumulators: u32,
}

/// Whether the code does nothing but arithmetic on registers.
pub(crate) fn only_computes(code: &str, target: &Target) -> bool {
    let computes = |opcode: Opcode| {
        opcode == Opcode::SNop
            || matches!(opcode.info().unit, Unit::ScalarAlu | Unit::VectorAlu)
                && !opcode.has(Properties::SIDE_EFFECTS)
                && !opcode.info().name().starts_with("s_wait")
    };
    gpuc_isa_amdgpu::parse_opcodes(code, target).into_iter().all(|opcode| opcode.is_some_and(computes))
}

/// An operand in registers.
#[derive(Clone, Copy)]
struct Placed {
    /// Those that it names, or else stand-ins.
    registers: Variable,
    /// Its group, unless it names its registers.
    group: Option<usize>,
}

/// A statement that has been parsed and checked.
pub(crate) struct Analysis<'a> {
    target: &'a Target,
    text: String,
    placed: Vec<Option<Placed>>,
    statements: Vec<(usize, Statement)>,
    groups: Groups,
    outline: Outline,
}

impl<'a> Analysis<'a> {
    pub fn new(assembly: &Assembly, shapes: &[Shape], target: &'a Target) -> Result<Self, String> {
        let operands: Vec<_> = assembly.operands().collect();
        let (text, mut groups) = (template::fill(&assembly.code, shapes)?, Groups::default());
        let placed = place_operands(&operands, shapes, &mut groups, target)?;
        let variables: Vec<_> = placed.iter().map(|placed| placed.map(|it| it.registers)).collect();
        let statements = gpuc_isa_amdgpu::parse(&text, &variables, target);
        let statements = statements.map_err(|error| template::blame(&text, error.line, &error.message))?;
        let mut this = Self { target, text, placed, statements, groups, outline: Outline::default() };
        // `finish` writes these hints itself, for the code as it will be.
        let is_hint = |it: &Instruction| matches!(it.opcode, Opcode::SDelayAlu | Opcode::SClause);
        this.statements.retain(|(_, statement)| !matches!(statement, Statement::Instruction(it, _) if is_hint(it)));
        this.name_groups();
        this.note_operands(&operands)?;
        this.check_code(&operands)?;
        Ok(this)
    }

    /// The registers that a statement names, each with its group if it is a free operand, and whether it writes them.
    fn accesses(&self, statement: &Statement) -> impl Iterator<Item = Access> {
        registers::accesses(statement, self.target).map(|(place, span, variable)| {
            let group = variable.and_then(|number| self.placed[usize::from(number)]?.group);
            Access { place, span, group }
        })
    }

    fn name_groups(&mut self) {
        let in_code = self.statements.iter().flat_map(|(_, statement)| self.accesses(statement));
        let in_code = in_code.filter(|access| access.group.is_none()).map(|access| access.span);
        let in_constraints =
            self.placed.iter().flatten().filter(|it| it.group.is_none()).filter_map(|it| Span::of(it.registers));
        let spans = in_code.chain(in_constraints).collect();
        self.groups.add_named(spans);
    }

    fn part(&self, span: Span, group: Option<usize>) -> Part {
        group.map_or_else(|| self.groups.find(span), |slot| Part { slot, offset: 0 })
    }

    fn operand_part(&self, number: usize) -> Option<Part> {
        let placed = self.placed[number]?;
        Some(self.part(Span::of(placed.registers)?, placed.group))
    }

    fn note_operands(&mut self, operands: &[AssemblyOperand]) -> Result<(), String> {
        let instructions = || self.statements.iter().filter_map(|(_, statement)| rules::opcode(statement));
        let is_early = self.statements.len() > 1 || instructions().any(|opcode| opcode.clobbers_early(self.target));
        self.groups.all.iter_mut().for_each(|group| group.slot.is_early = is_early);
        for (number, operand) in operands.iter().enumerate() {
            match (self.operand_part(number), self.placed[number].map(|it| it.registers.first)) {
                (Some(part), _) => {
                    let group = &mut self.groups.all[part.slot];
                    *if operand.is_result { &mut group.is_output } else { &mut group.slot.is_input } = true;
                    group.slot.is_written |= operand.is_result;
                    group.slot.is_early |= operand.is_early;
                }
                (None, Some(Operand::M0)) if operand.is_result => self.outline.writes.push(M0),
                (None, Some(Operand::M0)) => self.outline.reads.push(M0),
                (None, Some(Operand::EXEC)) if operand.is_result => {}
                (None, Some(_)) => {
                    return Err(format!("the register of operand {number} cannot be an operand of this kind"));
                }
                (None, None) => {}
            }
        }
        if self.groups.all.len() > Snippet::MAX_SLOTS
            || self.groups.all.iter().any(|it| usize::from(it.slot.width) > mir::Operand::MAX_WIDTH)
        {
            return Err("this inline assembly names more registers than are supported".into());
        }
        Ok(())
    }

    /// With `keeps_names`, the registers that are named are the ones that are used. VCC always is.
    pub fn plan(&self, keeps_names: bool) -> Plan {
        let mut layout = Layout::new(&self.groups.all, keeps_names);
        let (mut steps, mut label_count) = (Vec::with_capacity(self.statements.len()), 0);
        layout.transfer(&self.groups.all, Opcode::VAccvgprWriteB32, &mut steps);
        for (_, statement) in &self.statements {
            steps.push(match *statement {
                Statement::Label(label) => {
                    label_count = label_count.max(label + 1);
                    Step::Label(label)
                }
                Statement::Branch(opcode, label) => Step::Branch(opcode, label),
                Statement::Instruction(instruction, _) => self.step(statement, instruction, &layout),
            });
        }
        layout.transfer(&self.groups.all, Opcode::VAccvgprReadB32, &mut steps);
        let binding = |number| match (self.operand_part(number), self.placed[number].map(|it| it.registers.first)) {
            (Some(part), _) => Binding::Slot(layout.part(part)),
            (None, Some(register)) => Binding::Physical(if register == Operand::M0 { M0 } else { EXEC }),
            (None, None) => Binding::Nowhere,
        };
        let bindings = (0..self.placed.len()).map(binding).collect();
        let snippet = Snippet { slots: std::mem::take(&mut layout.slots), steps, label_count };
        Plan { snippet, outline: self.outline.clone(), bindings, accumulators: layout.accumulators }
    }

    fn step(&self, statement: &Statement, mut instruction: Instruction, layout: &Layout) -> Step {
        let mut parts = [None; PLACES];
        for Access { place, span, group } in self.accesses(statement).filter(|access| access.place < PLACES) {
            let part = self.part(span, group);
            let operand =
                instruction.defs.iter_mut().chain(&mut instruction.uses).nth(place).expect("each place has an operand");
            match span.bank {
                Bank::Accumulation => *operand = layout.accumulator(part),
                Bank::Scalar | Bank::Vector => parts[place] = Some(layout.part(part)),
            }
        }
        // `finish` pairs the halves again if their registers allow it.
        let is_half = matches!(instruction.form, Form::DualX | Form::DualY);
        Step::Instruction(if is_half { instruction.with_form(Form::E32) } else { instruction }, parts)
    }

    /// Checks the instructions with a different register for each slot, which is the hardest case.
    pub fn check_placement(&self, snippet: &Snippet, firsts: &[u32]) -> Result<(), String> {
        let register = |part: Part| {
            registers::operand(snippet.slots[part.slot].file, (firsts[part.slot] + u32::from(part.offset)) as u8)
        };
        snippet.steps.iter().try_for_each(|step| {
            let Step::Instruction(instruction, parts) = step else { return Ok(()) };
            let placed = fit_form(instantiate(*instruction, parts, register), self.target);
            placed.map(drop).map_err(|violation| {
                format!("in `{}` of the inline assembly, {violation}", instruction.opcode.info().name())
            })
        })
    }
}

#[derive(Clone, Copy)]
struct Access {
    /// [`PLACES`] for what is read without being named.
    place: usize,
    span: Span,
    group: Option<usize>,
}

fn place_operands(
    operands: &[AssemblyOperand],
    shapes: &[Shape],
    groups: &mut Groups,
    target: &Target,
) -> Result<Vec<Option<Placed>>, String> {
    let mut placed: Vec<Option<Placed>> = Vec::with_capacity(operands.len());
    // From the top of what every form can name, where code seldom names a register itself.
    let mut tops = [target.processor.sgprs, 128, 256];
    for (number, (operand, &shape)) in operands.iter().zip(shapes).enumerate() {
        let dwords = if let Shape::Dwords(dwords) = shape { dwords } else { 0 };
        let mut free = |bank: Bank| {
            let top = &mut tops[bank as usize];
            let alignment = u32::from(dwords).next_power_of_two().min(4);
            *top = top.checked_sub(dwords.into()).unwrap_or(if bank == Bank::Vector {
                256 - u32::from(dwords)
            } else {
                0
            }) / alignment
                * alignment;
            let registers = Variable { first: bank.register(*top as u8), dwords };
            Some(Placed { registers, group: Some(groups.add(bank, dwords, None)) })
        };
        placed.push(match operand.place {
            AssemblyPlace::Scalar => free(Bank::Scalar),
            AssemblyPlace::Vector => free(Bank::Vector),
            AssemblyPlace::Accumulation => free(Bank::Accumulation),
            AssemblyPlace::Named(name) => {
                Some(Placed { registers: registers::named(name, dwords, target)?, group: None })
            }
            AssemblyPlace::Tied(output) => {
                let is_fit = |it: &Placed| operands[output].is_result && it.registers.dwords >= dwords;
                let tied = placed.get(output).copied().flatten().filter(is_fit);
                Some(tied.ok_or_else(|| format!("operand {number} is tied to no output that can hold it"))?)
            }
            _ => None,
        });
    }
    if target.processor.agprs == 0 && groups.all.iter().any(|group| group.bank == Bank::Accumulation) {
        return Err(format!("{} has no accumulation registers", target.processor.name));
    }
    Ok(placed)
}

/// The slot and the accumulation registers of each group.
struct Layout {
    slots: Vec<Slot>,
    /// Accumulation registers that are neither an input nor an output have no slot.
    slot_indices: Vec<usize>,
    first_accumulators: Vec<u32>,
    accumulators: u32,
}

impl Layout {
    fn new(groups: &[Group], keeps_names: bool) -> Self {
        let name = |group: &Group| group.name.filter(|&name| keeps_names || group.bank == Bank::Scalar && name >= VCC);
        let named_end = |group: &Group| Some(u32::from(name(group)?) + u32::from(group.slot.width));
        let accumulators =
            groups.iter().filter(|it| it.bank == Bank::Accumulation).filter_map(named_end).max().unwrap_or(0);
        let mut this =
            Self { slots: Vec::new(), slot_indices: Vec::new(), first_accumulators: Vec::new(), accumulators };
        for group in groups {
            this.slot_indices.push(this.slots.len());
            let first = name(group).map_or(this.accumulators.next_multiple_of(2), u32::from);
            this.first_accumulators.push(first);
            if group.bank != Bank::Accumulation {
                this.slots.push(Slot { pin: name(group), ..group.slot });
                continue;
            }
            this.accumulators = this.accumulators.max(first + u32::from(group.slot.width));
            if group.slot.is_input || group.is_output {
                this.slots.push(Slot { is_written: group.is_output, is_early: false, ..group.slot });
            }
        }
        this
    }

    fn part(&self, part: Part) -> Part {
        Part { slot: self.slot_indices[part.slot], ..part }
    }

    fn accumulator(&self, part: Part) -> Operand {
        Operand::Agpr((self.first_accumulators[part.slot] + u32::from(part.offset)) as u8)
    }

    /// Copies the inputs into their accumulation registers, or the outputs out of them.
    fn transfer(&self, groups: &[Group], opcode: Opcode, steps: &mut Vec<Step>) {
        let writes = opcode == Opcode::VAccvgprWriteB32;
        let moves = |group: &Group| {
            group.bank == Bank::Accumulation && if writes { group.slot.is_input } else { group.is_output }
        };
        for (slot, group) in groups.iter().enumerate().filter(|(_, group)| moves(group)) {
            steps.extend((0..group.slot.width).map(|offset| {
                let vector = Side::Slot(self.part(Part { slot, offset }));
                let accumulator = Side::Fixed(self.accumulator(Part { slot, offset }));
                let (to, from) = if writes { (accumulator, vector) } else { (vector, accumulator) };
                Step::moving(opcode, to, from)
            }));
        }
    }
}
