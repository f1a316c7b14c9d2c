//! What is known about the registers and slots of one file at one point.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::facts::{Facts, Locations, Name};
use crate::Location;

/// The same knowledge by name and by location. A constant is a location too, which holds the names of its bits.
pub(super) struct State {
    facts: Facts,
    contents: FxHashMap<Location, Names>,
}

type Names = SmallVec<[Name; 2]>;

impl State {
    pub fn new(empty: Facts) -> Self {
        Self { facts: empty, contents: FxHashMap::default() }
    }

    pub fn facts(&self) -> &Facts {
        &self.facts
    }

    /// Goes to another point, at the cost of what differs there.
    pub fn replace(&mut self, facts: Facts) {
        self.facts.compare(&facts, |name, [old, new]| {
            for location in old.into_iter().flatten() {
                self.contents.entry(*location).or_default().retain(|other| *other != name);
            }
            new.into_iter().flatten().for_each(|location| self.contents.entry(*location).or_default().push(name));
        });
        self.facts = facts;
    }

    /// Any location will do for a name that this path has not defined.
    pub fn holds(&self, location: Location, name: Name) -> bool {
        self.facts.get(name).is_none_or(|locations| locations.contains(&location))
    }

    pub fn define(&mut self, location: Location, name: Name) {
        self.fill(location, smallvec![name]);
    }

    pub fn define_constant(&mut self, bits: u32, name: Name) {
        self.add(Location::Constant(bits), name);
    }

    pub fn copy(&mut self, to: Location, from: Location) {
        self.fill(to, self.names_in(from));
    }

    pub fn swap(&mut self, first: Location, second: Location) {
        let names = self.names_in(first);
        self.copy(first, second);
        self.fill(second, names);
    }

    pub fn forget(&mut self, location: Location) {
        for name in self.contents.remove(&location).unwrap_or_default() {
            let others = self.facts.get(name).map(|all| all.iter().copied().filter(|&it| it != location).collect());
            self.facts.set(name, others);
        }
    }

    fn names_in(&self, location: Location) -> Names {
        self.contents.get(&location).cloned().unwrap_or_default()
    }

    fn fill(&mut self, location: Location, names: Names) {
        self.forget(location);
        names.into_iter().for_each(|name| self.add(location, name));
    }

    fn add(&mut self, location: Location, name: Name) {
        let mut locations: Locations = self.facts.get(name).cloned().unwrap_or_default();
        if let Err(place) = locations.binary_search(&location) {
            locations.insert(place, location);
            self.facts.set(name, Some(locations));
            self.contents.entry(location).or_default().push(name);
        }
    }
}
