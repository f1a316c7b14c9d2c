//! CDNA4's conversions with a scale or with stochastic rounding. Uses: one or two sources, the random bits, the scale,
//! and the destination if only a part of it is replaced.

macro_rules! conversions { ($next:ident $($rest:ident)*; $($rows:tt)*) => { $next! { $($rest)*; $($rows)*
Vop3 {
    VCvtScalef32PkFp8F32 "v_cvt_scalef32_pk_fp8_f32" [B32] <- [F32, F32, F32, OLD], [], { gfx942: 0x235 }, selects: 0b1000, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32PkBf8F32 "v_cvt_scalef32_pk_bf8_f32" [B32] <- [F32, F32, F32, OLD], [], { gfx942: 0x236 }, selects: 0b1000, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32SrFp8F32 "v_cvt_scalef32_sr_fp8_f32" [B32] <- [F32, B32, F32, OLD], [], { gfx942: 0x237 }, selects: 0b1100, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32SrBf8F32 "v_cvt_scalef32_sr_bf8_f32" [B32] <- [F32, B32, F32, OLD], [], { gfx942: 0x238 }, selects: 0b1100, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32PkF32Fp8 "v_cvt_scalef32_pk_f32_fp8" [vector(2)] <- [B32, F32], [], { gfx942: 0x239 }, selects: 0b0001, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32PkF32Bf8 "v_cvt_scalef32_pk_f32_bf8" [vector(2)] <- [B32, F32], [], { gfx942: 0x23a }, selects: 0b0001, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32F32Fp8 "v_cvt_scalef32_f32_fp8" [B32] <- [B32, F32], [], { gfx942: 0x23b }, selects: 0b0011, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32F32Bf8 "v_cvt_scalef32_f32_bf8" [B32] <- [B32, F32], [], { gfx942: 0x23c }, selects: 0b0011, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32PkFp4F32 "v_cvt_scalef32_pk_fp4_f32" [B32] <- [F32, F32, F32, OLD], [], { gfx942: 0x23d }, selects: 0b1100, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32SrPkFp4F32 "v_cvt_scalef32_sr_pk_fp4_f32" [B32] <- [vector(2), B32, F32, OLD], [EARLY_CLOBBER], { gfx942: 0x23e }, selects: 0b1100, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32PkF32Fp4 "v_cvt_scalef32_pk_f32_fp4" [vector(2)] <- [B32, F32], [], { gfx942: 0x23f }, selects: 0b0011, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32PkFp8F16 "v_cvt_scalef32_pk_fp8_f16" [B32] <- [PK_F16, F32, OLD], [], { gfx942: 0x240 }, selects: 0b1000, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32PkBf8F16 "v_cvt_scalef32_pk_bf8_f16" [B32] <- [PK_F16, F32, OLD], [], { gfx942: 0x241 }, selects: 0b1000, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32SrFp8F16 "v_cvt_scalef32_sr_fp8_f16" [B32] <- [F16, B32, F32, OLD], [], { gfx942: 0x242 }, selects: 0b1101, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32SrBf8F16 "v_cvt_scalef32_sr_bf8_f16" [B32] <- [F16, B32, F32, OLD], [], { gfx942: 0x243 }, selects: 0b1101, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32PkFp8Bf16 "v_cvt_scalef32_pk_fp8_bf16" [B32] <- [PK_BF16, F32, OLD], [], { gfx942: 0x244 }, selects: 0b1000, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32PkBf8Bf16 "v_cvt_scalef32_pk_bf8_bf16" [B32] <- [PK_BF16, F32, OLD], [], { gfx942: 0x245 }, selects: 0b1000, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32SrFp8Bf16 "v_cvt_scalef32_sr_fp8_bf16" [B32] <- [BF16, B32, F32, OLD], [], { gfx942: 0x246 }, selects: 0b1101, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32SrBf8Bf16 "v_cvt_scalef32_sr_bf8_bf16" [B32] <- [BF16, B32, F32, OLD], [], { gfx942: 0x247 }, selects: 0b1101, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32PkF16Fp8 "v_cvt_scalef32_pk_f16_fp8" [B32] <- [B32, F32], [], { gfx942: 0x248 }, selects: 0b0001, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32PkF16Bf8 "v_cvt_scalef32_pk_f16_bf8" [B32] <- [B32, F32], [], { gfx942: 0x249 }, selects: 0b0001, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32F16Fp8 "v_cvt_scalef32_f16_fp8" [B32] <- [B32, F32, OLD], [], { gfx942: 0x24a }, selects: 0b1011, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32F16Bf8 "v_cvt_scalef32_f16_bf8" [B32] <- [B32, F32, OLD], [], { gfx942: 0x24b }, selects: 0b1011, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32PkFp4F16 "v_cvt_scalef32_pk_fp4_f16" [B32] <- [PK_F16, F32, OLD], [], { gfx942: 0x24c }, selects: 0b1100, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32PkFp4Bf16 "v_cvt_scalef32_pk_fp4_bf16" [B32] <- [PK_BF16, F32, OLD], [], { gfx942: 0x24d }, selects: 0b1100, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32SrPkFp4F16 "v_cvt_scalef32_sr_pk_fp4_f16" [B32] <- [PK_F16, B32, F32, OLD], [EARLY_CLOBBER], { gfx942: 0x24e }, selects: 0b1100, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32SrPkFp4Bf16 "v_cvt_scalef32_sr_pk_fp4_bf16" [B32] <- [PK_BF16, B32, F32, OLD], [EARLY_CLOBBER], { gfx942: 0x24f }, selects: 0b1100, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32PkF16Fp4 "v_cvt_scalef32_pk_f16_fp4" [B32] <- [B32, F32], [], { gfx942: 0x250 }, selects: 0b0011, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32PkBf16Fp4 "v_cvt_scalef32_pk_bf16_fp4" [B32] <- [B32, F32], [], { gfx942: 0x251 }, selects: 0b0011, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef322xpk16Fp6F32 "v_cvt_scalef32_2xpk16_fp6_f32" [vector(6)] <- [vector(16), vector(16), B32], [EARLY_CLOBBER], { gfx942: 0x252 }, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef322xpk16Bf6F32 "v_cvt_scalef32_2xpk16_bf6_f32" [vector(6)] <- [vector(16), vector(16), B32], [EARLY_CLOBBER], { gfx942: 0x253 }, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32SrPk32Fp6F32 "v_cvt_scalef32_sr_pk32_fp6_f32" [vector(6)] <- [vector(32), B32, B32], [EARLY_CLOBBER], { gfx942: 0x254 }, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32SrPk32Bf6F32 "v_cvt_scalef32_sr_pk32_bf6_f32" [vector(6)] <- [vector(32), B32, B32], [EARLY_CLOBBER], { gfx942: 0x255 }, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32Pk32F32Fp6 "v_cvt_scalef32_pk32_f32_fp6" [vector(32)] <- [vector(6), B32], [EARLY_CLOBBER], { gfx942: 0x256 }, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32Pk32F32Bf6 "v_cvt_scalef32_pk32_f32_bf6" [vector(32)] <- [vector(6), B32], [EARLY_CLOBBER], { gfx942: 0x257 }, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32Pk32Fp6F16 "v_cvt_scalef32_pk32_fp6_f16" [vector(6)] <- [vector(16), B32], [EARLY_CLOBBER], { gfx942: 0x258 }, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32Pk32Fp6Bf16 "v_cvt_scalef32_pk32_fp6_bf16" [vector(6)] <- [vector(16), B32], [EARLY_CLOBBER], { gfx942: 0x259 }, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32Pk32Bf6F16 "v_cvt_scalef32_pk32_bf6_f16" [vector(6)] <- [vector(16), B32], [EARLY_CLOBBER], { gfx942: 0x25a }, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32Pk32Bf6Bf16 "v_cvt_scalef32_pk32_bf6_bf16" [vector(6)] <- [vector(16), B32], [EARLY_CLOBBER], { gfx942: 0x25b }, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32SrPk32Fp6F16 "v_cvt_scalef32_sr_pk32_fp6_f16" [vector(6)] <- [vector(16), B32, B32], [EARLY_CLOBBER], { gfx942: 0x25c }, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32SrPk32Fp6Bf16 "v_cvt_scalef32_sr_pk32_fp6_bf16" [vector(6)] <- [vector(16), B32, B32], [EARLY_CLOBBER], { gfx942: 0x25d }, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32SrPk32Bf6F16 "v_cvt_scalef32_sr_pk32_bf6_f16" [vector(6)] <- [vector(16), B32, B32], [EARLY_CLOBBER], { gfx942: 0x25e }, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32SrPk32Bf6Bf16 "v_cvt_scalef32_sr_pk32_bf6_bf16" [vector(6)] <- [vector(16), B32, B32], [EARLY_CLOBBER], { gfx942: 0x25f }, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32Pk32F16Fp6 "v_cvt_scalef32_pk32_f16_fp6" [vector(16)] <- [vector(6), B32], [EARLY_CLOBBER], { gfx942: 0x260 }, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32Pk32Bf16Fp6 "v_cvt_scalef32_pk32_bf16_fp6" [vector(16)] <- [vector(6), B32], [EARLY_CLOBBER], { gfx942: 0x261 }, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32Pk32F16Bf6 "v_cvt_scalef32_pk32_f16_bf6" [vector(16)] <- [vector(6), B32], [EARLY_CLOBBER], { gfx942: 0x262 }, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32Pk32Bf16Bf6 "v_cvt_scalef32_pk32_bf16_bf6" [vector(16)] <- [vector(6), B32], [EARLY_CLOBBER], { gfx942: 0x263 }, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32PkBf16Fp8 "v_cvt_scalef32_pk_bf16_fp8" [B32] <- [B32, F32], [], { gfx942: 0x269 }, selects: 0b0001, needs: CDNA4_INSTRUCTIONS;
    VCvtScalef32PkBf16Bf8 "v_cvt_scalef32_pk_bf16_bf8" [B32] <- [B32, F32], [], { gfx942: 0x26a }, selects: 0b0001, needs: CDNA4_INSTRUCTIONS;
    VCvtSrF16F32 "v_cvt_sr_f16_f32" [B32] <- [F32, B32, OLD], [], { gfx942: 0x2a6 }, selects: 0b1000, needs: CDNA4_INSTRUCTIONS;
    VCvtSrBf16F32 "v_cvt_sr_bf16_f32" [B32] <- [F32, B32, OLD], [], { gfx942: 0x2a7 }, selects: 0b1000, needs: CDNA4_INSTRUCTIONS;
}
}}}
