//! Turns allocas into SSA values.
//!
//! An alloca whose address is only loaded from and stored to is cut into slots ([`layout`]), its accesses become
//! reads and writes of those ([`access`]), and each slot gets a parameter at the iterated dominance frontier of its
//! writes (Cytron et al., 1991). The alloca itself becomes address 0, so an address that is still needed, to choose
//! among slots, is an offset.

mod access;
mod layout;

use crate::edit::{Replacements, expand_block, instructions};
use access::Slots;
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use gpuc_cfg::{Cfg, DominatorTree, Graph, IteratedFrontiers};
use gpuc_frontend::analysis::graph;
use gpuc_frontend::ir::{Block, Function, Module, Opcode, Value};
use layout::Layout;

/// Many slots in many loops need arguments in proportion to their product. Past this many, all stay in memory.
const MOST_ARGUMENTS: usize = 4_000_000;

fn is_alloca(function: &Function, instruction: Value) -> bool {
    function[instruction].opcode == Opcode::Alloca
}

fn allocas_after_entry(function: &Function) -> impl Iterator<Item = (Block, Value)> {
    let later = function
        .blocks()
        .skip(1)
        .flat_map(|block| function.instructions(block).iter().map(move |&value| (block, value)));
    later.filter(|&(_, instruction)| is_alloca(function, instruction))
}

pub(super) fn move_allocas_to_entry(function: &mut Function) {
    let late: Buffer<_> = allocas_after_entry(function).collect();
    if late.is_empty() {
        return;
    }
    let entry = function.entry();
    let rest = function.take_instructions(entry);
    for allocas in late.chunk_by(|first, second| first.0 == second.0) {
        let block = allocas[0].0;
        for instruction in function.take_instructions(block) {
            function.place(if is_alloca(function, instruction) { entry } else { block }, instruction);
        }
    }
    rest.into_iter().for_each(|instruction| function.place(entry, instruction));
}

/// Needs every block to be reachable. Tells whether any alloca was promoted.
pub(super) fn promote_allocas(module: &Module, function: &mut Function) -> bool {
    let layout = Layout::compute(&module.aggregates, function);
    if layout.allocas.is_empty() {
        return false;
    }
    let graph = graph(function);
    let tree = DominatorTree::compute(&graph);
    let Some(parameters) = place_parameters(function, &layout, &graph, &tree) else { return false };
    let mut replacements = Replacements::default();
    for &alloca in &layout.allocas {
        let ty = function[alloca].ty;
        replacements.insert(alloca, function.constant(ty, 0));
    }
    function.retain_instructions(function.entry(), |instruction| replacements.resolve(instruction) == instruction);

    let mut slots = Slots::new(&module.aggregates, function, &layout);
    let mut marks = Buffer::new();
    for &block in tree.preorder() {
        if let Some(mark) = marks.drain(tree.depth(block) as usize..).next() {
            slots.undo_to(mark);
        }
        marks.push(slots.mark());
        parameters[block.index()].iter().for_each(|&(slot, parameter)| slots.set(slot, parameter));
        let wanted = |_: &Function, instruction| layout.access(instruction).is_some();
        expand_block(function, block, &mut replacements, wanted, |cursor, instruction| {
            slots.rewrite(cursor, instruction)
        });
        for index in 0..function.outgoing_edges(block).len() {
            let edge = function.outgoing_edges(block)[index];
            for &(slot, _) in &parameters[function.edge_target(edge).index()] {
                function.add_edge_argument(edge, slots.get(slot));
            }
        }
    }
    replacements.apply(function);
    true
}

/// Gives each block's new parameters with their slots. A slot that every block writes before reading needs none.
/// Gives nothing, and adds none, if they would take too many arguments.
fn place_parameters(
    function: &mut Function,
    layout: &Layout,
    graph: &Graph,
    tree: &DominatorTree,
) -> Option<Buffer<Vec<(usize, Value)>>> {
    let mut written_in = Buffer::filled(Vec::new(), layout.slots.len());
    let mut read_first = Buffer::filled(false, layout.slots.len());
    for instruction in instructions(function) {
        let (Some(access), Some(block)) = (layout.access(instruction), function.block_of(instruction)) else {
            continue;
        };
        let is_store = function[instruction].opcode == Opcode::Store;
        for slot in access.slots.clone() {
            if written_in[slot].last() != Some(&block) {
                read_first[slot] |= !(is_store && access.covers_slots);
                written_in[slot].extend(is_store.then_some(block));
            }
        }
    }
    let mut frontiers = IteratedFrontiers::new(graph, tree);
    let (mut places, mut arguments) = (Buffer::new(), 0);
    let slots: Buffer<_> = (0..layout.slots.len()).filter(|&slot| read_first[slot]).collect();
    // Neighbours, such as the elements of an array, are often written in the same blocks.
    for slots in slots.chunk_by(|&first, &second| written_in[first] == written_in[second]) {
        for &block in frontiers.compute(written_in[slots[0]].iter().copied()) {
            arguments += graph.edge_sources(block).len() * slots.len();
            if arguments > MOST_ARGUMENTS {
                return None;
            }
            places.extend(slots.iter().map(|&slot| (block, slot)));
        }
    }
    let mut parameters = Buffer::filled(Vec::new(), function.block_count());
    for (block, slot) in places {
        parameters[block.index()].push((slot, function.add_parameter(block, layout.slots[slot].ty)));
    }
    Some(parameters)
}
