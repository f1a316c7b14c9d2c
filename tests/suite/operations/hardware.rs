//! The intrinsics that are one arithmetic instruction each.

use super::Tolerance::{Absolute, Ulps};
use super::Trial;
use super::table::{Operand, Operation, trials};
use crate::harness::Target;
use gpuc_frontend::ir::Intrinsic::{self, *};
use gpuc_frontend::ir::{Opcode, Type};
use gpuc_isa_amdgpu::Features;

pub fn hardware_operations(target: Target) -> Vec<Trial> {
    let mut all = integers(target);
    all.extend([Type::F16, Type::F32, Type::F64].into_iter().flat_map(floats));
    all.extend(singles(target));
    trials(all, target)
}

fn intrinsic(intrinsic: Intrinsic, result: Type, operands: &[Operand]) -> Operation {
    Operation::new(Opcode::Intrinsic(intrinsic), result, operands)
}

fn integers(target: Target) -> Vec<Operation> {
    let [word, long, pair, quad] = [Type::I32, Type::I64, Type::I16.vector(2), Type::I32.vector(4)].map(Operand::edges);
    let on_words = |operation, count| intrinsic(operation, Type::I32, &vec![word.clone(); count]);
    let mut all =
        vec![on_words(Sffbh, 1), intrinsic(MqsadU32U8, Type::I32.vector(4), &[long.clone(), word.clone(), quad])];
    all.extend([MulU24, MulI24, MulHighU24, MulHighI24].map(|operation| on_words(operation, 2)));
    all.extend([AlignByte, Perm, Lerp, SadU8, SadHiU8, SadU16, MsadU8].map(|operation| on_words(operation, 3)));
    if target.has(Features::CDNA4_INSTRUCTIONS) {
        all.push(on_words(Prng, 1));
        all.extend([AshrPkI8, AshrPkU8].map(|operation| intrinsic(operation, Type::I16, &vec![word.clone(); 3])));
        for (ty, table) in [(Type::I32, 0x96), (Type::I32, 0x1b), (Type::I16, 0xd2)] {
            let any = Operand::edges(ty);
            all.push(intrinsic(Bitop3, ty, &[any.clone(), any.clone(), any, Operand::Immediate(Type::I32, table)]));
        }
    }
    let fields = [
        word.clone(),
        Operand::integers(Type::I32, &[0, 1, 8, 23, 31]),
        Operand::integers(Type::I32, &[0, 1, 7, 16, 31]),
    ];
    all.extend([Ubfe, Sbfe].map(|operation| intrinsic(operation, Type::I32, &fields)));
    let selectors = Operand::integers(Type::I32, &[0x0001_0203, 0x0704_0605, 0x0b0a_0908, 0x0c0d_0c03]);
    all.push(intrinsic(Perm, Type::I32, &[word.clone(), word.clone(), selectors]));
    all.extend(
        [QsadPkU16U8, MqsadPkU16U8]
            .map(|operation| intrinsic(operation, Type::I64, &[long.clone(), word.clone(), long.clone()])),
    );
    all.extend(
        [CvtPkI16, CvtPkU16].map(|operation| intrinsic(operation, Type::I16.vector(2), &[word.clone(), word.clone()])),
    );
    for clamps in [0, 1] {
        let flag = |bit| Operand::Immediate(Type::I1, bit);
        let dot = |operation, factor: &Operand| {
            intrinsic(operation, Type::I32, &[factor.clone(), factor.clone(), word.clone(), flag(clamps)])
        };
        all.extend([Udot4, Udot8, Sdot4, Sdot8].map(|operation| dot(operation, &word)));
        all.extend(if target.has(Features::MFMA) {
            [Sdot2, Udot2].map(|operation| dot(operation, &pair))
        } else {
            let operands = [flag(clamps), word.clone(), flag(1 - clamps), word.clone(), word.clone(), flag(clamps)];
            [Sudot4, Sudot8].map(|operation| intrinsic(operation, Type::I32, &operands))
        });
    }
    all
}

fn floats(ty: Type) -> Vec<Operation> {
    let any = Operand::edges(ty);
    let on_edges = |operation, count| intrinsic(operation, ty, &vec![any.clone(); count]);
    let mut all = vec![on_edges(Fract, 1), on_edges(FrexpMant, 1)];
    // These are the divisor and the dividend, with any number in place of the quotient.
    all.push(intrinsic(DivFixup, ty, &[Operand::floats(ty, &[1.5, -3.0]), any.clone(), any.clone()]));
    all.push(intrinsic(FrexpExp, if ty == Type::F16 { Type::I16 } else { Type::I32 }, std::slice::from_ref(&any)));
    all.extend([Rcp, Rsq, Sqrt].map(|operation| on_edges(operation, 1).within(Ulps(1.0))));
    if ty == Type::F64 {
        all.push(intrinsic(
            TrigPreop,
            ty,
            &[Operand::floats(ty, &[1.0, 1e20, 1e100, 1e300]), Operand::integers(Type::I32, &[0, 1, 2])],
        ));
    } else {
        all.push(intrinsic(Fmed3, ty, &vec![Operand::floats(ty, &[0.0, 1.0, -1.5, 0.25, 7.0, f64::INFINITY]); 3]));
        all.extend([Exp2, Log].map(|operation| on_edges(operation, 1).within(Ulps(1.0))));
        let turns = [Operand::floats(ty, &[0.0, 0.1, 0.25, -0.4, 0.5, 3.7, f64::INFINITY])];
        all.extend([Sin, Cos].map(|operation| intrinsic(operation, ty, &turns).within(Absolute(1.0))));
    }
    if ty != Type::F16 {
        let normal = Operand::floats(ty, &[1.0, -3.0, 1e-30, 1e30, 3e38, 1e-37]);
        let scale =
            |which| intrinsic(DivScale, ty, &[normal.clone(), normal.clone(), Operand::Immediate(Type::I1, which)]);
        all.extend([0, 1].map(|which| Operation { second_result: Some(Type::I1), ..scale(which) }));
        all.push(intrinsic(
            DivFmas,
            ty,
            &[normal.clone(), normal.clone(), normal, Operand::integers(Type::I1, &[0, 1, 1])],
        ));
    }
    all
}

fn singles(target: Target) -> Vec<Operation> {
    let [any, word] = [Type::F32, Type::I32].map(Operand::edges);
    let plain = |ty| Operand::floats(ty, &[0.0, 0.5, 1.0, -1.5, 3.0, -7.0, 200.0]);
    let (two, single) = ([any.clone(), any.clone()], plain(Type::F32));
    let mut all = vec![
        intrinsic(FmulLegacy, Type::F32, &two),
        intrinsic(FdivFast, Type::F32, &[single.clone(), single.clone()]).within(Ulps(3.0)),
        intrinsic(CvtPkRtz, Type::F16.vector(2), &two),
        intrinsic(CvtPkNormI16, Type::I16.vector(2), &two),
        intrinsic(CvtPkNormU16, Type::I16.vector(2), &two),
        intrinsic(
            CvtPkU8F32,
            Type::I32,
            &[
                Operand::floats(Type::F32, &[0.0, 7.0, -3.0, 300.0]),
                Operand::integers(Type::I32, &[0, 1, 3]),
                word.clone(),
            ],
        ),
        intrinsic(CvtOffF32I4, Type::F32, std::slice::from_ref(&word)),
        intrinsic(
            Fdot2,
            Type::F32,
            &[plain(Type::F16.vector(2)), plain(Type::F16.vector(2)), single.clone(), Operand::Immediate(Type::I1, 0)],
        ),
    ];
    all.extend(
        [CubeId, CubeMa, CubeSc, CubeTc].map(|operation| intrinsic(operation, Type::F32, &vec![single.clone(); 3])),
    );
    if target.has(Features::BF16_DOT) {
        let pair = plain(Type::BF16.vector(2));
        all.push(intrinsic(
            Fdot2F32Bf16,
            Type::F32,
            &[pair.clone(), pair, single.clone(), Operand::Immediate(Type::I1, 0)],
        ));
    }
    if target.has(Features::WMMA) {
        all.push(intrinsic(FmaLegacy, Type::F32, &vec![any.clone(); 3]));
        for (operation, ty) in [(Fdot2F16F16, Type::F16), (Fdot2Bf16Bf16, Type::BF16)] {
            let small = |ty| Operand::floats(ty, &[0.5, 1.0, -1.5, 3.0]);
            all.push(intrinsic(operation, ty, &[small(ty.vector(2)), small(ty.vector(2)), small(ty)]));
        }
    }
    if target.has(Features::WMMA | Features::FP8) {
        let bytes = Operand::integers(Type::I32, &[0, 0x3c40_c4b8, 0x4844_3038, 0x0000_00c0, 0xb4c8_4139]);
        let operands = [bytes.clone(), bytes, single.clone()];
        all.extend(
            [Dot4Fp8Fp8, Dot4Fp8Bf8, Dot4Bf8Fp8, Dot4Bf8Bf8]
                .map(|operation| intrinsic(operation, Type::F32, &operands)),
        );
    }
    for place in [0, 1].into_iter().filter(|_| target.has(Features::FP8)) {
        let (byte, half) = (Operand::Immediate(Type::I32, 3 * place), Operand::Immediate(Type::I1, place));
        let each = |operations: [Intrinsic; 2], result, operands: &[Operand]| {
            operations.map(|operation| intrinsic(operation, result, operands))
        };
        all.extend(each([CvtF32Fp8, CvtF32Bf8], Type::F32, &[word.clone(), byte.clone()]));
        all.extend(each([CvtPkF32Fp8, CvtPkF32Bf8], Type::F32.vector(2), &[word.clone(), half.clone()]));
        all.extend(each([CvtPkFp8F32, CvtPkBf8F32], Type::I32, &[any.clone(), any.clone(), word.clone(), half]));
        all.extend(each([CvtSrFp8F32, CvtSrBf8F32], Type::I32, &[single.clone(), word.clone(), word.clone(), byte]));
    }
    all
}
