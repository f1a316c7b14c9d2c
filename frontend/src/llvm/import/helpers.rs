//! Operations that need branches. Each becomes a call to a small function that is written here, and later inlined.

use super::{Importer, Work, unsupported};
use crate::ir::{
    Access, Argument, AtomicOperation, Block, Flags, Function, FunctionId, FunctionKind, IntCondition, Node, Opcode,
    Ordering, Type, Value,
};
use crate::limits;
use crate::text::Parsed;

/// Where the elements of a masked access lie.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Spread {
    /// As in a vector.
    Whole,
    /// Each has a pointer of its own.
    Scattered,
    /// Those that the mask selects follow one another.
    Packed,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Helper {
    /// Takes the pointers, the mask, and the values to store or those of the elements that are not loaded.
    Masked { spread: Spread, alignment: u32 },
    /// Takes a pointer, a value, and how many times to store it.
    Fill { alignment: u32, volatile: bool },
    /// Takes a destination, a source, and how many units to copy.
    Copy { unit: Type, volatile: bool },
    /// A relaxed `atomicrmw`, by compare-and-exchange.
    AtomicLoop(AtomicOperation),
}

impl Helper {
    fn name(self) -> &'static str {
        match self {
            Self::Masked { .. } => "masked",
            Self::Fill { .. } => "fill",
            Self::Copy { .. } => "copy",
            Self::AtomicLoop(_) => "atomic",
        }
    }
}

impl Importer<'_> {
    /// There is one function for each helper and types.
    pub(super) fn call_helper(&mut self, helper: Helper, result: Type, arguments: &[Value]) -> Parsed<Value> {
        let types: Vec<_> = arguments.iter().map(|&argument| self.type_of(argument)).chain([result]).collect();
        let id = *self.helpers.entry((helper, types)).or_insert_with_key(|(_, types)| {
            let name = format!("gpuc.{}.{}", helper.name(), self.module.functions.len());
            let mut function = Function::new(name, FunctionKind::Subroutine);
            function.arguments = types[..arguments.len()].iter().map(|&ty| Argument::new(ty)).collect();
            (function.result, function.position) = (result, self.position);
            function.attributes.internal = true;
            let id = self.module.functions.push(function);
            self.pending.push(Work::Helper(id, helper));
            id
        });
        limits::check(
            self.helpers.len(),
            limits::SYMBOLS,
            "the number of kinds of masked access and loop",
            self.position,
        )?;
        Ok(self.emit(Node::new(Opcode::Call, result).with_immediate(id.as_u32().into()), arguments))
    }

    pub(super) fn write_helper(&mut self, id: FunctionId, helper: Helper) -> Parsed<()> {
        self.begin_body(self.module.functions[id].without_body(), 0);
        let function = &mut self.body.function;
        self.position = function.position;
        let types: Vec<_> = function.arguments.iter().map(|argument| argument.ty).collect();
        let arguments: Vec<_> = types.into_iter().map(|ty| function.add_parameter(function.entry(), ty)).collect();
        let result = match (helper, &arguments[..]) {
            (Helper::Masked { spread, alignment }, &[pointer, mask, values]) => {
                self.masked(spread, alignment, [pointer, mask, values])?
            }
            (Helper::Fill { alignment, volatile }, &[pointer, value, count]) => {
                self.repeat(count, |import, index| {
                    let (ty, place) = (import.type_of(value), import.index(pointer, import.type_of(value), index)?);
                    let alignment = alignment_at(alignment, import.module.aggregates.size(ty));
                    import.store(place, value, Access { volatile, ..Access::aligned(alignment) })
                })?
            }
            (Helper::Copy { unit, volatile }, &[destination, source, count]) => {
                self.repeat(count, |import, index| {
                    let (to, from) = (import.index(destination, unit, index)?, import.index(source, unit, index)?);
                    let access = Access { volatile, ..Access::aligned(1) };
                    import.load(unit, from, access).and_then(|value| import.store(to, value, access))
                })?
            }
            (Helper::AtomicLoop(operation), &[pointer, value]) => Some(self.atomic_loop(operation, pointer, value)?),
            _ => unreachable!("a helper is called with its arguments"),
        };
        self.terminator(Opcode::Return, result.as_slice());
        self.body.finish(&mut self.module.functions[id]);
        Ok(())
    }

    fn index(&mut self, pointer: Value, element: Type, index: Value) -> Parsed<Value> {
        self.offset(pointer, index, self.module.aggregates.size(element), Type::VOID, Flags::empty())
    }

    /// Ends the block with one edge, or with two and a condition.
    fn leave(&mut self, condition: Option<Value>, edges: &[(Block, &[Value])]) {
        self.terminator(if condition.is_some() { Opcode::Branch } else { Opcode::Jump }, condition.as_slice());
        for &(target, arguments) in edges {
            self.body.function.add_edge(self.body.block, target, arguments);
        }
    }

    /// Goes on in a new block, whose parameter starts as `first`.
    fn begin_loop(&mut self, first: Value) -> (Block, Value) {
        let (header, ty) = (self.body.function.add_block(), self.type_of(first));
        self.leave(None, &[(header, &[first])]);
        self.body.block = header;
        (header, self.body.function.add_parameter(header, ty))
    }

    /// `count` is unsigned.
    fn repeat(&mut self, count: Value, step: impl FnOnce(&mut Self, Value) -> Parsed<Value>) -> Parsed<Option<Value>> {
        let (zero, count) = (self.number(Type::I64, 0), self.resize(Opcode::ZExt, count, Type::I64));
        let ((header, index), [body, exit]) = (self.begin_loop(zero), [(); 2].map(|()| self.body.function.add_block()));
        let goes_on = self.test(IntCondition::Ult, index, count);
        self.leave(Some(goes_on), &[(body, &[]), (exit, &[])]);
        self.body.block = body;
        step(self, index)?;
        let next = self.with_number(Opcode::Add, index, 1);
        self.leave(None, &[(header, &[next])]);
        self.body.block = exit;
        Ok(None)
    }

    fn masked(&mut self, spread: Spread, alignment: u32, [pointer, mask, values]: [Value; 3]) -> Parsed<Option<Value>> {
        let (vector, is_store) = (self.type_of(values), self.body.function.result == Type::VOID);
        let (bytes, mut elements) = (u64::from(vector.element_bits() / 8), Vec::new());
        let mut taken = self.number(Type::I32, 0);
        for index in 0..vector.length() {
            self.body.check_size(self.position)?;
            let [is_active, given] = [mask, values].map(|whole| self.element(whole, index));
            let [active, next] = [(); 2].map(|()| self.body.function.add_block());
            self.leave(Some(is_active), &[(active, &[]), (next, &[given])]);
            self.body.block = active;
            let (place, alignment) = match (spread, bytes * u64::from(index)) {
                (Spread::Whole, offset) => (
                    self.constant_offset(pointer, offset, Type::VOID, Flags::empty())?,
                    alignment_at(alignment, offset),
                ),
                (Spread::Scattered, _) => (self.element(pointer, index), alignment),
                (Spread::Packed, _) => (self.index(pointer, vector.element(), taken)?, alignment_at(alignment, bytes)),
            };
            let value = match is_store {
                true => self.store(place, given, Access::aligned(alignment)).map(|_| given)?,
                false => self.load(vector.element(), place, Access::aligned(alignment))?,
            };
            self.leave(None, &[(next, &[value])]);
            self.body.block = next;
            elements.push(self.body.function.add_parameter(next, vector.element()));
            if spread == Spread::Packed {
                let step = self.convert(Opcode::ZExt, is_active, Type::I32);
                taken = self.binary(Opcode::Add, taken, step);
            }
        }
        Ok((!is_store).then(|| self.emit(Node::new(Opcode::Compose, vector), &elements)))
    }

    fn atomic_loop(&mut self, operation: AtomicOperation, pointer: Value, value: Value) -> Parsed<Value> {
        let (ty, relaxed) = (self.type_of(value), Access { ordering: Ordering::Monotonic, ..Access::aligned(4) });
        if !matches!(ty.bits(), 32 | 64) {
            return unsupported(self.position, "an atomic operation of this size on a buffer");
        }
        let bits = Type::int(ty.bits());
        let first = self.load(bits, pointer, relaxed)?;
        let ((header, expected), exit) = (self.begin_loop(first), self.body.function.add_block());
        let old = self.convert(Opcode::Bitcast, expected, ty);
        let new = self.updated(operation, old, value);
        let new = self.convert(Opcode::Bitcast, new, bits);
        let found = self.fat_access(Opcode::CmpXchg, bits, relaxed, &[pointer, expected, new])?;
        let is_done = self.test(IntCondition::Eq, found, expected);
        self.leave(Some(is_done), &[(exit, &[]), (header, &[found])]);
        self.body.block = exit;
        Ok(old)
    }

    /// What an `atomicrmw` stores.
    fn updated(&mut self, operation: AtomicOperation, old: Value, value: Value) -> Value {
        use {AtomicOperation as Atomic, IntCondition::*, Opcode::*};
        let opcode = match operation {
            Atomic::Xchg => return value,
            Atomic::Nand => {
                let both = self.binary(And, old, value);
                return self.with_number(Xor, both, u64::MAX);
            }
            Atomic::IncWrap => {
                let choice =
                    [self.test(Uge, old, value), self.number(self.type_of(old), 0), self.with_number(Add, old, 1)];
                return self.select(choice);
            }
            // Zero wraps to the greatest number, which is not below the limit either.
            Atomic::DecWrap => {
                let less = self.with_number(Sub, old, 1);
                return self.binary(UMin, less, value);
            }
            Atomic::SubCond => {
                let choice = [self.test(Uge, old, value), self.binary(Sub, old, value), old];
                return self.select(choice);
            }
            Atomic::Add => Add,
            Atomic::Sub => Sub,
            Atomic::And => And,
            Atomic::Or => Or,
            Atomic::Xor => Xor,
            Atomic::SMax => SMax,
            Atomic::SMin => SMin,
            Atomic::UMax => UMax,
            Atomic::UMin => UMin,
            Atomic::SubSat => USubSat,
            Atomic::FAdd => FAdd,
            Atomic::FSub => FSub,
            Atomic::FMax => MaxNum,
            Atomic::FMin => MinNum,
            Atomic::FMaximum => Maximum,
            Atomic::FMinimum => Minimum,
        };
        self.binary(opcode, old, value)
    }
}

/// Of the address that is `offset` bytes past one that has `alignment`.
fn alignment_at(alignment: u32, offset: u64) -> u32 {
    1 << (u64::from(alignment) | offset).trailing_zeros()
}
