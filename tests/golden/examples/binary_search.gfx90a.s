	.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"
	.amdhsa_code_object_version 5

	.text
	.globl binary_search
	.protected binary_search
	.type binary_search,@function
	.p2align 8
binary_search:
	s_load_dwordx2 s[2:3], s[0:1], 0x30
	s_load_dwordx8 s[8:15], s[0:1], 0x0
	s_load_dwordx4 s[16:19], s[0:1], 0x20
	s_waitcnt lgkmcnt(0)
	s_and_b32 s3, s3, 0xffff
	s_mul_i32 s3, s4, s3
	v_add_u32_e32 v5, s3, v0
	v_cmp_gt_u32_e32 vcc, s12, v5
	s_and_b64 exec, exec, vcc
	s_cbranch_execz .L0_6
	v_mad_i64_i32 v[0:1], s[0:1], v5, 4, s[10:11]
	global_load_dword v6, v[0:1], off
	v_mov_b32_e32 v2, s16
	s_cmp_le_u32 s16, 0
	s_mov_b64 s[0:1], 0
	s_mov_b64 s[2:3], 0
	s_cbranch_scc1 .L0_4
	v_mov_b32_e32 v3, 0
	s_mov_b64 s[0:1], exec
	s_mov_b64 s[2:3], 0
.L0_3:
	v_sub_u32_e32 v0, v2, v3
	v_lshrrev_b32_e32 v0, 1, v0
	v_add_u32_e32 v4, v3, v0
	v_mad_i64_i32 v[0:1], s[4:5], v4, 4, s[14:15]
	global_load_dword v0, v[0:1], off
	s_waitcnt vmcnt(0)
	v_cmp_eq_u32_e32 vcc, v0, v6
	s_andn2_b64 exec, exec, vcc
	v_cmp_lt_i32_e32 vcc, v6, v0
	v_add_u32_e32 v0, 1, v4
	v_cndmask_b32_e32 v3, v0, v3, vcc
	v_cndmask_b32_e32 v2, v2, v4, vcc
	v_cmp_ge_u32_e32 vcc, v3, v2
	s_andn2_b64 exec, exec, vcc
	s_or_b64 s[2:3], s[2:3], vcc
	s_cbranch_execnz .L0_3
.L0_4:
	s_or_b64 exec, exec, s[2:3]
	v_mov_b32_e32 v4, -1
	s_or_b64 exec, exec, s[0:1]
	s_cbranch_execz .L0_6
	v_mad_i64_i32 v[0:1], s[0:1], v5, 4, s[8:9]
	global_store_dword v[0:1], v4, off
.L0_6:
	s_endpgm
	.size binary_search, 212

	.rodata
	.p2align 6
	.amdhsa_kernel binary_search
		.amdhsa_group_segment_fixed_size 0
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 296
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
		.amdhsa_next_free_sgpr 20
		.amdhsa_accum_offset 8
		.amdhsa_reserve_vcc 1
	.end_amdhsa_kernel

	.text
	.p2alignl 6, 0xbf800000
	.fill 256, 4, 0xbf800000
