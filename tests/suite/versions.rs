//! The versions of the code object.

use gpuc::{Compiler, Emit, Options};
use gpuc_testing::Tool;

/// The names and offsets of the hidden arguments in assembly, which has them as YAML or as JSON.
fn hidden_arguments(assembly: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(assembly).replace(['"', ',', '-'], "").replace("!str", "");
    let values = |key| text.lines().filter_map(move |line| Some(line.trim().strip_prefix(key)?.trim()));
    let arguments = values(".value_kind:").zip(values(".offset:")).filter(|(kind, _)| kind.starts_with("hidden"));
    arguments
        .map(|(kind, offset)| format!("{kind} {offset}"))
        .chain(values(".kernarg_segment_size:").map(Into::into))
        .collect()
}

#[test]
fn version_4_has_the_hidden_arguments_of_llc() {
    let Some(llc) = Tool::find("llc-22") else { return };
    for formats in ["", "!llvm.printf.fmts = !{!1}\n!1 = !{!\"1:0:text\"}"] {
        let text = format!(
            r#"define amdgpu_kernel void @k(ptr addrspace(1) %out, i8 %odd) {{
              %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
              store ptr addrspace(4) %hidden, ptr addrspace(1) %out
              ret void
            }}
            !llvm.module.flags = !{{!0}}
            !0 = !{{i32 1, !"amdhsa_code_object_version", i32 400}}
            {formats}"#
        );
        let compile = |emit| Compiler::new(Options::new().emit(emit)).compile_text(&text).unwrap().bytes;
        let run = |kind| llc.run(&["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx942", kind], text.as_bytes()).unwrap();
        let expected = hidden_arguments(&run("-filetype=asm"));
        assert_eq!((expected.len(), hidden_arguments(&compile(Emit::Assembly))), (8, expected));
        // The identification in the ELF header ends with the version.
        assert_eq!(compile(Emit::Object)[..9], run("-filetype=obj")[..9]);
    }
}
