	.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
	.amdhsa_code_object_version 5

	.text
	.globl mandelbrot
	.protected mandelbrot
	.type mandelbrot,@function
	.p2align 8
mandelbrot:
	s_load_b32 s2, s[0:1], 0x24
	s_load_b128 s[4:7], s[0:1], 0x0
	s_load_b64 s[0:1], s[0:1], 0x10
	v_and_b32_e32 v1, 0x3ff, v0
	v_bfe_u32 v2, v0, 10, 10
	s_waitcnt lgkmcnt(0)
	s_and_b32 s3, s2, 0xffff
	s_lshr_b32 s2, s2, 16
	s_mul_i32 s3, s14, s3
	s_mul_i32 s2, s15, s2
	v_add_nc_u32_e32 v0, s3, v1
	v_add_nc_u32_e32 v4, s2, v2
	s_delay_alu instid0(VALU_DEP_2) | instskip(SKIP_2) | instid1(SALU_CYCLE_1)
	v_cmp_lt_u32_e64 s2, v0, s6
	v_cmp_gt_u32_e32 vcc_lo, s7, v4
	s_and_b32 s2, s2, vcc_lo
	s_and_b32 exec_lo, exec_lo, s2
	s_delay_alu instid0(SALU_CYCLE_1) | instskip(SKIP_1) | instid1(VALU_DEP_2)
	v_cvt_f32_u32_e32 v1, v0
	v_cvt_f32_u32_e32 v2, v4
	v_fma_f32 v5, v1, s0, -2.0
	v_dual_fmaak_f32 v1, s0, v2, 0xbfc00000 :: v_dual_mov_b32 v2, 0
	v_mov_b32_e32 v3, 0
	s_cbranch_execz .L0_4
	s_mov_b32 s2, exec_lo
	s_mov_b32 s0, 0
.L0_2:
	s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(SALU_CYCLE_1)
	v_dual_mul_f32 v6, v2, v2 :: v_dual_mul_f32 v7, v3, v3
	s_cmp_lt_u32 s0, s1
	s_cselect_b32 s3, -1, 0
	v_add_f32_e32 v2, v2, v2
	v_dual_mov_b32 v8, s0 :: v_dual_add_f32 v9, v6, v7
	v_sub_f32_e32 v6, v6, v7
	s_add_i32 s0, s0, 1
	s_delay_alu instid0(VALU_DEP_3) | instskip(SKIP_3) | instid1(SALU_CYCLE_1)
	v_fma_f32 v3, v2, v3, v1
	v_cmp_ge_f32_e32 vcc_lo, 4.0, v9
	v_add_f32_e32 v2, v6, v5
	s_and_b32 s3, vcc_lo, s3
	s_and_b32 exec_lo, exec_lo, s3
	s_cbranch_execnz .L0_2
	s_mov_b32 exec_lo, s2
	s_delay_alu instid0(SALU_CYCLE_1) | instskip(NEXT) | instid1(VALU_DEP_1)
	v_mad_u64_u32 v[5:6], null, v4, s6, v[0:1]
	v_mad_i64_i32 v[3:4], null, v5, 4, s[4:5]
	global_store_b32 v[3:4], v8, off
.L0_4:
	s_endpgm
	.size mandelbrot, 252

	.rodata
	.p2align 6
	.amdhsa_kernel mandelbrot
		.amdhsa_group_segment_fixed_size 0
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 280
		.amdhsa_user_sgpr_count 14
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
		.amdhsa_dx10_clamp 1
		.amdhsa_ieee_mode 1
		.amdhsa_fp16_overflow 0
		.amdhsa_workgroup_processor_mode 1
		.amdhsa_memory_ordered 1
		.amdhsa_forward_progress 1
		.amdhsa_inst_pref_size 2
		.amdhsa_enable_private_segment 0
		.amdhsa_next_free_vgpr 10
		.amdhsa_next_free_sgpr 16
		.amdhsa_reserve_vcc 1
	.end_amdhsa_kernel

	.text
	.p2alignl 7, 0xbf9f0000
	.fill 96, 4, 0xbf9f0000
