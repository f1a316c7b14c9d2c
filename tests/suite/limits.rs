//! An input just past each limit of `docs/support.md` is refused, with a message that gives the limit.

use gpuc::analyze::{Analysis, Format};
use gpuc::{Compiler, ErrorKind, limits};

#[track_caller]
fn check(text: impl AsRef<[u8]>, subject: &str, limit: impl ToString) {
    let Err(error) = Compiler::default().compile_text(text) else { panic!("the input is accepted") };
    assert_eq!(error.kind, ErrorKind::Input, "{error}");
    assert!(error.message.contains(subject) && error.message.contains(&limit.to_string()), "{error}");
}

fn ir(body: &str) -> String {
    format!("gpuc 1\nkernel @k(%p: ptr(global), %x: i32) {{\n{body}\nreturn\n}}\n")
}

fn ll(body: &str) -> String {
    format!("define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %x) {{\n{body}\nret void\n}}\n")
}

fn numbered(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

#[test]
fn text() {
    check(vec![b' '; limits::TEXT_BYTES + 1], "size of the input", limits::TEXT_BYTES);
    let group = format!("attributes #0 = {{ \"note\"=\"{}\" }}", "x".repeat(1 << 20));
    let uses = "#0 ".repeat(limits::REREAD_BYTES >> 20);
    check(format!("define amdgpu_kernel void @k() {uses} {{ ret void }}\n{group}"), "each use", limits::REREAD_BYTES);
}

#[test]
fn values() {
    check(ir(&"trap\n".repeat(limits::VALUES)), "number of instructions", limits::VALUES);
    check(ll(&"alloca i8\n".repeat(limits::VALUES / 2)), "number of instructions", limits::VALUES);
}

#[test]
fn operands() {
    let wide = limits::OPERANDS / 128;
    check(ir(&"freeze (i8192) -1\n".repeat(wide)), "number of operands", limits::OPERANDS);
    let splats = "freeze <16384 x i32> splat (i32 poison)\n".repeat(limits::OPERANDS / 16384 + 1);
    check(ll(&splats), "number of operands", limits::OPERANDS);
}

#[test]
fn blocks_and_edges() {
    check(ll(&"ret void\n".repeat(limits::BLOCKS)), "number of blocks", limits::BLOCKS);
    let switch = |block| format!("switch %x, a{}\nb{block}:\n", ",0:a".repeat(limits::EDGES / 3));
    check(ir(&numbered(3, switch)), "number of edges", limits::EDGES);
}

#[test]
fn blocks_of_nested_cycles() {
    let module = gpuc_generator::Shape::DeepNest.build(60_000).module;
    let (analysis, mut written) = (Analysis::of_module(&module), Vec::new());
    let error = analysis.write(Format::Json, &mut written).unwrap_err();
    assert!(error.to_string().contains(&limits::LISTED_BLOCKS.to_string()) && written.is_empty(), "{error}");
    analysis.write(Format::Dot, &mut written).unwrap();
}

#[test]
fn lists() {
    check(ir(&format!("compose 0{}", ",0".repeat(limits::LIST_ITEMS))), "this list", limits::LIST_ITEMS);
    check(ll(&format!("alloca {{i8{}}}", ",i8".repeat(limits::LIST_ITEMS))), "this list", limits::LIST_ITEMS);
}

#[test]
fn definitions() {
    let functions = numbered(limits::SYMBOLS, |index| format!("function @f{index}()\n"));
    check(ir("") + &functions, "functions and variables", limits::SYMBOLS);
    let functions = numbered(limits::SYMBOLS, |index| format!("declare void @f{index}()\n"));
    check(ll("") + &functions, "functions and variables", limits::SYMBOLS);
    let kernels = numbered(limits::COMPILED_KERNELS, |index| format!("kernel @k{index}() {{ return }}\n"));
    check(ir("") + &kernels, "number of kernels", limits::COMPILED_KERNELS);
    let tuples = numbered(limits::DEFINITIONS + 1, |index| format!("!{index}=!{{}}\n"));
    check(ll("") + &tuples, "metadata tuples", limits::DEFINITIONS);
}

#[test]
fn nesting() {
    let nested = |open: &str, inner: &str, close: &str| open.repeat(100_000) + inner + &close.repeat(100_000);
    for text in [
        ll(&format!("alloca {}", nested("[1 x ", "i8", "]"))),
        ll(&format!("freeze i32 {}", nested("add (i32 1, i32 ", "1", ")"))),
        format!("%t = type {{ %t }}\n{}", ll("alloca %t")),
        format!("gpuc 1\nlocal @g: {}", nested("{", "i8", "}")),
    ] {
        check(text, "nesting", limits::NESTING);
    }
}

#[test]
fn types() {
    let doubling = numbered(40, |level| format!("%t{} = type {{ %t{level}, %t{level} }}\n", level + 1));
    check(format!("%t0 = type i8\n{doubling}{}", ll("alloca %t40")), "this type's parts", limits::TYPE_PARTS);
    let large = numbered(2, |index| format!("alloca {{i{}{}}}\n", index + 1, ",i8".repeat(1 << 19)));
    check(ll(&large), "all types' parts", limits::TYPE_PARTS);
    check(ll("load [65536 x i8], ptr addrspace(1) %p"), "scalars in this value", limits::AGGREGATE_SCALARS);
    check(ll("freeze <16385 x i8> poison"), "a vector has", 16384);
    check(ir("%v: <16385 x i8> = load %p"), "a vector has", 16384);
    check(ll("freeze i8193 0"), "an integer has", 8192);
}

#[test]
fn variables() {
    let array = format!("[{} x i8]", limits::INITIALIZER_BYTES);
    let initialized = format!("@g = global {{ i8, {array} }} {{ i8 1, {array} undef }}");
    check(initialized, "initializers", limits::INITIALIZER_BYTES);
    let zeroed = format!("@g = global [{} x i8] zeroinitializer", limits::GLOBAL_BYTES + 1);
    check(zeroed, "size in bytes", limits::GLOBAL_BYTES);
}

#[test]
fn a_kernels_memory() {
    check(ir("store @g, %x") + "local @g: [65537 x i8]", "LDS", 65536);
    check(ir("%a = alloca 1000000\nstore volatile %a, %x"), "private memory", "the limit is");
    check(ll("alloca [5000000000 x i8]"), "`alloca`", u32::MAX);
    check("gpuc 1 kernel @k(%a: ptr(constant) byref([524289 x i8])) { return }", "arguments", 512 << 10);
    check("gpuc 1 kernel @k() workgroup_size(1025, 1, 1) { return }", "threads", 1024);
}

#[test]
fn growth_by_inlining() {
    let doubling = numbered(64, |level| {
        format!("function @f{}() alwaysinline {{\ncall @f{level}()\ncall @f{level}()\nreturn\n}}\n", level + 1)
    });
    check(ir("call @f64()") + &doubling + "function @f0() { return }", "inlining", limits::INLINED_VALUES);
}

#[test]
fn growth_by_splitting() {
    let sums = numbered(400, |index| format!("%v{} = add %v{index}, %v0\n", index + 1));
    check(ir(&format!("%v0: <16384 x i32> = load %p\n{sums}store %p, %v400")), "pieces", limits::PIECES);
    check(ir(&"memcpy %p, %p, 1024\n".repeat(16_000)), "pieces", limits::PIECES);
}

#[test]
fn growth_by_expansion() {
    let quotients = numbered(40, |index| format!("%v{} = udiv %v0, %v{index}\n", index + 1));
    check(ir(&format!("%v0: <8192 x i64> = load %p\n{quotients}store %p, %v40")), "expand to", limits::EXPANDED_VALUES);
}

#[test]
fn growth_of_all_functions() {
    let quotients = numbered(40, |index| format!("%v{} = udiv %v0, %v{index}\n", index + 1));
    let refused = |index| {
        format!(
            "function @f{index}(%p: ptr(global)) noinline {{\n%v0: <8192 x i64> = load %p\n{quotients}store %p, %v40\nreturn\n}}\n"
        )
    };
    // Were each compiled until it is refused, this would take an hour.
    let calls = numbered(2000, |index| format!("call @f{index}(%p)\n"));
    check(ir(&calls) + &numbered(2000, refused), "all functions expand to", limits::BUILT_VALUES);
}

#[test]
fn edges_to_compile() {
    let cases = numbered(limits::COMPILED_EDGES / 2, |case| format!(",{case}:b{case}"));
    let blocks = numbered(limits::COMPILED_EDGES / 2, |case| format!("b{case}: store %p, %x\njump end\n"));
    check(ir(&format!("switch %x, end{cases}\n{blocks}end:")), "edges to compile", limits::COMPILED_EDGES);
}

#[test]
fn machine_instructions_of_one_function() {
    let products = numbered(150, |index| format!("%v{} = mul %v{index}, %v{index}\n", index + 1));
    let body =
        format!("%id = workitem.id.x\n%q = offset %p, %id * 8\n%v0: <8192 x i64> = load %q\n{products}store %q, %v150");
    let error = Compiler::new(gpuc::Options::new().verify(false)).compile_text(ir(&body)).unwrap_err();
    assert!(error.message.contains("this function's machine instructions"), "{error}");
}

#[test]
fn machine_instructions() {
    let nops = "s_nop 0\\0A".repeat(10_000);
    let helper = format!("gpuc 1\nfunction @f() alwaysinline {{\nasm volatile \"{nops}\", \"\"()\nreturn\n}}\n");
    let kernels = numbered(limits::MACHINE_INSTRUCTIONS / 10_000, |index| {
        format!("kernel @k{index}() {{\ncall @f()\nreturn\n}}\n")
    });
    let error = Compiler::new(gpuc::Options::new().verify(false)).compile_text(helper + &kernels).unwrap_err();
    assert!(
        error.message.contains(&format!("instructions is over the limit of {}", limits::MACHINE_INSTRUCTIONS)),
        "{error}"
    );
}

#[test]
fn many_variables_in_many_loops_stay_in_memory() {
    const COUNT: usize = 1500;
    let allocas = numbered(COUNT, |index| format!("%a{index} = alloca 4\n"));
    let headers = numbered(COUNT, |index| format!("jump h{index}\nh{index}:\n"));
    let updates =
        numbered(COUNT, |index| format!("%v{index}: i32 = load %a{index}\nstore %p, %v{index}\nstore %a{index}, %x\n"));
    let latches = numbered(COUNT, |index| format!("branch %c, h{}, e{index}\ne{index}:\n", COUNT - 1 - index));
    let text = ir(&format!("{allocas}%c = icmp eq %x, 0\n{headers}{updates}{latches}"));
    assert_eq!(Compiler::default().compile_text(text).unwrap().kernels[0].scratch_bytes as usize, COUNT * 4);
}

#[test]
fn a_switch_of_a_million_blocks_is_read() {
    let cases = numbered(1_000_000, |case| format!(",{case}:b{case}"));
    let blocks = numbered(1_000_000, |case| format!("b{case}: jump end(-{case})\n"));
    let module = gpuc::read(ir(&format!("switch %x, end(0){cases}\n{blocks}end(%y: i32):"))).unwrap();
    assert_eq!(module.functions.values().next().unwrap().block_count(), 1_000_002);
}

#[test]
fn sections_of_a_code_object() {
    const HEADER_BYTES: usize = 64;
    let object = Compiler::default().compile_text(ir("")).unwrap().bytes;
    let (table, count) = (40..48, 60..62);
    let first = u64::from_le_bytes(object[table.clone()].try_into().unwrap()) as usize;
    let sections = usize::from(u16::from_le_bytes(object[count.clone()].try_into().unwrap()));
    let headers = &object[first..][..sections * HEADER_BYTES];
    for (copies, expected) in [(100, "hold more than the file"), (4096 / sections + 1, "more than 4096 sections")] {
        let mut repeated = [&object[..], &headers.repeat(copies)].concat();
        repeated[table.clone()].copy_from_slice(&(object.len() as u64).to_le_bytes());
        repeated[count.clone()].copy_from_slice(&((sections * copies) as u16).to_le_bytes());
        let Err(error) = gpuc_emulator::CodeObject::load(&repeated) else { panic!("the object is loaded") };
        assert!(error.to_string().contains(expected), "{error}");
    }
}
