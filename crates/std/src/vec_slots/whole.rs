//! The kernels with which the host packs and frees all of the `Vec`s.

use super::VecBlock;
use crate::array::BLOCK;
use crate::bulk::UNIT;
use crate::hw::{self, bytes};
use crate::warp::combine::from_lane;
use crate::{Block, kernel, thread};
use core::alloc::Layout;
use core::ops::Range;

/// How much room this thread's `Vec` takes, at `stride` for each element.
#[inline(always)]
fn own_room(lens: &[usize], stride: usize) -> usize {
    let len = lens.get(thread::global_index().get());
    len.map_or(0, |len| len * stride)
}

/// Adds up the room that each block's `Vec`s take.
///
/// # Safety
/// `sums` has an element for each block of the one-dimensional grid.
#[kernel(block = BLOCK)]
#[unsafe(link_section = crate::abi::marker!(INTERNAL))]
pub unsafe fn warpheap_measure_vecs(
    lens: &[usize],
    stride: usize,
    sums: *mut usize,
    block: &mut Block,
) {
    let sum = block.reduce(own_room(lens, stride), usize::saturating_add);
    if thread::thread_idx_x() == 0 {
        // SAFETY: the caller's promise.
        unsafe { sums.add(thread::block_idx_x() as usize).write(sum) };
    }
}

/// Packs the `Vec`s end to end, and says in `starts` where each begins and then where the last ends.
///
/// # Safety
/// The slots hold `Vec`s of plain elements of `size` bytes. `bases` has the running totals of what
/// [`warpheap_measure_vecs`] found on this grid, with a stride of `size` or, if that is zero, of one.
/// `packed` has room for all, and `starts` has one more element than there are slots.
#[kernel(block = BLOCK)]
#[unsafe(link_section = crate::abi::marker!(INTERNAL))]
pub unsafe fn warpheap_pack_vecs(
    slots: &[VecBlock],
    lens: &[usize],
    size: usize,
    bases: &[usize],
    starts: *mut usize,
    packed: *mut u8,
    block: &mut Block,
) {
    let (me, room) = (thread::global_index().get(), own_room(lens, size.max(1)));
    // The bases are in the host's memory, so only one thread of the block crosses the bus for them.
    let base = match thread::thread_idx_x() {
        // SAFETY: there is one for each block.
        0 => unsafe { *bases.get_unchecked(thread::block_idx_x() as usize) },
        _ => 0,
    };
    let before = block.scan(base.saturating_add(room), usize::saturating_add);
    let start = before.exclusive.unwrap_or(base);
    // SAFETY: the caller vouches for every range, and no two threads' ranges overlap.
    unsafe {
        if me <= slots.len() {
            starts.add(me).write(start);
        }
        if size != 0 {
            let from = slots.get(me).map_or(0, |slot| slot.address);
            let from = core::ptr::with_exposed_provenance(from);
            copy_end_to_end(packed, start..start + room, from);
        }
    }
}

/// Where a warp gathers its lanes' bytes.
#[repr(align(16))]
struct Stage(#[allow(dead_code, reason = "used through pointers")] [u8; 2048]);

/// Copies each lane's bytes to its `own` range of `packed`.
///
/// Short ranges are mostly edges, each byte or word of which would be a write of its own to global memory.
/// So a warp gathers them in shared memory, and writes whole units.
///
/// # Safety
/// All lanes of each warp of a block of [`BLOCK`] call this once. Their ranges follow one another, and nothing
/// else accesses them. `from` has as many bytes as `own`.
#[inline(always)]
unsafe fn copy_end_to_end(packed: *mut u8, own: Range<usize>, from: *const u8) {
    let (first, end) = (from_lane(own.start, 0), from_lane(own.end, 31));
    // A byte of the stage is aligned as its place in `packed` is.
    let skew = (packed.addr() + first) % UNIT;
    let staged = skew..skew + (end - first);
    let stages = hw::shared_memory::<Stage, [Stage; BLOCK / 32]>().cast::<Stage>();
    let stage = (stages.wrapping_add(thread::thread_idx_x() as usize / 32)).cast::<u8>();
    let fits = staged.end <= size_of::<Stage>();
    // SAFETY: the caller's promise. The stage is this warp's, and only its `staged` bytes are used.
    unsafe {
        let to = match fits {
            true => stage.add(skew + (own.start - first)),
            false => packed.add(own.start),
        };
        if !own.is_empty() {
            to.copy_from_nonoverlapping(from, own.len());
        }
        if !fits {
            return;
        }
        hw::sync_warp(u32::MAX);
        let out = packed.add(first).wrapping_sub(skew);
        let lane = hw::lane() as usize;
        let middle = skew.next_multiple_of(UNIT)..staged.end / UNIT * UNIT;
        for at in (middle.start + lane * UNIT..middle.end).step_by(32 * UNIT) {
            bytes::store_unit(out.wrapping_add(at), bytes::load_unit(stage.add(at)));
        }
        // Half of the lanes take a byte of the first unit, and half a byte of the last.
        let at = match lane < UNIT {
            true => lane,
            false => middle.end.max(UNIT) + lane - UNIT,
        };
        if staged.contains(&at) && !middle.contains(&at) {
            out.wrapping_add(at).write(stage.add(at).read());
        }
    }
}

/// Frees the `Vec`s.
///
/// # Safety
/// The slots hold `Vec`s of this module's heap, with elements of this size and alignment, and are
/// not used again.
#[kernel]
#[unsafe(link_section = crate::abi::marker!(INTERNAL))]
pub unsafe fn warpheap_free_vecs(slots: &[VecBlock], element_size: usize, element_align: usize) {
    let Some(slot) = slots.get(thread::global_index().get()) else {
        return;
    };
    let bytes = slot.capacity * element_size;
    if bytes != 0 {
        let block = core::ptr::with_exposed_provenance_mut(slot.address);
        // SAFETY: this is the layout that the `Vec` allocated with.
        unsafe {
            alloc::alloc::dealloc(
                block,
                Layout::from_size_align_unchecked(bytes, element_align),
            )
        };
    }
}
