//! Builds a function. Blocks are made in layout order; all else may come in any order.

use cranelift_entity::{EntityRef, PrimaryMap};
use gpuc_buffers::{Buffer, Lists, Reused};

use super::function::size;
use super::{
    Argument, Block, BlockKind, Class, ClobberId, Contents, Edge, File, Function, Graph, Instruction, Operand,
    Operation, Origin, RegisterSet, Value,
};

/// A function under construction.
#[derive(Debug)]
pub struct Builder {
    function: Function,
    /// In the order in which they were pushed.
    instructions: Buffer<Instruction>,
    /// Where each run of those that go to one section starts.
    runs: Buffer<(Section, u32)>,
    origin: Origin,
    graphs: [GraphBuilder; 2],
    scalar_thread_arguments: Buffer<(Edge, (Value, Argument))>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Body,
    Tail,
}

type Section = (Block, Part);

#[derive(Debug, Default)]
struct GraphBuilder {
    ends: Reused<PrimaryMap<Edge, (Block, Block)>>,
    parameters: Buffer<(Block, Value)>,
    arguments: Buffer<(Edge, (Value, Argument))>,
}

impl Builder {
    /// An empty function with room for about `instructions` instructions.
    pub fn with_capacity(instructions: usize) -> Self {
        let mut function = Function::default();
        function.classes.reserve(2 * instructions);
        // The two undefined values, and `ClobberId::NONE`.
        function.classes.push(Class::Scalar);
        function.classes.push(Class::Vector);
        function.clobbers.push(Default::default());
        function.operands.reserve(3 * instructions);
        function.values.reserve(3 * instructions);
        function.tuples.reserve(instructions);
        Self {
            function,
            instructions: Buffer::with_capacity(instructions),
            runs: Buffer::with_capacity(64),
            origin: Origin::UNKNOWN,
            graphs: Default::default(),
            scalar_thread_arguments: Buffer::new(),
        }
    }

    /// As [`Function::size`], so far.
    #[inline]
    pub fn size(&self) -> usize {
        let arguments: usize = self.graphs.iter().map(|graph| graph.arguments.len()).sum();
        size(self.instructions.len(), self.function.kinds.len() + arguments)
    }

    /// Adds a block at the end of the layout.
    pub fn block(&mut self, kind: BlockKind) -> Block {
        self.function.kinds.push(kind)
    }

    /// A new value, for one instruction or one parameter to define.
    pub fn value(&mut self, class: Class) -> Value {
        self.function.new_value(class)
    }

    /// Names the registers that an instruction destroys, of the scalar and the vector file, for
    /// [`Operation::clobbers`]. Values that live across it are elsewhere, and so are its operands unless they are
    /// pinned.
    pub fn clobbers(&mut self, sets: [RegisterSet; 2]) -> ClobberId {
        self.function.clobbers.push(sets)
    }

    /// What `value` holds.
    pub fn class(&self, value: Value) -> Class {
        self.function.class(value)
    }

    /// An operand of 1 to [`Operand::MAX_WIDTH`] values of one file. Any number of instructions may use it.
    #[inline]
    pub fn tuple(&mut self, parts: &[Value]) -> Operand {
        self.function.make_tuple(parts)
    }

    /// An operand of `width` new values.
    pub fn new_tuple(&mut self, class: Class, width: usize) -> Operand {
        let mut parts = [Value::undefined(class.file()); Operand::MAX_WIDTH];
        parts[..width].fill_with(|| self.value(class));
        self.tuple(&parts[..width])
    }

    /// The values of `operand`: none for a constant or a physical register.
    pub fn parts<'a>(&'a self, operand: &'a Operand) -> &'a [Value] {
        self.function.parts(operand)
    }

    /// Says where the instructions that follow come from.
    pub fn locate(&mut self, origin: Origin) {
        self.origin = origin;
    }

    /// Appends an instruction to the body of `block`.
    pub fn push(&mut self, block: Block, operation: Operation, definitions: &[Operand], uses: &[Operand]) {
        self.push_to((block, Part::Body), operation, definitions, uses);
    }

    /// Appends an instruction to the tail of `block`, which follows its whole body, however late
    /// that grows. The tail is for the terminator and the comparison that it reads.
    pub fn push_tail(&mut self, block: Block, operation: Operation, definitions: &[Operand], uses: &[Operand]) {
        self.push_to((block, Part::Tail), operation, definitions, uses);
    }

    #[inline(always)]
    fn push_to(&mut self, section: Section, operation: Operation, definitions: &[Operand], uses: &[Operand]) {
        if self.runs.last().is_none_or(|&(last, _)| last != section) {
            self.runs.push((section, self.instructions.len() as u32));
        }
        self.instructions.push(self.function.make_instruction(operation, self.origin, definitions, uses));
    }

    /// A new parameter of `block`. Edges of the graph of its file give it its value.
    pub fn parameter(&mut self, block: Block, class: Class) -> Value {
        let value = self.value(class);
        self.graphs[class.file() as usize].parameters.push((block, value));
        value
    }

    /// Adds an edge to the wave CFG. Of a branch's two edges, the taken one is added first.
    pub fn wave_edge(&mut self, from: Block, to: Block) -> Edge {
        self.graphs[File::Scalar as usize].edge(from, to)
    }

    /// Adds an edge to the thread CFG. A uniform branch's edges are added in the order of the wave
    /// edges along which they travel.
    pub fn thread_edge(&mut self, from: Block, to: Block) -> Edge {
        self.graphs[File::Vector as usize].edge(from, to)
    }

    /// Makes `edge` give `argument` to `parameter`, which is otherwise undefined on that edge. The
    /// edge is a wave edge for a scalar or mask parameter, and a thread edge for a vector one.
    pub fn pass(&mut self, edge: Edge, parameter: Value, argument: Argument) {
        if !matches!(argument, Argument::Value(value) if value.is_undefined()) {
            let file = self.class(parameter).file();
            self.graphs[file as usize].arguments.push((edge, (parameter, argument)));
        }
    }

    /// Records that the lanes on `thread_edge` bring `argument` for the scalar `parameter`. Wave
    /// edges do the passing: this only lets the verifier follow each thread's values.
    pub fn pass_on_thread_edge(&mut self, thread_edge: Edge, parameter: Value, argument: Argument) {
        self.scalar_thread_arguments.push((thread_edge, (parameter, argument)));
    }

    /// The finished function.
    pub fn finish(self) -> Function {
        let block_count = self.function.kinds.len();
        let thread_edge_count = self.graphs[File::Vector as usize].ends.len();
        Function {
            instructions: self.instructions_by_block(),
            scalar_thread_arguments: Lists::group(thread_edge_count, self.scalar_thread_arguments.iter().map(keyed)),
            graphs: self.graphs.map(|graph| graph.finish(block_count)),
            ..self.function
        }
    }

    fn instructions_by_block(&self) -> Lists<Instruction> {
        let ends = self.runs.iter().skip(1).map(|&(_, start)| start).chain([self.instructions.len() as u32]);
        let mut runs: Buffer<_> =
            self.runs.iter().zip(ends).map(|(&(section, start), end)| (section, start, end)).collect();
        runs.sort_unstable();
        let runs = runs
            .iter()
            .map(|&((block, _), start, end)| (block.index(), &self.instructions[start as usize..end as usize]));
        Lists::from_runs(self.function.kinds.len(), runs)
    }
}

impl Function {
    #[inline]
    pub(crate) fn new_value(&mut self, class: Class) -> Value {
        self.classes.push(class)
    }

    #[inline]
    pub(crate) fn make_tuple(&mut self, parts: &[Value]) -> Operand {
        assert!((1..=Operand::MAX_WIDTH).contains(&parts.len()), "a tuple has 1 to 32 parts");
        if let [single] = *parts {
            return single.into();
        }
        self.tuples.extend_from_slice(parts);
        Operand::tuple(self.tuples.len() - parts.len(), parts.len())
    }

    /// An instruction that is in no block yet.
    #[inline(always)]
    pub(crate) fn make_instruction(
        &mut self,
        operation: Operation,
        origin: Origin,
        definitions: &[Operand],
        uses: &[Operand],
    ) -> Instruction {
        let count = |operands: &[Operand]| u8::try_from(operands.len()).expect("an instruction has few operands");
        let (first_operand, first_value) = (self.operands.len() as u32, self.values.len() as u32);
        let mut contents = Contents::empty();
        let defined_value_count = self.add_operands(definitions, &mut contents);
        let used_value_count = self.add_operands(uses, &mut contents);
        let (definition_count, use_count) = (count(definitions), count(uses));
        Instruction {
            operation,
            origin,
            first_operand,
            definition_count,
            use_count,
            first_value,
            defined_value_count,
            used_value_count,
            contents,
        }
    }

    /// Gives the number of their values.
    #[inline(always)]
    fn add_operands(&mut self, added: &[Operand], contents: &mut Contents) -> u16 {
        let Function { operands, classes, tuples, values, named, .. } = self;
        let first = values.len();
        for operand in added {
            let part = match operand.width() {
                0 => {
                    if let Some(register) = operand.as_physical() {
                        *contents |= Contents::PHYSICAL;
                        named.insert(register.index());
                    }
                    operands.push(*operand);
                    continue;
                }
                1 => *values.push_mut(operand.low),
                _ => add_tuple(values, operand.parts(tuples)),
            };
            let file = classes[part].file();
            *contents |= file.into();
            operands.push(operand.in_file(file));
        }
        (values.len() - first) as u16
    }
}

/// Gives the first part.
#[inline(never)]
fn add_tuple(values: &mut Vec<Value>, parts: &[Value]) -> Value {
    values.extend_from_slice(parts);
    parts[0]
}

impl GraphBuilder {
    fn edge(&mut self, from: Block, to: Block) -> Edge {
        self.ends.push((from, to))
    }

    fn finish(self, block_count: usize) -> Graph {
        let edges = (0..self.ends.len()).map(Edge::new).map(|edge| (edge, self.ends[edge]));
        Graph {
            outgoing: Lists::group(block_count, edges.clone().map(|(edge, ends)| (ends.0.index(), edge))),
            incoming: Lists::group(block_count, edges.map(|(edge, ends)| (ends.1.index(), edge))),
            parameters: Lists::group(block_count, self.parameters.iter().map(keyed)),
            arguments: Lists::group(self.ends.len(), self.arguments.iter().map(keyed)),
            ends: self.ends,
        }
    }
}

fn keyed<K: EntityRef, T: Copy>(&(key, item): &(K, T)) -> (usize, T) {
    (key.index(), item)
}
