use std::borrow::Cow;

use ls_core::Weights;
use ls_decide::Plan;
use ls_kernels::try_map_indices;
use ls_quantify::{CalibratedBy, Corrector, Estimate, Holdout, Warning};
use ls_time::TimeReader;

use crate::analyzer::Analyzer;
use crate::corrections::{CorrectedRows, Corrections};
use crate::error::{Error, Result};
use crate::forecast::{Subject, forecast};
use crate::report::Report;
use crate::scores::Tally;
use crate::target::Target;

/// What was found in one target: a report and a correction for each of its groups.
#[derive(Clone, Debug)]
pub struct Analysis {
    pub(crate) reports: Vec<Report>,
    pub(crate) corrections: Corrections,
    tallies: Vec<Tally>,
    /// `None` if there were only the target's labels.
    pub(crate) analyzer: Option<Analyzer>,
    /// Whether a row with no label was to be expected.
    pub(crate) uses_labels: bool,
}

/// How a classifier was adapted, which says what scores are decided on.
#[derive(Clone, Copy, Debug)]
pub enum Adaptation<'a> {
    /// Its probabilities are corrected.
    Rescaled,
    /// It was trained again with class weights, so its own scores need no correction. The holdout has those scores
    /// out of sample, for the same rows as before. Without one there can be only costs, and no performance after adapting.
    Retrained(Option<&'a Holdout>),
}

impl Analysis {
    pub(crate) fn new(analyzer: &Analyzer, reports: Vec<Report>) -> Result<Self> {
        let estimates = reports.iter().map(|report| (report.group(), report.estimate()));
        let corrections = analyzer.corrections_for(estimates)?;
        let mut analysis = Self {
            analyzer: Some(analyzer.clone()),
            ..Self::without_holdout(reports, corrections)
        };
        if (analyzer.level.is_some() && analyzer.judges_classifier) || analyzer.plan != Plan::new()
        {
            analysis.look_ahead(Adaptation::Rescaled)?;
        }
        Ok(analysis)
    }

    /// Gives each report its performance and decisions, for a classifier that was adapted so.
    fn look_ahead(&mut self, how: Adaptation<'_>) -> Result<()> {
        let Some(analyzer) = &self.analyzer else { return Ok(()) };
        let ahead = try_map_indices(self.reports.len(), |group| {
            let mut report = self.reports[group].clone();
            let corrector = &self.corrections.correctors[group];
            let sample = analyzer.sample()?;
            let calibrated = match (how, corrector.calibrated_by()) {
                (Adaptation::Retrained(None), _) => None,
                (Adaptation::Retrained(Some(holdout)), _) => Some((
                    holdout,
                    Cow::Owned(holdout.posteriors().select(sample.held_out.rows())?),
                )),
                (Adaptation::Rescaled, None | Some(CalibratedBy::Likelihood)) => {
                    Some((&analyzer.holdout, Cow::Borrowed(sample.held_out.posteriors())))
                }
                // A scaling has few parameters, and is not fitted again without each row.
                (Adaptation::Rescaled, Some(_)) => {
                    Some((&analyzer.holdout, Cow::Owned(corrector.calibrate(&sample.scores)?)))
                }
            };
            let validation = calibrated.as_ref().map(|(holdout, rows)| (*holdout, &**rows));
            let subject = Subject { corrector, validation };
            forecast(analyzer, &subject, &mut report).map(|()| report)
        });
        self.reports = ahead?;
        for (group, report) in self.reports.iter().enumerate() {
            if let Some(decisions) = &report.decisions {
                self.corrections.deciders[group] = decisions.decider.clone();
            }
        }
        Ok(())
    }

    pub(crate) fn without_holdout(reports: Vec<Report>, corrections: Corrections) -> Self {
        let tallies =
            reports.iter().map(|report| Tally::new(report.classes().n_classes())).collect();
        Self { reports, corrections, tallies, analyzer: None, uses_labels: false }
    }

    pub(crate) fn with_labels_used(self) -> Self {
        Self { uses_labels: true, ..self }
    }

    /// Puts the groups in order, if this reader finds that they are all times or all numbers. Call it before
    /// [`compare`](Self::compare). A new analysis is in the order that the default reader finds.
    ///
    /// # Errors
    ///
    /// [`Error::Time`] for a name that is not in the reader's format, or that could be two times.
    pub fn order_groups(&mut self, reader: &TimeReader) -> Result<()> {
        fn reorder<T>(items: &mut Vec<T>, order: &[usize]) {
            let mut old = Vec::from_iter(items.drain(..).map(Some));
            items.extend(order.iter().filter_map(|&index| old[index].take()));
        }
        if let Some(order) =
            reader.order(self.corrections.groups())?.filter(|order| !order.is_sorted())
        {
            self.corrections.groups = self.corrections.groups.reordered(&order);
            reorder(&mut self.corrections.correctors, &order);
            reorder(&mut self.corrections.deciders, &order);
            reorder(&mut self.reports, &order);
            reorder(&mut self.tallies, &order);
        }
        Ok(())
    }

    /// Groups whose order is in doubt stay as they came.
    pub(crate) fn in_order(mut self) -> Self {
        self.order_groups(&TimeReader::new()).ok();
        self
    }

    /// One report for each group, or one for a target with no groups. Groups that are times or numbers are in their order,
    /// and others in order of first appearance. Their scores are of the labelled rows that have been corrected or scored so far.
    pub fn reports(&self) -> Vec<Report> {
        let mut reports = self.reports.clone();
        for (report, tally) in reports.iter_mut().zip(&self.tallies) {
            tally.complete(report, self.uses_labels);
        }
        reports
    }

    /// The correction of each group.
    pub fn corrections(&self) -> &Corrections {
        &self.corrections
    }

    /// The second pass over a block of the target: corrects its rows, and scores any labelled ones.
    ///
    /// # Errors
    ///
    /// Those of [`Corrections::correct`].
    pub fn correct(&mut self, target: &Target<'_>) -> Result<CorrectedRows> {
        let corrected = self.corrections.correct(target)?;
        if target.labels.is_some() {
            self.score(target, &corrected.predicted())?;
        }
        Ok(corrected)
    }

    /// Scores a block whose rows were corrected in another way, such as by retraining, and are now
    /// predicted as `after`.
    ///
    /// # Errors
    ///
    /// A group that is unknown, another number of classes, or `after` of another length.
    pub fn score(&mut self, target: &Target<'_>, after: &[Option<usize>]) -> Result<()> {
        if target.labels.is_none() {
            return Ok(());
        }
        target.check_rows("predictions", after.len())?;
        self.check_classes(target.posteriors.n_classes())?;
        let before = target.posteriors.predicted();
        for part in self.corrections.groups.split(target)? {
            for row in part.rows {
                let before = target.decision(row).unwrap_or(before[row]);
                self.tallies[part.group].add(target, row, before, after[row]);
            }
        }
        Ok(())
    }

    /// Adds warnings to every report, such as those from reading or training.
    pub fn warn(&mut self, warnings: impl IntoIterator<Item = Warning>) {
        let warnings: Vec<Warning> = warnings.into_iter().collect();
        for report in &mut self.reports {
            for warning in &warnings {
                if !report.estimate.warnings().contains(warning)
                    && !report.other_warnings.contains(warning)
                {
                    report.other_warnings.push(warning.clone());
                }
            }
        }
    }

    /// The analysis of a target with no groups, once an adapter has acted on it. `estimate` is relative to the
    /// adapter's training prior, and `weights` are those that it used.
    ///
    /// # Errors
    ///
    /// [`Error::GroupsNeeded`] if the target has groups, [`Error::ClassCount`], and [`Error::NeedsValidation`].
    pub fn adapted(
        mut self,
        estimate: &Estimate,
        weights: &Weights,
        how: Adaptation<'_>,
    ) -> Result<Self> {
        self.corrections.groups.check(false)?;
        self.check_classes(estimate.weights().len())?;
        self.check_classes(weights.len())?;
        self.reports[0].estimate = estimate.clone();
        self.reports[0].weights = weights.clone();
        let Some(analyzer) = self.analyzer.clone() else { return Ok(self) };
        self.corrections = match how {
            Adaptation::Rescaled => {
                let floored =
                    Estimate::from_weights(estimate.source_prior().clone(), weights.clone())?
                        .with_calibration(estimate.calibrated_by());
                analyzer.corrections_for([(None, &floored)])?
            }
            Adaptation::Retrained(_) => {
                Corrector::from_weights(analyzer.classes(), Weights::ones(weights.len())?)?.into()
            }
        };
        if let Adaptation::Retrained(Some(holdout)) = how {
            self.check_classes(holdout.n_classes())?;
            if holdout.labels() != analyzer.holdout.labels() {
                return Err(Error::NeedsValidation { what: "the performance" });
            }
        }
        self.look_ahead(how)?;
        Ok(self)
    }

    /// The same tests around other estimates, one for each report, such as those of a method on features. They have no intervals.
    ///
    /// # Errors
    ///
    /// Another number of estimates, or of classes.
    pub fn with_estimates(mut self, estimates: Vec<Estimate>) -> Result<Self> {
        let (rows, found) = (self.reports.len(), estimates.len());
        if found != rows {
            return Err(Error::RowCount { what: "estimates", rows, found });
        }
        for (group, estimate) in estimates.into_iter().enumerate() {
            self.check_classes(estimate.weights().len())?;
            let report = &mut self.reports[group];
            (report.weights, report.estimate, report.interval) =
                (estimate.weights().clone(), estimate, None);
        }
        match &self.analyzer {
            Some(analyzer) => Self::new(analyzer, self.reports),
            None => Ok(self),
        }
    }

    fn check_classes(&self, found: usize) -> Result<()> {
        let expected = self.reports[0].classes().n_classes();
        if found == expected { Ok(()) } else { Err(Error::ClassCount { expected, found }) }
    }
}
