//! The matrix operations, `D = A * B + C`, with the matrices spread over the lanes of a wave.

/// It decides the operands, which are those of LLVM's intrinsic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum MatrixFamily {
    /// A, B, C, then the constants `cbsz`, `abid` and `blgp`.
    Mfma,
    /// A, B, C, the constant formats of A and B, then for each of them a constant choice of a byte and the `i32` of
    /// scales that holds it. Two scales that are the constant 0 mean that there are none. A factor may have more
    /// dwords than its format needs.
    ScaledMfma,
    /// A with half of its elements left out, B, C, the `i32` that says which, then the constants `cbsz` and `abid`.
    Smfmac,
    /// A, B, C, and with a 16-bit accumulator the constant `i1` that picks the high halves. With integers: whether A
    /// is signed, A, whether B is, B, C, and whether to clamp.
    Wmma,
    /// A with half of its elements left out, B, C, and the integer that says which. With integers, A and B each follow
    /// their sign, and whether to clamp comes last.
    Swmmac,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum MatrixElement {
    I4,
    I8,
    I32,
    /// Two bits of exponent and one of fraction.
    Fp4,
    /// Two bits of exponent and three of fraction.
    Fp6,
    /// Three bits of exponent and two of fraction.
    Bf6,
    /// Four bits of exponent and three of fraction.
    Fp8,
    /// Five bits of exponent and two of fraction.
    Bf8,
    F16,
    Bf16,
    /// An `f32` of which ten bits of fraction count.
    Xf32,
    F32,
    F64,
}

impl MatrixElement {
    /// By the numbers that a scaled MFMA gives them.
    pub const FORMATS: [Self; 5] = [Self::Fp8, Self::Bf8, Self::Fp6, Self::Bf6, Self::Fp4];

    pub fn bits(self) -> u32 {
        match self {
            Self::I4 | Self::Fp4 => 4,
            Self::Fp6 | Self::Bf6 => 6,
            Self::I8 | Self::Fp8 | Self::Bf8 => 8,
            Self::F16 | Self::Bf16 => 16,
            Self::I32 | Self::Xf32 | Self::F32 => 32,
            Self::F64 => 64,
        }
    }
}

/// `blocks` independent products, each of an `m` by `k` matrix and a `k` by `n` matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MatrixOperation {
    /// LLVM's, after `llvm.amdgcn.`. A WMMA whose factors are split between the rows of lanes adds `.split`.
    pub name: &'static str,
    #[doc(hidden)]
    pub family: MatrixFamily,
    pub m: u32,
    pub n: u32,
    pub k: u32,
    pub blocks: u32,
    #[doc(hidden)]
    pub a: MatrixElement,
    #[doc(hidden)]
    pub b: MatrixElement,
    #[doc(hidden)]
    pub accumulator: MatrixElement,
}

impl MatrixOperation {
    pub fn from_immediate(immediate: u64) -> &'static Self {
        &Self::ALL[immediate as usize]
    }

    /// The immediate of the operation that has this name.
    pub fn find(name: &str) -> Option<u64> {
        Self::ALL.iter().position(|operation| operation.name == name).map(|index| index as u64)
    }

    pub(crate) fn llvm_name(&self) -> &'static str {
        self.name.strip_suffix(".split").unwrap_or(self.name)
    }

    /// The immediate of the first operation that has this name in LLVM and that `fits`.
    pub(crate) fn find_in_llvm(name: &str, fits: impl Fn(&Self) -> bool) -> Option<u64> {
        Self::ALL
            .iter()
            .position(|operation| operation.llvm_name() == name && fits(operation))
            .map(|index| index as u64)
    }

    /// Each row of 16 lanes has its own copy of the factors.
    pub fn is_replicated(&self) -> bool {
        self.family == MatrixFamily::Wmma && self.name == self.llvm_name()
    }

    /// The places of A, B and C among the operands.
    pub fn operand_indices(&self) -> [usize; 3] {
        match (self.family, self.accumulator) {
            (MatrixFamily::Wmma | MatrixFamily::Swmmac, MatrixElement::I32) => [1, 3, 4],
            _ => [0, 1, 2],
        }
    }

    /// The place among the operands of the indices of a sparse A.
    pub fn sparsity_index(&self) -> Option<usize> {
        matches!(self.family, MatrixFamily::Smfmac | MatrixFamily::Swmmac).then(|| self.operand_indices()[2] + 1)
    }

    /// The bits of A, B and C that one lane holds. Only WMMA and SWMMAC run in waves of 32.
    pub fn operand_bits(&self, wave_size: u32) -> [u32; 3] {
        let (a, b) = (self.k * self.a.bits(), self.k * self.b.bits());
        let c = self.m * self.n * self.blocks * self.accumulator.bits().max(32) / wave_size;
        let split = |line: u32| (16 * line / wave_size).max(32);
        match self.family {
            MatrixFamily::Mfma | MatrixFamily::ScaledMfma => {
                [a * self.m * self.blocks / 64, b * self.n * self.blocks / 64, c]
            }
            MatrixFamily::Smfmac => [a * self.m / 128, b * self.n / 64, c],
            MatrixFamily::Swmmac => [a / 2, b, self.m * self.accumulator.bits()].map(split),
            MatrixFamily::Wmma if self.is_replicated() => [a, b, c],
            MatrixFamily::Wmma => [a, b, self.m * self.accumulator.bits()].map(split),
        }
    }
}

macro_rules! matrix_operations {
    ($($name:literal $family:ident ($m:literal, $n:literal, $k:literal) $blocks:literal, $a:ident $b:ident $c:ident;)*) => {
        impl MatrixOperation {
            pub const ALL: &[Self] = &[$(Self {
                name: $name,
                family: MatrixFamily::$family,
                m: $m,
                n: $n,
                k: $k,
                blocks: $blocks,
                a: MatrixElement::$a,
                b: MatrixElement::$b,
                accumulator: MatrixElement::$c,
            }),*];
        }
    };
}

matrix_operations! {
    // name, family, (m, n, k), blocks, then the elements of A, B and C
    "mfma.f32.32x32x1f32" Mfma (32, 32, 1) 2, F32 F32 F32;
    "mfma.f32.16x16x1f32" Mfma (16, 16, 1) 4, F32 F32 F32;
    "mfma.f32.4x4x1f32" Mfma (4, 4, 1) 16, F32 F32 F32;
    "mfma.f32.32x32x2f32" Mfma (32, 32, 2) 1, F32 F32 F32;
    "mfma.f32.16x16x4f32" Mfma (16, 16, 4) 1, F32 F32 F32;
    "mfma.f32.32x32x4f16" Mfma (32, 32, 4) 2, F16 F16 F32;
    "mfma.f32.16x16x4f16" Mfma (16, 16, 4) 4, F16 F16 F32;
    "mfma.f32.4x4x4f16" Mfma (4, 4, 4) 16, F16 F16 F32;
    "mfma.f32.32x32x8f16" Mfma (32, 32, 8) 1, F16 F16 F32;
    "mfma.f32.16x16x16f16" Mfma (16, 16, 16) 1, F16 F16 F32;
    "mfma.f32.32x32x4bf16.1k" Mfma (32, 32, 4) 2, Bf16 Bf16 F32;
    "mfma.f32.16x16x4bf16.1k" Mfma (16, 16, 4) 4, Bf16 Bf16 F32;
    "mfma.f32.4x4x4bf16.1k" Mfma (4, 4, 4) 16, Bf16 Bf16 F32;
    "mfma.f32.32x32x8bf16.1k" Mfma (32, 32, 8) 1, Bf16 Bf16 F32;
    "mfma.f32.16x16x16bf16.1k" Mfma (16, 16, 16) 1, Bf16 Bf16 F32;
    "mfma.i32.32x32x4i8" Mfma (32, 32, 4) 2, I8 I8 I32;
    "mfma.i32.16x16x4i8" Mfma (16, 16, 4) 4, I8 I8 I32;
    "mfma.i32.4x4x4i8" Mfma (4, 4, 4) 16, I8 I8 I32;
    "mfma.i32.32x32x16.i8" Mfma (32, 32, 16) 1, I8 I8 I32;
    "mfma.i32.16x16x32.i8" Mfma (16, 16, 32) 1, I8 I8 I32;
    "mfma.f64.16x16x4f64" Mfma (16, 16, 4) 1, F64 F64 F64;
    "mfma.f64.4x4x4f64" Mfma (4, 4, 4) 4, F64 F64 F64;
    "mfma.f32.16x16x8.xf32" Mfma (16, 16, 8) 1, Xf32 Xf32 F32;
    "mfma.f32.32x32x4.xf32" Mfma (32, 32, 4) 1, Xf32 Xf32 F32;
    "mfma.f32.16x16x32.bf8.bf8" Mfma (16, 16, 32) 1, Bf8 Bf8 F32;
    "mfma.f32.16x16x32.bf8.fp8" Mfma (16, 16, 32) 1, Bf8 Fp8 F32;
    "mfma.f32.16x16x32.fp8.bf8" Mfma (16, 16, 32) 1, Fp8 Bf8 F32;
    "mfma.f32.16x16x32.fp8.fp8" Mfma (16, 16, 32) 1, Fp8 Fp8 F32;
    "mfma.f32.32x32x16.bf8.bf8" Mfma (32, 32, 16) 1, Bf8 Bf8 F32;
    "mfma.f32.32x32x16.bf8.fp8" Mfma (32, 32, 16) 1, Bf8 Fp8 F32;
    "mfma.f32.32x32x16.fp8.bf8" Mfma (32, 32, 16) 1, Fp8 Bf8 F32;
    "mfma.f32.32x32x16.fp8.fp8" Mfma (32, 32, 16) 1, Fp8 Fp8 F32;
    "smfmac.f32.16x16x32.f16" Smfmac (16, 16, 32) 1, F16 F16 F32;
    "smfmac.f32.32x32x16.f16" Smfmac (32, 32, 16) 1, F16 F16 F32;
    "smfmac.f32.16x16x32.bf16" Smfmac (16, 16, 32) 1, Bf16 Bf16 F32;
    "smfmac.f32.32x32x16.bf16" Smfmac (32, 32, 16) 1, Bf16 Bf16 F32;
    "smfmac.i32.16x16x64.i8" Smfmac (16, 16, 64) 1, I8 I8 I32;
    "smfmac.i32.32x32x32.i8" Smfmac (32, 32, 32) 1, I8 I8 I32;
    "smfmac.f32.16x16x64.bf8.bf8" Smfmac (16, 16, 64) 1, Bf8 Bf8 F32;
    "smfmac.f32.16x16x64.bf8.fp8" Smfmac (16, 16, 64) 1, Bf8 Fp8 F32;
    "smfmac.f32.16x16x64.fp8.bf8" Smfmac (16, 16, 64) 1, Fp8 Bf8 F32;
    "smfmac.f32.16x16x64.fp8.fp8" Smfmac (16, 16, 64) 1, Fp8 Fp8 F32;
    "smfmac.f32.32x32x32.bf8.bf8" Smfmac (32, 32, 32) 1, Bf8 Bf8 F32;
    "smfmac.f32.32x32x32.bf8.fp8" Smfmac (32, 32, 32) 1, Bf8 Fp8 F32;
    "smfmac.f32.32x32x32.fp8.bf8" Smfmac (32, 32, 32) 1, Fp8 Bf8 F32;
    "smfmac.f32.32x32x32.fp8.fp8" Smfmac (32, 32, 32) 1, Fp8 Fp8 F32;
    "wmma.f32.16x16x16.f16" Wmma (16, 16, 16) 1, F16 F16 F32;
    "wmma.f16.16x16x16.f16" Wmma (16, 16, 16) 1, F16 F16 F16;
    "wmma.f16.16x16x16.f16.tied" Wmma (16, 16, 16) 1, F16 F16 F16;
    "wmma.f32.16x16x16.bf16" Wmma (16, 16, 16) 1, Bf16 Bf16 F32;
    "wmma.bf16.16x16x16.bf16" Wmma (16, 16, 16) 1, Bf16 Bf16 Bf16;
    "wmma.bf16.16x16x16.bf16.tied" Wmma (16, 16, 16) 1, Bf16 Bf16 Bf16;
    "wmma.i32.16x16x16.iu8" Wmma (16, 16, 16) 1, I8 I8 I32;
    "wmma.i32.16x16x16.iu4" Wmma (16, 16, 16) 1, I4 I4 I32;
    "wmma.f32.16x16x16.f16.split" Wmma (16, 16, 16) 1, F16 F16 F32;
    "wmma.f32.16x16x16.bf16.split" Wmma (16, 16, 16) 1, Bf16 Bf16 F32;
    "wmma.f16.16x16x16.f16.split" Wmma (16, 16, 16) 1, F16 F16 F16;
    "wmma.bf16.16x16x16.bf16.split" Wmma (16, 16, 16) 1, Bf16 Bf16 Bf16;
    "wmma.i32.16x16x16.iu8.split" Wmma (16, 16, 16) 1, I8 I8 I32;
    "wmma.i32.16x16x16.iu4.split" Wmma (16, 16, 16) 1, I4 I4 I32;
    "wmma.f32.16x16x16.fp8.fp8.split" Wmma (16, 16, 16) 1, Fp8 Fp8 F32;
    "wmma.f32.16x16x16.fp8.bf8.split" Wmma (16, 16, 16) 1, Fp8 Bf8 F32;
    "wmma.f32.16x16x16.bf8.fp8.split" Wmma (16, 16, 16) 1, Bf8 Fp8 F32;
    "wmma.f32.16x16x16.bf8.bf8.split" Wmma (16, 16, 16) 1, Bf8 Bf8 F32;
    "wmma.i32.16x16x32.iu4.split" Wmma (16, 16, 32) 1, I4 I4 I32;
    "mfma.f32.16x16x32.f16" Mfma (16, 16, 32) 1, F16 F16 F32;
    "mfma.f32.32x32x16.f16" Mfma (32, 32, 16) 1, F16 F16 F32;
    "mfma.f32.16x16x32.bf16" Mfma (16, 16, 32) 1, Bf16 Bf16 F32;
    "mfma.f32.32x32x16.bf16" Mfma (32, 32, 16) 1, Bf16 Bf16 F32;
    "mfma.i32.16x16x64.i8" Mfma (16, 16, 64) 1, I8 I8 I32;
    "mfma.i32.32x32x32.i8" Mfma (32, 32, 32) 1, I8 I8 I32;
    "mfma.scale.f32.16x16x128.f8f6f4" ScaledMfma (16, 16, 128) 1, Fp8 Fp8 F32;
    "mfma.scale.f32.32x32x64.f8f6f4" ScaledMfma (32, 32, 64) 1, Fp8 Fp8 F32;
    "mfma.i32.32x32x8i8" Mfma (32, 32, 8) 1, I8 I8 I32;
    "mfma.i32.16x16x16i8" Mfma (16, 16, 16) 1, I8 I8 I32;
    "mfma.f32.32x32x2bf16" Mfma (32, 32, 2) 2, Bf16 Bf16 F32;
    "mfma.f32.16x16x2bf16" Mfma (16, 16, 2) 4, Bf16 Bf16 F32;
    "mfma.f32.4x4x2bf16" Mfma (4, 4, 2) 16, Bf16 Bf16 F32;
    "mfma.f32.32x32x4bf16" Mfma (32, 32, 4) 1, Bf16 Bf16 F32;
    "mfma.f32.16x16x8bf16" Mfma (16, 16, 8) 1, Bf16 Bf16 F32;
    "smfmac.f32.16x16x64.f16" Smfmac (16, 16, 64) 1, F16 F16 F32;
    "smfmac.f32.32x32x32.f16" Smfmac (32, 32, 32) 1, F16 F16 F32;
    "smfmac.f32.16x16x64.bf16" Smfmac (16, 16, 64) 1, Bf16 Bf16 F32;
    "smfmac.f32.32x32x32.bf16" Smfmac (32, 32, 32) 1, Bf16 Bf16 F32;
    "smfmac.i32.16x16x128.i8" Smfmac (16, 16, 128) 1, I8 I8 I32;
    "smfmac.f32.16x16x128.bf8.bf8" Smfmac (16, 16, 128) 1, Bf8 Bf8 F32;
    "smfmac.f32.16x16x128.bf8.fp8" Smfmac (16, 16, 128) 1, Bf8 Fp8 F32;
    "smfmac.f32.16x16x128.fp8.bf8" Smfmac (16, 16, 128) 1, Fp8 Bf8 F32;
    "smfmac.f32.16x16x128.fp8.fp8" Smfmac (16, 16, 128) 1, Fp8 Fp8 F32;
    "smfmac.i32.32x32x64.i8" Smfmac (32, 32, 64) 1, I8 I8 I32;
    "smfmac.f32.32x32x64.bf8.bf8" Smfmac (32, 32, 64) 1, Bf8 Bf8 F32;
    "smfmac.f32.32x32x64.bf8.fp8" Smfmac (32, 32, 64) 1, Bf8 Fp8 F32;
    "smfmac.f32.32x32x64.fp8.bf8" Smfmac (32, 32, 64) 1, Fp8 Bf8 F32;
    "smfmac.f32.32x32x64.fp8.fp8" Smfmac (32, 32, 64) 1, Fp8 Fp8 F32;
    "swmmac.f32.16x16x32.f16" Swmmac (16, 16, 32) 1, F16 F16 F32;
    "swmmac.f32.16x16x32.bf16" Swmmac (16, 16, 32) 1, Bf16 Bf16 F32;
    "swmmac.f16.16x16x32.f16" Swmmac (16, 16, 32) 1, F16 F16 F16;
    "swmmac.bf16.16x16x32.bf16" Swmmac (16, 16, 32) 1, Bf16 Bf16 Bf16;
    "swmmac.i32.16x16x32.iu8" Swmmac (16, 16, 32) 1, I8 I8 I32;
    "swmmac.i32.16x16x32.iu4" Swmmac (16, 16, 32) 1, I4 I4 I32;
    "swmmac.f32.16x16x32.bf8.bf8" Swmmac (16, 16, 32) 1, Bf8 Bf8 F32;
    "swmmac.f32.16x16x32.bf8.fp8" Swmmac (16, 16, 32) 1, Bf8 Fp8 F32;
    "swmmac.f32.16x16x32.fp8.bf8" Swmmac (16, 16, 32) 1, Fp8 Bf8 F32;
    "swmmac.f32.16x16x32.fp8.fp8" Swmmac (16, 16, 32) 1, Fp8 Fp8 F32;
    "swmmac.i32.16x16x64.iu4" Swmmac (16, 16, 64) 1, I4 I4 I32;
}
