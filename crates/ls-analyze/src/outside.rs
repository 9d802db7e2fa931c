//! Reports on estimates that were made elsewhere from this fit's parts. It is for `ls-monitor`.

#![allow(missing_docs, clippy::missing_errors_doc, reason = "it is internal")]

use std::sync::Arc;

use ls_core::Prior;
use ls_quantify::{Diagnostics, Estimate, Gauge, Holdout, Interval, Summary};

use crate::analysis::Analysis;
use crate::analyzer::Analyzer;
use crate::error::Result;
use crate::own_decisions::OwnDecisions;
use crate::report::Report;

/// One group's estimate, with the counts of the tests.
#[derive(Clone, Debug)]
pub struct Finding {
    pub group: String,
    pub cells: Summary,
    pub estimate: Estimate,
    pub interval: Interval,
    pub inputs: Option<Prior>,
    pub decisions: OwnDecisions,
}

#[doc(hidden)]
impl Analyzer {
    pub fn holdout(&self) -> &Holdout {
        &self.holdout
    }

    pub fn level(&self) -> Option<f64> {
        self.level
    }

    pub fn positive(&self) -> Option<usize> {
        self.heading.positive
    }

    pub fn is_calibrated_first(&self) -> bool {
        self.heading.calibration_after.is_some()
    }

    pub fn tests(&self) -> &Diagnostics {
        self.diagnostics()
    }

    pub fn gauge(&self) -> Result<Gauge> {
        Ok(Gauge::fit(&self.holdout, &self.quantifier, &self.sample()?.held_out)?)
    }

    pub fn analysis_of(&self, findings: Vec<Finding>) -> Result<Analysis> {
        let mut reports = Vec::new();
        for Finding { group, cells, estimate, interval, inputs, decisions } in findings {
            let diagnosis = self.diagnostics().solve(&cells)?;
            reports.push(Report {
                group: Some(group),
                interval: Some(interval),
                diagnosis: Some(diagnosis),
                if_inputs_shifted: inputs.filter(|_| !self.layout.is_hard),
                holdout_warning: self.diagnostics().holdout_warning(&diagnosis),
                other_warnings: Vec::from_iter(self.unused_periods(&estimate)),
                cells: Some(cells.clone()),
                is_pooled: true,
                own_decisions: Some(decisions).filter(OwnDecisions::differ),
                ..Report::new(Arc::clone(&self.heading), &cells, estimate)
            });
        }
        Analysis::new(self, reports)
    }
}
