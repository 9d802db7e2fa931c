//! A holdout whose rows have counts, sampling weights or clusters.
//!
//! Each row is repeated in proportion to its mass, so every method takes the weights without knowing of them.
//! Intervals and tests then ask the [`Design`] how many independent rows each class is worth.

use std::collections::HashMap;

use ls_core::Prior;
use ls_kernels::{RowOrder, add_scaled, dot};
use ls_store::State;
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::error::{Error, Result, check_usable};
use crate::holdout::Holdout;
use crate::row_weights::RowWeights;

/// Masses that are not whole multiples of the least weight are represented by at least so many rows.
const FEWEST_ROWS: f64 = 5e4;

/// A holdout is not expanded beyond so many rows, or so many scores.
const MOST_ROWS: f64 = 5e5;
const MOST_SCORES: f64 = 2e7;

/// Clusters that leave a holdout more than this share of its worth are too slight to mislead a fit.
const NEARLY_INDEPENDENT: f64 = 0.8;

/// What is known of how a holdout's rows were drawn.
#[derive(Clone, Debug)]
pub(crate) struct Design {
    /// For each class, the number of independent rows that would be as certain.
    pub(crate) effective_rows: Vec<f64>,
    /// Whether rows were repeated for their counts, and so are independent, or for their weights, and so are copies.
    pub(crate) is_counted: bool,
    pub(crate) is_weighted: bool,
    pub(crate) is_dependent: bool,
}

impl Design {
    pub(crate) fn state(&self) -> State {
        State::default()
            .with_numbers("effective_rows", &self.effective_rows)
            .with_flag("is_counted", self.is_counted)
            .with_flag("is_weighted", self.is_weighted)
            .with_flag("is_dependent", self.is_dependent)
    }

    pub(crate) fn restore(state: &State, n_classes: usize) -> Result<Self> {
        let effective_rows = state.vector("effective_rows", n_classes)?;
        State::check("effective_rows", effective_rows.iter().all(|&rows| rows >= 1.0))?;
        Ok(Self {
            effective_rows,
            is_counted: state.flag("is_counted")?,
            is_weighted: state.flag("is_weighted")?,
            is_dependent: state.flag("is_dependent")?,
        })
    }
}

/// The factor on a variance that was estimated from so many clusters of so many rows: the squared ratio of
/// their two Student quantiles (Korn and Graubard 1998). It is 1 for fewer than two clusters.
pub fn few_clusters_factor(clusters: f64, rows: f64) -> f64 {
    // Past this many degrees of freedom the quantile is the normal one, to four digits.
    const MOST_FREEDOM: f64 = 1e4;
    let quantile = |units: f64| {
        StudentsT::new(0.0, 1.0, (units - 1.0).min(MOST_FREEDOM)).map(|t| t.inverse_cdf(0.975))
    };
    match (quantile(clusters), quantile(rows)) {
        (Ok(of_clusters), Ok(of_rows)) => (of_clusters / of_rows).powi(2).max(1.0),
        _ => 1.0,
    }
}

impl Holdout {
    /// States how the rows were drawn: with counts or sampling weights, in clusters, or both. Rows with one
    /// number in `clusters` need not be independent. State any periods first.
    ///
    /// With counts or weights, the result has each row several times, in proportion to its mass.
    ///
    /// ```
    /// use ls_quantify::{Acc, Holdout, Posteriors, Quantifier, RowWeights};
    ///
    /// // A test finds 80 of 100 cases, and flags 10 of 500 others.
    /// let study = Holdout::new(Posteriors::binary(&[1.0, 0.0, 1.0, 0.0])?, &[1, 1, 0, 0])?;
    /// let study = study.sampled(Some(&RowWeights::counts(vec![80.0, 20.0, 10.0, 490.0])?), None)?;
    /// let screened = Posteriors::binary(&[vec![1.0; 49], vec![0.0; 451]].concat())?;
    /// assert!((Acc::new().fit(&study)?.estimate(&screened)?.target_prior()[1] - 0.1).abs() < 1e-9);
    /// # Ok::<(), ls_quantify::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::RowCount`] unless each row has one of each, [`Error::EmptyClass`] for a class with no weight, and
    /// [`Error::Unusable`] if this has been stated before.
    pub fn sampled(self, weights: Option<&RowWeights>, clusters: Option<&[usize]>) -> Result<Self> {
        if weights.is_none() && clusters.is_none() {
            return Ok(self);
        }
        let rows = self.n_rows();
        check_usable("a holdout's design", self.design().is_none(), "stated once")?;
        if let Some(found) = clusters.map(<[usize]>::len).filter(|&found| found != rows) {
            return Err(Error::RowCount { what: "clusters", rows, found });
        }
        let ones = RowWeights::counts(vec![1.0; rows])?;
        let weights = weights.unwrap_or(&ones);
        weights.check_rows(rows)?;

        let mut classes = self.spread_rows(usize::MAX);
        for (class, rows) in classes.iter_mut().enumerate() {
            rows.retain(|&row| weights.mass(row) > 0.0);
            if rows.is_empty() {
                return Err(Error::EmptyClass { class: self.classes()[class].clone() });
            }
        }
        let drawn = Drawn::new(&self, weights, clusters, &classes)?;
        let effective_rows = Vec::from_iter(classes.iter().map(|rows| drawn.effective_rows(rows)));
        let is_counted = weights.row_counts().iter().any(|&count| count != 1.0);
        let is_weighted = classes.iter().flatten().any(|&row| drawn.weight(row) != 1.0);
        let n_counted: f64 = classes.iter().flatten().map(|&row| drawn.count(row)).sum();
        let worth = effective_rows.iter().sum::<f64>() / n_counted;
        let is_same = !is_counted && !is_weighted && n_counted == rows as f64;
        if is_same && worth > 1.0 - 1e-9 {
            return Ok(self);
        }
        let is_dependent = is_weighted || worth < NEARLY_INDEPENDENT;
        let design = Design { effective_rows, is_counted, is_weighted, is_dependent };
        let label_prior = Prior::from_counts(classes.iter().map(|rows| drawn.total(rows)))?;
        let repeated = if is_same { Vec::from_iter(0..rows) } else { drawn.repeated(&classes) };
        self.redrawn(&repeated, design, label_prior)
    }

    /// Whether its stated weights or clusters make many rows depend on others. Leaving one row out of a fit then
    /// does not put it out of sample.
    pub fn has_dependent_rows(&self) -> bool {
        self.design().is_some_and(|design| design.is_dependent)
    }
}

/// The rows as they were drawn, with weights in units of the least.
struct Drawn<'a> {
    holdout: &'a Holdout,
    weights: &'a RowWeights,
    clusters: Option<&'a [usize]>,
    least_weight: f64,
    /// The weight of the row that a random unit of mass is in.
    typical_weight: f64,
}

impl<'a> Drawn<'a> {
    fn new(
        holdout: &'a Holdout,
        weights: &'a RowWeights,
        clusters: Option<&'a [usize]>,
        classes: &[Vec<usize>],
    ) -> Result<Self> {
        let rows = classes.concat();
        let all_weights = || rows.iter().map(|&row| weights.sampling_weights()[row]);
        let least_weight = all_weights().fold(f64::MAX, f64::min);
        let is_in_range = all_weights().all(|weight| weight / least_weight <= 1e100);
        check_usable("a holdout's weights", is_in_range, "within a factor of 1e100")?;
        let drawn = Self { holdout, weights, clusters, least_weight, typical_weight: 1.0 };
        Ok(Self { typical_weight: drawn.squares(&rows) / drawn.total(&rows), ..drawn })
    }

    fn count(&self, row: usize) -> f64 {
        self.weights.row_counts()[row]
    }

    fn weight(&self, row: usize) -> f64 {
        self.weights.sampling_weights()[row] / self.least_weight
    }

    fn mass(&self, row: usize) -> f64 {
        self.count(row) * self.weight(row)
    }

    fn total(&self, rows: &[usize]) -> f64 {
        rows.iter().map(|&row| self.mass(row)).sum()
    }

    fn squares(&self, rows: &[usize]) -> f64 {
        rows.iter().map(|&row| self.mass(row) * self.weight(row)).sum()
    }

    /// The rows of one class are worth `s² / v`, where `s²` is the variance of their scores and `v` the linearised
    /// variance of their mean, and no more than Kish's size. Both have one more error of a typical weight, since
    /// the heavy rows may be too few to show any.
    fn effective_rows(&self, rows: &[usize]) -> f64 {
        let view = self.holdout.posteriors().view();
        let mass = self.total(rows);
        let mut mean = vec![0.0; view.ncols()];
        for &row in rows {
            add_scaled(&mut mean, self.mass(row) / mass, view.row_slice(row));
        }
        // An error moves two scores by 1.
        let mut spread = 2.0 * self.typical_weight;
        let mut variance = spread * self.typical_weight;
        let mut totals: HashMap<usize, usize> = HashMap::new();
        let mut sums: Vec<Vec<f64>> = Vec::new();
        for &row in rows {
            let residual = Vec::from_iter(view.row(row).iter().zip(&mean).map(|(p, m)| p - m));
            spread += self.mass(row) * dot(&residual, &residual);
            let Some(clusters) = self.clusters else {
                variance += self.mass(row) * self.weight(row) * dot(&residual, &residual);
                continue;
            };
            let place = *totals.entry(clusters[row]).or_insert(sums.len());
            sums.resize(totals.len(), vec![0.0; mean.len()]);
            add_scaled(&mut sums[place], self.mass(row), &residual);
        }
        variance += sums.iter().map(|sum| dot(sum, sum)).sum::<f64>();
        let counted = rows.iter().map(|&row| self.count(row)).sum();
        let kish = mass * (mass / self.squares(rows));
        let size = (mass * (spread / variance)).min(kish);
        (size / few_clusters_factor(sums.len() as f64, counted)).max(1.0)
    }

    /// Each row as often as its mass says: exactly if that can be done, and otherwise by systematic sampling
    /// along each class's scores.
    fn repeated(&self, classes: &[Vec<usize>]) -> Vec<usize> {
        let all = classes.concat();
        let total = self.total(&all);
        let most = (MOST_SCORES / classes.len() as f64).min(MOST_ROWS).max(all.len() as f64);
        let is_whole = |&row: &usize| (self.mass(row) - self.mass(row).round()).abs() < 1e-9;
        let size = if all.iter().all(is_whole) { total } else { total.max(FEWEST_ROWS) }.min(most);
        let mut repeated = Vec::new();
        for rows in classes {
            let mass = self.total(rows);
            let scale = (size * (mass / total)).round().max(1.0) / mass;
            let start = repeated.len();
            let mut reached = 0.0;
            for &row in rows {
                reached += self.mass(row);
                repeated.resize(start + (scale * reached).round() as usize, row);
            }
        }
        repeated.sort_unstable();
        repeated
    }
}
