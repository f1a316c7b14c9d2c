//! Fixes the registers of the operands that regalloc2 cannot describe.
//!
//! A tuple goes where its first value was last fixed, if it can. Otherwise windows are handed out in
//! rotation, so that one is seldom taken again while its values live.

use std::cmp::Reverse;

use cranelift_entity::EntityRef;
use smallvec::{SmallVec, smallvec};

use super::Numbering;
use crate::Constraint;
use crate::allocate::register_set::RegisterSet;
use crate::allocate::view::{Step, View};

/// For each mention of a step, its first register, unless regalloc2 chooses that.
pub(super) type Fixed = SmallVec<[Option<usize>; 8]>;

pub(super) struct Windows<'a> {
    view: &'a View<'a>,
    ordinary: usize,
    last_fixed: Vec<Option<u8>>,
    rotation: usize,
}

impl<'a> Windows<'a> {
    pub fn new(view: &'a View<'a>, numbering: Numbering) -> Self {
        Self { view, ordinary: numbering.ordinary, last_fixed: vec![None; view.function.value_count()], rotation: 0 }
    }

    pub fn choose(&mut self, step: &Step) -> Fixed {
        let fixed = self.try_to_choose(step, false).or_else(|| self.try_to_choose(step, true));
        let fixed = fixed.expect("the operands of one instruction fit in the file");
        for (mention, first) in (step.definitions().start..).zip(&fixed).filter_map(|(it, first)| Some((it, (*first)?)))
        {
            for (register, value) in (first..).zip(self.view.values(mention)) {
                self.last_fixed[value.index()] = Some(register as u8);
            }
        }
        fixed
    }

    fn try_to_choose(&mut self, step: &Step, packs_tightly: bool) -> Option<Fixed> {
        let (view, offset) = (self.view, step.definitions().start);
        let constraint = |mention: usize| view.mentions[mention].constraint;
        let tied_to = |source: usize| {
            step.definitions().find(
                |&it| matches!(constraint(it), Constraint::Tied(at) if step.uses().start + usize::from(at) == source),
            )
        };
        let needs_window = |&mention: &usize| match constraint(mention) {
            Constraint::Tied(_) => false,
            Constraint::Pinned(_) | Constraint::Early => true,
            _ => tied_to(mention).is_some() || !matches!(view.values(mention), [single] if !single.is_undefined()),
        };
        let mut order: SmallVec<[usize; 8]> = (offset..step.uses().end).filter(needs_window).collect();
        order.sort_by_key(|&it| (!matches!(constraint(it), Constraint::Pinned(_)), Reverse(view.mentions[it].width())));
        let mut fixed: Fixed = smallvec![None; step.uses().end - offset];
        let (mut before, mut after) = (RegisterSet::default(), RegisterSet::default());
        for mention in order {
            let is_use = step.uses().contains(&mention);
            let is_needed_before = is_use || constraint(mention) == Constraint::Early;
            let is_needed_after = !is_use || tied_to(mention).is_some();
            let none = RegisterSet::default();
            let taken = if is_needed_before { before } else { none } | if is_needed_after { after } else { none };
            let first = self.window(mention, taken, packs_tightly)?;
            let window = RegisterSet::from(first..first + view.mentions[mention].width());
            before |= if is_needed_before { window } else { none };
            after |= if is_needed_after { window } else { none };
            [mention].into_iter().chain(tied_to(mention)).for_each(|it| fixed[it - offset] = Some(first));
        }
        Some(fixed)
    }

    fn window(&mut self, mention: usize, taken: RegisterSet, packs_tightly: bool) -> Option<usize> {
        let (view, width) = (self.view, self.view.mentions[mention].width());
        let alignment = view.description.alignment(width);
        let is_free = |&first: &usize| {
            first % alignment == 0
                && view.description.contains(self.ordinary, first, width)
                && !taken.overlaps(first..first + width)
        };
        let wish = match view.mentions[mention].constraint {
            Constraint::Pinned(register) => return Some(register.into()),
            _ if packs_tightly => return (0..self.ordinary).find(is_free),
            Constraint::Preferred(register) => Some(register),
            _ => None,
        };
        let wish = self.last_fixed[view.values(mention)[0].index()].or(wish).map(usize::from).filter(is_free);
        wish.or_else(|| {
            let first = (self.rotation..self.ordinary).chain(0..self.rotation).find(is_free)?;
            self.rotation = first + width;
            Some(first)
        })
    }
}
