//! Compares the target's cell shares `m` with a mixture `M q` of the holdout's classes:
//!
//! ```text
//! X² = Σ_cells (m − M q)² / (variance from the target + variance from the holdout)
//! ```
//!
//! The shift test (Lipton, Wang and Smola 2018) takes `q` to be the holdout's own prior. The
//! assumption test takes the `q ≥ 0` that fits best.

use ls_core::Prior;
use ls_core::ndarray::{Array2, ArrayRef2, Axis, aview1};
use ls_kernels::{Cholesky, RowOrder, dot, gram};

use crate::diagnosis::{ChiSquare, GoodnessOfFit};
use ls_quantify::Holdout;
use ls_quantify::Result;
use ls_quantify::family::Means;
use ls_quantify::solve::{Domain, LeastSquares};

/// The variances depend on `q`, so the fit is repeated. It settles in two rounds.
const ROUNDS: usize = 3;

/// Rows that each sample is imagined to have in every cell, for the variance only. Without them,
/// one stray row in a near-empty cell would reject on its own.
const PSEUDO_ROWS: f64 = 0.5;

#[derive(Debug)]
pub(crate) struct CellTest {
    /// The transpose of `M`: the cell shares of each true class.
    pub(crate) class_shares: Array2<f64>,
    /// The independent holdout rows of each class.
    counts: Vec<f64>,
    source_prior: Prior,
}

impl CellTest {
    /// `cells` gives the cell of each holdout row.
    pub(crate) fn fit(
        holdout: &Holdout,
        cells: impl Iterator<Item = usize>,
        n_cells: usize,
    ) -> Self {
        let mut class_shares = Array2::zeros((holdout.n_classes(), n_cells));
        for (cell, &label) in cells.zip(holdout.labels()) {
            class_shares[[label, cell]] += 1.0 / holdout.counts()[label] as f64;
        }
        Self::new(holdout, class_shares)
    }

    pub(crate) fn new(holdout: &Holdout, class_shares: Array2<f64>) -> Self {
        let counts = holdout.independent_rows(holdout.counts());
        Self { class_shares, counts, source_prior: holdout.label_prior().clone() }
    }

    pub(crate) fn n_cells(&self) -> usize {
        self.class_shares.ncols()
    }

    /// The shift test.
    pub(crate) fn shift(&self, means: &Means) -> ChiSquare {
        let comparison = self.compare(means, &self.source_prior);
        comparison.test(&means.by_mass, &aview1(&comparison.expected).insert_axis(Axis(0))).0
    }

    /// The assumption test, and the cell shares of the best mixture. With no more cells than
    /// classes, there is none.
    pub(crate) fn assumption(&self, means: &Means) -> Result<Option<(GoodnessOfFit, Vec<f64>)>> {
        if self.n_cells() <= self.counts.len() {
            return Ok(None);
        }
        let mut comparison = self.compare(means, &self.source_prior);
        let mut q = Vec::new();
        for _ in 0..ROUNDS {
            let problem = LeastSquares::new(
                &comparison.standardize_rows(&self.class_shares),
                &self.source_prior,
            )?;
            q = problem
                .solve(&comparison.standardize(&means.by_mass), Domain::NonNegative)?
                .point()
                .to_vec();
            comparison = self.compare(means, &q);
        }
        // A share that is held at 0 uses up no degree of freedom.
        let present: Vec<usize> = (0..q.len()).filter(|&class| q[class] > 0.0).collect();
        let (test, information) =
            comparison.test(&means.by_mass, &self.class_shares.select(Axis(0), &present));
        let largest_variance = information.inverse_diagonal().into_iter().fold(0.0, f64::max);
        Ok(Some((GoodnessOfFit::new(test, largest_variance), comparison.expected)))
    }

    /// What the mixture `q` predicts, and how noisy the comparison with it is.
    fn compare(&self, means: &Means, q: &[f64]) -> Comparison {
        // One target row weighs 1 / rows in `m`, and one holdout row of class j weighs q / n in `M q`.
        let mut expected = vec![0.0; self.n_cells()];
        let mut squares = vec![0.0; self.n_cells()];
        let mut typical_weight = 0.0;
        let mut heaviest = 0.0;
        for (class, rates) in self.class_shares.row_slices().enumerate() {
            let weight = q[class] / self.counts[class];
            typical_weight += q[class] * weight;
            heaviest = weight.max(heaviest);
            for (cell, rate) in rates.iter().enumerate() {
                expected[cell] += q[class] * rate;
                squares[cell] += q[class] * rate * weight;
            }
        }
        let typical_weight = typical_weight.max(1.0 / self.counts.iter().sum::<f64>());

        let mut deviations = Vec::new();
        let mut freedoms = Vec::new();
        for (cell, &share) in means.by_mass.iter().enumerate() {
            // A cell whose rows have large sampling weights is as noisy as one of a smaller batch.
            let heaviness = if share > 0.0 { means.by_squares[cell] / share } else { 1.0 };
            let rows = means.effective_rows / heaviness.max(1.0);
            let weight = (squares[cell] + typical_weight * typical_weight)
                / (expected[cell] + typical_weight);
            // Pooling the cell's rate gives the larger sample the say. Where the smaller one has more
            // in the cell, that would understate the variance of the difference, so take their mean.
            let pooled = share * weight + expected[cell] / rows;
            let variance = pooled.max(0.5 * (share + expected[cell]) * (weight + 1.0 / rows));
            // A class with few holdout rows may have missed this cell by chance, and own its surplus.
            let missed = (share - expected[cell]).max(0.0) * (heaviest - weight).max(0.0);
            let padded = variance + PSEUDO_ROWS * (weight * weight + 1.0 / (rows * rows));
            deviations.push((padded + missed).sqrt());
            freedoms.push(variance / padded);
        }
        Comparison { expected, deviations, freedoms }
    }
}

struct Comparison {
    expected: Vec<f64>,
    deviations: Vec<f64>,
    /// What each cell adds to the statistic on average: 1, or less if it is nearly empty.
    freedoms: Vec<f64>,
}

impl Comparison {
    fn standardize(&self, shares: &[f64]) -> Vec<f64> {
        shares.iter().zip(&self.deviations).map(|(share, deviation)| share / deviation).collect()
    }

    fn standardize_rows(&self, rows: &ArrayRef2<f64>) -> Array2<f64> {
        &rows.as_standard_layout() / &aview1(&self.deviations)
    }

    /// The rows of `fitted` are the directions that the expectation was fitted along. It also gives
    /// the information about their coefficients.
    fn test(&self, shares: &[f64], fitted: &ArrayRef2<f64>) -> (ChiSquare, Cholesky) {
        let gaps: Vec<f64> = shares.iter().zip(&self.expected).map(|(m, e)| m - e).collect();
        let gaps = self.standardize(&gaps);

        let directions = self.standardize_rows(fitted);
        let factor = Cholesky::new(&gram(&directions));
        let mut freedom = 0.0;
        for (own, leverage) in self.freedoms.iter().zip(factor.inverse_forms(&directions)) {
            freedom += own * (1.0 - leverage.min(1.0));
        }
        (ChiSquare { statistic: dot(&gaps, &gaps), freedom: f64::max(freedom, 1.0) }, factor)
    }
}
