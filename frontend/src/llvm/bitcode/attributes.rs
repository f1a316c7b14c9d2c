//! Attributes. A function or a call names a list of groups, each of which is for the function, its result or an argument.

use super::stream::{Block, Span};
use super::tables::Table;
use super::{Bitcode, Operands, Reader, codes, damaged, with_string};
use crate::ir::Argument;
use crate::limits;
use crate::llvm::import::{Call, Keyword};
use crate::text::Parsed;
use gpuc_buffers::Buffer;

/// What a group is for. The result is 0, and arguments count from 1.
const FUNCTION: u64 = u32::MAX as u64;
const RESULT: u64 = 0;

#[derive(Default)]
pub(super) struct Attributes {
    lists: Buffer<Span>,
    reread: usize,
}

enum Attribute<'r> {
    /// Its name, and its number or that of its type.
    Keyword(&'static str, Option<u64>),
    Range([u64; 2]),
    Unknown(u64),
    String(&'r [u64], &'r [u64]),
}

impl Bitcode<'_> {
    pub(super) fn read_attribute_lists(&mut self, block: Block) -> Parsed<()> {
        let (mut block, mut operands) = (self.stream.enter(block)?, Buffer::new());
        while self.stream.record(&mut block, &mut operands)?.is_some() {
            let list = self.keep(&operands)?;
            self.attributes.lists.push(list);
            let count = self.attributes.lists.len();
            limits::check(count, limits::DEFINITIONS, "the number of lists of attributes", crate::Position::UNKNOWN)?;
        }
        Ok(())
    }
}

impl<'r> Operands<'r> {
    fn attribute(&mut self) -> Parsed<Attribute<'r>> {
        let form = self.next()?;
        if let 3 | 4 = form {
            return Ok(Attribute::String(self.terminated()?, if form == 4 { self.terminated()? } else { &[] }));
        }
        let kind = self.next()?;
        let value = match form {
            0 | 5 => None,
            1 | 6 => Some(self.next()?),
            7 | 8 => {
                let count = if form == 8 { self.next()? } else { 1 };
                let bits = self.next()?;
                if codes::attribute(kind) == Some("range") && (count, bits <= 64) == (1, true) {
                    return Ok(Attribute::Range([self.next()?, self.next()?].map(codes::signed)));
                }
                (0..count).try_for_each(|_| self.skip_range(bits)).map(|()| None)?
            }
            _ => return damaged("an attribute has an unknown form"),
        };
        Ok(codes::attribute(kind).map_or(Attribute::Unknown(kind), |name| Attribute::Keyword(name, value)))
    }

    fn terminated(&mut self) -> Parsed<&'r [u64]> {
        let text = self.take(self.0.iter().position(|&byte| byte == 0).unwrap_or(self.0.len()) as u64)?;
        self.next().map(|_| text)
    }

    /// A range of wide integers starts with the numbers of words of its two ends.
    pub(super) fn skip_range(&mut self, bits: u64) -> Parsed<()> {
        let words = if bits > 64 { self.next().map(|counts| (counts >> 32) + (counts & 0xffff_ffff))? } else { 2 };
        self.take(words).map(drop)
    }
}

impl Reader<'_, '_> {
    /// Visits the attributes of a list, each with what it is for. Zero is the empty list.
    fn attributes(
        &mut self,
        list: u64,
        mut visit: impl FnMut(&mut Self, u64, Attribute<'_>) -> Parsed<()>,
    ) -> Parsed<()> {
        let Some(index) = list.checked_sub(1) else { return Ok(()) };
        let Some(groups) = self.file.attributes.lists.get(index as usize) else {
            return damaged("a list of attributes is not defined");
        };
        for index in groups.range() {
            let record = self.file.record(Table::AttributeGroups, self.file.pool[index])?;
            self.file.attributes.reread += record.len();
            let what = "the size of the attributes, counted for each use,";
            limits::check(self.file.attributes.reread, limits::REREAD_BYTES, what, self.import.position)?;
            let mut operands = Operands(&record);
            let (_, subject) = (operands.next()?, operands.next()?);
            while !operands.0.is_empty() {
                visit(self, subject, operands.attribute()?)?;
            }
        }
        Ok(())
    }

    fn keyword(&self, name: &'static str, value: Option<u64>) -> Parsed<Keyword<'static>> {
        Ok(match (name, value) {
            ("align", Some(bytes)) if bytes.is_power_of_two() => Keyword::Alignment(bytes),
            ("byref" | "byval", Some(ty)) => Keyword::Typed(name, self.ty(ty)?),
            ("align" | "byref" | "byval", _) => return damaged(format_args!("`{name}` has no proper value")),
            _ => Keyword::Plain(name),
        })
    }

    /// Those of arguments. For a definition, also those of the function that is being read.
    pub(super) fn signature_attributes(
        &mut self,
        list: u64,
        arguments: &mut [Argument],
        is_definition: bool,
    ) -> Parsed<()> {
        let position = self.import.position;
        self.attributes(list, |reader, subject, attribute| {
            let argument = arguments.get_mut(subject.wrapping_sub(1) as usize);
            match (attribute, argument) {
                (Attribute::Unknown(kind), _) => {
                    reader.import.refuse(position, format_args!("the attribute number {kind}"))
                }
                (Attribute::Keyword(name, value), Some(argument)) => {
                    reader.import.argument_attribute(argument, reader.keyword(name, value)?, position)
                }
                (Attribute::Range(bounds), Some(argument)) => {
                    reader.import.argument_attribute(argument, Keyword::Range(bounds), position)
                }
                (Attribute::Range(_), None) => Ok(()),
                (Attribute::String(key, _), Some(argument)) => {
                    with_string(key, |key| reader.import.argument_attribute(argument, Keyword::Plain(key), position))
                }
                (Attribute::Keyword(name, _), _) if subject == RESULT && is_definition => {
                    reader.import.prefix(name, position)
                }
                _ if subject != FUNCTION || !is_definition => Ok(()),
                (Attribute::Keyword("denormal_fpenv", Some(bits)), _) => {
                    [false, true].into_iter().try_for_each(|of_f32| {
                        let modes = if of_f32 { bits >> 4 } else { bits };
                        let modes = (codes::denormal_mode(modes), codes::denormal_mode(modes >> 2));
                        reader.import.denormal_modes(of_f32, modes, position)
                    })
                }
                (Attribute::Keyword(name, value), _) => {
                    reader.import.function_attribute(reader.keyword(name, value)?, position)
                }
                (Attribute::String(key, value), _) => with_string(key, |key| {
                    with_string(value, |value| reader.import.string_attribute(position, key, value))
                }),
            }
        })
    }

    pub(super) fn call_alignments(&mut self, list: u64, call: &mut Call<'_>) -> Parsed<()> {
        self.attributes(list, |reader, subject, attribute| {
            if let Attribute::Keyword(name @ "align", value) = attribute
                && let Keyword::Alignment(bytes) = reader.keyword(name, value)?
            {
                call.set_alignment(subject.wrapping_sub(1) as usize, bytes);
            }
            Ok(())
        })
    }
}
