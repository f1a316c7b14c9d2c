	.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
	.amdhsa_code_object_version 5

	.text
	.globl matrix_multiply
	.protected matrix_multiply
	.type matrix_multiply,@function
	.p2align 8
matrix_multiply:
	s_load_dword s10, s[0:1], 0x18
	s_load_dwordx4 s[4:7], s[0:1], 0x0
	s_load_dwordx2 s[8:9], s[0:1], 0x10
	v_and_b32_e32 v1, 0x3ff, v0
	v_bfe_u32 v7, v0, 10, 10
	s_lshl_b32 s2, s2, 4
	v_add_u32_e32 v0, s2, v1
	s_lshl_b32 s3, s3, 4
	v_add_u32_e32 v2, s3, v7
	v_lshlrev_b32_e32 v3, 6, v7
	v_add_u32_e32 v8, 0, v3
	v_lshlrev_b32_e32 v4, 2, v1
	v_add_u32_e32 v9, v8, v4
	v_add_u32_e32 v10, 0x400, v4
	v_add_u32_e32 v11, v10, v3
	s_waitcnt lgkmcnt(0)
	v_mul_lo_u32 v12, v2, s10
	v_mov_b32_e32 v6, 0
	s_mov_b32 s2, 0
.L0_1:
	v_add_u32_e32 v2, s2, v7
	v_add3_u32 v4, s2, v1, v12
	v_mad_u64_u32 v[2:3], s[0:1], v2, s10, v[0:1]
	v_mad_i64_i32 v[4:5], s[0:1], v4, 4, s[6:7]
	v_mad_i64_i32 v[2:3], s[0:1], v2, 4, s[8:9]
	global_load_dword v13, v[4:5], off
	global_load_dword v14, v[2:3], off
	s_waitcnt vmcnt(1)
	ds_write_b32 v9, v13
	s_waitcnt vmcnt(0)
	ds_write_b32 v11, v14
	s_waitcnt lgkmcnt(0)
	s_barrier
	s_mov_b32 s0, 0
.L0_2:
	s_lshl_b32 s3, s0, 2
	s_lshl_b32 s1, s0, 6
	v_add_u32_e32 v2, s3, v8
	v_add_u32_e32 v4, s1, v10
	ds_read_b32 v2, v2
	ds_read_b32 v3, v4
	s_add_i32 s0, s0, 1
	s_waitcnt lgkmcnt(0)
	v_fmac_f32_e32 v6, v2, v3
	s_cmp_lt_u32 s0, 16
	s_cbranch_scc1 .L0_2
	s_barrier
	s_add_i32 s2, s2, 16
	s_cmp_lt_u32 s2, s10
	s_cbranch_scc1 .L0_1
	v_add_u32_e32 v0, v12, v0
	v_mad_i64_i32 v[0:1], s[0:1], v0, 4, s[4:5]
	global_store_dword v[0:1], v6, off
	s_endpgm
	.size matrix_multiply, 284

	.rodata
	.p2align 6
	.amdhsa_kernel matrix_multiply
		.amdhsa_group_segment_fixed_size 2048
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 28
		.amdhsa_user_sgpr_count 2
		.amdhsa_user_sgpr_dispatch_ptr 0
		.amdhsa_user_sgpr_queue_ptr 0
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_user_sgpr_dispatch_id 0
		.amdhsa_user_sgpr_private_segment_size 0
		.amdhsa_user_sgpr_kernarg_preload_length 0
		.amdhsa_user_sgpr_kernarg_preload_offset 0
		.amdhsa_uses_dynamic_stack 0
		.amdhsa_enable_private_segment 0
		.amdhsa_system_sgpr_workgroup_id_x 1
		.amdhsa_system_sgpr_workgroup_id_y 1
		.amdhsa_system_sgpr_workgroup_id_z 0
		.amdhsa_system_sgpr_workgroup_info 0
		.amdhsa_system_vgpr_workitem_id 1
		.amdhsa_float_round_mode_32 0
		.amdhsa_float_round_mode_16_64 0
		.amdhsa_float_denorm_mode_32 3
		.amdhsa_float_denorm_mode_16_64 3
		.amdhsa_dx10_clamp 1
		.amdhsa_ieee_mode 1
		.amdhsa_fp16_overflow 0
		.amdhsa_tg_split 0
		.amdhsa_next_free_vgpr 15
		.amdhsa_next_free_sgpr 11
		.amdhsa_accum_offset 16
		.amdhsa_reserve_vcc 0
	.end_amdhsa_kernel

	.text
	.p2alignl 6, 0xbf800000
	.fill 256, 4, 0xbf800000
