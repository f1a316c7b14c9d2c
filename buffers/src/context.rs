//! The containers that a thread is not using, by type.
//!
//! A small kernel takes some 600 containers of many types. Code of its own for each type would be out of the instruction
//! cache nearly every time, which costs a tenth of the compilation. So containers are kept with their types erased.

use crate::erased::Erased;
use cranelift_entity::packed_option::ReservedValue;
use cranelift_entity::{EntityRef, ListPool, PrimaryMap, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};
use std::any::TypeId;
use std::cell::RefCell;

/// What a thread keeps at most, so that one huge kernel does not hold memory for good.
const MOST_BYTES: usize = 8 << 20;

/// Something of at most 80 bytes that can be emptied and keep its memory.
pub trait Container: Default + 'static {
    /// One that has more bytes is freed.
    const MOST_BYTES: usize = 1 << 20;

    /// Empties it, and gives about how many bytes it holds on to.
    fn empty(&mut self) -> usize;
}

/// A thread's spare containers.
#[derive(Default)]
pub struct Context {
    /// Only `give` adds to a shelf, and only containers of the type that is its key.
    shelves: FxHashMap<TypeId, Shelf>,
    bytes: usize,
}

struct Shelf {
    /// Each with its bytes.
    spares: Vec<(Erased, usize)>,
    free: unsafe fn(Erased),
}

impl Drop for Shelf {
    fn drop(&mut self) {
        // SAFETY: `free` is for the type of the shelf.
        self.spares.drain(..).for_each(|(spare, _)| unsafe { (self.free)(spare) });
    }
}

thread_local! {
    static CONTEXT: RefCell<Context> = RefCell::default();
}

impl Context {
    /// Frees all that this thread has kept.
    pub fn release() {
        drop(CONTEXT.take());
    }

    #[inline]
    pub(crate) fn take<C: Container>() -> C {
        // SAFETY: the shelf of a type holds only that type.
        Self::pop(TypeId::of::<C>()).map_or_else(C::default, |spare| unsafe { spare.into_inner() })
    }

    #[inline]
    pub(crate) fn give<C: Container>(mut container: C) {
        // Its items may be containers too, which come back first.
        let bytes = container.empty();
        if (1..=C::MOST_BYTES).contains(&bytes) {
            Self::push(TypeId::of::<C>(), Erased::new(container), bytes, Erased::free::<C>);
        }
    }

    #[inline(never)]
    fn pop(kind: TypeId) -> Option<Erased> {
        let spare = CONTEXT.try_with(|context| {
            let Self { shelves, bytes } = &mut *context.borrow_mut();
            let (spare, own) = shelves.get_mut(&kind)?.spares.pop()?;
            *bytes -= own;
            Some(spare)
        });
        spare.ok().flatten()
    }

    #[inline(never)]
    fn push(kind: TypeId, spare: Erased, own: usize, free: unsafe fn(Erased)) {
        // A thread that is ending has no context any more.
        if CONTEXT.try_with(|_| ()).is_err() {
            return drop(Shelf { spares: vec![(spare, own)], free });
        }
        CONTEXT.with_borrow_mut(|Self { shelves, bytes }| {
            if *bytes + own > MOST_BYTES {
                // What is kept has grown to the sizes of past work, so start anew.
                shelves.clear();
                *bytes = 0;
            }
            shelves.entry(kind).or_insert_with(|| Shelf { spares: Vec::new(), free }).spares.push((spare, own));
            *bytes += own;
        });
    }
}

impl<T: 'static> Container for Vec<T> {
    fn empty(&mut self) -> usize {
        self.clear();
        self.capacity().saturating_mul(size_of::<T>())
    }
}

impl<T: Ord + 'static> Container for std::collections::BinaryHeap<T> {
    fn empty(&mut self) -> usize {
        self.clear();
        self.capacity().saturating_mul(size_of::<T>())
    }
}

impl<T: 'static> Container for std::collections::VecDeque<T> {
    fn empty(&mut self) -> usize {
        self.clear();
        self.capacity().saturating_mul(size_of::<T>())
    }
}

impl Container for String {
    fn empty(&mut self) -> usize {
        self.clear();
        self.capacity()
    }
}

/// Emptying a hash table takes time for all its room, so only small ones are kept.
const MOST_TABLE_BYTES: usize = 1 << 17;

impl<K: 'static, V: 'static> Container for FxHashMap<K, V> {
    const MOST_BYTES: usize = MOST_TABLE_BYTES;

    fn empty(&mut self) -> usize {
        self.clear();
        self.capacity() * size_of::<(K, V)>()
    }
}

impl<K: 'static> Container for FxHashSet<K> {
    const MOST_BYTES: usize = MOST_TABLE_BYTES;

    fn empty(&mut self) -> usize {
        self.clear();
        self.capacity() * size_of::<K>()
    }
}

impl<K: EntityRef + 'static, V: 'static> Container for PrimaryMap<K, V> {
    fn empty(&mut self) -> usize {
        let mut items: Vec<V> = std::mem::take(self).into();
        let bytes = items.empty();
        *self = items.into();
        bytes
    }
}

impl<K: EntityRef + 'static, V: Clone + Default + 'static> Container for SecondaryMap<K, V> {
    fn empty(&mut self) -> usize {
        self.clear();
        self.capacity() * size_of::<V>()
    }
}

impl<T: EntityRef + ReservedValue + 'static> Container for ListPool<T> {
    fn empty(&mut self) -> usize {
        self.clear();
        self.capacity() * size_of::<T>()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Buffer, Reused};
    use std::rc::Rc;

    /// Holds on to a count even when it is empty.
    #[derive(Default)]
    struct Counted(Rc<()>);

    impl Container for Counted {
        fn empty(&mut self) -> usize {
            1
        }
    }

    #[test]
    fn a_spare_keeps_its_type_and_is_freed_once() {
        let count = Rc::clone(&(*Reused::<Counted>::new()).0);
        drop(Buffer::filled(0u64, 100));
        assert_eq!(Buffer::<i64>::new().capacity(), 0);
        assert!(Rc::ptr_eq(&(*Reused::<Counted>::new()).0, &count));
        assert_eq!(Rc::strong_count(&count), 2);
        Context::release();
        assert_eq!(Rc::strong_count(&count), 1);
    }

    #[test]
    fn a_thread_keeps_a_bounded_amount() {
        drop(Buffer::filled(0u8, 2 << 20));
        assert_eq!(Buffer::<u8>::new().capacity(), 0);
        let many: Buffer<Buffer<u8>> = (0..100).map(|_| Buffer::filled(0, 1 << 20)).collect();
        drop(many);
        assert!((1..=MOST_BYTES).contains(&CONTEXT.with_borrow(|context| context.bytes)));
        Context::release();
        assert_eq!(Buffer::<u8>::new().capacity(), 0);
    }
}
