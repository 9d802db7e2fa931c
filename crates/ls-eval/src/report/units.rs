//! The units across which methods are ranked and tested.

use crate::results::averages::mean;
use crate::results::{Cell, Results, Series};
use crate::statistics::ranks;

/// Errors that differ by less than this share differ only by rounding and the solvers' tolerance.
const TIE: f64 = 1e-6;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    DataSets,
    /// Fixed samples or periods, which have rows of their own.
    Batches,
    /// Drawn batches share a pool and a classifier, so their splits are the units.
    Splits,
}

pub(super) struct Units {
    pub(super) kind: Kind,
    /// For each unit, the error of each method that did not fail.
    pub(super) errors: Vec<Vec<Option<f64>>>,
}

impl Units {
    /// The data sets, or the units of the only one.
    pub(super) fn of_all(results: &Results) -> Self {
        match results.datasets().as_slice() {
            [(_, series)] => Self::within(results, series),
            datasets => {
                let error = |series: &Series<'_>| mean(series.split_means(results.metric)?);
                let errors = datasets
                    .iter()
                    .map(|(_, series)| with_ties(series.iter().map(error).collect()));
                Self { kind: Kind::DataSets, errors: errors.collect() }
            }
        }
    }

    /// Those of one data set. A sample's or a period's error is its mean over the splits.
    pub(super) fn within(results: &Results, series: &[Series<'_>]) -> Self {
        let metric = results.metric;
        let cells = || series.iter().flat_map(|series| &series.0);
        let named = cells().map(|cell| names(cell)).find(|names| !names.is_empty());
        let Some(named) = named else {
            let split = |split: usize| {
                series.iter().map(|series| mean(series.0[split].errors(metric))).collect()
            };
            return Self {
                kind: Kind::Splits,
                errors: (0..results.n_splits).map(split).map(with_ties).collect(),
            };
        };
        let is_whole = Vec::from_iter(
            series.iter().map(|series| series.0.iter().all(|cell| names(cell) == named)),
        );
        let batch = |index: usize| {
            let error = |(series, is_whole): (&Series<'_>, &bool)| {
                let cells = series.0.iter().filter(|_| *is_whole);
                mean(cells.map(|cell| cell.batches()[index].errors[metric as usize]))
            };
            series.iter().zip(&is_whole).map(error).collect()
        };
        Self { kind: Kind::Batches, errors: (0..named.len()).map(batch).map(with_ties).collect() }
    }

    pub(super) fn name(&self) -> &'static str {
        match self.kind {
            Kind::DataSets => "data sets",
            Kind::Batches => "samples or periods",
            Kind::Splits => "splits",
        }
    }

    /// Each method's mean rank. A failure ranks last.
    pub(super) fn mean_ranks(&self) -> Vec<f64> {
        let mut sums = vec![0.0; self.errors[0].len()];
        for errors in &self.errors {
            let errors = Vec::from_iter(errors.iter().map(|error| error.unwrap_or(f64::INFINITY)));
            ls_kernels::add(&mut sums, &ranks(&errors));
        }
        sums.iter().map(|sum| sum / self.errors.len() as f64).collect()
    }
}

/// Those of its samples or periods.
fn names(cell: &Cell) -> Vec<&str> {
    cell.batches().iter().filter_map(|batch| batch.period.as_deref()).collect()
}

pub(super) fn is_tied(a: f64, b: f64) -> bool {
    (a - b).abs() <= TIE * a.abs().max(b.abs())
}

/// Makes errors that are tied equal.
fn with_ties(mut errors: Vec<Option<f64>>) -> Vec<Option<f64>> {
    for index in 0..errors.len() {
        if let Some(error) = errors[index] {
            errors[index] = errors
                .iter()
                .flatten()
                .copied()
                .find(|&other| is_tied(error, other))
                .or(Some(error));
        }
    }
    errors
}
