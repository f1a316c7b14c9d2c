//! Users' names stay text in objects and in assembly, and the two agree on data as well as on code.

use gpuc::{Compiler, Emit, Error, Options};
use gpuc_testing::Tool;
use object::{Object, ObjectSection, ObjectSymbol};

/// The names are written as LLVM IR quotes them. The variable holds its own address.
fn compile(kernel: &str, variable: &str, emit: Emit) -> Result<Vec<u8>, Error> {
    let text = format!(
        r#"@"{variable}" = addrspace(1) global {{ i8, ptr addrspace(1) }} {{ i8 7, ptr addrspace(1) @"{variable}" }}
        define amdgpu_kernel void @"{kernel}"(ptr addrspace(1) %"{kernel}") {{
            store ptr addrspace(1) @"{variable}", ptr addrspace(1) %"{kernel}"
            ret void
        }}"#
    );
    Compiler::new(Options::new().emit(emit)).compile_text(text).map(|output| output.bytes)
}

fn names_and_contents(bytes: &[u8]) -> (Vec<String>, [Vec<u8>; 4]) {
    let file = object::File::parse(bytes).unwrap();
    let mut names: Vec<_> = file.symbols().map(|symbol| symbol.name().unwrap().to_owned()).collect();
    names.sort();
    let contents = |name| file.section_by_name(name).unwrap().data().unwrap().to_vec();
    (names, [".text", ".rodata", ".data", ".note"].map(contents))
}

#[test]
fn names_that_look_like_syntax_survive_the_assembler() {
    let Some(assembler) = Tool::find("llvm-mc-22") else { return };
    let pairs = [("s0", "v1"), ("a b;c", r"x\22y\5C"), ("true", "123"), ("a@b", "é"), ("k: [1]", ".str")];
    for (kernel, variable) in pairs {
        let text = compile(kernel, variable, Emit::Assembly).unwrap();
        let theirs = assembler.run(&["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj"], &text).unwrap();
        let ours = compile(kernel, variable, Emit::Object).unwrap();
        assert_eq!(names_and_contents(&ours), names_and_contents(&theirs), "{kernel} and {variable}");
    }
}

#[test]
fn names_that_cannot_be_written_are_refused() {
    let refusals = [
        (r"a\0As_endpgm", "g", Emit::Object, "cannot be the name of a symbol"),
        ("k", "k.kd", Emit::Hsaco, "would name two symbols"),
        (".L0_1", "g", Emit::Assembly, "cannot take the name `.L0_1`"),
        (r"k\22", "g", Emit::Assembly, "cannot take the name `k\"`"),
        ("k", ".text", Emit::Assembly, "cannot take the name `.text`"),
    ];
    for (kernel, variable, emit, expected) in refusals {
        let message = compile(kernel, variable, emit).unwrap_err().message;
        assert!(message.contains(expected), "{message}");
    }
}
