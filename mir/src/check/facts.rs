//! A map from names to locations whose copies share what they have in common, so that a block costs what it changes.

use std::rc::Rc;

use smallvec::SmallVec;

use crate::Location;

/// A value, or a constant that an edge passes. Names are numbered in the order in which their lives end.
pub(super) type Name = u32;

/// In order.
pub(super) type Locations = SmallVec<[Location; 2]>;

/// For each name that is defined, the locations that hold it. It is a trie of a fixed height.
#[derive(Clone)]
pub(super) struct Facts {
    root: Link,
    /// The bits of a name.
    bits: u32,
}

type Link = Option<Rc<Node>>;

#[derive(Clone)]
enum Node {
    Inner([Link; FAN]),
    Leaf(Locations),
}

/// The children of an inner node.
const FAN: usize = 8;
const LEVEL_BITS: u32 = FAN.ilog2();

impl Facts {
    pub fn for_names(count: usize) -> Self {
        Self { root: None, bits: (count + 1).next_power_of_two().ilog2().next_multiple_of(LEVEL_BITS) }
    }

    pub fn get(&self, name: Name) -> Option<&Locations> {
        leaf(self.path(name).try_fold(&self.root, |link, index| Some(&children(link)?[index]))?)
    }

    pub fn set(&mut self, name: Name, locations: Option<Locations>) {
        let link = self.path(name).fold(&mut self.root, |link, index| &mut children_mut(link)[index]);
        *link = locations.map(|locations| Rc::new(Node::Leaf(locations)));
    }

    /// Forgets all lower names.
    pub fn drop_before(&mut self, name: Name) {
        self.path(name).fold(&mut self.root, |link, index| {
            let children = children_mut(link);
            children[..index].fill(None);
            &mut children[index]
        });
    }

    /// Calls `visit` with each name that has other locations here and in `other`, and with those.
    pub fn compare(&self, other: &Self, mut visit: impl FnMut(Name, [Option<&Locations>; 2])) {
        compare([&self.root, &other.root], 0, &mut visit);
    }

    /// Keeps what also holds on a path with the facts `other`. Tells whether that changes anything.
    pub fn meet(&mut self, other: &Self) -> bool {
        let mut changes = Vec::new();
        self.compare(other, |name, [own, others]| {
            let Some(others) = others else { return };
            let common = own.unwrap_or(others).iter().copied().filter(|it| others.contains(it)).collect();
            changes.extend((own != Some(&common)).then_some((name, common)));
        });
        let changed = !changes.is_empty();
        changes.into_iter().for_each(|(name, locations)| self.set(name, Some(locations)));
        changed
    }

    /// Which child leads to `name` at each level, from the root.
    fn path(&self, name: Name) -> impl Iterator<Item = usize> + use<> {
        (0..self.bits / LEVEL_BITS).rev().map(move |level| (name >> (level * LEVEL_BITS)) as usize % FAN)
    }
}

fn leaf(link: &Link) -> Option<&Locations> {
    if let Node::Leaf(locations) = link.as_deref()? { Some(locations) } else { None }
}

fn children(link: &Link) -> Option<&[Link; FAN]> {
    if let Node::Inner(children) = link.as_deref()? { Some(children) } else { None }
}

fn children_mut(link: &mut Link) -> &mut [Link; FAN] {
    match Rc::make_mut(link.get_or_insert_with(|| Rc::new(Node::Inner(Default::default())))) {
        Node::Inner(children) => children,
        Node::Leaf(_) => unreachable!("all leaves are at one depth"),
    }
}

fn compare(links: [&Link; 2], prefix: Name, visit: &mut impl FnMut(Name, [Option<&Locations>; 2])) {
    if links[0].as_ref().map(Rc::as_ptr) == links[1].as_ref().map(Rc::as_ptr) {
        return;
    }
    let (leaves, inner) = (links.map(leaf), links.map(children));
    if leaves[0] != leaves[1] {
        visit(prefix, leaves);
    } else if inner.iter().any(Option::is_some) {
        for index in 0..FAN {
            compare(
                inner.map(|links| links.map_or(&None, |links| &links[index])),
                prefix << LEVEL_BITS | index as Name,
                visit,
            );
        }
    }
}
