//! Why an object was refused or a run stopped.

use std::fmt;

/// What loading or running gives in place of a result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The bytes are not a code object that can be run.
    Object(String),
    /// The launch does not fit the kernel.
    Launch(String),
    /// The kernel broke a rule while it ran.
    Fault(Box<Fault>),
}

/// A rule that a running kernel broke, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    pub kind: FaultKind,
    /// What happened, with the register or address concerned.
    pub detail: String,
    pub kernel: String,
    /// The instruction's address, as `llvm-objdump -d` prints it.
    pub address: u64,
    /// The instruction's assembly text.
    pub instruction: String,
    /// Its file, line and column, such as `kernel.c:13:12`, if the object has a table of lines.
    pub source: Option<String>,
    pub workgroup: [u32; 3],
    /// The wave's position in its workgroup.
    pub wave: u32,
    /// The first lane at fault, unless the whole wave is.
    pub lane: Option<u32>,
    /// Until the fault stopped the kernel. It has the message of an `assert`.
    pub printed: crate::Printed,
}

/// The rules that the emulator enforces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// A register was used while a load into it may be in flight.
    InFlight,
    /// An instruction came too soon after one that it depends on.
    Hazard,
    /// An undefined value reached memory, an address or a branch.
    Undefined,
    /// Two waves accessed the same memory with nothing to order them, and one wrote it.
    Race,
    /// A scalar load read bytes that a vector store has written.
    StaleScalarLoad,
    /// An access fell outside a buffer, LDS or scratch, or wrote read-only memory.
    OutOfBounds,
    /// An access lacks the alignment that its instruction needs.
    Misaligned,
    /// A register is beyond the count that the descriptor declares.
    UndeclaredRegister,
    /// A barrier cannot complete.
    Barrier,
    /// The launch ran more instructions than its limit.
    StepLimit,
    /// The kernel ran `s_trap` or halted.
    Trap,
    /// The bytes are no valid instruction, or control left the code.
    IllegalInstruction,
    /// The instruction is valid, but the emulator does not implement it.
    Unsupported,
}

/// A fault whose place is not yet filled in.
#[derive(Clone, Debug)]
pub(crate) struct Trouble {
    pub kind: FaultKind,
    pub detail: String,
    pub lane: Option<u32>,
}

pub(crate) type Checked<T = ()> = Result<T, Box<Trouble>>;

impl FaultKind {
    #[cold]
    pub(crate) fn because(self, detail: impl fmt::Display) -> Box<Trouble> {
        Box::new(Trouble { kind: self, detail: detail.to_string(), lane: None })
    }
}

impl Trouble {
    pub fn in_lane(mut self: Box<Self>, lane: usize) -> Box<Self> {
        self.lane = Some(lane as u32);
        self
    }
}

impl Error {
    /// The fault, if the kernel got as far as running.
    pub fn fault(&self) -> Option<&Fault> {
        match self {
            Self::Fault(fault) => Some(fault),
            _ => None,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Object(reason) => write!(f, "cannot load the code object: {reason}"),
            Self::Launch(reason) => write!(f, "cannot launch the kernel: {reason}"),
            Self::Fault(fault) => fault.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.workgroup;
        writeln!(f, "{}: {}", self.kind, self.detail)?;
        writeln!(f, "  kernel {}, address {:#x}: {}", self.kernel, self.address, self.instruction)?;
        self.source.iter().try_for_each(|source| writeln!(f, "  at {source}"))?;
        write!(f, "  workgroup {x},{y},{z}, wave {}, ", self.wave)?;
        match self.lane {
            Some(lane) => write!(f, "lane {lane}"),
            None => f.write_str("every lane"),
        }
    }
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::InFlight => "missing wait",
            Self::Hazard => "hazard",
            Self::Undefined => "undefined value",
            Self::Race => "race",
            Self::StaleScalarLoad => "stale scalar load",
            Self::OutOfBounds => "access out of bounds",
            Self::Misaligned => "misaligned access",
            Self::UndeclaredRegister => "undeclared register",
            Self::Barrier => "barrier cannot complete",
            Self::StepLimit => "too many steps",
            Self::Trap => "trap",
            Self::IllegalInstruction => "illegal instruction",
            Self::Unsupported => "unsupported instruction",
        })
    }
}
