//! Two readings of one batch, and how the default method settles between them.
//!
//! | if only this moved | the mix is | the class weights are |
//! | --- | --- | --- |
//! | the class mix | the label-shift estimate `l` | `l / p`, for a source prior `p` |
//! | the inputs | the mean calibrated probability `m` | 1 |
//!
//! Where past periods have shown drift, they decide. Otherwise the first reading stands, as far as
//! the assumption test lets it.

use std::sync::Arc;

use ls_core::{Prior, Weights};
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::diagnosis::{Diagnosis, Misfit};
use crate::error::Result;
use crate::history::{Drift, History};
use crate::interval::{Covers, Interval, Limit, check_level};
use crate::score_test::{per_class, wilson};

/// The estimate itself leaves the first reading only past this level. Where label shift holds, the
/// second is several times worse, so a false alarm costs more here than in the correction.
const BEYOND_DOUBT: f64 = 1e-5;

/// Added to the rows of each class before a ratio is taken, so that no weight is 0 or infinite.
const IMAGINED_ROWS: f64 = 0.5;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Readings {
    pub(crate) source: Prior,
    pub(crate) labels: Prior,
    pub(crate) inputs: Prior,
    /// The batch's effective size.
    pub(crate) rows: f64,
    pub(crate) misfit: Option<Misfit>,
    pub(crate) history: Option<Arc<History>>,
}

impl Readings {
    /// The estimate, and the weights of the correction.
    pub(crate) fn settle(&self) -> Result<(Prior, Weights)> {
        if let Some(drift) = self.drift() {
            let estimate = self.blend(drift.blend)?;
            let logs = self.log_ratios(&estimate, &self.inputs);
            return Ok((estimate, self.weights(&logs, drift.strength)?));
        }
        let Some(misfit) = self.rejection() else {
            return Ok((self.labels.clone(), Weights::from_priors(&self.source, &self.labels)?));
        };
        let doubt = misfit.excess(BEYOND_DOUBT);
        let strength = 1.0 - misfit.excess(Diagnosis::SIGNIFICANCE);
        let logs = self.log_ratios(&self.labels, &self.source);
        Ok((self.blend([0.0, doubt, 1.0 - doubt])?, self.weights(&logs, strength)?))
    }

    /// The interval around `estimate`. `of_labels` gives that of the first reading, for a dispersion.
    pub(crate) fn interval(
        &self,
        estimate: &Prior,
        level: f64,
        of_labels: impl FnOnce(f64) -> Result<Interval>,
    ) -> Result<Interval> {
        if let (Some(history), Some(drift)) = (&self.history, self.drift()) {
            return self.interval_from_past(drift, history.n_periods, estimate, level);
        }
        let Some(misfit) = self.rejection() else { return of_labels(1.0) };
        let first = of_labels(misfit.dispersion())?;
        let both = per_class(estimate, level, Covers::PopulationPrior, |class, z2| {
            let (low, high) = wilson(self.inputs[class], z2, self.rows / misfit.dispersion());
            (low.min(first.lower()[class]), high.max(first.upper()[class]))
        })?;
        Ok(both.limited(Limit::Drift))
    }

    /// Three errors add in squares: that of past periods, the gap between the readings, and the
    /// batch's own noise. The last grows where the batch fits worse than past periods did.
    fn interval_from_past(
        &self,
        drift: &Drift,
        n_periods: usize,
        estimate: &Prior,
        level: f64,
    ) -> Result<Interval> {
        check_level(level)?;
        let student =
            StudentsT::new(0.0, 1.0, (n_periods - 1) as f64).expect("drift takes two periods");
        let t = student.inverse_cdf((1.0 - level) / 2.0);
        let surprise =
            self.rejection().map_or(1.0, |misfit| misfit.dispersion() / drift.dispersion).max(1.0);
        let mut from_drift = 0.0;
        let mut from_batch = 0.0;
        let interval = per_class(estimate, level, Covers::PopulationPrior, |class, z2| {
            let share = estimate[class];
            let drifting =
                t * t * drift.variances[class] + (self.labels[class] - self.inputs[class]).powi(2);
            let (low, high) = wilson(share, z2, self.rows / surprise);
            let noise = (0.5 * (high - low)).powi(2);
            from_batch += noise / surprise;
            from_drift += drifting + noise - noise / surprise;
            let reach = |end: f64| (drifting + (end - share).powi(2)).sqrt();
            ((share - reach(low)).max(0.0), (share + reach(high)).min(1.0))
        })?;
        Ok(interval.limited(if from_batch > from_drift { Limit::Batch } else { Limit::Drift }))
    }

    /// The mix of the source prior, the second reading and the first, in these shares.
    pub(crate) fn blend(&self, [source, inputs, labels]: [f64; 3]) -> Result<Prior> {
        let share =
            |k: usize| source * self.source[k] + inputs * self.inputs[k] + labels * self.labels[k];
        Ok(Prior::from_counts((0..self.source.len()).map(share))?)
    }

    /// `ln (to / from)` for each class.
    pub(crate) fn log_ratios(&self, to: &[f64], from: &[f64]) -> Vec<f64> {
        let imagined = IMAGINED_ROWS / self.rows;
        to.iter().zip(from).map(|(to, from)| ((to + imagined) / (from + imagined)).ln()).collect()
    }

    /// `exp(strength × logs)`, scaled so that it averages 1 under the source prior.
    fn weights(&self, logs: &[f64], strength: f64) -> Result<Weights> {
        let masses =
            logs.iter().zip(self.source.iter()).map(|(log, share)| share * (strength * log).exp());
        Ok(Weights::from_priors(&self.source, &Prior::from_counts(masses)?)?)
    }

    fn drift(&self) -> Option<&Drift> {
        self.history.as_ref()?.drift.as_ref()
    }

    fn rejection(&self) -> Option<Misfit> {
        self.misfit.filter(Misfit::is_rejected)
    }
}
