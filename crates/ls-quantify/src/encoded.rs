//! Rows after a quantifier's per-row work.

use ls_core::Posteriors;
use ls_core::ndarray::Array2;
use ls_kernels::{Panel, RowOrder};

use crate::error::{Error, Result};
use crate::fit_id::FitId;
use crate::prediction::Prediction;
use crate::row_features::RowFeatures;
use crate::row_weights::RowWeights;
use crate::summary::{Content, KeptRows, Size, Summary, Weighted};

/// Rows after a quantifier's per-row work, from [`Quantifier::encode`](crate::Quantifier::encode).
///
/// ```
/// # use ls_quantify::{Holdout, Pacc, Posteriors, Quantifier};
/// # let holdout = Holdout::new(Posteriors::binary(&[0.2, 0.9])?, &[0, 1])?;
/// # let pool = Posteriors::binary(&[0.3, 0.8, 0.9])?;
/// let pacc = Pacc::new().fit(&holdout)?;
/// let encoded = pacc.encode(&pool)?;
/// for batch in [[0, 1], [1, 2]] {
///     let estimate = pacc.solve(&encoded.summarize(&batch)?)?;
///     assert_eq!(estimate, pacc.estimate(&pool.select(&batch)?)?);
/// }
/// # Ok::<(), ls_quantify::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Encoded {
    fit: FitId,
    n_rows: usize,
    encoding: Encoding,
    features: Option<Box<Self>>,
}

#[derive(Clone, Debug)]
enum Encoding {
    /// Sets of features, of which a summary keeps the sums, one set after another.
    Features(Vec<RowFeatures>),
    /// Rows that a summary keeps whole.
    Rows(Array2<f64>),
    /// The encoding of each method of several.
    Parts(Vec<Encoded>),
}

impl Encoded {
    /// The probabilities themselves, whose summaries hold their sums and need no fit.
    pub fn of_probabilities(rows: &Posteriors) -> Self {
        Self::features(
            FitId::NONE,
            rows.n_rows(),
            vec![RowFeatures::predictions(Prediction::Soft, rows)],
        )
    }

    /// So many rows with these sets of features, side by side.
    pub fn features(fit: FitId, n_rows: usize, features: Vec<RowFeatures>) -> Self {
        Self { fit, n_rows, encoding: Encoding::Features(features), features: None }
    }

    pub(crate) fn rows(fit: FitId, rows: Array2<f64>) -> Self {
        Self { fit, n_rows: rows.nrows(), encoding: Encoding::Rows(rows), features: None }
    }

    #[cfg_attr(not(feature = "more-methods"), allow(dead_code, reason = "only ensembles need it"))]
    pub(crate) fn parts(fit: FitId, n_rows: usize, parts: Vec<Self>) -> Self {
        Self { fit, n_rows, encoding: Encoding::Parts(parts), features: None }
    }

    /// Adds features of the same rows, whose [mean](Summary::mean_features) each summary then has too.
    ///
    /// Such a summary has bounded memory. Past 2²⁵ likelihoods it keeps a stratified sample of its rows,
    /// while the features still count every row.
    ///
    /// # Errors
    ///
    /// [`Error::Unusable`] if they are not finite, or are for other rows.
    pub fn with_features(self, features: RowFeatures) -> Result<Self> {
        features.check(self.n_rows)?;
        let features = Self::features(self.fit, self.n_rows, vec![features]);
        Ok(Self { features: Some(Box::new(features)), ..self })
    }

    pub(crate) fn unchanged(rows: &Posteriors) -> Self {
        Self::rows(FitId::NONE, rows.view().to_owned())
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// The summary of the batch that is made of the given rows, repeats included.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchRow`] for a row past the end, and [`Error::Core`] if none is given.
    pub fn summarize(&self, rows: &[usize]) -> Result<Summary> {
        self.check(rows)?;
        Ok(self.summary(rows.iter().copied(), &|features, sums| {
            features.sum(rows.iter().copied(), sums)
        }))
    }

    /// The summary of all the rows.
    pub fn summarize_all(&self) -> Summary {
        self.summary(0..self.n_rows, &RowFeatures::sum_all)
    }

    /// As [`summarize`](Self::summarize), where `weights` has an entry for every encoded row.
    ///
    /// The given rows may all weigh 0, since they may be one part of a batch.
    ///
    /// # Errors
    ///
    /// Those of `summarize`, [`Error::RowCount`] if `weights` is for other rows, and
    /// [`Error::TooManyRows`].
    pub fn summarize_weighted(&self, rows: &[usize], weights: &RowWeights) -> Result<Summary> {
        self.check(rows)?;
        weights.check_rows(self.n_rows)?;
        let mut size = Size::of_rows(0);
        for &row in rows {
            size = size.plus(Size::of_one_row(
                weights.row_counts()[row],
                weights.sampling_weights()[row],
            ))?;
        }
        let counted: Vec<usize> =
            rows.iter().copied().filter(|&row| weights.mass(row) > 0.0).collect();
        let content = match &self.encoding {
            Encoding::Parts(parts) => Content::Parts(
                parts
                    .iter()
                    .map(|part| part.summarize_weighted(rows, weights))
                    .collect::<Result<_>>()?,
            ),
            Encoding::Features(sets) => {
                let sums_with = |factor: fn(&RowWeights, usize) -> f64| {
                    sums(sets, |features, sums| {
                        for &row in &counted {
                            features.add_row(row, factor(weights, row), sums);
                        }
                    })
                };
                Content::Sums(Weighted::new(
                    sums_with(RowWeights::mass),
                    sums_with(RowWeights::square),
                ))
            }
            Encoding::Rows(values) => {
                let factors = Weighted::new(
                    counted.iter().map(|&row| weights.mass(row)).collect(),
                    counted.iter().map(|&row| weights.square(row)).collect(),
                );
                kept(values, counted.into_iter(), Some(factors))
            }
        };
        let features = self
            .features
            .as_ref()
            .map(|features| features.summarize_weighted(rows, weights))
            .transpose()?;
        Ok(Summary { fit: self.fit, size, content, features: features.map(Box::new) })
    }

    fn check(&self, rows: &[usize]) -> Result<()> {
        if rows.is_empty() {
            return Err(ls_core::Error::NoRows.into());
        }
        match rows.iter().find(|&&row| row >= self.n_rows) {
            Some(&row) => Err(Error::NoSuchRow { row, n_rows: self.n_rows }),
            None => Ok(()),
        }
    }

    /// `sum` sums a set of features over these rows.
    fn summary(
        &self,
        rows: impl ExactSizeIterator<Item = usize> + Clone,
        sum: &impl Fn(&RowFeatures, &mut [f64]),
    ) -> Summary {
        let features =
            self.features.as_ref().map(|features| Box::new(features.summary(rows.clone(), sum)));
        let size = Size::of_rows(rows.len());
        let content = match &self.encoding {
            Encoding::Features(sets) => Content::Sums(Weighted::equally(sums(sets, sum))),
            Encoding::Rows(values) => kept(values, rows, None),
            Encoding::Parts(parts) => {
                Content::Parts(parts.iter().map(|part| part.summary(rows.clone(), sum)).collect())
            }
        };
        Summary { fit: self.fit, size, content, features }
    }
}

/// Lets `sum` fill in the sums of each set of features, which start at 0.
fn sums(sets: &[RowFeatures], sum: impl Fn(&RowFeatures, &mut [f64])) -> Vec<f64> {
    let mut sums = vec![0.0; sets.iter().map(RowFeatures::width).sum()];
    let mut start = 0;
    for features in sets {
        sum(features, &mut sums[start..][..features.width()]);
        start += features.width();
    }
    sums
}

fn kept(
    values: &Array2<f64>,
    mut rows: impl ExactSizeIterator<Item = usize>,
    factors: Option<Weighted>,
) -> Content {
    let width = values.ncols();
    let values = values.flat();
    let mut panels = Vec::with_capacity(rows.len().div_ceil(Panel::MAX_ROWS));
    while rows.len() > 0 {
        let block = rows.by_ref().take(Panel::MAX_ROWS).map(|row| &values[row * width..][..width]);
        panels.push(Panel::from_rows(block, width));
    }
    Content::Rows(KeptRows { width, panels, factors, is_pooled: false })
}
