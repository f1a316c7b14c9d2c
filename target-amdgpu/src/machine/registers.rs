//! The registers that selection names.

use gpuc_isa_amdgpu::Special;
use gpuc_mir::Physical;

/// The exec mask, at the wave's width.
pub const EXEC: Physical = Physical(0);
/// The scalar condition code.
pub const SCC: Physical = Physical(1);
/// The memory descriptor register.
pub const M0: Physical = Physical(2);
/// The vector register to which far edges write their target's number. A kernel that names it gets it reserved.
pub const DESTINATION: Physical = Physical(3);
/// Reads as zero and drops what is written, on processors that have it.
pub const NULL: Physical = Physical(4);
/// The aperture of LDS in the flat address space.
pub const SHARED_BASE: Physical = Physical(5);
/// The aperture of scratch memory in the flat address space.
pub const PRIVATE_BASE: Physical = Physical(6);
/// The start of a subroutine's stack frame.
pub const FRAME: Physical = Physical(7);
/// How far any lane's stack has grown. A function that names it gets it reserved.
pub const MARK: Physical = Physical(8);
/// Where some processors keep the workgroup's x, its y and z, and the wave's place in it.
pub const WORKGROUP_X: Physical = Physical(9);
pub const WORKGROUP_YZ: Physical = Physical(10);
pub const WAVE_PLACE: Physical = Physical(11);

/// The registers above, by number.
pub(super) const NAMED: [(&str, Option<Special>); 12] = [
    ("exec", Some(Special::ExecLo)),
    ("scc", Some(Special::Scc)),
    ("m0", Some(Special::M0)),
    ("destination", None),
    ("null", Some(Special::Null)),
    ("shared_base", Some(Special::SharedBase)),
    ("private_base", Some(Special::PrivateBase)),
    ("frame", None),
    ("mark", None),
    ("ttmp9", Some(Special::Ttmp9)),
    ("ttmp7", Some(Special::Ttmp7)),
    ("ttmp8", Some(Special::Ttmp8)),
];

/// The number of `vcc_lo` in the scalar file, for pinning and preferring.
pub const VCC: u8 = 106;
