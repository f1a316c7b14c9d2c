//! The intrinsics that load straight into LDS. Each becomes a load, and a store of a dword for each lane.

use super::Reader;
use crate::ir::{Access, Intrinsic, Narrowing, Node, Opcode, Ordering, Scope, Type, Value};

impl Reader<'_> {
    pub(super) fn global_to_lds(&mut self, arguments: &[Value]) -> Option<Value> {
        let &[source, destination, size, offset, _policy] = arguments else { return None };
        let address = self.add_offset(source, offset, 1);
        let data = self.emit(self.narrow_load(Opcode::Load, size)?, &[address]);
        Some(self.store_by_lane(destination, offset, data))
    }

    pub(super) fn buffer_to_lds(&mut self, is_structured: bool, arguments: &[Value]) -> Option<Value> {
        let (&[resource, destination, size], rest) = arguments.split_first_chunk()?;
        let (index, &[lane_offset, scalar_offset, offset, policy]) = rest.split_last_chunk()?;
        let index = match (is_structured, index) {
            (true, &[index]) => index,
            (false, []) => self.body.function.undefined(Type::I32),
            _ => return None,
        };
        let lane_offset = self.emit(Node::new(Opcode::Add, Type::I32), &[lane_offset, offset]);
        let load = self.narrow_load(Opcode::Intrinsic(Intrinsic::BufferLoad), size)?;
        let data = self.emit(load, &[resource, index, lane_offset, scalar_offset, policy]);
        Some(self.store_by_lane(destination, offset, data))
    }

    fn narrow_load(&self, opcode: Opcode, size: Value) -> Option<Node> {
        let access = match self.body.function.constant_bits(size)? {
            1 => Access { narrowing: Narrowing::U8, ..Access::aligned(1) },
            2 => Access { narrowing: Narrowing::U16, ..Access::aligned(2) },
            4 => Access::aligned(4),
            _ => return None,
        };
        Some(Node::new(opcode, Type::I32).with_immediate(access.to_immediate()))
    }

    fn add_offset(&mut self, pointer: Value, index: Value, stride: u64) -> Value {
        self.emit(Node::new(Opcode::Offset, self.type_of(pointer)).with_immediate(stride), &[pointer, index])
    }

    /// The program waits for the transfer as for a load alone, so the fence completes the store here.
    fn store_by_lane(&mut self, base: Value, offset: Value, data: Value) -> Value {
        let [all, mut lane] = [u64::MAX, 0].map(|bits| self.body.function.constant(Type::I32, bits));
        for half in [Intrinsic::MbcntLo, Intrinsic::MbcntHi] {
            lane = self.emit(Node::new(Opcode::Intrinsic(half), Type::I32), &[all, lane]);
        }
        let slot = self.add_offset(base, lane, 4);
        let address = self.add_offset(slot, offset, 1);
        self.emit(
            Node::new(Opcode::Store, Type::VOID).with_immediate(Access::aligned(4).to_immediate()),
            &[address, data],
        );
        let release =
            Access { ordering: Ordering::Release, scope: Scope::Workgroup, local_only: true, ..Access::aligned(1) };
        self.emit(Node::new(Opcode::Fence, Type::VOID).with_immediate(release.to_immediate()), &[])
    }
}
