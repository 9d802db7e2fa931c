//! Learning how the data drifts, by estimating each of the holdout's periods as if it were new.

use ls_core::Prior;
use ls_core::ndarray::{Array2, Axis};
use ls_kernels::{RowOrder, dot, try_map_indices};

use super::agreement;
use crate::bayes::bayes_rule;
use crate::error::{Error, Result};
use crate::family::FittedMixture;
use crate::history::{Drift, FEWEST_PERIODS, FEWEST_ROWS, History};
use crate::holdout::Holdout;
use crate::quantifier::Quantifier;
use crate::readings::Readings;
use crate::solve::{Domain, LeastSquares};

/// The level at which the periods are taken to differ in more than their mix. Real drift passes it
/// easily, and a false alarm would cost every later estimate.
const SIGNIFICANCE: f64 = 1e-3;

/// The blend that is the mean probability alone.
const MEAN_PROBABILITY: [f64; 3] = [0.0, 1.0, 0.0];

/// The mean probability starts with the say of this many periods, if the best blend did no better.
const IMAGINED_PERIODS: f64 = 4.0;

/// A weak classifier's mean moves little, so its weights need a power well above 1.
const STRONGEST: f64 = 8.0;

/// These many halvings find the strength to 10⁻⁵.
const HALVINGS: usize = 20;

struct Period {
    rows: Vec<usize>,
    truth: Prior,
    readings: Readings,
}

/// `likelihoods` are those of every holdout row, out of sample, and `of_rows` their periods.
pub(super) fn learn(
    fitted: &FittedMixture,
    holdout: &Holdout,
    of_rows: &[usize],
    likelihoods: &Array2<f64>,
) -> Result<History> {
    let mut groups = vec![Vec::new(); of_rows.iter().max().map_or(0, |last| last + 1)];
    for (row, &period) in of_rows.iter().enumerate() {
        groups[period].push(row);
    }
    groups.retain(|rows| rows.len() >= FEWEST_ROWS);
    let n_periods = groups.len();
    if n_periods < 2 || agreement::p_value(holdout, of_rows) >= SIGNIFICANCE {
        return Ok(History { n_periods, drift: None });
    }

    let encoded = fitted.encode_with(holdout.posteriors(), likelihoods.clone())?;
    let periods = try_map_indices(n_periods, |period| {
        let rows = groups[period].clone();
        let labels: Vec<usize> = rows.iter().map(|&row| holdout.labels()[row]).collect();
        let truth = Prior::from_labels(&labels, holdout.n_classes())?;
        let readings = fitted.solve(&encoded.summarize(&rows)?)?.readings;
        Ok::<_, Error>(Period {
            rows,
            truth,
            readings: *readings.expect("the default gives both readings"),
        })
    })?;

    let mut blend = MEAN_PROBABILITY;
    let mut strength = 0.0;
    if n_periods >= FEWEST_PERIODS {
        let best = best_blend(&periods)?;
        let trust = trust(&periods, best)?;
        blend = [0, 1, 2].map(|part| trust * best[part] + (1.0 - trust) * MEAN_PROBABILITY[part]);
        strength = trust * best_strength(&periods, blend, likelihoods, holdout.labels())?;
    }
    let squares = squared_errors(&periods, blend)?;
    let variances = squares.iter().map(|squares| squares / (n_periods - 1) as f64).collect();
    let drift = Drift { blend, strength, variances, dispersion: usual_dispersion(&periods) };
    Ok(History { n_periods, drift: Some(drift) })
}

/// The shares, which sum to 1, with the least squared error over all periods and classes.
fn best_blend(periods: &[Period]) -> Result<[f64; 3]> {
    let mut parts = [Vec::new(), Vec::new(), Vec::new()];
    let mut truths = Vec::new();
    for Period { readings, truth, .. } in periods {
        for (part, prior) in
            parts.iter_mut().zip([&readings.source, &readings.inputs, &readings.labels])
        {
            part.extend_from_slice(prior);
        }
        truths.extend_from_slice(truth);
    }
    let parts = ls_kernels::matrix(parts.concat(), truths.len());
    let shares =
        LeastSquares::new(&parts, &Prior::uniform(3)?)?.solve(&truths, Domain::Simplex)?.point;
    Ok([shares[0], shares[1], shares[2]])
}

/// The best blend's say against the mean probability: more with more periods, and more the
/// further it cut the error.
fn trust(periods: &[Period], best: [f64; 3]) -> Result<f64> {
    let error = |blend| Ok::<_, Error>(squared_errors(periods, blend)?.iter().sum::<f64>().sqrt());
    let ratio = error(best)? / error(MEAN_PROBABILITY)?.max(f64::MIN_POSITIVE);
    let evidence = (periods.len() - 1) as f64;
    Ok(evidence / (evidence + IMAGINED_PERIODS * ratio.min(1.0)))
}

/// For each class, the sum over periods.
fn squared_errors(periods: &[Period], blend: [f64; 3]) -> Result<Vec<f64>> {
    let mut squares = vec![0.0; periods[0].truth.len()];
    for period in periods {
        for (class, share) in period.readings.blend(blend)?.iter().enumerate() {
            squares[class] += (share - period.truth[class]).powi(2);
        }
    }
    Ok(squares)
}

/// The power of the weights at which the periods' corrected rows have the least log loss. The loss
/// is convex, so this is where its slope changes sign.
fn best_strength(
    periods: &[Period],
    blend: [f64; 3],
    likelihoods: &Array2<f64>,
    labels: &[usize],
) -> Result<f64> {
    let mut log_weights = Vec::new();
    for Period { readings, .. } in periods {
        log_weights.push(readings.log_ratios(&readings.blend(blend)?, &readings.inputs));
    }
    let slope = |strength: f64| {
        let mut slope = 0.0;
        for (period, logs) in periods.iter().zip(&log_weights) {
            let source = period.readings.source.iter();
            let prior: Vec<f64> =
                source.zip(logs).map(|(share, log)| share * (strength * log).exp()).collect();
            let posteriors = bayes_rule(likelihoods.select(Axis(0), &period.rows), &prior);
            for (posterior, &row) in posteriors.row_slices().zip(&period.rows) {
                slope += (dot(posterior, logs) - logs[labels[row]]) / period.rows.len() as f64;
            }
        }
        slope
    };
    let mut low = 0.0;
    let mut high = STRONGEST;
    for _ in 0..HALVINGS {
        let middle = 0.5 * (low + high);
        if slope(middle) < 0.0 {
            low = middle;
        } else {
            high = middle;
        }
    }
    Ok(low)
}

/// The assumption test's `X²` over its degrees of freedom, both summed over periods, and at least 1.
fn usual_dispersion(periods: &[Period]) -> f64 {
    let tests =
        || periods.iter().filter_map(|period| period.readings.misfit).map(|misfit| misfit.test);
    let freedom: f64 = tests().map(|test| test.freedom).sum();
    (tests().map(|test| test.statistic).sum::<f64>() / freedom.max(1.0)).max(1.0)
}
