//! The table of types. One that we lack is an error only where it is used.

use super::codes::ty;
use super::stream::{Block, Span};
use super::{Bitcode, Operands, Reader, damaged};
use crate::ir::{Aggregate, Type};
use crate::llvm::import::Importer;
use crate::llvm::unsupported;
use crate::text::{Parsed, fail};
use crate::{Diagnostic, Position, limits};
use gpuc_buffers::Buffer;

#[derive(Clone, Copy)]
pub(super) enum Entry {
    Value(Type),
    /// Whether it takes a variable number of arguments, its result, then its parameters.
    Function(Span),
    Metadata,
    Token,
    /// An index of `errors`.
    Refused(u32),
}

#[derive(Default)]
pub(super) struct Types {
    entries: Buffer<Entry>,
    errors: Vec<Diagnostic>,
}

/// A function's type, by the numbers of its parts.
pub(super) struct Signature {
    pub is_variadic: bool,
    pub result: u64,
    /// In the pool.
    pub parameters: std::ops::Range<usize>,
}

impl Types {
    #[inline]
    pub fn entry(&self, number: u64) -> Option<Entry> {
        self.entries.get(number as usize).copied()
    }

    #[inline]
    pub fn value(&self, number: u64, position: Position) -> Parsed<Type> {
        match self.entry(number) {
            Some(Entry::Value(ty)) => Ok(ty),
            other => self.refuse(other, position),
        }
    }

    #[cold]
    fn refuse(&self, entry: Option<Entry>, position: Position) -> Parsed<Type> {
        match entry {
            Some(Entry::Refused(index)) => {
                Err(Box::new(Diagnostic { position, ..self.errors[index as usize].clone() }))
            }
            Some(Entry::Metadata) => unsupported(position, "the type `metadata`"),
            Some(Entry::Token) => unsupported(position, "the type `token`"),
            _ => damaged("a value has no type"),
        }
    }

    fn decode(&self, code: u64, mut operands: Operands<'_>, import: &mut Importer<'_>) -> Parsed<Type> {
        let (position, aggregates) = (Position::UNKNOWN, &mut import.module.aggregates);
        let foreign = |name| unsupported(position, format!("the type `{name}`"));
        match code {
            ty::VOID => Ok(Type::VOID),
            ty::HALF => Ok(Type::F16),
            ty::BFLOAT => Ok(Type::BF16),
            ty::FLOAT => Ok(Type::F32),
            ty::DOUBLE => Ok(Type::F64),
            ty::INTEGER => match operands.next()? {
                bits if (1..=Type::MAX_INT_BITS.into()).contains(&bits) => Ok(Type::int(bits as u32)),
                _ => fail(position, format!("an integer has 1 to {} bits", Type::MAX_INT_BITS)),
            },
            ty::POINTER | ty::TYPED_POINTER => {
                let space = operands.0.get(usize::from(code == ty::TYPED_POINTER)).copied().unwrap_or(0);
                import.pointer_type(space.try_into().unwrap_or(u32::MAX), position)
            }
            ty::ARRAY | ty::VECTOR => match (operands.next()?, self.value(operands.next()?, position)?) {
                (length, element) if code == ty::ARRAY => {
                    Ok(aggregates.checked(Aggregate::Array { element, length }, position)?)
                }
                _ if operands.optional().is_some_and(|scalable| scalable != 0) => {
                    unsupported(position, "a scalable vector")
                }
                (length, element) => import.vector_type(element, length, position),
            },
            ty::STRUCT | ty::NAMED_STRUCT | ty::OPAQUE => {
                let packed = operands.next()? != 0;
                let fields = operands.0.iter().map(|&field| self.value(field, position)).collect::<Parsed<_>>()?;
                Ok(aggregates.checked(Aggregate::Struct { fields, packed }, position)?)
            }
            ty::LABEL => foreign("label"),
            ty::FP128 => foreign("fp128"),
            ty::X86_FP80 => foreign("x86_fp80"),
            ty::PPC_FP128 => foreign("ppc_fp128"),
            ty::X86_AMX => foreign("x86_amx"),
            ty::TARGET => foreign("target"),
            _ => unsupported(position, format!("a type of the kind {code}")),
        }
    }
}

impl Bitcode<'_> {
    pub(super) fn read_types(&mut self, block: Block, import: &mut Importer<'_>) -> Parsed<()> {
        let (mut block, mut operands) = (self.stream.enter(block)?, Buffer::new());
        while let Some(code) = self.stream.record(&mut block, &mut operands)? {
            let entry = match code {
                ty::COUNT | ty::NAME => continue,
                ty::METADATA => Entry::Metadata,
                ty::TOKEN => Entry::Token,
                ty::FUNCTION if operands.len() >= 2 => Entry::Function(self.keep(&operands)?),
                _ => self.types.decode(code, Operands(&operands), import).map(Entry::Value).unwrap_or_else(|error| {
                    self.types.errors.push(*error);
                    Entry::Refused(self.types.errors.len() as u32 - 1)
                }),
            };
            self.types.entries.push(entry);
            limits::check(self.types.entries.len(), limits::DEFINITIONS, "the number of types", Position::UNKNOWN)?;
        }
        Ok(())
    }
}

impl Reader<'_, '_> {
    #[inline]
    pub(super) fn ty(&self, number: u64) -> Parsed<Type> {
        self.file.types.value(number, self.import.position)
    }

    #[inline]
    pub(super) fn signature(&self, number: u64) -> Parsed<Signature> {
        let Some(Entry::Function(span)) = self.file.types.entry(number) else {
            return damaged("a function has no type");
        };
        let (range, pool) = (span.range(), &self.file.pool);
        let (is_variadic, result) = (pool[range.start] != 0, pool[range.start + 1]);
        Ok(Signature { is_variadic, result, parameters: range.start + 2..range.end })
    }
}
