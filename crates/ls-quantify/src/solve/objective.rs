//! The concave functions that methods maximise: `Σ_rows c φ(Σ_k q(k) L(row, k))`.

use ls_core::ndarray::ArrayRef2;
use ls_kernels::{Panel, RowOrder, dot, ln, vectorized};

use super::convex::Concave;

/// Stands in for a mixture of 0, so that a step which causes one is finite and refused.
const SMALLEST_MIXTURE: f64 = 1e-140;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    /// `φ = ln`, for a likelihood.
    Log,
    /// `φ = 2 √`, for the Hellinger distance.
    Root,
}

/// The factor `c` of each row.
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

pub(crate) struct MixtureSum<'a> {
    panels: &'a [Panel],
    shape: Shape,
    coefficients: Coefficients,
    scratch: Scratch,
}

#[derive(Default)]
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
    pub(crate) fn new(panels: &'a [Panel], coefficients: Vec<f64>, shape: Shape) -> Self {
        Self {
            panels,
            shape,
            coefficients: Coefficients::PerRow(coefficients),
            scratch: Scratch::default(),
        }
    }

    /// The mean log-likelihood of rows with these masses, or with a mass of 1 each.
    pub(crate) fn mean_log_likelihood(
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

impl Concave for MixtureSum<'_> {
    fn evaluate(&mut self, q: &[f64], gradient: &mut [f64]) -> f64 {
        let scratch = &mut self.scratch;
        let mut value = 0.0;
        let mut first_row = 0;
        gradient.fill(0.0);
        for panel in self.panels {
            let c = self.coefficients.of(first_row, panel);
            // The factor is c φ′.
            match self.shape {
                Shape::Log => {
                    scratch.mix(panel, q, c, |c, mixture| c / mixture);
                    ln(scratch.mixtures.column_mut(0));
                    value += dot(scratch.mixtures.column(0), c);
                }
                Shape::Root => {
                    scratch.mix(panel, q, c, |c, mixture| c / mixture.sqrt());
                    value += 2.0 * dot(scratch.mixtures.column(0), scratch.factors.column(0));
                }
            }
            panel.add_cross(&scratch.factors, gradient);
            first_row += panel.n_rows();
        }
        value
    }

    fn add_curvature(&mut self, q: &[f64], classes: &[usize], out: &mut ArrayRef2<f64>) {
        let scratch = &mut self.scratch;
        let mut first_row = 0;
        for panel in self.panels {
            let c = self.coefficients.of(first_row, panel);
            // The factor is the square root of −c φ″.
            match self.shape {
                Shape::Log => scratch.mix(panel, q, c, |c, mixture| c.sqrt() / mixture),
                Shape::Root => scratch
                    .mix(panel, q, c, |c, mixture| (0.5 * c / (mixture * mixture.sqrt())).sqrt()),
            }
            panel.scale_rows(classes, scratch.factors.column(0), &mut scratch.scaled);
            scratch.scaled.add_gram(out.flat_mut());
            first_row += panel.n_rows();
        }
    }
}
