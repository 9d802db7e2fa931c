//! Opening a fit, or its calibration alone. `docs/formats.md` describes the format.

use std::sync::Arc;

use ls_quantify::calibration::{LikelihoodModel, restore_kernel_blend};
use ls_quantify::{FittedMixture, Holdout, Result};
use ls_store::State;

use crate::calibrations::Calibrations;
use crate::fitted::{FittedAuto, REVISION};
use crate::history::History;
use crate::label_shift::LabelShift;
use crate::likelihood::{self, Likelihood};
use crate::migrations;
use crate::model::ShiftModel;
use crate::sample::Sample;

/// The fit that gave this state, on the holdout that it had. Nothing is fitted, unless release 0.2 wrote it.
///
/// # Errors
///
/// [`Error::Stored`](ls_quantify::Error::Stored) if it is damaged, or of a later release.
pub fn restore(state: &State, holdout: &Holdout) -> Result<FittedAuto> {
    let n_classes = holdout.n_classes();
    let likelihood_of_0_2 = state
        .part("ensemble")
        .ok()
        .map(|part| restore_kernel_blend(part, n_classes))
        .transpose()?;
    match state.word("revision")? {
        REVISION => {}
        1 => return Ok(FittedAuto { likelihood_of_0_2, ..migrations::refit(state, holdout)? }),
        revision => return Err(State::unknown(&format!("auto, revision {revision}")).into()),
    }
    let sample = Sample::of(holdout)?;
    State::check("labels", state.indices("labels", n_classes)? == sample.rows.labels())?;
    let likelihood = Arc::new(Likelihood::restore(state.part("likelihood")?, n_classes)?);
    let mixture = FittedMixture::restore(state, holdout, LabelShift::new(likelihood, &sample))?;
    let calibrations = Calibrations::restore(state.part("calibrations")?, n_classes)?;
    let keeping_classes = calibrations.keeping_classes(&sample)?;
    let mut model =
        ShiftModel::new(holdout, sample, &calibrations, state.flag("assumes_label_shift")?)?;
    model.history = state.part("history").ok().map(History::restore).transpose()?;
    Ok(FittedAuto {
        mixture,
        model: Arc::new(model),
        calibrations,
        keeping_classes,
        likelihood_of_0_2,
    })
}

/// The likelihood that gave this state, which a saved correction holds.
///
/// # Errors
///
/// [`Error::Stored`](ls_quantify::Error::Stored) if it is damaged, or of a later release.
pub fn restore_likelihood(state: &State, n_classes: usize) -> Result<Arc<dyn LikelihoodModel>> {
    match state.kind()? {
        likelihood::KIND => Ok(Arc::new(Likelihood::restore(state, n_classes)?)),
        "ensemble" => restore_kernel_blend(state, n_classes),
        kind => Err(State::unknown(kind).into()),
    }
}
