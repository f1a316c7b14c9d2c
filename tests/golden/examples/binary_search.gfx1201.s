	.amdgcn_target "amdgcn-amd-amdhsa--gfx1201"
	.amdhsa_code_object_version 5

	.text
	.globl binary_search
	.protected binary_search
	.type binary_search,@function
	.p2align 8
binary_search:
	s_load_b64 s[12:13], s[0:1], 0x30
	s_load_b256 s[4:11], s[0:1], 0x0
	s_load_b128 s[0:3], s[0:1], 0x20
	s_wait_kmcnt 0
	s_mov_b32 s1, ttmp9
	s_and_b32 s13, s13, 0xffff
	s_delay_alu instid0(SALU_CYCLE_1) | instskip(NEXT) | instid1(SALU_CYCLE_1)
	s_mul_i32 s1, s1, s13
	v_add_nc_u32_e32 v5, s1, v0
	s_delay_alu instid0(VALU_DEP_1)
	v_cmp_gt_u32_e32 vcc_lo, s8, v5
	s_and_b32 exec_lo, exec_lo, vcc_lo
	s_cbranch_execz .L0_6
	v_mad_co_i64_i32 v[0:1], null, v5, 4, s[6:7]
	v_mov_b32_e32 v2, s0
	global_load_b32 v6, v[0:1], off
	s_cmp_le_u32 s0, 0
	s_mov_b64 s[0:1], 0
	s_cbranch_scc1 .L0_4
	v_mov_b32_e32 v3, 0
	s_mov_b32 s0, exec_lo
	s_mov_b32 s1, 0
.L0_3:
	s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1)
	v_sub_nc_u32_e32 v0, v2, v3
	v_lshrrev_b32_e32 v0, 1, v0
	s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1)
	v_add_nc_u32_e32 v4, v3, v0
	v_mad_co_i64_i32 v[0:1], null, v4, 4, s[10:11]
	global_load_b32 v0, v[0:1], off
	s_wait_loadcnt 0
	v_cmp_eq_u32_e32 vcc_lo, v0, v6
	s_and_not1_b32 exec_lo, exec_lo, vcc_lo
	s_delay_alu instid0(SALU_CYCLE_1) | instskip(SKIP_3) | instid1(VALU_DEP_1)
	v_cmp_lt_i32_e32 vcc_lo, v6, v0
	v_add_nc_u32_e32 v0, 1, v4
	s_wait_alu 0xff9d
	v_dual_cndmask_b32 v3, v0, v3 :: v_dual_cndmask_b32 v2, v2, v4
	v_cmp_ge_u32_e32 vcc_lo, v3, v2
	s_and_not1_b32 exec_lo, exec_lo, vcc_lo
	s_wait_alu 0xff9e
	s_or_b32 s1, s1, vcc_lo
	s_cbranch_execnz .L0_3
.L0_4:
	s_wait_alu 0xff9e
	s_or_b32 exec_lo, exec_lo, s1
	s_delay_alu instid0(SALU_CYCLE_1)
	v_mov_b32_e32 v4, -1
	s_or_b32 exec_lo, exec_lo, s0
	s_cbranch_execz .L0_6
	v_mad_co_i64_i32 v[0:1], null, v5, 4, s[4:5]
	global_store_b32 v[0:1], v4, off
.L0_6:
	s_endpgm
	.size binary_search, 260

	.rodata
	.p2align 6
	.amdhsa_kernel binary_search
		.amdhsa_group_segment_fixed_size 0
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 296
		.amdhsa_user_sgpr_count 2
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
		.amdhsa_fp16_overflow 0
		.amdhsa_workgroup_processor_mode 1
		.amdhsa_memory_ordered 1
		.amdhsa_forward_progress 1
		.amdhsa_inst_pref_size 3
		.amdhsa_enable_private_segment 0
		.amdhsa_next_free_vgpr 7
		.amdhsa_next_free_sgpr 14
		.amdhsa_reserve_vcc 1
	.end_amdhsa_kernel

	.text
	.p2alignl 7, 0xbf9f0000
	.fill 96, 4, 0xbf9f0000
