//! Atomics that are ordered among all threads of one GPU.
//!
//! `core::sync::atomic` works in kernels too. It orders memory for the host and other GPUs as well,
//! which is slower, and the host cannot pass a buffer of its types.
//!
//! The methods mean what `core`'s do. A load that is not `Relaxed` acquires, and a store that is
//! not `Relaxed` releases.

#[cfg(feature = "raw-atomics")]
pub mod intrinsics;
#[cfg(feature = "raw-atomics")]
pub mod mid;
mod pointer;

use crate::hw::{self, Float, Scope, Update, Word};
use core::cell::UnsafeCell;
pub use core::sync::atomic::Ordering;
pub use pointer::AtomicPtr;

/// Orders this thread's accesses for every thread of the GPU, as `core`'s `fence` does.
#[inline(always)]
pub fn fence(order: Ordering) {
    hw::fence(Scope::Device, order);
}

/// The one ordering that PTX takes for both outcomes of a compare-and-swap.
#[inline(always)]
fn either(success: Ordering, failure: Ordering) -> Ordering {
    match (success, failure) {
        (_, Ordering::SeqCst) => Ordering::SeqCst,
        (Ordering::Relaxed, Ordering::Acquire) => Ordering::Acquire,
        (Ordering::Release, Ordering::Acquire) => Ordering::AcqRel,
        _ => success,
    }
}

/// Declares an atomic holding a `$value`, which the hardware accesses as a `$word`.
macro_rules! atomic {
    ($atomic:ident, $value:ident as $word:ident, $scope:ident $sharers:literal) => {
        #[doc = concat!("An `", stringify!($value), "` that ", $sharers, " can share.")]
        #[repr(transparent)]
        #[derive(Debug, Default)]
        pub struct $atomic(UnsafeCell<$value>);

        // SAFETY: every access through a shared reference is atomic.
        unsafe impl Sync for $atomic {}

        impl core::panic::RefUnwindSafe for $atomic {}

        // SAFETY: each change is one step.
        #[cfg(target_arch = "nvptx64")]
        unsafe impl crate::Lockless for $atomic {}

        // SAFETY: any bits are a value, which is accessed only atomically.
        unsafe impl crate::SharedElement for $atomic {}

        // SAFETY: it is a transparent wrapper that accepts every value.
        unsafe impl crate::launch::Atomic for $atomic {
            type Plain = $value;
        }

        impl $atomic {
            const SCOPE: Scope = Scope::$scope;

            /// An atomic that holds `value`.
            pub const fn new(value: $value) -> Self {
                Self(UnsafeCell::new(value))
            }

            /// Views a value in memory as an atomic.
            ///
            /// # Safety
            /// For `'a`, `pointer` is aligned and live, and no plain access races with it.
            #[inline(always)]
            pub const unsafe fn from_ptr<'a>(pointer: *mut $value) -> &'a Self {
                // SAFETY: the layouts match, and the caller vouches for the rest.
                unsafe { &*pointer.cast() }
            }

            /// The address of the value.
            #[inline(always)]
            pub const fn as_ptr(&self) -> *mut $value {
                self.0.get()
            }

            /// The value, once nothing else can reach it.
            pub fn into_inner(self) -> $value {
                self.0.into_inner()
            }

            /// Reads the value.
            #[inline(always)]
            pub fn load(&self, order: Ordering) -> $value {
                // SAFETY: `self` is live and only accessed atomically.
                bytemuck::cast(unsafe { $word::load(self.as_ptr().cast(), Self::SCOPE, order) })
            }

            /// Writes the value.
            #[inline(always)]
            pub fn store(&self, value: $value, order: Ordering) {
                // SAFETY: `self` is live and only accessed atomically.
                unsafe {
                    $word::store(
                        self.as_ptr().cast(),
                        bytemuck::cast(value),
                        Self::SCOPE,
                        order,
                    )
                }
            }

            /// Writes `new` if the value has the bits of `current`. Returns the value found, as
            /// `Ok` if it was replaced.
            #[inline(always)]
            pub fn compare_exchange(
                &self,
                current: $value,
                new: $value,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$value, $value> {
                let (at, order) = (self.as_ptr().cast(), either(success, failure));
                let (current, new) = (bytemuck::cast(current), bytemuck::cast(new));
                let found =
                    // SAFETY: `self` is live and only accessed atomically.
                    unsafe { $word::compare_and_swap(at, current, new, Self::SCOPE, order) };
                let value = bytemuck::cast(found);
                if found == current {
                    Ok(value)
                } else {
                    Err(value)
                }
            }

            /// Replaces the value with what `change` makes of it, trying again if another thread gets
            /// in between. Returns the old value, as `Err` if `change` gave `None`.
            #[inline(always)]
            pub fn fetch_update(
                &self,
                set_order: Ordering,
                fetch_order: Ordering,
                mut change: impl FnMut($value) -> Option<$value>,
            ) -> Result<$value, $value> {
                let mut seen = self.load(fetch_order);
                while let Some(new) = change(seen) {
                    match self.compare_exchange(seen, new, set_order, fetch_order) {
                        Ok(old) => return Ok(old),
                        Err(found) => seen = found,
                    }
                }
                Err(seen)
            }

            updates! { $value as $word:
                swap Swap "Replaces the value"
                fetch_and And "Ands the bits"
                fetch_or Or "Ors the bits"
                fetch_xor Xor "Xors the bits"
            }
        }
    };
}

macro_rules! updates {
    ($value:ident as $word:ident: $($method:ident $update:ident $doc:literal)*) => {$(
        #[doc = concat!($doc, ", and returns the old value.")]
        #[inline(always)]
        pub fn $method(&self, value: $value, order: Ordering) -> $value {
            let (at, value) = (self.as_ptr().cast(), bytemuck::cast(value));
            // SAFETY: `self` is live and only accessed atomically.
            bytemuck::cast(unsafe { $word::update(at, Update::$update, value, Self::SCOPE, order) })
        }
    )*};
}

macro_rules! integers {
    ($scope:ident $sharers:literal: $($atomic:ident $value:ident)*) => {$(
        atomic!($atomic, $value as $value, $scope $sharers);

        impl $atomic {
            updates! { $value as $value:
                fetch_add Add "Adds, wrapping"
                fetch_min Min "Keeps the smaller"
                fetch_max Max "Keeps the larger"
            }

            /// Subtracts, wrapping, and returns the old value.
            #[inline(always)]
            pub fn fetch_sub(&self, value: $value, order: Ordering) -> $value {
                self.fetch_add(value.wrapping_neg(), order)
            }
        }
    )*};
}
integers! { Device "threads":
    AtomicU32 u32 AtomicI32 i32 AtomicU64 u64 AtomicI64 i64 AtomicUsize usize
}
integers! { System "threads, the host and other GPUs":
    SystemAtomicU32 u32 SystemAtomicI32 i32 SystemAtomicU64 u64 SystemAtomicI64 i64
}

macro_rules! floats {
    ($scope:ident $sharers:literal: $($atomic:ident $value:ident $word:ident)*) => {$(
        atomic!($atomic, $value as $word, $scope $sharers);

        impl $atomic {
            /// Adds, and returns the old value.
            ///
            /// For an `f32` in global memory, the hardware takes subnormal values to be zero. So does
            /// the simulator.
            #[inline(always)]
            pub fn fetch_add(&self, value: $value, order: Ordering) -> $value {
                // SAFETY: `self` is live and only accessed atomically.
                unsafe { Float::add(self.as_ptr(), value, Self::SCOPE, order) }
            }

            /// Subtracts, and returns the old value.
            #[inline(always)]
            pub fn fetch_sub(&self, value: $value, order: Ordering) -> $value {
                self.fetch_add(-value, order)
            }
        }
    )*};
}
floats!(Device "threads": AtomicF32 f32 u32 AtomicF64 f64 u64);
floats!(System "threads, the host and other GPUs": SystemAtomicF32 f32 u32 SystemAtomicF64 f64 u64);

/// rust-cuda's atomic for one block. The device's scope includes the block's.
pub type BlockAtomicF32 = AtomicF32;
/// rust-cuda's atomic for one block. The device's scope includes the block's.
pub type BlockAtomicF64 = AtomicF64;
