//! `min ‖M x − m‖` under constraints, for one `M` and many `m`.

use ls_kernels::{Cholesky, dot};

use super::{Domain, Quadratic, Solution};

/// With a smaller pivot than this, `MᵀM` is singular to working precision.
const SINGULAR_PIVOT: f64 = 1e-12;

/// A singular problem has many solutions. A ridge picks the one that splits the mass in doubt as
/// the start does. It is large enough that rounding does not decide, and too small to move the fit.
const TIE_BREAK: std::ops::Range<f64> = 1e-10..1e-8;

/// `MᵀM`, for a matrix that is given column by column.
pub(crate) fn gram(columns: &[f64], n_columns: usize) -> Vec<f64> {
    let height = columns.len() / n_columns.max(1);
    let column = |j: usize| &columns[j * height..][..height];
    let mut gram = vec![0.0; n_columns * n_columns];
    for i in 0..n_columns {
        for j in i..n_columns {
            gram[i * n_columns + j] = dot(column(i), column(j));
            gram[j * n_columns + i] = gram[i * n_columns + j];
        }
    }
    gram
}

/// `min ½ xᵀ G x − gᵀx` for one positive semi-definite `G` and many `g`.
#[derive(Debug)]
pub(crate) struct NormalEquations {
    gram: Vec<f64>,
    start: Vec<f64>,
    /// The tie-break's part of `g`.
    pull: Vec<f64>,
}

impl NormalEquations {
    /// `start` is a prior with no share of 0.
    pub(crate) fn new(mut gram: Vec<f64>, start: &[f64]) -> Self {
        let n = start.len();
        let largest = start.iter().copied().fold(0.0, f64::max);
        let mut pull = vec![0.0; n];
        if Cholesky::new(&gram, n).smallest_pivot() < SINGULAR_PIVOT {
            for (class, share) in start.iter().enumerate() {
                let ridge = (TIE_BREAK.start * largest / share).min(TIE_BREAK.end);
                gram[class * (n + 1)] += ridge;
                pull[class] = ridge * share;
            }
        }
        Self { gram, start: start.to_vec(), pull }
    }

    pub(crate) fn solve(&self, g: impl Iterator<Item = f64>, domain: Domain) -> Solution {
        let g: Vec<f64> = g.zip(&self.pull).map(|(g, pull)| g + pull).collect();
        let mut point = self.start.clone();
        let is_optimal = Quadratic::default().minimize(&self.gram, &g, domain, &mut point);
        Solution { point, is_optimal }
    }
}

#[derive(Debug)]
pub(crate) struct LeastSquares {
    columns: Vec<f64>,
    equations: NormalEquations,
}

impl LeastSquares {
    pub(crate) fn new(columns: &[f64], start: &[f64]) -> Self {
        Self {
            columns: columns.to_vec(),
            equations: NormalEquations::new(gram(columns, start.len()), start),
        }
    }

    pub(crate) fn solve(&self, m: &[f64], domain: Domain) -> Solution {
        self.equations
            .solve(self.columns.chunks_exact(m.len()).map(|column| dot(column, m)), domain)
    }
}
