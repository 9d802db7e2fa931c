//! All that an estimate needs of a period's rows: sums, taken row by row, so that it does not matter how they came.

use ls_analyze::OwnDecisions;
use ls_analyze::diagnose::Diagnostics;
use ls_analyze::survey::{Balance, ClusterId, Clusters};
use ls_quantify::intervals::{critical_value, wilson};
use ls_quantify::{Summary, UnknownShare};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::fit::Fit;

/// A period keeps so many sums of clusters, which give its design effect to about an eighth.
const BUCKETS: usize = 128;

/// The counts of the tests, for rows with counts `c` and weights `w`.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Cells {
    /// `Σ c`, and in each cell `Σ c w` and `Σ c w²`.
    pub(crate) rows: f64,
    pub(crate) by_mass: Vec<f64>,
    pub(crate) by_squares: Vec<f64>,
}

impl Cells {
    pub(crate) fn new(n_cells: usize) -> Self {
        Self { rows: 0.0, by_mass: vec![0.0; n_cells], by_squares: vec![0.0; n_cells] }
    }

    pub(crate) fn add(&mut self, more: &Self) {
        self.rows += more.rows;
        ls_kernels::add(&mut self.by_mass, &more.by_mass);
        ls_kernels::add(&mut self.by_squares, &more.by_squares);
    }

    pub(crate) fn mass(&self) -> f64 {
        self.by_mass.iter().sum()
    }

    /// The same rows, as certain as `1 / effect` of them.
    pub(crate) fn with_design_effect(&self, effect: f64) -> Self {
        Self {
            by_squares: self.by_squares.iter().map(|sum| sum * effect).collect(),
            ..self.clone()
        }
    }

    pub(crate) fn summary(&self, tests: &Diagnostics) -> Summary {
        tests.summary(self.rows, self.by_mass.clone(), self.by_squares.clone())
    }
}

/// Sums over a period's labelled rows.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(crate) struct Labels {
    pub(crate) rows: f64,
    pub(crate) mass: f64,
    /// For each class, of its label less its calibrated probability.
    pub(crate) residuals: Vec<f64>,
    /// The mass of those of no known class.
    #[serde(default)]
    pub(crate) unknown: f64,
}

impl Labels {
    /// A label of no known class is the number of classes.
    pub(crate) fn add(&mut self, calibrated: &[f64], label: usize, count: f64, weight: f64) {
        self.residuals.resize(calibrated.len(), 0.0);
        self.rows += count;
        self.mass += count * weight;
        ls_kernels::add_scaled(&mut self.residuals, -count * weight, calibrated);
        *self.residuals.get_mut(label).unwrap_or(&mut self.unknown) += count * weight;
    }

    /// The share of no known class, if there is any, with Wilson's interval. Clusters have this design effect.
    pub(crate) fn unknown_share(&self, level: f64, effect: f64) -> Result<Option<UnknownShare>> {
        // A label that was changed may leave a rounding error.
        const NONE: f64 = 1e-9;
        if self.unknown <= NONE * self.mass {
            return Ok(None);
        }
        let share = (self.unknown / self.mass).min(1.0);
        let (lower, upper) =
            wilson(share, critical_value(level)?.powi(2), (self.rows / effect).max(1.0));
        Ok(Some(UnknownShare::new(share, lower, upper)))
    }

    /// The sums over both sets of rows.
    pub(crate) fn with(&self, more: &Self) -> Self {
        let part = |sums: &Self, class: usize| sums.residuals.get(class).copied().unwrap_or(0.0);
        let classes = 0..self.residuals.len().max(more.residuals.len());
        Self {
            rows: self.rows + more.rows,
            mass: self.mass + more.mass,
            unknown: self.unknown + more.unknown,
            residuals: classes.map(|class| part(self, class) + part(more, class)).collect(),
        }
    }

    pub(crate) fn fits(&self, n_classes: usize) -> bool {
        self.residuals.len() == n_classes * usize::from(self.rows > 0.0)
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Tally {
    pub(crate) position: f64,
    pub(crate) cells: Cells,
    /// The sums of the fit's features, and of the rows that the classifier gives to each class.
    pub(crate) features: Vec<f64>,
    pub(crate) predicted: Vec<f64>,
    #[serde(default)]
    pub(crate) decisions: OwnDecisions,
    /// The mass of the rows that are unscored, and in none of these sums.
    #[serde(default)]
    pub(crate) unscored: f64,
    pub(crate) labels: Labels,
    /// Those of the rows of a migrated state.
    pub(crate) unlisted_labels: Labels,
    /// Only where labels are used.
    #[serde(default)]
    pub(crate) balance: Option<Balance>,
    /// What the rows' clusters are called, and their sums.
    #[serde(default)]
    clusters: Option<(String, Clusters)>,
}

impl Tally {
    pub(crate) fn new(fit: &Fit, position: f64) -> Self {
        Self {
            position,
            cells: Cells::new(fit.analyzer.tests().n_cells()),
            features: vec![0.0; fit.resting.len()],
            predicted: vec![0.0; fit.estimator.source_prior().len()],
            decisions: OwnDecisions::default(),
            unscored: 0.0,
            labels: Labels::default(),
            unlisted_labels: Labels::default(),
            balance: fit.use_labels.then(|| Balance::new(fit.estimator.source_prior().len())),
            clusters: None,
        }
    }

    pub(crate) fn add_to_cluster(
        &mut self,
        name: &str,
        id: ClusterId,
        scores: &[f64],
        count: f64,
        weight: f64,
    ) {
        let new = || (name.to_owned(), Clusters::with_buckets(scores.len(), BUCKETS));
        self.clusters.get_or_insert_with(new).1.add(id, scores, count, weight);
    }

    /// What the clusters are called, and their design effect.
    pub(crate) fn clusters(&self) -> Option<(String, f64)> {
        self.clusters.as_ref().map(|(name, sums)| (name.clone(), sums.design_effect()))
    }

    pub(crate) fn fits(&self, fit: &Fit) -> bool {
        let n_classes = fit.estimator.source_prior().len();
        [self.cells.by_mass.len(), self.cells.by_squares.len()]
            == [fit.analyzer.tests().n_cells(); 2]
            && [self.features.len(), self.predicted.len()] == [fit.resting.len(), n_classes]
            && self.labels.fits(n_classes)
            && self.unlisted_labels.fits(n_classes)
            && self.balance.as_ref().is_none_or(|balance| balance.fits(n_classes))
            && self.clusters.as_ref().is_none_or(|(_, sums)| sums.fits(n_classes))
    }

    pub(crate) fn means(&self, sums: &[f64]) -> Vec<f64> {
        let mass = self.cells.mass();
        sums.iter().map(|sum| sum / mass).collect()
    }
}
