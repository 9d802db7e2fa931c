use std::sync::Arc;

use ls_auto::{History, ModelAverage, Probabilities};
use ls_core::{Classes, Prior, Weights};
use ls_diagnose::Diagnosis;
use ls_quantify::{
    CalibrationQuality, Estimate, Interval, Summary, UnknownShare, Warning, WarningKind,
};
use ls_survey::{Difference, Influence, LabelUse};

use crate::decisions::{Decisions, Performance};
use crate::own_decisions::OwnDecisions;
use crate::scores::Scores;

/// What the two tests say, at the 5% level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// Nothing shows that the class mix has changed.
    NoEvidenceOfChange,
    /// The scores have changed, and a new class mix explains how. So may drift in the inputs: see
    /// [`Report::readings_differ`].
    Changed,
    /// Label shift does not explain the target. The [`GoodnessOfFit`](ls_diagnose::GoodnessOfFit) says how much
    /// that matters.
    AssumptionRejected,
}

impl Verdict {
    fn of(diagnosis: Diagnosis) -> Self {
        if diagnosis.assumption_p_value().is_some_and(|p| p < Diagnosis::SIGNIFICANCE) {
            Self::AssumptionRejected
        } else if diagnosis.shift_p_value() < Diagnosis::SIGNIFICANCE {
            Self::Changed
        } else {
            Self::NoEvidenceOfChange
        }
    }

    /// The variant in snake case, as JSON reports give it.
    pub fn name(self) -> &'static str {
        match self {
            Self::NoEvidenceOfChange => "no_evidence_of_change",
            Self::Changed => "changed",
            Self::AssumptionRejected => "assumption_rejected",
        }
    }
}

/// What every report of one fit says alike.
#[derive(Clone, Debug)]
pub(crate) struct Heading {
    pub(crate) method: String,
    pub(crate) classes: Classes<String>,
    pub(crate) positive: Option<usize>,
    pub(crate) calibration: Option<CalibrationQuality>,
    pub(crate) calibration_after: Option<CalibrationQuality>,
    pub(crate) order_warning: Option<Warning>,
    pub(crate) prior_warning: Option<Warning>,
}

/// All that was found about a target, or about one of its groups. The command's text and JSON, and
/// Python's `Estimate`, are views of it. Every list is in the order of [`classes`](Self::classes).
#[derive(Clone, Debug)]
pub struct Report {
    pub(crate) heading: Arc<Heading>,
    pub(crate) group: Option<String>,
    pub(crate) rows: usize,
    pub(crate) effective_rows: f64,
    pub(crate) estimate: Estimate,
    pub(crate) weights: Weights,
    pub(crate) interval: Option<Interval>,
    pub(crate) diagnosis: Option<Diagnosis>,
    pub(crate) if_inputs_shifted: Option<Prior>,
    pub(crate) misfit_feature: Option<String>,
    pub(crate) holdout_warning: Option<Warning>,
    /// The sums of the probabilities, for a comparison.
    pub(crate) sums: Option<Summary>,
    /// The counts of the tests, for the performance.
    pub(crate) cells: Option<Summary>,
    /// Whether the estimate rests on other rows than these too.
    pub(crate) is_pooled: bool,
    /// Only if some differ from the most probable class.
    pub(crate) own_decisions: Option<OwnDecisions>,
    pub(crate) performance: Option<Performance>,
    pub(crate) decisions: Option<Decisions>,
    pub(crate) decision_warnings: Vec<Warning>,
    pub(crate) labels: Option<LabelUse>,
    /// Whether its labels were to be used, and are no random sample.
    pub(crate) has_biased_labels: bool,
    pub(crate) unknown: Option<UnknownShare>,
    pub(crate) clusters: Option<(String, f64)>,
    /// That of the labels' estimate if there is one, and otherwise that of the sums.
    pub(crate) influence: Option<Arc<Influence>>,
    pub(crate) difference: Option<Difference>,
    pub(crate) could_be_highest: Option<Vec<bool>>,
    pub(crate) scores: Option<Scores>,
    /// Those that are not the estimate's or the verdict's.
    pub(crate) other_warnings: Vec<Warning>,
}

impl Report {
    /// A report of the point alone, on a batch of the size of `summary`.
    pub(crate) fn new(heading: Arc<Heading>, summary: &Summary, estimate: Estimate) -> Self {
        Self {
            heading,
            group: None,
            rows: summary.n_rows(),
            effective_rows: summary.effective_rows(),
            weights: estimate.weights().clone(),
            estimate,
            interval: None,
            diagnosis: None,
            if_inputs_shifted: None,
            misfit_feature: None,
            holdout_warning: None,
            sums: None,
            cells: None,
            is_pooled: false,
            own_decisions: None,
            performance: None,
            decisions: None,
            decision_warnings: Vec::new(),
            labels: None,
            has_biased_labels: false,
            unknown: None,
            clusters: None,
            influence: None,
            difference: None,
            could_be_highest: None,
            scores: None,
            other_warnings: Vec::new(),
        }
    }

    /// The group, if the target has groups.
    pub fn group(&self) -> Option<&str> {
        self.group.as_deref()
    }

    /// The method's name, with any settings.
    pub fn method(&self) -> &str {
        &self.heading.method
    }

    /// The classes.
    pub fn classes(&self) -> &Classes<String> {
        &self.heading.classes
    }

    /// Of two classes, the one of interest: that of the [`Layout`](crate::Layout), or else by convention.
    pub fn positive(&self) -> Option<usize> {
        self.heading.positive
    }

    /// The number of rows. A row with a count is that many.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of rows that the interval and the tests allow for: fewer, with unequal weights or clusters.
    pub fn effective_rows(&self) -> f64 {
        self.effective_rows
    }

    /// If the rows have [clusters](crate::Target::clusters), what those are called, and their design effect: how many
    /// times the variance of independent rows they give the mean probability.
    pub fn clusters(&self) -> Option<(&str, f64)> {
        self.clusters.as_ref().map(|(name, effect)| (name.as_str(), *effect))
    }

    /// The share of rows of no known class, if the labels that were used or the scores show any. The target prior is
    /// then the mix among the rest.
    pub fn unknown(&self) -> Option<UnknownShare> {
        self.unknown
    }

    /// The source prior and the target prior.
    pub fn estimate(&self) -> &Estimate {
        &self.estimate
    }

    /// The class weights that were applied: the estimate's, unless an adapter floored them.
    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    /// The interval, unless only the point was asked for, or a method of your own has none.
    pub fn interval(&self) -> Option<&Interval> {
        self.interval.as_ref()
    }

    /// The p-values of the tests, unless only the point was asked for.
    pub fn diagnosis(&self) -> Option<Diagnosis> {
        self.diagnosis
    }

    /// What the tests and any labels say, unless only the point was asked for, or there is no holdout.
    pub fn verdict(&self) -> Option<Verdict> {
        let p_value = self.labels.as_ref().and_then(LabelUse::p_value);
        let do_labels_disagree = p_value.is_some_and(|p| p < Diagnosis::SIGNIFICANCE);
        self.diagnosis.map(|found| {
            if do_labels_disagree { Verdict::AssumptionRejected } else { Verdict::of(found) }
        })
    }

    /// The performance to expect, if there is a holdout and an interval.
    pub fn performance(&self) -> Option<&Performance> {
        self.performance.as_ref()
    }

    /// The decisions and sets, if there is a [plan](crate::Analyzer::with_plan).
    pub fn decisions(&self) -> Option<&Decisions> {
        self.decisions.as_ref()
    }

    /// What the target's labels showed, if they were used.
    pub fn labels(&self) -> Option<&LabelUse> {
        self.labels.as_ref()
    }

    /// This group's mix less the reference group's, if they were [compared](crate::Analysis::compare).
    pub fn difference(&self) -> Option<&Difference> {
        self.difference.as_ref()
    }

    /// If the groups were compared, whether for each class this one's share could be the highest of them all.
    pub fn could_be_highest(&self) -> Option<&[bool]> {
        self.could_be_highest.as_deref()
    }

    /// The mix if only the inputs have moved: the mean probability, which `auto` calibrates first.
    /// Another method has none with predicted labels alone, or if only the point was asked for.
    pub fn if_inputs_shifted(&self) -> Option<&Prior> {
        self.if_inputs_shifted.as_ref()
    }

    /// How probable `auto` finds no change, label shift and drift, from the scores and without any labels.
    pub fn probabilities(&self) -> Option<Probabilities> {
        ModelAverage::of(&self.estimate).map(ModelAverage::probabilities)
    }

    /// What `auto` learnt from the holdout's periods, if it has any.
    pub fn history(&self) -> Option<&History> {
        history(&self.estimate)
    }

    /// Whether its method allows for drift in the inputs.
    pub fn allows_for_drift(&self) -> bool {
        ModelAverage::of(&self.estimate)
            .is_some_and(|average| !average.model().assumes_label_shift())
    }

    /// Whether [the mean probability](Self::if_inputs_shifted) is outside the interval for some class. One batch
    /// often cannot tell which is right; the holdout's periods or some target labels can.
    pub fn readings_differ(&self) -> bool {
        let (Some(other), Some(interval)) = (&self.if_inputs_shifted, &self.interval) else {
            return false;
        };
        (0..other.len()).any(|class| !interval.contains(class, other[class]))
    }

    /// The name of the feature that label shift explains least, if the tests saw features and the
    /// classifier's outputs are not worse.
    pub fn misfit_feature(&self) -> Option<&str> {
        self.misfit_feature.as_deref()
    }

    /// How well the holdout's probabilities are calibrated, if it has any.
    pub fn calibration(&self) -> Option<CalibrationQuality> {
        self.heading.calibration
    }

    /// The same, after the workflow's own calibration, if it has one.
    pub fn calibration_after(&self) -> Option<CalibrationQuality> {
        self.heading.calibration_after
    }

    /// The result against the target's labels, if it has any.
    pub fn scores(&self) -> Option<&Scores> {
        self.scores.as_ref()
    }

    /// Every reason to doubt the result, a rejected assumption included.
    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings = self.estimate.warnings().to_vec();
        let rejected =
            self.diagnosis.filter(|&found| Verdict::of(found) == Verdict::AssumptionRejected);
        if let Some(misfit) =
            rejected.and_then(|found| found.misfit()).filter(|_| self.labels.is_none())
        {
            let remedy = match self.allows_for_drift() {
                true => "the interval allows for drift, and some labels would check it",
                false => "this method does not allow for that, as the default does",
            };
            let message = format_args!(
                "no mix of the holdout's classes explains the target's scores, which could move a share by {:.1} \
                 points; {remedy}",
                100.0 * misfit.could_move()
            );
            warnings.push(Warning::new(WarningKind::AssumptionRejected, message));
        }
        warnings.extend(
            self.holdout_warning
                .iter()
                .chain(&self.heading.prior_warning)
                .chain(&self.decision_warnings)
                .chain(&self.other_warnings)
                .cloned(),
        );
        warnings
    }
}

pub(crate) fn history(estimate: &Estimate) -> Option<&History> {
    ModelAverage::of(estimate)?.model().history()
}
