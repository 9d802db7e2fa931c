//! One pass over a file of scores.

use ls_core::Posteriors;
use ls_io::{Input, ScoreReader, Side};

use crate::failure::Result;
use crate::terminal::Progress;

/// Does `work` on each chunk on any thread, visits the results in order, and shows the progress.
pub fn map_chunks<T: Send>(
    input: &Input,
    task: &'static str,
    reader: &mut ScoreReader,
    work: impl Fn(Posteriors, Side) -> Result<T> + Sync,
    mut visit: impl FnMut(T) -> Result<()> + Send,
) -> Result<()> {
    let progress = Progress::new(task);
    reader.map_chunks(work, |result| {
        progress.set(input.progress());
        visit(result)
    })
}
