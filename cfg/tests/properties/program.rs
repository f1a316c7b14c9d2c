//! Random programs in SSA form, over any graph.

use cranelift_entity::{EntityRef, SecondaryMap};
use fastrand::Rng;
use gpuc_cfg::{Block, Cfg, Divergence, DominatorTree, Graph, Inst, Ssa, SsaVisitor, Value};
use std::collections::BTreeMap;

/// The first values are constants.
pub const CONSTANTS: usize = 3;

#[derive(Clone, Debug)]
pub struct Step {
    pub result: Value,
    pub operands: Vec<Value>,
    pub divergence: Divergence,
}

impl Step {
    pub fn instruction(&self) -> Inst {
        Inst::new(self.result.index())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Code {
    pub parameters: Vec<Value>,
    pub steps: Vec<Step>,
    pub condition: Vec<Value>,
    pub arguments: Vec<Vec<Value>>,
}

#[derive(Debug)]
pub struct Program {
    pub blocks: SecondaryMap<Block, Code>,
    pub value_count: usize,
}

impl std::ops::Index<Block> for Program {
    type Output = Code;

    fn index(&self, block: Block) -> &Code {
        &self.blocks[block]
    }
}

impl Program {
    pub fn new() -> Self {
        Self { blocks: SecondaryMap::new(), value_count: CONSTANTS }
    }

    pub fn new_value(&mut self) -> Value {
        self.value_count += 1;
        Value::new(self.value_count - 1)
    }

    pub fn add_parameter(&mut self, block: Block) -> Value {
        let parameter = self.new_value();
        self.blocks[block].parameters.push(parameter);
        parameter
    }

    pub fn add_step(&mut self, block: Block, operands: &[Value], divergence: Divergence) -> Value {
        let result = self.new_value();
        self.blocks[block].steps.push(Step { result, operands: operands.to_vec(), divergence });
        result
    }

    /// Most conditions are constants or sources, so that uniform control flow survives beside divergent.
    pub fn random(graph: &Graph, rng: &mut Rng) -> Self {
        let (tree, mut program) = (DominatorTree::compute(graph), Self::new());
        let source_percent = rng.u32(5..40);
        for block in graph.blocks().skip(1) {
            (0..rng.usize(0..3)).for_each(|_| _ = program.add_parameter(block));
        }
        for &block in tree.preorder() {
            for _ in 0..rng.usize(0..3) {
                let operands = [(); 2].map(|()| program.pick(&tree, block, rng));
                let divergence = [Divergence::Inherited, Divergence::Never][usize::from(rng.u32(0..8) == 0)];
                program.add_step(block, &operands, divergence);
            }
            let mut argument = |_: &Value| if rng.bool() { Value::new(0) } else { program.pick(&tree, block, rng) };
            let arguments =
                graph.edge_targets(block).iter().map(|&to| program[to].parameters.iter().map(&mut argument).collect());
            program.blocks[block].arguments = arguments.collect();
            program.blocks[block].condition = match rng.u32(0..100) {
                roll if roll < source_percent => vec![program.add_step(block, &[], Divergence::Source)],
                roll if roll < 75 => vec![],
                _ => vec![program.pick(&tree, block, rng)],
            };
        }
        program
    }

    /// A constant, or a value of the block or of one of its dominators.
    fn pick(&self, tree: &DominatorTree, mut block: Block, rng: &mut Rng) -> Value {
        while let Some(parent) = tree.immediate_dominator(block).filter(|_| rng.u32(0..3) > 0) {
            block = parent;
        }
        let values: Vec<Value> = self.values(block).collect();
        rng.choice(values).unwrap_or(Value::new(rng.usize(0..CONSTANTS)))
    }

    pub fn values(&self, block: Block) -> impl Iterator<Item = Value> {
        self[block].parameters.iter().copied().chain(self[block].steps.iter().map(|step| step.result))
    }

    pub fn homes(&self) -> BTreeMap<Value, Block> {
        self.blocks.keys().flat_map(|block| self.values(block).map(move |value| (value, block))).collect()
    }
}

impl Ssa for Program {
    fn value_count(&self) -> usize {
        self.value_count
    }

    fn visit_block(&self, block: Block, visitor: &mut dyn SsaVisitor) {
        let code = &self[block];
        code.parameters.iter().for_each(|&parameter| visitor.parameter(parameter, Divergence::Inherited));
        for step in &code.steps {
            visitor.instruction(step.instruction(), &[step.result], &step.operands, step.divergence);
        }
        visitor.terminator(Inst::new(self.value_count + block.index()), &code.condition, Divergence::Inherited);
        code.arguments.iter().for_each(|arguments| visitor.edge(arguments));
    }
}
