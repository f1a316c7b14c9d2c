//! Removes the instructions and parameters that no effect depends on, dead cycles included.
//!
//! A physical register is read in the block that writes it, unless the writer has effects.

use cranelift_entity::EntityRef;
use gpuc_buffers::{Buffer, Lists};

use crate::data::Contents;
use crate::{Function, Operand, Properties, Value};

/// Removes dead instructions, parameters and arguments.
pub fn remove_dead_code(function: &mut Function) {
    let Marks { values, instructions, .. } = Marks::compute(function);
    let is_live = |parameter: Value| values[parameter.index()] == LIVE;
    function.instructions.retain(|index, _| instructions[index] == LIVE);
    for graph in &mut function.graphs {
        graph.parameters.retain(|_, parameter| is_live(parameter));
        graph.arguments.retain(|_, (parameter, _)| is_live(parameter));
    }
    function.scalar_thread_arguments.retain(|_, (parameter, _)| is_live(parameter));
}

/// What is live, and whose needs have not been followed yet.
#[derive(Clone, Copy)]
enum Need {
    /// With the place of its first writer.
    Instruction(u32, u32),
    Parameter(Value),
}

const NONE: u32 = u32::MAX;
const LIVE: u32 = u32::MAX - 1;

struct Marks<'a> {
    function: &'a Function,
    /// For each value, the instruction that defines it, until the value is `LIVE`.
    values: Buffer<u32>,
    /// For each instruction, where its `writers` start, until it is `LIVE`.
    instructions: Buffer<u32>,
    /// Each instruction that reads a physical register, in order, with the one that wrote it.
    writers: Buffer<(u32, u32)>,
    pending: Buffer<Need>,
}

impl<'a> Marks<'a> {
    fn compute(function: &'a Function) -> Self {
        let mut marks = Self {
            function,
            values: Buffer::filled(NONE, function.value_count()),
            instructions: Buffer::filled(NONE, function.instruction_count()),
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
            function.defined_values(instruction).iter().for_each(|value| self.values[value.index()] = index);
            if instruction.contents.contains(Contents::PHYSICAL) {
                self.instructions[index as usize] = self.writers.len() as u32;
                let read = function.uses(instruction).iter().filter_map(Operand::as_physical);
                let writers = read.map(|register| last_writers[register.index()]).filter(|&writer| writer != NONE);
                writers.for_each(|writer| self.writers.push((index, writer)));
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
                Need::Instruction(index, mut place) => {
                    let instruction = &function.instructions.items()[index as usize];
                    function.used_values(instruction).iter().for_each(|&value| self.mark(value));
                    while let Some(&(_, writer)) = self.writers.get(place as usize).filter(|it| it.0 == index) {
                        self.keep(writer);
                        place += 1;
                    }
                }
            }
        }
    }

    #[inline]
    fn keep(&mut self, index: u32) {
        match std::mem::replace(&mut self.instructions[index as usize], LIVE) {
            LIVE => {}
            place => self.pending.push(Need::Instruction(index, place)),
        }
    }

    #[inline]
    fn mark(&mut self, value: Value) {
        match std::mem::replace(&mut self.values[value.index()], LIVE) {
            LIVE => {}
            NONE => self.pending.push(Need::Parameter(value)),
            index => self.keep(index),
        }
    }
}
