//! Learning from the holdout's periods, each of which is estimated as if it were a new batch.

use ls_core::ndarray::{Array2, Axis};
use ls_kernels::{RowOrder, matrix, try_map_indices};
use ls_quantify::solve::{Domain, LeastSquares};
use ls_quantify::{FittedMixture, Holdout, Prior, Quantifier, Result};

use crate::batch::{Batch, MEAN_PROBABILITY};
use crate::evidence::log_sum;
use crate::history::{Backtest, FEWEST_PERIODS, FEWEST_ROWS, History};
use crate::model::ShiftModel;

/// The chance that a period of a drifting source shows its drift. So a period that shows none can at
/// most double the odds of a stable source.
pub(crate) const SHOWS_DRIFT: f64 = 0.5;

/// The mean probability starts with the say of so many periods, if the best blend does no better than it.
const BLEND_PSEUDO_PERIODS: f64 = 4.0;

/// The variance that is assumed with no history has the say of so many periods.
const VARIANCE_PSEUDO_PERIODS: f64 = 12.0;

/// Every row of a holdout, by BCTS and by the likelihood out of sample.
pub(crate) struct Rows {
    pub(crate) calibrated: Array2<f64>,
    pub(crate) likelihoods: Array2<f64>,
}

struct Period {
    truth: Prior,
    batch: Batch,
    /// The log Bayes factor of drift.
    drift: f64,
}

pub(crate) fn learn(
    model: &ShiftModel,
    mixture: &FittedMixture,
    holdout: &Holdout,
    of_rows: &[usize],
    rows: &Rows,
) -> Result<History> {
    let mut groups = vec![Vec::new(); of_rows.iter().max().map_or(0, |last| last + 1)];
    for (row, &period) in of_rows.iter().enumerate() {
        groups[period].push(row);
    }
    groups.retain(|rows| rows.len() >= FEWEST_ROWS);
    if groups.len() < FEWEST_PERIODS {
        return Ok(History { periods: groups.len(), support: 0.0, backtest: None });
    }

    let worth =
        holdout.independent_rows(holdout.counts()).iter().sum::<f64>() / holdout.n_rows() as f64;
    let periods = try_map_indices(groups.len(), |period| {
        let numbers = &groups[period];
        let n_rows = numbers.len() as f64;
        let labels = Vec::from_iter(numbers.iter().map(|&row| holdout.labels()[row]));
        let truth = Prior::from_labels(&labels, holdout.n_classes())?;
        let mut means = vec![0.0; model.n_features()];
        for &row in numbers {
            model.add_features(rows.calibrated.row_slice(row), 1.0 / n_rows, &mut means);
        }
        let encoded = mixture.encode_likelihoods(rows.likelihoods.select(Axis(0), numbers))?;
        let label_shift = mixture.solve(&encoded.summarize_all())?;
        Ok::<_, ls_quantify::Error>(Period {
            drift: model.evidence_of_drift(&means, worth * n_rows, &truth)?,
            batch: model.batch(label_shift.target_prior(), &means, n_rows)?,

            truth,
        })
    })?;

    let against_stable =
        |period: &Period| log_sum((1.0 - SHOWS_DRIFT).ln(), SHOWS_DRIFT.ln() + period.drift);
    let support = -periods.iter().map(against_stable).sum::<f64>();
    // The periods of a holdout that was drawn by class have other mixes than the source's did.
    if model.was_drawn_by_class {
        return Ok(History { periods: periods.len(), support, backtest: None });
    }
    let blend = blend(&periods)?;
    let backtest = Backtest {
        blend,
        reach: periods.iter().map(|period| period.batch.squared_move()).fold(0.0, f64::max),
        variance_ratio: variance_ratio(&periods, blend)?,
    };
    Ok(History { periods: periods.len(), support, backtest: Some(backtest) })
}

/// The blend with the least squared error, shrunk towards the mean probability: less with more periods,
/// and less the further it cuts that one's error.
fn blend(periods: &[Period]) -> Result<[f64; 3]> {
    let mut parts = [Vec::new(), Vec::new(), Vec::new()];
    let mut truths = Vec::new();
    for Period { batch, truth, .. } in periods {
        for (part, shares) in parts.iter_mut().zip([&batch.source, &batch.mean, &batch.label_shift])
        {
            part.extend_from_slice(shares);
        }
        truths.extend_from_slice(truth);
    }
    let problem = LeastSquares::new(&matrix(parts.concat(), truths.len()), &Prior::uniform(3)?)?;
    let solution = problem.solve(&truths, Domain::Simplex)?;
    let best = std::array::from_fn(|part| solution.point()[part]);

    let ratio =
        (squared_error(periods, best)? / squared_error(periods, MEAN_PROBABILITY)?).sqrt().min(1.0);
    let freedom = (periods.len() - 1) as f64;
    let weight = freedom / (freedom + BLEND_PSEUDO_PERIODS * ratio);
    Ok(std::array::from_fn(|part| weight * best[part] + (1.0 - weight) * MEAN_PROBABILITY[part]))
}

fn squared_error(periods: &[Period], blend: [f64; 3]) -> Result<f64> {
    let mut sum = 0.0;
    for Period { batch, truth, .. } in periods {
        sum +=
            batch.blend(blend)?.iter().zip(truth.iter()).map(|(q, t)| (q - t).powi(2)).sum::<f64>();
    }
    Ok(sum)
}

fn variance_ratio(periods: &[Period], blend: [f64; 3]) -> Result<f64> {
    let assumed = |Period { batch, .. }: &Period| -> f64 {
        (0..batch.mean.len())
            .map(|k| batch.drift_variance(k) + batch.sampling_variance(batch.mean[k]))
            .sum()
    };
    let found = squared_error(periods, blend)? / periods.iter().map(assumed).sum::<f64>();
    Ok(shrunk_variance_ratio(found, periods.len()))
}

/// The ratio that so many periods showed, shrunk towards 1.
pub(crate) fn shrunk_variance_ratio(found: f64, periods: usize) -> f64 {
    let freedom = periods.saturating_sub(1) as f64;
    (VARIANCE_PSEUDO_PERIODS + freedom * found) / (VARIANCE_PSEUDO_PERIODS + freedom)
}
