//! What preparation may assume of an AMDGPU processor.

use gpuc_frontend::ir::{Access, AddressSpace, AtomicOperation, Scope, Type};
use gpuc_isa_amdgpu::{Generation, Target};
use gpuc_lowering::prepare::Capabilities;

const TWO_F16: Type = Type::F16.vector(2);
const TWO_BF16: Type = Type::BF16.vector(2);

#[derive(Clone, Copy)]
pub struct AmdgpuCapabilities(pub Target);

impl Capabilities for AmdgpuCapabilities {
    fn has_atomic(&self, space: AddressSpace, ty: Type, access: Access) -> bool {
        use AtomicOperation::*;
        let is_gfx942 = self.0.generation() == Generation::Gfx942;
        let is_local = space == AddressSpace::Local;
        let has_instruction = match (access.operation, ty) {
            (Add | Sub | And | Or | Xor | SMax | SMin | UMax | UMin | IncWrap | DecWrap, Type::I32 | Type::I64) => true,
            (FAdd, Type::F32) => true,
            (FAdd, Type::F64 | TWO_F16 | TWO_BF16) => is_gfx942,
            (FMax | FMin, Type::F32) => is_local || !is_gfx942,
            (FMax | FMin, Type::F64) => is_local || is_gfx942,
            _ => false,
        };
        // Fine-grained memory may lie across PCIe, whose only arithmetic atomic is the integer sum. Short of system
        // scope, gfx942 does the others in its own cache.
        let reaches_memory =
            is_local || access.operation == Add || access.coarse_grained || is_gfx942 && access.scope < Scope::System;
        has_instruction && reaches_memory
    }

    fn flat_atomics_reach_private(&self, ty: Type) -> bool {
        ty.bits() <= 32
    }
}
