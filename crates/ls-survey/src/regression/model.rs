//! The two models, and their coefficients for given totals.

use std::str::FromStr;

use ls_core::ndarray::{Array1, Array2};
use ls_kernels::{Cholesky, add_scaled, dot};

use super::design::{add_outer, add_row, product};
use super::error::Error;
use super::sample::Sample;

/// Where a coefficient is infinite, each of Newton's steps adds about 1 to some log-odds. Rounding would stop that at 35.
const MOST_STEPS: usize = 25;

/// The last step moves no standardised coefficient further than this, and leaves an error of about its square.
const TOLERANCE: f64 = 1e-6;

/// How a class's share `μ` depends on `xᵀθ`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Model {
    /// The share is `xᵀθ`, so a coefficient is a difference in the share.
    #[default]
    Linear,
    /// The share's log-odds are `xᵀθ`.
    Logistic,
}

pub(super) struct Solution {
    pub(super) model: Model,
    /// Of the standardised terms.
    pub(super) coefficients: Array1<f64>,
    /// `μ` for each row.
    pub(super) means: Vec<f64>,
    /// The inverse of `Σ w μ′ x xᵀ`.
    pub(super) inverse: Array2<f64>,
}

impl Model {
    /// `linear` or `logistic`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Linear => "linear",
            Self::Logistic => "logistic",
        }
    }

    fn mean(self, predictor: f64) -> f64 {
        match self {
            Self::Linear => predictor,
            Self::Logistic => 1.0 / (1.0 + (-predictor).exp()),
        }
    }

    /// `μ′`, at this mean.
    pub(super) fn slope(self, mean: f64) -> f64 {
        match self {
            Self::Linear => 1.0,
            Self::Logistic => mean * (1.0 - mean),
        }
    }

    /// The function whose derivative is `μ`.
    fn cumulant(self, predictor: f64) -> f64 {
        match self {
            Self::Linear => 0.5 * predictor * predictor,
            Self::Logistic => predictor.max(0.0) + (-predictor.abs()).exp().ln_1p(),
        }
    }

    /// Solves `Σ w x μ(xᵀθ) = totals` by Newton's method, which maximises `θᵀ totals − Σ w cumulant(xᵀθ)`.
    pub(super) fn solve(self, sample: &Sample, totals: &[f64]) -> Result<Solution, Error> {
        let rows = || {
            sample
                .rows
                .iter()
                .enumerate()
                .map(|(index, row)| (row.mass(), sample.design.row(index)))
        };
        let objective = |at: &[f64]| {
            dot(at, totals)
                - rows().map(|(mass, x)| mass * self.cumulant(product(x, at))).sum::<f64>()
        };
        let n_terms = totals.len();
        let mut coefficients = vec![0.0; n_terms];
        for _ in 0..MOST_STEPS {
            let mut step = totals.to_vec();
            let mut information = Array2::zeros((n_terms, n_terms));
            for (mass, x) in rows() {
                let mean = self.mean(product(x, &coefficients));
                add_row(&mut step, -mass * mean, x);
                add_outer(&mut information, mass * self.slope(mean), x, x);
            }
            let factor = Cholesky::new(&information);
            factor.solve(&mut step);
            if self == Self::Linear || step.iter().all(|change| change.abs() < TOLERANCE) {
                add_scaled(&mut coefficients, 1.0, &step);
                return Ok(Solution {
                    model: self,
                    means: rows().map(|(_, x)| self.mean(product(x, &coefficients))).collect(),
                    coefficients: coefficients.into(),
                    inverse: factor.solve_columns(&Array2::eye(n_terms)),
                });
            }
            // Near the maximum, the gain is lost in the rounding of the sum.
            let before = objective(&coefficients);
            let floor = before - 1e-10 * before.abs();
            let shortened = |halvings: i32| {
                let mut next = coefficients.clone();
                add_scaled(&mut next, 0.5f64.powi(halvings), &step);
                next
            };
            coefficients = (0..30)
                .map(shortened)
                .find(|next| objective(next) >= floor)
                .ok_or(Error::Separation)?;
        }
        Err(Error::Separation)
    }
}

impl FromStr for Model {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let is_named = |model: &Self| model.name().eq_ignore_ascii_case(name);
        [Self::Linear, Self::Logistic]
            .into_iter()
            .find(is_named)
            .ok_or("the model must be linear or logistic")
    }
}
