//! The holdout rows that a fit uses, and how it judges one calibration against another.

use ls_calibrate::log_floor;
use ls_core::ndarray::{ArrayRef2, Axis};
use ls_kernels::{RowOrder, dot, ln};
use ls_quantify::{Holdout, Prior, Result};

/// The pull of a scaling's temperature towards 1, in rows. It matters only on a holdout with no errors.
pub(crate) const RIDGE: f64 = 0.1;

/// Scores that do not vary at all still need some pull.
const LEAST_SPREAD: f64 = 1e-8;

/// Added to a probability before its logarithm is taken.
pub(crate) const FLOOR: f64 = 1e-12;

/// A gain in log loss is evident if it is so many standard errors above 0.
const STANDARD_ERRORS: f64 = 2.0;

/// A holdout's [stratified sample](Holdout::stratified_sample).
#[derive(Debug)]
pub(crate) struct Sample {
    /// The rows' numbers in the whole holdout.
    pub(crate) numbers: Vec<usize>,
    pub(crate) rows: Holdout,
    /// The label frequency of the whole holdout.
    pub(crate) source_prior: Prior,
    /// How many independent rows each class has here.
    pub(crate) counts: Vec<f64>,
    /// Stands in for smaller scores inside a logarithm.
    pub(crate) floor: f64,
}

impl Sample {
    pub(crate) fn of(holdout: &Holdout) -> Result<Self> {
        let numbers = holdout.stratified_sample();
        let rows = holdout.select(&numbers)?;
        Ok(Self {
            numbers,
            source_prior: holdout.label_prior().clone(),
            counts: holdout.independent_rows(rows.counts()),
            floor: log_floor(rows.posteriors().as_slice()),
            rows,
        })
    }

    /// Whether the scores take no more values than there are classes, as predicted labels do. Some mix then
    /// explains any batch, so no batch can show drift.
    pub(crate) fn is_saturated(&self) -> bool {
        let mut different = Vec::new();
        self.rows.posteriors().rows().all(|row| {
            if !different.contains(&row) {
                different.push(row);
            }
            different.len() <= self.counts.len()
        })
    }

    /// The ridge for a scaling of these scores. Those whose logarithms vary little need a large factor,
    /// and are pulled less.
    pub(crate) fn ridge(&self) -> f64 {
        let mut logs = self.rows.posteriors().view().mapv(|score| score.max(self.floor));
        for row in logs.row_slices_mut() {
            ln(row);
        }
        RIDGE * logs.var_axis(Axis(0), 0.0).sum().clamp(LEAST_SPREAD, 1.0)
    }

    /// Row weights under which the classes have the source prior.
    pub(crate) fn source_weights(&self) -> Vec<f64> {
        let weight = |&label: &usize| self.source_prior[label] / self.rows.counts()[label] as f64;
        self.rows.labels().iter().map(weight).collect()
    }

    /// Row weights under which the classes are equally common, since a target may favour any of them.
    ///
    /// The exception is a lone row whose own class has a probability of 0, as cross-validation leaves
    /// the only row of a class. It looks like a row of another class, and must not claim all such rows.
    pub(crate) fn balanced_weights(&self) -> Vec<f64> {
        let counts = self.rows.counts();
        let weight = |(row, &label): (&[f64], &usize)| {
            let is_unknown = counts[label] == 1 && row[label] == 0.0;
            1.0 / if is_unknown { self.rows.n_rows() } else { counts[label] } as f64
        };
        let weights =
            Vec::from_iter(self.rows.posteriors().rows().zip(self.rows.labels()).map(weight));
        let total: f64 = weights.iter().sum();
        weights.into_iter().map(|weight| weight / total).collect()
    }

    /// Whether `new` has evidently less log loss than `old`, once each of so many further parameters is
    /// charged one nat in all, as Akaike's criterion does.
    pub(crate) fn is_evident_gain(
        &self,
        [old, new]: [&ArrayRef2<f64>; 2],
        weights: &[f64],
        parameters: usize,
    ) -> bool {
        let gain = |(row, &label): (usize, &usize)| {
            ((new[[row, label]] + FLOOR) / (old[[row, label]] + FLOOR)).ln()
        };
        let gains = Vec::from_iter(self.rows.labels().iter().enumerate().map(gain));
        let mean = dot(&gains, weights);
        let squares =
            gains.iter().zip(weights).map(|(gain, weight)| (weight * (gain - mean)).powi(2));
        let rows: f64 = self.counts.iter().sum();
        let variance = squares.sum::<f64>() * gains.len() as f64 / rows;
        mean - parameters as f64 / rows > STANDARD_ERRORS * variance.sqrt()
    }
}
