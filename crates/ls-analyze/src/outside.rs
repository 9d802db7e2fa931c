//! Reports on estimates that were made elsewhere from this fit's parts.  A monitor makes them so.

use std::sync::Arc;

use ls_core::Prior;
use ls_diagnose::Diagnostics;
use ls_quantify::{Estimate, HeldOut, Holdout, Interval, Summary, UnknownShare};

use crate::analysis::Analysis;
use crate::analyzer::Analyzer;
use crate::error::Result;
use crate::own_decisions::OwnDecisions;
use crate::report::Report;

/// One group's estimate, with the counts of the tests.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The group's name.
    pub group: String,
    /// The [summary](Diagnostics::summary) of its rows for the tests.
    pub cells: Summary,
    /// Its mix, and the weights that correct its rows.
    pub estimate: Estimate,
    /// That mix's interval.
    pub interval: Interval,
    /// Its mean calibrated probability.
    pub inputs: Option<Prior>,
    /// The deployed model's own decisions on its rows, as far as they are known.
    pub decisions: OwnDecisions,
    /// Its share of rows of no known class, if there is a sign of any.
    pub unknown: Option<UnknownShare>,
    /// What its clusters are called, and the design effect that `cells` has been given.
    pub clusters: Option<(String, f64)>,
}

impl Analyzer {
    /// The holdout that it was fitted on.
    pub fn holdout(&self) -> &Holdout {
        &self.holdout
    }

    /// The level of its intervals, unless it gives the point alone.
    pub fn level(&self) -> Option<f64> {
        self.level
    }

    /// Of two classes, the positive one, if that is known.
    pub fn positive(&self) -> Option<usize> {
        self.heading.positive
    }

    /// Whether the scores are calibrated before the method sees them.
    pub fn is_calibrated_first(&self) -> bool {
        self.heading.calibration_after.is_some()
    }

    /// The shift test and the assumption test.
    pub fn tests(&self) -> &Diagnostics {
        self.diagnostics()
    }

    /// The holdout's rows as the method would calibrate new ones.
    ///
    /// # Errors
    ///
    /// Those of [`check_fitted`](Self::check_fitted).
    pub fn held_out(&self) -> Result<&HeldOut> {
        Ok(&self.sample()?.held_out)
    }

    /// A report and a correction for each finding, with its tests, performance and decisions.
    ///
    /// # Errors
    ///
    /// No finding, or one of another fit.
    pub fn analysis_of(&self, findings: Vec<Finding>) -> Result<Analysis> {
        let mut reports = Vec::new();
        for Finding { group, cells, estimate, interval, inputs, decisions, unknown, clusters } in
            findings
        {
            let diagnosis = self.diagnostics().solve(&cells)?;
            reports.push(Report {
                group: Some(group),
                interval: Some(interval),
                diagnosis: Some(diagnosis),
                if_inputs_shifted: inputs.filter(|_| !self.layout.is_hard),
                holdout_warning: self.holdout_warning(&diagnosis),
                other_warnings: Vec::from_iter(self.unused_periods(&estimate)),
                cells: Some(cells.clone()),
                is_pooled: true,
                unknown,
                clusters,
                own_decisions: Some(decisions).filter(OwnDecisions::differ),
                ..Report::new(Arc::clone(&self.heading), &cells, estimate)
            });
        }
        Analysis::new(self, reports)
    }
}
