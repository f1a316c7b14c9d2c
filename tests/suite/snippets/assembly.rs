//! Inline assembly. ` | ` separates its lines.

use super::{Case, N, anywhere, cdna, check_all, check_refusals, rdna};
use crate::harness::{self, Config, values_of};
use gpuc_frontend::interpreter::{Argument, Launch};

const CASES: &[Case] = &[
    Case {
        name: "capitals, a comment, and constants in registers",
        runs_on: anywhere,
        body: r#"%r = call i32 asm sideeffect "V_ADD3_U32 $0, $1, $2, $3;", "=v,v,v,v"(i32 %x, i32 1000, i32 %n)"#,
        expected: |it| it.x.wrapping_add(1000 + N),
    },
    Case {
        name: "immediates",
        runs_on: anywhere,
        body: r#"%a = call i32 asm "v_bfe_u32 $0, $1, $2, $3 + 1", "=v,v,I,n"(i32 %x, i32 4, i8 7)
            %r = call i32 asm "v_xor_b32 $0, ${2:n}, $1", "=v,v,i"(i32 %a, i32 1000)"#,
        expected: |it| it.x >> 4 & 255 ^ 1000u32.wrapping_neg(),
    },
    Case {
        name: "an output is written before the inputs are read",
        runs_on: anywhere,
        body: r#"%a = add i32 %x, 1
            %b = add i32 %y, 1
            %r = call i32 asm "v_not_b32 $0, $1 | v_and_b32 $0, $0, $2 | v_add3_u32 $0, $0, $1, $2", "=&v,v,v"(i32 %a, i32 %b)"#,
        expected: |it| (!(it.x + 1) & (it.y + 1)).wrapping_add(it.x + 1).wrapping_add(it.y + 1),
    },
    Case {
        name: "a tied input is another input too",
        runs_on: anywhere,
        body: r#"%a = add i32 %x, 1
            %r = call i32 asm "v_lshlrev_b32 $0, 3, $0 | v_xor_b32 $0, $0, $2", "=&v,0,v"(i32 %a, i32 %a)"#,
        expected: |it| (it.x + 1) << 3 ^ (it.x + 1),
    },
    Case {
        name: "a scalar and a vector output",
        runs_on: anywhere,
        body: r#"%both = call { MASK, i32 } asm "v_cmp_lt_u32 $0, $2, $3 | v_cndmask_b32 $1, $2, $3, $0", "=&s,=v,v,v"(i32 %x, i32 %y)
            %mask = extractvalue { MASK, i32 } %both, 0
            %most = extractvalue { MASK, i32 } %both, 1
            %less = call i1 @llvm.amdgcn.inverse.ballot.MASK(MASK %mask)
            %r = select i1 %less, i32 %most, i32 7"#,
        expected: |it| if it.x < it.y { it.y } else { 7 },
    },
    Case {
        name: "named registers that overlap",
        runs_on: anywhere,
        body: r#"%wide = call i64 asm "v_lshlrev_b64 v[2:3], s5, v[2:3] | v_xor_b32 v3, v3, $4", "={v[2:3]},{v2},{v3},{s5},v"(i32 %x, i32 %y, i32 %n, i32 %x)
            %high = lshr i64 %wide, 32
            %r = trunc i64 %high to i32"#,
        expected: |it| (it.y << N | it.x >> (32 - N)) ^ it.x,
    },
    Case {
        name: "empty code joins named registers",
        runs_on: anywhere,
        body: r#"%pair = insertelement <2 x i32> zeroinitializer, i32 %x, i32 1
            %r = call i32 asm "", "={v1},{v[0:1]}"(<2 x i32> %pair)"#,
        expected: |it| it.x,
    },
    Case {
        name: "temporaries, declared or not",
        runs_on: anywhere,
        body: r#"%r = call i32 asm "s_add_u32 s0, $2, 1 | v_mov_b32 v0, s0 | v_mov_b32 v4, v0 | v_mov_b32 v41, v4 | v_cmp_gt_u32 VCC, 0x80000000, $1
                v_cndmask_b32 $0, $1, v41, VCC", "=v,v,s,~{v0},~{s0},~{vcc}"(i32 %x, i32 %n)"#,
        expected: |it| if it.x >> 31 == 0 { N + 1 } else { it.x },
    },
    Case {
        name: "registers that the function cannot give",
        runs_on: anywhere,
        body: r#"%r = call i32 asm "s_mov_b32 s32, $2 | s_mov_b32 s101, s32 | v_xor_b32 v255, s101, $1", "={v255},v,s"(i32 %x, i32 %n)"#,
        expected: |it| it.x ^ N,
    },
    Case {
        name: "M0 as an input and an output",
        runs_on: anywhere,
        body: r#"%a = call i32 asm "s_lshl_b32 m0, m0, 2", "={m0},{m0}"(i32 %n)
            %r = xor i32 %a, %x"#,
        expected: |it| it.x ^ N << 2,
    },
    Case {
        name: "a loop, twice",
        runs_on: anywhere,
        body: r#"%a = call { i32, i32 } asm "again${:uid}: v_lshl_add_u32 $0, $0, 1, $0 | s_sub_u32 $1, $1, 1 | s_cmp_eq_u32 $1, 0 | s_cbranch_scc1 1f
                s_branch again${:uid} | 1:", "=v,=s,0,1"(i32 %x, i32 %n)
            %b = extractvalue { i32, i32 } %a, 0
            %c = call { i32, i32 } asm "1: v_lshl_add_u32 $0, $0, 1, $0 | s_sub_u32 $1, $1, 1 | s_cbranch_scc0 1b", "=v,=s,0,1"(i32 %b, i32 %n)
            %r = extractvalue { i32, i32 } %c, 0"#,
        expected: |it| it.x.wrapping_mul(3u32.pow(2 * N + 1)),
    },
    Case {
        name: "narrow and float operands",
        runs_on: anywhere,
        body: r#"%small = trunc i32 %x to i8
            %float = call float asm "v_cvt_f32_ubyte0 $0, $1", "=v,v"(i8 %small)
            %half = call half asm "v_cvt_f16_f32 $0, -$1", "=v,v"(float %float)
            %r = fptosi half %half to i32"#,
        expected: |it| (it.x & 255).wrapping_neg(),
    },
    Case {
        name: "hazards inside and round it",
        runs_on: anywhere,
        body: r#"%first = call i32 asm "v_not_b32 v1, $1 | v_readfirstlane_b32 $0, v1", "=s,v"(i32 %x)
            %a = call i32 asm "v_xor_b32 $0, $1, $2", "=v,s,v"(i32 %first, i32 %y)
            %r = call i32 asm "v_mov_b32 $0, $1 quad_perm:[0,1,2,3]", "=v,v"(i32 %a)"#,
        expected: |it| !it.wave.iter().flatten().next().unwrap() ^ it.y,
    },
    Case {
        name: "memory, with no wait written",
        runs_on: anywhere,
        body: r#"store i32 %x, ptr addrspace(1) %p
            %a = call i32 asm "global_load_dword $0, $1, off | v_not_b32 $0, $0 | global_store_dword $1, $0, off | global_load_dword $0, $1, off", "=v,v"(ptr addrspace(1) %p)
            %b = load i32, ptr addrspace(1) %p
            %r = add i32 %a, %b"#,
        expected: |it| (!it.x).wrapping_mul(2),
    },
    Case {
        name: "it writes lanes that wait",
        runs_on: anywhere,
        body: r#"%r = call i32 asm "s_or_saveexec_bBITS VCC, -1 | v_mov_b32 v2, 0 | v_mov_b32 v3, 0 | v_mov_b32 v9, 0 | v_mov_b32 v12, 0 | v_mov_b32 $0, 9
                s_not_bBITS VCC, VCC | s_xor_saveexec_bBITS VCC, VCC | v_xor_b32 $0, $0, $1", "=v,v"(i32 %x)"#,
        expected: |it| it.x ^ 9,
    },
    Case {
        name: "SDWA",
        runs_on: cdna,
        body: r#"%r = call i32 asm "v_mov_b32_sdwa $0, $2 dst_sel:BYTE_1 src0_sel:BYTE_3", "=v,0,v"(i32 %x, i32 %y)"#,
        expected: |it| it.x & !0xff00 | it.y >> 24 << 8,
    },
    Case {
        name: "accumulation registers",
        runs_on: cdna,
        body: r#"%bits = and i32 %x, 255
            %one = uitofp i32 %bits to float
            %lane = call i32 @llvm.amdgcn.workitem.id.x()
            %row = and i32 %lane, 3
            %c = insertelement <4 x float> zeroinitializer, float %one, i32 %row
            %d = call <4 x float> asm "v_mfma_f32_4x4x1f32 $0, $1, $2, $0", "=a,v,v,0"(float 2.0, float 3.0, <4 x float> %c)
            %sum = extractelement <4 x float> %d, i32 %row
            %whole = fptoui float %sum to i32
            %r = call i32 asm "v_accvgpr_mov_b32 a33, a2 | v_accvgpr_mov_b32 $0, a33", "=a,{a2}"(i32 %whole)"#,
        expected: |it| (it.x & 255) + 6,
    },
    Case {
        name: "a pair",
        runs_on: |target| rdna(target) && target.wave_size == 32,
        body: r#"%both = call { i32, i32 } asm "s_delay_alu instid0(VALU_DEP_1) | v_dual_mov_b32 $0, $2 :: v_dual_and_b32 $1, $2, $3", "=v,=v,v,v"(i32 %x, i32 %y)
            %a = extractvalue { i32, i32 } %both, 0
            %b = extractvalue { i32, i32 } %both, 1
            %r = xor i32 %a, %b"#,
        expected: |it| it.x & !it.y,
    },
];

#[test]
fn assembly_gives_the_right_values() {
    check_all(CASES);
}

/// Only this instruction has five uses. It reads all lanes, so it cannot be one of the cases above.
#[test]
fn a_scaled_mfma_gets_both_scales() {
    // Each factor is all ones in E4M3, and the scales are 2 and 4.
    let text = r#"define amdgpu_kernel void @k(ptr addrspace(1) %out) {
        %t = call i32 @llvm.amdgcn.workitem.id.x()
        %p = getelementptr float, ptr addrspace(1) %out, i32 %t
        %d = call <4 x float> asm "v_mfma_scale_f32_16x16x128_f8f6f4 $0, $1, $1, 0, $2, $3 op_sel_hi:[0,0,0]",
            "=&v,v,v,v"(<8 x i32> splat (i32 943208504), i32 128, i32 129)
        %r = extractelement <4 x float> %d, i32 0
        store float %r, ptr addrspace(1) %p
        ret void
    }"#;
    let kernel = harness::case(text, Launch::new([1; 3], [64, 1, 1], vec![Argument::Buffer(vec![0; 4 * 64])]));
    let config = Config::all().into_iter().find(|config| config.target.processor == "gfx950").unwrap();
    let buffers = harness::emulate(&kernel, &config.compile(&kernel.module).unwrap(), 1, 1 << 20).unwrap();
    assert_eq!(values_of(&buffers[0], f32::from_le_bytes), [128.0 * 2.0 * 4.0; 64]);
}

#[test]
fn what_cannot_be_kept_right_is_refused() {
    check_refusals(&[
        (
            r#"%r = call i32 asm "s_nop 0 | v_frob $0", "=v"()"#,
            "`v_frob` is not a known instruction of gfx942 (line 2 ",
        ),
        (r#"%r = call i32 asm "v_rcp_f64 $0, 1.0", "=v"()"#, "`$0` has 32 bits, but its place takes 64"),
        (r#"%r = call i32 asm "v_mov_b32 $0, $1", "=v"()"#, "`$1` in inline assembly stands for no operand"),
        (r#"%r = call i32 asm "v_mov_b32 $0, $1", "=v,v"()"#, "an operand for each input"),
        (r#"%r = call i32 asm "v_mov_b32 $0, $1", "=v,i"(i32 %n)"#, "must be a constant"),
        (r#"%r = call i32 asm "v_mov_b32 $0, $1", "=v,l"(i32 %n)"#, "the constraint `l`"),
        (r#"%r = call i32 asm "v_mov_b32 $0, $1", "=v,1"(i32 %n)"#, "tied to no output"),
        (r#"%r = call i32 asm "v_mov_b32 $0, 0", "=v,{v[1:2]}"(i64 1)"#, "names no registers"),
        (r#"%r = call i32 asm "v_mov_b32 $0, 0", "=v,{exec}"(i64 1)"#, "cannot be an operand"),
        (r#"%r = call i32 asm "v_mov_b32 $0, v5", "=v"()"#, "`v5` is read"),
        (r#"%r = call i32 asm "v_cndmask_b32 $0, 0, $1", "=v,v"(i32 %x)"#, "`vcc` is read"),
        (r#"%r = call i32 asm "s_cselect_b32 $0, 0, 1", "=s"()"#, "SCC is read"),
        (r#"%r = call i32 asm "ds_append $0", "=v"()"#, "`m0` is read"),
        (r#"%r = call i32 asm "v_mov_b32 $1, $0", "=v,v"(i32 %x)"#, "an input is written"),
        (r#"%r = call i32 asm "s_mov_b64 exec, -1", "=v"()"#, "exec is changed"),
        (r#"%r = call i32 asm "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 3", "=v"()"#, "the float mode is changed"),
        (r#"%r = call i32 asm "s_branch 1", "=v"()"#, "a branch needs a label"),
        (r#"%r = call i32 asm "s_setpc_b64 $1", "=v,s"(i64 0)"#, "a jump out of"),
        (r#"%r = call i32 asm "s_movrels_b32 $0, $1", "=s,s,{m0}"(i32 0, i32 %n)"#, "picked at run time"),
        (
            r#"%r = call i32 asm "s_nop 0", "=v,s,s,s"(<32 x i32> undef, <32 x i32> undef, <32 x i32> undef)"#,
            "more registers",
        ),
    ]);
}
