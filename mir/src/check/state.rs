//! What is known about the registers and slots of one file.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use crate::{Argument, Location, Value};

/// The values that are defined on entry to a block, in order, each with the locations that hold it.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Facts(Vec<(Value, Locations)>);

/// In order.
type Locations = SmallVec<[Location; 2]>;

impl Facts {
    /// What holds whether a block is entered with these facts or with `other`.
    pub fn meet(&self, other: &Self) -> Self {
        let mut all = [self.0.as_slice(), &other.0].concat();
        all.sort_by_key(|&(value, _)| value);
        all.dedup_by(|(value, locations), (kept_value, kept)| {
            if value == kept_value {
                kept.retain(|location| locations.contains(location));
            }
            value == kept_value
        });
        Self(all)
    }
}

/// The same knowledge within a block, by location.
#[derive(Clone, Default)]
pub(super) struct State {
    contents: FxHashMap<Location, SmallVec<[Argument; 2]>>,
    defined: FxHashSet<Value>,
}

impl State {
    pub fn new(facts: &Facts) -> Self {
        let mut state = Self::default();
        for (value, locations) in &facts.0 {
            state.defined.insert(*value);
            locations.iter().for_each(|&it| state.contents.entry(it).or_default().push(Argument::Value(*value)));
        }
        state
    }

    pub fn holds(&self, location: Location, value: Value, constant: Option<u32>) -> bool {
        let is_it = |&name: &Argument| name == Argument::Value(value) || Some(name) == constant.map(Argument::Constant);
        !self.defined.contains(&value) || self.contents.get(&location).is_some_and(|names| names.iter().any(is_it))
    }

    pub fn define(&mut self, location: Location, value: Value, constant: Option<u32>) {
        self.defined.insert(value);
        self.contents.insert(location, smallvec![constant.map_or(Argument::Value(value), Argument::Constant)]);
    }

    pub fn copy(&mut self, to: Location, from: Location) {
        let names = match from {
            Location::Constant(bits) => smallvec![Argument::Constant(bits)],
            _ => self.contents.get(&from).cloned().unwrap_or_default(),
        };
        self.contents.insert(to, names);
    }

    pub fn swap(&mut self, first: Location, second: Location) {
        let mut take = |location| self.contents.remove(&location).unwrap_or_default();
        let swapped = [(first, take(second)), (second, take(first))];
        self.contents.extend(swapped);
    }

    pub fn forget(&mut self, location: Location) {
        self.contents.remove(&location);
    }

    /// The facts beyond an edge with `arguments`, about its parameters and the values that still matter.
    pub fn into_facts(
        self,
        arguments: &[(Value, Argument)],
        matters: impl Fn(Value) -> bool,
        constant: impl Fn(Value) -> Option<u32>,
    ) -> Facts {
        let mut places: FxHashMap<Argument, Locations> = FxHashMap::default();
        for (&location, names) in &self.contents {
            names.iter().for_each(|&name| places.entry(name).or_default().push(location));
        }
        let locations = |name: Argument| {
            let alias = name.value().and_then(&constant).map(Argument::Constant);
            let mut all: Locations =
                [name].iter().chain(&alias).filter_map(|it| places.get(it)).flatten().copied().collect();
            all.sort_unstable();
            all.dedup();
            all
        };
        let kept = self.defined.iter().filter(|&&value| matters(value)).map(|&value| (value, Argument::Value(value)));
        let passed = arguments.iter().filter(|(_, it)| it.value().is_none_or(|value| self.defined.contains(&value)));
        let mut facts: Vec<_> = kept.chain(passed.copied()).map(|(value, name)| (value, locations(name))).collect();
        facts.sort_unstable_by_key(|&(value, _)| value);
        Facts(facts)
    }
}
