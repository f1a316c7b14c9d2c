//! The LDS instructions that take two offsets.

use gpuc_isa_amdgpu::Opcode::*;
use gpuc_isa_amdgpu::{Modifiers, Opcode};
use gpuc_mir::Operation;

use super::meaning::Meaning;

/// An access, its bytes, and its forms whose offsets count in elements and in 64 elements.
const FORMS: [(Opcode, i32, [Opcode; 2]); 4] = [
    (DsReadB32, 4, [DsRead2B32, DsRead2st64B32]),
    (DsReadB64, 8, [DsRead2B64, DsRead2st64B64]),
    (DsWriteB32, 4, [DsWrite2B32, DsWrite2st64B32]),
    (DsWriteB64, 8, [DsWrite2B64, DsWrite2st64B64]),
];

/// As [`gpuc_mir::Join`].
pub(super) fn join(first: &Operation, second: &Operation) -> Option<Operation> {
    let Meaning::Machine(opcode, ..) = Meaning::of(first) else { return None };
    let &(_, size, forms) = FORMS.iter().find(|form| form.0 == opcode && first.opcode == second.opcode)?;
    let offsets = [first, second].map(|it| Modifiers::from_bits(it.modifiers).offset());
    let fit = |(form, unit): (Opcode, i32)| {
        let [low, high] = offsets.map(|offset| u8::try_from(offset / unit).ok().filter(|_| offset % unit == 0));
        Some((form, Modifiers::NONE.with_offset0(low?).with_offset1(high?)))
    };
    // Two stores to one address would not keep their order.
    let (form, modifiers) =
        forms.into_iter().zip([size, 64 * size]).find_map(fit).filter(|_| offsets[0] != offsets[1])?;
    let alias_class = if first.alias_class == second.alias_class { first.alias_class } else { 0 };
    Some(Operation { opcode: gpuc_mir::Opcode(form as u16), modifiers: modifiers.bits(), alias_class, ..*first })
}
