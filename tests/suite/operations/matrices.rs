//! Every matrix operation, in a whole wave.

use super::{Trial, edges};
use crate::harness::{self, Target};
use fastrand::Rng;
use gpuc_frontend::interpreter::{Argument, Launch};
use gpuc_frontend::ir::{
    FunctionKind, Intrinsic, MatrixElement, MatrixFamily, MatrixOperation, Module, Opcode, Type, Value,
};
use gpuc_generator::{Case, Emitter, GLOBAL, matrix_type, sparse_index_type};
use gpuc_isa_amdgpu::Features;

pub fn matrices(target: Target) -> Vec<Trial> {
    let shapes = target.matrices().operations();
    let mut trials = Vec::new();
    for (immediate, shape) in shapes {
        trials.extend([false, true].map(|modified| matrix_trial(immediate, modified, None, target)));
        if shape.family == MatrixFamily::ScaledMfma {
            let formats = (0..25).map(|pair| [pair / 5, pair % 5]);
            trials.extend(formats.map(|pair| matrix_trial(immediate, pair[0] != 3, Some(pair), target)));
        }
    }
    if target.has(Features::CDNA4_INSTRUCTIONS) {
        trials.push(rearranging_trial());
        trials.extend(
            [("ds.read.tr4.b64", "<2 x i32>"), ("ds.read.tr6.b96", "<3 x i32>")]
                .map(|(name, ty)| transposing_trial(name, ty, target)),
        );
    } else if target.has(Features::WMMA | Features::OCP_FP8) {
        let types = if target.wave_size == 32 { ["<8 x i16>", "<2 x i32>"] } else { ["<4 x half>", "i32"] };
        let names = ["global.load.tr.b128", "global.load.tr.b64"].into_iter();
        trials.extend(names.zip(types).map(|(name, ty)| transposing_trial(name, ty, target)));
    }
    trials
}

/// The lanes address their rows in a shuffled order.
fn transposing_trial(name: &str, ty: &str, target: Target) -> Trial {
    let address = if name.starts_with("ds") { "ptr addrspace(3) %in_lds" } else { "ptr addrspace(1) %in_memory" };
    let text = format!(
        "@tile = internal addrspace(3) global [64 x <4 x i32>] poison, align 16
        define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {{
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %row = xor i32 %id, 21
          %in_memory = getelementptr <4 x i32>, ptr addrspace(1) %in, i32 %row
          %input = load <4 x i32>, ptr addrspace(1) %in_memory
          %slot = getelementptr <4 x i32>, ptr addrspace(3) @tile, i32 %id
          store <4 x i32> %input, ptr addrspace(3) %slot
          call void @llvm.amdgcn.wave.barrier()
          %in_lds = getelementptr <4 x i32>, ptr addrspace(3) @tile, i32 %row
          %column = call {ty} @llvm.amdgcn.{name}({address})
          %own = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 %id
          store {ty} %column, ptr addrspace(1) %own
          ret void
        }}"
    );
    let mut random = Rng::with_seed(0);
    let arguments = vec![Argument::Buffer(vec![0; 1024]), Argument::Buffer((0..1024).map(|_| random.u8(..)).collect())];
    Trial::exact(name.into(), harness::case(&text, Launch::new([1; 3], [target.wave_size, 1, 1], arguments)))
}

/// What lays a matrix out for a product: the transposing reads of LDS, and both swaps between rows of lanes.
fn rearranging_trial() -> Trial {
    let text = "
        @tile = internal addrspace(3) global [64 x i64] poison, align 8
        define amdgpu_kernel void @k(ptr addrspace(1) %data) {
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %own = getelementptr <4 x i32>, ptr addrspace(1) %data, i32 %id
          %input = load i64, ptr addrspace(1) %own
          %slot = getelementptr i64, ptr addrspace(3) @tile, i32 %id
          store i64 %input, ptr addrspace(3) %slot
          %column = call <4 x half> @llvm.amdgcn.ds.read.tr16.b64(ptr addrspace(3) %slot)
          %dwords = bitcast <4 x half> %column to <2 x i32>
          %bytes = call <2 x i32> @llvm.amdgcn.ds.read.tr8.b64(ptr addrspace(3) %slot)
          %both = xor <2 x i32> %dwords, %bytes
          %low = extractelement <2 x i32> %both, i32 0
          %high = extractelement <2 x i32> %both, i32 1
          %rows = call { i32, i32 } @llvm.amdgcn.permlane16.swap(i32 %low, i32 %high, i1 false, i1 false)
          %halves = call { i32, i32 } @llvm.amdgcn.permlane32.swap(i32 %low, i32 %low, i1 false, i1 false)
          store { i32, i32 } %rows, ptr addrspace(1) %own
          %next = getelementptr i64, ptr addrspace(1) %own, i32 1
          store { i32, i32 } %halves, ptr addrspace(1) %next
          ret void
        }";
    let mut random = Rng::with_seed(0);
    let mut launch =
        Launch::new([1; 3], [64, 1, 1], vec![Argument::Buffer((0..1024).map(|_| random.u8(..)).collect())]);
    launch.wave_size = 64;
    Trial::exact("transposition and swaps".into(), harness::case(text, launch))
}

/// Two products, the second adding to the first. The elements are small integers, so every sum is exact.
/// `formats` are those of a scaled MFMA's factors.
fn matrix_trial(immediate: u64, modified: bool, formats: Option<[usize; 2]>, target: Target) -> Trial {
    let shape = MatrixOperation::from_immediate(immediate);
    let mut code = Emitter::new("k".into(), FunctionKind::Kernel, &[GLOBAL; 4]);
    let id = code.intrinsic(Intrinsic::WorkitemIdX, Type::I32, &[]);
    let mut random = Rng::with_seed(immediate);
    let mut arguments = vec![Argument::Buffer(vec![0; 128 * target.wave_size as usize])];
    let mut matrices = Vec::new();
    for (which, (element, bits)) in
        [shape.a, shape.b, shape.accumulator].into_iter().zip(shape.operand_bits(target.wave_size)).enumerate()
    {
        let named = formats.and_then(|formats| Some(MatrixElement::FORMATS[*formats.get(which)?]));
        let (element, bits) = named.map_or((element, bits), |element| (element, 32 * element.bits()));
        // RDNA3's WMMA wants the same A and B in each 16 lanes.
        let distinct = if shape.is_replicated() && which < 2 { 16 } else { target.wave_size };
        let bytes = small_numbers(element, distinct * bits / 8, &mut random);
        arguments.push(Argument::Buffer(bytes.repeat((target.wave_size / distinct) as usize)));
        let address = code.offset(code.argument(which + 1), id, (bits / 8).into());
        matrices.push(code.load(matrix_type(shape, element, bits), address, 4));
    }
    let ty = code.ty(matrices[2]);
    for _ in 0..2 {
        let is_plain = shape.a == MatrixElement::F64 && !target.has(Features::NEGATED_F64_MFMA);
        let mut operands = matrix_operands(&mut code, shape, &matrices, modified && !is_plain, target);
        if let Some([a, b]) = formats {
            let fields = [(3, a), (4, b), (5, (a + b) % 4), (7, b % 4)];
            fields.into_iter().for_each(|(index, field)| operands[index] = code.constant(Type::I32, field as u64));
            for (index, mixer) in [(6, 0x9e37_79b9), (8, 0x85eb_ca6b)].into_iter().filter(|_| modified) {
                // Each byte stands for 1/2 or 1, by lane.
                let mixed = code.apply_constant(Opcode::Mul, id, mixer);
                let bits = code.apply_constant(Opcode::And, mixed, 0x0101_0101);
                operands[index] = code.apply_constant(Opcode::Or, bits, 0x7e7e_7e7e);
            }
        }
        matrices[2] = code.emit_with(Opcode::Intrinsic(Intrinsic::Matrix), ty, immediate, &operands);
    }
    let address = code.offset(code.argument(0), id, 128);
    code.store(address, matrices[2], 16);
    code.terminate(Opcode::Return, &[], &[]);
    let mut module = Module::default();
    module.functions.push(code.function);
    let mut launch = Launch::new([1; 3], [target.wave_size, 1, 1], arguments);
    launch.wave_size = target.wave_size;
    Trial::exact(format!("{}, modified: {modified}, formats: {formats:?}", shape.name), Case { module, launch })
}

fn small_numbers(element: MatrixElement, bytes: u32, random: &mut Rng) -> Vec<u8> {
    let size = element.bits().div_ceil(8) as usize;
    let number = |_| {
        let value = random.i8(-2..=2).into();
        let bits = match element {
            MatrixElement::I4 | MatrixElement::I8 | MatrixElement::I32 => random.u128(..),
            MatrixElement::Fp4 | MatrixElement::Fp6 | MatrixElement::Bf6 => random.u128(..),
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
fn matrix_operands(
    code: &mut Emitter,
    shape: &MatrixOperation,
    matrices: &[Value],
    modified: bool,
    target: Target,
) -> Vec<Value> {
    let mut constant = |ty, bits: u64| code.constant(ty, if modified { bits } else { 0 });
    let mut operands = matrices.to_vec();
    match (shape.family, shape.accumulator) {
        (MatrixFamily::Mfma, accumulator) => {
            let broadcasts = u64::from(shape.blocks > 1 && accumulator != MatrixElement::F64);
            operands.extend([broadcasts, broadcasts, 3].map(|bits| constant(Type::I32, bits)));
        }
        (MatrixFamily::ScaledMfma, _) => operands.extend([1, 0, 0, 0, 0, 0].map(|bits| constant(Type::I32, bits))),
        (MatrixFamily::Smfmac, _) => {
            let settings = [0, 1].map(|bits| constant(Type::I32, bits));
            operands.push(code.constant(Type::I32, 0x48c9_de84));
            operands.extend(settings);
        }
        (MatrixFamily::Swmmac, accumulator) => {
            let (flag, clear) = (constant(Type::I1, 1), constant(Type::I1, 0));
            let id = code.intrinsic(Intrinsic::WorkitemIdX, Type::I32, &[]);
            let turn = code.apply_constant(Opcode::Shl, id, 2);
            let places = code.constant(Type::I32, 0x48c9_de84);
            let places = code.apply(Opcode::Fshl, &[places, places, turn]);
            let indices = code.resize(places, sparse_index_type(shape, target.wave_size), Opcode::ZExt);
            match accumulator {
                MatrixElement::I32 => {
                    operands = vec![flag, matrices[0], clear, matrices[1], matrices[2], indices, flag]
                }
                _ => operands.push(indices),
            }
        }
        (_, MatrixElement::I32) => {
            let (flag, clear) = (constant(Type::I1, 1), constant(Type::I1, 0));
            operands = vec![flag, matrices[0], clear, matrices[1], matrices[2], flag];
        }
        (_, MatrixElement::F32) => {}
        _ => operands.push(constant(Type::I1, shape.is_replicated().into())),
    }
    operands
}
