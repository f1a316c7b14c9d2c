//! Natural loops: the cycles that their headers dominate.

use crate::support::{DisjointSets, Forest};
use crate::{Block, Cfg, DominatorTree};
use cranelift_entity::EntityRef;

/// The natural loops of a graph, each named by its header.
///
/// A latch is a block with an edge to a block that dominates it. The loop of a header holds the blocks that reach one
/// of its latches without passing it. In a reducible graph these are the cycles of the
/// [`CycleNest`](crate::CycleNest).
#[derive(Clone, Debug)]
pub struct NaturalLoops {
    /// In preorder of the dominator tree.
    headers: Vec<Block>,
    /// For each block, its innermost loop's index in `headers`.
    innermost: Vec<Option<u32>>,
    nest: Forest,
}

impl NaturalLoops {
    /// Takes near-linear time. `tree` must be that of `cfg`.
    pub fn compute(cfg: &dyn Cfg, tree: &DominatorTree) -> Self {
        let (is_header, owners) = find_bodies(cfg, tree);
        let mut loops =
            Self { headers: Vec::new(), innermost: vec![None; cfg.block_count()], nest: Forest::with_capacity(0) };
        for &block in tree.preorder() {
            let mut innermost = owners[block.index()].and_then(|owner| loops.innermost[owner.index()]);
            if is_header[block.index()] {
                loops.nest.push(innermost.replace(loops.headers.len() as u32));
                loops.headers.push(block);
            }
            loops.innermost[block.index()] = innermost;
        }
        loops
    }

    /// The header of each loop, outer ones before those inside them.
    pub fn headers(&self) -> &[Block] {
        &self.headers
    }

    /// The header of the innermost loop that holds the block.
    pub fn loop_of(&self, block: Block) -> Option<Block> {
        self.innermost[block.index()].map(|index| self.headers[index as usize])
    }

    /// The header of the loop round the innermost one that holds the block.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nest.parent(self.innermost[block.index()]?).map(|index| self.headers[index as usize])
    }

    /// How many loops hold the block.
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost[block.index()].map_or(0, |index| self.nest.depth(index) + 1)
    }

    /// Whether `header` has a loop that holds the block, in logarithmic time.
    pub fn contains(&self, header: Block, block: Block) -> bool {
        let depth = self.depth(header);
        let level = self.innermost[block.index()]
            .and_then(|from| self.nest.lowest(from, |above| self.nest.depth(above) < depth));
        level.is_some_and(|index| self.headers[index as usize] == header)
    }

    /// Whether some of the blocks form a cycle with more than one entry: whether an edge among them points backward and
    /// yet closes no natural loop.
    ///
    /// `order` is a reverse post-order of the function, or the part of one that a loop [contains](Self::contains).
    pub fn contains_irreducible(&self, cfg: &dyn Cfg, order: &[Block]) -> bool {
        let mut is_behind = vec![false; cfg.block_count()];
        order.iter().any(|&source| {
            is_behind[source.index()] = true;
            cfg.edge_targets(source).iter().any(|&target| is_behind[target.index()] && !self.contains(target, source))
        })
    }
}

/// For each block, whether it is a header, and the header of the innermost loop that holds it and is not its own.
fn find_bodies(cfg: &dyn Cfg, tree: &DominatorTree) -> (Vec<bool>, Vec<Option<Block>>) {
    let (mut is_header, mut owners) = (vec![false; cfg.block_count()], vec![None; cfg.block_count()]);
    let mut bodies = DisjointSets::new(cfg.block_count());
    let mut pending: Vec<Block> = Vec::new();
    for &header in tree.preorder().iter().rev() {
        pending.extend(cfg.edge_sources(header).iter().filter(|&&source| tree.dominates(header, source)));
        is_header[header.index()] = !pending.is_empty();
        while let Some(block) = pending.pop() {
            let member = Block::from_u32(bodies.find(block.as_u32()));
            if member != header {
                bodies.merge_into(member.as_u32(), header.as_u32());
                owners[member.index()] = Some(header);
                pending.extend(cfg.edge_sources(member).iter().filter(|&&source| tree.is_reachable(source)));
            }
        }
    }
    (is_header, owners)
}
