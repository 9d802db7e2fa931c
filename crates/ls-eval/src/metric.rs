use std::str::FromStr;

use ls_core::{Prior, Weights};
use ls_quantify::Estimate;

use crate::batches::Batch;
use crate::error::{Error, Result};
use crate::metrics;

/// An error of an estimate that every experiment records. [`metrics`] has the definitions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Metric {
    /// `ae`
    AbsoluteError,
    /// `nae`
    NormalizedAbsoluteError,
    /// `rae`
    RelativeError,
    /// `nrae`
    NormalizedRelativeError,
    /// `se`
    SquaredError,
    /// `nse`
    NormalizedSquaredError,
    /// `kld`
    KlDivergence,
    /// `nkld`
    NormalizedKlDivergence,
    /// `md`
    MatchDistance,
    /// `weight_error`
    WeightError,
    /// `nmd`
    NormalizedMatchDistance,
}

impl Metric {
    /// In the order of their declaration.
    pub(crate) const ALL: [Self; 11] = [
        Self::AbsoluteError,
        Self::NormalizedAbsoluteError,
        Self::RelativeError,
        Self::NormalizedRelativeError,
        Self::SquaredError,
        Self::NormalizedSquaredError,
        Self::KlDivergence,
        Self::NormalizedKlDivergence,
        Self::MatchDistance,
        Self::WeightError,
        Self::NormalizedMatchDistance,
    ];

    /// Its column in the results.
    pub fn name(self) -> &'static str {
        self.names().0
    }

    #[cfg(feature = "experiments")]
    pub(crate) fn title(self) -> &'static str {
        self.names().1
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::AbsoluteError => ("ae", "absolute error"),
            Self::NormalizedAbsoluteError => ("nae", "normalised absolute error"),
            Self::RelativeError => ("rae", "relative absolute error"),
            Self::NormalizedRelativeError => ("nrae", "normalised relative error"),
            Self::SquaredError => ("se", "squared error"),
            Self::NormalizedSquaredError => ("nse", "normalised squared error"),
            Self::KlDivergence => ("kld", "KL divergence"),
            Self::NormalizedKlDivergence => ("nkld", "normalised KL divergence"),
            Self::MatchDistance => ("md", "match distance"),
            Self::NormalizedMatchDistance => ("nmd", "normalised match distance"),
            Self::WeightError => ("weight_error", "squared error of the weights"),
        }
    }

    /// The error of an estimate of this batch. Smoothing follows the batch's size.
    ///
    /// # Errors
    ///
    /// An estimate for another number of classes.
    pub fn of(self, batch: &Batch, estimate: &Estimate) -> Result<f64> {
        self.against(batch.prior(), batch.rows().len(), estimate)
    }

    /// As [`of`](Self::of), for any batch with this true prior and so many rows.
    ///
    /// # Errors
    ///
    /// An estimate for another number of classes, or a size of 0 where it is needed.
    pub fn against(self, truth: &Prior, size: usize, estimate: &Estimate) -> Result<f64> {
        let (p, q) = (truth, estimate.target_prior());
        match self {
            Self::AbsoluteError => metrics::absolute_error(p, q),
            Self::NormalizedAbsoluteError => metrics::normalized_absolute_error(p, q),
            Self::RelativeError => metrics::relative_error(p, q, size),
            Self::NormalizedRelativeError => metrics::normalized_relative_error(p, q, size),
            Self::SquaredError => metrics::squared_error(p, q),
            Self::NormalizedSquaredError => metrics::normalized_squared_error(p, q),
            Self::KlDivergence => metrics::kl_divergence(p, q, size),
            Self::NormalizedKlDivergence => metrics::normalized_kl_divergence(p, q, size),
            Self::MatchDistance => metrics::match_distance(p, q),
            Self::NormalizedMatchDistance => metrics::normalized_match_distance(p, q),
            Self::WeightError => metrics::weight_error(
                &Weights::from_priors(estimate.source_prior(), p)?,
                estimate.weights(),
            ),
        }
    }
}

impl FromStr for Metric {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let problem = || {
            format!(
                "there is no such metric; the metrics are {}",
                Self::ALL.map(Self::name).join(", ")
            )
        };
        Self::ALL
            .into_iter()
            .find(|metric| metric.name() == name)
            .ok_or_else(|| Error::Spec { spec: name.to_owned(), problem: problem() })
    }
}
