use std::collections::HashMap;
use std::hash::{Hash, Hasher};

use crate::error::{Error, Result, check_count};
use crate::features::Features;

/// Named columns of numbers or of text, with missing values: features before preprocessing.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    pub(crate) columns: Vec<(String, Values)>,
    positions: HashMap<String, usize>,
}

#[derive(Clone, Debug)]
pub(crate) enum Values {
    Numbers(Vec<Option<f64>>),
    Text(Vec<Option<String>>),
    Sparse(Features<'static>),
}

impl Values {
    fn len(&self) -> usize {
        match self {
            Self::Numbers(values) => values.len(),
            Self::Text(values) => values.len(),
            Self::Sparse(x) => x.n_rows(),
        }
    }
}

impl Frame {
    /// A frame with no columns.
    pub fn new() -> Self {
        Self::default()
    }

    /// A frame of numeric features, named by their positions from 1. Sparse ones are one block, called `features`.
    pub fn from_features(x: &Features<'_>) -> Self {
        let mut frame = Self::new();
        if x.is_sparse() {
            frame.insert("features".to_owned(), Values::Sparse(x.clone().into_owned()));
            return frame;
        }
        for (index, column) in x.view().columns().into_iter().enumerate() {
            frame.insert(
                (index + 1).to_string(),
                Values::Numbers(column.iter().copied().map(Some).collect()),
            );
        }
        frame
    }

    /// Adds a numeric column. `None` is a missing value; NaN and infinity are errors.
    ///
    /// # Errors
    ///
    /// Those of [`text`](Self::text), and [`Error::FeatureValue`].
    pub fn numbers(self, name: &str, values: Vec<Option<f64>>) -> Result<Self> {
        if let Some((row, value)) = values
            .iter()
            .enumerate()
            .find_map(|(row, x)| Some((row, x.filter(|x| !x.is_finite())?)))
        {
            return Err(Error::FeatureValue {
                row,
                column: self.columns.len(),
                value,
                expected: "finite, or None",
            });
        }
        self.with(name, Values::Numbers(values))
    }

    /// Adds a column of categories. `None` is a missing value.
    ///
    /// # Errors
    ///
    /// [`Error::Count`] for another number of rows, and [`Error::Column`] for a name that is taken.
    pub fn text(self, name: &str, values: Vec<Option<String>>) -> Result<Self> {
        self.with(name, Values::Text(values))
    }

    /// Adds a block of features under one name. They are scaled but never centred, and so stay sparse.
    ///
    /// # Errors
    ///
    /// Those of [`text`](Self::text).
    pub fn sparse(self, name: &str, x: Features<'_>) -> Result<Self> {
        self.with(name, Values::Sparse(x.into_owned()))
    }

    pub(crate) fn has_sparse_block(&self) -> bool {
        self.columns.iter().any(|(_, values)| matches!(values, Values::Sparse(_)))
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.columns.first().map_or(0, |(_, values)| values.len())
    }

    /// The given rows, in the given order, repeats included.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchRow`].
    pub fn select(&self, rows: &[usize]) -> Result<Self> {
        let n_rows = self.n_rows();
        if let Some(&row) = rows.iter().find(|&&row| row >= n_rows) {
            return Err(Error::NoSuchRow { row, n_rows });
        }
        let select = |(name, values): &(String, Values)| {
            let values = match values {
                Values::Numbers(values) => {
                    Values::Numbers(rows.iter().map(|&row| values[row]).collect())
                }
                Values::Text(values) => {
                    Values::Text(rows.iter().map(|&row| values[row].clone()).collect())
                }
                Values::Sparse(x) => Values::Sparse(x.select(rows)?),
            };
            Ok((name.clone(), values))
        };
        Ok(Self {
            columns: self.columns.iter().map(select).collect::<Result<_>>()?,
            positions: self.positions.clone(),
        })
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Values> {
        self.positions.get(name).map(|&position| &self.columns[position].1)
    }

    fn with(mut self, name: &str, values: Values) -> Result<Self> {
        if !self.columns.is_empty() {
            check_count("values in each column", self.n_rows(), values.len())?;
        }
        if self.positions.contains_key(name) {
            return Err(Error::Column { name: name.to_owned(), problem: "is there twice" });
        }
        self.insert(name.to_owned(), values);
        Ok(self)
    }

    fn insert(&mut self, name: String, values: Values) {
        self.positions.insert(name.clone(), self.columns.len());
        self.columns.push((name, values));
    }
}

impl Hash for Frame {
    fn hash<H: Hasher>(&self, state: &mut H) {
        for (name, values) in &self.columns {
            name.hash(state);
            match values {
                Values::Numbers(values) => values
                    .iter()
                    .map(|value| value.unwrap_or(f64::NAN).to_bits())
                    .collect::<Vec<_>>()
                    .hash(state),
                Values::Text(values) => values.hash(state),
                Values::Sparse(x) => {
                    for row in 0..x.n_rows() {
                        Vec::from_iter(
                            x.nonzeros(row).map(|(column, value)| (column, value.to_bits())),
                        )
                        .hash(state);
                    }
                }
            }
        }
    }
}
