//! What a monitor raises.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What an [`Alarm`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AlarmKind {
    /// The mix has moved from its recent level.
    MixMoved,
    /// No mix of the holdout's classes explains the rows any longer.
    AssumptionFailed,
    /// A class has passed a share that the user set.
    LevelCrossed,
    /// The classifier's accuracy is below one that the user set.
    AccuracyFell,
}

/// One change, which is raised once. It displays as a sentence.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Alarm {
    pub(crate) kind: AlarmKind,
    pub(crate) class: Option<String>,
    pub(crate) size: f64,
    pub(crate) start: String,
    pub(crate) message: String,
}

impl Alarm {
    /// What it is about.
    pub fn kind(&self) -> AlarmKind {
        self.kind
    }

    /// The class that moved most clearly, or that crossed its level.
    pub fn class(&self) -> Option<&str> {
        self.class.as_deref()
    }

    /// The change in that class's share, or its share or the accuracy less its level, or how far the misfit could move a share.
    pub fn size(&self) -> f64 {
        self.size
    }

    /// The period in which it most likely began.
    pub fn start(&self) -> &str {
        &self.start
    }
}

impl fmt::Display for Alarm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

pub(crate) fn percent(share: f64) -> String {
    format!("{:.*}%", if share < 0.01 { 2 } else { 1 }, 100.0 * share)
}
