//! Scalar memory. Uses: the base, then a register offset.

macro_rules! smem { ($next:ident $($rest:ident)*; $($rows:tt)*) => { $next! { $($rest)*; $($rows)*

Smem {
    SLoadDword "s_load_dword" [scalar(1)] <- [scalar(2), optional(scalar(1))], [LOADS], { gfx942: 0x00, gfx11: 0x00 "s_load_b32" };
    SLoadDwordx2 "s_load_dwordx2" [scalar(2)] <- [scalar(2), optional(scalar(1))], [LOADS], { gfx942: 0x01, gfx11: 0x01 "s_load_b64" };
    SLoadDwordx4 "s_load_dwordx4" [scalar(4)] <- [scalar(2), optional(scalar(1))], [LOADS], { gfx942: 0x02, gfx11: 0x02 "s_load_b128" };
    SLoadDwordx8 "s_load_dwordx8" [scalar(8)] <- [scalar(2), optional(scalar(1))], [LOADS], { gfx942: 0x03, gfx11: 0x03 "s_load_b256" };
    SLoadDwordx16 "s_load_dwordx16" [scalar(16)] <- [scalar(2), optional(scalar(1))], [LOADS], { gfx942: 0x04, gfx11: 0x04 "s_load_b512" };
    SBufferLoadDword "s_buffer_load_dword" [scalar(1)] <- [scalar(4), optional(scalar(1))], [LOADS], { gfx942: 0x08, gfx11: 0x08 "s_buffer_load_b32" };
    SBufferLoadDwordx2 "s_buffer_load_dwordx2" [scalar(2)] <- [scalar(4), optional(scalar(1))], [LOADS], { gfx942: 0x09, gfx11: 0x09 "s_buffer_load_b64" };
    SBufferLoadDwordx4 "s_buffer_load_dwordx4" [scalar(4)] <- [scalar(4), optional(scalar(1))], [LOADS], { gfx942: 0x0a, gfx11: 0x0a "s_buffer_load_b128" };
    SBufferLoadDwordx8 "s_buffer_load_dwordx8" [scalar(8)] <- [scalar(4), optional(scalar(1))], [LOADS], { gfx942: 0x0b, gfx11: 0x0b "s_buffer_load_b256" };
    SBufferLoadDwordx16 "s_buffer_load_dwordx16" [scalar(16)] <- [scalar(4), optional(scalar(1))], [LOADS], { gfx942: 0x0c, gfx11: 0x0c "s_buffer_load_b512" };
    SDcacheInv "s_dcache_inv" [] <- [], [SIDE_EFFECTS], { gfx942: 0x20, gfx11: 0x21 };
    SDcacheWb "s_dcache_wb" [] <- [], [SIDE_EFFECTS], { gfx942: 0x21 };
    SMemtime "s_memtime" [scalar(2)] <- [], [SIDE_EFFECTS], { gfx942: 0x24 };
    SMemrealtime "s_memrealtime" [scalar(2)] <- [], [SIDE_EFFECTS], { gfx942: 0x25 };
    SGl1Inv "s_gl1_inv" [] <- [], [SIDE_EFFECTS], { gfx11: 0x20 };
}

}}}
