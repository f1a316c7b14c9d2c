//! Random edge edits on random kernels.

use fastrand::Rng;
use gpuc_cfg::edges::{self, Edge, EdgeEditor, EditError};
use gpuc_frontend::analysis::{edit_edges, graph};
use gpuc_frontend::ir::{Block, Function, Properties, Value};
use gpuc_generator::{Case, Profile, generate};
use gpuc_testing::Tool;

fn kernel_mut(case: &mut Case) -> &mut Function {
    let id = case.module.kernels().next().unwrap();
    &mut case.module.functions[id]
}

fn random_edge(editor: &dyn EdgeEditor, blocks: &[Block], rng: &mut Rng) -> Edge {
    let from = *rng.choice(blocks).unwrap();
    Edge { from, index: rng.usize(0..editor.outgoing_count(from).max(1)) }
}

/// Edits 30 kernels, and checks that each stays valid, for us and for LLVM.
fn check(edit: impl Fn(&mut Function, &mut Rng), mut compare: impl FnMut(&Case, &Case)) {
    let assembler = Tool::find("llvm-as-22");
    for seed in 0..30 {
        let before = generate(seed, [Profile::Small, Profile::Structured, Profile::Irreducible][seed as usize % 3], 64);
        let mut after = before.clone();
        edit(kernel_mut(&mut after), &mut Rng::with_seed(seed));
        gpuc_frontend::verify(&after.module).unwrap_or_else(|fault| panic!("seed {seed}: {fault}"));
        if let Some(assembler) = assembler {
            let text = gpuc_frontend::print_ll(&after.module);
            assembler
                .run(&["--disable-output"], text.as_bytes())
                .unwrap_or_else(|fault| panic!("seed {seed}: {fault}"));
        }
        compare(&before, &after);
    }
}

fn has_same_results(before: &Case, after: &Case) {
    before.interpret().unwrap().compare(&after.interpret().unwrap()).unwrap();
}

#[test]
fn splits_keep_the_results() {
    let split = |kernel: &mut Function, rng: &mut Rng| {
        let blocks: Vec<Block> = kernel.blocks().collect();
        edit_edges(kernel, |editor| {
            for _ in 0..5 {
                let edge = random_edge(editor, &blocks, rng);
                assert_eq!(edges::split_edge(editor, edge).is_ok(), editor.outgoing_count(edge.from) > 0);
            }
        });
        let snapshot = graph(kernel);
        edit_edges(kernel, |editor| edges::split_critical_edges(editor, &snapshot)).unwrap();
        assert_eq!(edges::critical_edges(&graph(kernel)).count(), 0);
    };
    check(split, has_same_results);
}

#[test]
fn clones_keep_the_results_of_threads_that_do_not_cooperate() {
    let clone = |kernel: &mut Function, rng: &mut Rng| {
        let (original, mut blocks) = (kernel.clone(), kernel.blocks().collect::<Vec<_>>());
        edit_edges(kernel, |editor| {
            for _ in 0..8 {
                let edge = random_edge(editor, &blocks, rng);
                match edges::clone_target(editor, edge) {
                    Ok(copy) => blocks.push(copy),
                    Err(EditError::NotClonable(found)) => {
                        assert_eq!(original.block_of(Value::from_u32(found.as_u32())), Some(editor.target(edge)));
                    }
                    Err(error) => assert_eq!(error, EditError::NoSuchEdge(edge)),
                }
            }
        });
    };
    let mut compared = 0;
    // A copy of a header changes the cycles, and so which threads meet at a convergent operation elsewhere.
    let compare = |before: &Case, after: &Case| {
        let kernel = before.kernel();
        if !kernel
            .blocks()
            .flat_map(|block| kernel.instructions(block))
            .any(|&value| kernel[value].is(Properties::CONVERGENT))
        {
            has_same_results(before, after);
            compared += 1;
        }
    };
    check(clone, compare);
    assert!(compared > 0, "every kernel has a convergent operation");
}

#[test]
fn removals_and_redirections_keep_the_kernel_valid() {
    let rewire = |kernel: &mut Function, rng: &mut Rng| {
        let blocks: Vec<Block> = kernel.blocks().collect();
        let types = |block| kernel.parameters(block).iter().map(|&value| kernel[value].ty).collect::<Vec<_>>();
        let signatures: Vec<_> = blocks.iter().map(|&block| types(block)).collect();
        let arguments: Vec<Vec<Value>> =
            signatures.iter().map(|types| types.iter().map(|&ty| kernel.undefined(ty)).collect()).collect();
        edit_edges(kernel, |editor| {
            for _ in 0..8 {
                let (edge, new) = (random_edge(editor, &blocks, rng), rng.usize(0..blocks.len()));
                if editor.outgoing_count(edge.from) == 0 {
                    continue;
                }
                let old = editor.target(edge);
                let fits = new > 0 && signatures[new] == signatures[old.as_u32() as usize];
                match rng.u32(0..6) {
                    0 => edges::remove_edge(editor, edge).unwrap(),
                    1 => assert!(edges::remove_all(editor, edge.from, old) > 0),
                    2 => assert_eq!(edges::redirect_all(editor, edge.from, old, blocks[new]).is_ok(), fits),
                    _ => assert_eq!(edges::redirect_edge(editor, edge, blocks[new], &arguments[new]).is_ok(), new > 0),
                }
            }
        });
    };
    check(rewire, |_, _| ());
}
