//! Code that the driver or the simulator has loaded: one unit of PTX.

use super::{Image, fault::FaultRecord, frames, jit, watching};
use crate::stack::StackClaim;
use crate::{Device, DeviceKind, DeviceSlice, Error, Heap, Result, memory::Span};
use bytemuck::Pod;
use cust::sys::{self, CUfunction_attribute as Attribute};
use rustc_hash::FxHashMap;
use std::ffi::CString;
use std::ptr::null_mut;
use warpheap_ptx::program::{Kernel, NodeId, Stack, Strategy};
use warpheap_std::abi::{Runtime, limits, symbol};

pub(super) struct Code {
    pub device: Device,
    pub handle: sys::CUmodule,
    pub fault: Option<FaultRecord>,
    /// Whether any of it can ask a heap for a block.
    pub allocates: bool,
    /// Whether a kernel of it has been launched.
    pub has_run: bool,
    /// The functions that check the stack, by the number that each reports.
    pub stack_checks: Vec<NodeId>,
    /// Unless the driver sizes its stack.
    pub stack: Option<StackClaim>,
    runtime: Runtime,
    functions: FxHashMap<NodeId, Function>,
}

/// A kernel of a [`Code`], valid while that is loaded.
#[derive(Clone, Copy)]
pub(super) struct Function {
    pub handle: sys::CUfunction,
    /// The largest block for which the GPU has the registers.
    pub max_threads: u32,
    /// The dynamic shared memory that it may ask for.
    max_shared_bytes: u32,
}

// SAFETY: driver handles may be used from any thread that has their context current.
unsafe impl Send for Code {}

impl Code {
    /// Loads a unit, held to `max_registers` if that is given, and tells it about its `runtime`.
    pub fn load(
        device: &Device,
        (image, heap): (&'static Image, Heap),
        kernel: &Kernel,
        max_registers: Option<u32>,
        runtime: Runtime,
    ) -> Result<Self> {
        let _compiling = device.announce_compile(&kernel.name);
        let mut cut = image.cut(kernel.unit, heap, watching::is_watched(device, heap));
        let claim = |stack: Stack| StackClaim::new(device, stack);
        let mut strategy = match device.kind() {
            DeviceKind::Cuda => cut.ready_for_driver(heap.is_checked()),
            DeviceKind::Simulator => Strategy::default(),
        };
        strategy.max_registers = strategy
            .max_registers
            .into_iter()
            .chain(max_registers)
            .min();
        let mut code = Self {
            device: device.clone(),
            handle: jit::compile(device, cut.text, strategy, &kernel.name)?,
            fault: None,
            allocates: cut.allocates,
            has_run: false,
            stack_checks: cut.stack_checks,
            stack: cut.stack.map(claim),
            runtime,
            functions: FxHashMap::default(),
        };
        frames::describe_to_simulator(&code, image, heap.variant())?;
        watching::prepare(&code, image, heap)?;
        code.write_runtime()?;
        code.fault = cut
            .can_fail
            .then(|| FaultRecord::new(device, code.global(symbol!(FAULT))?))
            .transpose()?;
        Ok(code)
    }

    fn write_runtime(&mut self) -> Result<()> {
        let mut target = self.global(symbol!(RUNTIME))?;
        // SAFETY: the variable is a `Runtime`, and callers see that no kernel of this code is running.
        unsafe { DeviceSlice::new_mut(&mut target) }.copy_from(&[self.runtime])
    }

    /// Readies the stack for a launch: `setting` bytes of it, or else what the code should need.
    pub fn provide_stack(&mut self, setting: Option<usize>) -> Result<()> {
        let Some(claim) = &mut self.stack else {
            return Ok(());
        };
        let floor = claim.provide(setting)?;
        if floor != self.runtime.stack_floor {
            self.device.synchronize()?;
            self.runtime.stack_floor = floor;
            self.write_runtime()?;
        }
        Ok(())
    }

    fn global<T: Pod>(&self, name: &str) -> Result<Span<T>> {
        let (mut address, mut bytes, symbol) = (0, 0, c_string(name));
        self.device
            // SAFETY: the module is loaded, and the pointers are to live values.
            .raw(format_args!("finding `{name}`"), || unsafe {
                sys::cuModuleGetGlobal_v2(&mut address, &mut bytes, self.handle, symbol.as_ptr())
            })?;
        if bytes != size_of::<T>() {
            let problem =
                "the kernels and the host were built with different versions of warpheap-std";
            return Err(Error::InvalidArgument(problem.into()));
        }
        Ok(Span::new(&self.device, address, 1))
    }

    pub fn function(&mut self, kernel: &Kernel) -> Result<Function> {
        if let Some(&known) = self.functions.get(&kernel.node) {
            return Ok(known);
        }
        let (mut handle, symbol) = (null_mut(), c_string(&kernel.symbol));
        // SAFETY: the module is loaded, and the pointers are to live values.
        let find =
            || unsafe { sys::cuModuleGetFunction(&mut handle, self.handle, symbol.as_ptr()) };
        (self.device).raw(format_args!("finding the kernel `{}`", kernel.name), find)?;
        let mut function = Function {
            handle,
            max_threads: 0,
            max_shared_bytes: 0,
        };
        function.max_threads =
            self.attribute(function, Attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?;
        // The simulator's frames are the estimates themselves.
        if self.stack.is_some() && self.device.kind() == DeviceKind::Cuda {
            let frame = self.attribute(function, Attribute::CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)?;
            self.stack
                .iter_mut()
                .for_each(|stack| stack.allow_for_entry(frame));
        }
        self.functions.insert(kernel.node, function);
        Ok(function)
    }

    pub fn attribute(&self, function: Function, attribute: Attribute) -> Result<u32> {
        let mut value = 0;
        // SAFETY: callers pass a function of this code, which is loaded.
        let read = || unsafe { sys::cuFuncGetAttribute(&mut value, attribute, function.handle) };
        self.device.raw("reading a kernel's attributes", read)?;
        Ok(value as u32)
    }

    /// Lets `kernel` have `bytes` of dynamic shared memory, which above 48 KiB it must ask for.
    pub fn allow_shared(&mut self, kernel: &Kernel, bytes: u32) -> Result<()> {
        let mut function = self.function(kernel)?;
        if bytes <= function.max_shared_bytes {
            return Ok(());
        }
        let statics = self.attribute(function, Attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
        if bytes.saturating_add(statics) > limits::SHARED_BYTES {
            let limit = self.device.most_shared_bytes()?;
            if bytes.saturating_add(statics) > limit {
                return Err(Error::InvalidArgument(format!(
                    "`{}` asks for {bytes} bytes of shared memory beside the {statics} of its statics, \
                     and {} allows a block {limit} in all",
                    kernel.name,
                    self.device.name()
                )));
            }
            let most = Attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            // SAFETY: the function is loaded.
            let allow = || unsafe { sys::cuFuncSetAttribute(function.handle, most, bytes as i32) };
            self.device.raw("asking for more shared memory", allow)?;
        }
        function.max_shared_bytes = bytes;
        self.functions.insert(kernel.node, function);
        Ok(())
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        // SAFETY: the module is ours, and its owner has waited for its kernels.
        let _ = self
            .device
            .raw("unloading", || unsafe { sys::cuModuleUnload(self.handle) });
    }
}

fn c_string(identifier: &str) -> CString {
    CString::new(identifier).unwrap_or_default()
}
