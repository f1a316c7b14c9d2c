//! The metadata of a kernel's arguments, explicit and hidden.

use super::image::FIRST_VERSION;
use crate::abi::ArgumentLayout;
use gpuc_frontend::Diagnostic;
use gpuc_frontend::ir::{AddressSpace, Aggregates, Function, Intrinsic, Module, Name, Opcode, Services, Value};
use gpuc_isa_amdgpu::metadata;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Far beyond what a runtime accepts, and within what the instructions that read arguments can address.
const MAX_SEGMENT_SIZE: u64 = 1 << 19;

/// Name, offset and size of the hidden arguments that cost the runtime nothing.
const LAUNCH_ARGUMENTS: [(&str, u32, u32); 13] = [
    ("hidden_block_count_x", 0, 4),
    ("hidden_block_count_y", 4, 4),
    ("hidden_block_count_z", 8, 4),
    ("hidden_group_size_x", 12, 2),
    ("hidden_group_size_y", 14, 2),
    ("hidden_group_size_z", 16, 2),
    ("hidden_remainder_x", 18, 2),
    ("hidden_remainder_y", 20, 2),
    ("hidden_remainder_z", 22, 2),
    ("hidden_global_offset_x", 40, 8),
    ("hidden_global_offset_y", 48, 8),
    ("hidden_global_offset_z", 56, 8),
    ("hidden_grid_dims", 64, 2),
];

/// Those that are listed only if they may be read, because most make the runtime set something up, and some make it
/// fail where it cannot (`submitKernelInternal` in clr's `rocvirtual.cpp`).
const SERVICE_ARGUMENTS: [(&str, u32, u32, Services); 10] = [
    (PRINTF_BUFFER, 72, 8, Services::empty()),
    ("hidden_hostcall_buffer", 80, 8, Services::HOSTCALL),
    ("hidden_multigrid_sync_arg", 88, 8, Services::MULTIGRID_SYNC),
    ("hidden_heap_v1", 96, 8, Services::HEAP),
    ("hidden_default_queue", 104, 8, Services::DEFAULT_QUEUE),
    ("hidden_completion_action", 112, 8, Services::COMPLETION_ACTION),
    ("hidden_dynamic_lds_size", 120, 4, Services::empty()),
    ("hidden_private_base", 192, 4, Services::empty()),
    ("hidden_shared_base", 196, 4, Services::empty()),
    ("hidden_queue_ptr", 200, 8, Services::QUEUE),
];

/// The same two lists in version 4, where a module with formats has their buffer in place of the hostcall buffer.
const OLD_LAUNCH_ARGUMENTS: [(&str, u32, u32); 3] =
    [("hidden_global_offset_x", 0, 8), ("hidden_global_offset_y", 8, 8), ("hidden_global_offset_z", 16, 8)];
const OLD_SERVICE_ARGUMENTS: [(&str, u32, u32, Services); 5] = [
    (PRINTF_BUFFER, 24, 8, Services::empty()),
    ("hidden_hostcall_buffer", 24, 8, Services::HOSTCALL),
    ("hidden_default_queue", 32, 8, Services::DEFAULT_QUEUE),
    ("hidden_completion_action", 40, 8, Services::COMPLETION_ACTION),
    ("hidden_multigrid_sync_arg", 48, 8, Services::MULTIGRID_SYNC),
];
const OLD_HIDDEN_SIZE: u64 = 56;

/// The runtime fills it in only for a module that has formats.
const PRINTF_BUFFER: &str = "hidden_printf_buffer";

const ANYWHERE: Range<u64> = 0..u64::MAX;

pub struct Arguments {
    pub layout: ArgumentLayout,
    pub(super) entries: Vec<metadata::Argument>,
}

impl Arguments {
    /// Takes the prepared kernel, in which arguments are still parameters.
    pub fn new(kernel: &Function, module: &Module) -> Result<Self, Diagnostic> {
        let aggregates = &module.aggregates;
        let mut layout = ArgumentLayout::new(kernel, aggregates);
        if layout.size > MAX_SEGMENT_SIZE {
            let message = format!("the arguments of `{}` exceed the limit of {MAX_SEGMENT_SIZE} bytes", kernel.name);
            return Err(Diagnostic::new(kernel.position, message));
        }
        let mut entries: Vec<_> = (0..kernel.arguments.len()).map(|index| explicit(kernel, &layout, index)).collect();
        if let Some(start) = layout.hidden_offset {
            if let Some(version @ ..FIRST_VERSION) = module.code_object_version {
                let message =
                    format!("the hidden arguments of code object version {version} are not supported; use 4, 5 or 6");
                return Err(Diagnostic::new(kernel.position, message));
            }
            let reads = hidden_reads(kernel, aggregates);
            let is_needed = |&(name, offset, size, service): &(&str, u32, u32, Services)| {
                reads.iter().any(|read| read.start < (offset + size).into() && u64::from(offset) < read.end)
                    && !kernel.attributes.unused_services.intersects(service)
                    && (name != PRINTF_BUFFER || !module.printf_formats.is_empty())
            };
            let (launch, services): (&[_], &[_]) = if module.code_object_version == Some(FIRST_VERSION) {
                layout.size = start + OLD_HIDDEN_SIZE;
                (&OLD_LAUNCH_ARGUMENTS, &OLD_SERVICE_ARGUMENTS)
            } else {
                (&LAUNCH_ARGUMENTS, &SERVICE_ARGUMENTS)
            };
            let mut last = None;
            let services =
                services.iter().copied().filter(is_needed).map(|(name, offset, size, _)| (name, offset, size));
            let services = services.filter(|&(_, offset, _)| last.replace(offset) != Some(offset));
            entries.extend(launch.iter().copied().chain(services).map(|(name, offset, size)| metadata::Argument {
                offset: start as u32 + offset,
                size,
                value_kind: name.into(),
                ..Default::default()
            }));
        }
        Ok(Self { layout, entries })
    }
}

fn explicit(kernel: &Function, layout: &ArgumentLayout, index: usize) -> metadata::Argument {
    let (argument, slot) = (&kernel.arguments[index], layout.slots[index]);
    let unknown = Default::default();
    let source = kernel.attributes.source_arguments.as_ref().and_then(|all| all.get(index)).unwrap_or(&unknown);
    let is_pointer = argument.by_reference.is_none() && !argument.ty.is_vector();
    let space = argument.ty.address_space().filter(|_| is_pointer);
    let has_qualifier = |qualifier: &str| source.qualifiers.split_ascii_whitespace().any(|word| word == qualifier);
    let value_kind = match space {
        _ if has_qualifier("pipe") => "pipe",
        _ if source.object_type.starts_with("image") => "image",
        _ if source.object_type == "sampler_t" => "sampler",
        _ if source.object_type == "queue_t" => "queue",
        None => "by_value",
        Some(AddressSpace::Local) => "dynamic_shared_pointer",
        Some(_) => "global_buffer",
    };
    let is_buffer = matches!(value_kind, "global_buffer" | "dynamic_shared_pointer");
    let address_space = space.filter(|_| is_buffer).and_then(|space| match space {
        AddressSpace::Flat => Some("generic"),
        AddressSpace::Global => Some("global"),
        AddressSpace::Local => Some("local"),
        AddressSpace::Constant => Some("constant"),
        AddressSpace::Private => Some("private"),
        _ => None,
    });
    let actual_access = match (argument.read_only, argument.write_only) {
        _ if space.is_none() || !argument.no_alias => None,
        (true, _) => Some("read_only"),
        (false, write_only) => write_only.then_some("write_only"),
    };
    let own_name = || match kernel.value_name(*kernel.parameters(kernel.entry()).get(index)?)? {
        Name::Text(name) if !name.bytes().all(|byte| byte.is_ascii_digit()) => Some(name.into()),
        _ => None,
    };
    let text = |text: &str| (!text.is_empty()).then(|| text.into());
    metadata::Argument {
        is_const: has_qualifier("const"),
        is_pipe: has_qualifier("pipe"),
        is_restrict: has_qualifier("restrict"),
        is_volatile: has_qualifier("volatile"),
        access: (!matches!(&*source.access, "" | "none")).then(|| source.access.as_str().into()),
        actual_access: actual_access.map(Into::into),
        address_space: address_space.map(Into::into),
        name: text(&source.name).or_else(own_name),
        offset: slot.offset as u32,
        pointee_align: (space == Some(AddressSpace::Local)).then(|| argument.alignment.unwrap_or(1)),
        size: slot.size as u32,
        type_name: text(&source.type_name),
        value_kind: value_kind.into(),
    }
}

/// The bytes of the hidden arguments that the kernel may read.
fn hidden_reads(kernel: &Function, aggregates: &Aggregates) -> Vec<Range<u64>> {
    // For each pointer into them, its least and its greatest offset.
    let mut pointers: FxHashMap<Value, (u64, u64)> = FxHashMap::default();
    let mut reads = Vec::new();
    for block in kernel.blocks() {
        for &instruction in kernel.instructions(block) {
            let (node, operands) = (&kernel[instruction], kernel.operands(instruction));
            if node.opcode == Opcode::Intrinsic(Intrinsic::ImplicitargPtr) {
                pointers.insert(instruction, (0, 0));
            }
            let is_pointer = |value: &Value| kernel[*value].ty.is_pointer() && pointers.contains_key(value);
            if pointers.is_empty() || !operands.iter().any(is_pointer) {
                continue;
            }
            match (node.opcode, pointers.get(&operands[0]).copied()) {
                (Opcode::Load, Some((least, most))) => reads.push(least..most + aggregates.size(node.ty)),
                (Opcode::Offset, Some((least, most)))
                    if let Some((low, high)) = bounds(kernel, operands[1], node.immediate) =>
                {
                    pointers.insert(instruction, (least + low, most + high));
                }
                _ => return vec![ANYWHERE],
            }
        }
        let mut passed = kernel.outgoing_edges(block).iter().flat_map(|&edge| kernel.edge_arguments(edge));
        if passed.any(|value| pointers.contains_key(value)) {
            return vec![ANYWHERE];
        }
    }
    reads
}

/// Of a small constant index, or of a choice between two, in bytes.
fn bounds(kernel: &Function, index: Value, scale: u64) -> Option<(u64, u64)> {
    let bytes = |value| kernel.constant_bits(value)?.checked_mul(scale).filter(|&bytes| bytes < 1 << 16);
    match (kernel[index].opcode, kernel.operands(index)) {
        (Opcode::Select, &[_, one, other]) => {
            bytes(one).zip(bytes(other)).map(|(one, other)| (one.min(other), one.max(other)))
        }
        _ => bytes(index).map(|only| (only, only)),
    }
}
