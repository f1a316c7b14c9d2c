//! Makes a snippet of a straight run of MachineIR, by giving its values slots. A slot is used again once it is dead.

use std::collections::{HashMap, HashSet};

use gpuc_isa_amdgpu::{Instruction, Opcode, Operand as Machine, ValueType};
use gpuc_mir::{Builder, Constraint, File, Operand, Operation, Properties, Value};
use smallvec::SmallVec;

use super::meaning::Meaning;
use super::registers::NAMED;
use super::snippet::{FIRST_USE, PLACES, Part, Side, Slot, Snippet, Step};

pub(crate) struct Recorded {
    pub operation: Operation,
    pub definitions: SmallVec<[Operand; 3]>,
    pub uses: SmallVec<[Operand; 4]>,
}

pub(crate) struct Converter<'a> {
    mir: &'a Builder,
    pub snippet: Snippet,
    /// The values of each slot that is an input.
    pub inputs: Vec<(usize, Vec<Value>)>,
    /// Where each value that the run defines is.
    pub homes: HashMap<Value, Part>,
    last_uses: HashMap<Value, usize>,
    /// For each slot, the last instruction that needs what it holds.
    busy_until: Vec<usize>,
    time: usize,
}

impl<'a> Converter<'a> {
    /// Leaves out what `results` do not need. Gives nothing if the slots are too many.
    pub fn convert(mir: &'a Builder, run: &[Recorded], results: &[Value]) -> Option<Self> {
        let (snippet, inputs, homes, busy_until) = Default::default();
        let last_uses = results.iter().map(|&result| (result, usize::MAX)).collect();
        let mut this = Self { mir, snippet, inputs, homes, last_uses, busy_until, time: 0 };
        for index in this.find_live(run).into_iter().rev() {
            this.time = index;
            this.add(&run[index]);
            (this.snippet.slots.len() <= Snippet::MAX_SLOTS).then_some(())?;
        }
        Some(this)
    }

    /// From the last to the first.
    fn find_live(&mut self, run: &[Recorded]) -> Vec<usize> {
        let (mut live, mut needed) = (Vec::new(), HashSet::new());
        for (index, Recorded { operation, definitions, uses }) in run.iter().enumerate().rev() {
            let is_read =
                definitions.iter().flat_map(|it| self.mir.parts(it)).any(|it| self.last_uses.contains_key(it));
            let read_flags = definitions.iter().filter_map(Operand::as_physical).filter(|it| needed.remove(it)).count();
            if is_read || read_flags > 0 || operation.properties.contains(Properties::EFFECTS) {
                needed.extend(uses.iter().filter_map(Operand::as_physical));
                uses.iter()
                    .flat_map(|it| self.mir.parts(it))
                    .for_each(|&it| _ = self.last_uses.entry(it).or_insert(index));
                live.push(index);
            }
        }
        live
    }

    fn add(&mut self, Recorded { operation, definitions, uses }: &Recorded) {
        let mut read: SmallVec<[_; 4]> = uses.iter().map(|operand| self.read(operand)).collect();
        let written: SmallVec<[_; 3]> = definitions.iter().map(|operand| self.write(operand, &mut read)).collect();
        let Meaning::Machine(opcode, form, modifiers) = Meaning::of(operation) else { return };
        let (info, mut parts) = (opcode.info(), [None; PLACES]);
        let mut instruction = Instruction::new(opcode, &[], &[]).with_form(form).with_modifiers(modifiers);
        for (index, (row, operand)) in info.defs().iter().zip(definitions).enumerate() {
            (instruction.defs[index], parts[index]) = (fixed(operand, row.ty), written[index]);
        }
        for (index, (row, operand)) in info.uses().iter().zip(uses).enumerate() {
            (instruction.uses[index], parts[FIRST_USE + index]) = (fixed(operand, row.ty), read[index]);
        }
        if let Some(tied) = info.tied_use() {
            parts[FIRST_USE + tied] = parts[0];
        }
        self.snippet.steps.push(Step::Instruction(instruction, parts));
    }

    fn read(&mut self, operand: &Operand) -> Option<Part> {
        let values = self.mir.parts(operand);
        let file = self.mir.class(*values.first()?).file();
        let pin = if let Constraint::Pinned(register) = operand.constraint() { Some(register) } else { None };
        let first = self.homes.get(&values[0]).copied().filter(|first| values.len() == 1 || first.offset == 0);
        let is_whole = |first: &Part| {
            (first.offset..)
                .zip(values)
                .all(|(offset, value)| self.homes.get(value) == Some(&Part { offset, ..*first }))
        };
        match first.filter(is_whole) {
            Some(first) if pin.is_none() => return Some(first),
            _ if pin.is_none() && values.iter().all(|it| !self.homes.contains_key(it)) => {
                return Some(self.input(file, values));
            }
            _ => {}
        }
        let gathered = self.temporary(file, values.len() as u8, pin);
        for (offset, &value) in (0..).zip(values).filter(|(_, value)| !value.is_undefined()) {
            let from = self.homes.get(&value).copied().unwrap_or_else(|| self.input(file, &[value]));
            self.copy(Part { offset, ..gathered }, from);
        }
        Some(gathered)
    }

    fn write(&mut self, operand: &Operand, read: &mut [Option<Part>]) -> Option<Part> {
        let values = self.mir.parts(operand);
        let (file, width) = (self.mir.class(*values.first()?).file(), values.len() as u8);
        let tied = if let Constraint::Tied(index) = operand.constraint() { read[usize::from(index)] } else { None };
        let is_spent = |old: &Part| {
            let shares = read.iter().flatten().filter(|other| other.slot == old.slot).count();
            self.busy_until[old.slot] == self.time && self.snippet.slots[old.slot].width == width && shares == 1
        };
        let first = tied.filter(is_spent).unwrap_or_else(|| self.temporary(file, width, None));
        for (offset, &value) in (0..).zip(values) {
            if let Some(old) = tied.filter(|&old| old != first) {
                self.copy(Part { offset, ..first }, Part { offset: old.offset + offset, ..old });
            }
            self.homes.insert(value, Part { offset, ..first });
            self.busy_until[first.slot] =
                self.busy_until[first.slot].max(self.last_uses.get(&value).copied().unwrap_or(0));
        }
        Some(first)
    }

    fn copy(&mut self, to: Part, from: Part) {
        let opcode = if self.snippet.slots[to.slot].file == File::Vector { Opcode::VMovB32 } else { Opcode::SMovB32 };
        self.snippet.steps.push(Step::moving(opcode, Side::Slot(to), Side::Slot(from)));
    }

    fn input(&mut self, file: File, values: &[Value]) -> Part {
        let slot = self.inputs.iter().find(|input| input.1 == values).map(|input| input.0).unwrap_or_else(|| {
            let slot = self.new_slot(Slot { is_input: true, ..Slot::new(file, values.len() as u8) }, usize::MAX);
            self.inputs.push((slot, values.to_vec()));
            slot
        });
        Part { slot, offset: 0 }
    }

    fn temporary(&mut self, file: File, width: u8, pin: Option<u8>) -> Part {
        let suits = |(slot, &until): (&Slot, &usize)| {
            until < self.time && (slot.file, slot.width, slot.pin) == (file, width, pin)
        };
        let free = self.snippet.slots.iter().zip(&self.busy_until).position(suits);
        let slot = free.unwrap_or_else(|| {
            self.new_slot(Slot { pin, is_written: true, is_early: true, ..Slot::new(file, width) }, 0)
        });
        self.busy_until[slot] = self.time;
        Part { slot, offset: 0 }
    }

    fn new_slot(&mut self, slot: Slot, busy_until: usize) -> usize {
        self.snippet.slots.push(slot);
        self.busy_until.push(busy_until);
        self.busy_until.len() - 1
    }
}

/// An operand that is a constant or a register outside allocation.
fn fixed(operand: &Operand, ty: ValueType) -> Machine {
    let constant = |bits| Machine::constant(bits, ty).expect("selection uses only constants that can be encoded");
    let special = || NAMED[usize::from(operand.as_physical()?.0)].1.map(Machine::Special);
    operand.as_constant().map(constant).or_else(special).unwrap_or_default()
}
