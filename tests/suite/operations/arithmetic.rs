//! The operations that compute a value from one thread's operands.

use super::Tolerance::{Absolute, Ulps};
use super::table::{Operand, Operation, trials};
use super::{Trial, edges};
use crate::harness::Target;
use gpuc_frontend::ir::Opcode::{self, *};
use gpuc_frontend::ir::{Denormals, Flags, FloatCondition, IntCondition, Type};

const INTEGERS: [Type; 12] = [
    Type::I1,
    Type::int(5),
    Type::I8,
    Type::I16,
    Type::int(24),
    Type::I32,
    Type::int(48),
    Type::I64,
    Type::int(72),
    Type::int(128),
    Type::I16.vector(2),
    Type::I8.vector(3),
];
const FLOATS: [Type; 7] =
    [Type::F16, Type::BF16, Type::F32, Type::F64, Type::F16.vector(2), Type::F32.vector(2), Type::F16.vector(3)];

pub fn integers(target: Target) -> Vec<Trial> {
    trials(INTEGERS.into_iter().flat_map(integer_operations), target)
}

fn integer_operations(ty: Type) -> Vec<Operation> {
    let (width, any, flag) = (ty.element_bits(), Operand::edges(ty), ty.with_element(Type::I1));
    let binary = |opcode| Operation::on_edges(opcode, ty, 2);
    let mut all = Vec::from([Add, Sub, Mul, And, Or, Xor, UMin, UMax, SMin, SMax].map(binary));
    all.extend([UAddSat, SAddSat, USubSat, SSubSat].map(binary));
    all.extend([Abs, Ctlz, Cttz, Ctpop, BitReverse].map(|opcode| Operation::on_edges(opcode, ty, 1)));
    all.extend([Ctlz, Cttz].map(|opcode| Operation::on_edges(opcode, ty, 1).with_flags(Flags::EDGE_IS_POISON)));
    all.extend(width.is_multiple_of(16).then(|| Operation::on_edges(Bswap, ty, 1)));
    all.extend([Fshl, Fshr].map(|opcode| Operation::on_edges(opcode, ty, 3)));
    let overflows = [UAddOverflow, SAddOverflow, USubOverflow, SSubOverflow, UMulOverflow, SMulOverflow];
    all.extend(overflows.map(|opcode| Operation { second_result: Some(flag), ..binary(opcode) }));

    let both = [any.clone(), any.clone()];
    all.extend(
        IntCondition::ALL.iter().map(|&condition| Operation::new(ICmp, flag, &both).with_immediate(condition as u64)),
    );
    all.extend([UCmp, SCmp].map(|opcode| Operation::new(opcode, ty.with_element(Type::I8), &both)));
    all.push(Operation::new(Select, ty, &[Operand::integers(flag, &[0, 1]), any.clone(), any.clone()]));

    let amounts = [0, 1, 7, 16, 31, 32, 33, 64, 65].map(|amount| amount.min(i64::from(width) - 1));
    let shifted = [any.clone(), Operand::integers(ty, &amounts)];
    all.extend([Shl, LShr, AShr, UShlSat, SShlSat].map(|opcode| Operation::new(opcode, ty, &shifted)));

    let (least, minus_one) = (1 << (width - 1), u128::MAX >> (128 - width));
    let without = |bad: &[u128]| Operand::edges_without(ty, |bits| bad.contains(&bits));
    all.extend([UDiv, URem].map(|opcode| Operation::new(opcode, ty, &[any.clone(), without(&[0])])));
    if width > 1 {
        all.extend([SDiv, SRem].map(|opcode| Operation::new(opcode, ty, &[any.clone(), without(&[0, minus_one])])));
        all.push(Operation::new(SDiv, ty, &[without(&[least]), Operand::integers(ty, &[-1, -2, -8])]));
    }
    all
}

pub fn floats(target: Target) -> Vec<Trial> {
    let mut all: Vec<_> =
        FLOATS.into_iter().flat_map(|ty| [exact_operations(ty), inexact_operations(ty)]).flatten().collect();
    for ty in [Type::F16, Type::F32, Type::F64] {
        // Flushing is allowed, not promised, except by `Canonicalize`; so the operands and results are normal.
        let normal = Operand::floats(ty, &[0.0, 1.0, -1.5, 3.0, 0.1, 77.7, f64::INFINITY, f64::NAN]);
        let divisions =
            [Operation::new(FDiv, ty, &[normal.clone(), normal.clone()]), Operation::new(Sqrt, ty, &[normal])];
        let flushing = divisions.into_iter().chain([Operation::on_edges(Canonicalize, ty, 1)]);
        all.extend(flushing.map(|operation| Operation { denormals: Denormals::Flush, ..operation }));
    }
    trials(all, target)
}

fn exact_operations(ty: Type) -> Vec<Operation> {
    let (any, flag, exponent) = (Operand::edges(ty), ty.with_element(Type::I1), ty.with_element(Type::I32));
    let binary = [FAdd, FSub, FMul, FDiv, CopySign, MinNum, MaxNum, Minimum, Maximum, MinimumNum, MaximumNum];
    let mut all = Vec::from(binary.map(|opcode| Operation::on_edges(opcode, ty, 2)));
    let unary = [FNeg, FAbs, Canonicalize, Floor, Ceil, FTrunc, Round, RoundEven, Sqrt];
    all.extend(unary.map(|opcode| Operation::on_edges(opcode, ty, 1)));
    all.push(Operation::on_edges(Fma, ty, 3));
    all.push(Operation { second_result: Some(exponent), ..Operation::on_edges(Frexp, ty, 1) });
    let exponents =
        Operand::integers(exponent, &[0, 1, -1, 14, -24, 127, -149, 1074, 70_000, -70_000, i32::MIN.into()]);
    all.push(Operation::new(Ldexp, ty, &[any.clone(), exponents]));
    let compared = |&condition: &FloatCondition| {
        Operation::new(FCmp, flag, &[any.clone(), any.clone()]).with_immediate(condition as u64)
    };
    all.extend(FloatCondition::ALL.iter().map(compared));
    let classes = [0x003, 0x204, 0x090, 0x060, 0x108, 0x1f8, 0x03c];
    all.extend(
        classes.map(|mask| Operation::new(IsFpClass, flag, &[any.clone(), Operand::Immediate(Type::I32, mask)])),
    );
    all.push(Operation::new(Select, ty, &[Operand::integers(Type::I1, &[0, 1]), any.clone(), any]));

    // Every sum and product of these is exact, whether it is fused or not.
    let plain = Operand::floats(ty, &[0.5, 1.0, -1.5, 3.0, -7.0, 2.0]);
    all.push(Operation::new(FMulAdd, ty, &vec![plain.clone(); 3]));
    all.push(Operation::new(FRem, ty, &[plain.clone(), plain]));
    all
}

/// The bounds are those of OpenCL, plus a half for the rounding of the expected value.
fn inexact_operations(ty: Type) -> Vec<Operation> {
    let moderate = Operand::floats(ty, &[0.001, 0.3, 1.0, 1.7, 2.0, 3.1, 9.9]);
    let approximate = |opcode, count| Operation::new(opcode, ty, &vec![moderate.clone(); count]);
    let mut all = vec![
        approximate(FDiv, 2).with_flags(Flags::APPROXIMATE | Flags::RECIPROCAL).within(Ulps(3.0)),
        approximate(Sqrt, 1).with_flags(Flags::APPROXIMATE).within(Ulps(3.0)),
        Operation::new(Powi, ty, &[moderate.clone(), Operand::Immediate(Type::I32, 3)]).within(Ulps(16.0)),
    ];
    if ty.element() == Type::F32 {
        all.push(Operation::on_edges(FDiv, ty, 2).with_flags(Flags::ULP_1 | Flags::ULP_2_5).within(Ulps(3.0)));
        all.push(Operation::on_edges(Sqrt, ty, 1).with_flags(Flags::ULP_1 | Flags::ULP_2_5).within(Ulps(3.0)));
    }
    if ty.element() != Type::F64 {
        let functions = [Exp, Exp2, Exp10, Log, Log2, Log10];
        all.extend(functions.map(|opcode| Operation::on_edges(opcode, ty, 1).within(Ulps(3.5))));
        all.extend([Sin, Cos].map(|opcode| approximate(opcode, 1).within(Absolute(16.0))));
        all.push(approximate(Pow, 2).within(Ulps(128.0)));
    }
    all
}

pub fn conversions(target: Target) -> Vec<Trial> {
    let scalars = || INTEGERS.into_iter().chain(FLOATS).filter(|ty| !ty.is_vector());
    let mut all: Vec<_> =
        scalars().flat_map(|from| scalars().flat_map(move |to| conversions_between(from, to))).collect();
    let pairs = [Type::I8, Type::I16, Type::I32, Type::F16, Type::BF16, Type::F32].map(|ty| ty.vector(2));
    all.extend(pairs.into_iter().flat_map(|from| pairs.into_iter().flat_map(move |to| conversions_between(from, to))));
    trials(all, target)
}

fn conversions_between(from: Type, to: Type) -> Vec<Operation> {
    let opcodes: &[Opcode] = match (from.is_float(), to.is_float(), from.bits().cmp(&to.bits())) {
        (false, true, _) => &[UiToFp, SiToFp],
        (true, false, _) => &[FpToUi, FpToSi, FpToUiSat, FpToSiSat],
        (_, _, std::cmp::Ordering::Equal) => &[],
        (false, _, std::cmp::Ordering::Less) => &[ZExt, SExt],
        (false, ..) => &[Trunc],
        (_, _, std::cmp::Ordering::Less) => &[FpExt],
        _ => &[FpTrunc],
    };
    let mut rows = edges::edge_values(from);
    rows.extend(near_ties(from, to));
    opcodes.iter().map(|&opcode| Operation::new(opcode, to, &[Operand::Table(from, rows.clone())])).collect()
}

/// Values that a conversion which rounds twice, or saturates at the wrong place, gets wrong.
fn near_ties(from: Type, to: Type) -> Vec<u128> {
    let centres = match (from.is_float(), to.is_float()) {
        (true, true) => [0.5, 1.5].map(|ulps| edges::encode(from, 1.0 + ulps * edges::epsilon(to))).to_vec(),
        (true, false) => {
            let limit = 2f64.powi(to.element_bits() as i32);
            [limit, limit / 2.0, -limit / 2.0, 1e10].map(|value| edges::encode(from, value)).to_vec()
        }
        (false, true) => {
            let top = 1u128 << from.element_bits().saturating_sub(2);
            [1, 3].map(|halves| top + halves * (top / (2.0 / edges::epsilon(to)) as u128)).to_vec()
        }
        (false, false) => Vec::new(),
    };
    // The float above infinity is a signalling NaN.
    let above = |bits: u128| if from.is_float() && edges::decode(from, bits).is_infinite() { bits } else { bits + 1 };
    let around = centres.into_iter().flat_map(|bits| [bits - 1, bits, above(bits)]);
    around.map(|bits| bits & u128::MAX >> (128 - from.element_bits())).collect()
}

pub fn vectors(target: Target) -> Vec<Trial> {
    let elements = [Type::I1, Type::I8, Type::I16, Type::I32, Type::I64, Type::F16, Type::F32, Type::F64];
    let types = elements.into_iter().flat_map(|element| [2, 3, 8].map(|length| element.vector(length)));
    trials(types.chain([Type::I1.vector(33), Type::I32.vector(20)]).flat_map(vector_operations), target)
}

fn vector_operations(ty: Type) -> Vec<Operation> {
    let (element, any) = (ty.element(), Operand::edges(ty));
    let index = Operand::integers(Type::I32, &[0, 1, (ty.length() / 2).into(), (ty.length() - 1).into()]);
    let mut all = vec![
        Operation::new(ExtractElement, element, &[any.clone(), index.clone()]),
        Operation::new(InsertElement, ty, &[any.clone(), Operand::edges(element), index]),
        Operation::new(
            Shuffle,
            element.vector(5),
            &[any.clone(), any.clone(), Operand::Immediate(Type::I32.vector(5), u64::from(ty.length()) + 1)],
        ),
        Operation::new(
            Select,
            ty,
            &[Operand::integers(ty.with_element(Type::I1), &[0, 1, 1]), any.clone(), any.clone()],
        ),
        Operation::new(Freeze, ty, std::slice::from_ref(&any)),
    ];
    let pieces = [Type::I8, Type::F16, Type::I32, Type::F64, Type::int(ty.bits())];
    for piece in pieces.into_iter().filter(|piece| ty.bits().is_multiple_of(piece.bits()) && *piece != element) {
        let other = if piece.bits() == ty.bits() { piece } else { piece.vector(ty.bits() / piece.bits()) };
        all.push(Operation::new(Bitcast, other, std::slice::from_ref(&any)));
        all.extend((piece.bits() <= 128).then(|| Operation::new(Bitcast, ty, &[Operand::edges(other)])));
    }
    let reduce = |opcode: Opcode, operands: &[Operand]| {
        Operation::new(Reduce, element, operands).with_immediate(opcode.to_immediate())
    };
    let unordered: &[Opcode] = if ty.is_float() {
        &[MinNum, MaxNum, Minimum, Maximum]
    } else {
        &[Add, Mul, And, Or, Xor, UMin, UMax, SMin, SMax]
    };
    all.extend(unordered.iter().map(|&opcode| reduce(opcode, std::slice::from_ref(&any))));
    if ty.is_float() {
        all.extend([FAdd, FMul].map(|opcode| reduce(opcode, &[Operand::edges(element), any.clone()])));
    }
    all
}
