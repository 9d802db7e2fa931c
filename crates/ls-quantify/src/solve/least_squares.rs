//! `min ‖M x − m‖` under constraints, for one `M` and many `m`.

use ls_kernels::{Cholesky, dot};

use super::{Domain, Quadratic, Solution};

/// With a smaller pivot than this, `MᵀM` is singular to working precision.
const SINGULAR_PIVOT: f64 = 1e-12;

/// A singular problem has many solutions. A ridge of this size picks the one nearest the start,
/// and is large enough that rounding does not.
const TIE_BREAK: f64 = 1e-10;

/// `MᵀM`, for a matrix that is given column by column.
pub(crate) fn gram(columns: &[f64], n_columns: usize) -> Vec<f64> {
    let height = columns.len() / n_columns;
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

#[derive(Debug)]
pub(crate) struct LeastSquares {
    columns: Vec<f64>,
    gram: Vec<f64>,
    start: Vec<f64>,
    tie_break: f64,
}

impl LeastSquares {
    /// `start` is a prior. Where the data leave a choice, the solution stays near it.
    pub(crate) fn new(columns: &[f64], start: &[f64]) -> Self {
        let n = start.len();
        let mut gram = gram(columns, n);
        let is_singular = Cholesky::new(&gram, n).smallest_pivot() < SINGULAR_PIVOT;
        let tie_break = if is_singular { TIE_BREAK } else { 0.0 };
        gram.iter_mut().step_by(n + 1).for_each(|diagonal| *diagonal += tie_break);
        Self { columns: columns.to_vec(), gram, start: start.to_vec(), tie_break }
    }

    pub(crate) fn solve(&self, m: &[f64], domain: Domain) -> Solution {
        let columns = self.columns.chunks_exact(m.len()).zip(&self.start);
        let g: Vec<f64> =
            columns.map(|(column, start)| dot(column, m) + self.tie_break * start).collect();
        let mut point = self.start.clone();
        let is_optimal = Quadratic::default().minimize(&self.gram, &g, domain, &mut point);
        Solution { point, is_optimal }
    }
}
