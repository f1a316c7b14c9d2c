//! Dominators, post-dominators, frontiers and control dependence against what is reachable without each block.

use crate::graphs::{Blocks, EdgesToEntry, edges, for_random_graphs, graph, reach, reachable, set};
use crate::program::Program;
use cranelift_entity::EntityRef;
use gpuc_cfg::{
    Block, Cfg, ControlDependence, Definitions, DominatorTree, IteratedFrontiers, PostDominatorTree, Reversed,
    reverse_post_order,
};

/// For each block, those that `roots` reach, but not without it.
fn dominated(cfg: &dyn Cfg, roots: &[Block]) -> Vec<Blocks> {
    let all = reach(cfg, roots, |_| true);
    cfg.blocks().map(|removed| &all - &reach(cfg, roots, |block| block != removed)).collect()
}

/// The lowest of the blocks that dominate all of `below`, other than `except`.
fn lowest_dominator(dominated: &[Blocks], below: &[Block], except: Option<Block>) -> Option<Block> {
    let dominates_all = |above: &Block| below.iter().all(|block| dominated[above.index()].contains(block));
    let candidates = (0..dominated.len()).map(Block::new).filter(dominates_all).filter(|&above| Some(above) != except);
    candidates.min_by_key(|above| dominated[above.index()].len())
}

fn frontier(cfg: &dyn Cfg, dominated: &[Blocks], block: Block) -> Blocks {
    let below = &dominated[block.index()];
    below
        .iter()
        .flat_map(|&from| cfg.edge_targets(from))
        .copied()
        .filter(|to| *to == block || !below.contains(to))
        .collect()
}

fn check_frontiers(cfg: &dyn Cfg, dominated: &[Blocks], mut frontiers: IteratedFrontiers, rng: &mut fastrand::Rng) {
    for block in cfg.blocks() {
        assert_eq!(set(frontiers.frontier(block)), frontier(cfg, dominated, block));
        let definitions: Blocks = cfg.blocks().filter(|_| rng.u32(0..4) == 0).collect();
        let mut expected = Blocks::new();
        for _ in cfg.blocks() {
            expected = (&definitions | &expected).iter().flat_map(|&from| frontier(cfg, dominated, from)).collect();
        }
        assert_eq!(set(frontiers.compute(definitions.clone()).to_vec()), expected);

        let mut live = reach(&Reversed::new(cfg, block), cfg.edge_sources(block), |from| !definitions.contains(&from));
        live.insert(block);
        let pruned = frontiers.compute_pruned(definitions, |join| live.contains(&join));
        assert_eq!(set(pruned.to_vec()), &expected & &live);
    }
}

#[test]
fn dominators_and_frontiers_meet_their_definitions() {
    for_random_graphs(1500, EdgesToEntry::Allowed, |graph, rng| {
        let (tree, dominated) = (DominatorTree::compute(graph), dominated(graph, &[graph.entry()]));
        assert_eq!(set(tree.preorder().to_vec()), reachable(graph));
        assert_eq!(set(reverse_post_order(graph)), reachable(graph));
        for a in graph.blocks() {
            assert_eq!(tree.immediate_dominator(a), lowest_dominator(&dominated, &[a], Some(a)));
            assert_eq!(set(tree.subtree(a).to_vec()), dominated[a.index()]);
            assert_eq!(set(tree.children(a)), set(graph.blocks().filter(|&b| tree.immediate_dominator(b) == Some(a))));
            assert_eq!(tree.depth(a) as usize, graph.blocks().filter(|&b| tree.strictly_dominates(b, a)).count());
            for b in graph.blocks() {
                assert_eq!(tree.dominates(a, b), dominated[a.index()].contains(&b));
                assert_eq!(tree.nearest_common_dominator(a, b), lowest_dominator(&dominated, &[a, b], None));
            }
        }
        check_frontiers(graph, &dominated, IteratedFrontiers::new(graph, &tree), rng);
    });
}

fn check_post_dominators(cfg: &dyn Cfg, tree: &PostDominatorTree, rng: &mut fastrand::Rng) {
    let reversed = Reversed::new(cfg, cfg.entry());
    let dominated = dominated(&reversed, tree.exits());
    assert_eq!(set(tree.preorder().to_vec()), reach(&reversed, tree.exits(), |_| true));
    for a in cfg.blocks() {
        assert_eq!(tree.immediate_post_dominator(a), lowest_dominator(&dominated, &[a], Some(a)));
        assert!(tree.children(a).all(|child| tree.immediate_post_dominator(child) == Some(a)));
        let ahead = reach(cfg, &[a], |_| true);
        for b in cfg.blocks() {
            assert_eq!(tree.post_dominates(b, a), dominated[b.index()].contains(&a));
            assert!(!tree.post_dominates(b, a) || ahead.contains(&b));
            assert_eq!(tree.nearest_common_post_dominator(a, b), lowest_dominator(&dominated, &[a, b], None));
        }
    }
    check_frontiers(&reversed, &dominated, tree.frontiers(), rng);

    let dependence = ControlDependence::new(tree);
    let depends =
        |block, (from, to)| tree.post_dominates(block, to) && (block == from || !tree.post_dominates(block, from));
    for edge in edges(cfg) {
        assert_eq!(set(dependence.dependents(edge.0, edge.1)), set(cfg.blocks().filter(|&block| depends(block, edge))));
    }
    for block in cfg.blocks() {
        let expected: Blocks = edges(cfg).into_iter().filter(|&edge| depends(block, edge)).map(|edge| edge.0).collect();
        assert_eq!(set(dependence.controllers(block)), expected);
        let is_controlled = |&other: &Block| tree.frontiers().compute([other]).contains(&block);
        assert_eq!(set(dependence.controlled_by([block]).iter()), set(cfg.blocks().filter(is_controlled)));
    }
}

#[test]
fn post_dominators_hold_every_block() {
    for_random_graphs(1000, EdgesToEntry::Allowed, |graph, rng| {
        let tree = PostDominatorTree::compute(graph);
        let is_exit = |&block: &Block| {
            let leads_back = |&ahead: &Block| ahead <= block && reach(graph, &[ahead], |_| true).contains(&block);
            reach(graph, &[block], |_| true).iter().all(leads_back)
        };
        assert_eq!(tree.exits(), graph.blocks().filter(is_exit).collect::<Vec<_>>());
        assert!(graph.blocks().all(|block| tree.contains(block)));
        check_post_dominators(graph, &tree, rng);
    });
}

#[test]
fn precise_post_dominators_meet_their_definition() {
    for_random_graphs(500, EdgesToEntry::Allowed, |graph, rng| {
        let returns: Vec<_> =
            graph.blocks().filter(|&block| graph.edge_targets(block).is_empty() && rng.bool()).collect();
        check_post_dominators(graph, &PostDominatorTree::compute_precise(graph, &returns), rng);
    });
}

#[test]
fn only_the_precise_tree_looks_past_an_endless_loop() {
    let graph = graph(3, &[(0, 1), (1, 1), (0, 2)]);
    let (entry, end) = (Block::new(0), Block::new(2));
    assert_eq!(PostDominatorTree::compute(&graph).immediate_post_dominator(entry), None);
    assert_eq!(PostDominatorTree::compute_precise(&graph, &[end]).immediate_post_dominator(entry), Some(end));
}

#[test]
fn values_dominate_what_comes_after_them() {
    for_random_graphs(200, EdgesToEntry::Allowed, |graph, rng| {
        let program = Program::random(graph, rng);
        let (tree, definitions) = (DominatorTree::compute(graph), Definitions::compute(graph, &program));
        let dominated = dominated(graph, &[graph.entry()]);
        let homes = program.homes();
        for (&value, &home) in &homes {
            assert_eq!(definitions.block_of(value), Some(home));
            for (user, block) in
                graph.blocks().flat_map(|block| program[block].steps.iter().map(move |step| (step, block)))
            {
                // A block's values are numbered in order, its parameters first.
                let expected = dominated[home.index()].contains(&block) && (home != block || value < user.result);
                assert_eq!(definitions.value_dominates(&tree, value, user.instruction()), expected);
                if let Some(first) = program[home].steps.iter().find(|step| step.result == value) {
                    assert_eq!(
                        definitions.instruction_dominates(&tree, first.instruction(), user.instruction()),
                        expected
                    );
                }
            }
        }
    });
}
