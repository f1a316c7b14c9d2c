//! Operands meet their constraints, and nothing lies outside what the allocation says it uses.

use std::ops::Range;

use crate::verify::{Fault, Verdict, ensure, locate};
use crate::{Allocation, Block, Constraint, Edit, File, Function, Instruction, Location, RegisterFile};

pub(super) fn check(
    function: &Function,
    allocation: &Allocation,
    file: File,
    description: &RegisterFile,
) -> Result<(), Fault> {
    let rules = Rules { function, allocation, file, description };
    let fits = usize::from(allocation.usage(file).registers) <= description.capacity_for(usize::MAX);
    locate(ensure(fits, || "more registers are used than the file has"), Block::from_u32(0), None)?;
    for block in function.blocks() {
        let instructions = function.instructions(block);
        for (index, instruction) in instructions.iter().enumerate() {
            locate(rules.instruction(instruction), block, Some(index))?;
        }
        let within = (0..=instructions.len()).flat_map(|index| allocation.edits_before(function, block, index));
        let after = function.wave_cfg().outgoing(block).iter().flat_map(|&edge| allocation.edge_edits(edge));
        let mut edits = allocation.entry_edits(function, block).iter().chain(within).chain(after);
        locate(edits.try_for_each(|&edit| rules.edit(edit)), block, None)?;
    }
    Ok(())
}

struct Rules<'a> {
    function: &'a Function,
    allocation: &'a Allocation,
    file: File,
    description: &'a RegisterFile,
}

impl Rules<'_> {
    /// The registers of an operand, if it is in our file.
    fn window(&self, number: usize) -> Option<Range<usize>> {
        let (operand, first) = (&self.function.operands[number], usize::from(self.allocation.register(number)));
        (self.function.file(operand) == Some(self.file)).then(|| first..first + operand.width())
    }

    fn exists(&self, window: &Range<usize>) -> bool {
        self.description.contains(self.allocation.usage(self.file).registers.into(), window.start, window.len())
    }

    fn instruction(&self, instruction: &Instruction) -> Verdict {
        let (definitions, uses) = (instruction.definition_indices(), instruction.use_indices());
        for number in definitions.clone().chain(uses.clone()) {
            let Some(window) = self.window(number) else { continue };
            let overlaps = |others: Range<usize>| {
                others.filter_map(|other| self.window(other)).any(|it| it.start < window.end && window.start < it.end)
            };
            ensure(self.exists(&window), || "an operand lies outside the registers in use")?;
            ensure(window.start % self.description.alignment(window.len()) == 0, || "a tuple is not aligned")?;
            ensure(!overlaps(number + 1..definitions.end), || "two definitions overlap")?;
            let is_lower = !self.description.is_upper(window.start);
            let may_be_upper =
                || self.description.upper_operands(&instruction.operation) >> (number - definitions.start) & 1 != 0;
            ensure(is_lower || may_be_upper(), || "an operand may not be in the upper bank")?;
            let is_pinned_here = |other: usize| {
                matches!(self.function.operands[other].constraint(), Constraint::Pinned(_))
                    && self.window(other) == Some(window.clone())
            };
            let is_clobbered =
                self.function.clobbered(instruction.operation.clobbers, self.file).overlaps(window.clone());
            ensure(!is_clobbered || (definitions.start..uses.end).any(is_pinned_here), || "an operand is clobbered")?;
            let is_met = match self.function.operands[number].constraint() {
                Constraint::Tied(index) => self.window(uses.start + usize::from(index)) == Some(window.clone()),
                Constraint::Early => !overlaps(uses.clone()),
                Constraint::Pinned(register) => window.start == usize::from(register),
                Constraint::Any | Constraint::Preferred(_) | Constraint::Reusing(_) => true,
            };
            ensure(is_met, || "a constraint is not met")?;
        }
        if self.file == File::Scalar { self.equal_uses(instruction) } else { Ok(()) }
    }

    /// A target may limit the different scalar registers that an instruction reads.
    fn equal_uses(&self, instruction: &Instruction) -> Verdict {
        let (function, uses) = (self.function, instruction.use_indices());
        let is_tied = |number| {
            function
                .definitions(instruction)
                .iter()
                .any(|it| it.constraint() == Constraint::Tied((number - uses.start) as u8))
        };
        let is_free = |&number: &usize| {
            !is_tied(number) && !matches!(function.operand(number).constraint(), Constraint::Pinned(_))
        };
        let parts = |number| function.parts(function.operand(number));
        let free = uses.clone().filter(is_free);
        let agrees = |first| {
            free.clone().all(|second| parts(first) != parts(second) || self.window(first) == self.window(second))
        };
        ensure(free.clone().all(agrees), || "equal operands are in different registers")
    }

    fn edit(&self, edit: Edit) -> Verdict {
        let ends = match edit {
            Edit::Move { file, to, from } if file == self.file => [to, from],
            Edit::Swap(file, first, second) if file == self.file => [first, second].map(Location::Register),
            _ => return Ok(()),
        };
        let exists = |location: &Location| match *location {
            Location::Register(register) => self.exists(&(register.into()..usize::from(register) + 1)),
            Location::Slot(slot) => slot < self.allocation.usage(self.file).slots,
            Location::Constant(_) => *location != ends[0],
        };
        let is_possible = ends.iter().all(exists) && ends.iter().any(|end| end.register().is_some());
        ensure(is_possible, || format!("`{edit}` cannot be done"))
    }
}
