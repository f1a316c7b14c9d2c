//! The masks and branches that each shape of control flow gets. The kernels are in `tests/masks/`.

use gpuc::{Compiler, Emit, Options};
use gpuc_testing::{Tool, project};

const PROCESSORS: [&str; 2] = ["gfx942", "gfx1100"];

fn compile(shape: &str, processor: &str, emit: Emit) -> String {
    let text = std::fs::read(project().join(format!("tests/masks/{shape}.ir"))).unwrap();
    let output = Compiler::new(Options::new().processor(processor).emit(emit).verify(true)).compile_text(text);
    String::from_utf8(output.unwrap().bytes).unwrap()
}

/// Labels and instructions, without comments.
fn code(assembly: &str) -> Vec<&str> {
    let lines = assembly.lines().map(|line| line.split(';').next().unwrap().trim());
    let body = lines.skip_while(|&line| line != "k:").skip(1).take_while(|line| !line.starts_with(".s"));
    body.filter(|line| !line.is_empty()).collect()
}

fn is_branch(line: &str) -> bool {
    line.starts_with("s_branch") || line.starts_with("s_cbranch")
}

/// The kernels do no scalar logic of their own, so all of it works on masks.
fn mask_instructions(assembly: &str) -> usize {
    let is_logic = |line: &str| ["s_and", "s_or", "s_xor", "v_cmpx"].iter().any(|start| line.starts_with(start));
    code(assembly).into_iter().filter(|line| !is_branch(line) && (line.contains("exec") || is_logic(line))).count()
}

#[test]
fn uniform_branches_never_touch_exec() {
    for processor in PROCESSORS {
        let assembly = compile("uniform", processor, Emit::Assembly);
        let code = code(&assembly);
        assert!(code.iter().filter(|line| line.starts_with("s_cbranch_scc")).count() >= 3, "{assembly}");
        assert!(!code.iter().any(|line| line.contains("exec")), "{assembly}");
    }
}

#[test]
fn the_usual_shapes_take_the_usual_mask_instructions() {
    for processor in PROCESSORS {
        for (shape, expected) in [("if", 2), ("if-else", 4), ("loop", 3)] {
            let assembly = compile(shape, processor, Emit::Assembly);
            assert_eq!(mask_instructions(&assembly), expected, "{assembly}");
        }
    }
}

#[test]
fn no_shape_takes_more_mask_instructions_than_llc_uses() {
    let Some(llc) = Tool::find("llc-22") else { return };
    for processor in PROCESSORS {
        for shape in ["if", "if-else", "loop"] {
            let input = compile(shape, processor, Emit::Llvm);
            let theirs = llc.run(&["-O2", &format!("-mcpu={processor}")], input.as_bytes()).unwrap();
            let (ours, theirs) = (compile(shape, processor, Emit::Assembly), String::from_utf8(theirs).unwrap());
            assert!(mask_instructions(&ours) <= mask_instructions(&theirs), "{ours}\n{theirs}");
        }
    }
}

#[test]
fn a_loop_of_one_block_has_one_branch_and_nothing_on_its_back_edge() {
    for processor in PROCESSORS {
        let assembly = compile("loop", processor, Emit::Assembly);
        let code = code(&assembly);
        let [branch] = code.iter().filter(|line| is_branch(line)).collect::<Vec<_>>()[..] else { panic!("{assembly}") };
        let label = format!("{}:", branch.strip_prefix("s_cbranch_execnz ").unwrap());
        let body: Vec<_> = code.iter().skip_while(|&&line| line != label).take_while(|&line| line != branch).collect();
        assert!(body.iter().any(|line| line.starts_with("v_lshrrev_b32")), "{assembly}");
        assert!(!body.iter().any(|line| line.contains("_mov_")), "{assembly}");
    }
}

#[test]
fn a_short_arm_with_no_effect_is_not_skipped() {
    for processor in PROCESSORS {
        let assembly = compile("short-arm", processor, Emit::Assembly);
        assert!(!code(&assembly).into_iter().any(is_branch), "{assembly}");
    }
}

#[test]
fn an_arm_that_loads_is_skipped() {
    for processor in PROCESSORS {
        let assembly = compile("if", processor, Emit::Assembly);
        assert!(code(&assembly).iter().any(|line| line.starts_with("s_cbranch_execz")), "{assembly}");
    }
}
