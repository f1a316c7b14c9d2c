//! Addresses and memory accesses.

use super::Reader;
use crate::ir::{Access, AddressSpace, AtomicOperation, Flags, Ordering, Type, Value};
use crate::llvm::import::{merged_ordering, set_scope};
use crate::text::Parsed;

impl Reader<'_, '_> {
    pub(super) fn element_pointer(&mut self, pointee: Type, flags: Flags) -> Parsed<Value> {
        let base = self.next_operand()?;
        let mut walk = self.import.begin_element_pointer(base, pointee, flags);
        while self.eat_comma_before_operand() {
            self.cursor.eat_word("inrange");
            let (position, index) = (self.cursor.position(), self.typed_operand()?);
            self.import.add_index(&mut walk, index, position)?;
        }
        self.import.end_element_pointer(walk)
    }

    pub(super) fn alloca(&mut self) -> Parsed<Value> {
        let (ty, mut count, mut alignment, mut space) = (self.ty()?, None, None, AddressSpace::Flat);
        while self.eat_comma_before_operand() {
            if self.cursor.eat_word("align") {
                alignment = Some(self.cursor.alignment()?);
            } else if self.cursor.peek() == b'a' {
                space = self.address_space()?;
            } else {
                count = Some(self.typed_operand()?);
            }
        }
        self.import.alloca(ty, count, alignment, space)
    }

    pub(super) fn load(&mut self) -> Parsed<Value> {
        let (is_atomic, mut access) = (self.cursor.eat_word("atomic"), self.begin_access());
        let (ty, address) = (self.ty()?, self.next_operand()?);
        if is_atomic {
            self.synchronization(&mut access)?;
        }
        access.alignment = self.access_alignment(ty)?;
        self.import.load(ty, address, access)
    }

    pub(super) fn store(&mut self) -> Parsed<Value> {
        let (is_atomic, mut access) = (self.cursor.eat_word("atomic"), self.begin_access());
        let (value, address) = (self.typed_operand()?, self.next_operand()?);
        if is_atomic {
            self.synchronization(&mut access)?;
        }
        access.alignment = self.access_alignment(self.import.type_of(value))?;
        self.import.store(address, value, access)
    }

    pub(super) fn atomic(&mut self) -> Parsed<Value> {
        let (mut access, start) = (self.begin_access(), self.cursor);
        let Some(operation) = AtomicOperation::from_name(self.cursor.word()) else {
            return start.expected("an atomic operation");
        };
        let (address, value) = (self.typed_operand()?, self.next_operand()?);
        self.synchronization(&mut access)?;
        access.alignment = self.access_alignment(self.import.type_of(value))?;
        self.import.atomic(address, value, Access { operation, ..access })
    }

    pub(super) fn compare_exchange(&mut self) -> Parsed<Value> {
        self.cursor.eat_word("weak");
        let mut access = self.begin_access();
        let operands = [self.typed_operand()?, self.next_operand()?, self.next_operand()?];
        self.synchronization(&mut access)?;
        access.ordering = merged_ordering(access.ordering, self.ordering()?);
        access.alignment = self.access_alignment(self.import.type_of(operands[1]))?;
        self.import.compare_exchange(operands, access)
    }

    pub(super) fn fence(&mut self) -> Parsed<Value> {
        let mut access = Access::aligned(1);
        self.synchronization(&mut access)?;
        Ok(self.import.fence(access))
    }

    #[inline]
    fn begin_access(&mut self) -> Access {
        Access { volatile: self.cursor.eat_word("volatile"), ..Access::aligned(1) }
    }

    #[inline]
    fn access_alignment(&mut self, accessed: Type) -> Parsed<u32> {
        if !self.eat_comma_before_operand() {
            return Ok(self.import.natural_alignment(accessed));
        }
        self.cursor.expect_word("align")?;
        self.cursor.alignment()
    }

    fn synchronization(&mut self, access: &mut Access) -> Parsed<()> {
        if self.cursor.eat_word("syncscope") {
            self.cursor.expect(b'(')?;
            let position = self.cursor.position();
            set_scope(access, self.cursor.string()?, position)?;
            self.cursor.expect(b')')?;
        }
        access.ordering = self.ordering()?;
        Ok(())
    }

    fn ordering(&mut self) -> Parsed<Ordering> {
        let start = self.cursor;
        let ordering = Ordering::from_name(self.cursor.word()).filter(|&ordering| ordering != Ordering::NotAtomic);
        ordering.map_or_else(|| start.expected("a memory ordering"), Ok)
    }
}
