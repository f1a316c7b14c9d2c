//! The state in which a wave starts: "Initial Kernel Execution State" in LLVM's AMDGPUUsage.

use gpuc_isa_amdgpu::{DescriptorField as Field, Features, KernelDescriptor, ScratchSetup, WorkgroupIds};

use super::segments::Segments;
use crate::alu::float::Mode;
use crate::checks::{Hazards, Waits};
use crate::execute::PRIVATE_RESOURCE;
use crate::memory::Bytes;
use crate::wave::{Arrival, Progress, Register, Registers, Tracked, Wave, Width};
use crate::{Kernel, address};

/// The user registers in their order, in pairs.
const USER_REGISTERS: [(Field, u64); 7] = [
    (Field::PRIVATE_SEGMENT_BUFFER, PRIVATE_RESOURCE[0]),
    (Field::PRIVATE_SEGMENT_BUFFER, PRIVATE_RESOURCE[1]),
    (Field::DISPATCH_PTR, address::DISPATCH_PACKET),
    (Field::QUEUE_PTR, address::QUEUE),
    (Field::KERNARG_SEGMENT_PTR, address::KERNARG),
    (Field::DISPATCH_ID, 0),
    (Field::FLAT_SCRATCH_INIT, address::SCRATCH),
];

/// Where each field of the descriptor goes in the MODE register.
const MODE_FIELDS: [(Field, u32); 7] = [
    (Field::ROUND_MODE_32, 0),
    (Field::ROUND_MODE_16_64, 2),
    (Field::DENORM_MODE_32, 4),
    (Field::DENORM_MODE_16_64, 6),
    (Field::DX10_CLAMP, 8),
    (Field::IEEE_MODE, 9),
    (Field::FP16_OVERFLOW, 23),
];

/// Hardware that has preloaded the arguments skips the code that would load them.
const PRELOAD_PROLOGUE_SIZE: u64 = 256;

pub(super) struct Entry<'a> {
    kernel: &'a Kernel,
    block: [u32; 3],
    address: u64,
    user_registers: Vec<Tracked<u32>>,
    private_size: usize,
}

impl<'a> Entry<'a> {
    pub fn new(kernel: &'a Kernel, block: [u32; 3], segments: &Segments) -> Result<Self, String> {
        let descriptor = &kernel.descriptor;
        let mut address = kernel.descriptor_address.wrapping_add_signed(descriptor.entry_offset());
        if !address.is_multiple_of(KernelDescriptor::ENTRY_ALIGNMENT as u64) {
            return Err("its code is not aligned to 256 bytes".into());
        }
        let mut user_registers = Vec::new();
        for (_, value) in USER_REGISTERS.into_iter().filter(|&(field, _)| descriptor.is_set(field)) {
            user_registers.extend([value as u32, (value >> 32) as u32].map(Tracked::defined));
        }
        if descriptor.is_set(Field::PRIVATE_SEGMENT_SIZE_SGPR) {
            user_registers.push(Tracked::defined(segments.private_size));
        }
        if kernel.target.has(Features::KERNARG_PRELOAD) && descriptor.is_set(Field::KERNARG_PRELOAD_LENGTH) {
            let start = 4 * descriptor.get(Field::KERNARG_PRELOAD_OFFSET) as usize;
            let end = start + 4 * descriptor.get(Field::KERNARG_PRELOAD_LENGTH) as usize;
            if end > segments.kernarg.len() {
                return Err("its descriptor preloads more than its arguments".into());
            }
            user_registers.extend((start..end).step_by(4).map(|at| segments.kernarg.read(at..at + 4)));
            address = address.wrapping_add(PRELOAD_PROLOGUE_SIZE);
        }
        if user_registers.len() > descriptor.get(Field::USER_SGPR_COUNT) as usize {
            return Err("its descriptor enables more user registers than it counts".into());
        }
        Ok(Self { kernel, block, address, user_registers, private_size: segments.private_size as usize })
    }

    pub fn waves(&self, workgroup: [u32; 3]) -> Vec<Wave> {
        let count = self.block.iter().product::<u32>().div_ceil(self.kernel.wave_size);
        (0..count).map(|index| self.wave(workgroup, index, count)).collect()
    }

    fn wave(&self, workgroup: [u32; 3], index: u32, count: u32) -> Wave {
        let Kernel { descriptor, target, wave_size, .. } = self.kernel;
        let declared = descriptor.registers(target);
        let vector_count = (declared.vgprs + declared.agprs) as usize;
        let register_count = Register::FIRST_VECTOR.index() + vector_count;
        let mut registers = Registers::undefined(vector_count);
        self.set_lanes(&mut registers, index * wave_size);
        let mut wave = Wave {
            index: index as usize,
            size: *wave_size as usize,
            progress: Progress::Running,
            arrival: Arrival::Unsignalled,
            current: self.address,
            next: self.address,
            registers,
            mode: Mode {
                bits: MODE_FIELDS.iter().map(|&(field, position)| descriptor.get(field) << position).sum(),
                has_ieee_bits: target.has(Features::IEEE_MODE),
            },
            is_indexing: false,
            private: Bytes::undefined(self.private_size * *wave_size as usize),
            waits: Waits::new(target, register_count),
            hazards: Hazards::new(target, register_count),
        };
        self.set_scalars(&mut wave, workgroup, count);
        wave
    }

    fn set_scalars(&self, wave: &mut Wave, [x, y, z]: [u32; 3], waves: u32) {
        let (descriptor, processor) = (&self.kernel.descriptor, self.kernel.target.processor);
        let mut system = vec![(Field::WORKGROUP_ID_X, x), (Field::WORKGROUP_ID_Y, y), (Field::WORKGROUP_ID_Z, z)];
        if processor.workgroup_ids == WorkgroupIds::InTrapRegisters {
            // RDNA4 3.5.3.4.
            system.clear();
            let z = if descriptor.is_set(Field::WORKGROUP_ID_Z) { z } else { 0 };
            let has_rows = descriptor.is_set(Field::WORKGROUP_ID_Y) || descriptor.is_set(Field::WORKGROUP_ID_Z);
            let rows = Tracked { bits: z << 16 | y & 0xffff, undefined: if has_rows { 0 } else { u32::MAX } };
            let place = Tracked { bits: (wave.index as u32) << 25, undefined: !(31 << 25) };
            for (number, value) in [(7, rows), (8, place), (9, Tracked::defined(x))] {
                wave.registers.set_dword(Register::TRAP.plus(number), 0, value);
            }
        }
        system.push((Field::WORKGROUP_INFO, u32::from(wave.index == 0) << 31 | waves));
        if processor.scratch == ScratchSetup::Prologue {
            system.push((Field::ENABLE_PRIVATE_SEGMENT, wave.scratch_offset() as u32));
        }
        let system =
            system.into_iter().filter(|&(field, _)| descriptor.is_set(field)).map(|(_, value)| Tracked::defined(value));
        let first_system = descriptor.get(Field::USER_SGPR_COUNT) as u16;
        for (number, value) in (0..).zip(self.user_registers.iter().copied()).chain((first_system..).zip(system)) {
            wave.registers.set_dword(Register(number), 0, value);
        }
    }

    /// Sets exec, and packs the work-item ids that the descriptor asks for into `v0`.
    fn set_lanes(&self, registers: &mut Registers, first_thread: u32) {
        let [width, height, depth] = self.block;
        let threads = first_thread..(width * height * depth).min(first_thread + self.kernel.wave_size);
        registers.set(Register::EXEC, Width::Qword, 0, Tracked::defined(u64::MAX >> (64 - threads.len())));
        let enabled_bits = 10 * (self.kernel.descriptor.get(Field::WORKITEM_ID).min(2) + 1);
        for (lane, thread) in threads.enumerate() {
            let packed = (thread % width) | (thread / width % height) << 10 | (thread / width / height) << 20;
            registers.set_dword(Register::FIRST_VECTOR, lane, Tracked::defined(packed & ((1 << enabled_bits) - 1)));
        }
    }
}
