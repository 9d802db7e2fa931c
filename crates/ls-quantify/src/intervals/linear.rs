//! The intervals of both families.
//!
//! Take per-row features `f` with class means `M`. The estimator `g = eₖᵀ M⁻¹ f` has mean 1 on class
//! `k` and 0 on the others, so its target mean `t` is an unbiased estimate of that class's share,
//! calibrated or not. The interval holds each share `θ` that a score test does not reject:
//!
//! ```text
//! (t − θ)² ≤ z² [ (θ (1 − θ) + θ v + (1 − θ) v̄) / N  +  θ² v / n  +  (1 − θ)² u ]
//!                            the batch                        the holdout
//! ```
//!
//! `v` is the variance of `g` in class `k`, which has `n` holdout rows. `v̄` and `u` are the same
//! terms for the mix of the other classes. This is Wilson's interval for a perfect classifier, and
//! Fieller's for a noisy denominator. It needs nothing of the target but one vector of sums.
//!
//! With sampling weights `w`, `N` is Kish's effective size. That is too large where the weights
//! follow the class, so the batch's term is then multiplied by [`design_effect`].

use ls_core::Prior;
use ls_core::ndarray::{Array2, ArrayRef2};
use ls_kernels::{Cholesky, RowOrder, dot, gram};
use ls_store::State;

use crate::duplicates::Duplicates;
use crate::error::{Result, check_usable};
use crate::fit_id::FitId;
use crate::holdout::{Holdout, class_means};
use crate::interval::{Covers, Interval, Limit};
use crate::intervals::score_test::{Quadratic, accepted, critical_value, per_class, wilson};
use crate::spread::Spread;
use crate::summary::{Means, Summary};

/// Added to `MᵀM`, relative to its diagonal, so that it has an inverse.
const RIDGE: f64 = 1e-13;

/// An estimator whose mean on its own class is further than this from 1 does not exist.
const UNIDENTIFIED: f64 = 1e-2;

/// Each class starts with this many errors, since a small holdout may show none (Agresti and
/// Coull 1998). A rare class's scores have a long tail, which its few rows may miss. So in its own
/// class these errors are as large as the estimator's highest value on any row.
const PSEUDO_ERRORS: f64 = 2.0;

/// A batch of one class has no variance, and its rounding errors must not be divided by that.
const LEAST_VARIANCE: f64 = 1e-6;

/// The variance of one estimator in its own class, in the mix of the others, and from the holdout.
struct Noise {
    v: f64,
    v_rest: f64,
    holdout: Quadratic,
}

/// The unbiased estimator of each class's share that is linear in a batch's mean features, with its noise in each class
/// of the holdout.
#[derive(Debug)]
pub struct LinearEstimator {
    /// Row `k` turns features into the estimator of class `k`.
    coefficients: Array2<f64>,
    /// Row `k` has that estimator's variance in each class.
    variances: Array2<f64>,
    /// The mean of each estimator on its own class.
    own_means: Vec<f64>,
    counts: Vec<f64>,
}

impl LinearEstimator {
    /// The estimator from the mean probabilities.
    pub fn of_probabilities(holdout: &Holdout) -> Self {
        Self::new(
            &holdout.posteriors().view(),
            holdout.labels(),
            holdout.counts(),
            holdout.duplicates(),
        )
    }

    /// The estimator from features of some of the holdout's rows, which have these labels.
    ///
    /// # Errors
    ///
    /// [`Error::Unusable`](crate::Error::Unusable) unless each row has a label and a feature for each class, and each
    /// class has a row.
    pub fn fit(features: &ArrayRef2<f64>, labels: &[usize], holdout: &Holdout) -> Result<Self> {
        let n_classes = holdout.n_classes();
        let mut counts = vec![0; n_classes];
        for &label in labels.iter().filter(|&&label| label < n_classes) {
            counts[label] += 1;
        }
        let fits = features.dim() == (labels.len(), n_classes)
            && counts.iter().sum::<usize>() == labels.len();
        check_usable(
            "the features",
            fits && !counts.contains(&0),
            "one for each class, for labelled rows of each class",
        )?;
        Ok(Self::new(&features.as_standard_layout(), labels, &counts, holdout.duplicates()))
    }

    /// The range of a class's share in one batch less that in another. Each batch has its estimate, and the summary of
    /// its [probabilities](crate::Encoded::of_probabilities). Their sampling errors have this `correlation`.
    ///
    /// # Errors
    ///
    /// A level that is not between 0 and 1, or a class, a summary or an estimate of something else.
    pub fn difference(
        &self,
        class: usize,
        [mix, base]: [(&Prior, &Summary); 2],
        correlation: f64,
        level: f64,
    ) -> Result<(f64, f64)> {
        let n_classes = self.counts.len();
        let fits = [mix.0.len(), base.0.len()] == [n_classes; 2] && class < n_classes;
        check_usable("the mixes", fits, "for the holdout's classes")?;
        let z = critical_value(level)?;
        let means = [mix.1.means(FitId::NONE, n_classes)?, base.1.means(FitId::NONE, n_classes)?];
        let batches = [(mix.0, &means[0]), (base.0, &means[1])];
        Ok(self.fieller(class, batches, correlation.clamp(-1.0, 1.0), z * z))
    }

    /// `features` has one per class for each labelled row, and each class has `counts` rows.
    pub(crate) fn new(
        features: &ArrayRef2<f64>,
        labels: &[usize],
        counts: &[usize],
        copies: &Duplicates,
    ) -> Self {
        let n = counts.len();
        let means = class_means(features, labels, counts);
        let mut gram = gram(&means);
        gram.diag_mut().mapv_inplace(|diagonal| diagonal * (1.0 + RIDGE));
        let coefficients = Cholesky::new(&gram).solve_columns(&means);
        let own_means =
            (0..n).map(|k| dot(coefficients.row_slice(k), means.row_slice(k))).collect();

        let Spread { squares: mut variances, worst_errors } =
            Spread::of(&coefficients, &Vec::from_iter(0..n), features, labels);
        let independent = copies.independent(counts);
        for ((estimator, class), squares) in variances.indexed_iter_mut() {
            let pseudo_errors = if estimator == class {
                PSEUDO_ERRORS * worst_errors[class].powi(2)
            } else {
                PSEUDO_ERRORS / (n - 1) as f64
            };
            *squares = *squares / counts[class] as f64 + pseudo_errors / independent[class];
        }
        Self { coefficients, variances, own_means, counts: independent }
    }

    /// The interval for a target with these mean features.
    pub(crate) fn interval(
        &self,
        means: &Means,
        estimate: &Prior,
        level: f64,
        covers: Covers,
    ) -> Result<Interval> {
        let mut from_batch = 0.0;
        let mut from_holdout = 0.0;
        let interval = per_class(estimate, level, covers, |class, z2| {
            if !self.is_identified(class) {
                return (0.0, 1.0);
            }
            let noise = self.noise(class, means.effective_rows, estimate);
            let holdout = noise.holdout;
            let (t, batch) = self.read(class, means, &noise);
            let powers = [1.0, estimate[class], estimate[class].powi(2)];
            from_batch += dot(&batch, &powers);
            if covers == Covers::SamplingNoise {
                return accepted(estimate[class], z2, batch);
            }

            from_holdout += dot(&holdout, &powers);
            let variance = [0, 1, 2].map(|degree| batch[degree] + holdout[degree]);
            accepted(t.clamp(0.0, 1.0), z2, variance)
        })?;
        let limit = if from_batch == 0.0 {
            Limit::Classifier
        } else if from_holdout > from_batch {
            Limit::Holdout
        } else {
            Limit::Batch
        };
        Ok(interval.limited(limit))
    }

    /// The range of one class's share in the first batch less that in the second.
    ///
    /// The holdout's noise enters only as far as the mixes differ: for differences `d`, it is
    /// `Σ_j d_j² v_j / n_j`. For the class itself, `d` is the value that is tested, as in Fieller's interval.
    fn fieller(
        &self,
        class: usize,
        batches: [(&Prior, &Means); 2],
        correlation: f64,
        z2: f64,
    ) -> (f64, f64) {
        if !self.is_identified(class) {
            return (-1.0, 1.0);
        }
        let [(first, first_variance), (second, second_variance)] =
            batches.map(|(estimate, means)| {
                let (t, batch) =
                    self.read(class, means, &self.noise(class, means.effective_rows, estimate));
                (t, dot(&batch, &[1.0, estimate[class], estimate[class].powi(2)]))
            });
        let noise = |j: usize| self.variances[[class, j]] / self.counts[j];
        let covariance = correlation * (first_variance * second_variance).sqrt();
        let mut constant = (first_variance + second_variance - 2.0 * covariance).max(0.0);
        let mut quadratic = noise(class);
        for j in (0..self.counts.len()).filter(|&j| j != class) {
            match self.counts.len() {
                2 => quadratic += noise(j),
                _ => constant += (batches[0].0[j] - batches[1].0[j]).powi(2) * noise(j),
            }
        }
        // The roots of `(t − d)² = z² (constant + quadratic d²)`.
        let t = first - second;
        let a = 1.0 - z2 * quadratic;
        if a <= 0.0 {
            return (-1.0, 1.0);
        }
        let reach = (z2 * (quadratic * t * t + a * constant)).sqrt();
        ((t - reach) / a, (t + reach) / a)
    }

    /// Each class's estimate from these mean features, or `None` for a class that has none.
    pub fn of_means(&self, means: &[f64]) -> impl Iterator<Item = Option<f64>> {
        let read = |(class, row)| self.is_identified(class).then(|| dot(row, means));
        self.coefficients.row_slices().enumerate().map(read)
    }

    /// Each estimator's variance at this mix: in one row of a batch, and from the holdout.
    pub fn variances_at(&self, mix: &[f64]) -> impl Iterator<Item = Option<[f64; 2]>> {
        self.variances.row_slices().enumerate().map(move |(class, variances)| {
            let holdout =
                (0..mix.len()).map(|j| mix[j] * mix[j] * variances[j] / self.counts[j]).sum();
            self.is_identified(class)
                .then(|| [mix[class] * (1.0 - mix[class]) + dot(variances, mix), holdout])
        })
    }

    fn is_identified(&self, class: usize) -> bool {
        (self.own_means[class] - 1.0).abs() < UNIDENTIFIED
    }

    /// A batch's estimate, and its variance from the batch.
    fn read(
        &self,
        class: usize,
        means: &Means,
        &Noise { v, v_rest, .. }: &Noise,
    ) -> (f64, Quadratic) {
        let estimator = self.coefficients.row_slice(class);
        let t = dot(estimator, &means.by_mass);
        let rows =
            means.effective_rows / design_effect(t, dot(estimator, &means.by_squares), v, v_rest);
        (t, [v_rest, 1.0 + v - v_rest, -1.0].map(|term| term / rows))
    }

    fn noise(&self, class: usize, rows: f64, estimate: &Prior) -> Noise {
        let n_classes = self.counts.len();
        let variances = self.variances.row_slice(class);
        let others = || (0..n_classes).filter(|&j| j != class);
        // One more row, spread over the classes, defines the others' mix even if they are absent.
        let share = |j: usize| estimate[j] + 1.0 / (rows * n_classes as f64);
        let rest: f64 = others().map(share).sum();

        let v = variances[class];
        let v_rest: f64 = others().map(|j| share(j) / rest * variances[j]).sum();
        let u: f64 =
            others().map(|j| (share(j) / rest).powi(2) * variances[j] / self.counts[j]).sum();
        Noise { v, v_rest, holdout: [u, -2.0 * u, u + v / self.counts[class]] }
    }

    pub(crate) fn state(&self) -> State {
        State::default()
            .with_matrix("coefficients", &self.coefficients)
            .with_matrix("variances", &self.variances)
            .with_numbers("own_means", &self.own_means)
            .with_numbers("counts", &self.counts)
    }

    pub(crate) fn restore(state: &State, n: usize) -> Result<Self> {
        Ok(Self {
            coefficients: state.matrix("coefficients", (n, n))?,
            variances: state.matrix("variances", (n, n))?,
            own_means: state.vector("own_means", n)?,
            counts: state.vector("counts", n)?,
        })
    }
}

/// Wilson's interval around each estimated share.
pub(crate) fn binomial(means: &Means, estimate: &Prior, level: f64) -> Result<Interval> {
    per_class(estimate, level, Covers::SamplingNoise, |class, z2| {
        let effect = design_effect(means.by_mass[class], means.by_squares[class], 0.0, 0.0);
        let rows = means.effective_rows / effect;
        wilson(estimate[class], z2, rows)
    })
    .map(|interval| interval.limited(Limit::Batch))
}

/// How many times noisier a weighted mean is than Kish's size says, and at least 1.
///
/// Its variance is `Σ w² (g − t)² / (Σ w)²`, so the rows count by `w²`, and the class's share of
/// them is not `t` but `t_by_squares`. Each row of the class adds `(1 − t)² + v`, and each other
/// row `t² + v̄`.
fn design_effect(t: f64, t_by_squares: f64, v: f64, v_rest: f64) -> f64 {
    let share = t.clamp(0.0, 1.0);
    let own = (1.0 - share).powi(2) + v;
    let other = share.powi(2) + v_rest;
    let unweighted = (share * own + (1.0 - share) * other).max(LEAST_VARIANCE);
    (1.0 + (t_by_squares - t) * (own - other) / unweighted).max(1.0)
}
