//! Matrix operations, on elements for which the order of the sums cannot matter. They need a whole, converged wave.

use super::values::Spread;
use super::{Generator, MatrixUnit};
use gpuc_frontend::ir::{IntCondition, Intrinsic, MatrixElement, MatrixFamily, MatrixOperation, Opcode, Type, Value};

/// Two different places, in order, in each group of four of a sparse matrix.
const SPARSE_INDICES: u64 = 0x48c9_de84;

/// The type in which a lane holds its `bits` of a matrix.
pub fn matrix_type(shape: &MatrixOperation, element: MatrixElement, bits: u32) -> Type {
    let scalar = match element {
        MatrixElement::F16 => Type::F16,
        // LLVM has the type only in its newer intrinsics.
        MatrixElement::Bf16 if shape.blocks == 1 && shape.operand_bits(64)[0] == 128 && !shape.is_replicated() => {
            Type::BF16
        }
        MatrixElement::Bf16 => Type::I16,
        MatrixElement::F32 | MatrixElement::Xf32 => Type::F32,
        MatrixElement::F64 => Type::F64,
        _ if shape.family == MatrixFamily::Mfma && bits == 64 => Type::I64,
        _ => Type::I32,
    };
    if bits == scalar.bits() { scalar } else { scalar.vector(bits / scalar.bits()) }
}

/// The type of an SWMMAC's indices: two bits for each element of A that a lane holds.
pub fn sparse_index_type(shape: &MatrixOperation, wave_size: u32) -> Type {
    Type::int(2 * shape.operand_bits(wave_size)[0] / shape.a.bits())
}

impl Generator<'_> {
    /// A few products that add to a few sums, perhaps in a loop. The results stay in scope, and may be used much later.
    pub(super) fn matrix_products(&mut self, unit: MatrixUnit) {
        let choices: Vec<_> = unit.operations().filter(|(_, shape)| shape.accumulator.bits() >= 32).collect();
        if choices.is_empty() {
            return;
        }
        let (immediate, shape) = self.pick(&choices);
        let bits = shape.operand_bits(self.launch.wave_size);
        let count = self.random.usize(1..=4);
        let mut sums: Vec<_> = (0..count).map(|_| self.matrix(shape, shape.accumulator, bits[2], false)).collect();
        let add_products = |generator: &mut Self, sums: &mut [Value]| {
            for index in 0..generator.random.usize(count..count + 3) {
                sums[index % count] = generator.product(immediate, shape, sums[index % count]);
                if generator.chance(30) {
                    generator.straight_line();
                }
                if generator.chance(25) {
                    generator.steer_scheduler();
                }
            }
        };
        if self.random.bool() {
            self.matrix_loop(&mut sums, add_products);
        } else {
            add_products(self, &mut sums);
        }
        sums.into_iter().for_each(|sum| self.keep_sum(sum));
    }

    /// A loop that all lanes go round a few times, carrying `sums`. Its first instructions read what its last wrote.
    fn matrix_loop(&mut self, sums: &mut [Value], body: impl FnOnce(&mut Self, &mut [Value])) {
        let types: Vec<_> = [Type::I32].into_iter().chain(sums.iter().map(|&sum| self.code.ty(sum))).collect();
        let (header, exit) = (self.code.add_block(&types), self.code.add_block(&[]));
        let zero = self.code.constant(Type::I32, 0);
        self.code.terminate(Opcode::Jump, &[], &[(header, [&[zero], &sums[..]].concat())]);
        let parameters = self.code.enter(header);
        sums.copy_from_slice(&parameters[1..]);
        if self.random.bool() {
            self.observe_elements(sums[sums.len() - 1]);
        }
        self.cycle_depth += 1;
        body(self, sums);
        self.cycle_depth -= 1;
        let next = self.code.apply_constant(Opcode::Add, parameters[0], 1);
        let goes_on = self.code.compare_constant(IntCondition::Ult, next, self.random.u64(2..4));
        self.code.terminate(Opcode::Branch, &[goes_on], &[(header, [&[next], &sums[..]].concat()), (exit, Vec::new())]);
        self.code.enter(exit);
    }

    fn product(&mut self, immediate: u64, shape: &MatrixOperation, sum: Value) -> Value {
        let (repeated, bits) = (shape.is_replicated(), shape.operand_bits(self.launch.wave_size));
        let (a, b) = (self.matrix(shape, shape.a, bits[0], repeated), self.matrix(shape, shape.b, bits[1], repeated));
        let zero = self.code.constant(Type::I32, 0);
        let operands = match (shape.family, shape.accumulator) {
            (MatrixFamily::Mfma, _) => vec![a, b, sum, zero, zero, zero],
            (MatrixFamily::ScaledMfma, _) => {
                let [format_a, format_b, byte_a, byte_b] =
                    [5, 5, 4, 4].map(|count| self.code.constant(Type::I32, self.random.u64(..count)));
                let [scale_a, scale_b] = if self.random.bool() { [zero; 2] } else { [(); 2].map(|()| self.scales()) };
                vec![a, b, sum, format_a, format_b, byte_a, scale_a, byte_b, scale_b]
            }
            (MatrixFamily::Swmmac, accumulator) => {
                let indices = self.code.constant(sparse_index_type(shape, self.launch.wave_size), SPARSE_INDICES);
                let [signed_a, signed_b, clamps] =
                    [2, 2, 1].map(|count| self.code.constant(Type::I1, self.random.u64(..count)));
                match accumulator {
                    MatrixElement::I32 => vec![signed_a, a, signed_b, b, sum, indices, clamps],
                    _ => vec![a, b, sum, indices],
                }
            }
            (MatrixFamily::Smfmac, _) => vec![a, b, sum, self.code.constant(Type::I32, SPARSE_INDICES), zero, zero],
            (_, MatrixElement::I32) => {
                let [signed_a, signed_b] = [(); 2].map(|()| self.code.constant(Type::I1, self.random.u64(..2)));
                vec![signed_a, a, signed_b, b, sum, self.code.constant(Type::I1, 0)]
            }
            _ => vec![a, b, sum],
        };
        self.code.emit_with(Opcode::Intrinsic(Intrinsic::Matrix), self.code.ty(sum), immediate, &operands)
    }

    /// Each byte stands for 1/2 or 1.
    fn scales(&mut self) -> Value {
        let spread = self.spread();
        let source = self.operand(Type::I32, spread);
        let bits = self.code.apply_constant(Opcode::And, source, 0x0101_0101);
        self.code.apply_constant(Opcode::Or, bits, 0x7e7e_7e7e)
    }

    /// None of these changes what the kernel computes.
    fn steer_scheduler(&mut self) {
        let mask = if self.chance(20) { 0 } else { 1 << self.random.u32(..11) | 1 << self.random.u32(..11) };
        let (intrinsic, ty, fields) = match self.random.u8(..6) {
            0 | 1 => (Intrinsic::SchedBarrier, Type::I32, vec![mask]),
            2 | 3 => (Intrinsic::SchedGroupBarrier, Type::I32, vec![mask, self.random.u64(..5), self.random.u64(..2)]),
            4 => (Intrinsic::Interleave, Type::I32, vec![self.random.u64(..4)]),
            _ => (Intrinsic::SetPriority, Type::I16, vec![self.random.u64(..4)]),
        };
        let operands: Vec<_> = fields.into_iter().map(|field| self.code.constant(ty, field)).collect();
        self.code.intrinsic(intrinsic, Type::VOID, &operands);
    }

    fn keep_sum(&mut self, sum: Value) {
        self.observe_elements(sum);
        self.define(sum, Spread::Divergent);
    }

    fn observe_elements(&mut self, sum: Value) {
        let ty = self.code.ty(sum);
        for _ in 0..self.random.u8(1..4) {
            let index = self.code.constant(Type::I32, self.random.u32(..ty.length()).into());
            let element =
                if ty.is_vector() { self.code.emit(Opcode::ExtractElement, ty.element(), &[sum, index]) } else { sum };
            self.observe(element);
        }
    }

    /// Each float is 0 or a small power of two. RDNA3's WMMA wants its factors `repeated` in each 16 lanes.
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
