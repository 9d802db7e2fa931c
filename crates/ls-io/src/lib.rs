#![doc = include_str!("../README.md")]

mod block;
mod cell;
mod classes;
mod clusters;
mod costs;
mod error;
mod features;
mod formats;
mod header;
mod input;
mod joined;
mod labels;
mod limits;
mod listing;
mod lists;
mod new_classes;
mod number;
mod options;
mod output;
mod parallel;
mod periods;
mod prevalences;
mod samples;
mod scores;
mod side;
mod table;
mod texts;
mod weights;

#[cfg(feature = "arrow")]
pub use arrow_array;
pub use clusters::check_cluster;
pub use costs::CostTable;
pub use error::{Error, ErrorKind, Result};
pub use features::{Column, FeatureReader, LabelledFeatures, read_covariates};
pub use input::Input;
pub use limits::FIRST_ROWS;
pub use ls_core;
pub use options::{Decimal, Options, Setting};
pub use output::{EncodedRows, PendingFile, RowEncoder, WrittenFile};
pub use output::{PredictionWriter, write_table, write_whole};
pub use periods::{find_periods, read_periods};
pub use prevalences::read_prevalences;
pub use samples::Samples;
pub use scores::{LabelledScores, PickWriter, PickedRows, ScoreForm, ScorePlace, ScoreReader};
pub use side::{Side, SideColumns};
