//! A kernel crate on a device: its code, its heap, and launches.

mod arrays;
mod checking;
mod code;
mod copies;
mod fault;
mod frames;
mod image;
pub(crate) mod jit;
mod kernels;
mod launch;
mod map;
pub(crate) mod notice;
mod profiling;
mod scoped;
mod scratch;
mod watching;

use crate::device::fresh_id;
use crate::heap::{FastHeap, checked::Checker, checked_by_env};
use crate::profile::by_env::Profiles;
use crate::{Call, Device, Error, Heap, HeapStats, Result, stack};
use bytemuck::Zeroable;
use cust::sys::CUfunction_attribute;
pub use image::Image;
use kernels::{CodeKey, Kernels};
use rustc_hash::FxHashMap;
pub(crate) use scoped::FaultSlot;
pub(crate) use scratch::Scratch;
use std::sync::{Mutex, MutexGuard, PoisonError};
use warpheap_std::abi::checked::Tables;
use warpheap_std::launch::Declaration;

/// A kernel crate loaded on a device, with a heap of its own for `Box` and `Vec`.
///
/// The driver compiles each kernel when it is first launched, so unused ones cost nothing.
/// [`Device::on_slow_compile`] tells of a long wait.
pub struct Module {
    device: Device,
    id: u64,
    image: &'static Image,
    heap: Heap,
    profiles: Option<Profiles>,
    /// The simulator's checker.
    watcher: Option<warpheap_sim::check::Checker>,
    loaded: Mutex<Loaded>,
    fast_heap: Option<FastHeap>,
    /// Of the checker, or zeros.
    tables: Tables,
    scratch: Mutex<Scratch>,
    /// Those that no map is using.
    shuttles: Mutex<Vec<map::Shuttle>>,
}

#[derive(Default)]
struct Loaded {
    kernels: Kernels,
    /// The kernels launched since faults were last read, by their code.
    unchecked: FxHashMap<CodeKey, Vec<&'static Declaration>>,
    /// Where their faults go, if a scope of streams launched them.
    scope: Option<FaultSlot>,
    checker: Option<Checker>,
    /// The bytes for each thread, if the program has said.
    stack_size: Option<usize>,
    copies: copies::Copies,
}

/// What a compiled kernel needs of the GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelInfo {
    /// Registers for each thread.
    pub registers: u32,
    /// Bytes of stack for each thread.
    pub stack_bytes: u32,
}

impl Module {
    /// Loads `image` with the default [`Heap`].
    pub fn load(device: &Device, image: &'static Image) -> Result<Self> {
        Self::with_heap(device, image, Heap::default())
    }

    /// Loads `image` with the given heap.
    pub fn with_heap(device: &Device, image: &'static Image, heap: Heap) -> Result<Self> {
        let heap = if checked_by_env()? {
            heap.checked()
        } else {
            heap
        };
        let (stack_size, fast_heap) = (stack::size_from_env()?, heap.create(device)?);
        let checker = || Checker::new(device, fast_heap.as_ref(), image);
        let checker = heap.is_checked().then(checker).transpose()?;
        let module = Self {
            device: device.clone(),
            id: fresh_id(),
            profiles: Profiles::start(device)?,
            watcher: watching::start(device, heap, fast_heap.as_ref()),
            image,
            heap,
            tables: checker.as_ref().map_or(Zeroable::zeroed(), Checker::tables),
            loaded: Mutex::new(Loaded {
                checker,
                stack_size,
                ..Loaded::default()
            }),
            fast_heap,
            scratch: Mutex::default(),
            shuttles: Mutex::default(),
        };
        module.check_target()?;
        Ok(module)
    }

    fn check_target(&self) -> Result<()> {
        let (major, minor) = self.device.compute_capability()?;
        let program = self.image.program(self.heap.variant());
        let target = program.capability;
        if target <= 10 * major + minor {
            return Ok(());
        }
        let name = self.device.name();
        let mut problem =
            format!("the kernels need sm_{target} or newer, and {name} is sm_{major}{minor}");
        if let Some(Err(refusal)) = program
            .kernels
            .first()
            .map(|kernel| self.load_code(kernel, None))
        {
            problem += &format!("\n{refusal}");
        }
        Err(Error::Unsupported(problem))
    }

    /// The device that it is loaded on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Waits for the device, and reports a panic of any kernel that was not waited for.
    pub fn synchronize(&self) -> Result<()> {
        let loaded = &mut *self.lock();
        self.device.synchronize()?;
        self.take_faults(loaded)
    }

    /// Compiles a call's kernel now, rather than at its first launch.
    pub fn prepare(&self, call: &Call<'_>) -> Result<()> {
        self.code_for(&mut self.lock().kernels, call, 1).map(drop)
    }

    /// Compiles a call's kernel and says what it needs. The simulator gives an error.
    pub fn kernel_info(&self, call: &Call<'_>) -> Result<KernelInfo> {
        let kernels = &mut self.lock().kernels;
        let (key, kernel) = self.code_for(kernels, call, 1)?;
        let function = kernels[key].function(kernel)?;
        let attribute = |attribute| kernels[key].attribute(function, attribute);
        Ok(KernelInfo {
            registers: attribute(CUfunction_attribute::CU_FUNC_ATTRIBUTE_NUM_REGS)?,
            stack_bytes: attribute(CUfunction_attribute::CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)?,
        })
    }

    /// Gives each thread `bytes` of stack, at most 510 KiB, in kernels that recurse or call through
    /// pointers. `WARPHEAP_STACK_SIZE=64K` does this for every module of a process.
    ///
    /// By default those that can recurse get 16 KiB, and the others 3.5 KiB or what their frames need.
    /// Any other kernel gets exactly what it needs. The device sets the stack aside for every thread
    /// that it can hold, which is 264 MiB for each KiB on an H100, until the module is dropped. If it
    /// has no room for that, threads get as much as fits.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] if that is more than a GPU allows.
    pub fn set_stack_size(&self, bytes: usize) -> Result<()> {
        self.lock().stack_size = Some(stack::check_size(bytes)?);
        Ok(())
    }

    /// What is in the fast heap. A checked one first empties its quarantine, and its sizes include
    /// headers and red zones.
    pub fn heap_stats(&self) -> Result<HeapStats> {
        self.with_idle_heap(FastHeap::stats)
    }

    /// Gives the device back what memory a [growing](Heap::growing) heap can do without, and returns
    /// how many bytes of blocks that was for. It waits for the module's kernels first.
    ///
    /// Memory goes back in the steps in which it came, of up to 1 GiB, and only from steps that hold no
    /// block. The heap keeps what it started with, and grows again when it needs to.
    ///
    /// # Errors
    /// [`Error::Unsupported`] for CUDA's heap.
    pub fn trim_heap(&self) -> Result<usize> {
        self.with_idle_heap(FastHeap::trim)
    }

    /// Checks that the fast heap's tables agree with each other.
    pub fn verify_heap(&self) -> Result<()> {
        self.with_idle_heap(FastHeap::verify)
    }

    fn with_idle_heap<T>(&self, inspect: impl FnOnce(&FastHeap) -> Result<T>) -> Result<T> {
        let loaded = &mut *self.lock();
        let heap = self.fast_heap.as_ref().ok_or_else(needs_fast_heap)?;
        self.device.synchronize()?;
        self.drain_quarantine(loaded)?;
        inspect(heap)
    }

    /// Frees every block of the fast heap at once.
    ///
    /// Nothing safe can still point into it: [`DeviceVecs`](crate::DeviceVecs) borrow the module,
    /// and the kernels' statics go back to their initial values.
    pub fn reset_heap(&mut self) -> Result<()> {
        self.synchronize()?;
        let heap = self.fast_heap.as_mut().ok_or_else(needs_fast_heap)?;
        let loaded = self
            .loaded
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner);
        let units = &self.image.program(self.heap.variant()).units;
        loaded
            .kernels
            .unload(|unit| units[unit as usize].has_statics);
        loaded.checker.as_mut().map(Checker::clear).transpose()?;
        (self.watcher.iter()).for_each(|watcher| watcher.forget_blocks());
        heap.clear()
    }

    pub(crate) fn id(&self) -> u64 {
        self.id
    }

    pub(crate) fn has_kernel(&self, declared: &Declaration) -> bool {
        self.image.kernel(self.heap.variant(), declared).is_ok()
    }

    /// Locks the module, with no kernel of a scope of streams still running.
    fn lock(&self) -> MutexGuard<'_, Loaded> {
        self.lock_for(None)
    }

    /// Reads and clears every fault record that a finished launch may have written, and checks a
    /// checked heap.
    fn take_faults(&self, loaded: &mut Loaded) -> Result<()> {
        let mut outcome = Ok(());
        loaded.copies.trim();
        for (key, kernels) in loaded.unchecked.drain() {
            outcome = outcome.and(self.take_fault(&mut loaded.kernels[key], &kernels));
        }
        let outcome = outcome.and(self.fast_heap.as_ref().map_or(Ok(()), FastHeap::rest));
        self.inspect(loaded, outcome)
    }
}

fn needs_fast_heap() -> Error {
    Error::Unsupported(
        "only the fast heap can be inspected or reset, and this module uses CUDA's".into(),
    )
}

impl Drop for Module {
    fn drop(&mut self) {
        // An enqueued kernel may still be using the code and the heap.
        let idle = self.device.synchronize().is_ok();
        // CUDA's heap outlives the module.
        if idle && !self.heap.is_fast() {
            let _ = self.drain_quarantine(&mut self.lock());
        }
    }
}

impl std::fmt::Debug for Module {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Module({:?}, {:?})", self.device, self.heap)
    }
}
