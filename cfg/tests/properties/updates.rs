//! Views with pending updates, and trees that follow updates, against a graph that is built anew.

use crate::graphs::{EdgesToEntry, edges, for_random_graphs, graph, random_graph};
use cranelift_entity::EntityRef;
use fastrand::Rng;
use gpuc_cfg::{Block, Cfg, DominatorTree, DynamicDominators, Graph, PostDominatorTree, Update, Updated};

/// Also gives the graph after the updates, which now and then add a block.
fn random_updates(graph: &Graph, rng: &mut Rng) -> (Vec<Update>, Graph) {
    let (mut count, mut edges, mut updates) = (graph.block_count(), edges(graph), Vec::new());
    for _ in 0..[1, 1, 1, 2, 3, 12][rng.usize(0..6)] {
        if let Some(&edge) = rng.choice(&edges).filter(|_| rng.bool()) {
            edges.remove(edges.iter().rposition(|&other| other == edge).unwrap());
            updates.push(Update::Delete(edge.0, edge.1));
        } else {
            let limit = count + if rng.u32(0..8) == 0 { 2 } else { 0 };
            let (from, to) = (Block::new(rng.usize(0..limit)), Block::new(rng.usize(0..limit)));
            count = count.max(from.max(to).index() + 1);
            edges.push((from, to));
            updates.push(Update::Insert(from, to));
        }
    }
    (updates, Graph::from_edges(count, graph.entry(), &edges))
}

#[test]
fn stacked_views_are_the_updated_graph() {
    for_random_graphs(1000, EdgesToEntry::Allowed, |graph, rng| {
        let (first, middle) = random_updates(graph, rng);
        let (second, expected) = random_updates(&middle, rng);
        let lower = Updated::new(graph, &first);
        let view = Updated::new(&lower, &second);
        assert_eq!((view.block_count(), edges(&view)), (expected.block_count(), edges(&expected)));
        for block in view.blocks() {
            let mut sources = view.edge_sources(block).to_vec();
            sources.sort();
            assert_eq!(sources, expected.edge_sources(block));
        }
    });
}

fn check_updates(mut graph: Graph, rng: &mut Rng) {
    let (mut forward, mut backward) = (DynamicDominators::new(&graph), DynamicDominators::new_post(&graph));
    for _ in 0..25 {
        let updates;
        (updates, graph) = random_updates(&graph, rng);
        let update = if rng.bool() { DynamicDominators::apply } else { DynamicDominators::defer };
        update(&mut forward, &updates);
        update(&mut backward, &updates);
        if rng.u32(0..4) == 0 {
            continue;
        }
        let (tree, post) = (DominatorTree::compute(&graph), PostDominatorTree::compute(&graph));
        for block in graph.blocks() {
            let other = Block::new(rng.usize(0..graph.block_count()));
            assert_eq!(forward.immediate_dominator(block), tree.immediate_dominator(block));
            assert_eq!(backward.immediate_dominator(block), post.immediate_post_dominator(block));
            assert_eq!(forward.dominates(other, block), tree.dominates(other, block));
            assert_eq!(backward.dominates(other, block), post.post_dominates(other, block));
        }
    }
}

#[test]
fn updated_trees_equal_recomputed_ones() {
    for_random_graphs(2000, EdgesToEntry::Allowed, |graph, rng| check_updates(graph.clone(), rng));
    for mut rng in (0..40).map(Rng::with_seed) {
        check_updates(random_graph(&mut rng, 400, EdgesToEntry::Allowed), &mut rng);
    }
}

#[test]
fn a_parallel_edge_keeps_its_target_reachable() {
    let (entry, next) = (Block::new(0), Block::new(1));
    let mut tree = DynamicDominators::new(&graph(2, &[(0, 1), (0, 1)]));
    tree.apply(&[Update::Delete(entry, next)]);
    assert_eq!(tree.immediate_dominator(next), Some(entry));
    tree.apply(&[Update::Delete(entry, next)]);
    assert_eq!(tree.immediate_dominator(next), None);
}
