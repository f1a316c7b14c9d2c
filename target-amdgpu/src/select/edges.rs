//! Block parameters, and the edges of both graphs that give them their values.
//!
//! A parameter in vector registers gets its arguments from thread edges, and one in scalar registers from wave edges.

use super::conditions::IdleBits;
use super::control::Divergence;
use super::{Lowered, Selector};
use crate::emitter::{Dword, Word};
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use gpuc_frontend::ir::{Block, Edge, Type, Value};
use gpuc_isa_amdgpu::Opcode::VCmpNeU32;
use gpuc_lowering::wave::{Arguments, Role, WaveBlock, WaveEdge};
use gpuc_mir::{self as mir, Argument, Class, File};
use std::ops::Range;

/// What passes from block to block.
pub(super) struct Flow {
    /// Lists of scalar dwords, each in the order of its block's scalar parameters.
    dwords: Buffer<Dword>,
    /// For each wave block.
    parameters: Buffer<Range<usize>>,
    /// For each thread edge.
    arguments: Buffer<Range<usize>>,
    /// For each mask of the wave CFG.
    pub mask_words: Buffer<Word>,
    pub divergence: Option<Divergence>,
    /// While the current block runs.
    pub lanes_may_wait: bool,
}

impl Flow {
    pub fn new(Lowered { function, masks, .. }: Lowered<'_>) -> Self {
        Self {
            dwords: Buffer::new(),
            parameters: Buffer::new(),
            arguments: Buffer::filled(0..0, function.edge_count()),
            mask_words: Buffer::filled(Word::UNDEFINED, masks.count()),
            divergence: None,
            lanes_may_wait: false,
        }
    }
}

pub(super) fn mir_block(block: WaveBlock) -> mir::Block {
    mir::Block::new(block.index())
}

fn argument(dword: Dword) -> Option<Argument> {
    dword.as_constant().map(Argument::Constant).or(dword.register().map(Argument::Value))
}

impl Selector<'_> {
    /// Floats are computed on the vector unit, so a uniform one is at home there too.
    fn class_of(&self, parameter: Value) -> Class {
        match self.function[parameter].ty {
            _ if self.wave.is_parked(parameter) => Class::Vector,
            Type::I1 => Class::Mask,
            ty if ty.is_float() || self.uniformity.is_divergent(parameter) => Class::Vector,
            _ => Class::Scalar,
        }
    }

    fn parameter_width(&self, parameter: Value) -> usize {
        match (self.function[parameter].ty, self.class_of(parameter)) {
            (Type::I1, Class::Vector) => 1,
            (ty, _) => self.dword_count(ty),
        }
    }

    /// Edges come before their targets, so all parameters are made first.
    pub(super) fn declare_parameters(&mut self) {
        for (wave_block, data) in self.wave.blocks.iter() {
            let first = self.flow.dwords.len();
            if let Role::Body(block) | Role::Gate(block) = data.role {
                for &parameter in self.function.parameters(block) {
                    self.declare_parameter(wave_block, parameter, data.role == Role::Body(block));
                }
            }
            self.flow.parameters.push(first..self.flow.dwords.len());
            for &mask in self.masks.parameters(wave_block) {
                self.flow.mask_words[mask.index()] =
                    self.new_parameter(wave_block, Class::Mask, self.out.mask_dwords());
            }
        }
    }

    fn declare_parameter(&mut self, block: WaveBlock, parameter: Value, is_body: bool) {
        let (class, width) = (self.class_of(parameter), self.parameter_width(parameter));
        if class == Class::Vector && !is_body {
            return;
        }
        let dwords = self.new_parameter(block, class, width).dwords();
        if class != Class::Vector {
            self.flow.dwords.extend_from_slice(&dwords[..width]);
        }
        if self.is_converted(parameter) {
            self.values.homes[parameter.index()].copies[File::Vector as usize] = self.keep(&dwords);
        } else if is_body {
            self.define(parameter, &dwords);
        }
    }

    fn new_parameter(&mut self, block: WaveBlock, class: Class, width: usize) -> Word {
        let [low, high] =
            [0, 1].map(
                |index| {
                    if index < width { self.out.new_parameter(mir_block(block), class) } else { Dword::UNDEFINED }
                },
            );
        Word { low, high }
    }

    /// Whether a parameter waits in vector registers, though it is of more use in scalar ones.
    fn is_converted(&self, parameter: Value) -> bool {
        let ty = self.function[parameter].ty;
        self.wave.is_parked(parameter) && (ty == Type::I1 || !ty.is_float() && !self.uniformity.is_divergent(parameter))
    }

    pub(super) fn convert_parameters(&mut self, block: Block) {
        for &parameter in self.function.parameters(block) {
            if !self.is_converted(parameter) {
                continue;
            }
            let first = self.values.homes[parameter.index()].copies[File::Vector as usize] as usize;
            let per_lane = Word { low: self.values.pool[first], high: self.values.pool[first + 1] };
            if self.function[parameter].ty == Type::I1 {
                let mask = self.out.emit(VCmpNeU32, &[Word::ZERO, per_lane]);
                self.define_condition(parameter, mask, IdleBits::Zero(block));
            } else {
                let scalars = per_lane.dwords().map(|dword| self.out.move_dword(File::Scalar, dword));
                self.define(parameter, &scalars);
            }
        }
    }

    pub(super) fn add_thread_edge(&mut self, edge: Edge) {
        let target = self.function.edge_target(edge);
        if self.wave.only_returns(target) {
            self.out.mir.thread_edge(self.out.at.mir_block, mir::Block::new(self.wave.blocks.len() - 1));
            return;
        }
        let thread_edge = self.out.mir.thread_edge(self.out.at.mir_block, self.out.bodies[target.index()]);
        let first = self.flow.dwords.len();
        for (&parameter, &value) in self.function.parameters(target).iter().zip(self.function.edge_arguments(edge)) {
            let (class, width) = (self.class_of(parameter), self.parameter_width(parameter));
            let word = self.argument_word(value, parameter);
            let home = self.values.homes[parameter.index()];
            let receivers =
                if self.is_converted(parameter) { home.copies[File::Vector as usize] } else { home.first } as usize;
            for (index, dword) in word.dwords().into_iter().enumerate().take(width) {
                match (class, self.values.pool[receivers + index].register().zip(argument(dword))) {
                    (Class::Vector, Some((receiver, argument))) => self.out.mir.pass(thread_edge, receiver, argument),
                    (_, Some((receiver, argument))) => {
                        self.out.mir.pass_on_thread_edge(thread_edge, receiver, argument)
                    }
                    (_, None) => {}
                }
                self.flow.dwords.extend((class != Class::Vector).then_some(dword));
            }
        }
        self.flow.arguments[edge.index()] = first..self.flow.dwords.len();
    }

    /// Lanes that meet with the same argument must bring the same copy of it, or the MIR would look divergent. And the
    /// wave may pass a scalar argument for lanes that came by another edge, with this block skipped.
    fn argument_word(&mut self, value: Value, parameter: Value) -> Word {
        let class = self.class_of(parameter);
        let may_meet = self.flow.lanes_may_wait || self.uniformity.is_divergent_branch(self.out.at.block);
        let is_shared = may_meet && !self.uniformity.is_divergent(parameter) || class == Class::Scalar;
        match (self.function[value].ty, class) {
            (Type::I1, Class::Vector) => self.per_lane(value, is_shared),
            (Type::I1, _) => self.mask(value),
            _ if is_shared && self.function.block_of(value).is_some() => {
                let first = self.copy_beside(value, class.file());
                Word {
                    low: self.values.pool[first],
                    high: self.values.pool[first + self.parameter_width(parameter) - 1],
                }
            }
            _ => {
                let [low, high] = self.word(value).dwords().map(|dword| self.out.move_register(class.file(), dword));
                Word { low, high }
            }
        }
    }

    pub(super) fn add_wave_edge(&mut self, from: WaveBlock, edge: WaveEdge) {
        let data = self.wave.edges[edge];
        let wave_edge = self.out.mir.wave_edge(mir_block(from), mir_block(data.target));
        let flow = &self.flow;
        let arguments = match data.arguments {
            Arguments::Undefined => 0..0,
            Arguments::Of(thread_edge) => flow.arguments[thread_edge.index()].clone(),
            Arguments::OfGate(gate) => flow.parameters[gate.index()].clone(),
        };
        let scalars = flow.dwords[flow.parameters[data.target.index()].clone()].iter().zip(&flow.dwords[arguments]);
        let masks = self.masks.parameters(data.target).iter().zip(self.masks.arguments(edge)).flat_map(|(to, from)| {
            let from = from.map_or(Word::ZERO, |mask| self.flow.mask_words[mask.index()]);
            self.flow.mask_words[to.index()].dwords().into_iter().zip(from.dwords())
        });
        for (parameter, dword) in scalars.map(|(&parameter, &dword)| (parameter, dword)).chain(masks) {
            if let Some((parameter, argument)) = parameter.register().zip(argument(dword)) {
                self.out.mir.pass(wave_edge, parameter, argument);
            }
        }
    }
}
