//! The containers that a thread is not using, by type.

use cranelift_entity::packed_option::ReservedValue;
use cranelift_entity::{EntityRef, ListPool, PrimaryMap, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};
use std::any::{Any, TypeId};
use std::cell::RefCell;

/// What a thread keeps at most, so that one huge kernel does not hold memory for good.
const MOST_BYTES: usize = 8 << 20;

/// Something that can be emptied and keep its memory.
pub trait Container: Default + 'static {
    /// One that has more bytes is freed.
    const MOST_BYTES: usize = 1 << 20;

    /// Empties it, and gives about how many bytes it holds on to.
    fn empty(&mut self) -> usize;
}

/// A thread's spare containers.
#[derive(Default)]
pub struct Context {
    /// For each type `C`, a `Spares<C>`.
    spares: FxHashMap<TypeId, Box<dyn Any>>,
    bytes: usize,
}

/// Each with its bytes.
type Spares<C> = Vec<(C, usize)>;

thread_local! {
    static CONTEXT: RefCell<Context> = RefCell::default();
}

impl Context {
    /// Frees all that this thread has kept.
    pub fn release() {
        drop(CONTEXT.take());
    }

    #[inline(never)]
    pub(crate) fn take<C: Container>() -> C {
        let spare = CONTEXT.try_with(|context| {
            let Self { spares, bytes } = &mut *context.borrow_mut();
            let (container, own) = spares.get_mut(&TypeId::of::<C>())?.downcast_mut::<Spares<C>>()?.pop()?;
            *bytes -= own;
            Some(container)
        });
        spare.ok().flatten().unwrap_or_default()
    }

    #[inline(never)]
    pub(crate) fn give<C: Container>(mut container: C) {
        // Its items may be containers too, which come back first.
        let own = container.empty();
        if own == 0 || own > C::MOST_BYTES {
            return;
        }
        // A thread that is ending has no context any more.
        let _ = CONTEXT.try_with(|context| {
            let Self { spares, bytes } = &mut *context.borrow_mut();
            if *bytes + own > MOST_BYTES {
                // What is kept has grown to the sizes of past work, so start anew.
                spares.clear();
                *bytes = 0;
            }
            let list = spares.entry(TypeId::of::<C>()).or_insert_with(|| Box::new(Spares::<C>::new()));
            list.downcast_mut::<Spares<C>>().expect("the key is the type").push((container, own));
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
    use crate::Buffer;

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
