//! Files of a classifier's scores.

mod binding;
mod labelled;
mod names;
mod pick_writer;
mod picked;
mod reader;
mod verdicts;

pub use labelled::LabelledScores;
pub use pick_writer::PickWriter;
pub use picked::PickedRows;
pub use reader::{ScoreForm, ScoreReader};
