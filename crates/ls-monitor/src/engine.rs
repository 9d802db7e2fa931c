//! One period after another: from its sums to its estimate and its alarms.

use ls_analyze::Finding;
use ls_analyze::auto::ModelAverage;
use ls_core::{Prior, Weights};
use ls_quantify::intervals::critical_value;
use ls_quantify::{CalibratedBy, Covers, Estimate, Interval, Limit, Warning, WarningKind};
use serde::{Deserialize, Serialize};

use crate::clock::Clock;
use crate::combination::{Combined, combine, usable};
use crate::cycles::Cycles;
use crate::error::{Error, Result};
use crate::fit::Fit;
use crate::moves::{Moves, Seen};
use crate::printed::Printed;
use crate::record::{OwnEstimates, Record};
use crate::tally::Tally;
use crate::tracker::{Tracker, clipped};
use crate::watch::{Assumption, Level};

/// However steady the other classes are, a share stays within this many standard errors of the period's own.
const FARTHEST: f64 = 3.0;

/// A share that reads as 0 or less is given this many of its standard errors, since it is only small.
const LEAST_SHARE: f64 = 0.1;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(crate) struct Engine {
    tracker: Tracker,
    moves: Moves,
    #[serde(default)]
    cycles: Cycles,
    pub(crate) assumption: Assumption,
    pub(crate) levels: Vec<Level>,
    /// The earlier periods' evidence that the source is stable, for the default method.
    support: f64,
}

impl Engine {
    /// Whether it can have come from this fit, after so many periods.
    pub(crate) fn fits(&self, fit: &Fit, periods: usize) -> bool {
        let width = fit.resting.len();
        let has_class = |level: &Level| level.class < fit.estimator.source_prior().len();
        self.tracker.fits(width)
            && self.moves.fits(width)
            && self.moves.len() <= periods
            && self.cycles.fits(fit.estimator.source_prior().len())
            && self.assumption.fits(fit.analyzer.tests().n_cells())
            && self.levels.iter().all(has_class)
    }

    /// Takes the period that follows `earlier`.
    pub(crate) fn step(
        &mut self,
        fit: &Fit,
        clock: &Clock,
        earlier: &[Record],
        tally: &Tally,
    ) -> Result<(Finding, Record)> {
        let Fit { analyzer, estimator, level, .. } = fit;
        let name = clock.name(tally.position);
        let clusters = tally.clusters();
        let design_effect = clusters.as_ref().map_or(1.0, |(_, effect)| *effect);
        let counts = tally.cells.with_design_effect(design_effect);
        let cells = counts.summary(analyzer.tests());
        let rows = cells.effective_rows();
        if rows == 0.0 {
            return Err(Error::NoWeight { period: name });
        }
        let means = tally.means(&tally.features);
        let n_classes = tally.predicted.len();
        let tracked = self.tracker.observe(fit, tally.position, &means, rows);
        let reference =
            estimator.nearest(&clipped(&estimator.read(0, &tracked.means)), tracked.rows);
        let mut shares = estimator.read(reference, &tracked.means);
        let disagreement = self.tracker.disagreement(estimator, reference, &shares);
        let own = estimator.read(reference, &means);
        let mut variances = estimator.variances(reference, &clipped(&shares));
        let seasons = self.cycles.learn(clock.cycles());
        let with_sampling =
            own.iter().zip(&variances).map(|(&share, [row, _])| [share, row / rows]);
        self.cycles.observe(clock.cycles(), tally.position, with_sampling.collect());
        for class in 0..n_classes {
            let row = variances[class][0];
            let reach = FARTHEST * (row / rows).sqrt() + FARTHEST / rows;
            let held = shares[class].clamp(own[class] - reach, own[class] + reach);
            variances[class][0] =
                row / tracked.rows + disagreement[class] + (held - shares[class]).powi(2);
            shares[class] = held;
        }
        let shifted = onto_simplex(&shares, &variances)?;
        let inputs = Prior::from_counts(clipped(&tracked.means[..n_classes]))?;
        let (mut estimate, mut interval) = estimator.estimate(&shifted, &variances, *level)?;
        if let Some(model) = &fit.model {
            let weigh = |shares: &Prior, means: &[f64], rows| {
                ModelAverage::new(model, shares, &means[estimator.resting().len()..], rows)
            };
            let average = weigh(&shifted, &tracked.means, tracked.rows)?.beside(self.support);
            self.support += weigh(&Prior::from_counts(clipped(&own))?, &means, rows)?.support();
            estimate = average.clone().revise(&estimate)?;
            interval = average.interval(estimate.target_prior(), &interval)?;
        }
        interval = allowing_a_jump(interval, fit, reference, &shifted, &own, rows)?;
        let average = ModelAverage::of(&estimate);
        let blend = average.map_or([0.0, 0.0, 1.0], ModelAverage::blend);
        let if_inputs_shifted = average.map_or(&inputs, ModelAverage::if_inputs_shifted).clone();
        let imbalance = tally
            .balance
            .as_ref()
            .map(|balance| balance.imbalance(design_effect))
            .unwrap_or_default();
        let labels = tally.labels.with(&tally.unlisted_labels);
        let unknown = match labels
            .unknown_share(*level, design_effect)?
            .filter(|_| !imbalance.is_significant())
        {
            Some(share) => Some(share),
            None => average.map_or(Ok(None), |average| average.unknown(*level))?,
        };

        // Labels tell a period's own shares, which differ from the tracked ones as its mean probability does.
        let of_own_rows = |shares: &[f64], part: f64| {
            clipped(&Vec::from_iter(
                (0..n_classes).map(|k| shares[k] + part * (means[k] - inputs[k])),
            ))
        };

        let readings = fit.use_labels.then(|| OwnEstimates {
            estimate: of_own_rows(estimate.target_prior(), 1.0 - blend[0]),
            inputs: means[..n_classes].to_vec(),
            shifted: of_own_rows(&shifted, 1.0),
        });
        let (usable, are_any_set_aside) = usable(if fit.use_labels { earlier } else { &[] });
        if let Some(readings) = &readings
            && let Some(combined) = combine(&usable, readings, *level)?
        {
            (estimate, interval) = revised(&estimate, &interval, readings, combined, &variances)?;
        }
        if are_any_set_aside || imbalance.is_significant() {
            let message = "labelled rows were set aside: they are no random sample, since their scores are unlike the \
                           others'; label all of a period's rows, or a random sample";
            estimate =
                estimate.with_warnings([Warning::new(WarningKind::LabelsNotRandom, message)]);
        }

        interval =
            interval.with_missing_share(tally.unscored / (tally.unscored + tally.cells.mass()));

        let classes = analyzer.classes().labels();
        let printed = Printed {
            earlier,
            name: &name,
            position: tally.position,
            estimate: estimate.target_prior(),
            seasons: &seasons,
        };
        let seen = Seen { position: tally.position, means: means.clone(), rows };
        let found = self.moves.observe(estimator, &seasons, seen, |found| printed.matters(found));
        let mut alarms = Vec::from_iter(found.map(|found| printed.alarm(fit, found)));
        alarms.extend(self.assumption.observe(analyzer.tests(), &name, &counts)?);
        for level in &mut self.levels {
            let class = level.class;
            alarms.extend(level.observe(
                &classes[class],
                &name,
                estimate.target_prior()[class],
                variances[class][0].sqrt(),
            ));
        }
        let record = Record {
            name: name.clone(),
            position: tally.position,

            rows: tally.cells.rows,
            estimate: estimate.target_prior().to_vec(),
            lower: interval.lower().to_vec(),
            upper: interval.upper().to_vec(),
            weights: estimate.weights().to_vec(),
            calibrated_by: estimate.calibrated_by().map(|by| by.name().to_owned()),
            uncorrected: tally.means(&tally.predicted),
            accuracy: Default::default(),
            alarms,
            readings,
            labels,
            imbalance,
        };
        Ok((
            Finding {
                group: name,
                cells,
                estimate,
                interval,
                inputs: Some(if_inputs_shifted),
                decisions: tally.decisions.clone(),
                unknown,
                clusters,
            },
            record,
        ))
    }
}

/// A jump shows in its own period's rows before the filters believe it. So where those rows reject a `tracked` share,
/// at the interval's level, it also holds all that they alone allow. Elsewhere it holds the tracked share.
fn allowing_a_jump(
    interval: Interval,
    fit: &Fit,
    reference: usize,
    tracked: &Prior,
    own: &[f64],
    rows: f64,
) -> Result<Interval> {
    let z = critical_value(fit.level)?;
    let at_tracked = fit.estimator.variances(reference, tracked);
    let at_own = fit.estimator.variances(reference, &clipped(own));
    let farthest = |class: usize| {
        let (gap, [row, holdout]) = (own[class] - tracked[class], at_own[class]);
        match gap.abs() > z * (at_tracked[class][0] / rows).sqrt() {
            true => own[class] + gap.signum() * z * (row / rows + holdout).sqrt(),
            false => tracked[class],
        }
    };
    Ok(interval.widened_to(&Vec::from_iter((0..own.len()).map(farthest))))
}

/// The nearest mix, where a share moves in proportion to its variance.
fn onto_simplex(shares: &[f64], variances: &[[f64; 2]]) -> Result<Prior> {
    const HALVINGS: usize = 60;
    let total = |class: usize| (variances[class][0] + variances[class][1]).min(1.0);
    let least = |class: usize| (LEAST_SHARE * total(class).sqrt()).min(0.1 / shares.len() as f64);
    let moved = |step: f64| {
        (0..shares.len()).map(move |class| (shares[class] - step * total(class)).max(least(class)))
    };
    let mut high = (0..shares.len()).map(|class| shares[class] / total(class)).fold(0.0, f64::max);
    let mut low = 0.0;
    for _ in 0..HALVINGS {
        let middle = f64::midpoint(low, high);
        if moved(middle).sum::<f64>() > 1.0 { low = middle } else { high = middle }
    }
    Ok(Prior::from_counts(moved(low))?)
}

/// The estimate that labels have combined. The rows are corrected as far as it lies from the mean
/// probability towards the label-shift estimate.
fn revised(
    estimate: &Estimate,
    interval: &Interval,
    readings: &OwnEstimates,
    combined: Combined,
    variances: &[[f64; 2]],
) -> Result<(Estimate, Interval)> {
    const PSEUDO_SHARE: f64 = 1e-3;
    let mix = Prior::from_counts(combined.mix)?;
    let classes = || 0..mix.len();
    let OwnEstimates { inputs, shifted, .. } = readings;
    let along = |shares: &[f64]| {
        classes().map(|k| (shares[k] - inputs[k]) * (shifted[k] - inputs[k])).sum::<f64>()
    };
    let exponent = (along(&mix) / along(shifted).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
    let source = estimate.source_prior();
    let mass = |k: usize| {
        let reached = inputs[k] + exponent * (shifted[k] - inputs[k]);
        source[k] * (shifted[k] / source[k]).powf(exponent) * (mix[k] + PSEUDO_SHARE)
            / (reached + PSEUDO_SHARE)
    };
    let weights = Weights::from_priors(source, &Prior::from_counts(classes().map(mass))?)?;

    let range = |k: usize| match &combined.reach {
        Some(reach) => {
            let reach = reach[k].hypot(variances[k][0].sqrt());
            ((mix[k] - reach).max(0.0), (mix[k] + reach).min(1.0))
        }
        None => {
            let moved = (mix[k] - estimate.target_prior()[k]).abs();
            (
                (interval.lower()[k] - 2.0 * moved).max(0.0),
                (interval.upper()[k] + 2.0 * moved).min(1.0),
            )
        }
    };
    let (lower, upper) = classes().map(range).unzip();
    let interval = Interval::new(interval.level(), lower, upper, Covers::PopulationPrior)?;
    // These weights are for the rows whose mean is `inputs`.
    let calibrated_by = estimate.calibrated_by().and(Some(CalibratedBy::Likelihood));
    Ok((
        estimate.revised(mix, weights).with_calibration(calibrated_by),
        interval.limited(Limit::Drift),
    ))
}
