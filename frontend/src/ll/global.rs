//! Global variables. An initializer is read straight into bytes.

use super::linkage::Exposure;
use super::outline::{Symbol, skip_token};
use super::{Reader, Work, plain_name, unsupported};
use crate::ir::{AddressSpace, Function, FunctionKind, Global, GlobalId, Initializer, Opcode, Relocation, Type, Value};
use crate::text::{Cursor, Extent, Parsed, fail, scalar_bits, unescape};
use crate::{Position, limits};

/// What comes before a variable's type.
#[derive(Default)]
pub(super) struct Header {
    pub is_alias: bool,
    pub exposure: Exposure,
    is_read_only: bool,
    space: Option<AddressSpace>,
}

impl Header {
    pub fn is_exported(&self) -> bool {
        self.exposure.is_exported() && !self.is_alias && self.space != Some(AddressSpace::Local)
    }
}

#[derive(Default)]
struct Image {
    bytes: Vec<u8>,
    relocations: Vec<Relocation>,
}

impl<'a> Reader<'a> {
    /// What a name stands for, with aliases followed.
    pub(super) fn symbol(&mut self, mut name: &'a str, position: Position) -> Parsed<(&'a str, Symbol<'a>)> {
        for _ in 0..limits::NESTING {
            let Some(symbol) = self.outline.symbol(name) else {
                return fail(position, format!("`@{name}` is not defined"));
            };
            match symbol {
                Symbol::Variable(start) if !self.globals.contains_key(name) => match self.at(start, Self::aliasee)? {
                    Some((_, exposure)) if exposure.is_replaceable && self.extent == Extent::Kernels => {
                        return unsupported(position, format!("a use of `@{name}`, an alias that is weak,"));
                    }
                    Some((aliasee, _)) => name = aliasee,
                    None => return Ok((name, symbol)),
                },
                _ => return Ok((name, symbol)),
            }
        }
        fail(position, format!("the alias `@{name}` leads to nothing"))
    }

    pub(super) fn aliasee(&mut self) -> Parsed<Option<(&'a str, Exposure)>> {
        let header = self.header()?;
        if !header.is_alias {
            return Ok(None);
        }
        self.ty()?;
        self.cursor.expect(b',')?;
        let position = self.cursor.position();
        if self.ty().is_err() || self.cursor.peek() != b'@' {
            return unsupported(position, "an alias of an expression");
        }
        Ok(Some((self.cursor.identifier(1)?, header.exposure)))
    }

    pub(super) fn global_id(&mut self, name: &'a str, start: Cursor<'a>) -> GlobalId {
        *self.globals.entry(name).or_insert_with(|| {
            let id = self.module.globals.push(Global::new(plain_name(name), AddressSpace::Global, 0, 1));
            self.pending.push_back(Work::Global { id, start });
            id
        })
    }

    pub(super) fn header(&mut self) -> Parsed<Header> {
        let (mut header, mut is_written_by_host) = (Header::default(), false);
        loop {
            let start = self.cursor;
            if start.peek_word() == "addrspace" {
                header.space = Some(self.address_space()?).filter(|&space| space != AddressSpace::Flat);
                continue;
            }
            match self.cursor.word() {
                "externally_initialized" => is_written_by_host = true,
                word @ ("thread_local" | "ifunc") => return unsupported(start.position(), format!("`{word}`")),
                word @ ("global" | "constant" | "alias") => {
                    header.is_alias = word == "alias";
                    header.is_read_only = word == "constant" && !is_written_by_host;
                    return Ok(header);
                }
                "" => return start.expected("`global` or `constant`"),
                word => _ = header.exposure.take(word),
            }
        }
    }

    pub(super) fn global(&mut self, id: GlobalId, start: Cursor<'a>) -> Parsed<()> {
        (self.cursor, self.position) = (start, start.position());
        let (header, ty) = (self.header()?, self.ty()?);
        let (size, alignment) = (self.module.aggregates.size(ty), self.module.aggregates.alignment(ty));
        let name = std::mem::take(&mut self.module.globals[id].name);
        let mut global = Global {
            position: start.position(),
            read_only: header.is_read_only,
            exported: header.is_exported(),
            linkage: header.exposure.linkage(),
            initializer: if header.exposure.is_external { Initializer::External } else { self.initializer(ty, size)? },
            ..Global::new(name, header.space.unwrap_or(AddressSpace::Global), size, alignment.min(limits::ALIGNMENT))
        };
        while !self.cursor.at_end() && (self.cursor.peek() == b',' || !self.cursor.starts_line()) {
            if self.cursor.eat_word("align") {
                global.alignment = self.cursor.exact_alignment()?;
            } else if self.cursor.peek() == b'!' {
                self.variable_metadata(&mut global)?;
            } else if !Self::placement(&mut self.cursor, &mut global.linkage)? {
                skip_token(&mut self.cursor, "the end of the variable")?;
            }
        }
        self.module.globals[id] = global;
        Ok(())
    }

    fn initializer(&mut self, ty: Type, size: u64) -> Parsed<Initializer> {
        if self.cursor.eat_word("undef") || self.cursor.eat_word("poison") {
            return Ok(Initializer::Undefined);
        }
        if self.cursor.eat_word("zeroinitializer") {
            return Ok(Initializer::Zero);
        }
        let mut image = Image { bytes: self.initializers.zeros(size, self.position)?, relocations: Vec::new() };
        // Expressions are read as instructions of a function that is then thrown away.
        self.body.begin(Function::new("", FunctionKind::Subroutine), 0);
        self.state = Default::default();
        self.fill(&mut image, ty, 0)?;
        self.body.connect()?;
        self.body.count_function();
        Ok(Initializer::Bytes { bytes: image.bytes, relocations: image.relocations })
    }

    fn fill(&mut self, image: &mut Image, ty: Type, offset: u64) -> Parsed<()> {
        let (position, start) = (self.cursor.position(), offset as usize);
        if matches!(self.cursor.peek(), b'0'..=b'9' | b'-') && matches!(ty.bits(), 8 | 16 | 32 | 64) {
            let (bits, length) = (scalar_bits(&mut self.cursor, ty)?, ty.bits() as usize / 8);
            image.bytes[start..start + length].copy_from_slice(&bits.to_le_bytes()[..length]);
            return Ok(());
        }
        if !ty.is_aggregate() {
            let value = self.operand(ty)?;
            return self.write(image, value, offset * 8, position);
        }
        let expected = self.module.aggregates.field_count(ty);
        let count = match self.cursor.word() {
            "zeroinitializer" | "undef" | "poison" => expected,
            "c" if self.module.aggregates.size(ty) == expected => {
                let bytes = unescape(self.cursor.string()?);
                let mut places = image.bytes[start..start + expected as usize].iter_mut();
                bytes.map(|byte| places.next().map(|place| *place = byte)).count() as u64
            }
            "" => self.elements(ty, |reader, index| {
                let (position, written) = (reader.cursor.position(), reader.ty()?);
                match reader.module.aggregates.field(ty, index) {
                    Some((field, within)) if field == written => reader.fill(image, field, offset + within),
                    _ => fail(position, "the variable's type has no such element"),
                }
            })?,
            _ => return fail(position, "expected the elements of an array or a structure"),
        };
        if count == expected { Ok(()) } else { fail(position, format!("expected {expected} elements, found {count}")) }
    }

    /// Puts a scalar or a vector at an offset in bits.
    fn write(&self, image: &mut Image, value: Value, offset: u64, position: Position) -> Parsed<()> {
        let (function, ty) = (&self.body.function, self.type_of(value));
        let (width, parts) = (ty.element_bits(), function.operands(value));
        if matches!(function[value].opcode, Opcode::CompoundConstant | Opcode::Compose) {
            // Nothing has verified this value. Parts of the right types and number stay within its bytes.
            let (part_type, count) =
                if ty.is_vector() { (ty.element(), ty.length()) } else { (Type::I64, width.div_ceil(64)) };
            if parts.len() != count as usize || parts.iter().any(|&part| self.type_of(part) != part_type) {
                return fail(position, "the elements do not match the value's type");
            }
            let stride = u64::from(part_type.bits());
            return (0..)
                .zip(parts)
                .try_for_each(|(index, &part)| self.write(image, part, offset + index * stride, position));
        }
        match self.evaluate(value) {
            Some((None, 0)) => {}
            Some((None, bits)) => {
                for element in 0..u64::from(ty.length()) {
                    for bit in (0..width.min(64)).filter(|bit| bits >> bit & 1 != 0) {
                        let place = offset + element * u64::from(width) + u64::from(bit);
                        image.bytes[place as usize / 8] |= 1 << (place % 8);
                    }
                }
            }
            Some((Some(target), addend)) if ty.bits() == 64 && !ty.is_vector() => {
                image.relocations.push(Relocation { offset: offset / 8, target, addend: addend as i64 });
            }
            _ if self.extent == Extent::Everything => {}
            _ => return unsupported(position, "this expression in an initializer"),
        }
        Ok(())
    }

    /// A number, or the address of a global plus a number.
    fn evaluate(&self, value: Value) -> Option<(Option<GlobalId>, u64)> {
        let function = &self.body.function;
        let node = &function[value];
        let operand = |index: usize| self.evaluate(function.operands(value)[index]);
        let number = |index| operand(index).filter(|(global, _)| global.is_none()).map(|(_, bits)| bits);
        let from = function.operands(value).first().map(|&first| self.type_of(first));
        match node.opcode {
            Opcode::Constant | Opcode::Undefined => Some((None, node.immediate)),
            Opcode::GlobalAddress => Some((Some(GlobalId::from_u32(node.immediate as u32)), 0)),
            _ if node.ty.is_vector() || node.ty.bits() > 64 => None,
            Opcode::Offset if node.immediate == 1 => {
                operand(0).zip(number(1)).map(|((global, a), b)| (global, a.wrapping_add(b)))
            }
            Opcode::Add => operand(0).zip(number(1)).map(|((global, a), b)| (global, a.wrapping_add(b))),
            Opcode::Sub => operand(0).zip(number(1)).map(|((global, a), b)| (global, a.wrapping_sub(b))),
            _ if from?.is_vector() => None,
            Opcode::Bitcast | Opcode::PtrToInt | Opcode::IntToPtr | Opcode::AddressSpaceCast
                if from?.bits() == node.ty.bits() =>
            {
                operand(0)
            }
            Opcode::IntToPtr => number(0).map(|bits| (None, bits)),
            // The null pointer of a 32-bit space is all ones.
            Opcode::AddressSpaceCast if node.ty.bits() == 32 && number(0)? == 0 => Some((None, u32::MAX.into())),
            _ => None,
        }
    }
}
