//! Operations between the lanes of a wave.

use super::Selector;
use super::conditions::{AND, IdleBits};
use crate::emitter::{Word, operation};
use crate::machine::pseudo;
use crate::machine::registers::{EXEC, M0};
use gpuc_frontend::ir::{Intrinsic, Value};
use gpuc_isa_amdgpu::Opcode::*;
use gpuc_isa_amdgpu::{DppControl, Features, Modifiers, Opcode as Machine};
use gpuc_mir::{self as mir, Class, Constraint, Operand, Operation, Properties};

impl Selector<'_> {
    pub(super) fn select_lane_operation(&mut self, value: Value, intrinsic: Intrinsic) -> Option<Word> {
        Some(match intrinsic {
            Intrinsic::Ballot => self.ballot(self.operand(value, 0)),
            Intrinsic::ReadFirstLane | Intrinsic::ReadLane => match self.word(self.operand(value, 0)) {
                source if !source.is_vector() => source,
                source if intrinsic == Intrinsic::ReadFirstLane => self.out.read_first_lane(source),
                source => {
                    let inputs = [source, self.lane_number(self.operand(value, 1))];
                    self.out.emit_alu(VReadlaneB32, Modifiers::NONE, Class::Scalar, Properties::UNIFORM_RESULT, &inputs)
                        [0]
                }
            },
            Intrinsic::WriteLane => self.write_lane(value),
            Intrinsic::DsPermute => self.permute(DsPermuteB32, Modifiers::NONE, self.function.operands(value)),
            Intrinsic::DsBpermute => self.permute(DsBpermuteB32, Modifiers::NONE, self.function.operands(value)),
            Intrinsic::DsSwizzle => {
                let pattern = Modifiers::NONE.with_offset(i32::from(self.immediate(value, 1) as u16));
                self.permute(DsSwizzleB32, pattern, &[self.operand(value, 0)])
            }
            Intrinsic::UpdateDpp => self.update_dpp(value)?,
            Intrinsic::MovDpp8 if self.target.has(Features::DPP8) => {
                let modifiers = Modifiers::NONE.with_dpp8_lanes(self.immediate(value, 1) as u32 & 0xff_ffff);
                self.move_across_lanes(pseudo::MOV_DPP8, modifiers, self.operand(value, 0), None)
            }
            Intrinsic::Permlane16 | Intrinsic::Permlanex16 if self.out.has(VPermlane16B32) => {
                let [old, source, low_lanes, high_lanes] = self.words(self.operands(value));
                let instruction = if intrinsic == Intrinsic::Permlane16 { VPermlane16B32 } else { VPermlanex16B32 };
                let controls =
                    Modifiers::NONE.with_op_sel((self.immediate(value, 4) | self.immediate(value, 5) << 1) as u8);
                self.out.emit_with(instruction, controls, &[source, low_lanes, high_lanes, old])[0]
            }
            Intrinsic::Permlane16Var | Intrinsic::Permlanex16Var if self.out.has(VPermlane16VarB32) => {
                let [old, source, lanes] = self.words(self.operands(value));
                let instruction =
                    if intrinsic == Intrinsic::Permlane16Var { VPermlane16VarB32 } else { VPermlanex16VarB32 };
                let controls =
                    Modifiers::NONE.with_op_sel((self.immediate(value, 3) | self.immediate(value, 4) << 1) as u8);
                let inputs = [source, lanes, old].map(|word| self.out.vector_word(word, 1));
                self.out.emit_with(instruction, controls, &inputs)[0]
            }
            Intrinsic::Permlane64 if self.out.has(VPermlane64B32) => {
                let source = self.word(self.operand(value, 0));
                self.out.emit(VPermlane64B32, &[source])
            }
            _ => return None,
        })
    }

    /// Each register is both read and written, so the second operand is a copy.
    pub(super) fn select_lane_swap(&mut self, value: Value, swap: Intrinsic) -> Option<()> {
        let instruction = if swap == Intrinsic::Permlane16Swap { VPermlane16SwapB32 } else { VPermlane32SwapB32 };
        self.out.has(instruction).then_some(())?;
        let [first, second] = self.words(self.operands(value));
        let uses = [self.out.emit(VMovB32, &[second]), first].map(|word| self.out.vector_operand(word, 1));
        let [(low, first), (high, second)] = [(); 2].map(|()| self.out.new_word(Class::Vector, 1));
        let swap = operation(instruction, Modifiers::NONE, Properties::WRITES_INACTIVE_LANES);
        self.out.push(swap, &[low.with(Constraint::Tied(1)), high.with(Constraint::Tied(0))], &uses);
        self.define(value, &[first.low, second.low]);
        Some(())
    }

    fn ballot(&mut self, condition: Value) -> Word {
        let mask = self.mask(condition);
        if !self.has_only_active_bits(condition) {
            let inputs = [mask, EXEC.into()];
            return self.out.emit_alu(
                self.out.for_wave(AND),
                Modifiers::NONE,
                Class::Scalar,
                Properties::UNIFORM_RESULT,
                &inputs,
            )[0];
        }
        let (definition, word) = self.out.new_word(Class::Scalar, self.out.mask_dwords());
        let mask = self.out.as_operand(mask, self.out.mask_dwords());
        self.out.push(
            Operation::new(mir::Opcode::COPY, Properties::UNIFORM_RESULT),
            &[definition.with(Constraint::Tied(0))],
            &[mask],
        );
        word
    }

    pub(super) fn select_inverse_ballot(&mut self, value: Value) {
        let bits = self.word(self.operand(value, 0));
        let mask = self.out.scalar_word(bits, self.out.mask_dwords());
        self.define_condition(value, mask, IdleBits::Unknown);
    }

    fn lane_number(&mut self, lane: Value) -> Word {
        let word = self.word(lane);
        word.as_constant().map_or(word, |lane| (lane as u32 % self.target.wave.lanes()).into())
    }

    fn write_lane(&mut self, value: Value) -> Word {
        let [written, _, old] = self.words(self.operands(value));
        let mut lane = self.lane_number(self.operand(value, 1));
        // M0 as the lane number takes no place on the constant bus.
        if lane.as_constant().is_none() && self.target.processor.constant_bus_limit == 1 {
            self.out.write_m0(lane);
            lane = M0.into();
        }
        let written = self.out.scalar_word(written, 1);
        self.out.emit_alu(
            VWritelaneB32,
            Modifiers::NONE,
            Class::Scalar,
            Properties::WRITES_INACTIVE_LANES,
            &[written, lane, old],
        )[0]
    }

    fn permute(&mut self, instruction: Machine, modifiers: Modifiers, operands: &[Value]) -> Word {
        let uses: smallvec::SmallVec<[Operand; 2]> =
            operands.iter().map(|&operand| self.in_vector_register(operand)).collect();
        let (definition, word) = self.out.new_word(Class::Vector, 1);
        self.out.push(operation(instruction, modifiers, Properties::LOAD), &[definition], &uses);
        word
    }

    fn in_vector_register(&mut self, value: Value) -> Operand {
        let word = self.word(value);
        self.out.vector_operand(word, 1)
    }

    fn update_dpp(&mut self, value: Value) -> Option<Word> {
        let [old, source] = self.operands(value);
        let [control, rows, banks, bounded] = [2, 3, 4, 5].map(|index| self.immediate(value, index));
        let control = u16::try_from(control).ok()?;
        DppControl::from_bits(control).filter(|control| control.exists_on(self.target.processor))?;
        let modifiers = Modifiers::NONE.with_dpp_control(control).with_bound_control(bounded != 0);
        let modifiers = modifiers.with_row_mask(rows as u8 & 15).with_bank_mask(banks as u8 & 15);
        let writes_every_lane = rows & banks & 15 == 15 && bounded != 0;
        Some(self.move_across_lanes(pseudo::MOV_DPP, modifiers, source, (!writes_every_lane).then_some(old)))
    }

    fn move_across_lanes(
        &mut self,
        opcode: mir::Opcode,
        modifiers: Modifiers,
        source: Value,
        old: Option<Value>,
    ) -> Word {
        let old = old.filter(|&old| self.word(old) != Word::UNDEFINED);
        let uses: smallvec::SmallVec<[Operand; 2]> =
            [source].into_iter().chain(old).map(|value| self.in_vector_register(value)).collect();
        let (definition, word) = self.out.new_word(Class::Vector, 1);
        let definition = if old.is_some() { definition.with(Constraint::Tied(1)) } else { definition };
        self.out.push(
            Operation { modifiers: modifiers.bits(), ..Operation::new(opcode, Properties::empty()) },
            &[definition],
            &uses,
        );
        word
    }
}
