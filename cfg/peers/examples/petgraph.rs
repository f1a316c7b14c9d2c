//! Analyses a `petgraph` graph. Petgraph links its edges in lists, so a [`Graph`] takes a snapshot of them.
//!
//! `cargo run --manifest-path cfg/peers/Cargo.toml --example petgraph`

use gpuc_cfg::{Block, Cfg, ControlDependence, CycleNest, DominatorTree, Graph, PostDominatorTree};
use petgraph::algo::dominators::simple_fast;
use petgraph::graph::{DiGraph, NodeIndex};

fn block(node: NodeIndex) -> Block {
    Block::from_u32(node.index() as u32)
}

fn node(block: Block) -> NodeIndex {
    NodeIndex::from(block.as_u32())
}

fn snapshot<N, E>(graph: &DiGraph<N, E>, entry: NodeIndex) -> Graph {
    Graph::new(graph.node_count(), block(entry), |from| graph.neighbors(node(from)).map(block))
}

/// A protocol whose retry loop can be entered at two states, and which may end up spinning for ever.
fn protocol() -> DiGraph<&'static str, ()> {
    let mut graph = DiGraph::new();
    let [start, send, wait, check, done, spin] =
        ["start", "send", "wait", "check", "done", "spin"].map(|state| graph.add_node(state));
    let retries = [(start, send), (start, wait), (send, wait), (wait, check), (check, send)];
    graph.extend_with_edges(retries.into_iter().chain([(check, done), (check, spin), (spin, spin)]));
    graph
}

fn names(graph: &DiGraph<&str, ()>, blocks: impl IntoIterator<Item = Block>) -> String {
    blocks.into_iter().map(|block| graph[node(block)]).collect::<Vec<_>>().join(" ")
}

fn check_against_petgraph<N, E>(graph: &DiGraph<N, E>, entry: NodeIndex) {
    let (ours, theirs) = (DominatorTree::compute(&snapshot(graph, entry)), simple_fast(graph, entry));
    for state in graph.node_indices() {
        assert_eq!(ours.immediate_dominator(block(state)).map(node), theirs.immediate_dominator(state));
    }
}

fn main() {
    let (graph, entry) = (protocol(), NodeIndex::new(0));
    let cfg = snapshot(&graph, entry);
    let (dominators, post_dominators) = (DominatorTree::compute(&cfg), PostDominatorTree::compute(&cfg));
    let dependence = ControlDependence::new(&post_dominators);
    println!("state  dominator  post-dominator  decided by");
    for state in cfg.blocks() {
        println!(
            "{:6} {:10} {:15} {}",
            graph[node(state)],
            names(&graph, dominators.immediate_dominator(state)),
            names(&graph, post_dominators.immediate_post_dominator(state)),
            names(&graph, dependence.controllers(state)),
        );
    }

    let nest = CycleNest::compute(&cfg);
    for cycle in nest.cycles() {
        println!(
            "cycle [{}] is entered at [{}] and left for [{}]",
            names(&graph, nest.blocks(cycle).iter().copied()),
            names(&graph, nest.entries(&cfg, cycle)),
            names(&graph, nest.exits(&cfg, cycle)),
        );
    }
    check_against_petgraph(&graph, entry);
    println!("the dominators are petgraph's");
}

#[test]
fn dominators_agree_on_random_graphs() {
    main();
    for mut rng in (0..500).map(fastrand::Rng::with_seed) {
        let count = rng.u32(1..40);
        let edges = (0..2 * count).map(|_| (rng.u32(0..count), rng.u32(0..count)));
        check_against_petgraph(&DiGraph::<(), ()>::from_edges(edges), NodeIndex::new(0));
    }
}
