//! What type erasure costs in time and in code, and how the dominators compare with petgraph's and Cranelift's.
//!
//! `cargo bench --manifest-path cfg/peers/Cargo.toml`
//!
//! Each library reads a graph of its own that is built beforehand. The contenders take turns, and each keeps its best
//! time, which other work on the machine cannot improve.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{Function, InstBuilder, types};
use cranelift_codegen::{dominator_tree, flowgraph};
use gpuc_cfg::{Block, Cfg, CycleNest, DominatorTree, Graph, PostDominatorTree};
use object::{Object, ObjectSymbol};
use petgraph::algo::dominators::simple_fast;
use std::hint::black_box;
use std::time::Instant;

/// A shape is a chain of blocks. This gives the other target of a block, if it has one, from the length of the chain.
type Shape = fn(u32, u32) -> Option<u32>;

const SHAPES: [(&str, Shape); 4] = [
    ("chain", |_, _| None),
    ("ifs", |from, _| (from % 2 == 0).then_some(from + 2)),
    ("nested loops", |from, count| (from > count / 2 && from % count.div_ceil(20_000) == 0).then_some(count - from)),
    ("random", |from, count| Some(fastrand::Rng::with_seed(from.into()).u32(1..count))),
];

/// A client that offers no flat graph, so that each list of edges takes a virtual call.
struct Client(Graph);

impl Cfg for Client {
    fn block_count(&self) -> usize {
        self.0.block_count()
    }

    fn entry(&self) -> Block {
        self.0.entry()
    }

    fn edge_targets(&self, from: Block) -> &[Block] {
        self.0.edge_targets(from)
    }

    fn edge_sources(&self, to: Block) -> &[Block] {
        self.0.edge_sources(to)
    }
}

#[inline(never)]
fn dominators_erased(cfg: &dyn Cfg) -> DominatorTree {
    DominatorTree::compute_monomorphised(cfg)
}

#[inline(never)]
fn dominators_monomorphised(cfg: &Client) -> DominatorTree {
    DominatorTree::compute_monomorphised(cfg)
}

fn graph(shape: Shape, count: u32) -> Graph {
    Graph::new(count as usize, Block::from_u32(0), |from| {
        let targets = [Some(from.as_u32() + 1), shape(from.as_u32(), count)].into_iter();
        targets.map_while(|to| to.filter(|&to| to < count)).map(Block::from_u32)
    })
}

fn to_cranelift(graph: &Graph) -> Function {
    let mut function = Function::new();
    let blocks: Vec<_> = graph.blocks().map(|_| function.dfg.make_block()).collect();
    let condition = function.dfg.append_block_param(blocks[0], types::I32);
    let mut cursor = FuncCursor::new(&mut function);
    let theirs = |block: Block| blocks[block.as_u32() as usize];
    for block in graph.blocks() {
        cursor.insert_block(theirs(block));
        match *graph.edge_targets(block) {
            [next] => cursor.ins().jump(theirs(next), &[]),
            [next, other] => cursor.ins().brif(condition, theirs(next), &[], theirs(other), &[]),
            _ => cursor.ins().return_(&[]),
        };
    }
    function
}

/// Nanoseconds for a block.
fn best_times<const N: usize>(blocks: u32, rounds: u32, contenders: [&dyn Fn(); N]) -> [f64; N] {
    let repeats = 10_000u32.div_ceil(blocks);
    let mut best = [f64::INFINITY; N];
    for index in (0..rounds).flat_map(|_| 0..N) {
        let start = Instant::now();
        (0..repeats).for_each(|_| contenders[index]());
        best[index] = best[index].min(start.elapsed().as_secs_f64() * 1e9 / f64::from(repeats * blocks));
    }
    best
}

fn compare_dominators(name: &str, graph: &Graph) {
    let edges =
        graph.blocks().flat_map(|from| graph.edge_targets(from).iter().map(move |to| (from.as_u32(), to.as_u32())));
    let petgraph = petgraph::graph::DiGraph::<(), ()>::from_edges(edges);
    let (client, function) = (Client(graph.clone()), to_cranelift(graph));
    let flow = flowgraph::ControlFlowGraph::with_function(&function);
    let blocks = graph.block_count() as u32;
    let [flat, erased, monomorphised, petgraph, cranelift] = best_times(
        blocks,
        100,
        [
            &|| _ = black_box(DominatorTree::compute(black_box(graph))),
            &|| _ = black_box(dominators_erased(black_box(&client as &dyn Cfg))),
            &|| _ = black_box(dominators_monomorphised(black_box(&client))),
            &|| _ = black_box(simple_fast(&petgraph, 0.into())),
            &|| _ = black_box(dominator_tree::DominatorTree::with_function(&function, &flow)),
        ],
    );
    let [flat, erased] =
        [flat, erased].map(|time| format!("{time:.1} ({:+.0}%)", 100.0 * (time / monomorphised - 1.0)));
    println!("| {name} | {blocks} | {monomorphised:.1} | {flat} | {erased} | {petgraph:.1} | {cranelift:.1} |");
}

fn measure_scaling(name: &str, graph: &Graph) {
    let blocks = graph.block_count() as u32;
    let [dominators, post_dominators, cycles] = best_times(
        blocks,
        5,
        [
            &|| _ = black_box(DominatorTree::compute(graph)),
            &|| _ = black_box(PostDominatorTree::compute(graph)),
            &|| _ = black_box(CycleNest::compute(graph)),
        ],
    );
    println!("| {name} | {blocks} | {dominators:.0} | {post_dominators:.0} | {cycles:.0} |");
}

/// From this program's own symbol table, where its format records sizes.
fn code_size(function: &str) -> Option<u64> {
    let bytes = std::fs::read(std::env::current_exe().ok()?).ok()?;
    let file = object::File::parse(&*bytes).ok()?;
    file.symbols().find(|symbol| symbol.name().is_ok_and(|name| name.contains(function))).map(|symbol| symbol.size())
}

fn main() {
    let for_each_graph = |sizes: [u32; 2], measure: fn(&str, &Graph)| {
        SHAPES.iter().for_each(|&(name, shape)| sizes.iter().for_each(|&size| measure(name, &graph(shape, size))));
    };
    println!(
        "Nanoseconds for a block\n\n| Shape | Blocks | Monomorphised | &dyn, a Graph | &dyn, another | petgraph | Cranelift |"
    );
    for_each_graph([30, 3000], compare_dominators);
    println!("\n| Shape | Blocks | Dominators | Post-dominators | Cycles |");
    for_each_graph([10_000, 1_000_000], measure_scaling);
    if let [Some(erased), Some(monomorphised)] = ["dominators_erased", "dominators_monomorphised"].map(code_size) {
        println!("\nCode: {erased} bytes through &dyn, {monomorphised} monomorphised for each type of graph");
    }
}
