//! What the hardware and the runtime are told about one kernel: its descriptor and its metadata.

use super::symbols::Exposure;
use super::{Arguments, Callees};
use crate::abi::{CONVENTION, Entry, Frame, check_scratch};
use crate::finish::Code;
use crate::machine::{Allocated, check_size};
use gpuc_frontend::Diagnostic;
use gpuc_frontend::ir::{Denormals, Function, Intrinsic, Module};
use gpuc_isa_amdgpu::{DescriptorField as Field, Features, KernelDescriptor, RegisterCounts, Target, metadata};
use gpuc_mir::File;

/// What a function needs beside registers. Sizes are in bytes, and spills in dwords.
#[derive(Clone, Copy)]
pub struct Resources {
    lds: u32,
    pub(super) scratch: u32,
    pub(super) has_dynamic_stack: bool,
    scalar_spills: u32,
    vector_spills: u32,
}

impl Resources {
    pub fn new(
        target: &Target,
        function: &Function,
        frame: &Frame,
        allocated: &Allocated<'_>,
    ) -> Result<Self, Diagnostic> {
        check_size(allocated.size(), function.position)?;
        let scratch = allocated.scratch_bytes();
        check_scratch(target, scratch.into(), function.position)?;
        let [scalar_spills, vector_spills] = [File::Scalar, File::Vector].map(|file| allocated.spills(file));
        let has_dynamic_stack = function.attributes.derived.has_dynamic_stack;
        Ok(Self { lds: frame.lds as u32, scratch, has_dynamic_stack, scalar_spills, vector_spills })
    }

    /// Adds what a kernel's callees need, and to `registers` too.
    pub fn add_callees(
        &mut self,
        target: &Target,
        kernel: &Function,
        callees: &Callees,
        registers: &mut RegisterCounts,
    ) -> Result<(), Diagnostic> {
        let scratch = u64::from(self.scratch.next_multiple_of(CONVENTION.stack_alignment)) + callees.stack;
        check_scratch(target, scratch, kernel.position)?;
        (self.scratch, self.has_dynamic_stack) = (scratch as u32, self.has_dynamic_stack || callees.is_unbounded);
        *registers = callees.registers(target, &kernel.attributes, *registers);
        let threads = kernel.attributes.max_workgroup_size();
        if target.occupancy_by_registers(*registers) < target.waves_for_workgroup(threads) {
            let message =
                format!("`{}` and its callees need too many registers for a workgroup of {threads}", kernel.name);
            return Err(Diagnostic::new(kernel.position, message));
        }
        Ok(())
    }
}

pub struct Kernel {
    pub code: Code,
    pub metadata: metadata::Kernel,
    pub(super) descriptor: KernelDescriptor,
    pub(super) exposure: Exposure,
    pub(super) section: Option<String>,
    pub(super) position: gpuc_frontend::Position,
}

const INPUT_FIELDS: [(Intrinsic, Field); 7] = [
    (Intrinsic::DispatchPtr, Field::DISPATCH_PTR),
    (Intrinsic::QueuePtr, Field::QUEUE_PTR),
    (Intrinsic::KernargSegmentPtr, Field::KERNARG_SEGMENT_PTR),
    (Intrinsic::DispatchId, Field::DISPATCH_ID),
    (Intrinsic::WorkgroupIdX, Field::WORKGROUP_ID_X),
    (Intrinsic::WorkgroupIdY, Field::WORKGROUP_ID_Y),
    (Intrinsic::WorkgroupIdZ, Field::WORKGROUP_ID_Z),
];

impl Kernel {
    pub fn new(
        target: &Target,
        module: &Module,
        function: &Function,
        arguments: Arguments,
        entry: &Entry,
        resources: Resources,
        mut code: Code,
    ) -> Self {
        // The hardware writes the inputs whether or not an instruction names them.
        code.registers.sgprs = code.registers.sgprs.max(entry.scalar_registers);
        code.registers.vgprs = code.registers.vgprs.max(1);
        code.prepend(&entry.preload_prologue(target));
        let (attributes, registers) = (&function.attributes, code.registers);
        let mode = |mode: Denormals| u32::from(!mode.flushes_operands()) | u32::from(!mode.flushes_results()) << 1;
        let mut descriptor = KernelDescriptor::new(target, registers, code.bytes.len());
        let fields = [
            (Field::GROUP_SEGMENT_SIZE, resources.lds),
            (Field::PRIVATE_SEGMENT_SIZE, resources.scratch),
            (Field::ENABLE_PRIVATE_SEGMENT, (resources.scratch > 0 || resources.has_dynamic_stack).into()),
            (Field::USES_DYNAMIC_STACK, resources.has_dynamic_stack.into()),
            (Field::KERNARG_SIZE, arguments.layout.size as u32),
            (Field::USER_SGPR_COUNT, entry.user_registers),
            (Field::WORKITEM_ID, entry.workitem_ids - 1),
            (Field::DENORM_MODE_32, mode(attributes.f32_denormals)),
            (Field::DENORM_MODE_16_64, mode(attributes.other_denormals)),
            (Field::FLAT_SCRATCH_INIT, entry.scratch.is_some().into()),
            (Field::IEEE_MODE, (!attributes.no_ieee_mode && target.has(Features::IEEE_MODE)).into()),
            (Field::DX10_CLAMP, (!attributes.no_dx10_clamp && target.has(Features::IEEE_MODE)).into()),
        ];
        let inputs = INPUT_FIELDS.map(|(input, field)| (field, entry.has(input).into()));
        fields.into_iter().chain(inputs).for_each(|(field, value)| descriptor.set(field, value));
        if !entry.preloaded.is_empty() {
            descriptor.set(Field::KERNARG_PRELOAD_LENGTH, entry.preloaded.len() as u32);
        }

        let metadata = metadata::Kernel {
            agpr_count: target.has(Features::MFMA).then_some(registers.agprs),
            args: arguments.entries,
            group_segment_fixed_size: resources.lds,
            kernarg_segment_align: arguments.layout.alignment,
            kernarg_segment_size: arguments.layout.size as u32,
            kind: attributes
                .runs_at_load
                .then_some("init")
                .or(attributes.runs_at_unload.then_some("fini"))
                .map(Into::into),
            language: module.opencl_version.map(|_| "OpenCL C".into()),
            language_version: module.opencl_version,
            max_flat_workgroup_size: attributes.max_workgroup_size(),
            name: function.name.clone(),
            private_segment_fixed_size: resources.scratch,
            reqd_workgroup_size: attributes.required_workgroup_size,
            sgpr_count: registers.scalar_total(target),
            sgpr_spill_count: resources.scalar_spills,
            symbol: format!("{}.kd", function.name),
            uniform_work_group_size: attributes.uniform_workgroup_size.then_some(1),
            uses_dynamic_stack: resources.has_dynamic_stack,
            vgpr_count: registers.vector_total(),
            vgpr_spill_count: resources.vector_spills,
            wavefront_size: target.wave.lanes(),
            workgroup_processor_mode: target.has(Features::WORKGROUP_PROCESSOR).then_some((!target.cu_mode).into()),
            ..Default::default()
        };
        let exposure = Exposure::new(!attributes.internal, &attributes.linkage);
        Self {
            code,
            metadata,
            descriptor,
            exposure,
            section: attributes.linkage.section.clone(),
            position: function.position,
        }
    }
}
