//! A small value of any type, held in place.

use std::mem::MaybeUninit;

/// Its owner must know its type. To drop it leaks the value.
pub(crate) struct Erased(MaybeUninit<[u64; 10]>);

impl Erased {
    #[inline]
    pub fn new<T>(value: T) -> Self {
        const { assert!(size_of::<T>() <= size_of::<Self>() && align_of::<T>() <= align_of::<Self>()) };
        let mut room = MaybeUninit::<[u64; _]>::uninit();
        // SAFETY: the room is large enough and aligned, as asserted.
        unsafe { room.as_mut_ptr().cast::<T>().write(value) };
        Self(room)
    }

    /// # Safety
    ///
    /// It was made from a `T`.
    #[inline]
    pub unsafe fn into_inner<T>(self) -> T {
        // SAFETY: the caller vouches for the type, and `self` is used up, so the value is read once.
        unsafe { self.0.as_ptr().cast::<T>().read() }
    }

    /// # Safety
    ///
    /// As [`Self::into_inner`].
    pub unsafe fn free<T>(self) {
        // SAFETY: the caller vouches for the type.
        drop(unsafe { self.into_inner::<T>() });
    }
}
