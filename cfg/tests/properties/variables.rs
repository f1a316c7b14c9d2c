//! SSA construction against running the program with its variables.

use crate::graphs::{EdgesToEntry, for_random_graphs, reach};
use crate::program::Program;
use cranelift_entity::{EntityRef, SecondaryMap};
use gpuc_cfg::{Block, Cfg, Divergence, Reversed, SsaEditor, Value, Variable, Variables};
use std::collections::BTreeMap;

const VARIABLES: usize = 3;
const UNDEFINED: usize = 0;

#[derive(Clone, Copy)]
enum Statement {
    /// The variable gets a new value.
    Define(Variable, Value),
    /// The first variable gets what the second holds, which was read as the value.
    Copy(Variable, Variable, Value),
}

struct Editor {
    program: Program,
    parameters: Vec<(Block, Variable)>,
}

impl SsaEditor for Editor {
    fn add_parameter(&mut self, block: Block, variable: Variable) -> Value {
        self.parameters.push((block, variable));
        self.program.add_parameter(block)
    }

    fn add_argument(&mut self, from: Block, edge: usize, argument: Value) {
        self.program.blocks[from].arguments[edge].push(argument);
    }

    fn undefined(&mut self, _: Variable) -> Value {
        Value::new(UNDEFINED)
    }
}

/// Whether the first statement that names the variable reads it.
fn reads_first(statements: &[Statement], variable: Variable) -> Option<bool> {
    statements.iter().find_map(|statement| match *statement {
        Statement::Copy(_, from, _) if from == variable => Some(true),
        Statement::Copy(to, ..) | Statement::Define(to, _) => (to == variable).then_some(false),
    })
}

#[test]
fn each_read_sees_the_last_assignment_and_no_parameter_is_dead() {
    for_random_graphs(4000, EdgesToEntry::Never, |graph, rng| {
        let (mut program, mut variables) = (Program::new(), Variables::default());
        let mut statements: SecondaryMap<Block, Vec<Statement>> = SecondaryMap::new();
        for _ in 0..2 * graph.block_count() {
            let block = Block::new(rng.usize(0..graph.block_count()));
            let [to, from] = [(); 2].map(|()| Variable::new(rng.usize(0..VARIABLES)));
            let statement = match rng.bool() {
                true => Statement::Define(to, program.add_step(block, &[], Divergence::Inherited)),
                false => Statement::Copy(to, from, variables.read(from, block, || program.new_value())),
            };
            let (Statement::Define(_, value) | Statement::Copy(_, _, value)) = statement;
            variables.assign(to, block, value);
            statements[block].push(statement);
        }
        graph
            .blocks()
            .for_each(|block| program.blocks[block].arguments = vec![vec![]; graph.edge_targets(block).len()]);
        let mut editor = Editor { program, parameters: Vec::new() };
        let replacements: BTreeMap<Value, Value> = variables.resolve(graph, &mut editor).into_iter().collect();
        let (program, replaced) = (editor.program, |value| replacements.get(&value).copied().unwrap_or(value));

        for (join, variable) in editor.parameters {
            let use_of = |block| reads_first(&statements[block], variable);
            let readers: Vec<Block> = graph.blocks().filter(|&block| use_of(block) == Some(true)).collect();
            assert!(reach(&Reversed::new(graph, join), &readers, |block| use_of(block) != Some(false)).contains(&join));
        }

        let (mut block, mut held, mut values) =
            (graph.entry(), [0; VARIABLES], BTreeMap::from([(Value::new(UNDEFINED), 0)]));
        for _ in 0..50 {
            for &statement in &statements[block] {
                match statement {
                    Statement::Define(to, value) => {
                        held[to.index()] = rng.u64(..);
                        values.insert(value, held[to.index()]);
                    }
                    Statement::Copy(to, from, value) => {
                        assert_eq!(values[&replaced(value)], held[from.index()]);
                        held[to.index()] = held[from.index()];
                    }
                }
            }
            let Some(edge) = rng.choice(0..graph.edge_targets(block).len()) else { break };
            let passed: Vec<u64> =
                program[block].arguments[edge].iter().map(|&value| values[&replaced(value)]).collect();
            block = graph.edge_targets(block)[edge];
            assert_eq!(passed.len(), program[block].parameters.len());
            values.extend(program[block].parameters.iter().copied().zip(passed));
        }
    });
}
