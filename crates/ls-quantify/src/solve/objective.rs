//! The concave functions that methods maximise: `Σ_rows c φ(Σ_k q(k) L(row, k))`.

use ls_kernels::{Panel, dot, ln, vectorized};

use super::Concave;

/// Stands in for a mixture of 0, so that a step which causes one is finite and refused.
const SMALLEST_MIXTURE: f64 = 1e-140;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    /// `φ = ln`, for a likelihood.
    Log,
    /// `φ = 2 √`, for the Hellinger distance.
    Root,
}

pub(crate) struct MixtureSum<'a> {
    panels: &'a [Panel],
    shape: Shape,
    /// `c` for each row or, where all are equal, for one panel.
    weights: Vec<f64>,
    step: usize,
    mixture: Panel,
    factors: Panel,
    scaled: Panel,
}

impl<'a> MixtureSum<'a> {
    /// `panels` are full, but for the last.
    pub(crate) fn weighted(panels: &'a [Panel], weights: Vec<f64>, shape: Shape) -> Self {
        let (mixture, factors, scaled) = Default::default();
        Self { panels, shape, weights, step: Panel::MAX_ROWS, mixture, factors, scaled }
    }

    /// The sum of the log-likelihoods, divided by `n_rows`.
    pub(crate) fn log_likelihood(panels: &'a [Panel], n_rows: usize) -> Self {
        Self {
            step: 0,
            ..Self::weighted(panels, vec![1.0 / n_rows as f64; Panel::MAX_ROWS], Shape::Log)
        }
    }

    /// Leaves one panel's mixtures in `self.mixture`, and `factor(c, mixture)` in `self.factors`.
    #[inline(always)]
    fn mix(&mut self, index: usize, q: &[f64], factor: impl Fn(f64, f64) -> f64) {
        self.panels[index].combine(q, &mut self.mixture);
        self.factors.reshape(self.mixture.n_rows(), 1);
        let rows = self.mixture.column_mut(0).iter_mut().zip(self.factors.column_mut(0));
        vectorized(
            #[inline(always)]
            || {
                for ((mixture, out), &weight) in rows.zip(&self.weights[index * self.step..]) {
                    *mixture = mixture.max(SMALLEST_MIXTURE);
                    *out = factor(weight, *mixture);
                }
            },
        );
    }
}

impl Concave for MixtureSum<'_> {
    fn evaluate(&mut self, q: &[f64], gradient: &mut [f64]) -> f64 {
        let mut value = 0.0;
        gradient.fill(0.0);
        for (index, panel) in self.panels.iter().enumerate() {
            if self.shape == Shape::Log {
                self.mix(index, q, |weight, mixture| weight / mixture);
                ln(self.mixture.column_mut(0));
                value += dot(
                    self.mixture.column(0),
                    &self.weights[index * self.step..][..panel.n_rows()],
                );
            } else {
                self.mix(index, q, |weight, mixture| weight / mixture.sqrt());
                value += 2.0 * dot(self.mixture.column(0), self.factors.column(0));
            }
            panel.add_cross(&self.factors, gradient);
        }
        value
    }

    fn add_curvature(&mut self, q: &[f64], classes: &[usize], out: &mut [f64]) {
        for (index, panel) in self.panels.iter().enumerate() {
            // The square root of −c φ″.
            match self.shape {
                Shape::Log => self.mix(index, q, |weight, mixture| weight.sqrt() / mixture),
                Shape::Root => self.mix(index, q, |weight, mixture| {
                    (0.5 * weight / (mixture * mixture.sqrt())).sqrt()
                }),
            }
            panel.scale_rows(classes, self.factors.column(0), &mut self.scaled);
            self.scaled.add_gram(out);
        }
    }
}
