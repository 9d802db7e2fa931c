//! The split that trains on the early periods, and makes a batch of each later one.

use std::collections::{BTreeSet, HashSet};

use ls_core::Classes;
use rand::RngExt;
use rand::seq::SliceRandom;

use super::data::{Data, Rows};
use super::settings::Experiment;
use super::split::{ByClass, Part, Split};
use crate::batches::Batches;
use crate::error::{Error, Result, check_setting};

impl Split {
    pub(super) fn by_period(
        experiment: &Experiment,
        data: &Data,
        index: usize,
        by_class: ByClass,
        share: f64,
        most_rows: usize,
    ) -> Result<Self> {
        check_setting("source", share, share > 0.0 && share < 1.0, "between 0 and 1")?;
        check_setting("rows", most_rows as f64, most_rows >= 2, "at least 2")?;
        let is_shifted = experiment.source_shift.is_some();
        check_setting(
            "the number of source shifts",
            1.0,
            !is_shifted,
            "0 with the protocol `periods`",
        )?;
        let periods = data.periods.as_ref().ok_or(Error::NoPeriods)?;
        let n_periods = periods.names.len();
        if n_periods < 2 {
            return Err(Error::OnePeriod);
        }
        let n_early = ((share * n_periods as f64).round() as usize).clamp(1, n_periods - 1);
        let is_early = |row: &usize| periods.of_rows[*row] < n_early;

        let mut rng = ls_kernels::rng(experiment.seed, index);
        let seed = rng.random();
        let mut early: Vec<usize> =
            by_class.iter().flat_map(|(_, rows)| rows).copied().filter(is_early).collect();
        early.shuffle(&mut rng);
        let kept: HashSet<usize> = early.into_iter().take(most_rows).collect();

        let mut warnings = Vec::new();
        if periods.is_doubtful {
            warnings.push("the rows are not sorted by period, so the periods were taken in order of first appearance; to set their order, write them as numbers or as dates like 2026-03-31".to_owned());
        }
        let mut names = Vec::new();
        let mut source: Vec<Vec<usize>> = Vec::new();
        let mut pool: Vec<Vec<usize>> = Vec::new();
        for (name, rows) in by_class {
            let own: Vec<usize> = rows.iter().copied().filter(|row| kept.contains(row)).collect();
            let later: Vec<usize> = rows.into_iter().filter(|row| !is_early(row)).collect();
            match (&data.rows, own.is_empty()) {
                // Its column of scores cannot be left out.
                (Rows::Posteriors(_), true) => return Err(Error::NoSourceRows { class: name }),
                (Rows::Features(_), true) => warnings.push(format!(
                    "class '{name}' has no source rows, so its {} later rows were left out",
                    later.len()
                )),
                (_, false) => {
                    names.push(name);
                    source.push(own);
                    pool.push(later);
                }
            }
        }
        let classes = Classes::new(names)?;
        let source = Part::from_classes(source.iter().map(Vec::as_slice));
        let pool = Part::from_classes(pool.iter().map(Vec::as_slice));
        let periods_of = |part: &Part| -> Vec<usize> {
            part.rows.iter().map(|&row| periods.of_rows[row]).collect()
        };
        let later = periods_of(&pool);
        Ok(Self {
            dataset: data.name.clone(),
            index,
            seed,
            batches: Batches::of_periods(&later, &pool.labels, classes.n_classes())?,
            source_periods: Some(periods_of(&source)),
            batch_names: BTreeSet::from_iter(later)
                .into_iter()
                .map(|period| periods.names[period].clone())
                .collect(),
            classes,
            source,
            pool,
            warnings,
        })
    }
}
