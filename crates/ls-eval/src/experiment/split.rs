//! The splits of a data set.

use std::collections::HashSet;

use ls_core::{Classes, Prior};
use rand::RngExt;
use rand::seq::SliceRandom;

use super::data::{Data, Rows};
use super::settings::Experiment;
use crate::batches::{Batch, Batches};
use crate::error::{Error, Result, check_setting};
use crate::protocol::Shift;

/// The reuse of a pool is judged on this many batches.
const JUDGED_BATCHES: usize = 20;

impl Experiment {
    /// Each split of each data set, so that another tool can be scored on the same batches.
    pub fn each_split(&self) -> impl Iterator<Item = Result<Split>> {
        self.data.iter().flat_map(move |data| {
            (0..self.n_splits()).map(move |index| Split::new(self, data, index))
        })
    }
}

/// One division of a data set into source rows and a pool, with the batches drawn from the pool.
#[derive(Clone, Debug)]
pub struct Split {
    pub(super) dataset: String,
    pub(super) index: usize,
    pub(super) seed: u64,
    pub(super) classes: Classes<String>,
    pub(super) source: Part,
    pub(super) pool: Part,
    pub(super) batches: Batches,
    /// With the protocol `periods`: each source row's period, and the name of each batch's.
    pub(super) source_periods: Option<Vec<usize>>,
    pub(super) batch_names: Vec<String>,
    pub(super) warnings: Vec<String>,
}

/// Each class's name and rows.
pub(super) type ByClass = Vec<(String, Vec<usize>)>;

/// Rows of a data set, with their class indices.
#[derive(Clone, Debug, Default)]
pub(super) struct Part {
    pub(super) rows: Vec<usize>,
    pub(super) labels: Vec<usize>,
}

impl Part {
    pub(super) fn from_classes<'a>(classes: impl Iterator<Item = &'a [usize]>) -> Self {
        let mut pairs: Vec<(usize, usize)> = classes
            .enumerate()
            .flat_map(|(k, rows)| rows.iter().map(move |&row| (row, k)))
            .collect();
        pairs.sort_unstable();
        let (rows, labels) = pairs.into_iter().unzip();
        Self { rows, labels }
    }

    /// Its rows' values, of those of all rows.
    pub(super) fn select(&self, values: &[usize]) -> Vec<usize> {
        self.rows.iter().map(|&row| values[row]).collect()
    }

    pub(super) fn labels_of(&self, positions: &[usize]) -> Vec<usize> {
        positions.iter().map(|&position| self.labels[position]).collect()
    }
}

impl Split {
    pub(super) fn new(experiment: &Experiment, data: &Data, index: usize) -> Result<Self> {
        let mut by_class: ByClass =
            data.classes.labels().iter().map(|name| (name.clone(), Vec::new())).collect();
        for (row, &label) in data.labels.iter().enumerate() {
            by_class[label].1.push(row);
        }
        if data.samples.is_some() {
            return Self::whole(experiment, data, index, &by_class);
        }
        if matches!(data.rows, Rows::Features(_)) && by_class.len() > 2 {
            by_class.retain(|(_, rows)| rows.len() >= experiment.min_class_rows);
        }
        match experiment.protocol.shift {
            Shift::Periods { source, source_rows } => {
                Self::by_period(experiment, data, index, by_class, source, source_rows)
            }
            _ => Self::at_random(experiment, data, index, by_class),
        }
    }

    /// All rows are the source. The first split has the experiment's own seed, as adapting to the samples would.
    fn whole(
        experiment: &Experiment,
        data: &Data,
        index: usize,
        by_class: &ByClass,
    ) -> Result<Self> {
        let is_shifted = experiment.source_shift.is_some();
        check_setting("the number of source shifts", 1.0, !is_shifted, "0 with fixed samples")?;
        Ok(Self {
            dataset: data.name.clone(),
            index,
            seed: experiment.seed.wrapping_add(index as u64),
            classes: data.classes.clone(),
            source: Part::from_classes(by_class.iter().map(|(_, rows)| &rows[..])),
            pool: Part::default(),
            batches: Batches::none(),
            source_periods: None,
            batch_names: Vec::new(),
            warnings: Vec::new(),
        })
    }

    fn at_random(
        experiment: &Experiment,
        data: &Data,
        index: usize,
        mut by_class: ByClass,
    ) -> Result<Self> {
        let mut rng = ls_kernels::rng(experiment.seed, index);
        let seed = rng.random();
        let classes = Classes::new(by_class.iter().map(|(name, _)| name.clone()))?;
        for (name, rows) in &mut by_class {
            if rows.len() < 2 {
                return Err(Error::TooFewRows { class: name.clone(), found: rows.len() });
            }
            rows.shuffle(&mut rng);
        }
        let shuffled = Vec::from_iter(by_class.into_iter().map(|(_, rows)| rows));
        let fraction = experiment.test_fraction;
        let dealt = data.units().map(|units| units.deal(&shuffled, &[fraction, 1.0 - fraction]));
        let mut source = Vec::new();
        let mut pool = Vec::new();
        for (class, rows) in shuffled.iter().enumerate() {
            let (held, kept) = match &dealt {
                Some(parts) => (&parts[0][class][..], &parts[1][class][..]),
                None => rows.split_at(
                    ((fraction * rows.len() as f64).round() as usize).clamp(1, rows.len() - 1),
                ),
            };
            if held.is_empty() || kept.is_empty() {
                return Err(Error::TooFewClusters { class: classes.labels()[class].clone() });
            }
            pool.push(held);
            source.push(kept);
        }
        if let Some(shift) = &experiment.source_shift {
            let labels = Part::from_classes(source.iter().copied()).labels;
            let batches = shift.clone().seed(rng.random()).draw(&labels, source.len())?;
            subsample(&mut source, batches.make(index % batches.len()).population_prior());
        }
        let source = Part::from_classes(source.into_iter());
        let pool = Part::from_classes(pool.into_iter());
        let batches = experiment
            .protocol
            .clone()
            .seed(rng.random())
            .draw(&pool.labels, classes.n_classes())?;
        Ok(Self {
            dataset: data.name.clone(),
            index,
            seed,
            classes,
            source,
            pool,
            batches,
            source_periods: None,
            batch_names: Vec::new(),
            warnings: Vec::new(),
        })
    }

    /// The data set's name.
    pub fn dataset(&self) -> &str {
        &self.dataset
    }

    /// The split's number, from 0.
    pub fn index(&self) -> usize {
        self.index
    }

    /// The classes that it keeps, in the order of every estimate.
    pub fn classes(&self) -> &Classes<String> {
        &self.classes
    }

    /// The rows of the data set that everything is fitted on, counted from 0.
    pub fn source_rows(&self) -> &[usize] {
        &self.source.rows
    }

    /// The rows of the data set in each batch.
    pub fn batch_rows(&self) -> impl Iterator<Item = Vec<usize>> {
        self.batches.iter().map(|batch| self.rows_of(&batch))
    }

    pub(super) fn rows_of(&self, batch: &Batch) -> Vec<usize> {
        batch.rows().iter().map(|&position| self.pool.rows[position]).collect()
    }

    /// A warning if the pool is so small that batches are largely copies of a few rows.
    pub(super) fn reuse_warning(&self) -> Option<String> {
        let mut drawn = 0;
        let mut distinct = 0;
        for batch in self.batches.iter().take(JUDGED_BATCHES) {
            drawn += batch.rows().len();
            distinct += batch.rows().iter().collect::<HashSet<_>>().len();
        }
        let pool = self.pool.rows.len();
        (2 * distinct < drawn).then(|| {
            format!("the pool of {pool} rows is reused heavily: over half of a batch's rows are repeats, so errors reflect this pool's luck")
        })
    }
}

/// The largest subsample with this prior. No row is repeated, since a copy in another fold would
/// leak, and each class keeps two rows, so that it is still a class.
fn subsample(classes: &mut [&[usize]], prior: &Prior) {
    let total = classes
        .iter()
        .zip(prior.iter())
        .map(|(rows, share)| rows.len() as f64 / share)
        .fold(f64::INFINITY, f64::min);
    for (rows, share) in classes.iter_mut().zip(prior.iter()) {
        *rows = &rows[..((share * total).round() as usize).max(2).min(rows.len())];
    }
}
