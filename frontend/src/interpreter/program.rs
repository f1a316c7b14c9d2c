//! What is worked out once for each function: where its values are kept, its constants, and the order of its blocks.

use super::layout::Layout;
use super::word::{self, Word};
use crate::ir::{Block, Function, FunctionId, Module, Opcode, Properties, Value};
use cranelift_entity::{EntityRef, SecondaryMap};
use gpuc_cfg::CycleNest;
use rustc_hash::{FxHashMap, FxHashSet};

/// The kernel, which has no id, and every function with a body that it may call.
pub fn reachable_functions<'a>(module: &'a Module, kernel: &'a Function) -> Vec<(Option<FunctionId>, &'a Function)> {
    let (mut functions, mut seen) = (vec![(None, kernel)], FxHashSet::default());
    let (mut next, mut has_called_any) = (0, false);
    while let Some(&(_, caller)) = functions.get(next) {
        let nodes = caller.blocks().flat_map(|block| caller.instructions(block)).map(|&value| &caller[value]);
        let direct = nodes.filter(|node| node.opcode == Opcode::Call).map(|call| call.callee());
        let may_call_any = caller.summary().has(Opcode::CallIndirect) && !std::mem::replace(&mut has_called_any, true);
        let with_address =
            module.functions.keys().take_while(|_| may_call_any).filter(|&id| module.known_address(id).is_some());
        for id in direct.chain(with_address) {
            if seen.insert(id) && module.functions[id].block_count() > 0 {
                functions.push((Some(id), &module.functions[id]));
            }
        }
        next += 1;
    }
    functions
}

pub fn values(function: &Function) -> impl Iterator<Item = Value> {
    (0..function.value_count()).map(Value::new)
}

pub struct Programs<'a>(FxHashMap<Option<FunctionId>, Program<'a>>);

impl<'a> Programs<'a> {
    pub fn new(
        module: &Module,
        functions: &[(Option<FunctionId>, &'a Function)],
        layout: &Layout,
        lanes: usize,
    ) -> Self {
        Self(functions.iter().map(|&(id, function)| (id, Program::new(module, function, layout, lanes))).collect())
    }

    pub fn kernel(&self) -> &Program<'a> {
        &self.0[&None]
    }

    pub fn callee(&self, id: FunctionId) -> Option<&Program<'a>> {
        self.0.get(&Some(id))
    }
}

/// Where the words of a value are among those of a frame.
#[derive(Clone, Copy, Default)]
pub struct Slot {
    start: usize,
    /// From one lane's words to the next one's. All lanes share a constant.
    stride: usize,
    pub length: usize,
}

impl Slot {
    #[inline]
    pub fn first(self, lane: usize) -> usize {
        self.start + lane * self.stride
    }

    #[inline]
    pub fn range(self, lane: usize) -> std::ops::Range<usize> {
        self.first(lane)..self.first(lane) + self.length
    }
}

/// When a waiting thread gets its turn: the least goes first.
///
/// Blocks are in the order of the cycle nest. Threads that are to repeat a cycle wait behind its last block, those of
/// inner cycles first, so an iteration is over before the next starts and a cycle before anything after it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Turn {
    position: u32,
    /// The number of blocks of the cycle to repeat, or 0.
    repeated: u32,
}

pub struct Program<'a> {
    pub function: &'a Function,
    pub slots: SecondaryMap<Value, Slot>,
    /// The first words of each frame.
    pub constants: Vec<Word>,
    pub frame_words: usize,
    positions: SecondaryMap<Block, u32>,
    /// For a header, the number of blocks in its cycle.
    cycle_sizes: SecondaryMap<Block, u32>,
}

impl<'a> Program<'a> {
    fn new(module: &Module, function: &'a Function, layout: &Layout, lanes: usize) -> Self {
        let (slots, constants, positions, cycle_sizes) = Default::default();
        let mut program = Self { function, slots, constants, frame_words: 0, positions, cycle_sizes };
        program.order_blocks();
        program.place_constants(module, layout);
        program.place_variables(module, lanes);
        program
    }

    pub fn turn(&self, from: Block, to: Block) -> Turn {
        let position = self.positions[to];
        let repeated = if position > self.positions[from] { 0 } else { self.cycle_sizes[to] };
        Turn { position: position + repeated.saturating_sub(1), repeated }
    }

    fn order_blocks(&mut self) {
        let nest = CycleNest::compute(&crate::analysis::graph(self.function));
        for (position, &block) in nest.order().iter().enumerate() {
            self.positions[block] = position as u32;
            self.cycle_sizes[block] = nest.cycle_headed_by(block).map_or(0, |cycle| nest.blocks(cycle).len() as u32);
        }
    }

    fn place_constants(&mut self, module: &Module, layout: &Layout) {
        let function = self.function;
        for block in function.blocks() {
            let operands = function.instructions(block).iter().flat_map(|&value| function.operands(value));
            let arguments = function.outgoing_edges(block).iter().flat_map(|&edge| function.edge_arguments(edge));
            for &value in operands.chain(arguments) {
                if function[value].is(Properties::CONSTANT) && self.slots[value].length == 0 {
                    let start = self.constants.len();
                    self.push_constant(module, layout, value);
                    self.slots[value] = Slot { start, stride: 0, length: self.constants.len() - start };
                }
            }
        }
    }

    fn push_constant(&mut self, module: &Module, layout: &Layout, value: Value) {
        let (node, start) = (self.function[value], self.constants.len());
        let bits = match node.opcode {
            Opcode::Undefined => return word::push_undefined(&module.aggregates, node.ty, &mut self.constants),
            Opcode::CompoundConstant => {
                for &part in self.function.operands(value) {
                    self.push_constant(module, layout, part);
                }
                let mut words = self.constants[start..].iter_mut();
                return word::for_each_word(&module.aggregates, node.ty, 0, &mut |_, width| {
                    let word = words.next().expect("a compound constant has all of its parts");
                    *word = word.cut(width);
                });
            }
            Opcode::GlobalAddress => layout.globals[node.global()],
            _ => node.immediate,
        };
        let limbs = word::element_words(node.ty).max(1);
        let words = (0..word::word_count(&module.aggregates, node.ty)).map(|at| if at % limbs == 0 { bits } else { 0 });
        self.constants.extend(words.map(Word::new));
    }

    fn place_variables(&mut self, module: &Module, lanes: usize) {
        self.frame_words = self.constants.len();
        for block in self.function.blocks() {
            for &value in self.function.parameters(block).iter().chain(self.function.instructions(block)) {
                let length = word::word_count(&module.aggregates, self.function[value].ty);
                self.slots[value] = Slot { start: self.frame_words, stride: length, length };
                self.frame_words += length * lanes;
            }
        }
    }
}
