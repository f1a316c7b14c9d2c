//! The conversions with a scale or with stochastic rounding.

use super::{Trial, edges};
use crate::harness::{self, Config, Target, values_of};
use fastrand::Rng;
use gpuc_frontend::interpreter::{Argument, Launch};
use gpuc_frontend::ir::{Intrinsic, MatrixElement, PackedConversion, Type};
use gpuc_generator::Case;
use gpuc_isa_amdgpu::Features;
use std::fmt::Write;

/// The bytes that each operand, and the result, has in each lane.
const SLOT: usize = 128;
const LANES: usize = 64;

pub fn scaled_conversions(target: Target) -> Vec<Trial> {
    let all = Intrinsic::ALL.iter().filter_map(|&intrinsic| Some((intrinsic, PackedConversion::of(intrinsic)?)));
    let trials = |(intrinsic, conversion): (Intrinsic, PackedConversion)| {
        let parts = if conversion.replaces_part() || conversion.source_part().is_some() { 4 } else { 1 };
        (0..parts).map(move |part| {
            let mut random = Rng::with_seed(part.into());
            let inputs = (0..LANES).flat_map(|_| inputs(conversion, &mut random)).collect();
            Trial::exact(format!("{}, part {part}", intrinsic.name()), case(intrinsic, part, inputs))
        })
    };
    all.filter(|_| target.has(Features::CDNA4_INSTRUCTIONS)).flat_map(trials).collect()
}

fn float_type(element: MatrixElement) -> Option<(Type, &'static str)> {
    match element {
        MatrixElement::F16 => Some((Type::F16, "half")),
        MatrixElement::Bf16 => Some((Type::BF16, "bfloat")),
        MatrixElement::F32 => Some((Type::F32, "float")),
        _ => None,
    }
}

fn llvm_type(element: MatrixElement, count: u32) -> String {
    match (float_type(element), count) {
        (Some((_, name)), 1) => name.into(),
        (Some((_, name)), _) => format!("<{count} x {name}>"),
        (None, 32) => "<6 x i32>".into(),
        (None, _) => "i32".into(),
    }
}

/// Each operand that is no constant comes from a slot of its own.
fn case(intrinsic: Intrinsic, part: u32, inputs: Vec<u8>) -> Case {
    let conversion = PackedConversion::of(intrinsic).unwrap();
    let PackedConversion { from, to, count, sources, .. } = conversion;
    let result = match (to.bits(), count) {
        (8, 2) => "<2 x i16>".into(),
        (16, 1) => llvm_type(to, 2),
        _ => llvm_type(to, count),
    };
    let mut types = Vec::from_iter(conversion.replaces_part().then(|| result.clone()));
    types.extend(vec![llvm_type(from, count / sources as u32); sources]);
    types.extend(conversion.is_stochastic.then(|| "i32".into()));
    types.extend(conversion.is_scaled.then(|| "float".into()));
    let (mut loads, mut operands) = (String::new(), Vec::new());
    for (index, ty) in types.iter().enumerate() {
        let stride = SLOT * types.len();
        writeln!(
            loads,
            "%at{index} = getelementptr [{stride} x i8], ptr addrspace(1) %in, i32 %id, i32 {}",
            SLOT * index
        )
        .unwrap();
        writeln!(loads, "%x{index} = load {ty}, ptr addrspace(1) %at{index}, align 16").unwrap();
        operands.push(format!("{ty} %x{index}"));
    }
    let parts =
        conversion.source_part().into_iter().chain(conversion.replaces_part().then(|| conversion.result_bits()));
    operands.extend(parts.map(|bits| if bits == 8 { format!("i32 {part}") } else { format!("i1 {}", part % 2) }));
    let text = format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {{
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          {loads}
          %result = call {result} @llvm.amdgcn.{}({})
          %to = getelementptr [{SLOT} x i8], ptr addrspace(1) %out, i32 %id
          store {result} %result, ptr addrspace(1) %to, align 16
          ret void
        }}",
        intrinsic.name(),
        operands.join(", ")
    );
    let lanes = inputs.len() / (SLOT * types.len());
    let arguments = vec![Argument::Buffer(vec![0; SLOT * lanes]), Argument::Buffer(inputs)];
    harness::case(&text, Launch::new([1; 3], [lanes as u32, 1, 1], arguments))
}

/// One lane's. Floats range from what rounds to 0 to what overflows.
fn inputs(conversion: PackedConversion, random: &mut Rng) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut slot = |ty: Option<Type>| match ty {
        Some(ty) => {
            let mut number = || (random.i32(-64..=64) as f64 / 16.0) * 2f64.powi(random.i32(-6..6));
            let size = ty.bits() as usize / 8;
            bytes.extend(
                (0..SLOT / size).flat_map(|_| edges::encode(ty, number()).to_le_bytes().into_iter().take(size)),
            );
        }
        None => bytes.extend((0..SLOT).map(|_| random.u8(..))),
    };
    conversion.replaces_part().then(|| slot(None));
    (0..conversion.sources).for_each(|_| slot(float_type(conversion.from).map(|(ty, _)| ty)));
    conversion.is_stochastic.then(|| slot(None));
    conversion.is_scaled.then(|| slot(Some(Type::F32)));
    bytes
}

/// Results worked out from the formats' definitions. Only the scale's exponent counts.
#[test]
fn a_scale_divides_what_is_narrowed_and_multiplies_what_is_widened() {
    use Intrinsic::*;
    let float = f32::to_bits;
    let cases: [(Intrinsic, u32, &[u32], u32); 7] = [
        (CvtScaleF32Fp8, 1, &[0x0000_3c00, float(4.5)], float(6.0)),
        (CvtScalePkF16Fp4, 2, &[0x00f1_0000, float(2.0)], 0xca00_3c00),
        (CvtScalePkFp4F32, 3, &[0x1122_3344, float(6.0), float(-100.0), float(4.0)], 0xf322_3344),
        (CvtScalePkBf8F32, 1, &[0x1122_3344, float(1.0), float(1e9), float(0.5)], 0x7c40_3344),
        (CvtScaleSrFp8F32, 0, &[0, float(1.03125), 0xc000_0000, float(1.0)], 0x39),
        (CvtScaleSrFp8F32, 0, &[0, float(1.03125), 0xbfff_ffff, float(1.0)], 0x38),
        (CvtScalePk32F32Bf6, 0, &[0b01_1111, float(0.25)], float(7.0)),
    ];
    let target = Target::ALL.into_iter().find(|target| target.has(Features::CDNA4_INSTRUCTIONS)).unwrap();
    for (intrinsic, part, operands, expected) in cases {
        let slot = |&bits: &u32| bits.to_le_bytes().into_iter().chain([0; SLOT - 4]);
        let mut case = case(intrinsic, part, operands.iter().flat_map(slot).collect());
        target.adapt(&mut case.launch);
        let interpreted = harness::interpret(&case).unwrap();
        assert_eq!(values_of(&interpreted.buffer(0).bits, u32::from_le_bytes)[0], expected, "{}", intrinsic.name());
        harness::check(&case, &Config::new(target), 0).unwrap();
    }
}

/// It takes two passes, and the second would read what the first has written.
#[test]
fn a_stochastic_pair_keeps_its_result_apart_from_its_sources() {
    let target = Target::ALL.into_iter().find(|target| target.has(Features::CDNA4_INSTRUCTIONS)).unwrap();
    for [old, random] in [["%id", "%id"], ["%n", "%n"], ["poison", "%id"], ["7", "7"]] {
        let text = format!(
            "define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {{
              %id = call i32 @llvm.amdgcn.workitem.id.x()
              %pair = call i32 @llvm.amdgcn.cvt.scalef32.sr.pk.fp4.f32(i32 {old}, <2 x float> <float 1.25, float 5.0>, i32 {random}, float 1.0, i32 0)
              %byte = and i32 %pair, 255
              store i32 %byte, ptr addrspace(1) %out
              ret void
            }}"
        );
        let arguments = vec![Argument::Buffer(vec![0; 4]), Argument::Bytes(vec![1, 2, 3, 200])];
        let mut case = harness::case(&text, Launch::new([1; 3], [1; 3], arguments));
        target.adapt(&mut case.launch);
        harness::check(&case, &Config::new(target), 0).unwrap();
    }
}
