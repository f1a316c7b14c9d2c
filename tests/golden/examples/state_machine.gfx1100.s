	.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
	.amdhsa_code_object_version 5

	.text
	.globl state_machine
	.protected state_machine
	.type state_machine,@function
	.p2align 8
state_machine:
	s_load_b32 s4, s[0:1], 0x24
	s_load_b32 s5, s[0:1], 0x10
	s_load_b128 s[0:3], s[0:1], 0x0
	s_waitcnt lgkmcnt(0)
	s_and_b32 s4, s4, 0xffff
	s_delay_alu instid0(SALU_CYCLE_1) | instskip(NEXT) | instid1(SALU_CYCLE_1)
	s_mul_i32 s4, s15, s4
	v_add_nc_u32_e32 v4, s4, v0
	s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1)
	v_mul_lo_u32 v2, v4, s5
	v_mad_i64_i32 v[0:1], null, v2, 1, s[2:3]
	s_cmp_le_u32 s5, 0
	s_mov_b64 s[2:3], 0
	v_mov_b32_e32 v6, v4
	s_cbranch_scc1 .L0_3
	v_dual_mov_b32 v5, 0 :: v_dual_mov_b32 v6, v4
	s_mov_b32 s2, exec_lo
	s_mov_b32 s3, 0
.L0_2:
	s_delay_alu instid0(VALU_DEP_1)
	v_mad_i64_i32 v[2:3], null, v5, 1, v[0:1]
	v_add_nc_u32_e32 v5, 1, v5
	global_load_u8 v2, v[2:3], off
	s_waitcnt vmcnt(0)
	v_cmp_gt_u32_e32 vcc_lo, 2, v2
	s_and_not1_b32 s4, exec_lo, vcc_lo
	s_and_b32 exec_lo, exec_lo, vcc_lo
	s_delay_alu instid0(SALU_CYCLE_1) | instskip(SKIP_1) | instid1(SALU_CYCLE_1)
	v_cmp_eq_u32_e32 vcc_lo, 0, v2
	s_and_not1_b32 exec_lo, exec_lo, vcc_lo
	v_add_nc_u32_e32 v6, 1, v6
	s_mov_b32 s15, exec_lo
	s_mov_b32 exec_lo, s4
	s_delay_alu instid0(SALU_CYCLE_1) | instskip(SKIP_2) | instid1(SALU_CYCLE_1)
	v_cmp_eq_u32_e32 vcc_lo, 2, v2
	s_and_not1_b32 s4, exec_lo, vcc_lo
	s_and_b32 exec_lo, exec_lo, vcc_lo
	v_lshlrev_b32_e32 v6, 1, v6
	s_or_b32 s15, exec_lo, s15
	s_mov_b32 exec_lo, s4
	s_delay_alu instid0(SALU_CYCLE_1) | instskip(SKIP_2) | instid1(SALU_CYCLE_1)
	v_cmp_eq_u32_e32 vcc_lo, 3, v2
	s_and_not1_b32 s4, exec_lo, vcc_lo
	s_and_b32 exec_lo, exec_lo, vcc_lo
	v_sub_nc_u32_e32 v6, 0, v6
	s_or_b32 s15, exec_lo, s15
	s_mov_b32 exec_lo, s4
	s_delay_alu instid0(SALU_CYCLE_1) | instskip(SKIP_1) | instid1(VALU_DEP_1)
	v_cmp_eq_u32_e32 vcc_lo, 4, v2
	v_and_b32_e32 v3, 1, v6
	v_add_nc_u32_e32 v3, v5, v3
	s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(VALU_DEP_1)
	v_cndmask_b32_e32 v5, v5, v3, vcc_lo
	s_or_b32 exec_lo, exec_lo, s15
	v_cmp_le_u32_e32 vcc_lo, s5, v5
	s_and_not1_b32 exec_lo, exec_lo, vcc_lo
	s_or_b32 s3, s3, vcc_lo
	s_cbranch_execnz .L0_2
.L0_3:
	s_or_b32 exec_lo, exec_lo, s3
	s_delay_alu instid0(SALU_CYCLE_1)
	s_or_b32 exec_lo, exec_lo, s2
	s_cbranch_execz .L0_5
	v_mad_i64_i32 v[0:1], null, v4, 4, s[0:1]
	global_store_b32 v[0:1], v6, off
	s_endpgm
.L0_5:
	s_endpgm
	.size state_machine, 304

	.rodata
	.p2align 6
	.amdhsa_kernel state_machine
		.amdhsa_group_segment_fixed_size 0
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
		.amdhsa_inst_pref_size 3
		.amdhsa_enable_private_segment 0
		.amdhsa_next_free_vgpr 7
		.amdhsa_next_free_sgpr 16
		.amdhsa_reserve_vcc 1
	.end_amdhsa_kernel

	.text
	.p2alignl 7, 0xbf9f0000
	.fill 96, 4, 0xbf9f0000
