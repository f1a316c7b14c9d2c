//! The operations of a GPU. A row's name is LLVM's after `llvm.amdgcn.`, and so are its operands, in their order and
//! with the constant ones, unless a comment says otherwise.

use super::opcode::operations;
use super::signature::{Slot, signature};
use super::{Function, Properties, Type, Value};

operations! {
    Intrinsic;

    WorkitemIdX "workitem.id.x" DIVERGENT;
    WorkitemIdY "workitem.id.y" DIVERGENT;
    WorkitemIdZ "workitem.id.z" DIVERGENT;
    WorkgroupIdX "workgroup.id.x";
    WorkgroupIdY "workgroup.id.y";
    WorkgroupIdZ "workgroup.id.z";
    /// The wave's place in its workgroup.
    WaveId "wave.id";
    DispatchPtr "dispatch.ptr";
    DispatchId "dispatch.id";
    QueuePtr "queue.ptr";
    KernargSegmentPtr "kernarg.segment.ptr";
    ImplicitargPtr "implicitarg.ptr";
    WavefrontSize "wavefrontsize";
    GroupStaticSize "groupstaticsize";
    IsShared "is.shared";
    IsPrivate "is.private";
    /// The high half of the flat addresses of LDS, as an `i32`. LLVM has no such intrinsic, nor the next.
    SharedAperture "shared.aperture";
    PrivateAperture "private.aperture";

    /// This and the next five are what the calling convention leaves of calls, and no input has them. This and the next
    /// give what the register with a constant number held when the function started.
    ScalarArgument "argument.scalar";
    VectorArgument "argument.vector" DIVERGENT;
    /// The first byte of the stack past the function's frame.
    StackTop "stack.top";
    /// The greatest `i32` that it has been given, by any lane, since the function started.
    HighWaterMark "stack.mark" EFFECT CONVERGENT MAY_FAULT;
    /// The callee's address, a set of scalar and one of vector registers as constant bits, then an `i32` for each of
    /// those. The result is the first vector registers.
    CallWithRegisters "call.registers" READS WRITES EFFECT CONVERGENT DIVERGENT MAY_FAULT;
    /// Goes back to the caller, with an `i32` for each of the first vector registers.
    ReturnWithRegisters "return.registers" READS WRITES EFFECT CONVERGENT MAY_FAULT;

    /// This and the next four are what preparation leaves of inline assembly. The operands are the statement's
    /// immediate, the number of dwords of each output, and each input in whole dwords or as an `i64` for an immediate.
    AssemblyCompute "asm.compute" CONVERGENT MAY_FAULT;
    /// It is volatile, but only computes.
    AssemblyEffect "asm.effect" EFFECT CONVERGENT MAY_FAULT;
    AssemblyAccess "asm.access" READS WRITES EFFECT CONVERGENT MAY_FAULT;
    /// One of those three, and the number of its output.
    ScalarOutput "asm.scalar" CONVERGENT UNIFORM;
    VectorOutput "asm.vector" CONVERGENT DIVERGENT;

    Barrier "s.barrier" READS WRITES EFFECT CONVERGENT;
    WaveBarrier "wave.barrier" EFFECT CONVERGENT;
    SchedBarrier "sched.barrier" EFFECT CONVERGENT;
    SchedGroupBarrier "sched.group.barrier" EFFECT CONVERGENT;
    Interleave "iglp.opt" EFFECT CONVERGENT;
    Waitcnt "s.waitcnt" EFFECT;
    WaitLoads "s.wait.loadcnt" EFFECT;
    WaitStores "s.wait.storecnt" EFFECT;
    WaitLds "s.wait.dscnt" EFFECT;
    WaitScalars "s.wait.kmcnt" EFFECT;
    WaitSamples "s.wait.samplecnt" EFFECT;
    WaitRays "s.wait.bvhcnt" EFFECT;
    WaitExports "s.wait.expcnt" EFFECT;
    Prefetch "s.prefetch.data" EFFECT;
    BufferPrefetch "s.buffer.prefetch.data" EFFECT;
    Sleep "s.sleep" EFFECT;
    Nop "s.nop" EFFECT;
    SetPriority "s.setprio" EFFECT;
    GetReg "s.getreg" EFFECT UNIFORM;
    SetReg "s.setreg" EFFECT CONVERGENT;
    SendMessage "s.sendmsg" EFFECT CONVERGENT;
    SetHalt "s.sethalt" EFFECT MAY_FAULT;
    InvalidateScalarCache "s.dcache.inv" READS WRITES EFFECT;
    WriteBackScalarCache "s.dcache.wb" READS WRITES EFFECT;
    GetPc "s.getpc" EFFECT UNIFORM;
    MemTime "s.memtime" EFFECT UNIFORM;
    MemRealTime "s.memrealtime" EFFECT UNIFORM;
    EndProgram "endpgm" EFFECT CONVERGENT MAY_FAULT;

    /// Also `icmp` and `fcmp`, which are ballots of a comparison.
    Ballot "ballot" CONVERGENT UNIFORM;
    InverseBallot "inverse.ballot" CONVERGENT DIVERGENT;
    ReadFirstLane "readfirstlane" CONVERGENT UNIFORM;
    ReadLane "readlane" CONVERGENT UNIFORM;
    WriteLane "writelane" CONVERGENT DIVERGENT;
    MbcntLo "mbcnt.lo" DIVERGENT;
    MbcntHi "mbcnt.hi" DIVERGENT;
    DsPermute "ds.permute" CONVERGENT DIVERGENT;
    DsBpermute "ds.bpermute" CONVERGENT DIVERGENT;
    DsSwizzle "ds.swizzle" CONVERGENT DIVERGENT;
    DsAppend "ds.append" READS WRITES EFFECT CONVERGENT MAY_FAULT;
    DsConsume "ds.consume" READS WRITES EFFECT CONVERGENT MAY_FAULT;
    /// Also `mov.dpp`, whose old value is undefined.
    UpdateDpp "update.dpp" CONVERGENT DIVERGENT;
    MovDpp8 "mov.dpp8" CONVERGENT DIVERGENT;
    Permlane16 "permlane16" CONVERGENT DIVERGENT;
    Permlanex16 "permlanex16" CONVERGENT DIVERGENT;
    Permlane16Var "permlane16.var" CONVERGENT DIVERGENT;
    Permlanex16Var "permlanex16.var" CONVERGENT DIVERGENT;
    Permlane64 "permlane64" CONVERGENT DIVERGENT;
    /// Exchanges the odd rows of 16 lanes of one dword with the even rows of another, and gives both in a vector.
    Permlane16Swap "permlane16.swap" CONVERGENT DIVERGENT;
    /// Likewise, with the halves of the wave.
    Permlane32Swap "permlane32.swap" CONVERGENT DIVERGENT;
    /// The addresses of 16 lanes give four rows of 16 elements of 16 bits, and each lane gets a column.
    DsReadTr16 "ds.read.tr16.b64" READS CONVERGENT DIVERGENT MAY_FAULT;
    /// Likewise, eight rows of 16 bytes.
    DsReadTr8 "ds.read.tr8.b64" READS CONVERGENT DIVERGENT MAY_FAULT;
    /// Likewise, 16 rows of 16 elements of 6 bits, and below of 4.
    DsReadTr6 "ds.read.tr6.b96" READS CONVERGENT DIVERGENT MAY_FAULT;
    DsReadTr4 "ds.read.tr4.b64" READS CONVERGENT DIVERGENT MAY_FAULT;
    /// The addresses of eight lanes give eight rows of eight elements of 16 bits, and each lane gets a column. In a
    /// wave of 64 only the first 32 lanes give addresses, and the others get the second half of each column.
    GlobalLoadTr16 "global.load.tr.b128" READS CONVERGENT DIVERGENT MAY_FAULT;
    /// Likewise, with bytes.
    GlobalLoadTr8 "global.load.tr.b64" READS CONVERGENT DIVERGENT MAY_FAULT;
    SetInactive "set.inactive" CONVERGENT DIVERGENT;
    /// Also `wwm`.
    WholeWave "strict.wwm" CONVERGENT;
    /// No input has these two. All lanes run from the start to the next `WholeWave`, and read only such inputs.
    WholeWaveStart "wwm.start" EFFECT CONVERGENT;
    WholeWaveInput "wwm.input" CONVERGENT;
    /// One operand. The immediate is the index in [`Opcode::ALL`](super::Opcode::ALL) of the operation.
    WaveReduce "wave.reduce" CONVERGENT UNIFORM;
    /// Every matrix product. The immediate is an index in [`MatrixOperation::ALL`](super::MatrixOperation).
    Matrix "matrix" CONVERGENT DIVERGENT;

    MakeBufferResource "make.buffer.rsrc";
    /// Every raw and structured buffer load, with the operands of the structured one, whose index is `Undefined`
    /// in a raw access: resource, index, offset, scalar offset, cache policy. The immediate is an `Access`.
    BufferLoad "buffer.load" READS;
    /// The operands of `BufferLoad`, then the value.
    BufferStore "buffer.store" WRITES;
    /// The operands of `BufferLoad` and of `BufferStore`, then the bits of a component and how many there are. The
    /// resource says how memory holds them.
    BufferLoadFormat "buffer.load.format" READS;
    BufferStoreFormat "buffer.store.format" WRITES;
    BufferAtomic "buffer.atomic" READS WRITES DIVERGENT;
    /// The operands of `BufferLoad`, then the expected and the new value.
    BufferCmpXchg "buffer.cmpxchg" READS WRITES DIVERGENT;
    /// Source, LDS address, size in bytes, an offset for both addresses, cache policy. Each lane has a slot of its own
    /// after the LDS address, which is uniform, of [`lds_slot_bytes`](Intrinsic::lds_slot_bytes).
    LoadToLds "load.to.lds" READS WRITES EFFECT MAY_FAULT;
    /// The operands of `BufferLoad`, then the LDS address, the size and the offset of `LoadToLds`.
    BufferLoadToLds "buffer.load.lds" READS WRITES EFFECT MAY_FAULT;
    /// These two are like those above, but nothing waits for them unless the program does.
    AsyncLoadToLds "load.async.to.lds" READS WRITES EFFECT MAY_FAULT;
    AsyncBufferLoadToLds "buffer.load.async.lds" READS WRITES EFFECT MAY_FAULT;
    AsyncMark "asyncmark" EFFECT;
    /// Waits for the loads into LDS before each mark, but for so many of the latest marks.
    WaitAsyncMark "wait.asyncmark" READS WRITES EFFECT;
    /// Waits for all loads into LDS but so many of the latest. No input has it.
    WaitLdsLoads "wait.lds.loads" READS WRITES EFFECT;

    MulU24 "mul.u24" COMMUTES;
    MulI24 "mul.i24" COMMUTES;
    MulHighU24 "mulhi.u24" COMMUTES;
    MulHighI24 "mulhi.i24" COMMUTES;
    Ubfe "ubfe";
    Sbfe "sbfe";
    Sffbh "sffbh";
    AlignByte "alignbyte";
    Perm "perm";
    Bitop3 "bitop3";
    AshrPkI8 "ashr.pk.i8.i32";
    AshrPkU8 "ashr.pk.u8.i32";
    Prng "prng.b32";
    Lerp "lerp";
    SadU8 "sad.u8";
    SadHiU8 "sad.hi.u8";
    SadU16 "sad.u16";
    MsadU8 "msad.u8";
    QsadPkU16U8 "qsad.pk.u16.u8";
    MqsadPkU16U8 "mqsad.pk.u16.u8";
    MqsadU32U8 "mqsad.u32.u8";
    Sdot2 "sdot2";
    Udot2 "udot2";
    Sdot4 "sdot4";
    Udot4 "udot4";
    Sdot8 "sdot8";
    Udot8 "udot8";
    Sudot4 "sudot4";
    Sudot8 "sudot8";
    Fdot2 "fdot2";
    Fdot2F16F16 "fdot2.f16.f16";
    Fdot2Bf16Bf16 "fdot2.bf16.bf16";
    Fdot2F32Bf16 "fdot2.f32.bf16";
    Dot4Fp8Fp8 "dot4.f32.fp8.fp8";
    Dot4Fp8Bf8 "dot4.f32.fp8.bf8";
    Dot4Bf8Fp8 "dot4.f32.bf8.fp8";
    Dot4Bf8Bf8 "dot4.f32.bf8.bf8";

    Rcp "rcp";
    Rsq "rsq";
    Sqrt "sqrt";
    Exp2 "exp2";
    Log "log";
    Sin "sin";
    Cos "cos";
    Fract "fract";
    FrexpMant "frexp.mant";
    FrexpExp "frexp.exp";
    Fmed3 "fmed3";
    FmulLegacy "fmul.legacy" COMMUTES;
    FmaLegacy "fma.legacy" COMMUTES;
    FdivFast "fdiv.fast";
    /// The result is a structure of the value and the flag.
    DivScale "div.scale";
    DivFmas "div.fmas";
    DivFixup "div.fixup";
    TrigPreop "trig.preop";
    CubeId "cubeid";
    CubeMa "cubema";
    CubeSc "cubesc";
    CubeTc "cubetc";
    CvtPkRtz "cvt.pkrtz";
    /// Rounds two `f32` to the halves of an `i32`. No input has it.
    CvtPkBf16 "cvt.pk.bf16.f32";
    CvtPkNormI16 "cvt.pknorm.i16";
    CvtPkNormU16 "cvt.pknorm.u16";
    CvtPkI16 "cvt.pk.i16";
    CvtPkU16 "cvt.pk.u16";
    CvtPkU8F32 "cvt.pk.u8.f32";
    CvtOffF32I4 "cvt.off.f32.i4";
    CvtF32Fp8 "cvt.f32.fp8";
    CvtF32Bf8 "cvt.f32.bf8";
    CvtPkF32Fp8 "cvt.pk.f32.fp8";
    CvtPkF32Bf8 "cvt.pk.f32.bf8";
    CvtPkFp8F32 "cvt.pk.fp8.f32";
    CvtPkBf8F32 "cvt.pk.bf8.f32";
    CvtSrFp8F32 "cvt.sr.fp8.f32";
    CvtSrBf8F32 "cvt.sr.bf8.f32";
    /// From here on, each is a [`PackedConversion`](super::PackedConversion).
    CvtScalePkFp8F32 "cvt.scalef32.pk.fp8.f32";
    CvtScalePkBf8F32 "cvt.scalef32.pk.bf8.f32";
    CvtScaleSrFp8F32 "cvt.scalef32.sr.fp8.f32";
    CvtScaleSrBf8F32 "cvt.scalef32.sr.bf8.f32";
    CvtScalePkF32Fp8 "cvt.scalef32.pk.f32.fp8";
    CvtScalePkF32Bf8 "cvt.scalef32.pk.f32.bf8";
    CvtScaleF32Fp8 "cvt.scalef32.f32.fp8";
    CvtScaleF32Bf8 "cvt.scalef32.f32.bf8";
    CvtScalePkFp4F32 "cvt.scalef32.pk.fp4.f32";
    CvtScaleSrPkFp4F32 "cvt.scalef32.sr.pk.fp4.f32";
    CvtScalePkF32Fp4 "cvt.scalef32.pk.f32.fp4";
    CvtScalePkFp8F16 "cvt.scalef32.pk.fp8.f16";
    CvtScalePkBf8F16 "cvt.scalef32.pk.bf8.f16";
    CvtScaleSrFp8F16 "cvt.scalef32.sr.fp8.f16";
    CvtScaleSrBf8F16 "cvt.scalef32.sr.bf8.f16";
    CvtScalePkFp8Bf16 "cvt.scalef32.pk.fp8.bf16";
    CvtScalePkBf8Bf16 "cvt.scalef32.pk.bf8.bf16";
    CvtScaleSrFp8Bf16 "cvt.scalef32.sr.fp8.bf16";
    CvtScaleSrBf8Bf16 "cvt.scalef32.sr.bf8.bf16";
    CvtScalePkF16Fp8 "cvt.scalef32.pk.f16.fp8";
    CvtScalePkF16Bf8 "cvt.scalef32.pk.f16.bf8";
    CvtScaleF16Fp8 "cvt.scalef32.f16.fp8";
    CvtScaleF16Bf8 "cvt.scalef32.f16.bf8";
    CvtScalePkFp4F16 "cvt.scalef32.pk.fp4.f16";
    CvtScalePkFp4Bf16 "cvt.scalef32.pk.fp4.bf16";
    CvtScaleSrPkFp4F16 "cvt.scalef32.sr.pk.fp4.f16";
    CvtScaleSrPkFp4Bf16 "cvt.scalef32.sr.pk.fp4.bf16";
    CvtScalePkF16Fp4 "cvt.scalef32.pk.f16.fp4";
    CvtScalePkBf16Fp4 "cvt.scalef32.pk.bf16.fp4";
    CvtScale2xpk16Fp6F32 "cvt.scalef32.2xpk16.fp6.f32";
    CvtScale2xpk16Bf6F32 "cvt.scalef32.2xpk16.bf6.f32";
    CvtScaleSrPk32Fp6F32 "cvt.scalef32.sr.pk32.fp6.f32";
    CvtScaleSrPk32Bf6F32 "cvt.scalef32.sr.pk32.bf6.f32";
    CvtScalePk32F32Fp6 "cvt.scalef32.pk32.f32.fp6";
    CvtScalePk32F32Bf6 "cvt.scalef32.pk32.f32.bf6";
    CvtScalePk32Fp6F16 "cvt.scalef32.pk32.fp6.f16";
    CvtScalePk32Fp6Bf16 "cvt.scalef32.pk32.fp6.bf16";
    CvtScalePk32Bf6F16 "cvt.scalef32.pk32.bf6.f16";
    CvtScalePk32Bf6Bf16 "cvt.scalef32.pk32.bf6.bf16";
    CvtScaleSrPk32Fp6F16 "cvt.scalef32.sr.pk32.fp6.f16";
    CvtScaleSrPk32Fp6Bf16 "cvt.scalef32.sr.pk32.fp6.bf16";
    CvtScaleSrPk32Bf6F16 "cvt.scalef32.sr.pk32.bf6.f16";
    CvtScaleSrPk32Bf6Bf16 "cvt.scalef32.sr.pk32.bf6.bf16";
    CvtScalePk32F16Fp6 "cvt.scalef32.pk32.f16.fp6";
    CvtScalePk32Bf16Fp6 "cvt.scalef32.pk32.bf16.fp6";
    CvtScalePk32F16Bf6 "cvt.scalef32.pk32.f16.bf6";
    CvtScalePk32Bf16Bf6 "cvt.scalef32.pk32.bf16.bf6";
    CvtScalePkBf16Fp8 "cvt.scalef32.pk.bf16.fp8";
    CvtScalePkBf16Bf8 "cvt.scalef32.pk.bf16.bf8";
    CvtSrF16F32 "cvt.sr.f16.f32";
    CvtSrBf16F32 "cvt.sr.bf16.f32";
}

impl Intrinsic {
    /// The type of the result, if it is always the same.
    pub fn fixed_result(self) -> Option<Type> {
        if let Slot::Exactly(ty) = signature(self.into())?[0] { Some(ty) } else { None }
    }

    /// Whether only the compiler itself writes it.
    pub fn is_internal(self) -> bool {
        use Intrinsic::*;
        self.is_of_calling_convention()
            || matches!(self, AssemblyCompute | AssemblyEffect | AssemblyAccess | ScalarOutput | VectorOutput)
            || matches!(self, WholeWaveStart | WholeWaveInput | WaitLdsLoads | CvtPkBf16)
    }

    pub fn is_of_calling_convention(self) -> bool {
        use Intrinsic::*;
        matches!(
            self,
            ScalarArgument | VectorArgument | StackTop | HighWaterMark | CallWithRegisters | ReturnWithRegisters
        )
    }

    pub fn is_buffer_access(self) -> bool {
        matches!(self, Self::BufferLoad | Self::BufferStore | Self::BufferAtomic | Self::BufferCmpXchg)
            || self.is_formatted()
    }

    /// Whether it is a buffer access that converts from or to its resource's format.
    pub fn is_formatted(self) -> bool {
        matches!(self, Self::BufferLoadFormat | Self::BufferStoreFormat)
    }

    /// For a load into LDS, the place of the LDS address among its operands. The size and the offset follow.
    pub fn lds_operand(self) -> Option<usize> {
        match self {
            Self::LoadToLds | Self::AsyncLoadToLds => Some(1),
            Self::BufferLoadToLds | Self::AsyncBufferLoadToLds => Some(5),
            _ => None,
        }
    }

    pub fn is_buffer_load_to_lds(self) -> bool {
        matches!(self, Self::BufferLoadToLds | Self::AsyncBufferLoadToLds)
    }

    /// The distance between the lanes' slots when each loads `size` bytes into LDS. Less than a dword is zero-extended.
    pub fn lds_slot_bytes(size: u64) -> Option<u64> {
        match size {
            1 | 2 | 4 => Some(4),
            12 | 16 => Some(16),
            _ => None,
        }
    }

    /// How many values a buffer access takes to memory. They follow the operands of `BufferLoad`.
    pub(crate) fn buffer_value_count(self) -> usize {
        match self {
            Self::BufferStore | Self::BufferStoreFormat | Self::BufferAtomic => 1,
            Self::BufferCmpXchg => 2,
            _ => 0,
        }
    }
}

impl Function {
    /// What a formatted buffer access moves: the value's type, the bits of a component, and how many there are.
    pub fn components(&self, access: Value) -> (Type, u32, u32) {
        let (value, bits, count) = match self.operands(access)[5..] {
            [bits, count] => (access, bits, count),
            [stored, bits, count] => (stored, bits, count),
            _ => unreachable!("a formatted access ends with the shape of its components"),
        };
        (self[value].ty, self[bits].immediate as u32, self[count].immediate as u32)
    }
}
