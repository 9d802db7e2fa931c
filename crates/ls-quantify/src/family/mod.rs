//! The two families of which every built-in method is a preset, and which yours can be too.
//!
//! | family | you supply | it gives |
//! | --- | --- | --- |
//! | moment matching | [`Matching`]: features of each row, and the estimate for their mean | [`FittedMoments`] |
//! | mixture likelihood | [`Likelihoods`]: each row's likelihood under each class | [`FittedMixture`] |
//!
//! Either family adds streaming, groups, counts and weights, intervals and warnings.
//! [`conformance::check`](crate::conformance::check) tests the result.

mod likelihoods;
mod mixture;
mod moments;
mod warnings;

pub use likelihoods::Likelihoods;
pub use mixture::FittedMixture;
pub use moments::{FittedMoments, FittedWeights, Matching};

#[cfg(feature = "more-methods")]
pub(crate) use warnings::few_rows_warning;

pub use crate::bayes::{bayes_rule, mean_posterior};
pub use crate::fit_id::FitId;
pub use crate::prediction::Prediction;
pub use crate::row_features::{Deferred, RowFeatures};
pub use crate::summary::Means;
