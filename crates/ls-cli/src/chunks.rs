//! One pass over a file.

use ls_io::Input;

use crate::failure::Result;
use crate::terminal::Progress;

/// Visits each chunk of a file in order, while the next is read, and shows the progress.
pub fn stream<T: Send>(
    input: &Input,
    task: &'static str,
    mut next: impl FnMut() -> Result<Option<T>>,
    mut visit: impl FnMut(T) -> Result<()> + Send,
) -> Result<()> {
    let progress = Progress::new(task);
    let mut chunks =
        std::iter::from_fn(|| next().transpose()).inspect(|_| progress.set(input.progress()));
    if rayon::current_num_threads() == 1 {
        return chunks.try_for_each(|chunk| visit(chunk?));
    }
    let (sender, receiver) = std::sync::mpsc::sync_channel::<Result<T>>(2);
    std::thread::scope(|scope| {
        let visitor = scope.spawn(move || receiver.into_iter().try_for_each(|chunk| visit(chunk?)));
        // Reading stops at its first error, or when the visitor has left with one.
        for chunk in chunks {
            let is_last = chunk.is_err();
            if sender.send(chunk).is_err() || is_last {
                break;
            }
        }
        drop(sender);
        visitor.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
