//! Did the classifier's outputs change, and can label shift explain how?
//!
//! Both tests count rows in cells of predicted class × confidence tercile, and compare the
//! target's cell shares `m` with a mixture `M q` of the holdout's classes:
//!
//! ```text
//! X² = Σ_cells (m − M q)² / (variance from the target + variance from the holdout)
//! ```
//!
//! The shift test (Lipton, Wang and Smola 2018) takes `q` to be the holdout's own prior. The
//! assumption test takes the `q ≥ 0` that fits best.

use ls_core::Posteriors;
use ls_kernels::{Cholesky, dot};
use statrs::function::gamma::checked_gamma_ur;

use crate::encoded::{Encoded, Keep, RowFeatures};
use crate::error::Result;
use crate::holdout::Holdout;
use crate::solve::{Domain, LeastSquares, gram};
use crate::summary::{FitId, Summary};

const BINS: usize = 3;

/// A predicted class gets fewer bins, unless each would have this many holdout rows.
const FEWEST_ROWS_PER_BIN: usize = 5;

/// The variances depend on `q`, so the fit is repeated. It settles in two rounds.
const ROUNDS: usize = 3;

/// Rows that each sample is imagined to have in every cell, for the variance only. Without them,
/// one stray row in a near-empty cell would reject on its own.
const IMAGINED_ROWS: f64 = 0.5;

/// Tests of whether a shift happened, and whether it is label shift. They need no method.
#[derive(Debug)]
pub struct Diagnostics {
    fit: FitId,
    holdout: Holdout,
    /// For each predicted class: its first cell, and the confidences at which the next ones start.
    bins: Vec<(usize, Vec<f64>)>,
    n_cells: usize,
    /// `M`: the cell shares of each true class in turn.
    class_shares: Vec<f64>,
}

/// The p-values of [`Diagnostics`] for one batch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Diagnosis {
    shift: f64,
    assumption: Option<f64>,
}

impl Diagnosis {
    /// Small if the classifier's outputs are distributed differently on the target and the holdout.
    pub fn shift_p_value(&self) -> f64 {
        self.shift
    }

    /// Small if no mix of the holdout's classes explains the target, as when it has a new class or
    /// the classes look different. Then no estimate or correction can be trusted.
    ///
    /// `None` if the outputs are too coarse to test it, as predicted labels alone are.
    pub fn assumption_p_value(&self) -> Option<f64> {
        self.assumption
    }
}

impl Diagnostics {
    /// Sets the cells from the holdout.
    pub fn fit(holdout: &Holdout) -> Self {
        let mut confidences = vec![Vec::new(); holdout.n_classes()];
        for (class, confidence) in predictions(holdout.posteriors()) {
            confidences[class].push(confidence);
        }
        let mut bins = Vec::new();
        let mut n_cells = 0;
        for mut values in confidences {
            values.sort_unstable_by(f64::total_cmp);
            let n_bins = (values.len() / FEWEST_ROWS_PER_BIN).min(BINS);
            let mut edges: Vec<f64> =
                (1..n_bins).map(|bin| values[bin * values.len() / n_bins]).collect();
            edges.dedup();
            edges.retain(|&edge| edge > values[0]);
            let first_cell = n_cells;
            n_cells += edges.len() + 1;
            bins.push((first_cell, edges));
        }
        let class_shares = vec![0.0; holdout.n_classes() * n_cells];
        let mut fitted = Self {
            fit: holdout.fit_id("diagnostics", &[]),
            holdout: holdout.clone(),
            bins,
            n_cells,
            class_shares,
        };
        for (cell, &label) in
            fitted.cells(holdout.posteriors()).cells.into_iter().zip(holdout.labels())
        {
            fitted.class_shares[label * n_cells + cell as usize] +=
                1.0 / holdout.counts()[label] as f64;
        }
        fitted
    }

    /// Runs both tests on one batch.
    pub fn test(&self, target: &Posteriors) -> Result<Diagnosis> {
        self.solve(&self.encode(target)?.summarize_all())
    }

    /// As [`Quantifier::encode`](crate::Quantifier::encode). The summaries hold only counts.
    pub fn encode(&self, rows: &Posteriors) -> Result<Encoded> {
        self.holdout.check_target(rows)?;
        Ok(Encoded::new(self.fit, Keep::Sums, rows.n_rows(), self.cells(rows)))
    }

    /// Runs both tests on a summary.
    pub fn solve(&self, summary: &Summary) -> Result<Diagnosis> {
        let rows = summary.n_rows() as f64;
        let shares = summary.mean(self.fit, self.n_cells)?;
        let source_prior = self.holdout.label_prior();
        let unshifted = self.compare(&shares, rows, source_prior);
        let shift = unshifted.p_value(&shares, &unshifted.expected);
        if self.n_cells <= self.holdout.n_classes() {
            return Ok(Diagnosis { shift, assumption: None });
        }

        let mut comparison = unshifted;
        let mut q = Vec::new();
        for _ in 0..ROUNDS {
            let problem =
                LeastSquares::new(&comparison.standardize(&self.class_shares), source_prior);
            q = problem.solve(&comparison.standardize(&shares), Domain::NonNegative).point;
            comparison = self.compare(&shares, rows, &q);
        }
        // A share that is held at 0 uses up no degree of freedom.
        let used =
            self.class_shares.chunks_exact(self.n_cells).zip(&q).filter(|(_, share)| **share > 0.0);
        let used: Vec<f64> = used.flat_map(|(column, _)| column).copied().collect();
        Ok(Diagnosis { shift, assumption: Some(comparison.p_value(&shares, &used)) })
    }

    fn cells(&self, rows: &Posteriors) -> RowFeatures {
        let cell = |(class, confidence): (usize, f64)| {
            let (first, edges) = &self.bins[class];
            first + edges.iter().filter(|&&edge| confidence >= edge).count()
        };
        RowFeatures::cells(predictions(rows).map(cell), self.n_cells)
    }

    /// What the mixture `q` predicts, and how noisy the comparison with it is.
    fn compare(&self, shares: &[f64], rows: f64, q: &[f64]) -> Comparison {
        // One target row weighs 1 / rows in `m`, and one holdout row of class j weighs q / n in `M q`.
        let mut expected = vec![0.0; self.n_cells];
        let mut squares = vec![0.0; self.n_cells];
        let mut typical_weight = 0.0;
        for ((column, share), &count) in
            self.class_shares.chunks_exact(self.n_cells).zip(q).zip(self.holdout.counts())
        {
            let weight = share / count as f64;
            typical_weight += share * weight;
            for ((expected, square), rate) in expected.iter_mut().zip(&mut squares).zip(column) {
                *expected += share * rate;
                *square += share * rate * weight;
            }
        }
        let typical_weight = typical_weight.max(1.0 / self.holdout.n_rows() as f64);
        let cell = |c: usize| {
            let weight =
                (squares[c] + typical_weight * typical_weight) / (expected[c] + typical_weight);
            // Pooling the cell's rate gives the larger sample the say. Where the smaller one has more
            // in the cell, that would understate the variance of the difference, so take their mean.
            let pooled = shares[c] * weight + expected[c] / rows;
            let variance = pooled.max(0.5 * (shares[c] + expected[c]) * (weight + 1.0 / rows));
            let padded = variance + IMAGINED_ROWS * (weight * weight + 1.0 / (rows * rows));
            (padded.sqrt(), variance / padded)
        };
        let (deviations, freedoms) = (0..self.n_cells).map(cell).unzip();
        Comparison { expected, deviations, freedoms }
    }
}

fn predictions(rows: &Posteriors) -> impl Iterator<Item = (usize, f64)> {
    rows.predicted().into_iter().zip(rows.rows()).map(|(class, row)| (class, row[class]))
}

struct Comparison {
    expected: Vec<f64>,
    deviations: Vec<f64>,
    /// What each cell adds to the statistic on average: 1, or less if it is nearly empty.
    freedoms: Vec<f64>,
}

impl Comparison {
    fn standardize(&self, columns: &[f64]) -> Vec<f64> {
        columns
            .iter()
            .zip(self.deviations.iter().cycle())
            .map(|(x, deviation)| x / deviation)
            .collect()
    }

    /// `fitted` are the columns that the expectation was fitted along.
    fn p_value(&self, shares: &[f64], fitted: &[f64]) -> f64 {
        let n_cells = shares.len();
        let columns = self.standardize(fitted);
        let gaps = self.standardize(
            &shares.iter().zip(&self.expected).map(|(m, e)| m - e).collect::<Vec<_>>(),
        );
        let n_fitted = columns.len() / n_cells;
        let factor = Cholesky::new(&gram(&columns, n_fitted), n_fitted);
        let leverage = |cell: usize| {
            let mut row: Vec<f64> = columns.iter().skip(cell).step_by(n_cells).copied().collect();
            factor.solve_lower(&mut row);
            dot(&row, &row).min(1.0)
        };
        let freedom: f64 =
            (0..n_cells).map(|cell| self.freedoms[cell] * (1.0 - leverage(cell))).sum();
        // The chi-square tail. It is refused only for a statistic of 0.
        checked_gamma_ur(freedom.max(1.0) / 2.0, dot(&gaps, &gaps) / 2.0).unwrap_or(1.0)
    }
}
