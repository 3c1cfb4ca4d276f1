//! The methods of `Vec` that a [`VecGuard`] runs without lending its vector.

use super::VecGuard;
use alloc::collections::TryReserveError;
use alloc::vec::{Drain, Vec};
use core::ops::{Bound, Index, IndexMut, RangeBounds};
use core::slice::{IterMut, SliceIndex};

/// Declares methods that make `$room` for more elements, and then call `Vec`'s of the same name.
macro_rules! in_place {
    ($(
        fn $name:ident($($arg:ident: $type:ty),*) $(-> $result:ty)? $(where $bound:path)?
        $(, room $room:expr)?;
    )*) => {$(
        #[doc = concat!("As [`Vec::", stringify!($name), "`].")]
        #[inline]
        #[track_caller]
        pub fn $name(&mut self, $($arg: $type),*) $(-> $result)? $(where T: $bound)? {
            $(self.reserve($room);)?
            let result = self.vec.$name($($arg),*);
            self.store_len(self.vec.len());
            result
        }
    )*};
}

/// Declares methods that call the slice's of the same name.
macro_rules! of_the_slice {
    ($(fn $name:ident($($arg:ident: $type:ty),*) $(-> $result:ty)? $(where $bound:path)?;)*) => {$(
        #[doc = concat!("As [`slice::", stringify!($name), "`].")]
        #[inline]
        #[track_caller]
        pub fn $name(&mut self, $($arg: $type),*) $(-> $result)? $(where T: $bound)? {
            self.vec.$name($($arg),*)
        }
    )*};
}

/// Declares methods that may move the vector to make room for `additional` elements.
macro_rules! reserving {
    ($(fn $name:ident $(-> $result:ty)?, $if_there_is_room:expr;)*) => {$(
        #[doc = concat!("As [`Vec::", stringify!($name), "`].")]
        #[inline]
        pub fn $name(&mut self, additional: usize) $(-> $result)? {
            match additional <= self.vec.capacity() - self.vec.len() {
                true => $if_there_is_room,
                false => self.moving(|vec| vec.$name(additional)),
            }
        }
    )*};
}

impl<T> VecGuard<'_, T> {
    reserving! {
        fn reserve, ();
        fn reserve_exact, ();
        fn try_reserve -> Result<(), TryReserveError>, Ok(());
        fn try_reserve_exact -> Result<(), TryReserveError>, Ok(());
    }

    in_place! {
        fn insert(index: usize, element: T), room 1;
        fn extend_from_slice(other: &[T]) where Clone, room other.len();
        fn append(other: &mut Vec<T>), room other.len();
        fn pop() -> Option<T>;
        fn remove(index: usize) -> T;
        fn swap_remove(index: usize) -> T;
        fn split_off(at: usize) -> Vec<T>;
        fn truncate(len: usize);
        fn clear();
        fn dedup() where PartialEq;
    }

    of_the_slice! {
        fn iter_mut() -> IterMut<'_, T>;
        fn first_mut() -> Option<&mut T>;
        fn last_mut() -> Option<&mut T>;
        fn as_mut_ptr() -> *mut T;
        fn swap(a: usize, b: usize);
        fn reverse();
        fn fill(value: T) where Clone;
        fn copy_from_slice(source: &[T]) where Copy;
        fn sort() where Ord;
        fn sort_unstable() where Ord;
    }

    /// As [`Vec::as_mut_slice`].
    #[inline]
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self.vec
    }

    /// As [`slice::get_mut`].
    #[inline]
    pub fn get_mut<I: SliceIndex<[T]>>(&mut self, index: I) -> Option<&mut I::Output> {
        self.vec.get_mut(index)
    }

    /// As [`Vec::push`].
    #[inline]
    pub fn push(&mut self, value: T) {
        self.reserve(1);
        let len = self.vec.len();
        // SAFETY: there is room for it. `Vec::push` would have a second way to grow.
        unsafe {
            self.vec.as_mut_ptr().add(len).write(value);
            self.set_len(len + 1);
        }
    }

    /// As [`Vec::set_len`].
    ///
    /// # Safety
    /// As there.
    #[inline]
    pub unsafe fn set_len(&mut self, new_len: usize) {
        // SAFETY: the caller's promise.
        self.in_place(|vec| unsafe { vec.set_len(new_len) });
    }

    /// As [`Vec::resize`].
    #[inline]
    pub fn resize(&mut self, new_len: usize, value: T)
    where
        T: Clone,
    {
        self.reserve(new_len.saturating_sub(self.vec.len()));
        self.in_place(|vec| vec.resize(new_len, value));
    }

    /// As [`Vec::shrink_to_fit`].
    #[inline]
    pub fn shrink_to_fit(&mut self) {
        self.shrink_to(0);
    }

    /// As [`Vec::shrink_to`].
    #[inline]
    pub fn shrink_to(&mut self, min_capacity: usize) {
        if self.vec.capacity() > min_capacity.max(self.vec.len()) {
            self.moving(|vec| vec.shrink_to(min_capacity));
        }
    }

    /// As [`Vec::retain`]. If `keep` fails, every element is still there, in some order.
    #[inline]
    pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool) {
        self.retain_mut(|element| keep(element));
    }

    /// As [`Vec::retain_mut`]. If `keep` fails, every element is still there, in some order.
    #[inline]
    pub fn retain_mut(&mut self, mut keep: impl FnMut(&mut T) -> bool) {
        const BATCH: usize = u32::BITS as usize;
        let (start, len, mut kept) = (self.vec.as_mut_ptr(), self.vec.len(), 0);
        // Judging a batch and then moving it takes a GPU half as long as taking turns between the two.
        for first in (0..len).step_by(BATCH) {
            let mut wanted = 0;
            for index in first..len.min(first + BATCH) {
                // SAFETY: it is below the length.
                wanted |= u32::from(keep(unsafe { &mut *start.add(index) })) << (index - first);
            }
            while wanted != 0 {
                let index = first + wanted.trailing_zeros() as usize;
                if kept != index {
                    // SAFETY: `kept` is below `index`, which is below the length. Through a
                    // `&mut [T]`, LLVM could drop half of a swap that only a panic would see.
                    unsafe { start.add(kept).swap(start.add(index)) };
                }
                (kept, wanted) = (kept + 1, wanted & (wanted - 1));
            }
        }
        self.truncate(kept);
    }

    /// As [`Vec::drain`]. The range leaves the slot at once, whatever becomes of the iterator.
    #[inline]
    #[track_caller]
    pub fn drain(&mut self, range: impl RangeBounds<usize>) -> Drain<'_, T> {
        let bounds = (range.start_bound().cloned(), range.end_bound().cloned());
        let count = self.vec[bounds].len();
        let from_start = &mut self.vec[(bounds.0, Bound::Unbounded)];
        // A `Drain` closes its gap only when it is dropped, so the range goes to the end first.
        // `rotate_left` would take a buffer on the stack.
        if (1..from_start.len()).contains(&count) {
            let (drained, after) = from_start.split_at_mut(count);
            drained.reverse();
            after.reverse();
            from_start.reverse();
        }
        let kept = self.vec.len() - count;
        self.store_len(kept);
        self.vec.drain(kept..)
    }
}

impl<T> Extend<T> for VecGuard<'_, T> {
    #[inline]
    fn extend<I: IntoIterator<Item = T>>(&mut self, values: I) {
        let mut values = values.into_iter();
        while let Some(value) = values.next() {
            if self.vec.len() == self.vec.capacity() {
                self.reserve(values.size_hint().0.saturating_add(1));
            }
            // SAFETY: there was room, or it has been made.
            unsafe { core::hint::assert_unchecked(self.vec.capacity() - self.vec.len() >= 1) };
            self.push(value);
        }
    }
}

impl<'v, T: Copy + 'v> Extend<&'v T> for VecGuard<'_, T> {
    #[inline]
    fn extend<I: IntoIterator<Item = &'v T>>(&mut self, values: I) {
        self.extend(values.into_iter().copied());
    }
}

impl<T, I: SliceIndex<[T]>> Index<I> for VecGuard<'_, T> {
    type Output = I::Output;

    #[inline]
    #[track_caller]
    fn index(&self, index: I) -> &I::Output {
        &self.vec[index]
    }
}

impl<T, I: SliceIndex<[T]>> IndexMut<I> for VecGuard<'_, T> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut I::Output {
        &mut self.vec[index]
    }
}
