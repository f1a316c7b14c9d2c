//! Room for a small value of any type.

use std::mem::MaybeUninit;

/// Its owner must know the type of what it holds. To drop it leaks the value.
pub(crate) struct Erased(MaybeUninit<[u64; 10]>);

impl Erased {
    pub const VACANT: Self = Self(MaybeUninit::uninit());

    #[inline]
    pub fn write<T>(&mut self, value: T) {
        const { assert!(size_of::<T>() <= size_of::<Self>() && align_of::<T>() <= align_of::<Self>()) };
        // SAFETY: the room is large enough and aligned, as asserted.
        unsafe { self.0.as_mut_ptr().cast::<T>().write(value) };
    }

    /// # Safety
    ///
    /// A `T` was written last, and has not been read since.
    #[inline]
    pub unsafe fn read<T>(&self) -> T {
        // SAFETY: the caller vouches for it.
        unsafe { self.0.as_ptr().cast::<T>().read() }
    }

    /// # Safety
    ///
    /// As [`Self::read`].
    pub unsafe fn free<T>(&self) {
        // SAFETY: the caller vouches for it.
        drop(unsafe { self.read::<T>() });
    }
}
