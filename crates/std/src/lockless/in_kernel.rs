//! In a file of its own, since stable Rust refuses this syntax even under a `cfg`.

use core::cell::UnsafeCell;
use core::sync::atomic::*;

/// A type that changes behind a shared reference only through atomics.
///
/// # Safety
/// A value stays valid wherever a thread that shares it stops.
#[diagnostic::on_unimplemented(message = "`{Self}` may hold a lock or a cell")]
pub unsafe auto trait Lockless {}

impl<T: ?Sized> !Lockless for UnsafeCell<T> {}

macro_rules! atomics {
    ($($atomic:ident)*) => {$(
        // SAFETY: each change is one step.
        unsafe impl Lockless for $atomic {}
    )*};
}
atomics!(AtomicBool AtomicU8 AtomicU16 AtomicU32 AtomicU64 AtomicUsize);
atomics!(AtomicI8 AtomicI16 AtomicI32 AtomicI64 AtomicIsize);

// SAFETY: as above, and what it points to is `Lockless` too.
unsafe impl<T: Lockless> Lockless for AtomicPtr<T> {}
