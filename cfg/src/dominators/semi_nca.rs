//! Immediate dominators by Semi-NCA (Georgiadis, "Linear-Time Algorithms for Dominators and Related Problems", 2005).
//!
//! The paper's last step climbs the tree one parent at a time, which is quadratic on a long chain that ends in many
//! joins. Here it climbs by the jumps of a [`Forest`], so the whole takes O(edges × log blocks).

use crate::support::{Forest, NONE};
use crate::{Block, Cfg};
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;

/// The dominator tree over the numbers that a depth-first search gives to the reachable blocks.
#[derive(Clone, Debug)]
pub(super) struct Numbered {
    /// By block; `NONE` if it is unreachable.
    pub numbers: Buffer<u32>,
    /// By number.
    pub blocks: Buffer<Block>,
    pub tree: Forest,
}

#[derive(Clone, Copy)]
struct Node {
    parent: u32,
    /// An ancestor in the search tree; path compression moves it up.
    ancestor: u32,
    /// The least semidominator from this node up to, but without, `ancestor`.
    least: u32,
    semidominator: u32,
}

#[inline]
pub(super) fn immediate_dominators<G: Cfg + ?Sized>(cfg: &G) -> Numbered {
    let (numbers, blocks, mut nodes) = search(cfg);
    find_semidominators(cfg, &numbers, &blocks, &mut nodes);
    let mut tree = Forest::with_capacity(nodes.len());
    tree.push(None);
    for node in &nodes[1..] {
        tree.push(tree.lowest(node.parent, |above| above <= node.semidominator));
    }
    Numbered { numbers, blocks, tree }
}

#[inline]
fn search<G: Cfg + ?Sized>(cfg: &G) -> (Buffer<u32>, Buffer<Block>, Buffer<Node>) {
    let count = cfg.block_count();
    let (mut numbers, mut blocks, mut nodes) =
        (Buffer::filled(NONE, count), Buffer::with_capacity(count), Buffer::with_capacity(count));
    let mut pending = Buffer::with_capacity(16);
    pending.push((cfg.entry(), 0));
    while let Some((block, parent)) = pending.pop() {
        if numbers[block.index()] != NONE {
            continue;
        }
        let number = blocks.len() as u32;
        numbers[block.index()] = number;
        blocks.push(block);
        nodes.push(Node { parent, ancestor: parent, least: parent, semidominator: parent });
        for &target in cfg.edge_targets(block).iter().rev() {
            if numbers[target.index()] == NONE {
                pending.push((target, number));
            }
        }
    }
    (numbers, blocks, nodes)
}

#[inline]
fn find_semidominators<G: Cfg + ?Sized>(cfg: &G, numbers: &[u32], blocks: &[Block], nodes: &mut [Node]) {
    let mut path = Buffer::new();
    for current in (1..nodes.len()).rev() {
        let mut least = nodes[current].parent;
        for source in cfg.edge_sources(blocks[current]) {
            least = least.min(match numbers[source.index()] {
                number if number == NONE || number <= current as u32 => number,
                number => least_above(nodes, number, current as u32, &mut path),
            });
        }
        nodes[current].semidominator = least;
        nodes[current].least = least;
    }
}

/// The least semidominator among `start` and its ancestors that are numbered above `current`.
#[inline]
fn least_above(nodes: &mut [Node], start: u32, current: u32, path: &mut Buffer<u32>) -> u32 {
    let mut top = start;
    while nodes[top as usize].ancestor > current {
        path.push(top);
        top = nodes[top as usize].ancestor;
    }
    let Node { ancestor, mut least, .. } = nodes[top as usize];
    while let Some(below) = path.pop() {
        let node = &mut nodes[below as usize];
        least = least.min(node.least);
        (node.ancestor, node.least) = (ancestor, least);
    }
    least
}
