//! Matching histograms of the posteriors (González-Castro, Alaiz-Rodríguez and Alegre 2013; Maletzke,
//! dos Reis, Cherman and Batista 2019).

use std::ops::RangeInclusive;

use ls_core::Posteriors;
use ls_core::ndarray::Array2;
use ls_kernels::{RowOrder, matrix, median};
use ls_store::State;

use super::divergence::{least_hellinger, least_topsoe};
use crate::error::{Error, Result, check_setting};
use crate::estimate::Estimate;
use crate::family::{FitId, FittedMoments, Matching, Prediction, RowFeatures};
use crate::holdout::Holdout;
use crate::quantifier::{Method, Quantifier, built_in_method};
use crate::requirements::Requirements;
use crate::solve::Solution;

/// One bin says nothing, and with more than this, nearly all would be empty.
pub(super) const BINS: RangeInclusive<usize> = 2..=1_000;

/// HDy, for two classes: the mix of the classes' score histograms that is nearest to the target's.
/// The answer is the median over 10, 20, ..., 110 bins.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Hdy;

/// DMy, for any number of classes: one histogram per class probability, and the mix with the least
/// mean squared Hellinger distance to the target's.
#[derive(Clone, Debug)]
pub struct Dmy {
    bins: usize,
}

impl Hdy {
    /// The method, which has no settings.
    pub fn new() -> Self {
        Self
    }

    /// Counts each class's histograms.
    ///
    /// # Errors
    ///
    /// [`Error::NotBinary`] unless there are two classes.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedMoments> {
        self.requirements().check_classes(holdout.n_classes())?;
        let channels = (1..=11).map(|tens| Channel { class: 1, bins: 10 * tens }).collect();
        let histograms = Histograms::fit(holdout, channels, Combination::Median);
        FittedMoments::new(FitId::new(holdout, "hdy", &[]), holdout, histograms)
    }
}

impl Method for Hdy {
    built_in_method!();

    fn requirements(&self) -> Requirements {
        Requirements::moments(Prediction::Soft).with_two_classes("HDy")
    }
}

impl Default for Dmy {
    fn default() -> Self {
        Self { bins: 8 }
    }
}

impl Dmy {
    /// The method with 8 bins.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of equal bins in each histogram.
    #[must_use]
    pub fn bins(self, bins: usize) -> Self {
        Self { bins }
    }

    /// Counts each class's histograms.
    ///
    /// # Errors
    ///
    /// [`Error::Setting`] unless there are from 2 to 1,000 bins.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedMoments> {
        self.check_settings()?;
        // Of two probabilities, the second says all there is.
        let first = usize::from(holdout.n_classes() == 2);
        let channels =
            (first..holdout.n_classes()).map(|class| Channel { class, bins: self.bins }).collect();
        let histograms = Histograms::fit(holdout, channels, Combination::Joint);
        FittedMoments::new(FitId::new(holdout, "dmy", &[self.bins as u64]), holdout, histograms)
    }
}

impl Method for Dmy {
    built_in_method!();

    fn requirements(&self) -> Requirements {
        Requirements::moments(Prediction::Soft)
    }

    fn check_settings(&self) -> Result<()> {
        check_setting("bins", self.bins as f64, BINS.contains(&self.bins), "from 2 to 1000")
    }
}

/// DyS, for two classes: the mix of the classes' score histograms with the least Topsøe distance to the
/// target's.
#[derive(Clone, Debug, Default)]
pub struct Dys(Dmy);

impl Dys {
    /// The method with 8 bins.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of equal bins.
    #[must_use]
    pub fn bins(self, bins: usize) -> Self {
        Self(self.0.bins(bins))
    }

    /// Counts each class's histogram.
    ///
    /// # Errors
    ///
    /// [`Error::NotBinary`] unless there are two classes, and [`Error::Setting`] unless there are from 2
    /// to 1,000 bins.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedMoments> {
        self.check_settings()?;
        self.requirements().check_classes(holdout.n_classes())?;
        let bins = self.0.bins;
        let histograms =
            Histograms::fit(holdout, vec![Channel { class: 1, bins }], Combination::Topsoe);
        FittedMoments::new(FitId::new(holdout, "dys", &[bins as u64]), holdout, histograms)
    }
}

impl Method for Dys {
    built_in_method!();

    fn requirements(&self) -> Requirements {
        Requirements::moments(Prediction::Soft).with_two_classes("DyS")
    }

    fn check_settings(&self) -> Result<()> {
        self.0.check_settings()
    }
}

/// One histogram: of which class's probability, and in how many equal bins.
struct Channel {
    class: usize,
    bins: usize,
}

#[derive(PartialEq)]
enum Combination {
    /// One mix for all the histograms together.
    Joint,
    /// The median of each histogram's own answer, for two classes.
    Median,
    /// The one histogram of two classes, in Topsøe distance. The others are in Hellinger's.
    Topsoe,
}

/// The bins of all the histograms are numbered in one run, as cells.
struct Histograms {
    channels: Vec<Channel>,
    /// For each cell, the share of each class that falls in it.
    shares: Array2<f64>,
    combination: Combination,
}

fn n_cells(channels: &[Channel]) -> usize {
    channels.iter().map(|channel| channel.bins).sum()
}

/// The cell of each row in each histogram.
fn cells(channels: &[Channel], rows: &Posteriors) -> Array2<u32> {
    let mut cells = Vec::with_capacity(rows.n_rows() * channels.len());
    for row in rows.rows() {
        let mut first = 0;
        for &Channel { class, bins } in channels {
            let bin = ((row[class] * bins as f64) as usize).min(bins - 1);
            cells.push((first + bin) as u32);
            first += bins;
        }
    }
    matrix(cells, channels.len())
}

impl Histograms {
    fn fit(holdout: &Holdout, channels: Vec<Channel>, combination: Combination) -> Self {
        let mut shares = Array2::zeros((n_cells(&channels), holdout.n_classes()));
        let cells = cells(&channels, holdout.posteriors());
        for (row, &label) in cells.row_slices().zip(holdout.labels()) {
            let share = 1.0 / holdout.counts()[label] as f64;
            for &cell in row {
                shares[[cell as usize, label]] += share;
            }
        }
        Self { channels, shares, combination }
    }

    fn median_answer(&self, holdout: &Holdout, target: &[f64]) -> Result<Solution> {
        let mut positives = Vec::new();
        let mut is_optimal = true;
        let mut first = 0;
        for channel in &self.channels {
            // A fine histogram of a small batch may share no bin with the holdout's, and has no say.
            if let Ok(answer) = least_hellinger(
                &self.shares,
                target,
                first..first + channel.bins,
                holdout.label_prior(),
            ) {
                positives.push(answer.point[1] / (answer.point[0] + answer.point[1]));
                is_optimal &= answer.is_optimal;
            }
            first += channel.bins;
        }
        let positive = median(positives).ok_or(Error::Unexplained)?;
        Ok(Solution::new(vec![1.0 - positive, positive], is_optimal))
    }
}

impl Matching for Histograms {
    fn features(&self, rows: &Posteriors) -> Option<RowFeatures> {
        Some(RowFeatures::cells(cells(&self.channels, rows), self.shares.nrows()))
    }

    fn solve(&self, holdout: &Holdout, mean: &[f64]) -> Result<Estimate> {
        let solution = match self.combination {
            Combination::Joint => {
                least_hellinger(&self.shares, mean, 0..mean.len(), holdout.label_prior())?
            }
            Combination::Topsoe => least_topsoe(&self.shares, mean, holdout.label_prior())?,
            Combination::Median => self.median_answer(holdout, mean)?,
        };
        solution.into_estimate(holdout.label_prior())
    }

    fn state(&self) -> Option<State> {
        let state = State::of_kind("histograms")
            .with_indices("classes", self.channels.iter().map(|channel| channel.class))
            .with_indices("bins", self.channels.iter().map(|channel| channel.bins))
            .with_matrix("shares", &self.shares)
            .with_flag("takes_median", self.combination == Combination::Median)
            .with_flag("is_topsoe", self.combination == Combination::Topsoe);
        Some(state)
    }
}

pub(crate) fn restore(state: &State, holdout: &Holdout) -> Result<Box<dyn Quantifier>> {
    let classes = state.indices("classes", holdout.n_classes())?;
    let bins = state.indices("bins", BINS.end() + 1)?;
    State::check("bins", !bins.is_empty() && bins.len() == classes.len() && !bins.contains(&0))?;
    let channels: Vec<Channel> =
        classes.into_iter().zip(bins).map(|(class, bins)| Channel { class, bins }).collect();
    let shares = state.matrix("shares", (n_cells(&channels), holdout.n_classes()))?;
    let combination = if state.flag("takes_median")? {
        Combination::Median
    } else if state.has("is_topsoe") && state.flag("is_topsoe")? {
        Combination::Topsoe
    } else {
        Combination::Joint
    };
    Ok(Box::new(FittedMoments::restore(
        state,
        holdout,
        Histograms { channels, shares, combination },
    )?))
}
