//! Solving `M x = m`, which ACC, PACC and BBSE all do.

use nalgebra::{DMatrix, DVector, Dyn, LU};

use crate::confusion::Prediction;
use crate::error::{Error, Result};
use crate::holdout::Holdout;
use crate::solve::{Domain, LeastSquares, Solution};

/// How [`Acc`](crate::Acc), [`Pacc`](crate::Pacc) and [`Bbse`](crate::Bbse) invert the confusion
/// matrix. All agree when the exact solution has no negative share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Solver {
    /// Least squares among valid answers. It always has one.
    #[default]
    Constrained,
    /// The exact inverse, with negative shares set to 0. A singular matrix is an error.
    ExactClip,
    /// The exact inverse, projected onto the simplex. A singular matrix is an error.
    ExactProject,
}

impl std::str::FromStr for Solver {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "constrained" => Ok(Self::Constrained),
            "exact-clip" => Ok(Self::ExactClip),
            "exact-project" => Ok(Self::ExactProject),
            _ => Err(Error::Spec {
                spec: name.to_owned(),
                problem: "the solvers are constrained, exact-clip and exact-project".to_owned(),
            }),
        }
    }
}

#[derive(Debug)]
pub(super) enum Inversion {
    Constrained(LeastSquares, Domain),
    Exact { lu: LU<f64, Dyn, Dyn>, project: bool },
}

impl Inversion {
    pub(super) fn new(
        holdout: &Holdout,
        prediction: Prediction,
        solver: Solver,
        domain: Domain,
    ) -> Result<Self> {
        let confusion = holdout.confusion(prediction);
        let n = holdout.n_classes();
        if solver == Solver::Constrained {
            let problem = LeastSquares::new(&confusion.class_means, holdout.label_prior());
            return Ok(Self::Constrained(problem, domain));
        }
        let lu = DMatrix::from_column_slice(n, n, &confusion.class_means).lu();
        if !confusion.singular.is_empty() || !lu.is_invertible() {
            return Err(Error::Singular { classes: confusion.singular.clone() });
        }
        Ok(Self::Exact { lu, project: solver == Solver::ExactProject })
    }

    /// The class shares, none negative, that explain the mean prediction `m`.
    pub(super) fn solve(&self, m: &[f64]) -> Solution {
        match self {
            Self::Constrained(problem, domain) => problem.solve(m, *domain),
            Self::Exact { lu, project } => {
                let mut x = DVector::from_column_slice(m);
                let is_optimal = lu.solve_mut(&mut x);
                let threshold = if *project { projection_threshold(x.as_slice()) } else { 0.0 };
                Solution { point: x.iter().map(|x| (x - threshold).max(0.0)).collect(), is_optimal }
            }
        }
    }
}

/// The `t` for which `max(x − t, 0)` sums to 1. That point is the nearest to `x` on the simplex.
fn projection_threshold(x: &[f64]) -> f64 {
    let mut sorted = x.to_vec();
    sorted.sort_by(|a, b| b.total_cmp(a));
    let mut sum = 0.0;
    let candidates = sorted.iter().zip(1..).map(|(x, count)| {
        sum += x;
        (sum - 1.0) / f64::from(count)
    });
    candidates.fold(f64::NEG_INFINITY, f64::max)
}
