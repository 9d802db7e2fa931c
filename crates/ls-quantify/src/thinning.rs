//! A target of any size in few enough rows for the default method.
//!
//! The first rows are all kept. Each later row joins a run of rows that have its top class and about
//! its confidence. When a run is heavy enough, one of its rows, drawn by weight, stands for it. So
//! every such stratum keeps its exact weight, and `n` rows become about `m (1 + ln(n / m))`, which are
//! at least as certain as a plain sample of `2 m`. The result does not depend on how rows come in blocks.

use ls_core::Posteriors;
use ls_core::ndarray::Array2;
use ls_kernels::{Panel, Rng, matrix, rng, try_map_indices};
use rand::RngExt;

use crate::diagnostics::Diagnostics;
use crate::error::Result;
use crate::fit_id::FitId;
use crate::row_weights::RowWeights;
use crate::summary::{Content, KeptRows, Summary, Weighted};

/// `m`: ten times the holdout rows that the default uses at most, so that their noise is far the larger.
const WHOLE_ROWS: usize = 200_000;

/// With hundreds of classes, memory lowers that as far as this.
const FEWEST_WHOLE_ROWS: usize = 50_000;
const MOST_WHOLE_VALUES: usize = 1 << 25;

/// The odds of the top class fall into so many strata, each twice the one before, from these odds.
const BINS: usize = 16;
const LOWEST_ODDS: f64 = 1.0 / 16.0;

/// The kept rows get their likelihoods in slabs of about so many values.
const SLAB_VALUES: usize = 1 << 18;

/// A method whose target may be thinned before its per-row work.
pub trait Thins: Sync {
    /// The assumption test that it heeds, which still counts every row.
    fn tests(&self) -> &Diagnostics;

    /// What marks its summaries.
    fn fit(&self) -> FitId;

    /// Each row's likelihoods.
    ///
    /// # Errors
    ///
    /// Likelihoods that are not usable.
    fn likelihoods(&self, rows: &Posteriors) -> Result<Array2<f64>>;
}

/// The rows that stand for a target so far.
#[derive(Debug)]
pub struct Thinned {
    n_classes: usize,
    whole_rows: usize,
    /// The rows of the whole target, if this is one part of it.
    total: Option<f64>,
    n_rows: usize,
    mass: f64,
    /// In slabs, which never have to move.
    kept: Vec<Vec<f64>>,
    slab_rows: usize,
    /// The `Σ c w` and `Σ c w²` that each kept row stands for.
    masses: Vec<f64>,
    squares: Vec<f64>,
    /// For each stratum, the kept row that is still taking others.
    open: Vec<Option<usize>>,
    rng: Rng,
}

impl Thinned {
    /// No rows yet. A part of a target with `total` rows keeps just its share.
    pub fn new(n_classes: usize, total: Option<usize>) -> Self {
        Self {
            n_classes,
            whole_rows: (MOST_WHOLE_VALUES / n_classes).clamp(FEWEST_WHOLE_ROWS, WHOLE_ROWS),
            total: total.map(|total| total as f64),
            n_rows: 0,
            mass: 0.0,
            kept: Vec::new(),
            slab_rows: SLAB_VALUES.div_ceil(n_classes).next_multiple_of(Panel::MAX_ROWS),
            masses: Vec::new(),
            squares: Vec::new(),
            open: Vec::new(),
            rng: rng(0, 0),
        }
    }

    /// Takes some of a block's rows, which have this many classes.
    pub fn add(&mut self, block: &Posteriors, rows: &[usize], weights: Option<&RowWeights>) {
        let n = self.n_classes;
        for &row in rows {
            let (mass, square) = weights.map_or((1.0, 1.0), |all| (all.mass(row), all.square(row)));
            if mass > 0.0 {
                self.add_row(&block.as_slice()[row * n..][..n], mass, square);
            }
        }
    }

    fn add_row(&mut self, row: &[f64], mass: f64, square: f64) {
        self.n_rows += 1;
        self.mass += mass;
        let rows = self.total.map_or(self.n_rows as f64, |total| total / 2.0);
        if rows <= self.whole_rows as f64 {
            return self.keep(row, mass, square);
        }
        let heavy = (self.mass / self.n_rows as f64) * (rows / self.whole_rows as f64);
        self.open.resize(self.n_classes * BINS, None);
        let stratum = stratum(row);
        match self.open[stratum].filter(|&run| self.masses[run] + mass / 2.0 <= heavy) {
            Some(run) => {
                self.masses[run] += mass;
                self.squares[run] += square;
                if self.rng.random::<f64>() * self.masses[run] < mass {
                    let slab = &mut self.kept[run / self.slab_rows];
                    slab[run % self.slab_rows * row.len()..][..row.len()].copy_from_slice(row);
                }
            }
            None => {
                self.open[stratum] = Some(self.masses.len());
                self.keep(row, mass, square);
            }
        }
    }

    fn keep(&mut self, row: &[f64], mass: f64, square: f64) {
        let slab = self.masses.len() / self.slab_rows;
        if slab == self.kept.len() {
            self.kept.push(Vec::with_capacity(slab.min(1) * self.slab_rows * row.len()));
        }
        self.kept[slab].extend_from_slice(row);
        self.masses.push(mass);
        self.squares.push(square);
    }

    /// The method's summary. `counts` is the summary of all the rows for its tests.
    ///
    /// # Errors
    ///
    /// Those of [`Thins::likelihoods`].
    pub fn summary(&self, method: &dyn Thins, counts: &Summary) -> Result<Summary> {
        let width = self.n_classes;
        let is_plain = self.masses.iter().chain(&self.squares).all(|&factor| factor == 1.0);
        let factors = (!is_plain).then(|| Weighted::new(self.masses.clone(), self.squares.clone()));
        let panels = try_map_indices(self.kept.len(), |slab| {
            let slab = Posteriors::new(matrix(self.kept[slab].clone(), width))?;
            method.likelihoods(&slab).map(|likelihoods| Vec::from_iter(Panel::split(&likelihoods)))
        })?;
        let rows = KeptRows { width, panels: panels.into_iter().flatten().collect(), factors };
        Ok(Summary {
            fit: method.fit(),
            size: counts.size,
            content: Content::Rows(rows),
            tests: Some(Box::new(counts.clone())),
        })
    }
}

fn stratum(row: &[f64]) -> usize {
    let (mut top, mut score) = (0, row[0]);
    for (class, &other) in row.iter().enumerate() {
        (top, score) = if other > score { (class, other) } else { (top, score) };
    }
    let doublings = ((score / (1.0 - score) / LOWEST_ODDS) as u32).max(1).ilog2();
    top * BINS + (doublings as usize).min(BINS - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(n: usize) -> Posteriors {
        // One row in 10,000 is sure of the rare class.
        let score =
            |row: usize| if row % 10_000 == 7 { 1.0 } else { (row * 7919 % 1000) as f64 / 2500.0 };
        Posteriors::binary(&Vec::from_iter((0..n).map(score))).unwrap()
    }

    #[test]
    fn few_rows_keep_the_weight_of_each_class_and_nearly_the_mean() {
        let (all, indices) = (rows(2_000_000), Vec::from_iter(0..2_000_000));
        let (mut whole, mut in_blocks) = (Thinned::new(2, None), Thinned::new(2, None));
        whole.add(&all, &indices, None);
        for block in indices.chunks(777) {
            in_blocks.add(&all, block, None);
        }
        assert_eq!(whole.kept, in_blocks.kept);
        assert!((whole.masses.len() as f64) < 1.1 * 200_000.0 * (1.0 + 10f64.ln()));

        let sum = |of: fn(f64) -> f64| -> f64 {
            whole
                .kept
                .concat()
                .chunks(2)
                .zip(&whole.masses)
                .map(|(row, mass)| of(row[1]) * mass)
                .sum()
        };
        assert_eq!(sum(|_| 1.0), 2e6);
        assert_eq!(sum(|score| f64::from(score > 0.5)), 200.0);
        let mean = all.rows().map(|row| row[1]).sum::<f64>() / 2e6;
        assert!((sum(|score| score) / 2e6 - mean).abs() < 2e-4);
    }
}
