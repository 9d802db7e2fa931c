use std::sync::Arc;

use ls_core::Posteriors;
use ls_quantify::calibration::LikelihoodModel;
use ls_quantify::family::{FitId, RowFeatures, bayes_rule};
use ls_quantify::{
    CalibratedBy, Encoded, Estimate, FittedMixture, Holdout, Interval, Pass, Quantifier,
    Recalibration, Result, Summary,
};
use ls_store::State;

use crate::average::ModelAverage;
use crate::backtest::{self, Rows};
use crate::calibrations::Calibrations;
use crate::history::History;
use crate::label_shift::LabelShift;
use crate::likelihood::Likelihood;
use crate::model::ShiftModel;
use crate::sample::Sample;

/// Names how a stored fit is read. Revision 1 is that of release 0.2.
pub(crate) const REVISION: u64 = 2;

/// A fitted [`Auto`](crate::Auto). Its summaries hold each row's likelihoods, up to 64 MiB of them, and
/// five sums for each class.
#[derive(Debug)]
pub struct FittedAuto {
    /// The estimator that assumes label shift.
    pub(crate) mixture: FittedMixture,
    pub(crate) model: Arc<ShiftModel>,
    pub(crate) calibrations: Calibrations,
    pub(crate) keeping_classes: Recalibration,
    /// For weights that name no calibration, in a fit that release 0.2 stored.
    pub(crate) likelihood_of_0_2: Option<Arc<dyn LikelihoodModel>>,
}

impl FittedAuto {
    /// `known` gives what the periods of a holdout showed, if it no longer has them.
    pub(crate) fn fit(
        holdout: &Holdout,
        assumes_label_shift: bool,
        known: impl FnOnce(&ShiftModel) -> Result<Option<History>>,
    ) -> Result<Self> {
        let sample = Sample::of(holdout)?;
        let (likelihood, left_out) = Likelihood::fit(&sample)?;
        let likelihood = Arc::new(likelihood);
        let calibrations = Calibrations::fit(&sample, &left_out)?;
        let keeping_classes = calibrations.keeping_classes(&sample)?;
        let label_shift = LabelShift::new(Arc::clone(&likelihood), &sample);
        let mixture = FittedMixture::new(FitId::new(holdout, "auto", &[]), holdout, label_shift)?
            .with_out_of_sample(left_out, sample.rows.labels().to_vec());

        let mut model = ShiftModel::new(holdout, sample, &calibrations, assumes_label_shift)?;
        model.history = match holdout.periods().filter(|_| !assumes_label_shift) {
            Some(periods) => {
                let scores = holdout.posteriors();
                let mut likelihoods = likelihood.likelihoods(scores);
                for (&row, left_out) in
                    model.sample.numbers.iter().zip(mixture.out_of_sample()?.0.rows())
                {
                    likelihoods.row_mut(row).assign(&left_out);
                }
                let rows =
                    Rows { calibrated: calibrations.bcts.apply(&scores.view()), likelihoods };
                Some(backtest::learn(&model, &mixture, holdout, periods, &rows)?)
            }
            None => known(&model)?,
        };
        Ok(Self {
            mixture,
            model: Arc::new(model),
            calibrations,
            keeping_classes,
            likelihood_of_0_2: None,
        })
    }

    /// What the holdout's periods showed, if it has any and drift is allowed for.
    pub fn history(&self) -> Option<&History> {
        self.model.history()
    }

    /// Weighs the estimate that assumes label shift against drift. A summary that an earlier release
    /// stored has no sums to weigh, and keeps that estimate.
    fn weigh(
        &self,
        label_shift: Estimate,
        summary: &Summary,
        interval: Option<&Interval>,
    ) -> Result<Estimate> {
        let Some(means) = summary.mean_features() else { return Ok(label_shift) };
        let mut average = ModelAverage::new(
            &self.model,
            label_shift.target_prior(),
            &means,
            summary.effective_rows(),
        )?;
        average.label_shift_interval = interval.cloned();
        average.revise(&label_shift)
    }
}

impl Quantifier for FittedAuto {
    fn estimate(&self, target: &Posteriors) -> Result<Estimate> {
        self.solve(&self.encode(target)?.summarize_all())
    }

    fn encode(&self, rows: &Posteriors) -> Result<Encoded> {
        let likelihoods = self.mixture.encode(rows)?;
        let calibrated = self.calibrations.bcts.apply(&rows.view());
        likelihoods.with_features(RowFeatures::deferred(calibrated, self.model.features.clone()))
    }

    fn solve(&self, summary: &Summary) -> Result<Estimate> {
        self.weigh(self.mixture.solve(&summary.pooled())?, summary, None)
    }

    fn interval(&self, summary: &Summary, estimate: &Estimate, level: f64) -> Result<Interval> {
        let summary = summary.pooled();
        let Some(average) = ModelAverage::of(estimate) else {
            return self.mixture.interval(&summary, estimate, level);
        };
        let label_shift = average.label_shift_estimate()?;
        average.interval(
            estimate.target_prior(),
            &self.mixture.interval(&summary, &label_shift, level)?,
        )
    }

    fn solve_in_passes(
        &self,
        pass: &mut Pass<'_>,
        level: Option<f64>,
    ) -> Result<(Estimate, Option<Interval>)> {
        let first = pass(&[])?;
        let mut remembered =
            |point: &[f64]| if point.is_empty() { Ok(first.clone()) } else { pass(point) };
        let (label_shift, mut interval) = self.mixture.solve_in_passes(&mut remembered, level)?;
        let estimate = self.weigh(label_shift, &first, interval.as_ref())?;
        if let (Some(average), Some(interval)) = (ModelAverage::of(&estimate), &mut interval) {
            *interval = average.interval(estimate.target_prior(), interval)?;
        }
        Ok((estimate, interval))
    }

    fn source_posteriors(&self, posteriors: &Posteriors) -> Result<Posteriors> {
        self.mixture.source_posteriors(posteriors)
    }

    fn recalibration(&self) -> Option<Recalibration> {
        self.mixture.recalibration()
    }

    fn recalibration_by(&self, by: Option<CalibratedBy>) -> Option<Recalibration> {
        let source_prior = &self.model.sample.source_prior;
        match (by, &self.likelihood_of_0_2) {
            (Some(CalibratedBy::Temperature), _) => Some(self.keeping_classes.clone()),
            (Some(CalibratedBy::Bcts), _) => {
                Some(Recalibration::from_scaling(self.calibrations.bcts.clone(), source_prior))
            }
            (None, Some(likelihood_of_0_2)) => {
                Some(Recalibration::from_likelihoods(Arc::clone(likelihood_of_0_2), source_prior))
            }
            _ => self.recalibration(),
        }
    }

    fn left_out(&self) -> Option<(Vec<usize>, Vec<usize>, Posteriors)> {
        let sample = &self.model.sample;
        let (likelihoods, labels) = self.mixture.out_of_sample().ok()?;
        let posteriors =
            Posteriors::new(bayes_rule(likelihoods.clone(), &sample.source_prior)).ok()?;
        Some((sample.numbers.clone(), labels.clone(), posteriors))
    }

    fn fitted_state(&self) -> Option<State> {
        let mut state = self
            .mixture
            .fitted_state()?
            .with_word("revision", REVISION)
            .with_flag("assumes_label_shift", self.model.assumes_label_shift)
            .with_part("calibrations", self.calibrations.state());
        if let Some(history) = self.history() {
            state = state.with_part("history", history.state());
        }
        if let Some(likelihood_of_0_2) = &self.likelihood_of_0_2 {
            state = state.with_part("ensemble", likelihood_of_0_2.state());
        }
        Some(state)
    }
}
