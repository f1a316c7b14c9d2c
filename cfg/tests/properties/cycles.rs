//! Cycles, their order and natural loops against their definitions, and reducibility against T1/T2 reduction.

use crate::graphs::{Blocks, EdgesToEntry, edges, for_random_graphs, graph, reach, reachable, set};
use cranelift_entity::EntityRef;
use gpuc_cfg::{Block, Cfg, CycleNest, DominatorTree, Graph, NaturalLoops, Reversed, reverse_post_order};
use std::collections::{BTreeMap, BTreeSet};

fn search_order(cfg: &dyn Cfg, block: Block, order: &mut Vec<Block>) {
    if !order.contains(&block) {
        order.push(block);
        cfg.edge_targets(block).iter().rev().for_each(|&target| search_order(cfg, target, order));
    }
}

/// The blocks of each header's cycle: its component once the blocks that were found before it are gone.
fn cycles_by_definition(cfg: &dyn Cfg) -> BTreeMap<Block, Blocks> {
    let mut order = Vec::new();
    search_order(cfg, cfg.entry(), &mut order);
    let component = |(index, &header): (usize, &Block)| {
        let allowed = |block| order[index..].contains(&block);
        let behind = reach(&Reversed::new(cfg, header), cfg.edge_sources(header), allowed);
        (header, &behind & &reach(cfg, cfg.edge_targets(header), allowed))
    };
    order.iter().enumerate().map(component).filter(|(_, blocks)| !blocks.is_empty()).collect()
}

/// Whether dropping self loops (T1) and merging blocks into their only predecessors (T2) leaves just `root`.
fn reduces(cfg: &dyn Cfg, root: Block, blocks: &Blocks) -> bool {
    let mut left: BTreeSet<_> =
        edges(cfg).into_iter().filter(|(from, to)| blocks.contains(from) && blocks.contains(to)).collect();
    loop {
        left.retain(|(from, to)| from != to);
        let is_only_way_in =
            |&&(_, to): &&(Block, Block)| to != root && left.iter().filter(|edge| edge.1 == to).count() == 1;
        let Some(&(kept, merged)) = left.iter().find(is_only_way_in) else { return left.is_empty() };
        let rename = |block| if block == merged { kept } else { block };
        left = left.iter().map(|&(from, to)| (rename(from), rename(to))).collect();
    }
}

#[test]
fn cycles_meet_their_definition() {
    for_random_graphs(3000, EdgesToEntry::Allowed, |graph, _| {
        let (nest, expected, live) = (CycleNest::compute(graph), cycles_by_definition(graph), reachable(graph));
        let found = nest.cycles().map(|cycle| (nest.header(cycle), set(nest.blocks(cycle).to_vec())));
        assert_eq!(found.collect::<BTreeMap<_, _>>(), expected);
        let round = |block| nest.cycles().filter(|&cycle| nest.contains(cycle, block)).collect::<Vec<_>>();
        for cycle in nest.cycles() {
            let (header, blocks) = (nest.header(cycle), &expected[&nest.header(cycle)]);
            assert_eq!(nest.cycle_headed_by(header), Some(cycle));
            assert_eq!(nest.depth(cycle) as usize, round(header).len());
            assert_eq!(nest.parent(cycle), round(header).into_iter().nth_back(1));
            let crossing = |from: &Blocks, to: &Blocks| -> Blocks {
                edges(graph)
                    .into_iter()
                    .filter(|edge| from.contains(&edge.0) && to.contains(&edge.1))
                    .map(|edge| edge.1)
                    .collect()
            };
            assert_eq!(set(nest.entries(graph, cycle)), &crossing(&(&live - blocks), blocks) | &set([header]));
            assert_eq!(set(nest.exits(graph, cycle)), crossing(blocks, &(&live - blocks)));
        }
        for a in graph.blocks() {
            assert_eq!(nest.cycle_of(a), round(a).pop());
            for b in graph.blocks() {
                assert_eq!(nest.common_cycle(a, b), round(a).into_iter().rfind(|&cycle| nest.contains(cycle, b)));
                assert_eq!(nest.outermost_without(a, b), round(a).into_iter().find(|&cycle| !nest.contains(cycle, b)));
            }
        }
    });
}

#[test]
fn the_order_is_topological_and_keeps_regions_together() {
    for_random_graphs(5000, EdgesToEntry::Allowed, |graph, _| {
        let (nest, tree) = (CycleNest::compute(graph), DominatorTree::compute(graph));
        assert_eq!(set(nest.order().to_vec()), reachable(graph));
        assert!(nest.order().iter().enumerate().all(|(position, &block)| nest.position(block) == position));
        for (from, to) in edges(graph).into_iter().filter(|&(from, _)| nest.is_reachable(from)) {
            let is_back_edge = nest.cycle_headed_by(to).is_some_and(|cycle| nest.contains(cycle, from));
            assert_eq!(nest.position(to) <= nest.position(from), is_back_edge);
        }
        for &block in nest.order().iter().filter(|&&block| nest.cycle_of(block).is_none()) {
            let region = &nest.order()[nest.position(block)..][..tree.subtree(block).len()];
            assert!(region.iter().all(|&below| tree.dominates(block, below)));
        }
    });
}

#[test]
fn the_first_edge_leads_to_the_first_arm() {
    let nest = CycleNest::compute(&graph(6, &[(0, 3), (0, 1), (1, 2), (2, 5), (3, 4), (4, 5)]));
    assert_eq!(nest.order(), [0, 3, 4, 1, 2, 5].map(Block::new));
}

#[test]
fn natural_loops_and_irreducibility_meet_their_definitions() {
    for_random_graphs(3000, EdgesToEntry::Allowed, |graph, _| {
        let (tree, order) = (DominatorTree::compute(graph), reverse_post_order(graph));
        let (loops, nest) = (NaturalLoops::compute(graph, &tree), CycleNest::compute(graph));
        let is_reducible = reduces(graph, graph.entry(), &reachable(graph));
        assert_eq!(loops.contains_irreducible(graph, &order), !is_reducible);
        assert_eq!(nest.cycles().all(|cycle| nest.is_reducible(graph, cycle)), is_reducible);
        for header in graph.blocks() {
            let latches: Vec<_> =
                graph.edge_sources(header).iter().copied().filter(|&from| tree.dominates(header, from)).collect();
            let mut body =
                reach(&Reversed::new(graph, header), &latches, |block| block != header && tree.is_reachable(block));
            body.extend(latches.first().map(|_| header));
            assert_eq!(set(graph.blocks().filter(|&block| loops.contains(header, block))), body);
            let part: Vec<_> = order.iter().copied().filter(|block| body.contains(block)).collect();
            assert_eq!(loops.contains_irreducible(graph, &part), !reduces(graph, header, &body));

            let mut round: Vec<_> =
                loops.headers().iter().copied().filter(|&outer| loops.contains(outer, header)).collect();
            assert_eq!(loops.depth(header) as usize, round.len());
            assert_eq!((loops.loop_of(header), loops.parent(header)), (round.pop(), round.pop()));
        }
    });
}

#[test]
fn the_smallest_irreducible_graph() {
    let graph: Graph = graph(4, &[(0, 1), (0, 2), (1, 2), (2, 1), (2, 3)]);
    let loops = NaturalLoops::compute(&graph, &DominatorTree::compute(&graph));
    assert!(loops.headers().is_empty() && loops.contains_irreducible(&graph, &reverse_post_order(&graph)));
}
