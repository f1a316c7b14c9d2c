//! Containers that borrow their memory from the thread's context.

use crate::{Container, Context};
use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::{Deref, DerefMut};

/// A container that starts empty, but may have room already.
#[derive(PartialEq, Eq, Hash)]
pub struct Reused<C: Container>(C);

/// In place of a `Vec`.
pub type Buffer<T> = Reused<Vec<T>>;
/// A value for each handle, which is the default until it is set.
pub type Table<K, V> = Reused<SecondaryMap<K, V>>;
/// Its order depends on earlier work, so nothing that reaches an output may iterate over it.
pub type HashMap<K, V> = Reused<FxHashMap<K, V>>;
/// As [`HashMap`].
pub type HashSet<K> = Reused<FxHashSet<K>>;

impl<C: Container> Reused<C> {
    /// An empty container.
    #[inline]
    pub fn new() -> Self {
        Self(Context::take())
    }

    /// For a result that outlives the compilation. Its memory does not come back.
    pub fn into_inner(mut self) -> C {
        std::mem::take(&mut self.0)
    }
}

impl<T: 'static> Buffer<T> {
    /// As `Vec::with_capacity`.
    #[inline]
    pub fn with_capacity(capacity: usize) -> Self {
        let mut buffer = Self::new();
        buffer.reserve(capacity);
        buffer
    }

    /// As `vec![item; length]`.
    #[inline]
    pub fn filled(item: T, length: usize) -> Self
    where
        T: Clone,
    {
        let mut buffer = Self::new();
        buffer.resize(length, item);
        buffer
    }
}

impl<K: EntityRef + 'static, V: Clone + Default + 'static> Table<K, V> {
    /// With room for the first `length` handles.
    #[inline]
    pub fn sized(length: usize) -> Self {
        let mut table = Self::new();
        table.resize(length);
        table
    }
}

impl<C: Container> Default for Reused<C> {
    #[inline]
    fn default() -> Self {
        Self::new()
    }
}

impl<C: Container> Drop for Reused<C> {
    #[inline]
    fn drop(&mut self) {
        Context::give(std::mem::take(&mut self.0));
    }
}

impl<C: Container + Clone> Clone for Reused<C> {
    fn clone(&self) -> Self {
        let mut copy = Self::new();
        copy.0.clone_from(&self.0);
        copy
    }
}

impl<T: 'static> AsRef<[T]> for Buffer<T> {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<C: Container + std::fmt::Debug> std::fmt::Debug for Reused<C> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl<C: Container> Deref for Reused<C> {
    type Target = C;

    #[inline(always)]
    fn deref(&self) -> &C {
        &self.0
    }
}

impl<C: Container> DerefMut for Reused<C> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut C {
        &mut self.0
    }
}

impl<C: Container + Extend<T>, T> FromIterator<T> for Reused<C> {
    #[inline]
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut container = Self::new();
        container.0.extend(items);
        container
    }
}

impl<'a, T: 'static> IntoIterator for &'a Buffer<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl<'a, T: 'static> IntoIterator for &'a mut Buffer<T> {
    type Item = &'a mut T;
    type IntoIter = std::slice::IterMut<'a, T>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.0.iter_mut()
    }
}

impl<T: Copy + 'static> IntoIterator for Buffer<T> {
    type Item = T;
    type IntoIter = IntoIter<T>;

    #[inline]
    fn into_iter(self) -> IntoIter<T> {
        IntoIter { left: 0..self.len(), items: self }
    }
}

/// The items of a [`Buffer`], which goes back to the context afterwards.
#[derive(Clone)]
pub struct IntoIter<T: 'static> {
    items: Buffer<T>,
    left: std::ops::Range<usize>,
}

impl<T: Copy + 'static> Iterator for IntoIter<T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        self.left.next().map(|index| self.items[index])
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.left.size_hint()
    }
}

impl<T: Copy + 'static> DoubleEndedIterator for IntoIter<T> {
    #[inline]
    fn next_back(&mut self) -> Option<T> {
        self.left.next_back().map(|index| self.items[index])
    }
}

impl<T: Copy + 'static> ExactSizeIterator for IntoIter<T> {}
