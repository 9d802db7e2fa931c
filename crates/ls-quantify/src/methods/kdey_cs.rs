//! Kernel densities in Cauchy–Schwarz divergence (Moreo, González and del Coz 2025).

use ls_core::Posteriors;
use ls_core::ndarray::Array2;
use ls_store::State;

use super::kdey::check_bandwidth;
use crate::density::{Densities, Space, Support, map_blocks};
use crate::error::Result;
use crate::estimate::Estimate;
use crate::family::{FitId, FittedMoments, Matching, Prediction, RowFeatures};
use crate::holdout::Holdout;
use crate::quantifier::{Method, Quantifier, built_in_method};
use crate::requirements::Requirements;
use crate::solve::{Domain, NormalEquations, Solution};

/// KDEy-CS: the prior `q` with the greatest `qᵀb / √(qᵀA q)`.
///
/// `A[i][j]` is the integral of the product of the kernel densities of classes `i` and `j`, and `b[i]`
/// that for class `i` and the target.
#[derive(Clone, Debug)]
pub struct KdeyCs {
    bandwidth: f64,
}

impl Default for KdeyCs {
    fn default() -> Self {
        Self { bandwidth: 0.1 }
    }
}

impl KdeyCs {
    /// A Gaussian kernel on the probabilities, with a bandwidth of 0.1.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the kernel's standard deviation.
    #[must_use]
    pub fn bandwidth(self, bandwidth: f64) -> Self {
        Self { bandwidth }
    }

    /// Measures the overlap of each pair of classes.
    ///
    /// # Errors
    ///
    /// [`Error::Setting`](crate::Error::Setting) for a bandwidth below 10⁻⁵.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedMoments> {
        self.check_settings()?;
        // The product of two kernels integrates to a kernel with twice the variance.
        let gamma = 0.25 / (self.bandwidth * self.bandwidth);
        let densities = Support::new(holdout, usize::MAX).0.densities(Space::Plain, |_| gamma);
        let between_classes = holdout.class_means(&overlaps(&densities, holdout.posteriors()))?;
        let fit = FitId::new(holdout, "kdey-cs", &[self.bandwidth.to_bits()]);
        FittedMoments::new(fit, holdout, Overlaps::new(holdout, densities, between_classes))
    }
}

impl Method for KdeyCs {
    built_in_method!();

    fn requirements(&self) -> Requirements {
        Requirements::moments(Prediction::Soft)
    }

    fn check_settings(&self) -> Result<()> {
        check_bandwidth(self.bandwidth)
    }
}

fn overlaps(densities: &Densities, rows: &Posteriors) -> Array2<f64> {
    map_blocks(rows, &[], |block| densities.kernel_means(block))
}

struct Overlaps {
    densities: Densities,
    between_classes: Array2<f64>,
    equations: NormalEquations,
}

impl Overlaps {
    fn new(holdout: &Holdout, densities: Densities, between_classes: Array2<f64>) -> Self {
        let equations = NormalEquations::new(
            0.5 * (&between_classes + &between_classes.t()),
            holdout.label_prior(),
        );
        Self { densities, between_classes, equations }
    }
}

impl Matching for Overlaps {
    fn features(&self, rows: &Posteriors) -> Option<RowFeatures> {
        Some(RowFeatures::values(overlaps(&self.densities, rows)))
    }

    /// The ratio has no scale, and is greatest along the minimum of `½ qᵀA q − qᵀb` over `q ≥ 0`.
    fn solve(&self, holdout: &Holdout, mean: &[f64]) -> Result<Estimate> {
        let largest = mean.iter().copied().fold(0.0, f64::max);
        if largest < f64::MIN_POSITIVE {
            return Err(crate::error::Error::Unexplained);
        }
        let optimum = self.equations.solve(mean.iter().map(|b| b / largest), Domain::NonNegative);
        Solution::from(optimum).into_estimate(holdout.label_prior())
    }

    fn state(&self) -> Option<State> {
        Some(
            State::of_kind("kdey-cs")
                .with_part("densities", self.densities.state())
                .with_matrix("between_classes", &self.between_classes),
        )
    }
}

pub(crate) fn restore(state: &State, holdout: &Holdout) -> Result<Box<dyn Quantifier>> {
    let n = holdout.n_classes();
    let densities =
        Densities::restore(state.part("densities")?, &Support::new(holdout, usize::MAX).0)?;
    let overlaps = Overlaps::new(holdout, densities, state.matrix("between_classes", (n, n))?);
    Ok(Box::new(FittedMoments::restore(state, holdout, overlaps)?))
}
