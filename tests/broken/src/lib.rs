//! Kernels that the builder must refuse or treat specially, one for each feature. A comment with a
//! feature's name marks the line that the error must name.
#![cfg(target_arch = "nvptx64")]
#![feature(asm_experimental_arch, f128)]

use warpheap_std::prelude::*;

#[cfg(feature = "type-error")]
#[kernel]
pub fn mistyped() {
    let _: u32 = "not a number"; // type-error
}

#[cfg(feature = "unresolved")]
#[kernel]
pub unsafe fn calls_the_host() {
    unsafe extern "C" {
        safe fn getpid() -> i32;
    }
    getpid();
}

#[cfg(feature = "quad-float")]
#[kernel]
pub unsafe fn divides(values: *mut f128) {
    unsafe { *values %= *values.add(1) }; // quad-float
}

#[cfg(feature = "lock-in-a-box")]
mod lock_in_a_box {
    use core::{cell::UnsafeCell, panic::AssertUnwindSafe};
    use warpheap_std::{BoxSlot, atomic::AtomicU32, prelude::*};

    pub struct Lock(AtomicU32, UnsafeCell<Vec<u32>>);

    unsafe impl Sync for Lock {}

    pub fn reads(slot: &BoxSlot<AssertUnwindSafe<Box<Lock>>>) -> bool {
        slot.get().is_some() // lock-in-a-box
    }
}

#[kernel]
pub unsafe fn has_inline_ptx(_word: u32) {
    #[allow(unused_imports, unused_unsafe)]
    unsafe {
        use core::arch::asm;
        #[cfg(feature = "misspelled-ptx")]
        asm!("nanoslep.u32 {};", in(reg32) _word); // misspelled-ptx
        #[cfg(feature = "undeclared-in-ptx")]
        asm!("st.global.u32 [nowhere], {};", in(reg32) _word); // undeclared-in-ptx
        #[cfg(feature = "wrong-register")]
        asm!("add.u64 {0}, {0}, 1;", inout(reg32) _word => _); // wrong-register
        #[cfg(feature = "newer-ptx")]
        asm!("redux.sync.add.u32 {0}, {0}, 1;", inout(reg32) _word => _); // newer-ptx
    }
}

#[cfg(feature = "huge-parameter")]
#[kernel]
pub unsafe fn takes_much(table: [u8; 40_000], out: *mut u8) {
    unsafe { *out = table[usize::from(*out)] };
}

#[cfg(any(
    feature = "huge-shared",
    feature = "shared-in-a-static",
    feature = "wide-shared"
))]
mod shared {
    use warpheap_std::{address_space, prelude::*};

    #[derive(Clone, Copy)]
    #[repr(C, align(32))]
    pub struct Wide([f32; 8]);

    const LEN: usize = if cfg!(feature = "huge-shared") {
        2000
    } else {
        32
    };

    #[address_space(shared)]
    static mut TILE: [Wide; LEN] = [Wide([0.0; 8]); LEN];

    #[kernel]
    pub unsafe fn shares(values: *mut Wide) {
        let me = thread::thread_idx_x() as usize;
        unsafe { TILE[me] = *values.add(me) };
        thread::sync_threads();
        unsafe { *values.add(me) = TILE[me ^ 1] };
    }

    #[cfg(feature = "shared-in-a-static")]
    #[kernel]
    pub unsafe fn keeps_an_address() {
        static mut NEXT: *mut Wide = (&raw mut TILE).cast();
        unsafe { NEXT = NEXT.add(1) }; // shared-in-a-static
    }
}

#[cfg(feature = "own-panic-handler")]
#[panic_handler]
fn sleep_on_it(_: &core::panic::PanicInfo) -> ! {
    loop {
        thread::nanosleep(12345);
    }
}

#[cfg(feature = "own-panic-handler")]
#[kernel]
pub fn panics() {
    panic!();
}

#[cfg(feature = "core-atomics")]
#[kernel]
pub fn counts(counter: &core::sync::atomic::AtomicU32) {
    counter.fetch_or(1, core::sync::atomic::Ordering::AcqRel);
}

#[cfg(all(feature = "overflow", target_feature = "compute_75"))]
#[kernel]
pub unsafe fn adds(value: u32, out: *mut u32) {
    unsafe { *out = value + 1 };
}
