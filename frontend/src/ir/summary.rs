//! Which operations a function has, noted as its instructions are made, so that no pass scans it to ask.

use super::signature::{Slot, signature};
use super::{Intrinsic, Node, Opcode, Properties, Type};

/// It may list an operation that is gone, but never misses one.
#[derive(Clone)]
pub struct Summary {
    seen: [bool; Opcode::COUNT],
}

impl Default for Summary {
    fn default() -> Self {
        Self { seen: [false; Opcode::COUNT] }
    }
}

impl Summary {
    #[inline]
    pub fn add(&mut self, node: &Node) {
        self.seen[node.opcode.index()] = true;
    }

    #[inline]
    pub fn has(&self, opcode: impl Into<Opcode>) -> bool {
        self.seen[opcode.into().index()]
    }

    #[inline]
    pub fn has_any<T: Into<Opcode>>(&self, opcodes: impl IntoIterator<Item = T>) -> bool {
        opcodes.into_iter().any(|opcode| self.has(opcode))
    }

    /// Whether the result of some instruction may depend on which lanes run it together.
    pub fn has_lane_operation(&self) -> bool {
        let has_result = |intrinsic| {
            signature(Opcode::Intrinsic(intrinsic)).is_none_or(|slots| slots[0] != Slot::Exactly(Type::VOID))
        };
        let mut seen = Intrinsic::ALL.iter().zip(&self.seen[Opcode::ALL.len()..]).filter(|&(_, &seen)| seen);
        self.has(Opcode::Assembly)
            || seen.any(|(&it, _)| it.properties().contains(Properties::CONVERGENT) && has_result(it))
    }
}
