//! A stack of spare containers for each type. All stacks are linked through one array.

use crate::erased::Erased;
use rustc_hash::FxBuildHasher;
use std::any::TypeId;
use std::hash::BuildHasher;

/// About twice the number of types that a compilation uses.
const SHELVES: usize = 512;
/// A type has one of so many shelves from its first, or else is not kept.
const PROBES: usize = 16;
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Shelf {
    id: TypeId,
    top: u32,
}

/// No container has this type.
const UNCLAIMED: TypeId = TypeId::of::<Shelf>();

struct Place {
    spare: Erased,
    free: unsafe fn(&Erased),
    bytes: u32,
    /// On its shelf, or among the vacant places.
    below: u32,
}

pub(crate) struct Shelves {
    shelves: Option<Box<[Shelf; SHELVES]>>,
    places: Vec<Place>,
    vacant: u32,
    bytes: usize,
}

impl Shelves {
    pub const EMPTY: Self = Self { shelves: None, places: Vec::new(), vacant: NONE, bytes: 0 };

    /// Of all spares together.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Gives up a spare of this type. The caller owns it.
    #[inline]
    pub fn pop(&mut self, id: TypeId) -> Option<&Erased> {
        let top = &mut find(self.shelves.as_mut()?, id)?.top;
        let place = self.places.get_mut(*top as usize)?;
        (*top, place.below, self.vacant) = (place.below, self.vacant, *top);
        self.bytes -= place.bytes as usize;
        Some(&place.spare)
    }

    /// Makes room for a spare.
    ///
    /// # Safety
    ///
    /// The caller fills it before any other use of the shelves, with a value of this type that `free` can drop.
    #[inline]
    pub unsafe fn push(&mut self, id: TypeId, bytes: u32, free: unsafe fn(&Erased)) -> Option<&mut Erased> {
        if self.vacant == NONE {
            self.grow(free);
        }
        let shelf = find(self.shelves.as_mut()?, id)?;
        let place = &mut self.places[self.vacant as usize];
        (shelf.top, place.below, self.vacant) = (self.vacant, shelf.top, place.below);
        (shelf.id, place.free, place.bytes) = (id, free, bytes);
        self.bytes += bytes as usize;
        Some(&mut place.spare)
    }

    #[cold]
    pub fn clear(&mut self) {
        *self = Self::EMPTY;
    }

    #[cold]
    fn grow(&mut self, free: unsafe fn(&Erased)) {
        self.shelves.get_or_insert_with(|| Box::new([Shelf { id: UNCLAIMED, top: NONE }; _]));
        self.vacant = self.places.len() as u32;
        self.places.push(Place { spare: Erased::VACANT, free, bytes: 0, below: NONE });
    }
}

/// The shelf that this type has, or that it may claim.
#[inline(always)]
fn find(shelves: &mut [Shelf; SHELVES], id: TypeId) -> Option<&mut Shelf> {
    let first = FxBuildHasher.hash_one(id) as usize % SHELVES;
    let index = if shelves[first].id == id { first } else { search(shelves, &id, first)? };
    Some(&mut shelves[index % SHELVES])
}

#[inline(never)]
fn search(shelves: &[Shelf; SHELVES], id: &TypeId, first: usize) -> Option<usize> {
    (first..first + PROBES).find(|index| [id, &UNCLAIMED].contains(&&shelves[index % SHELVES].id))
}

impl Drop for Shelves {
    fn drop(&mut self) {
        for shelf in self.shelves.iter().flat_map(|shelves| shelves.iter()) {
            let top = self.places.get(shelf.top as usize);
            for place in std::iter::successors(top, |place| self.places.get(place.below as usize)) {
                // SAFETY: a place on a shelf holds a value for its `free`, as `push` demands.
                unsafe { (place.free)(&place.spare) };
            }
        }
    }
}
