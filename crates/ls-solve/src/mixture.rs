//! The concave functions that methods maximise: `Σ_rows c φ(Σ_k q(k) L(row, k))`.

use std::ops::Range;

use ls_kernels::{Panel, RowOrder, dot, ln, map_indices, sum, vectorized};
use ndarray::ArrayRef2;

use crate::concave::Concave;

/// Stands in for a mixture of 0, so that a step which causes one is finite and refused.
const SMALLEST_MIXTURE: f64 = 1e-140;

/// With more likelihoods than this, a second thread saves more than it costs.
const FEWEST_VALUES_TO_SPLIT: usize = 1 << 19;

/// A rough curvature ties two classes only by the rows in which each has this much of the posterior.
const LEAST_PART: f64 = 3e-3;

/// The function `φ` of a [`MixtureSum`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// `φ = ln`, for a likelihood.
    Log,
    /// `φ = 2 √`, for the Hellinger distance.
    Root,
}

/// The factor `c` of each row.
#[derive(Debug)]
enum Coefficients {
    /// The same for all, written out for one panel.
    Equal(Vec<f64>),
    PerRow(Vec<f64>),
}

impl Coefficients {
    /// Those of the panel that starts at this row.
    fn of(&self, first_row: usize, panel: &Panel) -> &[f64] {
        match self {
            Self::Equal(values) => &values[..panel.n_rows()],
            Self::PerRow(values) => &values[first_row..][..panel.n_rows()],
        }
    }
}

/// `Σ_rows c φ(Σ_k q(k) L(row, k))`, for likelihoods `L` in panels and a coefficient `c` for each row.
#[derive(Debug)]
pub struct MixtureSum<'a> {
    panels: &'a [Panel],
    shape: Shape,
    coefficients: Coefficients,
    scratch: Scratch,
}

#[derive(Debug, Default)]
struct Scratch {
    mixtures: Panel,
    factors: Panel,
    scaled: Panel,
}

impl Scratch {
    /// Leaves a panel's mixtures in `self.mixtures`, and `factor(c, mixture)` in `self.factors`.
    #[inline(always)]
    fn mix(&mut self, panel: &Panel, q: &[f64], c: &[f64], factor: impl Fn(f64, f64) -> f64) {
        panel.combine(q, &mut self.mixtures);
        self.factors.reshape(panel.n_rows(), 1);
        let rows = self.mixtures.column_mut(0).iter_mut().zip(self.factors.column_mut(0));
        vectorized(
            #[inline(always)]
            || {
                for ((mixture, out), &c) in rows.zip(c) {
                    *mixture = mixture.max(SMALLEST_MIXTURE);
                    *out = factor(c, *mixture);
                }
            },
        );
    }
}

impl<'a> MixtureSum<'a> {
    /// The sum with a coefficient for each row of the panels.
    pub fn new(panels: &'a [Panel], coefficients: Vec<f64>, shape: Shape) -> Self {
        Self {
            panels,
            shape,
            coefficients: Coefficients::PerRow(coefficients),
            scratch: Scratch::default(),
        }
    }

    /// The mean log-likelihood of rows with these masses, or with a mass of 1 each.
    pub fn mean_log_likelihood(
        panels: &'a [Panel],
        masses: Option<&[f64]>,
        total_mass: f64,
    ) -> Self {
        let coefficients = match masses {
            Some(masses) => {
                Coefficients::PerRow(masses.iter().map(|mass| mass / total_mass).collect())
            }
            None => Coefficients::Equal(vec![1.0 / total_mass; Panel::MAX_ROWS]),
        };
        Self { panels, shape: Shape::Log, coefficients, scratch: Scratch::default() }
    }
}

impl MixtureSum<'_> {
    /// Lets `add` add each panel's terms to `out`, and returns the sum of its results. A large batch is
    /// split into a fixed number of parts, so that any thread count gives the same bits.
    fn sum(
        &mut self,
        out: &mut [f64],
        add: impl Fn(&mut Scratch, &Panel, &[f64], &mut [f64]) -> f64 + Sync,
    ) -> f64 {
        let Self { panels, coefficients, scratch, .. } = self;
        let over = |part: Range<usize>, scratch: &mut Scratch, out: &mut [f64]| {
            let mut first_row: usize = panels[..part.start].iter().map(Panel::n_rows).sum();
            let mut total = 0.0;
            for panel in &panels[part] {
                total += add(scratch, panel, coefficients.of(first_row, panel), out);
                first_row += panel.n_rows();
            }
            total
        };
        let n_values =
            panels.len() * panels.first().map_or(0, |panel| panel.n_rows() * panel.n_columns());
        if n_values < FEWEST_VALUES_TO_SPLIT {
            return over(0..panels.len(), scratch, out);
        }
        let len = out.len();
        let part_len = panels.len().div_ceil(if len > 1 << 16 { 2 } else { 8 });
        let parts = map_indices(panels.len().div_ceil(part_len), |part| {
            let mut sums = vec![0.0; len];
            let range = part * part_len..panels.len().min((part + 1) * part_len);
            (over(range, &mut Scratch::default(), &mut sums), sums)
        });
        for (_, sums) in &parts {
            ls_kernels::add(out, sums);
        }
        parts.iter().map(|part| part.0).sum()
    }

    /// Adds the products of the rows' factors, less those in which a class has less than this part.
    fn add_products(
        &mut self,
        q: &[f64],
        classes: &[usize],
        least_part: f64,
        out: &mut ArrayRef2<f64>,
    ) {
        let shape = self.shape;
        self.sum(out.flat_mut(), |scratch, panel, c, out| {
            // The factor is the square root of −c φ″.
            match shape {
                Shape::Log => scratch.mix(panel, q, c, |c, mixture| c.sqrt() / mixture),
                Shape::Root => scratch
                    .mix(panel, q, c, |c, mixture| (0.5 * c / (mixture * mixture.sqrt())).sqrt()),
            }
            panel.scale_rows(classes, scratch.factors.column(0), &mut scratch.scaled);
            if least_part > 0.0 && shape == Shape::Log {
                let least = least_part * (sum(c) / c.len() as f64).sqrt();
                let negligible = |i: usize| least / q[classes[i]].max(1.0 / q.len() as f64);
                scratch.scaled.add_rough_gram(negligible, out);
            } else {
                scratch.scaled.add_gram(out);
            }
            0.0
        });
    }
}

impl Concave for MixtureSum<'_> {
    fn evaluate(&mut self, q: &[f64], gradient: &mut [f64]) -> f64 {
        let shape = self.shape;
        gradient.fill(0.0);
        self.sum(gradient, |scratch, panel, c, gradient| {
            // The factor is c φ′.
            let value = match shape {
                Shape::Log => {
                    scratch.mix(panel, q, c, |c, mixture| c / mixture);
                    ln(scratch.mixtures.column_mut(0));
                    dot(scratch.mixtures.column(0), c)
                }
                Shape::Root => {
                    scratch.mix(panel, q, c, |c, mixture| c / mixture.sqrt());
                    2.0 * dot(scratch.mixtures.column(0), scratch.factors.column(0))
                }
            };
            panel.add_cross(&scratch.factors, gradient);
            value
        })
    }

    fn add_curvature(&mut self, q: &[f64], classes: &[usize], out: &mut ArrayRef2<f64>) {
        self.add_products(q, classes, 0.0, out);
    }

    fn add_rough_curvature(
        &mut self,
        q: &[f64],
        classes: &[usize],
        out: &mut ArrayRef2<f64>,
    ) -> bool {
        self.add_products(q, classes, LEAST_PART, out);
        true
    }
}
