//! From a [`Frame`] to [`Features`], using nothing but the training rows.

use std::collections::{BTreeMap, HashSet};

use ls_kernels::matrix;
use ls_quantify::{Warning, WarningKind};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::features::Features;
use crate::frame::{Frame, Values};
use crate::standardizer::Standardizer;

/// A warning names this many columns, so that it fits a few lines.
const NAMED_COLUMNS: usize = 10;

/// Fewer rows than this are all different by chance.
const FEWEST_IDENTIFIER_ROWS: usize = 20;

/// The settings of preprocessing.
///
/// - A missing number becomes the training mean, and a missing text the commonest training value.
/// - A text column becomes one 0/1 column per training value. Any other value sets none of them.
/// - Every column is then standardised by its training mean and population deviation.
#[derive(Clone, Debug)]
pub struct Preprocessing {
    standardize: bool,
}

impl Default for Preprocessing {
    fn default() -> Self {
        Self { standardize: true }
    }
}

impl Preprocessing {
    /// The most values of one text column.
    pub const MAX_CATEGORIES: usize = 2_000;

    /// The most rows × columns after encoding, which take 8 GB.
    pub const MAX_VALUES: usize = 1_000_000_000;

    /// Preprocessing that standardises.
    pub fn new() -> Self {
        Self::default()
    }

    /// Chooses whether to standardise.
    #[must_use]
    pub fn standardize(self, standardize: bool) -> Self {
        Self { standardize }
    }

    /// Learns the fill values, the categories and the units from the training rows.
    ///
    /// # Errors
    ///
    /// An empty frame, [`Error::TooManyCategories`] or [`Error::TooManyValues`].
    pub fn fit(&self, frame: &Frame) -> Result<Preprocessor> {
        let encoder =
            |(name, values): &(String, Values)| Ok((name.clone(), Encoder::fit(name, values)?));
        let columns = frame.columns.iter().map(encoder).collect::<Result<_>>()?;
        let mut fitted = Preprocessor::new(Steps { columns, units: None });
        let mut repairs = Repairs::default();
        let x = fitted.transform(frame, &mut repairs)?;
        fitted.steps.units = self.standardize.then(|| Standardizer::fit(&x));
        fitted.warnings = repairs.warnings("the training rows");
        for (name, _) in frame.columns.iter().filter(|(name, values)| is_identifier(name, values)) {
            let message = format!(
                "column '{name}' looks like an identifier; if it is one, leave it out of the features"
            );
            fitted.warnings.push(Warning::new(WarningKind::IdentifierColumn, message));
        }
        Ok(fitted)
    }
}

/// Fitted [`Preprocessing`].
#[derive(Clone, Debug)]
pub struct Preprocessor {
    pub(crate) steps: Steps,
    warnings: Vec<Warning>,
}

/// The part of a [`Preprocessor`] that is saved.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Steps {
    columns: Vec<(String, Encoder)>,
    units: Option<Standardizer>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Encoder {
    Number {
        fill: f64,
    },
    /// `categories` is sorted, and `fill` is a position in it.
    OneHot {
        categories: Vec<String>,
        fill: usize,
    },
}

impl Encoder {
    fn fit(name: &str, values: &Values) -> Result<Self> {
        match values {
            Values::Numbers(values) => {
                let known = values.iter().flatten();
                Ok(Self::Number { fill: known.clone().sum::<f64>() / known.count().max(1) as f64 })
            }
            Values::Text(values) => {
                let mut counts = BTreeMap::new();
                for text in values.iter().flatten() {
                    *counts.entry(text).or_insert(0usize) += 1;
                }
                let found = counts.len();
                let limit = Preprocessing::MAX_CATEGORIES;
                if found > limit {
                    return Err(Error::TooManyCategories { name: name.to_owned(), found, limit });
                }
                let commonest = counts.values().enumerate().rev().max_by_key(|&(_, count)| count);
                let fill = commonest.map_or(0, |(position, _)| position);
                Ok(Self::OneHot { categories: counts.into_keys().cloned().collect(), fill })
            }
        }
    }

    fn width(&self) -> usize {
        match self {
            Self::Number { .. } => 1,
            Self::OneHot { categories, .. } => categories.len(),
        }
    }
}

impl Preprocessor {
    pub(crate) fn new(steps: Steps) -> Self {
        Self { steps, warnings: Vec::new() }
    }

    /// Whether all its parts agree on this number of features.
    #[cfg(feature = "serde")]
    pub(crate) fn gives(&self, n_features: usize) -> bool {
        let units =
            self.steps.units.iter().flat_map(|units| [units.means.len(), units.deviations.len()]);
        units.chain([self.n_features()]).all(|len| len == n_features)
    }

    /// The name of each column that it needs, and whether that is text.
    pub fn columns(&self) -> Vec<(String, bool)> {
        self.steps
            .columns
            .iter()
            .map(|(name, encoder)| (name.clone(), matches!(encoder, Encoder::OneHot { .. })))
            .collect()
    }

    /// The number of features that it gives.
    pub fn n_features(&self) -> usize {
        self.steps.columns.iter().map(|(_, encoder)| encoder.width()).sum()
    }

    /// For each feature, the name of the column that it comes from.
    pub fn feature_columns(&self) -> Vec<&str> {
        let columns = self.steps.columns.iter();
        columns.flat_map(|(name, encoder)| vec![name.as_str(); encoder.width()]).collect()
    }

    /// What was filled in, or looks wrong, in the training rows.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Encodes rows whose columns have the same names, in any order, and counts in `repairs` what
    /// it had to make up.
    ///
    /// # Errors
    ///
    /// [`Error::Column`] for one that is missing or of another kind, no rows, or
    /// [`Error::TooManyValues`].
    pub fn transform(&self, frame: &Frame, repairs: &mut Repairs) -> Result<Features<'static>> {
        let rows = frame.n_rows();
        let width = self.n_features();
        let limit = Preprocessing::MAX_VALUES;
        match rows.saturating_mul(width) {
            0 => return Err(Error::NoFeatures { rows, columns: width }),
            count if count > limit => {
                return Err(Error::TooManyValues { rows, columns: width, limit });
            }
            _ => {}
        }
        let mut values = vec![0.0; rows * width];
        let mut start = 0;
        for (name, encoder) in &self.steps.columns {
            let outputs =
                values.chunks_exact_mut(width).map(|row| &mut row[start..][..encoder.width()]);
            let mut missing = 0;
            let mut unseen = 0;
            match (encoder, frame.get(name)) {
                (Encoder::Number { fill }, Some(Values::Numbers(column))) => {
                    missing = column.iter().filter(|value| value.is_none()).count();
                    for (out, value) in outputs.zip(column) {
                        out[0] = value.unwrap_or(*fill);
                    }
                }
                (Encoder::OneHot { categories, fill }, Some(Values::Text(column))) => {
                    for (out, text) in outputs.zip(column) {
                        missing += usize::from(text.is_none());
                        let position =
                            text.as_ref().map_or(Ok(*fill), |text| categories.binary_search(text));
                        unseen += usize::from(position.is_err());
                        if let Some(x) = position.ok().and_then(|position| out.get_mut(position)) {
                            *x = 1.0;
                        }
                    }
                }
                (_, found) => {
                    let problem = if found.is_some() {
                        "is not of the kind that it was in training"
                    } else {
                        "is missing"
                    };
                    return Err(Error::Column { name: name.clone(), problem });
                }
            }
            for (tally, count) in [(&mut repairs.missing, missing), (&mut repairs.unseen, unseen)] {
                if count > 0 {
                    *tally.entry(name.clone()).or_default() += count;
                }
            }
            start += encoder.width();
        }
        if let Some(units) = &self.steps.units {
            units.apply(&mut values);
        }
        Features::from_array(matrix(values, width))
    }
}

/// A running count of the values that [`Preprocessor::transform`] had to make up.
#[derive(Clone, Debug, Default)]
pub struct Repairs {
    missing: BTreeMap<String, usize>,
    unseen: BTreeMap<String, usize>,
}

impl Repairs {
    /// The counts as warnings about `rows`, such as "the target".
    pub fn warnings(&self, rows: &str) -> Vec<Warning> {
        let warning = |tally: &BTreeMap<String, usize>, kind, what: &str| {
            let total: usize = tally.values().sum();
            let mut columns: Vec<String> = tally
                .iter()
                .take(NAMED_COLUMNS)
                .map(|(name, count)| format!("{count} in column '{name}'"))
                .collect();
            columns.extend((tally.len() > columns.len()).then(|| "and others".to_owned()));
            (total > 0).then(|| {
                Warning::new(kind, format!("{rows}: {total} {what} ({})", columns.join(", ")))
            })
        };
        let missing = warning(
            &self.missing,
            WarningKind::MissingValues,
            "missing values were imputed from the training rows",
        );
        let unseen = warning(
            &self.unseen,
            WarningKind::UnseenCategories,
            "texts that training did not see were encoded as none of its values",
        );
        missing.into_iter().chain(unseen).collect()
    }
}

/// Texts that hardly repeat, or such whole numbers with a telling name, order or place.
fn is_identifier(name: &str, values: &Values) -> bool {
    let hardly_repeats =
        |distinct: usize, rows: usize| rows >= FEWEST_IDENTIFIER_ROWS && 10 * distinct >= 9 * rows;
    match values {
        Values::Text(values) => {
            hardly_repeats(values.iter().collect::<HashSet<_>>().len(), values.len())
        }
        Values::Numbers(values) => {
            let mut words = name.split(|c: char| !c.is_alphanumeric());
            let is_named = name.ends_with("Id")
                || words
                    .any(|word| ["id", "index", "key", "code"].contains(&&*word.to_lowercase()));
            // In a file with no header, the first column is named "1".
            (is_named || name == "1" || values.is_sorted())
                && values.iter().flatten().all(|value| value.fract() == 0.0)
                && hardly_repeats(
                    values.iter().flatten().map(|x| x.to_bits()).collect::<HashSet<_>>().len(),
                    values.len(),
                )
        }
    }
}
