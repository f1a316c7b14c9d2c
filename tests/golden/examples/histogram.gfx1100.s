	.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
	.amdhsa_code_object_version 5

	.text
	.globl histogram
	.protected histogram
	.type histogram,@function
	.p2align 8
histogram:
	v_dual_mov_b32 v4, 1 :: v_dual_lshlrev_b32 v3, 2, v0
	v_mov_b32_e32 v1, 0
	s_load_b32 s4, s[0:1], 0x10
	s_load_b32 s5, s[0:1], 0x18
	s_load_b128 s[0:3], s[0:1], 0x0
	s_lshl_b32 s15, s15, 8
	ds_store_b32 v3, v1
	v_add_nc_u32_e32 v2, s15, v0
	s_waitcnt lgkmcnt(0)
	s_barrier
	buffer_gl0_inv
	v_cmp_gt_u32_e32 vcc_lo, s4, v2
	s_lshl_b32 s5, s5, 8
	s_and_saveexec_b32 s6, vcc_lo
	s_cbranch_execz .L0_2
.L0_1:
	v_mad_i64_i32 v[0:1], null, v2, 1, s[2:3]
	v_add_nc_u32_e32 v2, s5, v2
	global_load_u8 v0, v[0:1], off
	v_cmp_gt_u32_e32 vcc_lo, s4, v2
	s_waitcnt vmcnt(0)
	v_lshlrev_b32_e32 v0, 2, v0
	ds_add_u32 v0, v4
	s_and_b32 exec_lo, exec_lo, vcc_lo
	s_cbranch_execnz .L0_1
.L0_2:
	s_mov_b32 exec_lo, s6
	s_waitcnt lgkmcnt(0)
	s_barrier
	buffer_gl0_inv
	ds_load_b32 v0, v3
	s_waitcnt lgkmcnt(0)
	global_atomic_add_u32 v3, v0, s[0:1]
	s_endpgm
	.size histogram, 176

	.rodata
	.p2align 6
	.amdhsa_kernel histogram
		.amdhsa_group_segment_fixed_size 1024
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 280
		.amdhsa_user_sgpr_count 15
		.amdhsa_user_sgpr_dispatch_ptr 0
		.amdhsa_user_sgpr_queue_ptr 0
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_user_sgpr_dispatch_id 0
		.amdhsa_user_sgpr_private_segment_size 0
		.amdhsa_wavefront_size32 1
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
		.amdhsa_workgroup_processor_mode 1
		.amdhsa_memory_ordered 1
		.amdhsa_forward_progress 1
		.amdhsa_inst_pref_size 2
		.amdhsa_enable_private_segment 0
		.amdhsa_next_free_vgpr 5
		.amdhsa_next_free_sgpr 16
		.amdhsa_reserve_vcc 1
	.end_amdhsa_kernel

	.text
	.p2alignl 7, 0xbf9f0000
	.fill 96, 4, 0xbf9f0000
