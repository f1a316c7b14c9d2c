//! The operations between lanes, in whole waves and in parts of them, and the matrix operations.

use super::{Trial, edges};
use crate::harness::{self, Target};
use fastrand::Rng;
use gpuc_frontend::interpreter::{Argument, Launch};
use gpuc_frontend::ir::{
    FunctionKind, Intrinsic, MatrixElement, MatrixFamily, MatrixOperation, Module, Opcode, Type, Value,
};
use gpuc_generator::{Case, Emitter, GLOBAL};

/// Calls whose result and data have the type `T`. `%a` and `%b` differ by lane; `%u` and the `i32` `%five` do not.
const MOVES: [&str; 9] = [
    "readfirstlane.S(T %a)",
    "readfirstlane.S(T %u)",
    "readlane.S(T %a, i32 5)",
    "readlane.S(T %a, i32 %five)",
    "writelane.S(T %u, i32 %five, T %a)",
    "writelane.S(T %u, i32 5, T %u)",
    "update.dpp.S(T %b, T %a, i32 27, i32 15, i32 15, i1 false)",
    "update.dpp.S(T %b, T %a, i32 273, i32 5, i32 14, i1 true)",
    "update.dpp.S(T %u, T %a, i32 259, i32 15, i32 15, i1 false)",
];
const TYPES: [(&str, &str); 6] =
    [("i16", "i16"), ("i32", "i32"), ("float", "f32"), ("i64", "i64"), ("double", "f64"), ("<2 x half>", "v2f16")];

/// Calls on `i32` alone. `%address` is that of a lane in the same half of the wave, and no two lanes have the same.
const ON_WORDS: [&str; 10] = [
    "ds.bpermute(i32 %address, i32 %a)",
    "ds.bpermute(i32 20, i32 %u)",
    "ds.permute(i32 %address, i32 %a)",
    "ds.swizzle(i32 %a, i32 32795)",
    "ds.swizzle(i32 %a, i32 16415)",
    "ds.swizzle(i32 %a, i32 1147)",
    "mbcnt.lo(i32 %a, i32 %b)",
    "mbcnt.hi(i32 %u, i32 %b)",
    "update.dpp.i32(i32 %b, i32 %a, i32 320, i32 15, i32 15, i1 false)",
    "update.dpp.i32(i32 %b, i32 %a, i32 293, i32 15, i32 15, i1 true)",
];
const ON_GFX1100: [&str; 5] = [
    "permlane16.i32(i32 %b, i32 %a, i32 %u, i32 19088743, i1 false, i1 false)",
    "permlanex16.i32(i32 %b, i32 %a, i32 1985229328, i32 %u, i1 false, i1 true)",
    "mov.dpp8.i32(i32 %a, i32 342391)",
    "update.dpp.i32(i32 %b, i32 %a, i32 339, i32 15, i32 15, i1 false)",
    "update.dpp.i32(i32 %b, i32 %a, i32 357, i32 15, i32 15, i1 false)",
];
const GFX942_DPP_CONTROLS: [u32; 7] = [0x130, 0x134, 0x138, 0x13c, 0x142, 0x143, 0x153];
const REDUCTIONS: [&str; 9] = ["add", "sub", "min", "max", "umin", "umax", "and", "or", "xor"];

pub fn lane_operations(target: Target) -> Vec<Trial> {
    let typed = |call: &str, (ty, suffix): (&'static str, &str)| {
        (ty, format!("%r = call {ty} @llvm.amdgcn.{}", call.replace('T', ty).replace('S', suffix)))
    };
    let mut bodies: Vec<_> = MOVES.iter().flat_map(|call| TYPES.map(|ty| typed(call, ty))).collect();
    let mut on_words = Vec::from(ON_WORDS.map(String::from));
    if target.processor == "gfx942" {
        let dpp = |control| format!("update.dpp.i32(i32 %b, i32 %a, i32 {control}, i32 14, i32 15, i1 false)");
        on_words.extend(GFX942_DPP_CONTROLS.map(dpp));
    } else {
        on_words.extend(ON_GFX1100.map(String::from));
        on_words.push("permlane64.i32(i32 %a)".into());
    }
    bodies.extend(on_words.iter().map(|call| typed(call, TYPES[1])));
    for (name, data) in REDUCTIONS.iter().flat_map(|name| [(name, "%a"), (name, "%u")]) {
        bodies.extend([TYPES[1], TYPES[3]].map(|ty| typed(&format!("wave.reduce.{name}.S(T {data}, i32 0)"), ty)));
    }
    let mask = if target.wave_size == 32 { "i32" } else { "i64" };
    for data in ["%a", "%u"] {
        bodies.push((
            mask,
            format!("%vote = icmp slt {mask} {data}, 0\n%r = call {mask} @llvm.amdgcn.ballot.{mask}(i1 %vote)"),
        ));
    }
    let inverse = format!(
        "%own = call i1 @llvm.amdgcn.inverse.ballot.{mask}({mask} %u)\n%r = select i1 %own, {mask} %a, {mask} %b"
    );
    bodies.push((mask, inverse));
    bodies.iter().flat_map(|(ty, body)| [0, 3].map(|skipped| lane_trial(ty, body, skipped, target))).collect()
}

/// Unless `skipped` is 0, the lanes with that number modulo 4 take no part, and the second wave is partly filled.
fn lane_trial(ty: &str, body: &str, skipped: u32, target: Target) -> Trial {
    let text = format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %five) {{
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %from = getelementptr [2 x i64], ptr addrspace(1) %in, i32 %id
          %next = getelementptr i64, ptr addrspace(1) %from, i32 1
          %a = load {ty}, ptr addrspace(1) %from
          %b = load {ty}, ptr addrspace(1) %next
          %u = load {ty}, ptr addrspace(1) %in
          %other = xor i32 %id, 22
          %address = shl i32 %other, 2
          %quarter = and i32 %id, {skipped}
          %rests = icmp eq i32 %quarter, 3
          br i1 %rests, label %end, label %work
        work:
          {body}
          %to = getelementptr i64, ptr addrspace(1) %out, i32 %id
          store {ty} %r, ptr addrspace(1) %to
          br label %end
        end:
          ret void
        }}"
    );
    // An idle lane's register may hold anything, which the emulator does not let a kernel store.
    let threads = if skipped == 0 {
        2 * target.wave_size
    } else if body.contains("permlane64") {
        target.wave_size
    } else {
        target.wave_size + 9
    };
    let mut random = Rng::with_seed(2);
    let input = (0..16 * threads).map(|_| random.u8(..)).collect();
    let arguments = vec![
        Argument::Buffer(vec![0; 8 * threads as usize]),
        Argument::Buffer(input),
        Argument::Bytes(vec![5, 0, 0, 0]),
    ];
    let mut launch = Launch::new([1; 3], [threads, 1, 1], arguments);
    launch.wave_size = target.wave_size;
    Trial::exact(format!("{} in {threads} threads", body.replace('\n', "; ")), harness::case(&text, launch))
}

pub fn matrices(target: Target) -> Vec<Trial> {
    let is_there =
        |(_, shape): &(usize, &MatrixOperation)| (shape.family == MatrixFamily::Wmma) == (target.processor != "gfx942");
    let shapes = MatrixOperation::ALL.iter().enumerate().filter(is_there);
    shapes.flat_map(|(index, _)| [false, true].map(|modified| matrix_trial(index as u64, modified, target))).collect()
}

/// Two products, the second adding to the first. The elements are small integers, so every sum is exact.
fn matrix_trial(immediate: u64, modified: bool, target: Target) -> Trial {
    let shape = MatrixOperation::from_immediate(immediate);
    let mut code = Emitter::new("k".into(), FunctionKind::Kernel, &[GLOBAL; 4]);
    let id = code.intrinsic(Intrinsic::WorkitemIdX, Type::I32, &[]);
    let mut random = Rng::with_seed(immediate);
    let mut arguments = vec![Argument::Buffer(vec![0; 128 * target.wave_size as usize])];
    let mut matrices = Vec::new();
    for (which, (element, bits)) in
        [shape.a, shape.b, shape.accumulator].into_iter().zip(shape.operand_bits(target.wave_size)).enumerate()
    {
        // WMMA wants the same A and B in each 16 lanes.
        let distinct = if shape.family == MatrixFamily::Wmma && which < 2 { 16 } else { target.wave_size };
        let bytes = small_numbers(element, distinct * bits / 8, &mut random);
        arguments.push(Argument::Buffer(bytes.repeat((target.wave_size / distinct) as usize)));
        let address = code.offset(code.argument(which + 1), id, (bits / 8).into());
        matrices.push(code.load(operand_type(shape, element, bits), address, 4));
    }
    let ty = code.ty(matrices[2]);
    for _ in 0..2 {
        let operands = matrix_operands(&mut code, shape, &matrices, modified);
        matrices[2] = code.emit_with(Opcode::Intrinsic(Intrinsic::Matrix), ty, immediate, &operands);
    }
    let address = code.offset(code.argument(0), id, 128);
    code.store(address, matrices[2], 16);
    code.terminate(Opcode::Return, &[], &[]);
    let mut module = Module::default();
    module.functions.push(code.function);
    let mut launch = Launch::new([1; 3], [target.wave_size, 1, 1], arguments);
    launch.wave_size = target.wave_size;
    Trial::exact(format!("{}, modified: {modified}", shape.name), Case { module, launch })
}

fn operand_type(shape: &MatrixOperation, element: MatrixElement, bits: u32) -> Type {
    let scalar = match element {
        MatrixElement::F16 => Type::F16,
        MatrixElement::Bf16 => Type::I16,
        MatrixElement::F32 | MatrixElement::Xf32 => Type::F32,
        MatrixElement::F64 => Type::F64,
        _ if shape.family == MatrixFamily::Mfma && bits == 64 => Type::I64,
        _ => Type::I32,
    };
    if bits == scalar.bits() { scalar } else { scalar.vector(bits / scalar.bits()) }
}

fn small_numbers(element: MatrixElement, bytes: u32, random: &mut Rng) -> Vec<u8> {
    let size = element.bits().div_ceil(8) as usize;
    let number = |_| {
        let value = random.i8(-2..=2).into();
        let bits = match element {
            MatrixElement::I4 | MatrixElement::I8 | MatrixElement::I32 => random.u128(..),
            MatrixElement::Fp8 | MatrixElement::Bf8 => [0, 0x40, 0xc0, 0x44, 0x48][random.usize(..5)],
            MatrixElement::F16 => edges::encode(Type::F16, value),
            MatrixElement::Bf16 => edges::encode(Type::BF16, value),
            MatrixElement::F32 | MatrixElement::Xf32 => edges::encode(Type::F32, value),
            MatrixElement::F64 => edges::encode(Type::F64, value),
        };
        bits.to_le_bytes().into_iter().take(size)
    };
    (0..bytes as usize / size).flat_map(number).collect()
}

/// If `modified`, the constants ask for the broadcasts, lane patterns, signs and halves that the shape allows.
fn matrix_operands(code: &mut Emitter, shape: &MatrixOperation, matrices: &[Value], modified: bool) -> Vec<Value> {
    let mut constant = |ty, bits: u64| code.constant(ty, if modified { bits } else { 0 });
    let mut operands = matrices.to_vec();
    match (shape.family, shape.accumulator) {
        (MatrixFamily::Mfma, accumulator) => {
            let broadcasts = u64::from(shape.blocks > 1 && accumulator != MatrixElement::F64);
            operands.extend([broadcasts, broadcasts, 3].map(|bits| constant(Type::I32, bits)));
        }
        (MatrixFamily::Smfmac, _) => {
            let settings = [0, 1].map(|bits| constant(Type::I32, bits));
            operands.push(code.constant(Type::I32, 0x48c9_de84));
            operands.extend(settings);
        }
        (_, MatrixElement::I32) => {
            let (flag, clear) = (constant(Type::I1, 1), constant(Type::I1, 0));
            operands = vec![flag, matrices[0], clear, matrices[1], matrices[2], flag];
        }
        (_, MatrixElement::F32) => {}
        _ => operands.push(constant(Type::I1, 1)),
    }
    operands
}
