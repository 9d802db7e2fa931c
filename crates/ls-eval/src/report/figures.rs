//! The figures of an experiment.

use ls_render::{Axis, Chart, Figure, Mark, RankDiagram};

use super::units::{Kind, Units};
use crate::results::averages::mean;
use crate::results::cell::BatchResult;
use crate::results::{Results, Series};
use crate::statistics::critical_difference;

const BINS: usize = 10;
const MOST_CLASSES: usize = 12;
const SIZE: (f64, f64) = (430.0, 250.0);

/// A chart, with its name in a file's and the sentences that say how to read it.
pub(super) type Plot = (&'static str, Chart, &'static str);

/// Each method's points.
type Points = Vec<Vec<(f64, f64)>>;

/// One data set's plots. There are none if every method failed on it.
pub(super) fn plots(results: &Results, series: &[Series<'_>]) -> Vec<Plot> {
    let outcome =
        series.iter().flat_map(|series| &series.0).find_map(|cell| cell.outcome.as_ref().ok());
    let Some(classes) = outcome.map(|outcome| &outcome.classes) else { return Vec::new() };
    let bins = |points: &dyn Fn(&BatchResult) -> Vec<(f64, f64)>| -> Vec<_> {
        series
            .iter()
            .map(|series| binned(&series.batches().flat_map(points).collect::<Vec<_>>()))
            .collect()
    };
    let shown = usize::from(classes.len() == 2);
    let estimates = bins(&|batch| {
        let pairs = batch.true_prior.iter().copied().zip(batch.estimated_prior.iter().copied());
        pairs.skip(shown).collect()
    });
    let errors = bins(&|batch| vec![(batch.shift, batch.errors[results.metric as usize])]);
    let mut plots = vec![
        (
            "diagonal",
            diagonal(&estimates),
            "Estimates are means in equal bins of the true prevalence, of all classes or of the second of two. A band is one standard deviation of the error to each side.",
        ),
        (
            "shift",
            by_shift(results, centres(&errors)),
            "Errors are means in equal bins of the amount of shift, which is the absolute error of assuming none.",
        ),
        (
            "bias",
            bias(series, classes),
            "The bias is shown for at most the 12 classes where it is largest.",
        ),
    ];
    if series.iter().flat_map(Series::batches).any(|batch| batch.accuracy(0).is_some()) {
        plots.push((
            "accuracy",
            gain(results, series),
            "The dashed line of the accuracy is the gain from rescaling with the true weights.",
        ));
    }
    plots
}

pub(super) fn figure(results: &Results, plots: Vec<Plot>) -> Figure {
    let note = Vec::from_iter(plots.iter().map(|plot| plot.2)).join(" ");
    Figure::new(plots.into_iter().map(|plot| plot.1).collect(), SIZE)
        .with_legend(results.methods())
        .with_note(note)
}

/// The critical-difference diagram. Splits share rows, so there is none across those.
pub(super) fn ranks(results: &Results) -> Option<RankDiagram> {
    let units = Some(Units::of_all(results))
        .filter(|units| units.kind != Kind::Splits && units.errors.len() > 1)?;
    let difference = critical_difference(results.n_methods, units.errors.len()).ok()?;
    let note = format!(
        "Mean ranks by {} over {} {}. A bar joins methods that Nemenyi's test does not tell apart at the 5% level.",
        results.metric.title(),
        units.errors.len(),
        units.name()
    );
    let ranks = results.methods().into_iter().map(String::from).zip(units.mean_ranks()).collect();
    Some(RankDiagram { ranks, critical_difference: difference, note })
}

fn diagonal(curves: &[Vec<Bin>]) -> Chart {
    let band =
        |bin: &Bin| (bin.x, [bin.y - bin.spread, bin.y + bin.spread].map(|y| y.clamp(0.0, 1.0)));
    let bands = Vec::from_iter(curves.iter().map(|bins| Vec::from_iter(bins.iter().map(band))));
    let axis = Axis::numbers(bands.iter().flatten().flat_map(|&(x, [_, top])| [x, top, 0.0]));
    let mut marks = Vec::from_iter(
        bands.into_iter().enumerate().map(|(method, band)| Mark::Band(method, band)),
    );
    marks.push(Mark::Guide(axis.ends().map(|end| (end, end))));
    marks.extend(joined(centres(curves)));
    Chart {
        title: "Estimated against true prevalence".into(),
        marks,
        x: axis.clone().titled("true prevalence"),
        y: axis.titled("estimated prevalence"),
    }
}

fn by_shift(results: &Results, curves: Points) -> Chart {
    let points = || curves.iter().flatten().chain(&[(0.0, 0.0)]);
    Chart {
        title: "Error against amount of shift".into(),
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

/// The mean of some points, and the standard deviation of their `y − x`.
struct Bin {
    x: f64,
    y: f64,
    spread: f64,
}

/// Equal bins along x. One with a stray point or two is left out.
fn binned(points: &[(f64, f64)]) -> Vec<Bin> {
    let largest = points.iter().map(|point| point.0).fold(f64::MIN_POSITIVE, f64::max);
    let mut sums = [[0.0; 4]; BINS];
    for &(x, y) in points {
        let bin = ((x / largest * BINS as f64) as usize).min(BINS - 1);
        ls_kernels::add(&mut sums[bin], &[1.0, x, y, (y - x).powi(2)]);
    }
    let fewest = (points.len() / 50).clamp(1, 3) as f64;
    let bin = |sums: [f64; 4]| {
        let [_, x, y, squares] = sums.map(|sum| sum / sums[0]);
        Bin { x, y, spread: (squares - (y - x).powi(2)).max(0.0).sqrt() }
    };
    sums.into_iter().filter(|sums| sums[0] >= fewest).map(bin).collect()
}

fn centres(curves: &[Vec<Bin>]) -> Points {
    curves.iter().map(|bins| bins.iter().map(|bin| (bin.x, bin.y)).collect()).collect()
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
        ["Bias per class", "estimated − true prevalence"],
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
        true => "Accuracy gained: rescaling (left), retraining (right)",
        false => "Accuracy gained by rescaling",
    };
    dots(
        [title, "percentage points"],
        Axis::named(results.methods()),
        series.iter().enumerate().map(points).collect(),
        mean(series.iter().filter_map(|series| gain(series, 3))).unwrap_or(0.0),
    )
}
