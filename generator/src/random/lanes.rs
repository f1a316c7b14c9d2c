//! Operations between lanes, whose results tell which threads are converged.

use super::Generator;
use super::values::Spread;
use gpuc_frontend::ir::{Intrinsic, Opcode, Type, Value};

/// DPP controls that every generation has: quad permutations, row shifts and rotations, and mirrors.
const DPP_CONTROLS: [u64; 8] = [0x1b, 0xb1, 0x101, 0x111, 0x114, 0x123, 0x140, 0x141];

impl Generator<'_> {
    pub(super) fn lane_operation(&mut self) {
        let spread = if self.chance(25) { Spread::Uniform } else { Spread::Divergent };
        let word = self.value(Type::I32, spread);
        let (result, spread) = match self.random.u8(..10) {
            0..3 => (self.ballot(spread), Spread::Uniform),
            3 | 4 => {
                let ty = self.pick(&[Type::I32, Type::I32, Type::I64]);
                let value = self.value(ty, spread);
                (self.code.intrinsic(Intrinsic::ReadFirstLane, ty, &[value]), Spread::Uniform)
            }
            5 => {
                let own = self.lane();
                let first = self.code.intrinsic(Intrinsic::ReadFirstLane, Type::I32, &[own]);
                (self.code.intrinsic(Intrinsic::ReadLane, Type::I32, &[word, first]), Spread::Uniform)
            }
            6 => {
                let operation = self.pick(&[Opcode::Add, Opcode::UMin, Opcode::SMax, Opcode::Xor, Opcode::Or]);
                let opcode = Opcode::Intrinsic(Intrinsic::WaveReduce);
                (self.code.emit_with(opcode, Type::I32, operation.to_immediate(), &[word]), Spread::Uniform)
            }
            7 => {
                // It stays in its half of the wave, as gfx1100 needs.
                let own = self.lane();
                let other = self.code.apply_constant(Opcode::Xor, own, self.random.u64(1..32));
                let address = self.code.apply_constant(Opcode::Shl, other, 2);
                (self.code.intrinsic(Intrinsic::DsBpermute, Type::I32, &[address, word]), Spread::Divergent)
            }
            8 => (self.dpp(word), Spread::Divergent),
            _ => {
                let mask = self.ballot(spread);
                let mask = self.code.resize(mask, Type::I64, Opcode::ZExt);
                (self.count_below(mask), Spread::Divergent)
            }
        };
        self.define(result, spread);
        self.observe(result);
    }

    fn ballot(&mut self, spread: Spread) -> Value {
        let vote = if self.chance(30) { self.code.constant(Type::I1, 1) } else { self.condition(spread) };
        self.code.intrinsic(Intrinsic::Ballot, Type::int(self.launch.wave_size), &[vote])
    }

    fn dpp(&mut self, word: Value) -> Value {
        let mut operands = vec![self.operand(Type::I32, Spread::Divergent), word];
        let settings = [self.pick(&DPP_CONTROLS), self.pick(&[15, 15, 5]), self.pick(&[15, 15, 6])];
        operands.extend(settings.map(|bits| self.code.constant(Type::I32, bits)));
        operands.push(self.code.constant(Type::I1, self.random.u64(..2)));
        self.code.intrinsic(Intrinsic::UpdateDpp, Type::I32, &operands)
    }

    fn lane(&mut self) -> Value {
        let all = self.code.constant(Type::I64, u64::MAX);
        self.count_below(all)
    }

    fn count_below(&mut self, mask: Value) -> Value {
        let high = self.code.apply_constant(Opcode::LShr, mask, 32);
        let [low, high] = [mask, high].map(|half| self.code.emit(Opcode::Trunc, Type::I32, &[half]));
        let zero = self.code.constant(Type::I32, 0);
        let in_low = self.code.intrinsic(Intrinsic::MbcntLo, Type::I32, &[low, zero]);
        self.code.intrinsic(Intrinsic::MbcntHi, Type::I32, &[high, in_low])
    }
}
