//! Blocks, edges and dominance.

use super::{Check, Verifier, require};
use crate::ir::{Block, Opcode, Properties, Value};
use crate::{Diagnostic, analysis};
use cranelift_entity::EntityRef;
use gpuc_cfg::DominatorTree;

/// The rank of a value that no block lists. Those that one lists are numbered in order from 1.
const UNLISTED: u32 = 0;

impl Verifier<'_> {
    #[cold]
    pub(super) fn diagnose(self, value: Value, problem: String) -> Diagnostic {
        let (function, node) = (self.function, &self.function[value]);
        if node.position.offset().is_some() {
            return Diagnostic::new(node.position, problem);
        }
        let (name, opcode) = (&function.name, node.opcode.name());
        Diagnostic::new(function.position, format!("{problem}, at `%v{} = {opcode}` in `@{name}`", value.index()))
    }

    /// Checks that the blocks make a graph, and ranks their values.
    pub(super) fn check_blocks(self) -> Result<Vec<u32>, Diagnostic> {
        let function = self.function;
        let (mut ranks, mut rank) = (vec![UNLISTED; function.value_count()], UNLISTED);
        let mut is_edge_used = vec![false; function.edge_count()];
        for block in function.blocks() {
            let (parameters, instructions) = (function.parameters(block), function.instructions(block));
            let Some(&last) = instructions.last() else {
                return Err(Diagnostic::new(function.position, format!("{block} of `@{}` is empty", function.name)));
            };
            for (index, &value) in parameters.iter().chain(instructions).enumerate() {
                rank += 1;
                let is_new = std::mem::replace(&mut ranks[value.index()], rank) == UNLISTED;
                let node = &function[value];
                let is_in_place = is_new && function.block_of(value) == Some(block);
                let is_of_its_kind = (node.opcode == Opcode::Parameter) == (index < parameters.len());
                require(is_in_place && is_of_its_kind, "a block lists a value that does not belong there")
                    .and_then(|()| {
                        require(
                            node.is(Properties::TERMINATOR) == (value == last),
                            "a block must end with its one terminator",
                        )
                    })
                    .and_then(|()| self.check_type(node.ty))
                    .map_err(|problem| self.diagnose(value, problem))?;
            }
            self.check_edges(block, &mut is_edge_used).map_err(|problem| self.diagnose(last, problem))?;
        }
        let parameters = function.parameters(function.entry()).iter().map(|&parameter| function[parameter].ty);
        // In legal IR the arguments are loaded, and the entry has no parameters.
        if parameters.len() > 0 && !parameters.eq(function.arguments.iter().map(|argument| argument.ty)) {
            return Err(Diagnostic::new(function.position, "the entry's parameters are not the function's arguments"));
        }
        Ok(ranks)
    }

    fn check_edges(self, block: Block, is_edge_used: &mut [bool]) -> Check {
        let function = self.function;
        let (terminator, edges) = (function.terminator(block), function.outgoing_edges(block));
        let expected = match function[terminator].opcode {
            Opcode::Jump => 1,
            Opcode::Branch => 2,
            Opcode::Switch => function.operands(terminator).len(),
            _ => 0,
        };
        require(edges.len() == expected, "this terminator has the wrong number of edges")?;
        for &edge in edges {
            let target = function.edge_target(edge);
            require(!std::mem::replace(&mut is_edge_used[edge.index()], true), "two terminators share an edge")?;
            require(target.index() < function.block_count(), "an edge leads to no block")?;
            require(target != function.entry(), "no edge may lead to the entry block")?;
            let (arguments, parameters) = (function.edge_arguments(edge), function.parameters(target));
            if arguments.len() != parameters.len() {
                return Err(format!(
                    "an edge gives {} arguments to a block that takes {}",
                    arguments.len(),
                    parameters.len()
                ));
            }
            for (&argument, &parameter) in arguments.iter().zip(parameters) {
                require(argument.index() < function.value_count(), "an edge's argument is of another function")?;
                self.expect_type("an edge's argument", function[argument].ty, function[parameter].ty)?;
            }
        }
        Ok(())
    }

    /// Checks each instruction, and that its operands are defined on every path to it.
    pub(super) fn check_uses(self, ranks: &[u32]) -> Result<(), Diagnostic> {
        let function = self.function;
        let tree = (function.block_count() > 1).then(|| DominatorTree::compute(&analysis::graph(function)));
        for block in function.blocks() {
            let is_reachable = tree.as_ref().is_none_or(|tree| tree.is_reachable(block));
            let is_available = |operand: Value, user: Value| match ranks.get(operand.index()) {
                None => false,
                Some(&UNLISTED) => function[operand].is(Properties::CONSTANT),
                Some(_) if !is_reachable => true,
                Some(&rank) => match (function.block_of(operand), &tree) {
                    (Some(home), Some(tree)) if home != block => tree.is_reachable(home) && tree.dominates(home, block),
                    _ => rank < ranks[user.index()],
                },
            };
            let check_operands = |user: Value, operands: &[Value]| match operands
                .iter()
                .find(|&&operand| !is_available(operand, user))
            {
                Some(&operand) => Err(self.diagnose(user, self.unavailable(operand))),
                None => Ok(()),
            };
            for &instruction in function.instructions(block) {
                check_operands(instruction, function.operands(instruction))?;
                self.check_instruction(instruction).map_err(|problem| self.diagnose(instruction, problem))?;
            }
            for &edge in function.outgoing_edges(block) {
                check_operands(function.terminator(block), function.edge_arguments(edge))?;
            }
        }
        Ok(())
    }

    #[cold]
    fn unavailable(self, operand: Value) -> String {
        let name = (operand.index() < self.function.value_count()).then(|| self.function.value_name(operand)).flatten();
        let name = name.map_or_else(|| format!("v{}", operand.index()), |name| name.to_string());
        format!("`%{name}` is not defined on every path to this use")
    }
}
