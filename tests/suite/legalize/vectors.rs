//! Vectors, aggregates and operations across lanes.

use super::harness::{call, operation};
use gpuc_frontend::interpreter::Approximation::Nearest;

const ELEMENTS: [(&str, u32); 10] = [
    ("i1", 1),
    ("i4", 4),
    ("i8", 8),
    ("i16", 16),
    ("half", 16),
    ("bfloat", 16),
    ("float", 32),
    ("i48", 48),
    ("double", 64),
    ("i96", 96),
];

fn for_each_vector(check: impl Fn(&str, &str, u32, u32)) {
    for (element, width) in ELEMENTS {
        [1, 2, 3, 8].into_iter().for_each(|length| check(&format!("<{length} x {element}>"), element, length, width));
    }
}

#[test]
fn elements_move() {
    for_each_vector(|ty, element, length, _| {
        let index = format!("%i = urem i32 %b, {length}");
        operation(element, &[ty, "i32"], format!("{index}; %r = extractelement {ty} %a, i32 %i")).check();
        operation(ty, &[ty, "i32", element], format!("{index}; %r = insertelement {ty} %a, {element} %c, i32 %i"))
            .check();
        operation(ty, &[ty, element], format!("%r = insertelement {ty} %a, {element} %b, i32 {}", length / 2)).check();
        let mask = format!("<5 x i32> <i32 {length}, i32 0, i32 poison, i32 {}, i32 {}>", length - 1, 2 * length - 1);
        operation(&format!("<5 x {element}>"), &[ty, ty], format!("%r = shufflevector {ty} %a, {ty} %b, {mask}"))
            .check();
    });
}

#[test]
fn choices() {
    for_each_vector(|ty, _, length, _| {
        for condition in ["i1".into(), format!("<{length} x i1>")] {
            operation(ty, &[ty, ty, &condition], format!("%r = select {condition} %c, {ty} %a, {ty} %b")).check();
        }
        let join = format!("br i1 %c, label %x, label %y; x:; br label %y; y:; %r = phi {ty} [%a, %x], [%b, %entry]");
        operation(ty, &[ty, ty, "i1"], join).check();
    });
}

#[test]
fn bitcasts() {
    for_each_vector(|ty, _, length, width| {
        let bits = length * width;
        let others =
            ELEMENTS.iter().filter(|row| bits % row.1 == 0).map(|row| format!("<{} x {}>", bits / row.1, row.0));
        let reversed: Vec<_> = (0..length).rev().map(|index| format!("i32 {index}")).collect();
        let shuffle = format!("%s = shufflevector {ty} %a, {ty} poison, <{length} x i32> <{}>", reversed.join(", "));
        for other in others.step_by(2).chain([format!("i{bits}")]) {
            operation(&other, &[ty], format!("{shuffle}; %r = bitcast {ty} %s to {other}")).check();
        }
    });
}

#[test]
fn arithmetic_and_reductions() {
    for_each_vector(|ty, element, _, _| {
        if element.starts_with('i') {
            operation(ty, &[ty, ty], format!("%r = mul {ty} %a, %b")).check();
            call(element, "vector.reduce.smax", &[ty], "").check();
        } else {
            for processor in ["gfx942", "gfx1100"] {
                operation(ty, &[ty, ty], format!("%r = fsub {ty} %a, %b")).check_with(processor, &[Nearest]);
            }
            call(ty, "maxnum", &[ty, ty], "").check();
            call(element, "vector.reduce.fadd", &[element, ty], "").check();
        }
    });
}

#[test]
fn aggregates_and_vectors_of_pointers() {
    let ty = "{i8, [2 x {i16, <3 x half>}], {}, i128, i1}";
    let swap = format!("%f = extractvalue {ty} %b, 1, 0; %n = insertvalue {ty} %a, {{i16, <3 x half>}} %f, 1, 1");
    operation(ty, &[ty, ty, "i1"], format!("{swap}; %r = select i1 %c, {ty} %n, {ty} %a")).check();
    let pointers = "<2 x ptr addrspace(1)>";
    let offsets = format!(
        "%p = getelementptr i32, ptr addrspace(1) %a.at, <2 x i8> %a; %r = ptrtoint {pointers} %p to <2 x i40>"
    );
    operation("<2 x i40>", &["<2 x i8>"], offsets).check();
}

#[test]
fn lane_operations_take_any_type() {
    for processor in ["gfx942", "gfx1100"] {
        for ty in ["i1", "i16", "half", "float", "i64", "<3 x i16>", "<5 x float>"] {
            call(ty, "amdgcn.readfirstlane", &[ty], "").check_with(processor, &[Nearest]);
            call(ty, "amdgcn.readlane", &[ty], ", i32 5").check_with(processor, &[Nearest]);
        }
        call("i64", "amdgcn.update.dpp", &["i64"; 2], ", i32 273, i32 15, i32 15, i1 false")
            .check_with(processor, &[Nearest]);
        call("i64", "amdgcn.ballot", &["i1"], "").check_with(processor, &[Nearest]);
        for name in ["umin", "max", "add", "sub", "xor"] {
            for ty in ["i32", "i64"] {
                call(ty, &format!("amdgcn.wave.reduce.{name}"), &[ty], ", i32 0").check_with(processor, &[Nearest]);
            }
        }
    }
}
