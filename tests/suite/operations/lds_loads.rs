//! Loads straight into LDS. The interpreter and the object are both compared with plain Rust.

use crate::harness::{self, Config, Target, values_of};
use gpuc_frontend::interpreter::{Argument, Launch};

/// The instruction's constant offset, which moves both addresses.
const OFFSET: usize = 8;

/// Each thread reads `SIZE` bytes at `%place` in the input. The buffer's scalar offset moves only its source.
const CALLS: [(&str, usize); 4] = [
    ("global.load.lds(ptr addrspace(1) %from, ptr addrspace(3) %row, i32 SIZE, i32 OFFSET, i32 0)", 0),
    ("load.to.lds.p1(ptr addrspace(1) %from, ptr addrspace(3) %row, i32 SIZE, i32 OFFSET, i32 0)", 0),
    ("raw.ptr.buffer.load.lds(BUFFER, ptr addrspace(3) %row, i32 SIZE, i32 %place, i32 4, i32 OFFSET, i32 0)", 4),
    (
        "struct.ptr.buffer.load.lds(BUFFER, ptr addrspace(3) %row, i32 SIZE, i32 0, i32 %place, i32 4, i32 OFFSET, i32 0)",
        4,
    ),
];

/// Two waves fill a row each. After a bare barrier, each thread reads the last dword of a thread of the other wave.
fn kernel(call: &str, size: usize, wave_size: usize) -> String {
    let call = call.replace("SIZE", &size.to_string()).replace("OFFSET", &OFFSET.to_string());
    let slot = if size > 4 { "<4 x i32>" } else { "i32" };
    let offset = OFFSET + size.saturating_sub(4);
    format!(
        "@tile = addrspace(3) global [514 x i32] poison
        define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {{
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %first = and i32 %id, -{wave_size}
          %row = getelementptr {slot}, ptr addrspace(3) @tile, i32 %first
          %place = mul i32 %id, 12
          %from = getelementptr i8, ptr addrspace(1) %in, i32 %place
          %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %in, i16 0, i64 2048, i32 822243328)
          call void @llvm.amdgcn.{call}
          call void @llvm.amdgcn.s.waitcnt(i32 0)
          call void @llvm.amdgcn.s.barrier()
          %other = xor i32 %id, {wave_size}
          %slot = getelementptr {slot}, ptr addrspace(3) @tile, i32 %other
          %moved = getelementptr i8, ptr addrspace(3) %slot, i32 {offset}
          %value = load i32, ptr addrspace(3) %moved
          %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
          store i32 %value, ptr addrspace(1) %to
          ret void
        }}",
        call = call.replace("BUFFER", "ptr addrspace(8) %buffer")
    )
}

fn check(target: Target, (call, scalar_offset): (&str, usize), size: usize) {
    let (wave_size, mut random) = (target.wave_size as usize, fastrand::Rng::with_seed(1));
    let input: Vec<u8> = (0..2048).map(|_| random.u8(..)).collect();
    let loaded_by = |thread: usize| {
        let bytes = &input[12 * thread + scalar_offset + OFFSET..][size.saturating_sub(4)..size];
        bytes.iter().rfold(0, |high, &byte| high << 8 | u32::from(byte))
    };
    let expected: Vec<_> = (0..2 * wave_size).map(|thread| loaded_by(thread ^ wave_size)).collect();
    let arguments = vec![Argument::Buffer(vec![0; 8 * wave_size]), Argument::Buffer(input)];
    let mut case =
        harness::case(&kernel(call, size, wave_size), Launch::new([1; 3], [2 * target.wave_size, 1, 1], arguments));
    case.launch.wave_size = target.wave_size;
    let interpreted = harness::interpret(&case).unwrap_or_else(|failure| panic!("{call}: {failure}"));
    assert_eq!(values_of(&interpreted.buffer(0).bits, u32::from_le_bytes), expected, "{size} bytes by {call}");
    let buffers =
        Config::new(target).compile(&case.module).and_then(|object| harness::emulate(&case, &object, 1, 1000));
    let buffers = buffers.unwrap_or_else(|failure| panic!("{call} for {target}: {failure}"));
    assert_eq!(values_of(&buffers[0], u32::from_le_bytes), expected, "{size} bytes by {call} for {target}");
}

#[test]
fn each_lane_fills_a_slot_of_its_own() {
    for target in Target::ALL {
        for call in CALLS {
            [1, 2, 4, 12, 16].into_iter().for_each(|size| check(target, call, size));
        }
    }
}
