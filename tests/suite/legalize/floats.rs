//! Float operations and conversions: exact ones bit for bit, the others within their stated error.

use super::harness::{call, operation};

const FLOATS: [&str; 4] = ["half", "bfloat", "float", "double"];

#[test]
fn exact_operations() {
    for ty in FLOATS {
        for name in ["fadd", "fsub", "fmul", "frem"] {
            operation(ty, &[ty, ty], format!("%r = {name} {ty} %a, %b")).check();
        }
        for name in ["copysign", "minnum", "maxnum", "minimum", "maximum", "minimumnum", "maximumnum"] {
            call(ty, name, &[ty, ty], "").check();
        }
        for name in ["fabs", "floor", "ceil", "trunc", "round", "rint", "canonicalize"] {
            call(ty, name, &[ty], "").check();
        }
        call(ty, "fma", &[ty, ty, ty], "").check();
        operation(ty, &[ty], format!("%r = fneg {ty} %a")).check();
        operation("i1", &[ty, ty], format!("%r = fcmp ule {ty} %a, %b")).check();
        call("i1", "is.fpclass", &[ty], ", i32 405").check();
        call(&format!("{{{ty}, i32}}"), "frexp", &[ty], "").check();
        ["i8", "i32", "i64"].into_iter().for_each(|exponent| call(ty, "ldexp", &[ty, exponent], "").check());
    }
}

#[test]
fn selections_that_may_become_minima_and_maxima() {
    for condition in ["olt", "ole", "ogt", "oge", "ult", "ule", "ugt", "uge"] {
        for bound in ["0.0", "-0.0", "1.0"] {
            for arms in [format!("%x, float {bound}"), format!("{bound}, float %x")] {
                let compare = format!("%x = fmul float %a, %b; %t = fcmp {condition} float %x, {bound}");
                operation("float", &["float"; 2], format!("{compare}; %r = select i1 %t, float {arms}")).check();
            }
        }
    }
}

#[test]
fn division_and_roots_round_correctly() {
    for ty in FLOATS {
        operation(ty, &[ty, ty], format!("%r = fdiv {ty} %a, %b")).check();
        // Newton's iteration cannot mend the reciprocal of a fraction that is all ones, if it is the wrong neighbour.
        operation(ty, &[ty, ty], format!("%r = fdiv {ty} %a, %b")).within(1).check_nudged();
        operation(ty, &[ty], format!("%r = fdiv {ty} %a, 3.0")).check();
        operation(ty, &[ty], format!("%r = fdiv {ty} %a, 0.25")).check();
        call(ty, "sqrt", &[ty], "").check();
    }
    operation("float", &["float"; 2], "%r = fdiv float %a, %b").flushing().check();
    operation("float", &["float"; 2], "%r = frem float %a, %b").check_nudged();
    call("float", "sqrt", &["float"], "").check_nudged();
    call("float", "sqrt", &["float"], "").flushing().check_nudged();
}

#[test]
fn relaxed_operations_keep_their_bounds() {
    let rows = [
        ("fdiv float %a, %b, !fpmath !1", 2),
        ("fdiv float 1.0, %b, !fpmath !0", 1),
        ("fdiv float %a, 3.0, !fpmath !1", 2),
        ("call float @llvm.sqrt(float %a), !fpmath !0", 1),
        ("call float @llvm.exp2(float %a)", 1),
        ("call float @llvm.exp(float %a)", 1),
        ("call float @llvm.exp10(float %a)", 1),
        ("call float @llvm.log2(float %a)", 1),
        ("call float @llvm.log(float %a)", 2),
        ("call float @llvm.log10(float %a)", 2),
        ("call float @llvm.pow(float %a, float %b)", 1),
    ];
    for (instruction, ulps) in rows {
        let operation = || operation("float", &["float"; 2], format!("%r = {instruction}")).within(ulps);
        operation().check();
        operation().flushing().check();
    }
    for name in ["exp2", "exp", "exp10", "log2", "log", "log10"] {
        ["half", "bfloat"].into_iter().for_each(|ty| call(ty, name, &[ty], "").within(1).check());
    }
}

#[test]
fn integer_powers() {
    let base = "%m = and i32 %a, 7; %x = uitofp i32 %m to double";
    operation("double", &["i32"], format!("{base}; %r = call double @llvm.powi(double %x, i32 13)")).check();
    let power = "%n = srem i32 %b, 12; %r = call double @llvm.powi(double %x, i32 %n)";
    operation("double", &["i32"; 2], format!("{base}; {power}")).within(1).check();
}

#[test]
fn conversions_round_once() {
    for float in FLOATS {
        for integer in ["i1", "i8", "i32", "i40", "i64", "i128"] {
            for sign in ["u", "s"] {
                operation(float, &[integer], format!("%r = {sign}itofp {integer} %a to {float}")).check();
                operation(integer, &[float], format!("%r = fpto{sign}i {float} %a to {integer}")).check();
                call(integer, &format!("fpto{sign}i.sat"), &[float], "").check();
            }
        }
    }
    let pairs = [("half", "float"), ("half", "double"), ("bfloat", "float"), ("bfloat", "double"), ("float", "double")];
    for (narrow, wide) in pairs {
        operation(wide, &[narrow], format!("%r = fpext {narrow} %a to {wide}")).check();
        operation(narrow, &[wide], format!("%r = fptrunc {wide} %a to {narrow}")).check();
    }
}
