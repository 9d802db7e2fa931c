//! Independent pieces of work, with the same result for any thread count.

/// `work(0), work(1), ...` in order, across threads when the `parallel` feature is on.
pub fn map_indices<T: Send>(count: usize, work: impl Fn(usize) -> T + Send + Sync) -> Vec<T> {
    #[cfg(feature = "parallel")]
    if count > 1 {
        use rayon::prelude::*;
        return (0..count).into_par_iter().map(work).collect();
    }
    (0..count).map(work).collect()
}

/// As [`map_indices`], on this thread alone unless there are enough operations in all to repay waking another.
pub fn map_if_large<T: Send>(
    operations: usize,
    count: usize,
    work: impl Fn(usize) -> T + Send + Sync,
) -> Vec<T> {
    if operations < 1 << 22 { (0..count).map(work).collect() } else { map_indices(count, work) }
}

/// The value in a cell, which `make` gives if it is empty. Unlike `get_or_init`, this holds no lock
/// while `make` runs, so `make` may use threads that themselves come to ask for the value.
pub fn cached<T>(cell: &std::sync::OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let value = make();
        cell.get_or_init(|| value)
    })
}

/// As [`map_indices`], giving the error of the lowest index that fails.
///
/// # Errors
///
/// Those of `work`.
pub fn try_map_indices<T: Send, E: Send>(
    count: usize,
    work: impl Fn(usize) -> Result<T, E> + Send + Sync,
) -> Result<Vec<T>, E> {
    map_indices(count, work).into_iter().collect()
}

/// Both results, from two threads when the `parallel` feature is on.
pub fn join<A: Send, B: Send>(
    a: impl FnOnce() -> A + Send,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    #[cfg(feature = "parallel")]
    return rayon::join(a, b);
    #[cfg(not(feature = "parallel"))]
    (a(), b())
}
