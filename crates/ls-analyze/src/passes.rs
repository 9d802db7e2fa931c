//! A target whose shards stay on other machines.
//!
//! Each group's solver asks for sums at one point after another. So that all groups share each pass, a solver is run
//! on the answers that it has had until it asks a new question, and is run again once that has been answered.

use ls_auto::Solved;
use ls_quantify::Summary;

use crate::analysis::Analysis;
use crate::analyzer::Analyzer;
use crate::error::Result;
use crate::shard::{Shard, pack};
use crate::stream::Stream;

/// The points that a group's solver has asked about, each with the sums there.
type Answers = Vec<(Vec<f64>, Summary)>;

#[derive(Clone)]
enum Progress {
    Asks(Vec<f64>),
    Solved(Box<Solved>),
}

impl Analyzer {
    /// Analyses a target whose rows are never gathered. `pass` gets a point, and returns [`Shard::reduce`] of every
    /// shard at it. Moment matching makes one pass, and a likelihood method a few, however many groups there are.
    ///
    /// # Errors
    ///
    /// Those of `pass` and of [`Stream::finish`], or shards of another analyzer.
    pub fn analyze_shards(
        &self,
        mut pass: impl FnMut(&[f64]) -> ls_quantify::Result<Vec<Shard>>,
    ) -> Result<Analysis> {
        let mut merged_pass = |point: &[f64]| -> Result<Stream<'_>> {
            let mut stream = self.stream();
            for shard in pass(point)? {
                stream.add_shard(shard)?;
            }
            Ok(stream)
        };
        let mut first = merged_pass(&[])?;
        let mut answers = Vec::new();
        for total in &mut first.totals {
            total.sums.allow_for_clusters();
            answers.push(vec![(Vec::new(), total.sums.summary.clone())]);
        }

        let mut progress = vec![Progress::Asks(Vec::new()); answers.len()];
        loop {
            progress = first.each_group(0..answers.len(), |group, _| match &progress[group] {
                Progress::Asks(_) => self.solve_from(&answers[group]),
                solved => Ok(solved.clone()),
            })?;
            let asked =
                Vec::from_iter(progress.iter().enumerate().filter_map(|(group, progress)| {
                    if let Progress::Asks(point) = progress { Some((group, point)) } else { None }
                }));
            if asked.is_empty() {
                break;
            }
            let mut packed = Vec::new();
            for &(group, point) in &asked {
                pack(first.groups.name(group).unwrap_or_default(), point, &mut packed);
            }
            let answered = merged_pass(&packed)?;
            for (group, point) in asked {
                let place =
                    first.groups.name(group).map_or(Ok(0), |name| answered.groups.find(0, name))?;
                let total = answered.totals.get(place).ok_or(ls_core::Error::NoRows)?;
                let mut summary = total.sums.summary.clone();
                summary.apply_design_effect(first.totals[group].sums.design_effect());
                answers[group].push((point.clone(), summary));
            }
        }
        for progress in progress {
            if let Progress::Solved(solved) = progress {
                first.solved.push(*solved);
            }
        }
        first.finish()
    }

    fn solve_from(&self, answers: &Answers) -> ls_quantify::Result<Progress> {
        let mut asked = None;
        let mut pass = |point: &[f64]| match answers.iter().find(|(known, _)| is_same(known, point))
        {
            Some((_, summary)) => Ok(summary.clone()),
            None => {
                asked.get_or_insert_with(|| point.to_vec());
                // Any error stops the solver, and this one goes no further.
                Err(ls_quantify::Error::NoWeight)
            }
        };
        let solved = Solved::in_passes(&*self.quantifier, &mut pass, self.level);
        match asked {
            Some(point) => Ok(Progress::Asks(point)),
            None => Ok(Progress::Solved(Box::new(solved?))),
        }
    }
}

fn is_same(one: &[f64], other: &[f64]) -> bool {
    one.iter().map(|x| x.to_bits()).eq(other.iter().map(|x| x.to_bits()))
}
