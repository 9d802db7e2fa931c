//! Kernel densities in Hellinger distance (Moreo, González and del Coz 2025).
//!
//! The integral is a sum over points that are drawn from the classes' densities. A point's *cell* holds a
//! density's value there over that of the draws, so each class's cells sum to about 1, as a histogram's do.

use std::sync::Arc;

use ls_core::Posteriors;
use ls_core::ndarray::Array2;
use ls_kernels::{Panel, RowOrder, add_scaled, dot, exp, map_if_large, matrix, mix, rng};
use ls_store::State;
use rand::RngExt;
use rand::distr::Open01;
use statrs::distribution::{ContinuousCDF, Normal};

use super::divergence::least_hellinger;
use super::kdey::check_bandwidth;
use crate::error::{Error, Result};
use crate::estimate::Estimate;
use crate::family::{FitId, FittedMoments, Matching, Prediction, RowFeatures};
use crate::holdout::Holdout;
use crate::quantifier::{Method, Quantifier, built_in_method};
use crate::requirements::Requirements;
use crate::row_features::Deferred;

/// The pairs of points in all, and the fewest for one class.
const PAIRS: usize = 1024;
const FEWEST_PAIRS: usize = 4;

/// KDEy-HD: the mix of the classes' kernel densities with the least Hellinger distance to the target's.
///
/// The distance is taken at about 2,000 points. They are random, and the same for the same holdout.
#[derive(Clone, Debug)]
pub struct KdeyHd {
    bandwidth: f64,
}

impl Default for KdeyHd {
    fn default() -> Self {
        Self { bandwidth: 0.1 }
    }
}

impl KdeyHd {
    /// A Gaussian kernel on the probabilities, with a bandwidth of 0.1.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the kernel's standard deviation.
    #[must_use]
    pub fn bandwidth(self, bandwidth: f64) -> Self {
        Self { bandwidth }
    }

    /// Draws the points, and measures each class's density at them.
    ///
    /// # Errors
    ///
    /// [`Error::Setting`] for a bandwidth below 10⁻⁵.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedMoments> {
        self.check_settings()?;
        let gamma = 0.5 / (self.bandwidth * self.bandwidth);
        let (mut points, draws) = draw(holdout, self.bandwidth, gamma);
        let unscaled = Points::new(&points, gamma);
        let rows = holdout.posteriors().view();
        let mut shares = Array2::zeros((points.nrows(), holdout.n_classes()));
        for (class, members) in holdout.rows_by_class().iter().enumerate() {
            let mass = 1.0 / members.len() as f64;
            let mut sums = vec![0.0; points.nrows()];
            unscaled.add(
                &Vec::from_iter(members.iter().map(|&row| (rows.row_slice(row), mass))),
                &mut sums,
            );
            shares.column_mut(class).assign(&ls_core::ndarray::aview1(&sums));
        }
        for ((point, shares), draws) in
            points.row_slices_mut().zip(shares.row_slices_mut()).zip(draws)
        {
            let scale = 1.0 / (draws * shares.iter().sum::<f64>());
            point[holdout.n_classes()] += scale.ln();
            for share in shares {
                *share *= scale;
            }
        }
        for mut class in shares.columns_mut() {
            class /= class.sum();
        }
        let fit = FitId::new(holdout, "kdey-hd", &[self.bandwidth.to_bits()]);
        FittedMoments::new(
            fit,
            holdout,
            Cells { points: Arc::new(Points::new(&points, gamma)), shares },
        )
    }
}

impl Method for KdeyHd {
    built_in_method!();

    fn requirements(&self) -> Requirements {
        Requirements::moments(Prediction::Soft)
    }

    fn check_settings(&self) -> Result<()> {
        check_bandwidth(self.bandwidth)
    }
}

/// The points as [`Points`] holds them, and for each the number that were drawn from its class.
fn draw(holdout: &Holdout, bandwidth: f64, gamma: f64) -> (Array2<f64>, Vec<f64>) {
    let n = holdout.n_classes();
    let pairs = PAIRS.div_ceil(n).max(FEWEST_PAIRS);
    let all = holdout.posteriors().view();
    let mut values = Vec::new();
    let mut draws = Vec::new();
    for rows in holdout.spread_rows(pairs) {
        let repeats = pairs.div_ceil(rows.len());
        for centre in rows.iter().map(|&row| all.row_slice(row)) {
            // The noise goes by the row's sorted values, so the order of the classes does not matter.
            let mut order = Vec::from_iter(0..n);
            order.sort_by(|&a, &b| centre[a].total_cmp(&centre[b]));
            let mut rng =
                rng(mix(0, order.iter().map(|&k| u64::from((centre[k] as f32).to_bits()))), 0);
            for _ in 0..repeats {
                let mut noise = vec![0.0; n];
                for &class in &order {
                    noise[class] = bandwidth * Normal::standard().inverse_cdf(rng.sample(Open01));
                }
                // Every row sums to 1, so noise in the sum would scale all densities alike.
                let mean = noise.iter().sum::<f64>() / n as f64;
                let noise = Vec::from_iter(noise.iter().map(|z| z - mean));
                for sign in [1.0, -1.0] {
                    let mut point = centre.to_vec();
                    add_scaled(&mut point, sign, &noise);
                    // The kernel of its own centre is then 1, however many classes there are.
                    let offset = gamma * (dot(&noise, &noise) - dot(&point, &point));
                    values.extend(point.into_iter().chain([offset, 1.0]));
                    draws.push((2 * repeats * rows.len()) as f64);
                }
            }
        }
    }
    (matrix(values, n + 2), draws)
}

/// Each point `x`, then an offset, then 1. A row `t` adds `exp(2 γ xᵀt + offset − γ ‖t‖²)` to its cell.
#[derive(Debug)]
struct Points {
    panels: Vec<Panel>,
    gamma: f64,
}

impl Points {
    fn new(points: &Array2<f64>, gamma: f64) -> Self {
        Self { panels: Panel::split(points).collect(), gamma }
    }
}

impl Deferred for Points {
    fn width(&self) -> usize {
        self.panels.iter().map(Panel::n_rows).sum()
    }

    fn add(&self, rows: &[(&[f64], f64)], sums: &mut [f64]) {
        const ROWS: usize = 12;
        let width = self.panels[0].n_columns();
        let coefficients = |&(t, _): &(&[f64], f64)| {
            Vec::from_iter(
                t.iter().map(|t| 2.0 * self.gamma * t).chain([1.0, -self.gamma * dot(t, t)]),
            )
        };
        let coefficients: Vec<f64> = rows.iter().flat_map(coefficients).collect();
        let parts = map_if_large(10 * rows.len() * sums.len(), self.panels.len(), |panel| {
            let mut sums = vec![0.0; self.panels[panel].n_rows()];
            let mut exponents = Panel::default();
            for (rows, coefficients) in rows.chunks(ROWS).zip(coefficients.chunks(ROWS * width)) {
                self.panels[panel].combine(coefficients, &mut exponents);
                for (column, &(_, mass)) in exponents.columns_mut().zip(rows) {
                    exp(column);
                    add_scaled(&mut sums, mass, column);
                }
            }
            sums
        });
        ls_kernels::add(sums, &parts.concat());
    }
}

struct Cells {
    points: Arc<Points>,
    /// For each cell, each class's share of it.
    shares: Array2<f64>,
}

impl Matching for Cells {
    fn features(&self, rows: &Posteriors) -> Option<RowFeatures> {
        Some(RowFeatures::deferred(rows.view().to_owned(), Arc::clone(&self.points) as _))
    }

    fn solve(&self, holdout: &Holdout, mean: &[f64]) -> Result<Estimate> {
        let total: f64 = mean.iter().sum();
        if !total.is_normal() {
            return Err(Error::Unexplained);
        }
        let target = Vec::from_iter(mean.iter().map(|cell| cell / total));
        least_hellinger(&self.shares, &target, 0..mean.len(), holdout.label_prior())?
            .into_estimate(holdout.label_prior())
    }

    fn state(&self) -> Option<State> {
        let mut points = Vec::new();
        for panel in &self.points.panels {
            panel.append_rows_to(&mut points);
        }
        Some(
            State::of_kind("kdey-hd")
                .with_number("gamma", self.points.gamma)
                .with_numbers("points", &points)
                .with_matrix("shares", &self.shares),
        )
    }
}

pub(crate) fn restore(state: &State, holdout: &Holdout) -> Result<Box<dyn Quantifier>> {
    let n = holdout.n_classes();
    let n_points = state.numbers("shares")?.len() / n;
    State::check("shares", n_points > 0)?;
    let points = Points::new(&state.matrix("points", (n_points, n + 2))?, state.number("gamma")?);
    let cells = Cells { points: Arc::new(points), shares: state.matrix("shares", (n_points, n))? };
    Ok(Box::new(FittedMoments::restore(state, holdout, cells)?))
}
