#![doc = include_str!("../README.md")]

mod classes;
mod costs;
mod error;
mod features;
mod formats;
mod header;
mod input;
mod labels;
mod limits;
mod number;
mod options;
mod output;
mod periods;
mod row;
mod scores;
mod side;
mod table;

pub use costs::CostTable;
pub use error::{Error, ErrorKind, Result};
pub use features::{Column, FeatureReader, LabelledFeatures};
pub use input::Input;
pub use ls_core;
pub use options::{Decimal, Options, Setting};
pub use output::{PendingFile, PredictionWriter, write_table, write_whole};
pub use periods::read_periods;
pub use scores::{LabelledScores, PickWriter, PickedRows, ScoreForm, ScoreReader};
pub use side::{Side, SideColumns};
