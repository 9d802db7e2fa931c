//! Solving `M x = m`, which ACC, PACC and BBSE all do.

use ls_core::ndarray::Array2;
use ls_kernels::RowOrder;
use ls_store::State;
use nalgebra::{DMatrix, DVector, Dyn, LU};

use super::smoothing::{second_differences, stored_smoothing};
use crate::confusion::confusion;
use crate::error::{Error, Result};
use crate::holdout::Holdout;
use crate::prediction::Prediction;
use crate::separability::Separability;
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

impl Solver {
    fn name(self) -> &'static str {
        match self {
            Self::Constrained => "constrained",
            Self::ExactClip => "exact-clip",
            Self::ExactProject => "exact-project",
        }
    }
}

pub(super) struct Inversion {
    pub(super) prediction: Prediction,
    solver: Solver,
    class_means: Array2<f64>,
    smoothing: f64,
    factored: Factored,
}

enum Factored {
    Constrained(LeastSquares),
    Exact(LU<f64, Dyn, Dyn>),
}

impl Inversion {
    pub(super) fn fit(holdout: &Holdout, prediction: Prediction, solver: Solver) -> Result<Self> {
        if solver != Solver::Constrained {
            let classes = Separability::new(holdout, prediction).singular_classes();
            if !classes.is_empty() {
                return Err(Error::Singular { classes });
            }
        }
        Self::new(holdout, prediction, solver, confusion(holdout, prediction))
    }

    fn new(
        holdout: &Holdout,
        prediction: Prediction,
        solver: Solver,
        class_means: Array2<f64>,
    ) -> Result<Self> {
        let factored = if solver == Solver::Constrained {
            Factored::Constrained(LeastSquares::new(&class_means, holdout.label_prior())?)
        } else {
            let n = holdout.n_classes();
            let lu = DMatrix::from_column_slice(n, n, class_means.flat()).lu();
            if !lu.is_invertible() {
                return Err(Error::Singular { classes: holdout.classes().to_vec() });
            }
            Factored::Exact(lu)
        };
        Ok(Self { prediction, solver, class_means, smoothing: 0.0, factored })
    }

    /// Each second difference of the shares becomes one more mean to match, whose target is 0.
    pub(super) fn smoothed(self, holdout: &Holdout, smoothing: f64) -> Result<Self> {
        if smoothing == 0.0 {
            return Ok(self);
        }
        let n = holdout.n_classes();
        let bends = second_differences(n) * smoothing.sqrt();
        let mean = |(class, j): (usize, usize)| {
            if j < n { self.class_means[[class, j]] } else { bends[[j - n, class]] }
        };
        let problem =
            LeastSquares::new(&Array2::from_shape_fn((n, 2 * n - 2), mean), holdout.label_prior())?;
        Ok(Self { smoothing, factored: Factored::Constrained(problem), ..self })
    }

    /// The class shares, none negative, that explain the mean prediction `m`. Only the constrained
    /// solver heeds the domain.
    pub(super) fn solve(&self, m: &[f64], domain: Domain) -> Result<Solution> {
        let lu = match &self.factored {
            Factored::Constrained(problem) if self.smoothing > 0.0 => {
                return problem.solve(&[m, &vec![0.0; m.len() - 2]].concat(), domain);
            }
            Factored::Constrained(problem) => return problem.solve(m, domain),
            Factored::Exact(lu) => lu,
        };
        let mut x = DVector::from_column_slice(m);
        let is_optimal = lu.solve_mut(&mut x);
        let threshold = if self.solver == Solver::ExactProject {
            projection_threshold(x.as_slice())
        } else {
            0.0
        };
        Ok(Solution::new(x.iter().map(|x| (x - threshold).max(0.0)).collect(), is_optimal))
    }

    pub(super) fn state(&self, kind: &str) -> State {
        State::of_kind(kind)
            .with_flag("is_hard", self.prediction == Prediction::Hard)
            .with_text("solver", self.solver.name())
            .with_number("smoothing", self.smoothing)
            .with_matrix("class_means", &self.class_means)
    }

    pub(super) fn restore(state: &State, holdout: &Holdout) -> Result<Self> {
        let prediction = Prediction::from_is_hard(state.flag("is_hard")?);
        let n = holdout.n_classes();
        Self::new(
            holdout,
            prediction,
            state.text("solver")?.parse()?,
            state.matrix("class_means", (n, n))?,
        )?
        .smoothed(holdout, stored_smoothing(state)?)
    }
}

/// The `t` for which `max(x − t, 0)` sums to 1. That point is the nearest to `x` on the simplex.
fn projection_threshold(x: &[f64]) -> f64 {
    let mut sorted = x.to_vec();
    sorted.sort_by(|a, b| b.total_cmp(a));
    let mut sum = 0.0;
    let mut threshold = f64::NEG_INFINITY;
    for (index, x) in sorted.into_iter().enumerate() {
        sum += x;
        threshold = threshold.max((sum - 1.0) / (index + 1) as f64);
    }
    threshold
}
