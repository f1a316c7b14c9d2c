//! What a module says of its symbols, its targets and its runtime reaches the object.

use gpuc::{Compiler, Emit, Options};
use gpuc_testing::Tool;
use object::{Object, ObjectSection, ObjectSymbol, SymbolFlags, SymbolKind};

const SYMBOLS: &str = r#"
    $shared = comdat any
    @weak = weak addrspace(1) global i32 1
    @once = linkonce_odr addrspace(1) global i32 2
    @unused = linkonce_odr addrspace(1) global i32 3
    @grouped = addrspace(1) global i32 4, comdat($shared)
    @hidden = weak hidden addrspace(1) global i32 5
    @own = internal addrspace(1) global i32 6, section "table"
    @zero = internal addrspace(1) global [9 x i64] zeroinitializer, section ".bss.mine"
    @other = weak_odr alias i32, ptr addrspace(1) @own
    @missing = extern_weak addrspace(1) global i32
    @llvm.compiler.used = appending global [1 x ptr] [ptr addrspacecast (ptr addrspace(1) @zero to ptr)], section "llvm.metadata"
    define linkonce_odr amdgpu_kernel void @shared(ptr addrspace(1) %out) section ".text.shared" comdat {
        store volatile ptr addrspace(1) @once, ptr addrspace(1) %out
        store volatile ptr addrspace(1) @missing, ptr addrspace(1) %out
        ret void
    }
    define internal amdgpu_kernel void @private() { ret void }
    define private amdgpu_kernel void @module.k() { ret void }
    @k = weak_odr alias void (), ptr @module.k
"#;

fn compile(text: &str, options: Options) -> Vec<u8> {
    Compiler::new(options).compile_text(text).unwrap_or_else(|error| panic!("{error}")).bytes
}

/// Name, binding, visibility and section.
fn symbols(bytes: &[u8]) -> Vec<String> {
    let file = object::File::parse(bytes).unwrap();
    let describe = |symbol: object::Symbol| {
        let SymbolFlags::Elf { st_other, .. } = symbol.flags() else { unreachable!() };
        let binding = if symbol.is_weak() {
            "weak"
        } else if symbol.is_global() {
            "global"
        } else {
            "local"
        };
        let section = symbol.section_index().map_or("-", |index| file.section_by_index(index).unwrap().name().unwrap());
        format!(
            "{} {binding} {} {section}",
            symbol.name().unwrap(),
            ["default", "", "hidden", "protected"][if symbol.is_local() { 0 } else { usize::from(st_other.0 & 3) }]
        )
    };
    let mut all: Vec<_> = file.symbols().filter(|symbol| symbol.kind() != SymbolKind::Section).map(describe).collect();
    all.sort();
    all
}

#[test]
fn symbols_have_their_linkage_and_section() {
    let expected = [
        "grouped weak protected .data",
        "hidden weak hidden .data",
        "k weak protected .text",
        "k.kd weak protected .rodata",
        "missing weak default -",
        "once weak protected .data",
        "other weak protected table",
        "own local default table",
        "private local default .text",
        "private.kd local default .rodata",
        "shared weak protected .text.shared",
        "shared.kd weak protected .rodata",
        "weak weak protected .data",
        "zero local default .bss.mine",
    ];
    for emit in [Emit::Ir, Emit::Llvm] {
        let text = String::from_utf8(compile(SYMBOLS, Options::new().emit(emit))).unwrap();
        assert_eq!(symbols(&compile(&text, Options::new())), expected, "{text}");
    }
    assert_eq!(symbols(&compile(SYMBOLS, Options::new())), expected);
    let Some(assembler) = Tool::find("llvm-mc-22") else { return };
    let text = compile(SYMBOLS, Options::new().emit(Emit::Assembly));
    let theirs = assembler.run(&["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj"], &text).unwrap();
    assert_eq!(symbols(&theirs), expected);
}

#[test]
fn two_copies_link() {
    let Some(linker) = Tool::find("ld.lld-22") else { return };
    let object = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&object, compile(SYMBOLS, Options::new())).unwrap();
    let path = object.path().to_str().unwrap();
    let linked = linker.run(&["-shared", path, path, "-o", "-"], &[]).unwrap();
    assert!(symbols(&linked).contains(&"shared weak protected .text".to_owned()));
}

#[test]
fn a_loadable_object_shows_the_host_only_what_is_not_hidden() {
    let bytes = compile(
        &SYMBOLS.replace("extern_weak addrspace(1) global i32", "addrspace(1) global i32 0"),
        Options::new().emit(Emit::Hsaco),
    );
    let file = object::File::parse(&*bytes).unwrap();
    let mut names: Vec<_> = file.dynamic_symbols().map(|symbol| symbol.name().unwrap()).collect();
    names.sort_unstable();
    assert_eq!(names, ["grouped", "k", "k.kd", "missing", "once", "other", "shared", "shared.kd", "weak"]);
}

fn metadata(text: &str, options: Options) -> serde_json::Value {
    let bytes = compile(text, options);
    let file = object::File::parse(&*bytes).unwrap();
    rmp_serde::from_slice(&file.section_by_name(".note").unwrap().data().unwrap()[20..]).unwrap()
}

fn value_kinds(text: &str) -> Vec<String> {
    let arguments = metadata(text, Options::new())["amdhsa.kernels"][0][".args"].take();
    arguments.as_array().unwrap().iter().map(|argument| argument[".value_kind"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn services_are_listed_only_where_the_runtime_can_give_them() {
    let text = |attributes: &str, formats: &str| {
        format!(
            "define amdgpu_kernel void @k(ptr addrspace(1) %out) {attributes} {{
                %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
                store ptr addrspace(4) %hidden, ptr addrspace(1) %out
                ret void
            }}
            {formats}"
        )
    };
    let printing = text(r#""amdgpu-no-hostcall-ptr""#, "!llvm.printf.fmts = !{!0}\n!0 = !{!\"1:1:4:%d\\5Cn\"}");
    let has = |text: &str| {
        ["printf_buffer", "hostcall_buffer", "heap_v1"]
            .map(|name| value_kinds(text).contains(&format!("hidden_{name}")))
    };
    assert_eq!(has(&text("", "")), [false, true, true]);
    assert_eq!(has(&text(r#""amdgpu-no-heap-ptr""#, "")), [false, true, false]);
    assert_eq!(has(&printing), [true, false, true]);
    assert_eq!(metadata(&printing, Options::new())["amdhsa.printf"][0], "1:1:4:%d\\n");
}

#[test]
fn handles_have_value_kinds_of_their_own() {
    let text = r#"define amdgpu_kernel void @k(ptr addrspace(4), ptr addrspace(4), ptr addrspace(1), ptr addrspace(1), ptr addrspace(1))
        !kernel_arg_base_type !{!"image2d_array_t", !"sampler_t", !"queue_t", !"int", !"image_t*"}
        !kernel_arg_type_qual !{!"", !"", !"", !"pipe", !""} { ret void }"#;
    assert_eq!(value_kinds(text), ["image", "sampler", "queue", "pipe", "global_buffer"]);
}

#[test]
fn each_kernel_has_its_own_target() {
    let kernels = |attributes: &[&str]| -> String {
        let kernel = |(index, own)| format!("define amdgpu_kernel void @k{index}() {own} {{ ret void }}\n");
        attributes.iter().enumerate().map(kernel).collect()
    };
    let wave64 = r#""target-cpu"="gfx1100" "target-features"="+wavefrontsize64""#;
    let text = kernels(&[wave64, r#""target-cpu"="gfx1100""#, wave64]);
    let sizes = |options| {
        let all = metadata(&text, options);
        [0, 1, 2].map(|index| all["amdhsa.kernels"][index][".wavefront_size"].as_u64().unwrap())
    };
    assert_eq!(sizes(Options::new()), [64, 32, 64]);
    assert_eq!(sizes(Options::new().processor("gfx1151")), [64, 32, 64]);
    assert_eq!(sizes(Options::new().attributes("+wavefrontsize32")), [32; 3]);
    let replaying = kernels(&["", r#""target-features"="+xnack""#]);
    assert_eq!(metadata(&replaying, Options::new())["amdhsa.target"], "amdgcn-amd-amdhsa--gfx942:xnack+");

    let refusals: [(&[&str], _); 5] = [
        (&[wave64, r#""target-cpu"="gfx942""#], "it is for gfx942, and the object for gfx1100"),
        (&[r#""target-features"="+xnack""#, r#""target-features"="-xnack""#], "differs from an earlier kernel's"),
        (&[r#""target-features"="+wavefrontsize32""#], "gfx942 does not support `wavefrontsize32`"),
        (&["", r#""target-features"="+tgsplit""#], "`+tgsplit` is not supported"),
        (&[r#""target-features"="+dpp,+warp-drive""#], "unknown attribute `warp-drive`"),
    ];
    for (attributes, expected) in refusals {
        let message = Compiler::default().compile_text(kernels(attributes)).unwrap_err().message;
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn calls_in_turn_share_their_stack_memory() {
    let calls: String = (0..20).map(|index| format!("%x{} = call i32 @pick(i32 %x{index})\n", index + 1)).collect();
    let text = format!(
        "define i32 @pick(i32 %i) {{
            %array = alloca [256 x i32], addrspace(5)
            %at = getelementptr i32, ptr addrspace(5) %array, i32 %i
            %x = load volatile i32, ptr addrspace(5) %at
            ret i32 %x
        }}
        define amdgpu_kernel void @k(i32 %x0) {{ {calls} ret void }}"
    );
    assert_eq!(Compiler::default().compile_text(text).unwrap().kernels[0].scratch_bytes, 1024);
}
