//! Fixes the registers of the operands that regalloc2 cannot describe.
//!
//! A tuple goes where its first value was last fixed, if it can, and else where its bundle is planned. Otherwise
//! windows are handed out in rotation, so that one is seldom taken again while its values live.

use std::cmp::Reverse;

use gpuc_buffers::Table;
use smallvec::{SmallVec, smallvec};

use crate::allocate::bundles;
use crate::allocate::hints::Hints;
use crate::allocate::live_ranges::LiveRanges;
use crate::allocate::view::{Step, View};
use crate::data::register_set::RegisterSet;
use crate::{Constraint, Register, Value};

/// For each operand of a step, its first register, unless regalloc2 chooses that.
pub(super) type Fixed = SmallVec<[Option<usize>; 8]>;

pub(super) struct WindowChooser<'a> {
    view: &'a View<'a>,
    ordinary: usize,
    last_fixed: Table<Value, Option<Register>>,
    hints: Hints,
    rotation: usize,
}

impl<'a> WindowChooser<'a> {
    /// Windows lie in the first `ordinary` registers, or in the special ones.
    pub fn new(view: &'a View<'a>, ranges: &LiveRanges, ordinary: usize) -> Self {
        let hints = Hints::within(view, ranges, bundles::coalesce(view, ranges, &[]), ordinary);
        Self { view, ordinary, last_fixed: Table::sized(view.function.value_count()), hints, rotation: 0 }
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
        let tied_to = |source: usize| tied_to(view, step, source);
        let mut order: SmallVec<[usize; 8]> = (offset..step.uses().end)
            .filter(|&it| needs_window(view, step, it) && !matches!(constraint(it), Constraint::Tied(_)))
            .collect();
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
        preference.or(self.hints.of(view.values(operand)[0]).filter(is_free)).or_else(|| {
            let first = (self.rotation..self.ordinary).chain(0..self.rotation).find(is_free)?;
            self.rotation = first + width;
            Some(first)
        })
    }
}

/// The definition that is tied to the use `source`.
fn tied_to(view: &View, step: &Step, source: usize) -> Option<usize> {
    let tie = Constraint::Tied(source.checked_sub(step.uses().start)? as u8);
    step.definitions().find(|&it| view.operands[it].constraint == tie)
}

/// Whether `operand` is fixed beforehand. A tied definition is fixed with its use.
pub(super) fn needs_window(view: &View, step: &Step, operand: usize) -> bool {
    let is_single = matches!(view.values(operand), [single] if !single.is_undefined());
    let is_free = matches!(
        view.operands[operand].constraint,
        Constraint::Any | Constraint::Preferred(_) | Constraint::Reusing(_)
    );
    !is_single || !is_free || tied_to(view, step, operand).is_some()
}
