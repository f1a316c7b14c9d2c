	.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
	.amdhsa_code_object_version 5

	.text
	.globl mandelbrot
	.protected mandelbrot
	.type mandelbrot,@function
	.p2align 8
mandelbrot:
	s_load_b128 s[4:7], s[0:1], 0x0
	s_load_b64 s[2:3], s[0:1], 0x10
	s_load_b32 s0, s[0:1], 0x24
	s_waitcnt lgkmcnt(0)
	s_and_b32 s1, s0, 0xffff
	s_delay_alu instid0(SALU_CYCLE_1) | instskip(SKIP_1) | instid1(VALU_DEP_1)
	s_mul_i32 s1, s14, s1
	v_and_b32_e32 v1, 0x3ff, v0
	v_add_nc_u32_e32 v1, s1, v1
	s_lshr_b32 s0, s0, 16
	s_delay_alu instid0(SALU_CYCLE_1) | instskip(SKIP_1) | instid1(VALU_DEP_1)
	s_mul_i32 s0, s15, s0
	v_bfe_u32 v0, v0, 10, 10
	v_add_nc_u32_e32 v5, s0, v0
	v_cmp_lt_u32_e64 s0, v1, s6
	s_delay_alu instid0(VALU_DEP_2) | instskip(SKIP_1) | instid1(SALU_CYCLE_1)
	v_cmp_gt_u32_e32 vcc_lo, s7, v5
	s_and_b32 s0, s0, vcc_lo
	s_and_b32 exec_lo, exec_lo, s0
	s_delay_alu instid0(SALU_CYCLE_1) | instskip(SKIP_1) | instid1(VALU_DEP_2)
	v_cvt_f32_u32_e32 v0, v1
	v_cvt_f32_u32_e32 v2, v5
	v_fma_f32 v6, v0, s2, -2.0
	v_dual_fmaak_f32 v0, s2, v2, 0xbfc00000 :: v_dual_mov_b32 v3, 0
	v_mov_b32_e32 v2, 0
	s_cbranch_execz .L0_4
	s_mov_b32 s7, exec_lo
	s_mov_b32 s0, 0
.L0_2:
	s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1)
	v_dual_mul_f32 v4, v2, v2 :: v_dual_mul_f32 v7, v3, v3
	v_add_f32_e32 v8, v4, v7
	s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(SALU_CYCLE_1)
	v_cmp_ge_f32_e32 vcc_lo, 4.0, v8
	s_cmp_lt_u32 s0, s3
	s_cselect_b32 s1, -1, 0
	s_delay_alu instid0(SALU_CYCLE_1) | instskip(SKIP_1) | instid1(VALU_DEP_1)
	s_and_b32 s2, vcc_lo, s1
	v_dual_sub_f32 v4, v4, v7 :: v_dual_mov_b32 v7, s0
	v_add_f32_e32 v4, v4, v6
	v_add_f32_e32 v2, v2, v2
	s_delay_alu instid0(VALU_DEP_1)
	v_fma_f32 v3, v2, v3, v0
	s_add_i32 s1, s0, 1
	v_mov_b32_e32 v2, v4
	s_and_b32 exec_lo, exec_lo, s2
	s_mov_b32 s0, s1
	s_cbranch_execnz .L0_2
	s_mov_b32 exec_lo, s7
	s_delay_alu instid0(SALU_CYCLE_1) | instskip(NEXT) | instid1(VALU_DEP_1)
	v_mad_u64_u32 v[8:9], null, v5, s6, v[1:2]
	v_mad_i64_i32 v[0:1], null, v8, 4, s[4:5]
	global_store_b32 v[0:1], v7, off
.L0_4:
	s_endpgm
	.size mandelbrot, 276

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
		.amdhsa_next_free_vgpr 10
		.amdhsa_next_free_sgpr 16
		.amdhsa_reserve_vcc 1
	.end_amdhsa_kernel

	.text
	.p2alignl 7, 0xbf9f0000
	.fill 96, 4, 0xbf9f0000
