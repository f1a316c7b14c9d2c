//! The estimate of cycles and stalls.

use gpuc_testing::Tool;

use crate::assemble::*;

/// What `body` adds to the cycles and to the stalls of an empty kernel.
fn cost(k: &Kernel, body: &[Instruction]) -> [u64; 2] {
    let [with, without] = [body, &[]].map(|body| k.run(body).unwrap().statistics);
    [with.cycles() - without.cycles(), with.stall_cycles() - without.stall_cycles()]
}

fn unary(opcode: gpuc_isa_amdgpu::Opcode, to: u8, from: u8) -> Instruction {
    op(opcode, &[v(to)], &[v(from)]).with_form(Form::E32)
}

fn product(accumulator: u8) -> Instruction {
    op(VMfmaF3216x16x16F16, &[v(accumulator)], &[v(0), v(0), v(accumulator)])
}

#[test]
fn work_between_a_load_and_its_wait_hides_the_stall() {
    let k = gfx942();
    let (work, wait) = (mov(v(3), 1), k.wait_for_all());
    assert_eq!(cost(&k, &[load(v(2)), wait, work]), [412, 400]);
    assert_eq!(cost(&k, &[load(v(2)), work, wait]), [408, 396]);
}

#[test]
fn waves_on_one_simd_hide_each_other_s_latency() {
    let (alone, chain) = (gfx1100("+cumode"), [unary(VNotB32, 2, 1), unary(VNotB32, 1, 2)].repeat(10));
    assert_eq!(cost(&alone, &chain), [96, 76]);
    assert_eq!(cost(&alone, &[unary(VNotB32, 2, 1); 20]), [20, 0]);
    let [cycles, stalls] = cost(&alone.with_waves(8), &chain);
    // Four waves on each of two SIMDs leave about one cycle in five idle.
    assert!((96..=104).contains(&cycles) && (28..=44).contains(&stalls), "{cycles} {stalls}");
}

#[test]
fn arithmetic_runs_in_the_shadow_of_a_matrix_instruction() {
    let (k, work) = (gfx942(), unary(VNotB32, 2, 1));
    let shadowed = [product(8), work, work, work, product(12), work, work, work].repeat(4);
    let apart = [&[product(8), product(12)].repeat(4)[..], &[work; 24]].concat();
    assert_eq!([cost(&k, &shadowed), cost(&k, &apart)], [[128, 0], [212, 0]]);
}

#[test]
fn a_bank_conflict_delays_the_result() {
    let k = Kernel { threads: 8, ..gfx942() };
    let read =
        |shift| [op(VLshlrevB32, &[v(2)], &[int(shift), v(0)]), op(DsReadB32, &[v(3)], &[v(2)]), k.wait_for_all()];
    assert_eq!(cost(&k, &read(7))[0] - cost(&k, &read(2))[0], 6);
}

#[test]
fn the_estimate_does_not_depend_on_the_turns_of_the_waves() {
    let k = gfx942().with_waves(4);
    let body = [load(v(2)), control(SBarrier, 0), k.wait_for_all(), unary(VNotB32, 3, 2), control(SBarrier, 0)];
    (1..8).for_each(|seed| assert_eq!(cost(&Kernel { seed, ..k.clone() }, &body), cost(&k, &body)));
}

/// llvm-mca counts four cycles as one. It knows no rate of transcendentals, and has a faster memory.
#[test]
fn loops_of_arithmetic_take_as_long_as_llvm_mca_says() {
    const ROUNDS: usize = 50;
    let (k, work) = (gfx942(), unary(VNotB32, 2, 1));
    let wide = op(VMfmaF3232x32x8F16, &[v(16)], &[v(0), v(0), v(16)]);
    let loops: [&[Instruction]; 6] = [
        &[work, unary(VNotB32, 1, 2), mov(s(8), 1)],
        &[unary(VCvtF32U32, 2, 1), unary(VCvtU32F32, 1, 2)],
        &[product(8), product(12)],
        &[product(8), work, work, product(12), work, work, work, work, work, work],
        &[wide, work, work],
        &[wide, product(8), work, work, work, work, work, work, work, work],
    ];
    for body in loops {
        let Some(mca) = Tool::find("llvm-mca-22") else { return };
        let text: String = body.iter().map(|it| format!("{}\n", it.display(&k.target))).collect();
        let arguments = ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx942", &format!("-iterations={ROUNDS}")];
        let report = String::from_utf8(mca.run(&arguments, text.as_bytes()).unwrap()).unwrap();
        let theirs = report.lines().find_map(|line| line.strip_prefix("Total Cycles:")).unwrap().trim();
        let ratio = cost(&k, &body.repeat(ROUNDS))[0] as f64 / (4.0 * theirs.parse::<f64>().unwrap());
        assert!((0.9..1.1).contains(&ratio), "{ratio}:\n{text}");
    }
}
