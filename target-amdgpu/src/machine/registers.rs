//! The registers that selection names.

use gpuc_mir::Physical;

/// The exec mask, at the wave's width.
pub const EXEC: Physical = Physical(0);
/// The low dword of the exec mask.
pub const EXEC_LO: Physical = Physical(1);
/// The high dword of the exec mask.
pub const EXEC_HI: Physical = Physical(2);
/// The scalar condition code.
pub const SCC: Physical = Physical(3);
/// The memory descriptor register.
pub const M0: Physical = Physical(4);
/// The vector register to which far edges write their target's number. A kernel that names it gets it reserved.
pub const DESTINATION: Physical = Physical(5);

/// The number of `vcc_lo` in the scalar file, for pinning and preferring.
pub const VCC: u8 = 106;
