//! An analyzer as it is saved: a quantifier file with one more part. `docs/files.md` has the format.

use std::sync::Arc;

use ls_core::{Posteriors, Verdicts, Weights};
use ls_decide::{Decider, Plan};
use ls_quantify::internal::State;
use ls_quantify::{CalibratedBy, CalibrationQuality, Diagnostics, Estimate};

use crate::analyzer::Analyzer;
use crate::corrections::Corrections;
use crate::error::Result;
use crate::layout::{LabelType, Layout};
use crate::storable::StorableQuantifier;
use crate::workflow::heading;

impl Analyzer {
    /// The bytes to save: the fitted state, the holdout, and any corrections that it holds.
    ///
    /// # Errors
    ///
    /// [`CannotSave`](ls_quantify::Error::CannotSave) for a method of your own.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut state = State::default()
            .with_part("layout", layout_state(&self.layout))
            .with_part("tests", self.diagnostics().state());
        if let Some(quality) = self.heading.calibration_after {
            state = state.with_part("calibration_after", quality.state());
        }
        if self.plan != Plan::new() {
            state = state.with_text("plan", &to_json(&self.plan));
        }
        if let Some(corrections) = &self.corrections {
            if corrections.deciders.iter().any(|decider| *decider != Decider::default()) {
                state = state.with_texts("deciders", corrections.deciders.iter().map(to_json));
            }
            let weights =
                corrections.correctors.iter().flat_map(|corrector| corrector.weights().iter());
            state =
                state.with_texts("groups", corrections.groups()).with_numbers("weights", weights);
            let calibrations =
                corrections.correctors.iter().map(|corrector| corrector.calibrated_by());
            if calibrations.clone().any(|by| by.is_some()) {
                state = state.with_texts(
                    "calibrated_by",
                    calibrations.map(|by| by.map_or("", CalibratedBy::name)),
                );
            }
        }
        Ok(StorableQuantifier::write(self.method(), &self.holdout, &self.quantifier, Some(state))?)
    }

    /// Loads saved bytes, its own or a [`StorableQuantifier`]'s. It fits no method again, unless
    /// the file is of version 1, or holds release 0.2's `auto`.
    ///
    /// # Errors
    ///
    /// [`Stored`](ls_quantify::Error::Stored) if they are damaged, of a newer format, or of
    /// something else.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut stored = StorableQuantifier::from_bytes(bytes)?;
        let state = stored.take_analysis();
        let holdout = stored.holdout().clone();
        let method = stored.method().to_owned();
        let Some(state) = state else {
            let layout = Layout::default();
            return Ok(Self::new(
                heading(method, &holdout, &layout)?,
                &holdout,
                Arc::new(stored),
                layout,
            ));
        };

        let layout = restore_layout(state.part("layout")?, holdout.n_classes())?;
        let mut heading = heading(method, &holdout, &layout)?;
        if let Ok(quality) = state.part("calibration_after") {
            heading.calibration_after = Some(CalibrationQuality::restore(quality)?);
        }
        let mut analyzer = Self::new(heading, &holdout, Arc::new(stored), layout);
        analyzer.diagnostics =
            Arc::new(Diagnostics::restore(state.part("tests")?, &holdout)?.into());
        if state.has("plan") {
            analyzer = analyzer.with_plan(from_json(state.text("plan")?)?)?;
        }
        if state.has("weights") {
            let mut corrections = analyzer.restore_corrections(&state)?;
            if state.has("deciders") {
                let deciders = state.texts("deciders")?.iter().map(|text| from_json(text));
                corrections = corrections.with_deciders(deciders.collect::<Result<_>>()?)?;
            }
            analyzer.corrections = Some(Arc::new(corrections));
        }
        Ok(analyzer)
    }

    fn restore_corrections(&self, state: &State) -> Result<Corrections> {
        let groups = state.texts("groups")?;
        let weights = state.matrix("weights", (groups.len().max(1), self.holdout.n_classes()))?;
        let recalibration =
            self.quantifier.recalibration().ok_or_else(|| State::damaged("fitted"))?;
        let mut estimates = Vec::new();
        let mut calibrations = state.texts("calibrated_by").unwrap_or_default().iter();
        for row in weights.rows() {
            let name = calibrations.next().filter(|name| !name.is_empty());
            let by = name.map(|name| CalibratedBy::named(name).ok_or_else(|| State::unknown(name)));
            let weights = Weights::new(row.iter().copied())?;
            estimates.push(
                Estimate::from_weights(recalibration.source_prior().clone(), weights)?
                    .with_calibration(by.transpose()?),
            );
        }
        let group = |index: usize| groups.get(index).map(String::as_str);
        self.corrections_for(
            estimates.iter().enumerate().map(|(index, estimate)| (group(index), estimate)),
        )
    }
}

fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("plain data serialises")
}

fn from_json<T: serde::de::DeserializeOwned>(text: &str) -> Result<T> {
    Ok(serde_json::from_str(text).map_err(|_| State::damaged("decisions"))?)
}

fn layout_state(layout: &Layout) -> State {
    let mut state = State::default();
    if let Some(verdicts) = &layout.verdicts {
        state = state
            .with_texts("verdicts", verdicts.names())
            .with_matrix("meanings", &verdicts.meanings().view());
    }
    state
        .with_flag("is_hard", layout.is_hard)
        .with_flag("is_logits", layout.is_logits)
        .with_flag("is_paired", layout.is_paired)
        .with_indices("positive", layout.positive)
        .with_texts("group_column", &layout.group_column)
        .with_text("label_type", layout.label_type.name())
}

fn restore_layout(state: &State, n_classes: usize) -> Result<Layout> {
    let label_type = state.text("label_type")?;
    let mut verdicts = None;
    if state.has("verdicts") {
        let names = state.texts("verdicts")?;
        let meanings = Posteriors::new(state.matrix("meanings", (names.len(), n_classes))?)?;
        verdicts = Some(Verdicts::new(names.to_vec(), meanings)?);
    }
    Ok(Layout {
        verdicts,
        is_hard: state.flag("is_hard")?,
        is_logits: state.flag("is_logits")?,
        is_paired: state.has("is_paired") && state.flag("is_paired")?,
        positive: state.indices("positive", n_classes)?.first().copied(),
        group_column: state.texts("group_column")?.first().cloned(),
        label_type: LabelType::named(label_type).ok_or_else(|| State::unknown(label_type))?,
    })
}
