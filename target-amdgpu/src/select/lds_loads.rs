//! Loads straight into LDS, and the marks and waits by which a program follows them. `finish` counts them.

use super::Selector;
use super::address::Address;
use crate::emitter::{any_vector, operation};
use crate::machine::pseudo;
use crate::machine::registers::{M0, SCC};
use gpuc_frontend::ir::{self, Access, AddressSpace, Intrinsic, Value};
use gpuc_isa_amdgpu::Modifiers;
use gpuc_isa_amdgpu::Opcode::{self as Machine, *};
use gpuc_mir::{Operation, Properties};
use smallvec::smallvec;

pub(crate) fn lds_load_instruction(space: AddressSpace, size: u64) -> Machine {
    let [global, buffer] = match size {
        1 => [GlobalLoadLdsUbyte, BufferLoadLdsUbyte],
        2 => [GlobalLoadLdsUshort, BufferLoadLdsUshort],
        4 => [GlobalLoadLdsDword, BufferLoadLdsDword],
        12 => [GlobalLoadLdsDwordx3, BufferLoadLdsDwordx3],
        _ => [GlobalLoadLdsDwordx4, BufferLoadLdsDwordx4],
    };
    if space == AddressSpace::BufferResource { buffer } else { global }
}

impl Selector<'_> {
    /// The instruction's offset moves the LDS address too, so no constant of the source's address goes into it.
    pub(super) fn select_lds_load(&mut self, load: Value, intrinsic: Intrinsic, lds_operand: usize) {
        let (size, offset) = (self.immediate(load, lds_operand + 1), self.immediate(load, lds_operand + 2) as i32);
        let (space, access, mut uses, modifiers) = if intrinsic.is_buffer_load_to_lds() {
            let place = self.buffer_place(load, None);
            (place.space, place.access, place.operands, place.modifiers)
        } else {
            let (policy, Address { vector, scalar, .. }) =
                (self.immediate(load, 4), self.whole_address(self.operand(load, 0)));
            let access = Access { volatile: policy & super::buffer::VOLATILE_POLICY != 0, ..Access::aligned(1) };
            (
                AddressSpace::Global,
                access,
                smallvec![vector, scalar],
                self.out.buffer_policy(ir::Opcode::Load, policy, access),
            )
        };
        self.address_lds(self.operand(load, lds_operand));
        uses.push(M0.into());
        // As a store it keeps its order with all other stores, so it need not name the memory that it reads.
        let properties = Properties::STORE | Properties::LOCAL | Properties::EFFECTS;
        let mut load = operation(lds_load_instruction(space, size), modifiers.with_offset(offset), properties);
        if matches!(intrinsic, Intrinsic::AsyncLoadToLds | Intrinsic::AsyncBufferLoadToLds) {
            load.opcode = pseudo::asynchronous(load.opcode);
        }
        self.out.push(load, &[], &uses);
        self.out.finish_volatile(space, access);
    }

    /// Sets M0. A last scalar addition writes it directly.
    fn address_lds(&mut self, lds: Value) {
        match self.absorbed::<2>(lds, ir::Opcode::Offset).map(|terms| self.words(terms)) {
            Some(terms) if !any_vector(&terms) => {
                let uses = self.out.scalar_uses(SAddI32, &terms);
                self.out.push(
                    operation(SAddI32, Modifiers::NONE, Properties::empty()),
                    &[M0.into(), SCC.into()],
                    &uses,
                );
            }
            _ => {
                let address = self.word(lds);
                self.out.write_m0(address);
            }
        }
    }

    pub(super) fn select_lds_wait(&mut self, value: Value, intrinsic: Intrinsic) {
        let (opcode, properties) = match intrinsic {
            // Without the instructions, each load is complete when the next starts.
            _ if !self.out.has(GlobalLoadLdsDword) => return,
            Intrinsic::AsyncMark => (pseudo::MARK_LDS_LOADS, Properties::EFFECTS),
            Intrinsic::WaitAsyncMark => (pseudo::AWAIT_MARKS, Properties::EFFECTS | Properties::BARRIER),
            _ => (pseudo::AWAIT_LDS_LOADS, Properties::EFFECTS | Properties::BARRIER),
        };
        let left = self.function.operands(value).first().map_or(0, |_| self.immediate(value, 0).min(u8::MAX.into()));
        self.out.push(Operation { modifiers: left, ..Operation::new(opcode, properties) }, &[], &[]);
    }
}
