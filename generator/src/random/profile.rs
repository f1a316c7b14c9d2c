//! The kinds of random kernel.

use fastrand::Rng;
use gpuc_frontend::ir::{Denormals, MatrixOperation, Type};

/// What a random kernel stresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    /// Small and reducible, with nothing whose meaning LLVM leaves open.
    Small,
    /// Nested conditionals, switches and loops with many exits, and operations between lanes anywhere.
    Structured,
    /// Random graphs with cycles, inside each other and inside loops.
    Irreducible,
    /// More live values than there are registers, of either kind.
    Pressure,
    /// So many long edges that their masks outgrow the scalar registers.
    FarEdges,
    /// Many operations on many types.
    Operations,
    /// Chains of operations on one or two types, and runs of memory accesses, for the compiler's patterns to match.
    Patterns,
    /// Calls that stay calls: direct, indirect and recursive, with random signatures and stacks that grow.
    Calls,
    /// Counted and nested loops over arrays that may alias, with hints, exits and operations between lanes in them.
    Loops,
    /// Matrix operations among other code, if the seed's launch has only whole waves.
    Matrices(MatrixUnit),
    /// Likewise, loads straight into LDS with their marks and waits.
    LdsLoads,
}

/// Which matrix operations a processor has: a bit for each of [`MatrixOperation::ALL`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MatrixUnit(u128);

impl MatrixUnit {
    pub fn with(has: impl Fn(&MatrixOperation) -> bool) -> Self {
        Self(MatrixOperation::ALL.iter().enumerate().map(|(index, shape)| u128::from(has(shape)) << index).sum())
    }

    /// Each with its immediate.
    pub fn operations(self) -> impl Iterator<Item = (u64, &'static MatrixOperation)> {
        (0..).zip(MatrixOperation::ALL).filter(move |(index, _)| self.0 >> index & 1 != 0)
    }
}

#[derive(Clone)]
pub struct Settings {
    pub statements: u32,
    /// The most operations in a row.
    pub operations: u32,
    /// The chances in percent that an operation accesses memory, and that its result is observed at once.
    pub memory_share: u32,
    pub observed_share: u32,
    /// The most parameters of a block, and the most values kept for later across a statement.
    pub parameters: usize,
    pub held_values: usize,
    /// The chance in percent that a statement is a random graph, and its least and most blocks.
    pub graph_share: u32,
    pub graph_blocks: (usize, usize),
    pub irreducible: bool,
    pub uniform_share: u32,
    pub types: Vec<Type>,
    pub barriers: bool,
    /// How many families of subroutines there are, each with a signature of its own.
    pub subroutines: u32,
    /// In percent, how many subroutines are not inlined. Indirect calls, recursion and dynamic allocas grow with it.
    pub real_call_share: u32,
    pub local_memory: bool,
    pub private_memory: bool,
    pub lane_operations_anywhere: bool,
    pub array_loops: bool,
    pub matrices: Option<MatrixUnit>,
    pub lds_loads: bool,
    /// For `f32`, and for the other floats.
    pub denormals: [Denormals; 2],
    pub no_ieee_mode: bool,
    pub no_dx10_clamp: bool,
}

const COMMON_TYPES: [Type; 6] = [Type::I32, Type::I32, Type::I32, Type::I1, Type::I1, Type::I64];

const OTHER_TYPES: [Type; 22] = [
    Type::I8,
    Type::I16,
    Type::F32,
    Type::F64,
    Type::F16,
    Type::F32,
    Type::I16.vector(2),
    Type::F16.vector(2),
    Type::F32.vector(2),
    Type::I32.vector(4),
    Type::BF16,
    Type::int(5),
    Type::int(24),
    Type::int(48),
    Type::int(128),
    Type::I1.vector(4),
    Type::I8.vector(4),
    Type::I8.vector(3),
    Type::I32.vector(3),
    Type::I64.vector(2),
    Type::F16.vector(5),
    Type::F32.vector(4),
];

const FEW_TYPES: [&[Type]; 12] = [
    &[Type::I32],
    &[Type::I32, Type::I32, Type::I1],
    &[Type::I32, Type::I64],
    &[Type::I64],
    &[Type::I32, Type::I16, Type::I8],
    &[Type::I16, Type::I16.vector(2)],
    &[Type::I8.vector(4), Type::I8, Type::I32],
    &[Type::F32],
    &[Type::F32, Type::F16],
    &[Type::F64, Type::F32, Type::I32],
    &[Type::F16, Type::F16.vector(2)],
    &[Type::F32, Type::F32.vector(2)],
];

/// How many of the other types the hardware has.
const NATIVE_TYPES: usize = 10;

impl Profile {
    /// The profile of a seed in a run of all kinds. Those with large kernels are rare.
    pub fn for_seed(seed: u64) -> Self {
        match seed % 32 {
            0 => Self::Pressure,
            1 => Self::FarEdges,
            2..6 => Self::Small,
            6..11 => Self::Structured,
            11..16 => Self::Loops,
            16..23 => Self::Irreducible,
            23..28 => Self::Patterns,
            _ => Self::Operations,
        }
    }

    /// Each kernel leaves out some features, so that the others meet more often.
    pub(super) fn settings(self, random: &mut Rng) -> Settings {
        let (choices, count) =
            if self == Self::Operations { (OTHER_TYPES.len(), 5) } else { (NATIVE_TYPES, random.usize(..3)) };
        let others = (0..count).map(|_| OTHER_TYPES[random.usize(..choices)]);
        let base = Settings {
            types: COMMON_TYPES.into_iter().chain(others.flat_map(|ty| [ty; 2])).collect(),
            statements: random.u32(2..10),
            operations: random.u32(1..4),
            memory_share: 20,
            observed_share: 45,
            parameters: 4,
            held_values: 10,
            graph_share: 8,
            graph_blocks: (2, 6),
            irreducible: false,
            uniform_share: [15, 50, 50, 85][random.usize(..4)],
            barriers: random.u8(..6) == 0,
            subroutines: (random.u8(..10) == 0).into(),
            real_call_share: 0,
            local_memory: random.u8(..4) == 0,
            private_memory: random.u8(..5) == 0,
            lane_operations_anywhere: random.bool(),
            array_loops: false,
            matrices: None,
            lds_loads: false,
            denormals: [(); 2]
                .map(|()| if random.bool() { Denormals::Keep } else { Denormals::new(random.bool(), random.bool()) }),
            no_ieee_mode: random.u8(..4) == 0,
            no_dx10_clamp: random.u8(..4) == 0,
        };
        match self {
            Self::Small => Settings {
                statements: random.u32(1..6),
                subroutines: 0,
                lane_operations_anywhere: false,
                // LLVM may keep a denormal where the mode flushes it.
                denormals: [Denormals::Keep; 2],
                ..base
            },
            Self::Structured => base,
            Self::Calls => Settings {
                statements: random.u32(1..5),
                subroutines: random.u32(1..4),
                real_call_share: 75,
                held_values: if random.u8(..6) == 0 { 80 } else { base.held_values },
                graph_share: random.u32(..30),
                irreducible: true,
                ..base
            },
            Self::Loops => Settings {
                statements: random.u32(1..5),
                operations: random.u32(0..3),
                parameters: 2,
                array_loops: true,
                // The interpreter cannot run a call after preparation.
                real_call_share: 0,
                irreducible: random.u8(..4) == 0,
                private_memory: random.bool(),
                ..base
            },
            Self::Matrices(unit) => Settings { matrices: Some(unit), ..base },
            Self::LdsLoads => Settings { lds_loads: true, ..base },
            Self::Irreducible => Settings {
                statements: random.u32(1..4),
                graph_share: 65,
                graph_blocks: (2, 12),
                irreducible: true,
                ..base
            },
            Self::Pressure => Settings { parameters: 24, held_values: 220, irreducible: true, subroutines: 0, ..base },
            Self::FarEdges => Settings {
                statements: 1,
                operations: 1,
                parameters: 1,
                graph_share: 100,
                graph_blocks: (40, 200),
                irreducible: random.bool(),
                subroutines: 0,
                ..base
            },
            Self::Operations => Settings { statements: random.u32(1..3), operations: 14, ..base },
            Self::Patterns => Settings {
                types: FEW_TYPES[random.usize(..FEW_TYPES.len())].to_vec(),
                statements: 1,
                operations: 30,
                memory_share: [3, 3, 3, 70][random.usize(..4)],
                observed_share: 20,
                subroutines: 0,
                ..base
            },
        }
    }
}
