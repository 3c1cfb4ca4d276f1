//! The fast heap's memory, and its tables as they are between kernels.

mod arena;
mod grower;
mod layout;
mod verify;

use super::HeapStats;
use crate::memory::{Span, pages::page_size};
use crate::{Device, DeviceBuffer, DeviceSlice, Error, Result};
use arena::Arena;
use bytemuck::Pod;
use grower::Grower;
use std::mem::offset_of;
use std::ops::Range;
use warpheap_sim::Attendance;
use warpheap_std::abi::checked::GRANULE;
use warpheap_std::abi::fast::{Extent, Geometry, PageState};

const LEAST_BYTES: usize = 1 << 20;
const LEAST_LIMIT: usize = 8 << 20;

pub(crate) struct FastHeap {
    /// All of a fixed heap. Of one that grows, the tables that do not.
    memory: DeviceBuffer<u8>,
    grower: Option<Grower>,
    geometry: Geometry,
}

impl FastHeap {
    pub fn fixed(device: &Device, bytes: usize) -> Result<Self> {
        if bytes < LEAST_BYTES {
            return Err(Error::InvalidArgument(format!(
                "the fast heap needs at least 1 MiB, not {bytes} bytes"
            )));
        }
        let memory = DeviceBuffer::unwritten(device, bytes)?;
        let geometry = layout::fixed(memory.address(), bytes as u64);
        Self::cleared(memory, None, geometry)
    }

    /// With `is_checked`, the checker's shadow grows with it.
    pub fn growing(device: &Device, limit: usize, is_checked: bool) -> Result<Self> {
        if limit < LEAST_LIMIT {
            return Err(Error::InvalidArgument(format!(
                "a growing heap needs a limit of at least 8 MiB, not {limit} bytes"
            )));
        }
        let granule = page_size(device)?;
        let limit = layout::MOST_GROWING_BYTES.min(limit.min(device.memory_info()?.total) as u64);
        let limit = limit / granule * granule;
        let mut geometry = layout::growing(limit);
        let table_bytes = layout::place_tables(&mut geometry, 0);
        let memory = DeviceBuffer::unwritten(device, table_bytes as usize)?;
        layout::place_tables(&mut geometry, memory.address());
        let per_page = [layout::bitmap_bytes(&geometry), shadow_bytes(&geometry)];
        let per_page = &per_page[..1 + usize::from(is_checked)];
        let arena = Arena::new(device, limit, per_page, table_bytes)?;
        geometry.pages = arena.start();
        [geometry.bitmaps, geometry.shadow] =
            [0, 1].map(|table| arena.table_start(table).unwrap_or(0));
        let grower = Grower::new(device, arena, geometry.page_count)?;
        geometry.mailbox = grower.mailbox_address();
        Self::cleared(memory, Some(grower), geometry)
    }

    fn cleared(
        memory: DeviceBuffer<u8>,
        grower: Option<Grower>,
        geometry: Geometry,
    ) -> Result<Self> {
        let mut heap = Self {
            memory,
            grower,
            geometry,
        };
        heap.clear()?;
        Ok(heap)
    }

    pub fn geometry(&self) -> Geometry {
        self.geometry
    }

    /// Every address that a block could have.
    pub fn addresses(&self) -> Range<u64> {
        let Geometry { pages, .. } = self.geometry;
        match self.grower {
            Some(_) => {
                pages..pages + (u64::from(self.geometry.page_count) << self.geometry.page_shift)
            }
            None => self.memory.address()..self.memory.address() + self.memory.len() as u64,
        }
    }

    /// The pages that have memory, in stretches. The first starts at zero, and is never given back.
    pub fn steps(&self) -> Vec<Range<u32>> {
        match &self.grower {
            Some(grower) => grower.arena().steps().collect(),
            None => std::iter::once(0..self.geometry.page_count).collect(),
        }
    }

    /// Makes every page free.
    pub fn clear(&mut self) -> Result<()> {
        let (heap, steps) = (self.geometry, self.steps());
        let mut states = vec![PageState::UNREADY; self.page_span()];
        for step in steps {
            self.ready(&mut states, step)?;
        }
        self.zero(heap.tallies, heap.regions - heap.tallies)?;
        self.rewrite(&states, &[])?;
        self.rest()
    }

    /// Gives back the steps in which every page is free, and returns their size. No kernel may be running.
    pub fn trim(&self) -> Result<usize> {
        let mut states = self.states()?;
        let is_free = |page| matches!(states[page as usize], PageState::FREE | PageState::UNREADY);
        let steps = self.steps().into_iter().skip(1);
        let (unused, kept): (Vec<_>, Vec<_>) = steps.partition(|step| step.clone().all(is_free));
        let Some(gap) = unused.first() else {
            return Ok(0);
        };
        // Kernels ready no page above a gap, since they cannot tell which of those have memory.
        for step in kept.iter().filter(|step| step.start > gap.start) {
            let (before, mut start) = (states[indices(step)].to_vec(), step.start);
            for alike in before.chunk_by(|one, next| one == next) {
                let pages = start..start + alike.len() as u32;
                start = pages.end;
                if alike[0] == PageState::UNREADY {
                    self.ready(&mut states, pages)?;
                }
            }
        }
        (unused.iter()).for_each(|step| states[indices(step)].fill(PageState::UNREADY));
        self.rewrite(&states, &unused)?;
        Ok(unused.iter().map(Range::len).sum::<usize>() * self.geometry.page_bytes())
    }

    /// Clears the tables of `pages`, which have memory and no block, and makes them free in `states`.
    fn ready(&self, states: &mut [PageState], pages: Range<u32>) -> Result<()> {
        let heap = &self.geometry;
        let tables = [
            (heap.bitmaps, layout::bitmap_bytes(heap)),
            (heap.shadow, shadow_bytes(heap)),
        ];
        for (table, bytes) in tables.into_iter().filter(|&(table, _)| table != 0) {
            self.zero(
                table + u64::from(pages.start) * bytes,
                pages.len() as u64 * bytes,
            )?;
        }
        states[indices(&pages)].fill(PageState::FREE);
        Ok(())
    }

    /// Replaces the states, and drops the surveys, hints and queues that spoke of the old ones. It unmaps the
    /// `unused` steps last, so that no failure leaves the tables promising memory that has gone.
    fn rewrite(&self, states: &[PageState], unused: &[Range<u32>]) -> Result<()> {
        let heap = &self.geometry;
        self.write_states(states)?;
        self.zero(heap.regions, heap.states - heap.regions)?;
        let Some(grower) = &self.grower else {
            return Ok(());
        };
        let mapped = grower.arena().mapped();
        let extent = Extent {
            mapped: unused.first().map_or(mapped, |gap| gap.start.min(mapped)),
            mapped_before: states.len() as u32,
            refused: 0,
            visitor: 0,
        };
        self.table(heap.extent, 1, |table| table.copy_from(&[extent]))?;
        grower.unmap(unused);
        Ok(())
    }

    /// Precedes a launch that may allocate. The result must outlive the call that launches it.
    pub fn attend(&self) -> Result<Option<Attendance>> {
        self.grower.as_ref().map_or(Ok(None), Grower::attend)
    }

    /// Follows the module's kernels, once they have all finished and their faults have been explained.
    pub fn rest(&self) -> Result<()> {
        match self.grower.as_ref().is_some_and(Grower::rest) {
            true => self.zero(self.geometry.extent + offset_of!(Extent, refused) as u64, 4),
            false => Ok(()),
        }
    }

    /// Why a heap that grows did not, if it is one.
    pub fn explain_refusal(&self) -> Option<String> {
        self.grower.as_ref().map(Grower::explain_refusal)
    }

    pub fn stats(&self) -> Result<HeapStats> {
        Ok(HeapStats::new(
            &self.geometry,
            &self.states()?,
            &self.steps(),
        ))
    }

    /// The pages up to the last that has memory.
    fn page_span(&self) -> usize {
        self.steps().last().map_or(0, |step| step.end as usize)
    }

    fn states(&self) -> Result<Vec<PageState>> {
        let pages = self.page_span() as u32;
        let all: Vec<PageState> =
            self.read(self.geometry.states, layout::state_count(&self.geometry))?;
        Ok((0..pages)
            .map(|page| all[self.geometry.state_index(page) as usize])
            .collect())
    }

    /// The pages after these are not ready, or in a fixed heap, never free.
    fn write_states(&self, states: &[PageState]) -> Result<()> {
        let rest = if self.geometry.grows() {
            PageState::UNREADY
        } else {
            PageState::RUN_TAIL
        };
        let mut all = vec![rest; layout::state_count(&self.geometry)];
        for (page, &state) in (0..).zip(states) {
            all[self.geometry.state_index(page) as usize] = state;
        }
        self.table(self.geometry.states, all.len(), |table| {
            table.copy_from(&all)
        })
    }

    fn zero(&self, address: u64, bytes: u64) -> Result<()> {
        self.table::<u8, _>(address, bytes as usize, |bytes| bytes.set_bytes(0))
    }

    fn read<T: Pod>(&self, address: u64, len: usize) -> Result<Vec<T>> {
        self.table(address, len, |table| table.to_vec())
    }

    /// The range is a mapped part of one of the heap's tables.
    fn table<T: Pod, R>(
        &self,
        address: u64,
        len: usize,
        access: impl FnOnce(&mut DeviceSlice<T>) -> Result<R>,
    ) -> Result<R> {
        let mut span = Span::new(self.memory.device(), address, len);
        // SAFETY: the heap owns its tables, and is used only with its module locked and idle.
        access(unsafe { DeviceSlice::new_mut(&mut span) })
    }
}

fn indices(pages: &Range<u32>) -> Range<usize> {
    pages.start as usize..pages.end as usize
}

/// Of each page.
fn shadow_bytes(heap: &Geometry) -> u64 {
    heap.page_bytes() as u64 / GRANULE
}
