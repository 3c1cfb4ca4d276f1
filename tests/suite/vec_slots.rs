//! What `DeviceVecs` hold after a thread has failed.

use crate::checked::checked_module;
use crate::support::*;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use test_kernels::vec_slots::*;
use warpheap_host::{DeviceVecs, Error, FindingKind, Grid, Heap, Module};

/// The changes that fail while the vector is lent as a `&mut Vec`.
const LENDING: [Change; 2] = [Change::Replace, Change::Rebuild];

/// What `change` leaves in a `Vec` on the host, where a failure unwinds.
fn on_the_host(change: Change, thread: usize) -> Vec<u32> {
    let (mut vec, fails) = (Vec::from_iter(first_contents(thread)), thread % 2 == 1);
    if fails && LENDING.contains(&change) {
        return vec;
    }
    if fails && change == Change::InRetain {
        return first_contents(thread).chain(LONG_TAIL).collect();
    }
    // This many is a panic, where `TOO_MANY` could end the process.
    let many = if fails { usize::MAX / 2 } else { 33 };
    let fail = || {
        if fails {
            resume_unwind(Box::new(()))
        }
    };
    let outcome = catch_unwind(AssertUnwindSafe(|| change.apply(&mut vec, fail, many)));
    assert_eq!(outcome.is_err(), fails, "{change:?}");
    vec
}

/// Makes each change in two threads, one of which fails, and checks what their slots then hold.
fn change_and_compare(module: &Module) {
    let threads = 2 * Change::ALL.len();
    let (mut vecs, grid) = (
        DeviceVecs::new(module, threads).unwrap(),
        Grid::covering(threads),
    );
    module.launch(grid, fill_slots(&mut vecs)).unwrap();
    match module.launch(grid, change_slots(&mut vecs)) {
        Err(Error::Panic(fault) | Error::OutOfHeap { fault, .. }) => {
            assert_eq!(fault.threads, Change::ALL.len() as u64);
        }
        other => panic!("{other:?}"),
    }
    // A slot that named a freed block would now lose its contents, or be reported.
    module.launch(grid, fill_slots(&mut vecs)).unwrap();
    for (thread, both) in vecs.read().unwrap().iter().enumerate() {
        let (change, added) = (Change::ALL[thread / 2], first_contents(thread));
        let (kept, last) = both.split_at(both.len() - added.len());
        let mut kept = kept.to_vec();
        if change == Change::InRetain {
            kept.sort_unstable();
        }
        assert_eq!(
            kept,
            on_the_host(change, thread),
            "{change:?}, thread {thread}"
        );
        assert_eq!(last, Vec::from_iter(added));
    }
}

#[test]
fn a_failed_thread_leaves_what_the_host_would_and_leaks_only_a_vec_that_it_lent() {
    // `Rebuild` has freed the lent vector and made another.
    let module = module();
    change_and_compare(&module);
    assert_eq!(module.heap_stats().unwrap().live_blocks, LENDING.len());
    module.verify_heap().unwrap();

    let module = checked_module(Heap::cuda());
    change_and_compare(&module);
    let leaks = module.leaks().unwrap();
    assert_eq!(leaks.kinds(), [FindingKind::LeakAfterPanic; 2], "{leaks}");
}

#[test]
fn pushes_that_fill_the_heap_lose_nothing_and_leak_nothing() {
    let (module, grid) = (module_with(Heap::fast(1 << 20)), Grid::covering(256));
    let mut vecs = DeviceVecs::new(&module, 256).unwrap();
    let mut lens = vec![0; 256];
    for _ in 0..2 {
        let outcome = module.launch(grid, push_for_ever(&mut vecs));
        assert!(
            matches!(outcome, Err(Error::OutOfHeap { .. })),
            "{outcome:?}"
        );
        for (vec, len) in vecs.read().unwrap().iter().zip(&mut lens) {
            // Each ended with a full vector, whose capacity had only ever doubled.
            assert!(vec.len() >= *len && vec.len().count_ones() <= 1);
            assert!(vec.iter().copied().eq(0..vec.len() as u64));
            *len = vec.len();
        }
        let filled = lens.iter().filter(|&&len| len > 0).count();
        assert_eq!(module.heap_stats().unwrap().live_blocks, filled);
        assert!(8 * lens.iter().sum::<usize>() > 1 << 18);
    }
    // The heap has no room for the copies that a loan wants.
    module
        .launch(grid, replace_with_nothing(&mut vecs))
        .unwrap();
    assert_eq!(module.heap_stats().unwrap().live_blocks, 0);
}
