//! The passes on a toy machine, whose files are tiny so that every path is taken.

mod allocation;
mod checker;
mod random;
mod scheduling;
mod verifier;

use crate::*;

struct Toy;

impl Syntax for Toy {
    fn opcode(&self, _: Opcode) -> &str {
        "op"
    }

    fn physical(&self, _: Physical) -> &str {
        "flag"
    }
}

const FILES: [File; 2] = [File::Scalar, File::Vector];
const SPECIAL: u8 = 70;
const FLAG: Operand = Operand::physical(Physical(0));

fn toy_file(capacities: &[Register], max_alignment: Register) -> RegisterFile {
    let special = SPECIAL.into()..Register::from(SPECIAL) + 2;
    RegisterFile { special, replays_loads: true, ..RegisterFile::new(capacities.iter().copied(), max_alignment) }
}

fn op(properties: Properties) -> Operation {
    Operation::new(Opcode(0), properties)
}

fn allocate(function: &Function, description: &RegisterFile) -> Allocation {
    let analyses = Analyses::compute(function);
    let mut allocator = Allocator::new(function, &analyses);
    for file in FILES {
        allocator.run(file, description);
    }
    allocator.finish()
}

fn check(function: &Function, allocation: &Allocation, description: &RegisterFile) -> Result<(), Fault> {
    FILES.into_iter().try_for_each(|file| check_allocation(function, allocation, file, description))
}

/// The seeds to try. `GPUC_SEEDS=FIRST..END` picks others.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    let Ok(text) = std::env::var("GPUC_SEEDS") else { return 0..usual };
    let range = text.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    range.expect("GPUC_SEEDS has the form FIRST..END")
}

/// Shorthands for functions written by hand.
impl Builder {
    fn compute(&mut self, block: Block, class: Class, uses: &[Value]) -> Value {
        let result = self.value(class);
        self.push(
            block,
            op(Properties::empty()),
            &[result.into()],
            &uses.iter().map(|&it| it.into()).collect::<Vec<_>>(),
        );
        result
    }

    fn consume(&mut self, block: Block, uses: &[Operand]) {
        self.push(block, op(Properties::EFFECTS), &[], uses);
    }

    /// Ends `block` with a jump or a uniform branch, or the program if there is no target. Gives the thread edges.
    fn leave(&mut self, block: Block, targets: &[Block]) -> Vec<Edge> {
        if targets.len() != 1 {
            self.push_tail(block, op(Properties::TERMINATOR), &[], &[]);
        }
        targets.iter().for_each(|&target| _ = self.wave_edge(block, target));
        targets.iter().map(|&target| self.thread_edge(block, target)).collect()
    }

    /// Ends `block` with a divergent branch, after which the wave goes on to `targets[0]`.
    fn diverge(&mut self, block: Block, targets: [Block; 2]) -> [Edge; 2] {
        let mask = self.compute(block, Class::Mask, &[]);
        self.push_tail(block, Operation::new(Opcode::DIVERGENT_BRANCH, Properties::TERMINATOR), &[], &[mask.into()]);
        self.wave_edge(block, targets[0]);
        targets.map(|target| self.thread_edge(block, target))
    }
}

fn with_blocks<const N: usize>() -> (Builder, [Block; N]) {
    let mut builder = Builder::with_capacity(0);
    let blocks = std::array::from_fn(|_| builder.block(BlockKind::Diverged));
    (builder, blocks)
}
