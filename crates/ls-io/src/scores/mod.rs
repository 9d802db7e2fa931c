//! Files of a classifier's scores.
//!
//! Names, flags and the types of cells give the `candidates`: each layout that a table could have. Values can rule one
//! out. A holdout's labels make the `choice` among the rest, or else names do, and it is `recorded` for the target.

mod binder;
mod candidates;
mod choice;
mod decoder;
mod evidence;
mod labelled;
mod layout;
mod names;
mod order;
mod pick_writer;
mod picked;
mod reader;
mod recorded;
mod stack_search;
mod stacked;
mod target;
mod unlabelled;

pub use labelled::LabelledScores;
pub use pick_writer::PickWriter;
pub use picked::PickedRows;
pub use reader::{ScorePlace, ScoreReader};
pub use recorded::ScoreForm;
pub(crate) use stack_search::open_items;
