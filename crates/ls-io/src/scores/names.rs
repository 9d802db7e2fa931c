//! Column names that are a class name in some wrapping: `cat`, `p_cat`, `.pred_cat`, `P(cat)`.

use std::collections::BTreeSet;

use crate::classes::{ClassIndex, mangled, numeric_value};

/// The wrappings are looked for around this many classes; any that fits all of them is among these.
const PROBED_CLASSES: usize = 3;

/// Prefixes that tools write, for when there are no labels to show the class names.
const USUAL_PREFIXES: [&str; 8] =
    ["p_", "prob_", "proba_", "probability_", ".pred_", "pred_", "score_", "logit_"];

/// Names that tools give to a column of predicted labels.
pub(super) const PREDICTED_NAMES: [&str; 6] =
    ["predicted", "prediction", "pred", "y_pred", "predicted_label", ".pred_class"];

/// Whether a column of classes with this name, beside scores, holds the decisions of the model that gave them.
pub fn is_decision_name(name: &str) -> bool {
    const OTHERS: [&str; 7] = [
        "decision",
        "predictedclass",
        "predlabel",
        "predictions",
        "predictionlabel",
        "modeldecision",
        "yhat",
    ];
    let bare = |name: &str| name.to_lowercase().replace(['_', '-', ' ', '.'], "");
    PREDICTED_NAMES.iter().chain(&OTHERS).any(|known| bare(known) == bare(name))
}

/// Parts of the names of columns that hold predictions, and of those that hold scores.
const PREDICTION_PARTS: [&str; 7] = ["pred", "ypred", "class", "label", "verdict", "guess", "top"];
const SCORE_PARTS: [&str; 3] = ["score", "prob", "conf"];

/// Whether each word of a name starts with one of these parts.
fn starts<'a>(name: &'a str, parts: &'a [&str]) -> impl Iterator<Item = bool> + 'a {
    let words = name.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    words.map(|word| parts.iter().any(|part| word.to_lowercase().starts_with(part)))
}

/// As `predicted_class` is, and `pclass` is not.
pub(super) fn is_prediction_name(name: &str) -> bool {
    starts(name, &PREDICTION_PARTS).any(|is_part| is_part)
}

/// As `prediction_score` is. `credit_score` may as well be a feature.
pub(super) fn is_score_name(name: &str) -> bool {
    let parts = [&SCORE_PARTS[..], &PREDICTION_PARTS, &["y", "max", "model", "pos"]].concat();
    SCORE_PARTS.iter().any(|part| name.to_lowercase().contains(part))
        && starts(name, &parts).all(|is_part| is_part)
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

/// For a table that is not a file: each class's position among its column names, by the rule for a
/// file's. There is an answer for every wrapping that names each class once, so several are ambiguous.
///
/// ```
/// let names = ["id", ".pred_yes", ".pred_no"].map(String::from);
/// assert_eq!(ls_io::class_columns(&names, &["no".into(), "yes".into()]), [[2, 1]]);
/// ```
pub fn class_columns(names: &[String], classes: &[String]) -> Vec<Vec<usize>> {
    let classes = ClassIndex::ignoring_case(classes);
    let columns = |wrapping: Wrapping| {
        let mut matched = wrapping.matches(names.iter().map(String::as_str).enumerate(), &classes);
        matched.sort_by_key(|&(_, class)| class);
        let (columns, found): (Vec<usize>, Vec<usize>) = matched.into_iter().unzip();
        found.into_iter().eq(0..classes.len()).then_some(columns)
    };
    let wrappings = Wrapping::candidates(names.iter().map(String::as_str), &classes);
    Vec::from_iter(wrappings.into_iter().filter_map(columns).collect::<BTreeSet<_>>())
}

/// The class that a lone column of scores is named for, as `p_fraud` and `p1` are.
pub fn named_class(name: &str, classes: &[String]) -> Option<usize> {
    let classes = ClassIndex::ignoring_case(classes);
    let wrappings = Wrapping::candidates([name].into_iter(), &classes).into_iter();
    let telling = wrappings.filter(|wrapping| wrapping.names_alone(&classes));
    let found = telling.flat_map(|wrapping| wrapping.matches([(0, name)].into_iter(), &classes));
    found.map(|(_, class)| class).next_back()
}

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

    /// Whether one match is enough. A short class name turns up inside other words.
    pub(super) fn names_alone(&self, classes: &ClassIndex) -> bool {
        classes.is_numeric() || self.is_usual()
    }

    /// Whether it says that it holds scores.
    pub(super) fn is_telling(&self) -> bool {
        self.is_usual() || is_score_name(&format!("{} {}", self.prefix, self.suffix))
    }

    pub(super) fn is_usual(&self) -> bool {
        self.is_bare() || Self::usual().any(|usual| usual == *self)
    }

    fn is_bare(&self) -> bool {
        *self == Self::default()
    }
}
