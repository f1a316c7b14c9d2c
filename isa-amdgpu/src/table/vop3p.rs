//! Packed arithmetic and matrix operations.

macro_rules! vop3p { ($next:ident $($rest:ident)*; $($rows:tt)*) => { $next! { $($rest)*; $($rows)*

Vop3p {
    VPkMadI16 "v_pk_mad_i16" [PK_B16] <- [PK_B16, PK_B16, PK_B16], [COMMUTES, CLAMPS], { gfx942: 0x00, gfx11: 0x00 };
    VPkMulLoU16 "v_pk_mul_lo_u16" [PK_B16] <- [PK_B16, PK_B16], [COMMUTES, CLAMPS], { gfx942: 0x01, gfx11: 0x01 };
    VPkAddI16 "v_pk_add_i16" [PK_B16] <- [PK_B16, PK_B16], [COMMUTES, CLAMPS], { gfx942: 0x02, gfx11: 0x02 };
    VPkSubI16 "v_pk_sub_i16" [PK_B16] <- [PK_B16, PK_B16], [CLAMPS], { gfx942: 0x03, gfx11: 0x03 };
    VPkLshlrevB16 "v_pk_lshlrev_b16" [PK_B16] <- [PK_B16, PK_B16], [CLAMPS], { gfx942: 0x04, gfx11: 0x04 };
    VPkLshrrevB16 "v_pk_lshrrev_b16" [PK_B16] <- [PK_B16, PK_B16], [CLAMPS], { gfx942: 0x05, gfx11: 0x05 };
    VPkAshrrevI16 "v_pk_ashrrev_i16" [PK_B16] <- [PK_B16, PK_B16], [CLAMPS], { gfx942: 0x06, gfx11: 0x06 };
    VPkMaxI16 "v_pk_max_i16" [PK_B16] <- [PK_B16, PK_B16], [COMMUTES, CLAMPS], { gfx942: 0x07, gfx11: 0x07 };
    VPkMinI16 "v_pk_min_i16" [PK_B16] <- [PK_B16, PK_B16], [COMMUTES, CLAMPS], { gfx942: 0x08, gfx11: 0x08 };
    VPkMadU16 "v_pk_mad_u16" [PK_B16] <- [PK_B16, PK_B16, PK_B16], [COMMUTES, CLAMPS], { gfx942: 0x09, gfx11: 0x09 };
    VPkAddU16 "v_pk_add_u16" [PK_B16] <- [PK_B16, PK_B16], [COMMUTES, CLAMPS], { gfx942: 0x0a, gfx11: 0x0a };
    VPkSubU16 "v_pk_sub_u16" [PK_B16] <- [PK_B16, PK_B16], [CLAMPS], { gfx942: 0x0b, gfx11: 0x0b };
    VPkMaxU16 "v_pk_max_u16" [PK_B16] <- [PK_B16, PK_B16], [COMMUTES, CLAMPS], { gfx942: 0x0c, gfx11: 0x0c };
    VPkMinU16 "v_pk_min_u16" [PK_B16] <- [PK_B16, PK_B16], [COMMUTES, CLAMPS], { gfx942: 0x0d, gfx11: 0x0d };
    VPkFmaF16 "v_pk_fma_f16" [PK_F16] <- [PK_F16, PK_F16, PK_F16], [COMMUTES, CLAMPS], { gfx942: 0x0e, gfx11: 0x0e };
    VPkAddF16 "v_pk_add_f16" [PK_F16] <- [PK_F16, PK_F16], [COMMUTES, CLAMPS], { gfx942: 0x0f, gfx11: 0x0f };
    VPkMulF16 "v_pk_mul_f16" [PK_F16] <- [PK_F16, PK_F16], [COMMUTES, CLAMPS], { gfx942: 0x10, gfx11: 0x10 };
    VPkMinF16 "v_pk_min_f16" [PK_F16] <- [PK_F16, PK_F16], [COMMUTES, CLAMPS], { gfx942: 0x11, gfx11: 0x11 };
    VPkMaxF16 "v_pk_max_f16" [PK_F16] <- [PK_F16, PK_F16], [COMMUTES, CLAMPS], { gfx942: 0x12, gfx11: 0x12 };
    VFmaMixF32 "v_fma_mix_f32" [F32] <- [F32, F32, F32], [COMMUTES, CLAMPS, MIXED], { gfx942: 0x20, gfx11: 0x20 };
    VFmaMixloF16 "v_fma_mixlo_f16" [B32] <- [F32, F32, F32, OLD], [COMMUTES, CLAMPS, MIXED], { gfx942: 0x21, gfx11: 0x21 };
    VFmaMixhiF16 "v_fma_mixhi_f16" [B32] <- [F32, F32, F32, OLD], [COMMUTES, CLAMPS, MIXED], { gfx942: 0x22, gfx11: 0x22 };
    VDot2F32F16 "v_dot2_f32_f16" [F32] <- [PK_F16, PK_F16, F32], [DOT, COMMUTES, CLAMPS], { gfx942: 0x23, gfx11: 0x13 };
    VDot2I32I16 "v_dot2_i32_i16" [B32] <- [PK_B16, PK_B16, B32], [DOT, COMMUTES, CLAMPS], { gfx942: 0x26 };
    VDot2U32U16 "v_dot2_u32_u16" [B32] <- [PK_B16, PK_B16, B32], [DOT, COMMUTES, CLAMPS], { gfx942: 0x27 };
    VDot4I32I8 "v_dot4_i32_i8" [B32] <- [B32, B32, B32], [DOT, COMMUTES, CLAMPS], { gfx942: 0x28 };
    VDot4U32U8 "v_dot4_u32_u8" [B32] <- [B32, B32, B32], [DOT, COMMUTES, CLAMPS], { gfx942: 0x29, gfx11: 0x17 };
    VDot8I32I4 "v_dot8_i32_i4" [B32] <- [B32, B32, B32], [DOT, COMMUTES, CLAMPS], { gfx942: 0x2a };
    VDot8U32U4 "v_dot8_u32_u4" [B32] <- [B32, B32, B32], [DOT, COMMUTES, CLAMPS], { gfx942: 0x2b, gfx11: 0x19 };
    VPkFmaF32 "v_pk_fma_f32" [PK_F32] <- [PK_F32, PK_F32, PK_F32], [COMMUTES, CLAMPS], { gfx942: 0x30 };
    VPkMulF32 "v_pk_mul_f32" [PK_F32] <- [PK_F32, PK_F32], [COMMUTES, CLAMPS], { gfx942: 0x31 };
    VPkAddF32 "v_pk_add_f32" [PK_F32] <- [PK_F32, PK_F32], [COMMUTES, CLAMPS], { gfx942: 0x32 };
    VPkMovB32 "v_pk_mov_b32" [PK_F32] <- [PK_F32, PK_F32], [CLAMPS], { gfx942: 0x33 };
    VAccvgprReadB32 "v_accvgpr_read_b32" [B32] <- [ACC], [], { gfx942: 0x58 };
    VAccvgprWriteB32 "v_accvgpr_write_b32" [ACC] <- [B32], [], { gfx942: 0x59 };
    VDot4I32Iu8 "v_dot4_i32_iu8" [B32] <- [B32, B32, B32], [DOT, CLAMPS], { gfx11: 0x16 };
    VDot8I32Iu4 "v_dot8_i32_iu4" [B32] <- [B32, B32, B32], [DOT, CLAMPS], { gfx11: 0x18 };
    VDot2F32Bf16 "v_dot2_f32_bf16" [F32] <- [PK_BF16, PK_BF16, F32], [DOT, COMMUTES, CLAMPS], { gfx11: 0x1a };
    VWmmaF3216x16x16F16 "v_wmma_f32_16x16x16_f16" [wave_tile(F32)] <- [vector(8), vector(8), wave_tile(F32)], [MATRIX, EARLY_CLOBBER], { gfx11: 0x40 };
    VWmmaF3216x16x16Bf16 "v_wmma_f32_16x16x16_bf16" [wave_tile(F32)] <- [vector(8), vector(8), wave_tile(F32)], [MATRIX, EARLY_CLOBBER], { gfx11: 0x41 };
    VWmmaF1616x16x16F16 "v_wmma_f16_16x16x16_f16" [wave_tile(PK_F16)] <- [vector(8), vector(8), wave_tile(PK_F16)], [MATRIX, EARLY_CLOBBER], { gfx11: 0x42 };
    VWmmaBf1616x16x16Bf16 "v_wmma_bf16_16x16x16_bf16" [wave_tile(PK_BF16)] <- [vector(8), vector(8), wave_tile(PK_BF16)], [MATRIX, EARLY_CLOBBER], { gfx11: 0x43 };
    VWmmaI3216x16x16Iu8 "v_wmma_i32_16x16x16_iu8" [wave_tile(B32)] <- [vector(4), vector(4), wave_tile(B32)], [MATRIX, EARLY_CLOBBER, CLAMPS], { gfx11: 0x44 };
    VWmmaI3216x16x16Iu4 "v_wmma_i32_16x16x16_iu4" [wave_tile(B32)] <- [vector(2), vector(2), wave_tile(B32)], [MATRIX, EARLY_CLOBBER, CLAMPS], { gfx11: 0x45 };
}

Mfma {
    VMfmaF3216x16x8Xf32 "v_mfma_f32_16x16x8_xf32" [data(4)] <- [data(2), data(2), addend(F32, 4)], [], { gfx942: 0x3e }, passes: 4;
    VMfmaF3232x32x4Xf32 "v_mfma_f32_32x32x4_xf32" [data(16)] <- [data(2), data(2), addend(F32, 16)], [EARLY_CLOBBER], { gfx942: 0x3f }, passes: 8;
    VMfmaF3232x32x12bF32 "v_mfma_f32_32x32x1_2b_f32" [data(32)] <- [data(1), data(1), addend(F32, 32)], [SINGLE_MATRIX, EARLY_CLOBBER], { gfx942: 0x40 }, passes: 16;
    VMfmaF3216x16x14bF32 "v_mfma_f32_16x16x1_4b_f32" [data(16)] <- [data(1), data(1), addend(F32, 16)], [SINGLE_MATRIX, EARLY_CLOBBER], { gfx942: 0x41 }, passes: 8;
    VMfmaF324x4x116bF32 "v_mfma_f32_4x4x1_16b_f32" [data(4)] <- [data(1), data(1), addend(F32, 4)], [SINGLE_MATRIX], { gfx942: 0x42 }, passes: 2;
    VMfmaF3232x32x2F32 "v_mfma_f32_32x32x2_f32" [data(16)] <- [data(1), data(1), addend(F32, 16)], [SINGLE_MATRIX, EARLY_CLOBBER], { gfx942: 0x44 }, passes: 16;
    VMfmaF3216x16x4F32 "v_mfma_f32_16x16x4_f32" [data(4)] <- [data(1), data(1), addend(F32, 4)], [SINGLE_MATRIX], { gfx942: 0x45 }, passes: 8;
    VMfmaF3232x32x42bF16 "v_mfma_f32_32x32x4_2b_f16" [data(32)] <- [data(2), data(2), addend(F32, 32)], [EARLY_CLOBBER], { gfx942: 0x48 }, passes: 16;
    VMfmaF3216x16x44bF16 "v_mfma_f32_16x16x4_4b_f16" [data(16)] <- [data(2), data(2), addend(F32, 16)], [EARLY_CLOBBER], { gfx942: 0x49 }, passes: 8;
    VMfmaF324x4x416bF16 "v_mfma_f32_4x4x4_16b_f16" [data(4)] <- [data(2), data(2), addend(F32, 4)], [], { gfx942: 0x4a }, passes: 2;
    VMfmaF3232x32x8F16 "v_mfma_f32_32x32x8_f16" [data(16)] <- [data(2), data(2), addend(F32, 16)], [EARLY_CLOBBER], { gfx942: 0x4c }, passes: 8;
    VMfmaF3216x16x16F16 "v_mfma_f32_16x16x16_f16" [data(4)] <- [data(2), data(2), addend(F32, 4)], [], { gfx942: 0x4d }, passes: 4;
    VMfmaI3232x32x42bI8 "v_mfma_i32_32x32x4_2b_i8" [data(32)] <- [data(1), data(1), addend(B32, 32)], [EARLY_CLOBBER], { gfx942: 0x50 }, passes: 16;
    VMfmaI3216x16x44bI8 "v_mfma_i32_16x16x4_4b_i8" [data(16)] <- [data(1), data(1), addend(B32, 16)], [EARLY_CLOBBER], { gfx942: 0x51 }, passes: 8;
    VMfmaI324x4x416bI8 "v_mfma_i32_4x4x4_16b_i8" [data(4)] <- [data(1), data(1), addend(B32, 4)], [], { gfx942: 0x52 }, passes: 2;
    VMfmaI3232x32x16I8 "v_mfma_i32_32x32x16_i8" [data(16)] <- [data(2), data(2), addend(B32, 16)], [EARLY_CLOBBER], { gfx942: 0x56 }, passes: 8;
    VMfmaI3216x16x32I8 "v_mfma_i32_16x16x32_i8" [data(4)] <- [data(2), data(2), addend(B32, 4)], [], { gfx942: 0x57 }, passes: 4;
    VMfmaF3232x32x42bBf16 "v_mfma_f32_32x32x4_2b_bf16" [data(32)] <- [data(2), data(2), addend(F32, 32)], [EARLY_CLOBBER], { gfx942: 0x5d }, passes: 16;
    VMfmaF3216x16x44bBf16 "v_mfma_f32_16x16x4_4b_bf16" [data(16)] <- [data(2), data(2), addend(F32, 16)], [EARLY_CLOBBER], { gfx942: 0x5e }, passes: 8;
    VMfmaF324x4x416bBf16 "v_mfma_f32_4x4x4_16b_bf16" [data(4)] <- [data(2), data(2), addend(F32, 4)], [], { gfx942: 0x5f }, passes: 2;
    VMfmaF3232x32x8Bf16 "v_mfma_f32_32x32x8_bf16" [data(16)] <- [data(2), data(2), addend(F32, 16)], [EARLY_CLOBBER], { gfx942: 0x60 }, passes: 8;
    VMfmaF3216x16x16Bf16 "v_mfma_f32_16x16x16_bf16" [data(4)] <- [data(2), data(2), addend(F32, 4)], [], { gfx942: 0x61 }, passes: 4;
    VSmfmacF3216x16x32F16 "v_smfmac_f32_16x16x32_f16" [data(4)] <- [data(2), data(4), vector(1), tied(data(4))], [], { gfx942: 0x62 }, passes: 4;
    VSmfmacF3232x32x16F16 "v_smfmac_f32_32x32x16_f16" [data(16)] <- [data(2), data(4), vector(1), tied(data(16))], [], { gfx942: 0x64 }, passes: 8;
    VSmfmacF3216x16x32Bf16 "v_smfmac_f32_16x16x32_bf16" [data(4)] <- [data(2), data(4), vector(1), tied(data(4))], [], { gfx942: 0x66 }, passes: 4;
    VSmfmacF3232x32x16Bf16 "v_smfmac_f32_32x32x16_bf16" [data(16)] <- [data(2), data(4), vector(1), tied(data(16))], [], { gfx942: 0x68 }, passes: 8;
    VSmfmacI3216x16x64I8 "v_smfmac_i32_16x16x64_i8" [data(4)] <- [data(2), data(4), vector(1), tied(data(4))], [], { gfx942: 0x6a }, passes: 4;
    VSmfmacI3232x32x32I8 "v_smfmac_i32_32x32x32_i8" [data(16)] <- [data(2), data(4), vector(1), tied(data(16))], [], { gfx942: 0x6c }, passes: 8;
    VMfmaF6416x16x4F64 "v_mfma_f64_16x16x4_f64" [data(8)] <- [data(2), data(2), addend(F64, 8)], [DOUBLE_MATRIX, EARLY_CLOBBER], { gfx942: 0x6e }, passes: 8;
    VMfmaF644x4x44bF64 "v_mfma_f64_4x4x4_4b_f64" [data(2)] <- [data(2), data(2), addend(F64, 2)], [DOUBLE_MATRIX], { gfx942: 0x6f }, passes: 4;
    VMfmaF3216x16x32Bf8Bf8 "v_mfma_f32_16x16x32_bf8_bf8" [data(4)] <- [data(2), data(2), addend(F32, 4)], [], { gfx942: 0x70 }, passes: 4;
    VMfmaF3216x16x32Bf8Fp8 "v_mfma_f32_16x16x32_bf8_fp8" [data(4)] <- [data(2), data(2), addend(F32, 4)], [], { gfx942: 0x71 }, passes: 4;
    VMfmaF3216x16x32Fp8Bf8 "v_mfma_f32_16x16x32_fp8_bf8" [data(4)] <- [data(2), data(2), addend(F32, 4)], [], { gfx942: 0x72 }, passes: 4;
    VMfmaF3216x16x32Fp8Fp8 "v_mfma_f32_16x16x32_fp8_fp8" [data(4)] <- [data(2), data(2), addend(F32, 4)], [], { gfx942: 0x73 }, passes: 4;
    VMfmaF3232x32x16Bf8Bf8 "v_mfma_f32_32x32x16_bf8_bf8" [data(16)] <- [data(2), data(2), addend(F32, 16)], [EARLY_CLOBBER], { gfx942: 0x74 }, passes: 8;
    VMfmaF3232x32x16Bf8Fp8 "v_mfma_f32_32x32x16_bf8_fp8" [data(16)] <- [data(2), data(2), addend(F32, 16)], [EARLY_CLOBBER], { gfx942: 0x75 }, passes: 8;
    VMfmaF3232x32x16Fp8Bf8 "v_mfma_f32_32x32x16_fp8_bf8" [data(16)] <- [data(2), data(2), addend(F32, 16)], [EARLY_CLOBBER], { gfx942: 0x76 }, passes: 8;
    VMfmaF3232x32x16Fp8Fp8 "v_mfma_f32_32x32x16_fp8_fp8" [data(16)] <- [data(2), data(2), addend(F32, 16)], [EARLY_CLOBBER], { gfx942: 0x77 }, passes: 8;
    VSmfmacF3216x16x64Bf8Bf8 "v_smfmac_f32_16x16x64_bf8_bf8" [data(4)] <- [data(2), data(4), vector(1), tied(data(4))], [], { gfx942: 0x78 }, passes: 4;
    VSmfmacF3216x16x64Bf8Fp8 "v_smfmac_f32_16x16x64_bf8_fp8" [data(4)] <- [data(2), data(4), vector(1), tied(data(4))], [], { gfx942: 0x79 }, passes: 4;
    VSmfmacF3216x16x64Fp8Bf8 "v_smfmac_f32_16x16x64_fp8_bf8" [data(4)] <- [data(2), data(4), vector(1), tied(data(4))], [], { gfx942: 0x7a }, passes: 4;
    VSmfmacF3216x16x64Fp8Fp8 "v_smfmac_f32_16x16x64_fp8_fp8" [data(4)] <- [data(2), data(4), vector(1), tied(data(4))], [], { gfx942: 0x7b }, passes: 4;
    VSmfmacF3232x32x32Bf8Bf8 "v_smfmac_f32_32x32x32_bf8_bf8" [data(16)] <- [data(2), data(4), vector(1), tied(data(16))], [], { gfx942: 0x7c }, passes: 8;
    VSmfmacF3232x32x32Bf8Fp8 "v_smfmac_f32_32x32x32_bf8_fp8" [data(16)] <- [data(2), data(4), vector(1), tied(data(16))], [], { gfx942: 0x7d }, passes: 8;
    VSmfmacF3232x32x32Fp8Bf8 "v_smfmac_f32_32x32x32_fp8_bf8" [data(16)] <- [data(2), data(4), vector(1), tied(data(16))], [], { gfx942: 0x7e }, passes: 8;
    VSmfmacF3232x32x32Fp8Fp8 "v_smfmac_f32_32x32x32_fp8_fp8" [data(16)] <- [data(2), data(4), vector(1), tied(data(16))], [], { gfx942: 0x7f }, passes: 8;
}

}}}
