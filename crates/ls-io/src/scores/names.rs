//! What the name of a column says of it.

use std::collections::BTreeSet;

use crate::classes::{ClassIndex, mangled, numeric_value};
use crate::header::{is_in, name_words};

/// The wrappings are looked for around this many classes; any that fits all of them is among these.
const PROBED_CLASSES: usize = 3;

/// Prefixes that tools write, for when there are no labels to show the class names.
const USUAL_PREFIXES: [&str; 8] =
    ["p_", "prob_", "proba_", "probability_", ".pred_", "pred_", "score_", "logit_"];

const SCORE_WORDS: &str = "score scores p pr prob probs proba probas probability probabilities conf confidence logit logits posterior";
const PREDICTION_WORDS: &str =
    "pred preds predicted prediction predictions ypred yhat hat decision";
const CLASS_WORDS: &str = "class classes label labels guess top";
const VERDICT_WORDS: &str = "verdict judge judgement judgment grade rating";
const NEGATIONS: &str = "no not non neg negative";

/// These may stand beside the others, and change nothing.
const FILLERS: &str = "y model max pos positive of";

/// For each word of a name, whether it is in one of these lists. `predictedClass` has two words.
fn words_in(name: &str, lists: &[&str]) -> Vec<bool> {
    let is_listed = |word: &str| lists.iter().any(|list| is_in(list, word));
    name_words(&name.replace(char::is_numeric, " ")).iter().map(|word| is_listed(word)).collect()
}

fn has_word(name: &str, lists: &[&str]) -> bool {
    words_in(name, lists).contains(&true)
}

fn is_about_scores(name: &str) -> bool {
    !words_in(name, &[SCORE_WORDS, PREDICTION_WORDS, CLASS_WORDS, FILLERS]).contains(&false)
}

/// As `prediction_score` is. `credit_score` may as well be a feature.
pub(super) fn is_score_name(name: &str) -> bool {
    has_word(name, &[SCORE_WORDS, PREDICTION_WORDS]) && is_about_scores(name)
}

/// Whether a column of classes with this name holds the decisions of a model.
pub(super) fn is_decision_name(name: &str) -> bool {
    has_word(name, &[PREDICTION_WORDS]) && is_about_scores(name)
}

/// Whether a column of classes with this name may say which class a score is of.
pub(super) fn is_class_name(name: &str) -> bool {
    has_word(name, &[PREDICTION_WORDS, CLASS_WORDS, VERDICT_WORDS])
}

pub(super) fn is_verdict_name(name: &str) -> bool {
    words_in(name, &[VERDICT_WORDS]) == [true]
}

/// As `p_not_fraud` does, so that no convention tells its class.
pub(super) fn negates(name: &str) -> bool {
    has_word(name, &[NEGATIONS])
}

/// Whether names only count their columns: `V1, V2, V3`, or one name and then none.
pub(super) fn is_series(names: &[&str]) -> bool {
    let split = |name: &str| {
        let (digits, others): (String, String) = name.chars().partition(char::is_ascii_digit);
        Some((others, digits.parse::<usize>().ok()?))
    };
    let follows = |pair: &[&str]| {
        let counts_on = split(pair[0])
            .zip(split(pair[1]))
            .is_some_and(|(a, b)| a.0 == b.0 && b.1.checked_sub(a.1) == Some(1));
        counts_on || pair[1].is_empty() || pair[1].starts_with("Unnamed: ")
    };
    names.len() > 1 && names.windows(2).all(follows)
}

/// What stands around a class in the name of its column: `cat`, `p_cat`, `.pred_cat`, `P(cat)`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Wrapping {
    prefix: String,
    suffix: String,
}

impl Wrapping {
    /// Every way in which one of the first classes stands in one of the names.
    pub(super) fn candidates<'a>(
        names: impl Iterator<Item = &'a str>,
        classes: &ClassIndex,
    ) -> BTreeSet<Self> {
        let spellings = classes.names.iter().take(PROBED_CLASSES).flat_map(|name| {
            let shortest = numeric_value(name)
                .map_or_else(|| name.to_lowercase(), |value| (value + 0.0).to_string());
            [name.clone(), shortest]
        });
        let spellings: Vec<String> = spellings.map(|spelling| mangled(&spelling)).collect();
        let mut found = BTreeSet::from([Self::default()]);
        for name in names {
            let lower = mangled(name);
            for (start, class) in
                spellings.iter().flat_map(|class| lower.match_indices(class.as_str()))
            {
                let prefix = &name[..start];
                let suffix = &name[start + class.len()..];
                // A class name does not start or end inside a number.
                let is_digit = |c: char| c.is_ascii_digit();
                if !(prefix.ends_with(is_digit) || suffix.starts_with(is_digit)) {
                    found.insert(Self { prefix: prefix.to_owned(), suffix: suffix.to_owned() });
                }
            }
        }
        found
    }

    pub(super) fn usual() -> impl Iterator<Item = Self> {
        USUAL_PREFIXES
            .iter()
            .map(|prefix| Self { prefix: (*prefix).to_owned(), suffix: String::new() })
    }

    /// The class name inside a column name.
    pub(super) fn strip<'a>(&self, name: &'a str) -> Option<&'a str> {
        name.strip_prefix(&self.prefix)?
            .strip_suffix(&self.suffix)
            .filter(|class| !class.is_empty())
    }

    /// Those of the numbered columns that it makes a class's, each with that class.
    pub(super) fn matches<'a>(
        &self,
        columns: impl Iterator<Item = (usize, &'a str)>,
        classes: &ClassIndex,
    ) -> Vec<(usize, usize)> {
        columns
            .filter_map(|(column, name)| Some((column, classes.find_mangled(self.strip(name)?)?)))
            .collect()
    }

    /// Whether it says that it holds scores, or says nothing. `sex_0` does neither.
    pub(super) fn is_telling(&self) -> bool {
        is_about_scores(&format!("{} {}", self.prefix, self.suffix))
    }
}
