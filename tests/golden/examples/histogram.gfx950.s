	.amdgcn_target "amdgcn-amd-amdhsa--gfx950"
	.amdhsa_code_object_version 5

	.text
	.globl histogram
	.protected histogram
	.type histogram,@function
	.p2align 8
histogram:
	s_load_dword s8, s[0:1], 0x10
	s_load_dword s3, s[0:1], 0x18
	s_load_dwordx4 s[4:7], s[0:1], 0x0
	v_lshlrev_b32_e32 v3, 2, v0
	v_mov_b32_e32 v1, 0
	ds_write_b32 v3, v1
	s_lshl_b32 s2, s2, 8
	v_add_u32_e32 v2, s2, v0
	v_mov_b32_e32 v4, 1
	s_waitcnt lgkmcnt(0)
	v_cmp_gt_u32_e32 vcc, s8, v2
	s_lshl_b32 s9, s3, 8
	s_barrier
	s_and_saveexec_b64 s[0:1], vcc
	s_cbranch_execz .L0_2
.L0_1:
	v_mad_i64_i32 v[0:1], s[2:3], v2, 1, s[6:7]
	global_load_ubyte v0, v[0:1], off
	v_add_u32_e32 v2, s9, v2
	v_cmp_gt_u32_e32 vcc, s8, v2
	s_waitcnt vmcnt(0)
	v_lshlrev_b32_e32 v0, 2, v0
	ds_add_u32 v0, v4
	s_and_b64 exec, exec, vcc
	s_cbranch_execnz .L0_1
.L0_2:
	s_mov_b64 exec, s[0:1]
	s_waitcnt lgkmcnt(0)
	s_barrier
	ds_read_b32 v1, v3
	s_waitcnt lgkmcnt(0)
	global_atomic_add v3, v1, s[4:5]
	s_endpgm
	.size histogram, 160

	.rodata
	.p2align 6
	.amdhsa_kernel histogram
		.amdhsa_group_segment_fixed_size 1024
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
		.amdhsa_next_free_vgpr 5
		.amdhsa_next_free_sgpr 10
		.amdhsa_accum_offset 8
		.amdhsa_reserve_vcc 1
	.end_amdhsa_kernel

	.text
	.p2alignl 6, 0xbf800000
	.fill 256, 4, 0xbf800000
