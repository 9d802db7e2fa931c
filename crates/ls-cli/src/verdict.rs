//! The top of a report, in plain words: what changed, how sure that is, and what to do.

use ls_analyze::auto::ModelAverage;
use ls_analyze::survey::LabelUse;
use ls_analyze::{Report, Verdict};
use ls_quantify::{CalibratedBy, Covers, Interval, Limit, WarningKind};

use crate::terminal::{level, percent, printable, wrapped};

/// Drift that is less probable than this is not worth a sentence.
const UNLIKELY: f64 = 0.05;

pub fn verdict(report: &Report) -> Option<String> {
    let words = Words {
        report,
        verdict: report.verdict(),
        interval: report.interval()?,
        class: headline(report),
    };
    let paragraphs = match report.labels() {
        Some(labels) => words.with_labels(labels),
        None => [
            vec![Some(words.change()), words.limit(), words.unknown()],
            words.doubts(),
            vec![Some(words.advice())],
        ],
    };
    let paragraphs =
        paragraphs.map(|sentences| sentences.into_iter().flatten().collect::<Vec<_>>().join(" "));
    let paragraphs = paragraphs.iter().filter(|text| !text.is_empty()).map(|text| wrapped(text));
    Some(paragraphs.collect::<Vec<_>>().join("\n\n"))
}

/// What the holdout's periods showed, as a sentence.
pub fn history(report: &Report) -> Option<String> {
    let mut sentence = format!("{}.", report.history()?);
    sentence[..1].make_ascii_uppercase();
    Some(sentence)
}

/// The class to speak of: the one that moved most. Of two, it is the positive one or, if there is none
/// or the other is rare, the one that is rarest on either side.
fn headline(report: &Report) -> usize {
    let source = report.estimate().source_prior();
    let target = report.estimate().target_prior();
    if let Some(class) = report.positive().filter(|&class| source[class].max(target[class]) < 0.98)
    {
        return class;
    }
    let interest = |class: &usize| match source.len() {
        2 => -source[*class].min(target[*class]),
        _ => (target[*class] - source[*class]).abs(),
    };
    (0..source.len()).max_by(|a, b| interest(a).total_cmp(&interest(b))).unwrap_or(0)
}

struct Words<'a> {
    report: &'a Report,
    /// `None` if there is no holdout.
    verdict: Option<Verdict>,
    interval: &'a Interval,
    class: usize,
}

impl Words<'_> {
    fn name(&self) -> String {
        format!("'{}'", printable(&self.report.classes().labels()[self.class]))
    }

    fn has_mix_moved(&self) -> bool {
        let source = self.report.estimate().source_prior();
        (0..source.len()).any(|class| !self.interval.contains(class, source[class]))
    }

    fn change(&self) -> String {
        let finding = match self.verdict {
            _ if self.report.labels().is_some() && self.has_mix_moved() => {
                "The class mix has changed."
            }
            _ if self.report.labels().is_some() => {
                "The labels do not show that the class mix has changed."
            }
            Some(Verdict::NoEvidenceOfChange) if self.has_mix_moved() => {
                "There is only weak evidence that the class mix has changed: the interval leaves out the old mix, \
                 but the shift test does not reject it."
            }
            Some(Verdict::NoEvidenceOfChange) => {
                "There is no evidence that the class mix has changed."
            }
            Some(Verdict::AssumptionRejected) => {
                "The target has changed in a way that no new class mix explains."
            }
            _ if self.has_mix_moved() => "The class mix has changed.",
            _ => "The scores have changed, but it is not certain that the class mix has.",
        };
        let name = self.name();
        let before = percent(self.report.estimate().source_prior()[self.class]);
        let now = percent(self.report.estimate().target_prior()[self.class]);
        let lower = self.interval.lower()[self.class];
        let range = format!(
            "between {} and {}, with {} confidence",
            percent(lower),
            percent(self.interval.upper()[self.class]),
            level(self.interval.level())
        );
        if self.verdict.is_none() {
            return format!("The share of {name} is about {now}: {range}.");
        }
        if lower == 0.0 {
            return format!(
                "The share of {name} is {range}: it cannot be told from 0. The best guess is {now}, and it was \
                 {before}. {finding}"
            );
        }
        let subject = if self.report.classes().n_classes() == 2 {
            name
        } else {
            format!("{name} differs most: it")
        };
        format!("{finding} Class {subject} was {before}, and is now about {now}: {range}.")
    }

    fn unknown(&self) -> Option<String> {
        let share = self.report.unknown()?;
        let [value, lower, upper] = [share.value(), share.lower(), share.upper()].map(percent);
        let finding = match self.report.scores().filter(|_| self.report.labels().is_some()) {
            Some(scores) if scores.unknown() > 0.0 => "are of no known class",
            _ => "are scored unlike any known class, as those of a new class would be",
        };
        Some(format!(
            "About {value} of the rows ({lower} to {upper}) {finding}. The classes' shares are of the rest."
        ))
    }

    fn limit(&self) -> Option<String> {
        let words = match self.interval.limited_by()? {
            _ if self.interval.covers() == Covers::SamplingNoise => {
                "This method is biased: the intervals cover sampling noise only, and may miss the true prior."
            }
            Limit::Batch => "The batch limits the interval: more target rows would narrow it.",
            Limit::Holdout => {
                "The holdout limits the interval: more labelled rows would narrow it."
            }
            Limit::Labels => "The number of labels limits the interval.",
            Limit::Classifier => {
                "The classifier limits the interval: it does not tell the classes apart."
            }
            _ => "Drift limits the interval: more rows would not narrow it much.",
        };
        Some(words.to_owned())
    }

    /// The paragraphs for an estimate that has used the target's labels.
    fn with_labels(&self, labels: &LabelUse) -> [Vec<Option<String>>; 3] {
        let halve = labels
            .more_to_halve()
            .map(|more| format!("About {more} more labels would halve its width."));
        let basis = format!(
            "The interval holds whatever has drifted, if the {} labelled rows are a random sample or were picked.",
            labels.rows()
        );
        let drift = (self.verdict == Some(Verdict::AssumptionRejected))
            .then(|| "The classes seem to look different than in the holdout.".to_owned());
        let warnings = self.report.estimate().warnings();
        let advice =
            if warnings.iter().any(|warning| warning.kind() == WarningKind::LabelsNotRandom) {
                "What to do: use this estimate, which rests on the picked rows alone."
            } else {
                "What to do: use this estimate."
            };
        [
            vec![Some(self.change()), self.limit(), halve, self.unknown()],
            vec![drift, Some(basis)],
            vec![Some(advice.to_owned())],
        ]
    }

    fn doubts(&self) -> Vec<Option<String>> {
        vec![history(self.report), self.misfit(), self.weighing(), self.other_reading()]
    }

    fn misfit(&self) -> Option<String> {
        let Some(misfit) = self.report.diagnosis()?.misfit() else {
            return Some(
                "The scores are too coarse to test whether each class still looks the same."
                    .to_owned(),
            );
        };
        if self.verdict != Some(Verdict::AssumptionRejected) {
            return None;
        }
        let place = self
            .report
            .misfit_feature()
            .map(|name| format!(", most of all in column '{}'", printable(name)));
        let remedy =
            if self.report.allows_for_drift() { "" } else { " This method does not allow for it." };
        Some(format!(
            "It may have a new class, or its classes may look different{}. The misfit is {:.1} times what chance \
             gives, and could move a share by {:.1} points.{remedy}",
            place.unwrap_or_default(),
            misfit.dispersion(),
            100.0 * misfit.could_move(),
        ))
    }

    /// How the default weighed this batch, if the scores have changed and drift may be why.
    fn drifting(&self) -> Option<&ModelAverage> {
        let has_changed = self.verdict != Some(Verdict::NoEvidenceOfChange);
        ModelAverage::of(self.report.estimate())
            .filter(|average| has_changed && average.probabilities().drift >= UNLIKELY)
    }

    fn weighing(&self) -> Option<String> {
        let average = self.drifting()?;
        let drift = format!(
            "The probability that the inputs have drifted is {:.0}%",
            100.0 * average.probabilities().drift
        );
        if average.model().was_drawn_by_class() {
            return Some(format!(
                "{drift}, and the interval allows for that. The holdout's classes are too even for a random \
                 sample, so its mix is not taken as a guide to the target's."
            ));
        }
        Some(format!(
            "{drift}, and the estimate and its interval allow for that. If only the mix had changed, {} would be at {}.",
            self.name(),
            percent(average.if_labels_shifted()[self.class])
        ))
    }

    /// Whether a method that takes label shift for granted, unasked, is far from the mean probability.
    fn is_unsettled(&self) -> bool {
        self.verdict != Some(Verdict::NoEvidenceOfChange)
            && self.report.readings_differ()
            && self.report.probabilities().is_none()
    }

    fn other_reading(&self) -> Option<String> {
        let other = self.report.if_inputs_shifted().filter(|_| self.is_unsettled())?;
        Some(format!(
            "The estimate assumes that each class still looks the same. If instead the inputs have shifted, {} is at \
             {}, which is outside the interval.",
            self.name(),
            percent(other[self.class])
        ))
    }

    fn advice(&self) -> String {
        let keeps_classes = self.report.estimate().calibrated_by() == Some(CalibratedBy::Temperature)
// A stated training prior or calibration can move rows even so.
&& self.report.performance().is_none_or(|found| found.is_of_own_decisions() || found.after().is_none_or(|after| after.accuracy().value() == found.before().accuracy().value()));
        let step = match self.verdict {
            Some(Verdict::NoEvidenceOfChange)
                if keeps_classes || self.report.probabilities().is_none() =>
            {
                "leave the classifier as it is. For a rate, use this estimate."
            }
            Some(Verdict::AssumptionRejected) if !self.report.allows_for_drift() => {
                "do not trust this estimate more closely than that. The default method allows for drift, and labels \
                 for some target rows would show what changed."
            }
            _ if self.is_unsettled() => {
                "if you know that only the mix changed, use the corrected rows. If not, use the default method."
            }
            _ if self.report.calibration().is_none() => "use this estimate.",
            _ if keeps_classes => {
                "use this estimate. No correction is expected to help, so each row keeps its class."
            }
            _ => "use this estimate, and the corrected rows.",
        };
        let narrower = match self.report.history() {
            _ if self.drifting().is_none() || self.interval.limited_by() != Some(Limit::Drift) => {
                ""
            }
            Some(_) => " To narrow the interval, label the rows that labelshift pick chooses.",
            None => {
                " To narrow the interval, give the labelled rows' dates or sites with --holdout-by COLUMN or, if you \
                 know that only the mix changed, add --method auto:assume=label-shift."
            }
        };
        format!("What to do: {step}{narrower}")
    }
}
