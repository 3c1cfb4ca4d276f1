//! The memory of a heap that grows: addresses for all that it may ever hold, mapped in steps.

use super::layout::GROWING_PAGE_BYTES;
use crate::memory::pages::{Pages, Reservation, page_size};
use crate::{Device, Error, Result};
use std::ops::Range;
use std::sync::Arc;

const FIRST_STEP: u64 = 48 << 20;
/// For the first step and the tables that do not grow. With the others, a heap then starts in under 64 MiB.
const FIRST_STEP_AND_TABLES: u64 = 58 << 20;
/// Under compute-sanitizer, where the first step is the only one.
const ONLY_STEP: u64 = 256 << 20;
/// Each step doubles the heap until they are this long. Memory goes back only in whole steps.
const LONGEST_STEP: u64 = 1 << 30;

pub(super) struct Arena {
    device: Device,
    /// The unit of mapping.
    granule: u64,
    addresses: Arc<Reservation>,
    /// In order of address. There are gaps where memory was given back.
    steps: Vec<Pages>,
    is_sanitized: bool,
    tables: Vec<Table>,
}

/// Some bytes for each page, which have memory up to the last page that has.
struct Table {
    bytes_per_page: u64,
    addresses: Arc<Reservation>,
    steps: Vec<Pages>,
}

impl Arena {
    /// `limit` is whole granules. It has a table for each of `bytes_per_page`, and the heap has
    /// `fixed_bytes` of others.
    pub fn new(
        device: &Device,
        limit: u64,
        bytes_per_page: &[u64],
        fixed_bytes: u64,
    ) -> Result<Self> {
        let granule = page_size(device)?;
        let table = |&bytes_per_page: &u64| {
            let bytes = (limit / GROWING_PAGE_BYTES * bytes_per_page).next_multiple_of(granule);
            Ok(Table {
                bytes_per_page,
                addresses: Reservation::new(device, 0, bytes)?,
                steps: Vec::new(),
            })
        };
        let mut arena = Self {
            device: device.clone(),
            granule,
            addresses: Reservation::new(device, 0, limit)?,
            steps: Vec::new(),
            is_sanitized: std::env::var_os("NV_SANITIZER_INJECTION_PORT_BASE").is_some(),
            tables: bytes_per_page.iter().map(table).collect::<Result<_>>()?,
        };
        let room = FIRST_STEP_AND_TABLES - fixed_bytes.next_multiple_of(granule);
        let first = match arena.is_sanitized {
            true => limit.min(ONLY_STEP),
            false => (limit / 4)
                .min(FIRST_STEP)
                .min(room)
                .next_multiple_of(granule),
        };
        arena.map(arena.start()..arena.start() + first)?;
        Ok(arena)
    }

    pub fn start(&self) -> u64 {
        self.addresses.range.start
    }

    pub fn table_start(&self, table: usize) -> Option<u64> {
        Some(self.tables.get(table)?.addresses.range.start)
    }

    /// The pages of each step.
    pub fn steps(&self) -> impl Iterator<Item = Range<u32>> {
        (self.steps.iter()).map(|step| self.page_at(step.range.start)..self.page_at(step.range.end))
    }

    /// Every page below this one has memory.
    pub fn mapped(&self) -> u32 {
        self.page_at(self.first_gap().start)
    }

    fn page_at(&self, address: u64) -> u32 {
        ((address - self.start()) / GROWING_PAGE_BYTES) as u32
    }

    fn first_gap(&self) -> Range<u64> {
        let mut start = self.start();
        for step in &self.steps {
            if step.range.start > start {
                return start..step.range.start;
            }
            start = step.range.end;
        }
        start..self.addresses.range.end
    }

    /// Maps until `wanted` pages, which are within the limit, have memory.
    pub fn grow_to(&mut self, wanted: u32) -> Result<()> {
        while self.mapped() < wanted {
            if self.is_sanitized {
                return Err(Error::Unsupported(
                    "compute-sanitizer takes memory that is mapped under a running kernel for \
                     invalid; a heap of `Heap::fast(bytes)` has all of its own from the start"
                        .into(),
                ));
            }
            let gap = self.first_gap();
            let needed = self.start() + u64::from(wanted) * GROWING_PAGE_BYTES - gap.start;
            let free = self.device.memory_info()?.free as u64;
            let ahead = (gap.start - self.start()).min(LONGEST_STEP).min(free / 2);
            let bytes = needed.max(ahead).next_multiple_of(self.granule);
            let step = gap.start..gap.end.min(gap.start + bytes);
            if step.end - step.start > free {
                let (requested, free) = ((step.end - step.start) as usize, free as usize);
                return Err(Error::OutOfMemory { requested, free });
            }
            self.map(step)?;
        }
        Ok(())
    }

    /// After an error, it holds what it did before.
    fn map(&mut self, range: Range<u64>) -> Result<()> {
        let (pages, granule) = (u64::from(self.page_at(range.end)), self.granule);
        let step = Pages::map(&self.addresses, range)?;
        let covered: Result<()> = self.tables.iter_mut().try_for_each(|table| {
            let start = table.addresses.range.start;
            let end = start + (pages * table.bytes_per_page).next_multiple_of(granule);
            let missing = table.steps.last().map_or(start, |step| step.range.end)..end;
            if !missing.is_empty() {
                table.steps.push(Pages::map(&table.addresses, missing)?);
            }
            Ok(())
        });
        covered.inspect_err(|_| self.shrink_tables())?;
        let place = (self.steps).partition_point(|other| other.range.start < step.range.start);
        self.steps.insert(place, step);
        Ok(())
    }

    /// Unmaps the steps whose pages are `unused`. No kernel may be using them.
    pub fn unmap(&mut self, unused: &[Range<u32>]) {
        let mut pages = self.steps().collect::<Vec<_>>().into_iter();
        (self.steps).retain(|_| pages.next().is_some_and(|pages| !unused.contains(&pages)));
        self.shrink_tables();
    }

    fn shrink_tables(&mut self) {
        let pages = u64::from(self.steps().last().map_or(0, |step| step.end));
        for table in &mut self.tables {
            let end = table.addresses.range.start + pages * table.bytes_per_page;
            table.steps.retain(|step| step.range.start < end);
        }
    }
}
