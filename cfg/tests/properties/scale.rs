//! A million blocks on a small stack. Anything quadratic or recursive would not finish.

use crate::graphs::graph;
use crate::program::Program;
use cranelift_entity::EntityRef;
use gpuc_cfg::{Block, Cfg, CycleNest, Divergence, DominatorTree, PostDominatorTree, Uniformity, Value};

const BLOCKS: usize = 1_000_000;
const LAST: usize = BLOCKS - 1;

/// A chain in which each block may have a second, divergent, edge. Gives the depth of the deepest cycle.
fn analyse(mut second_target: impl FnMut(usize) -> Option<usize> + Send + 'static) -> u32 {
    let run = move || {
        let edges = (0..LAST)
            .flat_map(|from| [Some(from + 1), second_target(from)].into_iter().flatten().map(move |to| (from, to)));
        let graph = graph(BLOCKS, &edges.collect::<Vec<_>>());
        let (entry, last) = (graph.entry(), Block::new(LAST));
        assert!(DominatorTree::compute(&graph).dominates(entry, last));
        assert!(PostDominatorTree::compute(&graph).post_dominates(last, entry));
        let nest = CycleNest::compute(&graph);

        let mut program = Program::new();
        let (lane, result) = (program.add_step(entry, &[], Divergence::Source), program.add_parameter(last));
        for block in graph.blocks() {
            let arguments = |(edge, &to)| if to == last { vec![Value::new(edge)] } else { vec![] };
            program.blocks[block].arguments = graph.edge_targets(block).iter().enumerate().map(arguments).collect();
            program.blocks[block].condition = vec![lane];
        }
        let uniformity = Uniformity::compute(&graph, &program, &nest);
        assert_eq!(uniformity.is_divergent(result), graph.edge_sources(last).len() > 1);
        assert!(nest.cycles().all(|cycle| uniformity.has_divergent_exit(cycle)));
        nest.cycles().map(|cycle| nest.depth(cycle)).max().unwrap_or(0)
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(run).unwrap().join().unwrap()
}

#[test]
fn early_exits() {
    assert_eq!(analyse(|from| (from + 1 < LAST).then_some(LAST)), 0);
}

#[test]
fn nested_branches() {
    assert_eq!(analyse(|from| (from < BLOCKS / 2 - 1).then_some(LAST - from)), 0);
}

#[test]
fn loops_ten_thousand_deep_with_exits_from_all() {
    let second_target = |from| match from % 50 {
        49 if from >= BLOCKS / 2 => Some(BLOCKS - from),
        25 if from + 50 < BLOCKS => Some(LAST),
        _ => None,
    };
    assert_eq!(analyse(second_target), 9_999);
}

#[test]
fn random_irreducible_edges() {
    let mut rng = fastrand::Rng::with_seed(0);
    assert!(analyse(move |_| Some(rng.usize(1..LAST))) > 10_000);
}
