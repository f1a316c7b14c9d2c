//! What an optimiser looks for: counted loops over arrays, and the same float operations on neighbouring elements.

use super::labels::Target;
use super::memory::{ARRAY_SIZE, WHOLE_INPUT_SIZE};
use super::values::Spread;
use super::{Generator, INPUT};
use gpuc_frontend::ir::{Flags, IntCondition, IntCondition::*, Opcode, Type, Unrolling, Value};

/// The most iterations of the loops round a point, all together.
const MOST_ITERATIONS: u32 = 96;

/// A value that is the number of its loop's iteration, from 0 to below `trips`, times `step` plus `start`.
#[derive(Clone, Copy)]
pub struct Counter {
    value: Value,
    start: Value,
    step: i64,
    trips: u32,
}

impl Generator<'_> {
    /// Counters may be narrow, run downwards, differ by lane and end at the edge of their type.
    pub(super) fn array_loop(&mut self) {
        let room = MOST_ITERATIONS / self.counters.iter().map(|counter| counter.trips).product::<u32>();
        let most = self.pick(&[3, 8, 8, 20, 70]).min(room).max(1);
        let ty = self.pick(&[Type::I32, Type::I32, Type::I32, Type::I32, Type::I64, Type::I16, Type::I8]);
        let step = if ty == Type::I8 { self.pick(&[1, -1]) } else { self.pick(&[1, 1, 1, 1, 2, 3, 4, -1, -2]) };
        let (is_signed, tests_first, trips) = (self.random.bool(), self.chance(60), self.random.u32(1..=most));
        let start = self.loop_start(ty, is_signed, step, trips);
        let (condition, bound) = self.loop_bound(start, is_signed, step, trips, tests_first);
        let (header, exit) = (self.label(Some(start)), self.label(None));
        self.jump(header);
        let value = self.enter(header).expect("a header has a count");
        let promise = if is_signed && self.random.bool() { Flags::NO_SIGNED_WRAP } else { Flags::empty() };
        let next = self.code.apply_constant(Opcode::Add, value, step as u64);
        let again = Target { count: Some(next), ..header };
        if tests_first {
            self.straight_line();
            let (goes_on, body) = (self.code.compare(condition, value, bound), self.arm());
            self.branch(goes_on, [body, exit]);
            self.enter(body);
        }
        self.code.function[next].flags = promise;
        self.counters.push(Counter { value, start, step, trips });
        self.cycle_depth += 1;
        self.loop_body(exit);
        self.cycle_depth -= 1;
        self.counters.pop();
        if tests_first {
            self.jump(again);
        } else {
            let goes_on = self.code.compare(condition, next, bound);
            self.branch(goes_on, [again, exit]);
        }
        self.hint_at_unrolling();
        self.enter(exit);
        self.observe_some();
    }

    /// It leaves room for `trips + 1` steps without wrapping.
    fn loop_start(&mut self, ty: Type, is_signed: bool, step: i64, trips: u32) -> Value {
        let (least, span) =
            (if is_signed { 1 << (ty.bits() - 1) } else { 0_u64 }, step.unsigned_abs() * u64::from(trips + 1));
        let lowest = match self.random.u8(..8) {
            0 => least,
            1 => least.wrapping_sub(span + 4),
            2 if ty != Type::I8 => (least ^ 1 << (ty.bits() - 1)).wrapping_sub(span / 2),
            _ => self.pick(&[0, 0, 0, 1, 5]),
        };
        let first = if step < 0 { lowest.wrapping_add(span) } else { lowest };
        if self.chance(75) {
            return self.code.constant(ty, first);
        }
        let some = self.small_number(ty, 3);
        self.code.apply_constant(Opcode::Add, some, first)
    }

    /// A test that lets a loop run at most `trips` times.
    fn loop_bound(
        &mut self,
        start: Value,
        is_signed: bool,
        step: i64,
        trips: u32,
        tests_first: bool,
    ) -> (IntCondition, Value) {
        let (ty, mask) = (self.code.ty(start), (1 << trips.ilog2()) - 1);
        let mut count = self.code.constant(ty, trips.into());
        if self.chance(40) {
            let fewer = self.small_number(ty, mask);
            count = self.code.apply(Opcode::Sub, &[count, fewer]);
            if tests_first && self.random.bool() {
                count = self.code.apply_constant(Opcode::Sub, count, 1);
            }
        }
        let distance = self.code.apply_constant(Opcode::Mul, count, step as u64);
        let end = self.code.apply(Opcode::Add, &[start, distance]);
        let [strict, loose] =
            [[[Ugt, Uge], [Ult, Ule]], [[Sgt, Sge], [Slt, Sle]]][usize::from(is_signed)][usize::from(step > 0)];
        let short = self.random.i64(0..step.abs()) * step.signum();
        // A bound before the start would wrap where the start is at the edge.
        let never_empty = !tests_first || self.code.function[count].opcode == Opcode::Constant;
        match self.random.u8(..4) {
            0 => (Ne, end),
            1 if never_empty => (loose, self.code.apply_constant(Opcode::Sub, end, (short + step.signum()) as u64)),
            2 if never_empty => (strict, self.code.apply_constant(Opcode::Sub, end, short as u64)),
            _ => (strict, end),
        }
    }

    fn small_number(&mut self, ty: Type, mask: u64) -> Value {
        let spread = self.spread();
        let value = self.value(Type::I32, spread);
        let small = self.code.apply_constant(Opcode::And, value, mask);
        if self.chance(20) {
            let holds = self.code.compare_constant(Ule, small, mask);
            self.code.emit(Opcode::Assume, Type::VOID, &[holds]);
        }
        self.code.resize(small, ty, Opcode::ZExt)
    }

    fn loop_body(&mut self, exit: Target) {
        let outer_escapes = std::mem::take(&mut self.escapes);
        let may_return = self.may_return;
        if self.chance(30) {
            self.escapes.extend(outer_escapes.iter().chain([&exit; 2]));
        } else {
            self.may_return = false;
        }
        for _ in 0..self.random.u8(1..5) {
            match self.random.u8(..10) {
                0..4 => self.read_input_array(),
                4..8 => self.update_array(),
                8 => self.float_lanes(),
                _ => self.repeat_without_promise(),
            }
        }
        if self.settings.lane_operations_anywhere && self.chance(70) {
            self.lane_operation();
        }
        if self.chance(60) {
            self.nested();
        }
        (self.escapes, self.may_return) = (outer_escapes, may_return);
    }

    /// An operation that is often poison and never used, and then the same one without its promise.
    fn repeat_without_promise(&mut self) {
        let (spread, opcode) = (self.spread(), self.pick(&[Opcode::Add, Opcode::Sub, Opcode::Mul]));
        let operands = [self.hash, self.value(Type::I32, spread)];
        let [promising, plain] = [(); 2].map(|()| self.code.apply(opcode, &operands));
        self.code.function[promising].flags = self.pick(&[Flags::NO_SIGNED_WRAP, Flags::NO_UNSIGNED_WRAP]);
        self.observe(plain);
    }

    fn hint_at_unrolling(&mut self) {
        use Unrolling::*;
        let copies = self.random.u32(1..6);
        let hints = [Never, IfCounted, Wanted, Whole, By(copies), By(copies), By(copies)];
        if self.chance(45) {
            let (hint, terminator) = (self.pick(&hints), self.code.function.terminator(self.code.block));
            self.code.function[terminator].set_unrolling(hint);
        }
    }

    /// An operation that is known not to wrap, and at times says so.
    fn exactly(&mut self, opcode: Opcode, operands: [Value; 2]) -> Value {
        let result = self.code.apply(opcode, &operands);
        self.code.function[result].flags = self.pick(&[Flags::empty(), Flags::NO_SIGNED_WRAP, Flags::NO_SIGNED_WRAP]);
        result
    }

    /// An `i32` from 0 to `most` that is made of the counters and the thread's index, and what is left of `most`.
    fn affine_index(&mut self, mut most: u32) -> (Value, u32) {
        let mut index = self.code.constant(Type::I32, 0);
        if most >= 64 && self.random.bool() {
            index = self.code.apply_constant(Opcode::And, self.thread, 15);
            most -= 15;
        }
        for Counter { value, start, step, trips } in self.counters.clone() {
            let span = step.unsigned_abs() as u32 * (trips - 1).max(1);
            if most < span || self.chance(15) {
                continue;
            }
            let moved = self.code.apply(Opcode::Sub, &if step > 0 { [value, start] } else { [start, value] });
            let moved = self.code.resize(moved, Type::I32, Opcode::ZExt);
            let stride = self.pick(&[1, 1, 2, 3, 16]).min(most / span);
            let factor = match self.chance(20) {
                true => self.code.apply_constant(Opcode::UMin, self.code.argument(super::FIRST_SCALAR), stride.into()),
                false => self.code.constant(Type::I32, stride.into()),
            };
            let product = self.exactly(Opcode::Mul, [moved, factor]);
            index = self.exactly(Opcode::Add, [index, product]);
            most -= span * stride;
        }
        (index, most)
    }

    /// The address of a dword that is at most `room` further on.
    fn element(&mut self, array: Value, index: Value, room: u32) -> Value {
        let further = self.pick(&[0, 1, 2, 3, 1024, 1025, 2100, 4000]).min(room);
        let further = self.code.constant(Type::I32, further.into());
        let mut index = self.exactly(Opcode::Add, [index, further]);
        if self.chance(25) {
            let extension = self.pick(&[Opcode::SExt, Opcode::ZExt]);
            index = self.code.resize(index, Type::I64, extension);
        }
        self.code.offset(array, index, 4)
    }

    fn read_input_array(&mut self) {
        let (index, room) = self.affine_index(WHOLE_INPUT_SIZE / 4 - 1);
        for _ in 0..self.random.u8(1..5) {
            let address = self.element(self.code.argument(INPUT), index, room);
            let value = self.code.load(Type::I32, address, 4);
            self.define(value, Spread::Divergent);
            self.observe(value);
        }
    }

    /// Loads and stores of a few addresses in the thread's own memory, which may be the same.
    pub(super) fn update_array(&mut self) {
        let (array, size) = match self.memory.array {
            Some(array) if self.random.bool() => (array, ARRAY_SIZE),
            _ => self.own_bytes(),
        };
        let mut address = |_| {
            let (index, room) = match self.random.u8(..3) {
                0 => (self.small_number(Type::I32, 3), size / 4 - 4),
                1 => (self.code.constant(Type::I32, 0), 3),
                _ => self.affine_index(size / 4 - 1),
            };
            self.element(array, index, room)
        };
        let addresses = [0, 1].map(&mut address);
        for _ in 0..self.random.u8(1..4) {
            let (from, to) = (self.pick(&addresses), self.pick(&addresses));
            if self.chance(80) {
                let value = self.code.load(Type::I32, from, 4);
                self.observe(value);
            }
            if self.chance(70) {
                self.code.store(to, self.hash, 4);
            }
        }
    }

    /// The same chain of operations on each element of some vectors, one element after another.
    pub(super) fn float_lanes(&mut self) {
        let (element, length) = (self.pick(&[Type::F32, Type::F16]), self.pick(&[2, 4]));
        let (ty, bits) = (element.vector(length), Type::int(element.bits()).vector(length));
        let vectors = [(); 2].map(|()| {
            let spread = self.spread();
            let loaded = self.load_input(bits, spread);
            // Without the top bit of its exponent, a float is finite and below 2.
            let small = self.code.apply_constant(Opcode::And, loaded, !(1 << (element.bits() - 2)));
            self.code.emit(Opcode::Bitcast, ty, &[small])
        });
        let opcodes = [Opcode::FAdd, Opcode::FSub, Opcode::FMul, Opcode::Fma, Opcode::FNeg];
        let chain: Vec<_> = (0..self.random.u8(1..4)).map(|_| (self.pick(&opcodes), self.random.u32(..8))).collect();
        let mut lanes = Vec::new();
        for lane in 0..length {
            let extract = |this: &mut Self, vector: usize, lane: u32| {
                let index = this.code.constant(Type::I32, (lane % length).into());
                this.code.emit(Opcode::ExtractElement, element, &[vectors[vector], index])
            };
            let mut value = extract(self, 0, lane);
            for &(opcode, choice) in &chain {
                let other = extract(self, 1, [lane, lane, lane, lane ^ 1, lane + 1, 0, 1, lane][choice as usize]);
                let operands = if choice == 7 && lane % 2 == 1 { [other, value, other] } else { [value, other, other] };
                let count = if opcode == Opcode::Fma { 3 } else { 2 - usize::from(opcode == Opcode::FNeg) };
                value = self.code.apply(opcode, &operands[..count]);
            }
            lanes.push(value);
        }
        let result = self.code.emit(Opcode::Compose, ty, &lanes);
        let result = self.code.emit(Opcode::Bitcast, bits, &[result]);
        self.observe(result);
    }
}
