//! Each cluster's part in the error of a batch's estimate. Two batches that share clusters have correlated errors.

use std::borrow::Cow;
use std::collections::BTreeMap;

use ls_kernels::add;

/// What merged clusters show is taken for chance unless it is so many standard errors large.
pub(crate) const STANDARD_ERRORS: f64 = 3.0;

/// From [`Clusters::influence`](crate::Clusters::influence) or [`Assisted::influence`](crate::Assisted::influence).
#[derive(Clone, Debug)]
pub struct Influence {
    /// For each cluster, a part for each class.
    parts: BTreeMap<u64, Vec<f64>>,
    /// The number of buckets, if the clusters were merged.
    buckets: Option<u64>,
    /// For each class, the variance that is in no cluster.
    rest: Vec<f64>,
}

impl Influence {
    pub(crate) fn new(
        parts: BTreeMap<u64, Vec<f64>>,
        buckets: Option<u64>,
        rest: Vec<f64>,
    ) -> Self {
        Self { parts, buckets, rest }
    }

    /// Adds a part for each class to one cluster's.
    pub(crate) fn add(&mut self, id: u64, parts: &[f64]) {
        add_at(&mut self.parts, self.buckets.map_or(id, |buckets| id % buckets), parts);
    }

    /// Adds a variance that is in no cluster.
    pub(crate) fn add_rest(&mut self, class: usize, variance: f64) {
        self.rest[class] += variance;
    }

    /// For each class, the cluster-robust variance.
    pub(crate) fn variances(&self) -> Vec<f64> {
        (0..self.rest.len()).map(|class| self.variance(class)).collect()
    }

    fn variance(&self, class: usize) -> f64 {
        let clusters = self.parts.len() as f64;
        let squares: f64 = self.parts.values().map(|parts| parts[class].powi(2)).sum();
        squares * clusters / (clusters - 1.0).max(1.0) + self.rest[class]
    }

    /// The correlation of two batches' errors in one class's share. It is 0 if they have no cluster in common.
    pub(crate) fn correlation(&self, other: &Self, class: usize) -> f64 {
        if class >= self.rest.len().min(other.rest.len()) {
            return 0.0;
        }
        let [own, others] =
            [self, other].map(|one| match (one.buckets, self.buckets.or(other.buckets)) {
                (None, Some(buckets)) => Cow::Owned(in_buckets(&one.parts, buckets)),
                _ => Cow::Borrowed(&one.parts),
            });
        let product =
            |(key, parts): (&u64, &Vec<f64>)| Some(parts[class] * others.get(key)?[class]);
        let covariance: f64 = own.iter().filter_map(product).sum();
        let scale = (self.variance(class) * other.variance(class)).sqrt();
        // Merged clusters share buckets by chance, which gives a correlation of about one over the root of their number.
        let by_chance = self
            .buckets
            .or(other.buckets)
            .map_or(0.0, |buckets| STANDARD_ERRORS / (buckets as f64).sqrt());
        if covariance.abs() > by_chance * scale {
            (covariance / scale).clamp(-1.0, 1.0)
        } else {
            0.0
        }
    }
}

pub(crate) fn add_at(totals: &mut BTreeMap<u64, Vec<f64>>, key: u64, more: &[f64]) {
    add(totals.entry(key).or_insert_with(|| vec![0.0; more.len()]), more);
}

pub(crate) fn in_buckets(
    totals: &BTreeMap<u64, Vec<f64>>,
    buckets: u64,
) -> BTreeMap<u64, Vec<f64>> {
    let mut merged = BTreeMap::new();
    for (id, total) in totals {
        add_at(&mut merged, id % buckets, total);
    }
    merged
}
