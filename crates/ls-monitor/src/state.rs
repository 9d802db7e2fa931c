//! What a monitor stores. `docs/formats.md` describes it.

use std::collections::BTreeMap;

use ls_store::{seal, unseal};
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

/// Follows the name of a method whose scores are calibrated first.
const CALIBRATED: &str = " after a calibration";

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(crate) struct State {
    /// All that a later run must share, by name.
    pub(crate) settings: BTreeMap<String, String>,
    pub(crate) habits: Habits,
    pub(crate) ledger: Ledger,
    /// The sums of each period, but for the first ones of a migrated state, which have only their records.
    pub(crate) tallies: Vec<Tally>,
    pub(crate) records: Vec<Record>,
    /// As it was before the first tally, and before the one with this number.
    pub(crate) first_engine: Engine,
    pub(crate) checkpoint: (usize, Engine),
    pub(crate) has_failed: bool,
}

impl State {
    pub(crate) fn new(fit: &Fit, settings: &Settings, engine: Engine) -> Self {
        Self {
            settings: shared(fit, settings, &engine),
            checkpoint: (0, engine.clone()),
            first_engine: engine,
            ..Self::default()
        }
    }

    /// The number of periods that cannot be done again.
    pub(crate) fn n_frozen(&self) -> usize {
        self.records.len() - self.tallies.len()
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        seal(KIND, VERSION, &serde_json::to_vec(self).expect("plain data serialises"))
    }

    /// The state in saved bytes, which must have this one's settings.
    pub(crate) fn replaced_by(&self, bytes: &[u8], fit: &Fit) -> Result<Self> {
        let damaged = || Error::Stored(format!("the {KIND} is damaged"));
        let (version, content) = unseal(KIND, VERSION, bytes)?;
        let state: State = match version {
            1 => migrations::from_version_1(content, fit, &self.settings[PERIODS])
                .and_then(|state| serde_json::from_value(state).ok()),
            _ => serde_json::from_slice(content).ok(),
        }
        .ok_or_else(damaged)?;
        // A list of columns may leave out the empty places at its end.
        let differs = |(name, value): &(&String, &String)| {
            state.settings.get(*name).map(|old| old.trim_end_matches(','))
                != Some(value.trim_end_matches(','))
        };
        if let Some((what, _)) = self.settings.iter().find(differs) {
            return Err(Error::OtherSettings { what: what.clone() });
        }
        let n_classes = fit.estimator.source_prior().len();
        let fits = state.tallies.len() <= state.records.len()
            && state.tallies.iter().all(|tally| tally.fits(fit))
            && state.records.iter().all(|record| record.fits(n_classes))
            && state.ledger.fits(n_classes)
            && state.first_engine.fits(fit, state.n_frozen())
            && state.checkpoint.1.fits(fit, state.n_frozen() + state.checkpoint.0);
        fits.then_some(state).ok_or_else(damaged)
    }
}

/// The method of the state in saved bytes, unless they are damaged.
pub(crate) fn method(bytes: &[u8]) -> Option<String> {
    #[derive(Deserialize)]
    struct Start {
        settings: BTreeMap<String, String>,
    }
    let start: Start = serde_json::from_slice(unseal(KIND, VERSION, bytes).ok()?.1).ok()?;
    Some(start.settings.get("method")?.trim_end_matches(CALIBRATED).to_owned())
}

fn shared(fit: &Fit, settings: &Settings, engine: &Engine) -> BTreeMap<String, String> {
    let history = fit
        .model
        .as_ref()
        .and_then(|model| model.history())
        .map(|history| history.periods().to_string());
    let calibration = if fit.analyzer.is_calibrated_first() { CALIBRATED } else { "" };
    let weighting = [&settings.count, &settings.weight, &settings.cluster]
        .map(|column| column.as_deref().unwrap_or_default());
    let json = |value: serde_json::Value| value.to_string();
    [
        (
            "holdout",
            format!(
                "{:016x} {}",
                fit.analyzer.holdout().checksum(),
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
        ("weighting of rows", weighting.join(",")),
    ]
    .map(|(name, value)| (name.to_owned(), value))
    .into()
}
