//! A byte for each granule of the heap, that says how much of it may be accessed.
//!
//! The fast heap is one known range, whose shadow grows with it. CUDA's lies wherever the driver put it, so its shadow is made
//! of chunks that are handed out, through a hash table, as blocks turn up in them.

use super::{control, is_over_fast_heap, tables};
use crate::abi::checked::{CHUNK, GRANULE, SPAN, SWEEP_GROUPS};
use crate::abi::pointer_to;
use crate::abi::tuning::repeat_rolled;
use crate::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use crate::heap::fast;

/// No block is here. The values from 1 to [`FULL`] count a live block's bytes.
pub const NOTHING: u8 = 0;
pub const FULL: u8 = GRANULE as u8;
/// The first granule of a block's header.
pub const HEADER: u8 = 0x20;
/// The same, once the header is known to be damaged. The block is then left alone for good.
pub const ABANDONED: u8 = 0x21;
/// The rest of the header, and the red zone after it.
pub const FRONT: u8 = 0x22;
pub const REAR: u8 = 0x23;
pub const FREED: u8 = 0x24;

#[inline(always)]
fn directory(slot: u32) -> &'static AtomicU64 {
    // SAFETY: callers stay below `chunk_count`, and the host keeps the tables alive.
    unsafe { &*pointer_to::<AtomicU64>(tables().directory).add(slot as usize) }
}

#[inline(always)]
fn longest_probe() -> &'static AtomicU32 {
    // SAFETY: the host keeps the tables alive, and the word is only accessed atomically.
    unsafe { AtomicU32::from_ptr(&raw mut (*control()).longest_probe) }
}

#[inline(always)]
fn chunk_count() -> u32 {
    ((tables().covered / CHUNK) as u32).max(1)
}

#[inline(always)]
fn slot_for(chunk: u64, probe: u32) -> u32 {
    (chunk as u32).wrapping_add(probe) % chunk_count()
}

/// Where `address` lies among the bytes that the shadow describes.
#[inline(always)]
pub fn offset_of(address: u64) -> Option<u64> {
    if is_over_fast_heap() {
        let offset = address.wrapping_sub(tables().start);
        let is_ready = offset < tables().always_ready
            || (offset < tables().covered && fast::is_ready(pointer_to(address)));
        return is_ready.then_some(offset);
    }
    let (chunk, mut probe) = (address / CHUNK, 0);
    loop {
        let slot = slot_for(chunk, probe);
        match directory(slot).load(Relaxed) {
            0 => return None,
            found if found == chunk => return Some(u64::from(slot) * CHUNK + address % CHUNK),
            _ if probe >= longest_probe().load(Relaxed) => return None,
            _ => probe += 1,
        }
    }
}

/// Whether the fast heap has `address`, or could grow to have it.
#[inline(always)]
fn is_in_fast_heap(address: u64) -> bool {
    is_over_fast_heap() && address.wrapping_sub(tables().start) < tables().covered
}

/// The inverse of [`offset_of`].
#[inline(always)]
pub fn address_of(offset: u64) -> u64 {
    if is_over_fast_heap() {
        tables().start + offset
    } else {
        directory((offset / CHUNK) as u32).load(Relaxed) * CHUNK + offset % CHUNK
    }
}

/// Finds shadow for a block of CUDA's heap. It fails if that heap has outgrown the shadow.
#[inline(always)]
pub fn cover(start: u64, bytes: u64) -> bool {
    let claim = |chunk| {
        (0..chunk_count()).any(|probe| {
            let entry = directory(slot_for(chunk, probe));
            if probe > 0 {
                longest_probe().fetch_max(probe, Relaxed);
            }
            match entry.load(Relaxed) {
                0 => (entry.compare_exchange(0, chunk, Relaxed, Relaxed))
                    .map_or_else(|found| found == chunk, |_| true),
                found => found == chunk,
            }
        })
    };
    let covered = (start / CHUNK..(start + bytes).div_ceil(CHUNK)).all(claim);
    if !covered {
        // SAFETY: as in `longest_probe`.
        unsafe { AtomicU64::from_ptr(&raw mut (*control()).status.out_of_shadow) }
            .store(1, Relaxed);
    }
    covered
}

#[inline(always)]
pub fn byte_at(offset: u64) -> *mut u8 {
    pointer_to::<u8>(tables().shadow).wrapping_add((offset / GRANULE) as usize)
}

/// `None` for an address that the shadow does not describe.
#[inline(always)]
pub fn get(address: u64) -> Option<u8> {
    match offset_of(address) {
        // SAFETY: the shadow has a byte for every offset.
        Some(offset) => Some(unsafe { byte_at(offset).read() }),
        None => is_in_fast_heap(address).then_some(NOTHING),
    }
}

/// As [`offset_of`], for an address in a block. The fast heap's pages are then known to be ready.
#[inline(always)]
fn offset_in_block(address: u64) -> Option<u64> {
    match is_over_fast_heap() {
        true => Some(address - tables().start),
        false => offset_of(address),
    }
}

/// Sets the granule that starts at `address`, in a block.
#[inline(always)]
pub fn set(address: u64, value: u8) {
    if let Some(offset) = offset_in_block(address) {
        // SAFETY: the shadow has a byte for every offset, and the caller has the granule's block.
        unsafe { byte_at(offset).write(value) };
    }
}

/// Sets the granules of a block from `start` to `end`, which are multiples of a granule.
#[inline(always)]
pub fn fill(mut start: u64, end: u64, value: u8) {
    while start < end {
        let Some(offset) = offset_in_block(start) else {
            return;
        };
        let bytes = match is_over_fast_heap() {
            true => end - start,
            false => (end - start).min(CHUNK - start % CHUNK),
        };
        // SAFETY: as in `set`, and the shadow of those bytes is in one piece.
        unsafe { fill_piece(byte_at(offset), byte_at(offset + bytes), value) };
        start += bytes;
    }
}

/// Writes ever wider parts until it is aligned, then words, and then ever narrower parts.
///
/// # Safety
/// The bytes from `at` to `end` are the caller's.
#[inline(always)]
unsafe fn fill_piece(mut at: *mut u8, end: *mut u8, value: u8) {
    macro_rules! write_if {
        ($is_due:expr, $part:ty) => {
            if $is_due & (at.wrapping_add(size_of::<$part>()) <= end) {
                // SAFETY: it is within the caller's bytes. It is aligned, since a part that was due
                // and did not fit leaves no room for a wider one.
                unsafe { at.cast::<$part>().write_volatile(repeated(value) as $part) };
                at = at.wrapping_add(size_of::<$part>());
            }
        };
    }
    write_if!(at.addr() & 1 != 0, u8);
    write_if!(at.addr() & 2 != 0, u16);
    write_if!(at.addr() & 4 != 0, u32);
    repeat_rolled(|| {
        write_if!(true, u64);
        at.wrapping_add(8) <= end
    });
    write_if!(true, u32);
    write_if!(true, u16);
    write_if!(true, u8);
    let _ = at;
}

#[inline(always)]
pub const fn repeated(byte: u8) -> u64 {
    u64::from_ne_bytes([byte; 8])
}

/// The flag of a span. Neighbouring spans fall to different groups, which spreads a sweep's work.
#[inline(always)]
pub fn span_flag(span: u64) -> *mut u8 {
    let (group, rank) = (span as u32 % SWEEP_GROUPS, span as u32 / SWEEP_GROUPS);
    pointer_to::<u8>(tables().spans)
        .wrapping_add((group * tables().spans_per_group + rank) as usize)
}

/// Marks the start of a block's header, for sweeps to find.
#[inline(always)]
pub fn set_header(address: u64) {
    if let Some(offset) = offset_in_block(address) {
        // SAFETY: as in `set`. Every span has a flag, to which all threads of a launch write one.
        unsafe {
            byte_at(offset).write(HEADER);
            span_flag(offset / SPAN).write_volatile(1);
        }
    }
}

/// The header of the block that `address` lies in, red zones included.
#[inline(always)]
pub fn header_before(address: u64) -> Option<u64> {
    let mut granule = address & !(GRANULE - 1);
    loop {
        let offset = offset_of(granule)?;
        // SAFETY: the shadow has a byte for every offset, and is whole, aligned words.
        let (byte, word) = unsafe {
            let word = byte_at(offset & !(8 * GRANULE - 1)).cast::<u64>();
            (byte_at(offset).read(), word.read())
        };
        granule -= match byte {
            HEADER => return Some(granule),
            NOTHING | ABANDONED => return None,
            _ if word == repeated(byte) => offset % (8 * GRANULE) + GRANULE,
            _ => GRANULE,
        };
    }
}
