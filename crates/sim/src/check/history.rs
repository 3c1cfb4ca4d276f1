//! The last accesses to each piece of memory, against which the next is checked for a race.
//!
//! A cell keeps the last plain write, and a [`Pair`] for each other kind of access since. Atomics can
//! order any few of many readers, so where a kernel releases, a [`Crowd`] keeps the others too.

use std::collections::BTreeMap;
use std::ops::Range;

use super::order::Viewpoint;
use super::pages::{PAGE, Pages, pieces};
use super::released::Released;
use super::report::AccessKind;
use super::stamp::{Crowd, Pair, Stamp};

/// Beyond this many bytes, the history starts afresh. A release orders only accesses before it, so
/// the two can be forgotten together.
const MOST_BYTES: usize = 2 << 30;

/// About what an address that is released through takes, with the part of a view that is its own.
const RELEASED_BYTES: usize = 400;

/// As a power of two.
const WIDEST_CELL: u32 = 4;

const READS: usize = 0;
const ATOMIC_READS: usize = 1;
const ATOMIC_WRITES: usize = 2;

/// Its cells are as wide as the narrowest access to it has been. Each list is empty until it is needed.
#[derive(Default)]
struct Page {
    shift: u32,
    /// A bit for each widest cell that may have an access.
    touched: u64,
    writes: Vec<Stamp>,
    pairs: [Vec<Pair>; 3],
    crowds: Vec<Crowd>,
}

#[derive(Default)]
pub(super) struct History {
    pages: Pages<Page>,
    bytes: usize,
    pub(super) released: BTreeMap<u64, Released>,
}

impl History {
    /// Adds an access, which lies in one page, and gives one that it races with.
    #[inline(always)]
    pub(super) fn record(
        &mut self,
        (address, size): (u64, usize),
        next: Stamp,
        order: &Viewpoint,
        keeps_crowd: bool,
    ) -> Option<Stamp> {
        let shift = (address | size as u64 | 1 << WIDEST_CELL).trailing_zeros();
        let page = self.pages.get_or(address, || Page {
            shift,
            ..Page::default()
        });
        let kind = match next.kind() {
            AccessKind::Read => Some(READS),
            AccessKind::AtomicRead => Some(ATOMIC_READS),
            AccessKind::AtomicWrite => Some(ATOMIC_WRITES),
            _ => None,
        };
        if shift < page.shift
            || kind.map_or(page.writes.is_empty(), |kind| page.pairs[kind].is_empty())
        {
            self.bytes += page.prepare(shift, kind);
        }
        let offset = address as usize % PAGE;
        page.touched |= widest_cells(&(offset..offset + size));
        let mut racing = None;
        for cell in offset >> page.shift..(offset + size) >> page.shift {
            let mut check = |earlier: Stamp| {
                if earlier.races_with(next, order) {
                    racing = Some(earlier);
                }
            };
            let Some(kind) = kind else {
                page.for_each_in(cell..cell + 1, |_, earlier| check(earlier));
                page.clear(cell..cell + 1);
                page.writes[cell] = next;
                continue;
            };
            match kind == READS && page.pairs[ATOMIC_WRITES].is_empty() {
                true => page.writes.get(cell).copied().into_iter().for_each(check),
                false => page.for_each_but_crowds(cell..cell + 1, |_, earlier| check(earlier)),
            }
            if let (Some(read), true) = (page.pairs[kind][cell].add(next, order), keeps_crowd) {
                self.bytes += page.add_to_crowd(cell, read);
            }
        }
        racing
    }

    /// For each site, an access in `range` that races with `next`, and its address.
    pub(super) fn find_races(
        &mut self,
        range: Range<u64>,
        next: Stamp,
        order: &Viewpoint,
    ) -> Vec<(u64, Stamp)> {
        let mut found: Vec<(u64, Stamp)> = Vec::new();
        for (address, offsets) in pieces(range) {
            let Some(page) = self.pages.get(address) else {
                continue;
            };
            let start = address - offsets.start as u64;
            for cells in page.touched_cells(offsets) {
                page.for_each_in(cells, |cell, earlier| {
                    let is_new = |(_, known): &(u64, Stamp)| known.site() != earlier.site();
                    if earlier.races_with(next, order) && found.iter().all(is_new) {
                        found.push((start + (cell << page.shift) as u64, earlier));
                    }
                });
            }
        }
        found.sort_by_key(|&(address, _)| address);
        found
    }

    /// For memory that has a new owner.
    pub(super) fn forget(&mut self, range: Range<u64>) {
        (self.released.extract_if(range.clone(), |_, _| true)).for_each(drop);
        for (address, offsets) in pieces(range) {
            if let Some(page) = self.pages.get(address) {
                page.forget(offsets);
            }
        }
    }

    /// Forgetting an access can hide a race, but never makes one up.
    #[inline]
    pub(super) fn keep_within_limit(&mut self) {
        if self.bytes + self.released.len() * RELEASED_BYTES > MOST_BYTES {
            *self = Self::default();
        }
    }
}

impl Page {
    /// The cells of some bytes that may have an access, in stretches.
    fn touched_cells(&self, offsets: Range<usize>) -> impl Iterator<Item = Range<usize>> + use<> {
        let (mut left, shift) = (self.touched & widest_cells(&offsets), self.shift);
        std::iter::from_fn(move || {
            let first = (left != 0).then(|| left.trailing_zeros())?;
            let after = first + (left >> first).trailing_ones();
            left &= u64::MAX.unbounded_shl(after);
            let [start, end] = [first, after].map(|cell| (cell as usize) << WIDEST_CELL);
            Some(start.max(offsets.start) >> shift..end.min(offsets.end).div_ceil(1 << shift))
        })
    }

    fn forget(&mut self, offsets: Range<usize>) {
        let width = 1 << WIDEST_CELL;
        let whole = offsets.start.next_multiple_of(width)..offsets.end / width * width;
        (self.touched_cells(offsets)).for_each(|cells| self.clear(cells));
        if !whole.is_empty() {
            self.touched &= !widest_cells(&whole);
        }
    }

    /// Visits each access of some cells, with its cell. Some of them are none.
    #[inline(always)]
    fn for_each_in(&self, cells: Range<usize>, mut visit: impl FnMut(usize, Stamp)) {
        for (cell, crowd) in numbered(&self.crowds, &cells) {
            crowd.iter().for_each(|read| visit(cell, read));
        }
        self.for_each_but_crowds(cells, visit);
    }

    #[inline(always)]
    fn for_each_but_crowds(&self, cells: Range<usize>, mut visit: impl FnMut(usize, Stamp)) {
        for pairs in self.pairs.iter().rev() {
            for (cell, &Pair([first, second])) in numbered(pairs, &cells) {
                visit(cell, first);
                visit(cell, second);
            }
        }
        numbered(&self.writes, &cells).for_each(|(cell, &write)| visit(cell, write));
    }

    #[inline(always)]
    fn clear(&mut self, cells: Range<usize>) {
        if let Some(writes) = self.writes.get_mut(cells.clone()) {
            writes.fill(Stamp::default());
        }
        for pairs in &mut self.pairs {
            if let Some(pairs) = pairs.get_mut(cells.clone()) {
                pairs.fill(Pair::default());
            }
        }
        if let Some(crowds) = self.crowds.get_mut(cells) {
            crowds.iter_mut().for_each(Crowd::clear);
        }
    }

    fn bytes(&self) -> usize {
        let pairs: usize = self.pairs.iter().map(|pairs| size_of_val(&**pairs)).sum();
        size_of_val(&*self.writes) + pairs + size_of_val(&*self.crowds)
    }

    /// Gives the bytes that this took.
    #[inline(never)]
    fn add_to_crowd(&mut self, cell: usize, read: Stamp) -> usize {
        let missing = (PAGE >> self.shift) - self.crowds.len();
        self.crowds.resize(PAGE >> self.shift, Crowd::default());
        missing * size_of::<Crowd>() + self.crowds[cell].add(read)
    }

    /// Makes room for a plain write or another kind of access, and gives the bytes that this took.
    #[inline(never)]
    fn prepare(&mut self, shift: u32, kind: Option<usize>) -> usize {
        fn split<T: Clone>(cells: &mut Vec<T>, by: u32) {
            *cells = (0..cells.len() << by)
                .map(|cell| cells[cell >> by].clone())
                .collect();
        }
        let before = self.bytes();
        if let Some(by @ 1..) = self.shift.checked_sub(shift) {
            split(&mut self.writes, by);
            self.pairs.iter_mut().for_each(|pairs| split(pairs, by));
            split(&mut self.crowds, by);
            self.shift = shift;
        }
        match kind {
            None => self.writes.resize(PAGE >> self.shift, Stamp::default()),
            Some(kind) => self.pairs[kind].resize(PAGE >> self.shift, Pair::default()),
        }
        self.bytes() - before
    }
}

/// The entries of a list for some cells, or none if the list is still empty.
#[inline(always)]
fn numbered<'l, T>(list: &'l [T], cells: &Range<usize>) -> impl Iterator<Item = (usize, &'l T)> {
    (cells.start..).zip(list.get(cells.clone()).unwrap_or_default())
}

/// A bit for each widest cell that has any of these bytes of a page, which are not none.
#[inline(always)]
fn widest_cells(offsets: &Range<usize>) -> u64 {
    const { assert!(PAGE >> WIDEST_CELL == 64) };
    let [first, last] = [offsets.start, offsets.end - 1].map(|offset| offset >> WIDEST_CELL);
    u64::MAX << first & u64::MAX >> (63 - last)
}
