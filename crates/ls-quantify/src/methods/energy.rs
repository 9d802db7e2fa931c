//! Matching the posteriors, or the features, in energy distance (Kawakubo, du Plessis and Sugiyama 2016; Castaño et
//! al. 2024).

use ls_core::ndarray::{Array2, ArrayRef2};
use ls_core::{Posteriors, Prior};
use ls_store::State;

use super::manhattan::Distances;
use crate::error::Result;
use crate::estimate::Estimate;
use crate::family::{FitId, FittedMoments, Matching, Prediction, RowFeatures};
use crate::holdout::{Holdout, class_means};
use crate::on_features::{FittedOnFeatures, Moments, OnFeatures};
use crate::quantifier::{Method, Quantifier, built_in_method};
use crate::requirements::Requirements;
use crate::solve::{Domain, NormalEquations, Solution};

/// EDy: the prior `q` that minimises the energy distance `2 qᵀb − qᵀA q`.
///
/// `A[i][j]` is the mean Manhattan distance between the holdout posteriors of classes `i` and `j`,
/// and `b[i]` that between class `i` and the target.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Edy;

impl Edy {
    /// The method, which has no settings.
    pub fn new() -> Self {
        Self
    }

    /// Measures the distances between the classes.
    ///
    /// # Errors
    ///
    /// Only a training prior so small that its reciprocal overflows.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedMoments> {
        let energy = Energy::fit(
            &holdout.posteriors().view(),
            holdout.labels(),
            holdout.counts(),
            holdout.label_prior(),
        );
        FittedMoments::new(FitId::new(holdout, "edy", &[]), holdout, energy)
    }
}

impl Method for Edy {
    built_in_method!();

    fn requirements(&self) -> Requirements {
        Requirements::moments(Prediction::Soft)
    }
}

/// EDx: the same as [`Edy`], with the distances between the rows' features. Those depend on the features' units.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Edx;

impl Edx {
    /// The method, which has no settings.
    pub fn new() -> Self {
        Self
    }
}

impl OnFeatures for Edx {
    fn fit(
        &self,
        x: &ArrayRef2<f64>,
        labels: &[usize],
        n_classes: usize,
    ) -> Result<FittedOnFeatures> {
        FittedOnFeatures::new(self, (x, labels, n_classes), |x, counts, prior| {
            Energy::fit(x, labels, counts, prior)
        })
    }
}

struct Energy {
    distances: Distances,
    /// `A`, which is symmetric but for rounding.
    between_classes: Array2<f64>,
    /// The mean of each row of `A`.
    centres: Vec<f64>,
    equations: NormalEquations,
}

impl Energy {
    fn fit(x: &ArrayRef2<f64>, labels: &[usize], counts: &[usize], source_prior: &Prior) -> Self {
        let distances = Distances::new(x, labels, counts);
        let between_classes = class_means(&distances.per_row(x), labels, counts);
        Self::new(source_prior, distances, between_classes)
    }

    fn new(source_prior: &Prior, distances: Distances, between_classes: Array2<f64>) -> Self {
        let n = source_prior.len();
        let a = |i: usize, j: usize| 0.5 * (between_classes[[i, j]] + between_classes[[j, i]]);
        // Centring −A and adding a constant changes nothing on the simplex, and makes it positive definite.
        let centres: Vec<f64> =
            (0..n).map(|i| (0..n).map(|j| a(i, j)).sum::<f64>() / n as f64).collect();
        let level = if centres.iter().all(|&centre| centre <= 0.0) { 1.0 } else { 0.0 };
        let gram =
            Array2::from_shape_fn((n, n), |(i, j)| centres[i] + centres[j] - a(i, j) + level);
        let equations = NormalEquations::new(gram, source_prior);
        Self { distances, between_classes, centres, equations }
    }
}

impl Moments for Energy {
    fn of_rows(&self, x: &ArrayRef2<f64>) -> RowFeatures {
        RowFeatures::values(self.distances.per_row(x))
    }

    fn width(&self) -> usize {
        self.centres.len()
    }

    fn nearest_mix(&self, means: &[f64], _: &Prior) -> Result<Solution> {
        let linear = self.centres.iter().zip(means).map(|(centre, b)| centre - b);
        Ok(self.equations.solve(linear, Domain::Simplex).into())
    }
}

impl Matching for Energy {
    fn features(&self, rows: &Posteriors) -> Option<RowFeatures> {
        Some(self.of_rows(&rows.view()))
    }

    fn solve(&self, holdout: &Holdout, mean: &[f64]) -> Result<Estimate> {
        self.nearest_mix(mean, holdout.label_prior())?.into_estimate(holdout.label_prior())
    }

    /// The distances are to the holdout's own rows, which are stored beside it.
    fn state(&self) -> Option<State> {
        Some(State::of_kind("edy").with_matrix("between_classes", &self.between_classes))
    }
}

pub(crate) fn restore(state: &State, holdout: &Holdout) -> Result<Box<dyn Quantifier>> {
    let n = holdout.n_classes();
    let distances =
        Distances::new(&holdout.posteriors().view(), holdout.labels(), holdout.counts());
    let energy =
        Energy::new(holdout.label_prior(), distances, state.matrix("between_classes", (n, n))?);
    Ok(Box::new(FittedMoments::restore(state, holdout, energy)?))
}
