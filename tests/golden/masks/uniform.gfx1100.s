	.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
	.amdhsa_code_object_version 5

	.text
	.globl k
	.protected k
	.type k,@function
	.p2align 8
k:
	s_load_b32 s2, s[0:1], 0x10
	s_load_b64 s[0:1], s[0:1], 0x0
	v_lshlrev_b32_e32 v1, 2, v0
	s_waitcnt lgkmcnt(0)
	s_cmp_lt_u32 s2, 10
	s_cbranch_scc1 .L0_2
.L0_1:
	v_xor_b32_e32 v0, s2, v0
	global_store_b32 v1, v0, s[0:1]
	s_add_i32 s2, s2, -2
	s_delay_alu instid0(SALU_CYCLE_1)
	s_cmp_eq_u32 s2, 13
	s_cbranch_scc1 .L0_3
.L0_2:
	v_mul_lo_u32 v0, v0, 3
	global_store_b32 v1, v0, s[0:1]
	s_add_i32 s2, s2, 7
	s_delay_alu instid0(SALU_CYCLE_1)
	s_cmpk_gt_u32 s2, 0x64
	s_cbranch_scc0 .L0_1
.L0_3:
	global_store_b32 v1, v0, s[0:1]
	s_endpgm
	.size k, 104

	.rodata
	.p2align 6
	.amdhsa_kernel k
		.amdhsa_group_segment_fixed_size 0
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 20
		.amdhsa_user_sgpr_count 16
		.amdhsa_user_sgpr_dispatch_ptr 0
		.amdhsa_user_sgpr_queue_ptr 0
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_user_sgpr_dispatch_id 0
		.amdhsa_user_sgpr_private_segment_size 0
		.amdhsa_wavefront_size32 1
		.amdhsa_uses_dynamic_stack 0
		.amdhsa_system_sgpr_workgroup_id_x 0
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
		.amdhsa_inst_pref_size 1
		.amdhsa_enable_private_segment 0
		.amdhsa_next_free_vgpr 2
		.amdhsa_next_free_sgpr 16
		.amdhsa_reserve_vcc 0
	.end_amdhsa_kernel

	.text
	.p2alignl 7, 0xbf9f0000
	.fill 96, 4, 0xbf9f0000
