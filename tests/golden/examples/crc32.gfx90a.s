	.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"
	.amdhsa_code_object_version 5

	.text
	.globl crc32
	.protected crc32
	.type crc32,@function
	.p2align 8
crc32:
	s_load_dword s2, s[0:1], 0x24
	s_load_dword s6, s[0:1], 0x10
	s_load_dwordx4 s[8:11], s[0:1], 0x0
	s_getpc_b64 s[0:1]
	s_add_u32 s0, s0, table@rel32@lo+4
	s_addc_u32 s1, s1, table@rel32@hi+12
	s_waitcnt lgkmcnt(0)
	s_and_b32 s2, s2, 0xffff
	s_mul_i32 s2, s4, s2
	v_add_u32_e32 v5, s2, v0
	v_mul_lo_u32 v0, v5, s6
	v_mad_i64_i32 v[0:1], s[2:3], v0, 1, s[10:11]
	s_cmp_gt_u32 s6, 0
	v_mov_b32_e32 v4, -1
	s_cbranch_scc0 .L0_6
	s_add_i32 s4, s6, -6
	s_cmp_gt_u32 s4, 1
	s_cselect_b64 s[2:3], -1, 0
	s_add_i32 s10, s6, -7
	s_cmp_lt_u32 s10, s6
	s_cselect_b64 s[4:5], -1, 0
	s_and_b64 s[2:3], s[2:3], s[4:5]
	s_mov_b32 s2, 0
	v_mov_b32_e32 v4, -1
	s_cbranch_scc1 .L0_3
	s_mov_b32 s2, 0
	v_mov_b32_e32 v4, -1
	s_branch .L0_5
.L0_3:
	v_add_co_u32_e32 v2, vcc, s2, v0
	s_ashr_i32 s11, s2, 31
	v_mov_b32_e32 v3, s11
	v_addc_co_u32_e32 v3, vcc, v1, v3, vcc
	global_load_dwordx2 v[2:3], v[2:3], off
	s_add_i32 s2, s2, 8
	s_waitcnt vmcnt(0)
	v_xor_b32_sdwa v4, v4, v2 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:DWORD src1_sel:BYTE_0
	v_and_b32_e32 v6, 15, v4
	v_lshlrev_b32_e32 v6, 2, v6
	global_load_dword v6, v6, s[0:1]
	v_lshrrev_b32_e32 v4, 4, v4
	s_waitcnt vmcnt(0)
	v_xor_b32_e32 v4, v4, v6
	v_and_b32_e32 v6, 15, v4
	v_lshlrev_b32_e32 v6, 2, v6
	global_load_dword v6, v6, s[0:1]
	v_lshrrev_b32_e32 v4, 4, v4
	s_waitcnt vmcnt(0)
	v_xor_b32_e32 v4, v4, v6
	v_xor_b32_sdwa v4, v4, v2 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:DWORD src1_sel:BYTE_1
	v_and_b32_e32 v6, 15, v4
	v_lshlrev_b32_e32 v6, 2, v6
	global_load_dword v6, v6, s[0:1]
	v_lshrrev_b32_e32 v4, 4, v4
	s_waitcnt vmcnt(0)
	v_xor_b32_e32 v4, v4, v6
	v_and_b32_e32 v6, 15, v4
	v_lshlrev_b32_e32 v6, 2, v6
	global_load_dword v6, v6, s[0:1]
	v_lshrrev_b32_e32 v4, 4, v4
	s_waitcnt vmcnt(0)
	v_xor_b32_e32 v4, v4, v6
	v_xor_b32_sdwa v4, v4, v2 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:DWORD src1_sel:BYTE_2
	v_and_b32_e32 v6, 15, v4
	v_lshlrev_b32_e32 v6, 2, v6
	global_load_dword v6, v6, s[0:1]
	v_lshrrev_b32_e32 v4, 4, v4
	s_waitcnt vmcnt(0)
	v_xor_b32_e32 v4, v4, v6
	v_and_b32_e32 v6, 15, v4
	v_lshlrev_b32_e32 v6, 2, v6
	global_load_dword v6, v6, s[0:1]
	v_lshrrev_b32_e32 v4, 4, v4
	s_waitcnt vmcnt(0)
	v_xor_b32_e32 v4, v4, v6
	v_xor_b32_sdwa v2, v4, v2 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:DWORD src1_sel:BYTE_3
	v_and_b32_e32 v4, 15, v2
	v_lshlrev_b32_e32 v4, 2, v4
	global_load_dword v4, v4, s[0:1]
	v_lshrrev_b32_e32 v2, 4, v2
	s_waitcnt vmcnt(0)
	v_xor_b32_e32 v2, v2, v4
	v_and_b32_e32 v6, 15, v2
	v_lshlrev_b32_e32 v6, 2, v6
	global_load_dword v6, v6, s[0:1]
	v_lshrrev_b32_e32 v2, 4, v2
	s_waitcnt vmcnt(0)
	v_xor_b32_e32 v2, v2, v6
	v_xor_b32_sdwa v2, v2, v3 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:DWORD src1_sel:BYTE_0
	v_and_b32_e32 v4, 15, v2
	v_lshlrev_b32_e32 v4, 2, v4
	global_load_dword v4, v4, s[0:1]
	v_lshrrev_b32_e32 v2, 4, v2
	s_waitcnt vmcnt(0)
	v_xor_b32_e32 v2, v2, v4
	v_and_b32_e32 v6, 15, v2
	v_lshlrev_b32_e32 v6, 2, v6
	global_load_dword v6, v6, s[0:1]
	v_lshrrev_b32_e32 v2, 4, v2
	s_waitcnt vmcnt(0)
	v_xor_b32_e32 v2, v2, v6
	v_xor_b32_sdwa v2, v2, v3 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:DWORD src1_sel:BYTE_1
	v_and_b32_e32 v4, 15, v2
	v_lshlrev_b32_e32 v4, 2, v4
	global_load_dword v4, v4, s[0:1]
	v_lshrrev_b32_e32 v2, 4, v2
	s_waitcnt vmcnt(0)
	v_xor_b32_e32 v2, v2, v4
	v_and_b32_e32 v6, 15, v2
	v_lshlrev_b32_e32 v6, 2, v6
	global_load_dword v6, v6, s[0:1]
	v_lshrrev_b32_e32 v2, 4, v2
	s_waitcnt vmcnt(0)
	v_xor_b32_e32 v2, v2, v6
	v_xor_b32_sdwa v2, v2, v3 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:DWORD src1_sel:BYTE_2
	v_and_b32_e32 v4, 15, v2
	v_lshlrev_b32_e32 v4, 2, v4
	global_load_dword v4, v4, s[0:1]
	v_lshrrev_b32_e32 v2, 4, v2
	s_waitcnt vmcnt(0)
	v_xor_b32_e32 v2, v2, v4
	v_and_b32_e32 v6, 15, v2
	v_lshlrev_b32_e32 v6, 2, v6
	global_load_dword v6, v6, s[0:1]
	v_lshrrev_b32_e32 v2, 4, v2
	s_waitcnt vmcnt(0)
	v_xor_b32_e32 v2, v2, v6
	v_xor_b32_sdwa v2, v2, v3 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:DWORD src1_sel:BYTE_3
	v_and_b32_e32 v4, 15, v2
	v_lshlrev_b32_e32 v4, 2, v4
	global_load_dword v4, v4, s[0:1]
	v_lshrrev_b32_e32 v2, 4, v2
	s_waitcnt vmcnt(0)
	v_xor_b32_e32 v2, v2, v4
	v_and_b32_e32 v3, 15, v2
	v_lshlrev_b32_e32 v3, 2, v3
	global_load_dword v3, v3, s[0:1]
	v_lshrrev_b32_e32 v2, 4, v2
	s_waitcnt vmcnt(0)
	v_xor_b32_e32 v4, v2, v3
	s_cmp_lt_u32 s2, s10
	s_cbranch_scc1 .L0_3
	s_cmp_lt_u32 s2, s6
	s_cbranch_scc0 .L0_6
.L0_5:
	v_add_co_u32_e32 v2, vcc, s2, v0
	s_ashr_i32 s3, s2, 31
	v_mov_b32_e32 v6, s3
	v_addc_co_u32_e32 v3, vcc, v1, v6, vcc
	global_load_ubyte v2, v[2:3], off
	s_add_i32 s2, s2, 1
	s_waitcnt vmcnt(0)
	v_xor_b32_e32 v2, v4, v2
	v_and_b32_e32 v3, 15, v2
	v_lshlrev_b32_e32 v3, 2, v3
	global_load_dword v3, v3, s[0:1]
	v_lshrrev_b32_e32 v2, 4, v2
	s_waitcnt vmcnt(0)
	v_xor_b32_e32 v2, v2, v3
	v_and_b32_e32 v4, 15, v2
	v_lshlrev_b32_e32 v4, 2, v4
	global_load_dword v4, v4, s[0:1]
	v_lshrrev_b32_e32 v2, 4, v2
	s_waitcnt vmcnt(0)
	v_xor_b32_e32 v4, v2, v4
	s_cmp_lt_u32 s2, s6
	s_cbranch_scc1 .L0_5
.L0_6:
	v_xor_b32_e32 v3, -1, v4
	v_mad_i64_i32 v[0:1], s[0:1], v5, 4, s[8:9]
	global_store_dword v[0:1], v3, off
	s_endpgm
	.size crc32, 828

	.rodata
	.p2align 6
	.amdhsa_kernel crc32
		.amdhsa_group_segment_fixed_size 0
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 280
		.amdhsa_user_sgpr_count 4
		.amdhsa_user_sgpr_dispatch_ptr 0
		.amdhsa_user_sgpr_queue_ptr 0
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_user_sgpr_dispatch_id 0
		.amdhsa_user_sgpr_private_segment_size 0
		.amdhsa_user_sgpr_kernarg_preload_length 0
		.amdhsa_user_sgpr_kernarg_preload_offset 0
		.amdhsa_uses_dynamic_stack 0
		.amdhsa_system_sgpr_workgroup_id_x 1
		.amdhsa_system_sgpr_workgroup_id_y 0
		.amdhsa_system_sgpr_workgroup_id_z 0
		.amdhsa_system_sgpr_workgroup_info 0
		.amdhsa_system_vgpr_workitem_id 0
		.amdhsa_float_round_mode_32 0
		.amdhsa_float_round_mode_16_64 0
		.amdhsa_float_denorm_mode_32 3
		.amdhsa_float_denorm_mode_16_64 3
		.amdhsa_dx10_clamp 1
		.amdhsa_ieee_mode 1
		.amdhsa_fp16_overflow 0
		.amdhsa_tg_split 0
		.amdhsa_user_sgpr_flat_scratch_init 1
		.amdhsa_system_sgpr_private_segment_wavefront_offset 0
		.amdhsa_next_free_vgpr 7
		.amdhsa_next_free_sgpr 12
		.amdhsa_accum_offset 8
		.amdhsa_reserve_vcc 1
	.end_amdhsa_kernel

	.text
	.p2alignl 6, 0xbf800000
	.fill 256, 4, 0xbf800000

	.type table,@object
	.rodata
	.p2align 2
table:
	.byte 0, 0, 0, 0, 100, 16, 183, 29, 200, 32, 110, 59, 172, 48, 217, 38
	.byte 144, 65, 220, 118, 244, 81, 107, 107, 88, 97, 178, 77, 60, 113, 5, 80
	.byte 32, 131, 184, 237, 68, 147, 15, 240, 232, 163, 214, 214, 140, 179, 97, 203
	.byte 176, 194, 100, 155, 212, 210, 211, 134, 120, 226, 10, 160, 28, 242, 189, 189
	.size table, 64
