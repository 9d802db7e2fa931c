//! The calibrations that a correction can start from, and which of them the holdout shows to be needed.

use ls_calibrate::{Form, Scaling};
use ls_core::ndarray::ArrayRef2;
use ls_quantify::family::bayes_rule;
use ls_quantify::{CalibratedBy, Recalibration, Result};
use ls_store::State;

use crate::sample::Sample;

/// Two scalings for the source prior. The third calibration is the likelihood.
#[derive(Debug)]
pub(crate) struct Calibrations {
    temperature: Scaling,
    pub(crate) bcts: Scaling,
    pub(crate) needed: Needed,
}

/// The calibration for rows whose mix is not corrected: the richest that is evidently better than a
/// temperature. Drift moves rows away from the kernels, so under it only a scaling is trusted.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Needed {
    pub(crate) without_drift: CalibratedBy,
    pub(crate) under_drift: CalibratedBy,
}

impl Calibrations {
    /// `left_out` has the sample's likelihoods, out of sample.
    pub(crate) fn fit(sample: &Sample, left_out: &ArrayRef2<f64>) -> Result<Self> {
        let prior = &sample.source_prior;
        let weights = sample.source_weights();
        let rows = sample.rows.posteriors().view();
        let moved =
            Recalibration::moving_to(&sample.rows, prior)?.apply(sample.rows.posteriors())?;
        let ridge = sample.ridge();
        let fit = |kind, rows: &ArrayRef2<f64>| {
            Scaling::fit_weighted(kind, rows, sample.rows.labels(), &weights, sample.floor, ridge)
        };
        let temperature = fit(Form::TEMPERATURE, &moved.view());
        let bcts = fit(Form::BCTS, &rows);

        let tempered = temperature.apply(&moved.view());
        let is_needed = |rows: &ArrayRef2<f64>| {
            sample.is_evident_gain([&tempered, rows], &weights, prior.len() - 1)
        };
        let under_drift = if is_needed(&bcts.apply(&rows)) {
            CalibratedBy::Bcts
        } else {
            CalibratedBy::Temperature
        };
        let by_likelihood = bayes_rule(left_out.to_owned(), prior);
        let without_drift =
            if is_needed(&by_likelihood) { CalibratedBy::Likelihood } else { under_drift };
        Ok(Self { temperature, bcts, needed: Needed { without_drift, under_drift } })
    }

    /// The calibration that keeps each row's class, after the move from a stated training prior.
    pub(crate) fn keeping_classes(&self, sample: &Sample) -> Result<Recalibration> {
        let moved = Recalibration::moving_to(&sample.rows, &sample.source_prior)?;
        // Scores that are no better than chance can get a negative temperature, which would reverse them.
        let keeps_order = self.temperature.scales()[0] > 0.0;
        Ok(if keeps_order { moved.then_scaling(self.temperature.clone()) } else { moved })
    }

    pub(crate) fn state(&self) -> State {
        State::default()
            .with_part("temperature", self.temperature.state())
            .with_part("bcts", self.bcts.state())
            .with_text("without_drift", self.needed.without_drift.name())
            .with_text("under_drift", self.needed.under_drift.name())
    }

    pub(crate) fn restore(state: &State, n_classes: usize) -> Result<Self> {
        let named = |key| CalibratedBy::named(state.text(key)?).ok_or_else(|| State::damaged(key));
        Ok(Self {
            temperature: Scaling::restore(state.part("temperature")?, n_classes)?,
            bcts: Scaling::restore(state.part("bcts")?, n_classes)?,
            needed: Needed {
                without_drift: named("without_drift")?,
                under_drift: named("under_drift")?,
            },
        })
    }
}
