//! What sets processors apart beyond their figures: abilities, and faults to avoid.

use bitflags::bitflags;

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Features: u64 {
        /// Waves of 32 lanes, which are then the default.
        const WAVE32 = 1;
        /// VOP3 and VOP3P instructions take a literal.
        const VOP3_LITERAL = 1 << 1;
        /// Tuples of vector and accumulation registers start at an even register.
        const ALIGNED_TUPLES = 1 << 2;
        const PACKED_F32 = 1 << 3;
        const SCALAR_FLOAT = 1 << 4;
        /// MFMA, and accumulation registers that share one file with the vector registers.
        const MFMA = 1 << 5;
        const WMMA = 1 << 6;
        const SDWA = 1 << 7;
        /// DPP8, and DPP on VOP3.
        const DPP8 = 1 << 8;
        /// VOPD, in wave32.
        const DUAL_ISSUE = 1 << 9;
        /// A 16-bit operand names either half of a register, and a 16-bit result leaves the other half alone.
        const REGISTER_HALVES = 1 << 10;
        const NULL_REGISTER = 1 << 11;
        /// A message gives back the wave's vector registers while its stores are still in flight.
        const EARLY_RELEASE = 1 << 12;
        /// A workgroup may spread over two compute units, unless the target says `cumode`.
        const WORKGROUP_PROCESSOR = 1 << 13;
        const XNACK = 1 << 14;
        const SRAMECC = 1 << 15;
        const KERNARG_PRELOAD = 1 << 16;
        /// The second source of a VOP3 DPP instruction may be scalar.
        const DPP_SCALAR_SOURCE = 1 << 17;
        /// MODE has IEEE and DX10_CLAMP. Without these bits, a minimum takes any NaN as quiet and a clamp makes it 0.
        const IEEE_MODE = 1 << 18;
        /// A scratch access may have both a vector and a scalar address, or neither.
        const SCRATCH_ADDRESS_MODES = 1 << 19;
        /// The registers of a scratch address are signed.
        const SIGNED_SCRATCH_ADDRESS = 1 << 20;
        /// The scalar offset of a buffer access may be an inline constant.
        const INLINE_BUFFER_OFFSET = 1 << 21;
        /// A buffer resource says how its range is checked.
        const BUFFER_RANGE_MODES = 1 << 22;
        /// Conversions and products of 8-bit floats.
        const FP8 = 1 << 23;
        /// Those are the Open Compute Project's formats. The older ones have a larger bias and no negative zero.
        const OCP_FP8 = 1 << 24;
        const XF32 = 1 << 25;
        /// The wider MFMAs, `v_bitop3`, and the rest of what CDNA4 adds.
        const CDNA4_INSTRUCTIONS = 1 << 26;
        const MINIMUM3 = 1 << 27;
        const HALF_RATE_F16_MFMA = 1 << 28;
        const HALF_RATE_F64_MFMA = 1 << 29;
        /// `ds_permute` and `ds_bpermute` reach from one half of a wave64 into the other.
        const WHOLE_WAVE_PERMUTE = 1 << 30;
        /// An MFMA on `f64` can negate its sources.
        const NEGATED_F64_MFMA = 1 << 31;
        const BF16_BUFFER_ATOMIC = 1 << 32;
        const BF16_DOT = 1 << 33;
        /// The halves of a VOPD pair may read one register in the same place (RDNA4 7.8). LLVM 22's assembler refuses
        /// that, so gpuc does not write it.
        const SHARED_DUAL_SOURCE = 1 << 34;
    }
}

bitflags! {
    /// Faults of a processor that code has to avoid. Each ends with its name in LLVM, or its place in AMD's guide.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Errata: u32 {
        /// In wave32, user and system scalar registers together must number at least 16. `user-sgpr-init16-bug`
        const USER_SGPR_INIT_16 = 1;
        /// The result of `v_mad_u64_u32` and `v_mad_i64_i32` may not overlap a source. `mad-intra-fwd-bug`
        const MAD64_OVERLAP = 1 << 1;
        /// Vector arithmetic may read the result of a transcendental too early. `valu-trans-use-hazard`
        const TRANSCENDENTAL_USE = 1 << 2;
        /// A scratch access with a vector and a scalar address goes wrong if their sum carries out of the low two bits.
        /// `hasFlatScratchSVSSwizzleBug`
        const SCRATCH_SVS_SWIZZLE = 1 << 3;
        /// `s_trap 2` does nothing in a privileged wave. `priv-enabled-trap2-nop-bug`
        const PRIVILEGED_TRAP_IGNORED = 1 << 4;
        /// A dual-issue pair may read a source too early if the other half's source in that place has the same parity.
        /// `FeatureVOPDInterlockHazard`
        const DUAL_SOURCE_PARITY = 1 << 5;
        /// A scratch access with a scalar address faults on a negative constant. `negative-scratch-offset-bug`
        const NEGATIVE_SCRATCH_OFFSET = 1 << 6;
        /// Beside a scalar address alone, the constant of a scratch access must be aligned to its size. RDNA3 11.2
        const ALIGNED_SCRATCH_OFFSET = 1 << 7;
        /// The amount of a 64-bit shift may not be in the wave's last vector register. `hasShift64HighRegBug`
        const SHIFT64_LAST_REGISTER = 1 << 8;
        /// One 8-bit float is widened only in the SDWA form. CDNA3 7.2, `cvt-fp8-vop1-bug`
        const FP8_NEEDS_SDWA = 1 << 9;
        /// An inline factor of a dot product of 16-bit floats may fill both halves. RDNA3 7.2.1 and 7.5.1
        const DOT2_INLINE_FACTOR = 1 << 10;
        /// A wave64 runs in two passes, and the second reads what the first has written to a mask. RDNA3 7.2.3.2
        const MASK_OVERWRITES_SOURCE = 1 << 11;
        /// In wave64, two results with a write of exec between them are not both forwarded.
        /// `hasVALUPartialForwardingHazard`
        const PARTIAL_FORWARDING = 1 << 12;
        /// In wave64, a write of what has been read as a lane mask is not waited for. `hasVALUMaskWriteHazard`
        const MASK_WRITE = 1 << 13;
        /// Nor is a write of any scalar pair that vector arithmetic has read, in either wave size.
        /// `hasVALUReadSGPRHazard`
        const SCALAR_READ = 1 << 14;
        /// A constant that is the whole address of a scratch access must be aligned to its size. RDNA4 11.2
        const ALIGNED_BARE_SCRATCH = 1 << 15;
        /// `s_getpc_b64` leaves out the sign of its 48 bits. `hasGetPCZeroExtension`
        const UNSIGNED_PROGRAM_COUNTER = 1 << 16;
        /// A store at system scope that is not atomic may overtake earlier accesses. `waits-before-system-scope-stores`
        const SYSTEM_STORE_OVERTAKES = 1 << 17;
        /// An MFMA with 16-bit factors takes their denormals as zero. CDNA2 7.1
        const FLUSHED_MFMA_FACTORS = 1 << 18;
    }
}
