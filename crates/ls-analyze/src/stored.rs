//! An analyzer as it is saved: a quantifier file with one more part, or that part alone with the calibrations
//! that its corrections need. `docs/formats.md` has the format.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use ls_core::{Posteriors, Verdicts, Weights};
use ls_decide::{Decider, Plan};
use ls_diagnose::Diagnostics;
use ls_quantify::{CalibratedBy, CalibrationQuality, Estimate, Recalibration};
use ls_store::State;

use crate::analyzer::Analyzer;
use crate::corrections::Corrections;
use crate::error::Result;
use crate::layout::{LabelType, Layout};
use crate::serving::{Served, of_classes};
use crate::storable::{StorableQuantifier, read_serving, write_serving};
use crate::workflow::heading;

impl Analyzer {
    /// The bytes to save: the fitted state and the holdout or, [with corrections](Self::with_corrections), only what
    /// serves those.
    ///
    /// # Errors
    ///
    /// [`CannotSave`](ls_quantify::Error::CannotSave) for a method of your own.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let state = self.state();
        let Some(corrections) = self.corrections.as_ref().filter(|_| self.is_for_serving) else {
            let mut state = state.with_part("tests", self.diagnostics().state());
            if self.trusts_holdout {
                state = state.with_flag("trusts_holdout", true);
            }
            if let Some(quality) = self.heading.calibration {
                state = state.with_part("calibration", quality.state());
            }
            return Ok(StorableQuantifier::write(
                self.method(),
                &self.holdout,
                &self.quantifier,
                Some(state),
            )?);
        };
        let mut calibrations = BTreeMap::new();
        for corrector in &corrections.correctors {
            let by = corrector.calibrated_by().map_or("", CalibratedBy::name);
            if let Entry::Vacant(slot) = calibrations.entry(by) {
                let calibration =
                    corrector.calibration_state()?.ok_or(ls_quantify::Error::CannotSave)?;
                slot.insert(calibration.with_text("calibrated_by", by));
            }
        }
        Ok(write_serving(
            &state
                .with_text("method", self.method())
                .with_texts("classes", self.classes().labels())
                .with_parts("calibrations", calibrations.into_values()),
        ))
    }

    fn state(&self) -> State {
        let mut state = State::default().with_part("layout", layout_state(&self.layout));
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
        state
    }

    /// Loads saved bytes, its own or a [`StorableQuantifier`]'s. It fits no method again, unless
    /// the file is of version 1, or holds release 0.2's `auto`.
    ///
    /// # Errors
    ///
    /// [`Stored`](ls_quantify::Error::Stored) if they are damaged, of a newer format, or of
    /// something else.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        if let Some(state) = read_serving(bytes)? {
            return Self::for_serving(&state);
        }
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
        if let Ok(quality) = state.part("calibration") {
            heading.calibration = Some(CalibrationQuality::restore(quality)?);
        }
        if let Ok(quality) = state.part("calibration_after") {
            heading.calibration_after = Some(CalibrationQuality::restore(quality)?);
        }
        let mut analyzer = Self::new(heading, &holdout, Arc::new(stored), layout);
        analyzer.trusts_holdout = state.has("trusts_holdout");
        analyzer.diagnostics =
            Arc::new(Diagnostics::restore(state.part("tests")?, &holdout)?.into());
        if state.has("plan") {
            analyzer = analyzer.with_plan(from_json(state.text("plan")?)?)?;
        }
        if state.has("weights") {
            analyzer.corrections = Some(Arc::new(analyzer.restore_corrections(&state)?));
        }
        Ok(analyzer)
    }

    fn for_serving(state: &State) -> Result<Self> {
        let holdout = of_classes(state.texts("classes")?)?;
        let n_classes = holdout.n_classes();
        let mut calibrations = Vec::new();
        for part in state.parts("calibrations")? {
            let recalibration =
                Recalibration::restore(part, n_classes, ls_auto::restore_likelihood)?;
            calibrations.push((calibrated_by(part.text("calibrated_by")?)?, recalibration));
        }
        let layout = restore_layout(state.part("layout")?, n_classes)?;
        let heading = heading(state.text("method")?.to_owned(), &holdout, &layout)?;
        let mut analyzer = Self::new(heading, &holdout, Arc::new(Served(calibrations)), layout);
        analyzer.has_fit = false;
        if state.has("plan") {
            analyzer.plan = from_json(state.text("plan")?)?;
        }
        Ok(analyzer.with_corrections(analyzer.restore_corrections(state)?))
    }

    fn restore_corrections(&self, state: &State) -> Result<Corrections> {
        let groups = state.texts("groups")?;
        let weights = state.matrix("weights", (groups.len().max(1), self.holdout.n_classes()))?;
        let recalibration =
            self.quantifier.recalibration().ok_or_else(|| State::damaged("fitted"))?;
        let mut estimates = Vec::new();
        let mut calibrations = state.texts("calibrated_by").unwrap_or_default().iter();
        for row in weights.rows() {
            let by = calibrated_by(calibrations.next().map_or("", String::as_str))?;
            let weights = Weights::new(row.iter().copied())?;
            estimates.push(
                Estimate::from_weights(recalibration.source_prior().clone(), weights)?
                    .with_calibration(by),
            );
        }
        let group = |index: usize| groups.get(index).map(String::as_str);
        let corrections = self.corrections_for(
            estimates.iter().enumerate().map(|(index, estimate)| (group(index), estimate)),
        )?;
        if !state.has("deciders") {
            return Ok(corrections);
        }
        corrections.with_deciders(
            state.texts("deciders")?.iter().map(|text| from_json(text)).collect::<Result<_>>()?,
        )
    }
}

fn calibrated_by(name: &str) -> Result<Option<CalibratedBy>> {
    let named = || CalibratedBy::named(name).ok_or_else(|| State::unknown(name));
    Ok((!name.is_empty()).then(named).transpose()?)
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
    if let Some(columns) = &layout.columns {
        state = state.with_text("columns", columns);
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
        columns: state
            .has("columns")
            .then(|| state.text("columns"))
            .transpose()?
            .map(str::to_owned),
        group_column: state.texts("group_column")?.first().cloned(),
        label_type: LabelType::named(label_type).ok_or_else(|| State::unknown(label_type))?,
    })
}
