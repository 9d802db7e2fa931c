//! What is remembered of each period: enough for the page, for later labels, and to correct its rows again.

use ls_analyze::survey::Imbalance;
use serde::{Deserialize, Serialize};

use crate::alarm::{Alarm, AlarmKind};
use crate::tally::Labels;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Record {
    pub(crate) name: String,
    pub(crate) position: f64,

    pub(crate) rows: f64,
    pub(crate) estimate: Vec<f64>,
    pub(crate) lower: Vec<f64>,
    pub(crate) upper: Vec<f64>,
    pub(crate) weights: Vec<f64>,
    /// The name of the calibration that they apply to, if the method has several.
    pub(crate) calibrated_by: Option<String>,
    /// The share of the rows that the classifier gives to each class.
    pub(crate) uncorrected: Vec<f64>,
    /// Of the classifier as it is and of the corrected rows, each with its bounds.
    pub(crate) accuracy: [[f64; 3]; 2],
    pub(crate) alarms: Vec<Alarm>,
    /// Only where labels are used.
    pub(crate) readings: Option<OwnEstimates>,
    pub(crate) labels: Labels,
    /// How far its labelled rows are from a random sample.
    #[serde(default)]
    pub(crate) imbalance: Imbalance,
}

/// What a period's own rows said without any label.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct OwnEstimates {
    pub(crate) estimate: Vec<f64>,
    /// The mean calibrated probability, and the label-shift estimate.
    pub(crate) inputs: Vec<f64>,
    pub(crate) shifted: Vec<f64>,
}

impl Record {
    pub(crate) fn has_alarm(&self, kind: AlarmKind) -> bool {
        self.alarms.iter().any(|alarm| alarm.kind == kind)
    }

    pub(crate) fn fits(&self, n_classes: usize) -> bool {
        let of_readings =
            self.readings.iter().flat_map(|found| [&found.estimate, &found.inputs, &found.shifted]);
        let mut lists =
            [&self.estimate, &self.lower, &self.upper, &self.weights, &self.uncorrected]
                .into_iter()
                .chain(of_readings);
        lists.all(|list| list.len() == n_classes) && self.labels.fits(n_classes)
    }
}
