	.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
	.amdhsa_code_object_version 5

	.text
	.globl crc32
	.protected crc32
	.type crc32,@function
	.p2align 8
crc32:
	s_load_b32 s6, s[0:1], 0x24
	s_load_b32 s7, s[0:1], 0x10
	s_load_b128 s[0:3], s[0:1], 0x0
	s_getpc_b64 s[4:5]
	s_delay_alu instid0(SALU_CYCLE_1) | instskip(NEXT) | instid1(SALU_CYCLE_1)
	s_add_u32 s4, s4, table@rel32@lo+8
	s_addc_u32 s5, s5, table@rel32@hi+16
	s_waitcnt lgkmcnt(0)
	s_and_b32 s6, s6, 0xffff
	s_delay_alu instid0(SALU_CYCLE_1) | instskip(NEXT) | instid1(SALU_CYCLE_1)
	s_mul_i32 s6, s15, s6
	v_dual_mov_b32 v4, -1 :: v_dual_add_nc_u32 v5, s6, v0
	s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1)
	v_mul_lo_u32 v2, v5, s7
	v_mad_i64_i32 v[0:1], null, v2, 1, s[2:3]
	s_cmp_gt_u32 s7, 0
	s_cbranch_scc0 .L0_6
	s_add_i32 s15, s7, -6
	s_delay_alu instid0(SALU_CYCLE_1) | instskip(NEXT) | instid1(SALU_CYCLE_1)
	s_cmp_gt_u32 s15, 1
	s_cselect_b32 s6, -1, 0
	s_add_i32 s3, s7, -7
	s_delay_alu instid0(SALU_CYCLE_1) | instskip(NEXT) | instid1(SALU_CYCLE_1)
	s_cmp_lt_u32 s3, s7
	s_cselect_b32 s2, -1, 0
	s_delay_alu instid0(SALU_CYCLE_1)
	s_and_b32 s2, s6, s2
	s_mov_b32 s2, 0
	v_mov_b32_e32 v4, -1
	s_cbranch_scc1 .L0_3
	s_mov_b32 s2, 0
	v_mov_b32_e32 v4, -1
	s_branch .L0_5
.L0_3:
	v_add_co_u32 v2, vcc_lo, v0, s2
	s_ashr_i32 s15, s2, 31
	s_add_i32 s2, s2, 8
	s_delay_alu instid0(VALU_DEP_1)
	v_add_co_ci_u32_e32 v3, vcc_lo, s15, v1, vcc_lo
	global_load_b64 v[2:3], v[2:3], off
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v6, 0xff, v2
	v_bfe_u32 v7, v2, 8, 8
	v_bfe_u32 v8, v2, 16, 8
	v_lshrrev_b32_e32 v2, 24, v2
	v_and_b32_e32 v9, 0xff, v3
	v_xor_b32_e32 v4, v4, v6
	v_bfe_u32 v6, v3, 8, 8
	v_bfe_u32 v10, v3, 16, 8
	v_lshrrev_b32_e32 v3, 24, v3
	s_delay_alu instid0(VALU_DEP_4) | instskip(SKIP_1) | instid1(VALU_DEP_2)
	v_and_b32_e32 v11, 15, v4
	v_lshrrev_b32_e32 v4, 4, v4
	v_lshlrev_b32_e32 v11, 2, v11
	global_load_b32 v11, v11, s[4:5]
	s_waitcnt vmcnt(0)
	v_xor_b32_e32 v4, v4, v11
	s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(VALU_DEP_2)
	v_and_b32_e32 v11, 15, v4
	v_lshrrev_b32_e32 v4, 4, v4
	v_lshlrev_b32_e32 v11, 2, v11
	global_load_b32 v11, v11, s[4:5]
	s_waitcnt vmcnt(0)
	v_xor3_b32 v4, v4, v11, v7
	s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(VALU_DEP_2)
	v_and_b32_e32 v7, 15, v4
	v_lshrrev_b32_e32 v4, 4, v4
	v_lshlrev_b32_e32 v7, 2, v7
	global_load_b32 v7, v7, s[4:5]
	s_waitcnt vmcnt(0)
	v_xor_b32_e32 v4, v4, v7
	s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(VALU_DEP_2)
	v_and_b32_e32 v11, 15, v4
	v_lshrrev_b32_e32 v4, 4, v4
	v_lshlrev_b32_e32 v11, 2, v11
	global_load_b32 v11, v11, s[4:5]
	s_waitcnt vmcnt(0)
	v_xor3_b32 v4, v4, v11, v8
	s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(VALU_DEP_2)
	v_and_b32_e32 v7, 15, v4
	v_lshrrev_b32_e32 v4, 4, v4
	v_lshlrev_b32_e32 v7, 2, v7
	global_load_b32 v7, v7, s[4:5]
	s_waitcnt vmcnt(0)
	v_xor_b32_e32 v4, v4, v7
	s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(VALU_DEP_2)
	v_and_b32_e32 v8, 15, v4
	v_lshrrev_b32_e32 v4, 4, v4
	v_lshlrev_b32_e32 v8, 2, v8
	global_load_b32 v8, v8, s[4:5]
	s_waitcnt vmcnt(0)
	v_xor3_b32 v2, v4, v8, v2
	s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(VALU_DEP_2)
	v_and_b32_e32 v7, 15, v2
	v_lshrrev_b32_e32 v2, 4, v2
	v_lshlrev_b32_e32 v7, 2, v7
	global_load_b32 v7, v7, s[4:5]
	s_waitcnt vmcnt(0)
	v_xor_b32_e32 v2, v2, v7
	s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(VALU_DEP_2)
	v_and_b32_e32 v4, 15, v2
	v_lshrrev_b32_e32 v2, 4, v2
	v_lshlrev_b32_e32 v4, 2, v4
	global_load_b32 v4, v4, s[4:5]
	s_waitcnt vmcnt(0)
	v_xor3_b32 v2, v2, v4, v9
	s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(VALU_DEP_2)
	v_and_b32_e32 v7, 15, v2
	v_lshrrev_b32_e32 v2, 4, v2
	v_lshlrev_b32_e32 v7, 2, v7
	global_load_b32 v7, v7, s[4:5]
	s_waitcnt vmcnt(0)
	v_xor_b32_e32 v2, v2, v7
	s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(VALU_DEP_2)
	v_and_b32_e32 v4, 15, v2
	v_lshrrev_b32_e32 v2, 4, v2
	v_lshlrev_b32_e32 v4, 2, v4
	global_load_b32 v4, v4, s[4:5]
	s_waitcnt vmcnt(0)
	v_xor3_b32 v2, v2, v4, v6
	s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(VALU_DEP_2)
	v_and_b32_e32 v7, 15, v2
	v_lshrrev_b32_e32 v2, 4, v2
	v_lshlrev_b32_e32 v7, 2, v7
	global_load_b32 v7, v7, s[4:5]
	s_waitcnt vmcnt(0)
	v_xor_b32_e32 v2, v2, v7
	s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(VALU_DEP_2)
	v_and_b32_e32 v4, 15, v2
	v_lshrrev_b32_e32 v2, 4, v2
	v_lshlrev_b32_e32 v4, 2, v4
	global_load_b32 v4, v4, s[4:5]
	s_waitcnt vmcnt(0)
	v_xor3_b32 v2, v2, v4, v10
	s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(VALU_DEP_2)
	v_and_b32_e32 v6, 15, v2
	v_lshrrev_b32_e32 v2, 4, v2
	v_lshlrev_b32_e32 v6, 2, v6
	global_load_b32 v6, v6, s[4:5]
	s_waitcnt vmcnt(0)
	v_xor_b32_e32 v2, v2, v6
	s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(VALU_DEP_2)
	v_and_b32_e32 v4, 15, v2
	v_lshrrev_b32_e32 v2, 4, v2
	v_lshlrev_b32_e32 v4, 2, v4
	global_load_b32 v4, v4, s[4:5]
	s_waitcnt vmcnt(0)
	v_xor3_b32 v2, v2, v4, v3
	s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(VALU_DEP_2)
	v_and_b32_e32 v6, 15, v2
	v_lshrrev_b32_e32 v2, 4, v2
	v_lshlrev_b32_e32 v6, 2, v6
	global_load_b32 v6, v6, s[4:5]
	s_waitcnt vmcnt(0)
	v_xor_b32_e32 v2, v2, v6
	s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(VALU_DEP_2)
	v_and_b32_e32 v3, 15, v2
	v_lshrrev_b32_e32 v2, 4, v2
	v_lshlrev_b32_e32 v3, 2, v3
	global_load_b32 v3, v3, s[4:5]
	s_waitcnt vmcnt(0)
	v_xor_b32_e32 v4, v2, v3
	s_cmp_lt_u32 s2, s3
	s_cbranch_scc1 .L0_3
	s_cmp_lt_u32 s2, s7
	s_cbranch_scc0 .L0_6
.L0_5:
	v_add_co_u32 v2, vcc_lo, v0, s2
	s_ashr_i32 s6, s2, 31
	s_add_i32 s2, s2, 1
	s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_3) | instid1(VALU_DEP_1)
	v_add_co_ci_u32_e32 v3, vcc_lo, s6, v1, vcc_lo
	global_load_u8 v2, v[2:3], off
	s_waitcnt vmcnt(0)
	v_xor_b32_e32 v2, v4, v2
	v_and_b32_e32 v6, 15, v2
	v_lshrrev_b32_e32 v2, 4, v2
	s_delay_alu instid0(VALU_DEP_2) | instskip(SKIP_3) | instid1(VALU_DEP_1)
	v_lshlrev_b32_e32 v6, 2, v6
	global_load_b32 v6, v6, s[4:5]
	s_waitcnt vmcnt(0)
	v_xor_b32_e32 v2, v2, v6
	v_and_b32_e32 v3, 15, v2
	v_lshrrev_b32_e32 v2, 4, v2
	s_delay_alu instid0(VALU_DEP_2)
	v_lshlrev_b32_e32 v3, 2, v3
	global_load_b32 v3, v3, s[4:5]
	s_waitcnt vmcnt(0)
	v_xor_b32_e32 v4, v2, v3
	s_cmp_lt_u32 s2, s7
	s_cbranch_scc1 .L0_5
.L0_6:
	s_delay_alu instid0(VALU_DEP_1)
	v_xor_b32_e32 v4, -1, v4
	v_mad_i64_i32 v[0:1], null, v5, 4, s[0:1]
	global_store_b32 v[0:1], v4, off
	s_endpgm
	.size crc32, 960

	.rodata
	.p2align 6
	.amdhsa_kernel crc32
		.amdhsa_group_segment_fixed_size 0
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 280
		.amdhsa_user_sgpr_count 15
		.amdhsa_user_sgpr_dispatch_ptr 0
		.amdhsa_user_sgpr_queue_ptr 0
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_user_sgpr_dispatch_id 0
		.amdhsa_user_sgpr_private_segment_size 0
		.amdhsa_wavefront_size32 1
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
		.amdhsa_workgroup_processor_mode 1
		.amdhsa_memory_ordered 1
		.amdhsa_forward_progress 1
		.amdhsa_inst_pref_size 8
		.amdhsa_enable_private_segment 0
		.amdhsa_next_free_vgpr 12
		.amdhsa_next_free_sgpr 16
		.amdhsa_reserve_vcc 1
	.end_amdhsa_kernel

	.text
	.p2alignl 7, 0xbf9f0000
	.fill 96, 4, 0xbf9f0000

	.type table,@object
	.rodata
	.p2align 2
table:
	.byte 0, 0, 0, 0, 100, 16, 183, 29, 200, 32, 110, 59, 172, 48, 217, 38
	.byte 144, 65, 220, 118, 244, 81, 107, 107, 88, 97, 178, 77, 60, 113, 5, 80
	.byte 32, 131, 184, 237, 68, 147, 15, 240, 232, 163, 214, 214, 140, 179, 97, 203
	.byte 176, 194, 100, 155, 212, 210, 211, 134, 120, 226, 10, 160, 28, 242, 189, 189
	.size table, 64
