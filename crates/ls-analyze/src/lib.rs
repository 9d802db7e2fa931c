#![doc = include_str!("../README.md")]

mod analysis;
mod analyzer;
mod best_guess;
mod compare;
mod corrections;
mod covariates;
mod decisions;
mod error;
mod forecast;
mod groups;
#[cfg(feature = "serde")]
mod json;
#[cfg(feature = "serde")]
mod json_decisions;
mod labels;
mod layout;
mod outside;
mod own_decisions;
mod passes;
mod performance;
mod pick;
pub mod registry;
mod regress;
mod report;
mod scores;
mod serving;
mod shard;
mod shares;
mod shares_figure;
#[cfg(feature = "serde")]
mod storable;
#[cfg(feature = "serde")]
mod stored;
mod stream;
mod sums;
mod target;
mod warnings;
mod workflow;

pub use analysis::{Adaptation, Analysis};
pub use analyzer::Analyzer;
pub use corrections::{CorrectedRows, Corrections};
pub use covariates::Covariates;
pub use decisions::{Decisions, Performance};
pub use error::{Error, Result};
pub use labels::LabelStream;
pub use layout::LabelType;
pub use layout::Layout;
pub use ls_auto as auto;
pub use ls_decide as decide;
pub use ls_decide::{Costs, Goal, Plan};
pub use ls_diagnose as diagnose;
pub use ls_quantify as quantify;
pub use ls_quantify::{Classes, Corrector, Holdout, Posteriors, Prior, RowWeights, Verdicts};
pub use ls_render as render;
pub use ls_survey as survey;
pub use ls_time as time;
pub use outside::Finding;
pub use own_decisions::OwnDecisions;
pub use pick::PickStream;
pub use regress::{RegressionReport, Regressor};
pub use report::{Report, Verdict};
pub use scores::Scores;
pub use shard::Shard;
pub use shares::{GroupShares, Shares};
#[cfg(feature = "serde")]
pub use storable::StorableQuantifier;
pub use stream::Stream;
pub use target::Target;
pub use warnings::distinct_warnings;
pub use workflow::Workflow;
