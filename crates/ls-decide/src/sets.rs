//! Conformal prediction sets under label shift (Podkopaev and Ramdas 2021).
//!
//! A row's set has each class whose probability is not unusually low for a true class. With holdout
//! rows `i` of weight `w(yᵢ) = q(yᵢ) / n(yᵢ)` and own probability `pᵢ`, a class `y` with the probability
//! `p` is left out if
//!
//! ```text
//! w(y) + Σ_{pᵢ ≤ p} w(yᵢ)  ≤  (1 − level) (w(y) + Σ w(yᵢ))
//! ```

use ls_core::{Posteriors, Prior, Weights};

use crate::error::{Result, check_count, check_level, check_support, class_counts};

/// Equal scores may differ by this share after rounding, and must still be treated alike.
const ROUNDING: f64 = 1e-9;

const WHAT: &str = "a level";

/// Gives each row a set of classes that has the true one with a stated chance.
///
/// The sets are as small as can be, so one may be empty: no class is likely enough, and the row is
/// among the least sure.
///
/// ```
/// use ls_decide::{Posteriors, Sets};
///
/// // Each class's own probability is 0.3 at its lowest, of nine.
/// let scores = [vec![0.7], vec![0.1; 8], vec![0.3], vec![0.9; 8]].concat();
/// let sets = Sets::per_class(&Posteriors::binary(&scores)?, &[[0; 9], [1; 9]].concat(), 0.9)?;
/// assert!(sets.members(&[0.6, 0.4]).eq([0, 1]) && sets.members(&[0.8, 0.2]).eq([0]));
/// # Ok::<(), ls_decide::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize, serde::Serialize))]
pub struct Sets {
    level: f64,
    is_per_class: bool,
    /// The least probability at which each class is in the set.
    cutoffs: Vec<f64>,
    /// What each probability is multiplied by first, before the row is normalised again.
    factors: Vec<f64>,
}

impl Sets {
    /// Sets that cover `level` of all the rows of a target with this mix. The holdout's probabilities
    /// must be corrected as the target's will be, by a calibration that was not fitted on them.
    ///
    /// # Errors
    ///
    /// A level that is not between 0 and 1 or that the holdout is too small to support, or labels or a
    /// mix that do not fit the rows.
    pub fn weighted(
        holdout: &Posteriors,
        labels: &[usize],
        mix: &Prior,
        level: f64,
    ) -> Result<Self> {
        let counts = check(holdout, labels, level)?;
        check_count("shares", counts.len(), mix.len())?;
        check_support(WHAT, level, None, labels.len())?;
        let weight = |class: usize| mix[class] / counts[class] as f64;
        let rows = ascending(holdout, labels);
        let mut sum = 0.0;
        let mut sums = Vec::with_capacity(rows.len());
        for &(_, label) in &rows {
            sum += weight(label);
            sums.push(sum);
        }
        let cutoff = |class: usize| {
            let room = (1.0 - level) * (weight(class) + sum) * (1.0 + ROUNDING) - weight(class);
            let last = sums.partition_point(|&sum| sum <= room).min(rows.len() - 1);
            if room < 0.0 { 0.0 } else { rows[last].0 }
        };
        Ok(Self::new(level, false, (0..counts.len()).map(cutoff).collect()))
    }

    /// Sets that cover `level` of each class's rows, and so hold under any mix.
    ///
    /// # Errors
    ///
    /// Those of [`weighted`](Self::weighted), where each class must be large enough by itself.
    pub fn per_class(holdout: &Posteriors, labels: &[usize], level: f64) -> Result<Self> {
        let counts = check(holdout, labels, level)?;
        let mut classes = vec![Vec::new(); counts.len()];
        for (probability, label) in ascending(holdout, labels) {
            classes[label].push(probability);
        }
        let mut cutoffs = Vec::new();
        for (class, own) in classes.iter().enumerate() {
            check_support(WHAT, level, Some(class), own.len())?;
            let rank = ((1.0 - level) * (own.len() + 1) as f64 * (1.0 + 2.0 * ROUNDING)) as usize;
            cutoffs.push(own[rank.clamp(1, own.len()) - 1]);
        }
        Ok(Self::new(level, true, cutoffs))
    }

    fn new(level: f64, is_per_class: bool, cutoffs: Vec<f64>) -> Self {
        Self { level, is_per_class, factors: vec![1.0; cutoffs.len()], cutoffs }
    }

    /// The same sets, for rows that have since been multiplied by these weights.
    ///
    /// # Errors
    ///
    /// Another number of classes, or a weight of 0.
    pub fn reweighted(mut self, weights: &Weights) -> Result<Self> {
        self.check(weights.len())?;
        for (factor, &weight) in self.factors.iter_mut().zip(weights.iter()) {
            crate::error::check_setting("a weight", weight, weight >= 1e-150, "above 0")?;
            *factor /= weight;
        }
        Ok(self)
    }

    /// The classes in the set of a row with these probabilities, in order.
    pub fn members(&self, probabilities: &[f64]) -> impl Iterator<Item = usize> {
        let masses = probabilities.iter().zip(&self.factors).map(|(p, factor)| p * factor);
        let sum = masses.clone().sum::<f64>() * (1.0 - ROUNDING);
        masses
            .zip(&self.cutoffs)
            .enumerate()
            .filter(move |(_, (mass, cutoff))| *mass >= *cutoff * sum)
            .map(|(class, _)| class)
    }

    /// The chance that a set has the true class.
    pub fn level(&self) -> f64 {
        self.level
    }

    /// Whether that holds for each class.
    pub fn is_per_class(&self) -> bool {
        self.is_per_class
    }

    /// The classes that are in every set, because the holdout has too few of their rows, or gives too
    /// many of them no probability.
    pub fn always_included(&self) -> impl Iterator<Item = usize> {
        (0..self.cutoffs.len()).filter(|&class| self.cutoffs[class] == 0.0)
    }

    /// Checks that they are for so many classes, as after loading.
    ///
    /// # Errors
    ///
    /// [`Error::Count`](crate::Error::Count).
    pub fn check(&self, n_classes: usize) -> Result<()> {
        check_count("classes in the sets", n_classes, self.cutoffs.len())?;
        check_count("classes in the sets", n_classes, self.factors.len())
    }
}

fn check(holdout: &Posteriors, labels: &[usize], level: f64) -> Result<Vec<usize>> {
    check_level("the level of the sets", level)?;
    check_count("labels", holdout.n_rows(), labels.len())?;
    class_counts(labels, holdout.n_classes())
}

/// Each row's probability of its own class, with that class.
fn ascending(holdout: &Posteriors, labels: &[usize]) -> Vec<(f64, usize)> {
    let mut rows: Vec<_> =
        holdout.rows().zip(labels).map(|(row, &label)| (row[label], label)).collect();
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    rows
}
