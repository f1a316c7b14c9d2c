//! Guards the loop, the registers and the scratch memory of tiled matrix products.
//!
//! Each step of the product reads its tiles from LDS, and meanwhile loads the next step's from global memory.

use gpuc::{Compiler, Emit, Options};
use std::fmt::Write;

/// A matrix instruction: its intrinsic, the types of its factors and sum, and the arguments after those.
struct Unit(&'static str, &'static str, &'static str, &'static str);

const SMALL: Unit = Unit("mfma.f32.16x16x16f16", "<4 x half>", "<4 x float>", ", i32 0, i32 0, i32 0");
const LARGE: Unit = Unit("mfma.f32.32x32x8f16", "<4 x half>", "<16 x float>", ", i32 0, i32 0, i32 0");
const WMMA: Unit = Unit("wmma.f32.16x16x16.f16.v8f32.v16f16", "<16 x half>", "<8 x float>", "");

/// A wave's tile is `rows` by `columns` instructions, and a step is `depth` of them deep.
fn product(&Unit(intrinsic, factor, sum, rest): &Unit, [rows, columns, depth]: [usize; 3]) -> String {
    let tiles = || (0..rows).flat_map(move |row| (0..columns).map(move |column| (row, column)));
    let mut text = String::from(
        "@lds = external addrspace(3) global [0 x i8], align 32
         define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %steps) #0 {
         entry:
         %id = call i32 @llvm.amdgcn.workitem.id.x()
         %shared = getelementptr inbounds [32 x i8], ptr addrspace(3) @lds, i32 %id
         br label %loop
         loop:
         %step = phi i32 [0, %entry], [%next, %loop]\n",
    );
    let mut line = |line: std::fmt::Arguments| writeln!(text, "{line}").unwrap();
    for (row, column) in tiles() {
        let name = format!("%c{row}.{column}");
        line(format_args!("{name}.0 = phi {sum} [zeroinitializer, %entry], [{name}.{depth}, %loop]"));
    }
    line(format_args!("%next = add i32 %step, 256\n%index = add i32 %next, %id"));
    line(format_args!("%source = getelementptr <4 x i32>, ptr addrspace(1) %in, i32 %index"));
    line(format_args!("%fetched = load <4 x i32>, ptr addrspace(1) %source"));
    for (index, step) in (0..rows + columns).flat_map(|index| (0..depth).map(move |step| (index, step))) {
        let offset = 512 * (index * depth + step);
        line(format_args!("%p{index}.{step} = getelementptr inbounds i8, ptr addrspace(3) %shared, i32 {offset}"));
        line(format_args!("%f{index}.{step} = load {factor}, ptr addrspace(3) %p{index}.{step}"));
    }
    for ((row, column), step) in tiles().flat_map(|tile| (0..depth).map(move |step| (tile, step))) {
        let (name, next, right) = (format!("%c{row}.{column}"), step + 1, rows + column);
        let factors = format!("{factor} %f{row}.{step}, {factor} %f{right}.{step}");
        line(format_args!("{name}.{next} = call {sum} @llvm.amdgcn.{intrinsic}({factors}, {sum} {name}.{step}{rest})"));
    }
    line(format_args!("call void @llvm.amdgcn.s.barrier()\nstore <4 x i32> %fetched, ptr addrspace(3) %shared"));
    line(format_args!("%more = icmp ult i32 %next, %steps\nbr i1 %more, label %loop, label %done\ndone:"));
    line(format_args!("%own = getelementptr {sum}, ptr addrspace(1) %out, i32 %id"));
    for (index, (row, column)) in tiles().enumerate() {
        line(format_args!("%o{index} = getelementptr {sum}, ptr addrspace(1) %own, i32 {}", 256 * index));
        line(format_args!("%r{index} = fneg {sum} %c{row}.{column}.{depth}"));
        line(format_args!("store {sum} %r{index}, ptr addrspace(1) %o{index}"));
    }
    let fields = rest.replace(" 0", "");
    line(format_args!("ret void\n}}\ndeclare {sum} @llvm.amdgcn.{intrinsic}({factor}, {factor}, {sum}{fields})"));
    line(format_args!("declare i32 @llvm.amdgcn.workitem.id.x()\ndeclare void @llvm.amdgcn.s.barrier()"));
    text + r#"attributes #0 = { "amdgpu-flat-work-group-size"="1,256" }"#
}

/// The loop reads more indices than there are registers, and each is one step from the thread's id.
#[test]
fn indices_are_computed_again_rather_than_spilled() {
    let lines = |line: &dyn Fn(usize) -> String| (0..300).map(line).collect::<String>();
    let indices = lines(&|n| format!("%index{n} = xor %id, {}\n", 1000 + n));
    let steps = lines(&|n| format!("%sum{} = mul %sum{n}, %index{n}\n", n + 1));
    let text = format!(
        "gpuc 1\nkernel @k(%out: ptr(global)) threads(1, 64) {{\n%id = workitem.id.x\n{indices}jump loop(1)
         loop(%sum0: i32):\n{steps}%next = add %sum300, 1\n%more = icmp ne %next, 0\nstore volatile %out, %next
         branch %more, loop(%next), done\ndone:\nreturn\n}}"
    );
    let output = Compiler::new(Options::new().processor("gfx1100").verify(true)).compile_text(text).unwrap();
    assert_eq!(output.kernels[0].scratch_bytes, 0);
}

#[test]
fn tiled_products_keep_their_loops_tight() {
    // With the most vector registers, and the most instructions in the loop beside matrix instructions and hints.
    let cases = [
        ("gfx942", LARGE, [2, 2, 4], 96, 28),
        ("gfx942", SMALL, [6, 7, 2], 240, 30),
        ("gfx942", LARGE, [3, 5, 4], 376, 33),
        ("gfx942", SMALL, [9, 10, 2], 456, 43),
        ("gfx1100", WMMA, [2, 3, 4], 96, 70),
        ("gfx1100", WMMA, [4, 5, 3], 240, 85),
    ];
    let mut loose = Vec::new();
    for (processor, unit, shape, registers, most_others) in cases {
        let options = Options::new().processor(processor).emit(Emit::Assembly).verify(true);
        let output = Compiler::new(options).compile_text(product(&unit, shape)).unwrap();
        let (kernel, text) = (&output.kernels[0], String::from_utf8(output.bytes).unwrap());
        let from_label = text.lines().skip_while(|line| !line.starts_with(".L")).skip(1).map(str::trim);
        let body: Vec<_> = from_label.take_while(|line| !line.starts_with("s_cbranch")).collect();
        let count = |starts: &[&str]| body.iter().filter(|line| starts.iter().any(|it| line.starts_with(it))).count();
        let (products, case) = (count(&["v_mfma", "v_wmma"]), format!("{processor} {shape:?}"));
        let others = body.len() - products - count(&["s_delay_alu", "s_clause"]);
        let (moves, used) = (count(&["v_accvgpr", "v_mov_b64", "v_swap"]), kernel.vector_registers);
        let load = body.iter().position(|line| line.starts_with("global_load")).unwrap();
        println!(
            "{case}: {others} others, {moves} moves, {used} registers, {} of scratch, load at {load}",
            kernel.scratch_bytes
        );
        assert_eq!(products, shape.iter().product::<usize>(), "{case}");
        let is_tight = others <= most_others && moves == 0 && used <= registers && load < body.len() / 2;
        loose.extend((!is_tight || kernel.scratch_bytes > 0).then_some(case));
    }
    assert!(loose.is_empty(), "{loose:?}");
}
