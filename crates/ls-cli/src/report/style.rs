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
    /// What the groups are called.
    pub by: &'a str,
    /// Whether those are dates.
    pub has_dates: bool,
    pub has_holdout: bool,
    pub has_verdicts: bool,
    /// Whether the command can use a target's labels.
    pub takes_labels: bool,
    /// Whether each class's performance is wanted.
    pub by_class: bool,
    /// Whether each of many groups gets its whole report.
    pub in_full: bool,
    pub is_logits: bool,
    /// Whether the decisions are made on a retrained classifier's scores.
    pub is_retrained: bool,
}

impl Style<'_> {
    /// That of a plain report on scores of this form, with a holdout.
    pub fn new(question: Question, form: &ScoreForm) -> Self {
        Self {
            question,
            by: "group",
            has_dates: false,
            has_holdout: true,
            has_verdicts: form.has_verdicts(),
            takes_labels: true,
            by_class: false,
            in_full: false,
            is_logits: false,
            is_retrained: false,
        }
    }

    /// What the target's rows have.
    pub fn scores(self) -> &'static str {
        if self.has_verdicts { "verdicts" } else { "scores" }
    }
}
