//! Calls.

use super::codes::{self, constant};
use super::constants::Constant;
use super::tables::Table;
use super::types::{Entry, Signature};
use super::{Operands, Reader, string, with_string};
use crate::ir::{Argument, Flags, Type, Value};
use crate::limits;
use crate::llvm::import::{Call, Callee, SymbolId};
use crate::text::Parsed;
use cranelift_entity::EntityRef;

/// In the operand that has the calling convention.
const HAS_FAST_MATH: u64 = 1 << 17;

impl<'a> Reader<'_, 'a> {
    /// `bundles` has the tags of the records before the call.
    pub(super) fn call(&mut self, mut operands: Operands<'_>, bundles: &mut Vec<u64>) -> Parsed<Option<Value>> {
        let operands = &mut operands;
        let (attributes, markers) = (operands.next()?, operands.next()?);
        let flags = if markers & HAS_FAST_MATH != 0 { codes::fast_math(operands.next()?) } else { Flags::empty() };
        let (signature, target) = (self.signature(operands.next()?)?, self.typed_number(operands)?);
        let gives_token = matches!(self.file.types.entry(signature.result), Some(Entry::Token));
        let result = if gives_token { Type::VOID } else { self.ty(signature.result)? };
        let mut call = Call::new(result, flags);
        call.fixed = signature.is_variadic.then_some(signature.parameters.len());
        let (symbol, callee) = match self.find_constant(target) {
            Some(Constant::Symbol(symbol)) => (Some(symbol), self.callee(symbol)?),
            Some(Constant::Record { code, operands: text, .. }) if u64::from(code) == constant::ASSEMBLY => {
                self.arguments(signature, operands, bundles, &mut call)?;
                return self.inline_assembly(text.range(), &mut call).map(Some);
            }
            _ => (None, self.value(target).map(|address| self.import.indirect_callee(address))?),
        };
        let value = if callee.takes_arguments() {
            self.arguments(signature, operands, bundles, &mut call)?;
            if call.needs_passing(callee) {
                call.passing = call.arguments.iter().map(|&value| Argument::new(self.import.type_of(value))).collect();
                self.signature_attributes(attributes, &mut call.passing, false)?;
            } else if callee.takes_alignments() {
                self.call_alignments(attributes, &mut call)?;
            }
            let name = symbol.map_or("indirect".into(), |symbol| self.import.symbols[symbol].name.clone());
            Some(self.import.call(&name, callee, &mut call)?)
        } else {
            bundles.clear();
            self.import.call_without_arguments(callee, result)?
        };
        self.next_value += u64::from(gives_token);
        Ok(value)
    }

    fn callee(&mut self, symbol: SymbolId) -> Parsed<Callee> {
        let index = symbol.index() - self.file.first_symbol;
        if let Some(callee) = self.file.symbols[index].callee {
            return Ok(callee);
        }
        let callee = match self.import.symbols[symbol].name.clone() {
            name if name.starts_with("llvm.") => self.import.intrinsic(&name)?,
            _ => self.import.callee(symbol, self.import.position)?,
        };
        Ok(*self.file.symbols[index].callee.insert(callee))
    }

    fn arguments(
        &mut self,
        signature: Signature,
        operands: &mut Operands<'_>,
        bundles: &mut Vec<u64>,
        call: &mut Call<'a>,
    ) -> Parsed<()> {
        let position = self.import.position;
        limits::check(operands.0.len(), limits::LIST_ITEMS, "the length of this list", position)?;
        for index in signature.parameters {
            match self.file.pool[index] {
                ty if matches!(self.file.types.entry(ty), Some(Entry::Metadata)) => {
                    call.metadata.push(self.metadata(self.absolute(operands.next()?))?);
                }
                ty => call.arguments.push(self.operand(operands, self.ty(ty)?)?),
            }
        }
        while signature.is_variadic && !operands.0.is_empty() {
            call.arguments.push(self.typed_operand(operands)?);
        }
        bundles.drain(..).try_for_each(|tag| {
            let name = self.file.record(Table::BundleTags, tag)?;
            self.import.count_items(name.len() / 8, position)?;
            with_string(&name, |name| self.import.operand_bundle(name, position))
        })
    }

    /// After its type and its flags, the record has two strings with their lengths.
    fn inline_assembly(&mut self, record: std::ops::Range<usize>, call: &mut Call<'a>) -> Parsed<Value> {
        self.import.count_items(record.len() / 8, self.import.position)?;
        let mut operands = Operands(&self.file.pool[record]);
        let is_volatile = operands.take(2)?[1] & 1 != 0;
        let code: Vec<_> =
            operands.next().and_then(|length| operands.take(length))?.iter().map(|&byte| byte as u8).collect();
        let constraints = string(operands.next().and_then(|length| operands.take(length))?);
        Ok(self.import.inline_assembly(&code, &constraints, is_volatile, call))
    }
}
