//! A rate over time. The lines are SVG that stretches to any width, and the labels are plain text around it,
//! so that they keep their size on a phone.

use std::fmt::Write;

use ls_store::escape;

use crate::record::Record;

const WIDTH: f64 = 1000.0;
const HEIGHT: f64 = 200.0;

/// Past this many points, neighbouring periods are drawn as one: their mean, and all of their bands.
const MOST_POINTS: usize = 250;

/// A period's estimate, its lower and upper bound, and the value to compare with.
pub(crate) type Point = [f64; 4];

pub(crate) fn chart(
    records: &[Record],
    title: &str,
    point: impl Fn(&Record) -> Point,
    is_marked: impl Fn(&Record) -> bool,
) -> String {
    let (first, last) = (&records[0], &records[records.len() - 1]);
    let x = |position: f64| WIDTH * (position - first.position) / (last.position - first.position);
    let merged = |records: &[Record]| {
        let mean = |value: &dyn Fn(&Record) -> f64| {
            records.iter().map(value).sum::<f64>() / records.len() as f64
        };
        let lower = records.iter().map(|record| point(record)[1]).fold(1.0, f64::min);
        let upper = records.iter().map(|record| point(record)[2]).fold(0.0, f64::max);
        (
            mean(&|record| x(record.position)),
            [mean(&|record| point(record)[0]), lower, upper, mean(&|record| point(record)[3])],
        )
    };
    let points: Vec<(f64, Point)> = match records {
        [only] => vec![(0.0, point(only)), (WIDTH, point(only))],
        _ => records.chunks(records.len().div_ceil(MOST_POINTS)).map(merged).collect(),
    };
    let values = || points.iter().flat_map(|(_, point)| *point);
    let (low, high) = axis(values().fold(1.0, f64::min), values().fold(0.0, f64::max));
    let place = |(x, point): &(f64, Point), part: usize| {
        format!("{x:.0},{:.0} ", HEIGHT * (high - point[part]) / (high - low))
    };
    let line = |part: usize| points.iter().map(|point| place(point, part)).collect::<String>();
    let band = line(2) + &points.iter().rev().map(|point| place(point, 1)).collect::<String>();

    let mut marks = String::new();
    for record in records.iter().filter(|record| is_marked(record)) {
        let _ = write!(
            marks,
            "M{:.0},0V{HEIGHT}",
            if records.len() == 1 { WIDTH } else { x(record.position) }
        );
    }
    let tick = |share: f64| format!("<span>{}%</span>", (1e6 * share).round() / 1e4);
    format!(
        "<figure><figcaption>{title}</figcaption><div class=\"y\">{}{}{}</div>\
         <svg viewBox=\"0 0 {WIDTH} {HEIGHT}\" preserveAspectRatio=\"none\" role=\"img\" aria-label=\"The course over time\">\
         <path class=\"grid\" d=\"M0,0H{WIDTH}M0,{}H{WIDTH}M0,{HEIGHT}H{WIDTH}\"/><polygon class=\"band\" points=\"{band}\"/>\
         <polyline class=\"raw\" points=\"{}\"/><polyline class=\"line\" points=\"{}\"/><path class=\"mark\" d=\"{marks}\"/></svg>\
         <div class=\"x\"><span>{}</span><span>{}</span></div></figure>\n",
        tick(high),
        tick(low.midpoint(high)),
        tick(low),
        HEIGHT / 2.0,
        line(3),
        line(0),
        escape(&first.name),
        escape(&last.name)
    )
}

/// Round ends around these values.
fn axis(low: f64, high: f64) -> (f64, f64) {
    let rough = (high - low).max(1e-4) / 6.0;
    let unit = 10f64.powf(rough.log10().floor());
    let step = [1.0, 2.0, 5.0, 10.0]
        .map(|digit| digit * unit)
        .into_iter()
        .find(|&step| step >= rough)
        .unwrap_or(rough);
    let low = (low / step).floor() * step;
    (low, ((high / step).ceil() * step).min(1.0).max(low + step))
}
