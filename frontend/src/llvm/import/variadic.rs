//! Variable arguments, as LLVM passes them on AMDGPU: packed into the caller's stack at multiples of four bytes, with a
//! flat pointer to them after the fixed arguments. A `va_list` is that pointer.

use super::{Call, Importer, unsupported};
use crate::ir::{Access, AddressSpace, Argument, Flags, FunctionKind, Node, Opcode, Type, Value};
use crate::text::Parsed;
use crate::{Position, limits};

const LIST: Type = Type::pointer(AddressSpace::Flat);
const SLOT_ALIGNMENT: u32 = 4;

impl Importer<'_> {
    /// The `...` that ends a function's arguments.
    pub fn variable_arguments(&mut self, position: Position) -> Parsed<()> {
        if self.body.function.kind == FunctionKind::Kernel {
            return unsupported(position, "a kernel with a variable number of arguments");
        }
        self.state.variable_arguments = Some(self.argument(Argument::new(LIST), position)?);
        Ok(())
    }

    /// Puts one pointer in place of all arguments but the first `fixed`.
    pub(super) fn pack_variable_arguments(&mut self, call: &mut Call<'_>, fixed: usize) -> Parsed<()> {
        let fixed = fixed.min(call.passing.len());
        let variable: Vec<_> = call.arguments.drain(fixed..).zip(call.passing.drain(fixed..)).collect();
        let sizes: Vec<_> =
            variable.iter().map(|(_, it)| self.module.aggregates.size(it.by_value.unwrap_or(it.ty))).collect();
        let slot = |size: u64| size.min(u32::MAX.into()).next_multiple_of(SLOT_ALIGNMENT.into());
        let total: u64 = sizes.iter().map(|&size| slot(size)).sum();
        limits::check(total, u32::MAX.into(), "the size of these arguments", self.position)?;
        let memory = self.emit_in_entry(Node::alloca(total.max(1) as u32, SLOT_ALIGNMENT));
        let (access, mut offset) = (Access::aligned(SLOT_ALIGNMENT), 0);
        for ((value, argument), size) in variable.into_iter().zip(sizes) {
            let address = self.constant_offset(memory, offset, self.type_of(memory), Flags::empty())?;
            if argument.by_value.is_some() {
                let access = Access::aligned(argument.alignment.unwrap_or(1).min(SLOT_ALIGNMENT));
                let length = self.body.function.constant(Type::I64, size);
                self.access(Opcode::MemCopy, Type::VOID, access, &[address, value, length])?;
            } else {
                self.access(Opcode::Store, Type::VOID, access, &[address, value])?;
            }
            offset += slot(size);
        }
        call.arguments.push(self.emit(Node::new(Opcode::AddressSpaceCast, LIST), &[memory]));
        call.passing.push(Argument::new(LIST));
        Ok(())
    }

    /// `llvm.va_start`, or `llvm.va_copy` if there is a second argument.
    pub(super) fn set_argument_list(&mut self, arguments: &[Value]) -> Option<Value> {
        let access = Access::aligned(SLOT_ALIGNMENT);
        let next = match *arguments {
            [_, source] => self.load(LIST, source, access).ok()?,
            _ => self.state.variable_arguments?,
        };
        self.access(Opcode::Store, Type::VOID, access, &[*arguments.first()?, next]).ok()
    }
}
