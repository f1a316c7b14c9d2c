//! Random valid functions: any CFG, and every kind of operand and constraint.

use cranelift_entity::EntityRef;
use fastrand::Rng;
use gpuc_cfg::DominatorTree;

use super::{SPECIAL, op};
use crate::*;

/// The uses of an instruction take at most this many registers with their padding, and so do its definitions.
const ROOM: usize = 8;

/// Enough registers are left beside these in a file of 28.
const CLOBBERED: [std::ops::Range<usize>; 3] = [0..8, 1..3, 70..72];

pub(super) fn random_function(seed: u64) -> Function {
    generate(seed, false)
}

/// With instructions that clobber registers, and random modifiers.
pub(super) fn random_function_with_clobbers(seed: u64) -> Function {
    generate(seed, true)
}

fn generate(seed: u64, has_clobbers: bool) -> Function {
    let mut rng = Rng::with_seed(seed);
    let shape = Shape::random(&mut rng);
    let mut builder = Builder::with_capacity(0);
    // Each thread block is followed by a wave-only one.
    for _ in &shape.targets {
        builder.block(if rng.bool() { BlockKind::Diverged } else { BlockKind::Converged });
        builder.block(BlockKind::WaveOnly);
    }
    let values = vec![Vec::new(); 2 * shape.targets.len()];
    let busyness = rng.usize(2..16);
    let mut maker =
        Maker { rng, builder, shape, parameters: values.clone(), values, tuples: Vec::new(), busyness, has_clobbers };
    maker.parameters();
    (0..maker.shape.targets.len()).for_each(|index| maker.block(index));
    maker.builder.finish()
}

/// The thread CFG.
struct Shape {
    targets: Vec<Vec<usize>>,
    dominators: DominatorTree,
}

impl Shape {
    fn random(rng: &mut Rng) -> Self {
        let count = rng.usize(1..14);
        let mut targets = vec![Vec::new(); count];
        for block in 1..count {
            let open: Vec<_> = (0..block).filter(|&source| targets[source].len() < 2).collect();
            let source = if rng.bool() { block - 1 } else { open[rng.usize(..open.len())] };
            targets[source].push(block);
        }
        for list in targets.iter_mut().filter(|_| count > 1) {
            while list.len() < 2 && rng.usize(..3) > 0 {
                list.push(rng.usize(1..count));
            }
            rng.shuffle(list);
        }
        let graph =
            gpuc_cfg::Graph::new(count, Block::new(0), |it| targets[it.index()].iter().copied().map(Block::new));
        Self { dominators: DominatorTree::compute(&graph), targets }
    }
}

struct Maker {
    rng: Rng,
    builder: Builder,
    shape: Shape,
    /// By block.
    parameters: Vec<Vec<Value>>,
    values: Vec<Vec<Value>>,
    tuples: Vec<Vec<Value>>,
    busyness: usize,
    has_clobbers: bool,
}

impl Maker {
    fn class(&mut self) -> Class {
        [Class::Scalar, Class::Mask, Class::Vector, Class::Vector][self.rng.usize(..4)]
    }

    fn parameters(&mut self) {
        let most = [2, 6, 40][self.rng.usize(..3)];
        for index in 1..self.parameters.len() {
            for _ in 0..self.rng.usize(..=most) {
                let class = if index % 2 == 0 { self.class() } else { Class::Scalar };
                self.parameters[index].push(self.builder.parameter(Block::new(index), class));
            }
        }
    }

    /// The values of `file` that `block` may use. A scalar need only come earlier.
    fn available(&self, block: Block, file: File) -> Vec<Value> {
        let dominates =
            |index: usize| self.shape.dominators.dominates(Block::new(index / 2), Block::new(block.index() / 2));
        let blocks = (0..=block.index()).filter(|&index| file == File::Scalar || dominates(index));
        blocks
            .flat_map(|index| &self.values[index])
            .copied()
            .filter(|&it| self.builder.class(it).file() == file)
            .collect()
    }

    fn pick(&mut self, available: &[Value], file: File) -> Value {
        let recent = if self.rng.bool() { available.len().saturating_sub(6) } else { 0 };
        self.rng
            .choice(&available[recent..])
            .copied()
            .filter(|_| self.rng.usize(..20) > 0)
            .unwrap_or(Value::undefined(file))
    }

    fn use_of(&mut self, block: Block, file: File, width: usize) -> Operand {
        let available = self.available(block, file);
        let mut parts: Vec<_> = (0..width).map(|_| self.pick(&available, file)).collect();
        let earlier = self.tuples.iter().filter(|it| it.len() >= width && it.iter().all(|it| available.contains(it)));
        if let Some(tuple) = self.rng.choice(earlier.collect::<Vec<_>>()).filter(|_| self.rng.bool()) {
            parts.copy_from_slice(&tuple[self.rng.usize(..=tuple.len() - width)..][..width]);
        }
        self.builder.tuple(&parts)
    }

    /// Widths that fit in [`ROOM`].
    fn widths(&mut self, most: usize) -> Vec<usize> {
        let mut room = ROOM;
        let widths: Vec<usize> =
            (0..self.rng.usize(..=most)).map(|_| [1, 1, 1, 1, 2, 2, 3, 4][self.rng.usize(..8)]).collect();
        widths
            .into_iter()
            .take_while(|it| room.checked_sub(it.next_power_of_two()).inspect(|&it| room = it).is_some())
            .collect()
    }

    fn instruction(&mut self, block: Block) {
        let class = |maker: &mut Self| if block.index().is_multiple_of(2) { maker.class() } else { Class::Mask };
        let mut uses: Vec<_> = Vec::new();
        for width in self.widths(3) {
            let file = class(self).file();
            uses.push(self.use_of(block, file, width));
        }
        let mut definitions: Vec<_> = Vec::new();
        for width in self.widths(2) {
            let class = class(self);
            definitions.push(self.builder.new_tuple(class, width));
        }
        let mut properties =
            [Properties::EFFECTS, Properties::empty(), Properties::WRITES_INACTIVE_LANES][self.rng.usize(..3)];
        if matches!(definitions[..], [only] if only.width() <= 2) && self.rng.usize(..3) == 0 {
            (uses, properties) = (vec![Operand::constant(self.rng.u64(..4) * 0x2_0000_0001)], Properties::RECOMPUTABLE);
        } else {
            self.constrain(&mut definitions, &mut uses);
        }
        for operand in &definitions {
            self.values[block.index()].extend(self.builder.parts(operand));
            self.tuples.push(self.builder.parts(operand).to_vec());
        }
        let mut operation = op(properties);
        if self.has_clobbers {
            operation.modifiers = self.rng.u64(..) | self.rng.u64(..);
            if self.rng.usize(..6) == 0 && properties != Properties::RECOMPUTABLE {
                let mut set = || CLOBBERED.into_iter().filter(|_| self.rng.bool()).flatten().collect();
                let vectors = if block.index().is_multiple_of(2) { set() } else { RegisterSet::default() };
                operation.clobbers = self.builder.clobbers([set(), vectors]);
            }
        }
        self.builder.push(block, operation, &definitions, &uses);
    }

    fn constrain(&mut self, definitions: &mut [Operand], uses: &mut [Operand]) {
        let register = |rng: &mut Rng, operand: &Operand| if operand.width() <= 2 && rng.bool() { SPECIAL } else { 0 };
        if let Some(last) = uses.last_mut() {
            let register = register(&mut self.rng, last);
            let constraints = [Constraint::Pinned(register), Constraint::Preferred(register)];
            *last = last.with(constraints.get(self.rng.usize(..8)).copied().unwrap_or(Constraint::Any));
        }
        let Some(first) = definitions.first_mut() else { return };
        let (register, source) = (register(&mut self.rng, first), self.rng.usize(..uses.len().max(1)));
        let shape = |operand: &Operand| (operand.width(), self.builder.class(self.builder.parts(operand)[0]).file());
        *first = first.with(match self.rng.usize(..10) {
            0..4 if uses.get(source).is_some_and(|it| shape(it) == shape(first)) => Constraint::Tied(source as u8),
            4 => Constraint::Early,
            5 => Constraint::Pinned(register),
            6 => Constraint::Preferred(register),
            7 if !uses.is_empty() => Constraint::Reusing(source as u8),
            _ => Constraint::Any,
        });
    }

    fn body(&mut self, block: Block, most: usize) {
        self.values[block.index()] = self.parameters[block.index()].clone();
        (0..self.rng.usize(..=most)).for_each(|_| self.instruction(block));
    }

    fn block(&mut self, index: usize) {
        let (block, gate) = (Block::new(2 * index), Block::new(2 * index + 1));
        let targets: Vec<_> = self.shape.targets[index].iter().map(|&target| Block::new(2 * target)).collect();
        self.body(block, self.busyness);
        self.body(gate, 2);
        targets.iter().for_each(|&target| self.edge(File::Vector, block, target));
        let is_uniform = targets.len() == 2 && self.rng.bool();
        if is_uniform {
            // One of the two wave edges goes by way of the wave-only block.
            let gated = self.rng.usize(..2);
            (0..2).for_each(|side| self.edge(File::Scalar, block, if side == gated { gate } else { targets[side] }));
            self.terminate(block, Opcode(1));
            return self.edge(File::Scalar, gate, targets[gated]);
        }
        self.edge(File::Scalar, block, gate);
        if targets.len() == 2 {
            self.terminate(block, Opcode::DIVERGENT_BRANCH);
        }
        targets.iter().for_each(|&target| self.edge(File::Scalar, gate, target));
        if targets.len() != 1 {
            self.terminate(gate, Opcode(1));
        }
    }

    fn terminate(&mut self, block: Block, opcode: Opcode) {
        let constraint = if self.rng.bool() { Constraint::Pinned(SPECIAL) } else { Constraint::Any };
        let condition = self.use_of(block, File::Scalar, 2).with(constraint);
        self.builder.push_tail(block, Operation::new(opcode, Properties::TERMINATOR), &[], &[condition]);
    }

    fn edge(&mut self, file: File, from: Block, to: Block) {
        let edge =
            if file == File::Scalar { self.builder.wave_edge(from, to) } else { self.builder.thread_edge(from, to) };
        let available = self.available(from, file);
        for parameter in self.parameters[to.index()].clone() {
            if self.builder.class(parameter).file() == file {
                let is_constant = self.rng.usize(..6) == 0;
                let argument = if is_constant {
                    Argument::Constant(self.rng.u32(..4))
                } else {
                    self.pick(&available, file).into()
                };
                self.builder.pass(edge, parameter, argument);
            }
        }
    }
}
