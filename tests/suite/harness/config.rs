//! The ways in which the tests run the compiler.

use super::Failure;
use gpuc::{Compiler, Emit, Options, ScalarAllocator, Stress};
use gpuc_emulator::CodeObject;
use gpuc_frontend::interpreter::Launch;
use gpuc_frontend::ir::{Function, Module};
use gpuc_generator::MatrixUnit;
use gpuc_isa_amdgpu::{Features, Processor};
use std::cell::RefCell;
use std::fmt;

/// The function after each stage, with the stage's name.
type Observed = Vec<(String, Function)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub processor: &'static str,
    pub wave_size: u32,
}

impl Target {
    pub const ALL: [Self; 7] = [
        Self { processor: "gfx942", wave_size: 64 },
        Self { processor: "gfx1100", wave_size: 32 },
        Self { processor: "gfx1100", wave_size: 64 },
        Self { processor: "gfx950", wave_size: 64 },
        Self { processor: "gfx1201", wave_size: 32 },
        Self { processor: "gfx1201", wave_size: 64 },
        Self { processor: "gfx90a", wave_size: 64 },
    ];

    /// Every other listed processor, in each wave size.
    pub fn siblings() -> impl Iterator<Item = Self> {
        let names = Processor::all().iter().map(|processor| processor.name);
        let others = names.filter(|&name| Self::ALL.iter().all(|target| target.processor != name));
        let all = others.flat_map(|processor| [32, 64].map(|wave_size| Self { processor, wave_size }));
        all.filter(|target| target.wave_size == 64 || target.has(Features::WAVE32))
    }

    pub fn row(self) -> &'static Processor {
        Processor::find(self.processor).expect("the processor is listed")
    }

    pub fn has(self, features: Features) -> bool {
        self.row().has(features)
    }

    pub fn matrices(self) -> MatrixUnit {
        let target = gpuc_isa_amdgpu::Target::new(self.row())
            .with_attributes(&format!("+wavefrontsize{}", self.wave_size))
            .unwrap();
        MatrixUnit::with(|shape| gpuc_target_amdgpu::select::matrix_instruction(shape, &target).is_some())
    }

    /// Gives a launch the target's wave size and 8-bit floats.
    pub fn adapt(self, launch: &mut Launch) {
        (launch.wave_size, launch.ocp_fp8) = (self.wave_size, self.has(Features::OCP_FP8));
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} wave{}", self.processor, self.wave_size)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Config {
    pub target: Target,
    pub regalloc2: bool,
    /// So few registers that most kernels spill.
    pub few_registers: bool,
    /// How many vector and accumulation registers those few are.
    pub few_vectors: [u32; 2],
    /// Most branches count as too long for their instruction, and most edges as too far for a mask.
    pub short_branches: bool,
    pub optimizes: bool,
}

impl Config {
    pub fn new(target: Target) -> Self {
        Self {
            target,
            regalloc2: false,
            few_registers: false,
            few_vectors: [24, 0],
            short_branches: false,
            optimizes: true,
        }
    }

    /// Each target as it is, with the other scalar allocator and no optimiser, and with both limits.
    pub fn all() -> Vec<Self> {
        let variants = |plain: Self| {
            [
                plain,
                Self { regalloc2: true, optimizes: false, ..plain },
                Self { few_registers: true, short_branches: true, ..plain },
            ]
        };
        Target::ALL.map(Self::new).into_iter().flat_map(variants).collect()
    }

    pub fn for_seed(target: Target, seed: u64) -> Self {
        Self {
            target,
            regalloc2: seed.is_multiple_of(3),
            few_registers: seed.is_multiple_of(5),
            few_vectors: [24, if seed.is_multiple_of(2) { 16 } else { 0 }],
            short_branches: seed.is_multiple_of(7),
            optimizes: seed % 11 > 2,
        }
    }

    pub fn compile(&self, module: &Module) -> Result<CodeObject, Failure> {
        super::load(&self.run(module, Emit::Object, None)?)
    }

    pub fn assembly(&self, module: &Module) -> Result<Vec<u8>, Failure> {
        self.run(module, Emit::Assembly, None)
    }

    /// The kernel after each stage that rewrites the IR, as far as the compiler gets.
    pub fn stages(&self, module: &Module) -> Vec<(String, Function)> {
        self.observe(module, Emit::Object).0
    }

    /// Each function after the optimiser.
    pub fn optimized(&self, module: &Module) -> Result<Vec<Function>, Failure> {
        let (stages, result) = self.observe(module, Emit::Optimized);
        let functions: Vec<_> = stages.into_iter().filter(|stage| stage.0 == "optimize").map(|stage| stage.1).collect();
        result.inspect(|_| assert!(!functions.is_empty(), "the optimiser is observed")).map(|_| functions)
    }

    fn observe(&self, module: &Module, emit: Emit) -> (Observed, Result<Vec<u8>, Failure>) {
        thread_local!(static STAGES: RefCell<Observed> = RefCell::default());
        let note = |stage: &str, _: &Module, function: &Function| {
            STAGES.with_borrow_mut(|all| all.push((stage.into(), function.clone())));
        };
        let result = self.run(module, emit, Some(note));
        (STAGES.take(), result)
    }

    fn run(
        &self,
        module: &Module,
        emit: Emit,
        observer: Option<fn(&str, &Module, &Function)>,
    ) -> Result<Vec<u8>, Failure> {
        let stress = Stress {
            scalar_registers: self.few_registers.then_some(32),
            vector_registers: self.few_registers.then_some(self.few_vectors[0]),
            accumulation_registers: self.few_registers.then_some(self.few_vectors[1]),
            branch_range: self.short_branches.then_some(24),
            near_stops: self.short_branches.then_some(1),
            observer,
        };
        let options = Options::new()
            .processor(self.target.processor)
            .attributes(format!("+wavefrontsize{}", self.target.wave_size))
            .scalar_allocator(if self.regalloc2 { ScalarAllocator::Regalloc2 } else { ScalarAllocator::Own })
            .emit(emit)
            .optimize(self.optimizes)
            .verify(true)
            .stress(stress);
        let output = Compiler::new(options).compile(module);
        output.map(|output| output.bytes).map_err(|error| Failure::from_message("an error", &error.to_string()))
    }
}

impl fmt::Display for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let settings = [
            (self.regalloc2, "regalloc2"),
            (self.few_registers, "few registers"),
            (self.short_branches, "short branches"),
            (!self.optimizes, "-O0"),
        ];
        write!(f, "{}", self.target)?;
        settings.iter().filter(|(is_set, _)| *is_set).try_for_each(|(_, name)| write!(f, ", {name}"))
    }
}
