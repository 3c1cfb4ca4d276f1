//! The library of warpheap kernels: threads, warps, atomics, printing, panics and the heaps.
//!
//! A kernel crate is built twice: to the PTX that a GPU or the simulator runs, and as an ordinary
//! dependency of the host program, where each [`kernel`] is a function that checks its arguments
//! and returns a [`launch::Call`]. Names follow rust-cuda's `cuda_std`.
//!
//! ```
//! use warpheap_std::prelude::*;
//!
//! #[kernel]
//! pub fn double(input: &[f32], mut out: DisjointSlice<f32>) {
//!     let me = thread::global_index();
//!     if let Some(element) = out.get_mut(me) {
//!         *element = 2.0 * input[me.get()];
//!     }
//! }
//! ```
#![no_std]
#![cfg_attr(
    target_arch = "nvptx64",
    feature(
        abi_ptx,
        alloc_error_handler,
        allow_internal_unstable,
        asm_experimental_arch,
        auto_traits,
        core_float_math,
        link_llvm_intrinsics,
        negative_impls
    ),
    allow(internal_features)
)]

extern crate alloc;
extern crate self as warpheap_std;

#[doc(hidden)]
pub mod abi;
mod array;
pub mod atomic;
mod batch;
mod block;
mod box_slots;
#[cfg(target_arch = "nvptx64")]
mod builtins;
mod bulk;
mod checked_ptr;
mod disjoint;
pub mod driver_code;
pub mod float;
mod heap;
mod hw;
pub mod intrinsics;
#[doc(hidden)]
pub mod io;
pub mod launch;
mod lockless;
pub mod mem;
pub mod misc;
#[cfg(target_arch = "nvptx64")]
mod panic;
mod portable;
pub mod ptr;
pub mod shared;
pub mod thread;
mod vec_slots;
pub mod warp;

pub use batch::{Batch, Ragged};
pub use block::{Block, Shared, SharedElement, Synced};
pub use box_slots::{BoxGuard, BoxSlot, BoxSlots};
pub use bytemuck;
pub use checked_ptr::CheckedPtr;
pub use core::{assert_eq, assert_ne};
pub use disjoint::{BlockChunks, BlockTiles, Cells, DisjointSlice, ThreadChunks, ThreadTiles};
pub use float::{FloatExt, GpuFloat};
#[cfg(feature = "glam")]
pub use glam;
#[cfg(feature = "half")]
pub use half::{self, bf16, f16};
pub use lockless::Lockless;
pub use portable::Portable;
pub use vec_slots::{VecGuard, VecSlots};
pub use warpheap_macros::{Portable, address_space, gpu_only, kernel};

/// What most kernels need.
///
/// It gains no names, since one could clash with a name from another glob import.
pub mod prelude {
    #[cfg(feature = "half")]
    pub use crate::f16;
    pub use crate::{DisjointSlice, GpuFloat, VecSlots, kernel, thread};
    pub use crate::{assert_eq, assert_ne, print, println};
    pub use alloc::{
        borrow::ToOwned,
        boxed::Box,
        format,
        rc::Rc,
        string::{String, ToString},
        vec,
        vec::Vec,
    };
}
