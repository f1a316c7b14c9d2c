//! Reads a module. Everything at the top level is declared before any body is read, so order does not matter.

mod function;
mod global;
mod instruction;
mod operand;
mod types;

use super::FORMAT_VERSION;
use super::words::{LINKAGE_SWITCHES, Switch};
use crate::ir::{AddressSpace, FunctionId, FunctionKind, GlobalId, Linkage, Module};
use crate::text::{Body, Cursor, Initializers, Parsed, fail, plain_name};
use crate::{Position, limits};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
enum Symbol {
    Function(FunctionId),
    Global(GlobalId),
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    module: Module,
    symbols: FxHashMap<String, Symbol>,
    body: Body<'a>,
    /// For each edge of the body, its target's name and the bracket of its arguments, which are read last.
    edge_arguments: Vec<(Position, Option<Cursor<'a>>)>,
    /// The addresses in initializers, whose targets are looked up last.
    addresses: Vec<global::Address<'a>>,
    initializers: Initializers,
}

pub(crate) fn read(cursor: Cursor<'_>) -> Parsed<Module> {
    let mut reader = Reader {
        cursor,
        module: Module::default(),
        symbols: FxHashMap::default(),
        body: Body::default(),
        edge_arguments: Vec::new(),
        addresses: Vec::new(),
        initializers: Initializers::default(),
    };
    reader.version()?;
    let mut definitions = Vec::new();
    while !reader.cursor.at_end() {
        definitions.extend(reader.declaration()?);
    }
    reader.resolve_addresses()?;
    definitions.into_iter().try_for_each(|definition| reader.function_body(definition))?;
    Ok(reader.module)
}

impl<'a> Reader<'a> {
    fn version(&mut self) -> Parsed<()> {
        self.cursor.expect_word("gpuc")?;
        match (self.cursor.position(), self.cursor.number()?) {
            (_, FORMAT_VERSION) => Ok(()),
            (position, other) => {
                fail(position, format!("this gpuc reads format version {FORMAT_VERSION}, not {other}"))
            }
        }
    }

    fn declaration(&mut self) -> Parsed<Option<function::Definition<'a>>> {
        let start = self.cursor;
        match self.cursor.word() {
            "kernel" => return self.function_header(FunctionKind::Kernel, start.position()),
            "function" => return self.function_header(FunctionKind::Subroutine, start.position()),
            "target" => self.module.processor = Some(plain_name(self.cursor.identifier(0)?)),
            "features" => self.module.features = Some(plain_name(self.cursor.string()?)),
            "code_object_version" => self.module.code_object_version = Some(self.cursor.number()?),
            "opencl" => self.module.opencl_version = Some(self.bracketed(Cursor::number)?),
            "printf_format" => self.module.printf_formats.push(plain_name(self.cursor.string()?)),
            word => match AddressSpace::from_name(word) {
                Some(space) => self.global(space, start.position())?,
                None => return start.expected("`kernel`, `function`, `global`, `constant` or `local`"),
            },
        }
        Ok(None)
    }

    fn symbol_name(&mut self) -> Parsed<String> {
        if self.cursor.peek() != b'@' {
            return self.cursor.expected("a name that starts with `@`");
        }
        self.cursor.identifier(1).map(plain_name)
    }

    fn declare(&mut self, symbol: Symbol) -> Parsed<String> {
        let (position, name) = (self.cursor.position(), self.symbol_name()?);
        limits::check(self.symbols.len() + 1, limits::SYMBOLS, "the number of functions and variables", position)?;
        match self.symbols.insert(name.clone(), symbol) {
            Some(_) => fail(position, format!("`@{name}` is defined twice")),
            None => Ok(name),
        }
    }

    fn symbol(&mut self) -> Parsed<Symbol> {
        let (position, name) = (self.cursor.position(), self.symbol_name()?);
        self.symbols
            .get(&name)
            .map_or_else(|| fail(position, format!("`@{name}` is not defined")), |&symbol| Ok(symbol))
    }

    fn variable(&mut self) -> Parsed<GlobalId> {
        match self.symbol()? {
            Symbol::Global(id) => Ok(id),
            Symbol::Function(id) => Ok(self.module.function_address(id)),
        }
    }

    /// A fixed number of items in round brackets.
    fn bracketed<T: Copy + Default, const N: usize>(
        &mut self,
        item: impl Fn(&mut Cursor<'a>) -> Parsed<T>,
    ) -> Parsed<[T; N]> {
        let mut items = [T::default(); N];
        for (index, place) in items.iter_mut().enumerate() {
            self.cursor.expect(if index == 0 { b'(' } else { b',' })?;
            *place = item(&mut self.cursor)?;
        }
        self.cursor.expect(b')')?;
        Ok(items)
    }

    fn bracketed_string(&mut self) -> Parsed<String> {
        self.bracketed(Cursor::string).map(|[text]| plain_name(text))
    }

    /// Takes the next word if it is one of linkage.
    fn linkage(&mut self, linkage: &mut Linkage) -> Parsed<bool> {
        if self.cursor.eat_word("section") {
            linkage.section = Some(self.bracketed_string()?);
            return Ok(true);
        }
        Ok(self.eat_switch(&LINKAGE_SWITCHES, linkage))
    }

    /// The `(N)` after `align`.
    fn alignment(&mut self) -> Parsed<u32> {
        self.bracketed(Cursor::alignment).map(|[alignment]| alignment)
    }

    /// Takes the next word if the table has it, and sets its field.
    fn eat_switch<T>(&mut self, table: &[Switch<T>], of: &mut T) -> bool {
        table.iter().find(|(word, _)| self.cursor.eat_word(word)).map(|(_, field)| *field(of) = true).is_some()
    }
}
