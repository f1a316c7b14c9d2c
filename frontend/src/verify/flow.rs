//! Blocks, edges and dominance.

use super::{Check, Verifier, require};
use crate::ir::{Block, Opcode, Properties, Value};
use crate::{Diagnostic, analysis};
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use gpuc_cfg::DominatorTree;

/// The rank of a value that no block lists. Those that one lists are numbered in order from 1.
const UNLISTED: u32 = 0;
const CONSTANT: u32 = u32::MAX;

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
    pub(super) fn check_blocks(self) -> Result<Buffer<u32>, Diagnostic> {
        let function = self.function;
        let (mut ranks, mut rank) = (Buffer::filled(UNLISTED, function.value_count()), UNLISTED);
        let mut is_edge_used = Buffer::filled(false, function.edge_count());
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
                let check = || {
                    require(is_in_place && is_of_its_kind, "a block lists a value that does not belong there")?;
                    require(
                        node.is(Properties::TERMINATOR) == (value == last),
                        "a block must end with its one terminator",
                    )?;
                    self.check_type(node.ty)
                };
                check().map_err(|problem| self.diagnose(value, problem))?;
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

    pub(super) fn check_constants(self, ranks: &mut [u32]) -> Result<(), Diagnostic> {
        for (value, rank) in (0..).map(Value::new).zip(ranks).filter(|(_, rank)| **rank == UNLISTED) {
            if self.function[value].is(Properties::CONSTANT) {
                self.check_constant(value).map_err(|problem| self.diagnose(value, problem))?;
                *rank = CONSTANT;
            }
        }
        Ok(())
    }

    /// Checks each instruction, and that its operands are defined on every path to it.
    pub(super) fn check_uses(self, ranks: &[u32]) -> Result<(), Diagnostic> {
        let function = self.function;
        let tree = (function.block_count() > 1).then(|| DominatorTree::compute(&analysis::graph(function)));
        for block in function.blocks() {
            let first = function.parameters(block).first().unwrap_or(&function.instructions(block)[0]);
            let uses = Uses { verifier: self, ranks, tree: tree.as_ref(), block, first_rank: ranks[first.index()] };
            for &instruction in function.instructions(block) {
                let operands = function.operands(instruction);
                uses.check(instruction, operands)?;
                self.check_instruction(instruction, operands).map_err(|problem| self.diagnose(instruction, problem))?;
            }
            for &edge in function.outgoing_edges(block) {
                uses.check(function.terminator(block), function.edge_arguments(edge))?;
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

/// What the instructions of one block may use.
struct Uses<'a> {
    verifier: Verifier<'a>,
    ranks: &'a [u32],
    /// A function of one block needs none.
    tree: Option<&'a DominatorTree>,
    block: Block,
    first_rank: u32,
}

impl Uses<'_> {
    #[inline(always)]
    fn check(&self, user: Value, operands: &[Value]) -> Result<(), Diagnostic> {
        let earlier_in_block = self.first_rank..self.ranks[user.index()];
        for &operand in operands {
            let rank = self.ranks.get(operand.index()).copied().unwrap_or(UNLISTED);
            if !(rank == CONSTANT || earlier_in_block.contains(&rank) || (rank != UNLISTED && self.reaches(operand))) {
                return Err(self.verifier.diagnose(user, self.verifier.unavailable(operand)));
            }
        }
        Ok(())
    }

    /// Whether a value is defined on every path to the block's start. If there is no such path, any value is.
    #[inline]
    fn reaches(&self, value: Value) -> bool {
        let (Some(tree), Some(home)) = (self.tree, self.verifier.function.block_of(value)) else { return false };
        !tree.is_reachable(self.block) || (tree.is_reachable(home) && tree.strictly_dominates(home, self.block))
    }
}
