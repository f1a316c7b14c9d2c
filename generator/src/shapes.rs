//! Kernels of a regular shape and any size, for measuring how compile time grows.

use crate::Case;
use crate::emitter::{Emitter, GLOBAL};
use fastrand::Rng;
use gpuc_frontend::interpreter::{Argument, Launch};
use gpuc_frontend::ir::{Block, FunctionKind, IntCondition, Intrinsic, Module, Node, Opcode, Type, Value};

const THREADS: u32 = 64;

/// What a large kernel has many of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Diamonds,
    /// Conditionals and loops by turns, each inside the last.
    DeepNest,
    HugeSwitch,
    RandomForward,
    RandomIrreducible,
    LongBlock,
    LiveValues,
    /// Small functions, of which every other is inlined.
    Calls,
    /// Loads under a branch each, whose results are all live at once.
    MaskedLoads,
    /// Variables in memory, each changed under a branch, that are all live at once.
    Allocas,
}

impl Shape {
    pub const ALL: [Self; 10] = [
        Self::Diamonds,
        Self::DeepNest,
        Self::HugeSwitch,
        Self::RandomForward,
        Self::RandomIrreducible,
        Self::LongBlock,
        Self::LiveValues,
        Self::Calls,
        Self::MaskedLoads,
        Self::Allocas,
    ];

    /// Whether the values that are live at once grow with the size, until they overflow a thread's scratch memory.
    pub fn keeps_values_live(self) -> bool {
        matches!(self, Self::LiveValues | Self::MaskedLoads | Self::Allocas)
    }

    /// A kernel named `k` of about so many instructions, all of whose branches diverge.
    pub fn build(self, instructions: usize) -> Case {
        let mut code = Emitter::new("k".into(), FunctionKind::Kernel, &[GLOBAL, GLOBAL]);
        let thread = code.intrinsic(Intrinsic::WorkitemIdX, Type::I32, &[]);
        let input = code.offset(code.argument(1), thread, 4);
        let start = code.load(Type::I32, input, 4);
        let mut builder = Builder { code, module: Module::default(), random: Rng::with_seed(1) };
        let count = |each: usize| (instructions / each).max(2);
        let result = match self {
            Self::Diamonds => (0..count(9)).fold(start, |value, _| builder.diamond(value)),
            Self::DeepNest => builder.nest(start, count(8)),
            Self::HugeSwitch => builder.switch(start, count(3)),
            Self::RandomForward => builder.graph(start, count(5), FarEdges::Forward),
            Self::RandomIrreducible => builder.graph(start, count(7), FarEdges::Anywhere),
            Self::LongBlock => builder.long_block(start, count(2)),
            Self::LiveValues => builder.live_values(start, count(4)),
            Self::Calls => (0..count(12)).fold(start, |value, number| builder.call(value, number)),
            Self::MaskedLoads => builder.masked_loads(start, count(9)),
            Self::Allocas => builder.allocas(start, count(13)),
        };
        let Builder { mut code, mut module, mut random } = builder;
        let output = code.offset(code.argument(0), thread, 4);
        code.store(output, result, 4);
        code.terminate(Opcode::Return, &[], &[]);

        module.functions.push(code.function);
        let input = (0..4 * THREADS).map(|_| random.u8(..)).collect();
        let arguments = vec![Argument::Buffer(vec![0; 4 * THREADS as usize]), Argument::Buffer(input)];
        Case { module, launch: Launch::new([1; 3], [THREADS, 1, 1], arguments) }
    }
}

/// Where the second edge of a block in a random graph may lead.
#[derive(PartialEq)]
enum FarEdges {
    Forward,
    Anywhere,
}

struct Builder {
    code: Emitter,
    /// The functions that the kernel calls.
    module: Module,
    random: Rng,
}

impl Builder {
    /// Two instructions that no folding can merge with their neighbours.
    fn scramble(&mut self, value: Value) -> Value {
        let sum = self.code.apply_constant(Opcode::Add, value, self.random.u64(..));
        self.code.apply_constant(Opcode::Xor, sum, self.random.u64(..))
    }

    fn test_bit(&mut self, value: Value) -> Value {
        let bit = self.code.apply_constant(Opcode::And, value, 1 << self.random.u32(..32));
        self.code.compare_constant(IntCondition::Eq, bit, 0)
    }

    fn scramble_and_jump(&mut self, value: Value, target: Block) {
        let value = self.scramble(value);
        self.code.terminate(Opcode::Jump, &[], &[(target, vec![value])]);
    }

    fn diamond(&mut self, value: Value) -> Value {
        let condition = self.test_bit(value);
        let arms = [(); 2].map(|()| (self.code.add_block(&[]), Vec::new()));
        let join = self.code.add_block(&[Type::I32]);
        self.code.terminate(Opcode::Branch, &[condition], &arms);
        for (arm, _) in arms {
            self.code.enter(arm);
            self.scramble_and_jump(value, join);
        }
        self.code.enter(join)[0]
    }

    /// A loop repeats with a chance of one in 4,096, so that a nest of any depth is cheap to run.
    fn nest(&mut self, mut value: Value, depth: usize) -> Value {
        let mut levels = Vec::new();
        for level in 0..depth {
            let (inner, after) = (self.code.add_block(&[Type::I32]), self.code.add_block(&[Type::I32]));
            if level % 2 == 0 {
                let condition = self.code.compare_constant(IntCondition::Ugt, value, 1 << 26);
                self.code.terminate(Opcode::Branch, &[condition], &[(inner, vec![value]), (after, vec![value])]);
            } else {
                self.code.terminate(Opcode::Jump, &[], &[(inner, vec![value])]);
            }
            value = self.code.enter(inner)[0];
            value = self.scramble(value);
            levels.push((inner, after));
        }
        for (level, (inner, after)) in levels.into_iter().enumerate().rev() {
            value = self.scramble(value);
            if level % 2 == 0 {
                self.code.terminate(Opcode::Jump, &[], &[(after, vec![value])]);
            } else {
                let again = self.code.compare_constant(IntCondition::Ult, value, 1 << 20);
                self.code.terminate(Opcode::Branch, &[again], &[(inner, vec![value]), (after, vec![value])]);
            }
            value = self.code.enter(after)[0];
        }
        value
    }

    fn switch(&mut self, value: Value, cases: usize) -> Value {
        let mut operands = vec![self.code.apply_constant(Opcode::URem, value, 3 * cases as u64 / 2)];
        operands.extend((1..cases).map(|case| self.code.constant(Type::I32, 3 * case as u64 / 2)));
        let arms: Vec<_> = (0..cases).map(|_| (self.code.add_block(&[]), Vec::new())).collect();
        let join = self.code.add_block(&[Type::I32]);
        self.code.terminate(Opcode::Switch, &operands, &arms);
        for (arm, _) in arms {
            self.code.enter(arm);
            self.scramble_and_jump(value, join);
        }
        self.code.enter(join)[0]
    }

    /// Each block leads to the next and to a random one. With cycles, a count limits the random steps.
    fn graph(&mut self, value: Value, blocks: usize, far_edges: FarEdges) -> Value {
        let has_cycles = far_edges == FarEdges::Anywhere;
        let mut arguments = vec![value];
        arguments.extend(has_cycles.then(|| self.code.constant(Type::I32, 0)));
        let nodes: Vec<_> = (0..=blocks).map(|_| self.code.add_block(&[Type::I32; 2][..arguments.len()])).collect();
        self.code.terminate(Opcode::Jump, &[], &[(nodes[0], arguments)]);
        for index in 0..blocks {
            let mut arguments = self.code.enter(nodes[index]);
            arguments[0] = self.scramble(arguments[0]);
            let mut condition = self.test_bit(arguments[0]);
            if has_cycles {
                arguments[1] = self.code.apply_constant(Opcode::Add, arguments[1], 1);
                let is_early = self.code.compare_constant(IntCondition::Ult, arguments[1], 16);
                condition = self.code.apply(Opcode::And, &[condition, is_early]);
            }
            let far = nodes[self.random.usize(if has_cycles { 0 } else { index + 1 }..=blocks)];
            self.code.terminate(
                Opcode::Branch,
                &[condition],
                &[(far, arguments.clone()), (nodes[index + 1], arguments)],
            );
        }
        self.code.enter(nodes[blocks])[0]
    }

    /// Each step also uses one of the last eight results.
    fn long_block(&mut self, value: Value, steps: usize) -> Value {
        let mut values = vec![value];
        for step in 0..steps {
            let earlier = values[self.random.usize(step.saturating_sub(7)..=step)];
            let mixed = self.code.apply_constant(Opcode::Xor, values[step], self.random.u64(..));
            values.push(self.code.apply(if step % 3 == 0 { Opcode::Mul } else { Opcode::Add }, &[mixed, earlier]));
        }
        values[steps]
    }

    /// A chain whose links are used again from the last to the first, so that no order of instructions helps.
    fn live_values(&mut self, mut value: Value, count: usize) -> Value {
        let mut links = Vec::new();
        for _ in 0..count {
            links.push(value);
            value = self.scramble(value);
        }
        self.mix_backward(value, links)
    }

    fn mix_backward(&mut self, start: Value, values: Vec<Value>) -> Value {
        values.into_iter().rfold(start, |total, value| {
            let scaled = self.code.apply_constant(Opcode::Mul, total, 31);
            self.code.apply(Opcode::Xor, &[scaled, value])
        })
    }

    fn call(&mut self, argument: Value, number: usize) -> Value {
        let callee = Emitter::new(format!("f{number}"), FunctionKind::Subroutine, &[Type::I32]);
        let caller = std::mem::replace(&mut self.code, callee);
        let result = self.diamond(self.code.argument(0));
        self.code.terminate(Opcode::Return, &[result], &[]);
        let mut callee = std::mem::replace(&mut self.code, caller).function;
        (callee.result, callee.attributes.no_inline) = (Type::I32, number.is_multiple_of(2));
        let callee = self.module.functions.push(callee);
        self.code.emit_with(Opcode::Call, Type::I32, callee.as_u32().into(), &[argument])
    }

    /// Goes on in a block that only the lanes above a random bound enter, and loads a value of its own there. Gives
    /// that value, and the block where all lanes meet again.
    fn load_masked(&mut self, value: Value, otherwise: &[Value]) -> (Value, Block) {
        let condition = self.code.compare_constant(IntCondition::Ugt, value, self.random.u32(..).into());
        let (masked, join) = (self.code.add_block(&[]), self.code.add_block(&[Type::I32][..otherwise.len()]));
        self.code.terminate(Opcode::Branch, &[condition], &[(masked, Vec::new()), (join, otherwise.into())]);
        self.code.enter(masked);
        let product = self.code.apply_constant(Opcode::Mul, value, self.random.u64(..));
        let index = self.code.apply_constant(Opcode::And, product, (THREADS - 1).into());
        let address = self.code.offset(self.code.argument(1), index, 4);
        (self.code.load(Type::I32, address, 4), join)
    }

    fn masked_loads(&mut self, value: Value, count: usize) -> Value {
        let load = |_| {
            let (loaded, join) = self.load_masked(value, &[value]);
            self.code.terminate(Opcode::Jump, &[], &[(join, vec![loaded])]);
            self.code.enter(join)[0]
        };
        let loaded = (0..count).map(load).collect();
        self.mix_backward(value, loaded)
    }

    fn allocas(&mut self, value: Value, count: usize) -> Value {
        let cells: Vec<_> =
            (0..count).map(|_| self.code.function.append(self.code.block, Node::alloca(4, 4), &[])).collect();
        cells.iter().for_each(|&cell| self.code.store(cell, value, 4));
        for &cell in &cells {
            let (loaded, join) = self.load_masked(value, &[]);
            self.code.store(cell, loaded, 4);
            self.code.terminate(Opcode::Jump, &[], &[(join, Vec::new())]);
            self.code.enter(join);
        }
        let loaded = cells.into_iter().map(|cell| self.code.load(Type::I32, cell, 4)).collect();
        self.mix_backward(value, loaded)
    }
}
