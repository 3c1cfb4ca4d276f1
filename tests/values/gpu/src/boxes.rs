use alloc::collections::BTreeMap;
use warpheap_std::{Batch, BoxSlot, BoxSlots, prelude::*};

pub type Counts = BTreeMap<String, u32>;

/// A word "stop" is a panic while the thread has its map.
#[kernel]
pub fn count_words(lines: Batch<str>, mut tables: BoxSlots<Counts>) {
    let me = thread::global_index();
    if let Some(mut slot) = tables.get_mut(me) {
        for word in lines[me.get()].split_whitespace() {
            assert!(word != "stop", "told to stop");
            *slot.get_or_insert_default().entry(word.into()).or_default() += 1;
        }
    }
}

#[kernel(map)]
pub fn total_of(word: &str, tables: &[BoxSlot<Counts>]) -> u32 {
    let tables = tables.iter().filter_map(BoxSlot::get);
    tables.filter_map(|table| table.get(word)).sum()
}

pub trait Tree: Send + Sync + warpheap_std::Lockless {
    fn sum(&self) -> usize;
}

struct Leaf(usize);
struct Fork([Box<dyn Tree>; 2]);

impl Tree for Leaf {
    fn sum(&self) -> usize {
        self.0
    }
}

impl Tree for Fork {
    fn sum(&self) -> usize {
        self.0[0].sum() + self.0[1].sum()
    }
}

/// Adds a leaf of `weight` times the thread's number.
#[kernel]
pub fn grow(weight: usize, mut trees: BoxSlots<Box<dyn Tree>>) {
    let me = thread::global_index();
    if let Some(mut slot) = trees.get_mut(me) {
        let leaf = Box::new(Leaf(weight * me.get()));
        *slot = Some(match slot.take() {
            Some(old) => Box::new(Fork([old, leaf])),
            None => leaf,
        });
    }
}

#[kernel]
pub fn weigh_backwards(trees: &[BoxSlot<Box<dyn Tree>>], mut sums: DisjointSlice<usize>) {
    for (index, sum) in sums.grid_stride() {
        *sum = trees[trees.len() - 1 - index]
            .get()
            .map_or(0, |tree| tree.sum());
    }
}

pub struct Grumpy;

impl Drop for Grumpy {
    fn drop(&mut self) {
        panic!("do not drop me");
    }
}

#[kernel]
pub fn keep_grumpy(mut slots: BoxSlots<Grumpy>) {
    if let Some(mut slot) = slots.get_mut(thread::global_index()) {
        slot.get_or_insert_with(|| Grumpy);
    }
}

pub type Step = fn(u32) -> u32;

#[inline(never)]
fn copy_steps(from: &[&Step], to: &mut Vec<Step>) {
    to.extend(from.iter().map(|step| **step));
}

/// The address gets to the box from behind two references.
#[kernel]
pub fn keep_step(is_doubling: bool, mut steps: BoxSlots<Vec<Step>>) {
    let step: Step = if is_doubling { |x| 2 * x } else { |x| x + 7 };
    if let Some(mut slot) = steps.get_mut(thread::global_index()) {
        copy_steps(
            core::hint::black_box(&[&step]),
            slot.get_or_insert_default(),
        );
    }
}

#[kernel(map)]
pub fn take_steps(start: u32, steps: &[BoxSlot<Vec<Step>>]) -> Option<u32> {
    let steps = steps[thread::global_index().get()].get()?;
    Some(steps.iter().fold(start, |value, step| step(value)))
}

#[kernel(for T in [u8])]
pub fn keep_default<T: Default + Send + 'static>(mut slots: BoxSlots<T>) {
    if let Some(mut slot) = slots.get_mut(thread::global_index()) {
        slot.get_or_insert_default();
    }
}
