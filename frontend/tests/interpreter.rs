//! The interpreter against values worked out by hand. The root package's tests also hold it against llc's code.

use gpuc_frontend::interpreter::{self, Argument, ErrorKind, Launch, Outcome};

/// Runs a body that has `%id`, and `%to`, which points to the thread's 8 bytes of output.
fn run(body: &str, threads: u32, rest_of_module: &str) -> Result<Outcome, ErrorKind> {
    let text = format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %out) {{
        entry:
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %to = getelementptr i64, ptr addrspace(1) %out, i32 %id
          {body}
          ret void
        }}
        {rest_of_module}"
    );
    let module = gpuc_frontend::read(&text).unwrap();
    let mut launch = Launch::new([1; 3], [threads, 1, 1], vec![Argument::Buffer(vec![0; 8 * threads as usize])]);
    (launch.wave_size, launch.step_limit) = (32, 1_000_000);
    let kernel = &module.functions[module.kernels().next().unwrap()];
    interpreter::run(&module, kernel, &launch).map_err(|error| error.kind)
}

fn words(bytes: &[u8]) -> Vec<u64> {
    bytes.as_chunks().0.iter().map(|&chunk| u64::from_le_bytes(chunk)).collect()
}

/// The bits of `%r`, and those of them that are undefined.
fn result(ty: &str, body: &str) -> (u64, u64) {
    let outcome = run(&format!("{body}\nstore {ty} %r, ptr addrspace(1) %to"), 1, "").unwrap();
    (words(&outcome.buffer(0).bits)[0], words(&outcome.buffer(0).undefined)[0])
}

#[test]
fn undefined_bits_spread_only_as_far_as_they_matter() {
    let with_low_half = |operation: &str| {
        let half = "%v = insertelement <2 x i16> undef, i16 65535, i32 0\n%a = bitcast <2 x i16> %v to i32";
        result("i32", &format!("{half}\n%r = {operation}"))
    };
    assert_eq!(with_low_half("and i32 %a, 131071"), (0xffff, 0x1_0000));
    assert_eq!(with_low_half("add i32 %a, 2"), (1, 0xffff_0000));
    assert_eq!(with_low_half("shl i32 %a, 16"), (0xffff_0000, 0));
    assert_eq!(with_low_half("udiv i32 %a, 3"), (0, 0xffff_ffff));
    assert_eq!(with_low_half("freeze i32 %a"), (0xffff, 0));
}

#[test]
fn a_broken_promise_gives_an_undefined_value() {
    assert_eq!(result("i8", "%r = add nuw i8 127, 1"), (128, 0));
    assert_eq!(result("i8", "%r = add nsw i8 127, 1"), (0, 0xff));
    assert_eq!(result("i8", "%r = shl i8 1, 8"), (0, 0xff));
    assert_eq!(result("i8", "%r = fptoui float 256.0 to i8"), (0, 0xff));
}

#[test]
fn a_nan_has_no_defined_sign_or_payload_but_is_still_a_nan() {
    assert_eq!(result("float", "%r = fdiv float 0.0, 0.0"), (0x7fc0_0000, 0x803f_ffff));
    assert_eq!(result("i8", "%n = fdiv float 0.0, 0.0\n%c = fcmp uno float %n, 1.0\n%r = zext i1 %c to i8"), (1, 0));
}

#[test]
fn narrow_floats_are_rounded_once() {
    // Each is just above a tie, and becomes one when it is first rounded to a wider format.
    assert_eq!(result("half", "%r = fptrunc double 0x3FF0020000000001 to half").0, 0x3c01);
    assert_eq!(result("float", "%r = uitofp i64 9223372586610589697 to float").0, 0x5f00_0001);
    let fused = "%r = call float @llvm.fma.f32(float 4097.0, float 4097.0, float 0x3B00000000000000)";
    assert_eq!(result("float", fused).0, 16_785_410f32.to_bits().into());
}

#[test]
fn threads_meet_in_the_same_iteration_and_after_the_cycle() {
    let body = "br label %loop
        loop:
          %i = phi i32 [ 0, %entry ], [ %next, %loop ]
          %inside = call i32 @llvm.amdgcn.ballot.i32(i1 true)
          %next = add i32 %i, 1
          %again = icmp ult i32 %i, %id
          br i1 %again, label %loop, label %exit
        exit:
          %after = call i32 @llvm.amdgcn.ballot.i32(i1 true)
          %high = shl i32 %after, 8
          %both = or i32 %high, %inside
          store i32 %both, ptr addrspace(1) %to";
    assert_eq!(words(&run(body, 3, "").unwrap().buffer(0).bits), [0x707, 0x706, 0x704]);
}

#[test]
fn a_barrier_in_a_callee_waits_for_every_wave() {
    let rest = "@words = addrspace(3) global [40 x i32] undef
        define i32 @mirror(i32 %id) {
          %own = getelementptr i32, ptr addrspace(3) @words, i32 %id
          store i32 %id, ptr addrspace(3) %own
          call void @llvm.amdgcn.s.barrier()
          %index = sub i32 39, %id
          %other = getelementptr i32, ptr addrspace(3) @words, i32 %index
          %value = load i32, ptr addrspace(3) %other
          ret i32 %value
        }";
    let outcome = run("%r = call i32 @mirror(i32 %id)\nstore i32 %r, ptr addrspace(1) %to", 40, rest).unwrap();
    assert_eq!(words(&outcome.buffer(0).bits), (0..40).rev().collect::<Vec<_>>());
}

#[test]
fn undefined_behaviour_stops_the_run() {
    let stop = |body| run(body, 2, "").unwrap_err();
    assert_eq!(stop("%r = udiv i32 1, %id"), ErrorKind::Division);
    assert_eq!(stop("br label %loop\nloop:\nbr label %loop\nend:"), ErrorKind::StepLimit);
    assert!(matches!(stop("br i1 undef, label %end, label %end\nend:"), ErrorKind::Undefined(_)));
    assert!(matches!(stop("store i128 0, ptr addrspace(1) %to, align 8"), ErrorKind::OutOfBounds { size: 16, .. }));
    assert!(matches!(stop("store i32 0, ptr addrspace(1) %to, align 16"), ErrorKind::Misaligned { .. }));
}

#[test]
fn a_divisor_of_any_width_must_be_defined_and_not_zero() {
    for ty in ["i32", "i128"] {
        let stop = |operands: &str| run(&format!("%r = udiv {ty} {operands}"), 1, "").unwrap_err();
        assert_eq!(stop("1, undef"), ErrorKind::Undefined("a divisor"), "{ty}");
        assert_eq!(stop("1, 0"), ErrorKind::Division, "{ty}");
        assert_eq!(stop("undef, 0"), ErrorKind::Division, "{ty}");
    }
}

#[test]
fn a_comparison_allows_only_undefined_bits_to_change() {
    let storing = |value| run(&format!("store i32 {value}, ptr addrspace(1) %to"), 1, "").unwrap();
    assert!(storing("undef").compare(&storing("7")).is_ok());
    assert_eq!(storing("0").compare(&storing("undef")).unwrap_err().undefined, u32::MAX);
    assert_eq!(storing("6").compare(&storing("7")).unwrap_err().found, 7);
}
