//! The memory that a runtime prepares for a launch: buffers, kernel arguments, dispatch packet and queue.

use gpuc_isa_amdgpu::DescriptorField as Field;

use crate::memory::{Bytes, GlobalMemory, Region};
use crate::object::Image;
use crate::{Argument, Kernel, Launch, Parameter, ParameterKind, address};

const MAX_WORKGROUP_SIZE: u64 = 1024;
/// The stack that a kernel gets, for each lane, when it cannot say how much it needs.
const DYNAMIC_STACK_SIZE: u32 = 16 << 10;
/// Compilers widen the last load of the arguments, and runtimes leave room for that.
const KERNARG_SLACK: usize = 64;

pub(super) struct Segments {
    pub global: GlobalMemory,
    pub kernarg: Bytes,
    pub local_size: u32,
    /// For each lane.
    pub private_size: u32,
}

impl Segments {
    /// Moves the launch's buffers and mapped memory into the address space, beside `regions`.
    pub fn prepare(
        image: &Image,
        kernel: &Kernel,
        launch: &mut Launch,
        mut regions: Vec<Region>,
    ) -> Result<Self, String> {
        check_shape(kernel, launch)?;
        let mut kernarg = Bytes::undefined(kernel.kernarg_size as usize + KERNARG_SLACK);
        let local_size = place_arguments(kernel, launch, &mut kernarg, &mut regions)?;
        let private_size = private_size(kernel)?;
        for hidden in &kernel.hidden_arguments {
            let dynamic_lds = local_size - kernel.descriptor.get(Field::GROUP_SEGMENT_SIZE);
            if let Some(value) = hidden_value(&hidden.value_kind, launch, dynamic_lds) {
                kernarg.define(hidden.offset as usize, &value.to_le_bytes()[..hidden.size.min(8) as usize]);
            }
        }
        let packet = dispatch_packet(kernel, launch, local_size, private_size);
        regions.push(Region::read_only("the kernel arguments", address::KERNARG, kernarg.clone()));
        regions.push(Region::read_only("the dispatch packet", address::DISPATCH_PACKET, packet));
        regions.push(Region::read_only("the queue", address::QUEUE, queue()));
        for section in &image.sections {
            let region = if section.is_writable { Region::writable } else { Region::read_only };
            regions.push(region(&section.name, section.address, Bytes::defined(section.bytes.clone())));
        }
        let mut names = launch.mapped_names.iter().cloned();
        for (start, bytes) in &mut launch.mapped {
            let name = names.next().unwrap_or_else(|| format!("the memory mapped at {start:#x}"));
            regions.push(Region::writable(name, *start, Bytes::defined(std::mem::take(bytes))));
        }
        Ok(Self { global: GlobalMemory::new(regions)?, kernarg, local_size, private_size })
    }
}

/// Moves the buffers and the mapped memory back.
pub(super) fn collect(mut global: GlobalMemory, launch: &mut Launch) {
    for (index, argument) in launch.arguments.iter_mut().enumerate() {
        if let Argument::Buffer(bytes) = argument {
            *bytes = global.take(address::buffer(index));
        }
    }
    for (start, bytes) in &mut launch.mapped {
        *bytes = global.take(*start);
    }
}

fn check_shape(kernel: &Kernel, launch: &Launch) -> Result<(), String> {
    let threads = launch.block.iter().fold(1u64, |product, &size| product.saturating_mul(size.into()));
    let limit = MAX_WORKGROUP_SIZE.min(kernel.max_workgroup_size.into());
    let (given, expected) = (launch.arguments.len(), kernel.parameters.len());
    if threads == 0 || launch.grid.contains(&0) {
        Err("the grid and the block must be at least 1 in each dimension".into())
    } else if threads > limit {
        Err(format!("the block has {threads} threads, and the kernel allows at most {limit}"))
    } else if let Some([x, y, z]) = kernel.required_workgroup_size.filter(|&size| size != launch.block) {
        Err(format!("the kernel requires the block {x},{y},{z}"))
    } else if (0..3).any(|axis| launch.grid[axis].checked_mul(launch.block[axis]).is_none()) {
        Err("the grid has 2^32 threads or more in one dimension".into())
    } else if given != expected {
        let noun = if expected == 1 { "argument" } else { "arguments" };
        Err(format!("the kernel takes {expected} {noun}, and the launch gives {given}"))
    } else {
        Ok(())
    }
}

/// Gives the size of the workgroup's LDS.
fn place_arguments(
    kernel: &Kernel,
    launch: &mut Launch,
    kernarg: &mut Bytes,
    regions: &mut Vec<Region>,
) -> Result<u32, String> {
    let mut local_size = u64::from(kernel.descriptor.get(Field::GROUP_SEGMENT_SIZE)) + u64::from(launch.dynamic_lds);
    for (index, (argument, parameter)) in launch.arguments.iter_mut().zip(&kernel.parameters).enumerate() {
        let &Parameter { kind, offset, size, .. } = parameter;
        let value: Vec<u8> = match argument {
            Argument::Bytes(bytes) if pads_to(bytes.len(), size as usize) => {
                bytes.iter().copied().chain(std::iter::repeat(0)).take(size as usize).collect()
            }
            Argument::Buffer(bytes) if size == 8 && kind != ParameterKind::Local => {
                let (start, bytes) = (address::buffer(index), Bytes::defined(std::mem::take(bytes)));
                regions.push(Region::writable(format!("argument {index}"), start, bytes));
                start.to_le_bytes().into()
            }
            Argument::Local(bytes) if size == 4 && kind == ParameterKind::Local => {
                let start = local_size.next_multiple_of(16);
                local_size = start + u64::from(*bytes);
                (start as u32).to_le_bytes().into()
            }
            _ => return Err(mismatch(index, argument, parameter)),
        };
        kernarg.define(offset as usize, &value);
    }
    let limit = kernel.target.processor.lds_size;
    let fitting = u32::try_from(local_size).ok().filter(|&size| size <= limit);
    fitting.ok_or_else(|| format!("the workgroup needs {local_size} bytes of LDS, and the processor has {limit}"))
}

/// An `i24` has the size of an `i32`, and a vector of three elements that of four.
fn pads_to(length: usize, size: usize) -> bool {
    size == length || size == length.next_power_of_two() || length > 8 && size == length.next_multiple_of(8)
}

fn mismatch(index: usize, argument: &Argument, parameter: &Parameter) -> String {
    let expected = match parameter.kind {
        ParameterKind::Value => format!("a value of {} bytes", parameter.size),
        ParameterKind::Buffer => "a buffer".into(),
        ParameterKind::Local => "local memory".into(),
    };
    let given = match argument {
        Argument::Bytes(bytes) => format!("a value of {} bytes", bytes.len()),
        Argument::Buffer(_) => "a buffer".into(),
        Argument::Local(_) => "local memory".into(),
    };
    format!("argument {index} must be {expected}, and the launch gives {given}")
}

fn private_size(kernel: &Kernel) -> Result<u32, String> {
    let descriptor = &kernel.descriptor;
    let dynamic = descriptor.get(Field::USES_DYNAMIC_STACK) * DYNAMIC_STACK_SIZE;
    let size = descriptor.get(Field::PRIVATE_SEGMENT_SIZE).saturating_add(dynamic);
    let limit = kernel.target.processor.max_wave_scratch / kernel.wave_size;
    if size > limit {
        return Err(format!("each lane needs {size} bytes of scratch memory, and the processor allows {limit}"));
    }
    Ok(size * descriptor.get(Field::ENABLE_PRIVATE_SEGMENT))
}

fn dimensions(launch: &Launch) -> u16 {
    (1..3).rfind(|&axis| launch.grid[axis] > 1 || launch.block[axis] > 1).map_or(1, |axis| axis as u16 + 1)
}

/// The other services of a real runtime, such as the heap, are null pointers.
fn hidden_value(kind: &str, launch: &Launch, dynamic_lds: u32) -> Option<u64> {
    let axis = ["_x", "_y", "_z"].iter().position(|suffix| kind.ends_with(suffix));
    Some(match (axis, kind) {
        (Some(axis), _) if kind.starts_with("hidden_block_count") => launch.grid[axis].into(),
        (Some(axis), _) if kind.starts_with("hidden_group_size") => launch.block[axis].into(),
        (_, "hidden_grid_dims") => dimensions(launch).into(),
        (_, "hidden_dynamic_lds_size") => dynamic_lds.into(),
        (_, "hidden_private_base") => address::PRIVATE_APERTURE >> 32,
        (_, "hidden_shared_base") => address::SHARED_APERTURE >> 32,
        (_, "hidden_queue_ptr") => address::QUEUE,
        (_, "hidden_hostcall_buffer") => address::HOSTCALL_BUFFER,
        (_, "hidden_printf_buffer") => address::PRINTF_BUFFER,
        (_, "hidden_none") => return None,
        _ => 0,
    })
}

/// `hsa_kernel_dispatch_packet_t`.
fn dispatch_packet(kernel: &Kernel, launch: &Launch, local_size: u32, private_size: u32) -> Bytes {
    const KERNEL_DISPATCH: u16 = 2;
    let [x, y, z] = launch.block.map(|size| size as u16);
    let [width, height, depth] = [0, 1, 2].map(|axis| launch.grid[axis] * launch.block[axis]);
    let halves = [KERNEL_DISPATCH, dimensions(launch), x, y, z, 0].map(u16::to_le_bytes);
    let words = [width, height, depth, private_size, local_size].map(u32::to_le_bytes);
    let pointers = [kernel.descriptor_address, address::KERNARG, 0, 0].map(u64::to_le_bytes);
    Bytes::defined([halves.as_flattened(), words.as_flattened(), pointers.as_flattened()].concat())
}

/// `amd_queue_t`, of which compiled code reads only the apertures.
fn queue() -> Bytes {
    let mut queue = Bytes::undefined(256);
    queue.define(0x40, &address::SHARED_APERTURE.to_le_bytes()[4..]);
    queue.define(0x44, &address::PRIVATE_APERTURE.to_le_bytes()[4..]);
    queue
}
