//! What the user asked, which decides what a report says.

use ls_io::ScoreForm;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Question {
    /// How large the shares are. Nothing is said of correcting a classifier.
    Rate,
    /// That, and whether to correct the classifier, whose corrected rows or correction may have been written.
    Correction { is_written: bool },
}

#[derive(Clone, Copy)]
pub struct Style<'a> {
    pub question: Question,
    /// The class to speak of, if the user or a convention names one.
    pub positive: Option<usize>,
    /// What the groups are called.
    pub by: &'a str,
    /// Whether those are dates.
    pub has_dates: bool,
    pub has_holdout: bool,
    pub has_verdicts: bool,
    /// Whether those are on two classes. The holdout then measures a judge's errors, and its own mix is of no interest.
    pub is_judged: bool,
    /// Whether the target's labels are those of picked rows.
    pub is_picked: bool,
    /// Whether the command can use a target's labels.
    pub takes_labels: bool,
    /// Whether each class's performance is wanted.
    pub by_class: bool,
    /// Whether each of many groups gets its whole report.
    pub in_full: bool,
    /// Whether a file has every group's shares, so that many need not be printed.
    pub is_exported: bool,
    pub is_logits: bool,
    /// Whether the decisions are made on a retrained classifier's scores.
    pub is_retrained: bool,
}

impl Style<'_> {
    /// That of a plain report on scores of this form, with a holdout.
    pub fn new(question: Question, form: &ScoreForm) -> Self {
        Self {
            question,
            positive: form.positive_class(None),
            by: "group",
            has_dates: false,
            has_holdout: true,
            has_verdicts: form.has_verdicts(),
            is_judged: form.has_verdicts() && form.classes.n_classes() == 2,
            is_picked: false,
            takes_labels: true,
            by_class: false,
            in_full: false,
            is_exported: false,
            is_logits: false,
            is_retrained: false,
        }
    }

    /// How to add to the labels, so that the earlier ones still count.
    pub(super) fn more_labels(self) -> &'static str {
        match self.is_picked {
            true => {
                "Run labelshift pick with another --seed, and append its rows to the file of picks"
            }
            false => "Draw them at random, as the others were",
        }
    }

    /// What the target's rows have.
    pub fn scores(self) -> &'static str {
        if self.has_verdicts { "verdicts" } else { "scores" }
    }
}
