//! What an atomic operation leaves in memory.

use super::{Mode, Operation};
use crate::interpreter::ErrorKind;
use crate::interpreter::word::Word;
use crate::ir::{AtomicOperation, Opcode, Type};
use smallvec::SmallVec;

pub fn atomic(
    operation: AtomicOperation,
    ty: Type,
    old: &[Word],
    given: &[Word],
    mode: Mode,
) -> Result<SmallVec<[Word; 2]>, ErrorKind> {
    if operation != AtomicOperation::Xchg && ty.element_bits() > 64 {
        return Err(ErrorKind::Unsupported("atomic arithmetic on so wide a type"));
    }
    old.iter().zip(given).map(|(&old, &given)| update(operation, ty.element(), old, given, mode)).collect()
}

fn update(operation: AtomicOperation, ty: Type, old: Word, given: Word, mode: Mode) -> Result<Word, ErrorKind> {
    let apply = |opcode| Operation::binary(opcode, ty, mode).apply(&[old, given]);
    let when_known = |rule: fn(u64, u64) -> u64| {
        let new = old.known().zip(given.known()).map(|(old, given)| rule(old, given));
        Ok(new.map_or(Word::UNDEFINED, Word::new).cut(ty.bits()))
    };
    match operation {
        AtomicOperation::Xchg => Ok(given),
        AtomicOperation::Add => apply(Opcode::Add),
        AtomicOperation::Sub => apply(Opcode::Sub),
        AtomicOperation::And => apply(Opcode::And),
        AtomicOperation::Nand => apply(Opcode::And).map(|word| Word { bits: !word.bits, ..word }.cut(ty.bits())),
        AtomicOperation::Or => apply(Opcode::Or),
        AtomicOperation::Xor => apply(Opcode::Xor),
        AtomicOperation::SMax => apply(Opcode::SMax),
        AtomicOperation::SMin => apply(Opcode::SMin),
        AtomicOperation::UMax => apply(Opcode::UMax),
        AtomicOperation::UMin => apply(Opcode::UMin),
        AtomicOperation::FAdd => apply(Opcode::FAdd),
        AtomicOperation::FSub => apply(Opcode::FSub),
        AtomicOperation::FMax => apply(Opcode::MaxNum),
        AtomicOperation::FMin => apply(Opcode::MinNum),
        AtomicOperation::FMaximum => apply(Opcode::Maximum),
        AtomicOperation::FMinimum => apply(Opcode::Minimum),
        AtomicOperation::SubSat => apply(Opcode::USubSat),
        AtomicOperation::IncWrap => when_known(|old, limit| if old >= limit { 0 } else { old + 1 }),
        AtomicOperation::DecWrap => when_known(|old, limit| if old == 0 || old > limit { limit } else { old - 1 }),
        AtomicOperation::SubCond => when_known(|old, given| old.checked_sub(given).unwrap_or(old)),
    }
}
