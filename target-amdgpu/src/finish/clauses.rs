//! Puts each run of loads from vector memory in a clause, so that other waves do not come between them and they find
//! each other's cache lines (RDNA3 5.2). It follows waits and hazards, since a clause may hold nothing but its loads.

use gpuc_isa_amdgpu::{Format, Opcode, Properties, Target};

use super::body::{Body, Insertions};
use super::node::Node;

const LONGEST_CLAUSE: usize = 32;

pub(super) fn form_clauses(body: &mut Body, target: &Target) {
    if !Opcode::SClause.exists_on(target.processor) {
        return;
    }
    let is_load = |node: &Node| {
        node.has(Properties::LOADS)
            && !node.has(Properties::STORES)
            && matches!(node.opcode().info().format, Format::Global | Format::Scratch | Format::Mubuf)
    };
    let mut insertions = Insertions::new();
    for block in 0..body.block_count() {
        let mut index = body.range(block).start;
        let runs = body.block(block).chunk_by(|first, second| is_load(first) && is_load(second));
        for clause in runs.flat_map(|run| run.chunks(LONGEST_CLAUSE)) {
            if clause.len() > 1 {
                insertions.push((index, Node::control(Opcode::SClause, clause.len() as u16 - 1)));
            }
            index += clause.len();
        }
    }
    body.insert(&insertions);
}
