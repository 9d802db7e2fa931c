//! What the four plots of a data set show.

use ls_render::{Axis, Chart, Figure, Mark};

use crate::results::averages::mean;
use crate::results::cell::BatchResult;
use crate::results::{Results, Series};

pub(super) const CAPTION: &str = "(a) and (b) are means in equal bins, over all splits; (a) pools the classes, or shows the second of two. \
    The amount of shift is the absolute error of assuming none. (c) shows at most the 12 classes with the largest bias. \
    The dashed line in (d) is the gain from rescaling with the true weights.";

const BINS: usize = 10;
const MOST_CLASSES: usize = 12;

/// Each method's points.
type Points = Vec<Vec<(f64, f64)>>;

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
    let estimates = curves(&|batch| {
        let pairs = batch.true_prior.iter().copied().zip(batch.estimated_prior.iter().copied());
        pairs.skip(shown).collect()
    });
    let errors = curves(&|batch| vec![(batch.shift, batch.errors[results.metric as usize])]);
    let charts = vec![
        diagonal(estimates),
        by_shift(results, errors),
        bias(series, classes),
        gain(results, series),
    ];
    Some(Figure::new(charts, (430.0, 250.0)).with_legend(results.methods()).html())
}

fn diagonal(curves: Points) -> Chart {
    let axis = Axis::numbers(curves.iter().flatten().flat_map(|&(x, y)| [x, y, 0.0]));
    Chart {
        title: "(a) Estimated against true prevalence".into(),
        marks: [Mark::Guide(axis.ends().map(|end| (end, end)))]
            .into_iter()
            .chain(joined(curves))
            .collect(),
        x: axis.clone().titled("true prevalence"),
        y: axis.titled("estimated prevalence"),
    }
}

fn by_shift(results: &Results, curves: Points) -> Chart {
    let points = || curves.iter().flatten().chain(&[(0.0, 0.0)]);
    Chart {
        title: "(b) Error against amount of shift".into(),
        x: Axis::numbers(points().map(|point| point.0)).titled("amount of shift"),
        y: Axis::numbers(points().map(|point| point.1)).titled(results.metric.title()),
        marks: joined(curves).collect(),
    }
}

fn joined(curves: Points) -> impl Iterator<Item = Mark> {
    let marks = |(method, points): (usize, Vec<_>)| {
        [Mark::Line(method, points.clone()), Mark::Points(method, points)]
    };
    curves.into_iter().enumerate().flat_map(marks)
}

/// Points above the names of `x`, and a dashed line at a level. `titles` are those of the chart and of `y`.
fn dots(titles: [&str; 2], x: Axis, points: Points, level: f64) -> Chart {
    let y = Axis::numbers(points.iter().flatten().map(|point| point.1).chain([0.0, level]));
    let mut marks = vec![Mark::Guide(x.ends().map(|end| (end, level)))];
    marks.extend(
        points.into_iter().enumerate().map(|(method, points)| Mark::Points(method, points)),
    );
    Chart { title: titles[0].into(), x, y: y.titled(titles[1]), marks }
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
    dots(
        ["(c) Bias per class", "estimated − true prevalence"],
        Axis::named(shown.iter().map(|&class| &classes[class])),
        biases.iter().enumerate().map(points).collect(),
        0.0,
    )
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
    let title = match has_retraining {
        true => "(d) Accuracy gained: rescaling (left), retraining (right)",
        false => "(d) Accuracy gained by rescaling",
    };
    dots(
        [title, "percentage points"],
        Axis::named(results.methods()),
        series.iter().enumerate().map(points).collect(),
        mean(series.iter().filter_map(|series| gain(series, 3))).unwrap_or(0.0),
    )
}
