//! Atomics on words that are known to be in global memory.
//!
//! One on a generic address must allow for shared memory and the stack, which costs code and registers.

use core::sync::atomic::Ordering::{self, Acquire, Relaxed, Release};

/// Runs `$before.ORDER.gpu.global.$after`, for an `$order` among those listed.
macro_rules! ordered {
    ($order:ident: $($name:ident $text:literal)*; $before:literal, $after:expr, $operands:tt) => {
        match $order {
            $($name => ordered!(@ concat!($before, ".", $text, ".gpu.global.", $after), $operands),)*
            _ => unreachable!(),
        }
    };
    (@ $template:expr, ($($operands:tt)*)) => {
        // SAFETY: whoever made the word vouched for its address.
        unsafe { ptx!($template, $($operands)*, options(nostack)) }
    };
}

macro_rules! updates {
    ($word:ident $class:ident $bits:literal: $($method:ident $operation:literal)*) => {$(
        #[inline(always)]
        pub fn $method(self, value: $word, order: Ordering) -> $word {
            let old;
            ordered!(
                order: Relaxed "relaxed" Acquire "acquire" Release "release";
                "atom", concat!($operation, $bits, " {}, [{}], {};"),
                (out($class) old, in(reg64) self.0, in($class) value)
            );
            old
        }
    )*};
}

/// Relaxed updates whose result is not wanted, so that the thread need not wait for it.
macro_rules! blind_updates {
    ($word:ident $class:ident $bits:literal: $($method:ident $operation:literal)*) => {$(
        #[inline(always)]
        pub fn $method(self, value: $word) {
            ordered!(
                @ concat!("red.relaxed.gpu.global.", $operation, $bits, " [{}], {};"),
                (in(reg64) self.0, in($class) value)
            );
        }
    )*};
}

macro_rules! global {
    ($($name:ident $word:ident $class:ident $bits:literal)*) => {$(
        /// The address of a word. Its methods are those of `core`'s atomics, with no ordering that both
        /// acquires and releases.
        #[derive(Clone, Copy)]
        pub struct $name(u64);

        #[allow(missing_docs, reason = "they are those of core")]
        impl $name {
            /// # Safety
            /// While the result is used, the address is that of an aligned word of global memory, which
            /// is accessed only atomically.
            #[inline(always)]
            pub unsafe fn at(address: u64) -> Self {
                Self(address)
            }

            #[inline(always)]
            pub fn load(self, order: Ordering) -> $word {
                let value;
                ordered!(
                    order: Relaxed "relaxed" Acquire "acquire";
                    "ld", concat!("b", $bits, " {}, [{}];"), (out($class) value, in(reg64) self.0)
                );
                value
            }

            #[inline(always)]
            pub fn store(self, value: $word, order: Ordering) {
                ordered!(
                    order: Relaxed "relaxed" Release "release";
                    "st", concat!("b", $bits, " [{}], {};"), (in(reg64) self.0, in($class) value)
                );
            }

            /// Returns what was there, which is `current` if it succeeded.
            #[inline(always)]
            pub fn compare_and_swap(self, current: $word, new: $word, order: Ordering) -> $word {
                let old;
                ordered!(
                    order: Relaxed "relaxed" Acquire "acquire";
                    "atom", concat!("cas.b", $bits, " {}, [{}], {}, {};"),
                    (out($class) old, in(reg64) self.0, in($class) current, in($class) new)
                );
                old
            }

            #[inline(always)]
            pub fn fetch_sub(self, value: $word, order: Ordering) -> $word {
                self.fetch_add(value.wrapping_neg(), order)
            }

            updates! { $word $class $bits:
                fetch_add "add.u" fetch_or "or.b" swap "exch.b"
            }
            blind_updates!($word $class $bits: increase "add.u" raise_to "max.u" keep_bits "and.b");
        }
    )*};
}
global!(GlobalU32 u32 reg32 32 GlobalU64 u64 reg64 64);

impl GlobalU32 {
    /// Relaxed loads of this word and the next three, in one instruction.
    ///
    /// # Safety
    /// Those are such words too, and this one is aligned to 16 bytes.
    #[inline(always)]
    pub unsafe fn load_four(self) -> [u32; 4] {
        let (a, b, c, d);
        // SAFETY: the caller's promise.
        unsafe {
            ptx!(
                "ld.relaxed.gpu.global.v4.b32 {{{}, {}, {}, {}}}, [{}];",
                out(reg32) a, out(reg32) b, out(reg32) c, out(reg32) d, in(reg64) self.0, options(nostack),
            );
        }
        [a, b, c, d]
    }
}

/// Writes `value` by relaxed stores as wide as its alignment, so that threads may race to write one place.
///
/// # Safety
/// `at` is an aligned `T` in global memory, which other threads access only in this way.
#[inline(always)]
pub(crate) unsafe fn store_in_pieces<T: bytemuck::Pod>(at: *mut T, value: T) {
    macro_rules! pieces {
        ($piece:ident in $class:ident $register:ident $bits:literal) => {
            for (index, &piece) in bytemuck::cast_slice::<T, $piece>(&[value]).iter().enumerate() {
                let address = at.cast::<$piece>().wrapping_add(index);
                ordered!(
                    @ concat!("st.relaxed.gpu.global.b", $bits, " [{}], {};"),
                    (in(reg64) address, in($class) $register::from(piece))
                );
            }
        };
    }
    match align_of::<T>() {
        1 => pieces!(u8 in reg16 u16 8),
        2 => pieces!(u16 in reg16 u16 16),
        4 => pieces!(u32 in reg32 u32 32),
        _ => pieces!(u64 in reg64 u64 64),
    }
}
