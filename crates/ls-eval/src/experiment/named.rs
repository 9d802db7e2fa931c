//! Methods and learners by name, where `|` separates the values to choose among.

use super::settings::Experiment;
use crate::error::{Error, Result};

/// More candidates than this for one name is a slip of the keyboard.
const MAX_CANDIDATES: usize = 1_000;

impl Experiment {
    /// The methods that the command and Python compare, unless they are given others.
    pub const USUAL_METHODS: [&str; 6] = ["cc", "pacc", "rlls", "em-bcts", "kdey", "auto"];

    /// Adds a built-in method, such as `pacc` or `kdey:bandwidth=0.05|0.1`, under a name.
    ///
    /// # Errors
    ///
    /// An unknown name or setting, or over 1,000 combinations of settings.
    pub fn method_from(mut self, name: &str, spec: &str) -> Result<Self> {
        let settings = candidates(spec)?;
        if let Some(method) = ls_analyze::registry::on_features(&settings[0])? {
            if settings.len() > 1 {
                let problem = "settings are selected on a classifier's holdout, which this method has none of; list each as a method".to_owned();
                return Err(Error::Spec { spec: spec.to_owned(), problem });
            }
            return Ok(self.method_on_features(name, method));
        }
        for setting in settings {
            self = self.method_setting(name, &setting, ls_analyze::registry::method(&setting)?);
        }
        Ok(self)
    }

    /// Adds a built-in learner, such as `logistic:c=0.1|1`, with the seed that is set so far.
    ///
    /// # Errors
    ///
    /// Those of [`method_from`](Self::method_from).
    pub fn learner_from(mut self, spec: &str) -> Result<Self> {
        for setting in candidates(spec)? {
            let learner = ls_adapt::registry::learner(&setting, self.seed)?;
            self = self.learner(&setting, learner);
        }
        Ok(self)
    }
}

/// Every combination of the values.
fn candidates(spec: &str) -> Result<Vec<String>> {
    let mut parts = spec.split(':');
    let mut all = vec![parts.next().unwrap_or_default().to_owned()];
    for part in parts {
        let (key, values) = part.split_at(part.find('=').map_or(0, |sign| sign + 1));
        all = all
            .iter()
            .flat_map(|start| values.split('|').map(move |value| format!("{start}:{key}{value}")))
            .collect();
        if all.len() > MAX_CANDIDATES {
            let problem = format!("there are over {MAX_CANDIDATES} combinations of settings");
            return Err(Error::Spec { spec: spec.to_owned(), problem });
        }
    }
    Ok(all)
}
