//! Which rows the batches have.

use ls_core::Prior;
use ls_kernels::Rng;
use rand::RngExt;
use rand::distr::weighted::WeightedIndex;

use crate::error::{Error, Result};
use crate::protocol::Protocol;

/// A protocol's batches for one pool. Each is made when it is asked for, from its own random
/// stream, so the order and the thread do not matter.
#[derive(Clone, Debug)]
pub struct Batches(Origin);

#[derive(Clone, Debug)]
enum Origin {
    Drawn(Sampler),
    #[cfg_attr(not(feature = "experiments"), expect(dead_code))]
    Listed(Vec<Batch>),
}

#[derive(Clone, Debug)]
struct Sampler {
    protocol: Protocol,
    rows_by_class: Vec<Vec<usize>>,
    pool_prior: Prior,
    len: usize,
}

/// Rows of a pool: drawn with replacement within each class, or those of one period.
#[derive(Clone, Debug, PartialEq)]
pub struct Batch {
    rows: Vec<usize>,
    prior: Prior,
    population_prior: Prior,
}

impl Batch {
    /// The row numbers in the pool. Drawn ones come class by class.
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    /// The share of each class among these rows, against which errors are measured.
    pub fn prior(&self) -> &Prior {
        &self.prior
    }

    /// The prior that the rows were drawn for, which intervals should cover.
    pub fn population_prior(&self) -> &Prior {
        &self.population_prior
    }
}

impl Protocol {
    /// The batches of a pool whose rows have these class indices.
    ///
    /// # Errors
    ///
    /// A setting that is out of range, [`Error::EmptyClass`], [`Error::TooManyBatches`], or
    /// [`Error::NoPeriods`] for [`Protocol::periods`], which draws nothing.
    pub fn draw(&self, labels: &[usize], n_classes: usize) -> Result<Batches> {
        let pool_prior = Prior::from_labels(labels, n_classes)?;
        if let Some(class) = pool_prior.iter().position(|&share| share == 0.0) {
            return Err(Error::EmptyClass { class });
        }
        let mut rows_by_class = vec![Vec::new(); n_classes];
        for (row, &label) in labels.iter().enumerate() {
            rows_by_class[label].push(row);
        }
        let len = self.n_batches(n_classes)?;
        Ok(Batches(Origin::Drawn(Sampler {
            protocol: self.clone(),
            rows_by_class,
            pool_prior,
            len,
        })))
    }
}

impl Batches {
    /// Those of a split that has no pool.
    #[cfg(feature = "experiments")]
    pub(crate) fn none() -> Self {
        Self(Origin::Listed(Vec::new()))
    }

    /// One batch for each period that has rows, in order. A period is its own population.
    #[cfg(feature = "experiments")]
    pub(crate) fn of_periods(
        periods: &[usize],
        labels: &[usize],
        n_classes: usize,
    ) -> Result<Self> {
        let mut rows_by_period = std::collections::BTreeMap::<usize, Vec<usize>>::new();
        for (row, &period) in periods.iter().enumerate() {
            rows_by_period.entry(period).or_default().push(row);
        }
        if rows_by_period.is_empty() {
            return Err(ls_core::Error::NoRows.into());
        }
        let mut batches = Vec::new();
        for rows in rows_by_period.into_values() {
            let labels: Vec<usize> = rows.iter().map(|&row| labels[row]).collect();
            let prior = Prior::from_labels(&labels, n_classes)?;
            batches.push(Batch { rows, population_prior: prior.clone(), prior });
        }
        Ok(Self(Origin::Listed(batches)))
    }

    /// The number of batches, which is at least 1.
    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        match &self.0 {
            Origin::Drawn(sampler) => sampler.len,
            Origin::Listed(batches) => batches.len(),
        }
    }

    /// One batch, or `None` past the end.
    pub fn get(&self, index: usize) -> Option<Batch> {
        (index < self.len()).then(|| self.make(index))
    }

    /// Each batch, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Batch> {
        (0..self.len()).map(|index| self.make(index))
    }

    pub(crate) fn make(&self, index: usize) -> Batch {
        match &self.0 {
            Origin::Drawn(sampler) => sampler.draw(index),
            Origin::Listed(batches) => batches[index].clone(),
        }
    }
}

impl Sampler {
    fn draw(&self, index: usize) -> Batch {
        let mut rng = ls_kernels::rng(self.protocol.seed, index);
        let shares = self.protocol.shares(index, &self.pool_prior, &mut rng);
        let population_prior = Prior::from_counts(shares).expect("the protocol was checked");
        let counts = self.counts(&population_prior, &mut rng);
        let mut rows = Vec::with_capacity(self.protocol.batch_size);
        for (class, &count) in self.rows_by_class.iter().zip(&counts) {
            rows.extend((0..count).map(|_| class[rng.random_range(0..class.len())]));
        }
        let prior =
            Prior::from_counts(counts.iter().map(|&count| count as f64)).expect("a batch has rows");
        Batch { rows, prior, population_prior }
    }

    fn counts(&self, prior: &Prior, rng: &mut Rng) -> Vec<usize> {
        let size = self.protocol.batch_size;
        if !self.protocol.is_iid {
            return apportion(prior, size);
        }
        let classes = WeightedIndex::new(prior.iter()).expect("a prior has mass");
        let mut counts = vec![0; prior.len()];
        for _ in 0..size {
            counts[rng.sample(&classes)] += 1;
        }
        counts
    }
}

/// Whole counts that sum to `total`, by the method of largest remainders.
fn apportion(prior: &Prior, total: usize) -> Vec<usize> {
    let exact: Vec<f64> = prior.iter().map(|share| share * total as f64).collect();
    let mut counts: Vec<usize> = exact.iter().map(|&count| count as usize).collect();
    let mut order: Vec<usize> = (0..prior.len()).collect();
    order.sort_by(|&a, &b| exact[b].fract().total_cmp(&exact[a].fract()));
    let left = total.saturating_sub(counts.iter().sum());
    for &class in order.iter().take(left) {
        counts[class] += 1;
    }
    counts
}
