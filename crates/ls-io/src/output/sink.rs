use std::io;

/// One format's way to write predictions.
pub(super) trait Sink: Send {
    /// `scores` is the row's probabilities with the index of the largest, if they are defined.
    /// `added` are the cells that follow the predicted class.
    fn write(
        &mut self,
        carried: &mut dyn Iterator<Item = &str>,
        scores: Option<(&[f64], usize)>,
        added: &[String],
    ) -> io::Result<()>;

    fn finish(self: Box<Self>) -> io::Result<()>;
}
