//! Rows that are not independent, such as the answers to one question.
//!
//! A mean over such rows has the variance `Σ_g (its sum of residuals in cluster g)²`. The design effect is the ratio
//! of that to the variance for independent rows, over all the classes' probabilities (Rao and Scott 1981).
//!
//! Past a limit, clusters are merged by their hashes into so many buckets. Those are still independent, so the
//! variance stays unbiased, and memory is bounded.

use std::collections::BTreeMap;

use ls_kernels::{add_scaled, mix};
use ls_quantify::{Result, check_usable, few_clusters_factor};

use crate::influence::{Influence, STANDARD_ERRORS, add_at, in_buckets};
use crate::moments::Moments;

/// A hash of a cluster's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct ClusterId(pub(crate) u64);

impl ClusterId {
    /// That of a row with a blank name, which is a cluster by itself.
    pub(crate) const BLANK: Self = Self(0);

    /// A whole number is the same with or without `.0`.
    pub fn of(name: &str) -> Self {
        let name = name.trim();
        let whole = name.strip_suffix(".0").filter(|whole| whole.parse::<i128>().is_ok());
        match whole.unwrap_or(name) {
            "" => Self::BLANK,
            // The two further words spread the last one over all the bits.
            name => Self(mix(0, name.bytes().map(u64::from).chain([0, 0])).max(1)),
        }
    }
}

/// The sums of the probabilities in each cluster of a batch.
///
/// ```
/// use ls_survey::{ClusterId, Clusters};
///
/// // Each of 1,000 questions has the same verdict five times.
/// let mut clusters = Clusters::new(2);
/// for row in 0..5000 {
///     let pass = f64::from(row / 5 % 2);
///     clusters.add(ClusterId::of(&(row / 5).to_string()), &[1.0 - pass, pass], 1.0, 1.0);
/// }
/// assert!((clusters.design_effect() - 5.0).abs() < 0.02);
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Clusters {
    buckets: u64,
    is_merged: bool,
    /// For each cluster or bucket, its sum of each probability and then its mass.
    totals: BTreeMap<u64, Vec<f64>>,
    /// The number of rows that have a cluster. One with a count is that many.
    rows: f64,
    /// Over all rows, by `c w` and by `c w²`; and by `c w²` over those in no cluster.
    by_mass: Moments,
    by_squares: Moments,
    loose: Moments,
}

impl Clusters {
    /// No rows yet. It keeps up to 4,096 clusters apart.
    pub fn new(n_classes: usize) -> Self {
        Self::with_buckets(n_classes, 4096)
    }

    /// The same with another limit, of at least 2.
    pub fn with_buckets(n_classes: usize, buckets: usize) -> Self {
        let none = Moments::new(n_classes);
        Self {
            buckets: buckets.max(2) as u64,
            is_merged: false,
            totals: BTreeMap::new(),
            rows: 0.0,
            by_mass: none.clone(),
            by_squares: none.clone(),
            loose: none,
        }
    }

    /// Takes a row, which has a probability for each class.
    pub fn add(&mut self, id: ClusterId, probabilities: &[f64], count: f64, weight: f64) {
        let (mass, n_classes) = (count * weight, self.n_classes());
        if mass == 0.0 || probabilities.len() != n_classes {
            return;
        }
        self.by_mass.add(probabilities.iter().copied(), mass);
        self.by_squares.add(probabilities.iter().copied(), mass * weight);
        if id == ClusterId::BLANK {
            return self.loose.add(probabilities.iter().copied(), mass * weight);
        }
        self.rows += count;
        let total = self.totals.entry(self.key(id)).or_insert_with(|| vec![0.0; n_classes + 1]);
        add_scaled(&mut total[..n_classes], mass, probabilities);
        total[n_classes] += mass;
        self.keep_within_limit();
    }

    /// Takes the rows that another has gathered.
    ///
    /// # Errors
    ///
    /// Another number of classes or of buckets, after which nothing has changed.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        let is_alike = other.fits(self.n_classes()) && other.buckets == self.buckets;
        check_usable("clusters", is_alike, "of the same classes")?;
        self.rows += other.rows;
        self.by_mass.merge(&other.by_mass);
        self.by_squares.merge(&other.by_squares);
        self.loose.merge(&other.loose);
        if other.is_merged && !self.is_merged {
            self.merge_into_buckets();
        }
        for (&id, total) in &other.totals {
            let key = self.key(ClusterId(id));
            add_at(&mut self.totals, key, total);
        }
        self.keep_within_limit();
        Ok(())
    }

    /// Whether it is for so many classes.
    pub fn fits(&self, n_classes: usize) -> bool {
        [&self.by_mass, &self.by_squares, &self.loose].iter().all(|sums| sums.fits(n_classes))
            && self.totals.values().all(|total| total.len() == n_classes + 1)
            && self.buckets >= 2
    }

    /// How many times noisier the mean probability is than with independent rows, and at least 1. It allows for
    /// having been estimated from few clusters. It is 1 if no id repeats, or all rows have the same.
    pub fn design_effect(&self) -> f64 {
        if !self.do_repeat() {
            return 1.0;
        }
        let influence = self.influence_of(&vec![1.0; self.n_classes()]);
        let clustered: f64 = influence.variances().iter().sum();
        let own = |class: usize| self.by_squares.about(class, self.by_mass.mean(class));
        let independent = (0..self.n_classes()).map(own).sum::<f64>() / self.by_mass.mass.powi(2);
        let effective_rows = self.by_mass.mass * (self.by_mass.mass / self.by_squares.mass);
        // Scores that are equal but for rounding show nothing.
        if independent * effective_rows < 1e-12 {
            return 1.0;
        }
        let effect = self.evident(clustered / independent * (1.0 - 1.0 / self.rows));
        if self.is_merged && effect == 1.0 {
            return 1.0;
        }
        (effect * few_clusters_factor(self.totals.len() as f64, self.rows))
            .min(effective_rows)
            .max(1.0)
    }

    /// Each cluster's part in the error of the mean probabilities, by which batches are paired.
    pub fn influence(&self) -> Influence {
        self.influence_of(&vec![1.0; self.n_classes()])
    }

    /// Whether some of several clusters have more than one row, as far as is known.
    pub(crate) fn do_repeat(&self) -> bool {
        self.totals.len() > 1 && self.rows > self.totals.len() as f64
    }

    /// A ratio of variances, or 1 if it is less or if merging alone could have given it.
    pub(crate) fn evident(&self, effect: f64) -> f64 {
        let noise = if self.is_merged { (2.0 / self.buckets as f64).sqrt() } else { 0.0 };
        if effect > 1.0 + STANDARD_ERRORS * noise { effect } else { 1.0 }
    }

    /// Each cluster's part in the error of the mean of each class's probability times its slope.
    pub(crate) fn influence_of(&self, slopes: &[f64]) -> Influence {
        let (n_classes, mass) = (self.n_classes(), self.by_mass.mass);
        let parts = |total: &[f64]| {
            let part = |k: usize| total[k] - total[n_classes] * self.by_mass.mean(k);
            Vec::from_iter((0..n_classes).map(|k| slopes[k] * part(k) / mass))
        };
        let loose =
            |k: usize| self.loose.about(k, self.by_mass.mean(k)) * (slopes[k] / mass).powi(2);
        Influence::new(
            self.totals.iter().map(|(&key, total)| (key, parts(total))).collect(),
            self.is_merged.then_some(self.buckets),
            (0..n_classes).map(loose).collect(),
        )
    }

    /// The bytes to send, as little-endian words.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut words = vec![self.n_classes() as u64, self.buckets, u64::from(self.is_merged)];
        words.push(self.rows.to_bits());
        for Moments { mass, sums, squares } in [&self.by_mass, &self.by_squares, &self.loose] {
            words.extend([mass].into_iter().chain(sums).chain(squares).map(|sum| sum.to_bits()));
        }
        for (&key, total) in &self.totals {
            words.extend([key].into_iter().chain(total.iter().map(|sum| sum.to_bits())));
        }
        words.into_iter().flat_map(u64::to_le_bytes).collect()
    }

    /// Loads bytes that were sent, unless they are damaged.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (words, []) = bytes.as_chunks() else { return None };
        let words = Vec::from_iter(words.iter().copied().map(u64::from_le_bytes));
        let numbers = |words: &[u64]| Vec::from_iter(words.iter().copied().map(f64::from_bits));
        let (&[n_classes, buckets, is_merged, rows], rest) = words.split_first_chunk()?;
        let n_classes = usize::try_from(n_classes).ok().filter(|&n| n < words.len())?;
        let (moments, totals) = rest.split_at_checked(3 * (1 + 2 * n_classes))?;
        let [by_mass, by_squares, loose] = std::array::from_fn(|index| {
            let own = numbers(&moments[index * (1 + 2 * n_classes)..][..1 + 2 * n_classes]);
            let (sums, squares) = own[1..].split_at(n_classes);
            Moments { mass: own[0], sums: sums.to_vec(), squares: squares.to_vec() }
        });
        let totals = totals.chunks(n_classes + 2).map(|own| (own[0], numbers(&own[1..]))).collect();
        let (is_merged, rows) = (is_merged == 1, f64::from_bits(rows));
        Some(Self { buckets, is_merged, totals, rows, by_mass, by_squares, loose })
            .filter(|clusters| clusters.fits(n_classes))
    }

    fn n_classes(&self) -> usize {
        self.by_mass.sums.len()
    }

    fn key(&self, id: ClusterId) -> u64 {
        if self.is_merged { id.0 % self.buckets } else { id.0 }
    }

    fn keep_within_limit(&mut self) {
        if self.totals.len() as u64 > self.buckets {
            self.merge_into_buckets();
        }
    }

    fn merge_into_buckets(&mut self) {
        self.totals = in_buckets(&self.totals, self.buckets);
        self.is_merged = true;
    }
}
