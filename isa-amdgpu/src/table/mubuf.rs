//! Buffer memory. Uses: the vector address, the resource, the scalar offset, then the data.

macro_rules! mubuf { ($next:ident $($rest:ident)*; $($rows:tt)*) => { $next! { $($rest)*; $($rows)*

Mubuf {
    BufferLoadUbyte "buffer_load_ubyte" [data(1)] <- [INDEX, scalar(4), UNIFORM], [LOADS], { cdna: 0x10, rdna: 0x10 "buffer_load_u8" };
    BufferLoadLdsUbyte "buffer_load_ubyte" [] <- [INDEX, scalar(4), UNIFORM], [INTO_LDS], { cdna: 0x10 }, variant_of: BufferLoadUbyte;
    BufferLoadSbyte "buffer_load_sbyte" [data(1)] <- [INDEX, scalar(4), UNIFORM], [LOADS], { cdna: 0x11, rdna: 0x11 "buffer_load_i8" };
    BufferLoadLdsSbyte "buffer_load_sbyte" [] <- [INDEX, scalar(4), UNIFORM], [INTO_LDS], { cdna: 0x11 }, variant_of: BufferLoadSbyte;
    BufferLoadUshort "buffer_load_ushort" [data(1)] <- [INDEX, scalar(4), UNIFORM], [LOADS], { cdna: 0x12, rdna: 0x12 "buffer_load_u16" };
    BufferLoadLdsUshort "buffer_load_ushort" [] <- [INDEX, scalar(4), UNIFORM], [INTO_LDS], { cdna: 0x12 }, variant_of: BufferLoadUshort;
    BufferLoadSshort "buffer_load_sshort" [data(1)] <- [INDEX, scalar(4), UNIFORM], [LOADS], { cdna: 0x13, rdna: 0x13 "buffer_load_i16" };
    BufferLoadLdsSshort "buffer_load_sshort" [] <- [INDEX, scalar(4), UNIFORM], [INTO_LDS], { cdna: 0x13 }, variant_of: BufferLoadSshort;
    BufferLoadDword "buffer_load_dword" [data(1)] <- [INDEX, scalar(4), UNIFORM], [LOADS], { cdna: 0x14, rdna: 0x14 "buffer_load_b32" };
    BufferLoadLdsDword "buffer_load_dword" [] <- [INDEX, scalar(4), UNIFORM], [INTO_LDS], { cdna: 0x14 }, variant_of: BufferLoadDword;
    BufferLoadDwordx2 "buffer_load_dwordx2" [data(2)] <- [INDEX, scalar(4), UNIFORM], [LOADS], { cdna: 0x15, rdna: 0x15 "buffer_load_b64" };
    BufferLoadDwordx3 "buffer_load_dwordx3" [data(3)] <- [INDEX, scalar(4), UNIFORM], [LOADS], { cdna: 0x16, rdna: 0x16 "buffer_load_b96" };
    BufferLoadLdsDwordx3 "buffer_load_dwordx3" [] <- [INDEX, scalar(4), UNIFORM], [INTO_LDS], { gfx942: 0x16 }, variant_of: BufferLoadDwordx3, needs: CDNA4_INSTRUCTIONS;
    BufferLoadDwordx4 "buffer_load_dwordx4" [data(4)] <- [INDEX, scalar(4), UNIFORM], [LOADS], { cdna: 0x17, rdna: 0x17 "buffer_load_b128" };
    BufferLoadLdsDwordx4 "buffer_load_dwordx4" [] <- [INDEX, scalar(4), UNIFORM], [INTO_LDS], { gfx942: 0x17 }, variant_of: BufferLoadDwordx4, needs: CDNA4_INSTRUCTIONS;
    BufferStoreByte "buffer_store_byte" [] <- [INDEX, scalar(4), UNIFORM, data(1)], [STORES], { cdna: 0x18, rdna: 0x18 "buffer_store_b8" };
    BufferStoreByteD16Hi "buffer_store_byte_d16_hi" [] <- [INDEX, scalar(4), UNIFORM, data(1)], [STORES], { cdna: 0x19, rdna: 0x24 "buffer_store_d16_hi_b8" };
    BufferStoreShort "buffer_store_short" [] <- [INDEX, scalar(4), UNIFORM, data(1)], [STORES], { cdna: 0x1a, rdna: 0x19 "buffer_store_b16" };
    BufferStoreShortD16Hi "buffer_store_short_d16_hi" [] <- [INDEX, scalar(4), UNIFORM, data(1)], [STORES], { cdna: 0x1b, rdna: 0x25 "buffer_store_d16_hi_b16" };
    BufferStoreDword "buffer_store_dword" [] <- [INDEX, scalar(4), UNIFORM, data(1)], [STORES], { cdna: 0x1c, rdna: 0x1a "buffer_store_b32" };
    BufferStoreDwordx2 "buffer_store_dwordx2" [] <- [INDEX, scalar(4), UNIFORM, data(2)], [STORES], { cdna: 0x1d, rdna: 0x1b "buffer_store_b64" };
    BufferStoreDwordx3 "buffer_store_dwordx3" [] <- [INDEX, scalar(4), UNIFORM, data(3)], [STORES], { cdna: 0x1e, rdna: 0x1c "buffer_store_b96" };
    BufferStoreDwordx4 "buffer_store_dwordx4" [] <- [INDEX, scalar(4), UNIFORM, data(4)], [STORES], { cdna: 0x1f, rdna: 0x1d "buffer_store_b128" };
    BufferLoadUbyteD16 "buffer_load_ubyte_d16" [data(1)] <- [INDEX, scalar(4), UNIFORM, tied(data(1))], [LOADS], { cdna: 0x20, rdna: 0x1e "buffer_load_d16_u8" };
    BufferLoadUbyteD16Hi "buffer_load_ubyte_d16_hi" [data(1)] <- [INDEX, scalar(4), UNIFORM, tied(data(1))], [LOADS], { cdna: 0x21, rdna: 0x21 "buffer_load_d16_hi_u8" };
    BufferLoadSbyteD16 "buffer_load_sbyte_d16" [data(1)] <- [INDEX, scalar(4), UNIFORM, tied(data(1))], [LOADS], { cdna: 0x22, rdna: 0x1f "buffer_load_d16_i8" };
    BufferLoadSbyteD16Hi "buffer_load_sbyte_d16_hi" [data(1)] <- [INDEX, scalar(4), UNIFORM, tied(data(1))], [LOADS], { cdna: 0x23, rdna: 0x22 "buffer_load_d16_hi_i8" };
    BufferLoadShortD16 "buffer_load_short_d16" [data(1)] <- [INDEX, scalar(4), UNIFORM, tied(data(1))], [LOADS], { cdna: 0x24, rdna: 0x20 "buffer_load_d16_b16" };
    BufferLoadShortD16Hi "buffer_load_short_d16_hi" [data(1)] <- [INDEX, scalar(4), UNIFORM, tied(data(1))], [LOADS], { cdna: 0x25, rdna: 0x23 "buffer_load_d16_hi_b16" };
    BufferWbl2 "buffer_wbl2" [] <- [], [SIDE_EFFECTS], { cdna: 0x28 };
    BufferInv "buffer_inv" [] <- [], [SIDE_EFFECTS], { gfx942: 0x29 };
    BufferAtomicSwap "buffer_atomic_swap" [optional(data(1))] <- [INDEX, scalar(4), UNIFORM, tied(data(1))], [ATOMIC], { cdna: 0x40, rdna: 0x33 "buffer_atomic_swap_b32" };
    BufferAtomicCmpswap "buffer_atomic_cmpswap" [optional(data(1))] <- [INDEX, scalar(4), UNIFORM, tied(data(2))], [ATOMIC], { cdna: 0x41, rdna: 0x34 "buffer_atomic_cmpswap_b32" };
    BufferAtomicAdd "buffer_atomic_add" [optional(data(1))] <- [INDEX, scalar(4), UNIFORM, tied(data(1))], [ATOMIC], { cdna: 0x42, rdna: 0x35 "buffer_atomic_add_u32" };
    BufferAtomicSub "buffer_atomic_sub" [optional(data(1))] <- [INDEX, scalar(4), UNIFORM, tied(data(1))], [ATOMIC], { cdna: 0x43, rdna: 0x36 "buffer_atomic_sub_u32" };
    BufferAtomicSmin "buffer_atomic_smin" [optional(data(1))] <- [INDEX, scalar(4), UNIFORM, tied(data(1))], [ATOMIC], { cdna: 0x44, rdna: 0x38 "buffer_atomic_min_i32" };
    BufferAtomicUmin "buffer_atomic_umin" [optional(data(1))] <- [INDEX, scalar(4), UNIFORM, tied(data(1))], [ATOMIC], { cdna: 0x45, rdna: 0x39 "buffer_atomic_min_u32" };
    BufferAtomicSmax "buffer_atomic_smax" [optional(data(1))] <- [INDEX, scalar(4), UNIFORM, tied(data(1))], [ATOMIC], { cdna: 0x46, rdna: 0x3a "buffer_atomic_max_i32" };
    BufferAtomicUmax "buffer_atomic_umax" [optional(data(1))] <- [INDEX, scalar(4), UNIFORM, tied(data(1))], [ATOMIC], { cdna: 0x47, rdna: 0x3b "buffer_atomic_max_u32" };
    BufferAtomicAnd "buffer_atomic_and" [optional(data(1))] <- [INDEX, scalar(4), UNIFORM, tied(data(1))], [ATOMIC], { cdna: 0x48, rdna: 0x3c "buffer_atomic_and_b32" };
    BufferAtomicOr "buffer_atomic_or" [optional(data(1))] <- [INDEX, scalar(4), UNIFORM, tied(data(1))], [ATOMIC], { cdna: 0x49, rdna: 0x3d "buffer_atomic_or_b32" };
    BufferAtomicXor "buffer_atomic_xor" [optional(data(1))] <- [INDEX, scalar(4), UNIFORM, tied(data(1))], [ATOMIC], { cdna: 0x4a, rdna: 0x3e "buffer_atomic_xor_b32" };
    BufferAtomicInc "buffer_atomic_inc" [optional(data(1))] <- [INDEX, scalar(4), UNIFORM, tied(data(1))], [ATOMIC], { cdna: 0x4b, rdna: 0x3f "buffer_atomic_inc_u32" };
    BufferAtomicDec "buffer_atomic_dec" [optional(data(1))] <- [INDEX, scalar(4), UNIFORM, tied(data(1))], [ATOMIC], { cdna: 0x4c, rdna: 0x40 "buffer_atomic_dec_u32" };
    BufferAtomicAddF32 "buffer_atomic_add_f32" [optional(data(1))] <- [INDEX, scalar(4), UNIFORM, tied(data(1))], [ATOMIC], { cdna: 0x4d, rdna: 0x56 };
    BufferAtomicPkAddF16 "buffer_atomic_pk_add_f16" [optional(data(1))] <- [INDEX, scalar(4), UNIFORM, tied(data(1))], [ATOMIC], { cdna: 0x4e, gfx12: 0x59 };
    BufferAtomicAddF64 "buffer_atomic_add_f64" [optional(data(2))] <- [INDEX, scalar(4), UNIFORM, tied(data(2))], [ATOMIC], { cdna: 0x4f };
    BufferAtomicMinF64 "buffer_atomic_min_f64" [optional(data(2))] <- [INDEX, scalar(4), UNIFORM, tied(data(2))], [ATOMIC], { cdna: 0x50 };
    BufferAtomicMaxF64 "buffer_atomic_max_f64" [optional(data(2))] <- [INDEX, scalar(4), UNIFORM, tied(data(2))], [ATOMIC], { cdna: 0x51 };
    BufferAtomicSwapX2 "buffer_atomic_swap_x2" [optional(data(2))] <- [INDEX, scalar(4), UNIFORM, tied(data(2))], [ATOMIC], { cdna: 0x60, rdna: 0x41 "buffer_atomic_swap_b64" };
    BufferAtomicCmpswapX2 "buffer_atomic_cmpswap_x2" [optional(data(2))] <- [INDEX, scalar(4), UNIFORM, tied(data(4))], [ATOMIC], { cdna: 0x61, rdna: 0x42 "buffer_atomic_cmpswap_b64" };
    BufferAtomicAddX2 "buffer_atomic_add_x2" [optional(data(2))] <- [INDEX, scalar(4), UNIFORM, tied(data(2))], [ATOMIC], { cdna: 0x62, rdna: 0x43 "buffer_atomic_add_u64" };
    BufferAtomicSubX2 "buffer_atomic_sub_x2" [optional(data(2))] <- [INDEX, scalar(4), UNIFORM, tied(data(2))], [ATOMIC], { cdna: 0x63, rdna: 0x44 "buffer_atomic_sub_u64" };
    BufferAtomicSminX2 "buffer_atomic_smin_x2" [optional(data(2))] <- [INDEX, scalar(4), UNIFORM, tied(data(2))], [ATOMIC], { cdna: 0x64, rdna: 0x45 "buffer_atomic_min_i64" };
    BufferAtomicUminX2 "buffer_atomic_umin_x2" [optional(data(2))] <- [INDEX, scalar(4), UNIFORM, tied(data(2))], [ATOMIC], { cdna: 0x65, rdna: 0x46 "buffer_atomic_min_u64" };
    BufferAtomicSmaxX2 "buffer_atomic_smax_x2" [optional(data(2))] <- [INDEX, scalar(4), UNIFORM, tied(data(2))], [ATOMIC], { cdna: 0x66, rdna: 0x47 "buffer_atomic_max_i64" };
    BufferAtomicUmaxX2 "buffer_atomic_umax_x2" [optional(data(2))] <- [INDEX, scalar(4), UNIFORM, tied(data(2))], [ATOMIC], { cdna: 0x67, rdna: 0x48 "buffer_atomic_max_u64" };
    BufferAtomicAndX2 "buffer_atomic_and_x2" [optional(data(2))] <- [INDEX, scalar(4), UNIFORM, tied(data(2))], [ATOMIC], { cdna: 0x68, rdna: 0x49 "buffer_atomic_and_b64" };
    BufferAtomicOrX2 "buffer_atomic_or_x2" [optional(data(2))] <- [INDEX, scalar(4), UNIFORM, tied(data(2))], [ATOMIC], { cdna: 0x69, rdna: 0x4a "buffer_atomic_or_b64" };
    BufferAtomicXorX2 "buffer_atomic_xor_x2" [optional(data(2))] <- [INDEX, scalar(4), UNIFORM, tied(data(2))], [ATOMIC], { cdna: 0x6a, rdna: 0x4b "buffer_atomic_xor_b64" };
    BufferAtomicIncX2 "buffer_atomic_inc_x2" [optional(data(2))] <- [INDEX, scalar(4), UNIFORM, tied(data(2))], [ATOMIC], { cdna: 0x6b, rdna: 0x4c "buffer_atomic_inc_u64" };
    BufferAtomicDecX2 "buffer_atomic_dec_x2" [optional(data(2))] <- [INDEX, scalar(4), UNIFORM, tied(data(2))], [ATOMIC], { cdna: 0x6c, rdna: 0x4d "buffer_atomic_dec_u64" };
    BufferGl0Inv "buffer_gl0_inv" [] <- [], [SIDE_EFFECTS], { gfx11: 0x2b };
    BufferGl1Inv "buffer_gl1_inv" [] <- [], [SIDE_EFFECTS], { gfx11: 0x2c };
    BufferAtomicCsub "buffer_atomic_csub" [optional(data(1))] <- [INDEX, scalar(4), UNIFORM, tied(data(1))], [ATOMIC], { gfx11: 0x37 "buffer_atomic_csub_u32", gfx12: 0x37 "buffer_atomic_sub_clamp_u32" };
    BufferAtomicCmpswapF32 "buffer_atomic_cmpswap_f32" [optional(data(1))] <- [INDEX, scalar(4), UNIFORM, tied(data(2))], [ATOMIC], { gfx11: 0x50 };
    BufferAtomicMinF32 "buffer_atomic_min_f32" [optional(data(1))] <- [INDEX, scalar(4), UNIFORM, tied(data(1))], [ATOMIC], { gfx11: 0x51, gfx12: 0x51 "buffer_atomic_min_num_f32" };
    BufferAtomicMaxF32 "buffer_atomic_max_f32" [optional(data(1))] <- [INDEX, scalar(4), UNIFORM, tied(data(1))], [ATOMIC], { gfx11: 0x52, gfx12: 0x52 "buffer_atomic_max_num_f32" };
    BufferInvl2 "buffer_invl2" [] <- [], [SIDE_EFFECTS], { gfx90a: 0x29 };
    BufferWbinvl1 "buffer_wbinvl1" [] <- [], [SIDE_EFFECTS], { gfx90a: 0x3e };
    BufferWbinvl1Vol "buffer_wbinvl1_vol" [] <- [], [SIDE_EFFECTS], { gfx90a: 0x3f };
    BufferAtomicPkAddBf16 "buffer_atomic_pk_add_bf16" [optional(data(1))] <- [INDEX, scalar(4), UNIFORM, tied(data(1))], [ATOMIC], { gfx942: 0x52, gfx12: 0x5a }, needs: BF16_BUFFER_ATOMIC;
}

}}}
