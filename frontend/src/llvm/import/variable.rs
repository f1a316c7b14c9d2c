//! Global variables, and the bytes of their initializers.

use super::{Importer, Symbol, SymbolId, SymbolKind, address_space, unsupported};
use crate::Position;
use crate::ir::{AddressSpace, Global, GlobalId, Initializer, Opcode, Relocation, RelocationForm, Type, Value};
use crate::text::{Extent, Parsed, fail};

/// An initializer while it is filled. A decoder may put plain data straight into the bytes, which start as zeros.
pub struct Image {
    pub bytes: Vec<u8>,
    relocations: Vec<Relocation>,
}

impl Symbol<'_> {
    pub(super) fn is_exported_variable(&self) -> bool {
        let is_outside_lds =
            matches!(self.kind, SymbolKind::Variable { space, .. } if space != AddressSpace::Local as u32);
        is_outside_lds && self.exposure.is_exported()
    }
}

impl Importer<'_> {
    /// What the symbol and its type say of a variable. The decoder adds the rest.
    pub fn variable(&mut self, id: SymbolId, ty: Type) -> Parsed<Global> {
        let symbol = &self.symbols[id];
        let SymbolKind::Variable { space, is_read_only } = symbol.kind else { unreachable!("it has a global") };
        let space = if space == 0 { AddressSpace::Global } else { address_space(space, symbol.position)? };
        self.position = symbol.position;
        Ok(Global {
            position: symbol.position,
            read_only: is_read_only,
            exported: symbol.is_exported_variable(),
            linkage: symbol.exposure.linkage(),
            initializer: if symbol.exposure.is_external { Initializer::External } else { Initializer::Undefined },
            ..Global::new(&*symbol.name, space, self.module.aggregates.size(ty), self.natural_alignment(ty))
        })
    }

    pub fn begin_initializer(&mut self, ty: Type) -> Parsed<Image> {
        let bytes = self.initializers.zeros(self.module.aggregates.size(ty), self.position)?;
        self.begin_constants();
        Ok(Image { bytes, relocations: Vec::new() })
    }

    pub fn end_initializer(&mut self, Image { bytes, relocations }: Image) -> Parsed<Initializer> {
        self.end_constants()?;
        let is_zero = relocations.is_empty() && bytes.iter().all(|&byte| byte == 0);
        Ok(if is_zero { Initializer::Zero } else { Initializer::Bytes { bytes, relocations } })
    }

    /// In bitcode a constant may be a part of many others, even if it has no bytes.
    pub fn count_initializer_parts(&mut self, count: usize) -> Parsed<()> {
        self.initializer_parts += count as u64;
        let what = "the number of the initializers' elements";
        crate::limits::check(self.initializer_parts, crate::limits::INITIALIZER_BYTES, what, self.position)
    }

    /// Puts a scalar or a vector at an offset in bits.
    pub fn write(&self, image: &mut Image, value: Value, offset: u64, position: Position) -> Parsed<()> {
        let (function, ty) = (&self.body.function, self.type_of(value));
        let (width, parts) = (ty.element_bits(), function.operands(value));
        if matches!(function[value].opcode, Opcode::CompoundConstant | Opcode::Compose) {
            // Nothing has verified this value. Parts of the right types and number stay within its bytes.
            let (part_type, count) =
                if ty.is_vector() { (ty.element(), ty.length()) } else { (Type::I64, width.div_ceil(64)) };
            if parts.len() != count as usize || parts.iter().any(|&part| self.type_of(part) != part_type) {
                return fail(position, "the elements do not match the value's type");
            }
            let stride = u64::from(part_type.bits());
            return (0..)
                .zip(parts)
                .try_for_each(|(index, &part)| self.write(image, part, offset + index * stride, position));
        }
        match self.evaluate(value) {
            Some((None, 0)) => {}
            Some((None, bits)) => {
                for element in 0..u64::from(ty.length()) {
                    for bit in (0..width.min(64)).filter(|bit| bits >> bit & 1 != 0) {
                        let place = offset + element * u64::from(width) + u64::from(bit);
                        image.bytes[place as usize / 8] |= 1 << (place % 8);
                    }
                }
            }
            Some((Some(target), addend)) if ty.bits() == 64 && !ty.is_vector() => {
                image.relocations.push(Relocation::new(offset / 8, target, addend as i64));
            }
            None if let Some((target, addend)) =
                self.distance(value).filter(|_| matches!(ty, Type::I32 | Type::I64)) =>
            {
                let form = if ty == Type::I32 { RelocationForm::Distance32 } else { RelocationForm::Distance64 };
                let addend = addend.wrapping_add(offset / 8) as i64;
                image.relocations.push(Relocation { offset: offset / 8, target, addend, form });
            }
            _ if self.extent == Extent::Everything => {}
            _ => return unsupported(position, "this expression in an initializer"),
        }
        Ok(())
    }

    /// The address of a global plus a number, less the address of the variable that is being read.
    fn distance(&self, value: Value) -> Option<(GlobalId, u64)> {
        let function = &self.body.function;
        match (function[value].opcode, function.operands(value)) {
            (Opcode::Trunc, &[wide]) => self.distance(wide),
            (Opcode::Add, &[distance, number]) => {
                let ((target, addend), (None, number)) = (self.distance(distance)?, self.evaluate(number)?) else {
                    return None;
                };
                Some((target, addend.wrapping_add(number)))
            }
            (Opcode::Sub, &[to, from]) => {
                let ((target, addend), (origin, start)) = (self.evaluate(to)?, self.evaluate(from)?);
                (origin? == self.symbols.global(self.current?)?).then_some((target?, addend.wrapping_sub(start)))
            }
            _ => None,
        }
    }

    /// A number, or the address of a global plus a number.
    pub(super) fn evaluate(&self, value: Value) -> Option<(Option<GlobalId>, u64)> {
        let unused = 64u32.saturating_sub(self.type_of(value).element_bits().max(1));
        self.evaluate_widely(value).map(|(global, bits)| (global, bits & u64::MAX >> unused))
    }

    /// Bits beyond the value's width may be anything.
    fn evaluate_widely(&self, value: Value) -> Option<(Option<GlobalId>, u64)> {
        let function = &self.body.function;
        let node = &function[value];
        let operand = |index: usize| self.evaluate(function.operands(value)[index]);
        let number = |index| operand(index).filter(|(global, _)| global.is_none()).map(|(_, bits)| bits);
        let from = function.operands(value).first().map(|&first| self.type_of(first));
        match node.opcode {
            Opcode::Constant | Opcode::Undefined => Some((None, node.immediate)),
            Opcode::GlobalAddress => Some((Some(node.global()), 0)),
            _ if node.ty.is_vector() || node.ty.bits() > 64 => None,
            Opcode::Offset if node.immediate == 1 => {
                operand(0).zip(number(1)).map(|((global, a), b)| (global, a.wrapping_add(b)))
            }
            Opcode::Add => operand(0).zip(number(1)).map(|((global, a), b)| (global, a.wrapping_add(b))),
            Opcode::Sub => match (operand(0)?, operand(1)?) {
                ((global, a), (None, b)) => Some((global, a.wrapping_sub(b))),
                ((to, a), (from, b)) => (to == from).then_some((None, a.wrapping_sub(b))),
            },
            Opcode::Mul => Some((None, number(0)?.wrapping_mul(number(1)?))),
            Opcode::Xor => Some((None, number(0)? ^ number(1)?)),
            Opcode::Trunc => Some((None, number(0)?)),
            _ if from?.is_vector() => None,
            Opcode::Bitcast | Opcode::PtrToInt | Opcode::IntToPtr | Opcode::AddressSpaceCast
                if from?.bits() == node.ty.bits() =>
            {
                operand(0)
            }
            Opcode::IntToPtr => number(0).map(|bits| (None, bits)),
            // The null pointer of a 32-bit space is all ones.
            Opcode::AddressSpaceCast if node.ty.bits() == 32 && number(0)? == 0 => Some((None, u32::MAX.into())),
            _ => None,
        }
    }
}
