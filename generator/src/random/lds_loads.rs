//! Loads straight into LDS, with other code between each and its wait. They need whole, converged waves.

use super::memory::LOCAL;
use super::{Generator, INPUT};
use gpuc_frontend::ir::{AddressSpace, Global, Intrinsic, Opcode, Type, Value};

/// The bytes of a thread in each row.
const SLOT: u32 = 16;

impl Generator<'_> {
    /// Fills a few rows in turn, and reads each when a few more are on their way.
    pub(super) fn lds_pipeline(&mut self) {
        let (rows, lag, size) = (self.random.u32(2..7), self.random.u32(..4), self.pick(&[1, 2, 4, 4, 4, 12, 16, 16]));
        let (stride, row_size) = (Intrinsic::lds_slot_bytes(size).expect("the size has a slot"), SLOT * self.threads());
        let name = format!("{}.rows", self.code.function.name);
        let global = self.module.globals.push(Global::new(name, AddressSpace::Local, (rows * row_size).into(), 16));
        let start = self.code.function.global_address(LOCAL, global);
        let leader = self.code.intrinsic(Intrinsic::ReadFirstLane, Type::I32, &[self.thread]);
        let [of_wave, own] = [leader, self.thread].map(|thread| self.code.offset(start, thread, stride));
        for step in 0..rows + lag {
            if step < rows {
                let [of_wave, own] = [of_wave, own].map(|slots| self.at(slots, step * row_size));
                self.code.store(own, self.hash, 4);
                self.fill_row(of_wave, size);
            }
            self.code.intrinsic(Intrinsic::AsyncMark, Type::VOID, &[]);
            if self.budget > 0 && self.random.bool() {
                self.statement();
            }
            if let Some(row) = step.checked_sub(lag) {
                let left = self.code.constant(Type::I16, lag.into());
                self.code.intrinsic(Intrinsic::WaitAsyncMark, Type::VOID, &[left]);
                let slot = self.at(own, row * row_size);
                let value = self.code.load(Type::I32, slot, 4);
                self.observe(value);
            }
        }
    }

    /// Perhaps in some lanes only, or in none.
    fn fill_row(&mut self, lds: Value, size: u64) {
        let (intrinsic, operands) = self.lds_load(lds, size);
        if self.chance(70) {
            self.code.intrinsic(intrinsic, Type::VOID, &operands);
            return;
        }
        let spread = self.spread();
        let (condition, [arm, join]) = (self.condition(spread), [(); 2].map(|()| self.code.add_block(&[])));
        self.code.terminate(Opcode::Branch, &[condition], &[(arm, Vec::new()), (join, Vec::new())]);
        self.code.enter(arm);
        self.code.intrinsic(intrinsic, Type::VOID, &operands);
        self.code.terminate(Opcode::Jump, &[], &[(join, Vec::new())]);
        self.code.enter(join);
    }

    fn lds_load(&mut self, lds: Value, size: u64) -> (Intrinsic, Vec<Value>) {
        use Intrinsic::*;
        let (spread, is_asynchronous, input) = (self.spread(), self.chance(80), self.code.argument(INPUT));
        let any = self.operand(Type::I32, spread);
        let place = self.code.apply_constant(Opcode::And, any, 0x3fc);
        let [size, zero] = [size, 0].map(|bits| self.code.constant(Type::I32, bits));
        if self.random.bool() {
            let (source, further) = (self.code.offset(input, place, 1), 4 * self.random.u32(..2000));
            let operands = vec![self.at(source, further), lds, size, zero, zero];
            return (if is_asynchronous { AsyncLoadToLds } else { LoadToLds }, operands);
        }
        // Half of the places are out of range.
        let resource = self.buffer_resource(input, 512);
        let operands = vec![resource, self.code.function.undefined(Type::I32), place, zero, zero, lds, size, zero];
        (if is_asynchronous { AsyncBufferLoadToLds } else { BufferLoadToLds }, operands)
    }
}
