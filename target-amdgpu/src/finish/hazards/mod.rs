//! Keeps apart the instructions whose dependences the hardware does not check.
//!
//! gfx942 needs a number of wait states between them, and gfx11 a particular instruction.

mod distances;
mod forwarding;
mod padding;
mod timeline;

use gpuc_isa_amdgpu::{Generation, Target};

use super::body::Body;
#[cfg(test)]
pub(super) use distances::distance;
pub(super) use forwarding::{SA_SDST, dependence_wait};

pub(super) fn resolve_hazards(body: &mut Body, target: &Target) {
    match target.generation() {
        Generation::Gfx942 => padding::pad(body, target),
        Generation::Gfx11 => forwarding::separate(body, target),
    }
}
