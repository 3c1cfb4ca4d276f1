//! Owned values of any type that outlive a launch.
//!
//! A thread that fails runs no destructors, and may leave a value half changed. So a slot is empty
//! while its thread has the value, and gets it back only from the guard's drop.

use crate::thread::{self, ThreadIndex};
use crate::{DisjointSlice, Lockless};
use alloc::boxed::Box;
use core::any::TypeId;
use core::marker::PhantomData;
use core::mem::ManuallyDrop;
use core::ops::{Deref, DerefMut};
use core::sync::atomic::{Ordering::SeqCst, compiler_fence};

/// The host goes by its own build's types, and a `cfg` could make one of those two on the device.
#[repr(C)]
struct Tagged<T> {
    id: TypeId,
    value: Option<T>,
}

/// One thread's value, for any thread of a later kernel to read.
///
/// The host passes `&DeviceBoxes<T>` for a parameter `&[BoxSlot<T>]`. `T` must be `Sync` and [`Lockless`].
#[repr(transparent)]
pub struct BoxSlot<T>(usize, PhantomData<Box<T>>);

impl<T: 'static> BoxSlot<T> {
    /// The value, if there is one.
    #[inline]
    pub fn get(&self) -> Option<&T>
    where
        T: Sync + Lockless,
    {
        // SAFETY: the slot owns the box.
        unsafe { self.tagged().as_ref() }?.value.as_ref()
    }

    /// Null, or a box of the right type.
    #[inline]
    fn tagged(&self) -> *mut Tagged<T> {
        let tagged = core::ptr::with_exposed_provenance_mut::<Tagged<T>>(self.0);
        // SAFETY: a box of any type starts with its id.
        let id = unsafe { tagged.cast::<TypeId>().as_ref() };
        assert!(
            id.is_none_or(|id| *id == TypeId::of::<T>()),
            "another kernel left a value of another type in this slot"
        );
        tagged
    }
}

/// A value of any type for each thread, such as a `BTreeMap` or a tree, kept from launch to launch.
///
/// The host passes a `&mut DeviceBoxes<T>` for it, which drops the values when it is dropped. Slots belong
/// to threads as the elements of a [`DisjointSlice`] do. A kernel that takes a [`&[BoxSlot<T>]`](BoxSlot)
/// can read them all. Neither parameter can go by an alias.
///
/// ```
/// # extern crate alloc;
/// use alloc::collections::BTreeSet;
/// use warpheap_std::{BoxSlots, prelude::*};
///
/// #[kernel]
/// pub fn remember(number: u32, mut seen: BoxSlots<BTreeSet<u32>>) {
///     if let Some(mut slot) = seen.get_mut(thread::global_index()) {
///         slot.get_or_insert_default().insert(number);
///     }
/// }
/// ```
#[repr(transparent)]
pub struct BoxSlots<'a, T>(DisjointSlice<'a, BoxSlot<T>>);

impl<T: Send + 'static> BoxSlots<'_, T> {
    /// The number of slots, over all threads.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no slots.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// This thread's slot, or `None` if it has none. An empty one allocates a box for the guard.
    #[inline]
    pub fn get_mut(&mut self, thread: ThreadIndex) -> Option<BoxGuard<'_, T>> {
        let slot = self.0.get_mut(thread)?;
        let id = TypeId::of::<T>();
        let tagged = take(slot).unwrap_or_else(|| Box::new(Tagged { id, value: None }));
        let tagged = ManuallyDrop::new(tagged);
        Some(BoxGuard { slot, tagged })
    }

    /// What the kernel does that `#[kernel]` adds for the host to drop the values with.
    #[doc(hidden)]
    #[inline(always)]
    pub fn drop_own(mut self) {
        drop(self.0.get_mut(thread::global_index()).and_then(take));
    }
}

#[inline]
fn take<T: 'static>(slot: &mut BoxSlot<T>) -> Option<Box<Tagged<T>>> {
    let tagged = slot.tagged();
    set(slot, 0);
    // SAFETY: the slot owned the box, and no longer does.
    (!tagged.is_null()).then(|| unsafe { Box::from_raw(tagged) })
}

/// LLVM takes a failure for the end of the program, and would drop or move a write that only the host
/// could see after one.
#[inline(always)]
fn set<T>(slot: &mut BoxSlot<T>, address: usize) {
    compiler_fence(SeqCst);
    // SAFETY: it is a reference.
    unsafe { (&raw mut slot.0).write_volatile(address) };
    compiler_fence(SeqCst);
}

/// A thread's slot, as an `Option<T>` that starts as `None`.
///
/// If the thread panics or finds the heap full while it has this, the value leaks and the slot is left
/// empty. Other threads' slots keep theirs.
pub struct BoxGuard<'a, T> {
    slot: &'a mut BoxSlot<T>,
    tagged: ManuallyDrop<Box<Tagged<T>>>,
}

impl<T> Drop for BoxGuard<'_, T> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let tagged = unsafe { ManuallyDrop::take(&mut self.tagged) };
        if tagged.value.is_some() {
            set(self.slot, Box::into_raw(tagged).expose_provenance());
        }
    }
}

impl<T> Deref for BoxGuard<'_, T> {
    type Target = Option<T>;

    #[inline(always)]
    fn deref(&self) -> &Option<T> {
        &self.tagged.value
    }
}

impl<T> DerefMut for BoxGuard<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Option<T> {
        &mut self.tagged.value
    }
}
