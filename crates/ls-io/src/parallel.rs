//! Work on all the blocks of a file, across threads and in order.

use rayon::prelude::*;

use crate::error::Error;

/// More blocks than this at a time would only use up memory.
const MOST_AT_ONCE: usize = 16;

/// Does `work` on each piece that `next` gives, on any thread, and gives the results to `visit` in
/// order. One round of pieces is read while the one before is worked on and the one before that is
/// visited. The first error in the file's order ends it, so nothing depends on the thread count.
pub(crate) fn pipeline<P: Send, T: Send, E: From<Error> + Send>(
    mut next: impl FnMut() -> Result<Option<P>, Error> + Send,
    work: impl Fn(P) -> Result<Option<T>, E> + Sync,
    mut visit: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<(), E> {
    let at_once = (2 * rayon::current_num_threads()).min(MOST_AT_ONCE);
    let mut has_ended = false;
    let mut read = || {
        let mut pieces = Vec::new();
        while !has_ended && pieces.len() < at_once {
            let piece = next().transpose();
            has_ended = !matches!(piece, Some(Ok(_)));
            pieces.extend(piece);
        }
        pieces
    };
    let mut visit_all = |results: Vec<Result<Option<T>, E>>| {
        results.into_iter().try_for_each(|result| result?.map_or(Ok(()), &mut visit))
    };
    rayon::scope(|_| {
        let mut pieces = read();
        let mut results = Vec::new();
        while !(pieces.is_empty() && results.is_empty()) {
            let work_all =
                || pieces.into_par_iter().with_max_len(1).map(|piece| work(piece?)).collect();
            let visited;
            (visited, (pieces, results)) =
                rayon::join(|| visit_all(results), || rayon::join(&mut read, work_all));
            visited?;
        }
        Ok(())
    })
}
