//! The inner loop: runs one group for as long as its lanes stay together.

use std::sync::atomic::{Ordering, fence};

use warpheap_ptx::syntax::{Scope, Space};

use super::access::Spaces;
use super::block::Identity;
use super::failure::Fault;
use super::groups::Group;
use super::observer::{Observer, Skipped, Step};
use super::warp::{Frames, Warp};
use super::{Counters, Launch, Machine};
use crate::code::{Action, Control, Op, Reading};
use crate::limits::{MULTIPROCESSORS, WARP_SIZE};
use crate::registers::{Registers, Slot};

impl<'a> Machine<'a> {
    /// Runs `group` until it gets to `meeting`, or others should go first, and gives `None`; or else
    /// gives the control op that it has come to. Lanes that part from it are left ready.
    #[inline(never)]
    pub(super) fn interpret<const OBSERVED: bool>(
        &mut self,
        block: &Identity,
        shared: &mut [u8],
        warp: &mut Warp,
        group: &mut Group,
        meeting: u32,
    ) -> Result<Option<(&'a Op, &'a Control)>, Box<Fault>> {
        let Self {
            launch,
            global,
            policy,
            observers,
            counters,
            turn,
            ..
        } = self;
        let launch: &'a Launch = launch;
        let Warp {
            rows,
            stacks,
            groups,
            first_thread,
            ..
        } = warp;
        let code = launch.module.code(group.function);
        let mut registers = Registers::new(
            &mut rows[group.base as usize..],
            &code.constants,
            group.lanes,
        );
        let mut spaces = Spaces {
            launch,
            global,
            shared,
            stacks,
        };
        let (lanes, mut pc) = (group.lanes, group.pc);
        let ops = &code.ops[..code.ops.len().min(meeting as usize)];
        let warp_start = *first_thread;
        let all_skip = |observers: &[&mut dyn Observer]| {
            let each = observers.iter();
            let least = each.map(|it| it.skips(block, warp_start, lanes)).min();
            least.unwrap_or(Skipped::Accesses)
        };
        let mut skipped = all_skip(if OBSERVED { observers } else { &[] });
        // Shows an op to the observers, and gives the lanes whose access they stop.
        macro_rules! observe {
            ($op:expr, $pc:expr, $active:expr) => {{
                let mut stopped = 0;
                if OBSERVED {
                    let step = Step {
                        launch,
                        block,
                        first_thread: *first_thread,
                        group: group.at($pc),
                        active: $active,
                        op: $op,
                        code,
                        frames: Frames(rows),
                        global: spaces.global,
                        shared: spaces.shared,
                        stacks: spaces.stacks,
                    };
                    for observer in observers.iter_mut() {
                        observer.step(&step);
                        if let (Action::Access(access), 1..) = (&step.op.action, step.active) {
                            stopped |= observer.access(&step, access);
                        }
                    }
                    skipped = all_skip(observers);
                    let frame = &mut rows[group.base as usize..];
                    registers = Registers::new(frame, &code.constants, lanes);
                }
                stopped
            }};
        }
        while let Some(op) = ops.get(pc as usize) {
            // Most ops are these, and a test is cheaper than the jump table below.
            if let (None, Action::Compute(run)) = (op.guard, &op.action) {
                if OBSERVED && skipped == Skipped::Nothing {
                    observe!(op, pc, lanes);
                }
                run(&mut registers, op);
                pc += 1;
                continue;
            }
            let active = match op.guard {
                None => lanes,
                Some((predicate, negated)) => {
                    registers.holds(predicate) ^ if negated { lanes } else { 0 }
                }
            };
            group.pc = pc;
            pc += 1;
            // A group that is split at one of these comes to it again.
            let is_later =
                active != 0 && matches!(op.action, Action::Access(_) | Action::ActiveMask);
            let is_skipped = skipped >= Skipped::Computing
                && matches!(op.action, Action::Branch(target) if target >= pc);
            if OBSERVED && !is_later && !is_skipped {
                observe!(op, group.pc, active);
            }
            if active == 0 {
                continue;
            }
            if let Action::Branch(target) = op.action {
                let loops = target < pc;
                pc = target;
                if active != lanes {
                    groups.push(group.advanced().with_lanes(lanes & !active));
                    group.lanes = active;
                }
                if loops && groups.spend_round(turn, policy) || active != lanes {
                    break;
                }
                continue;
            }
            match op.action {
                Action::Access(ref access) => {
                    let is_private = matches!(
                        access.space,
                        Some(Space::Local | Space::Param | Space::Const)
                    );
                    if !is_private && groups.split(group, access.synchronizes, policy) {
                        return Ok(None);
                    }
                    let stopped = match skipped {
                        Skipped::Accesses => 0,
                        _ => observe!(op, group.pc, active),
                    };
                    spaces.access(access, op, &mut registers, active & !stopped, policy)?;
                    if stopped != 0 {
                        for output in op.outputs {
                            registers.among(stopped, |registers| registers.set(output, |_| 0));
                        }
                    }
                    if !is_private && groups.spend(turn, access.synchronizes) {
                        break;
                    }
                }
                Action::Compute(run) => registers.among(active, |registers| run(registers, op)),
                Action::Read(reading) => {
                    let reader = Reader {
                        launch,
                        block,
                        first_thread: *first_thread,
                    };
                    registers.among(active, |registers| {
                        reader.read(reading, counters, registers, op.outputs[0])
                    });
                }
                Action::ActiveMask if groups.regroup(group, policy) => return Ok(None),
                Action::ActiveMask => {
                    observe!(op, group.pc, active);
                    registers.among(active, |registers| {
                        registers.set(op.outputs[0], |_| active.into())
                    })
                }
                Action::Pause => {
                    if op.modifiers.scope == Some(Scope::Sys) {
                        fence(Ordering::SeqCst);
                    }
                    if groups.spend(turn, true) {
                        break;
                    }
                }
                Action::Control(ref control) => {
                    groups.push(group.advanced().with_lanes(lanes & !active));
                    group.lanes = active;
                    return Ok(Some((op, control)));
                }
                Action::Note(_) => {}
                Action::Branch(_) => unreachable!("a branch has been taken"),
            }
        }
        group.pc = pc;
        Ok(None)
    }
}

/// A warp's place in its launch.
struct Reader<'r> {
    launch: &'r Launch<'r>,
    block: &'r Identity,
    first_thread: u32,
}

impl Reader<'_> {
    fn read(
        &self,
        reading: Reading,
        counters: &mut Counters,
        registers: &mut Registers,
        output: Slot,
    ) {
        let Self {
            launch,
            block,
            first_thread,
        } = *self;
        let value = match reading {
            Reading::Thread(axis) => return self.read_thread(axis.into(), registers, output),
            Reading::BlockDim(axis) => launch.block_dim[usize::from(axis)].into(),
            Reading::Block(axis) => block.position.0[usize::from(axis)].into(),
            Reading::GridDim(axis) => launch.grid_dim[usize::from(axis)].into(),
            Reading::Warp => (block.seat / MULTIPROCESSORS * launch.warps_per_block()
                + first_thread / WARP_SIZE)
                .into(),
            Reading::Multiprocessor => (block.seat % MULTIPROCESSORS).into(),
            Reading::Launch => counters.launches,
            Reading::Clock { shift } => {
                counters.clock += 1;
                counters.clock >> shift
            }
            Reading::DynamicSharedBytes => launch.dynamic_shared_bytes.into(),
            Reading::SharedBytes => launch.shared_bytes().into(),
            Reading::SharedAddress(index) => launch.kernel.shared_addresses[index as usize].into(),
        };
        registers.set(output, |_| value);
    }

    fn read_thread(&self, axis: usize, registers: &mut Registers, output: Slot) {
        let position = |lane: usize| {
            self.launch
                .thread_position(self.first_thread + lane as u32)
                .0
        };
        let first = position(0);
        let is_one_row = first[0] + WARP_SIZE <= self.launch.block_dim[0]
            || self.launch.block_dim[1..] == [1, 1];
        match axis {
            _ if !is_one_row => registers.set(output, |lane| position(lane)[axis].into()),
            0 => registers.set(output, |lane| u64::from(first[0]) + lane as u64),
            _ => registers.set(output, |_| first[axis].into()),
        }
    }
}
