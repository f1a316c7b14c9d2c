//! Where a kernel's arguments lie in its argument segment (AMDGPUUsage, "Kernel Argument Processing").

use gpuc_frontend::ir::{Aggregates, Function, FunctionKind, Intrinsic, Opcode};

/// The hidden arguments of code object versions 5 and 6 fill this many bytes.
const HIDDEN_SIZE: u64 = 256;

/// The bytes of one explicit argument: its value, or what it points to if it is passed by reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArgumentSlot {
    pub offset: u64,
    pub size: u64,
}

/// The argument segment of one kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArgumentLayout {
    /// One for each of [`Function::arguments`].
    pub slots: Vec<ArgumentSlot>,
    /// Where the hidden arguments begin, if the kernel asks for their address.
    pub hidden_offset: Option<u64>,
    /// Whole dwords, because narrow arguments are read as the dword round them.
    pub size: u64,
    pub alignment: u32,
}

impl ArgumentLayout {
    /// Takes the kernel with its calls inlined but not yet legalized, since that hides the use of hidden arguments.
    /// The layout of a subroutine is empty.
    pub fn new(kernel: &Function, aggregates: &Aggregates) -> Self {
        let round_up = |size: u64, to: u32| size.checked_next_multiple_of(to.into()).unwrap_or(u64::MAX);
        let (mut slots, mut end, mut alignment) = (Vec::with_capacity(kernel.arguments.len()), 0, 4);
        for argument in &kernel.arguments {
            let ty = argument.by_reference.unwrap_or(argument.ty);
            let wanted = argument.by_reference.and(argument.alignment).unwrap_or(aggregates.alignment(ty));
            let slot = ArgumentSlot { offset: round_up(end, wanted), size: aggregates.size(ty) };
            (end, alignment) = (slot.offset.saturating_add(slot.size), alignment.max(wanted));
            slots.push(slot);
        }
        let hidden_offset =
            (kernel.kind == FunctionKind::Kernel && reads_hidden_arguments(kernel)).then(|| round_up(end, 8));
        if let Some(offset) = hidden_offset {
            (end, alignment) = (offset.saturating_add(HIDDEN_SIZE), alignment.max(8));
        }
        Self { slots, hidden_offset, size: round_up(end, 4), alignment }
    }
}

fn reads_hidden_arguments(kernel: &Function) -> bool {
    let mut instructions = kernel.blocks().flat_map(|block| kernel.instructions(block));
    kernel.summary().has(Intrinsic::ImplicitargPtr)
        && instructions.any(|&instruction| kernel[instruction].opcode == Opcode::Intrinsic(Intrinsic::ImplicitargPtr))
}
