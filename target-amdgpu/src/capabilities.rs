//! What preparation may assume of an AMDGPU processor.

use crate::select::{has_atomic_instruction, lds_load_instruction};
use gpuc_frontend::ir::{Access, AddressSpace, AtomicOperation, Function, Module, Scope, Type};
use gpuc_isa_amdgpu::{Awaited, Counters, Instruction, Opcode, Target};
use gpuc_lowering::calls::Convention;
use gpuc_lowering::prepare::Capabilities;

const TWO_F16: Type = Type::F16.vector(2);
const TWO_BF16: Type = Type::BF16.vector(2);

#[derive(Clone, Copy)]
pub struct AmdgpuCapabilities(pub Target);

impl Capabilities for AmdgpuCapabilities {
    fn has_atomic(&self, space: AddressSpace, ty: Type, access: Access) -> bool {
        use AtomicOperation::*;
        let (processor, is_local) = (self.0.processor, space == AddressSpace::Local);
        let is_exact = match (access.operation, ty) {
            (SubSat, _) => false,
            (FAdd, Type::F32) => is_local || processor.atomics.sums_keep_denormals,
            _ => matches!(ty, Type::I32 | Type::I64 | Type::F32 | Type::F64 | TWO_F16 | TWO_BF16),
        };
        let has_instruction = is_exact && has_atomic_instruction(processor, space, access.operation, ty);
        // Fine-grained memory may lie across PCIe, whose only arithmetic atomic is the integer sum.
        let reaches_memory = is_local
            || access.operation == Add
            || access.coarse_grained
            || processor.atomics.reach_remote_memory && access.scope < Scope::System;
        has_instruction && reaches_memory
    }

    fn flat_atomics_reach_private(&self, ty: Type) -> bool {
        ty.bits() <= 32
    }

    fn loads_into_lds(&self, space: AddressSpace, size: u64, offset: i32) -> bool {
        let offsets = match space {
            AddressSpace::Global | AddressSpace::Constant => &self.0.processor.offsets.global,
            AddressSpace::BufferResource => &self.0.processor.offsets.buffer,
            _ => return false,
        };
        lds_load_instruction(space, size).exists_on(self.0.processor) && offsets.contains(&offset)
    }

    fn accesses_left_by(&self, wait: u16) -> Option<u8> {
        let count = Instruction::control(Opcode::SWaitcnt, wait).awaited(&self.0)?.get(Counters::VM);
        (count != Awaited::ANY).then_some(count)
    }

    fn only_computes(&self, code: &str) -> bool {
        crate::assembly::only_computes(code, &self.0)
    }

    fn convention(&self) -> &Convention {
        &crate::abi::CONVENTION
    }

    fn wave_size(&self) -> u32 {
        self.0.wave.lanes()
    }

    /// As clang's driver would choose them (AMDGPUUsage and the libraries' `doc/OCML.md`, "Controls").
    fn control_constant(&self, name: &str, module: &Module, function: &Function) -> Option<u64> {
        let attributes = &function.attributes;
        Some(match name {
            "ISA_version" => isa_version(self.0.processor.name)?,
            "ABI_version" => 100 * u64::from(crate::object::version(module, &self.0)),
            "wavefrontsize64" => (self.wave_size() == 64).into(),
            "wavefrontsize_log2" => self.wave_size().ilog2().into(),
            "daz_opt" => attributes.f32_denormals.flushes_operands().into(),
            "finite_only_opt" => attributes.finite_math.into(),
            "unsafe_math_opt" => attributes.unsafe_math.into(),
            "correctly_rounded_sqrt32" => 1,
            _ => return None,
        })
    }
}

/// A name ends with the minor version and the stepping, each a hexadecimal digit: gfx90a is 9010. That of a generic
/// target has the major version and perhaps the minor one: gfx9-4-generic is 9400.
fn isa_version(processor: &str) -> Option<u64> {
    let digits = processor.strip_prefix("gfx")?;
    if let Some(family) = digits.strip_suffix("-generic") {
        let (major, minor) = family.split_once('-').unwrap_or((family, "0"));
        return Some(1000 * major.parse::<u64>().ok()? + 100 * minor.parse::<u64>().ok()?);
    }
    let (major, rest) = digits.split_at_checked(digits.len().checked_sub(2)?)?;
    let rest = u64::from_str_radix(rest, 16).ok()?;
    Some(1000 * major.parse::<u64>().ok()? + 100 * (rest >> 4) + (rest & 15))
}
