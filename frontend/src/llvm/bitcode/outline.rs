//! Opens a file: finds the module in it, and reads all but the functions' bodies.

use super::codes::{self, block, module};
use super::constants::Constant;
use super::stream::{Block, Entry, Span, Stream};
use super::tables::Table;
use super::{Bitcode, MAGIC, WRAPPER_MAGIC, damaged, string, with_string};
use crate::llvm::import::{Callee, Exposure, Importer, Placement, Symbol, SymbolId, SymbolKind, convention_name};
use crate::text::{Parsed, fail};
use crate::{Position, limits};
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;

/// Names are in a table of strings, and operands count back from the instruction.
const MODULE_VERSION: u64 = 2;

/// What the record of a function, a variable or an alias says, beyond what the importer keeps. Zero stands for none in
/// `constant`, `section` and `attributes`, whose numbers are one more than their indices.
#[derive(Clone, Copy, Default)]
pub(super) struct Definition {
    /// Of the function, or of what the variable holds.
    pub ty: u64,
    pub space: u64,
    /// The initializer or the aliasee.
    pub constant: u64,
    pub alignment: u64,
    section: u64,
    has_comdat: bool,
    has_partition: bool,
    pub convention: u64,
    pub attributes: u64,
    pub has_prefix: bool,
    pub has_prologue: bool,
    pub body: Option<Block>,
    /// Pairs of a kind and a node, on a variable.
    pub attachments: Span,
    /// What a call to it is, once there has been one.
    pub callee: Option<Callee>,
}

impl<'a> Bitcode<'a> {
    pub(in crate::llvm) fn open(bytes: &'a [u8], first_position: u32, import: &mut Importer<'a>) -> Parsed<Self> {
        let (mut stream, top) = Stream::new(unwrap(bytes)?);
        let (module, names) = find_module(&mut stream, top)?;
        let mut file = Self {
            stream,
            first_position,
            pool: Buffer::new(),
            types: Default::default(),
            attributes: Default::default(),
            metadata: Default::default(),
            constants: Buffer::new(),
            symbols: Buffer::new(),
            first_symbol: import.symbols.count(),
            sections: Vec::new(),
            stack_space: 0,
            tables: Default::default(),
        };
        file.read_module(module, names, import)?;
        file.metadata.end_module();
        Ok(file)
    }

    fn read_module(&mut self, module: Block, names: &'a [u8], import: &mut Importer<'a>) -> Parsed<()> {
        let (mut module, mut operands) = (self.stream.enter(module)?, Buffer::new());
        // Bodies come in the order of their functions.
        let (mut defined, mut bodies) = (Buffer::<usize>::new(), 0);
        loop {
            let position = self.position(module.bit);
            match self.stream.next(&mut module, &mut operands)? {
                Entry::End if bodies == defined.len() => return Ok(()),
                Entry::End => return damaged("a function has no body"),
                Entry::Block(body) if body.id == block::FUNCTION => {
                    let Some(&index) = defined.get(bodies) else { return damaged("a body has no function") };
                    let symbol = &mut import.symbols[SymbolId::new(self.first_symbol + index)];
                    (symbol.position, self.symbols[index].body) = (self.position(body.bit), Some(body));
                    bodies += 1;
                }
                Entry::Block(inner) => self.read_block(inner, import)?,
                Entry::Record(
                    code @ (module::VARIABLE | module::FUNCTION | module::ALIAS | module::IFUNC | module::OLD_IFUNC),
                ) => {
                    let (symbol, definition) = symbol(code, &operands, names, position, import)?;
                    defined.extend(matches!(symbol.kind, SymbolKind::Function(_)).then_some(self.symbols.len()));
                    self.constants.push(Constant::Symbol(import.symbols.add(symbol)?));
                    self.symbols.push(definition);
                }
                Entry::Record(code) => self.read_setting(code, &operands, position, import)?,
            }
        }
    }

    fn read_setting(
        &mut self,
        code: u64,
        operands: &[u64],
        position: Position,
        import: &mut Importer<'a>,
    ) -> Parsed<()> {
        match (code, operands) {
            (module::VERSION, &[version, ..]) if version != MODULE_VERSION => {
                fail(position, format!("this bitcode has version {version}: gpuc reads that of LLVM 17 and later"))
            }
            (module::TRIPLE, _) => with_string(operands, |triple| import.triple(triple, position)),
            (module::DATA_LAYOUT, _) => with_string(operands, |layout| {
                self.stack_space =
                    layout.split('-').find_map(|entry| entry.strip_prefix('A')?.parse().ok()).unwrap_or(0);
                import.data_layout(layout, position)
            }),
            (module::ASSEMBLY, [_, ..]) => import.refuse(position, "module-level assembly"),
            (module::COMDAT, &[_, _, kind, ..]) => import.comdat(codes::comdat_kind(kind)?, position),
            (module::SECTION, _) => {
                self.sections.push(string(operands));
                limits::check(self.sections.len(), limits::SYMBOLS, "the number of sections", position)
            }
            _ => Ok(()),
        }
    }

    fn read_block(&mut self, inner: Block, import: &mut Importer<'a>) -> Parsed<()> {
        match inner.id {
            block::INFO => return self.stream.read_block_info(inner),
            block::TYPES => self.read_types(inner, import)?,
            block::CONSTANTS => self.read_constants(inner)?,
            block::METADATA => self.read_metadata(inner)?,
            block::ATTRIBUTE_LISTS => self.read_attribute_lists(inner)?,
            block::ATTRIBUTE_GROUPS => self.tables[Table::AttributeGroups as usize].block = Some(inner),
            block::METADATA_KINDS => self.tables[Table::MetadataKinds as usize].block = Some(inner),
            block::SCOPES => self.tables[Table::Scopes as usize].block = Some(inner),
            block::BUNDLE_TAGS => self.tables[Table::BundleTags as usize].block = Some(inner),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn placements(&self, definition: &Definition) -> Parsed<impl Iterator<Item = Placement<'_>>> {
        let section = match definition.section.checked_sub(1).map(|index| self.sections.get(index as usize)) {
            Some(None) => return damaged("a section is not defined"),
            name => name.flatten().map(|name| Placement::Section(name.into())),
        };
        let others = [(definition.has_comdat, Placement::Comdat), (definition.has_partition, Placement::Partition)];
        Ok(section.into_iter().chain(others.into_iter().filter_map(|(has, placement)| has.then_some(placement))))
    }
}

/// Apple's tools put a header before the bitcode, with its offset and size.
fn unwrap(bytes: &[u8]) -> Parsed<&[u8]> {
    let word = |index: usize| Some(u32::from_le_bytes(*bytes.get(4 * index..)?.first_chunk()?) as usize);
    let wrapped = || bytes.get(word(2)?..)?.get(..word(3)?);
    match if bytes.starts_with(&WRAPPER_MAGIC) { wrapped() } else { Some(bytes) } {
        Some(inner) if inner.starts_with(&MAGIC) => Ok(inner),
        _ => damaged("its wrapper holds no bitcode"),
    }
}

/// The module's block, and the table of its symbols' names.
fn find_module<'a>(stream: &mut Stream<'a>, mut top: Block) -> Parsed<(Block, &'a [u8])> {
    let (mut module, mut names, mut operands) = (None, None, Buffer::new());
    // Less than a block's header is padding.
    while top.bit + 64 < top.end {
        match stream.next(&mut top, &mut operands)? {
            Entry::Block(found) if found.id == block::MODULE && module.is_some() => {
                return fail(Position::UNKNOWN, "this bitcode holds several modules: link them with `llvm-link`");
            }
            Entry::Block(found) if found.id == block::MODULE => module = Some(found),
            Entry::Block(found) if found.id == block::STRINGS => {
                let mut table = stream.enter(found)?;
                stream.record(&mut table, &mut operands)?;
                names = Some(stream.blob);
            }
            Entry::Block(_) => {}
            _ => break,
        }
    }
    module.zip(names).map_or_else(|| damaged("it has no module with a table of names"), Ok)
}

fn symbol<'a>(
    code: u64,
    operands: &[u64],
    names: &'a [u8],
    position: Position,
    import: &mut Importer<'_>,
) -> Parsed<(Symbol<'a>, Definition)> {
    // Fields have been added at the end, and a record leaves out the last ones if they are zero.
    let field = |index: usize| operands.get(index).copied().unwrap_or(0);
    let Some(name) = names.get(field(0) as usize..).and_then(|rest| rest.get(..field(1) as usize)) else {
        return damaged("a symbol's name is not in the table");
    };
    let (mut exposure, mut definition) = (Exposure::default(), Definition { ty: field(2), ..Definition::default() });
    exposure.take(codes::linkage(field(5))?);
    let (kind, visibility) = match code {
        module::VARIABLE => {
            (definition.space, definition.constant) = (field(3) >> 2, field(4));
            (definition.alignment, definition.section) = (field(6), field(7));
            (definition.has_comdat, definition.has_partition) = (field(13) != 0, field(17) != 0);
            exposure.is_external |= definition.constant == 0;
            let (is_constant, is_thread_local, is_written_by_host) = (field(3) & 1 != 0, field(9) != 0, field(11) != 0);
            let space = definition.space.try_into().unwrap_or(u32::MAX);
            let kind = SymbolKind::Variable { space, is_read_only: is_constant && !is_written_by_host };
            (if is_thread_local { SymbolKind::Refused("thread_local") } else { kind }, field(8))
        }
        module::FUNCTION => {
            (definition.convention, definition.attributes, definition.space) = (field(3), field(6), field(18));
            (definition.alignment, definition.section) = (field(7), field(8));
            (definition.has_comdat, definition.has_partition) = (field(14) != 0, field(20) != 0);
            (definition.has_prologue, definition.has_prefix) = (field(12) != 0, field(15) != 0);
            let kind = match field(4) {
                0 => SymbolKind::Function(import.function_kind(convention_name(field(3)), position)?),
                _ => SymbolKind::Declaration,
            };
            (kind, field(9))
        }
        module::ALIAS => {
            (definition.space, definition.constant) = (field(3), field(4).wrapping_add(1));
            (if field(8) != 0 { SymbolKind::Refused("thread_local") } else { SymbolKind::Alias }, field(6))
        }
        _ => (SymbolKind::Refused("ifunc"), 0),
    };
    exposure.take(codes::visibility(visibility)?);
    let name = match str::from_utf8(name) {
        Ok("") => import.symbols.next_number().to_string().into(),
        Ok(name) => name.into(),
        Err(_) => String::from_utf8_lossy(name),
    };
    Ok((Symbol { name, kind, exposure, position }, definition))
}
