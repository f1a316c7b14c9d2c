//! Where a launch puts things in the 64-bit address space. The addresses are the same in every run.

/// The code object's sections start here.
pub const IMAGE: u64 = 0x5900_0000_0000;
/// The kernel arguments.
pub const KERNARG: u64 = 0x5910_0000_0000;
/// The HSA dispatch packet.
pub const DISPATCH_PACKET: u64 = 0x5920_0000_0000;
/// The HSA queue.
pub const QUEUE: u64 = 0x5930_0000_0000;
/// Where waves leave their requests to the host.
pub const HOSTCALL_BUFFER: u64 = 0x5940_0000_0000;
/// Where OpenCL's `printf` writes.
pub const PRINTF_BUFFER: u64 = 0x5950_0000_0000;
/// The start of all waves' scratch memory, for a kernel that sets up its own. Adding a wave's offset to it carries.
pub(crate) const SCRATCH: u64 = 0x5960_ffff_ff00;
/// The flat address of LDS offset 0.
pub const SHARED_APERTURE: u64 = 0x0001_0000_0000_0000;
/// The flat address of private offset 0.
pub const PRIVATE_APERTURE: u64 = 0x0002_0000_0000_0000;

/// The address of the buffer that is argument `index`, counting all arguments from 0.
///
/// Each buffer starts 256 bytes below a multiple of 4 GiB, so an address sum that loses its carry faults.
pub const fn buffer(index: usize) -> u64 {
    0x5a00_ffff_ff00 + ((index as u64) << 34)
}
