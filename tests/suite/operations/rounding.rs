//! Directed rounding. The interpreter rounds only to nearest, so the objects are compared with plain Rust.

use crate::harness::{self, Config, Target, bytes_of, values_of};
use gpuc_frontend::interpreter::{Argument, Launch};

/// The numbers of `llvm.set.rounding`, with the names of `llvm.fptrunc.round`.
const MODES: [(u32, &str); 4] = [(0, "towardzero"), (1, "tonearest"), (2, "upward"), (3, "downward")];
const DYNAMIC: &str = r#"metadata !"round.dynamic", metadata !"fpexcept.ignore""#;

/// `body` makes the `i32` `%result` of a thread's `double` `%x`, and of `%n`.
fn kernel(body: &str) -> String {
    format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {{
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %from = getelementptr double, ptr addrspace(1) %in, i32 %id
          %x = load double, ptr addrspace(1) %from
          {body}
          %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
          store i32 %result, ptr addrspace(1) %to
          ret void
        }}"
    )
}

fn check(body: &str, n: u32, expected: impl Fn(f64) -> u32) {
    let sizes =
        [0.0, 1e-60, 1e-41, 0.3, 0.5, 1.0, 1.5, 2.5, 1.0 + 1e-12, 8_388_607.5, 16_777_217.0, 3.5e38, f64::INFINITY];
    let inputs: Vec<f64> = sizes.into_iter().flat_map(|size| [size, -size]).collect();
    let buffers = [vec![0; 4 * inputs.len()], bytes_of(&inputs, f64::to_le_bytes)].map(Argument::Buffer);
    let arguments = [&buffers[..], &[Argument::Bytes(n.to_le_bytes().into())]].concat();
    let case = harness::case(&kernel(body), Launch::new([1; 3], [inputs.len() as u32, 1, 1], arguments));
    for target in Target::ALL {
        let buffers =
            Config::new(target).compile(&case.module).and_then(|object| harness::emulate(&case, &object, 0, 10_000));
        let found = values_of(&buffers.unwrap_or_else(|failure| panic!("{failure}:\n{body}"))[0], u32::from_le_bytes);
        assert_eq!(found, inputs.iter().map(|&x| expected(x)).collect::<Vec<_>>(), "{n} for {target}:\n{body}");
    }
}

fn narrow(exact: f64, mode: u32) -> f32 {
    let nearest = exact as f32;
    let below = if f64::from(nearest) > exact { nearest.next_down() } else { nearest };
    let above = if f64::from(nearest) < exact { nearest.next_up() } else { nearest };
    [if exact < 0.0 { above } else { below }, nearest, above, below][mode as usize]
}

#[test]
fn a_truncation_rounds_as_it_is_told() {
    for (mode, name) in MODES {
        let body = format!(
            r#"%narrow = call float @llvm.fptrunc.round.f32.f64(double %x, metadata !"round.{name}")
            %result = bitcast float %narrow to i32"#
        );
        check(&body, 0, |x| narrow(x, mode).to_bits());
    }
}

/// Each operation stands between a change of the mode and its end, and a division comes after that.
#[test]
fn constrained_operations_follow_the_mode() {
    type InMode = fn(f32, u32) -> f32;
    let operations: [(&str, InMode); 3] = [
        ("fmul.f32(float %f, float 0x3FB99999A0000000", |f, mode| narrow(f64::from(f) * f64::from(0.1f32), mode)),
        ("fadd.f32(float 1.0, float 0x3E10000000000000", |_, mode| narrow(1.0 + 2f64.powi(-30), mode)),
        ("rint.f32(float %f", |f, mode| [f.trunc(), f.round_ties_even(), f.ceil(), f.floor()][mode as usize]),
    ];
    for (call, operation) in operations {
        for (mode, _) in MODES {
            for given in ["%n".to_owned(), mode.to_string()] {
                let body = format!(
                    "%f = fptrunc double %x to float
                    call void @llvm.set.rounding(i32 {given})
                    %rounded = call float @llvm.experimental.constrained.{call}, {DYNAMIC})
                    call void @llvm.set.rounding(i32 1)
                    %third = fdiv float %rounded, 3.0
                    %bits = bitcast float %rounded to i32
                    %more = bitcast float %third to i32
                    %result = add i32 %bits, %more"
                );
                let both = |rounded: f32| rounded.to_bits().wrapping_add((rounded / 3.0).to_bits());
                check(&body, mode, |x| both(operation(x as f32, mode)));
            }
        }
    }
}

#[test]
fn the_mode_reads_back_as_it_was_set() {
    for mode in (0..4).chain(8..20) {
        check("call void @llvm.set.rounding(i32 %n) \n %result = call i32 @llvm.get.rounding()", mode, |_| mode);
    }
    // Upward for `float` alone, with the kernel's other modes.
    // The two bits above those are not on every processor.
    let body = "call void @llvm.set.rounding(i32 11) \n %all = call i32 @llvm.get.fpmode.i32() \n %result = and i32 %all, -769";
    check(body, 0, |_| 0xf1);
    check("call void @llvm.set.fpmode.i32(i32 %n) \n %result = call i32 @llvm.get.rounding()", 0x3f1, |_| 11);
}

#[test]
fn a_division_is_refused_where_the_mode_may_differ() {
    let body = "call void @llvm.set.rounding(i32 %n) \n %y = fdiv double 1.0, %x \n %result = fptosi double %y to i32";
    let error = gpuc::Compiler::default().compile_text(kernel(body)).unwrap_err();
    assert_eq!(error.message, "this `fdiv` is not supported where the float mode may have been changed");
}
