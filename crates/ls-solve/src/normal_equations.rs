//! Least squares from its normal equations.

use ls_kernels::Cholesky;
use ndarray::Array2;

use crate::optimum::Optimum;
use crate::quadratic::{Domain, Quadratic};

/// With a smaller pivot than this, `MᵀM` is singular to working precision.
const SINGULAR_PIVOT: f64 = 1e-12;

/// A singular problem has many solutions. A ridge picks the one that splits the mass in doubt as
/// the start does. It is large enough that rounding does not decide, and too small to move the fit.
const TIE_BREAK: std::ops::Range<f64> = 1e-10..1e-8;

/// `min ½ xᵀ G x − gᵀx` for one positive semi-definite `G` and many `g`.
#[derive(Debug)]
pub struct NormalEquations {
    gram: Array2<f64>,
    start: Vec<f64>,
    /// The tie-break's part of `g`.
    pull: Vec<f64>,
}

impl NormalEquations {
    /// `start` has a share above 0 for each row of the square matrix `gram`. Where several points are equally good,
    /// the mass in doubt is split as it is there.
    pub fn new(mut gram: Array2<f64>, start: &[f64]) -> Self {
        let largest = start.iter().copied().fold(0.0, f64::max);
        let mut pull = vec![0.0; start.len()];
        if Cholesky::new(&gram).smallest_pivot() < SINGULAR_PIVOT {
            for (class, share) in start.iter().enumerate() {
                let ridge = (TIE_BREAK.start * largest / share).min(TIE_BREAK.end);
                gram[[class, class]] += ridge;
                pull[class] = ridge * share;
            }
        }
        Self { gram, start: start.to_vec(), pull }
    }

    /// The minimum for one `g`, which has a number for each share.
    pub fn solve(&self, g: impl Iterator<Item = f64>, domain: Domain) -> Optimum {
        let g: Vec<f64> = g.zip(&self.pull).map(|(g, pull)| g + pull).collect();
        let mut point = self.start.clone();
        let is_optimal = Quadratic::default().minimize(&self.gram, &g, domain, &mut point);
        Optimum { point, is_optimal }
    }
}
