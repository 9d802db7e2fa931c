//! Kernel density estimation on the posteriors (Moreo, González and del Coz 2025).

use std::ops::Range;

use ls_core::Posteriors;
use ls_core::ndarray::Array2;
use ls_store::State;

use crate::density::{Densities, Space, Support, map_blocks};
use crate::error::{Result, check_setting};
use crate::family::{FitId, FittedMixture, Likelihoods};
use crate::holdout::Holdout;
use crate::quantifier::{Method, Quantifier, built_in_method};
use crate::requirements::Requirements;

/// Distances come from inner products, whose rounding a narrower kernel would amplify.
const SMALLEST_BANDWIDTH: f64 = 1e-5;

/// KDEy-ML: maximum likelihood, where a class's likelihood is a kernel density of its holdout
/// posteriors.
///
/// The posteriors need not be calibrated. Each target row is compared with every holdout row.
///
/// ```
/// use ls_quantify::{Holdout, Kdey, Posteriors, Quantifier};
///
/// // The classes lie eight bandwidths apart, so each row is plainly of one.
/// let holdout = Holdout::new(Posteriors::binary(&[0.2, 0.8])?, &[0, 1])?;
/// let target = Posteriors::binary(&[0.2, 0.8, 0.8, 0.8])?;
/// let estimate = Kdey::gaussian().fit(&holdout)?.estimate(&target)?;
/// assert!((estimate.target_prior()[1] - 0.75).abs() < 1e-6);
/// # Ok::<(), ls_quantify::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Kdey {
    space: Space,
    bandwidth: f64,
}

impl Kdey {
    /// A Gaussian kernel on the probabilities, with a bandwidth of 0.1.
    pub fn gaussian() -> Self {
        Self { space: Space::Plain, bandwidth: 0.1 }
    }

    /// A Gaussian kernel on the centred logarithms of the probabilities, with a bandwidth of 0.3.
    /// Inside the logarithm, 10⁻¹² is added to each probability.
    pub fn aitchison() -> Self {
        Self { space: Space::LogRatio, bandwidth: 0.3 }
    }

    /// Sets the kernel's standard deviation.
    #[must_use]
    pub fn bandwidth(self, bandwidth: f64) -> Self {
        Self { bandwidth, ..self }
    }

    /// Stores the holdout's posteriors, class by class.
    ///
    /// # Errors
    ///
    /// [`Error::Setting`](crate::Error::Setting) for a bandwidth below 10⁻⁵.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedMixture> {
        self.check_settings()?;
        let (support, positions) = Support::new(holdout, usize::MAX);
        let densities = support.densities(self.space, |_| 0.5 / (self.bandwidth * self.bandwidth));
        let fit = FitId::new(holdout, "kdey", &[self.space as u64, self.bandwidth.to_bits()]);
        FittedMixture::new(fit, holdout, Kernel { densities, positions })
    }
}

impl Method for Kdey {
    built_in_method!();

    fn requirements(&self) -> Requirements {
        Requirements::mixture()
    }

    fn check_settings(&self) -> Result<()> {
        check_bandwidth(self.bandwidth)
    }
}

pub(super) fn check_bandwidth(bandwidth: f64) -> Result<()> {
    check_setting("bandwidth", bandwidth, bandwidth >= SMALLEST_BANDWIDTH, "at least 0.00001")
}

struct Kernel {
    densities: Densities,
    /// Where each holdout row is among the densities' points.
    positions: Vec<Range<usize>>,
}

impl Kernel {
    fn leaving_out(&self, rows: &Posteriors, left_out: &[Range<usize>]) -> Array2<f64> {
        map_blocks(rows, left_out, |block| {
            let [likelihoods] = self.densities.likelihoods(block);
            likelihoods.to_array()
        })
    }
}

impl Likelihoods for Kernel {
    fn per_row(&self, rows: &Posteriors) -> Array2<f64> {
        self.leaving_out(rows, &[])
    }

    fn out_of_sample(&self, holdout: &Holdout) -> (Array2<f64>, Vec<usize>) {
        (self.leaving_out(holdout.posteriors(), &self.positions), holdout.labels().to_vec())
    }

    /// The densities' points are the holdout's own rows, which are stored beside it.
    fn state(&self) -> Option<State> {
        Some(State::of_kind("kdey").with_part("densities", self.densities.state()))
    }
}

pub(crate) fn restore(state: &State, holdout: &Holdout) -> Result<Box<dyn Quantifier>> {
    let (support, positions) = Support::new(holdout, usize::MAX);
    let densities = Densities::restore(state.part("densities")?, &support)?;
    Ok(Box::new(FittedMixture::restore(state, holdout, Kernel { densities, positions })?))
}
