//! Scalar memory. Uses: the base, then a register offset.

macro_rules! smem { ($next:ident $($rest:ident)*; $($rows:tt)*) => { $next! { $($rest)*; $($rows)*

Smem {
    SLoadDword "s_load_dword" [scalar(1)] <- [scalar(2), optional(scalar(1))], [LOADS], { cdna: 0x00, rdna: 0x00 "s_load_b32" };
    SLoadDwordx2 "s_load_dwordx2" [scalar(2)] <- [scalar(2), optional(scalar(1))], [LOADS], { cdna: 0x01, rdna: 0x01 "s_load_b64" };
    SLoadDwordx4 "s_load_dwordx4" [scalar(4)] <- [scalar(2), optional(scalar(1))], [LOADS], { cdna: 0x02, rdna: 0x02 "s_load_b128" };
    SLoadDwordx8 "s_load_dwordx8" [scalar(8)] <- [scalar(2), optional(scalar(1))], [LOADS], { cdna: 0x03, rdna: 0x03 "s_load_b256" };
    SLoadDwordx16 "s_load_dwordx16" [scalar(16)] <- [scalar(2), optional(scalar(1))], [LOADS], { cdna: 0x04, rdna: 0x04 "s_load_b512" };
    SBufferLoadDword "s_buffer_load_dword" [scalar(1)] <- [scalar(4), optional(scalar(1))], [LOADS], { cdna: 0x08, gfx11: 0x08 "s_buffer_load_b32", gfx12: 0x10 "s_buffer_load_b32" };
    SBufferLoadDwordx2 "s_buffer_load_dwordx2" [scalar(2)] <- [scalar(4), optional(scalar(1))], [LOADS], { cdna: 0x09, gfx11: 0x09 "s_buffer_load_b64", gfx12: 0x11 "s_buffer_load_b64" };
    SBufferLoadDwordx4 "s_buffer_load_dwordx4" [scalar(4)] <- [scalar(4), optional(scalar(1))], [LOADS], { cdna: 0x0a, gfx11: 0x0a "s_buffer_load_b128", gfx12: 0x12 "s_buffer_load_b128" };
    SBufferLoadDwordx8 "s_buffer_load_dwordx8" [scalar(8)] <- [scalar(4), optional(scalar(1))], [LOADS], { cdna: 0x0b, gfx11: 0x0b "s_buffer_load_b256", gfx12: 0x13 "s_buffer_load_b256" };
    SBufferLoadDwordx16 "s_buffer_load_dwordx16" [scalar(16)] <- [scalar(4), optional(scalar(1))], [LOADS], { cdna: 0x0c, gfx11: 0x0c "s_buffer_load_b512", gfx12: 0x14 "s_buffer_load_b512" };
    SDcacheInv "s_dcache_inv" [] <- [], [SIDE_EFFECTS], { cdna: 0x20, rdna: 0x21 };
    SDcacheWb "s_dcache_wb" [] <- [], [SIDE_EFFECTS], { cdna: 0x21 };
    SMemtime "s_memtime" [scalar(2)] <- [], [SIDE_EFFECTS], { cdna: 0x24 };
    SMemrealtime "s_memrealtime" [scalar(2)] <- [], [SIDE_EFFECTS], { cdna: 0x25 };
    SGl1Inv "s_gl1_inv" [] <- [], [SIDE_EFFECTS], { gfx11: 0x20 };
    SLoadDwordx3 "s_load_dwordx3" [scalar(3)] <- [scalar(2), optional(scalar(1))], [LOADS], { gfx12: 0x05 "s_load_b96" };
    SLoadUbyte "s_load_ubyte" [scalar(1)] <- [scalar(2), optional(scalar(1))], [LOADS], { gfx12: 0x09 "s_load_u8" };
    SLoadSbyte "s_load_sbyte" [scalar(1)] <- [scalar(2), optional(scalar(1))], [LOADS], { gfx12: 0x08 "s_load_i8" };
    SLoadUshort "s_load_ushort" [scalar(1)] <- [scalar(2), optional(scalar(1))], [LOADS], { gfx12: 0x0b "s_load_u16" };
    SLoadSshort "s_load_sshort" [scalar(1)] <- [scalar(2), optional(scalar(1))], [LOADS], { gfx12: 0x0a "s_load_i16" };
    SBufferLoadDwordx3 "s_buffer_load_dwordx3" [scalar(3)] <- [scalar(4), optional(scalar(1))], [LOADS], { gfx12: 0x15 "s_buffer_load_b96" };
    SBufferLoadUbyte "s_buffer_load_ubyte" [scalar(1)] <- [scalar(4), optional(scalar(1))], [LOADS], { gfx12: 0x19 "s_buffer_load_u8" };
    SBufferLoadSbyte "s_buffer_load_sbyte" [scalar(1)] <- [scalar(4), optional(scalar(1))], [LOADS], { gfx12: 0x18 "s_buffer_load_i8" };
    SBufferLoadUshort "s_buffer_load_ushort" [scalar(1)] <- [scalar(4), optional(scalar(1))], [LOADS], { gfx12: 0x1b "s_buffer_load_u16" };
    SBufferLoadSshort "s_buffer_load_sshort" [scalar(1)] <- [scalar(4), optional(scalar(1))], [LOADS], { gfx12: 0x1a "s_buffer_load_i16" };
    SPrefetchData "s_prefetch_data" [] <- [scalar(2), optional(scalar(1))], [SIDE_EFFECTS], { gfx12: 0x26 };
    SBufferPrefetchData "s_buffer_prefetch_data" [] <- [scalar(4), optional(scalar(1))], [SIDE_EFFECTS], { gfx12: 0x27 };
}

}}}
