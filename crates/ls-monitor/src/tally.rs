//! All that an estimate needs of a period's rows: sums, taken row by row, so that it does not matter how they came.

use ls_analyze::OwnDecisions;
use ls_analyze::diagnose::Diagnostics;
use ls_quantify::Summary;
use serde::{Deserialize, Serialize};

use crate::fit::Fit;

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
}

impl Labels {
    pub(crate) fn add(&mut self, calibrated: &[f64], label: usize, count: f64, weight: f64) {
        self.residuals.resize(calibrated.len(), 0.0);
        self.rows += count;
        self.mass += count * weight;
        ls_kernels::add_scaled(&mut self.residuals, -count * weight, calibrated);
        self.residuals[label] += count * weight;
    }

    /// The sums over both sets of rows.
    pub(crate) fn with(&self, more: &Self) -> Self {
        let part = |sums: &Self, class: usize| sums.residuals.get(class).copied().unwrap_or(0.0);
        let classes = 0..self.residuals.len().max(more.residuals.len());
        Self {
            rows: self.rows + more.rows,
            mass: self.mass + more.mass,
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
    pub(crate) labels: Labels,
    /// Those of the rows of a migrated state.
    pub(crate) unlisted_labels: Labels,
}

impl Tally {
    pub(crate) fn new(fit: &Fit, position: f64) -> Self {
        Self {
            position,
            cells: Cells::new(fit.analyzer.tests().n_cells()),
            features: vec![0.0; fit.resting.len()],
            predicted: vec![0.0; fit.estimator.source_prior().len()],
            decisions: OwnDecisions::default(),
            labels: Labels::default(),
            unlisted_labels: Labels::default(),
        }
    }

    pub(crate) fn fits(&self, fit: &Fit) -> bool {
        let n_classes = fit.estimator.source_prior().len();
        [self.cells.by_mass.len(), self.cells.by_squares.len()]
            == [fit.analyzer.tests().n_cells(); 2]
            && [self.features.len(), self.predicted.len()] == [fit.resting.len(), n_classes]
            && self.labels.fits(n_classes)
            && self.unlisted_labels.fits(n_classes)
    }

    pub(crate) fn means(&self, sums: &[f64]) -> Vec<f64> {
        let mass = self.cells.mass();
        sums.iter().map(|sum| sum / mass).collect()
    }
}
