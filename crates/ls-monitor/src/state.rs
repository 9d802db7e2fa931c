//! What a monitor stores. `docs/files.md` describes it.

use std::collections::BTreeMap;

use ls_quantify::internal::{seal, unseal};
use serde::{Deserialize, Serialize};

use crate::clock::Habits;
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::fit::Fit;
use crate::ledger::Ledger;
use crate::migrations::{self, PERIODS};
use crate::record::Record;
use crate::settings::Settings;
use crate::tally::Tally;

const KIND: &str = "monitor";
const VERSION: u32 = 2;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(crate) struct State {
    /// All that a later run must share, by name.
    settings: BTreeMap<String, String>,
    pub(crate) habits: Habits,
    pub(crate) ledger: Ledger,
    /// As it was before the open period, whose record is the last.
    pub(crate) engine: Engine,
    pub(crate) open: Option<Tally>,
    pub(crate) records: Vec<Record>,
    pub(crate) has_failed: bool,
}

impl State {
    pub(crate) fn new(fit: &Fit, settings: &Settings, engine: Engine) -> Self {
        Self { settings: shared(fit, settings, &engine), engine, ..Self::default() }
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        seal(KIND, VERSION, &serde_json::to_vec(self).expect("plain data serialises"))
    }

    /// The state in saved bytes, which must have this one's settings.
    pub(crate) fn replaced_by(&self, bytes: &[u8], fit: &Fit) -> Result<Self> {
        let damaged = || Error::Stored(format!("the {KIND} is damaged"));
        let (version, content) = unseal(KIND, VERSION, bytes).map_err(Error::Stored)?;
        let state: State = match version {
            1 => migrations::from_version_1(content, fit, &self.settings[PERIODS])
                .and_then(|state| serde_json::from_value(state).ok()),
            _ => serde_json::from_slice(content).ok(),
        }
        .ok_or_else(damaged)?;
        if let Some((what, _)) =
            self.settings.iter().find(|(name, value)| state.settings.get(*name) != Some(value))
        {
            return Err(Error::OtherSettings { what: what.clone() });
        }
        let n_classes = fit.gauge.source_prior().len();
        let fits = |tally: &Tally| {
            [tally.cells.by_mass.len(), tally.cells.by_squares.len()]
                == [fit.analyzer.tests().n_cells(); 2]
                && [tally.features.len(), tally.predicted.len()] == [fit.resting.len(), n_classes]
        };
        let has_open = state.open.as_ref().is_some_and(fits) != state.records.is_empty();
        if !(has_open
            && state.engine.fits(fit)
            && state.records.iter().all(|record| record.fits(n_classes)))
        {
            return Err(damaged());
        }
        Ok(state)
    }
}

fn shared(fit: &Fit, settings: &Settings, engine: &Engine) -> BTreeMap<String, String> {
    let holdout = fit.analyzer.holdout();
    let numbers = holdout.posteriors().as_slice().iter().chain(holdout.train_prior().iter());
    let words = numbers
        .map(|&number| u64::from((number as f32).to_bits()))
        .chain(holdout.labels().iter().map(|&label| label as u64));
    let history = fit
        .model
        .as_ref()
        .and_then(|model| model.history())
        .map(|history| history.periods().to_string());
    let calibration = if fit.analyzer.is_calibrated_first() { " after a calibration" } else { "" };
    let json = |value: serde_json::Value| value.to_string();
    [
        (
            "holdout",
            format!(
                "{:016x} {}",
                ls_kernels::mix(0, words),
                json(fit.analyzer.classes().labels().into())
            ),
        ),
        (PERIODS, history.unwrap_or_default()),
        ("method", format!("{}{calibration}", fit.analyzer.method())),
        ("confidence level", fit.level.to_string()),
        ("length of period", json(serde_json::json!(settings.every))),
        ("time zone", settings.time_zone.clone().unwrap_or_else(|| "UTC".to_owned())),
        ("use of labels", settings.use_labels.to_string()),
        ("level to watch", json(serde_json::json!(engine.levels))),
        ("weighting of rows", settings.weighting.clone()),
    ]
    .map(|(name, value)| (name.to_owned(), value))
    .into()
}
