//! Random kernels that always end, have no race and no undefined behaviour, and define every bit that they store.
//!
//! A kernel is written front to back. Each thread keeps a hash of what it has computed and of where it has been, and
//! stores it when it returns, so a wrong value or a wrong path shows in memory. The values in scope are those whose
//! definitions dominate the current point, which is how values come to be used after their cycles.

mod calls;
mod control;
mod fast_math;
mod graphs;
mod labels;
mod lanes;
mod lds_loads;
mod loops;
mod matrices;
mod memory;
mod operations;
mod profile;
mod values;

pub use matrices::{matrix_type, sparse_index_type};
pub use profile::{MatrixUnit, Profile};

use crate::Case;
use crate::emitter::{Emitter, GLOBAL};
use calls::Family;
use fastrand::Rng;
use gpuc_frontend::interpreter::{Argument, Launch};
use gpuc_frontend::ir::{FunctionKind, Intrinsic, Module, Opcode, Type, Value};
use labels::{Label, Target};
use memory::Memory;
use profile::Settings;
use values::{Entry, Spread};

/// The threads' own memory, read-only input, counters for atomics, then scalars.
const ARGUMENTS: [Type; 6] = [GLOBAL, GLOBAL, GLOBAL, Type::I32, Type::I16, Type::I64];
const RECORDS: usize = 0;
const INPUT: usize = 1;
const COUNTERS: usize = 2;
/// In a kernel it is below 8, so it can serve as a trip count.
const FIRST_SCALAR: usize = 3;

/// Shapes of workgroups, most of them with a wave that is partly filled.
const BLOCKS: [[u32; 3]; 12] = [
    [64, 1, 1],
    [64, 1, 1],
    [32, 1, 1],
    [1, 1, 1],
    [7, 1, 1],
    [13, 1, 1],
    [33, 1, 1],
    [65, 1, 1],
    [100, 1, 1],
    [5, 3, 2],
    [33, 2, 1],
    [8, 8, 1],
];

/// The same arguments always give the same case. Its names hold the seed, so that cases can share a module.
pub fn generate(seed: u64, profile: Profile, wave_size: u32) -> Case {
    let mut random = Rng::with_seed(seed);
    let settings = profile.settings(&mut random);
    let launch = launch(seed, wave_size);
    let mut module = Module::default();
    let mut callees = Vec::new();
    for number in 0..settings.subroutines {
        let (statements, lane_operations_anywhere) = (random.u32(..4), false);
        let settings = Settings { statements, lane_operations_anywhere, ..settings.clone() };
        let mut family = Family::new(&settings.types, &mut random);
        for member in 0..random.u8(1..3) {
            let code = family.start_member(format!("f{seed}.{number}.{member}"));
            let id = Generator::new(code, &mut module, &launch, &settings, random.fork(), &callees).subroutine(&family);
            family.members.push(id);
        }
        callees.push(family);
    }
    let code = Emitter::new(format!("k{seed}"), FunctionKind::Kernel, &ARGUMENTS);
    Generator::new(code, &mut module, &launch, &settings, random, &callees).kernel();
    Case { module, launch }
}

/// The launch of the kernels of a seed.
pub fn launch(seed: u64, wave_size: u32) -> Launch {
    let mut random = Rng::with_seed(!seed);
    let block = BLOCKS[random.usize(..BLOCKS.len())];
    let groups = if random.u8(..6) == 0 { 2 } else { 1 };
    let threads = groups * block.iter().product::<u32>();
    let small = u64::from(random.u8(..8)).to_le_bytes();
    let mut bytes = |count: u32| (0..count).map(|_| random.u8(..)).collect();
    let buffers = [threads * memory::RECORD_SIZE, memory::WHOLE_INPUT_SIZE, memory::COUNTERS_SIZE];
    let mut arguments = Vec::from(buffers.map(|size| Argument::Buffer(bytes(size))));
    arguments.extend([small[..4].into(), bytes(2), bytes(8)].map(Argument::Bytes));
    let mut launch = Launch::new([groups, 1, 1], block, arguments);
    launch.wave_size = wave_size;
    launch
}

struct Generator<'a> {
    code: Emitter,
    module: &'a mut Module,
    launch: &'a Launch,
    settings: &'a Settings,
    random: Rng,
    callees: &'a [Family],
    calls_left: u32,
    /// On the part of the stack that grows at run time, for as long as the function runs.
    stack_cell: Option<Value>,
    /// The thread's index in its workgroup.
    thread: Value,
    memory: Memory,
    hash: Value,
    scope: Vec<Entry>,
    labels: Vec<Label>,
    /// Where the constructs that enclose this point let control go.
    escapes: Vec<Target>,
    /// Of the loops over arrays that enclose this point.
    counters: Vec<loops::Counter>,
    /// How many statements may still be started.
    budget: u32,
    /// How many constructs, and how many cycles, enclose this point.
    depth: u32,
    cycle_depth: u32,
    /// No barrier is still to come.
    may_return: bool,
    /// In percent. It varies by construct, so that some have no divergence at all.
    uniform_share: u32,
}

impl<'a> Generator<'a> {
    fn new(
        mut code: Emitter,
        module: &'a mut Module,
        launch: &'a Launch,
        settings: &'a Settings,
        random: Rng,
        callees: &'a [Family],
    ) -> Self {
        let attributes = &mut code.function.attributes;
        [attributes.f32_denormals, attributes.other_denormals] = settings.denormals;
        (attributes.no_ieee_mode, attributes.no_dx10_clamp) = (settings.no_ieee_mode, settings.no_dx10_clamp);
        let mut thread = code.intrinsic(Intrinsic::WorkitemIdX, Type::I32, &[]);
        let mut scope = vec![Entry::new(thread, Spread::Divergent)];
        for (axis, intrinsic) in [(1, Intrinsic::WorkitemIdY), (2, Intrinsic::WorkitemIdZ)] {
            if launch.block[axis] > 1 {
                let id = code.intrinsic(intrinsic, Type::I32, &[]);
                let before = code.apply_constant(Opcode::Mul, id, launch.block[..axis].iter().product::<u32>().into());
                thread = code.apply(Opcode::Add, &[thread, before]);
                scope.push(Entry::new(id, Spread::Divergent));
            }
        }
        scope.extend((FIRST_SCALAR..ARGUMENTS.len()).map(|index| Entry::new(code.argument(index), Spread::Uniform)));
        let memory = Memory::new(&mut code, module, launch, settings, thread);
        let (labels, escapes, counters, depth, cycle_depth, may_return) = Default::default();
        let (hash, budget, uniform_share) = (thread, settings.statements, settings.uniform_share);
        let calls_left = if callees.is_empty() {
            0
        } else if code.function.kind == FunctionKind::Kernel {
            6
        } else {
            2
        };
        let mut generator = Self {
            code,
            module,
            launch,
            settings,
            random,
            callees,
            calls_left,
            stack_cell: None,
            thread,
            memory,
            hash,
            scope,
            labels,
            escapes,
            counters,
            budget,
            depth,
            cycle_depth,
            may_return,
            uniform_share,
        };
        generator.start_memory();
        generator
    }

    fn kernel(mut self) {
        if let Some(unit) = self.settings.matrices.filter(|_| self.threads().is_multiple_of(self.launch.wave_size)) {
            for _ in 0..self.random.u8(1..4) {
                self.matrix_products(unit);
                if self.budget > 2 && self.random.bool() {
                    self.statement();
                }
            }
        }
        if self.settings.lds_loads && self.threads().is_multiple_of(self.launch.wave_size) {
            self.lds_pipeline();
        }
        if self.settings.barriers {
            let for_the_rest = self.budget / 2;
            self.budget -= for_the_rest;
            self.phases();
            self.budget = for_the_rest;
        }
        self.body();
        let (block, threads) = (self.launch.block, self.threads());
        let attributes = &mut self.code.function.attributes;
        match self.random.u8(..8) {
            0 | 1 => attributes.required_workgroup_size = Some(block),
            2 | 3 => attributes.flat_workgroup_size = Some((1, threads.next_multiple_of(64))),
            4 => attributes.flat_workgroup_size = Some((threads, threads)),
            5 => attributes.flat_workgroup_size = Some((self.random.u32(1..=threads), self.random.u32(threads..=1024))),
            _ => {}
        }
        attributes.uniform_workgroup_size = self.random.bool();
        if self.random.u8(..4) == 0 {
            let least = self.random.u32(1..=8);
            attributes.waves_per_unit = Some((least, self.random.u32(least..=8)));
        }
        self.module.functions.push(self.code.function);
    }

    fn body(&mut self) {
        self.may_return = true;
        self.stack_cell = self.chance(self.settings.real_call_share / 5).then(|| self.grow_stack());
        while self.budget > 0 {
            self.statement();
        }
        self.straight_line();
        if self.calls_left > 0 && self.random.bool() {
            self.call();
        }
        self.observe_array();
        self.leave();
    }

    fn leave(&mut self) {
        self.observe_some();
        self.stack_cell.into_iter().for_each(|cell| self.observe_cell(cell));
        if self.code.function.kind == FunctionKind::Subroutine {
            return self.return_results();
        }
        self.store_hash();
        self.code.terminate(Opcode::Return, &[], &[]);
    }

    fn threads(&self) -> u32 {
        self.launch.block.iter().product()
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }
}
