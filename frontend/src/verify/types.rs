//! Types against signatures, and constants.

use super::{Check, Verifier, require};
use crate::diagnostic::counted;
use crate::ir::signature::{Signature, Slot};
use crate::ir::{GlobalId, Node, Opcode, Properties, Type, Value};
use crate::{Position, limits};
use cranelift_entity::EntityRef;
use std::fmt::Display;

impl Verifier<'_> {
    #[inline(always)]
    pub(super) fn check_type(self, ty: Type) -> Check {
        if ty.is_aggregate() || (ty.is_int() && ty.element_bits() > 64) { self.check_large_type(ty) } else { Ok(()) }
    }

    #[inline(never)]
    fn check_large_type(self, ty: Type) -> Check {
        require(self.module.aggregates.knows(ty), "this type is of another module")?;
        let (scalars, what) = (self.module.aggregates.scalar_count(ty), "the number of scalars in this value");
        limits::check(scalars, limits::AGGREGATE_SCALARS, what, Position::UNKNOWN).map_err(|error| error.message)
    }

    #[inline]
    pub(super) fn expect_type(self, what: impl Display, found: Type, expected: Type) -> Check {
        if found == expected { Ok(()) } else { Err(self.mismatch(what, found, &self.quoted(expected))) }
    }

    #[cold]
    fn quoted(self, ty: Type) -> String {
        format!("`{}`", self.module.aggregates.display(ty))
    }

    #[cold]
    fn mismatch(self, what: impl Display, found: Type, expected: &str) -> String {
        format!("{what} must be {expected}, not {}", self.quoted(found))
    }

    #[inline(always)]
    pub(super) fn check_signature(self, node: &Node, operands: &[Value], signature: Signature) -> Check {
        let (result, slots) = signature.split_first().expect("a signature starts with the result");
        if operands.len() != slots.len() {
            return Err(miscount(node.opcode, slots.len(), operands.len()));
        }
        // Most instructions have one type throughout.
        let is_main =
            |(slot, &operand): (&Slot, &Value)| matches!(slot, Slot::Main(_)) && self.function[operand].ty == node.ty;
        if matches!(result, Slot::Main(class) if class.contains(node.ty)) && slots.iter().zip(operands).all(is_main) {
            return Ok(());
        }
        self.check_slots(node, operands, result, slots)
    }

    #[inline(never)]
    fn check_slots(self, node: &Node, operands: &[Value], result: &Slot, slots: &[Slot]) -> Check {
        let operands = slots.iter().zip(operands).map(|(slot, &operand)| (slot, &self.function[operand]));
        let main =
            operands.clone().find(|(slot, _)| matches!(slot, Slot::Main(_))).map_or(node.ty, |(_, first)| first.ty);
        // The operands come first, since the result's type may have been inferred from them.
        for (index, (slot, operand)) in (1..).zip(operands) {
            if !fits(node.opcode, operand, slot, main) {
                return Err(self.misfit(node.opcode, index, operand.ty, *slot, main));
            }
        }
        if fits(node.opcode, node, result, main) {
            Ok(())
        } else {
            Err(self.misfit(node.opcode, 0, node.ty, *result, main))
        }
    }

    #[cold]
    fn misfit(self, opcode: Opcode, index: usize, found: Type, slot: Slot, main: Type) -> String {
        let place = if index == 0 { "the result".to_owned() } else { format!("operand {index}") };
        let what = format!("{place} of `{}`", opcode.name());
        let expected = match slot {
            Slot::Constant(ty) => return format!("{what} must be a constant of type {}", self.quoted(ty)),
            Slot::Exactly(ty) => self.quoted(ty),
            Slot::Element => self.quoted(main.element()),
            Slot::Main(class) if class.contains(main) => self.quoted(main),
            Slot::Shaped(class) if class.contains(found) => format!("of the shape of {}", self.quoted(main)),
            Slot::Main(class) | Slot::Shaped(class) | Slot::Free(class) => class.description().to_owned(),
        };
        self.mismatch(what, found, &expected)
    }

    pub(super) fn check_constant(self, value: Value) -> Check {
        let (function, node) = (self.function, &self.function[value]);
        self.check_type(node.ty)?;
        match node.opcode {
            Opcode::GlobalAddress => {
                let id = u32::try_from(node.immediate).ok().filter(|&id| id != u32::MAX).map(GlobalId::from_u32);
                let global =
                    id.and_then(|id| self.module.globals.get(id)).ok_or("this variable is of another module")?;
                self.expect_type(
                    format_args!("the address of `@{}`", global.name),
                    node.ty,
                    Type::pointer(global.space),
                )
            }
            Opcode::CompoundConstant => {
                let is_constant =
                    |part: &Value| part.index() < function.value_count() && function[*part].is(Properties::CONSTANT);
                require(function.operands(value).iter().all(is_constant), "the parts of a constant must be constants")?;
                if node.ty.is_vector() || !node.ty.is_int() {
                    return self.check_parts(value);
                }
                let limbs = function.operands(value);
                let is_limb =
                    |&limb: &Value| function[limb].ty == Type::I64 && function[limb].opcode == Opcode::Constant;
                let is_whole = node.ty.bits() > 64 && limbs.len() == node.ty.bits().div_ceil(64) as usize;
                require(is_whole && limbs.iter().all(is_limb), "a wide integer is made of `i64` constants")
            }
            _ => Ok(()),
        }
    }

    /// The operands are all the parts of a vector or an aggregate.
    pub(super) fn check_parts(self, whole: Value) -> Check {
        let (ty, parts, aggregates) = (self.function[whole].ty, self.function.operands(whole), &self.module.aggregates);
        require(ty.is_vector() || ty.is_aggregate(), "only a vector, an array or a structure has parts")?;
        let count = if ty.is_vector() { ty.length().into() } else { aggregates.field_count(ty) };
        if parts.len() as u64 != count {
            return Err(format!("{} has {count} parts, not {}", self.quoted(ty), parts.len()));
        }
        (0..).zip(parts).try_for_each(|(index, &part)| {
            let expected = aggregates.field(ty, index).map_or(ty.element(), |(field, _)| field);
            self.expect_type("this part", self.function[part].ty, expected)
        })
    }
}

#[cold]
fn miscount(opcode: Opcode, expected: usize, found: usize) -> String {
    format!("`{}` takes {}, not {found}", opcode.name(), counted(expected, "operand"))
}

#[inline(always)]
fn fits(opcode: Opcode, node: &Node, slot: &Slot, main: Type) -> bool {
    match *slot {
        Slot::Main(class) => node.ty == main && class.contains(main),
        Slot::Exactly(ty) => node.ty == ty || (matches!(opcode, Opcode::Intrinsic(_)) && is_recast(node.ty, ty)),
        Slot::Constant(ty) => node.opcode == Opcode::Constant && (node.ty == ty || node.ty == Type::I32),
        Slot::Shaped(class) => class.contains(node.ty) && node.ty == main.with_element(node.ty.element()),
        Slot::Element => node.ty == main.element(),
        Slot::Free(class) => class.contains(node.ty),
    }
}

/// Whether `found` is the dwords in which legal IR holds a `declared`.
fn is_recast(found: Type, declared: Type) -> bool {
    let is_recastable =
        declared.is_vector() || matches!(declared, Type::I16 | Type::BF16 | crate::ir::signature::RESOURCE);
    is_recastable && found.element() == Type::I32 && found.length() == declared.bits().div_ceil(32)
}
