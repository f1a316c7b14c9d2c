//! Each value has one definition, which comes before its uses and, for a vector, dominates them.

use gpuc_buffers::Table;
use gpuc_cfg::DominatorTree;

use super::{Fault, Verdict, ensure, locate};
use crate::{Block, Class, Edge, File, Function, Value};

pub(super) fn verify(function: &Function) -> Result<(), Fault> {
    let dominators = DominatorTree::compute(&function.thread_cfg().snapshot());
    let mut values = Values { function, dominators, definitions: Table::sized(function.value_count()) };
    function.blocks().try_for_each(|block| values.block(block))
}

struct Values<'a> {
    function: &'a Function,
    dominators: DominatorTree,
    /// The block of each definition that the walk has passed.
    definitions: Table<Value, Option<Block>>,
}

impl Values<'_> {
    fn block(&mut self, block: Block) -> Result<(), Fault> {
        let function = self.function;
        for &parameter in function.graphs.iter().flat_map(|graph| graph.parameters(block)) {
            locate(self.define(parameter, block), block, None)?;
        }
        for (index, instruction) in function.instructions(block).iter().enumerate() {
            for &value in function.used_values(instruction) {
                locate(self.read(value, block), block, Some(index))?;
            }
            for &value in function.defined_values(instruction) {
                locate(self.define(value, block), block, Some(index))?;
            }
        }
        for file in [File::Scalar, File::Vector] {
            let mut edges = function.cfg_of(file).outgoing(block).iter();
            locate(edges.try_for_each(|&edge| self.edge(file, edge)), block, None)?;
        }
        Ok(())
    }

    fn define(&mut self, value: Value, block: Block) -> Verdict {
        ensure(self.definitions[value].replace(block).is_none(), || format!("{value} is defined twice"))
    }

    fn read(&self, value: Value, block: Block) -> Verdict {
        if value.is_undefined() {
            return Ok(());
        }
        let definition = self.definitions[value].ok_or_else(|| format!("{value} is used before its definition"))?;
        let is_reached = self.function.class(value) != Class::Vector
            || !self.dominators.is_reachable(block)
            || self.dominators.dominates(definition, block);
        ensure(is_reached, || format!("the definition of {value} does not dominate its use"))
    }

    fn edge(&self, file: File, edge: Edge) -> Verdict {
        let graph = self.function.cfg_of(file);
        let (source, target) = (graph.source(edge), graph.target(edge));
        let mut passed: Vec<_> = graph.arguments(edge).iter().map(|&(parameter, _)| parameter).collect();
        passed.sort_unstable();
        ensure(passed.is_sorted_by(|left, right| left < right), || {
            format!("a parameter of {target} gets two arguments")
        })?;
        // Parameters are listed in the order in which they were made, which is that of their numbers.
        let are_parameters = passed.iter().all(|value| graph.parameters(target).binary_search(value).is_ok());
        ensure(are_parameters, || format!("an argument goes to no parameter of {target}"))?;
        graph.arguments(edge).iter().filter_map(|(_, argument)| argument.value()).try_for_each(|value| {
            ensure(self.function.class(value).file() == file, || format!("{value} is passed to the other file"))?;
            self.read(value, source)
        })
    }
}
