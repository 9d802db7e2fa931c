//! Files of a classifier's scores.

mod binder;
mod binding;
mod decoder;
mod doubts;
mod form;
mod labelled;
mod named;
mod names;
mod pick_writer;
mod picked;
mod reader;
mod shapes;
mod stacked;
mod top_class;
mod verdicts;

pub use labelled::LabelledScores;
pub use names::is_decision_name;
pub use names::{class_columns, named_class};
pub use pick_writer::PickWriter;
pub use picked::PickedRows;
pub use reader::{ScoreForm, ScoreReader};
pub(crate) use stacked::open_scores;
