//! Finding the code for a call, and loading it when it is first needed.

use super::code::Code;
use super::image::another_declaration;
use super::{FastHeap, Module};
use crate::{Call, Error, Result};
use bytemuck::Zeroable;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::ops::{Index, IndexMut};
use warpheap_ptx::program::{Kernel, registers_for};
use warpheap_std::abi::Runtime;

/// A unit, and which of its copies. A later copy is held to fewer registers.
pub(super) type CodeKey = (u32, usize);

#[derive(Default)]
pub(super) struct Kernels {
    /// By the address of their declarations.
    matched: FxHashMap<usize, &'static Kernel>,
    units: FxHashMap<u32, Vec<Code>>,
}

impl Kernels {
    /// Unloads the units that `unwanted` picks.
    pub fn unload(&mut self, unwanted: impl Fn(u32) -> bool) {
        self.units.retain(|&unit, _| !unwanted(unit));
    }
}

impl Index<CodeKey> for Kernels {
    type Output = Code;

    fn index(&self, (unit, copy): CodeKey) -> &Code {
        &self.units[&unit][copy]
    }
}

impl IndexMut<CodeKey> for Kernels {
    fn index_mut(&mut self, (unit, copy): CodeKey) -> &mut Code {
        &mut self.units.entry(unit).or_default()[copy]
    }
}

impl Module {
    pub(super) fn load_code(&self, kernel: &Kernel, max_registers: Option<u32>) -> Result<Code> {
        let runtime = Runtime {
            stack_floor: 0,
            fast: self
                .fast_heap
                .as_ref()
                .map_or(Zeroable::zeroed(), FastHeap::geometry),
            checked: self.tables,
        };
        Code::load(
            &self.device,
            (self.image, self.heap),
            kernel,
            max_registers,
            runtime,
        )
    }

    /// The kernel of `call`, once the two are known to agree, and code of it that can run blocks of
    /// `threads` threads.
    pub(super) fn code_for(
        &self,
        loaded: &mut Kernels,
        call: &Call<'_>,
        threads: u32,
    ) -> Result<(CodeKey, &'static Kernel)> {
        let (declared, variant) = (call.declaration(), self.heap.variant());
        let kernel = match loaded.matched.entry(std::ptr::from_ref(declared).addr()) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(vacant) => *vacant.insert(self.image.kernel(variant, declared)?),
        };
        let sizes = call.params().iter().map(|param| param.len() as u32);
        if !sizes.eq(kernel.param_sizes.iter().copied()) {
            return Err(another_declaration(declared.name));
        }
        let copies = loaded.units.entry(kernel.unit).or_default();
        if copies.is_empty() {
            copies.push(self.load_code(kernel, None)?);
        }
        let mut largest = 0;
        for (copy, code) in copies.iter_mut().enumerate() {
            largest = code.function(kernel)?.max_threads;
            if threads <= largest {
                return Ok(((kernel.unit, copy), kernel));
            }
        }
        let can_be_copied = self.image.program(variant).units[kernel.unit as usize].can_be_copied;
        if !can_be_copied && copies[0].has_run {
            return Err(Error::InvalidArgument(format!(
                "`{}` takes so many registers that a block can have at most {largest} threads, not \
                 {threads}. It cannot be compiled again with fewer, since an earlier launch may have \
                 left something in its statics, or a pointer to its code: launch the largest block first",
                kernel.name
            )));
        }
        let code = self.load_code(kernel, Some(registers_for(threads)))?;
        if !can_be_copied {
            copies.clear();
        }
        copies.push(code);
        Ok(((kernel.unit, copies.len() - 1), kernel))
    }
}
