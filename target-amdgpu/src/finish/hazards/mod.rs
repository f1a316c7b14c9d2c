//! Keeps apart the instructions whose dependences the hardware does not check.
//!
//! CDNA needs a number of wait states between them, and RDNA a particular instruction.

mod distances;
mod forwarding;
mod padding;
mod scalar_reads;
mod timeline;

use gpuc_isa_amdgpu::{Errata, HazardRules, Target};

use super::body::Body;
#[cfg(test)]
pub(super) use distances::Distances;
pub(super) use forwarding::{SA_SDST, dependence_wait};

pub(super) fn resolve_hazards(body: &mut Body, target: &Target) {
    match target.processor.hazards {
        HazardRules::Cdna2 | HazardRules::Cdna3 | HazardRules::Cdna4 => padding::pad(body, target),
        HazardRules::Rdna => forwarding::separate(body, target),
    }
    if target.processor.suffers(Errata::SCALAR_READ) {
        scalar_reads::await_scalars(body);
    }
}

/// Whether a scalar result may have to be waited for, because vector arithmetic has read its register.
pub(super) fn misses_scalar_writes(target: &Target) -> bool {
    target.processor.suffers(Errata::SCALAR_READ) || forwarding::misses_mask_writes(target)
}
