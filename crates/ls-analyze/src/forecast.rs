//! Judging a target's classifier, and setting its decisions, on the holdout.

use ls_auto::ModelAverage;
use ls_core::{Posteriors, Prior};
use ls_decide::{Batch, Costs, OperatingPoint, Sets, StandIn};
use ls_quantify::{Corrector, Holdout, Warning, WarningKind};

use crate::analyzer::{Analyzer, Sample};
use crate::decisions::{Decisions, Performance};
use crate::error::{Error, Result};
use crate::performance::{Chances, certain, measures};
use crate::report::{Report, Verdict};

/// Drift that could move a share by `d` is taken to move a rate by this much of `d`.
const DOUBT_PER_SHARE: f64 = 0.5;

/// The classifier whose rows are decided on.
pub(crate) struct Subject<'a> {
    pub(crate) corrector: &'a Corrector,
    /// Its own scores out of sample, and its calibrated ones for the rows of the analyzer's sample.
    pub(crate) validation: Option<(&'a Holdout, &'a Posteriors)>,
}

/// The performance and the decisions for a report, with what to warn of.
pub(crate) fn forecast(
    analyzer: &Analyzer,
    subject: &Subject<'_>,
    report: &mut Report,
) -> Result<()> {
    let sample = analyzer.sample()?;
    let doubt = doubt(report);
    let mut batch = Batch::new(
        report.estimate.target_prior(),
        report.effective_rows,
        analyzer.level.unwrap_or(Analyzer::DEFAULT_LEVEL),
    )?;
    if let Some(interval) = &report.interval {
        batch = batch.with_bounds(interval.lower(), interval.upper())?.with_doubt(doubt)?;
    }
    if report.is_pooled {
        batch = batch.pooled();
    }
    let mut stand_in = StandIn::new(sample.held_out.labels(), batch.clone())?
        .with_independent_rows(sample.held_out.independent_rows())?;
    if let Some(cells) = &report.cells
        && let Some(shares) = analyzer.diagnostics().shares(cells)?
    {
        let diagnostics = analyzer.diagnostics();
        let of_rows = sample
            .cells
            .get_or_init(|| diagnostics.cells(&sample.scores).expect("they are the holdout's"));
        stand_in = stand_in.raked(of_rows, &shares)?;
    }
    let corrected = subject
        .validation
        .map(|(_, rows)| rows.reweight(subject.corrector.weights()))
        .transpose()?;

    if report.interval.is_some() {
        let measures = |chances: &Chances| measures(analyzer, report, &stand_in, chances);
        let after =
            corrected.as_ref().map(|rows| measures(&certain(&rows.predicted()))).transpose()?;
        let before = measures(&match &report.own_decisions {
            Some(decisions) => decisions.chances(&sample.scores),
            None => certain(&sample.predicted),
        })?;
        let is_of_own_decisions = report.own_decisions.is_some();
        report.performance = Some(Performance { before, after, doubt, is_of_own_decisions });
    }
    if analyzer.plan != ls_decide::Plan::new() {
        let deciding = Deciding { analyzer, subject, sample, stand_in, corrected };
        let decisions = deciding
            .decide(report, &batch)
            .map_err(|error| error.named(analyzer.classes().labels()))?;
        report.decision_warnings = warnings(&decisions, &analyzer.holdout);
        report.decisions = Some(decisions);
    }
    Ok(())
}

/// How far a rate could be off, because the classes look different than in the holdout.
fn doubt(report: &Report) -> f64 {
    let Some(interval) = &report.interval else { return 0.0 };
    if let Some(average) = ModelAverage::of(&report.estimate).filter(|_| report.allows_for_drift())
    {
        return average.drift_deviation().min(1.0);
    }
    if report.verdict() != Some(Verdict::AssumptionRejected) {
        return 0.0;
    }
    let widths = interval.upper().iter().zip(interval.lower()).map(|(upper, lower)| upper - lower);
    let misfit =
        report.diagnosis.and_then(|found| found.misfit()).map_or(0.0, |misfit| misfit.could_move());
    (DOUBT_PER_SHARE * misfit.max(0.5 * widths.fold(0.0, f64::max))).min(1.0)
}

struct Deciding<'a> {
    analyzer: &'a Analyzer,
    subject: &'a Subject<'a>,
    sample: &'a Sample,
    stand_in: StandIn<'a>,
    /// The sample's rows as the target's are corrected.
    corrected: Option<Posteriors>,
}

impl Deciding<'_> {
    fn decide(&self, report: &Report, batch: &Batch) -> Result<Decisions> {
        let plan = &self.analyzer.plan;
        let correct = |rows: &Posteriors| Ok::<_, Error>(self.subject.corrector.correct(rows)?);
        let mut decisions = Decisions::default();
        if let Some(costs) = plan.costs() {
            let mean_cost = |rows: &Posteriors| {
                let actions: Vec<usize> = rows.rows().map(|row| costs.decide(row)).collect();
                self.stand_in
                    .mean(|row| costs.cost(self.sample.held_out.labels()[row], actions[row]))
            };
            decisions.expected_costs =
                self.corrected.as_ref().map(|rows| [&self.sample.scores, rows].map(mean_cost));
            decisions.decider.costs = Some(costs.clone());
        }
        if let Some(goal) = plan.goal() {
            let (holdout, _) = self.validation("a threshold")?;
            let positive = report.positive().expect("the plan was checked");
            let point = OperatingPoint::find(
                holdout.posteriors(),
                holdout.labels(),
                positive,
                batch,
                goal,
            )?;
            decisions.decider.costs = Some(point.to_costs(report.classes(), correct)?);
            decisions.operating_point = Some(point);
        }
        if let Some(costs) = &decisions.decider.costs
            && report.classes().n_classes() == 2
            && self.analyzer.layout.has_scores()
        {
            let class = report.positive().unwrap_or_else(|| costlier(costs));
            decisions.thresholds = Some((class, costs.thresholds(class, correct)?));
        }
        if let Some((level, per_class)) = plan.sets() {
            let (_, calibrated) = self.validation("a set")?;
            let corrected = self.corrected.as_ref().expect("there is a validation");
            let labels = self.sample.held_out.labels();
            let sets = match per_class {
                true => Sets::per_class(calibrated, labels, level)?
                    .reweighted(self.subject.corrector.weights())?,
                false => Sets::weighted(corrected, labels, &central_mix(report)?, level)?,
            };
            let sizes: Vec<usize> = corrected.rows().map(|row| sets.members(row).count()).collect();
            decisions.expected_set_size = Some(self.stand_in.mean(|row| sizes[row] as f64));
            decisions.decider.sets = Some(sets);
        }
        Ok(decisions)
    }

    fn validation(&self, what: &'static str) -> Result<(&Holdout, &Posteriors)> {
        self.subject.validation.ok_or(Error::NeedsValidation { what })
    }
}

/// The middle of each class's interval. A class that is estimated too low gets low probabilities, and so
/// is often left out of the sets. With that estimate as its weight too, its misses would not count.
fn central_mix(report: &Report) -> Result<Prior> {
    let interval =
        report.interval.as_ref().ok_or(Error::NeedsIntervals { what: "a weighted set" })?;
    Ok(Prior::from_counts(
        interval.lower().iter().zip(interval.upper()).map(|(lower, upper)| lower + upper),
    )?)
}

/// Of two classes, the one on which the dearest error is made.
fn costlier(costs: &Costs) -> usize {
    let dearest = |class: usize| {
        (0..costs.actions().len()).map(|action| costs.cost(class, action)).fold(0.0, f64::max)
    };
    usize::from(dearest(1) >= dearest(0))
}

fn warnings(decisions: &Decisions, holdout: &Holdout) -> Vec<Warning> {
    let unreached = decisions.operating_point.filter(|point| point.score().is_none()).map(|point| {
        let message = format_args!(
            "no threshold reaches a precision of {} under this mix, so no row is flagged; the most that the holdout \
             supports is {:.4}, at a recall of {:.4}",
            point.goal().rate(),
            point.precision().value(),
            point.recall().value()
        );
        Warning::new(WarningKind::GoalNotReached, message)
    });
    let always = decisions.decider.sets.iter().flat_map(Sets::always_included);
    let always = Warning::about(
        WarningKind::AlwaysInSet,
        always.map(|class| holdout.classes()[class].clone()).collect(),
        "in every set, since the holdout is too small, or too often gives the true class no probability, for this \
         level under this mix; lower the level, or label more rows",
    );
    unreached.into_iter().chain(always).collect()
}
