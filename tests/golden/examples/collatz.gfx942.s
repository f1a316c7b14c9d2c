	.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
	.amdhsa_code_object_version 5

	.text
	.globl collatz
	.protected collatz
	.type collatz,@function
	.p2align 8
collatz:
	s_load_dword s3, s[0:1], 0x14
	s_load_dwordx2 s[4:5], s[0:1], 0x0
	s_waitcnt lgkmcnt(0)
	s_and_b32 s3, s3, 0xffff
	s_mul_i32 s2, s2, s3
	v_add_u32_e32 v3, s2, v0
	v_add_u32_e32 v0, 1, v3
	v_and_b32_e32 v1, 1, v0
	v_cmp_ne_u32_e64 s[0:1], v1, 0
	v_mov_b32_e32 v2, 0
	s_andn1_saveexec_b64 s[8:9], s[0:1]
	v_mov_b32_e32 v1, 0
	s_mov_b64 exec, s[8:9]
	s_andn1_saveexec_b64 s[2:3], s[0:1]
	s_mov_b64 s[6:7], 0
	s_cbranch_execz .L0_2
.L0_1:
	v_lshrrev_b32_e32 v0, 1, v0
	v_add_u32_e32 v1, 1, v1
	v_and_b32_e32 v2, 1, v0
	v_cmp_ne_u32_e32 vcc, 0, v2
	v_mov_b32_e32 v2, v1
	s_andn2_b64 s[6:7], exec, vcc
	s_and_b64 exec, exec, vcc
.L0_2:
	s_or_b64 exec, exec, s[0:1]
	v_cmp_eq_u32_e32 vcc, 1, v0
	v_mad_u64_u32 v[0:1], s[0:1], v0, 3, 1
	v_add_u32_e32 v1, 1, v2
	s_andn2_b64 exec, exec, vcc
	s_or_b64 s[2:3], s[2:3], vcc
	s_or_b64 exec, exec, s[6:7]
	s_mov_b64 s[0:1], 0
	s_cbranch_execnz .L0_1
	s_mov_b64 exec, s[2:3]
	s_cbranch_execz .L0_5
	v_mad_i64_i32 v[0:1], s[0:1], v3, 4, s[4:5]
	global_store_dword v[0:1], v2, off
	s_endpgm
.L0_5:
	s_endpgm
	.size collatz, 180

	.rodata
	.p2align 6
	.amdhsa_kernel collatz
		.amdhsa_group_segment_fixed_size 0
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 264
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
		.amdhsa_enable_private_segment 0
		.amdhsa_next_free_vgpr 4
		.amdhsa_next_free_sgpr 10
		.amdhsa_accum_offset 4
		.amdhsa_reserve_vcc 1
	.end_amdhsa_kernel

	.text
	.p2alignl 6, 0xbf800000
	.fill 256, 4, 0xbf800000
