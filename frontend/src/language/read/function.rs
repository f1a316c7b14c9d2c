//! Signatures and blocks.

use super::operand::Operands;
use super::{Reader, Symbol};
use crate::Position;
use crate::diagnostic::counted;
use crate::ir::{
    Argument, Attributes, Block, Denormals, Edge, Function, FunctionId, FunctionKind, Name, Opcode, Services,
    SourceArgument, Type,
};
use crate::language::words::{ARGUMENT_SWITCHES, FLUSHES, FUNCTION_SWITCHES};
use crate::text::{Cursor, Parsed, fail, plain_name};
use cranelift_entity::EntityRef;
use smallvec::SmallVec;

const STRINGS_OF_A_SOURCE: usize = 4;

/// A function whose body is still to be read.
pub(super) struct Definition<'a> {
    id: FunctionId,
    parameters: Vec<(Name<'a>, Position)>,
    brace: Cursor<'a>,
    bytes: usize,
}

impl<'a> Reader<'a> {
    pub(super) fn function_header(&mut self, kind: FunctionKind, position: Position) -> Parsed<Option<Definition<'a>>> {
        let id = self.module.functions.next_key();
        let mut function = Function::new(self.declare(Symbol::Function(id))?, kind);
        function.position = position;
        let (mut parameters, mut sources) = (Vec::new(), Vec::new());
        self.cursor.expect(b'(')?;
        while self.cursor.next_item(b')', function.arguments.len())? {
            // Legal IR, and a function with no body, name none of their arguments.
            if self.cursor.peek() == b'%' || !parameters.is_empty() {
                parameters.push(self.parameter_name()?);
            }
            function.arguments.push(self.argument(&mut sources)?);
        }
        self.body.count_values(function.arguments.len() + sources.len() * STRINGS_OF_A_SOURCE);
        self.body.check_size(position)?;
        if self.cursor.eat(b':') {
            function.result = self.ty()?;
        }
        function.attributes = self.attributes()?;
        function.attributes.source_arguments = (!sources.is_empty()).then(|| sources.into());
        self.module.functions.push(function);
        let brace = self.cursor;
        if brace.peek() != b'{' {
            return if kind == FunctionKind::Kernel { brace.expected("an attribute or `{`") } else { Ok(None) };
        }
        self.cursor.skip_brackets()?;
        Ok(Some(Definition { id, parameters, brace, bytes: brace.until(self.cursor).len() }))
    }

    /// Up to and with the colon.
    fn parameter_name(&mut self) -> Parsed<(Name<'a>, Position)> {
        if self.cursor.peek() != b'%' {
            return self.cursor.expected("a parameter such as `%count: i32`");
        }
        let (position, name) = (self.cursor.position(), self.cursor.name(1)?);
        self.cursor.expect(b':')?;
        Ok((name, position))
    }

    fn argument(&mut self, sources: &mut Vec<SourceArgument>) -> Parsed<Argument> {
        let mut argument = Argument::new(self.ty()?);
        loop {
            if self.cursor.eat_word("align") {
                argument.alignment = Some(self.alignment()?);
            } else if self.cursor.eat_word("byref") {
                argument.by_reference = Some(self.bracketed_type()?);
            } else if self.cursor.eat_word("byval") {
                argument.by_value = Some(self.bracketed_type()?);
            } else if self.cursor.eat_word("source") {
                let [name, type_name, access, qualifiers] =
                    self.bracketed::<_, STRINGS_OF_A_SOURCE>(Cursor::string)?.map(plain_name);
                let object_type = if self.cursor.eat_word("object") { self.bracketed_string()? } else { String::new() };
                sources.push(SourceArgument { name, type_name, access, qualifiers, object_type });
            } else if !self.eat_switch(&ARGUMENT_SWITCHES, &mut argument) {
                return Ok(argument);
            }
        }
    }

    pub(super) fn bracketed_type(&mut self) -> Parsed<Type> {
        self.cursor.expect(b'(')?;
        let ty = self.ty()?;
        self.cursor.expect(b')')?;
        Ok(ty)
    }

    fn attributes(&mut self) -> Parsed<Attributes> {
        let mut attributes = Attributes::default();
        loop {
            if self.cursor.eat_word("workgroup_size") {
                attributes.required_workgroup_size = Some(self.bracketed(Cursor::number)?);
            } else if self.cursor.eat_word("threads") {
                attributes.flat_workgroup_size = Some(self.bracketed::<u32, 2>(Cursor::number)?.into());
            } else if self.cursor.eat_word("waves") {
                attributes.waves_per_unit = Some(self.bracketed::<u32, 2>(Cursor::number)?.into());
            } else if let Some(mode) = self.flush("flush_f32") {
                attributes.f32_denormals = mode;
            } else if let Some(mode) = self.flush("flush_f16_f64") {
                attributes.other_denormals = mode;
            } else if self.cursor.eat_word("reserved_lds") {
                [attributes.reserved_lds] = self.bracketed(Cursor::number)?;
            } else if self.cursor.eat_word("processor") {
                attributes.processor = Some(self.bracketed_string()?);
            } else if self.cursor.eat_word("own_features") {
                attributes.features = Some(self.bracketed_string()?);
            } else if self.cursor.eat_word("without") {
                attributes.unused_services |= self.services()?;
            } else if !self.eat_switch(&FUNCTION_SWITCHES, &mut attributes) && !self.linkage(&mut attributes.linkage)? {
                return Ok(attributes);
            }
        }
    }

    fn flush(&mut self, stem: &str) -> Option<Denormals> {
        let suffix = self.cursor.peek_word().strip_prefix(stem)?;
        let &(_, mode) = FLUSHES.iter().find(|(known, _)| *known == suffix)?;
        self.cursor.word();
        Some(mode)
    }

    fn services(&mut self) -> Parsed<Services> {
        let mut services = Services::empty();
        self.cursor.expect(b'(')?;
        while self.cursor.next_element(b')', services.is_empty())? {
            let start = self.cursor;
            services |= Services::named(self.cursor.word()).map_or_else(|| start.expected("a service"), Ok)?;
        }
        Ok(services)
    }

    pub(super) fn function_body(&mut self, Definition { id, parameters, brace, bytes }: Definition<'a>) -> Parsed<()> {
        self.body.begin(self.module.functions[id].without_body(), bytes);
        let mut block = self.body.function.entry();
        for (index, (name, position)) in parameters.into_iter().enumerate() {
            self.add_parameter(block, self.body.function.arguments[index].ty, name, position)?;
        }
        self.cursor = brace;
        self.cursor.advance(1);
        loop {
            self.block(block)?;
            if self.cursor.eat(b'}') {
                break;
            }
            block = self.body.function.add_block();
        }
        self.body.connect()?;
        self.pass_edge_arguments()?;
        self.body.finish(&mut self.module.functions[id]);
        Ok(())
    }

    fn add_parameter(&mut self, block: Block, ty: Type, name: Name<'a>, position: Position) -> Parsed<()> {
        let parameter = self.body.function.add_parameter(block, ty);
        self.body.function[parameter].position = position;
        self.body.define(name, parameter, position)
    }

    fn block(&mut self, block: Block) -> Parsed<()> {
        let (start, is_entry) = (self.cursor, block == self.body.function.entry());
        match self.cursor.name(0) {
            Ok(name) if self.cursor.peek() == b':' || (self.cursor.peek() == b'(' && !is_entry) => {
                self.body.begin_block(block, name, start.position())?;
                self.block_parameters(block)?;
            }
            _ if is_entry => {
                self.cursor = start;
                self.body.begin_block(block, Name::Text("entry"), start.position())?;
            }
            Ok(Name::Text(word)) if self.cursor.starts_line() && Opcode::from_name(word).is_none() => {
                return self.cursor.expected("`:` after the label");
            }
            _ => return start.expected("a label or `}` after the block's terminator"),
        }
        while !self.body.is_terminated() {
            self.body.check_size(self.cursor.position())?;
            self.instruction()?;
        }
        Ok(())
    }

    fn block_parameters(&mut self, block: Block) -> Parsed<()> {
        if self.cursor.eat(b'(') {
            while self.cursor.next_item(b')', self.body.function.parameters(block).len())? {
                let ((name, position), ty) = (self.parameter_name()?, self.ty()?);
                self.add_parameter(block, ty, name, position)?;
            }
        }
        self.cursor.expect(b':')
    }

    pub(super) fn edge(&mut self) -> Parsed<()> {
        let position = self.cursor.position();
        if self.cursor.peek() == b'%' {
            return fail(position, "expected the label of a block, which has no `%`");
        }
        let name = self.cursor.name(0)?;
        let label = self.body.label(name, position)?;
        self.body.add_edge(label, position)?;
        let bracket = Some(self.cursor).filter(|cursor| cursor.peek() == b'(');
        self.edge_arguments.push((position, bracket));
        bracket.map_or(Ok(()), |_| self.cursor.skip_brackets())
    }

    /// By now the types of all parameters are known, and give constants theirs.
    fn pass_edge_arguments(&mut self) -> Parsed<()> {
        for (index, (position, bracket)) in std::mem::take(&mut self.edge_arguments).into_iter().enumerate() {
            let (edge, mut operands) = (Edge::new(index), Operands::new());
            if let Some(bracket) = bracket {
                self.cursor = bracket;
                operands = self.bracketed_operands()?;
            }
            let (function, target) = (&self.body.function, self.body.function.edge_target(edge));
            let types: SmallVec<[_; 8]> =
                function.parameters(target).iter().map(|&parameter| function[parameter].ty).collect();
            if target == function.entry() {
                return fail(position, "no edge may lead to the entry block: give the loop a block of its own");
            }
            if operands.len() != types.len() {
                return fail(
                    position,
                    format!("the block takes {}, and is given {}", counted(types.len(), "argument"), operands.len()),
                );
            }
            self.body.count_operands(operands.len(), position)?;
            for (operand, ty) in operands.into_iter().zip(types) {
                let argument = self.resolve(operand, Some(ty))?;
                self.body.function.add_edge_argument(edge, argument);
            }
        }
        self.body.connect()
    }
}
