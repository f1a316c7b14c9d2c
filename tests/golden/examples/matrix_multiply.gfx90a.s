	.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"
	.amdhsa_code_object_version 5

	.text
	.globl matrix_multiply
	.protected matrix_multiply
	.type matrix_multiply,@function
	.p2align 8
matrix_multiply:
	s_load_dword s6, s[0:1], 0x18
	s_load_dwordx4 s[8:11], s[0:1], 0x0
	s_load_dwordx2 s[2:3], s[0:1], 0x10
	v_and_b32_e32 v1, 0x3ff, v0
	v_bfe_u32 v22, v0, 10, 10
	s_lshl_b32 s4, s4, 4
	v_add_u32_e32 v0, s4, v1
	s_lshl_b32 s5, s5, 4
	v_add_u32_e32 v2, s5, v22
	v_lshlrev_b32_e32 v23, 6, v22
	v_add_u32_e32 v3, 0, v23
	v_lshlrev_b32_e32 v24, 2, v1
	v_add_u32_e32 v25, v3, v24
	v_add_u32_e32 v3, 0x400, v24
	v_add_u32_e32 v26, v3, v23
	s_waitcnt lgkmcnt(0)
	v_mul_lo_u32 v27, v2, s6
	v_mov_b32_e32 v28, 0
	s_mov_b32 s4, 0
.L0_1:
	v_add_u32_e32 v2, s4, v22
	v_add3_u32 v4, s4, v1, v27
	v_mad_u64_u32 v[2:3], s[0:1], v2, s6, v[0:1]
	v_mad_i64_i32 v[4:5], s[0:1], v4, 4, s[10:11]
	v_mad_i64_i32 v[2:3], s[0:1], v2, 4, s[2:3]
	global_load_dword v6, v[4:5], off
	global_load_dword v7, v[2:3], off
	s_add_i32 s4, s4, 16
	s_waitcnt vmcnt(1)
	ds_write_b32 v25, v6
	s_waitcnt vmcnt(0)
	ds_write_b32 v26, v7
	s_waitcnt lgkmcnt(0)
	s_barrier
	ds_read2_b32 v[2:3], v23 offset1:1
	ds_read2st64_b32 v[4:5], v24 offset0:4 offset1:5
	ds_read2_b32 v[6:7], v23 offset0:2 offset1:3
	ds_read_b32 v29, v24 offset:1088
	ds_read_b32 v30, v24 offset:1152
	ds_read2_b32 v[8:9], v23 offset0:4 offset1:5
	ds_read_b32 v31, v24 offset:1216
	ds_read2_b32 v[10:11], v23 offset0:6 offset1:7
	ds_read_b32 v32, v24 offset:1344
	ds_read_b32 v33, v24 offset:1408
	ds_read_b32 v34, v24 offset:1472
	ds_read2_b32 v[12:13], v23 offset0:8 offset1:9
	ds_read2st64_b32 v[14:15], v24 offset0:6 offset1:7
	ds_read2_b32 v[16:17], v23 offset0:10 offset1:11
	ds_read_b32 v35, v24 offset:1600
	ds_read_b32 v36, v24 offset:1664
	ds_read2_b32 v[18:19], v23 offset0:12 offset1:13
	ds_read_b32 v37, v24 offset:1728
	ds_read2_b32 v[20:21], v23 offset0:14 offset1:15
	ds_read_b32 v38, v24 offset:1856
	ds_read_b32 v39, v24 offset:1920
	ds_read_b32 v40, v24 offset:1984
	s_waitcnt lgkmcnt(13)
	v_fmac_f32_e32 v28, v2, v4
	v_fmac_f32_e32 v28, v3, v29
	v_fmac_f32_e32 v28, v6, v30
	v_fmac_f32_e32 v28, v7, v31
	v_fmac_f32_e32 v28, v8, v5
	v_fmac_f32_e32 v28, v9, v32
	s_waitcnt lgkmcnt(11)
	v_fmac_f32_e32 v28, v10, v33
	v_fmac_f32_e32 v28, v11, v34
	s_waitcnt lgkmcnt(9)
	v_fmac_f32_e32 v28, v12, v14
	s_waitcnt lgkmcnt(6)
	v_fmac_f32_e32 v28, v13, v35
	v_fmac_f32_e32 v28, v16, v36
	s_waitcnt lgkmcnt(4)
	v_fmac_f32_e32 v28, v17, v37
	v_fmac_f32_e32 v28, v18, v15
	s_waitcnt lgkmcnt(1)
	v_fmac_f32_e32 v28, v19, v38
	v_fmac_f32_e32 v28, v20, v39
	s_waitcnt lgkmcnt(0)
	v_fmac_f32_e32 v28, v21, v40
	s_barrier
	s_cmp_lt_u32 s4, s6
	s_cbranch_scc1 .L0_1
	v_add_u32_e32 v0, v27, v0
	v_mad_i64_i32 v[0:1], s[0:1], v0, 4, s[8:9]
	global_store_dword v[0:1], v28, off
	s_endpgm
	.size matrix_multiply, 496

	.rodata
	.p2align 6
	.amdhsa_kernel matrix_multiply
		.amdhsa_group_segment_fixed_size 2048
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 28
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
		.amdhsa_user_sgpr_flat_scratch_init 1
		.amdhsa_system_sgpr_private_segment_wavefront_offset 0
		.amdhsa_next_free_vgpr 41
		.amdhsa_next_free_sgpr 12
		.amdhsa_accum_offset 44
		.amdhsa_reserve_vcc 0
	.end_amdhsa_kernel

	.text
	.p2alignl 6, 0xbf800000
	.fill 256, 4, 0xbf800000
