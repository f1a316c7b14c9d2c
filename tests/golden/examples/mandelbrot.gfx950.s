	.amdgcn_target "amdgcn-amd-amdhsa--gfx950"
	.amdhsa_code_object_version 5

	.text
	.globl mandelbrot
	.protected mandelbrot
	.type mandelbrot,@function
	.p2align 8
mandelbrot:
	s_load_dword s10, s[0:1], 0x24
	s_load_dwordx4 s[4:7], s[0:1], 0x0
	s_load_dwordx2 s[8:9], s[0:1], 0x10
	v_and_b32_e32 v1, 0x3ff, v0
	v_bfe_u32 v2, v0, 10, 10
	s_waitcnt lgkmcnt(0)
	s_and_b32 s0, s10, 0xffff
	s_mul_i32 s0, s2, s0
	v_add_u32_e32 v0, s0, v1
	s_lshr_b32 s10, s10, 16
	s_mul_i32 s3, s3, s10
	v_add_u32_e32 v5, s3, v2
	v_cmp_lt_u32_e64 s[0:1], v0, s6
	v_cmp_gt_u32_e32 vcc, s7, v5
	s_and_b64 s[0:1], s[0:1], vcc
	s_and_b64 exec, exec, s[0:1]
	v_cvt_f32_u32_e32 v1, v0
	v_cvt_f32_u32_e32 v2, v5
	v_fma_f32 v6, v1, s8, -2.0
	v_mov_b32_e32 v1, 0xbfc00000
	v_fmac_f32_e32 v1, s8, v2
	v_mov_b64_e32 v[2:3], 0
	s_cbranch_execz .L0_4
	s_mov_b64 s[0:1], exec
	s_mov_b32 s7, 0
.L0_2:
	v_mul_f32_e32 v4, v2, v2
	v_mul_f32_e32 v7, v3, v3
	v_add_f32_e32 v8, v4, v7
	v_cmp_ge_f32_e32 vcc, 4.0, v8
	s_cmp_lt_u32 s7, s9
	s_cselect_b64 s[2:3], -1, 0
	s_and_b64 s[2:3], vcc, s[2:3]
	v_sub_f32_e32 v4, v4, v7
	v_add_f32_e32 v4, v4, v6
	v_add_f32_e32 v2, v2, v2
	v_fma_f32 v3, v2, v3, v1
	s_add_i32 s8, s7, 1
	v_mov_b32_e32 v2, s7
	s_and_saveexec_b64 s[12:13], s[2:3]
	v_mov_b32_e32 v2, v4
	s_mov_b64 exec, s[12:13]
	s_and_b64 exec, exec, s[2:3]
	s_mov_b32 s7, s8
	s_cbranch_execnz .L0_2
	s_mov_b64 exec, s[0:1]
	v_mad_u64_u32 v[0:1], s[0:1], v5, s6, v[0:1]
	v_mad_i64_i32 v[0:1], s[0:1], v0, 4, s[4:5]
	global_store_dword v[0:1], v2, off
.L0_4:
	s_endpgm
	.size mandelbrot, 248

	.rodata
	.p2align 6
	.amdhsa_kernel mandelbrot
		.amdhsa_group_segment_fixed_size 0
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 280
		.amdhsa_user_sgpr_count 2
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
		.amdhsa_enable_private_segment 0
		.amdhsa_next_free_vgpr 9
		.amdhsa_next_free_sgpr 14
		.amdhsa_accum_offset 12
		.amdhsa_reserve_vcc 1
	.end_amdhsa_kernel

	.text
	.p2alignl 6, 0xbf800000
	.fill 256, 4, 0xbf800000
