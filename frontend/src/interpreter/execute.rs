//! Runs a grid: workgroups one after another, their waves by turns, and a group of converged threads step by step.

use super::arithmetic::{self, Mode};
use super::layout::{self, Layout};
use super::memory::Memory;
use super::program::Programs;
use super::wave::{Frame, Group, Wave};
use super::word::{self, Word};
use super::{Bytes, Error, ErrorKind, Launch, Observation, Outcome, access, lanes, structure};
use crate::ir::{Attributes, Edge, FunctionId, Intrinsic, Module, Opcode, Properties, Value};

pub type Observer<'a> = Option<&'a mut dyn FnMut(Observation)>;

/// A wave gives way after so many steps, in case it is spinning on what another will write.
const TIME_SLICE: u64 = 1 << 16;
const MOST_FRAMES: usize = 256;

pub struct Machine<'a, 'o> {
    module: &'a Module,
    launch: &'a Launch,
    layout: &'a Layout,
    programs: &'a Programs<'a>,
    observer: Observer<'o>,
    memory: Memory,
    workgroup: [u32; 3],
    steps: u64,
    /// The words of frames that have ended.
    spare_words: Vec<Vec<Word>>,
    result: Vec<Word>,
    image: Bytes,
}

impl<'a, 'o> Machine<'a, 'o> {
    pub fn new(
        module: &'a Module,
        launch: &'a Launch,
        layout: &'a Layout,
        programs: &'a Programs<'a>,
        memory: Memory,
        observer: Observer<'o>,
    ) -> Self {
        let (workgroup, steps, spare_words, result, image) = Default::default();
        Self { module, launch, layout, programs, observer, memory, workgroup, steps, spare_words, result, image }
    }

    pub fn run_grid(&mut self) -> Result<(), Error> {
        let [width, height, depth] = self.launch.grid;
        for z in 0..depth {
            for y in 0..height {
                for x in 0..width {
                    self.workgroup = [x, y, z];
                    self.run_workgroup()?;
                }
            }
        }
        Ok(())
    }

    pub fn into_outcome(mut self) -> Outcome {
        let buffers = (0..self.launch.arguments.len()).map(|index| self.memory.take(layout::buffer(index))).collect();
        let mapped = self.launch.mapped.iter().map(|(start, _)| self.memory.take(*start)).collect();
        Outcome { buffers, mapped, steps: self.steps }
    }

    /// A barrier opens when every wave has reached one or has ended.
    fn run_workgroup(&mut self) -> Result<(), Error> {
        let threads = self.launch.threads() as usize;
        self.memory.lds.reset(self.layout.lds as usize);
        self.memory.private.resize(threads, Bytes::default());
        self.memory.private.iter_mut().for_each(|stack| stack.resize(0));
        let mut waves = Vec::new();
        for first_thread in (0..threads).step_by(self.launch.wave_size as usize) {
            let mut wave = self.start_wave(first_thread);
            self.run_wave(&mut wave)?;
            waves.push(wave);
        }
        loop {
            waves.retain(|wave| !wave.frames.is_empty());
            if waves.is_empty() {
                return Ok(());
            }
            if waves.iter().all(|wave| wave.at_barrier) {
                waves.iter_mut().for_each(|wave| wave.at_barrier = false);
            }
            waves.iter_mut().try_for_each(|wave| self.run_wave(wave))?;
        }
    }

    fn start_wave(&mut self, first_thread: usize) -> Wave<'a> {
        let threads = (self.launch.threads() - first_thread as u32).min(self.launch.wave_size);
        let program = self.programs.kernel();
        let mut frame = Frame::new(program, Group(word::ones(threads)), self.spare_words.pop().unwrap_or_default());
        let kernel = program.function;
        for (index, &parameter) in kernel.parameters(kernel.entry()).iter().enumerate() {
            let (offset, bytes) = &self.layout.arguments[index];
            self.result.clear();
            if kernel.arguments[index].by_reference.is_some() {
                self.result.push(Word::new(layout::KERNARG + *offset as u64));
            } else {
                let image = Bytes::defined(bytes.clone());
                word::unpack(&self.module.aggregates, kernel[parameter].ty, &image, 0, &mut self.result);
            }
            frame.group.for_each(|lane| frame.set(parameter, lane, &self.result));
        }
        let Attributes { f32_denormals, other_denormals, .. } = kernel.attributes;
        let mode = Mode {
            f32_denormals,
            other_denormals,
            saturates: false,
            approximation: self.launch.approximation,
            ocp_fp8: self.launch.ocp_fp8,
        };
        Wave { first_thread, frames: vec![frame], at_barrier: false, mode }
    }

    fn run_wave(&mut self, wave: &mut Wave<'a>) -> Result<(), Error> {
        let pause = self.steps + TIME_SLICE;
        while let Some(frame) = wave.frames.last_mut().filter(|_| !wave.at_barrier && self.steps < pause) {
            let function = frame.program.function;
            let instruction = function.instructions(frame.block)[frame.next];
            frame.next += 1;
            if self.observer.is_some() {
                self.observe_before(wave, instruction);
            }
            self.step(wave, instruction).map_err(|kind| Error::new(kind, function, Some(instruction)))?;
        }
        Ok(())
    }

    /// Reports what the group has just defined, and what it is about to use.
    fn observe_before(&mut self, wave: &Wave, instruction: Value) {
        let (Some(observer), [frame]) = (&mut self.observer, &wave.frames[..]) else { return };
        let (function, block) = (frame.program.function, frame.block);
        let mut report = |values: &[Value], is_use| {
            for &value in values.iter().filter(|&&value| frame.program.slots[value].length > 0) {
                observer(Observation { block, value, is_use, agrees: frame.agrees(value) });
            }
        };
        match frame.next {
            1 => report(function.parameters(block), false),
            next => report(&function.instructions(block)[next - 2..next - 1], false),
        }
        report(function.operands(instruction), true);
        if function[instruction].is(Properties::TERMINATOR) {
            function.outgoing_edges(block).iter().for_each(|&edge| report(function.edge_arguments(edge), true));
        }
    }

    fn step(&mut self, wave: &mut Wave<'a>, instruction: Value) -> Result<(), ErrorKind> {
        self.steps += 1;
        if self.steps > self.launch.step_limit {
            return Err(ErrorKind::StepLimit);
        }
        let mode = wave.mode;
        let frame = wave.frames.last_mut().expect("a running wave has a frame");
        let function = frame.program.function;
        let node = &function[instruction];
        match node.opcode {
            Opcode::Jump | Opcode::Branch | Opcode::Switch => self.follow_edges(frame, instruction)?,
            Opcode::Return => self.leave(wave, instruction),
            Opcode::Call => {
                let group = frame.group;
                self.call(wave, instruction, node.callee(), group)?;
            }
            Opcode::CallIndirect => self.call_indirectly(wave, instruction)?,
            Opcode::Intrinsic(intrinsic) if intrinsic.is_of_calling_convention() => {
                return Err(ErrorKind::Unsupported("a call that has been given its registers"));
            }
            Opcode::Intrinsic(
                Intrinsic::SetInactive | Intrinsic::WholeWave | Intrinsic::WholeWaveStart | Intrinsic::WholeWaveInput,
            ) => {
                return Err(ErrorKind::Unsupported("whole-wave mode"));
            }
            Opcode::Assembly
            | Opcode::Intrinsic(Intrinsic::AssemblyCompute | Intrinsic::AssemblyEffect | Intrinsic::AssemblyAccess) => {
                return Err(ErrorKind::Unsupported("inline assembly"));
            }
            Opcode::Alloca | Opcode::DynamicAlloca | Opcode::StackSave | Opcode::StackRestore => {
                self.access(frame, instruction, wave.first_thread, mode)?;
            }
            Opcode::Unreachable => return Err(ErrorKind::Unreachable),
            Opcode::Intrinsic(Intrinsic::InvalidateScalarCache | Intrinsic::WriteBackScalarCache) => {}
            // A load into LDS is complete at once.
            Opcode::Intrinsic(Intrinsic::WaitAsyncMark | Intrinsic::WaitLdsLoads) => {}
            Opcode::Intrinsic(Intrinsic::SetHalt) if function[function.operands(instruction)[0]].immediate == 0 => {}
            Opcode::Trap | Opcode::Intrinsic(Intrinsic::SetHalt) => return Err(ErrorKind::Trap),
            Opcode::Assume => {
                for lane in frame.group {
                    if frame.scalar(function.operands(instruction)[0], lane).used_as("an assumption")? == 0 {
                        return Err(ErrorKind::FalseAssumption);
                    }
                }
            }
            Opcode::Intrinsic(Intrinsic::EndProgram) => wave.frames.clear(),
            Opcode::Intrinsic(Intrinsic::Barrier) => wave.at_barrier = true,
            Opcode::Intrinsic(Intrinsic::SetReg) => {
                let operand = |index: usize| frame.scalar(function.operands(instruction)[index], frame.group.first());
                wave.mode.set(operand(0).bits, operand(1).used_as("a register's new value")?)?;
            }
            Opcode::Intrinsic(intrinsic) if self.query(intrinsic, 0).is_some() => {
                for lane in frame.group {
                    let answer = self.query(intrinsic, wave.first_thread + lane);
                    frame.set(instruction, lane, answer.map(|word| word.cut(node.ty.bits())).as_slice());
                }
            }
            _ if node.is(Properties::READS | Properties::WRITES) => {
                self.access(frame, instruction, wave.first_thread, mode)?;
            }
            // Waits, hints and the like change only the timing.
            _ if frame.program.slots[instruction].length == 0 => {}
            _ if node.is(Properties::CONVERGENT | Properties::DIVERGENT) => {
                lanes::run(&self.module.aggregates, frame, instruction, self.launch.wave_size as usize, mode)?;
            }
            opcode if structure::handles(opcode) => self.rearrange(frame, instruction),
            _ => arithmetic::run(&self.module.aggregates, frame, instruction, mode, &mut self.result)?,
        }
        Ok(())
    }

    fn access(
        &mut self,
        frame: &mut Frame,
        instruction: Value,
        first_thread: usize,
        mode: Mode,
    ) -> Result<(), ErrorKind> {
        let (aggregates, memory, image) = (&self.module.aggregates, &mut self.memory, &mut self.image);
        for lane in frame.group {
            self.result.clear();
            let thread = first_thread + lane;
            let mut accessor = access::Accessor { aggregates, memory, image, frame, lane, thread, mode };
            accessor.run(instruction, &mut self.result)?;
            frame.set(instruction, lane, &self.result);
        }
        Ok(())
    }

    fn rearrange(&mut self, frame: &mut Frame, instruction: Value) {
        for lane in frame.group {
            self.result.clear();
            structure::run(&self.module.aggregates, frame, instruction, lane, &mut self.image, &mut self.result);
            frame.set(instruction, lane, &self.result);
        }
    }

    /// The value of an intrinsic that asks about the launch.
    fn query(&self, intrinsic: Intrinsic, thread: usize) -> Option<Word> {
        let (thread, [width, height, _]) = (thread as u32, self.launch.block);
        Some(Word::new(match intrinsic {
            Intrinsic::WorkitemIdX => (thread % width).into(),
            Intrinsic::WorkitemIdY => (thread / width % height).into(),
            Intrinsic::WorkitemIdZ => (thread / width / height).into(),
            Intrinsic::WorkgroupIdX => self.workgroup[0].into(),
            Intrinsic::WorkgroupIdY => self.workgroup[1].into(),
            Intrinsic::WorkgroupIdZ => self.workgroup[2].into(),
            Intrinsic::WaveId => (thread / self.launch.wave_size).into(),
            Intrinsic::DispatchPtr => layout::DISPATCH_PACKET,
            Intrinsic::QueuePtr => layout::QUEUE,
            Intrinsic::KernargSegmentPtr => layout::KERNARG,
            Intrinsic::ImplicitargPtr => layout::KERNARG + self.layout.hidden_arguments as u64,
            Intrinsic::WavefrontSize => self.launch.wave_size.into(),
            Intrinsic::GroupStaticSize => self.layout.static_lds,
            Intrinsic::SharedAperture => layout::SHARED_APERTURE,
            Intrinsic::PrivateAperture => layout::PRIVATE_APERTURE,
            Intrinsic::DispatchId
            | Intrinsic::GetReg
            | Intrinsic::GetPc
            | Intrinsic::MemTime
            | Intrinsic::MemRealTime => {
                return Some(Word::UNDEFINED);
            }
            _ => return None,
        }))
    }

    fn follow_edges(&mut self, frame: &mut Frame, terminator: Value) -> Result<(), ErrorKind> {
        let function = frame.program.function;
        for lane in frame.group {
            let edge = chosen_edge(frame, terminator, lane)?;
            let target = function.edge_target(edge);
            // All arguments are read before any parameter is written.
            self.result.clear();
            for &argument in function.edge_arguments(edge) {
                self.result.extend_from_slice(frame.get(argument, lane));
            }
            let mut words = &self.result[..];
            for &parameter in function.parameters(target) {
                let (own, rest) = words.split_at(frame.program.slots[parameter].length);
                frame.set(parameter, lane, own);
                words = rest;
            }
            frame.send(lane, target);
        }
        frame.resume_next();
        Ok(())
    }

    /// The threads that have the first one's callee call it together. The instruction then runs again for the others.
    fn call_indirectly(&mut self, wave: &mut Wave<'a>, call: Value) -> Result<(), ErrorKind> {
        let frame = wave.frames.last_mut().expect("a running wave has a frame");
        let left = if frame.uncalled.0 == 0 { frame.group } else { frame.uncalled };
        let pointer = *frame.program.function.operands(call).last().expect("an indirect call has an address");
        let address = frame.scalar(pointer, left.first());
        let group = left.filter(|&lane| frame.scalar(pointer, lane) == address).fold(0, |all, lane| all | 1 << lane);
        frame.uncalled = Group(left.0 & !group);
        let signature = |id: FunctionId| {
            let function = &self.module.functions[id];
            function.arguments.iter().map(|argument| argument.ty).chain([function.result])
        };
        let callee = self.layout.functions.get(&address.used_as("the address of a callee")?);
        let callee = callee.filter(|&&id| signature(id).eq(signature(frame.program.function[call].callee())));
        self.call(
            wave,
            call,
            *callee.ok_or(ErrorKind::Unsupported("a call to what is no such function"))?,
            Group(group),
        )
    }

    fn call(&mut self, wave: &mut Wave<'a>, call: Value, callee: FunctionId, group: Group) -> Result<(), ErrorKind> {
        if wave.frames.len() == MOST_FRAMES {
            return Err(ErrorKind::Unsupported("so deep a recursion"));
        }
        let caller = wave.frames.last().expect("a running wave has a frame");
        let function = caller.program.function;
        let program = self.programs.callee(callee);
        let program = program.ok_or(ErrorKind::Unsupported("a call to a function with no body"))?;
        let mut frame = Frame::new(program, group, self.spare_words.pop().unwrap_or_default());
        frame.stack_sizes = vec![0; self.launch.wave_size as usize];
        let parameters = program.function.parameters(program.function.entry());
        for lane in group {
            let (aggregates, thread) = (&self.module.aggregates, wave.first_thread + lane);
            frame.stack_sizes[lane] = self.memory.private[thread].bits.len();
            let (memory, image, mode) = (&mut self.memory, &mut self.image, Mode::default());
            let mut accessor = access::Accessor { aggregates, memory, image, frame: caller, lane, thread, mode };
            for (index, &argument) in function.operands(call)[..parameters.len()].iter().enumerate() {
                let declared = &program.function.arguments[index];
                match declared.by_value {
                    Some(ty) => frame.set(parameters[index], lane, &[accessor.copy_to_stack(argument, ty, declared)?]),
                    None => frame.set(parameters[index], lane, caller.get(argument, lane)),
                }
            }
        }
        wave.frames.push(frame);
        Ok(())
    }

    /// The callers go on together when the last of them has returned.
    fn leave(&mut self, wave: &mut Wave<'a>, terminator: Value) {
        let (frame, callers) = wave.frames.split_last_mut().expect("a running wave has a frame");
        if let Some(caller) = callers.last_mut() {
            let call = caller.program.function.instructions(caller.block)[caller.next - 1];
            for lane in frame.group {
                self.memory.private[wave.first_thread + lane].resize(frame.stack_sizes[lane]);
                if let Some(&result) = frame.program.function.operands(terminator).first() {
                    caller.set(call, lane, frame.get(result, lane));
                }
            }
        }
        if !frame.resume_next() {
            self.spare_words.extend(wave.frames.pop().map(|frame| frame.words));
            // An indirect call runs again for the threads that have another callee.
            if let Some(caller) = wave.frames.last_mut().filter(|caller| caller.uncalled.0 != 0) {
                caller.next -= 1;
            }
        }
    }
}

fn chosen_edge(frame: &Frame, terminator: Value, lane: usize) -> Result<Edge, ErrorKind> {
    let function = frame.program.function;
    let edges = function.outgoing_edges(frame.block);
    let Some((&selector, cases)) = function.operands(terminator).split_first() else { return Ok(edges[0]) };
    let words = frame.get(selector, lane);
    words.iter().try_for_each(|word| word.used_as("the condition of a branch").map(drop))?;
    Ok(match function[terminator].opcode {
        Opcode::Branch => edges[usize::from(words[0].bits == 0)],
        _ => edges[cases.iter().position(|&case| frame.get(case, lane) == words).map_or(0, |case| case + 1)],
    })
}
