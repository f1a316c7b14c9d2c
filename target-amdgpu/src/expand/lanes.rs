//! Operations across lanes, which the machine has for one dword and for masks of the wave's width.

use gpuc_frontend::ir::{IntCondition::Ne, Intrinsic, Intrinsic::*, Node, Opcode, Type};
use gpuc_lowering::legalize::{Term, Terms};

/// `Ballot` and `InverseBallot`.
pub(super) fn masks<'a>(node: &Node, operand: Term<'a>, lanes: u32) -> Option<Term<'a>> {
    let mask = Type::int(lanes);
    if operand.constant() == Some(0) {
        Some(operand.builder.constant(node.ty, 0))
    } else if node.opcode == Opcode::Intrinsic(Ballot) {
        (node.ty != mask).then(|| operand.convert(node.opcode, mask).unsigned(node.ty))
    } else {
        (operand.ty != mask).then(|| operand.unsigned(mask).convert(node.opcode, Type::I1))
    }
}

pub(super) fn by_dwords<'a>(intrinsic: Intrinsic, node: &Node, operands: &[Term<'a>]) -> Option<Term<'a>> {
    let builder = operands[0].builder;
    if matches!(intrinsic, ReadFirstLane | ReadLane) && operands[0].constant().is_some() {
        return Some(operands[0]);
    } else if node.ty == Type::I32 {
        return None;
    }
    let data: &[usize] = match intrinsic {
        WriteLane => &[0, 2],
        UpdateDpp | Permlane16 | Permlanex16 | SetInactive => &[0, 1],
        _ => &[0],
    };
    let dword = |index: u32| {
        let mut parts = Terms::from_slice(operands);
        for &place in data {
            let is_undefined = parts[place].opcode() == Opcode::Undefined;
            parts[place] = if is_undefined { builder.undefined(Type::I32) } else { parts[place].dword(index) };
        }
        builder.build(Node::new(node.opcode, Type::I32), &parts)
    };
    Some(builder.join(node.ty, (0..).map(dword)))
}

/// Visits the active lanes in a uniform loop, so it needs no help from those that are idle.
pub(super) fn reduce(opcode: Opcode, x: Term, lanes: u32) -> Term {
    let builder = x.builder;
    let start = match opcode {
        Opcode::Add | Opcode::Sub | Opcode::Xor => x.like(0),
        Opcode::FAdd | Opcode::FSub => x.like(-0.0),
        _ => x.intrinsic(ReadFirstLane),
    };
    let active = builder.constant(Type::I1, 1).convert(Opcode::Intrinsic(Ballot), Type::int(lanes));
    let last = builder.repeat(&[start, active], |state| {
        let (lane, left) = (state[1].unary(Opcode::Cttz).dword(0), state[1] & (state[1] - 1));
        let total = state[0].binary(opcode, x.binary(Opcode::Intrinsic(ReadLane), lane));
        (Terms::from_slice(&[total, left]), left.icmp(Ne, 0))
    });
    last[0]
}
