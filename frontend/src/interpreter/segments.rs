//! Global memory as a launch starts: buffers, variables, the argument segment and the dispatch packet.

use super::layout::{self, Layout};
use super::memory::Region;
use super::{Argument, Bytes, Launch};
use crate::ir::{AddressSpace, Function, Global, Initializer, Module, RelocationForm};

const HIDDEN_ARGUMENTS_SIZE: usize = 256;

/// Offsets among the hidden arguments of code object versions 5 and 6.
mod hidden {
    pub const BLOCK_COUNTS: usize = 0;
    pub const GROUP_SIZES: usize = 12;
    pub const GRID_DIMENSIONS: usize = 64;
    pub const DYNAMIC_LDS_SIZE: usize = 120;
    pub const PRIVATE_BASE: usize = 192;
    pub const SHARED_BASE: usize = 196;
    pub const QUEUE_POINTER: usize = 200;
}

/// Offsets in an `hsa_kernel_dispatch_packet_t`.
mod packet {
    pub const SETUP: usize = 2;
    pub const WORKGROUP_SIZES: usize = 4;
    pub const RESERVED: usize = 10;
    pub const GRID_SIZES: usize = 12;
    pub const GROUP_SEGMENT_SIZE: usize = 28;
    pub const KERNARG_ADDRESS: usize = 40;
    pub const END: usize = 64;
}

pub fn regions(module: &Module, kernel: &Function, launch: &Launch, layout: &Layout) -> Vec<Region> {
    let region = |start, bytes, writable| Region { start, bytes, writable };
    let mut regions = vec![
        region(layout::KERNARG, argument_segment(module, launch, layout), false),
        region(layout::DISPATCH_PACKET, dispatch_packet(launch, layout), false),
        region(layout::QUEUE, queue(), false),
    ];
    for (index, argument) in launch.arguments.iter().enumerate() {
        if let Argument::Buffer(bytes) = argument {
            let writable = !kernel.arguments[index].read_only;
            regions.push(region(layout::buffer(index), Bytes::defined(bytes.clone()), writable));
        }
    }
    regions.extend(launch.mapped.iter().map(|(start, bytes)| region(*start, Bytes::defined(bytes.clone()), true)));
    for (id, global) in module.globals.iter().filter(|(_, global)| global.space != AddressSpace::Local) {
        regions.push(region(layout.globals[id], variable(global, layout.globals[id], layout), !global.read_only));
    }
    regions
}

fn variable(global: &Global, start: u64, layout: &Layout) -> Bytes {
    let mut image = Bytes::default();
    // A scalar load reads whole dwords.
    image.reset((global.size as usize).next_multiple_of(global.alignment.clamp(1, 4) as usize));
    match &global.initializer {
        Initializer::External | Initializer::Undefined | Initializer::Function(_) => {}
        Initializer::Zero => image.undefined[..global.size as usize].fill(0),
        Initializer::Bytes { bytes, relocations } => {
            image.define(0, bytes);
            for relocation in relocations {
                let address = layout.globals[relocation.target].wrapping_add_signed(relocation.addend);
                let origin = if relocation.form == RelocationForm::Address { 0 } else { start + relocation.offset };
                image.define(
                    relocation.offset as usize,
                    &address.wrapping_sub(origin).to_le_bytes()[..relocation.form.bytes()],
                );
            }
        }
    }
    image
}

fn argument_segment(module: &Module, launch: &Launch, layout: &Layout) -> Bytes {
    let mut hidden = Bytes::defined(vec![0; HIDDEN_ARGUMENTS_SIZE]);
    for axis in 0..3 {
        hidden.define(hidden::BLOCK_COUNTS + 4 * axis, &launch.grid[axis].to_le_bytes());
        hidden.define(hidden::GROUP_SIZES + 2 * axis, &(launch.block[axis] as u16).to_le_bytes());
    }
    hidden.define(hidden::GRID_DIMENSIONS, &dimensions(launch).to_le_bytes());
    hidden.define(hidden::DYNAMIC_LDS_SIZE, &launch.dynamic_lds.to_le_bytes());
    hidden.define(hidden::PRIVATE_BASE, &(layout::PRIVATE_APERTURE as u32).to_le_bytes());
    hidden.define(hidden::SHARED_BASE, &(layout::SHARED_APERTURE as u32).to_le_bytes());
    hidden.define(hidden::QUEUE_POINTER, &layout::QUEUE.to_le_bytes());
    // Version 4 has only the global offsets and the runtime's services there.
    if module.code_object_version == Some(4) {
        hidden.bits.fill(0);
    }

    let mut segment = Bytes::default();
    segment.reset(layout.hidden_arguments + HIDDEN_ARGUMENTS_SIZE);
    for (offset, bytes) in &layout.arguments {
        segment.define(*offset, bytes);
    }
    segment.define(layout.hidden_arguments, &hidden.bits);
    segment
}

/// What depends on the machine code stays undefined.
fn dispatch_packet(launch: &Launch, layout: &Layout) -> Bytes {
    let mut packet = Bytes::default();
    packet.reset(packet::END);
    packet.define(packet::SETUP, &dimensions(launch).to_le_bytes());
    packet.define(packet::RESERVED, &[0, 0]);
    for axis in 0..3 {
        packet.define(packet::WORKGROUP_SIZES + 2 * axis, &(launch.block[axis] as u16).to_le_bytes());
        packet.define(packet::GRID_SIZES + 4 * axis, &launch.grid[axis].wrapping_mul(launch.block[axis]).to_le_bytes());
    }
    packet.define(packet::GROUP_SEGMENT_SIZE, &(layout.lds as u32).to_le_bytes());
    packet.define(packet::KERNARG_ADDRESS, &layout::KERNARG.to_le_bytes());
    packet
}

/// An `amd_queue_t`, of which a kernel needs only the apertures.
fn queue() -> Bytes {
    let mut queue = Bytes::default();
    queue.reset(256);
    queue.define(64, &(layout::SHARED_APERTURE as u32).to_le_bytes());
    queue.define(68, &(layout::PRIVATE_APERTURE as u32).to_le_bytes());
    queue
}

fn dimensions(launch: &Launch) -> u16 {
    (1..3).rfind(|&axis| launch.grid[axis] > 1 || launch.block[axis] > 1).map_or(1, |axis| axis as u16 + 1)
}
