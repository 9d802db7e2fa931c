//! Which priors the batches have.

use ls_core::Prior;
use ls_kernels::Rng;
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::{Gamma, Open01};

use crate::error::{Error, Result, check_count, check_setting};

/// A seeded rule for drawing batches at chosen priors from a labelled pool.
///
/// The defaults are batches of 500 rows and the seed 0. A random protocol has 100 batches, and a
/// list of priors has one for each.
///
/// ```
/// use ls_eval::Protocol;
///
/// let labels = [0, 0, 1, 1];
/// let batches = Protocol::grid(3).batch_size(10).draw(&labels, 2)?;
/// let shares: Vec<f64> = batches.iter().map(|batch| batch.prior()[0]).collect();
/// assert_eq!(shares, [0.0, 0.5, 1.0]);
/// # Ok::<(), ls_eval::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Protocol {
    pub(crate) shift: Shift,
    pub(crate) batch_size: usize,
    batches: Option<usize>,
    pub(crate) seed: u64,
    pub(crate) is_iid: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Shift {
    Grid { points: usize },
    Fixed(Vec<Prior>),
    Natural,
    Dirichlet { alpha: f64 },
    KnockOut { fraction: f64 },
    TweakOne { share: f64 },
    Minority { classes: usize, share: f64 },
    Periods { source: f64, source_rows: usize },
}

impl Protocol {
    /// The most batches in a protocol.
    pub const MAX_BATCHES: usize = 1_000_000;

    /// The most rows in a batch.
    pub const MAX_BATCH_SIZE: usize = 10_000_000;

    fn new(shift: Shift) -> Self {
        Self { shift, batch_size: 500, batches: None, seed: 0, is_iid: false }
    }

    /// Every prior whose shares are among `points` even steps from 0 to 1 (APP).
    ///
    /// Their number grows fast with the classes; past a few, use [`uniform`](Self::uniform).
    pub fn grid(points: usize) -> Self {
        Self::new(Shift::Grid { points })
    }

    /// The given priors.
    pub fn fixed(priors: impl IntoIterator<Item = Prior>) -> Self {
        Self::new(Shift::Fixed(priors.into_iter().collect()))
    }

    /// Priors that are uniform on the simplex (UPP).
    pub fn uniform() -> Self {
        Self::dirichlet(1.0)
    }

    /// Rows drawn at random, so that the pool's prior is not shifted (NPP).
    pub fn natural() -> Self {
        Self::new(Shift::Natural).iid(true)
    }

    /// Priors from a symmetric Dirichlet distribution. A small `alpha` gives a sparse shift.
    pub fn dirichlet(alpha: f64) -> Self {
        Self::new(Shift::Dirichlet { alpha })
    }

    /// The pool's prior, after one class at random has lost this fraction of its rows.
    pub fn knock_out(fraction: f64) -> Self {
        Self::new(Shift::KnockOut { fraction })
    }

    /// One class at random has this share, and the others split the rest evenly.
    pub fn tweak_one(share: f64) -> Self {
        Self::new(Shift::TweakOne { share })
    }

    /// This many classes at random each have this share, and the others split the rest evenly.
    pub fn minority(classes: usize, share: f64) -> Self {
        Self::new(Shift::Minority { classes, share })
    }

    /// A data set's own periods, with no resampling. The first `source` share of them are the
    /// source, cut at random to `source_rows` rows, and each later one is a batch.
    ///
    /// It is for an experiment whose data have periods. The number and size of batches do not apply.
    pub fn periods(source: f64, source_rows: usize) -> Self {
        Self::new(Shift::Periods { source, source_rows })
    }

    /// Sets the rows in each batch.
    #[must_use]
    pub fn batch_size(self, batch_size: usize) -> Self {
        Self { batch_size, ..self }
    }

    /// Sets the number of batches: in all for a random protocol, and per prior for a list.
    #[must_use]
    pub fn batches(self, batches: usize) -> Self {
        Self { batches: Some(batches), ..self }
    }

    /// Sets the seed.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Chooses whether each row's class is drawn from the prior, as in a real sample. Otherwise,
    /// and by default, the class counts are the prior's, rounded.
    #[must_use]
    pub fn iid(self, is_iid: bool) -> Self {
        Self { is_iid, ..self }
    }

    pub(crate) fn is_listed(&self) -> bool {
        matches!(self.shift, Shift::Grid { .. } | Shift::Fixed(_))
    }

    pub(crate) fn n_repeats(&self) -> usize {
        self.batches.unwrap_or(if self.is_listed() { 1 } else { 100 })
    }

    /// Checks the settings, and counts the batches.
    pub(crate) fn n_batches(&self, n_classes: usize) -> Result<usize> {
        let is_valid = (1..=Self::MAX_BATCH_SIZE).contains(&self.batch_size);
        check_setting("batch_size", self.batch_size as f64, is_valid, "from 1 to 10000000")?;
        check_setting("batches", 0.0, self.batches != Some(0), "at least 1")?;
        let check_share = |name, share: f64| {
            check_setting(name, share, (0.0..=1.0).contains(&share), "from 0 to 1")
        };
        let mut listed = None;
        match &self.shift {
            Shift::Grid { points } => {
                check_setting("points", *points as f64, *points >= 2, "at least 2")?;
                listed = Some(compositions(points - 1, n_classes));
            }
            Shift::Fixed(priors) => {
                check_setting("the number of priors", 0.0, !priors.is_empty(), "at least 1")?;
                priors.iter().try_for_each(|prior| {
                    check_count("classes in each prior", n_classes, prior.len())
                })?;
                listed = Some(priors.len() as f64);
            }
            Shift::Natural => {}
            Shift::Periods { .. } => return Err(Error::NoPeriods),
            Shift::Dirichlet { alpha } => {
                check_setting("alpha", *alpha, (1e-9..=1e9).contains(alpha), "from 1e-9 to 1e9")?
            }
            Shift::KnockOut { fraction } => check_share("fraction", *fraction)?,
            Shift::TweakOne { share } => check_share("share", *share)?,
            Shift::Minority { classes, share } => {
                check_setting(
                    "classes",
                    *classes as f64,
                    (1..n_classes).contains(classes),
                    "at least 1, and fewer than all",
                )?;
                check_share("classes × share", *classes as f64 * share)?;
            }
        }

        let count = listed.unwrap_or(1.0) * self.n_repeats() as f64;
        let limit = Self::MAX_BATCHES;
        if count > limit as f64 {
            Err(Error::TooManyBatches { count, limit })
        } else {
            Ok(count as usize)
        }
    }

    /// The prior of one batch, up to scale.
    pub(crate) fn shares(&self, batch: usize, pool_prior: &Prior, rng: &mut Rng) -> Vec<f64> {
        let n_classes = pool_prior.len();
        let listed = batch / self.n_repeats();
        let mut some_classes = |count: usize, share: f64| {
            let mut shares =
                vec![(1.0 - count as f64 * share) / (n_classes - count) as f64; n_classes];
            shares[..count].fill(share);
            shares.shuffle(rng);
            shares
        };
        match self.shift {
            Shift::Grid { points } => nth_composition(listed, points - 1, n_classes),
            Shift::Fixed(ref priors) => priors[listed].to_vec(),
            Shift::Natural | Shift::Periods { .. } => pool_prior.to_vec(),
            Shift::TweakOne { share } => some_classes(1, share),
            Shift::Minority { classes, share } => some_classes(classes, share),
            Shift::Dirichlet { alpha } => dirichlet(alpha, n_classes, rng),
            Shift::KnockOut { fraction } => {
                let mut shares = pool_prior.to_vec();
                shares[rng.random_range(0..n_classes)] *= 1.0 - fraction;
                shares
            }
        }
    }
}

/// `Gamma(α)` is `Gamma(α + 1) × U^(1/α)`, which in logarithms does not underflow for a small `α`.
fn dirichlet(alpha: f64, n_classes: usize, rng: &mut Rng) -> Vec<f64> {
    let gamma = Gamma::new(alpha + 1.0, 1.0).expect("alpha was checked");
    let logs: Vec<f64> = (0..n_classes)
        .map(|_| rng.sample(gamma).ln() + rng.sample::<f64, _>(Open01).ln() / alpha)
        .collect();
    let largest = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    logs.iter().map(|log| (log - largest).exp()).collect()
}

/// The number of ways to split `steps` among `parts`.
fn compositions(steps: usize, parts: usize) -> f64 {
    (1..parts).fold(1.0, |count, part| (count * (steps as f64 + part as f64) / part as f64).round())
}

/// The split at `index`, in lexicographic order.
fn nth_composition(mut index: usize, mut steps: usize, parts: usize) -> Vec<f64> {
    let mut shares = Vec::with_capacity(parts);
    for remaining in (1..parts).rev() {
        let mut taken = 0;
        while index as f64 >= compositions(steps - taken, remaining) {
            index -= compositions(steps - taken, remaining) as usize;
            taken += 1;
        }
        shares.push(taken as f64);
        steps -= taken;
    }
    shares.push(steps as f64);
    shares
}
