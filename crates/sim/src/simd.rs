//! Wide vectors, on processors that have them.

/// Proof that the processor has wide vectors: on x86-64, AVX2 and FMA.
#[derive(Clone, Copy)]
pub(crate) struct Simd(());

impl Simd {
    #[inline]
    pub(crate) fn detect() -> Option<Self> {
        #[cfg(target_arch = "x86_64")]
        if !is_x86_feature_detected!("avx2") || !is_x86_feature_detected!("fma") {
            return None;
        }
        Some(Self(()))
    }

    /// As [`Self::run`] if the processor has them.
    #[inline(always)]
    pub(crate) fn run_best<T>(work: impl FnOnce() -> T) -> T {
        match Self::detect() {
            Some(simd) => simd.run(
                work,
                (),
                #[inline(always)]
                |work, ()| work(),
            ),
            None => work(),
        }
    }

    /// Runs `work`, compiled for wide vectors as far as it is inlined. Its arguments travel in
    /// registers, as captures would not.
    #[inline(always)]
    pub(crate) fn run<A, B, T>(self, a: A, b: B, work: impl FnOnce(A, B) -> T) -> T {
        #[cfg(target_arch = "x86_64")]
        {
            #[target_feature(enable = "avx2,fma")]
            fn with_avx2<A, B, T>(a: A, b: B, work: impl FnOnce(A, B) -> T) -> T {
                work(a, b)
            }
            // SAFETY: `self` exists only if the processor has both features.
            unsafe { with_avx2(a, b, work) }
        }
        #[cfg(not(target_arch = "x86_64"))]
        work(a, b)
    }
}
