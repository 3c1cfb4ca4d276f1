//! Which values a failed reader cannot leave half changed.
//!
//! Safe code can claim `RefUnwindSafe` for a lock, so the kernel's build has an auto trait of its own. The
//! host's build is stable Rust, where `RefUnwindSafe` stands in, to give most errors early.

/// A type that changes behind a shared reference only through atomics, so it holds no lock.
///
/// Every such type has it. A thread that fails runs no destructors, and would leave a lock's contents half
/// changed. For a trait object, name it as a supertrait.
///
/// # Safety
/// A value stays valid wherever a thread that shares it stops.
#[cfg(not(target_arch = "nvptx64"))]
#[diagnostic::on_unimplemented(message = "`{Self}` may hold a lock or a cell")]
pub unsafe trait Lockless: core::panic::RefUnwindSafe {}

// SAFETY: no kernel runs in this build.
#[cfg(not(target_arch = "nvptx64"))]
unsafe impl<T: core::panic::RefUnwindSafe + ?Sized> Lockless for T {}

#[cfg(target_arch = "nvptx64")]
mod in_kernel;
#[cfg(target_arch = "nvptx64")]
pub use in_kernel::Lockless;
