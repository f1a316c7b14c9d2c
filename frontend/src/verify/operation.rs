//! What an operation asks beyond its signature.

use super::{Check, Verifier, check_alignment, require};
use crate::diagnostic::counted;
use crate::ir::signature::{RESOURCE, Slot, signature};
use crate::ir::{
    Access, AddressSpace, Aggregate, AtomicOperation, FloatCondition, FunctionId, FunctionKind, IntCondition,
    Intrinsic, MatrixElement, MatrixFamily, MatrixOperation, Narrowing, Opcode, Ordering, Properties, Type, Value,
};

impl Verifier<'_> {
    #[inline(always)]
    pub(super) fn check_instruction(self, instruction: Value, operands: &[Value]) -> Check {
        use Opcode::*;
        let node = &self.function[instruction];
        let Some(signature) = signature(node.opcode) else { return self.check_irregular(instruction) };
        self.check_signature(node, operands, signature)?;
        let (result, operand) = (node.ty, |index: usize| self.function[operands[index]].ty);
        match node.opcode {
            ICmp => require(node.immediate < IntCondition::ALL.len() as u64, "there is no such condition"),
            FCmp => require(node.immediate < FloatCondition::ALL.len() as u64, "there is no such condition"),
            Trunc | FpTrunc => require(
                result.element_bits() < operand(0).element_bits(),
                "the result must be narrower than the operand",
            ),
            ZExt | SExt | FpExt => {
                require(result.element_bits() > operand(0).element_bits(), "the result must be wider than the operand")
            }
            Bitcast => require(result.bits() == operand(0).bits(), "a `bitcast` must keep the number of bits"),
            Bswap => require(result.element_bits().is_multiple_of(16), "`bswap` takes an even number of bytes"),
            UCmp | SCmp => require(result.element_bits() > 1, "the result must have two bits or more"),
            AddressSpaceCast => check_cast(operand(0), result),
            Offset | PtrMask => {
                require(result.element() != RESOURCE, "a buffer resource is no address to compute with")
            }
            Select => require(
                !operand(0).is_vector() || operand(0) == result.with_element(Type::I1),
                "the condition has another length than the values",
            ),
            Shuffle => self.check_shuffle(instruction),
            ExtractField | InsertField => {
                let (field, _) =
                    self.module.aggregates.field(operand(0), node.immediate).ok_or("there is no such field")?;
                self.expect_type("the field", if node.opcode == InsertField { operand(1) } else { result }, field)
            }
            UAddOverflow | SAddOverflow | USubOverflow | SSubOverflow | UMulOverflow | SMulOverflow => {
                self.check_pair(result, operand(0), |flag| flag == Type::I1)
            }
            Intrinsic(self::Intrinsic::DivScale) => {
                require(matches!(operand(0), Type::F32 | Type::F64), "only `f32` and `f64` can be scaled")?;
                self.check_pair(result, operand(0), |flag| flag == Type::I1)
            }
            Frexp => self.check_pair(result, operand(0), Type::is_int),
            Intrinsic(self::Intrinsic::WaveReduce) => {
                require(
                    !result.is_vector() && result.bits() <= 64,
                    "a wave reduction takes a scalar of up to 64 bits",
                )?;
                check_reduction(node.immediate, result).map(|_| ())
            }
            Intrinsic(load) if let Some(lds) = load.lds_operand() => {
                let size = self.function.operands(instruction)[lds + 1];
                let slot = self.function.constant_bits(size).and_then(self::Intrinsic::lds_slot_bytes);
                require(slot.is_some(), "a lane loads 1, 2, 4, 12 or 16 bytes into LDS")
            }
            Intrinsic(access) if access.is_formatted() => {
                self.check_components(instruction)?;
                self.check_access(instruction)
            }
            opcode if opcode.has_access() => self.check_access(instruction),
            _ => Ok(()),
        }
    }

    #[inline(never)]
    fn check_irregular(self, instruction: Value) -> Check {
        let (function, node, operands) =
            (self.function, &self.function[instruction], self.function.operands(instruction));
        let are_of_types =
            |types: &[Type]| operands.iter().map(|&operand| function[operand].ty).eq(types.iter().copied());
        let is_alone = |ty: Type| if ty == Type::VOID { operands.is_empty() } else { are_of_types(&[ty]) };
        require(!node.is(Properties::TERMINATOR) || node.ty == Type::VOID, "a terminator has no result")?;
        match node.opcode {
            Opcode::Compose => self.check_parts(instruction),
            Opcode::Opaque => require(is_alone(node.ty), "`opaque` gives a value of the type that it takes"),
            Opcode::Return => {
                require(is_alone(function.result), "this is not what the function's signature says that it returns")
            }
            Opcode::Assembly => self.check_assembly(instruction),
            Opcode::Intrinsic(Intrinsic::AssemblyCompute | Intrinsic::AssemblyEffect | Intrinsic::AssemblyAccess) => {
                Ok(())
            }
            Opcode::Switch => self.check_switch(operands),
            Opcode::Call => self.check_call(instruction, operands),
            Opcode::CallIndirect => {
                let is_address = |&(&last, _): &(&Value, _)| {
                    function[last].ty.is_pointer() && function[last].ty.bits() == 64 && !function[last].ty.is_vector()
                };
                let (_, arguments) =
                    operands.split_last().filter(is_address).ok_or("the callee's address must come last")?;
                self.check_call(instruction, arguments)
            }
            Opcode::Intrinsic(Intrinsic::CallWithRegisters | Intrinsic::ReturnWithRegisters) => Ok(()),
            Opcode::Intrinsic(Intrinsic::Matrix) => self.check_matrix(instruction),
            Opcode::Reduce => {
                let vector = operands.last().map(|&vector| function[vector].ty).filter(|ty| ty.is_vector());
                let vector = vector.ok_or("`reduce` takes a vector")?;
                self.expect_type("the result", node.ty, vector.element())?;
                let has_start = matches!(check_reduction(node.immediate, node.ty)?, Opcode::FAdd | Opcode::FMul);
                require(
                    are_of_types(&[node.ty, vector][usize::from(!has_start)..]),
                    "only `fadd` and `fmul` take a start value, and they must",
                )
            }
            _ => Err("a constant or a parameter is no instruction".to_owned()),
        }
    }

    fn check_assembly(self, instruction: Value) -> Check {
        let node = &self.function[instruction];
        let assembly = self.module.assembly(node.immediate).ok_or("there is no such inline assembly")?;
        let count = |is_result| assembly.operands().filter(|operand| operand.is_result == is_result).count();
        let (outputs, inputs) = (count(true), count(false));
        let types = crate::ir::Assembly::output_types(node.ty, &self.module.aggregates).take(outputs + 1);
        require(types.count() == outputs, "the result must have a value for each output of the constraints")?;
        require(
            self.function.operands(instruction).len() == inputs,
            "there must be an operand for each input of the constraints",
        )
    }

    fn check_pair(self, pair: Type, first: Type, is_second: impl Fn(Type) -> bool) -> Check {
        let fits = match self.module.aggregates.get(pair) {
            Some(Aggregate::Struct { fields, .. }) => match fields[..] {
                [a, b] => {
                    a == first && !b.is_aggregate() && is_second(b.element()) && b == first.with_element(b.element())
                }
                _ => false,
            },
            _ => false,
        };
        require(fits, "the result must be a structure of the value and its flag or exponent")
    }

    fn check_shuffle(self, instruction: Value) -> Check {
        let (function, operands) = (self.function, self.function.operands(instruction));
        let (result, source, mask) = (function[instruction].ty, function[operands[0]].ty, operands[2]);
        self.expect_type("the mask", function[mask].ty, result.with_element(Type::I32))?;
        self.expect_type("the result", result, result.with_element(source.element()))?;
        let is_compound = function[mask].opcode == Opcode::CompoundConstant;
        let choices = if is_compound { function.operands(mask) } else { &operands[2..] };
        let is_choice = |&choice: &Value| match function[choice].opcode {
            Opcode::Constant => function[choice].immediate < u64::from(source.length()) * 2,
            opcode => opcode == Opcode::Undefined,
        };
        require(choices.iter().all(is_choice), "the mask must be constant, and name elements of the two vectors")
    }

    fn check_switch(self, operands: &[Value]) -> Check {
        let function = self.function;
        let (&value, cases) = operands.split_first().ok_or("`switch` takes a value")?;
        let ty = function[value].ty;
        require(ty.is_int() && !ty.is_vector(), "`switch` takes an integer")?;
        let mut numbers = Vec::with_capacity(cases.len());
        for &case in cases {
            self.expect_type("a case", function[case].ty, ty)?;
            match function[case].opcode {
                Opcode::Constant => numbers.push(function[case].immediate),
                opcode => require(opcode == Opcode::CompoundConstant, "a case must be a number")?,
            }
        }
        numbers.sort_unstable();
        require(numbers.windows(2).all(|pair| pair[0] != pair[1]), "two cases have the same number")
    }

    fn check_call(self, call: Value, operands: &[Value]) -> Check {
        let node = &self.function[call];
        let id = u32::try_from(node.immediate).ok().filter(|&id| id != u32::MAX).map(FunctionId::from_u32);
        let callee = id.and_then(|id| self.module.functions.get(id)).ok_or("the callee is of another module")?;
        require(callee.kind != FunctionKind::Kernel, "a kernel cannot be called")?;
        if operands.len() != callee.arguments.len() {
            return Err(format!(
                "`@{}` takes {}, not {}",
                callee.name,
                counted(callee.arguments.len(), "argument"),
                operands.len()
            ));
        }
        for (&operand, argument) in operands.iter().zip(&callee.arguments) {
            self.expect_type("an argument of this call", self.function[operand].ty, argument.ty)?;
        }
        self.expect_type("the result of this call", node.ty, callee.result)
    }

    fn check_matrix(self, instruction: Value) -> Check {
        let (function, node, operands) =
            (self.function, &self.function[instruction], self.function.operands(instruction));
        let operation = MatrixOperation::ALL.get(node.immediate as usize).ok_or("there is no such matrix operation")?;
        let count = match (operation.family, operation.accumulator) {
            (MatrixFamily::Wmma, MatrixElement::F32) => 3,
            (MatrixFamily::Wmma, MatrixElement::F16 | MatrixElement::Bf16) => 4,
            (MatrixFamily::Swmmac, MatrixElement::I32) => 7,
            (MatrixFamily::Swmmac, _) => 4,
            (MatrixFamily::ScaledMfma, _) => 9,
            _ => 6,
        };
        let indices = operation.operand_indices();
        let fits = |wave_size| {
            let types = indices.map(|index| function[operands[index]].ty);
            let has_room = |which: usize, bits: u32| match operation.family {
                MatrixFamily::ScaledMfma if which < 2 => {
                    let format = function.constant_bits(operands[3 + which]);
                    let format = format.and_then(|format| MatrixElement::FORMATS.get(format as usize));
                    format.is_some_and(|format| [128, 192, 256].contains(&bits) && bits >= 32 * format.bits())
                }
                _ => bits == operation.operand_bits(wave_size)[which],
            };
            (0..3).all(|which| !types[which].is_aggregate() && has_room(which, types[which].bits()))
                && node.ty == types[2]
                && !types.iter().any(|ty| ty.is_pointer())
        };
        let is_other_right = |(index, &operand): (usize, &Value)| match function[operand].ty {
            _ if indices.contains(&index) => true,
            ty if operation.family == MatrixFamily::Smfmac && index == 3 => ty == Type::I32,
            ty if operation.sparsity_index() == Some(index) => matches!(ty, Type::I8 | Type::I16 | Type::I32),
            ty if operation.family == MatrixFamily::ScaledMfma && matches!(index, 6 | 8) => ty == Type::I32,
            ty => matches!(ty, Type::I1 | Type::I32) && function[operand].opcode == Opcode::Constant,
        };
        let is_right = operands.len() == count
            && (fits(64) || (matches!(operation.family, MatrixFamily::Wmma | MatrixFamily::Swmmac) && fits(32)))
            && operands.iter().enumerate().all(is_other_right);
        if is_right { Ok(()) } else { Err(format!("these are not the operands of `{}`", operation.name)) }
    }

    /// Legal IR holds the components of a formatted access in whole dwords.
    fn check_components(self, instruction: Value) -> Check {
        let (ty, bits, count) = self.function.components(instruction);
        require(
            matches!((bits, count), (16 | 32, 1..=4)) && !ty.is_pointer(),
            "a formatted buffer access moves 1 to 4 numbers of 16 or 32 bits",
        )?;
        let fits = [bits * count, (bits * count).next_multiple_of(32)].contains(&ty.bits());
        require(fits, "the value has another size than its components")
    }

    fn check_access(self, instruction: Value) -> Check {
        let (node, operands) = (&self.function[instruction], self.function.operands(instruction));
        require(Access::is_valid(node.immediate), "the immediate describes no access")?;
        let access = node.access();
        let ty = if node.ty == Type::VOID {
            operands.last().map_or(node.ty, |&value| self.function[value].ty)
        } else {
            node.ty
        };
        if access.narrowing != Narrowing::None {
            let is_buffer = matches!(node.opcode, Opcode::Intrinsic(Intrinsic::BufferLoad | Intrinsic::BufferStore));
            let transfers = is_buffer || matches!(node.opcode, Opcode::Load | Opcode::Store);
            require(transfers && ty == Type::I32, "only a load or a store of an `i32` can be narrowed")?;
        }
        let is_atomic = access.ordering != Ordering::NotAtomic;
        match node.opcode {
            Opcode::Alloca | Opcode::DynamicAlloca => return check_alignment(access.alignment),
            Opcode::Fence => return require(access.ordering >= Ordering::Acquire, "a fence must acquire or release"),
            Opcode::Load => require(
                access.ordering == Ordering::Sequential || !access.ordering.releases(),
                "a load cannot release",
            )?,
            Opcode::Store => require(
                access.ordering == Ordering::Sequential || !access.ordering.acquires(),
                "a store cannot acquire",
            )?,
            Opcode::AtomicRmw | Opcode::Intrinsic(Intrinsic::BufferAtomic) => check_atomic(access.operation, ty)?,
            Opcode::CmpXchg | Opcode::Intrinsic(Intrinsic::BufferCmpXchg) => check_atomic(AtomicOperation::Xchg, ty)?,
            _ => {}
        }
        if matches!(node.opcode, Opcode::Intrinsic(Intrinsic::BufferAtomic | Intrinsic::BufferCmpXchg)) {
            let fits = ty.bits() == 32 || ty.bits() == 64 && !ty.is_vector();
            require(fits, "an atomic operation on a buffer is supported only for 32 bits or a 64-bit scalar")?;
        }
        if is_atomic && matches!(node.opcode, Opcode::Load | Opcode::Store) {
            check_atomic(AtomicOperation::Xchg, ty)?;
        }
        Ok(())
    }
}

fn check_atomic(operation: AtomicOperation, ty: Type) -> Check {
    use AtomicOperation::*;
    require(
        matches!(ty.bits(), 8 | 16 | 32 | 64),
        "an atomic access of other than 8, 16, 32 or 64 bits is not supported",
    )?;
    match operation {
        Xchg => Ok(()),
        FAdd | FSub | FMax | FMin | FMaximum | FMinimum => {
            require(ty.is_float(), "this atomic operation takes a float")
        }
        _ => require(ty.is_int() && !ty.is_vector(), "this atomic operation takes an integer"),
    }
}

fn check_cast(from: Type, to: Type) -> Check {
    use AddressSpace::*;
    match (from.address_space(), to.address_space()) {
        (Some(BufferResource), _) | (_, Some(BufferResource)) => {
            Err("a cast of a buffer resource is not supported".to_owned())
        }
        _ => Ok(()),
    }
}

fn check_reduction(immediate: u64, element: Type) -> Result<Opcode, String> {
    let takes_element =
        |&opcode: &Opcode| matches!(signature(opcode), Some([Slot::Main(class), ..]) if class.contains(element));
    let opcode = Opcode::ALL.get(immediate as usize).copied().filter(|opcode| Opcode::REDUCTIONS.contains(opcode));
    opcode.filter(takes_element).ok_or_else(|| "this operation cannot reduce values of this type".to_owned())
}
