//! The operations between the converged threads of a wave. Other threads' values are never seen.

use super::ErrorKind;
use super::arithmetic::{self, Mode, Operation};
use super::wave::Frame;
use super::word::{self, Word};
use crate::ir::{Aggregates, Intrinsic, Opcode, Value};

/// What a lane gets from a permutation.
enum Received {
    /// An operand, as a lane has it.
    Lane(Value, usize),
    Zero,
    Undefined,
}

struct Exchange<'a> {
    frame: &'a Frame<'a>,
    operands: &'a [Value],
    wave_size: usize,
}

pub fn run(
    aggregates: &Aggregates,
    frame: &mut Frame,
    instruction: Value,
    wave_size: usize,
    mode: Mode,
) -> Result<(), ErrorKind> {
    let function = frame.program.function;
    let (node, operands) = (&function[instruction], function.operands(instruction));
    let Opcode::Intrinsic(intrinsic) = node.opcode else { return Err(ErrorKind::Unsupported("this operation")) };
    let length = frame.program.slots[instruction].length;
    let exchange = Exchange { frame, operands, wave_size };
    exchange.check_uniform_operands(intrinsic)?;
    let mut results = Vec::with_capacity(length * wave_size);
    match intrinsic {
        Intrinsic::Ballot => results.resize(frame.group.count(), exchange.ballot().cut(node.ty.bits())),
        Intrinsic::WaveReduce => {
            let operation = Operation::binary(node.reduction(), node.ty, mode);
            results.resize(frame.group.count(), exchange.reduce(&operation)?);
        }
        Intrinsic::InverseBallot => {
            results.extend(frame.group.map(|lane| exchange.scalar(0, lane).rearrange(|mask| mask >> lane & 1)));
        }
        Intrinsic::MbcntLo => results.extend(frame.group.map(|lane| exchange.count_below(lane, 0))),
        Intrinsic::MbcntHi => results.extend(frame.group.map(|lane| exchange.count_below(lane, 32))),
        Intrinsic::Permlane16Swap => results.extend(frame.group.flat_map(|lane| exchange.swap(lane, 16))),
        Intrinsic::Permlane32Swap => results.extend(frame.group.flat_map(|lane| exchange.swap(lane, 32))),
        Intrinsic::Matrix => arithmetic::matrix(aggregates, frame, instruction, wave_size, mode, &mut results)?,
        _ => {
            for lane in frame.group {
                match exchange.received(intrinsic, lane)? {
                    Received::Lane(value, lane) => results.extend(frame.get(value, lane)),
                    Received::Zero => results.resize(results.len() + length, Word::new(0)),
                    Received::Undefined => word::push_undefined(aggregates, node.ty, &mut results),
                }
            }
        }
    }
    frame.group.zip(results.chunks(length)).for_each(|(lane, words)| frame.set(instruction, lane, words));
    Ok(())
}

impl Exchange<'_> {
    fn scalar(&self, operand: usize, lane: usize) -> Word {
        self.frame.scalar(self.operands[operand], lane)
    }

    /// The lowest bits of an operand.
    fn selector(&self, operand: usize, lane: usize, width: u32) -> Option<usize> {
        self.scalar(operand, lane).cut(width).known().map(|bits| bits as usize)
    }

    fn check_uniform_operands(&self, intrinsic: Intrinsic) -> Result<(), ErrorKind> {
        let uniform = match intrinsic {
            Intrinsic::InverseBallot => &self.operands[..1],
            Intrinsic::ReadLane => &self.operands[1..2],
            Intrinsic::WriteLane => &self.operands[..2],
            Intrinsic::Permlane16 | Intrinsic::Permlanex16 => &self.operands[2..4],
            _ => &[],
        };
        let agree = uniform.iter().all(|&operand| self.frame.agrees(operand));
        if agree { Ok(()) } else { Err(ErrorKind::Divergent("an operand that must be uniform")) }
    }

    fn swap(&self, lane: usize, distance: usize) -> [Word; 2] {
        let other = lane ^ distance;
        let is_there = self.frame.group.contains(other);
        let fetch = |operand| if is_there { self.scalar(operand, other) } else { Word::UNDEFINED.cut(32) };
        if lane & distance == 0 { [self.scalar(0, lane), fetch(0)] } else { [fetch(1), self.scalar(1, lane)] }
    }

    fn ballot(&self) -> Word {
        let vote = |mask: Word, lane| mask.combine(self.scalar(0, lane), |mask, bit| mask | bit << lane);
        self.frame.group.fold(Word::new(0), vote)
    }

    /// A reduction by subtraction starts from 0, which makes it the negated sum.
    fn reduce(&self, operation: &Operation) -> Result<Word, ErrorKind> {
        let mut words = self.frame.group.map(|lane| self.scalar(0, lane));
        let subtracts = matches!(operation.opcode, Opcode::Sub | Opcode::FSub);
        let start = if subtracts { Word::new(0) } else { words.next().expect("a group has a thread") };
        words.try_fold(start, |total, word| operation.apply(&[total, word]))
    }

    /// Adds to the second operand the set bits of the first that stand for lanes below this one.
    fn count_below(&self, lane: usize, first_lane: usize) -> Word {
        let mask = self.scalar(0, lane).cut(lane.saturating_sub(first_lane) as u32).known();
        let sum = mask.zip(self.scalar(1, lane).known()).map(|(mask, base)| u64::from(mask.count_ones()) + base);
        sum.map_or(Word::UNDEFINED, Word::new).cut(32)
    }

    fn received(&self, intrinsic: Intrinsic, lane: usize) -> Result<Received, ErrorKind> {
        let group = self.frame.group;
        let lane_bits = self.wave_size.ilog2();
        let constant = |operand: usize| self.scalar(operand, lane).bits as usize;
        let own = |operand: usize| Received::Lane(self.operands[operand], lane);
        let read = |operand: usize, from: Option<usize>, otherwise: Received| match from {
            Some(from) if group.contains(from) => Received::Lane(self.operands[operand], from),
            Some(_) => otherwise,
            None => Received::Undefined,
        };
        // Two operands say whether to fetch from an inactive lane, and else whether to take 0.
        let from_inactive = |first: usize| match (constant(first), constant(first + 1)) {
            (0, 0) => own(0),
            (0, _) => Received::Zero,
            _ => Received::Undefined,
        };
        let addressed = |lane| self.scalar(0, lane).rearrange(|address| address >> 2).cut(lane_bits).known();
        Ok(match intrinsic {
            Intrinsic::ReadFirstLane => Received::Lane(self.operands[0], group.first()),
            Intrinsic::ReadLane => read(0, self.selector(1, lane, lane_bits), Received::Undefined),
            Intrinsic::WriteLane => {
                self.selector(1, lane, lane_bits).map_or(Received::Undefined, |to| own(if to == lane { 0 } else { 2 }))
            }
            Intrinsic::DsBpermute => read(1, addressed(lane).map(|from| from as usize), Received::Zero),
            Intrinsic::DsPermute if group.map(addressed).any(|address| address.is_none()) => Received::Undefined,
            Intrinsic::DsPermute => {
                let sender = group.filter(|&sender| addressed(sender) == Some(lane as u64)).last();
                sender.map_or(Received::Zero, |sender| Received::Lane(self.operands[1], sender))
            }
            Intrinsic::DsSwizzle => read(0, Some(swizzled_lane(lane, constant(1))), Received::Zero),
            Intrinsic::MovDpp8 => read(0, Some(lane & !7 | constant(1) >> (3 * (lane & 7)) & 7), Received::Zero),
            Intrinsic::UpdateDpp if (constant(3) >> (lane / 16)) & (constant(4) >> (lane / 4 % 4)) & 1 == 0 => own(0),
            Intrinsic::UpdateDpp => {
                let from = dpp_lane(lane, constant(2), self.wave_size)?.unwrap_or(usize::MAX);
                read(1, Some(from), if constant(5) != 0 { Received::Zero } else { own(0) })
            }
            Intrinsic::Permlane16 | Intrinsic::Permlanex16 => {
                let row = (lane & !15) ^ if intrinsic == Intrinsic::Permlanex16 { 16 } else { 0 };
                let from =
                    self.selector(2 + lane / 8 % 2, lane, 32).map(|nibbles| row | nibbles >> (lane % 8 * 4) & 15);
                read(1, from, from_inactive(4))
            }
            Intrinsic::Permlane16Var | Intrinsic::Permlanex16Var => {
                let row = (lane & !15) ^ if intrinsic == Intrinsic::Permlanex16Var { 16 } else { 0 };
                read(1, self.selector(2, lane, 4).map(|column| row | column), from_inactive(3))
            }
            Intrinsic::Permlane64 => read(0, Some((lane ^ 32) % self.wave_size), Received::Undefined),
            _ => return Err(ErrorKind::Unsupported("this operation between lanes")),
        })
    }
}

/// The lane that `ds_swizzle_b32` reads, which is in the same half of the wave.
fn swizzled_lane(lane: usize, pattern: usize) -> usize {
    let (own, mask, middle, top) = (lane & 31, pattern & 31, pattern >> 5 & 31, pattern >> 10 & 31);
    let from = match pattern & 0xffff {
        0xe000.. => usize::from((own as u8).reverse_bits() >> 3) >> mask.count_ones() | own & mask,
        0xc000.. => own & mask | (own + if top & 1 != 0 { 32 - middle } else { middle }) & !mask,
        0x8000.. => own & !3 | pattern >> (2 * (own & 3)) & 3,
        _ => (own & mask | middle) ^ top,
    };
    lane & 32 | from & 31
}

/// The lane that a DPP control reads, if it is in range.
fn dpp_lane(lane: usize, control: usize, wave_size: usize) -> Result<Option<usize>, ErrorKind> {
    let (row, column, amount) = (lane & !15, lane & 15, control & 15);
    Ok(match control {
        0x000..=0x0ff => Some(lane & !3 | control >> (2 * (lane & 3)) & 3),
        0x101..=0x10f => (column + amount < 16).then_some(lane + amount),
        0x111..=0x11f => column.checked_sub(amount).map(|column| row + column),
        0x121..=0x12f => Some(row + (column + 16 - amount) % 16),
        0x130 => (lane + 1 < wave_size).then_some(lane + 1),
        0x134 => Some((lane + 1) % wave_size),
        0x138 => lane.checked_sub(1),
        0x13c => Some((lane + wave_size - 1) % wave_size),
        0x140 => Some(lane ^ 15),
        0x141 => Some(lane ^ 7),
        0x142 => row.checked_sub(1),
        0x143 => (lane >= 32).then_some(31),
        0x150..=0x15f => Some(row + amount),
        0x160..=0x16f => Some(lane ^ amount),
        _ => return Err(ErrorKind::Unsupported("this DPP control")),
    })
}
