//! Owned values that kernels keep from launch to launch.

use crate::{Call, DeviceBuffer, Memory, Module, Result};
use std::marker::PhantomData;
use warpheap_std::launch::{Arg, Declaration, Region};
use warpheap_std::{BoxSlot, BoxSlots, Lockless};

/// An `Option<T>` for each thread, in a module's heap, for any `T` that a kernel can own: a `BTreeMap`, a
/// tree, a `Box<dyn Trait>`. They last from launch to launch, and a kernel drops them with this value.
///
/// Pass `&mut` one for a [`BoxSlots<T>`] parameter, and `&` one for a [`&[BoxSlot<T>]`](BoxSlot). The host
/// cannot look inside them; a `#[kernel(map)]` that takes either can return copies.
pub struct DeviceBoxes<'module, T: Send + 'static> {
    module: &'module Module,
    /// Each box's address, or zero.
    slots: DeviceBuffer<usize>,
    /// `#[kernel]` makes one for each kernel that can fill the slots, so until one has them they are empty.
    dropper: Option<&'static Declaration>,
    element: PhantomData<fn(T) -> T>,
}

impl<'module, T: Send + 'static> DeviceBoxes<'module, T> {
    /// `len` empty slots.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory) if the device has no room.
    pub fn new(module: &'module Module, len: usize) -> Result<Self> {
        Ok(Self {
            module,
            slots: DeviceBuffer::zeroed(module.device(), len)?,
            dropper: None,
            element: PhantomData,
        })
    }

    /// The number of slots.
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    /// Whether there are no slots.
    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    /// Drops every value. Dropping `self` does too, but cannot report a failure.
    ///
    /// # Errors
    /// Those of [`Module::launch`], if a value's drop panics or overflows the stack. The rest of that value
    /// leaks, and every slot is empty all the same.
    pub fn clear(&mut self) -> Result<()> {
        let (module, Some(dropper)) = (self.module, self.dropper) else {
            return Ok(());
        };
        // SAFETY: that is its one parameter.
        module.run(unsafe { Call::new(dropper).with::<fn(BoxSlots<T>)>(self) })
    }

    fn declare(&self, is_written: bool, call: &mut Call<'_>) -> u64 {
        let (region, owner) = (self.slots.region(), self.module.id());
        call.uses(Region { owner, ..region }, is_written);
        region.address
    }
}

impl<T: Send + 'static> Drop for DeviceBoxes<'_, T> {
    fn drop(&mut self) {
        let _ = self.clear();
    }
}

// SAFETY: `BoxSlots` is an address and a length. The boxes are of one module's heap, and as their owner only
// that module accepts the call. A value may go to another thread in each launch.
unsafe impl<T: Send + 'static> Arg<fn(BoxSlots<T>)> for &mut DeviceBoxes<'_, T> {
    fn encode(self, call: &mut Call<'_>) {
        // A call of an instance that is not listed has another instance's.
        let dropper = call.take_companion().filter(|_| call.refusal().is_none());
        self.dropper = (self.dropper).or_else(|| dropper.filter(|it| self.module.has_kernel(it)));
        let address = self.declare(true, call);
        call.push_disjoint(address, self.len());
    }
}

// SAFETY: as above, and nothing changes the slots while they are borrowed.
unsafe impl<T: Send + Sync + Lockless + 'static> Arg<fn(&[BoxSlot<T>])> for &DeviceBoxes<'_, T> {
    fn encode(self, call: &mut Call<'_>) {
        let address = self.declare(false, call);
        call.push(address);
        call.push(self.len());
    }
}

impl<T: Send + 'static> std::fmt::Debug for DeviceBoxes<'_, T> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            f,
            "[Option<{}>; {}]",
            std::any::type_name::<T>(),
            self.len()
        )
    }
}
