//! Collects a target chunk by chunk, and then answers for each group of its rows.

use ls_core::Posteriors;
use ls_quantify::{
    Diagnosis, Diagnostics, Encoded, Estimate, Holdout, Interval, Quantifier, Summary,
};

use crate::failure::Result;

pub const DEFAULT_LEVEL: f64 = 0.95;

pub struct Analysis<'a> {
    quantifier: &'a dyn Quantifier,
    summaries: Vec<Summary>,
    /// The level of the intervals, with the tests and their summaries. `None` for `--point-only`.
    trust: Option<(f64, Diagnostics, Vec<Summary>)>,
}

pub struct Finding {
    pub rows: usize,
    pub estimate: Estimate,
    pub interval: Option<Interval>,
    pub diagnosis: Option<Diagnosis>,
}

impl<'a> Analysis<'a> {
    pub fn new(quantifier: &'a dyn Quantifier, holdout: &Holdout, level: Option<f64>) -> Self {
        Self {
            quantifier,
            summaries: Vec::new(),
            trust: level.map(|level| (level, Diagnostics::fit(holdout), Vec::new())),
        }
    }

    /// `groups` lists each group in the chunk with its rows. Groups are numbered as they appear.
    pub fn add(&mut self, chunk: &Posteriors, groups: &[(usize, Vec<usize>)]) -> Result<()> {
        merge(&mut self.summaries, &self.quantifier.encode(chunk)?, groups)?;
        match &mut self.trust {
            Some((_, diagnostics, summaries)) => {
                merge(summaries, &diagnostics.encode(chunk)?, groups)
            }
            None => Ok(()),
        }
    }

    pub fn finish(self) -> ls_quantify::Result<Vec<Finding>> {
        let finding = |(group, summary): (usize, &Summary)| {
            let estimate = self.quantifier.solve(summary)?;
            let mut interval = None;
            let mut diagnosis = None;
            if let Some((level, diagnostics, summaries)) = &self.trust {
                interval = Some(self.quantifier.interval(summary, &estimate, *level)?);
                diagnosis = Some(diagnostics.solve(&summaries[group])?);
            }
            Ok(Finding { rows: summary.n_rows(), estimate, interval, diagnosis })
        };
        self.summaries.iter().enumerate().map(finding).collect()
    }
}

fn merge(
    summaries: &mut Vec<Summary>,
    encoded: &Encoded,
    groups: &[(usize, Vec<usize>)],
) -> Result<()> {
    for (group, rows) in groups {
        let summary = encoded.summarize(rows)?;
        match summaries.get_mut(*group) {
            Some(total) => total.merge(summary)?,
            None => summaries.push(summary),
        }
    }
    Ok(())
}
