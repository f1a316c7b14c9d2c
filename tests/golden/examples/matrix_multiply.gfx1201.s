	.amdgcn_target "amdgcn-amd-amdhsa--gfx1201"
	.amdhsa_code_object_version 5

	.text
	.globl matrix_multiply
	.protected matrix_multiply
	.type matrix_multiply,@function
	.p2align 8
matrix_multiply:
	s_load_b32 s3, s[0:1], 0x18
	s_load_b128 s[4:7], s[0:1], 0x0
	s_load_b64 s[0:1], s[0:1], 0x10
	v_and_b32_e32 v22, 0x3ff, v0
	v_bfe_u32 v23, v0, 10, 10
	s_and_b32 s2, ttmp7, 0xffff
	s_mov_b32 s8, ttmp9
	s_lshl_b32 s2, s2, 4
	s_lshl_b32 s8, s8, 4
	v_add_nc_u32_e32 v1, s2, v23
	v_dual_mov_b32 v21, 0 :: v_dual_lshlrev_b32 v24, 6, v23
	v_lshlrev_b32_e32 v25, 2, v22
	v_add_nc_u32_e32 v0, s8, v22
	s_delay_alu instid0(VALU_DEP_3) | instskip(SKIP_1) | instid1(VALU_DEP_2)
	v_add_nc_u32_e32 v2, 0, v24
	v_add_nc_u32_e32 v3, 0x400, v25
	v_add_nc_u32_e32 v26, v2, v25
	v_add_nc_u32_e32 v27, v3, v24
	s_wait_kmcnt 0
	v_mul_lo_u32 v28, v1, s3
	s_mov_b32 s2, 0
.L0_1:
	s_wait_alu 0xff9e
	v_add_nc_u32_e32 v1, s2, v23
	v_add3_u32 v3, s2, v22, v28
	s_add_co_i32 s2, s2, 16
	s_delay_alu instid0(VALU_DEP_2) | instskip(SKIP_1) | instid1(VALU_DEP_2)
	v_mad_co_u64_u32 v[1:2], null, v1, s3, v[0:1]
	v_mad_co_i64_i32 v[2:3], null, v3, 4, s[6:7]
	v_mad_co_i64_i32 v[4:5], null, v1, 4, s[0:1]
	s_clause 1
	global_load_b32 v2, v[2:3], off
	global_load_b32 v4, v[4:5], off
	s_wait_loadcnt 0
	ds_store_b32 v26, v2
	ds_store_b32 v27, v4
	s_wait_dscnt 0
	s_barrier_signal -1
	s_barrier_wait -1
	global_inv scope:SCOPE_SE
	ds_load_2addr_b32 v[1:2], v24 offset1:1
	ds_load_2addr_b32 v[3:4], v24 offset0:2 offset1:3
	ds_load_2addr_stride64_b32 v[5:6], v25 offset0:4 offset1:5
	ds_load_2addr_b32 v[7:8], v24 offset0:4 offset1:5
	ds_load_2addr_b32 v[9:10], v24 offset0:6 offset1:7
	ds_load_2addr_b32 v[11:12], v24 offset0:8 offset1:9
	ds_load_2addr_b32 v[13:14], v24 offset0:10 offset1:11
	ds_load_2addr_stride64_b32 v[15:16], v25 offset0:6 offset1:7
	ds_load_2addr_b32 v[17:18], v24 offset0:12 offset1:13
	ds_load_2addr_b32 v[19:20], v24 offset0:14 offset1:15
	ds_load_b32 v29, v25 offset:1088
	ds_load_b32 v30, v25 offset:1152
	ds_load_b32 v31, v25 offset:1216
	ds_load_b32 v32, v25 offset:1344
	ds_load_b32 v33, v25 offset:1408
	ds_load_b32 v34, v25 offset:1472
	ds_load_b32 v35, v25 offset:1600
	ds_load_b32 v36, v25 offset:1664
	ds_load_b32 v37, v25 offset:1728
	ds_load_b32 v38, v25 offset:1856
	ds_load_b32 v39, v25 offset:1920
	ds_load_b32 v40, v25 offset:1984
	s_wait_dscnt 17
	v_fmac_f32_e32 v21, v1, v5
	s_wait_dscnt 7
	s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1)
	v_fmac_f32_e32 v21, v2, v29
	v_fmac_f32_e32 v21, v3, v30
	s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1)
	v_fmac_f32_e32 v21, v4, v31
	v_fmac_f32_e32 v21, v7, v6
	s_delay_alu instid0(VALU_DEP_1)
	v_fmac_f32_e32 v21, v8, v32
	s_wait_loadcnt_dscnt 0x0
	s_barrier_signal -1
	s_barrier_wait -1
	global_inv scope:SCOPE_SE
	v_fmac_f32_e32 v21, v9, v33
	s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1)
	v_fmac_f32_e32 v21, v10, v34
	v_fmac_f32_e32 v21, v11, v15
	s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1)
	v_fmac_f32_e32 v21, v12, v35
	v_fmac_f32_e32 v21, v13, v36
	s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1)
	v_fmac_f32_e32 v21, v14, v37
	v_fmac_f32_e32 v21, v17, v16
	s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1)
	v_fmac_f32_e32 v21, v18, v38
	v_fmac_f32_e32 v21, v19, v39
	s_delay_alu instid0(VALU_DEP_1)
	v_fmac_f32_e32 v21, v20, v40
	s_wait_alu 0xff9e
	s_cmp_lt_u32 s2, s3
	s_cbranch_scc1 .L0_1
	v_add_nc_u32_e32 v0, v28, v0
	s_delay_alu instid0(VALU_DEP_1)
	v_mad_co_i64_i32 v[0:1], null, v0, 4, s[4:5]
	global_store_b32 v[0:1], v21, off
	s_endpgm
	.size matrix_multiply, 588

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
		.amdhsa_wavefront_size32 1
		.amdhsa_uses_dynamic_stack 0
		.amdhsa_system_sgpr_workgroup_id_x 1
		.amdhsa_system_sgpr_workgroup_id_y 1
		.amdhsa_system_sgpr_workgroup_id_z 0
		.amdhsa_system_sgpr_workgroup_info 0
		.amdhsa_system_vgpr_workitem_id 1
		.amdhsa_float_round_mode_32 0
		.amdhsa_float_round_mode_16_64 0
		.amdhsa_float_denorm_mode_32 3
		.amdhsa_float_denorm_mode_16_64 3
		.amdhsa_fp16_overflow 0
		.amdhsa_workgroup_processor_mode 1
		.amdhsa_memory_ordered 1
		.amdhsa_forward_progress 1
		.amdhsa_inst_pref_size 5
		.amdhsa_enable_private_segment 0
		.amdhsa_next_free_vgpr 41
		.amdhsa_next_free_sgpr 9
		.amdhsa_reserve_vcc 0
	.end_amdhsa_kernel

	.text
	.p2alignl 7, 0xbf9f0000
	.fill 96, 4, 0xbf9f0000
