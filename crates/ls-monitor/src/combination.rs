//! Forecast combination: an estimate that draws on the labels of earlier periods.
//!
//! There are several ways to forecast a period's mix from its rows and from the last labels. The estimate
//! is the blend of them that would have done best on the labelled periods so far.

use ls_analyze::survey::Imbalance;
use ls_core::Prior;
use ls_kernels::matrix;
use ls_quantify::solve::{Domain, LeastSquares};
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::error::Result;
use crate::record::{OwnEstimates, Record};
use crate::tracker::clipped;

const N_FORECASTS: usize = 8;

/// It learns from this many of the latest labelled periods, each counting by this much of the next.
const MEMORY: usize = 60;
const FADING: f64 = 0.99;

/// The share of the running means that the latest labels have, once there are enough.
const LATEST: f64 = 0.2;

/// The blend starts from these shares, with the say of this many periods.
const FIRST_BLEND: [f64; N_FORECASTS] = [0.5, 0.1, 0.0, 0.0, 0.0, 0.2, 0.2, 0.0];
const PSEUDO_PERIODS: f64 = 2.0;

pub(crate) struct Combined {
    pub(crate) mix: Vec<f64>,
    /// For each class, how far the interval must reach, if there are enough errors to tell.
    pub(crate) reach: Option<Vec<f64>>,
}

/// What the labelled periods so far say.
struct Past {
    count: f64,
    /// The last true shares, and how far they were from the estimate and from the mean probability.
    last: [Vec<f64>; 3],
    running: [Vec<f64>; 3],
}

impl Past {
    fn forecasts(&self, now: &OwnEstimates) -> [Vec<f64>; N_FORECASTS] {
        let plus =
            |a: &[f64], b: &[f64]| clipped(&Vec::from_iter(a.iter().zip(b).map(|(a, b)| a + b)));
        [
            now.estimate.clone(),
            now.inputs.clone(),
            now.shifted.clone(),
            self.last[0].clone(),
            self.running[0].clone(),
            plus(&now.estimate, &self.last[1]),
            plus(&now.inputs, &self.last[2]),
            plus(&now.estimate, &self.running[1]),
        ]
    }

    fn then(past: Option<Self>, readings: &OwnEstimates, truth: &[f64]) -> Self {
        let less =
            |other: &[f64]| truth.iter().zip(other).map(|(truth, other)| truth - other).collect();
        let last = [truth.to_vec(), less(&readings.estimate), less(&readings.inputs)];
        let Some(Self { count, mut running, .. }) = past else {
            return Self { count: 1.0, running: last.clone(), last };
        };
        let share = LATEST.max(1.0 / (count + 1.0));
        for (mean, new) in running.iter_mut().flatten().zip(last.iter().flatten()) {
            *mean += share * (new - *mean);
        }
        Self { count: count + 1.0, last, running }
    }
}

/// The latest periods whose labels can be used, newest first, and whether any were set aside as no random sample.
pub(crate) fn usable(records: &[Record]) -> (Vec<&Record>, bool) {
    let has_labels = |record: &&Record| record.labels.mass > 2.0 * record.labels.unknown;
    let mut labelled = Vec::from_iter(records.iter().rev().filter(has_labels).take(MEMORY));
    let n_labelled = labelled.len();
    let mut are_not_random =
        Imbalance::are_not_random(labelled.iter().map(|record| [&record.imbalance; 2])).into_iter();
    labelled.retain(|_| are_not_random.next() == Some(false));
    let are_any_set_aside = labelled.len() < n_labelled;
    (labelled, are_any_set_aside)
}

/// It is `None` if there is no [`usable`] period.
pub(crate) fn combine(
    usable: &[&Record],
    now: &OwnEstimates,
    level: f64,
) -> Result<Option<Combined>> {
    let labelled = Vec::from_iter(
        usable.iter().filter_map(|record| Some((record, record.readings.as_ref()?))),
    );
    let mut past: Option<Past> = None;
    // For each forecast, its error in each period and class, times the root of that period's weight.
    let mut errors = vec![Vec::new(); N_FORECASTS];
    let mut weights = Vec::new();
    let mut label_noise = 0.0;
    for (age, (record, readings)) in labelled.iter().enumerate().rev() {
        let labels = &record.labels;
        let truth = clipped(&Vec::from_iter(
            readings
                .inputs
                .iter()
                .zip(&labels.residuals)
                .map(|(mean, residual)| mean + residual / labels.mass),
        ));
        if let Some(past) = &past {
            let weight = FADING.powi(age as i32);
            for (errors, forecast) in errors.iter_mut().zip(past.forecasts(readings)) {
                errors.extend(
                    forecast
                        .iter()
                        .zip(&truth)
                        .map(|(forecast, truth)| weight.sqrt() * (forecast - truth)),
                );
            }
            weights.push(weight);
        }
        label_noise = (1.0 / labels.rows - 1.0 / record.rows).max(0.0);
        past = Some(Past::then(past, readings, &truth));
    }
    let Some(past) = past else { return Ok(None) };

    let blend = best_blend(&evened(&errors, &weights), weights.iter().sum(), label_noise)?;
    let n_classes = now.estimate.len();
    let forecasts = past.forecasts(now);
    let mix = (0..n_classes)
        .map(|class| {
            (0..N_FORECASTS).map(|forecast| blend[forecast] * forecasts[forecast][class]).sum()
        })
        .collect();
    // The blend was fitted on these errors, which costs them about two degrees of freedom.
    let freedom = weights.iter().sum::<f64>() - 2.0;
    let reach = StudentsT::new(0.0, 1.0, freedom).ok().filter(|_| freedom >= 1.0).map(|student| {
        let error = |index: usize| {
            (0..N_FORECASTS).map(|forecast| blend[forecast] * errors[forecast][index]).sum::<f64>()
        };
        let squares = |class: usize| {
            (0..weights.len()).map(|period| error(period * n_classes + class).powi(2)).sum::<f64>()
        };
        let t = -student.inverse_cdf((1.0 - level) / 2.0);
        (0..n_classes).map(|class| t * (squares(class) / freedom).sqrt()).collect()
    });
    Ok(Some(Combined { mix, reach }))
}

/// Each period's errors over the root of their size, so that a few wild periods do not choose the blend.
fn evened(errors: &[Vec<f64>], weights: &[f64]) -> Vec<Vec<f64>> {
    let n_classes = errors[0].len() / weights.len().max(1);
    let scale = |period: usize| {
        let squares: f64 = errors
            .iter()
            .flat_map(|errors| &errors[period * n_classes..][..n_classes])
            .map(|error| error * error)
            .sum();
        (squares / weights[period]).max(f64::EPSILON).powf(0.25)
    };
    let scales: Vec<f64> = (0..weights.len()).map(scale).collect();
    let even = |errors: &Vec<f64>| {
        errors.iter().enumerate().map(|(index, error)| error / scales[index / n_classes]).collect()
    };
    errors.iter().map(even).collect()
}

/// The shares of the forecasts with the least squared error, drawn towards the first blend.
fn best_blend(errors: &[Vec<f64>], periods: f64, label_noise: f64) -> Result<Vec<f64>> {
    // A few labels say less than the estimate itself, until they have shown it to be wrong.
    const NOISY: f64 = 1e-3;
    let shrinkage = NOISY / (NOISY + label_noise);
    let first: Vec<f64> = (0..N_FORECASTS)
        .map(|forecast| {
            shrinkage * FIRST_BLEND[forecast] + (1.0 - shrinkage) * f64::from(forecast == 0)
        })
        .collect();
    let squares: f64 = errors.iter().flatten().map(|error| error * error).sum();
    if squares < f64::EPSILON {
        return Ok(first);
    }
    let scale = (squares / N_FORECASTS as f64 / periods).sqrt();
    let pull = PSEUDO_PERIODS.sqrt();
    let column = |(forecast, errors): (usize, &Vec<f64>)| {
        let pulls = (0..N_FORECASTS).map(|other| pull * f64::from(other == forecast));
        errors.iter().map(|error| error / scale).chain(pulls).collect::<Vec<f64>>()
    };
    let wanted: Vec<f64> =
        errors[0].iter().map(|_| 0.0).chain(first.iter().map(|share| pull * share)).collect();
    let columns = matrix(errors.iter().enumerate().flat_map(column).collect(), wanted.len());
    Ok(LeastSquares::new(&columns, &Prior::uniform(N_FORECASTS)?)?
        .solve(&wanted, Domain::Simplex)?
        .point()
        .to_vec())
}
