//! Random graphs, and reachability as the ground truth for everything else.

use cranelift_entity::EntityRef;
use fastrand::Rng;
use gpuc_cfg::{Block, Cfg, Graph};
use std::collections::BTreeSet;

pub type Blocks = BTreeSet<Block>;

pub fn graph(count: usize, edges: &[(usize, usize)]) -> Graph {
    let edges: Vec<_> = edges.iter().map(|&(from, to)| (Block::new(from), Block::new(to))).collect();
    Graph::from_edges(count, Block::new(0), &edges)
}

#[derive(Clone, Copy, PartialEq)]
pub enum EdgesToEntry {
    Allowed,
    Never,
}

/// It may have parallel edges, self loops, unreachable blocks, endless loops and many exits.
pub fn random_graph(rng: &mut Rng, count: usize, to_entry: EdgesToEntry) -> Graph {
    let first_target = usize::from(to_entry == EdgesToEntry::Never);
    let (backward_percent, reach) = (rng.u32(0..40), rng.usize(1..=count));
    Graph::new(count, Block::new(0), |from| {
        let degree = [0, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 3, 4][rng.usize(usize::from(from.index() == 0)..14)];
        let target = |_| match rng.u32(0..100) < backward_percent {
            true => from.index().saturating_sub(rng.usize(0..=reach)),
            false => from.index() + rng.usize(1..=reach),
        };
        (0..degree).map(target).filter(|to| (first_target..count).contains(to)).map(Block::new).collect::<Vec<_>>()
    })
}

/// Runs `check` on many small graphs, and shows the graph on which it panics.
pub fn for_random_graphs(seeds: u64, to_entry: EdgesToEntry, check: impl Fn(&Graph, &mut Rng)) {
    struct Report<'a>(u64, &'a Graph);
    impl Drop for Report<'_> {
        fn drop(&mut self) {
            if std::thread::panicking() {
                eprintln!("seed {}: {:?}", self.0, edges(self.1));
            }
        }
    }
    for seed in 0..seeds {
        let mut rng = Rng::with_seed(seed);
        let count = rng.usize(1..=if seed % 8 == 0 { 28 } else { 11 });
        let graph = random_graph(&mut rng, count, to_entry);
        let _report = Report(seed, &graph);
        check(&graph, &mut rng);
    }
}

pub fn edges(cfg: &dyn Cfg) -> Vec<(Block, Block)> {
    cfg.blocks().flat_map(|from| cfg.edge_targets(from).iter().map(move |&to| (from, to))).collect()
}

/// The blocks on paths from `starts` that stay among the `allowed` ones.
pub fn reach(cfg: &dyn Cfg, starts: &[Block], allowed: impl Fn(Block) -> bool) -> Blocks {
    let (mut found, mut pending) = (Blocks::new(), starts.to_vec());
    while let Some(block) = pending.pop() {
        if allowed(block) && found.insert(block) {
            pending.extend(cfg.edge_targets(block));
        }
    }
    found
}

pub fn reachable(cfg: &dyn Cfg) -> Blocks {
    reach(cfg, &[cfg.entry()], |_| true)
}

/// Also checks that no block is listed twice.
pub fn set(blocks: impl IntoIterator<Item = Block>) -> Blocks {
    let mut set = Blocks::new();
    blocks.into_iter().for_each(|block| assert!(set.insert(block), "{block} is listed twice"));
    set
}
