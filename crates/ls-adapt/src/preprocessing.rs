//! From a [`Frame`] to [`Features`], using nothing but the training rows.

use ls_kernels::matrix;
use ls_quantify::{Warning, WarningKind};
use serde::{Deserialize, Serialize};

use crate::encoder::{Encoder, MAX_CATEGORIES, Seen};
use crate::error::{Error, Result};
use crate::features::Features;
use crate::frame::{Frame, Values};
use crate::identifiers::{Role, role};
use crate::repairs::Repairs;
use crate::standardizer::Standardizer;

/// Text columns that add more features than this are encoded sparsely.
const MOST_DENSE_CATEGORIES: usize = 200;

/// The settings of preprocessing.
///
/// - An identifier, such as a row number or an e-mail address, is left out, with a warning.
/// - A missing number becomes the training mean, and a missing text the commonest training value.
/// - A text column becomes one 0/1 column per training value. Another spelling, such as `TRUE` for `true`, finds its
///   column, and any other value sets none.
/// - Every column is then standardised by its training mean and population deviation.
/// - With a [sparse block](Frame::sparse), or over 200 categories in all, the features are sparse. The
///   block and the 0/1 columns are then scaled but not centred.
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
    pub const MAX_CATEGORIES: usize = MAX_CATEGORIES;

    /// The most rows × columns of dense features, which take 8 GB.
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
    /// An empty frame, [`Error::OnlyIdentifiers`], [`Error::TooManyCategories`] or [`Error::TooManyValues`].
    pub fn fit(&self, frame: &Frame) -> Result<Preprocessor> {
        let roles = Vec::from_iter(frame.columns.iter().map(|(name, values)| role(name, values)));
        let features =
            frame.columns.iter().zip(&roles).filter(|(_, role)| **role != Role::Identifier);
        let features = Vec::from_iter(features.map(|(column, _)| column));
        if let ([(name, _), ..], []) = (&frame.columns[..], &features[..]) {
            return Err(Error::OnlyIdentifiers { name: name.clone() });
        }
        let encoder =
            |(name, values): &&(String, Values)| Ok((name.clone(), Encoder::fit(name, values)?));
        let columns = features.iter().map(encoder).collect::<Result<_>>()?;
        let seen = features.iter().map(|(_, values)| Seen::of(values)).collect();
        let mut fitted = Preprocessor::new(Steps { columns, units: None, is_sparse: false, seen });
        let has_block = frame.has_sparse_block();
        fitted.steps.is_sparse =
            has_block || fitted.n_features() > features.len() + MOST_DENSE_CATEGORIES;
        let mut repairs = Repairs::default();
        let x = fitted.transform(frame, &mut repairs)?;
        fitted.steps.units = self.standardize.then(|| fitted.steps.units_of(&x));
        fitted.warnings = repairs.warnings("the training rows");
        for ((name, _), role) in frame.columns.iter().zip(roles) {
            let message = match role {
                Role::Feature => continue,
                Role::Identifier => format!(
                    "column '{name}' looks like an identifier, and was left out of the features"
                ),
                Role::Doubtful => format!(
                    "column '{name}' may be an identifier; if it is one, leave it out of the features"
                ),
            };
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
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_sparse: bool,
    /// One for each column, or none.
    #[serde(default)]
    seen: Vec<Seen>,
}

impl Steps {
    fn units_of(&self, x: &Features<'_>) -> Standardizer {
        let mut units = Standardizer::fit(x);
        let mut start = 0;
        for (_, encoder) in &self.columns {
            if self.is_sparse && !matches!(encoder, Encoder::Number { .. }) {
                units.means[start..][..encoder.width()].fill(0.0);
            }
            start += encoder.width();
        }
        units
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

    /// The name of the column that a feature comes from. In a sparse block, its position from 1 is added.
    pub fn feature_name(&self, mut feature: usize) -> Option<String> {
        for (name, encoder) in &self.steps.columns {
            match (feature.checked_sub(encoder.width()), encoder) {
                (Some(later), _) => feature = later,
                (None, Encoder::Sparse { .. }) => {
                    return Some(format!("number {} of {name}", feature + 1));
                }
                (None, _) => return Some(name.clone()),
            }
        }
        None
    }

    /// Whether the features that it gives are sparse.
    pub fn is_sparse(&self) -> bool {
        self.steps.is_sparse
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
            _ if self.is_sparse() => return self.transform_sparse(frame, repairs),
            count if count > limit => {
                return Err(Error::TooManyValues { rows, columns: width, limit });
            }
            _ => {}
        }
        let mut values = vec![0.0; rows * width];
        self.encode(frame, repairs, |row, feature, value| values[row * width + feature] = value)?;
        if let Some(units) = &self.steps.units {
            units.apply(&mut values);
        }
        Features::from_array(matrix(values, width))
    }

    /// Checks a whole target, once all its rows have been [transformed](Self::transform) with these `repairs`.
    ///
    /// # Errors
    ///
    /// [`Error::Column`] for one that cannot mean what it did in training: it has under half the values that training
    /// leads one to expect, most of its categories are new, or all its numbers are outside the training range.
    pub fn check(&self, repairs: &Repairs) -> Result<()> {
        for (column, ((name, encoder), &familiar)) in
            self.steps.columns.iter().zip(&repairs.familiar).enumerate()
        {
            let counts = [repairs.rows, repairs.rows - repairs.missing(name), familiar];
            if let Some(problem) = Seen::problem(self.steps.seen.get(column), encoder, counts) {
                return Err(Error::Column { name: name.clone(), problem });
            }
        }
        Ok(())
    }

    fn transform_sparse(&self, frame: &Frame, repairs: &mut Repairs) -> Result<Features<'static>> {
        let mut rows = vec![Vec::new(); frame.n_rows()];
        self.encode(frame, repairs, |row, feature, value| {
            let scaled =
                |units: &Standardizer| (value - units.means[feature]) / units.deviations[feature];
            rows[row].push((feature, self.steps.units.as_ref().map_or(value, scaled)));
        })?;
        let x = Features::sparse(self.n_features(), rows)?;
        // One-hot columns are sparse by our choice, which must not lower their limit.
        Ok(if frame.has_sparse_block() { x } else { x.with_dense_limit(Preprocessing::MAX_VALUES) })
    }

    fn encode(
        &self,
        frame: &Frame,
        repairs: &mut Repairs,
        mut set: impl FnMut(usize, usize, f64),
    ) -> Result<()> {
        let mut start = 0;
        repairs.rows += frame.n_rows();
        repairs.familiar.resize(self.steps.columns.len(), 0);
        for (column, (name, encoder)) in self.steps.columns.iter().enumerate() {
            let refuse = |problem| Error::Column { name: name.clone(), problem };
            let values = frame.get(name).ok_or_else(|| refuse("is missing"))?;
            let (missing, unseen) = encoder
                .encode(values, |row, feature, value| set(row, start + feature, value))
                .ok_or_else(|| refuse("is not of the kind that it was in training"))?;
            repairs.add(name, missing, unseen);
            let outside = self.steps.seen.get(column).map_or(0, |seen| seen.outside(values));
            repairs.familiar[column] += frame.n_rows() - missing - unseen - outside;
            start += encoder.width();
        }
        Ok(())
    }
}
