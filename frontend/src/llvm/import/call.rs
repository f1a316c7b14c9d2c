//! Calls of functions and of intrinsics.

use super::intrinsic::{Callee, resolve};
use super::{Importer, Item, SymbolId, SymbolKind};
use crate::ir::{
    Access, Argument, Flags, FloatCondition, Function, FunctionId, FunctionKind, IntCondition, Intrinsic,
    MatrixOperation, Node, Opcode, Properties, Type, Value,
};
use crate::text::{Extent, Parsed, fail};
use crate::{Diagnostic, Position, limits};
use smallvec::SmallVec;

type Operands = SmallVec<[Value; 8]>;

pub struct Call<'a> {
    pub(super) result: Type,
    flags: Flags,
    /// Those that are values.
    pub arguments: Operands,
    /// How each is passed. A decoder fills this in if [`Self::needs_passing`].
    pub passing: Vec<Argument>,
    /// For a callee with variable arguments, how many come before those.
    pub fixed: Option<usize>,
    /// The other arguments.
    pub metadata: Vec<Item<'a>>,
    /// Of the first two arguments.
    pub(super) alignments: [u32; 2],
}

impl Call<'_> {
    #[inline]
    pub fn new(result: Type, flags: Flags) -> Self {
        Self {
            result,
            flags,
            arguments: Operands::new(),
            passing: Vec::new(),
            fixed: None,
            metadata: Vec::new(),
            alignments: [1; 2],
        }
    }

    /// Whether only the call itself says how its arguments are passed.
    pub fn needs_passing(&self, callee: Callee) -> bool {
        self.fixed.is_some() || matches!(callee, Callee::Indirect(_))
    }

    /// An argument's `align` attribute. A call's other attributes are promises and hints.
    pub fn set_alignment(&mut self, argument: usize, bytes: u64) {
        if let Some(alignment) = self.alignments.get_mut(argument) {
            *alignment = bytes.min(limits::ALIGNMENT.into()) as u32;
        }
    }
}

impl Callee {
    /// A decoder skips the arguments of other callees, which may be of any type.
    pub fn takes_arguments(self) -> bool {
        !matches!(self, Self::Dropped | Self::Refused(_))
    }

    /// Whether the `align` attributes of a call's arguments matter.
    pub fn takes_alignments(self) -> bool {
        matches!(self, Self::MemoryBlock(_) | Self::Expanded(_))
    }
}

impl Importer<'_> {
    /// `name` starts with `llvm.`.
    pub fn intrinsic(&mut self, name: &str) -> Parsed<Callee> {
        match name.strip_prefix("llvm.").and_then(resolve) {
            Some(callee) => Ok(callee),
            None if name.starts_with("llvm.amdgcn.image.") => self.refuse_call(&format!("an image, as in `{name}`,")),
            None => self.refuse_call(&format!("the intrinsic `{name}`")),
        }
    }

    /// `position` is where the symbol is named.
    pub fn callee(&mut self, symbol: SymbolId, position: Position) -> Parsed<Callee> {
        let (symbol, offset) = self.resolve(symbol, position)?;
        match self.symbols[symbol].kind {
            SymbolKind::Function(kind) if offset == 0 => Ok(Callee::Defined(self.function_id(symbol, kind))),
            _ if self.extent == Extent::Everything => Ok(Callee::External),
            SymbolKind::Declaration if offset == 0 => {
                Ok(Callee::Defined(self.function_id(symbol, FunctionKind::Subroutine)))
            }
            _ => super::unsupported(position, "a call to what is not a function"),
        }
    }

    /// The error waits until it is known whether the call can be reached. An analysis can take anything for a call to a
    /// function that it knows nothing of.
    pub(super) fn refuse_call(&mut self, construct: &str) -> Parsed<Callee> {
        if self.extent == Extent::Everything {
            return Ok(Callee::External);
        }
        self.refusals.push(Diagnostic::unsupported(Position::UNKNOWN, construct));
        limits::check(
            self.refusals.len(),
            limits::SYMBOLS,
            "the number of calls that are not supported",
            self.position,
        )?;
        Ok(Callee::Refused(self.refusals.len() as u32 - 1))
    }

    fn refused_call(&mut self, refusal: u32, result: Type) -> Value {
        let id = self.declare(&format!("unsupported.{refusal}"), result, &[]);
        self.module.functions[id].attributes.refusal = Some(self.refusals[refusal as usize].clone().into());
        self.emit(Node::new(Opcode::Call, result).with_immediate(id.as_u32().into()), &[])
    }

    /// A token that comes from no loop names the threads that meet anyway. The other tags are promises of `llvm.assume`.
    pub fn operand_bundle(&self, tag: &str, position: Position) -> Parsed<()> {
        if matches!(tag, "convergencectrl" | "align" | "nonnull" | "noundef" | "cold" | "ignore" | "separate_storage")
            || tag.starts_with("dereferenceable")
        {
            Ok(())
        } else {
            self.refuse(position, format_args!("the operand bundle `{tag}`"))
        }
    }

    pub fn call(&mut self, name: &str, callee: Callee, call: &mut Call<'_>) -> Parsed<Value> {
        if let (Some(fixed), Callee::Defined(_) | Callee::Indirect(_)) = (call.fixed, callee) {
            self.pack_variable_arguments(call, fixed)?;
        }
        let value = match callee {
            Callee::Indirect(address) if call.metadata.is_empty() => Some(self.call_indirectly(address, call)?),
            Callee::SetArgumentList => self.set_argument_list(&call.arguments),
            Callee::ReadRegister => Some(self.read_register(call)?),
            Callee::Refused(refusal) => Some(self.refused_call(refusal, call.result)),
            Callee::Expanded(expansion) => self.expansion(expansion, call)?,
            _ if !call.metadata.is_empty() && self.extent == Extent::Kernels => None,
            _ if self.fat_pointer.is_some()
                && let Some(value) = self.call_with_fat_pointer(callee, call)? =>
            {
                Some(value)
            }
            _ => self.expand(name, callee, call),
        };
        // Each new way to call a function that is not defined declares one more.
        limits::check(self.declarations.len(), limits::SYMBOLS, "the number of external functions", self.position)?;
        value.map_or_else(|| fail(self.position, format!("these are not the arguments of `@{name}`")), Ok)
    }

    /// The result of a hint may be anything.
    pub fn call_without_arguments(&mut self, callee: Callee, result: Type) -> Parsed<Option<Value>> {
        if let Callee::Refused(_) = callee {
            return self.call("", callee, &mut Call::new(result, Flags::empty())).map(Some);
        }
        let undefined = (result != Type::VOID).then(|| self.body.function.undefined(result));
        Ok(undefined.map(|undefined| self.freeze(undefined)))
    }

    /// Gives nothing if there are too few arguments to make sense of. The verifier checks the rest.
    fn expand(&mut self, name: &str, callee: Callee, call: &mut Call<'_>) -> Option<Value> {
        let (result, arguments) = (call.result, &mut call.arguments);
        let mut node = Node::new(Opcode::Call, result).with_flags(call.flags);
        (node.opcode, node.immediate) = match callee {
            Callee::Defined(id) => (Opcode::Call, id.as_u32().into()),
            Callee::External => (Opcode::Call, self.declare(name, result, arguments).as_u32().into()),
            Callee::Plain(opcode, immediate) => (opcode, immediate),
            Callee::Shortened(opcode, immediate) => {
                let last = self.body.function.constant_bits(arguments.pop()?);
                let has_edge = matches!(opcode, Opcode::Abs | Opcode::Ctlz | Opcode::Cttz);
                node.flags.set(Flags::EDGE_IS_POISON, has_edge && last == Some(1));
                (opcode, immediate)
            }
            Callee::Identity => {
                *arguments = Operands::from_slice(arguments.get(..1)?);
                (Opcode::Bitcast, 0)
            }
            Callee::IsConstant | Callee::ObjectSize => {
                let function = &self.body.function;
                let is_zero = match callee {
                    Callee::IsConstant => function.constant_bits(*arguments.first()?).is_none(),
                    _ => function.constant_bits(*arguments.get(1)?) == Some(1),
                };
                *arguments = Operands::from_slice(&[self.body.function.constant(result, if is_zero { 0 } else { !0 })]);
                (Opcode::Bitcast, 0)
            }
            Callee::RoundToInteger(rounding) => {
                let rounded = self.emit(Node::new(rounding, self.type_of(*arguments.first()?)), arguments);
                *arguments = Operands::from_slice(&[rounded]);
                (Opcode::FpToSi, 0)
            }
            Callee::MemoryBlock(opcode) => {
                let [destination, source] = call.alignments;
                let alignment = if opcode == Opcode::MemSet { destination } else { destination.min(source) };
                let volatile = self.body.function.constant_bits(arguments.pop()?)? != 0;
                (opcode, Access { volatile, ..Access::aligned(alignment) }.to_immediate())
            }
            Callee::BallotOfComparison(opcode) => {
                let condition = condition(opcode, self.body.function.constant_bits(arguments.pop()?)?)?;
                let holds = self.emit(Node::new(opcode, Type::I1).with_immediate(condition), arguments);
                *arguments = Operands::from_slice(&[holds]);
                (Opcode::Intrinsic(Intrinsic::Ballot), 0)
            }
            Callee::Matrix(first) => {
                let operation = MatrixOperation::from_immediate(first);
                let factor = self.type_of(*arguments.get(operation.operand_indices()[0])?);
                let fits = |it: &MatrixOperation| {
                    !factor.is_aggregate() && [32, 64].iter().any(|&lanes| it.operand_bits(lanes)[0] == factor.bits())
                };
                let found = MatrixOperation::find_in_llvm(operation.llvm_name(), fits);
                (Opcode::Intrinsic(Intrinsic::Matrix), found.unwrap_or(first))
            }
            Callee::LaneSwap(swap) => {
                result.is_aggregate().then_some(())?;
                let pair = self.emit(Node::new(Opcode::Intrinsic(swap), Type::I32.vector(2)), arguments);
                let [first, second] = [0, 1].map(|index| {
                    let index = self.body.function.constant(Type::I32, index);
                    self.emit(Node::new(Opcode::ExtractElement, Type::I32), &[pair, index])
                });
                let empty = self.body.function.undefined(result);
                let half = self.emit(Node::new(Opcode::InsertField, result), &[empty, first]);
                *arguments = Operands::from_slice(&[half, second]);
                (Opcode::InsertField, 1)
            }
            Callee::SplitBarrier(barrier) => {
                // The workgroup's barrier has the number -1.
                self.body.function.constant_bits(arguments.pop()?).filter(|&number| number as i16 == -1)?;
                (Opcode::Intrinsic(barrier), 0)
            }
            Callee::MoveDpp => {
                arguments.insert(0, self.body.function.undefined(result));
                (Opcode::Intrinsic(Intrinsic::UpdateDpp), 0)
            }
            Callee::WaveSubtract(addition) => {
                let reduce = Node::new(Opcode::Intrinsic(Intrinsic::WaveReduce), result);
                let sum = self.emit(reduce.with_immediate(addition.to_immediate()), arguments.get(..1)?);
                *arguments = Operands::from_slice(&[self.body.function.constant(result, 0), sum]);
                (if addition == Opcode::Add { Opcode::Sub } else { Opcode::FSub }, 0)
            }
            Callee::Buffer { intrinsic, operation, is_structured } => {
                let access = Access { operation, ..self.arrange_buffer_operands(intrinsic, is_structured, call)? };
                (Opcode::Intrinsic(intrinsic), access.to_immediate())
            }
            Callee::AtomicBufferLoad { is_structured } => {
                let access = self.arrange_buffer_operands(Intrinsic::BufferLoad, is_structured, call)?;
                (Opcode::Intrinsic(Intrinsic::BufferLoad), Access { volatile: true, ..access }.to_immediate())
            }
            Callee::ScalarBufferLoad => {
                arguments.insert(arguments.len().min(2), self.body.function.constant(Type::I32, 0));
                let access = self.arrange_buffer_operands(Intrinsic::BufferLoad, false, call)?;
                (Opcode::Intrinsic(Intrinsic::BufferLoad), Access { invariant: true, ..access }.to_immediate())
            }
            Callee::BufferToLds { intrinsic, is_structured } => {
                if !is_structured {
                    arguments.insert(arguments.len().min(3), self.body.function.undefined(Type::I32));
                }
                let [resource, lds, size, index, offset, scalar_offset, both_offset, policy] = arguments[..] else {
                    return None;
                };
                *arguments = [resource, index, offset, scalar_offset, policy, lds, size, both_offset].into();
                (Opcode::Intrinsic(intrinsic), 0)
            }
            Callee::Lifetime(opcode) => {
                let (function, address) = (&self.body.function, *arguments.last()?);
                let is_cast = matches!(function[address].opcode, Opcode::AddressSpaceCast | Opcode::Bitcast);
                *arguments =
                    Operands::from_slice(&[if is_cast { *function.operands(address).first()? } else { address }]);
                (opcode, 0)
            }
            Callee::Assume => {
                // A comparison of addresses says nothing of use, and would keep their allocas in memory.
                let (function, condition) = (&mut self.body.function, arguments.first_mut()?);
                if function.operands(*condition).iter().any(|&operand| function[operand].ty.is_pointer()) {
                    *condition = function.constant(Type::I1, 1);
                }
                (Opcode::Assume, 0)
            }
            Callee::Null => {
                *arguments = Operands::from_slice(&[self.body.function.constant(result, 0)]);
                (Opcode::Bitcast, 0)
            }
            Callee::StepVector => {
                let step = |index| self.body.function.constant(result.element(), index);
                *arguments = (0..result.is_vector().then(|| u64::from(result.length()))?).map(step).collect();
                (Opcode::Compose, 0)
            }
            Callee::Dropped
            | Callee::ReadRegister
            | Callee::Refused(_)
            | Callee::Expanded(_)
            | Callee::Indirect(_)
            | Callee::SetArgumentList => return None,
        };
        if !node.is(Properties::READS | Properties::CONVERGENT | Properties::EFFECT) && node.opcode != Opcode::Bitcast {
            node.flags = self.with_float_flags(node.flags, result);
        }
        Some(self.emit(node, &call.arguments))
    }

    /// LLVM has the values first, and for a `cmpswap` the new one before the expected one.
    fn arrange_buffer_operands(
        &mut self,
        intrinsic: Intrinsic,
        is_structured: bool,
        call: &mut Call<'_>,
    ) -> Option<Access> {
        let (values, arguments) = (intrinsic.buffer_value_count(), &mut call.arguments);
        if arguments.len() != values + 4 + usize::from(is_structured) {
            return None;
        }
        let accessed = if values == 0 { call.result } else { self.type_of(arguments[0]) };
        arguments[..values].reverse();
        arguments.rotate_left(values);
        if !is_structured {
            arguments.insert(1, self.body.function.undefined(Type::I32));
        }
        if intrinsic.is_formatted() {
            let shape = [accessed.element_bits(), accessed.length()];
            arguments.extend(shape.map(|field| self.body.function.constant(Type::I32, field.into())));
        }
        let policy = self.body.function.constant_bits(arguments[4])?;
        let alignment = self.module.aggregates.alignment(accessed.element()).min(4);
        Some(Access { volatile: policy >> 31 != 0, ..Access::aligned(alignment) })
    }

    /// For an analysis, whatever is not defined takes its signature from the call.
    fn declare(&mut self, name: &str, result: Type, arguments: &[Value]) -> FunctionId {
        let types: Vec<_> = arguments.iter().map(|&argument| self.type_of(argument)).chain([result]).collect();
        *self.declarations.entry((name.to_owned(), types)).or_insert_with_key(|(name, types)| {
            let mut function = Function::new(name.clone(), FunctionKind::Subroutine);
            function.arguments = types[..arguments.len()].iter().map(|&ty| Argument::new(ty)).collect();
            (function.result, function.position) = (result, self.position);
            self.body.count_values(arguments.len());
            self.module.functions.push(function)
        })
    }

    /// `llvm.read_register`, whose argument is the register's name.
    fn read_register(&mut self, call: &Call<'_>) -> Parsed<Value> {
        let (ty, name) =
            (call.result, call.metadata.first().and_then(|node| node.items().first()?.text()).unwrap_or(""));
        match self.read_exec(name, ty) {
            Some(value) => Ok(value),
            None => {
                let callee = self.refuse_call(&format!("reading the register `{name}` as an `{ty:?}`"))?;
                self.call("llvm.read_register", callee, &mut Call::new(ty, Flags::empty()))
            }
        }
    }

    /// The exec mask or a half of it, if that is what `register` names.
    pub(super) fn read_exec(&mut self, register: &str, ty: Type) -> Option<Value> {
        if !matches!((register, ty), ("exec", Type::I64) | ("exec_lo" | "exec_hi", Type::I32)) {
            return None;
        }
        let [all, half] = [(Type::I1, 1), (Type::I64, 32)].map(|(ty, bits)| self.body.function.constant(ty, bits));
        let mut mask = self.emit(Node::new(Opcode::Intrinsic(Intrinsic::Ballot), Type::I64), &[all]);
        if register == "exec_hi" {
            mask = self.emit(Node::new(Opcode::LShr, Type::I64), &[mask, half]);
        }
        Some(if ty == Type::I64 { mask } else { self.emit(Node::new(Opcode::Trunc, ty), &[mask]) })
    }
}

/// The immediate for LLVM's number of a predicate.
pub fn condition(opcode: Opcode, predicate: u64) -> Option<u64> {
    use IntCondition::*;
    match opcode {
        Opcode::ICmp => [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle]
            .get(predicate.checked_sub(32)? as usize)
            .map(|&found| found as u64),
        _ => (predicate < FloatCondition::ALL.len() as u64).then_some(predicate),
    }
}
