//! Loads straight into LDS. The interpreter and the object are both compared with plain Rust.

use crate::harness::{self, Config, Llc, Target, values_of};
use gpuc_frontend::interpreter::{Argument, Launch};
use gpuc_generator::Case;
use gpuc_isa_amdgpu::Features;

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
    let has_instruction = target.has(if size > 4 { Features::CDNA4_INSTRUCTIONS } else { Features::MFMA });
    assert_eq!(assembly(&case, target).contains(" m0,"), has_instruction, "{size} bytes by {call} for {target}");
    if let Some(llc) = Llc::find().filter(|_| has_instruction) {
        harness::check_object(&case, &llc.compile(&gpuc_frontend::print_ll(&case.module), target).unwrap(), 1).unwrap();
    }
}

fn assembly(case: &Case, target: Target) -> String {
    String::from_utf8(Config::new(target).assembly(&case.module).unwrap()).unwrap()
}

#[test]
fn each_lane_fills_a_slot_of_its_own() {
    for target in Target::ALL {
        for call in CALLS {
            [1, 2, 4, 12, 16].into_iter().for_each(|size| check(target, call, size));
        }
    }
}

const GLOBAL: &str = "global.load.async.lds(ptr addrspace(1) %fromN, ptr addrspace(3) %rowN, i32 4, i32 0, i32 0)";
const BUFFER: &str = "raw.ptr.buffer.load.async.lds(ptr addrspace(8) %buffer, ptr addrspace(3) %rowN, i32 4, i32 %placeN, i32 0, i32 0, i32 0)";
/// Half of the lanes have another scalar offset, which takes a loop.
const UNEVEN: &str = "raw.ptr.buffer.load.async.lds(ptr addrspace(8) %buffer, ptr addrspace(3) %rowN, i32 4, i32 %placeN, i32 %odd, i32 0, i32 0)";
const MARK: &str = "call void @llvm.amdgcn.asyncmark()";

/// Two waves sum eight tiles, each reading what the other has loaded. There are four buffers, and two tiles are on
/// their way while one is read. `after` follows each load, and `wait` comes before the barrier.
fn pipeline(load: &str, after: &str, wait: &str, target: Target) -> Case {
    let lanes = target.wave_size;
    let fetch = |name: &str, tile: &str| {
        let text = format!(
            "%startN = mul i32 {tile}, 512
            %placeN = add i32 %startN, %own
            %fromN = getelementptr i8, ptr addrspace(1) %in, i32 %placeN
            %turnN = and i32 {tile}, 3
            %rowN = getelementptr [128 x i32], ptr addrspace(3) @tiles, i32 %turnN, i32 %first
            call void @llvm.amdgcn.{load}
            {after}"
        );
        text.replace('N', name)
    };
    let text = format!(
        "@tiles = addrspace(3) global [4 x [128 x i32]] poison
        define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %count) {{
        entry:
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %own = shl i32 %id, 2
          %odd = and i32 %own, 4
          %first = and i32 %id, -{lanes}
          %other = xor i32 %id, {lanes}
          %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %in, i16 0, i64 6000, i32 822243328)
          {}
          {}
          br label %loop
        loop:
          %tile = phi i32 [0, %entry], [%next, %loop]
          %sum = phi i32 [0, %entry], [%new, %loop]
          %ahead = add i32 %tile, 2
          {}
          {wait}
          fence syncscope(\"workgroup\") release
          call void @llvm.amdgcn.s.barrier()
          fence syncscope(\"workgroup\") acquire
          %turn = and i32 %tile, 3
          %slot = getelementptr [128 x i32], ptr addrspace(3) @tiles, i32 %turn, i32 %other
          %value = load i32, ptr addrspace(3) %slot
          %tripled = mul i32 %sum, 3
          %new = add i32 %tripled, %value
          %next = add i32 %tile, 1
          %goes_on = icmp ult i32 %next, %count
          br i1 %goes_on, label %loop, label %end
        end:
          %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
          store i32 %new, ptr addrspace(1) %to
          ret void
        }}",
        fetch("0", "0"),
        fetch("1", "1"),
        fetch("2", "%ahead")
    );
    let mut random = fastrand::Rng::with_seed(1);
    let input = Argument::Buffer((0..6000).map(|_| random.u8(..)).collect());
    let arguments = vec![Argument::Buffer(vec![0; 512]), input, Argument::Bytes(vec![8, 0, 0, 0])];
    let mut case = harness::case(&text, Launch::new([1; 3], [2 * lanes, 1, 1], arguments));
    target.adapt(&mut case.launch);
    case
}

fn marks(left: u8) -> String {
    format!("call void @llvm.amdgcn.wait.asyncmark(i16 {left})")
}

/// As CDNA encodes it.
fn counted(left: u16) -> String {
    format!("call void @llvm.amdgcn.s.waitcnt(i32 {})", 0xf70 | left)
}

/// Checks the values, and gives the counts of the waits for vector memory.
fn waits(case: &Case, target: Target) -> Vec<u8> {
    (0..4).for_each(|seed| {
        harness::check(case, &Config::new(target), seed).unwrap_or_else(|it| panic!("{target}: {it}"))
    });
    let text = assembly(case, target);
    text.split("vmcnt(").skip(1).map(|rest| rest.split(')').next().unwrap().parse().unwrap()).collect()
}

fn cdna() -> impl Iterator<Item = Target> {
    Target::ALL.into_iter().filter(|target| target.has(Features::MFMA))
}

#[test]
fn a_wait_for_a_mark_leaves_later_loads_in_flight() {
    for target in Target::ALL {
        for load in [GLOBAL, BUFFER] {
            let counts = waits(&pipeline(load, MARK, &marks(2), target), target);
            assert!(!target.has(Features::MFMA) || counts == [2], "{target}: {counts:?}");
        }
        waits(&pipeline(UNEVEN, MARK, &marks(2), target), target);
    }
}

#[test]
fn a_wait_for_too_few_marks_is_a_fault() {
    for target in cdna() {
        let failure = harness::check(&pipeline(GLOBAL, MARK, &marks(3), target), &Config::new(target), 0).unwrap_err();
        assert!(failure.to_string().contains("race"), "{failure}");
    }
}

#[test]
fn a_load_that_is_not_asynchronous_needs_no_wait() {
    for target in Target::ALL {
        waits(&pipeline(&GLOBAL.replace(".async", ""), "", "", target), target);
    }
}

#[test]
fn a_count_holds_though_the_accesses_that_it_counts_are_dropped() {
    let unused = "%unusedN = load i32, ptr addrspace(1) %fromN";
    for target in cdna() {
        assert_eq!(waits(&pipeline(BUFFER, "", &counted(2), target), target), [2]);
        assert_eq!(waits(&pipeline(BUFFER, unused, &counted(5), target), target), [2]);
    }
}

#[test]
fn asynchronous_loads_are_printed_and_read_back() {
    for load in [GLOBAL, BUFFER] {
        let case = pipeline(load, MARK, &marks(2), Target::ALL[0]);
        for text in [gpuc_frontend::print(&case.module), gpuc_frontend::print_ll(&case.module)] {
            assert_eq!(waits(&harness::case(&text, case.launch.clone()), Target::ALL[0]), [2], "{text}");
        }
    }
}
