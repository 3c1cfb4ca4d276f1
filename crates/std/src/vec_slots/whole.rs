//! The kernels with which the host packs and frees all of the `Vec`s.

use super::VecBlock;
use crate::array::BLOCK;
use crate::{Block, kernel, thread};
use core::alloc::Layout;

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
        if let Some(slot) = slots.get(me).filter(|_| size != 0 && room != 0) {
            let from = core::ptr::with_exposed_provenance(slot.address);
            packed.add(start).copy_from_nonoverlapping(from, room);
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
