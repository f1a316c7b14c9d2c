//! Types against signatures, and constants.

use super::{Check, Verifier, require};
use crate::diagnostic::counted;
use crate::ir::signature::{Signature, Slot};
use crate::ir::{GlobalId, Opcode, Properties, Type, Value};
use crate::{Diagnostic, Position, limits};
use cranelift_entity::EntityRef;

impl Verifier<'_> {
    #[inline]
    pub(super) fn check_type(self, ty: Type) -> Check {
        if !ty.is_aggregate() && ty.element_bits() <= 64 {
            return Ok(());
        }
        require(self.module.aggregates.knows(ty), "this type is of another module")?;
        if self.module.aggregates.scalar_count(ty) > limits::AGGREGATE_SCALARS {
            let what = "the number of scalars in this value";
            return Err(limits::exceeded(Position::UNKNOWN, what, limits::AGGREGATE_SCALARS).message);
        }
        Ok(())
    }

    #[inline]
    pub(super) fn expect_type(self, what: &str, found: Type, expected: Type) -> Check {
        if found == expected { Ok(()) } else { Err(self.mismatch(what, found, &self.quoted(expected))) }
    }

    #[cold]
    fn quoted(self, ty: Type) -> String {
        format!("`{}`", self.module.aggregates.display(ty))
    }

    #[cold]
    fn mismatch(self, what: &str, found: Type, expected: &str) -> String {
        format!("{what} must be {expected}, not {}", self.quoted(found))
    }

    #[inline]
    pub(super) fn check_signature(self, instruction: Value, signature: Signature) -> Check {
        let (function, operands) = (self.function, self.function.operands(instruction));
        let opcode = function[instruction].opcode;
        if operands.len() + 1 != signature.len() {
            return Err(format!(
                "`{}` takes {}, not {}",
                opcode.name(),
                counted(signature.len() - 1, "operand"),
                operands.len()
            ));
        }
        // Most instructions have one type throughout.
        if let Slot::Main(class) = signature[0] {
            let ty = function[instruction].ty;
            let is_main =
                |(slot, &operand): (&Slot, &Value)| matches!(slot, Slot::Main(_)) && function[operand].ty == ty;
            if class.contains(ty) && signature[1..].iter().zip(operands).all(is_main) {
                return Ok(());
            }
        }
        let value = |index: usize| &function[if index == 0 { instruction } else { operands[index - 1] }];
        let first_main = signature[1..].iter().position(|slot| matches!(slot, Slot::Main(_)));
        let main = value(first_main.map_or(0, |operand| operand + 1)).ty;
        // The operands come first, since the result's type may have been inferred from them.
        for index in (1..signature.len()).chain([0]) {
            let (node, slot) = (value(index), signature[index]);
            let fits = match slot {
                Slot::Exactly(ty) => {
                    node.ty == ty || (matches!(opcode, Opcode::Intrinsic(_)) && is_recast(node.ty, ty))
                }
                Slot::Constant(ty) => node.opcode == Opcode::Constant && (node.ty == ty || node.ty == Type::I32),
                Slot::Main(class) => node.ty == main && class.contains(main),
                Slot::Shaped(class) => class.contains(node.ty) && node.ty == main.with_element(node.ty.element()),
                Slot::Element => node.ty == main.element(),
                Slot::Free(class) => class.contains(node.ty),
            };
            if !fits {
                return Err(self.misfit(opcode, index, node.ty, slot, main));
            }
        }
        Ok(())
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
        self.mismatch(&what, found, &expected)
    }

    pub(super) fn check_constants(self) -> Result<(), Diagnostic> {
        let values = (0..self.function.value_count()).map(Value::new);
        let mut constants = values.filter(|&value| self.function[value].is(Properties::CONSTANT));
        constants.try_for_each(|value| self.check_constant(value).map_err(|problem| self.diagnose(value, problem)))
    }

    fn check_constant(self, value: Value) -> Check {
        let (function, node) = (self.function, &self.function[value]);
        self.check_type(node.ty)?;
        match node.opcode {
            Opcode::GlobalAddress => {
                let id = u32::try_from(node.immediate).ok().filter(|&id| id != u32::MAX).map(GlobalId::from_u32);
                let global =
                    id.and_then(|id| self.module.globals.get(id)).ok_or("this variable is of another module")?;
                self.expect_type(&format!("the address of `@{}`", global.name), node.ty, Type::pointer(global.space))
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

/// Whether `found` is the dwords in which legal IR holds a `declared`.
fn is_recast(found: Type, declared: Type) -> bool {
    let is_recastable =
        declared.is_vector() || matches!(declared, Type::I16 | Type::BF16 | crate::ir::signature::RESOURCE);
    is_recastable && found.element() == Type::I32 && found.length() == declared.bits().div_ceil(32)
}
