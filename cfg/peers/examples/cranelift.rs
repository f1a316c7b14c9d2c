//! Analyses Cranelift's IR, as if each function ran in the lanes of a wave with its first argument as the lane's index.
//!
//! `cargo run --manifest-path cfg/peers/Cargo.toml --example cranelift`

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{self, BlockArg, Function, InstBuilder, types};
use cranelift_codegen::{dominator_tree, flowgraph};
use gpuc_cfg::{Block, CycleNest, Divergence, DominatorTree, Graph, Inst, Ssa, SsaVisitor, Uniformity, Value};

fn ours(block: ir::Block) -> Block {
    Block::from_u32(block.as_u32())
}

fn theirs(block: Block) -> ir::Block {
    ir::Block::from_u32(block.as_u32())
}

/// Cranelift's own flow graph keeps sets of blocks, so the edges are read from the terminators.
fn graph(function: &Function) -> Graph {
    let entry = function.layout.entry_block().expect("the function has a body");
    Graph::new(function.dfg.num_blocks(), ours(entry), |block| function.block_successors(theirs(block)).map(ours))
}

struct View<'a>(&'a Function);

impl View<'_> {
    fn values(&self, values: impl IntoIterator<Item = ir::Value>) -> Vec<Value> {
        values.into_iter().map(|value| Value::from_u32(self.0.dfg.resolve_aliases(value).as_u32())).collect()
    }
}

impl Ssa for View<'_> {
    fn value_count(&self) -> usize {
        self.0.dfg.num_values()
    }

    fn visit_block(&self, block: Block, visitor: &mut dyn SsaVisitor) {
        let (dfg, layout, block) = (&self.0.dfg, &self.0.layout, theirs(block));
        for (index, parameter) in self.values(dfg.block_params(block).to_vec()).into_iter().enumerate() {
            let is_lane = index == 0 && layout.entry_block() == Some(block);
            visitor.parameter(parameter, if is_lane { Divergence::Source } else { Divergence::Inherited });
        }
        for inst in layout.block_insts(block) {
            let (handle, operands) = (Inst::from_u32(inst.as_u32()), self.values(dfg.inst_args(inst).to_vec()));
            if dfg.insts[inst].opcode().is_terminator() {
                visitor.terminator(handle, &operands, Divergence::Inherited);
            } else {
                let results = self.values(dfg.inst_results(inst).to_vec());
                visitor.instruction(handle, &results, &operands, Divergence::Inherited);
            }
            for edge in dfg.insts[inst].branch_destination(&dfg.jump_tables, &dfg.exception_tables) {
                visitor.edge(&self.values(edge.args(&dfg.value_lists).filter_map(|argument| argument.as_value())));
            }
        }
    }
}

/// Each block after the entry takes a number and passes on that number plus the second argument. It branches on
/// the first argument or on its sum.
fn random_function(rng: &mut fastrand::Rng, block_count: usize) -> Function {
    let mut function = Function::new();
    let blocks: Vec<ir::Block> = (0..block_count).map(|_| function.dfg.make_block()).collect();
    let numbers: Vec<_> = blocks.iter().map(|&block| function.dfg.append_block_param(block, types::I32)).collect();
    let step = function.dfg.append_block_param(blocks[0], types::I32);
    let mut cursor = FuncCursor::new(&mut function);
    for (index, &block) in blocks.iter().enumerate() {
        cursor.insert_block(block);
        let sum = cursor.ins().iadd(if index == 0 { step } else { numbers[index] }, step);
        let (condition, arguments) = (if rng.u32(0..4) == 0 { numbers[0] } else { sum }, [BlockArg::Value(sum)]);
        let mut target = || blocks[rng.usize(1..block_count)];
        match index + 1 < block_count {
            true => cursor.ins().brif(condition, target(), &arguments, target(), &arguments),
            false => cursor.ins().return_(&[]),
        };
    }
    function
}

fn check_against_cranelift(function: &Function) {
    let flow = flowgraph::ControlFlowGraph::with_function(function);
    let expected = dominator_tree::DominatorTree::with_function(function, &flow);
    let tree = DominatorTree::compute(&graph(function));
    for block in function.layout.blocks() {
        assert_eq!(tree.immediate_dominator(ours(block)).map(theirs), expected.idom(block));
    }
}

fn main() {
    let function = random_function(&mut fastrand::Rng::with_seed(3), 6);
    print!("{function}");
    let graph = graph(&function);
    let cycles = CycleNest::compute(&graph);
    let uniformity = Uniformity::compute(&graph, &View(&function), &cycles);
    for value in View(&function).values(function.dfg.values()) {
        if let Some(cause) = uniformity.cause(value) {
            println!("{value} is divergent: {cause:?}");
        }
    }
    check_against_cranelift(&function);
    println!("the dominators are Cranelift's");
}

#[test]
fn dominators_agree_on_random_functions() {
    main();
    (0..500).for_each(|seed| check_against_cranelift(&random_function(&mut fastrand::Rng::with_seed(seed), 30)));
}
