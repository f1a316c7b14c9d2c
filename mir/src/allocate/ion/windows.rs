//! Fixes the registers of the operands that regalloc2 cannot describe.
//!
//! A tuple goes where its first value was last fixed, if it can. Otherwise windows are handed out in
//! rotation, so that one is seldom taken again while its values live.

use std::cmp::Reverse;

use gpuc_buffers::Table;
use smallvec::{SmallVec, smallvec};

use super::Numbering;
use crate::allocate::view::{Step, View};
use crate::data::register_set::RegisterSet;
use crate::{Constraint, Register};

/// For each operand of a step, its first register, unless regalloc2 chooses that.
pub(super) type Fixed = SmallVec<[Option<usize>; 8]>;

pub(super) struct Windows<'a> {
    view: &'a View<'a>,
    ordinary: usize,
    last_fixed: Table<crate::Value, Option<Register>>,
    rotation: usize,
}

impl<'a> Windows<'a> {
    pub fn new(view: &'a View<'a>, numbering: Numbering) -> Self {
        Self { view, ordinary: numbering.ordinary, last_fixed: Table::sized(view.function.value_count()), rotation: 0 }
    }

    pub fn choose(&mut self, step: &Step) -> Fixed {
        let fixed = self.try_to_choose(step, false).or_else(|| self.try_to_choose(step, true));
        let fixed = fixed.expect("the operands of one instruction fit in the file");
        for (operand, first) in (step.definitions().start..).zip(&fixed).filter_map(|(it, first)| Some((it, (*first)?)))
        {
            for (register, &value) in (first..).zip(self.view.values(operand)) {
                self.last_fixed[value] = Some(register as Register);
            }
        }
        fixed
    }

    fn try_to_choose(&mut self, step: &Step, packs_tightly: bool) -> Option<Fixed> {
        let (view, offset) = (self.view, step.definitions().start);
        let constraint = |operand: usize| view.operands[operand].constraint;
        let tied_to = |source: usize| {
            step.definitions().find(
                |&it| matches!(constraint(it), Constraint::Tied(at) if step.uses().start + usize::from(at) == source),
            )
        };
        let needs_window = |&operand: &usize| match constraint(operand) {
            Constraint::Tied(_) => false,
            Constraint::Pinned(_) | Constraint::Early => true,
            _ => tied_to(operand).is_some() || !matches!(view.values(operand), [single] if !single.is_undefined()),
        };
        let mut order: SmallVec<[usize; 8]> = (offset..step.uses().end).filter(needs_window).collect();
        order.sort_by_key(|&it| (!matches!(constraint(it), Constraint::Pinned(_)), Reverse(view.operands[it].width())));
        let mut fixed: Fixed = smallvec![None; step.uses().end - offset];
        let (mut before, mut after) = (RegisterSet::default(), RegisterSet::default());
        for operand in order {
            let is_use = step.uses().contains(&operand);
            let is_needed_before = is_use || constraint(operand) == Constraint::Early;
            let is_needed_after = !is_use || tied_to(operand).is_some();
            let none = RegisterSet::default();
            let taken = if is_needed_before { before } else { none } | if is_needed_after { after } else { none };
            let first = self.window(operand, taken | view.clobbered(step), packs_tightly)?;
            let window = RegisterSet::from(first..first + view.operands[operand].width());
            before |= if is_needed_before { window } else { none };
            after |= if is_needed_after { window } else { none };
            [operand].into_iter().chain(tied_to(operand)).for_each(|it| fixed[it - offset] = Some(first));
        }
        Some(fixed)
    }

    fn window(&mut self, operand: usize, taken: RegisterSet, packs_tightly: bool) -> Option<usize> {
        let (view, width) = (self.view, self.view.operands[operand].width());
        let alignment = view.description.alignment(width);
        let is_free = |&first: &usize| {
            first % alignment == 0
                && view.description.contains(self.ordinary, first, width)
                && !taken.overlaps(first..first + width)
        };
        let preference = match view.operands[operand].constraint {
            Constraint::Pinned(register) => return Some(register.into()),
            _ if packs_tightly => return (0..self.ordinary).find(is_free),
            Constraint::Preferred(register) => Some(register.into()),
            _ => None,
        };
        let preference = self.last_fixed[view.values(operand)[0]].or(preference).map(usize::from).filter(is_free);
        preference.or_else(|| {
            let first = (self.rotation..self.ordinary).chain(0..self.rotation).find(is_free)?;
            self.rotation = first + width;
            Some(first)
        })
    }
}
