//! The weighted mean log loss with its penalty, and its derivatives.

use ls_core::Weights;
use ls_kernels::{Panel, dot, map_indices, vectorized};

use super::design::design;
use crate::dataset::Dataset;
use crate::error::Result;
use crate::standardizer::Standardizer;

/// Rows are summed in this many fixed groups at most, so any thread count gives the same bits.
const MAX_GROUPS: usize = 16;

/// A group has at least this many multiplications, or threads would cost more than they save.
const SMALLEST_GROUP_WORK: usize = 400_000;

/// Keeps the penalty finite, whatever the units and weights.
const LARGEST_PENALTY: f64 = 1e100;

struct Block {
    x: Panel,
    labels: Vec<usize>,
    /// Row weights, which sum to 1 over all blocks.
    weights: Vec<f64>,
}

pub(super) struct Loss {
    blocks: Vec<Block>,
    blocks_per_group: usize,
    /// The penalty on each column's coefficients.
    penalties: Vec<f64>,
    /// The weighted share of each class.
    shares: Vec<f64>,
}

impl Loss {
    pub(super) fn new(
        data: &Dataset,
        weights: &Weights,
        units: &Standardizer,
        c: f64,
    ) -> Result<Self> {
        let mut row_weights = data.row_weights(weights)?;
        let sum: f64 = row_weights.iter().sum();
        for weight in &mut row_weights {
            *weight /= sum;
        }
        let total_weight = data.n_rows() as f64 * dot(weights, data.prior());

        // Two rows of coefficients ±v/2 stand for the usual single row v, at half its squared norm.
        let strength = if data.n_classes() == 2 { 2.0 } else { 1.0 } / (c * total_weight);
        let penalty = |deviation: &f64| (strength / deviation / deviation).min(LARGEST_PENALTY);
        let penalties: Vec<f64> = units.deviations.iter().map(penalty).chain([0.0]).collect();

        let x = data.features().as_slice().chunks(Panel::MAX_ROWS * units.means.len());
        let rows = data.labels().chunks(Panel::MAX_ROWS).zip(row_weights.chunks(Panel::MAX_ROWS));
        let block = |(x, (labels, weights)): (_, (&[usize], &[f64]))| Block {
            x: design(x, units),
            labels: labels.to_vec(),
            weights: weights.to_vec(),
        };
        let blocks: Vec<Block> = x.zip(rows).map(block).collect();
        let work_per_block = Panel::MAX_ROWS * penalties.len() * data.n_classes();
        let blocks_per_group =
            SMALLEST_GROUP_WORK.div_ceil(work_per_block).max(blocks.len().div_ceil(MAX_GROUPS));
        let shares = weights.target_prior(data.prior())?.to_vec();
        Ok(Self { blocks, blocks_per_group, penalties, shares })
    }

    /// The number of coefficients of one class.
    pub(super) fn width(&self) -> usize {
        self.penalties.len()
    }

    pub(super) fn n_classes(&self) -> usize {
        self.shares.len()
    }

    /// The best coefficients that use no feature.
    pub(super) fn start(&self) -> Vec<f64> {
        let mut coefficients = vec![0.0; self.n_classes() * self.width()];
        for (row, share) in coefficients.chunks_exact_mut(self.width()).zip(&self.shares) {
            row[self.width() - 1] = share.max(f64::MIN_POSITIVE).ln();
        }
        coefficients
    }

    /// The value and the gradient.
    pub(super) fn evaluate(&self, coefficients: &[f64]) -> (f64, Vec<f64>) {
        // The value rides along as one more sum.
        let mut sums =
            self.sum_over_blocks(coefficients.len() + 1, |block, [residuals, _], sums| {
                let (value, gradient) = sums.split_last_mut().expect("there is room for the value");
                block.x.combine(coefficients, residuals);
                let mut losses = [0.0; Panel::MAX_ROWS];
                for (row, (loss, &label)) in losses.iter_mut().zip(&block.labels).enumerate() {
                    *loss = residuals.column(label)[row];
                }
                let log_sums = residuals.softmax();
                for (loss, log_sum) in losses.iter_mut().zip(log_sums) {
                    *loss = log_sum - *loss;
                }
                *value += dot(&losses[..block.labels.len()], &block.weights);

                for (row, &label) in block.labels.iter().enumerate() {
                    residuals.column_mut(label)[row] -= 1.0;
                }
                vectorized(
                    #[inline(always)]
                    || {
                        for column in residuals.columns_mut() {
                            for (r, weight) in column.iter_mut().zip(&block.weights) {
                                *r *= weight;
                            }
                        }
                    },
                );
                residuals.add_cross(&block.x, gradient);
            });
        let mut value = sums.pop().expect("there is room for the value");
        for ((gradient, v), penalty) in
            sums.iter_mut().zip(coefficients).zip(self.penalties.iter().cycle())
        {
            value += 0.5 * penalty * v * v;
            *gradient += penalty * v;
        }
        (value, sums)
    }

    /// The Hessian with respect to each class's own coefficients, class after class: the upper
    /// triangle of a square matrix or, if `diagonal_only`, its diagonal.
    pub(super) fn curvatures(&self, coefficients: &[f64], diagonal_only: bool) -> Vec<f64> {
        let width = self.width();
        let (len, step) = if diagonal_only { (width, 1) } else { (width * width, width + 1) };
        let columns: Vec<usize> = (0..width).collect();
        let mut sums =
            self.sum_over_blocks(self.n_classes() * len, |block, [roots, scaled], sums| {
                block.x.combine(coefficients, roots);
                roots.softmax();
                for (roots, sums) in roots.columns_mut().zip(sums.chunks_exact_mut(len)) {
                    vectorized(
                        #[inline(always)]
                        || {
                            for (p, weight) in roots.iter_mut().zip(&block.weights) {
                                *p = (weight * *p * (1.0 - *p)).abs().sqrt();
                            }
                        },
                    );
                    block.x.scale_rows(&columns, roots, scaled);
                    if diagonal_only {
                        for (sum, x) in sums.iter_mut().zip(scaled.columns()) {
                            *sum += dot(x, x);
                        }
                    } else {
                        scaled.add_gram(sums);
                    }
                }
            });
        for class in sums.chunks_exact_mut(len) {
            for (h, penalty) in class.iter_mut().step_by(step).zip(&self.penalties) {
                *h += penalty;
            }
        }
        sums
    }

    /// `len` sums, to which `add` adds each block's part, using two scratch panels.
    fn sum_over_blocks(
        &self,
        len: usize,
        add: impl Fn(&Block, &mut [Panel; 2], &mut [f64]) + Send + Sync,
    ) -> Vec<f64> {
        let groups: Vec<&[Block]> = self.blocks.chunks(self.blocks_per_group).collect();
        let parts = map_indices(groups.len(), |group| {
            let mut scratch = Default::default();
            let mut sums = vec![0.0; len];
            for block in groups[group] {
                add(block, &mut scratch, &mut sums);
            }
            sums
        });
        let add_part = |mut total: Vec<f64>, part: Vec<f64>| {
            for (total, part) in total.iter_mut().zip(part) {
                *total += part;
            }
            total
        };
        parts.into_iter().reduce(add_part).expect("a data set has rows")
    }
}
