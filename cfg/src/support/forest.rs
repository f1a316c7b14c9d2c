//! A forest that grows at its leaves and finds ancestors in logarithmic time.
//!
//! Besides its parent, each node points to one far ancestor. The lengths of these jumps follow the skew-binary numbers
//! (Myers, "An applicative random-access stack", 1983).

use gpuc_buffers::Buffer;

#[derive(Clone, Copy, Debug)]
struct Node {
    /// A root is its own parent.
    parent: u32,
    jump: u32,
    depth: u32,
}

/// Nodes are numbered as they are added.
#[derive(Clone, Debug)]
pub(crate) struct Forest(Buffer<Node>);

impl Forest {
    pub fn with_capacity(nodes: usize) -> Self {
        Self(Buffer::with_capacity(nodes))
    }

    #[inline]
    pub fn push(&mut self, parent: Option<u32>) {
        let Some(parent) = parent else {
            let root = self.0.len() as u32;
            return self.0.push(Node { parent: root, jump: root, depth: 0 });
        };
        let near = self.0[parent as usize];
        let middle = self.0[near.jump as usize];
        let merges = near.depth - middle.depth == middle.depth - self.depth(middle.jump);
        self.0.push(Node { parent, jump: if merges { middle.jump } else { parent }, depth: near.depth + 1 });
    }

    #[inline]
    pub fn parent(&self, node: u32) -> Option<u32> {
        Some(self.0[node as usize].parent).filter(|&parent| parent != node)
    }

    /// Zero for a root.
    #[inline]
    pub fn depth(&self, node: u32) -> u32 {
        self.0[node as usize].depth
    }

    /// The highest node that `holds`, going up from `node`. It must hold of `node`, and never again once it has failed.
    #[inline]
    pub fn highest(&self, mut node: u32, holds: impl Fn(u32) -> bool) -> u32 {
        while let Some(parent) = self.parent(node).filter(|&parent| holds(parent)) {
            let jump = self.0[node as usize].jump;
            node = if holds(jump) { jump } else { parent };
        }
        node
    }

    /// The first node that `holds`, going up from `node`. It must then hold of all nodes above.
    #[inline]
    pub fn lowest(&self, node: u32, holds: impl Fn(u32) -> bool) -> Option<u32> {
        if holds(node) { Some(node) } else { self.parent(self.highest(node, |above| !holds(above))) }
    }
}
