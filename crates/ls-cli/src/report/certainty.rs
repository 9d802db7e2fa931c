//! How sure a report is: what its intervals rest on, and what makes them wide.

use ls_analyze::auto::ModelAverage;
use ls_analyze::{Report, Verdict};
use ls_quantify::{Covers, Interval, Limit};

use super::answer::{headline, name};
use super::style::Style;
use crate::terminal::{counted, paragraph, percent};

/// Drift that is less probable than this is not worth a sentence.
const UNLIKELY: f64 = 0.05;

pub fn certainty(reports: &[Report], style: Style<'_>) -> Option<String> {
    reports[0].interval()?;
    let unlabelled = Vec::from_iter(reports.iter().filter(|report| report.labels().is_none()));
    let words = Words { reports, unlabelled, style };
    let mut sentences = vec![words.labels()];
    if !words.unlabelled.is_empty() {
        sentences.extend([
            Some(words.assumption()),
            words.history(),
            words.drift(),
            words.poor_fit(),
        ]);
    }
    paragraph("How sure: ", sentences.into_iter().chain([words.width()]))
}

/// Whether no mix of the holdout's classes explains its scores, and no labels make up for that.
pub fn fits_poorly(report: &Report) -> bool {
    report.labels().is_none() && report.verdict() == Some(Verdict::AssumptionRejected)
}

/// Whether a method that takes label shift for granted, unasked, is far from the mean probability.
pub fn is_unsettled(report: &Report) -> bool {
    report.labels().is_none()
        && report.verdict() != Some(Verdict::NoEvidenceOfChange)
        && report.readings_differ()
        && report.probabilities().is_none()
}

/// Whether so many rejections among so many tests are a sign of anything. One test in twenty fails by chance.
pub fn is_beyond_chance(rejections: usize, tests: usize) -> bool {
    5 * rejections > tests
}

pub fn is_biased(report: &Report) -> bool {
    report.interval().map(Interval::covers) == Some(Covers::SamplingNoise)
}

/// What most often does most to widen the intervals.
pub fn limit(reports: &[Report]) -> Option<Limit> {
    let limits = || {
        reports
            .iter()
            .filter(|report| !is_biased(report))
            .filter_map(|report| report.interval()?.limited_by())
    };
    let kinds = [Limit::Classifier, Limit::Batch, Limit::Holdout, Limit::Labels, Limit::Drift];
    limits().next()?;
    kinds.into_iter().max_by_key(|&kind| limits().filter(|&limit| limit == kind).count())
}

struct Words<'a> {
    reports: &'a [Report],
    /// Those whose estimate uses no labels.
    unlabelled: Vec<&'a Report>,
    style: Style<'a>,
}

impl Words<'_> {
    fn labels(&self) -> Option<String> {
        let used = || self.reports.iter().filter_map(Report::labels);
        used().next()?;
        let (labels, scores) =
            (used().map(|labels| labels.rows()).sum::<usize>(), self.style.scores());
        if labels >= self.reports.iter().map(Report::rows).sum() {
            return Some(format!("Every row has a label, so the {scores} play no part."));
        }
        let disagree = |report: &&Report| {
            report.labels().is_some() && report.verdict() == Some(Verdict::AssumptionRejected)
        };
        let holdout = match used().count() {
            _ if !self.style.has_holdout => String::new(),
            count if is_beyond_chance(self.reports.iter().filter(disagree).count(), count) => {
                format!(
                    " The {scores} seem to err differently here than on the holdout, and the labels make up for that."
                )
            }
            1 => String::new(),
            count => format!(
                " They take nothing on trust from the holdout, so with about {} a group they may be wider than without labels.",
                counted(labels / count, "label")
            ),
        };
        Some(format!(
            "The intervals use {}, so they hold whatever errors the {scores} make, provided that the labelled rows are a \
             random sample or were chosen by pick.{holdout}",
            counted(labels, "label")
        ))
    }

    fn assumption(&self) -> String {
        let (first, scores) = (self.unlabelled[0], self.style.scores());
        let subject = if self.unlabelled.len() < self.reports.len() {
            "Where no labels were used, the intervals"
        } else {
            "The intervals"
        };
        if is_biased(first) {
            return format!(
                "This method is biased. {subject} cover sampling noise only, and may miss the true shares."
            );
        }
        if first.allows_for_drift() {
            return format!(
                "{subject} allow for drift: the {scores} may err differently here than on the holdout."
            );
        }
        let is_untested = first.diagnosis().is_some_and(|tests| tests.misfit().is_none());
        let untested = if is_untested { " They take too few values to test that." } else { "" };
        format!(
            "{subject} assume that only the class mix has changed, so that the {scores} err as they do on the holdout.{untested}"
        )
    }

    /// What the holdout's periods showed.
    fn history(&self) -> Option<String> {
        let mut sentence = format!("{}.", self.unlabelled[0].history()?);
        sentence[..1].make_ascii_uppercase();
        Some(sentence)
    }

    /// What the other assumption would give, for one report.
    fn drift(&self) -> Option<String> {
        let [report] = self.reports else {
            let count = self.unlabelled.iter().filter(|report| is_unsettled(report)).count();
            return (count > 0).then(|| {
                format!(
                    "If the inputs have drifted instead, {} would be outside the intervals.",
                    counted(count, "group")
                )
            });
        };
        let class = headline(report, self.style);
        let share_is =
            |share: f64| format!("the share of '{}' is {}", name(report, class), percent(share));
        if let Some(other) = report.if_inputs_shifted().filter(|_| is_unsettled(report)) {
            return Some(format!(
                "If the inputs have drifted instead, {}.",
                share_is(other[class])
            ));
        }
        let average = ModelAverage::of(report.estimate())
            .filter(|_| report.verdict() != Some(Verdict::NoEvidenceOfChange))?;
        let drift = Some(average.probabilities().drift).filter(|&drift| drift >= UNLIKELY)?;
        let shifted = average.if_labels_shifted()[class];
        let otherwise = match percent(shifted) == percent(report.estimate().target_prior()[class]) {
            true => "the interval can be narrower".to_owned(),
            false => share_is(shifted),
        };
        let otherwise = (!fits_poorly(report))
            .then(|| format!(" If you know that there is none, {otherwise}, as --method auto:assume=label-shift shows."));
        Some(format!(
            "The probability of drift is put at {:.0}%.{}",
            100.0 * drift,
            otherwise.unwrap_or_default()
        ))
    }

    fn poor_fit(&self) -> Option<String> {
        let poor = Vec::from_iter(self.reports.iter().filter(|report| fits_poorly(report)));
        let could_move = poor
            .iter()
            .filter_map(|report| report.diagnosis()?.misfit())
            .map(|misfit| misfit.could_move())
            .reduce(f64::max)?;
        if !is_beyond_chance(poor.len(), self.reports.len()) {
            return Some(format!(
                "A poor fit means that no mix of the holdout's classes explains a group's {}. Chance alone gives that to one group in twenty.",
                self.style.scores()
            ));
        }
        let place = match self.reports.len() {
            1 => "No".to_owned(),
            count => format!("In {} of the {count} groups there is a poor fit: no", poor.len()),
        };
        let column =
            poor[0].misfit_feature().map(|name| format!(", most of all in column '{name}'"));
        let effect = match poor[0].allows_for_drift() {
            true => "The intervals may be too narrow for so plain a change.".to_owned(),
            false => format!(
                "A share could be {:.1} points further off than its interval shows.",
                100.0 * could_move
            ),
        };
        Some(format!(
            "{place} mix of the holdout's classes explains the {}, so there may be a new class, or the classes may look different{}. {effect}",
            self.style.scores(),
            column.unwrap_or_default()
        ))
    }

    fn width(&self) -> Option<String> {
        let cause = match limit(self.reports)? {
            Limit::Batch => "having only so many rows".to_owned(),
            Limit::Holdout => "having only so large a holdout".to_owned(),
            Limit::Labels => "having only so many labels".to_owned(),
            Limit::Classifier => {
                format!("{} that hardly tell the classes apart", self.style.scores())
            }
            _ => "the allowance for drift".to_owned(),
        };
        Some(format!("Most of their width comes from {cause}."))
    }
}
