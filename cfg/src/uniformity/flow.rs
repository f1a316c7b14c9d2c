//! A flat record of who uses each value, made in one visit of the client's blocks.

use crate::support::{Chains, Lists};
use crate::{Block, Cfg, Cycle, CycleNest, Divergence, Inst, Ssa, SsaVisitor, Value};
use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use gpuc_buffers::Buffer;

/// A *user* is what can be divergent: a value, by its own number, or a block's branch, numbered after the values.
pub(super) struct Flow {
    /// The block of each value.
    pub homes: Buffer<PackedOption<Block>>,
    /// For each value, the users that inherit its divergence.
    pub users: Chains<u32>,
    pub sources: Buffer<u32>,
    /// By position in the order. `None` stands for a parameter that does not inherit divergence.
    pub parameters: Lists<Option<Value>>,
    /// For each edge, sorted by the position of its source.
    pub arguments: Lists<Value>,
}

struct Recorder {
    flow: Flow,
    block: Block,
    has_choice: bool,
    /// What the block's parameters and instructions are taken to be, whatever the client says.
    forced_parameters: Option<Divergence>,
    forced_instructions: Option<Divergence>,
    parameters: Buffer<Option<Value>>,
}

impl Flow {
    pub fn record(cfg: &dyn Cfg, ssa: &dyn Ssa, cycles: &CycleNest, scope: Option<Cycle>) -> Self {
        let (values, blocks) = (ssa.value_count(), cycles.order().len());
        let flow = Self {
            homes: Buffer::filled(None.into(), values),
            users: Chains::new(values, 2 * values),
            sources: Buffer::new(),
            parameters: Lists::with_capacity(blocks, blocks),
            arguments: Lists::with_capacity(2 * blocks, 2 * blocks),
        };
        let mut recorder = Recorder {
            flow,
            block: cfg.entry(),
            has_choice: false,
            forced_parameters: None,
            forced_instructions: None,
            parameters: Buffer::new(),
        };
        for &block in cycles.order() {
            (recorder.block, recorder.has_choice) = (block, cfg.edge_targets(block).len() > 1);
            if let Some(cycle) = scope {
                recorder.forced_instructions = (!cycles.contains(cycle, block)).then_some(Divergence::Never);
                let is_header = block == cycles.header(cycle);
                recorder.forced_parameters = is_header.then_some(Divergence::Source).or(recorder.forced_instructions);
            }
            ssa.visit_block(block, &mut recorder);
            recorder.flow.parameters.push(recorder.parameters.drain(..));
        }
        recorder.flow.connect_arguments(cfg, cycles);
        recorder.flow
    }

    fn connect_arguments(&mut self, cfg: &dyn Cfg, cycles: &CycleNest) {
        for (edge, &target) in cycles.order().iter().flat_map(|&block| cfg.edge_targets(block)).enumerate() {
            let (parameters, arguments) = (&self.parameters[cycles.position(target)], &self.arguments[edge]);
            assert_eq!(parameters.len(), arguments.len(), "an edge has an argument for each parameter of {target}");
            for (parameter, argument) in parameters.iter().zip(arguments) {
                if let Some(parameter) = parameter {
                    self.users.push(argument.as_u32(), parameter.as_u32());
                }
            }
        }
    }

    /// The block whose branch `user` is, unless it is a value.
    pub fn as_branch(&self, user: u32) -> Option<Block> {
        (user as usize).checked_sub(self.homes.len()).map(Block::new)
    }

    pub fn block_of(&self, user: u32) -> Block {
        self.as_branch(user).or_else(|| self.homes[user as usize].expand()).expect("a user is in a block")
    }

    #[inline]
    fn connect(&mut self, user: u32, operands: &[Value], divergence: Divergence) {
        match divergence {
            Divergence::Inherited => operands.iter().for_each(|operand| self.users.push(operand.as_u32(), user)),
            Divergence::Source => self.sources.push(user),
            Divergence::Never => {}
        }
    }
}

impl SsaVisitor for Recorder {
    fn parameter(&mut self, value: Value, divergence: Divergence) {
        let divergence = self.forced_parameters.unwrap_or(divergence);
        self.flow.homes[value.index()] = self.block.into();
        self.flow.connect(value.as_u32(), &[], divergence);
        self.parameters.push((divergence == Divergence::Inherited).then_some(value));
    }

    fn instruction(&mut self, _: Inst, results: &[Value], operands: &[Value], divergence: Divergence) {
        for result in results {
            self.flow.homes[result.index()] = self.block.into();
            self.flow.connect(result.as_u32(), operands, self.forced_instructions.unwrap_or(divergence));
        }
    }

    fn terminator(&mut self, _: Inst, operands: &[Value], divergence: Divergence) {
        if self.has_choice {
            self.flow.connect(
                self.flow.homes.len() as u32 + self.block.as_u32(),
                operands,
                self.forced_instructions.unwrap_or(divergence),
            );
        }
    }

    fn edge(&mut self, arguments: &[Value]) {
        self.flow.arguments.push(arguments.iter().copied());
    }
}
