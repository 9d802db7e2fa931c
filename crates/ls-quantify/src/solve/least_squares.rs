//! `min ‖M x − m‖` under constraints, for one `M` and many `m`.

use ls_core::Prior;
use ls_core::ndarray::{Array2, ArrayRef2};
use ls_kernels::{RowOrder, dot, gram};
use ls_solve::{Domain, NormalEquations};

use super::solution::Solution;
use crate::error::{Result, check_usable};

/// The shares `x` that minimise `‖Σ_k x(k) class_means[k] − mean‖`, by an active-set method.
///
/// ```
/// use ls_quantify::solve::{Domain, LeastSquares};
/// use ls_quantify::{Prior, ndarray::array};
///
/// let problem = LeastSquares::new(&array![[0.75, 0.25], [0.25, 0.75]], &Prior::uniform(2)?)?;
/// let solution = problem.solve(&[0.375, 0.625], Domain::Simplex)?;
/// assert!((solution.point()[1] - 0.75).abs() < 1e-12);
/// # Ok::<(), ls_quantify::Error>(())
/// ```
#[derive(Debug)]
pub struct LeastSquares {
    class_means: Array2<f64>,
    equations: NormalEquations,
}

impl LeastSquares {
    /// Prepares for any number of targets. `class_means` has a row for each class. Where several
    /// mixes fit equally well, the mass in doubt is split as in `start`.
    ///
    /// # Errors
    ///
    /// [`Error::Unusable`](crate::Error::Unusable) if a mean is not finite, or if `start` is for
    /// other classes or has a share of 0.
    pub fn new(class_means: &ArrayRef2<f64>, start: &Prior) -> Result<Self> {
        let fits = class_means.nrows() == start.len() && class_means.ncols() > 0;
        check_usable("the class means", fits, "a row for each class")?;
        check_usable("the solver's start", !start.contains(&0.0), "a prior with no share of 0")?;
        let class_means = class_means.as_standard_layout().into_owned();
        let gram = gram(&class_means);
        check_usable("the class means", gram.diag().sum().is_finite(), "finite")?;
        Ok(Self { equations: NormalEquations::new(gram, start), class_means })
    }

    /// The nearest mix to one target's mean features.
    ///
    /// # Errors
    ///
    /// [`Error::Unusable`](crate::Error::Unusable) unless `mean` has a finite number for each feature.
    pub fn solve(&self, mean: &[f64], domain: Domain) -> Result<Solution> {
        let fits = mean.len() == self.class_means.ncols() && mean.iter().all(|m| m.is_finite());
        check_usable("the target's mean", fits, "a finite number for each feature")?;
        let correlations = self.class_means.row_slices().map(|row| dot(row, mean));
        Ok(self.equations.solve(correlations, domain).into())
    }
}
