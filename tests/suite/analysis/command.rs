//! `gpuc analyze` in each format and at each level.

use serde_json::{Value, json};
use std::process::Command;

const LOOP: &str = "define amdgpu_kernel void @k(ptr addrspace(1) %out) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = load volatile i32, ptr addrspace(1) %out
  %done = icmp eq i32 %i, %tid
  br i1 %done, label %exit, label %loop
exit:
  ret void
}";

fn analyze(text: &str, arguments: &[&str]) -> String {
    let input = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&input, text).unwrap();
    let output =
        Command::new(env!("CARGO_BIN_EXE_gpuc")).arg("analyze").arg(input.path()).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn only_function(text: &str, level: &str) -> Value {
    let mut document: Value = serde_json::from_str(&analyze(text, &["--format", "json", "--level", level])).unwrap();
    assert_eq!(document["functions"].as_array().unwrap().len(), 1);
    document["functions"][0].take()
}

#[test]
fn json_describes_the_function_as_written() {
    let expected = json!({
        "name": "k", "blocks": ["entry", "loop", "exit"],
        "idom": {"entry": null, "loop": "entry", "exit": "loop"},
        "ipdom": {"entry": "loop", "loop": "exit", "exit": null},
        "cycles": [{"header": "loop", "entries": ["loop"], "blocks": ["loop"], "depth": 1}],
        "irreducible": false, "divergent_values": ["tid", "done"], "divergent_branches": ["loop"],
    });
    assert_eq!(only_function(LOOP, "ir"), expected);
}

#[test]
fn the_machine_ir_has_the_same_divergent_loop() {
    let function = only_function(LOOP, "mir");
    assert_eq!(function["divergent_branches"], json!([function["cycles"][0]["header"]]));
    let classes: Vec<_> =
        function["divergent_values"].as_array().unwrap().iter().map(|name| &name.as_str().unwrap()[..1]).collect();
    assert!(classes.contains(&"v") && classes.contains(&"m") && !classes.contains(&"s"), "{function}");
    assert_eq!(only_function(&LOOP.replace("workitem", "workgroup"), "mir")["divergent_branches"], json!([]));
}

#[test]
fn text_has_a_row_for_each_block() {
    let expected = "\
function k
  block  dominator  post-dominator
  entry  -          loop
  loop   entry      exit
  exit   loop       -
  cycle loop (depth 1, divergent exit)
    entries: loop
    blocks: loop
    exits: exit
  divergent values: tid, done
  divergent branches: loop
";
    assert_eq!(analyze(LOOP, &[]), expected);
}

#[test]
fn names_stay_text() {
    let text = LOOP.replace("loop", r#""a\22]\5CN&lt;\1B""#);
    assert_eq!(only_function(&text, "ir")["blocks"][1], "a\"]\\N&lt;\u{1b}");
    assert!(analyze(&text, &[]).contains(r#"cycle "a\"]\\N&lt;\u{1b}" "#));
    let dot = analyze(&text, &["--format", "dot"]);
    assert!(dot.contains("[label=\"a\\\"]\\\\N&amp;lt;\u{fffd}\\n"), "{dot}");
    assert_eq!((dot.matches(" -> ").count(), dot.matches('{').count(), dot.matches('}').count()), (3, 3, 3));
}
