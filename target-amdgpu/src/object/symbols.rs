//! The names that an object defines or needs.

use gpuc_frontend::Position;
use gpuc_frontend::ir::Linkage;

/// Who can see a symbol, from the fewest to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    Object,
    Link,
    Host,
}

#[derive(Clone, Copy)]
pub(super) struct Exposure {
    pub reach: Reach,
    pub is_weak: bool,
}

impl Exposure {
    pub fn new(is_exported: bool, linkage: &Linkage) -> Self {
        let reach = match (is_exported, linkage.hidden) {
            (false, _) => Reach::Object,
            (true, true) => Reach::Link,
            (true, false) => Reach::Host,
        };
        Self { reach, is_weak: is_exported && linkage.weak }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Symbol<'a> {
    pub name: &'a str,
    pub position: Position,
    /// The index of its section, or none if another object defines it.
    pub section: Option<usize>,
    pub offset: u64,
    pub size: u64,
    pub is_code: bool,
    pub exposure: Exposure,
}
