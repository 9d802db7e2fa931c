//! All that is kept of a period's rows: sums, taken row by row, so that it does not matter how they came.

use ls_quantify::{Diagnostics, Summary};
use serde::{Deserialize, Serialize};

/// The number of rows and a hash of them, by which they are known if they come again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
pub(crate) struct Lines {
    pub(crate) count: u64,
    hash: u64,
}

impl Lines {
    pub(crate) fn of_row(instant: i64, scores: &[f64]) -> Self {
        // Single precision, since a file that is written again may have fewer digits.
        Self {
            count: 1,
            hash: ls_kernels::mix(
                instant as u64,
                scores.iter().map(|&score| u64::from((score as f32).to_bits())),
            ),
        }
    }

    pub(crate) fn sum(parts: impl Iterator<Item = Self>) -> Self {
        let mut sum = Self::default();
        for part in parts {
            sum.add(part);
        }
        sum
    }

    pub(crate) fn add(&mut self, more: Self) {
        self.count += more.count;
        self.hash = self.hash.wrapping_add(more.hash);
    }
}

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

    /// These sums, with `new` in the place of the part `old`.
    pub(crate) fn replacing(&self, old: &Self, new: &Self) -> Self {
        let part = |sums: &Self, class: usize| sums.residuals.get(class).copied().unwrap_or(0.0);
        Self {
            rows: self.rows - old.rows + new.rows,
            mass: self.mass - old.mass + new.mass,
            residuals: (0..new.residuals.len())
                .map(|class| part(self, class) - part(old, class) + part(new, class))
                .collect(),
        }
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Tally {
    pub(crate) position: f64,
    pub(crate) lines: Lines,
    /// The time of its latest row.
    pub(crate) last: i64,
    pub(crate) cells: Cells,
    /// The sums of the fit's features, and of the rows that are predicted as each class.
    pub(crate) features: Vec<f64>,
    pub(crate) predicted: Vec<f64>,
    pub(crate) labels: Labels,
}

impl Tally {
    pub(crate) fn means(&self, sums: &[f64]) -> Vec<f64> {
        let mass = self.cells.mass();
        sums.iter().map(|sum| sum / mass).collect()
    }
}
