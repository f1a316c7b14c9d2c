//! Global variables.

use super::{Reader, Symbol};
use crate::ir::{AddressSpace, Alias, Global, GlobalId, Initializer, Linkage, Relocation, RelocationForm, Type};
use crate::text::{Cursor, Parsed, fail, scalar_bits, unescape};
use crate::{Position, limits};

/// A relocation, with the place of its target's name.
pub(super) struct Address<'a> {
    owner: GlobalId,
    form: RelocationForm,
    offset: u64,
    target: Cursor<'a>,
    addend: i64,
}

impl Reader<'_> {
    pub(super) fn global(&mut self, space: AddressSpace, position: Position) -> Parsed<()> {
        let id = self.module.globals.next_key();
        let name = self.declare(Symbol::Global(id))?;
        self.cursor.expect(b':')?;
        let ty = self.ty()?;
        let (size, alignment) = (self.module.aggregates.size(ty), self.module.aggregates.alignment(ty));
        let read_only = space == AddressSpace::Constant;
        let mut global =
            Global { position, read_only, ..Global::new(name, space, size, alignment.min(limits::ALIGNMENT)) };
        loop {
            let start = self.cursor;
            match self.cursor.word() {
                "align" => [global.alignment] = self.bracketed(Cursor::exact_alignment)?,
                "at" => global.fixed_address = Some(self.bracketed::<_, 1>(Cursor::number)?[0]),
                "alias" => global.aliases.push(self.alias()?),
                word @ ("readonly" | "writable") => global.read_only = word == "readonly",
                "exported" => global.exported = true,
                "external" => global.initializer = Initializer::External,
                word if let Some(form) = RelocationForm::ALL.into_iter().find(|form| form.name() == word)
                    && matches!(global.initializer, Initializer::Bytes { .. }) =>
                {
                    self.address(id, form)?
                }
                "" if self.cursor.eat(b'=') => global.initializer = self.initializer(ty, size)?,
                _ => {
                    self.cursor = start;
                    if !self.linkage(&mut global.linkage)? {
                        self.module.globals.push(global);
                        return Ok(());
                    }
                }
            }
        }
    }

    /// `(@name, OFFSET, SIZE, weak hidden)`, whose last part is optional.
    fn alias(&mut self) -> Parsed<Alias> {
        self.cursor.expect(b'(')?;
        let (name, mut linkage) = (self.symbol_name()?, Linkage::default());
        let mut next_number = || self.cursor.expect(b',').and_then(|()| self.cursor.number());
        let (offset, size) = (next_number()?, next_number()?);
        self.cursor.eat(b',');
        while self.linkage(&mut linkage)? {}
        self.cursor.expect(b')')?;
        Ok(Alias { name, offset, size, linkage })
    }

    fn initializer(&mut self, ty: Type, size: u64) -> Parsed<Initializer> {
        if self.cursor.eat_word("zero") {
            return Ok(Initializer::Zero);
        }
        let mut bytes = self.initializers.zeros(size, self.cursor.position())?;
        if self.cursor.peek() == b'"' {
            bytes = unescape(self.cursor.string()?).collect();
        } else {
            self.fill(&mut bytes, ty)?;
        }
        Ok(Initializer::Bytes { bytes, relocations: Vec::new() })
    }

    /// Writes a value at the start of `bytes`.
    fn fill(&mut self, bytes: &mut [u8], ty: Type) -> Parsed<()> {
        let position = self.cursor.position();
        if !ty.is_aggregate() && !matches!(ty.element_bits(), 8 | 16 | 32 | 64) {
            return fail(position, "write an initializer of this type as a string of bytes");
        }
        let element_bytes = ty.element_bits() as usize / 8;
        if !ty.is_aggregate() && !ty.is_vector() {
            bytes[..element_bytes].copy_from_slice(&scalar_bits(&mut self.cursor, ty)?.to_le_bytes()[..element_bytes]);
            return Ok(());
        }
        let count = if ty.is_vector() { ty.length().into() } else { self.module.aggregates.field_count(ty) };
        self.cursor.expect(b'[')?;
        for index in 0..count {
            if !self.cursor.next_element(b']', index == 0)? {
                return fail(position, format!("expected {count} elements, found {index}"));
            }
            let (part, offset) =
                self.module.aggregates.field(ty, index).unwrap_or((ty.element(), index * element_bytes as u64));
            self.fill(&mut bytes[offset as usize..], part)?;
        }
        self.cursor.expect(b']')
    }

    fn address(&mut self, owner: GlobalId, form: RelocationForm) -> Parsed<()> {
        self.cursor.expect(b'(')?;
        self.body.count_values(1);
        self.body.check_size(self.cursor.position())?;
        let offset = self.cursor.number()?;
        self.cursor.expect(b',')?;
        let target = self.cursor;
        self.symbol_name()?;
        self.cursor.expect(b',')?;
        self.addresses.push(Address { owner, form, offset, target, addend: self.cursor.signed_number()? });
        self.cursor.expect(b')')
    }

    pub(super) fn resolve_addresses(&mut self) -> Parsed<()> {
        for Address { owner, form, offset, target, addend } in std::mem::take(&mut self.addresses) {
            self.cursor = target;
            let target = self.variable()?;
            if let Initializer::Bytes { relocations, .. } = &mut self.module.globals[owner].initializer {
                relocations.push(Relocation { offset, target, addend, form });
            }
        }
        Ok(())
    }
}
