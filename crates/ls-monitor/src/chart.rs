//! A rate over time.

use ls_render::{Axis, Chart, Figure, Mark};

use crate::record::Record;

/// Small enough that a phone shows the labels at nearly their size.
const SIZE: (f64, f64) = (370.0, 130.0);

/// Past this many points, neighbouring periods are drawn as one: their mean, and all of their bands.
const MOST_POINTS: usize = 250;

/// A period's estimate, its lower and upper bound, and the value to compare with.
pub(crate) type Point = [f64; 4];

/// A figure under a `caption`, which is HTML.
pub(crate) fn chart(
    records: &[Record],
    caption: &str,
    point: impl Fn(&Record) -> Point,
    is_marked: impl Fn(&Record) -> bool,
) -> String {
    let merged = |records: &[Record]| {
        let mean = |value: &dyn Fn(&Record) -> f64| {
            records.iter().map(value).sum::<f64>() / records.len() as f64
        };
        let lower = records.iter().map(|record| point(record)[1]).fold(1.0, f64::min);
        let upper = records.iter().map(|record| point(record)[2]).fold(0.0, f64::max);
        (
            mean(&|record| record.position),
            [mean(&|record| point(record)[0]), lower, upper, mean(&|record| point(record)[3])],
        )
    };
    let x = Axis::sequence(
        records.iter().map(|record| (record.position, record.name.clone())).collect(),
    );
    let points: Vec<(f64, Point)> = match records {
        [only] => x.ends().map(|end| (end, point(only))).into(),
        _ => records.chunks(records.len().div_ceil(MOST_POINTS)).map(merged).collect(),
    };
    let line = |part: usize| points.iter().map(|(x, point)| (*x, point[part])).collect();
    let mut marks = vec![
        Mark::Band(
            0,
            points.iter().map(|&(x, [_, lower, upper, _])| (x, [lower, upper])).collect(),
        ),
        Mark::Baseline(line(3)),
        Mark::Line(0, line(0)),
    ];
    marks.extend(
        records
            .iter()
            .filter(|record| is_marked(record))
            .map(|record| Mark::Event(record.position)),
    );
    let y = Axis::percent(points.iter().flat_map(|(_, point)| *point));
    let figure = Figure::new(vec![Chart { title: String::new(), x, y, marks }], SIZE);
    format!("<figure><figcaption>{caption}</figcaption>{}</figure>\n", figure.html())
}
