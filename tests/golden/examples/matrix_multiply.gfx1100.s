	.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
	.amdhsa_code_object_version 5

	.text
	.globl matrix_multiply
	.protected matrix_multiply
	.type matrix_multiply,@function
	.p2align 8
matrix_multiply:
	s_load_b32 s8, s[0:1], 0x18
	s_load_b128 s[4:7], s[0:1], 0x0
	s_load_b64 s[0:1], s[0:1], 0x10
	v_and_b32_e32 v8, 0x3ff, v0
	v_bfe_u32 v9, v0, 10, 10
	s_lshl_b32 s15, s15, 4
	s_lshl_b32 s14, s14, 4
	s_delay_alu instid0(VALU_DEP_2) | instskip(SKIP_3) | instid1(VALU_DEP_4)
	v_lshlrev_b32_e32 v1, 2, v8
	v_dual_mov_b32 v7, 0 :: v_dual_add_nc_u32 v2, s15, v9
	v_lshlrev_b32_e32 v3, 6, v9
	v_add_nc_u32_e32 v0, s14, v8
	v_add_nc_u32_e32 v10, 0x400, v1
	s_delay_alu instid0(VALU_DEP_3) | instskip(NEXT) | instid1(VALU_DEP_2)
	v_add_nc_u32_e32 v11, 0, v3
	v_add_nc_u32_e32 v12, v10, v3
	s_delay_alu instid0(VALU_DEP_2)
	v_add_nc_u32_e32 v13, v11, v1
	s_waitcnt lgkmcnt(0)
	v_mul_lo_u32 v14, v2, s8
	s_mov_b32 s2, 0
.L0_1:
	s_delay_alu instid0(SALU_CYCLE_1) | instskip(NEXT) | instid1(VALU_DEP_2)
	v_add_nc_u32_e32 v3, s2, v9
	v_add3_u32 v5, s2, v8, v14
	s_delay_alu instid0(VALU_DEP_2) | instskip(NEXT) | instid1(VALU_DEP_2)
	v_mad_u64_u32 v[15:16], null, v3, s8, v[0:1]
	v_mad_i64_i32 v[3:4], null, v5, 4, s[6:7]
	s_delay_alu instid0(VALU_DEP_2)
	v_mad_i64_i32 v[5:6], null, v15, 4, s[0:1]
	s_clause 1
	global_load_b32 v1, v[3:4], off
	global_load_b32 v2, v[5:6], off
	s_waitcnt vmcnt(0)
	ds_store_b32 v13, v1
	ds_store_b32 v12, v2
	s_waitcnt lgkmcnt(0)
	s_barrier
	buffer_gl0_inv
	s_mov_b32 s3, 0
.L0_2:
	s_delay_alu instid0(SALU_CYCLE_1)
	s_lshl_b32 s14, s3, 2
	s_lshl_b32 s15, s3, 6
	v_add_nc_u32_e32 v15, s14, v11
	v_add_nc_u32_e32 v3, s15, v10
	s_add_i32 s3, s3, 1
	ds_load_b32 v4, v15
	ds_load_b32 v1, v3
	s_waitcnt lgkmcnt(0)
	v_fmac_f32_e32 v7, v4, v1
	s_cmp_lt_u32 s3, 16
	s_cbranch_scc1 .L0_2
	s_barrier
	buffer_gl0_inv
	s_add_i32 s2, s2, 16
	s_delay_alu instid0(SALU_CYCLE_1)
	s_cmp_lt_u32 s2, s8
	s_cbranch_scc1 .L0_1
	v_add_nc_u32_e32 v2, v14, v0
	s_delay_alu instid0(VALU_DEP_1)
	v_mad_i64_i32 v[0:1], null, v2, 4, s[4:5]
	global_store_b32 v[0:1], v7, off
	s_endpgm
	.size matrix_multiply, 336

	.rodata
	.p2align 6
	.amdhsa_kernel matrix_multiply
		.amdhsa_group_segment_fixed_size 2048
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 28
		.amdhsa_user_sgpr_count 14
		.amdhsa_user_sgpr_dispatch_ptr 0
		.amdhsa_user_sgpr_queue_ptr 0
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_user_sgpr_dispatch_id 0
		.amdhsa_user_sgpr_private_segment_size 0
		.amdhsa_wavefront_size32 1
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
		.amdhsa_workgroup_processor_mode 1
		.amdhsa_memory_ordered 1
		.amdhsa_forward_progress 1
		.amdhsa_inst_pref_size 3
		.amdhsa_next_free_vgpr 17
		.amdhsa_next_free_sgpr 16
		.amdhsa_reserve_vcc 0
	.end_amdhsa_kernel

	.text
	.p2alignl 7, 0xbf9f0000
	.fill 96, 4, 0xbf9f0000
