//! Kernel densities of each class around a few centres, whose number does not grow with the holdout.
//!
//! A row of calibrated probabilities `b` is the point `W asinh(−ln b / 4)`. The `asinh` keeps very sure
//! rows from dominating the distances. `W` centres the point, and whitens the spread within classes to a
//! total variance of 1.

use ls_core::ndarray::{Array2, ArrayRef2, Axis};
use ls_kernels::{
    BANDWIDTHS, Centres, Cholesky, Panel, RowOrder, gram, ln, map_indices, vectorized,
};
use ls_quantify::Result;
use ls_store::State;

use crate::centres::cells;
use crate::panels::{by_panels, stack};
use crate::sample::Sample;

/// The centres of all classes together, and of any one class.
const MOST_CENTRES: usize = 384;
const MOST_PER_CLASS: usize = 64;

/// With more classes, each would have under eight centres, which show no more than a scaling does.
const MOST_CLASSES: usize = 48;

/// The logarithm of a probability is compressed from about this size on.
const LOG_SCALE: f64 = 4.0;

/// The vector logarithm needs a normal number.
const SMALLEST: f64 = 1e-140;

/// Whitening adds this share of the mean variance in every direction, and at least the second figure.
const RIDGE: f64 = 1e-3;
const LEAST_VARIANCE: f64 = 1e-12;

/// The widest kernel is `exp(−2 d²)`.
const WIDEST: f32 = 2.0;

/// Cells are cut with each row among them, so leaving a row out still flatters the kernels. On scores that a
/// scaling fits exactly, that is worth about a nat for so many of the centres' coordinates.
const COORDINATES_PER_NAT: usize = 50;

#[derive(Debug)]
pub(crate) struct Kernels {
    whitening: Array2<f64>,
    /// The centres class after class, the rows that each is the mean of, and the centres of each class.
    coordinates: Vec<f64>,
    counts: Vec<usize>,
    sizes: Vec<usize>,
    centres: Centres,
    /// One over the rows of each class, or 0 for a class with no centre.
    inverse_rows: Vec<f64>,
}

impl Kernels {
    /// The kernels and each row's own centre, unless the classes are too many or too small for any.
    pub(crate) fn fit(
        sample: &Sample,
        scaled: &ArrayRef2<f64>,
        weights: &[f64],
    ) -> Result<Option<(Self, Vec<Option<usize>>)>> {
        let holdout = &sample.rows;
        let n_classes = holdout.n_classes();
        if n_classes > MOST_CLASSES {
            return Ok(None);
        }
        let logs = stack(&by_panels(scaled, |_, rows| compressed_logs(&rows)));
        let residuals = &logs - &holdout.class_means(&logs)?.select(Axis(0), holdout.labels());
        let whitening = whitening(residuals, weights);
        let points = stack(&by_panels(scaled, |_, rows| points(&whitening, &rows)));

        let of_classes = map_indices(n_classes, |class| {
            let is_member =
                |&row: &usize| holdout.labels()[row] == class && holdout.original(row) == row;
            let rows = (0..holdout.n_rows()).filter(is_member).collect();
            cells(&points, rows, MOST_PER_CLASS.min(MOST_CENTRES / n_classes))
        });
        let mut coordinates = Vec::new();
        let mut counts = Vec::new();
        let mut centre_of = vec![None; holdout.n_rows()];
        for (centre, cell) in of_classes.iter().flatten().enumerate() {
            coordinates.extend(&cell.mean);
            counts.push(cell.rows.len());
            for &row in &cell.rows {
                centre_of[row] = Some(centre);
            }
        }
        let own = (0..holdout.n_rows()).map(|row| centre_of[holdout.original(row)]).collect();
        let sizes = of_classes.iter().map(Vec::len).collect();
        Ok((!counts.is_empty()).then(|| (Self::new(whitening, coordinates, counts, sizes), own)))
    }

    fn new(
        whitening: Array2<f64>,
        coordinates: Vec<f64>,
        counts: Vec<usize>,
        sizes: Vec<usize>,
    ) -> Self {
        let mut rest = counts.iter();
        let inverse_rows =
            sizes.iter().map(|&size| match rest.by_ref().take(size).sum::<usize>() {
                0 => 0.0,
                rows => 1.0 / rows as f64,
            });
        Self {
            inverse_rows: inverse_rows.collect(),
            centres: Centres::new(&coordinates, &counts, &sizes),
            whitening,
            coordinates,
            counts,
            sizes,
        }
    }

    /// By how many nats in all the leave-one-out log loss is too low.
    pub(crate) fn optimism(&self) -> usize {
        self.counts.len() * (self.sizes.len() - 1) / COORDINATES_PER_NAT
    }

    /// At each bandwidth, the class densities of some scaled rows, normalised to sum to 1.
    ///
    /// Kernels say nothing far from all centres. So at a distance `d` from the nearest they have the
    /// weight `1 / (1 + d⁴)`, and the scaled row has the rest.
    pub(crate) fn likelihoods(&self, scaled: &Panel, own: &[Option<usize>]) -> [Panel; BANDWIDTHS] {
        let mut found = self.centres.sums(&points(&self.whitening, scaled), WIDEST, own);
        let weights =
            Vec::from_iter(found.nearest.iter().map(|square| 1.0 / (1.0 + square * square)));
        vectorized(
            #[inline(always)]
            || {
                for densities in &mut found.sums {
                    let mut factors = vec![0.0; weights.len()];
                    for (column, &inverse) in densities.columns().zip(&self.inverse_rows) {
                        ls_kernels::add_scaled(&mut factors, inverse, column);
                    }
                    for (factor, weight) in factors.iter_mut().zip(&weights) {
                        *factor = weight / *factor;
                    }
                    let columns = densities.columns_mut().zip(scaled.columns());
                    for ((column, scaled), inverse) in columns.zip(&self.inverse_rows) {
                        let rows = column.iter_mut().zip(scaled).zip(&factors).zip(&weights);
                        for (((density, scaled), factor), weight) in rows {
                            *density = *density * inverse * factor + (1.0 - weight) * scaled;
                        }
                    }
                }
            },
        );
        found.sums
    }

    pub(crate) fn state(&self) -> State {
        State::default()
            .with_matrix("whitening", &self.whitening)
            .with_numbers("centres", &self.coordinates)
            .with_indices("counts", self.counts.iter().copied())
            .with_indices("sizes", self.sizes.iter().copied())
    }

    pub(crate) fn restore(state: &State, n_classes: usize) -> Result<Self> {
        let counts = state.indices("counts", u32::MAX as usize)?;
        let sizes = state.indices("sizes", counts.len() + 1)?;
        State::check("counts", !counts.is_empty() && !counts.contains(&0))?;
        State::check(
            "sizes",
            sizes.len() == n_classes && sizes.iter().sum::<usize>() == counts.len(),
        )?;
        let coordinates = state.vector("centres", counts.len() * n_classes)?;
        Ok(Self::new(
            state.matrix("whitening", (n_classes, n_classes))?,
            coordinates,
            counts,
            sizes,
        ))
    }
}

fn points(whitening: &ArrayRef2<f64>, scaled: &Panel) -> Panel {
    let mut points = Panel::default();
    compressed_logs(scaled).combine(whitening.flat(), &mut points);
    points
}

/// `asinh(−ln b / 4)` of each probability.
fn compressed_logs(scaled: &Panel) -> Panel {
    let mut logs = scaled.clone();
    vectorized(
        #[inline(always)]
        || {
            for column in logs.columns_mut() {
                for value in column.iter_mut() {
                    *value = value.max(SMALLEST);
                }
                ln(column);
                for value in column.iter_mut() {
                    let x = -*value / LOG_SCALE;
                    *value = x + (x * x + 1.0).sqrt();
                }
                ln(column);
            }
        },
    );
    logs
}

/// `W`, from each row's difference from its class's mean.
fn whitening(mut residuals: Array2<f64>, weights: &[f64]) -> Array2<f64> {
    let n = residuals.ncols();
    for (mut row, weight) in residuals.rows_mut().into_iter().zip(weights) {
        row -= row.sum() / n as f64;
        row *= weight.sqrt();
    }
    let within = gram(&residuals.t().as_standard_layout());
    let ridge = (RIDGE * within.diag().sum() / n as f64).max(LEAST_VARIANCE);
    let factor = Cholesky::new(&(&within + &(Array2::<f64>::eye(n) * ridge)));
    let total_variance = factor.solve_columns(&within).diag().sum().max(RIDGE);
    let mut centring = Array2::eye(n) - 1.0 / n as f64;
    for column in centring.row_slices_mut() {
        factor.solve_lower(column);
    }
    centring.t().as_standard_layout().into_owned() / total_variance.sqrt()
}
