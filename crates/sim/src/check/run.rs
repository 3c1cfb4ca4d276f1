//! The checker's state during one launch, and what it does at each event of the machine.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;
use warpheap_ptx::syntax::{Scope, Space};

use super::Record;
use super::bytes::{Byte, Bytes};
use super::history::History;
use super::log::Log;
use super::order::Order;
use super::released::Reach;
use super::report::Event;
use super::sites::Site;
use super::spin::Spins;
use super::stalls::Whereabouts;
use super::taint::{Cause, Taints};
use super::zones::Zones;
use crate::code::{Access, Action, Callee, Control, Op, Reading};
use crate::context::lock;
use crate::machine::observer::{Meeting, Observer, Passage, Skipped, Step};
use crate::machine::{Identity, Launch, Triple};
use crate::module::Role;
use crate::registers::{first_lane, lanes};
use crate::semantics::warp::Collective;

pub(super) const WARPS_PER_SEAT: usize = 32;

/// A resident block.
#[derive(Default)]
pub(super) struct Seat {
    pub(super) order: Order,
    pub(super) warps: Vec<Warp>,
}

#[derive(Default)]
pub(super) struct Warp {
    pub(super) taints: Taints,
    /// Whether undefined bytes have ever been stored to one of its stacks.
    pub(super) has_tainted_stack: bool,
    pub(super) whereabouts: Whereabouts,
    /// The lanes that are in the heap's own code, and the frame with which each entered it.
    pub(super) trusted: u32,
    trusted_from: [u32; 32],
    /// The bytes that each lane's atomics on a whole word are meant for, and whether they write.
    pub(super) parts: Vec<(u64, u8, bool)>,
}

pub(super) struct Run {
    home: Arc<Mutex<Record>>,
    /// Taken from `home` for the launch.
    pub(super) record: Record,
    kernel: &'static str,
    pub(super) zones: Zones,
    pub(super) seats: Vec<Seat>,
    pub(super) history: History,
    /// Whether any code outside the heap has a fence, or an atomic that releases.
    pub(super) can_release: bool,
    /// Of shared memory and stacks.
    pub(super) bytes: Bytes,
    /// Of the bytes that are copies of unwritten ones.
    pub(super) causes: FxHashMap<u64, Cause>,
    /// For a thread that a line has led out of a block: the block's addresses, and its last address.
    pub(super) overruns: FxHashMap<(u32, Site), (std::ops::Range<u64>, u64)>,
    pub(super) spins: Spins,
    pub(super) log: Log,
    /// Whether a reported bug has lost a write or misled a branch, so that threads may wait in vain.
    pub(super) is_astray: bool,
    pub(super) has_lost_a_write: bool,
    pub(super) has_panicked: bool,
    is_over: bool,
    last_seat: usize,
}

/// A step's seat, and its warp there.
#[inline(always)]
pub(super) fn position(step: &Step) -> (usize, usize) {
    (step.block.seat as usize, step.first_thread as usize / 32)
}

#[inline]
pub(super) fn reach(op: &Op) -> Reach {
    match op.modifiers.scope {
        Some(Scope::Cta | Scope::Cluster) => Reach::Block,
        _ => Reach::Device,
    }
}

const SHARED_KEYS: u64 = 1 << 62;
const STACK_KEYS: u64 = 1 << 63;

/// One number for each byte of every space. `thread` counts within its block.
#[inline(always)]
pub(super) fn key_of(seat: usize, thread: u32, (space, address): (Space, u64)) -> u64 {
    match space {
        Space::Shared => SHARED_KEYS | (seat as u64) << 32 | address,
        Space::Local => STACK_KEYS | (seat as u64) << 48 | u64::from(thread) << 32 | address,
        _ => address,
    }
}

/// Of a key in global or shared memory.
pub(super) fn location_of(key: u64) -> (Space, u64) {
    match key & SHARED_KEYS {
        0 => (Space::Global, key),
        _ => (Space::Shared, (key as u32).into()),
    }
}

impl Run {
    pub(super) fn new(home: Arc<Mutex<Record>>, kernel: &'static str, zones: Zones) -> Self {
        Self {
            home,
            record: Record::default(),
            kernel,
            zones,
            seats: Vec::new(),
            history: History::default(),
            can_release: false,
            bytes: Bytes::default(),
            causes: FxHashMap::default(),
            overruns: FxHashMap::default(),
            spins: Spins::default(),
            log: Log::default(),
            is_astray: false,
            has_lost_a_write: false,
            has_panicked: false,
            is_over: false,
            last_seat: 0,
        }
    }

    /// `thread` is numbered as in a stamp.
    pub(super) fn event(&self, launch: &Launch, thread: u32, site: Site) -> Event {
        let per_block = launch.warps_per_block() * 32;
        Event {
            kernel: self.kernel,
            block: Triple::at((thread / per_block).into(), launch.grid_dim).0,
            thread: launch.thread_position(thread % per_block).0,
            line: self.record.sites.line(site),
        }
    }

    #[inline(always)]
    pub(super) fn warp(&mut self, step: &Step) -> &mut Warp {
        let (seat, warp) = position(step);
        &mut self.seats[seat].warps[warp]
    }

    /// The number of the step's lane zero, as in a stamp.
    #[inline]
    pub(super) fn first_thread(&self, step: &Step) -> u32 {
        let (seat, warp) = position(step);
        self.seats[seat].order.first_thread(warp)
    }

    #[inline]
    pub(super) fn sites(&mut self, step: &Step) -> [Site; 32] {
        self.record.sites.of(step.launch, step.frames, step.group)
    }

    /// Any op but one that only computes, in a warp with nothing to follow.
    #[inline(never)]
    fn follow(&mut self, step: &Step) {
        let ((seat, warp), active) = (position(step), step.active);
        if let Some(probed) = self.spins.warp(seat * WARPS_PER_SEAT + warp) {
            probed.moved |= step.group.lanes;
        }
        if !self.warp(step).taints.is_clean() {
            self.follow_undefined(step);
        }
        match &step.op.action {
            _ if active == 0 => {}
            &Action::Branch(target) if target <= step.group.pc => self.jump_back(step),
            Action::Read(Reading::Clock { .. }) => self.spins.give_up(),
            // A sleep has no scope.
            Action::Pause if step.op.modifiers.scope.is_some() => {
                let checked = active & !self.warp(step).trusted;
                self.seats[seat].order.fence(warp, checked, reach(step.op));
            }
            &Action::Note(role) => self.note(step, role),
            Action::Control(control) => self.control(step, control),
            _ => {}
        }
    }

    fn jump_back(&mut self, step: &Step) {
        self.spins.count_round();
        if self.spins.probe.is_none() {
            return;
        }
        let ((seat, warp), sites) = (position(step), self.sites(step));
        if self
            .spins
            .compare(seat * WARPS_PER_SEAT + warp, step, &sites)
            && !self.is_over
            && self.is_deadlocked()
        {
            self.report_stall(step.launch, None);
            self.is_over = true;
        }
    }

    fn control(&mut self, step: &Step, control: &Control) {
        let ((seat, index), active, base) = (position(step), step.active, step.group.base);
        self.last_seat = seat;
        let warp = self.warp(step);
        match control {
            Control::Call(call) => {
                let Callee::Direct(callee) = call.callee else {
                    return;
                };
                let callee = step.launch.module.function(callee);
                if callee.role == Role::Heap {
                    lanes(active & !warp.trusted)
                        .for_each(|lane| warp.trusted_from[lane] = base + step.code.rows);
                    warp.trusted |= active;
                } else if callee.builtin.is_some() {
                    self.spins.give_up();
                }
            }
            Control::Return if base > 0 => {
                let leaving =
                    lanes(active & warp.trusted).filter(|&lane| warp.trusted_from[lane] == base);
                warp.trusted &= !leaving.fold(0, |mask, lane| mask | 1 << lane);
            }
            Control::Return | Control::Exit => {
                warp.whereabouts.live &= !active;
                match control {
                    Control::Return => warp.whereabouts.returned |= active,
                    _ => self.has_panicked = true,
                }
                self.spins.give_up();
            }
            Control::Barrier(barrier) => {
                if barrier.waits {
                    warp.whereabouts.at_barrier |= active;
                    let sites = self.sites(step);
                    self.warp(step).whereabouts.wait_at(active, &sites);
                }
                if barrier.counted {
                    let number = step.register(step.op.inputs[0])[first_lane(active)] as usize % 16;
                    (self.seats[seat].order).arrive_at_counted_barrier(number, index, active);
                }
            }
            Control::Collective(_) => {
                warp.whereabouts.at_warp_operation |= active;
                let masks = step.register(step.op.inputs[0]);
                // Lanes that are all of their mask go on at once.
                if lanes(active).any(|lane| masks[lane] as u32 != active) {
                    let sites = self.sites(step);
                    self.warp(step).whereabouts.wait_at(active, &sites);
                }
            }
            _ => {}
        }
    }
}

impl Observer for Run {
    fn begin(&mut self, launch: &Launch) {
        self.can_release = launch.module.can_release();
        self.record = std::mem::take(&mut lock(&self.home));
    }

    fn end(&mut self, _: &Launch) {
        let reports = std::mem::take(&mut self.log).finish();
        self.record.outcome.reports.extend(reports);
        if self.is_over {
            self.record.outcome.was_cut_short = true;
            self.record.cut_short.insert(self.kernel);
        }
        *lock(&self.home) = std::mem::take(&mut self.record);
    }

    fn start_block(&mut self, launch: &Launch, block: &Identity) {
        let (index, warps) = (block.seat as usize, launch.warps_per_block());
        if self.seats.len() <= index {
            self.seats.resize_with(index + 1, Seat::default);
        }
        let seat = &mut self.seats[index];
        // Threads have numbers of 32 bits, which a larger grid uses again.
        let first_warp = (block.number % u64::from((1 << 27) / warps)) as u32 * warps;
        seat.order.start(first_warp, warps as usize);
        seat.warps.resize_with(warps as usize, Warp::default);
        for (warp, end) in seat.warps.iter_mut().zip((32u32..).step_by(32)) {
            warp.whereabouts =
                Whereabouts::new(u32::MAX >> end.saturating_sub(launch.threads_per_block()));
            warp.taints.clear_from(0, u32::MAX);
            warp.trusted = 0;
        }
        for (_, array) in launch.shared_arrays() {
            let [start, end] =
                [array.start, array.end].map(|address| key_of(index, 0, (Space::Shared, address)));
            self.history.forget(start..end);
            self.bytes.fill(start..end, Byte::Unwritten);
        }
    }

    fn step(&mut self, step: &Step) {
        let is_plain = matches!(step.op.action, Action::Compute(_) | Action::Access(_));
        if !(is_plain && self.spins.probe.is_none() && self.warp(step).taints.is_clean()) {
            self.follow(step);
        }
    }

    fn skips(&self, block: &Identity, first_thread: u32, lanes: u32) -> Skipped {
        let warp = &self.seats[block.seat as usize].warps[first_thread as usize / 32];
        if !warp.taints.is_clean() {
            Skipped::Nothing
        } else if lanes & !warp.trusted != 0 || warp.has_tainted_stack || self.spins.probe.is_some()
        {
            Skipped::Computing
        } else {
            Skipped::Accesses
        }
    }

    fn access(&mut self, step: &Step, access: &Access) -> u32 {
        self.check_access(step, access)
    }

    fn pass_barrier(&mut self, block: &Identity, passage: &Passage) {
        let seat = &mut self.seats[block.seat as usize];
        for (warp, waiting) in seat.warps.iter_mut().zip(passage.waiting) {
            warp.whereabouts.at_barrier &= !waiting;
        }
        match passage.is_counted {
            true => seat
                .order
                .pass_counted_barrier(passage.number as usize, &passage.waiting),
            false => seat.order.pass_whole_barrier(),
        }
    }

    fn meet(&mut self, meeting: &Meeting) {
        let (seat, index) = (
            &mut self.seats[meeting.block.seat as usize],
            meeting.first_thread as usize / 32,
        );
        let warp = &mut seat.warps[index];
        warp.whereabouts.at_warp_operation &= !meeting.lanes;
        match meeting.operation {
            _ if meeting.lanes & warp.trusted != 0 => {}
            Collective::Sync => seat.order.sync_warp(index, meeting.lanes),
            Collective::Shuffle(_) => self.follow_shuffle(meeting),
            _ => {}
        }
    }

    fn malloc(&mut self, address: u64, size: u64) {
        self.history.forget(address..address + size);
    }

    fn ends_launch(&self) -> bool {
        self.is_over
    }

    fn explain_stall(&mut self, launch: &Launch) -> bool {
        self.report_stall(launch, Some(self.last_seat));
        self.is_over = true;
        true
    }
}
