//! The rules of timing and order that a device does not enforce, but on which it depends.

mod cdna;
mod errata;
mod findings;
mod masks;
mod races;
mod rdna;
mod scalar_reads;
mod sharing;
mod waits;

use gpuc_isa_amdgpu::{HazardRules, Target};

pub(crate) use errata::find_erratum;
pub(crate) use findings::Findings;
pub(crate) use races::{Footprint, Races, Touch};
pub(crate) use sharing::Sharing;
pub(crate) use waits::Waits;

use crate::error::{Checked, Trouble};
use crate::program::{Program, Step};

/// What a wave has done lately that the next instruction may not yet depend on.
pub(crate) enum Hazards {
    Cdna(cdna::WaitStates),
    Rdna(rdna::Dependencies),
}

impl Hazards {
    pub fn new(target: &Target, register_count: usize) -> Self {
        match target.processor.hazards {
            HazardRules::Cdna2 | HazardRules::Cdna3 | HazardRules::Cdna4 => {
                Self::Cdna(cdna::WaitStates::new(target.processor, register_count))
            }
            HazardRules::Rdna => Self::Rdna(rdna::Dependencies::new(register_count)),
        }
    }

    /// Checks a step against the earlier ones, and records it. Gives what is only a finding.
    #[inline]
    pub fn check(&mut self, step: &Step, program: &Program) -> Checked<Option<Box<Trouble>>> {
        match self {
            Self::Cdna(states) => states.check(step, program),
            Self::Rdna(dependencies) => dependencies.check(step, program).map(|()| None),
        }
    }
}
