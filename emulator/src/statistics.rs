//! What a launch cost.

use std::fmt;

/// The unit that runs an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InstructionKind {
    Scalar,
    Vector,
    Matrix,
    ScalarMemory,
    VectorMemory,
    Lds,
    Branch,
    /// Waits and no-ops.
    Wait,
    /// Barriers, the end of the program and the like.
    Control,
}

impl InstructionKind {
    pub const ALL: &[Self] = &[
        Self::Scalar,
        Self::Vector,
        Self::Matrix,
        Self::ScalarMemory,
        Self::VectorMemory,
        Self::Lds,
        Self::Branch,
        Self::Wait,
        Self::Control,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Scalar => "scalar",
            Self::Vector => "vector",
            Self::Matrix => "matrix",
            Self::ScalarMemory => "scalar memory",
            Self::VectorMemory => "vector memory",
            Self::Lds => "LDS",
            Self::Branch => "branch",
            Self::Wait => "wait",
            Self::Control => "control",
        }
    }
}

/// Counts over all waves of a launch. `s_delay_alu` is left out, and a dual-issue pair counts as two.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    pub(crate) executed: [u64; InstructionKind::ALL.len()],
    pub(crate) active_lanes: u64,
    pub(crate) offered_lanes: u64,
    pub(crate) cycles: u64,
    pub(crate) stall_cycles: u64,
    pub(crate) waves: u64,
}

impl Statistics {
    pub fn instructions(&self) -> u64 {
        self.executed.iter().sum()
    }

    pub fn instructions_of(&self, kind: InstructionKind) -> u64 {
        self.executed[kind as usize]
    }

    /// The share of lanes that were active, from 0 to 1, over the instructions that work on lanes.
    pub fn lane_occupancy(&self) -> f64 {
        if self.offered_lanes == 0 { 1.0 } else { self.active_lanes as f64 / self.offered_lanes as f64 }
    }

    /// An estimate of the cycles that the workgroups take, one after another on one compute unit.
    pub fn cycles(&self) -> u64 {
        self.cycles
    }

    /// An estimate of the cycles in which a SIMD had waves, but issued nothing and computed nothing.
    pub fn stall_cycles(&self) -> u64 {
        self.stall_cycles
    }

    pub fn waves(&self) -> u64 {
        self.waves
    }
}

impl fmt::Display for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "waves            {:>12}", self.waves)?;
        writeln!(f, "instructions     {:>12}", self.instructions())?;
        for &kind in InstructionKind::ALL {
            writeln!(f, "  {:<15}{:>12}", kind.name(), self.instructions_of(kind))?;
        }
        writeln!(f, "lanes active     {:>11.1}%", 100.0 * self.lane_occupancy())?;
        writeln!(f, "cycles           {:>12}", self.cycles)?;
        write!(f, "stall cycles     {:>12}", self.stall_cycles)
    }
}
