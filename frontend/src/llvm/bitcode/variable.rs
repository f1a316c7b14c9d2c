//! Global variables. An initializer is decoded straight into bytes.

use super::codes::{self, constant};
use super::constants::Constant;
use super::{Reader, damaged};
use crate::ir::{Global, Initializer, Type, Value};
use crate::limits;
use crate::llvm::import::{Image, SymbolId};
use crate::text::Parsed;

impl Reader<'_, '_> {
    pub(super) fn variable(&mut self, symbol: SymbolId) -> Parsed<Global> {
        let definition = self.file.definition(symbol);
        let (position, ty) = (self.import.position, self.ty(definition.ty)?);
        let mut global = self.import.variable(symbol, ty)?;
        if global.initializer != Initializer::External {
            global.initializer = match self.known_constant(definition.constant.wrapping_sub(1))? {
                Constant::Undefined { .. } => Initializer::Undefined,
                Constant::Bits { bits: 0, .. } => Initializer::Zero,
                constant => {
                    let mut image = self.import.begin_initializer(ty)?;
                    self.fill(&mut image, constant, ty, 0)?;
                    self.import.end_initializer(image)?
                }
            };
        }
        if let Some(alignment) = codes::alignment(definition.alignment)? {
            limits::check(alignment, limits::ALIGNMENT.into(), "this alignment", position)?;
            global.alignment = alignment as u32;
        }
        self.file.placements(&definition)?.try_for_each(|placement| placement.apply(&mut global.linkage, position))?;
        let attachments = self.file.pool[definition.attachments.range()].to_vec();
        self.symbol_metadata(&attachments, Some(&mut global))?;
        Ok(global)
    }

    pub(super) fn initializer_or_aliasee(&mut self, symbol: SymbolId) -> Parsed<(Type, Value)> {
        let definition = self.file.definition(symbol);
        let ty = self.signature(definition.ty).map(|_| Type::VOID).or_else(|_| self.ty(definition.ty))?;
        Ok((ty, self.constant(definition.constant.wrapping_sub(1))?))
    }

    fn fill(&mut self, image: &mut Image, constant: Constant, ty: Type, offset: u64) -> Parsed<()> {
        let (code, operands) = match constant {
            Constant::Undefined { .. } | Constant::Bits { bits: 0, .. } => return Ok(()),
            Constant::Bits { bits, .. } if is_plain(ty) => {
                put(image, offset, ty, bits);
                return Ok(());
            }
            Constant::Record { code, operands, .. } if ty.is_aggregate() => (u64::from(code), operands.range()),
            _ => {
                let value = self.materialize(constant)?;
                if self.import.type_of(value) != ty {
                    return damaged("an initializer has another type than its variable");
                }
                return self.import.write(image, value, offset * 8, self.import.position);
            }
        };
        self.import.count_initializer_parts(operands.len())?;
        for (index, operand) in (0..).zip(operands) {
            let Some((field, within)) = self.import.module.aggregates.field(ty, index) else {
                return damaged("an initializer has too many elements");
            };
            let operand = self.file.pool[operand];
            match code {
                constant::DATA | constant::STRING | constant::C_STRING if is_plain(field) => {
                    put(image, offset + within, field, operand);
                }
                constant::AGGREGATE => {
                    let element = self.known_constant(operand)?;
                    self.nested(|reader| reader.fill(image, element, field, offset + within))?;
                }
                _ => return damaged("an initializer has another type than its variable"),
            }
        }
        Ok(())
    }
}

fn is_plain(ty: Type) -> bool {
    !ty.is_vector() && matches!(ty.bits(), 8 | 16 | 32 | 64)
}

fn put(image: &mut Image, offset: u64, ty: Type, bits: u64) {
    let length = ty.bits() as usize / 8;
    image.bytes[offset as usize..][..length].copy_from_slice(&bits.to_le_bytes()[..length]);
}
