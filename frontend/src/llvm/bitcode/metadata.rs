//! Metadata: tuples with what is in them, and as much of the debug information as a table of lines needs.

use super::codes::metadata as code;
use super::constants::Constant;
use super::stream::{Block, Span, string_lengths};
use super::tables::Table;
use super::{Bitcode, Reader, damaged, string, with_string};
use crate::ir::{Global, SourceLine, Type, Value};
use crate::llvm::import::{Attachment, Importer, Item, Mark};
use crate::text::Parsed;
use crate::{Position, limits};
use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use gpuc_buffers::{Buffer, HashMap};

/// The kind of `!dbg`, which is the same in every file.
const DEBUG: u64 = 0;

/// A reference to a node is one more than its number, and zero for none.
#[derive(Clone, Copy)]
enum Node {
    /// An index of `strings`.
    Text(u32),
    /// The number of a constant.
    Value(u64),
    /// Of references.
    Tuple(Span),
    File {
        name: u32,
        directory: u32,
    },
    /// A file that the importer has numbered.
    KnownFile(u32),
    Scope {
        file: u32,
        line: u32,
    },
    Other,
}

#[derive(Default)]
pub(super) struct Metadata<'a> {
    nodes: Buffer<Node>,
    strings: Vec<&'a [u8]>,
    /// Each with the numbers of its nodes.
    named: Vec<(String, Span)>,
    attachments: HashMap<u64, Option<Attachment>>,
    /// For the module's nodes, since each function numbers its own anew.
    marks: HashMap<(u64, u64), Mark>,
    /// How many nodes and strings the module has, once they have all been read.
    of_module: Option<(usize, usize)>,
}

impl Metadata<'_> {
    pub fn end_module(&mut self) {
        self.of_module = Some((self.nodes.len(), self.strings.len()));
    }

    pub fn end_function(&mut self) {
        let (nodes, strings) = self.of_module.unwrap_or_default();
        self.nodes.truncate(nodes);
        self.strings.truncate(strings);
    }

    fn referred(&self, reference: u64) -> Node {
        self.nodes.get(reference.wrapping_sub(1) as usize).copied().unwrap_or(Node::Other)
    }
}

impl Bitcode<'_> {
    pub(super) fn read_metadata(&mut self, block: Block) -> Parsed<()> {
        let (mut block, mut operands, mut name) = (self.stream.enter(block)?, Buffer::new(), String::new());
        while let Some(code) = self.stream.record(&mut block, &mut operands)? {
            let field = |index: usize| operands.get(index).map_or(0, |&field| field as u32);
            let node = match code {
                code::VALUE => Some(Node::Value(field(1).into())),
                code::TUPLE | code::DISTINCT_TUPLE => Some(Node::Tuple(self.keep(&operands)?)),
                code::FILE => Some(Node::File { name: field(1), directory: field(2) }),
                code::SUBPROGRAM => Some(Node::Scope { file: field(4), line: field(5) }),
                code::LEXICAL_BLOCK | code::LEXICAL_BLOCK_FILE => Some(Node::Scope { file: field(2), line: 0 }),
                code::STRINGS => self.read_strings(field(0), field(1)).map(|()| None)?,
                code::NAME => {
                    name = string(&operands);
                    None
                }
                // A function's pool does not last.
                code::NAMED | code::SYMBOL_ATTACHMENT if self.metadata.of_module.is_some() => None,
                code::NAMED => {
                    let nodes = self.keep(&operands)?;
                    self.metadata.named.push((std::mem::take(&mut name), nodes));
                    None
                }
                code::SYMBOL_ATTACHMENT => {
                    if let Some(&Constant::Symbol(symbol)) = self.constants.get(field(0) as usize) {
                        let pairs = self.keep(operands.get(1..).unwrap_or_default())?;
                        self.symbols[symbol.index() - self.first_symbol].attachments = pairs;
                    }
                    None
                }
                code::KIND | code::INDEX_OFFSET | code::INDEX => None,
                _ => Some(Node::Other),
            };
            self.metadata.nodes.extend(node);
            let count = self.metadata.nodes.len() + self.metadata.named.len();
            limits::check(count, limits::OPERANDS, "the number of metadata nodes", Position::UNKNOWN)?;
        }
        Ok(())
    }

    /// The blob has the lengths, and from `offset` on the bytes.
    fn read_strings(&mut self, count: u32, offset: u32) -> Parsed<()> {
        let (Metadata { nodes, strings, .. }, count) = (&mut self.metadata, count as usize);
        limits::check(strings.len() + count, limits::OPERANDS, "the number of strings", Position::UNKNOWN)?;
        let (lengths, mut bytes) = self.stream.blob.split_at_checked(offset as usize).unwrap_or_default();
        let first = strings.len();
        strings.extend(string_lengths(lengths).take(count).map_while(|length| bytes.split_off(..length as usize)));
        nodes.extend((first..strings.len()).map(|index| Node::Text(index as u32)));
        if strings.len() == first + count { Ok(()) } else { damaged("some strings of metadata are missing") }
    }
}

impl<'a> Reader<'_, 'a> {
    /// A node by its number.
    pub(super) fn metadata(&mut self, number: u64) -> Parsed<Item<'a>> {
        self.item(number.wrapping_add(1), Item::LEVELS)
    }

    fn node(&mut self, number: u64) -> Parsed<Vec<Item<'a>>> {
        Ok(if let Item::Tuple(items) = self.metadata(number)? { items } else { Vec::new() })
    }

    fn item(&mut self, reference: u64, levels: u32) -> Parsed<Item<'a>> {
        Ok(match self.file.metadata.referred(reference) {
            Node::Text(index) => {
                let text = self.file.metadata.strings[index as usize];
                self.import.count_items(text.len() / 8, self.import.position)?;
                Item::Text(String::from_utf8_lossy(text))
            }
            Node::Value(number) if let Some(Constant::Bits { ty, bits }) = self.find_constant(number) => {
                self.ty(ty.into()).map_or(Item::Other, |ty: Type| Item::number_of(ty, bits))
            }
            Node::Tuple(references) if levels > 0 => {
                self.import.count_items(references.range().len(), self.import.position)?;
                let items = references.range().map(|index| self.item(self.file.pool[index], levels - 1));
                Item::Tuple(items.collect::<Parsed<_>>()?)
            }
            _ => Item::Other,
        })
    }

    pub(super) fn named_metadata(&mut self, name: &str) -> Parsed<Option<Vec<Item<'a>>>> {
        let Some(&(_, nodes)) = self.file.metadata.named.iter().find(|(own, _)| own == name) else { return Ok(None) };
        let items = nodes.range().map(|index| self.item(self.file.pool[index].wrapping_add(1), Item::LEVELS - 1));
        items.collect::<Parsed<_>>().map(Some)
    }

    fn with_kind_name<T>(&mut self, kind: u64, look: impl FnOnce(&mut Self, &str) -> Parsed<T>) -> Parsed<T> {
        let record = self.file.record(Table::MetadataKinds, kind)?;
        self.import.count_items(record.len() / 8, self.import.position)?;
        with_string(record.get(1..).unwrap_or_default(), |name| look(self, name))
    }

    /// Pairs of a kind and a node, of a variable or else of the function that is being read.
    pub(super) fn symbol_metadata(&mut self, pairs: &[u64], mut variable: Option<&mut Global>) -> Parsed<()> {
        let position = variable.as_ref().map_or(self.import.body.function.position, |global| global.position);
        for &[kind, node] in pairs.as_chunks().0 {
            if let (DEBUG, Node::Scope { line, .. }) = (kind, self.file.metadata.referred(node.wrapping_add(1))) {
                let line = self.source_line(line.into(), 0, node.wrapping_add(1));
                self.import.set_source_line(position, line);
                continue;
            }
            self.with_kind_name(kind, |reader, name| {
                if !Importer::obeys_metadata(name) {
                    return Ok(());
                }
                let node = reader.node(node)?;
                match &mut variable {
                    Some(global) => reader.import.variable_metadata(global, name, &node, position),
                    None => reader.import.function_metadata(name, node, position),
                }
            })?;
        }
        Ok(())
    }

    /// `results` has what each instruction of the function gave.
    pub(super) fn read_attachments(&mut self, block: Block, results: &[PackedOption<Value>]) -> Parsed<()> {
        let (mut block, mut operands) = (self.file.stream.enter(block)?, Buffer::new());
        while self.file.stream.record(&mut block, &mut operands)?.is_some() {
            if operands.len().is_multiple_of(2) {
                self.symbol_metadata(&operands, None)?;
                continue;
            }
            let Some(result) = results.get(operands[0] as usize) else {
                return damaged("metadata is attached to nothing");
            };
            for &[kind, node] in operands[1..].as_chunks().0 {
                if let (Some(attachment), Some(value)) = (self.attachment(kind)?, result.expand()) {
                    let mark = self.mark(attachment, kind, node)?;
                    self.import.mark(value, mark);
                }
            }
        }
        Ok(())
    }

    fn attachment(&mut self, kind: u64) -> Parsed<Option<Attachment>> {
        if let Some(&known) = self.file.metadata.attachments.get(&kind) {
            return Ok(known);
        }
        let attachment = self.with_kind_name(kind, |_, name| Ok(Attachment::named(name)))?;
        self.file.metadata.attachments.insert(kind, attachment);
        Ok(attachment)
    }

    fn mark(&mut self, attachment: Attachment, kind: u64, node: u64) -> Parsed<Mark> {
        if let Attachment::Plain(mark) = attachment {
            return Ok(mark);
        }
        if let Some(&mark) = self.file.metadata.marks.get(&(kind, node)) {
            return Ok(mark);
        }
        let mark = attachment.mark(&self.node(node)?);
        if self.file.metadata.of_module.is_some_and(|(nodes, _)| node < nodes as u64) {
            self.file.metadata.marks.insert((kind, node), mark);
        }
        Ok(mark)
    }

    /// `scope` is a reference.
    pub(super) fn source_line(&mut self, line: u64, column: u64, scope: u64) -> Option<SourceLine> {
        let metadata = &mut self.file.metadata;
        let Node::Scope { file: reference, .. } = metadata.referred(scope) else { return None };
        let file = match metadata.referred(reference.into()) {
            Node::KnownFile(file) => file,
            Node::File { name, directory } => {
                let [name, directory] = [name, directory].map(|text| match metadata.referred(text.into()) {
                    Node::Text(index) => String::from_utf8_lossy(metadata.strings[index as usize]),
                    _ => "".into(),
                });
                let file = self.import.source_file(&directory, &name);
                metadata.nodes[reference as usize - 1] = file.map_or(Node::Other, Node::KnownFile);
                file?
            }
            _ => return None,
        };
        Some(SourceLine { file, line: line as u32, column: column as u32 })
    }
}
