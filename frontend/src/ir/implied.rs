//! The types that an operation or its other operands imply, so that neither `.ir` nor the builder asks for them.

use crate::ir::signature::{Class, Slot, signature};
use crate::ir::{Aggregate, Function, FunctionId, Intrinsic, MatrixOperation, Module, Opcode, Type, Value};
use crate::{Position, limits};

/// What is known of an instruction from the types that are written.
#[derive(Clone, Copy)]
pub(crate) struct Known<'a> {
    module: &'a Module,
    opcode: Opcode,
    immediate: u64,
    returned: Type,
    result: Option<Type>,
    main: Option<Type>,
}

impl<'a> Known<'a> {
    pub(crate) fn new(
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

    pub(crate) fn operand(&self, index: usize) -> Option<Type> {
        let Some(slots) = signature(self.opcode) else {
            return match self.opcode {
                Opcode::Call | Opcode::CallIndirect => Some(self.callee()?.arguments.get(index)?.ty),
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
}

/// The type of an instruction's result, if its operands decide it.
pub(crate) fn result(
    module: &mut Module,
    function: &Function,
    (opcode, immediate): (Opcode, u64),
    operands: &[Value],
) -> Option<Type> {
    let types = || operands.iter().map(|&operand| function[operand].ty);
    let known = Known::new(module, function, (opcode, immediate), None, types().map(Some));
    let (first, last) = (types().next(), types().next_back());
    let vector = |length: u64| first?.element().checked_vector(length, Position::UNKNOWN).ok();
    match (opcode, signature(opcode).map(|slots| slots[0])) {
        (_, Some(Slot::Exactly(ty))) => Some(ty),
        (_, Some(Slot::Main(_))) => known.main,
        (_, Some(Slot::Element)) => Some(known.main?.element()),
        (_, Some(Slot::Shaped(Class::Bool))) => Some(known.main?.with_element(Type::I1)),
        (_, Some(Slot::Free(Class::Aggregate))) => {
            let second = first?.with_element(if opcode == Opcode::Frexp { Type::I32 } else { Type::I1 });
            module
                .aggregates
                .checked(Aggregate::Struct { fields: vec![first?, second], packed: false }, Position::UNKNOWN)
                .ok()
        }
        (Opcode::ExtractField, _) => part_type(module, first?, immediate as usize),
        (Opcode::Shuffle, _) => vector(last?.length().into()),
        (Opcode::Compose, _) => vector(operands.len() as u64),
        (Opcode::Call | Opcode::CallIndirect, _) => Some(known.callee()?.result),
        (Opcode::Switch | Opcode::Return, _) => Some(Type::VOID),
        (Opcode::Assembly, _) => module.assembly(immediate)?.operands().all(|it| !it.is_result).then_some(Type::VOID),
        (Opcode::Opaque, _) => Some(first.unwrap_or(Type::VOID)),
        (Opcode::Reduce, _) => Some(last?.element()),
        (Opcode::Intrinsic(Intrinsic::Matrix), _) => {
            types().nth(MatrixOperation::ALL.get(immediate as usize)?.operand_indices()[2])
        }
        _ => None,
    }
}

/// Of a vector or an aggregate.
pub(crate) fn part_type(module: &Module, whole: Type, index: usize) -> Option<Type> {
    if whole.is_vector() { Some(whole.element()) } else { Some(module.aggregates.field(whole, index as u64)?.0) }
}

/// The alignment of an access that names none: that of the value, which is the result or else the last operand.
pub(crate) fn alignment(module: &Module, result: Type, last_operand: Option<Type>, opcode: Opcode) -> u32 {
    let accessed = match opcode {
        Opcode::Alloca | Opcode::DynamicAlloca => Type::I32,
        Opcode::Fence | Opcode::MemCopy | Opcode::MemMove | Opcode::MemSet => Type::I8,
        _ if result == Type::VOID => last_operand.unwrap_or(Type::I8),
        _ => result,
    };
    module.aggregates.alignment(accessed).min(limits::ALIGNMENT)
}
