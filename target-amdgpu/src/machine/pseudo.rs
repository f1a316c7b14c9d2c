//! This target's pseudo-instructions.
//!
//! Any other opcode is a machine instruction in the general form. Its operands are those of its row,
//! in that order, followed by any implicit ones.

use gpuc_mir::Opcode;

/// Waits until nothing is in flight on the counters whose bits are its modifiers.
pub const WAIT: Opcode = Opcode(0xf000);
/// The address of the symbol whose number is its modifiers. It defines a scalar pair and SCC.
pub const ADDRESS: Opcode = Opcode(0xf001);
/// `v_mov_b32` in the DPP16 form. A second use, tied to the definition, is what lanes that are switched off keep.
pub const MOV_DPP: Opcode = Opcode(0xf002);
/// `v_mov_b32` in the DPP8 form.
pub const MOV_DPP8: Opcode = Opcode(0xf003);
/// Its first use is the callee's address. The other operands are pinned where the calling convention wants them.
pub const CALL: Opcode = Opcode(0xf004);
/// Restores what the function has saved, and goes back to its caller.
pub const RETURN: Opcode = Opcode(0xf005);
/// The end of the function's frame, which only allocation settles. It defines a scalar and SCC.
pub const STACK_TOP: Opcode = Opcode(0xf006);
/// Marks the loads into LDS so far.
pub const MARK_LDS_LOADS: Opcode = Opcode(0xf007);
/// Waits for the loads into LDS before all marks but the last few, whose number is its modifiers.
pub const AWAIT_MARKS: Opcode = Opcode(0xf008);
/// Likewise, for all loads into LDS but the last few.
pub const AWAIT_LDS_LOADS: Opcode = Opcode(0xf009);
/// The snippet whose index is its modifiers.
pub const SNIPPET: Opcode = Opcode(0xf010);

pub(super) const SDWA_BIT: u16 = 0x8000;
pub(super) const ASYNCHRONOUS_BIT: u16 = 0x4000;

/// A load into LDS that only the program waits for.
pub fn asynchronous(load: Opcode) -> Opcode {
    Opcode(ASYNCHRONOUS_BIT | load.0)
}

/// `opcode` in the SDWA form.
pub fn sdwa(opcode: gpuc_isa_amdgpu::Opcode) -> Opcode {
    Opcode(SDWA_BIT | u16::from(opcode))
}
