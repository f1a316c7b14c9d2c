//! The types that each operation takes and gives. The verifier checks them, and the `.ir` language leaves out what
//! they imply.

use super::{AddressSpace, Intrinsic, Opcode, Type};

/// A set of types.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    /// The first five take vectors too.
    Bool,
    Int,
    Float,
    Pointer,
    IntOrPointer,
    Vector,
    Aggregate,
    NoAggregate,
    AnyValue,
    Index,
    /// A pointer through which memory can be accessed.
    Address,
    /// `i32` or `i64`.
    Word,
    /// `f16`, `f32` or `f64`.
    Real,
    /// `f16` or `f32`.
    ShortReal,
    Resource,
}

impl Class {
    #[inline]
    pub(crate) fn contains(self, ty: Type) -> bool {
        match self {
            Self::Bool => ty.element() == Type::I1,
            Self::Int => ty.is_int(),
            Self::Float => ty.is_float(),
            Self::Pointer => ty.is_pointer(),
            Self::IntOrPointer => ty.is_int() || ty.is_pointer(),
            Self::Vector => ty.is_vector(),
            Self::Aggregate => ty.is_aggregate(),
            Self::NoAggregate => ty != Type::VOID && !ty.is_aggregate(),
            Self::AnyValue => ty != Type::VOID,
            Self::Index => ty.is_int() && !ty.is_vector(),
            Self::Address => ty.is_pointer() && !ty.is_vector() && ty != RESOURCE,
            Self::Word => matches!(ty, Type::I32 | Type::I64),
            Self::Real => matches!(ty, Type::F16 | Type::F32 | Type::F64),
            Self::ShortReal => matches!(ty, Type::F16 | Type::F32),
            Self::Resource => ty == RESOURCE || ty == Type::I32.vector(4),
        }
    }

    pub(crate) fn description(self) -> &'static str {
        match self {
            Self::Bool => "an `i1`",
            Self::Int | Self::Index => "an integer",
            Self::Float => "a float",
            Self::Pointer | Self::Address => "a pointer",
            Self::IntOrPointer => "an integer or a pointer",
            Self::Vector => "a vector",
            Self::Aggregate => "an array or a structure",
            Self::NoAggregate => "a scalar or a vector",
            Self::AnyValue => "a value",
            Self::Word => "an `i32` or an `i64`",
            Self::Real => "an `f16`, an `f32` or an `f64`",
            Self::ShortReal => "an `f16` or an `f32`",
            Self::Resource => "a buffer resource",
        }
    }
}

pub(crate) const RESOURCE: Type = Type::pointer(AddressSpace::BufferResource);

/// What a result or an operand may be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Slot {
    /// Legal IR may hold a narrow value or a vector as dwords instead.
    Exactly(Type),
    Constant(Type),
    /// All such slots of an operation have one type, its main type.
    Main(Class),
    /// It has as many elements as the main type.
    Shaped(Class),
    /// The element of the main type.
    Element,
    Free(Class),
}

/// The result, then the operands.
pub(crate) type Signature = &'static [Slot];

const VOID: Slot = Slot::Exactly(Type::VOID);
const I1: Slot = Slot::Exactly(Type::I1);
const I8: Slot = Slot::Exactly(Type::I8);
const I16: Slot = Slot::Exactly(Type::I16);
const I32: Slot = Slot::Exactly(Type::I32);
const I64: Slot = Slot::Exactly(Type::I64);
const F16: Slot = Slot::Exactly(Type::F16);
const BF16: Slot = Slot::Exactly(Type::BF16);
const F32: Slot = Slot::Exactly(Type::F32);
const F64: Slot = Slot::Exactly(Type::F64);
const I16X2: Slot = Slot::Exactly(Type::I16.vector(2));
const I32X2: Slot = Slot::Exactly(Type::I32.vector(2));
const I32X4: Slot = Slot::Exactly(Type::I32.vector(4));
const F16X2: Slot = Slot::Exactly(Type::F16.vector(2));
const BF16X2: Slot = Slot::Exactly(Type::BF16.vector(2));
const F32X2: Slot = Slot::Exactly(Type::F32.vector(2));
const I32X6: Slot = Slot::Exactly(Type::I32.vector(6));
const F32X16: Slot = Slot::Exactly(Type::F32.vector(16));
const F32X32: Slot = Slot::Exactly(Type::F32.vector(32));
const F16X32: Slot = Slot::Exactly(Type::F16.vector(32));
const BF16X32: Slot = Slot::Exactly(Type::BF16.vector(32));
const PRIVATE: Slot = Slot::Exactly(Type::pointer(AddressSpace::Private));
const FLAG: Slot = Slot::Constant(Type::I1);
const SHORT_FIELD: Slot = Slot::Constant(Type::I16);
const FIELD: Slot = Slot::Constant(Type::I32);
const INT: Slot = Slot::Main(Class::Int);
const FLOAT: Slot = Slot::Main(Class::Float);
const POINTER: Slot = Slot::Main(Class::Pointer);
const VECTOR: Slot = Slot::Main(Class::Vector);
const AGGREGATE: Slot = Slot::Main(Class::Aggregate);
const DATA: Slot = Slot::Main(Class::NoAggregate);
const VALUE: Slot = Slot::Main(Class::AnyValue);
const WORD: Slot = Slot::Main(Class::Word);
const REAL: Slot = Slot::Main(Class::Real);
const SHORT_REAL: Slot = Slot::Main(Class::ShortReal);
const INDEX: Slot = Slot::Free(Class::Index);
const ADDRESS: Slot = Slot::Free(Class::Address);
const LDS: Slot = Slot::Exactly(Type::pointer(AddressSpace::Local));
const GLOBAL: Slot = Slot::Exactly(Type::pointer(AddressSpace::Global));
const BUFFER: Slot = Slot::Free(Class::Resource);
const PAIR: Slot = Slot::Free(Class::Aggregate);

/// Nothing for an operation whose number of operands varies.
#[inline]
pub(crate) fn signature(opcode: Opcode) -> Option<Signature> {
    use Opcode::*;
    use Slot::{Element, Free, Main, Shaped};
    Some(match opcode {
        Add | Sub | Mul | UMulHigh | SMulHigh | UDiv | SDiv | URem | SRem | And | Or | Xor | Shl | LShr | AShr => {
            &[INT; 3]
        }
        UMin | UMax | SMin | SMax | UAddSat | SAddSat | USubSat | SSubSat | UShlSat | SShlSat => &[INT; 3],
        Abs | Ctlz | Cttz | Ctpop | Bswap | BitReverse => &[INT; 2],
        Fshl | Fshr => &[INT; 4],
        ICmp => &[Shaped(Class::Bool), Main(Class::IntOrPointer), Main(Class::IntOrPointer)],
        UCmp | SCmp => &[Shaped(Class::Int), INT, INT],
        UAddOverflow | SAddOverflow | USubOverflow | SSubOverflow | UMulOverflow | SMulOverflow => &[PAIR, INT, INT],
        FAdd | FSub | FMul | FDiv | FRem | CopySign | Pow => &[FLOAT; 3],
        MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum => &[FLOAT; 3],
        FNeg | FAbs | Canonicalize | Floor | Ceil | FTrunc | Round | RoundEven => &[FLOAT; 2],
        Sqrt | Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Sin | Cos => &[FLOAT; 2],
        Fma | FMulAdd => &[FLOAT; 4],
        FCmp => &[Shaped(Class::Bool), FLOAT, FLOAT],
        IsFpClass => &[Shaped(Class::Bool), FLOAT, I32],
        Powi => &[FLOAT, FLOAT, INDEX],
        Ldexp => &[FLOAT, FLOAT, Shaped(Class::Int)],
        Frexp => &[PAIR, FLOAT],
        Trunc | ZExt | SExt => &[Shaped(Class::Int), INT],
        FpTrunc | FpExt => &[Shaped(Class::Float), FLOAT],
        FpToUi | FpToSi | FpToUiSat | FpToSiSat => &[Shaped(Class::Int), FLOAT],
        UiToFp | SiToFp => &[Shaped(Class::Float), INT],
        PtrToInt => &[Shaped(Class::Int), POINTER],
        IntToPtr => &[Shaped(Class::Pointer), INT],
        AddressSpaceCast => &[Shaped(Class::Pointer), POINTER],
        Bitcast => &[Free(Class::NoAggregate), DATA],
        Select => &[VALUE, Free(Class::Bool), VALUE, VALUE],
        Freeze => &[VALUE; 2],
        ExtractElement => &[Element, VECTOR, INDEX],
        InsertElement => &[VECTOR, VECTOR, Element, INDEX],
        Shuffle => &[Free(Class::Vector), VECTOR, VECTOR, Free(Class::Vector)],
        ExtractField => &[Free(Class::AnyValue), AGGREGATE],
        InsertField => &[AGGREGATE, AGGREGATE, Free(Class::AnyValue)],
        Alloca | StackSave => &[PRIVATE],
        DynamicAlloca => &[PRIVATE, I32],
        StackRestore => &[VOID, PRIVATE],
        Offset | PtrMask => &[POINTER, POINTER, Shaped(Class::Int)],
        LifetimeStart | LifetimeEnd => &[VOID, ADDRESS],
        Load => &[VALUE, ADDRESS],
        Store => &[VOID, ADDRESS, VALUE],
        AtomicRmw => &[DATA, ADDRESS, DATA],
        CmpXchg => &[DATA, ADDRESS, DATA, DATA],
        MemCopy | MemMove => &[VOID, ADDRESS, ADDRESS, INDEX],
        MemSet => &[VOID, ADDRESS, I8, INDEX],
        Fence | Trap | Jump | Unreachable => &[VOID],
        Branch | Assume => &[VOID, I1],
        AssumeRange => &[VOID, INT, INT, INT],
        Constant | CompoundConstant | Undefined | GlobalAddress | Parameter => return None,
        Compose | Reduce | Call | CallIndirect | Assembly | Opaque | Switch | Return => return None,
        Intrinsic(intrinsic) => return intrinsic_signature(intrinsic),
    })
}

fn intrinsic_signature(intrinsic: Intrinsic) -> Option<Signature> {
    use Intrinsic::*;
    use Slot::{Exactly, Free};
    Some(match intrinsic {
        WorkitemIdX | WorkitemIdY | WorkitemIdZ | WorkgroupIdX | WorkgroupIdY | WorkgroupIdZ => &[I32],
        WaveId | WavefrontSize | GroupStaticSize | SharedAperture | PrivateAperture => &[I32],
        DispatchPtr | QueuePtr | KernargSegmentPtr | ImplicitargPtr => {
            const { &[Exactly(Type::pointer(AddressSpace::Constant))] }
        }
        DispatchId | GetPc | MemTime | MemRealTime => &[I64],
        IsShared | IsPrivate => &[I1, ADDRESS],
        Barrier | WaveBarrier | EndProgram | AsyncMark | InvalidateScalarCache | WriteBackScalarCache => &[VOID],
        SchedBarrier | Interleave | Waitcnt | WaitLdsLoads | Sleep | SetHalt => &[VOID, FIELD],
        SchedGroupBarrier => &[VOID, FIELD, FIELD, FIELD],
        Nop | SetPriority | WaitAsyncMark => &[VOID, SHORT_FIELD],
        WaitLoads | WaitStores | WaitLds | WaitScalars | WaitSamples | WaitRays | WaitExports => &[VOID, SHORT_FIELD],
        Prefetch => &[VOID, ADDRESS, I32],
        BufferPrefetch => &[VOID, Exactly(RESOURCE), FIELD, I32],
        GetReg => &[I32, FIELD],
        SetReg | SendMessage => &[VOID, FIELD, I32],
        Ballot => &[WORD, I1],
        InverseBallot => &[I1, WORD],
        ReadFirstLane | Permlane64 | WaveReduce => &[DATA; 2],
        ReadLane => &[DATA, DATA, I32],
        WriteLane => &[DATA, DATA, I32, DATA],
        MbcntLo | MbcntHi | DsPermute | DsBpermute | MulHighU24 | MulHighI24 => &[I32; 3],
        DsSwizzle => &[I32, I32, FIELD],
        DsAppend | DsConsume => &[I32, LDS, FLAG],
        UpdateDpp => &[DATA, DATA, DATA, FIELD, FIELD, FIELD, FLAG],
        MovDpp8 => &[DATA, DATA, FIELD],
        Permlane16 | Permlanex16 => &[DATA, DATA, DATA, I32, I32, FLAG, FLAG],
        Permlane16Swap | Permlane32Swap => &[I32X2, I32, I32, FLAG, FLAG],
        Permlane16Var | Permlanex16Var => &[I32, I32, I32, I32, FLAG, FLAG],
        DsReadTr16 | DsReadTr8 | DsReadTr6 | DsReadTr4 => &[Free(Class::Vector), LDS],
        GlobalLoadTr16 | GlobalLoadTr8 => &[Free(Class::NoAggregate), GLOBAL],
        ScalarArgument | VectorArgument => &[I32, FIELD],
        StackTop => &[PRIVATE],
        HighWaterMark => &[I32, I32],
        SetInactive => &[DATA; 3],
        WholeWave | WholeWaveInput => &[DATA; 2],
        WholeWaveStart => &[VOID],
        ScalarOutput | VectorOutput => &[DATA, I32, FIELD],
        AssemblyCompute | AssemblyEffect | AssemblyAccess => return None,
        Matrix | CallWithRegisters | ReturnWithRegisters => return None,
        MakeBufferResource => &[Exactly(RESOURCE), ADDRESS, I16, Free(Class::Word), I32],
        BufferLoad => &[DATA, BUFFER, I32, I32, I32, FIELD],
        BufferStore => &[VOID, BUFFER, I32, I32, I32, FIELD, DATA],
        BufferLoadFormat => &[DATA, BUFFER, I32, I32, I32, FIELD, FIELD, FIELD],
        BufferStoreFormat => &[VOID, BUFFER, I32, I32, I32, FIELD, DATA, FIELD, FIELD],
        BufferAtomic => &[DATA, BUFFER, I32, I32, I32, FIELD, DATA],
        BufferCmpXchg => &[DATA, BUFFER, I32, I32, I32, FIELD, DATA, DATA],
        LoadToLds | AsyncLoadToLds => &[VOID, ADDRESS, LDS, FIELD, FIELD, FIELD],
        BufferLoadToLds | AsyncBufferLoadToLds => &[VOID, BUFFER, I32, I32, I32, FIELD, LDS, FIELD, FIELD],
        MulU24 | MulI24 => &[WORD, I32, I32],
        Ubfe | Sbfe => &[WORD, WORD, I32, I32],
        Sffbh | Prng => &[I32; 2],
        AshrPkI8 | AshrPkU8 => &[I16, I32, I32, I32],
        Bitop3 => &[INT, INT, INT, INT, FIELD],
        AlignByte | Perm | Lerp | SadU8 | SadHiU8 | SadU16 | MsadU8 => &[I32; 4],
        QsadPkU16U8 | MqsadPkU16U8 => &[I64, I64, I32, I64],
        MqsadU32U8 => &[I32X4, I64, I32, I32X4],
        Sdot2 | Udot2 => &[I32, I16X2, I16X2, I32, FLAG],
        Sdot4 | Udot4 | Sdot8 | Udot8 => &[I32, I32, I32, I32, FLAG],
        Sudot4 | Sudot8 => &[I32, FLAG, I32, FLAG, I32, I32, FLAG],
        Fdot2 => &[F32, F16X2, F16X2, F32, FLAG],
        Fdot2F16F16 => &[F16, F16X2, F16X2, F16],
        Fdot2Bf16Bf16 => &[BF16, BF16X2, BF16X2, BF16],
        Fdot2F32Bf16 => &[F32, BF16X2, BF16X2, F32, FLAG],
        Dot4Fp8Fp8 | Dot4Fp8Bf8 | Dot4Bf8Fp8 | Dot4Bf8Bf8 => &[F32, I32, I32, F32],
        Rcp | Rsq | Sqrt | Fract | FrexpMant => &[REAL; 2],
        Exp2 | Log | Sin | Cos => &[SHORT_REAL; 2],
        FrexpExp => &[INDEX, REAL],
        Fmed3 => &[SHORT_REAL; 4],
        FmulLegacy | FdivFast => &[F32; 3],
        FmaLegacy | CubeId | CubeMa | CubeSc | CubeTc => &[F32; 4],
        DivScale => &[PAIR, REAL, REAL, FLAG],
        DivFmas => &[REAL, REAL, REAL, REAL, I1],
        DivFixup => &[REAL; 4],
        TrigPreop => &[F64, F64, I32],
        CvtPkRtz => &[F16X2, F32, F32],
        CvtPkBf16 => &[I32, F32, F32],
        CvtPkNormI16 | CvtPkNormU16 => &[I16X2, F32, F32],
        CvtPkI16 | CvtPkU16 => &[I16X2, I32, I32],
        CvtPkU8F32 => &[I32, F32, I32, I32],
        CvtOffF32I4 => &[F32, I32],
        CvtF32Fp8 | CvtF32Bf8 => &[F32, I32, FIELD],
        CvtPkF32Fp8 | CvtPkF32Bf8 => &[F32X2, I32, FLAG],
        CvtPkFp8F32 | CvtPkBf8F32 => &[I32, F32, F32, I32, FLAG],
        CvtSrFp8F32 | CvtSrBf8F32 => &[I32, F32, I32, I32, FIELD],
        CvtScalePkFp8F32 | CvtScalePkBf8F32 => &[I16X2, I16X2, F32, F32, F32, FLAG],
        CvtScaleSrFp8F32 | CvtScaleSrBf8F32 => &[I32, I32, F32, I32, F32, FIELD],
        CvtScalePkF32Fp8 | CvtScalePkF32Bf8 => &[F32X2, I32, F32, FLAG],
        CvtScaleF32Fp8 | CvtScaleF32Bf8 => &[F32, I32, F32, FIELD],
        CvtScalePkFp4F32 => &[I32, I32, F32, F32, F32, FIELD],
        CvtScaleSrPkFp4F32 => &[I32, I32, F32X2, I32, F32, FIELD],
        CvtScalePkF32Fp4 => &[F32X2, I32, F32, FIELD],
        CvtScalePkFp8F16 | CvtScalePkBf8F16 => &[I16X2, I16X2, F16X2, F32, FLAG],
        CvtScaleSrFp8F16 | CvtScaleSrBf8F16 => &[I32, I32, F16, I32, F32, FIELD],
        CvtScalePkFp8Bf16 | CvtScalePkBf8Bf16 => &[I16X2, I16X2, BF16X2, F32, FLAG],
        CvtScaleSrFp8Bf16 | CvtScaleSrBf8Bf16 => &[I32, I32, BF16, I32, F32, FIELD],
        CvtScalePkF16Fp8 | CvtScalePkF16Bf8 => &[F16X2, I32, F32, FLAG],
        CvtScaleF16Fp8 | CvtScaleF16Bf8 => &[F16X2, F16X2, I32, F32, FIELD, FLAG],
        CvtScalePkFp4F16 => &[I32, I32, F16X2, F32, FIELD],
        CvtScalePkFp4Bf16 => &[I32, I32, BF16X2, F32, FIELD],
        CvtScaleSrPkFp4F16 => &[I32, I32, F16X2, I32, F32, FIELD],
        CvtScaleSrPkFp4Bf16 => &[I32, I32, BF16X2, I32, F32, FIELD],
        CvtScalePkF16Fp4 => &[F16X2, I32, F32, FIELD],
        CvtScalePkBf16Fp4 => &[BF16X2, I32, F32, FIELD],
        CvtScale2xpk16Fp6F32 | CvtScale2xpk16Bf6F32 => &[I32X6, F32X16, F32X16, F32],
        CvtScaleSrPk32Fp6F32 | CvtScaleSrPk32Bf6F32 => &[I32X6, F32X32, I32, F32],
        CvtScalePk32F32Fp6 | CvtScalePk32F32Bf6 => &[F32X32, I32X6, F32],
        CvtScalePk32Fp6F16 | CvtScalePk32Bf6F16 => &[I32X6, F16X32, F32],
        CvtScalePk32Fp6Bf16 | CvtScalePk32Bf6Bf16 => &[I32X6, BF16X32, F32],
        CvtScaleSrPk32Fp6F16 | CvtScaleSrPk32Bf6F16 => &[I32X6, F16X32, I32, F32],
        CvtScaleSrPk32Fp6Bf16 | CvtScaleSrPk32Bf6Bf16 => &[I32X6, BF16X32, I32, F32],
        CvtScalePk32F16Fp6 | CvtScalePk32F16Bf6 => &[F16X32, I32X6, F32],
        CvtScalePk32Bf16Fp6 | CvtScalePk32Bf16Bf6 => &[BF16X32, I32X6, F32],
        CvtScalePkBf16Fp8 | CvtScalePkBf16Bf8 => &[BF16X2, I32, F32, FLAG],
        CvtSrF16F32 => &[F16X2, F16X2, F32, I32, FLAG],
        CvtSrBf16F32 => &[BF16X2, BF16X2, F32, I32, FLAG],
    })
}

#[cfg(test)]
mod tests {
    use super::{Class, Slot, signature};
    use crate::ir::{Intrinsic, Module, Node, Opcode, Type};
    use crate::{Builder, llvm, print, print_ll, read};

    fn example(slot: Slot) -> Type {
        match slot {
            Slot::Exactly(ty) | Slot::Constant(ty) => ty,
            Slot::Main(Class::Real | Class::ShortReal) => Type::F32,
            Slot::Free(Class::Aggregate) => Type::F32_WITH_FLAG,
            Slot::Free(Class::Address) => Type::pointer(crate::ir::AddressSpace::Flat),
            Slot::Free(Class::Word) => Type::I64,
            Slot::Free(Class::Vector) => Type::I32.vector(2),
            _ => Type::I32,
        }
    }

    /// LLVM checks each call against its own table of intrinsics.
    #[test]
    fn intrinsics_have_llvms_names_and_types() {
        let Some(assembler) = gpuc_testing::Tool::find("llvm-as-22") else { return };
        let mut module = Module::default();
        // LLVM 22 lacks the first three, and gives the results of the swaps in a structure.
        use Intrinsic::*;
        let others = [AsyncLoadToLds, AsyncMark, WaitAsyncMark, Permlane16Swap, Permlane32Swap];
        for &intrinsic in Intrinsic::ALL.iter().filter(|&&it| llvm::is_specific_intrinsic(it) && !others.contains(&it))
        {
            let opcode = Opcode::Intrinsic(intrinsic);
            let slots = signature(opcode).unwrap();
            let mut builder = Builder::kernel(&mut module, intrinsic.name(), &[]);
            let bits =
                |slot| if intrinsic == Intrinsic::LoadToLds && matches!(slot, Slot::Constant(_)) { 4 } else { 0 };
            let operands: Vec<_> = slots[1..].iter().map(|&slot| builder.int(example(slot), bits(slot))).collect();
            builder.append(Node::new(opcode, example(slots[0])), &operands);
            builder.ret(None);
            builder.finish().unwrap();
        }
        let text = print_ll(&module);
        assembler.run(&["-disable-output"], text.as_bytes()).unwrap();
        assert_eq!(print(&read(&text).unwrap()), print(&module));
    }
}
