//! Opening a state of version 1, which release 0.2 wrote.
//!
//! It lacks the features by which the default method weighs drift. They are filled in as label shift would
//! have them, at the mix that the stored features show. Later periods bring their own.
//!
//! It has the sums of only its last period, so the earlier ones cannot gain rows.

use ls_kernels::add_scaled;
use serde_json::{Value, json};

use crate::fit::Fit;
use crate::ledger::Ledger;
use crate::tally::Labels;
use crate::unlisted::unlisted;

/// The setting that tells the holdout's periods.
pub(crate) const PERIODS: &str = "holdout's periods";

/// The state as version 2 has it, unless it is damaged. No sum depends on the holdout's periods, so that
/// setting becomes `periods`.
pub(crate) fn from_version_1(content: &[u8], fit: &Fit, periods: &str) -> Option<Value> {
    let mut state: Value = serde_json::from_slice(content).ok()?;
    state.get_mut("settings")?.as_object_mut()?.insert(PERIODS.to_owned(), periods.into());
    state.get_mut("engine")?.as_object_mut()?.insert("support".to_owned(), 0.0.into());
    add_features(&mut state, fit)?;

    let records = state.get("records")?.as_array()?.clone();
    let recent = state.pointer_mut("/engine/moves/recent")?.as_array_mut()?;
    for (seen, record) in recent.iter_mut().rev().zip(records.iter().rev().skip(1)) {
        seen.as_object_mut()?.insert("position".to_owned(), record.get("position")?.clone());
    }
    let ledger = Ledger { unlisted: unlisted(&state, &records)?, ..Ledger::default() };
    let mut tallies = Vec::new();
    if let Some(open) = state.get_mut("open")?.as_object_mut() {
        let labels = open.insert("labels".to_owned(), json!(Labels::default()))?;
        open.insert("unlisted_labels".to_owned(), labels);
        tallies.push(open.clone());
    }
    let engine = state.get("engine")?.clone();
    let changed = json!({ "ledger": ledger, "tallies": tallies, "first_engine": engine, "checkpoint": [0, engine] });
    state.as_object_mut()?.extend(changed.as_object()?.clone());
    Some(state)
}

fn add_features(state: &mut Value, fit: &Fit) -> Option<()> {
    let Some(model) = &fit.model else { return Some(()) };

    let n_classes = fit.estimator.source_prior().len();
    let pure = |class| Vec::from_iter((0..n_classes).map(|k| f64::from(k == class)));
    let of_classes =
        Vec::from_iter((0..n_classes).map(|class| model.expected_features(&pure(class))));
    // The estimator's reading is linear, so this serves for means, for sums and for slopes.
    let extend = |features: &mut Value| {
        let mut values: Vec<f64> = serde_json::from_value(features.clone()).ok()?;
        if values.len() == fit.estimator.resting().len() {
            let mut more = vec![0.0; model.n_features()];
            for (share, of_class) in fit.estimator.read(0, &values).into_iter().zip(&of_classes) {
                add_scaled(&mut more, share, of_class);
            }
            values.extend(more);
            *features = values.into();
        }
        Some(())
    };
    for account in state.pointer_mut("/engine/tracker/accounts")?.as_array_mut()? {
        extend(account.get_mut("level")?)?;
        extend(account.get_mut("slope")?)?;
    }
    for seen in state.pointer_mut("/engine/moves/recent")?.as_array_mut()? {
        extend(seen.get_mut("means")?)?;
    }
    if let Some(features) = state.pointer_mut("/open/features") {
        extend(features)?;
    }
    Some(())
}
