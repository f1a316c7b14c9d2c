//! Constants. They are kept as they were written, and become values where they are used.

use super::codes::{self, constant};
use super::stream::{Block, Span};
use super::{Bitcode, Operands, Reader, damaged};
use crate::ir::{Flags, Node, Opcode, Type, Value};
use crate::llvm::import::{SymbolId, address_space};
use crate::llvm::unsupported;
use crate::text::Parsed;
use crate::{Position, limits};
use gpuc_buffers::Buffer;
use smallvec::SmallVec;

/// `ty` is the number of its type.
#[derive(Clone, Copy)]
pub(super) enum Constant {
    Symbol(SymbolId),
    /// A number, or a vector that has it in each element, or all zeros.
    Bits {
        ty: u32,
        bits: u64,
    },
    Undefined {
        ty: u32,
    },
    Record {
        ty: u32,
        code: u8,
        operands: Span,
    },
}

impl Bitcode<'_> {
    pub(super) fn read_constants(&mut self, block: Block) -> Parsed<()> {
        let (mut block, mut operands, mut ty) = (self.stream.enter(block)?, Buffer::new(), u32::MAX);
        while let Some(code) = self.stream.record(&mut block, &mut operands)? {
            let constant = match (code, &operands[..]) {
                (constant::SET_TYPE, &[number]) => {
                    ty = number.try_into().unwrap_or(u32::MAX);
                    continue;
                }
                (constant::NULL, _) => Constant::Bits { ty, bits: 0 },
                (constant::UNDEF | constant::POISON, _) => Constant::Undefined { ty },
                (constant::INTEGER, &[number]) => Constant::Bits { ty, bits: codes::signed(number) },
                (constant::FLOAT, &[bits, ..]) => Constant::Bits { ty, bits },
                _ => Constant::Record { ty, code: code.try_into().unwrap_or(0), operands: self.keep(&operands)? },
            };
            self.constants.push(constant);
            limits::check(self.constants.len(), limits::OPERANDS, "the number of constants", Position::UNKNOWN)?;
        }
        Ok(())
    }
}

impl Reader<'_, '_> {
    /// Nothing if the value is an argument or an instruction.
    #[inline(always)]
    pub(super) fn find_constant(&self, number: u64) -> Option<Constant> {
        let index = match number {
            _ if self.local_constants.contains(&number) => number - self.local_constants.start + self.first_local,
            _ if number < self.first_local => number,
            _ => return None,
        };
        Some(self.file.constants[index as usize])
    }

    pub(super) fn known_constant(&self, number: u64) -> Parsed<Constant> {
        self.find_constant(number).map_or_else(|| damaged("a constant is not defined"), Ok)
    }

    pub(super) fn constant(&mut self, number: u64) -> Parsed<Value> {
        self.materialize(self.known_constant(number)?)
    }

    #[inline(never)]
    pub(super) fn materialize(&mut self, constant: Constant) -> Parsed<Value> {
        match constant {
            Constant::Bits { ty, bits } => match self.ty(ty.into())? {
                ty if bits != 0 && ty.is_aggregate() || ty == Type::VOID => damaged("a constant does not fit its type"),
                ty => Ok(self.import.body.function.constant(ty, bits)),
            },
            Constant::Undefined { ty } => self.ty(ty.into()).map(|ty| self.import.body.function.undefined(ty)),
            Constant::Symbol(symbol) => {
                let (space, position) = (self.file.definition(symbol).space, self.import.position);
                let ty = Type::pointer(address_space(space.try_into().unwrap_or(u32::MAX), position)?);
                self.import.address(symbol, ty, position)
            }
            Constant::Record { ty, code, operands } => {
                let ty = self.ty(ty.into())?;
                let (operands, position) = (&self.file.pool[operands.range()], self.import.position);
                limits::check(operands.len(), limits::LIST_ITEMS, "the length of this list", position)?;
                // Each use takes time, even one that makes no value.
                self.import.body.count_operands(1 + operands.len() / 2, position)?;
                let operands = SmallVec::<[u64; 16]>::from_slice(operands);
                self.nested(|reader| reader.compound_or_expression(ty, code.into(), Operands(&operands)))
            }
        }
    }

    /// Bounds the recursion, since a damaged constant may hold itself.
    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        limits::check(self.nesting + 1, limits::NESTING, "this nesting", self.import.position)?;
        self.nesting += 1;
        let result = read(self);
        self.nesting -= 1;
        result
    }

    fn compound_or_expression(&mut self, ty: Type, code: u64, mut operands: Operands<'_>) -> Parsed<Value> {
        let (first, position) = (self.import.stack.len(), self.import.position);
        match code {
            constant::WIDE_INTEGER if ty.is_int() => return self.wide_integer(ty, operands.0),
            constant::AGGREGATE | constant::DATA | constant::STRING | constant::C_STRING
                if !ty.is_vector() && !ty.is_aggregate() =>
            {
                return damaged("a constant does not fit its type");
            }
            constant::AGGREGATE => {
                for &element in operands.0 {
                    let element = self.constant(element)?;
                    self.import.stack.push(element);
                }
            }
            constant::DATA | constant::STRING | constant::C_STRING => {
                let element = self.import.module.aggregates.field(ty, 0).map_or(ty.element(), |(element, _)| element);
                let elements = operands.0.iter().chain((code == constant::C_STRING).then_some(&0));
                let (stack, function) = (&mut self.import.stack, &mut self.import.body.function);
                stack.extend(elements.map(|&bits| function.constant(element, bits)));
            }
            constant::BLOCK_ADDRESS => return unsupported(position, "`blockaddress`"),
            constant::DSO_LOCAL_EQUIVALENT => return unsupported(position, "`dso_local_equivalent`"),
            constant::NO_CFI => return unsupported(position, "`no_cfi`"),
            constant::ASSEMBLY => return unsupported(position, "`asm`"),
            _ => return self.expression(ty, code, &mut operands),
        }
        Ok(self.import.compose(ty, first))
    }

    fn wide_integer(&mut self, ty: Type, words: &[u64]) -> Parsed<Value> {
        let (function, scalar) = (&mut self.import.body.function, ty.element());
        let unused = |index: usize| (64 * (index as u32 + 1)).saturating_sub(scalar.bits());
        let limb = |index: usize| words.get(index).map_or(0, |&word| codes::signed(word) & u64::MAX >> unused(index));
        let count = scalar.bits().div_ceil(64) as usize;
        let value = if (1..count).all(|index| limb(index) == 0) {
            function.constant(scalar, limb(0))
        } else {
            let limbs: Buffer<_> = (0..count).map(|index| function.constant(Type::I64, limb(index))).collect();
            function.create(Node::new(Opcode::CompoundConstant, scalar), &limbs)
        };
        if ty.is_vector() { self.import.splat(value, ty.length()) } else { Ok(value) }
    }

    /// Most operands of an expression come after the number of their type, which is not needed.
    fn typed_constant(&mut self, operands: &mut Operands<'_>) -> Parsed<Value> {
        operands.next()?;
        self.constant(operands.next()?)
    }

    fn expression(&mut self, ty: Type, code: u64, operands: &mut Operands<'_>) -> Parsed<Value> {
        Ok(match code {
            constant::BINARY => {
                let (operation, pair) =
                    (operands.next()?, [self.constant(operands.next()?)?, self.constant(operands.next()?)?]);
                let (opcode, flags) = codes::binary(operation, ty, operands.optional().unwrap_or(0))?;
                self.import.arithmetic(opcode, flags, pair)
            }
            constant::CAST => {
                let ((opcode, flags), value) = (codes::cast(operands.next()?, 0)?, self.typed_constant(operands)?);
                self.import.cast(opcode, flags, value, ty)
            }
            constant::COMPARE => {
                let pair = [self.typed_constant(operands)?, self.constant(operands.next()?)?];
                self.compare(operands.next()?, Flags::empty(), pair)?
            }
            constant::EXTRACT_ELEMENT => {
                let (vector, index) = (self.typed_constant(operands)?, self.typed_constant(operands)?);
                self.import.extract_element(vector, index)
            }
            constant::INSERT_ELEMENT => {
                let (vector, element) = (self.constant(operands.next()?)?, self.constant(operands.next()?)?);
                let index = self.typed_constant(operands)?;
                self.import.insert_element([vector, element, index])
            }
            constant::SHUFFLE | constant::RESIZING_SHUFFLE => {
                operands.take((code == constant::RESIZING_SHUFFLE).into())?;
                let mut next = || self.constant(operands.next()?);
                let three = [next()?, next()?, next()?];
                self.import.shuffle(three)?
            }
            _ => return self.element_pointer_expression(code, operands),
        })
    }

    fn element_pointer_expression(&mut self, code: u64, operands: &mut Operands<'_>) -> Parsed<Value> {
        let pointee = operands.next()?;
        let flags = match code {
            constant::PLAIN_GEP => 0,
            constant::INBOUNDS_GEP => 1,
            constant::GEP_WITH_INDEX => operands.next()? & 1,
            constant::GEP | constant::GEP_WITH_RANGE => operands.next()?,
            _ => return unsupported(self.import.position, format!("a constant of the kind {code}")),
        };
        if code == constant::GEP_WITH_RANGE {
            operands.next().and_then(|bits| operands.skip_range(bits))?;
        }
        let (pointee, base) = (self.ty(pointee)?, self.typed_constant(operands)?);
        let mut walk = self.import.begin_element_pointer(base, pointee, codes::pointer_flags(flags));
        while !operands.0.is_empty() {
            let index = self.typed_constant(operands)?;
            self.import.add_index(&mut walk, index, self.import.position)?;
        }
        self.import.end_element_pointer(walk)
    }
}
