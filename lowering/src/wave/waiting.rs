//! What is known, on one path of the wave, of the lanes that are waiting for it.

use super::stops::Stop;
use smallvec::SmallVec;

/// The lanes that may be waiting at one stop, in a mask.
#[derive(Clone, Copy)]
pub(super) struct Group {
    pub stop: Stop,
    /// The mask already holds every lane that will reach the stop.
    pub complete: bool,
    /// The mask is complete and holds a lane.
    pub occupied: bool,
}

impl Group {
    pub fn partial(stop: Stop) -> Self {
        Self { stop, complete: false, occupied: false }
    }
}

#[derive(Clone, Default)]
pub(super) struct Waiting {
    /// The nearest comes last.
    groups: SmallVec<[Group; 4]>,
    /// Lanes may be waiting at any far stop up to this one.
    pub far_until: Option<Stop>,
}

impl Waiting {
    pub fn is_empty(&self) -> bool {
        self.groups.is_empty() && self.far_until.is_none()
    }

    pub fn nearest_group(&self) -> Option<Stop> {
        self.groups.last().map(|group| group.stop)
    }

    pub fn stops(&self) -> impl Iterator<Item = Stop> {
        self.groups.iter().map(|group| group.stop)
    }

    pub fn is_complete(&self, stop: Stop) -> bool {
        self.groups.iter().any(|group| group.stop == stop && group.complete)
    }

    /// Does nothing if the stop has a group already.
    pub fn add(&mut self, group: Group) {
        if let Err(index) = self.groups.binary_search_by(|known| group.stop.cmp(&known.stop)) {
            self.groups.insert(index, group);
        }
    }

    pub fn add_far(&mut self, stop: Stop) {
        self.far_until = self.far_until.max(Some(stop));
    }

    pub fn forget_completeness(&mut self) {
        self.groups.iter_mut().for_each(|group| *group = Group::partial(group.stop));
    }

    /// Moves past a stop, giving the group that waits there.
    pub fn pass(&mut self, stop: Stop) -> Option<Group> {
        self.far_until = self.far_until.filter(|&last| last > stop);
        if self.nearest_group() == Some(stop) { self.groups.pop() } else { None }
    }

    /// Keeps what holds on both paths.
    pub fn merge(&mut self, other: &Self) {
        self.far_until = self.far_until.max(other.far_until);
        for group in &mut self.groups {
            let twin = other.groups.iter().find(|twin| twin.stop == group.stop);
            group.complete &= twin.is_some_and(|twin| twin.complete);
            group.occupied &= twin.is_some_and(|twin| twin.occupied);
        }
        other.stops().for_each(|stop| self.add(Group::partial(stop)));
    }
}
