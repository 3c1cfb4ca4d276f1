//! Operations on whole buffers. `#[kernel(operator)]` and `#[kernel(predicate)]` make kernels of these.

pub(crate) mod fill;
mod look_back;
mod tile;
mod wide_stores;

use crate::warp::combine::{ballot, reduce_whole, scan_whole};
use crate::{Block, hw, thread};
use bytemuck::{Pod, Zeroable};
use look_back::Chain;
pub use look_back::state_words;
pub use tile::tile_len;
use tile::{Share, each_row};

/// The threads in a block of these kernels.
pub const BLOCK: usize = 256;

/// What the host tells one of these kernels, beside its input and output.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Job {
    /// For a reduction, how many tiles each block takes.
    pub rounds: usize,
    /// For a scan, not zero if an element's own value does not count.
    pub is_exclusive: usize,
    /// For the others, the address of [`state_words`] zeros.
    pub states: u64,
    /// And the address for the total, or for the number selected.
    pub result: u64,
}

/// Reduces each block's tiles to one element of `out`.
///
/// # Safety
/// The grid has one dimension, and `out` an element for each block.
#[inline(always)]
pub unsafe fn reduce<T: Pod>(
    (input, identity, out, job): (&[T], T, *mut T, Job),
    block: &mut Block,
    combine: impl Fn(T, T) -> T,
) {
    let (number, mut total) = (thread::block_idx_x() as usize, identity);
    for round in 0..job.rounds {
        let share = Share::in_round(input, number, round, job.rounds);
        let rows = share.load_fours(identity);
        each_row::<T>(
            #[inline(always)]
            |row| {
                let [a, b, c, d] = rows[row];
                let own = combine(combine(a, b), combine(c, d));
                total = combine(total, reduce_whole(own, &combine));
            },
        );
    }
    let (_, total) = block.across_warps(total, combine);
    if thread::thread_idx_x() == 0 {
        // SAFETY: the caller's promise.
        unsafe { out.add(number).write(total) };
    }
}

/// Writes the running totals, reading and writing each element once.
///
/// # Safety
/// The grid has a block for each tile, `out` is as long as `input`, and the job's addresses are good.
#[inline(always)]
pub unsafe fn scan<T: Pod>(
    (input, identity, out, job): (&[T], T, *mut T, Job),
    block: &mut Block,
    combine: impl Fn(T, T) -> T,
) {
    // SAFETY: the caller's promise.
    let chain = unsafe { Chain::join(job, block) };
    let share = Share::in_round(input, chain.tile, 0, 1);
    let (mut rows, mut of_warp) = (share.load_fours(identity), identity);
    each_row::<T>(
        #[inline(always)]
        |row| {
            let [a, b, c, d] = rows[row];
            let lanes = scan_whole(combine(combine(a, b), combine(c, d)), &combine);
            let mut before = (lanes.exclusive).map_or(of_warp, |lanes| combine(of_warp, lanes));
            for element in &mut rows[row] {
                let through = combine(before, *element);
                *element = if job.is_exclusive == 0 {
                    through
                } else {
                    before
                };
                before = through;
            }
            of_warp = combine(of_warp, lanes.total);
        },
    );
    let before = chain.before_warp(block, of_warp, identity, &combine);
    each_row::<T>(
        #[inline(always)]
        |row| {
            for element in &mut rows[row] {
                *element = combine(before, *element);
            }
        },
    );
    // SAFETY: the caller's promise, and no other warp has this share.
    unsafe { share.store_fours(out, &rows) };
}

/// Copies the elements that are wanted, in order, reading each once.
///
/// # Safety
/// As for [`scan`].
#[inline(always)]
pub unsafe fn select<T: Pod>(
    (input, padding, out, job): (&[T], T, *mut T, Job),
    block: &mut Block,
    is_wanted: impl Fn(T) -> bool,
) {
    // SAFETY: the caller's promise.
    let chain = unsafe { Chain::join(job, block) };
    let share = Share::in_round(input, chain.tile, 0, 1);
    let (rows, wanted) = share.load_ones(padding, is_wanted);
    let of_warp = reduce_whole(wanted.count_ones(), u32::wrapping_add);
    let before = chain.before_warp(block, of_warp as usize, 0, usize::wrapping_add);
    // Only after a panic, which leaves the counts arbitrary. No element moves to a later place.
    if before > share.first {
        return;
    }
    let (out, below, mut written) = (out.wrapping_add(before), hw::lanes_below(), 0);
    each_row::<T>(
        #[inline(always)]
        |row| {
            for (turn, element) in (4 * row as u32..).zip(rows[row]) {
                let is_kept = wanted & 1 << turn != 0;
                let lanes = ballot(is_kept);
                if is_kept {
                    let place = written + (lanes & below).count_ones();
                    // SAFETY: the place is no later than the element's own. After a panic two threads can get
                    // the same one, which is why the stores are atomic.
                    unsafe { hw::global::store_in_pieces(out.add(place as usize), element) };
                }
                written += lanes.count_ones();
            }
        },
    );
}
