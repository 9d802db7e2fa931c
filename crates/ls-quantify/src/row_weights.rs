use crate::error::{Error, Result};

/// A float holds every count up to this exactly.
const LARGEST_COUNT: f64 = 1e15;

/// The effective size needs sums of squared weights, which must not overflow.
const LARGEST_WEIGHT: f64 = 1e100;

/// How much each row of a batch counts.
///
/// A *count* `c` says that the row stands for `c` identical rows. A *sampling weight* `w` says that
/// it was drawn with a chance in proportion to `1 / w`. Either way the estimate weighs the row by
/// `c w`. Intervals and tests use Kish's effective size, `(Σ c w)² / Σ c w²`, so counts add
/// certainty and weights do not. A class whose own rows have larger weights gets a smaller size.
///
/// ```
/// use ls_quantify::{Holdout, Pcc, Posteriors, Quantifier, RowWeights};
///
/// let rows = Posteriors::binary(&[0.0, 1.0])?;
/// let pcc = Pcc::new().fit(&Holdout::new(rows.clone(), &[0, 1])?)?;
/// let summary = pcc.encode(&rows)?.summarize_weighted(&[0, 1], &RowWeights::sampling(vec![3.0, 1.0])?)?;
/// assert_eq!(pcc.solve(&summary)?.target_prior()[1], 0.25);
/// assert_eq!(summary.effective_rows(), 1.6);
/// # Ok::<(), ls_quantify::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct RowWeights {
    counts: Vec<f64>,
    weights: Vec<f64>,
}

impl RowWeights {
    /// Rows that each stand for so many identical rows.
    ///
    /// # Errors
    ///
    /// [`Error::RowWeight`] for the first that is not a whole number from 0 to 10¹⁵.
    pub fn counts(counts: Vec<f64>) -> Result<Self> {
        let is_valid = |count: f64| (0.0..=LARGEST_COUNT).contains(&count) && count.fract() == 0.0;
        check("count", &counts, is_valid, "a whole number from 0 to 1e15")?;
        Ok(Self { weights: vec![1.0; counts.len()], counts })
    }

    /// Rows with sampling weights, on any scale.
    ///
    /// # Errors
    ///
    /// [`Error::RowWeight`] for the first that is not a number from 0 to 10¹⁰⁰.
    pub fn sampling(weights: Vec<f64>) -> Result<Self> {
        let is_valid = |weight: f64| (0.0..=LARGEST_WEIGHT).contains(&weight);
        check("weight", &weights, is_valid, "a number from 0 to 1e100")?;
        Ok(Self { counts: vec![1.0; weights.len()], weights })
    }

    /// Rows with counts, sampling weights or both, or `None` for neither.
    ///
    /// # Errors
    ///
    /// Those of [`counts`](Self::counts) and [`sampling`](Self::sampling), and
    /// [`Error::RowCount`] if the two differ in length.
    pub fn new(counts: Option<Vec<f64>>, weights: Option<Vec<f64>>) -> Result<Option<Self>> {
        let counted = counts.map(Self::counts).transpose()?;
        let sampled = weights.map(Self::sampling).transpose()?;
        match (counted, sampled) {
            (Some(Self { counts, .. }), Some(sampled)) => {
                sampled.check_rows(counts.len())?;
                Ok(Some(Self { counts, ..sampled }))
            }
            (counted, sampled) => Ok(counted.or(sampled)),
        }
    }

    /// Each row's count, which is 1 where none was given.
    pub fn row_counts(&self) -> &[f64] {
        &self.counts
    }

    /// Each row's sampling weight, which is 1 where none was given.
    pub fn sampling_weights(&self) -> &[f64] {
        &self.weights
    }

    /// Checks that these are for so many rows.
    ///
    /// # Errors
    ///
    /// [`Error::RowCount`] if they are not.
    pub fn check_rows(&self, rows: usize) -> Result<()> {
        match self.counts.len() {
            found if found == rows => Ok(()),
            found => Err(Error::RowCount { what: "counts or weights", rows, found }),
        }
    }

    /// `c w`.
    pub(crate) fn mass(&self, row: usize) -> f64 {
        self.counts[row] * self.weights[row]
    }

    /// `c w²`.
    pub(crate) fn square(&self, row: usize) -> f64 {
        self.mass(row) * self.weights[row]
    }
}

fn check(
    what: &'static str,
    values: &[f64],
    is_valid: impl Fn(f64) -> bool,
    expected: &'static str,
) -> Result<()> {
    match values.iter().position(|&value| !is_valid(value)) {
        Some(row) => Err(Error::RowWeight { row, what, value: values[row], expected }),
        None => Ok(()),
    }
}
