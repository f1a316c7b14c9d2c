//! The quick way to place an instruction's operands, and the choice of a register for a single value.

use super::Assigner;
use crate::allocate::view::{Step, Time};
use crate::data::register_set::RegisterSet;
use crate::{Constraint, Register, Value};

impl Assigner<'_> {
    /// The usual case: every use is in place, and every definition finds free registers.
    pub(super) fn place_without_moves(&mut self, step: &Step) -> bool {
        let view = self.view;
        let (mut blocked, mut padding) = (self.taken, RegisterSet::default());
        for operand in &view.operands[step.uses()] {
            let values = &view.parts[operand.parts()];
            let Some(first) = self.current_place(values, operand.constraint) else { return false };
            if view.description.is_upper(first) && !operand.may_be_upper {
                return false;
            }
            self.registers[operand.number as usize] = first as Register;
            for ((register, value), &dies) in (first..).zip(values).zip(&self.ranges.dies[operand.parts()]) {
                if dies {
                    blocked.remove(register);
                } else if value.is_undefined() {
                    padding.insert(register);
                }
            }
        }
        for operand in step.definitions() {
            let width = view.operands[operand].width();
            let first = match view.operands[operand].constraint {
                Constraint::Tied(source) => Some(self.assigned(step.uses().start + usize::from(source))),
                Constraint::Pinned(register) => Some(register.into()).filter(|&first| self.is_window(first, width)),
                Constraint::Early => self.free_window(operand, blocked | self.taken | padding),
                _ => self.free_window(operand, blocked),
            };
            let Some(first) =
                first.filter(|&first| !blocked.overlaps(first..first + width) && self.reaches(operand, first))
            else {
                return false;
            };
            (first..first + width).for_each(|register| blocked.insert(register));
            self.set_assigned(operand, first);
        }
        self.touched |= padding;
        true
    }

    /// The first register of a use whose values lie as it needs them.
    #[inline]
    fn current_place(&self, values: &[Value], constraint: Constraint) -> Option<usize> {
        let first = self.register_of(values[0])?;
        let is_there =
            |(register, &value): (usize, &Value)| value.is_undefined() || self.register_of(value) == Some(register);
        let is_in_place =
            values.len() == 1 || (self.is_window(first, values.len()) && (first..).zip(values).all(is_there));
        (is_in_place && !matches!(constraint, Constraint::Pinned(pin) if usize::from(pin) != first)).then_some(first)
    }

    /// Registers outside `blocked` for a definition, unless moving others would serve it better.
    #[inline]
    fn free_window(&self, operand: usize, blocked: RegisterSet) -> Option<usize> {
        let values = self.view.values(operand);
        let hint =
            self.hints.of(values[0]).filter(|&hint| self.is_window(hint, values.len()) && self.reaches(operand, hint));
        if let Some(hint) = hint.filter(|&hint| !blocked.overlaps(hint..hint + values.len())) {
            return Some(hint);
        }
        let is_single = self.hints.bundles.of_value(values[0]).is_none();
        if is_single { self.best_register(values[0], self.ordinary - blocked) } else { None }
    }

    /// A free register outside `avoided` for `value`: its hint if possible.
    pub(super) fn free_register(&self, value: Value, avoided: RegisterSet) -> Option<usize> {
        let hint = self.hints.of(value).filter(|&hint| self.is_vacant(hint, 1) && !avoided.contains(hint));
        hint.or_else(|| self.best_register(value, self.ordinary - self.taken - avoided))
    }

    /// One of `candidates` that the plan leaves free for `value`, else the one free for longest.
    #[inline]
    fn best_register(&self, value: Value, candidates: RegisterSet) -> Option<usize> {
        let (span, matrix) = (self.span_ahead(value), &self.hints.matrix);
        let probe = matrix.probe(span);
        let is_free = |&register: &usize| probe(register) && matrix.is_free(register, span);
        // A register that was read a moment ago would tie this instruction to that one, so that they could not be
        // interleaved or issued together. It is avoided, though not at the cost of a new register. Tuned on gfx1100's
        // dual issue.
        const MOMENT: Time = 6;
        let is_rested =
            |&register: &usize| self.taken.contains(register) || self.file[register].since + MOMENT <= self.time;
        let rested = (candidates & self.touched).iter().find(|register| is_free(register) && is_rested(register));
        let free = rested.or_else(|| candidates.iter().find(is_free));
        free.or_else(|| candidates.iter().max_by_key(|&register| matrix.free_until(register, span)))
    }
}
