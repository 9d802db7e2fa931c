#![doc = include_str!("../README.md")]

mod block;
mod cell;
mod classes;
mod costs;
mod error;
mod features;
mod formats;
mod header;
mod input;
mod labels;
mod limits;
mod lists;
mod number;
mod options;
mod output;
mod parallel;
mod periods;
mod scores;
mod side;
mod table;
mod texts;

pub use costs::CostTable;
pub use error::{Error, ErrorKind, Result};
pub use features::{Column, FeatureReader, LabelledFeatures};
pub use input::Input;
pub use ls_core;
pub use options::{Decimal, Options, Setting};
pub use output::{EncodedRows, PendingFile, RowEncoder, WrittenFile};
pub use output::{PredictionWriter, write_table, write_whole};
pub use periods::{find_periods, read_periods};
pub use scores::is_decision_name;
pub use scores::{LabelledScores, ScoreForm, ScoreReader};
pub use scores::{PickWriter, PickedRows, class_columns, named_class};
pub use side::{Side, SideColumns};
