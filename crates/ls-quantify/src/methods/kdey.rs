//! Kernel density estimation on the posteriors (Moreo, González and del Coz 2025).

use ls_core::Posteriors;

use super::impl_method;
use crate::density::{Densities, Space, Support, map_blocks};
use crate::error::{Result, check_setting};
use crate::family::{FittedMixture, Likelihoods};
use crate::holdout::Holdout;

/// KDEy-ML: maximum likelihood, where a class's likelihood is a kernel density of its holdout
/// posteriors.
///
/// The posteriors need not be calibrated. Each target row is compared with every holdout row.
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
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedMixture> {
        check_setting("bandwidth", self.bandwidth, self.bandwidth >= 1e-5, "at least 0.00001")?;
        let support = Support::new(holdout, usize::MAX);
        let densities = support.densities(self.space, |_| 0.5 / (self.bandwidth * self.bandwidth));
        Ok(FittedMixture::new(
            holdout.fit_id("kdey", &[self.space as u64, self.bandwidth.to_bits()]),
            holdout,
            Kernel { densities, positions: support.positions },
            None,
        ))
    }
}

impl_method!(Kdey);

#[derive(Debug)]
struct Kernel {
    densities: Densities,
    positions: Vec<Option<usize>>,
}

impl Kernel {
    fn leaving_out(&self, rows: &Posteriors, left_out: &[Option<usize>]) -> Vec<f64> {
        map_blocks(rows, left_out, |block| {
            let [panel] = self.densities.likelihoods(block);
            let mut values = Vec::with_capacity(block.rows.len());
            panel.append_rows_to(&mut values);
            values
        })
    }
}

impl Likelihoods for Kernel {
    fn per_row(&self, rows: &Posteriors) -> Vec<f64> {
        self.leaving_out(rows, &[])
    }

    fn out_of_sample(&self, holdout: &Holdout) -> (Holdout, Vec<f64>) {
        (holdout.clone(), self.leaving_out(holdout.posteriors(), &self.positions))
    }
}
