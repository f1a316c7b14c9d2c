//! Gives each field of an aggregate parameter a parameter of its own, and reads each field from where it was inserted.
//!
//! Triton carries all that a loop changes in structures. Their counters and addresses are hidden until they are
//! scalars. An aggregate is laid out in a table when a field of it is first read, so a chain of insertions is walked
//! once.

use crate::edit::{Cursor, Replacements, Values};
use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use gpuc_buffers::{Buffer, HashMap};
use gpuc_frontend::ir::{Aggregates, Block, Edge, Function, Node, Opcode, Type, Value};

/// A larger aggregate is left to legalization.
const MOST_FIELDS: u64 = 1024;

/// Tells whether it split a parameter. Needs the blocks in reverse post-order.
pub(super) fn split_aggregates(aggregates: &Aggregates, function: &mut Function) -> bool {
    if !function.summary().has(Opcode::InsertField) {
        return false;
    }
    let mut fields = Fields { aggregates, starts: HashMap::new(), table: Buffer::new() };
    let split: Buffer<_> = function.blocks().map(|block| fields.split_parameters(function, block)).collect();
    let mut replacements = Replacements::default();
    for block in function.blocks() {
        for index in 0..function.instructions(block).len() {
            let instruction = function.instructions(block)[index];
            replacements.resolve_all(function.operands_mut(instruction));
            if function[instruction].opcode == Opcode::ExtractField
                && let Some(field) =
                    fields.get(function, function.operands(instruction)[0], function[instruction].immediate)
            {
                replacements.insert(instruction, field);
            }
        }
        for index in 0..function.outgoing_edges(block).len() {
            let edge = function.outgoing_edges(block)[index];
            replacements.resolve_all(function.edge_arguments_mut(edge));
            if split[function.edge_target(edge).index()] {
                let (mut cursor, terminator) = Cursor::reopen(function, block);
                let arguments = fields.spread(&mut cursor, edge);
                cursor.keep(terminator);
                function.set_edge_arguments(edge, &arguments);
            }
        }
    }
    split.contains(&true)
}

struct Fields<'a> {
    aggregates: &'a Aggregates,
    /// Where the fields of an aggregate start in the table. A field that is not known has no value there.
    starts: HashMap<Value, usize>,
    table: Buffer<PackedOption<Value>>,
}

impl Fields<'_> {
    /// The types of the fields, if a parameter of this type is split.
    fn types(&self, ty: Type) -> Option<impl Iterator<Item = Type> + use<'_>> {
        let count =
            ty.is_aggregate().then(|| self.aggregates.field_count(ty)).filter(|it| (1..=MOST_FIELDS).contains(it))?;
        Some((0..count).map(move |index| self.aggregates.field(ty, index).expect("it has so many fields").0))
    }

    /// Each old parameter becomes an instruction that composes the new ones.
    fn split_parameters(&self, function: &mut Function, block: Block) -> bool {
        let is_split = |&parameter: &Value| self.types(function[parameter].ty).is_some();
        if block == function.entry() || !function.parameters(block).iter().any(is_split) {
            return false;
        }
        let (body, mut parameters) = (function.take_instructions(block), Buffer::new());
        for parameter in Values::from_slice(function.parameters(block)) {
            let Some(types) = self.types(function[parameter].ty) else {
                parameters.push(parameter);
                continue;
            };
            let start = parameters.len();
            parameters.extend(types.map(|ty| function.create(Node::new(Opcode::Parameter, ty), &[])));
            function.set_opcode(parameter, Opcode::Compose);
            function.set_operands(parameter, &parameters[start..]);
            function.place(block, parameter);
        }
        function.set_parameters(block, &parameters);
        body.into_iter().for_each(|instruction| function.place(block, instruction));
        true
    }

    /// The arguments of an edge, with the fields of each aggregate in its place.
    fn spread(&mut self, cursor: &mut Cursor, edge: Edge) -> Buffer<Value> {
        let mut arguments = Buffer::new();
        for argument in Values::from_slice(cursor.function.edge_arguments(edge)) {
            let Some(types) = self.types(cursor.ty(argument)).map(Iterator::collect::<Buffer<_>>) else {
                arguments.push(argument);
                continue;
            };
            for (index, ty) in (0..).zip(types) {
                let extract = Node::new(Opcode::ExtractField, ty).with_immediate(index);
                let known = self.get(cursor.function, argument, index);
                arguments.push(known.unwrap_or_else(|| cursor.append(extract, &[argument])));
            }
        }
        arguments
    }

    fn get(&mut self, function: &mut Function, whole: Value, index: u64) -> Option<Value> {
        let start = self.starts.get(&whole).copied().or_else(|| self.lay_out(function, whole))?;
        self.table[start + index as usize].expand()
    }

    fn lay_out(&mut self, function: &mut Function, whole: Value) -> Option<usize> {
        let types: Buffer<_> = self.types(function[whole].ty)?.collect();
        let (start, mut rest) = (self.table.len(), whole);
        self.table.resize(start + types.len(), None.into());
        // A field that is inserted again and again makes a long chain, which is followed only so far.
        for _ in 0..2 * types.len() {
            if function[rest].opcode != Opcode::InsertField || self.starts.contains_key(&rest) {
                break;
            }
            let field = &mut self.table[start + function[rest].immediate as usize];
            *field = field.expand().unwrap_or(function.operands(rest)[1]).into();
            rest = function.operands(rest)[0];
        }
        let earlier = self.starts.get(&rest).copied();
        for (index, ty) in types.into_iter().enumerate() {
            let inherited = || match function[rest].opcode {
                Opcode::Undefined => Some(function.undefined(ty)),
                Opcode::Constant => Some(function.constant(ty, 0)),
                Opcode::Compose | Opcode::CompoundConstant => Some(function.operands(rest)[index]),
                _ => self.table[earlier? + index].expand(),
            };
            self.table[start + index] = self.table[start + index].expand().or_else(inherited).into();
        }
        self.starts.insert(whole, start);
        Some(start)
    }
}
