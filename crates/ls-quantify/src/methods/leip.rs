//! Label shift estimation with incremental prior update (Zhang, Batista and Kanhere 2025).

use ls_core::{Posteriors, Prior};
use ls_store::State;

use super::acc::Pacc;
use crate::calibration::Recalibration;
use crate::confusion::confusion;
use crate::encoded::Encoded;
use crate::error::{Error, Result, check_usable};
use crate::estimate::Estimate;
use crate::family::{FitId, FittedMoments, Prediction};
use crate::holdout::Holdout;
use crate::interval::Interval;
use crate::passes::Pass;
use crate::quantifier::{Method, Quantifier, built_in_method};
use crate::requirements::Requirements;
use crate::summary::Summary;

/// LEIP: counting, under a prior that is updated one row at a time.
///
/// 1. The surest rows are counted for their most probable classes. Their share is the least recall of any class on the holdout.
/// 2. Each other row, from the surest, is corrected for the counts so far, and counted for its most probable class.
/// 3. Every row is corrected for the final counts, and the estimate is the share of each most probable class.
///
/// It needs a batch's rows in one place. Its interval is that of [`Pacc`], widened to hold the estimate.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Leip;

impl Leip {
    /// The method, which has no settings.
    pub fn new() -> Self {
        Self
    }

    /// Measures the least recall.
    ///
    /// # Errors
    ///
    /// [`Error::Unusable`] if it is 0, since no row would then be sure.
    pub fn fit(&self, holdout: &Holdout) -> Result<impl Quantifier + use<>> {
        let recalls = confusion(holdout, Prediction::Hard);
        let least_recall = recalls.diag().iter().copied().fold(1.0, f64::min);
        let expected = "above 0 in the holdout for leip, which starts from that share of the rows; use auto or em";
        check_usable("each class's recall", least_recall > 0.0, expected)?;
        Ok(Fitted {
            fit: FitId::new(holdout, "leip", &[]),
            least_recall,
            pacc: Pacc::new().fit(holdout)?,
            holdout: holdout.clone(),
        })
    }
}

impl Method for Leip {
    built_in_method!();

    fn requirements(&self) -> Requirements {
        Requirements::mixture().with_train_prior().with_whole_batch()
    }
}

struct Fitted {
    fit: FitId,
    least_recall: f64,
    pacc: FittedMoments,
    holdout: Holdout,
}

/// A row's largest probability, all of them, and how many rows it stands for.
type Row<'a> = (f64, &'a [f64], f64);

impl Fitted {
    /// The mix of `rows`, which come from the surest, and stand for so many in all.
    fn mix(&self, rows: &[Row<'_>], total: f64) -> Result<Prior> {
        let train_prior = self.holdout.train_prior();
        // A row that is impossible under the counts keeps its own class.
        let class_under = |counts: &[f64], row: &[f64]| {
            let corrected = largest(
                (0..row.len()).map(|class| row[class] * counts[class] / train_prior[class]),
            );
            if corrected.1 > 0.0 { corrected.0 } else { largest(row.iter().copied()).0 }
        };
        // The threshold is the quantile of the rows' confidence that leaves the least recall above it.
        let last_sure = (total - 1.0) * self.least_recall + 1e-9;
        let mut counts = vec![0.0; train_prior.len()];
        let (mut passed, mut threshold) = (0.0, f64::INFINITY);
        for &(confidence, row, mass) in rows {
            if passed <= last_sure {
                threshold = confidence;
            }
            let class = if confidence >= threshold {
                largest(row.iter().copied()).0
            } else {
                class_under(&counts, row)
            };
            counts[class] += mass;
            passed += mass;
        }
        let mut finals = vec![0.0; counts.len()];
        for &(_, row, mass) in rows {
            finals[class_under(&counts, row)] += mass;
        }
        Ok(Prior::from_counts(finals)?)
    }
}

/// The position of the first largest value, and that value.
fn largest(values: impl Iterator<Item = f64>) -> (usize, f64) {
    values.enumerate().fold((0, f64::MIN), |best, next| if next.1 > best.1 { next } else { best })
}

impl Quantifier for Fitted {
    fn estimate(&self, target: &Posteriors) -> Result<Estimate> {
        self.solve(&self.encode(target)?.summarize_all())
    }

    fn encode(&self, rows: &Posteriors) -> Result<Encoded> {
        let parts = vec![self.pacc.encode(rows)?, Encoded::rows(self.fit, rows.view().to_owned())];
        Ok(Encoded::parts(self.fit, rows.n_rows(), parts))
    }

    fn solve(&self, summary: &Summary) -> Result<Estimate> {
        let (parts, n_classes) = (summary.parts(self.fit, 2)?, self.holdout.n_classes());
        let kept = parts[1].rows(self.fit, n_classes)?;
        let (values, total) = (kept.values(), summary.n_rows() as f64);
        let mass = |row: usize| {
            kept.factors
                .as_ref()
                .map_or(1.0, |factors| factors.by_mass[row] * total / summary.size.mass)
        };
        let rows = values.chunks_exact(n_classes).enumerate();
        let mut rows = Vec::from_iter(
            rows.map(|(index, row)| (largest(row.iter().copied()).1, row, mass(index))),
        );
        // Equally sure rows are in the order of their values, so that their order in the batch does not matter.
        rows.sort_by(|a, b| b.partial_cmp(a).expect("probabilities are numbers"));
        let estimate =
            Estimate::from_prior(self.holdout.label_prior().clone(), self.mix(&rows, total)?)?;
        Ok(estimate.with_warnings(self.pacc.solve(&parts[0])?.warnings().iter().cloned()))
    }

    fn interval(&self, summary: &Summary, estimate: &Estimate, level: f64) -> Result<Interval> {
        let sums = &summary.parts(self.fit, 2)?[0];
        Ok(self
            .pacc
            .interval(sums, &self.pacc.solve(sums)?, level)?
            .widened_to(estimate.target_prior()))
    }

    fn solve_in_passes(
        &self,
        _: &mut Pass<'_>,
        _: Option<f64>,
    ) -> Result<(Estimate, Option<Interval>)> {
        Err(Error::NeedsWholeBatch { method: "LEIP" })
    }

    fn source_posteriors(&self, posteriors: &Posteriors) -> Result<Posteriors> {
        self.pacc.source_posteriors(posteriors)
    }

    fn recalibration(&self) -> Option<Recalibration> {
        self.pacc.recalibration()
    }

    fn fitted_state(&self) -> Option<State> {
        Some(State::of_kind("leip").with_word("fit", self.fit.0))
    }
}

/// All that it learns is a count of the holdout's rows, which are stored beside it.
pub(crate) fn restore(_: &State, holdout: &Holdout) -> Result<Box<dyn Quantifier>> {
    Ok(Box::new(Leip.fit(holdout)?))
}
