//! The choice of vector instructions, at run time.

/// Runs `body` compiled for the widest vectors that this processor has.
///
/// Mark the closure `#[inline(always)]`: only inlined code gets the wider instructions.
#[inline(always)]
pub fn vectorized<R>(body: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(body)
}

/// Every instruction set that this processor can run, so that tests cover the fallbacks too.
#[cfg(test)]
pub(crate) fn every_arch() -> Vec<pulp::Arch> {
    let mut all = vec![pulp::Arch::new(), pulp::Arch::Scalar];
    #[cfg(target_arch = "x86_64")]
    all.extend(pulp::x86::V3::try_new().map(pulp::Arch::V3));
    all
}
