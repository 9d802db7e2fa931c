//! Files of a classifier's scores.

mod binding;
mod labelled;
mod names;
mod reader;

pub use labelled::LabelledScores;
pub use reader::{ScoreForm, ScoreReader};
