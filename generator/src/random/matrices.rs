//! Matrix operations, on elements for which the order of the sums cannot matter. They need a whole, converged wave.

use super::values::Spread;
use super::{Generator, MatrixUnit};
use gpuc_frontend::ir::{Intrinsic, MatrixElement, MatrixFamily, MatrixOperation, Opcode, Type, Value};

/// Two different places, in order, in each group of four of a sparse matrix.
const SPARSE_INDICES: u64 = 0x48c9_de84;

/// The type in which a lane holds its `bits` of a matrix.
pub fn matrix_type(shape: &MatrixOperation, element: MatrixElement, bits: u32) -> Type {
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

impl Generator<'_> {
    /// A few products, each adding to the last. The result stays in scope, and may be used much later.
    pub(super) fn matrix_products(&mut self, unit: MatrixUnit) {
        let is_wmma = unit == MatrixUnit::Wmma;
        let fits =
            |shape: &MatrixOperation| (shape.family == MatrixFamily::Wmma) == is_wmma && shape.accumulator.bits() >= 32;
        let choices: Vec<_> = (0..).zip(MatrixOperation::ALL).filter(|(_, shape)| fits(shape)).collect();
        let (immediate, shape) = self.pick(&choices);
        let bits = shape.operand_bits(self.launch.wave_size);
        let mut sum = self.matrix(shape, shape.accumulator, bits[2], false);
        for _ in 0..self.random.u8(1..4) {
            let (a, b) = (self.matrix(shape, shape.a, bits[0], is_wmma), self.matrix(shape, shape.b, bits[1], is_wmma));
            let zero = self.code.constant(Type::I32, 0);
            let operands = match (shape.family, shape.accumulator) {
                (MatrixFamily::Mfma, _) => vec![a, b, sum, zero, zero, zero],
                (MatrixFamily::Smfmac, _) => vec![a, b, sum, self.code.constant(Type::I32, SPARSE_INDICES), zero, zero],
                (_, MatrixElement::I32) => {
                    let [signed_a, signed_b] = [(); 2].map(|()| self.code.constant(Type::I1, self.random.u64(..2)));
                    vec![signed_a, a, signed_b, b, sum, self.code.constant(Type::I1, 0)]
                }
                _ => vec![a, b, sum],
            };
            sum = self.code.emit_with(Opcode::Intrinsic(Intrinsic::Matrix), self.code.ty(sum), immediate, &operands);
            if self.chance(30) {
                self.straight_line();
            }
        }
        let ty = self.code.ty(sum);
        for _ in 0..self.random.u8(1..4) {
            let index = self.code.constant(Type::I32, self.random.u32(..ty.length()).into());
            let element =
                if ty.is_vector() { self.code.emit(Opcode::ExtractElement, ty.element(), &[sum, index]) } else { sum };
            self.observe(element);
        }
        self.define(sum, Spread::Divergent);
    }

    /// Each float is 0 or a small power of two. WMMA wants its factors `repeated` in each 16 lanes.
    fn matrix(&mut self, shape: &MatrixOperation, element: MatrixElement, bits: u32, repeated: bool) -> Value {
        let spread = self.spread();
        let mut source = self.operand(Type::I32, spread);
        if repeated {
            let first = self.code.intrinsic(Intrinsic::ReadFirstLane, Type::I32, &[source]);
            let row = self.code.apply_constant(Opcode::And, self.thread, 15);
            source = self.code.apply(Opcode::Add, &[first, row]);
        }
        let dword = |index: u32| {
            let mask = match element {
                MatrixElement::Fp8 | MatrixElement::Bf8 => 0x4040_4040,
                MatrixElement::F16 | MatrixElement::Bf16 => 0x4000_4000,
                MatrixElement::F64 if index.is_multiple_of(2) => 0,
                MatrixElement::F32 | MatrixElement::Xf32 | MatrixElement::F64 => 0x4000_0000,
                _ => u32::MAX,
            };
            let mixed = self.code.apply_constant(Opcode::Mul, source, self.random.u32(..).into());
            self.code.apply_constant(Opcode::And, mixed, mask.into())
        };
        let whole = match (0..bits / 32).map(dword).collect::<Vec<_>>()[..] {
            [only] => only,
            ref dwords => self.code.emit(Opcode::Compose, Type::I32.vector(bits / 32), dwords),
        };
        self.code.emit(Opcode::Bitcast, matrix_type(shape, element, bits), &[whole])
    }
}
