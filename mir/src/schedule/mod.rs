//! Reorders the instructions within each block, before allocation.
//!
//! Occupancy comes first. Blocks that need more than the first capacity of a register file get an order with less
//! pressure (`relief`), and the most that any block then needs sets the capacity. The registers up to that are free,
//! and the `list` scheduler spends them on hiding latency. Both follow the dependences of `graph`.

mod graph;
mod groups;
mod list;
mod model;
mod ordering;
mod pressure;
mod relief;

use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;

use self::graph::{Graph, NodeIndex};
use self::list::{Problem, Scheduler};
pub use self::model::{Cost, Directive, Kinds, Model, Pipe};
use self::pressure::{BlockPressure, Counts, Pressure};
use self::relief::Freedom;
use crate::{Analyses, Block, File, Function, Instruction, Opcode, Operand, Overflow, Properties, RegisterFile};

/// Schedules `function` for the scalar and the vector file, in that order. Gives the loop most likely to spill.
pub fn schedule(
    function: &mut Function,
    analyses: &Analyses,
    files: [&RegisterFile; 2],
    model: &dyn Model,
) -> Option<Overflow> {
    let mut pressure = Pressure::compute(function, analyses);
    let mut graph = Graph::new(function, model);
    let [best, most] = [0, usize::MAX].map(|count| limits(files, files.map(|file| file.capacity_for(count))));
    let mut scratch = Scratch::default();
    for block in function.blocks() {
        if may_reorder(function, block) {
            let peak = pressure.blocks[block].peak;
            graph.upper_bank = files[1].upper_bank.filter(|_| peak.vectors > most.lower);
            if peak.excess(best) > 0 || graph.upper_bank.is_some() {
                relieve(function, block, &mut graph, &mut pressure, [best, most], &mut scratch);
            }
        }
    }
    let limits = limits(files, choose_capacities(function, &pressure, files));
    graph.upper_bank = files[1].upper_bank.filter(|_| limits.vectors > limits.lower);
    let mut scheduler = Scheduler::default();
    for block in function.blocks() {
        if may_reorder(function, block) && has_latency_to_hide(function, block) {
            graph.build(function, block, &pressure);
            let peak = scratch.start(&mut graph, limits);
            let problem = Problem { graph: &graph, order: &scratch.old, live: &scratch.live, peak, limits };
            scheduler.run(&problem, &mut scratch.new);
            reorder(function, block, &graph, &scratch.new, &mut scratch.instructions);
        }
    }
    let in_loops = pressure.blocks.iter().filter(|(block, own)| own.is_in_loop && function.is_thread_block(*block));
    let (block, own) = in_loops.max_by_key(|(_, own)| own.peak.vectors)?;
    (own.peak.vectors > most.vectors).then(|| Overflow { block, vectors: (own.peak.vectors - most.vectors) as u32 })
}

#[derive(Default)]
struct Scratch {
    old: Buffer<NodeIndex>,
    new: Buffer<NodeIndex>,
    live: Buffer<Counts>,
    instructions: Buffer<Instruction>,
}

impl Scratch {
    /// Measures the block's present order, and gives its peak.
    fn measure(&mut self, graph: &Graph) -> Counts {
        self.old.clear();
        self.old.extend(0..graph.nodes.len() as NodeIndex);
        graph.measure(&self.old, &mut self.live)
    }

    /// Measures the order to start from: the one that the block's groups ask for, unless that needs too many registers.
    fn start(&mut self, graph: &mut Graph, limits: Counts) -> Counts {
        let peak = self.measure(graph);
        let Some(arrangement) = groups::arrange(graph) else { return peak };
        let arranged = graph.measure(&arrangement.order, &mut self.live);
        if arranged.excess(limits) > peak.excess(limits) {
            return self.measure(graph);
        }
        graph.edges.extend_from_slice(&arrangement.edges);
        self.old = arrangement.order;
        arranged
    }
}

/// Mask code keeps its order: it changes the active lanes, on which instructions depend without saying so.
fn may_reorder(function: &Function, block: Block) -> bool {
    function.is_thread_block(block) && function.instructions(block).len() > 2
}

/// A few steps of arithmetic gain next to nothing from another order. Tuned on the workloads' stalls.
fn has_latency_to_hide(function: &Function, block: Block) -> bool {
    const FEW: usize = 8;
    let instructions = function.instructions(block);
    instructions.len() > FEW || instructions.iter().any(|it| it.has(Properties::LOAD | Properties::DIRECTIVE))
}

/// How many of `count` registers to leave free. Tuples do not pack tightly: with fewer, the allocator takes the next
/// capacity for some of the workloads.
fn spare(count: usize) -> usize {
    count / 16 + 2
}

/// How many values to plan for at `capacities`.
fn limits(files: [&RegisterFile; 2], capacities: [usize; 2]) -> Counts {
    let usable = |file: &RegisterFile, capacity| {
        let count = file.usable_count(capacity);
        count as i32 - spare(count) as i32
    };
    let lower = usable(files[1], files[1].lower_end(capacities[1]));
    Counts { scalars: usable(files[0], capacities[0]), vectors: usable(files[1], capacities[1]), lower }
}

/// Gives `block` the order that exceeds the `best` limits least, of those that it takes to keep within the `most`.
fn relieve(
    function: &mut Function,
    block: Block,
    graph: &mut Graph,
    pressure: &mut Pressure,
    [best, most]: [Counts; 2],
    scratch: &mut Scratch,
) {
    // A group is of the instructions before its directive, so they stay there.
    if function.instructions(block).iter().any(|it| it.operation.opcode == Opcode::SCHEDULE_GROUP) {
        return;
    }
    graph.build(function, block, pressure);
    let has_matrices = graph.kinds.contains(Kinds::MATRIX);
    let sinks_loads = !(has_matrices && pressure.blocks[block].is_in_loop);
    let mut peak = scratch.measure(graph);
    let rank = |peak: Counts| (peak.excess(most), peak.excess(best));
    let only_spills = Counts { scalars: i32::MAX, ..most };
    // Each is bolder than the last, and is made only if the peak is still above what goes with it.
    let attempts = [
        Some((Freedom { chooses: false, sinks_loads }, best)),
        Some((Freedom { chooses: true, sinks_loads }, if has_matrices { best } else { only_spills })),
        (!sinks_loads).then_some((Freedom { chooses: true, sinks_loads: true }, only_spills)),
    ];
    for (freedom, tolerated) in attempts.into_iter().flatten() {
        if peak.excess(tolerated) > 0 {
            let order = relief::relieve(graph, freedom);
            let own = graph.measure(&order, &mut scratch.live);
            if rank(own) < rank(peak) {
                (peak, scratch.old) = (own, order);
            }
        }
    }
    pressure.blocks[block] = BlockPressure { peak, is_matrix_loop: !sinks_loads, ..pressure.blocks[block] };
    reorder(function, block, graph, &scratch.old, &mut scratch.instructions);
}

/// The least capacities that hold the live values. A kernel that is beyond the first vector capacity has fewer waves to
/// hide latency with, and takes up to a third more to keep the loads of its loops in flight.
fn choose_capacities(function: &Function, pressure: &Pressure, files: [&RegisterFile; 2]) -> [usize; 2] {
    let peak = pressure.peak();
    let (scalars, least) = (files[0].capacity_for(peak.scalars as usize), files[1].capacity_for(peak.vectors as usize));
    if least == files[1].capacity_for(0) {
        return [scalars, least];
    }
    let wanted = |(block, own): (Block, &BlockPressure)| {
        let demand = own.peak.vectors as usize + loads_in_flight(function, block);
        // The wide tuples of a product need the spare registers that the limits leave.
        let demands = [demand, if own.is_matrix_loop { demand + spare(demand) } else { 0 }];
        demands.map(|demand| files[1].capacity_for(demand))
    };
    let capacities = pressure.blocks.iter().filter(|(_, own)| own.is_in_loop).flat_map(wanted);
    [scalars, capacities.filter(|&wanted| 3 * wanted <= 4 * least).fold(least, usize::max)]
}

/// The vector registers with which `block` could keep a good part of its loads in flight. Tuned on the workloads.
fn loads_in_flight(function: &Function, block: Block) -> usize {
    const MOST_IN_FLIGHT: usize = 16;
    /// The workgroup's memory answers sooner.
    const MOST_LOCAL_IN_FLIGHT: usize = 8;
    let [mut slow, mut local] = [0; 2];
    for load in function.instructions(block).iter().filter(|it| it.has(Properties::LOAD)) {
        let results = function.definitions(load).iter().filter(|it| function.file(it) == Some(File::Vector));
        *if load.has(Properties::LOCAL) { &mut local } else { &mut slow } += results.map(Operand::width).sum::<usize>();
    }
    (slow / 2).min(MOST_IN_FLIGHT).max((local / 2).min(MOST_LOCAL_IN_FLIGHT))
}

fn reorder(function: &mut Function, block: Block, graph: &Graph, order: &[NodeIndex], scratch: &mut Vec<Instruction>) {
    if !order.is_sorted() {
        let instructions = &mut function.instructions[block.index()];
        let positions = order.iter().flat_map(|&node| graph.nodes[node as usize].instructions.clone());
        scratch.clear();
        scratch.extend(positions.map(|position| instructions[position as usize]));
        instructions.copy_from_slice(scratch);
    }
}
