//! Removes the instructions and parameters that no effect depends on, dead cycles included.
//!
//! A physical register is read in the block that writes it, unless the writer has effects.

use cranelift_entity::EntityRef;
use gpuc_buffers::{Buffer, Lists, Table};

use crate::data::Contents;
use crate::{Function, Operand, Properties, Value};

/// Removes dead instructions, parameters and arguments.
pub fn remove_dead_code(function: &mut Function) {
    let Marks { values, instructions, .. } = Marks::compute(function);
    function.instructions.retain(|index, _| instructions[index]);
    for graph in &mut function.graphs {
        graph.parameters.retain(|_, parameter| values[parameter]);
        graph.arguments.retain(|_, (parameter, _)| values[parameter]);
    }
    function.scalar_thread_arguments.retain(|_, (parameter, _)| values[parameter]);
}

/// What an instruction or a parameter needs.
#[derive(Clone, Copy)]
enum Need {
    Instruction(u32),
    Parameter(Value),
}

const NONE: u32 = u32::MAX;

struct Marks<'a> {
    function: &'a Function,
    values: Table<Value, bool>,
    instructions: Buffer<bool>,
    /// The instruction that defines each value.
    definers: Table<Value, Option<u32>>,
    /// Each instruction that reads a physical register, in order, with the one that wrote it.
    writers: Buffer<(u32, u32)>,
    pending: Buffer<Need>,
}

impl<'a> Marks<'a> {
    fn compute(function: &'a Function) -> Self {
        let mut marks = Self {
            function,
            values: Table::sized(function.value_count()),
            instructions: Buffer::filled(false, function.instruction_count()),
            definers: Table::sized(function.value_count()),
            writers: Buffer::new(),
            pending: Buffer::with_capacity(function.instruction_count() / 2),
        };
        marks.link();
        marks.propagate();
        marks
    }

    fn link(&mut self) {
        let function = self.function;
        // For each physical register.
        let mut last_writers = [NONE; 1 << u8::BITS];
        for (index, instruction) in (0..).zip(function.instructions.items()) {
            function.defined_values(instruction).iter().for_each(|value| self.definers[*value] = Some(index));
            if instruction.contents.contains(Contents::PHYSICAL) {
                let read = function.uses(instruction).iter().filter_map(Operand::as_physical);
                let writers = read.map(|register| last_writers[register.index()]).filter(|&writer| writer != NONE);
                self.writers.extend(writers.map(|writer| (index, writer)));
                let written = function.definitions(instruction).iter().filter_map(Operand::as_physical);
                written.for_each(|register| last_writers[register.index()] = index);
            }
            if instruction.has(Properties::KEPT | Properties::DIRECTIVE) {
                self.keep(index);
            }
        }
    }

    fn propagate(&mut self) {
        let function = self.function;
        let arguments = function.graphs.iter().flat_map(|graph| graph.arguments.items());
        let arguments = arguments.filter_map(|&(parameter, argument)| Some((parameter.index(), argument.value()?)));
        let arguments = Lists::group(function.value_count(), arguments);
        while let Some(need) = self.pending.pop() {
            match need {
                Need::Parameter(parameter) => arguments[parameter.index()].iter().for_each(|&value| self.mark(value)),
                Need::Instruction(index) => {
                    let instruction = &function.instructions.items()[index as usize];
                    function.used_values(instruction).iter().for_each(|&value| self.mark(value));
                    if instruction.contents.contains(Contents::PHYSICAL) {
                        self.keep_writers(index);
                    }
                }
            }
        }
    }

    fn keep_writers(&mut self, reader: u32) {
        let mut place = self.writers.partition_point(|&(other, _)| other < reader);
        while let Some(&(_, writer)) = self.writers.get(place).filter(|&&(other, _)| other == reader) {
            self.keep(writer);
            place += 1;
        }
    }

    fn keep(&mut self, index: u32) {
        if !std::mem::replace(&mut self.instructions[index as usize], true) {
            self.pending.push(Need::Instruction(index));
        }
    }

    fn mark(&mut self, value: Value) {
        if !std::mem::replace(&mut self.values[value], true) {
            match self.definers[value] {
                None => self.pending.push(Need::Parameter(value)),
                Some(index) => self.keep(index),
            }
        }
    }
}
