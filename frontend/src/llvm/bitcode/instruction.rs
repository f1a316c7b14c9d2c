//! Instructions other than calls.

use super::codes::{self, instruction as code};
use super::tables::Table;
use super::{Operands, Reader, damaged, with_string};
use crate::ir::{Access, Flags, Opcode, Type, Value};
use crate::limits;
use crate::llvm::import::{address_space, condition, merged_ordering, set_scope};
use crate::llvm::unsupported;
use crate::text::Parsed;

impl Reader<'_, '_> {
    #[inline]
    pub(super) fn instruction(&mut self, code: u64, mut operands: Operands<'_>) -> Parsed<Value> {
        let operands = &mut operands;
        Ok(match code {
            code::BINARY => {
                let pair = self.pair(operands)?;
                let (operation, ty) = (operands.next()?, self.import.type_of(pair[0]));
                let (opcode, flags) = codes::binary(operation, ty, operands.optional().unwrap_or(0))?;
                self.import.arithmetic(opcode, flags, pair)
            }
            code::COMPARE => {
                let (pair, predicate) = (self.pair(operands)?, operands.next()?);
                let flags = if self.import.type_of(pair[0]).is_float() { fast_math(operands) } else { Flags::empty() };
                self.compare(predicate, flags, pair)?
            }
            code::CAST => {
                let (value, ty) = (self.typed_operand(operands)?, self.ty(operands.next()?)?);
                let (opcode, flags) = codes::cast(operands.next()?, operands.optional().unwrap_or(0))?;
                self.import.cast(opcode, flags, value, ty)
            }
            code::UNARY => match (self.typed_operand(operands)?, operands.next()?) {
                (value, 0) => self.import.arithmetic(Opcode::FNeg, fast_math(operands), [value]),
                (_, other) => return damaged(format_args!("there is no operation {other}")),
            },
            code::FREEZE => self.typed_operand(operands).map(|value| self.import.freeze(value))?,
            code::SELECT => {
                let (yes, no) = (self.typed_number(operands)?, self.absolute(operands.next()?));
                let (condition, yes) = (self.typed_operand(operands)?, self.value(yes)?);
                let no = self.value_of_type(no, self.import.type_of(yes))?;
                self.import.arithmetic(Opcode::Select, fast_math(operands), [condition, yes, no])
            }
            code::EXTRACT_ELEMENT => {
                let (vector, index) = (self.typed_operand(operands)?, self.typed_operand(operands)?);
                self.import.extract_element(vector, index)
            }
            code::INSERT_ELEMENT => {
                let vector = self.typed_operand(operands)?;
                let element = self.operand(operands, self.import.type_of(vector).element())?;
                let index = self.typed_operand(operands)?;
                self.import.insert_element([vector, element, index])
            }
            code::SHUFFLE => {
                let ([first, second], mask) = (self.pair(operands)?, self.typed_operand(operands)?);
                self.import.shuffle([first, second, mask])?
            }
            code::EXTRACT_VALUE => {
                self.typed_operand(operands).and_then(|whole| self.import.extract_value(whole, operands.0))?
            }
            code::INSERT_VALUE => {
                let (whole, field) = (self.typed_operand(operands)?, self.typed_operand(operands)?);
                self.import.insert_value(whole, field, operands.0)?
            }
            code::GEP => self.element_pointer(operands)?,
            code::ALLOCA => self.alloca(operands)?,
            code::LOAD | code::ATOMIC_LOAD => {
                let (address, ty) = (self.typed_operand(operands)?, self.ty(operands.next()?)?);
                let access = self.access(operands, ty, code == code::ATOMIC_LOAD)?;
                self.import.load(ty, address, access)?
            }
            code::STORE | code::ATOMIC_STORE => {
                let (address, value) = (self.typed_number(operands)?, self.typed_operand(operands)?);
                let (address, ty) = (self.value(address)?, self.import.type_of(value));
                let access = self.access(operands, ty, code == code::ATOMIC_STORE)?;
                self.import.store(address, value, access)?
            }
            code::ATOMIC => self.atomic(operands)?,
            code::CMPXCHG => self.compare_exchange(operands)?,
            code::FENCE => self.synchronized(operands, false).map(|access| self.import.fence(access))?,
            code::PHI => self.phi(operands)?,
            code::BRANCH => self.branch(operands)?,
            code::SWITCH => self.switch(operands)?,
            code::RETURN => {
                let value = if operands.0.is_empty() { None } else { Some(self.typed_operand(operands)?) };
                self.import.terminator(Opcode::Return, value.as_slice())
            }
            code::UNREACHABLE => self.import.terminator(Opcode::Unreachable, &[]),
            _ => return self.refuse_instruction(code),
        })
    }

    #[cold]
    fn refuse_instruction(&self, code: u64) -> Parsed<Value> {
        let name = match code {
            code::INVOKE => "invoke",
            code::VA_ARG => "va_arg",
            code::INDIRECT_BRANCH => "indirectbr",
            code::RESUME => "resume",
            code::LANDING_PAD => "landingpad",
            code::CLEANUP_RETURN => "cleanupret",
            code::CATCH_RETURN => "catchret",
            code::CATCH_PAD => "catchpad",
            code::CLEANUP_PAD => "cleanuppad",
            code::CATCH_SWITCH => "catchswitch",
            code::CALL_BRANCH => "callbr",
            _ => return unsupported(self.import.position, format!("an instruction of the kind {code}")),
        };
        unsupported(self.import.position, format!("the instruction `{name}`"))
    }

    /// Two operands of one type.
    #[inline(always)]
    fn pair(&mut self, operands: &mut Operands<'_>) -> Parsed<[Value; 2]> {
        let first = self.typed_operand(operands)?;
        Ok([first, self.operand(operands, self.import.type_of(first))?])
    }

    pub(super) fn compare(&mut self, predicate: u64, flags: Flags, pair: [Value; 2]) -> Parsed<Value> {
        let opcode = if self.import.type_of(pair[0]).is_float() { Opcode::FCmp } else { Opcode::ICmp };
        let Some(condition) = condition(opcode, predicate) else { return damaged("a comparison has no condition") };
        Ok(self.import.compare(opcode, condition, flags, pair))
    }

    fn element_pointer(&mut self, operands: &mut Operands<'_>) -> Parsed<Value> {
        let (flags, pointee) = (codes::pointer_flags(operands.next()?), self.ty(operands.next()?)?);
        let base = self.typed_operand(operands)?;
        let mut walk = self.import.begin_element_pointer(base, pointee, flags);
        while !operands.0.is_empty() {
            let index = self.typed_operand(operands)?;
            self.import.add_index(&mut walk, index, self.import.position)?;
        }
        self.import.end_element_pointer(walk)
    }

    /// The count is named by its number, and not by a distance. Flags lie between the two parts of the alignment.
    fn alloca(&mut self, operands: &mut Operands<'_>) -> Parsed<Value> {
        let (ty, count_type) = (self.ty(operands.next()?)?, self.ty(operands.next()?)?);
        let (count, packed) = (self.value_of_type(operands.next()?, count_type)?, operands.next()?);
        let alignment = promised_alignment(packed & 0x1f | (packed >> 8 & 7) << 5)?;
        let space = operands.optional().unwrap_or(self.file.stack_space);
        let space = address_space(space.try_into().unwrap_or(u32::MAX), self.import.position)?;
        self.import.alloca(ty, Some(count), alignment, space)
    }

    #[inline]
    fn alignment(&self, number: u64, accessed: Type) -> Parsed<u32> {
        Ok(promised_alignment(number)?.unwrap_or_else(|| self.import.natural_alignment(accessed)))
    }

    /// What follows the operands of a load or a store.
    #[inline]
    fn access(&mut self, operands: &mut Operands<'_>, accessed: Type, is_atomic: bool) -> Parsed<Access> {
        let (alignment, volatile) = (self.alignment(operands.next()?, accessed)?, operands.next()? != 0);
        let access = if is_atomic { self.synchronized(operands, volatile)? } else { Access::aligned(1) };
        Ok(Access { alignment, volatile, ..access })
    }

    /// An ordering and a scope.
    fn synchronized(&mut self, operands: &mut Operands<'_>, volatile: bool) -> Parsed<Access> {
        let mut access = Access { ordering: codes::ordering(operands.next()?)?, volatile, ..Access::aligned(1) };
        let name = self.file.record(Table::Scopes, operands.next()?)?;
        self.import.count_items(name.len() / 8, self.import.position)?;
        with_string(&name, |name| set_scope(&mut access, name, self.import.position))?;
        Ok(access)
    }

    fn atomic(&mut self, operands: &mut Operands<'_>) -> Parsed<Value> {
        let (address, value) = (self.typed_operand(operands)?, self.typed_operand(operands)?);
        let (operation, volatile) = (codes::atomic_operation(operands.next()?)?, operands.next()? != 0);
        let access = self.synchronized(operands, volatile)?;
        let alignment = self.alignment(operands.optional().unwrap_or(0), self.import.type_of(value))?;
        self.import.atomic(address, value, Access { operation, alignment, ..access })
    }

    fn compare_exchange(&mut self, operands: &mut Operands<'_>) -> Parsed<Value> {
        let (address, [expected, new], volatile) =
            (self.typed_operand(operands)?, self.pair(operands)?, operands.next()?);
        let access = self.synchronized(operands, volatile != 0)?;
        let (ordering, _weak) =
            (merged_ordering(access.ordering, codes::ordering(operands.next()?)?), operands.next()?);
        let alignment = self.alignment(operands.optional().unwrap_or(0), self.import.type_of(new))?;
        self.import.compare_exchange([address, expected, new], Access { ordering, alignment, ..access })
    }

    /// Flags may follow the entries.
    fn phi(&mut self, operands: &mut Operands<'_>) -> Parsed<Value> {
        let ty = self.ty(operands.next()?)?;
        self.import.begin_phi()?;
        for &[distance, source] in operands.0.as_chunks().0 {
            let (value, source) =
                (self.value_of_type(self.absolute(codes::signed(distance)), ty)?, self.label(source)?);
            self.import.add_phi_entry(value, source)?;
        }
        Ok(self.import.end_phi(ty))
    }

    fn edge(&mut self, target: u64) -> Parsed<()> {
        self.label(target).and_then(|label| self.import.edge(label))
    }

    fn branch(&mut self, operands: &mut Operands<'_>) -> Parsed<Value> {
        self.edge(operands.next()?)?;
        let Some(second) = operands.optional() else { return Ok(self.import.terminator(Opcode::Jump, &[])) };
        self.edge(second)?;
        let condition = self.operand(operands, Type::I1)?;
        Ok(self.import.terminator(Opcode::Branch, &[condition]))
    }

    /// A case is named by its number, and not by a distance.
    fn switch(&mut self, operands: &mut Operands<'_>) -> Parsed<Value> {
        let (ty, first) = (self.ty(operands.next()?)?, self.import.stack.len());
        let value = self.operand(operands, ty)?;
        self.import.stack.push(value);
        self.edge(operands.next()?)?;
        limits::check(operands.0.len() / 2, limits::LIST_ITEMS, "the length of this list", self.import.position)?;
        for &[case, target] in operands.0.as_chunks().0 {
            let case = self.constant(case)?;
            self.import.stack.push(case);
            self.edge(target)?;
        }
        Ok(self.import.switch(first))
    }
}

fn fast_math(operands: &mut Operands<'_>) -> Flags {
    operands.optional().map_or(Flags::empty(), codes::fast_math)
}

/// A smaller promise is still true.
#[inline]
fn promised_alignment(number: u64) -> Parsed<Option<u32>> {
    Ok(codes::alignment(number)?.map(|bytes| bytes.min(limits::ALIGNMENT.into()) as u32))
}
