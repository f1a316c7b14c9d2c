use std::fmt::Write;

use gpuc_isa_amdgpu::Opcode::*;
use gpuc_isa_amdgpu::Operand::{Sgpr as S, Vgpr as V};
use gpuc_isa_amdgpu::{Form, Modifiers, SdwaSelect};
use gpuc_testing::Tool;

use super::*;

const VCC: Operand = Operand::VCC;

fn compare() -> Item {
    op(VCmpEqU32, &[VCC], &[V(1), V(2)])
}

fn select() -> Item {
    op(VCndmaskB32, &[V(0)], &[V(1), V(2), VCC])
}

fn not(to: u8, from: u8) -> Item {
    op(VNotB32, &[V(to)], &[V(from)])
}

/// The mnemonics alone, with the immediates of nops and waits, and without delay hints.
#[track_caller]
fn check_order(target: &str, items: &[Item], expected: &str) {
    let text = text(&finished(target, items));
    let lines = text.split(" / ").filter(|line| !line.starts_with("s_delay_alu"));
    let short = |line: &str| match line.split_once(' ') {
        Some(("s_nop" | "s_waitcnt_depctr", immediate)) => format!("<{immediate}>"),
        _ => line.split([' ', '_']).nth(1).unwrap_or(line).to_string(),
    };
    assert_eq!(lines.map(short).collect::<Vec<_>>().join(" "), expected, "{text}");
}

#[test]
fn independent_instructions_take_the_place_of_nops() {
    check_order("gfx942", &[compare(), select()], "cmp <1> cndmask");
    check_order("gfx942", &[compare(), select(), not(3, 0), not(4, 5), not(6, 7)], "cmp not not cndmask not");
    check_order("gfx942", &[compare(), select(), not(1, 5), not(4, 0)], "cmp <1> cndmask not not");
    check_order("gfx942", &[not(4, 5), not(1, 1), not(6, 7), compare(), select()], "not cmp not not cndmask");
}

#[test]
fn a_new_mode_and_a_message_take_their_time() {
    let set = |field| Instruction::new(SSetregB32, &[], &[S(0)]).with_modifiers(Modifiers::NONE.with_immediate(field));
    let [overflow, whole] = [0x5c1, 0xf801].map(|field| Item::from(set(field)));
    check_order("gfx942", &[overflow, op(SGetregB32, &[S(1)], &[]), not(0, 1)], "setreg <1> getreg not");
    check_order("gfx942", &[overflow, not(0, 1)], "setreg not");
    check_order("gfx942", &[whole, not(0, 1)], "setreg <1> not");
    let message = [op(SMovB32, &[Operand::M0], &[S(0)]), Instruction::control(SSendmsg, 1).into()];
    check_order("gfx942", &message, "mov <0> sendmsg");
}

#[test]
fn the_shortest_path_decides() {
    let skip = [compare(), branch(SCbranchExecz, 0), not(4, 5), not(6, 7), label(0), select()];
    check_order("gfx942", &skip, "cmp cbranch not not L2: <0> cndmask");
    let cycle = [label(0), select(), compare(), branch(SCbranchExecnz, 0)];
    check_order("gfx942", &cycle, "L0: <0> cndmask cmp cbranch");
}

#[test]
fn a_run_of_loads_can_be_replayed() {
    let loads = [op(SLoadDword, &[S(4)], &[S(0)]), op(SLoadDwordx2, &[S(0)], &[S(0)])];
    check_order("gfx942", &loads, "load <0> load");
    check_order("gfx942:xnack-", &loads, "load load");
    let [dependent, independent] = [S(4), S(9)].map(|source| op(VMovB32, &[V(0)], &[source]));
    check_order("gfx942", &[loads[0], loads[1], dependent, not(2, 0)], "load <0> load waitcnt mov not");
    check_order("gfx942", &[loads[0], loads[1], dependent, independent], "load <0> load waitcnt mov mov");
    check_order("gfx942", &[loads[0], loads[1], dependent, not(2, 3)], "load not load waitcnt mov");
}

#[test]
fn a_branch_sees_vcc_written_in_halves() {
    let items = [op(SMovB32, &[VCC], &[S(0)]), branch(SCbranchVccz, 0), not(0, 1), label(0)];
    assert!(text(&finished("gfx942", &items)).contains("s_mov_b64 vcc, vcc / s_cbranch_vccz"));
}

#[test]
fn a_transcendental_result_is_waited_for_where_the_erratum_is() {
    let items = [op(VRcpF32, &[V(0)], &[V(1)]), branch(SCbranchExecz, 0), not(4, 5), label(0), not(2, 0)];
    check_order("gfx1100", &items, "rcp cbranch not L2: <0xf9f> not");
    check_order("gfx1150", &items, "rcp cbranch not L2: not");
    let far = |gap| [vec![items[0]], vec![not(4, 5); gap], vec![not(2, 0)]].concat();
    check_order("gfx1100", &far(5), "rcp not not not not not <0xf9f> not");
    check_order("gfx1100", &far(6), "rcp not not not not not not not");
}

#[test]
fn permutes_and_matrix_products_are_separated() {
    let permute = op(VPermlanex16B32, &[V(0)], &[V(1), S(0), S(1)]);
    check_order("gfx1100", &[op(VCmpxEqU32, &[], &[V(1), V(2)]), permute], "cmpx mov permlanex16");
    let product = |to, factor| op(VWmmaF3216x16x16F16, &[V(to)], &[V(factor), V(32), V(to)]);
    check_order("gfx1100", &[product(0, 8), product(16, 0), product(16, 8)], "wmma nop wmma wmma");
}

#[test]
fn wave64_forwards_neither_rewritten_masks_nor_results_across_exec() {
    let target = "gfx1100 +wavefrontsize64";
    check_order(target, &[select(), op(SMovB64, &[VCC], &[S(0)]), select()], "cndmask mov <0xff9e> cndmask");
    check_order(target, &[select(), compare(), select()], "cndmask cmp <0xff9d> cndmask");
    check_order(
        target,
        &[select(), compare(), op(SMovB64, &[VCC], &[S(0)]), select()],
        "cndmask cmp mov <0xff9c> cndmask",
    );
    let items = [not(0, 4), op(SMovB64, &[Operand::EXEC], &[S(0)]), not(1, 4), op(VOrB32, &[V(2)], &[V(0), V(1)])];
    check_order(target, &items, "not mov not <0xf9f> or");
    check_order("gfx1100", &items[..], "not mov not or");
}

/// Instructions of each kind that CDNA's hazards tell apart, on registers that overlap, with their lines of LLVM's MIR.
fn samples() -> Vec<(Instruction, String)> {
    let tuple = |first: u8, dwords: u8| {
        format!("${}", (first..first + dwords).map(|n| format!("vgpr{n}")).collect::<Vec<_>>().join("_"))
    };
    let new = Instruction::new;
    let dpp = Modifiers::NONE.with_dpp_control(1).with_row_mask(15).with_bank_mask(15);
    let word = Modifiers::NONE.with_dst_select(SdwaSelect::Word1);
    let mut samples = vec![
        (new(VNotB32, &[V(0)], &[V(0)]), "$vgpr0 = V_NOT_B32_e32 $vgpr0"),
        (new(VNotB32, &[V(0)], &[S(0)]), "$vgpr0 = V_NOT_B32_e32 $sgpr0"),
        (new(VNotB32, &[V(32)], &[V(0)]), "$vgpr32 = V_NOT_B32_e32 $vgpr0"),
        (new(VRcpF32, &[V(0)], &[V(0)]), "$vgpr0 = V_RCP_F32_e32 $vgpr0, implicit $mode"),
        (new(VCmpEqU32, &[S(0)], &[V(0), V(0)]), "$sgpr0_sgpr1 = V_CMP_EQ_U32_e64 $vgpr0, $vgpr0"),
        (new(VCmpEqU32, &[VCC], &[V(0), V(0)]), "V_CMP_EQ_U32_e32 $vgpr0, $vgpr0, implicit-def $vcc"),
        (new(VCmpxEqU32, &[VCC], &[V(0), V(0)]), "V_CMPX_EQ_U32_e32 $vgpr0, $vgpr0, implicit-def $vcc, implicit-def $exec"),
        (new(VCndmaskB32, &[V(0)], &[V(0), V(0), VCC]), "$vgpr0 = V_CNDMASK_B32_e32 $vgpr0, $vgpr0, implicit $vcc"),
        (new(VDivFmasF32, &[V(0)], &[V(0); 3]), "$vgpr0 = V_DIV_FMAS_F32_e64 0, $vgpr0, 0, $vgpr0, 0, $vgpr0, 0, 0, implicit $mode, implicit $vcc"),
        (new(VReadlaneB32, &[S(0)], &[V(0), S(1)]), "$sgpr0 = V_READLANE_B32 $vgpr0, $sgpr1"),
        (new(VReadfirstlaneB32, &[S(1)], &[V(0)]), "$sgpr1 = V_READFIRSTLANE_B32 $vgpr0"),
        (new(VWritelaneB32, &[V(0)], &[S(0), constant(1)]), "$vgpr0 = V_WRITELANE_B32 $sgpr0, 1, $vgpr0"),
        (new(VMovB32, &[V(0)], &[V(32)]).with_form(Form::Dpp).with_modifiers(dpp), "$vgpr0 = V_MOV_B32_dpp $vgpr0, $vgpr32, 1, 15, 15, 0"),
        (new(VMovB32, &[V(0)], &[V(32)]).with_form(Form::Sdwa).with_modifiers(word), "$vgpr0 = V_MOV_B32_sdwa 0, $vgpr32, 0, 5, 0, 0"),
        (new(VPkAddF16, &[V(0)], &[V(0); 2]).with_modifiers(Modifiers::NONE.with_op_sel_hi(3)), "$vgpr0 = V_PK_ADD_F16 8, $vgpr0, 8, $vgpr0, 0, 0, 0, 0, 0, implicit $mode"),
        (new(VDot4I32I8, &[V(0)], &[V(32), V(32), V(0)]), "$vgpr0 = V_DOT4_I32_I8 8, $vgpr32, 8, $vgpr32, 8, $vgpr0, 0, 0, 0"),
        (new(VFmaF64, &[V(64)], &[V(66); 3]), "$vgpr64_vgpr65 = V_FMA_F64_e64 0, $vgpr66_vgpr67, 0, $vgpr66_vgpr67, 0, $vgpr66_vgpr67, 0, 0, implicit $mode"),
        (new(GlobalStoreDwordx4, &[], &[V(70), S(0), V(0)]), "GLOBAL_STORE_DWORDX4_SADDR $vgpr70, $vgpr0_vgpr1_vgpr2_vgpr3, $sgpr0_sgpr1, 0, 0"),
        (new(DsWriteB32, &[], &[V(70), V(0)]), "DS_WRITE_B32_gfx9 $vgpr70, $vgpr0, 0, 0"),
    ]
    .into_iter()
    .map(|(instruction, line)| (instruction, line.to_string()))
    .collect::<Vec<_>>();
    let products = [
        (VMfmaF324x4x416bF16, "F32_4X4X4F16"),
        (VMfmaF3216x16x16F16, "F32_16X16X16F16"),
        (VMfmaF3232x32x8F16, "F32_32X32X8F16"),
        (VMfmaF3232x32x42bF16, "F32_32X32X4F16"),
        (VMfmaI3216x16x32I8, "I32_16X16X32I8"),
        (VMfmaF3232x32x4Xf32, "F32_32X32X4XF32"),
        (VMfmaF324x4x116bF32, "F32_4X4X1F32"),
        (VMfmaF3216x16x4F32, "F32_16X16X4F32"),
        (VMfmaF3232x32x2F32, "F32_32X32X2F32"),
        (VMfmaF644x4x44bF64, "F64_4X4X4F64"),
        (VMfmaF6416x16x4F64, "F64_16X16X4F64"),
    ];
    for (opcode, name) in products {
        for [result, factor, addend] in [[0, 80, 0], [32, 0, 32], [32, 80, 0]] {
            let instruction = new(opcode, &[V(result)], &[V(factor), V(factor), V(addend)]);
            let [narrow, wide] = [0, 2].map(|index| instruction.use_dwords(index, gpuc_isa_amdgpu::WaveSize::Wave64));
            let (result, factor, addend) = (tuple(result, wide), tuple(factor, narrow), tuple(addend, wide));
            samples.push((
                instruction,
                format!("{result} = V_MFMA_{name}_vgprcd_e64 {factor}, {factor}, {addend}, 0, 0, 0, implicit $mode"),
            ));
        }
    }
    for (opcode, name, formats, width) in
        [(VMfmaScaleF3216x16x128F8f6f4, "f8_f8", 0, 8), (VMfmaScaleF3216x16x128F6f4, "f4_f4", 4, 4)]
    {
        for [result, scale] in [[0, 90], [32, 0]] {
            let instruction = new(opcode, &[V(result)], &[V(80), V(80), V(result), V(scale), V(scale)]);
            let (result, factor) = (tuple(result, 4), tuple(80, width));
            let operands =
                format!("{factor}, {factor}, {result}, {formats}, {formats}, $vgpr{scale}, $vgpr{scale}, 0, 0");
            samples.push((
                instruction.with_modifiers(Modifiers::NONE.with_cbsz(formats).with_blgp(formats)),
                format!("{result} = V_MFMA_SCALE_F32_16X16X128_F8F6F4_{name}_vgprcd_e64 {operands}, implicit $mode"),
            ));
        }
    }
    samples
}

#[test]
fn cdna_gets_the_wait_states_that_llc_gives() {
    let Some(llc) = Tool::find("llc-22") else { return };
    ["gfx90a", "gfx942", "gfx950"].into_iter().for_each(|processor| compare_wait_states(llc, processor));
}

fn compare_wait_states(llc: Tool, processor: &str) {
    let mut samples = samples();
    samples.retain(|sample| sample.0.opcode.exists_on(Target::parse(processor).unwrap().processor));
    let pairs = || samples.iter().flat_map(|first| samples.iter().map(move |second| [first, second]));
    let mut mir = String::from("name: pairs\nbody: |\n  bb.0:\n");
    for [(_, first), (_, second)] in pairs() {
        let gap = "S_SLEEP 0\n    S_NOP 7\n    S_NOP 7\n    S_NOP 7\n    S_BARRIER";
        writeln!(mir, "    {first}, implicit $exec\n    {second}, implicit $exec\n    {gap}").unwrap();
    }
    let arguments =
        ["-mtriple=amdgcn", &format!("-mcpu={processor}"), "-run-pass=post-RA-hazard-rec", "-x", "mir", "-o", "-"];
    let output = String::from_utf8(llc.run(&arguments, mir.as_bytes()).unwrap()).unwrap();
    assert_eq!(output.matches("S_BARRIER").count(), pairs().count());

    let mut differences = String::new();
    for ([first, second], padded) in pairs().zip(output.split("S_BARRIER")) {
        let nops =
            padded.split("S_SLEEP").next().unwrap().lines().filter_map(|line| line.trim().strip_prefix("S_NOP "));
        let theirs: u16 = nops.map(|count| count.parse::<u16>().unwrap() + 1).sum();
        let code = finished(processor, &[first.0.into(), second.0.into()]);
        let ours: u16 =
            code.instructions().filter(|nop| nop.opcode == SNop).map(|nop| nop.modifiers.immediate() + 1).sum();
        // llc lets an MFMA read a dot product at once, and forwards an addend between any two MFMAs.
        let is_mixed = first.0.opcode != second.0.opcode && first.0.defs[0] == second.0.uses[2];
        let is_double = first.0.opcode.has(gpuc_isa_amdgpu::Properties::DOUBLE_MATRIX);
        let agrees = match (first.1.contains("MFMA"), second.1.contains("MFMA")) {
            // gpuc waits there whatever came before the MFMA.
            (true, false) if is_double && processor == "gfx90a" && theirs == 0 => ours <= 1,
            // llc lets the result be overwritten as soon as on gfx942, and the guide does not.
            (true, false) if is_double && processor == "gfx950" && theirs == 11 => ours == 19,
            (false, true) if first.0.opcode == VDot4I32I8 => ours == 3,
            (true, true) if is_mixed => ours >= theirs,
            _ => ours == theirs,
        };
        if !agrees {
            writeln!(differences, "ours {ours}, theirs {theirs}: {}", text(&code)).unwrap();
        }
    }
    assert!(differences.is_empty(), "{processor}:\n{differences}");
}
