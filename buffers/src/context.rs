//! The containers that a thread is not using, by type.
//!
//! A small kernel takes some 600 containers of many types. Code of its own for each type would be out of the instruction
//! cache nearly every time, which costs a tenth of the compilation. So containers are kept with their types erased.

use crate::erased::Erased;
use crate::shelves::Shelves;
use cranelift_entity::packed_option::ReservedValue;
use cranelift_entity::{EntityRef, ListPool, PrimaryMap, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};
use std::any::TypeId;
use std::cell::RefCell;
use std::ptr::NonNull;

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
pub struct Context {
    shelves: Shelves,
    /// No container with more bytes is kept.
    largest: usize,
}

thread_local! {
    static CONTEXT: RefCell<Context> = const { RefCell::new(Context { shelves: Shelves::EMPTY, largest: usize::MAX }) };
}

impl Context {
    /// Frees all that this thread has kept.
    pub fn release() {
        drop(CONTEXT.with_borrow_mut(|context| std::mem::replace(&mut context.shelves, Shelves::EMPTY)));
    }

    /// From now on, this thread frees each container that has more bytes. That lowers the peak of a program that
    /// compiles only once, since a spare serves its own type alone.
    pub fn keep_none_above(bytes: usize) {
        CONTEXT.with_borrow_mut(|context| context.largest = bytes);
    }

    #[inline]
    pub(crate) fn take<C: Container>() -> C {
        // SAFETY: the shelf of a type holds only that type, and nothing has touched the context since `pop`.
        Self::pop(TypeId::of::<C>()).map_or_else(C::default, |spare| unsafe { spare.as_ref().read() })
    }

    #[inline]
    pub(crate) fn give<C: Container>(mut container: C) {
        // Its items may be containers too, which come back first.
        let bytes = container.empty();
        if (1..=C::MOST_BYTES).contains(&bytes)
            && let Some(mut room) = Self::push(TypeId::of::<C>(), bytes, Erased::free::<C>)
        {
            // SAFETY: nothing has touched the context since `push`, which has recorded this type.
            unsafe { room.as_mut().write(container) };
        }
    }

    /// This and the next are out of line. They give a pointer, so that the caller moves only the bytes of its type.
    #[inline(never)]
    fn pop(id: TypeId) -> Option<NonNull<Erased>> {
        // A thread that is ending has no context any more.
        CONTEXT.try_with(|context| context.borrow_mut().shelves.pop(id).map(NonNull::from_ref)).ok()?
    }

    /// The caller must fill the room at once, with a container of this type.
    #[inline(never)]
    fn push(id: TypeId, bytes: usize, free: unsafe fn(&Erased)) -> Option<NonNull<Erased>> {
        let push = |context: &RefCell<Self>| {
            let Self { shelves, largest } = &mut *context.borrow_mut();
            if bytes > *largest {
                return None;
            } else if shelves.bytes() + bytes > MOST_BYTES {
                // What is kept has grown to the sizes of past work, so start anew.
                shelves.clear();
            }
            // SAFETY: `give` passes the function that frees its type, and fills the room.
            unsafe { shelves.push(id, bytes as u32, free) }.map(NonNull::from_mut)
        };
        CONTEXT.try_with(push).ok()?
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
    fn a_thread_can_keep_only_small_containers() {
        Context::keep_none_above(100);
        drop((Buffer::filled(0u8, 100), Buffer::filled(0i8, 101)));
        assert_eq!((Buffer::<u8>::new().capacity(), Buffer::<i8>::new().capacity()), (100, 0));
    }

    #[test]
    fn a_thread_keeps_a_bounded_amount() {
        drop(Buffer::filled(0u8, 2 << 20));
        assert_eq!(Buffer::<u8>::new().capacity(), 0);
        let many: Buffer<Buffer<u8>> = (0..100).map(|_| Buffer::filled(0, 1 << 20)).collect();
        drop(many);
        assert!((1..=MOST_BYTES).contains(&CONTEXT.with_borrow(|context| context.shelves.bytes())));
        Context::release();
        assert_eq!(Buffer::<u8>::new().capacity(), 0);
    }
}
