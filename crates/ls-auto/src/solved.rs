//! Batches that are solved one at a time, and pooled when their rows are gone.

use ls_quantify::{Error, Estimate, Interval, Pass, Quantifier, Result, Summary};

use crate::average::{ModelAverage, pool};

/// All that [`pool`] and an interval need of a batch. Its size does not depend on the rows.
#[derive(Clone, Debug)]
pub struct Solved {
    estimate: Estimate,
    /// For `auto`, the one that holds under label shift.
    interval: Option<Interval>,
}

impl Solved {
    /// Keeps the `estimate` that any quantifier gave for this summary, and works out its interval if there is a `level`.
    ///
    /// # Errors
    ///
    /// Those of [`Quantifier::interval`]. A method that has none is no error.
    pub fn new(
        quantifier: &dyn Quantifier,
        summary: &Summary,
        estimate: Estimate,
        level: Option<f64>,
    ) -> Result<Self> {
        let label_shift =
            ModelAverage::of(&estimate).map(ModelAverage::label_shift_estimate).transpose()?;
        let around = label_shift.as_ref().unwrap_or(&estimate);
        let interval = match level.map(|level| quantifier.interval(summary, around, level)) {
            None | Some(Err(Error::NoInterval)) => None,
            Some(interval) => Some(interval?),
        };
        Ok(Self { estimate, interval })
    }

    /// Solves a batch whose rows are reached only through passes.
    ///
    /// # Errors
    ///
    /// Those of [`Quantifier::solve_in_passes`].
    pub fn in_passes(
        quantifier: &dyn Quantifier,
        pass: &mut Pass<'_>,
        level: Option<f64>,
    ) -> Result<Self> {
        let (estimate, interval) = quantifier.solve_in_passes(pass, level)?;
        let interval = ModelAverage::of(&estimate)
            .map_or(interval, |average| average.label_shift_interval.clone());
        Ok(Self { estimate, interval })
    }

    /// The estimates of batches from one source, [pooled](pool), each with its interval.
    ///
    /// # Errors
    ///
    /// Shares that are not finite, which only a damaged fit gives.
    pub fn pool(batches: Vec<Self>) -> Result<Vec<(Estimate, Option<Interval>)>> {
        let (estimates, intervals): (Vec<_>, Vec<_>) =
            batches.into_iter().map(|batch| (batch.estimate, batch.interval)).unzip();
        let estimates = pool(estimates)?;
        let interval = |index: usize| match (ModelAverage::of(&estimates[index]), &intervals[index])
        {
            (Some(average), Some(own)) => {
                average.interval(estimates[index].target_prior(), own).map(Some)
            }
            (_, own) => Ok(own.clone()),
        };
        let intervals = ls_kernels::try_map_indices(estimates.len(), interval)?;
        Ok(estimates.into_iter().zip(intervals).collect())
    }
}

impl From<Estimate> for Solved {
    fn from(estimate: Estimate) -> Self {
        Self { estimate, interval: None }
    }
}
