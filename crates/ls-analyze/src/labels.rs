//! The pass that brings a target's own labels into its estimates.

use std::sync::Arc;

use ls_core::{Classes, Label, Verdicts, conventional_positive};
use ls_quantify::{Corrector, Summary, UnknownShare, Warning, WarningKind};
use ls_survey::{Assisted, Imbalance, LabelledSample};

use crate::analysis::Analysis;
use crate::analyzer::Analyzer;
use crate::best_guess::BestGuess;
use crate::corrections::Corrections;
use crate::error::{Error, Result};
use crate::groups::{Groups, split};
use crate::report::{Heading, Report};
use crate::scores::not_random;
use crate::target::Target;

/// The scores' sign of a new class is dropped if the labels would have missed it less often than this.
const SIGNIFICANCE: f64 = 0.05;

impl Analyzer {
    /// As [`analyze`](Self::analyze), and the target's labels enter the estimate. They must be those
    /// of a random sample of its rows, or of [picked](Analysis::picker) rows.
    ///
    /// # Errors
    ///
    /// Those of `analyze` and of [`Analysis::label_stream`].
    pub fn analyze_with_labels(&self, target: &Target<'_>) -> Result<Analysis> {
        let mut stream = self.stream();
        stream.add(target)?;
        let mut stream = stream.finish()?.label_stream()?;
        stream.add(target)?;
        let mut analysis = stream.finish()?;
        analysis.correct(target)?;
        Ok(analysis)
    }

    /// What a [`LabelStream`] would keep of one part of a target, for [`LabelStream::merge`] on another machine:
    /// the number of each group that the part has, with its sample. The analyzer must hold the first pass's corrections.
    ///
    /// # Errors
    ///
    /// [`Error::NoCorrection`], and those of [`LabelStream::add`].
    pub fn label_shard(&self, target: &Target<'_>) -> Result<Vec<(usize, LabelledSample)>> {
        let corrections = self.corrections.as_deref().ok_or(Error::NoCorrection)?;
        let posteriors = BestGuess::new(Some(self), corrections.clone())?.rows(target)?;
        let rows: Vec<&[f64]> = posteriors.rows().collect();
        let mut samples = Vec::new();
        for part in corrections.groups.split(target)? {
            let mut sample = LabelledSample::new(posteriors.n_classes());
            for row in part.rows {
                sample.add(&target.row(row, rows[row]))?;
            }
            samples.push((part.group, sample));
        }
        Ok(samples)
    }
}

impl Analysis {
    /// Starts a second pass over the same target, after which its labels have entered the estimates.
    ///
    /// # Errors
    ///
    /// [`Error::NeedsIntervals`] if this analysis has none, or has used the labels already.
    pub fn label_stream(self) -> Result<LabelStream> {
        let level = self
            .analyzer
            .as_ref()
            .and_then(|analyzer| analyzer.level)
            .filter(|_| !self.uses_labels);
        let level = level.filter(|_| self.reports.iter().all(|report| report.interval.is_some()));
        let level = level.ok_or(Error::NeedsIntervals { what: "using the labels" })?;
        let samples = self
            .reports
            .iter()
            .map(|report| LabelledSample::new(report.classes().n_classes()))
            .collect();
        let guess = Box::new(BestGuess::of(&self)?);
        Ok(LabelStream { start: Start::Analysis(Box::new(self), guess), samples, level })
    }
}

/// A pass over a partly labelled target. Its memory grows only with the labelled rows.
#[derive(Debug)]
pub struct LabelStream {
    start: Start,
    /// One for each group.
    samples: Vec<LabelledSample>,
    level: f64,
}

#[derive(Debug)]
enum Start {
    Analysis(Box<Analysis>, Box<BestGuess>),
    NoHoldout {
        classes: Classes<String>,
        groups: Box<Groups>,
        sizes: Vec<Summary>,
        /// The number of verdicts whose meanings were learnt from these labels.
        fitted_sets: usize,
        /// What the clusters are called.
        cluster_name: Option<String>,
    },
}

impl LabelStream {
    /// Starts the only pass over a target for which there is no holdout. The reports have no tests, and
    /// their source prior is the mean probability. If the scores are from `verdicts` that were fitted on
    /// this target's own labels, the intervals allow for that.
    ///
    /// # Errors
    ///
    /// [`Error::Core`] if two classes are written alike.
    pub fn without_holdout<L: Label>(
        classes: &Classes<L>,
        verdicts: Option<&Verdicts>,
        level: f64,
    ) -> Result<Self> {
        let classes = Classes::new(classes.labels().iter().map(ToString::to_string))?;
        let start = Start::NoHoldout {
            classes,
            groups: Box::default(),
            sizes: Vec::new(),
            fitted_sets: fitted_sets(verdicts),
            cluster_name: None,
        };
        Ok(Self { start, samples: Vec::new(), level })
    }

    /// Takes the next block, with all of its rows, labelled or not.
    ///
    /// # Errors
    ///
    /// Another number of classes, a group that the first pass lacked, or groups in only some blocks.
    pub fn add(&mut self, target: &Target<'_>) -> Result<()> {
        let (parts, posteriors) = match &mut self.start {
            Start::Analysis(_, guess) => {
                (guess.corrections.groups.split(target)?, guess.rows(target)?)
            }
            Start::NoHoldout { classes, groups, sizes, cluster_name, .. } => {
                let expected = classes.n_classes();
                let found = target.posteriors.n_classes();
                if found != expected {
                    return Err(Error::ClassCount { expected, found });
                }
                if !sizes.is_empty() {
                    groups.check(target.groups.is_some())?;
                }
                let parts = split(target, |row, name| groups.insert(row, name));
                let parts = parts.inspect_err(|_| groups.truncate(sizes.len()))?;
                let encoded = ls_quantify::Encoded::of_probabilities(target.posteriors);
                for part in &parts {
                    let size = target.summarize(&encoded, &part.rows)?;
                    match sizes.get_mut(part.group) {
                        Some(total) => total.merge(size)?,
                        None => sizes.push(size),
                    }
                }
                if cluster_name.is_none() {
                    *cluster_name = target.cluster_ids().map(|(name, _)| name.to_owned());
                }
                self.samples.resize(sizes.len(), LabelledSample::new(expected));
                (parts, target.posteriors.clone())
            }
        };
        let rows: Vec<&[f64]> = posteriors.rows().collect();
        for part in parts {
            for row in part.rows {
                self.samples[part.group].add(&target.row(row, rows[row]))?;
            }
        }
        Ok(())
    }

    /// Takes a part that [`Analyzer::label_shard`] gathered.
    ///
    /// # Errors
    ///
    /// A part of another analysis.
    pub fn merge(&mut self, part: Vec<(usize, LabelledSample)>) -> Result<()> {
        let is_first_pass = matches!(self.start, Start::NoHoldout { .. });
        for (group, sample) in part {
            let total = self.samples.get_mut(group).filter(|_| !is_first_pass);
            total.ok_or(ls_quantify::Error::DifferentFit)?.merge(sample)?;
        }
        Ok(())
    }

    /// The analysis with the labels in it. A group keeps its estimate, with a warning, if it has none or if they are
    /// plainly no random sample.
    ///
    /// # Errors
    ///
    /// No rows, a level that is not between 0 and 1, or [`Error::MostlyUnknown`]. With no holdout,
    /// [`Error::NoLabels`] and [`Error::LabelsNotRandom`].
    pub fn finish(self) -> Result<Analysis> {
        let are_biased = are_biased(&self.samples);
        let analysis = match self.start {
            Start::Analysis(analysis, _) => {
                let Analysis { mut reports, analyzer, corrections, .. } = *analysis;
                check_known(&self.samples, &corrections.groups)?;
                for ((report, sample), is_biased) in
                    reports.iter_mut().zip(&self.samples).zip(are_biased)
                {
                    if is_biased {
                        report.has_biased_labels = true;
                        report.other_warnings.push(not_random("they were set aside"));
                        continue;
                    }
                    let unlabelled =
                        report.interval.as_ref().map(|interval| (&report.estimate, interval));
                    match sample.solve(unlabelled, self.level)? {
                        Some(assisted) => revise(report, &assisted),
                        None => report.other_warnings.push(Warning::new(
                            WarningKind::NoLabels,
                            "no target row has a label, so the estimate rests on the holdout alone",
                        )),
                    }
                }
                Analysis::new(&analyzer.expect("the stream was started with one"), reports)?
            }
            Start::NoHoldout { classes, groups, mut sizes, fitted_sets, cluster_name } => {
                check_known(&self.samples, &groups)?;
                let n_labels: f64 = self.samples.iter().map(LabelledSample::n_labels).sum();
                let mut found = Vec::new();
                for (index, sample) in self.samples.into_iter().enumerate() {
                    let group = || groups.name(index).map(str::to_owned);
                    if are_biased[index] {
                        return Err(Error::LabelsNotRandom { group: group() });
                    }
                    let effect = sample.design_effect();
                    sizes[index].apply_design_effect(effect.unwrap_or(1.0));
                    let share = sample.n_labels() / n_labels.max(1.0);
                    let assisted =
                        sample.with_fitted_means(fitted_sets, share).solve(None, self.level)?;
                    found.push((
                        assisted.ok_or_else(|| Error::NoLabels { group: group() })?,
                        cluster_name.clone().zip(effect),
                    ));
                }
                from_labels(classes, *groups, &sizes, found)?.in_order()
            }
        };
        Ok(analysis.with_labels_used())
    }
}

/// In how many sets of rows the scores are the labels' own means.
pub(crate) fn fitted_sets(verdicts: Option<&Verdicts>) -> usize {
    verdicts.filter(|verdicts| !verdicts.are_classes()).map_or(1, |verdicts| verdicts.names().len())
}

/// Whether each group's labels are plainly no random sample: by themselves, or with those of all groups.
fn are_biased(samples: &[LabelledSample]) -> Vec<bool> {
    let imbalances = Vec::from_iter(
        samples.iter().map(|sample| [1, samples.len()].map(|n| sample.imbalance(n))),
    );
    Imbalance::are_not_random(imbalances.iter().map(<[Imbalance; 2]>::each_ref))
}

/// Refuses labels that mostly stand for no known class, since they are then coded in another way. One group may have
/// many such rows, but needs a label of a known class.
fn check_known(samples: &[LabelledSample], groups: &Groups) -> Result<()> {
    let weights = Vec::from_iter(samples.iter().map(LabelledSample::label_weights));
    if weights.iter().map(|[known, unknown]| unknown - known).sum::<f64>() > 0.0 {
        return Err(Error::MostlyUnknown { group: None });
    }
    match weights.iter().position(|&[known, unknown]| known == 0.0 && unknown > 0.0) {
        Some(group) => Err(Error::MostlyUnknown { group: groups.name(group).map(str::to_owned) }),
        None => Ok(()),
    }
}

fn revise(report: &mut Report, assisted: &Assisted) {
    let could_be_missed = |share: &UnknownShare| {
        (1.0 - share.value()).powf(assisted.labels().rows() as f64) > SIGNIFICANCE
    };
    report.unknown = assisted.unknown().or(report.unknown.filter(could_be_missed));
    report.influence = assisted.influence().cloned().map(Arc::new);
    report.estimate = assisted.estimate().clone();
    report.weights = assisted.estimate().weights().clone();
    report.interval = Some(assisted.interval().clone());
    report.labels = Some(assisted.labels().clone());
}

fn from_labels(
    classes: Classes<String>,
    groups: Groups,
    sizes: &[Summary],
    found: Vec<(Assisted, Option<(String, f64)>)>,
) -> Result<Analysis> {
    if sizes.is_empty() {
        return Err(ls_core::Error::NoRows.into());
    }
    let heading = Arc::new(Heading {
        order_warning: None,
        prior_warning: None,
        method: "labels".to_owned(),
        positive: conventional_positive(classes.labels()),
        classes,
        calibration: None,
        calibration_after: None,
    });
    let mut reports = Vec::new();
    let mut correctors = Vec::new();
    for (index, (size, (assisted, clusters))) in sizes.iter().zip(found).enumerate() {
        let group = groups.name(index).map(str::to_owned);
        let mut report = Report {
            group,
            clusters,
            ..Report::new(Arc::clone(&heading), size, assisted.estimate().clone())
        };
        revise(&mut report, &assisted);
        correctors.push(Corrector::from_weights(&heading.classes, report.weights.clone())?);
        reports.push(report);
    }
    Ok(Analysis::without_holdout(
        reports,
        Corrections { groups, deciders: vec![Default::default(); correctors.len()], correctors },
    ))
}
