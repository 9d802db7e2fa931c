//! A classifier's performance on a target, from the holdout that stands in for it.
//!
//! If only the inputs have drifted, the accuracy is the target's mean calibrated probability of the decided class.
//! That is the stand-in's mean, moved along its regression on the Gini impurity to the target's own impurity. The
//! two accuracies are averaged by the probability of such drift.

use ls_auto::ModelAverage;
use ls_core::Posteriors;
use ls_decide::{Measures, StandIn};
use ls_quantify::CalibratedBy;

use crate::analyzer::Analyzer;
use crate::error::Result;
use crate::report::Report;

/// An impurity whose variance is well below this has no slope.
const LEAST_VARIANCE: f64 = 1e-6;

/// For each row of the analyzer's sample, its number with a class and the chance of that decision.
pub(crate) type Chances = [(usize, usize, f64)];

pub(crate) fn certain(classes: &[usize]) -> Vec<(usize, usize, f64)> {
    classes.iter().enumerate().map(|(row, &class)| (row, class, 1.0)).collect()
}

/// The measures among the known classes, and the accuracy over all rows. Those of no known class are errors.
pub(crate) fn measures(
    analyzer: &Analyzer,
    report: &Report,
    stand_in: &StandIn<'_>,
    chances: &Chances,
) -> Result<Measures> {
    let measures = of_known_classes(analyzer, report, stand_in, chances)?;
    Ok(match report.unknown {
        Some(unknown) => measures.with_unknown(unknown.value(), unknown.lower(), unknown.upper()),
        None => measures,
    })
}

fn of_known_classes(
    analyzer: &Analyzer,
    report: &Report,
    stand_in: &StandIn<'_>,
    chances: &Chances,
) -> Result<Measures> {
    let measures = stand_in.performance_by_chances(chances)?;
    let average = ModelAverage::of(&report.estimate)
        .filter(|average| average.calibration_holds() > 0.0 && report.labels().is_none());
    let Some((average, calibrated)) = average.zip(calibrated(analyzer)?) else {
        return Ok(measures);
    };

    let impurities =
        Vec::from_iter(calibrated.rows().map(|row| row.iter().map(|c| c * (1.0 - c)).sum::<f64>()));
    let mut rights = vec![0.0; impurities.len()];
    for &(row, class, chance) in chances {
        rights[row] += chance * calibrated.view()[[row, class]];
    }
    let impurity = stand_in.mean(|row| impurities[row]);
    let slope = stand_in.mean(|row| rights[row] * (impurities[row] - impurity))
        / (stand_in.mean(|row| (impurities[row] - impurity).powi(2)) + LEAST_VARIANCE);
    let if_drifted =
        stand_in.mean(|row| rights[row]) + slope * (average.gini_impurity() - impurity);
    let by =
        average.calibration_holds() * (if_drifted.clamp(0.0, 1.0) - measures.accuracy().value());
    Ok(measures.with_accuracy_moved(by))
}

/// The sample's rows after BCTS.
fn calibrated(analyzer: &Analyzer) -> Result<Option<&Posteriors>> {
    let sample = analyzer.sample()?;
    if sample.calibrated.get().is_none()
        && let Some(scaling) = analyzer.quantifier.recalibration_by(Some(CalibratedBy::Bcts))
    {
        let _ = sample.calibrated.set(scaling.apply(&sample.scores)?);
    }
    Ok(sample.calibrated.get())
}
