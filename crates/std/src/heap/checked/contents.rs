//! The patterns in a block's red zones and, once it is freed, in its data. They reveal writes that no
//! guard saw: those of other modules.

use super::block::Block;
use super::shape::Shape;
use super::{log, shadow};
use crate::abi::checked::{Details, Event, GRANULE, Problem};
use crate::abi::marker;
use bytemuck::Zeroable;

/// How much of a freed block is poisoned. The guard protects all of it.
const POISONED: u64 = 1024;

/// Sixteen bytes, accessed at once. Small numbers, ASCII and all ones match neither pattern.
type Granule = u128;
pub const RED: Granule = Granule::from_ne_bytes([0xCB; 16]);
const POISON: Granule = Granule::from_ne_bytes([0xDD; 16]);

impl Block {
    /// Callers keep to the red zones, the data and the written bits of an intact block.
    #[inline(always)]
    fn load(self, offset: i64) -> Granule {
        // SAFETY: those lie in the outer block.
        unsafe { self.at::<Granule>(offset).read_volatile() }
    }

    /// As for [`Self::load`]. Volatile keeps LLVM from making a loop of these a loop over bytes.
    #[inline(always)]
    fn store(self, offset: i64, value: Granule) {
        // SAFETY: those lie in the outer block.
        unsafe { self.at::<Granule>(offset).write_volatile(value) }
    }

    /// Writes a new block's red zones, and clears its written bits.
    #[inline(always)]
    pub fn paint(self, shape: Shape) {
        let whole = shape.size() & !(GRANULE - 1);
        self.store(-(GRANULE as i64), RED);
        self.store(whole as i64, RED);
        self.store(shape.rounded_size() as i64, RED);
        for offset in (shape.guarded_size()..shape.extent()).step_by(GRANULE as usize) {
            self.store(offset as i64, 0);
        }
    }

    #[inline(always)]
    pub fn zero(self, size: u64) {
        let whole = size & !(GRANULE - 1);
        for offset in (0..whole).step_by(GRANULE as usize) {
            self.store(offset as i64, 0);
        }
        self.store(whole as i64, RED & beyond(size));
    }

    /// Copies `size` bytes, which both blocks have, and keeps this block's red zone.
    #[inline(always)]
    pub fn copy_from(self, source: Self, size: u64) {
        let whole = (size & !(GRANULE - 1)) as i64;
        for offset in (0..whole).step_by(GRANULE as usize) {
            self.store(offset, source.load(offset));
        }
        self.store(
            whole,
            source.load(whole) & !beyond(size) | RED & beyond(size),
        );
    }

    /// Reports the first damaged byte of the red zones, and with `repair`, mends them.
    #[inline(always)]
    pub fn check_red_zones(self, event: Event, repair: bool) {
        let shape = self.shape();
        let last = shape.size() & !(GRANULE - 1);
        let zones = [
            (-(GRANULE as i64), Granule::MAX),
            (last as i64, beyond(shape.size())),
            (shape.rounded_size() as i64, Granule::MAX),
        ];
        let damage = zones.map(|(offset, mask)| (self.load(offset) ^ RED) & mask);
        if damage[0] | damage[1] | damage[2] == 0 {
            return;
        }
        let mut first = None;
        for ((offset, mask), damage) in zones.into_iter().zip(damage) {
            if damage != 0 {
                first = first.or(Some(offset + i64::from(damage.trailing_zeros() / 8)));
                if repair {
                    self.store(offset, self.load(offset) & !mask | RED & mask);
                }
            }
        }
        if let Some(offset) = first {
            self.report_damage(Problem::DamagedRedZone, event, offset);
        }
    }

    #[inline(always)]
    pub fn mark_freed(self, event: Event) {
        let (start, size) = (self.start(), self.shape().rounded_size());
        // SAFETY: the front red zone lies in the outer block.
        unsafe { self.at::<Event>(-(GRANULE as i64)).write(event) };
        shadow::fill(start, start + size, shadow::FREED);
        self.poison(size);
    }

    #[inline(always)]
    fn poison(self, size: u64) {
        for offset in (0..size.min(POISONED)).step_by(GRANULE as usize) {
            self.store(offset as i64, POISON);
        }
    }

    /// Reports, and undoes, a write to a freed block.
    #[inline(always)]
    pub fn check_poison(self) {
        let size = self.shape().rounded_size();
        let offsets = || (0..size.min(POISONED) as i64).step_by(GRANULE as usize);
        // With no early exit, the loads overlap.
        if offsets().fold(0, |damage, offset| damage | self.load(offset) ^ POISON) == 0 {
            return;
        }
        if let Some(offset) = offsets().find(|&offset| self.load(offset) != POISON) {
            let byte = offset + i64::from((self.load(offset) ^ POISON).trailing_zeros() / 8);
            self.report_damage(Problem::DamagedFreedBlock, Event::zeroed(), byte);
        }
        self.poison(size);
    }

    /// The writer is not known, so reports are grouped by where the block was allocated.
    #[inline(never)]
    #[unsafe(link_section = marker!(CHECKER))]
    fn report_damage(self, problem: Problem, event: Event, offset: i64) {
        if let Some(details) = log::report(problem, self.allocated(), 0) {
            *details = Details {
                event: if event.launch == 0 {
                    log::sometime()
                } else {
                    event
                },
                address: self.start().wrapping_add_signed(offset),
                subject: self.subject(),
                ..Details::zeroed()
            };
            if problem == Problem::DamagedRedZone {
                details.subject.freed = Event::zeroed();
            }
        }
    }
}

/// The bytes of a block's last granule that lie past its `size`.
#[inline(always)]
fn beyond(size: u64) -> Granule {
    Granule::MAX << (8 * (size % GRANULE))
}
