//! The blend of models that gives each row its class likelihoods.
//!
//! Every model gives likelihoods that sum to 1 in each row: posteriors under a uniform prior. All
//! fitting weighs the classes equally, since the target may favour any of them.

use ls_core::Posteriors;
use ls_kernels::Panel;

use crate::calibration::{Calibration, Scaling, log_floor};
use crate::density::{Block, Densities, Space, Support, map_blocks};
use crate::holdout::Holdout;
use crate::solve::{MixtureSum, Shape, maximize};

const SPACES: [Space; 2] = [Space::Root, Space::LogRatio];

/// The bandwidths in each space. Each is half of the one before.
const LEVELS: usize = 5;

/// The widest kernel is `exp(−4 d² / V)`, where `V` is the total variance in its space.
const WIDEST_GAMMA: f64 = 4.0;

/// Posteriors that vary less than this are all the same, but for rounding.
const SMALLEST_VARIANCE: f64 = 1e-16;

const N_MODELS: usize = 1 + SPACES.len() * LEVELS;

/// No class is ever ruled out by more than this factor.
const FLOOR: f64 = 1e-12;

/// The pull of each temperature towards 1, in rows. The blend is nearly calibrated already.
const FIRST_RIDGE: f64 = 1e-3;
const LAST_RIDGE: f64 = 1.0;

#[derive(Debug)]
pub(super) struct Ensemble {
    models: Models,
    shares: Vec<f64>,
    recalibration: Scaling,
    pub(super) is_optimal: bool,
}

impl Ensemble {
    /// Also returns the holdout's likelihoods, with each row left out of the densities.
    pub(super) fn fit(holdout: &Holdout, support_per_class: usize) -> (Self, Vec<f64>) {
        let rows = holdout.posteriors();
        let labels = holdout.labels();
        let weights: Vec<f64> = labels
            .iter()
            .map(|&label| 1.0 / (holdout.counts()[label] * holdout.n_classes()) as f64)
            .collect();
        let support = Support::new(holdout, support_per_class);
        let models = Models {
            bcts: Scaling::fit(
                Calibration::Bcts,
                rows.as_slice(),
                labels,
                &weights,
                log_floor(rows.as_slice()),
                FIRST_RIDGE,
            ),
            densities: SPACES.map(|space| {
                support.densities(space, |variance| WIDEST_GAMMA / variance.max(SMALLEST_VARIANCE))
            }),
            n_classes: holdout.n_classes(),
        };

        // Choosing the shares is itself a mixture problem, over each model's likelihood of the label.
        let of_labels = map_blocks(rows, &support.positions, |block| {
            let mut values = vec![FLOOR; block.rows.len() / rows.n_classes() * N_MODELS];
            models.visit(block, &[1.0; N_MODELS], |model, panel| {
                for (row, values) in values.chunks_exact_mut(N_MODELS).enumerate() {
                    values[model] += panel.column(labels[block.first_row + row])[row];
                }
            });
            values
        });
        let panels: Vec<Panel> = Panel::split(&of_labels, N_MODELS).collect();
        let blend = maximize(
            &mut MixtureSum::weighted(&panels, weights.clone(), Shape::Log),
            &[1.0 / N_MODELS as f64; N_MODELS],
        );

        let blended = models.blend(rows, &support.positions, &blend.point);
        let recalibration =
            Scaling::fit(Calibration::Bcts, &blended, labels, &weights, FLOOR, LAST_RIDGE);
        let is_optimal = blend.is_optimal && models.bcts.is_optimal && recalibration.is_optimal;
        let out_of_sample = recalibration.apply(&blended);
        (Self { models, shares: blend.point, recalibration, is_optimal }, out_of_sample)
    }

    pub(super) fn likelihoods(&self, rows: &Posteriors) -> Vec<f64> {
        self.recalibration.apply(&self.models.blend(rows, &[], &self.shares))
    }
}

#[derive(Debug)]
struct Models {
    bcts: Scaling,
    densities: [Densities; SPACES.len()],
    n_classes: usize,
}

impl Models {
    /// Gives `visit` each model's index and likelihoods. A space with no share is skipped.
    fn visit(&self, block: &Block<'_>, shares: &[f64], mut visit: impl FnMut(usize, &Panel)) {
        visit(
            0,
            &Panel::from_rows(
                self.bcts.apply(block.rows).chunks_exact(self.n_classes),
                self.n_classes,
            ),
        );
        for (densities, first) in self.densities.iter().zip((1..).step_by(LEVELS)) {
            if shares[first..first + LEVELS].iter().any(|&share| share > 0.0) {
                for (panel, model) in densities.likelihoods::<LEVELS>(block).iter().zip(first..) {
                    visit(model, panel);
                }
            }
        }
    }

    fn blend(&self, rows: &Posteriors, left_out: &[Option<usize>], shares: &[f64]) -> Vec<f64> {
        map_blocks(rows, left_out, |block| {
            let mut sum = Panel::zeros(block.rows.len() / self.n_classes, self.n_classes);
            let mut values = Vec::new();
            self.visit(block, shares, |model, panel| {
                for (sums, column) in sum.columns_mut().zip(panel.columns()) {
                    for (sum, value) in sums.iter_mut().zip(column) {
                        *sum += shares[model] * value;
                    }
                }
            });
            sum.append_rows_to(&mut values);
            values
        })
    }
}
