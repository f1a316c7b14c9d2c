	.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"
	.amdhsa_code_object_version 5

	.text
	.globl reduction
	.protected reduction
	.type reduction,@function
	.p2align 8
reduction:
	s_load_dword s2, s[0:1], 0x10
	s_load_dwordx4 s[8:11], s[0:1], 0x0
	s_lshl_b32 s0, s4, 8
	v_add_u32_e32 v1, s0, v0
	v_lshlrev_b32_e32 v4, 2, v0
	v_lshl_add_u32 v5, v0, 2, 0
	s_waitcnt lgkmcnt(0)
	v_cmp_gt_u32_e32 vcc, s2, v1
	s_andn1_saveexec_b64 s[12:13], vcc
	v_mov_b32_e32 v1, 0
	s_mov_b64 exec, s[12:13]
	s_and_saveexec_b64 s[0:1], vcc
	s_cbranch_execz .L0_2
	v_mad_i64_i32 v[2:3], s[2:3], v1, 4, s[10:11]
	global_load_dword v1, v[2:3], off
.L0_2:
	s_mov_b64 exec, s[0:1]
	s_waitcnt vmcnt(0)
	ds_write_b32 v4, v1
	s_movk_i32 s2, 0x80
.L0_3:
	s_waitcnt lgkmcnt(0)
	s_barrier
	v_cmp_gt_u32_e32 vcc, s2, v0
	s_and_saveexec_b64 s[0:1], vcc
	s_cbranch_execz .L0_5
	s_lshl_b32 s3, s2, 2
	v_add_u32_e32 v2, s3, v5
	ds_read_b32 v3, v4
	ds_read_b32 v1, v2
	s_waitcnt lgkmcnt(0)
	v_add_f32_e32 v1, v3, v1
	ds_write_b32 v4, v1
.L0_5:
	s_mov_b64 exec, s[0:1]
	s_lshr_b32 s2, s2, 1
	s_cmp_lg_u32 s2, 0
	s_cbranch_scc1 .L0_3
	v_cmp_eq_u32_e32 vcc, 0, v0
	s_and_b64 exec, exec, vcc
	s_cbranch_execz .L0_8
	ds_read_b32 v2, v4
	s_ashr_i32 s5, s4, 31
	s_lshl_b64 s[0:1], s[4:5], 2
	s_add_u32 s0, s8, s0
	s_addc_u32 s1, s9, s1
	v_mov_b32_e32 v1, 0
	s_waitcnt lgkmcnt(0)
	global_store_dword v1, v2, s[0:1]
.L0_8:
	s_endpgm
	.size reduction, 232

	.rodata
	.p2align 6
	.amdhsa_kernel reduction
		.amdhsa_group_segment_fixed_size 1024
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 20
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
		.amdhsa_next_free_vgpr 6
		.amdhsa_next_free_sgpr 14
		.amdhsa_accum_offset 8
		.amdhsa_reserve_vcc 1
	.end_amdhsa_kernel

	.text
	.p2alignl 6, 0xbf800000
	.fill 256, 4, 0xbf800000
