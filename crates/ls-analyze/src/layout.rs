use ls_core::{Verdicts, conventional_positive};

/// The form in which a classifier's scores come. It is saved with a fit, so that later scores are
/// read as the holdout's were.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Layout {
    /// Whether there are only predicted labels, as probabilities of 0 and 1. Then only `auto`
    /// has anything to correct.
    pub is_hard: bool,
    /// What each verdict stands for, if the scores come as a judge's verdicts.
    pub verdicts: Option<Verdicts>,
    /// Whether the scores come as logits.
    pub is_logits: bool,
    /// Of two classes, the one that a single score is the probability of.
    pub positive: Option<usize>,
    /// Whether each score comes with the name of its class.
    pub is_paired: bool,
    /// Which columns of the holdout had the scores, in the words of the reader that found them.
    pub columns: Option<String>,
    /// The column that names each row's group.
    pub group_column: Option<String>,
    /// What the classes were before they became text.
    pub label_type: LabelType,
}

impl Layout {
    /// Whether there are probabilities or logits, and not just verdicts.
    pub(crate) fn has_scores(&self) -> bool {
        !self.is_hard && self.verdicts.is_none()
    }

    /// Of two classes, the one of interest.
    pub(crate) fn positive_of(&self, classes: &[String]) -> Option<usize> {
        self.positive
            .or_else(|| conventional_positive(classes))
            .filter(|&class| class < 2 && classes.len() == 2)
    }
}

/// The type of a program's labels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum LabelType {
    /// Strings, or anything that was read from a file.
    #[default]
    Text,
    /// Whole numbers.
    Integer,
    /// Floating-point numbers.
    Float,
    /// True and false.
    Boolean,
}

impl LabelType {
    /// The variant in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Integer => "integer",
            Self::Float => "float",
            Self::Boolean => "boolean",
        }
    }

    /// The variant with this [`name`](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        [Self::Text, Self::Integer, Self::Float, Self::Boolean]
            .into_iter()
            .find(|kind| kind.name() == name)
    }
}
