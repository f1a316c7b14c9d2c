//! The types that the text need not spell, because the operation or its other operands imply them.

use crate::ir::signature::{Class, Slot, signature};
use crate::ir::{Aggregate, Function, FunctionId, Intrinsic, Module, Opcode, Type};
use crate::limits;

/// What is known of an instruction from the types that are written.
#[derive(Clone, Copy)]
pub(super) struct Known<'a> {
    module: &'a Module,
    opcode: Opcode,
    immediate: u64,
    returned: Type,
    result: Option<Type>,
    main: Option<Type>,
}

impl<'a> Known<'a> {
    pub(super) fn new(
        module: &'a Module,
        function: &Function,
        (opcode, immediate): (Opcode, u64),
        result: Option<Type>,
        mut operands: impl Iterator<Item = Option<Type>>,
    ) -> Self {
        let main = match signature(opcode) {
            Some([Slot::Main(_), ..]) if result.is_some() => result,
            Some(slots) => {
                slots[1..].iter().zip(operands).find_map(|(slot, ty)| ty.filter(|_| matches!(slot, Slot::Main(_))))
            }
            None => operands.next().flatten(),
        };
        Self { module, opcode, immediate, returned: function.result, result, main }
    }

    fn callee(&self) -> Option<&'a Function> {
        self.module.functions.get(FunctionId::from_u32(self.immediate as u32))
    }

    pub(super) fn operand(&self, index: usize) -> Option<Type> {
        let Some(slots) = signature(self.opcode) else {
            return match self.opcode {
                Opcode::Call => Some(self.callee()?.arguments.get(index)?.ty),
                Opcode::Return => Some(self.returned),
                Opcode::Switch => self.main,
                Opcode::Opaque => self.result,
                Opcode::Compose => part_type(self.module, self.result?, index),
                _ => None,
            };
        };
        match *slots.get(index + 1)? {
            Slot::Exactly(ty) | Slot::Constant(ty) => Some(ty),
            Slot::Main(_) => self.main,
            Slot::Element => Some(self.main?.element()),
            Slot::Shaped(Class::Int) => {
                let main = self.main.filter(|main| !main.is_aggregate())?;
                Some(main.with_element(if main.is_pointer() { Type::int(main.element_bits()) } else { Type::I32 }))
            }
            Slot::Free(Class::Index) => Some(Type::I32),
            Slot::Free(Class::Bool) => Some(Type::I1),
            Slot::Free(_) if self.opcode == Opcode::InsertField => {
                part_type(self.module, self.main?, self.immediate as usize)
            }
            _ => None,
        }
    }

    /// The result's type, or the structure that it is.
    pub(super) fn result(&self, operands: &[Type]) -> Option<Result<Type, Aggregate>> {
        let first = operands.first().copied();
        let pair =
            |second| Some(Err(Aggregate::Struct { fields: vec![first?, first?.with_element(second)], packed: false }));
        let ty = match (self.opcode, signature(self.opcode).map(|slots| slots[0])) {
            (_, Some(Slot::Exactly(ty))) => ty,
            (_, Some(Slot::Main(_))) => self.main?,
            (_, Some(Slot::Element)) => self.main?.element(),
            (_, Some(Slot::Shaped(Class::Bool))) => self.main?.with_element(Type::I1),
            (Opcode::Frexp, _) => return pair(Type::I32),
            (_, Some(Slot::Free(Class::Aggregate))) => return pair(Type::I1),
            (Opcode::ExtractField, _) => part_type(self.module, first?, self.immediate as usize)?,
            (Opcode::Shuffle, _) => {
                first?.element().checked_vector(operands.last()?.length().into(), Default::default()).ok()?
            }
            (Opcode::Compose, _) => first?.checked_vector(operands.len() as u64, Default::default()).ok()?,
            (Opcode::Call, _) => self.callee()?.result,
            (Opcode::Switch | Opcode::Return, _) => Type::VOID,
            (Opcode::Opaque, _) => first.unwrap_or(Type::VOID),
            (Opcode::Reduce, _) => operands.last()?.element(),
            (Opcode::Intrinsic(Intrinsic::Matrix), _) => {
                *operands.get(crate::ir::MatrixOperation::from_immediate(self.immediate).operand_indices()[2])?
            }
            _ => return None,
        };
        Some(Ok(ty))
    }
}

/// Of a vector or an aggregate.
pub(super) fn part_type(module: &Module, whole: Type, index: usize) -> Option<Type> {
    if whole.is_vector() { Some(whole.element()) } else { Some(module.aggregates.field(whole, index as u64)?.0) }
}

/// The alignment of an access that names none: that of the value, which is the result or else the last operand.
pub(super) fn alignment(module: &Module, result: Type, last_operand: Option<Type>, opcode: Opcode) -> u32 {
    let accessed = match opcode {
        Opcode::Alloca => Type::I32,
        Opcode::Fence | Opcode::MemCopy | Opcode::MemMove | Opcode::MemSet => Type::I8,
        _ if result == Type::VOID => last_operand.unwrap_or(Type::I8),
        _ => result,
    };
    module.aggregates.alignment(accessed).min(limits::ALIGNMENT)
}
