//! Changes to a slot's `Vec` during which the thread can fail.

use core::hint::black_box;
use warpheap_std::{VecGuard, prelude::*};

/// More elements than any heap has room for.
pub const TOO_MANY: usize = 1 << 50;

/// Enough elements for `retain` to have moved some before it reaches the last. They sort after all others.
pub const LONG_TAIL: core::ops::Range<u32> = 9000..9070;

/// Declares changes that apply alike to a `Vec` on the host and to a slot in [`change_slots`]. Each
/// calls `$fail` or asks for `$many` elements, which is harmless unless the thread is to fail.
macro_rules! changes {
    (|$vec:ident, $fail:ident, $many:ident| $($name:ident => $body:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Change { $($name),* }

        impl Change {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            #[allow(clippy::needless_borrow, reason = "a guard needs the borrows")]
            pub fn apply(self, mut $vec: &mut Vec<u32>, $fail: impl Fn(), $many: usize) {
                match self { $(Self::$name => $body),* }
            }

            #[inline(always)]
            fn apply_to_slot(self, mut $vec: VecGuard<u32>, $fail: impl Fn(), $many: usize) {
                match self { $(Self::$name => $body),* }
            }
        }
    };
}

changes! { |vec, fail, many|
    Nothing => fail(),
    Push => { (0..40).for_each(|n| vec.push(n)); fail() },
    Reserve => { vec.push(7); vec.reserve(many) },
    Resize => { vec.resize(30, 1); vec.resize(many, 2) },
    TryReserve => { assert!(vec.try_reserve(TOO_MANY).is_err() && vec.try_reserve_exact(99).is_ok()); fail() },
    Extend => vec.extend((0..50).inspect(|&n| if n == 33 { fail() })),
    ExtendFromSlice => { vec.extend_from_slice(&[3; 21]); vec.extend(&[4, 5]); fail() },
    Insert => { (0..20).for_each(|n| vec.insert(1, n)); vec.insert(many.min(9999) / 2, 8) },
    Remove => { vec.remove(1); vec.swap_remove(2); vec.pop(); fail() },
    Shrink => { vec.truncate(2); vec.shrink_to_fit(); fail() },
    Free => { vec.clear(); vec.shrink_to_fit(); fail() },
    InDrain => vec.drain(2..5).for_each(|_| fail()),
    AfterDrain => { let sum = vec.drain(1..=3).fold(0, |sum, n| 3 * sum + n); vec.push(sum); fail() },
    InRetain => { vec.extend(LONG_TAIL); vec.retain(|&n| { if n == LONG_TAIL.end - 2 { fail() } n % 2 == 0 }) },
    AfterRetain => { vec.extend(LONG_TAIL); vec.retain(|n| n % 3 != 0); vec.dedup(); fail() },
    Elements => { vec[0] = 9; vec.iter_mut().for_each(|n| *n += 1); vec.swap(1, 2); vec.reverse(); fail() },
    Replace => { *vec = vec![1, 2, 3]; fail() },
    Rebuild => rebuild(&mut vec, &fail),
    LendAndGrow => { rebuild(&mut vec, &|| ()); (0..99).for_each(|n| vec.push(n)); fail() },
}

/// LLVM drops the stores of `take`, which only a panic could see.
#[inline(never)]
fn rebuild(vec: &mut Vec<u32>, fail: &impl Fn()) {
    let old = core::mem::take(vec);
    let new = old.iter().map(|n| n + 1).collect();
    drop(black_box(old));
    fail();
    *vec = new;
}

/// What [`fill_slots`] gives a thread.
pub fn first_contents(thread: usize) -> core::ops::Range<u32> {
    let start = 100 * thread as u32;
    start..start + 8 + thread as u32 % 5
}

#[kernel]
pub fn fill_slots(mut vecs: VecSlots<u32>) {
    let me = thread::global_index();
    if let Some(mut vec) = vecs.get_mut(me) {
        vec.extend(first_contents(me.get()));
    }
}

/// Each change goes to two threads, of which the second fails in it.
#[kernel]
pub fn change_slots(mut vecs: VecSlots<u32>) {
    let me = thread::global_index();
    if let Some(vec) = vecs.get_mut(me) {
        let fails = me.get() % 2 == 1;
        let many = if fails { TOO_MANY } else { 33 };
        Change::ALL[me.get() / 2].apply_to_slot(vec, || assert!(!fails), many);
    }
}

/// Pushes each element's own index, until the heap is full.
#[kernel]
pub fn push_for_ever(mut vecs: VecSlots<u64>) {
    if let Some(mut vec) = vecs.get_mut(thread::global_index()) {
        loop {
            vec.push(vec.len() as u64);
        }
    }
}

#[kernel]
pub fn replace_with_nothing(mut vecs: VecSlots<u64>) {
    if let Some(mut vec) = vecs.get_mut(thread::global_index()) {
        *vec = Vec::new();
    }
}
