//! How well each hypothesis explains a batch's mean [features](crate::features).
//!
//! That mean is about normal, with the covariance `V` of the batch's and the holdout's noise. With `M`
//! the features' mean in each class, and `p` the source prior:
//!
//! | hypothesis | mean | covariance |
//! | --- | --- | --- |
//! | no change | `M p` | `V` |
//! | label shift | `M u`, for an even mix `u` | `V + Q`, where `Q` is that of `M q` over the prior's mixes `q` |
//! | drift | `M p` | `V + σ² G`, averaged over `σ` |
//!
//! Drift weighs the source's rows by `1 + σ g`, for a random function `g` of their log-odds. That moves the
//! mean by `σ Cov(features, g)`, and `G` is the covariance of this move.

use ls_core::ndarray::{Array1, Array2, ArrayRef1, ArrayRef2, Axis, aview1};
use ls_kernels::{Cholesky, RowOrder, add_scaled, dot, gram, matrix};
use ls_quantify::Result;

use crate::features::{Features, PER_CLASS};
use crate::sample::{FLOOR, Sample};

/// Each size of drift `σ`, with its prior probability.
const SIZES: [(f64, f64); 5] = [
    (0.1, 16.0 / 31.0),
    (0.2, 8.0 / 31.0),
    (0.4, 4.0 / 31.0),
    (0.8, 2.0 / 31.0),
    (1.6, 1.0 / 31.0),
];

/// `g` has a linear term of variance 1 in each class's standardised log-odds, a quadratic term of this
/// variance, and a term of this variance in every direction.
const QUADRATIC: f64 = 0.3;
const ROUGH: f64 = 0.005;

/// The standardised log-odds are cut off here, so that a few extreme rows do not define the terms.
const FARTHEST: f64 = 3.0;

/// The holdout's sampling variance is counted so many times. Its rows are seldom quite independent, or
/// scored by quite the classifier that scores the target.
const HOLDOUT_NOISE: f64 = 4.0;

/// Added to each feature's variance within a class, so that no tiny difference is decisive.
const RIDGE: f64 = 1e-4;

/// A few rows show too little of their class's spread, so each class has one more row of this variance.
const PSEUDO_VARIANCE: f64 = 0.05;

/// A batch's noise is taken at its estimated mix, after adding so many rows of the source prior.
const PSEUDO_ROWS: f64 = 2.0;

/// The prior probability that a new mix is mostly of a few classes.
const CHANCE_OF_FEW: f64 = 0.01;

/// The logarithm of each hypothesis's marginal likelihood, up to one constant.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Evidence {
    pub(crate) no_change: f64,
    pub(crate) label_shift: f64,
    pub(crate) drift: f64,
    /// The posterior root mean square of `σ`, given drift.
    pub(crate) drift_size: f64,
}

/// What the holdout shows about the features of some classes.
#[derive(Clone, Debug)]
pub(crate) struct Moments {
    classes: Vec<usize>,
    source_prior: Vec<f64>,
    counts: Vec<f64>,
    /// The transpose of `M`, and the covariance within each class.
    means: Array2<f64>,
    within: Vec<Array2<f64>>,
    /// The covariance of the classes' means, and `G`.
    between: Array2<f64>,
    of_drift: Array2<f64>,
    /// The move that each term of `g` makes, with two terms for each class.
    moves: Array2<f64>,
}

impl Moments {
    /// `calibrated` has the sample's BCTS probabilities.
    pub(crate) fn new(
        sample: &Sample,
        calibrated: &ArrayRef2<f64>,
        features: &Features,
        classes: Vec<usize>,
    ) -> Result<Self> {
        let mut values = Vec::new();
        for row in calibrated.row_slices() {
            values.extend(classes.iter().flat_map(|&class| features.shape_of_row(row, class)));
        }
        let mut rows = matrix(values, PER_CLASS * classes.len());
        let means = sample.rows.class_means(&rows)?;

        let mut within = Vec::new();
        let mut rest = rows.view();
        for (class, &count) in sample.rows.counts().iter().enumerate() {
            let mean = means.row(class);
            let of_class;
            (of_class, rest) = rest.split_at(Axis(0), count);
            let mut covariance = covariance(&of_class, &mean, &vec![1.0 / count as f64; count]);
            let ridge = RIDGE + PSEUDO_VARIANCE / sample.counts[class];
            covariance.diag_mut().mapv_inplace(|variance| variance + ridge);
            within.push(covariance);
        }

        let even = vec![1.0 / means.nrows() as f64; means.nrows()];
        let between = covariance(&means, &mixed(&means, &even), &even);

        let weights = sample.source_weights();
        rows -= &mixed(&means, &sample.source_prior);
        let mut terms = Vec::new();
        for &class in &classes {
            for (term, variance) in
                polynomials(&calibrated.column(class), &weights).into_iter().zip([1.0, QUADRATIC])
            {
                terms.extend(
                    term.iter().zip(&weights).map(|(term, weight)| term * weight * variance.sqrt()),
                );
            }
        }
        let moments = Self {
            classes,
            source_prior: sample.source_prior.to_vec(),
            counts: sample.counts.clone(),
            means,
            within,
            between,
            of_drift: Array2::default((0, 0)),
            moves: matrix(terms, rows.nrows()).dot(&rows),
        };
        Ok(moments.with_drift())
    }

    /// Those of some classes, from those of all.
    pub(crate) fn restricted(&self, classes: Vec<usize>) -> Self {
        let each = |count: usize| {
            Vec::from_iter(classes.iter().flat_map(|class| count * class..count * (class + 1)))
        };
        let features = each(PER_CLASS);
        let of_rows = |all: &Array2<f64>, rows: &[usize]| {
            let mut values = Vec::with_capacity(rows.len() * features.len());
            for &row in rows {
                let row = all.row_slice(row);
                values.extend(features.iter().map(|&feature| row[feature]));
            }
            matrix(values, features.len())
        };
        let moments = Self {
            source_prior: self.source_prior.clone(),
            counts: self.counts.clone(),
            means: of_rows(&self.means, &Vec::from_iter(0..self.counts.len())),
            within: self.within.iter().map(|within| of_rows(within, &features)).collect(),
            between: of_rows(&self.between, &features),
            of_drift: Array2::default((0, 0)),
            moves: of_rows(&self.moves, &each(2)),
            classes,
        };
        moments.with_drift()
    }

    fn with_drift(self) -> Self {
        let of_drift = gram(&self.moves.t().as_standard_layout())
            + self.of_one_row(&self.source_prior) * ROUGH;
        Self { of_drift, ..self }
    }

    /// The evidence of a batch of so many rows, whose mix under label shift is `shares`. If the holdout
    /// `was_drawn_by_class`, its mix says nothing about the target's, which under drift too may be any.
    pub(crate) fn of_batch(
        &self,
        seen: &Array1<f64>,
        rows: f64,
        shares: &[f64],
        was_drawn_by_class: bool,
    ) -> Evidence {
        let smoothed = |(share, usual): (&f64, &f64)| {
            (rows * share + PSEUDO_ROWS * usual) / (rows + PSEUDO_ROWS)
        };
        let mix = Vec::from_iter(shares.iter().zip(&self.source_prior).map(smoothed));
        let of_holdout = Vec::from_iter(
            mix.iter().zip(&self.counts).map(|(q, count)| HOLDOUT_NOISE * q * q / count),
        );
        let noise = self.of_one_row(&mix) / rows + self.within(&of_holdout);

        let from_source = seen - &mixed(&self.means, &self.source_prior);
        let from_even = seen - &mixed(&self.means, &vec![1.0 / mix.len() as f64; mix.len()]);
        let mixes = self.mixes().map(|(prior, scale)| (prior, &self.between * scale + &noise));
        let (drift, drift_size) = match was_drawn_by_class {
            true => self.under_drift(&from_even, &mixes),
            false => self.under_drift(&from_source, &[(1.0, noise.clone())]),
        };
        Evidence {
            no_change: log_normal(&from_source, &noise),
            label_shift: mixes
                .iter()
                .map(|(prior, covariance)| prior.ln() + log_normal(&from_even, covariance))
                .fold(f64::NEG_INFINITY, log_sum),
            drift,
            drift_size,
        }
    }

    /// The log Bayes factor of drift in a labelled period, whose mix is known.
    pub(crate) fn of_labelled(&self, seen: &Array1<f64>, rows: f64, mix: &[f64]) -> f64 {
        let gap = seen - &mixed(&self.means, mix);
        let noise = self.within(mix) / rows;
        let without = log_normal(&gap, &noise);
        self.under_drift(&gap, &[(1.0, noise)]).0 - without
    }

    /// The features that it is about, from all of a batch's mean features.
    pub(crate) fn select(&self, features: &Features, means: &[f64]) -> Array1<f64> {
        self.classes.iter().flat_map(|&class| features.shape_of_batch(means, class)).collect()
    }

    /// The prior probability of any mix and of a few classes, each with the factor from `between` to `Q`.
    /// For a Dirichlet distribution of total concentration `A`, that is `1 / (A + 1)`.
    fn mixes(&self) -> [(f64, f64); 2] {
        [(1.0 - CHANCE_OF_FEW, 1.0 / (self.counts.len() as f64 + 1.0)), (CHANCE_OF_FEW, 0.5)]
    }

    /// The log evidence of drift, and the posterior root mean square of its size. Without drift, the gap
    /// has one of these covariances, with these prior probabilities.
    fn under_drift(&self, gap: &ArrayRef1<f64>, without: &[(f64, Array2<f64>)]) -> (f64, f64) {
        let terms = SIZES.map(|(size, of_size)| {
            let term = |(prior, covariance): &(f64, Array2<f64>)| {
                (prior * of_size).ln()
                    + log_normal(gap, &(&self.of_drift * (size * size) + covariance))
            };
            without.iter().map(term).fold(f64::NEG_INFINITY, log_sum)
        });
        let evidence = terms.into_iter().fold(f64::NEG_INFINITY, log_sum);
        let squares =
            SIZES.iter().zip(terms).map(|((size, _), term)| size * size * (term - evidence).exp());
        (evidence, squares.sum::<f64>().sqrt())
    }

    fn within(&self, factors: &[f64]) -> Array2<f64> {
        let mut sum = Array2::zeros(self.between.dim());
        for (covariance, &factor) in self.within.iter().zip(factors) {
            sum.scaled_add(factor, covariance);
        }
        sum
    }

    /// The covariance of one row's features, in a population with this mix.
    fn of_one_row(&self, mix: &[f64]) -> Array2<f64> {
        self.within(mix) + covariance(&self.means, &mixed(&self.means, mix), mix)
    }
}

/// `ln (eᵃ + eᵇ)`.
pub(crate) fn log_sum(a: f64, b: f64) -> f64 {
    a.max(b) + (-(a - b).abs()).exp().ln_1p()
}

/// The log density of a normal distribution about 0, up to a constant.
fn log_normal(gap: &ArrayRef1<f64>, covariance: &ArrayRef2<f64>) -> f64 {
    let factor = Cholesky::new(covariance);
    let mut standardised = gap.to_vec();
    factor.solve_lower(&mut standardised);
    -0.5 * (factor.log_determinant() + dot(&standardised, &standardised))
}

/// `Σ weight × row`.
fn mixed(rows: &ArrayRef2<f64>, weights: &[f64]) -> Array1<f64> {
    let mut sums = vec![0.0; rows.ncols()];
    for (row, &weight) in rows.row_slices().zip(weights) {
        add_scaled(&mut sums, weight, row);
    }
    sums.into()
}

/// `Σ weight × (row − mean) (row − mean)ᵀ`.
fn covariance(rows: &ArrayRef2<f64>, mean: &ArrayRef1<f64>, weights: &[f64]) -> Array2<f64> {
    let offsets = (&rows.view() - &mean.view()).reversed_axes() * aview1(weights).sqrt();
    gram(&offsets.as_standard_layout())
}

/// The linear and the quadratic orthonormal polynomial in the log-odds of some probabilities.
fn polynomials(probabilities: &ArrayRef1<f64>, weights: &[f64]) -> [Array1<f64>; 2] {
    let weights = aview1(weights);
    let standardised = |values: Array1<f64>| {
        let centred = &values - values.dot(&weights);
        // A term that is constant but for rounding stays near 0.
        &centred / (centred.pow2().dot(&weights) + FLOOR).sqrt()
    };
    let log_odds = probabilities.mapv(|c| ((c + FLOOR) / (1.0 - c + FLOOR)).ln());
    let linear = standardised(standardised(log_odds).clamp(-FARTHEST, FARTHEST));
    let squares = linear.pow2();
    let quadratic = standardised(&squares - &linear * (&squares * &linear).dot(&weights));
    [linear, quadratic]
}
