//! Each integer operation at narrow, native and wide widths.

use super::harness::{call, operation};

const WIDTHS: [u32; 11] = [1, 7, 8, 16, 32, 33, 48, 64, 100, 128, 160];

fn at_each_width(check: impl Fn(&str, u32)) {
    WIDTHS.into_iter().for_each(|width| check(&format!("i{width}"), width));
}

#[test]
fn arithmetic_and_comparisons() {
    at_each_width(|ty, _| {
        for name in ["add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr"] {
            operation(ty, &[ty, ty], format!("%r = {name} {ty} %a, %b")).check();
        }
        for condition in ["eq", "ne", "ult", "uge", "sgt", "sle"] {
            operation("i1", &[ty, ty], format!("%r = icmp {condition} {ty} %a, %b")).check();
        }
    });
}

#[test]
fn constant_shifts() {
    at_each_width(|ty, width| {
        for amount in [0, 5, 32, 41, 97].into_iter().filter(|&amount| amount < width) {
            for name in ["shl", "lshr", "ashr"] {
                operation(ty, &[ty], format!("%r = {name} {ty} %a, {amount}")).check();
            }
            call(ty, "fshl", &[ty, ty], &format!(", {ty} {amount}")).check();
        }
    });
}

#[test]
fn intrinsics() {
    at_each_width(|ty, width| {
        let saturating = ["uadd.sat", "sadd.sat", "usub.sat", "ssub.sat", "ushl.sat", "sshl.sat"];
        for name in ["umin", "umax", "smin", "smax"].into_iter().chain(saturating) {
            call(ty, name, &[ty, ty], "").check();
        }
        for name in ["abs", "ctlz", "cttz"] {
            call(ty, name, &[ty], ", i1 false").check();
        }
        for name in ["ctpop", "bitreverse"].into_iter().chain((width % 16 == 0).then_some("bswap")) {
            call(ty, name, &[ty], "").check();
        }
        for name in ["uadd", "sadd", "usub", "ssub", "umul", "smul"] {
            call(&format!("{{{ty}, i1}}"), &format!("{name}.with.overflow"), &[ty, ty], "").check();
        }
        for name in ["fshl", "fshr"] {
            call(ty, name, &[ty, ty, ty], "").check();
        }
        call("i8", "ucmp", &[ty, ty], "").check();
        call("i2", "scmp", &[ty, ty], "").check();
    });
}

#[test]
fn changes_of_width() {
    at_each_width(|narrow, width| {
        for wide in WIDTHS.into_iter().filter(|&wide| wide > width).map(|wide| format!("i{wide}")) {
            let through = |name| format!("%n = trunc {wide} %a to {narrow}; %r = {name} {narrow} %n to {wide}");
            operation(&wide, &[&wide], through("zext")).check();
            operation(&wide, &[&wide], through("sext")).check();
        }
    });
}

const DIVISIONS: [&str; 4] = ["udiv", "urem", "sdiv", "srem"];

#[test]
fn division_holds_when_the_reciprocal_is_off() {
    for ty in ["i8", "i16", "i22", "i24", "i32", "i48", "i64"] {
        DIVISIONS.into_iter().for_each(|name| division(name, ty).check_nudged());
    }
}

#[test]
fn small_dividends_of_wide_divisors() {
    for name in ["udiv", "urem"] {
        let operands = "%x = lshr i64 %a, 32; %y = call i64 @llvm.umax(i64 %b, i64 1)";
        operation("i64", &["i64"; 2], format!("{operands}; %r = {name} i64 %x, %y")).check_nudged();
    }
}

#[test]
fn wide_division() {
    DIVISIONS.into_iter().for_each(|name| division(name, "i96").check());
}

fn division(name: &str, ty: &str) -> super::harness::Operation {
    let bad =
        if name.starts_with('s') { "%n = add TY %b, 1; %bad = icmp ult TY %n, 2" } else { "%bad = icmp eq TY %b, 0" };
    operation(
        ty,
        &[ty, ty],
        format!("{bad}; %d = select i1 %bad, TY 3, TY %b; %r = {name} TY %a, %d").replace("TY", ty),
    )
}

#[test]
fn division_by_constants() {
    let small = [1, 2, 3, 7, 14, 16, 100, -2, -3, -7, -128];
    let large = [641, 3122, 0x7fff_ffff, -0x8000_0000, 1_000_000_007];
    for (ty, divisors) in [("i8", &small[..]), ("i32", &small), ("i32", &large), ("i64", &small), ("i64", &large)] {
        for divisor in divisors {
            for name in DIVISIONS {
                operation(ty, &[ty], format!("%r = {name} {ty} %a, {divisor}")).check();
            }
            operation(ty, &[ty], format!("%r = sdiv exact {ty} %a, {divisor}")).check();
            operation(ty, &[ty], format!("%h = ashr {ty} %a, 3; %r = sdiv {ty} %h, {divisor}")).check();
            operation(ty, &[ty], format!("%h = lshr {ty} %a, 1; %r = udiv {ty} %h, {divisor}")).check();
        }
    }
}
