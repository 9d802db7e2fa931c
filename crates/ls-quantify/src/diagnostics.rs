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
use ls_core::ndarray::{Array2, ArrayRef2, Axis, aview1};
use ls_kernels::{Cholesky, RowOrder, dot, gram};
use statrs::function::gamma::checked_gamma_ur;

use crate::encoded::Encoded;
use crate::error::Result;
use crate::fit_id::FitId;
use crate::holdout::Holdout;
use crate::internal::state::State;
use crate::row_features::RowFeatures;
use crate::solve::{Domain, LeastSquares};
use crate::summary::{Means, Summary};

/// Terciles show a change in confidence, and still leave enough rows in each cell.
const BINS: usize = 3;

/// A predicted class gets fewer bins, unless each would have this many holdout rows.
const FEWEST_ROWS_PER_BIN: usize = 5;

/// The variances depend on `q`, so the fit is repeated. It settles in two rounds.
const ROUNDS: usize = 3;

/// Rows that each sample is imagined to have in every cell, for the variance only. Without them,
/// one stray row in a near-empty cell would reject on its own.
const IMAGINED_ROWS: f64 = 0.5;

/// Tests of whether a shift happened, and whether it is label shift. They need no method.
///
/// ```
/// use ls_quantify::{Diagnostics, Holdout, Posteriors};
///
/// let holdout = Holdout::new(Posteriors::binary(&[0.2, 0.8].repeat(50))?, &[0, 1].repeat(50))?;
/// let diagnostics = Diagnostics::fit(&holdout);
/// assert!(diagnostics.test(holdout.posteriors())?.shift_p_value() > 0.99);
/// assert!(diagnostics.test(&Posteriors::binary(&[0.8; 100])?)?.shift_p_value() < 0.001);
/// # Ok::<(), ls_quantify::Error>(())
/// ```
#[derive(Debug)]
pub struct Diagnostics {
    fit: FitId,
    holdout: Holdout,
    cells: Cells,
    /// The transpose of `M`: the cell shares of each true class.
    class_shares: Array2<f64>,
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
        let cells = Cells::fit(holdout.posteriors());
        let mut class_shares = Array2::zeros((holdout.n_classes(), cells.len));
        for (cell, &label) in cells.of(holdout.posteriors()).zip(holdout.labels()) {
            class_shares[[label, cell]] += 1.0 / holdout.counts()[label] as f64;
        }
        Self {
            fit: FitId::new(holdout, "diagnostics", &[]),
            holdout: holdout.clone(),
            cells,
            class_shares,
        }
    }

    /// Runs both tests on one batch.
    ///
    /// # Errors
    ///
    /// [`Error::ClassCount`](crate::Error::ClassCount) if it has another number of classes.
    pub fn test(&self, target: &Posteriors) -> Result<Diagnosis> {
        self.solve(&self.encode(target)?.summarize_all())
    }

    /// As [`Quantifier::encode`](crate::Quantifier::encode). The summaries hold only counts.
    ///
    /// # Errors
    ///
    /// [`Error::ClassCount`](crate::Error::ClassCount) if the rows have another number of classes.
    pub fn encode(&self, rows: &Posteriors) -> Result<Encoded> {
        self.holdout.check_target(rows)?;
        let cells = RowFeatures::one_cell_each(self.cells.of(rows), self.cells.len);
        Ok(Encoded::features(self.fit, rows.n_rows(), vec![cells]))
    }

    /// Runs both tests on a summary.
    ///
    /// # Errors
    ///
    /// [`Error::DifferentFit`](crate::Error::DifferentFit) unless it comes from
    /// [`encode`](Self::encode), and [`Error::NoWeight`](crate::Error::NoWeight).
    pub fn solve(&self, summary: &Summary) -> Result<Diagnosis> {
        let means = summary.means(self.fit, self.cells.len)?;
        let shares = &means.by_mass;
        let source_prior = self.holdout.label_prior();
        let mut comparison = self.compare(&means, source_prior);
        let shift = comparison.p_value(shares, &aview1(&comparison.expected).insert_axis(Axis(0)));
        if self.cells.len <= self.holdout.n_classes() {
            return Ok(Diagnosis { shift, assumption: None });
        }

        let mut q = Vec::new();
        for _ in 0..ROUNDS {
            let problem =
                LeastSquares::new(&comparison.standardize_rows(&self.class_shares), source_prior)?;
            q = problem.solve(&comparison.standardize(shares), Domain::NonNegative)?.point;
            comparison = self.compare(&means, &q);
        }
        // A share that is held at 0 uses up no degree of freedom.
        let present: Vec<usize> = (0..q.len()).filter(|&class| q[class] > 0.0).collect();
        let assumption = comparison.p_value(shares, &self.class_shares.select(Axis(0), &present));
        Ok(Diagnosis { shift, assumption: Some(assumption) })
    }

    /// What the mixture `q` predicts, and how noisy the comparison with it is.
    fn compare(&self, means: &Means, q: &[f64]) -> Comparison {
        // One target row weighs 1 / rows in `m`, and one holdout row of class j weighs q / n in `M q`.
        let mut expected = vec![0.0; self.cells.len];
        let mut squares = vec![0.0; self.cells.len];
        let mut typical_weight = 0.0;
        for (class, rates) in self.class_shares.row_slices().enumerate() {
            let weight = q[class] / self.holdout.counts()[class] as f64;
            typical_weight += q[class] * weight;
            for (cell, rate) in rates.iter().enumerate() {
                expected[cell] += q[class] * rate;
                squares[cell] += q[class] * rate * weight;
            }
        }
        let typical_weight = typical_weight.max(1.0 / self.holdout.n_rows() as f64);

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
            let padded = variance + IMAGINED_ROWS * (weight * weight + 1.0 / (rows * rows));
            deviations.push(padded.sqrt());
            freedoms.push(variance / padded);
        }
        Comparison { expected, deviations, freedoms }
    }

    #[doc(hidden)]
    pub fn state(&self) -> State {
        let edges = |edges: &Vec<f64>| State::default().with_numbers("edges", edges);
        State::default()
            .with_word("fit", self.fit.0)
            .with_parts("cells", self.cells.edges.iter().map(edges))
            .with_matrix("class_shares", &self.class_shares)
    }

    #[doc(hidden)]
    pub fn restore(state: &State, holdout: &Holdout) -> Result<Self> {
        let edges: Vec<Vec<f64>> = state
            .parts("cells")?
            .iter()
            .map(|part| part.numbers("edges"))
            .collect::<Result<_>>()?;
        State::check("cells", edges.len() == holdout.n_classes())?;
        let cells = Cells::new(edges);
        let class_shares = state.matrix("class_shares", (holdout.n_classes(), cells.len))?;
        Ok(Self { fit: FitId(state.word("fit")?), holdout: holdout.clone(), cells, class_shares })
    }
}

/// Predicted class × bin of confidence.
#[derive(Debug)]
struct Cells {
    /// For each predicted class, the confidences at which its second and later bins start.
    edges: Vec<Vec<f64>>,
    /// Each predicted class's first cell.
    starts: Vec<usize>,
    len: usize,
}

impl Cells {
    fn new(edges: Vec<Vec<f64>>) -> Self {
        let mut starts = Vec::new();
        let mut len = 0;
        for class_edges in &edges {
            starts.push(len);
            len += class_edges.len() + 1;
        }
        Self { edges, starts, len }
    }

    fn fit(rows: &Posteriors) -> Self {
        let mut confidences = vec![Vec::new(); rows.n_classes()];
        for (class, confidence) in predictions(rows) {
            confidences[class].push(confidence);
        }
        Self::new(confidences.into_iter().map(quantiles).collect())
    }

    /// The cell of each row.
    fn of(&self, rows: &Posteriors) -> impl Iterator<Item = usize> {
        predictions(rows).map(|(class, confidence)| {
            let bin = self.edges[class].iter().filter(|&&edge| confidence >= edge).count();
            self.starts[class] + bin
        })
    }
}

/// The edges of bins with equal numbers of these values, less any that would leave a bin empty.
fn quantiles(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_unstable_by(f64::total_cmp);
    let n_bins = (values.len() / FEWEST_ROWS_PER_BIN).min(BINS);
    let mut edges: Vec<f64> = (1..n_bins).map(|bin| values[bin * values.len() / n_bins]).collect();
    edges.dedup();
    edges.retain(|&edge| edge > values[0]);
    edges
}

/// Each row's most probable class, and that class's probability.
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
    fn standardize(&self, shares: &[f64]) -> Vec<f64> {
        shares.iter().zip(&self.deviations).map(|(share, deviation)| share / deviation).collect()
    }

    fn standardize_rows(&self, rows: &ArrayRef2<f64>) -> Array2<f64> {
        Array2::from_shape_fn(rows.dim(), |(row, cell)| rows[[row, cell]] / self.deviations[cell])
    }

    /// The rows of `fitted` are the directions that the expectation was fitted along.
    fn p_value(&self, shares: &[f64], fitted: &ArrayRef2<f64>) -> f64 {
        let gaps: Vec<f64> = shares.iter().zip(&self.expected).map(|(m, e)| m - e).collect();
        let gaps = self.standardize(&gaps);
        let statistic = dot(&gaps, &gaps);

        let directions = self.standardize_rows(fitted);
        let factor = Cholesky::new(&gram(&directions));
        let mut freedom = 0.0;
        for (cell, column) in directions.columns().into_iter().enumerate() {
            let mut column = column.to_vec();
            factor.solve_lower(&mut column);
            let leverage = dot(&column, &column).min(1.0);
            freedom += self.freedoms[cell] * (1.0 - leverage);
        }
        // The chi-square tail. It is refused only for a statistic of 0.
        checked_gamma_ur(f64::max(freedom, 1.0) / 2.0, statistic / 2.0).unwrap_or(1.0)
    }
}
