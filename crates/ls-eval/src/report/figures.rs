//! What the four plots of a data set show.

use super::svg::{self, Chart, Guide};
use crate::results::averages::mean;
use crate::results::cell::BatchResult;
use crate::results::{Results, Series};

pub(super) const CAPTION: &str = "(a) and (b) are means in equal bins, over all splits; (a) pools the classes, or shows the second of two. \
    The amount of shift is the absolute error of assuming none. (c) shows at most the 12 classes with the largest bias. \
    The dashed line in (d) is the gain from rescaling with the true weights.";

const BINS: usize = 10;
const MOST_CLASSES: usize = 12;

/// One data set's figure, unless every method failed on it.
pub(super) fn render(results: &Results, series: &[Series<'_>]) -> Option<String> {
    let classes = &series
        .iter()
        .flat_map(|series| &series.0)
        .find_map(|cell| cell.outcome.as_ref().ok())?
        .classes;
    let curves = |points: &dyn Fn(&BatchResult) -> Vec<(f64, f64)>| -> Vec<_> {
        series
            .iter()
            .map(|series| binned(&series.batches().flat_map(points).collect::<Vec<_>>()))
            .collect()
    };
    let shown = usize::from(classes.len() == 2);
    let diagonal = Chart {
        title: "(a) Estimated against true prevalence",
        labels: ["true prevalence".into(), "estimated prevalence".into()],
        series: curves(&|batch| {
            batch
                .true_prior
                .iter()
                .copied()
                .zip(batch.estimated_prior.iter().copied())
                .skip(shown)
                .collect()
        }),
        categories: Vec::new(),
        guide: Guide::Diagonal,
    };
    let by_shift = Chart {
        title: "(b) Error against amount of shift",
        labels: ["amount of shift".into(), results.metric.title().into()],
        series: curves(&|batch| vec![(batch.shift, batch.errors[results.metric as usize])]),
        categories: Vec::new(),
        guide: Guide::Level(0.0),
    };
    Some(svg::figure(
        &[diagonal, by_shift, bias(series, classes), gain(results, series)],
        &results.methods(),
    ))
}

/// The mean point of each of some equal bins along x. A bin with a stray point or two is left out.
fn binned(points: &[(f64, f64)]) -> Vec<(f64, f64)> {
    let largest = points.iter().map(|point| point.0).fold(f64::MIN_POSITIVE, f64::max);
    let mut bins = [(0.0, 0.0, 0); BINS];
    for &(x, y) in points {
        let bin = &mut bins[((x / largest * BINS as f64) as usize).min(BINS - 1)];
        *bin = (bin.0 + x, bin.1 + y, bin.2 + 1);
    }
    let fewest = (points.len() / 50).clamp(1, 3);
    bins.iter()
        .filter(|bin| bin.2 >= fewest)
        .map(|&(x, y, count)| (x / count as f64, y / count as f64))
        .collect()
}

fn bias(series: &[Series<'_>], classes: &[String]) -> Chart {
    let of = |series: &Series<'_>, k: usize| {
        mean(
            series
                .batches()
                .filter_map(|batch| Some(batch.estimated_prior.get(k)? - batch.true_prior[k])),
        )
    };
    let biases: Vec<Vec<Option<f64>>> =
        series.iter().map(|series| (0..classes.len()).map(|k| of(series, k)).collect()).collect();
    let largest = |class: usize| {
        biases.iter().filter_map(|biases| biases[class]).map(f64::abs).fold(0.0, f64::max)
    };
    let mut shown: Vec<usize> = (0..classes.len()).collect();
    shown.sort_by(|&a, &b| largest(b).total_cmp(&largest(a)));
    shown.truncate(MOST_CLASSES);
    shown.sort_unstable();
    // Each method has its own place within a class's slot, so that equal values stay visible.
    let points = |(method, biases): (usize, &Vec<Option<f64>>)| {
        let offset = 0.6 * ((method as f64 + 0.5) / series.len() as f64 - 0.5);
        shown
            .iter()
            .enumerate()
            .filter_map(|(slot, &class)| Some((slot as f64 + offset, biases[class]?)))
            .collect()
    };
    Chart {
        title: "(c) Bias per class",
        labels: [String::new(), "estimated − true prevalence".into()],
        series: biases.iter().enumerate().map(points).collect(),
        categories: shown.iter().map(|&class| classes[class].clone()).collect(),
        guide: Guide::Level(0.0),
    }
}

fn gain(results: &Results, series: &[Series<'_>]) -> Chart {
    let gain =
        |series: &Series<'_>, adaptation| {
            mean(series.batches().filter_map(|batch| {
                Some(100.0 * (batch.accuracy(adaptation)? - batch.accuracy(0)?))
            }))
        };
    let has_retraining = series.iter().any(|series| gain(series, 2).is_some());
    let points = |(slot, series): (usize, &Series<'_>)| {
        let places = if has_retraining { [-0.15, 0.15] } else { [0.0; 2] };
        places
            .iter()
            .zip([1, 2])
            .filter_map(|(offset, adaptation)| {
                Some((slot as f64 + offset, gain(series, adaptation)?))
            })
            .collect()
    };
    Chart {
        title: if has_retraining {
            "(d) Accuracy gained: rescaling (left), retraining (right)"
        } else {
            "(d) Accuracy gained by rescaling"
        },
        labels: [String::new(), "percentage points".into()],
        series: series.iter().enumerate().map(points).collect(),
        categories: results.methods().into_iter().map(String::from).collect(),
        guide: Guide::Level(
            mean(series.iter().filter_map(|series| gain(series, 3))).unwrap_or(0.0),
        ),
    }
}
