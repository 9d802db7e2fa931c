//! Methods that need no classifier: they match the target's features with a mix of the classes' own.

use std::fmt::Debug;

use ls_core::Prior;
use ls_core::ndarray::ArrayRef2;
use ls_kernels::mix;

use crate::encoded::Encoded;
use crate::error::{Error, Result, check_usable};
use crate::estimate::Estimate;
use crate::family::few_rows_warning;
use crate::fit_id::FitId;
use crate::row_features::RowFeatures;
use crate::solve::Solution;
use crate::summary::Summary;

/// A method that is fitted on labelled features: [`Hdx`](crate::Hdx), [`Dmx`](crate::Dmx) or [`Edx`](crate::Edx).
///
/// ```
/// use ls_quantify::ndarray::array;
/// use ls_quantify::{Edx, OnFeatures};
///
/// let fitted = Edx::new().fit(&array![[0.0], [1.0], [5.0], [6.0]], &[0, 0, 1, 1], 2)?;
/// let estimate = fitted.estimate(&array![[0.0], [1.0], [5.0], [6.0], [5.0], [6.0]])?;
/// assert!((estimate.target_prior()[1] - 2.0 / 3.0).abs() < 1e-9);
/// # Ok::<(), ls_quantify::Error>(())
/// ```
pub trait OnFeatures: Debug + Send + Sync {
    /// Learns what each class looks like. `x` has a row for each of the `labels`, which are below `n_classes`.
    ///
    /// # Errors
    ///
    /// Those of [`check`](Self::check), a class with no rows, or features that are not finite.
    fn fit(
        &self,
        x: &ArrayRef2<f64>,
        labels: &[usize],
        n_classes: usize,
    ) -> Result<FittedOnFeatures>;

    /// Checks its settings, and that it takes so many classes.
    ///
    /// # Errors
    ///
    /// [`Error::Setting`] or [`Error::NotBinary`].
    fn check(&self, n_classes: usize) -> Result<()> {
        let _ = n_classes;
        Ok(())
    }
}

/// What is particular to one such fit. Its matrices are in row order.
pub(crate) trait Moments: Send + Sync {
    /// What is averaged over a batch, and how many such means there are.
    fn of_rows(&self, x: &ArrayRef2<f64>) -> RowFeatures;
    fn width(&self) -> usize;

    /// The mix that best gives these means.
    fn nearest_mix(&self, means: &[f64], source_prior: &Prior) -> Result<Solution>;
}

/// A fitted [`OnFeatures`]. Its summaries hold only sums.
pub struct FittedOnFeatures {
    fit: FitId,
    source_prior: Prior,
    n_features: usize,
    pub(crate) moments: Box<dyn Moments>,
}

impl FittedOnFeatures {
    /// Checks the rows, and gives them to `fit` in row order, with the number in each class.
    pub(crate) fn new<M: Moments + 'static>(
        method: &dyn OnFeatures,
        (x, labels, n_classes): (&ArrayRef2<f64>, &[usize], usize),
        fit: impl FnOnce(&ArrayRef2<f64>, &[usize], &Prior) -> M,
    ) -> Result<Self> {
        method.check(n_classes)?;
        check_features(x)?;
        if labels.len() != x.nrows() {
            return Err(Error::RowCount { what: "labels", rows: x.nrows(), found: labels.len() });
        }
        let source_prior = Prior::from_labels(labels, n_classes)?;
        let mut counts = vec![0; n_classes];
        for &label in labels {
            counts[label] += 1;
        }
        check_usable("each class", !counts.contains(&0), "among the labels")?;
        let words =
            x.iter().map(|value| value.to_bits()).chain(labels.iter().map(|&label| label as u64));
        Ok(Self {
            fit: FitId(mix(1, words.chain(format!("{method:?}").bytes().map(u64::from)))),
            n_features: x.ncols(),
            moments: Box::new(fit(&x.as_standard_layout(), &counts, &source_prior)),
            source_prior,
        })
    }

    /// Estimates the class prior of one batch.
    ///
    /// # Errors
    ///
    /// Those of [`encode`](Self::encode) and of [`solve`](Self::solve).
    pub fn estimate(&self, x: &ArrayRef2<f64>) -> Result<Estimate> {
        self.solve(&self.encode(x)?.summarize_all())
    }

    /// Does the per-row work, for rows from which batches will be summarised.
    ///
    /// # Errors
    ///
    /// [`Error::Unusable`] for another number of features, or one that is not finite.
    pub fn encode(&self, x: &ArrayRef2<f64>) -> Result<Encoded> {
        check_features(x)?;
        check_usable("the features", x.ncols() == self.n_features, "as many as in training")?;
        Ok(Encoded::features(
            self.fit,
            x.nrows(),
            vec![self.moments.of_rows(&x.as_standard_layout())],
        ))
    }

    /// Estimates from a summary of encoded rows.
    ///
    /// # Errors
    ///
    /// [`Error::DifferentFit`], [`Error::NoWeight`] or [`Error::Unexplained`].
    pub fn solve(&self, summary: &Summary) -> Result<Estimate> {
        let solution = self
            .moments
            .nearest_mix(&summary.mean(self.fit, self.moments.width())?, &self.source_prior)?;
        let warning = few_rows_warning(summary.effective_rows(), self.source_prior.len());
        Ok(solution.into_estimate(&self.source_prior)?.with_warnings(warning))
    }
}

impl Debug for FittedOnFeatures {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("FittedOnFeatures").field("fit", &self.fit).finish_non_exhaustive()
    }
}

fn check_features(x: &ArrayRef2<f64>) -> Result<()> {
    let is_usable = !x.is_empty() && x.iter().all(|value| value.abs() <= 1e100);
    check_usable("the features", is_usable, "at least one row of numbers between -1e100 and 1e100")
}
