//! How the checker and the profiler see a launch. A launch with no observer runs a copy of the inner
//! loop that has none of these calls.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex};

use warpheap_ptx::syntax::Space;

use super::block::Identity;
use super::groups::Group;
use super::stack::Stack;
use super::warp::Frames;
use super::{Launch, transfer};
use crate::code::{Access, Code, Op};
use crate::global::Global;
use crate::memory::Memory;
use crate::registers::{Row, Slot};
use crate::semantics::warp::Collective;

/// Its methods run while the context is locked, so they must not call the driver's functions.
pub(crate) trait Observer {
    /// Whether the launch must ignore its seed, and keep each warp's lanes together where it can.
    fn wants_lockstep(&self) -> bool {
        false
    }

    fn begin(&mut self, _launch: &Launch) {}

    /// Also after a launch that failed.
    fn end(&mut self, _launch: &Launch) {}

    /// Before each op, even if its guard leaves no lane active. The ops of one instruction have one line.
    fn step(&mut self, _step: &Step) {}

    /// Which ops of these lanes of a warp it need not see. It is asked again after any that it sees.
    fn skips(&self, _block: &Identity, _first_thread: u32, _lanes: u32) -> Skipped {
        Skipped::Nothing
    }

    /// After [`Self::step`] and before an access by at least one lane, in any space.
    ///
    /// Gives the lanes that must not make it. They read zero, and write nothing.
    fn access(&mut self, _step: &Step, _access: &Access) -> u32 {
        0
    }

    fn start_block(&mut self, _launch: &Launch, _block: &Identity) {}

    fn pass_barrier(&mut self, _block: &Identity, _passage: &Passage) {}

    /// All lanes of a warp operation have come to it. They have yet to get its results.
    fn meet(&mut self, _meeting: &Meeting) {}

    /// CUDA's heap has given out a block.
    fn malloc(&mut self, _address: u64, _size: u64) {}

    /// Asked between turns. The launch then ends with no error.
    fn ends_launch(&self) -> bool {
        false
    }

    /// The block that ran last has misused a barrier or a warp operation, and cannot go on. If this
    /// returns true, the launch ends with no error.
    fn explain_stall(&mut self, _launch: &Launch) -> bool {
        false
    }
}

pub(super) type Observers<'o, 'a> = &'o mut [&'a mut dyn Observer];

/// Each includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Skipped {
    Nothing,
    /// Ops that only compute, or branch forward.
    Computing,
    Accesses,
}

/// Threads that leave a barrier.
pub(crate) struct Passage {
    pub(crate) number: u32,
    /// Whether it names how many threads take part. If not, the whole block does.
    pub(crate) is_counted: bool,
    /// For each warp, the lanes that waited there and did not merely arrive.
    pub(crate) waiting: [u32; 32],
}

pub(crate) struct Meeting<'m> {
    pub(crate) launch: &'m Launch<'m>,
    pub(crate) block: &'m Identity,
    pub(crate) first_thread: u32,
    pub(crate) operation: Collective,
    pub(crate) lanes: u32,
    /// Those lanes, by the copy of the operation that they are at.
    pub(crate) groups: &'m [Group],
    pub(crate) frames: Frames<'m>,
}

/// An op that some lanes of a warp are about to run.
pub(crate) struct Step<'s> {
    pub(crate) launch: &'s Launch<'s>,
    pub(crate) block: &'s Identity,
    /// The index in its block of the thread in lane zero.
    pub(crate) first_thread: u32,
    /// The lanes that have come to the op, and where it is.
    pub(crate) group: Group,
    /// Those of them that its guard lets run it.
    pub(crate) active: u32,
    pub(crate) op: &'s Op,
    pub(crate) code: &'s Code,
    pub(crate) frames: Frames<'s>,
    pub(super) global: &'s Global<'s>,
    pub(super) shared: &'s [u8],
    pub(super) stacks: &'s [Stack; 32],
}

impl Step<'_> {
    #[inline]
    pub(crate) fn register(&self, slot: Slot) -> &Row {
        self.frames.register(self.group, self.code, slot)
    }

    pub(crate) fn memory(&self) -> &Memory {
        self.global.memory()
    }

    /// As far down as the lane has touched it.
    pub(crate) fn stack(&self, lane: usize) -> &[u8] {
        self.stacks[lane].touched()
    }

    /// What an aligned load of up to eight bytes of global or shared memory would give.
    pub(crate) fn peek(&self, (space, address): (Space, u64), bytes: u8) -> Option<u64> {
        let byte = |offset: u8| {
            let address = address.checked_add(offset.into())?;
            match space {
                Space::Shared => self.shared.get(address as usize).copied(),
                _ => self.global.peek(address),
            }
        };
        (0..bytes).rev().try_fold(0, |value, offset| {
            Some(value << 8 | u64::from(byte(offset)?))
        })
    }

    /// The space that a lane's access goes to, and its address there.
    #[inline]
    pub(crate) fn locate(&self, access: &Access, lane: usize) -> (Space, u64) {
        transfer::locate(access, self.register(self.op.inputs[0])[lane])
    }
}

pub(crate) type SharedObserver = Arc<Mutex<dyn Observer>>;

thread_local! {
    static WATCHING: RefCell<Vec<SharedObserver>> = const { RefCell::new(Vec::new()) };
}

/// While this lives, an observer sees every launch that the calling thread makes.
#[must_use]
pub struct Watch {
    observer: SharedObserver,
    of_this_thread: PhantomData<*const ()>,
}

impl Watch {
    pub(crate) fn new(observer: SharedObserver) -> Self {
        WATCHING.with_borrow_mut(|watching| watching.push(observer.clone()));
        Self {
            observer,
            of_this_thread: PhantomData,
        }
    }

    /// The calling thread's observers, each once.
    pub(crate) fn observers() -> Vec<SharedObserver> {
        let all = WATCHING.try_with(|watching| watching.borrow().clone());
        let mut all = all.unwrap_or_default();
        // One order for every thread, which locks them in turn.
        all.sort_by_key(|observer| Arc::as_ptr(observer).addr());
        all.dedup_by(|one, other| Arc::ptr_eq(one, other));
        all
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = WATCHING.try_with(|watching| {
            let mut watching = watching.borrow_mut();
            let is_mine = |other: &SharedObserver| Arc::ptr_eq(other, &self.observer);
            if let Some(index) = watching.iter().position(is_mine) {
                watching.remove(index);
            }
        });
    }
}
