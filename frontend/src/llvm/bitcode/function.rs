//! A function's signature and blocks, and the numbers and names of its values.

use super::codes::{self, block, instruction as code};
use super::stream::{Block, Entry};
use super::{Operands, Reader, damaged, with_string};
use crate::ir::{self, Argument, Name, SourceLine, Type, Value};
use crate::llvm::import::{Keyword, SymbolId, convention_name};
use crate::text::{Label, Parsed, fail};
use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use gpuc_buffers::Buffer;

/// About how many bytes of text a byte of a function's bitcode stands for.
const TEXT_BYTES_IN_BYTE: usize = 6;

/// What the records that follow the instructions refer to.
#[derive(Default)]
struct Progress {
    /// What each instruction gave.
    results: Buffer<PackedOption<Value>>,
    /// For each block, the number of its first value.
    block_starts: Buffer<u64>,
    is_in_block: bool,
    line: Option<SourceLine>,
    /// The tags of the operand bundles of the next call.
    bundles: Buffer<u64>,
}

impl Reader<'_, '_> {
    pub(super) fn function(&mut self, symbol: SymbolId) -> Parsed<()> {
        let Some(body) = self.file.definition(symbol).body else { return self.header(symbol, 0) };
        self.header(symbol, (body.end - body.bit) / 8 * TEXT_BYTES_IN_BYTE)?;
        let (body, mut progress) = (self.file.stream.enter(body)?, Progress::default());
        self.records(body, &mut progress)?;
        if progress.is_in_block || progress.block_starts.is_empty() {
            return damaged("a block has no terminator");
        }
        self.number_unnamed(&progress.block_starts);
        Ok(())
    }

    fn header(&mut self, symbol: SymbolId, text_bytes: usize) -> Parsed<()> {
        let (definition, position) = (self.file.definition(symbol), self.import.position);
        let signature = self.signature(definition.ty)?;
        self.import.begin_function(symbol, self.ty(signature.result)?, text_bytes);
        self.import.prefix(convention_name(definition.convention), position)?;
        let arguments = signature.parameters.map(|index| self.ty(self.file.pool[index]).map(Argument::new));
        let mut arguments = arguments.collect::<Parsed<Buffer<_>>>()?;
        self.signature_attributes(definition.attributes, &mut arguments, definition.body.is_some())?;
        for argument in arguments.drain(..) {
            let parameter = self.import.argument(argument, position)?;
            self.define(parameter)?;
        }
        if signature.is_variadic {
            self.import.variable_arguments(position)?;
        }
        if definition.body.is_none() {
            return Ok(());
        }
        let data = [(definition.has_prefix, "prefix"), (definition.has_prologue, "prologue")];
        let data = data.into_iter().filter_map(|(has, name)| has.then_some(Keyword::Plain(name)));
        for keyword in data.chain(codes::alignment(definition.alignment)?.map(Keyword::Alignment)) {
            self.import.function_attribute(keyword, position)?;
        }
        let linkage = &mut self.import.body.function.attributes.linkage;
        self.file.placements(&definition)?.try_for_each(|placement| placement.apply(linkage, position))?;
        self.import.end_attributes(symbol)
    }

    fn records(&mut self, mut body: Block, progress: &mut Progress) -> Parsed<()> {
        let mut operands = Buffer::new();
        loop {
            let position = self.file.position(body.bit);
            match self.file.stream.next(&mut body, &mut operands)? {
                Entry::End => return Ok(()),
                Entry::Block(inner) => self.inner_block(inner, progress)?,
                Entry::Record(
                    code::DECLARE_BLOCKS
                    | code::BLOCK_ADDRESS_USERS
                    | code::FIRST_DEBUG_RECORD..=code::LAST_DEBUG_RECORD,
                ) => {}
                Entry::Record(code @ (code::LOCATION | code::SAME_LOCATION)) => {
                    self.location(code, &operands, progress)
                }
                Entry::Record(code::BUNDLE) => progress.bundles.push(Operands(&operands).next()?),
                Entry::Record(code) => {
                    self.import.position = position;
                    let Err(error) = self.statement(code, Operands(&operands), progress) else { continue };
                    // The message names the source line, which follows its instruction.
                    if let Ok(Entry::Record(code)) = self.file.stream.next(&mut body, &mut operands) {
                        self.location(code, &operands, progress);
                    }
                    return Err(error);
                }
            }
        }
    }

    fn location(&mut self, code: u64, operands: &[u64], progress: &mut Progress) {
        match (code, operands) {
            (code::LOCATION, &[line, column, scope, ..]) => progress.line = self.source_line(line, column, scope),
            (code::SAME_LOCATION, _) => {}
            _ => return,
        }
        self.import.set_source_line(self.import.position, progress.line);
    }

    fn inner_block(&mut self, inner: Block, progress: &Progress) -> Parsed<()> {
        match inner.id {
            block::CONSTANTS if progress.results.is_empty() && self.local_constants.is_empty() => {
                self.file.read_constants(inner)?;
                let count = self.file.constants.len() as u64 - self.first_local;
                self.local_constants = self.next_value..self.next_value + count;
                self.next_value += count;
                Ok(())
            }
            block::CONSTANTS => damaged("a function has constants among its instructions"),
            block::METADATA => self.file.read_metadata(inner),
            block::ATTACHMENTS => self.read_attachments(inner, &progress.results),
            block::NAMES => self.read_names(inner),
            _ => Ok(()),
        }
    }

    #[inline]
    fn statement(&mut self, code: u64, operands: Operands<'_>, progress: &mut Progress) -> Parsed<()> {
        let (body, position) = (&mut self.import.body, self.import.position);
        body.check_size(position)?;
        if !progress.is_in_block {
            let number = progress.block_starts.len() as u32;
            let block = if number == 0 { body.function.entry() } else { body.function.add_block() };
            body.begin_block(block, Name::Number(number), position)?;
            progress.block_starts.push(self.next_value);
        }
        let mut result = match code {
            code::CALL => self.call(operands, &mut progress.bundles)?,
            _ => Some(self.instruction(code, operands)?),
        };
        if let Some(value) = result.filter(|&value| self.import.type_of(value) != Type::VOID) {
            result = Some(self.define(value)?);
        }
        progress.results.push(result.into());
        progress.is_in_block = !matches!(code, code::RETURN | code::BRANCH | code::SWITCH | code::UNREACHABLE);
        crate::limits::check(progress.results.len(), crate::limits::OPERANDS, "the number of instructions", position)
    }

    /// Within the function, a value is known by how far its number is past the module's.
    #[inline(always)]
    fn name(&self, number: u64) -> Name<'static> {
        Name::Number(number.wrapping_sub(self.first_local) as u32)
    }

    /// Gives the value the next number. If that has been used already, the value moves to the handle that it was given.
    #[inline(always)]
    fn define(&mut self, value: Value) -> Parsed<Value> {
        let name = self.name(self.next_value);
        self.next_value += 1;
        self.import.body.define(name, value, self.import.position)?;
        Ok(self.import.body.known_value(name).unwrap_or(value))
    }

    /// An operand says how far back its value is. One that is further on has wrapped round.
    #[inline(always)]
    pub(super) fn absolute(&self, distance: u64) -> u64 {
        self.next_value.wrapping_sub(distance) & u64::from(u32::MAX)
    }

    /// The number of an operand whose type is written only if its value is further on.
    #[inline(always)]
    pub(super) fn typed_number(&mut self, operands: &mut Operands<'_>) -> Parsed<u64> {
        let number = self.absolute(operands.next()?);
        if number >= self.next_value {
            self.value_of_type(number, self.ty(operands.next()?)?)?;
        }
        Ok(number)
    }

    #[inline(always)]
    pub(super) fn typed_operand(&mut self, operands: &mut Operands<'_>) -> Parsed<Value> {
        self.typed_number(operands).and_then(|number| self.value(number))
    }

    /// An operand whose type follows from the instruction.
    #[inline(always)]
    pub(super) fn operand(&mut self, operands: &mut Operands<'_>, ty: Type) -> Parsed<Value> {
        self.value_of_type(self.absolute(operands.next()?), ty)
    }

    #[inline]
    pub(super) fn value(&mut self, number: u64) -> Parsed<Value> {
        match self.find_constant(number) {
            Some(constant) => self.materialize(constant),
            None => {
                self.import.body.known_value(self.name(number)).map_or_else(|| damaged("an operand has no value"), Ok)
            }
        }
    }

    #[inline]
    pub(super) fn value_of_type(&mut self, number: u64, ty: Type) -> Parsed<Value> {
        let value = match self.find_constant(number) {
            Some(constant) => self.materialize(constant)?,
            None => self.import.body.value(self.name(number), ty, self.import.position),
        };
        if self.import.type_of(value) == ty { Ok(value) } else { self.import.mismatch(self.import.position, value, ty) }
    }

    pub(super) fn label(&mut self, number: u64) -> Parsed<Label> {
        match number.try_into() {
            Ok(number) => self.import.body.label(Name::Number(number), self.import.position),
            Err(_) => fail(self.import.position, format!("there is no block named `{number}`")),
        }
    }

    fn read_names(&mut self, block: Block) -> Parsed<()> {
        let (mut block, mut operands) = (self.file.stream.enter(block)?, Buffer::new());
        while let Some(code) = self.file.stream.record(&mut block, &mut operands)? {
            let Some((&number, text)) = operands.split_first() else { continue };
            let (name, body) = (self.name(number), &mut self.import.body);
            with_string(text, |text| match code {
                codes::name::VALUE if let Some(value) = body.known_value(name) => {
                    body.function.set_value_name(value, Name::Text(text));
                }
                codes::name::BLOCK if number < body.function.block_count() as u64 => {
                    body.function.set_block_name(ir::Block::new(number as usize), Name::Text(text));
                }
                _ => {}
            });
        }
        Ok(())
    }

    /// Gives what has no name the number that it has in the text form.
    fn number_unnamed(&mut self, block_starts: &[u64]) {
        let (mut blocks, mut next) = (block_starts.iter().zip(self.import.body.function.blocks()).peekable(), 0..);
        for number in self.first_local..=self.next_value {
            let (name, body) = (self.name(number), &mut self.import.body);
            while let Some((_, block)) = blocks.next_if(|&(&start, _)| start == number) {
                if let Some(Name::Number(_)) = body.function.block_name(block) {
                    body.function.set_block_name(block, Name::Number(next.next().unwrap_or(0)));
                }
            }
            if let Some(value) = body.known_value(name)
                && body.function.value_name(value) == Some(name)
            {
                body.function.set_value_name(value, Name::Number(next.next().unwrap_or(0)));
            }
        }
    }
}
