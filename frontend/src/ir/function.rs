//! A function: its values, blocks and edges, in flat arenas.

use super::instruction_lists::{InstructionList, InstructionPool};
use super::names::{NameId, Names};
use super::operands::{OperandList, OperandPool};
use super::summary::Summary;
use super::{
    Access, Argument, Attributes, Block, Flags, FloatCondition, FunctionId, FunctionKind, GlobalId, IntCondition,
    MatrixOperation, Name, Opcode, Properties, Type, Unrolling, Value,
};
use crate::Position;
use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityList, EntityRef, Keys, ListPool, PrimaryMap, entity_impl};
use gpuc_buffers::{Buffer, HashMap, Reused};

/// One way from a block to another. Two edges between the same blocks are two things, each with its own arguments.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Edge(u32);
entity_impl!(Edge, "edge");

/// A constant, a parameter or an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub opcode: Opcode,
    pub flags: Flags,
    pub ty: Type,
    /// Its meaning is given with each [`Opcode`].
    pub immediate: u64,
    pub position: Position,
    operands: OperandList,
    block: PackedOption<Block>,
    name: NameId,
}

impl Node {
    #[inline]
    pub fn new(opcode: Opcode, ty: Type) -> Self {
        let (operands, block, name) = Default::default();
        Self { opcode, flags: Flags::empty(), ty, immediate: 0, position: Position::UNKNOWN, operands, block, name }
    }

    pub fn alloca(size: u32, alignment: u32) -> Self {
        let immediate = u64::from(size) << 32 | Access::aligned(alignment).to_immediate();
        Self::new(Opcode::Alloca, Type::pointer(super::AddressSpace::Private)).with_immediate(immediate)
    }

    #[inline]
    pub fn with_immediate(self, immediate: u64) -> Self {
        Self { immediate, ..self }
    }

    #[inline]
    pub fn with_flags(self, flags: Flags) -> Self {
        Self { flags, ..self }
    }

    #[inline]
    pub fn at(self, position: Position) -> Self {
        Self { position, ..self }
    }

    #[inline]
    pub fn access(&self) -> Access {
        Access::from_immediate(self.immediate)
    }

    /// Of an instruction that has one.
    #[inline]
    pub fn with_access(self, access: Access) -> Self {
        self.with_immediate(self.immediate & !u64::from(u32::MAX) | access.to_immediate())
    }

    /// The bytes of an `Alloca`.
    #[inline]
    pub fn alloca_size(&self) -> u32 {
        (self.immediate >> 32) as u32
    }

    /// Of an `ICmp`.
    #[inline]
    pub fn int_condition(&self) -> IntCondition {
        IntCondition::from_immediate(self.immediate)
    }

    /// Of an `FCmp`.
    #[inline]
    pub fn float_condition(&self) -> FloatCondition {
        FloatCondition::from_immediate(self.immediate)
    }

    /// What a `Reduce` or a `WaveReduce` folds with.
    pub fn reduction(&self) -> Opcode {
        Opcode::from_immediate(self.immediate)
    }

    /// Of a `Jump` or a `Branch`.
    pub fn unrolling(&self) -> Unrolling {
        Unrolling::from_immediate(self.immediate)
    }

    pub fn set_unrolling(&mut self, unrolling: Unrolling) {
        self.immediate = unrolling.to_immediate();
    }

    /// A jump that says nothing about a loop.
    #[inline]
    #[doc(hidden)]
    pub fn is_plain_jump(&self) -> bool {
        self.opcode == Opcode::Jump && self.immediate == 0
    }

    /// Of a `Matrix`.
    pub fn matrix(&self) -> &'static MatrixOperation {
        MatrixOperation::from_immediate(self.immediate)
    }

    /// Of a `GlobalAddress`.
    pub fn global(&self) -> GlobalId {
        GlobalId::from_u32(self.immediate as u32)
    }

    /// Of a `Call`.
    pub fn callee(&self) -> FunctionId {
        FunctionId::from_u32(self.immediate as u32)
    }

    #[inline]
    pub fn is(&self, any_of: Properties) -> bool {
        self.opcode.properties().intersects(any_of)
    }
}

#[derive(Clone, Default)]
struct BlockData {
    parameters: EntityList<Value>,
    instructions: InstructionList,
    edges: EntityList<Edge>,
    name: NameId,
}

#[derive(Clone)]
struct EdgeData {
    target: Block,
    arguments: EntityList<Value>,
}

/// The entry is the first block; no edge leads to it, and its parameters are the function's arguments. Values and
/// edges that a pass has dropped stay in their arenas, so a walk goes by blocks.
#[derive(Clone)]
pub struct Function {
    pub name: String,
    pub position: Position,
    pub kind: FunctionKind,
    pub arguments: Vec<Argument>,
    pub result: Type,
    pub attributes: Attributes,
    values: Reused<PrimaryMap<Value, Node>>,
    blocks: Reused<PrimaryMap<Block, BlockData>>,
    edges: Reused<PrimaryMap<Edge, EdgeData>>,
    operands: OperandPool,
    instructions: InstructionPool,
    value_lists: Reused<ListPool<Value>>,
    edge_lists: Reused<ListPool<Edge>>,
    /// By opcode and type in one word, and by immediate.
    constants: HashMap<(u64, u64), Value>,
    summary: Summary,
    names: Names,
}

impl std::ops::Index<Value> for Function {
    type Output = Node;

    #[inline]
    fn index(&self, value: Value) -> &Node {
        &self.values[value]
    }
}

impl std::ops::IndexMut<Value> for Function {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Node {
        &mut self.values[value]
    }
}

impl Function {
    pub fn new(name: impl Into<String>, kind: FunctionKind) -> Self {
        Self {
            name: name.into(),
            position: Position::UNKNOWN,
            kind,
            arguments: Vec::new(),
            result: Type::VOID,
            attributes: Attributes::default(),
            values: Reused::new(),
            blocks: Reused::new(),
            edges: Reused::new(),
            operands: OperandPool::default(),
            instructions: InstructionPool::default(),
            value_lists: Reused::new(),
            edge_lists: Reused::new(),
            constants: HashMap::new(),
            summary: Summary::default(),
            names: Names::default(),
        }
    }

    /// Frees the body, and leaves the signature and the attributes.
    #[doc(hidden)]
    pub fn into_header(self) -> Self {
        let Self { name, position, kind, arguments, result, attributes, .. } = self;
        Self { position, arguments, result, attributes, ..Self::new(name, kind) }
    }

    /// Whether another object defines it.
    pub fn is_external(&self) -> bool {
        self.block_count() == 0 && self.attributes.refusal.is_none()
    }

    /// The same signature and attributes with no blocks, for a pass that writes a new body as it reads this one.
    #[doc(hidden)]
    pub fn without_body(&self) -> Self {
        let mut empty = Self {
            position: self.position,
            arguments: self.arguments.clone(),
            result: self.result,
            attributes: self.attributes.clone(),
            ..Self::new(self.name.clone(), self.kind)
        };
        empty.reserve(self.values.len() * 2);
        empty
    }
}

/// Values.
impl Function {
    #[inline]
    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    /// Makes a value that is in no block yet.
    #[inline]
    pub fn create(&mut self, node: Node, operands: &[Value]) -> Value {
        let operands = self.operands.add(operands);
        self.summary.add(&node);
        self.values.push(Node { operands, block: None.into(), name: NameId::default(), ..node })
    }

    /// What the function's instructions may be. It lists what has been dropped too.
    #[inline]
    #[doc(hidden)]
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Makes an instruction one of another operation, with the same operands.
    #[doc(hidden)]
    pub fn set_opcode(&mut self, instruction: Value, opcode: Opcode) {
        self.values[instruction].opcode = opcode;
        self.summary.add(&self.values[instruction]);
    }

    /// Equal constants are one value. Bits beyond the element's width are dropped.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let kept = u64::MAX.checked_shr(64 - ty.element_bits().min(64)).unwrap_or(0);
        self.intern(Opcode::Constant, ty, bits & kept)
    }

    pub fn undefined(&mut self, ty: Type) -> Value {
        self.intern(Opcode::Undefined, ty, 0)
    }

    pub fn global_address(&mut self, ty: Type, global: GlobalId) -> Value {
        self.intern(Opcode::GlobalAddress, ty, global.as_u32().into())
    }

    #[inline(always)]
    fn intern(&mut self, opcode: Opcode, ty: Type, immediate: u64) -> Value {
        let create = || self.values.push(Node::new(opcode, ty).with_immediate(immediate));
        *self
            .constants
            .entry(((opcode.index() as u64) << 32 | u64::from(ty.number()), immediate))
            .or_insert_with(create)
    }

    /// The bits of an [`Opcode::Constant`].
    #[inline]
    pub fn constant_bits(&self, value: Value) -> Option<u64> {
        let node = &self[value];
        (node.opcode == Opcode::Constant).then_some(node.immediate)
    }

    #[inline]
    pub fn operands(&self, value: Value) -> &[Value] {
        self.operands.get(self.values[value].operands)
    }

    #[inline]
    #[doc(hidden)]
    pub fn operands_mut(&mut self, value: Value) -> &mut [Value] {
        self.operands.get_mut(self.values[value].operands)
    }

    #[doc(hidden)]
    pub fn set_operands(&mut self, value: Value, operands: &[Value]) {
        let list = &mut self.values[value].operands;
        *list = self.operands.replace(*list, operands);
    }

    /// Where a parameter or an instruction was last put. A constant is in no block.
    #[inline]
    pub fn block_of(&self, value: Value) -> Option<Block> {
        self.values[value].block.expand()
    }
}

/// Names, which are for people alone. They need not be unique, and a value that is made from a copied node has none.
impl Function {
    pub fn value_name(&self, value: Value) -> Option<Name<'_>> {
        self.names.get(self.values[value].name)
    }

    pub fn block_name(&self, block: Block) -> Option<Name<'_>> {
        self.names.get(self.blocks[block].name)
    }

    #[inline(always)]
    pub fn set_value_name(&mut self, value: Value, name: Name<'_>) {
        self.values[value].name = self.names.add(name);
    }

    pub fn set_block_name(&mut self, block: Block, name: Name<'_>) {
        self.blocks[block].name = self.names.add(name);
    }
}

/// What the readers need.
impl Function {
    pub(crate) fn reserve(&mut self, values: usize) {
        self.values.reserve(values);
        self.operands.reserve(values * 2);
        self.constants.reserve((values / 8).min(1024));
    }

    /// The operands of all values ever made, and one more for each value that has any.
    #[inline]
    #[doc(hidden)]
    pub fn operand_words(&self) -> usize {
        self.operands.size()
    }

    /// Gives `placeholder`, which earlier text has used, the place of the newest instruction or parameter of a block.
    pub(crate) fn fulfil(&mut self, placeholder: Value, newest: Value) {
        let node = self.values[newest];
        let data = &mut self.blocks[node.block.expect("the newest value is in a block")];
        let list = match node.opcode {
            Opcode::Parameter => data.parameters.as_mut_slice(&mut self.value_lists),
            _ => self.instructions.get_mut(data.instructions),
        };
        *list.iter_mut().rfind(|value| **value == newest).expect("a block lists its values") = placeholder;
        self.values[placeholder] = node;
        self.values[newest] = Node::new(Opcode::Undefined, node.ty);
    }
}

/// Blocks.
impl Function {
    #[inline]
    pub fn entry(&self) -> Block {
        Block::new(0)
    }

    #[inline]
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    #[inline]
    pub fn blocks(&self) -> Keys<Block> {
        self.blocks.keys()
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    #[inline]
    pub fn parameters(&self, block: Block) -> &[Value] {
        self.blocks[block].parameters.as_slice(&self.value_lists)
    }

    pub fn add_parameter(&mut self, block: Block, ty: Type) -> Value {
        let parameter = self.values.push(Node { block: block.into(), ..Node::new(Opcode::Parameter, ty) });
        self.blocks[block].parameters.push(parameter, &mut self.value_lists);
        parameter
    }

    #[doc(hidden)]
    pub fn set_parameters(&mut self, block: Block, parameters: &[Value]) {
        for &parameter in parameters {
            self.values[parameter].block = block.into();
        }
        refill(&mut self.blocks[block].parameters, parameters, &mut self.value_lists);
    }

    /// In order, ending with the terminator.
    #[inline]
    pub fn instructions(&self, block: Block) -> &[Value] {
        self.instructions.get(self.blocks[block].instructions)
    }

    #[inline]
    pub fn terminator(&self, block: Block) -> Value {
        *self.instructions(block).last().expect("every block has a terminator")
    }

    /// Makes an instruction at the end of a block.
    #[inline]
    pub fn append(&mut self, block: Block, node: Node, operands: &[Value]) -> Value {
        let instruction = self.create(node, operands);
        self.place(block, instruction);
        instruction
    }

    /// Puts at the end of a block an instruction that no block lists.
    #[inline]
    #[doc(hidden)]
    pub fn place(&mut self, block: Block, instruction: Value) {
        self.values[instruction].block = block.into();
        self.instructions.push(&mut self.blocks[block].instructions, instruction);
    }

    /// Empties a block, so that a pass can `place` again what it keeps.
    #[doc(hidden)]
    pub fn take_instructions(&mut self, block: Block) -> Buffer<Value> {
        let instructions = self.instructions(block).iter().copied().collect();
        self.blocks[block].instructions.truncate(0);
        instructions
    }

    #[doc(hidden)]
    pub fn retain_instructions(&mut self, block: Block, mut keep: impl FnMut(Value) -> bool) {
        let (list, mut kept) = (&mut self.blocks[block].instructions, 0);
        let instructions = self.instructions.get_mut(*list);
        for index in 0..instructions.len() {
            instructions[kept] = instructions[index];
            kept += usize::from(keep(instructions[index]));
        }
        list.truncate(kept);
    }

    /// Shows `edit` the operands of each instruction of a block, and the arguments of each of its edges.
    #[doc(hidden)]
    pub fn edit_uses(&mut self, block: Block, mut edit: impl FnMut(&mut [Value])) {
        let data = &self.blocks[block];
        for &instruction in self.instructions.get(data.instructions) {
            edit(self.operands.get_mut(self.values[instruction].operands));
        }
        for &edge in data.edges.as_slice(&self.edge_lists) {
            edit(self.edges[edge].arguments.as_mut_slice(&mut self.value_lists));
        }
    }

    /// Renumbers the blocks to follow `kept`, and drops the others, to which no kept edge may lead.
    #[doc(hidden)]
    pub fn keep_blocks(&mut self, kept: &[Block]) {
        let mut renumbered = Buffer::filled(None, self.blocks.len());
        for (index, block) in kept.iter().enumerate() {
            renumbered[block.index()] = Some(Block::new(index));
        }
        let old = std::mem::take(&mut self.blocks);
        kept.iter().for_each(|&block| _ = self.blocks.push(old[block].clone()));
        for (block, data) in self.blocks.iter() {
            for &value in
                data.parameters.as_slice(&self.value_lists).iter().chain(self.instructions.get(data.instructions))
            {
                self.values[value].block = block.into();
            }
            for &edge in data.edges.as_slice(&self.edge_lists) {
                let target = &mut self.edges[edge].target;
                *target = renumbered[target.index()].expect("no kept edge leads to a dropped block");
            }
        }
    }
}

/// Edges.
impl Function {
    #[inline]
    pub fn edge_count(&self) -> usize {
        self.edges.len()
    }

    /// The edges of a block's terminator, in the order that its [`Opcode`] gives.
    #[inline]
    pub fn outgoing_edges(&self, block: Block) -> &[Edge] {
        self.blocks[block].edges.as_slice(&self.edge_lists)
    }

    pub fn add_edge(&mut self, from: Block, target: Block, arguments: &[Value]) -> Edge {
        let arguments = EntityList::from_slice(arguments, &mut self.value_lists);
        let edge = self.edges.push(EdgeData { target, arguments });
        self.blocks[from].edges.push(edge, &mut self.edge_lists);
        edge
    }

    /// An edge may move from one block's list to another's, but is never in two.
    #[doc(hidden)]
    pub fn set_outgoing_edges(&mut self, block: Block, edges: &[Edge]) {
        refill(&mut self.blocks[block].edges, edges, &mut self.edge_lists);
    }

    #[inline]
    pub fn edge_target(&self, edge: Edge) -> Block {
        self.edges[edge].target
    }

    #[doc(hidden)]
    pub fn set_edge_target(&mut self, edge: Edge, target: Block) {
        self.edges[edge].target = target;
    }

    #[inline]
    pub fn edge_arguments(&self, edge: Edge) -> &[Value] {
        self.edges[edge].arguments.as_slice(&self.value_lists)
    }

    #[inline]
    #[doc(hidden)]
    pub fn edge_arguments_mut(&mut self, edge: Edge) -> &mut [Value] {
        self.edges[edge].arguments.as_mut_slice(&mut self.value_lists)
    }

    #[doc(hidden)]
    pub fn set_edge_arguments(&mut self, edge: Edge, arguments: &[Value]) {
        refill(&mut self.edges[edge].arguments, arguments, &mut self.value_lists);
    }

    pub fn add_edge_argument(&mut self, edge: Edge, argument: Value) {
        self.edges[edge].arguments.push(argument, &mut self.value_lists);
    }
}

fn refill<T>(list: &mut EntityList<T>, items: &[T], pool: &mut ListPool<T>)
where
    T: EntityRef + cranelift_entity::packed_option::ReservedValue,
{
    list.clear(pool);
    *list = EntityList::from_slice(items, pool);
}
