//! One block of the checked heap: its header and its shadow.

use super::contents::RED;
use super::shape::{FRONT, Shape};
use super::{log, shadow};
use crate::abi::checked::{Event, GRANULE, Problem, Subject};
use crate::abi::pointer_to;
use crate::atomic::{AtomicU32, Ordering::Relaxed};
use crate::hw;
use bytemuck::Zeroable;
use core::num::NonZeroU64;

/// The low bits of a block's state. Its generation is the rest.
pub mod flag {
    pub const FREED: u32 = 1;
    /// The launch that allocated it is over.
    pub const SETTLED: u32 = 2;
    /// The thread that had it panicked.
    pub const ORPHANED: u32 = 4;
    /// The host has it, in a `DeviceVecs`.
    pub const IN_SLOT: u32 = 8;
    /// A thread of this launch took it out of such a slot.
    pub const TAKEN: u32 = 16;
    /// A raw pointer to it exists, so its written bits may be incomplete.
    pub const EXPOSED: u32 = 32;
    pub const ALL: u32 = 63;
}

#[repr(C, align(16))]
#[derive(Clone, Copy)]
struct Header {
    allocated: Event,
    shape: Shape,
    /// The generation and the flags. It alone changes, atomically.
    state: u32,
    /// Of the rest, since nothing stops another module's kernel from overwriting it.
    checksum: u32,
}

const _: () = assert!(size_of::<Header>() as u64 + GRANULE == FRONT);

#[inline(always)]
fn mix(value: u64) -> u32 {
    ((value ^ value >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32
}

impl Header {
    #[inline(always)]
    fn sum(&self) -> u32 {
        let Event {
            site,
            launch,
            thread,
        } = self.allocated;
        let origin = (u64::from(site) << 32 | u64::from(launch)) ^ thread.rotate_left(17);
        (mix(self.shape.0) ^ mix(origin).rotate_left(11) ^ (self.state & !flag::ALL))
            .wrapping_add(1)
    }
}

/// The address of the data of a block that the shadow shows, live or quarantined.
#[derive(Clone, Copy)]
pub struct Block(NonZeroU64);

impl Block {
    /// # Safety
    /// `start` is zero, or is where a block's data starts.
    #[inline(always)]
    pub unsafe fn from_start(start: u64) -> Option<Self> {
        NonZeroU64::new(start).map(Self)
    }

    /// # Safety
    /// The shadow shows a header at this address.
    #[inline(always)]
    pub unsafe fn from_header(header: u64) -> Self {
        // SAFETY: a block does not wrap around.
        Self(unsafe { NonZeroU64::new_unchecked(header + FRONT) })
    }

    #[inline(always)]
    pub fn starting_at(address: u64) -> Option<Self> {
        let header = address.wrapping_sub(FRONT);
        let found = address.is_multiple_of(GRANULE) && shadow::get(header) == Some(shadow::HEADER);
        // SAFETY: the shadow says so.
        found.then(|| unsafe { Self::from_header(header) })
    }

    #[inline(always)]
    pub fn around(address: u64) -> Option<Self> {
        // SAFETY: the shadow says so.
        shadow::header_before(address).map(|header| unsafe { Self::from_header(header) })
    }

    #[inline(always)]
    pub fn was_abandoned(address: u64) -> bool {
        shadow::get(address.wrapping_sub(FRONT)) == Some(shadow::ABANDONED)
    }

    /// Lays a block out in memory that the heap below gave for `shape`.
    #[inline(always)]
    pub fn create(base: u64, shape: Shape, allocated: Event) -> Self {
        let (start, size) = (base + shape.lead(), shape.size());
        // SAFETY: the shadow is about to say so.
        let block = unsafe { Self::from_header(start - FRONT) };
        let mut header = Header {
            allocated,
            shape,
            // A counter would be one word that every thread updates.
            state: mix(hw::clock() ^ allocated.thread << 40) & !flag::ALL,
            checksum: 0,
        };
        header.checksum = header.sum();
        // SAFETY: the header lies in the outer block, which this thread alone has.
        unsafe { block.header().write(header) };
        let whole = size & !(GRANULE - 1);
        block.paint(shape);
        shadow::set_header(start - FRONT);
        shadow::set(start - 2 * GRANULE, shadow::FRONT);
        shadow::set(start - GRANULE, shadow::FRONT);
        shadow::fill(start, start + whole, shadow::FULL);
        if size > whole {
            shadow::set(start + whole, (size - whole) as u8);
        }
        shadow::set(start + shape.rounded_size(), shadow::REAR);
        let written_bits = start + shape.guarded_size();
        shadow::fill(written_bits, start + shape.extent(), shadow::REAR);
        block
    }

    /// Takes the block out of the shadow, and returns the address of the outer block.
    #[inline(always)]
    pub fn destroy(self) -> u64 {
        let (start, shape) = (self.start(), self.shape());
        shadow::fill(start - FRONT, start + shape.extent(), shadow::NOTHING);
        start - shape.lead()
    }

    #[inline(always)]
    pub fn start(self) -> u64 {
        self.0.get()
    }

    #[inline(always)]
    pub fn at<T>(self, offset: i64) -> *mut T {
        pointer_to(self.start().wrapping_add_signed(offset))
    }

    #[inline(always)]
    fn header(self) -> *mut Header {
        self.at(-(FRONT as i64))
    }

    #[inline(always)]
    pub fn shape(self) -> Shape {
        // SAFETY: a block has a header.
        unsafe { (*self.header()).shape }
    }

    #[inline(always)]
    pub fn allocated(self) -> Event {
        // SAFETY: a block has a header.
        unsafe { (*self.header()).allocated }
    }

    #[inline(always)]
    fn atomic_state(&self) -> &AtomicU32 {
        // SAFETY: a block has a header, whose state changes only through this.
        unsafe { AtomicU32::from_ptr(&raw mut (*self.header()).state) }
    }

    #[inline(always)]
    pub fn state(self) -> u32 {
        self.atomic_state().load(Relaxed)
    }

    /// Returns the state before.
    #[inline(always)]
    pub fn set_flags(self, flags: u32) -> u32 {
        self.atomic_state().fetch_or(flags, Relaxed)
    }

    #[inline(always)]
    pub fn change_flags(self, set: u32, clear: u32) {
        self.set_flags(set);
        self.atomic_state().fetch_and(!clear, Relaxed);
    }

    /// The word with the written bit of the data's byte at `offset`, if the shape tracks writes.
    #[inline(always)]
    pub fn written_bits(&self, offset: u64) -> &AtomicU32 {
        let word = self.shape().guarded_size() + offset / 32 * 4;
        // SAFETY: such a block has a bit for each byte of its data.
        unsafe { AtomicU32::from_ptr(self.at(word as i64)) }
    }

    /// All zeros if the header is damaged, so that no report describes a block that never was.
    #[inline(always)]
    pub fn subject(self) -> Subject {
        // SAFETY: a block has a header, and a freed one keeps that event in its front red zone.
        let (header, freed) = unsafe { (*self.header(), *self.at::<Event>(-(GRANULE as i64))) };
        if header.checksum != header.sum() {
            return Subject::zeroed();
        }
        // A racing free may have set the flag and not yet have written the event.
        let is_freed = header.state & flag::FREED != 0 && freed.thread != RED as u64;
        Subject {
            kind: Subject::BLOCK,
            start: self.start(),
            size: header.shape.size(),
            align: header.shape.align(),
            allocated: header.allocated,
            freed: if is_freed { freed } else { Event::zeroed() },
        }
    }

    #[inline(always)]
    pub fn is_damaged(self) -> bool {
        // SAFETY: a block has a header.
        let header = unsafe { *self.header() };
        header.checksum != header.sum()
    }

    /// The block, unless its header is damaged; then that is reported, and the block abandoned.
    #[inline(always)]
    pub fn intact(self, event: Event) -> Option<Self> {
        if !self.is_damaged() {
            return Some(self);
        }
        shadow::set(self.start() - FRONT, shadow::ABANDONED);
        log::report_at(Problem::DamagedRedZone, event, self.start() - FRONT, 0);
        None
    }
}
