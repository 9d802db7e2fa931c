//! The elements that charts are made of.

use crate::text::html;

pub(crate) type Point = (f64, f64);

/// Okabe and Ito's colours, which stay distinct for colour-blind readers. With five markers, the
/// pairs repeat only after forty series.
const COLOURS: [&str; 8] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#8c8c8c"];
const MARKERS: [&str; 5] = [
    "m-3.4,0a3.4,3.4 0 1,0 6.8,0a3.4,3.4 0 1,0 -6.8,0z",
    "m-3,-3h6v6h-6z",
    "m0,-4.2l4,7h-8z",
    "m0,-4.2l4.2,4.2l-4.2,4.2l-4.2,-4.2z",
    "m0,4.2l4,-7h-8z",
];

pub(crate) fn colour(series: usize) -> &'static str {
    COLOURS[series % COLOURS.len()]
}

pub(crate) fn text((x, y): Point, attributes: &str, text: &str) -> String {
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\" {attributes}>{}</text>\n", html(text))
}

pub(crate) fn line(points: &[Point], attributes: &str) -> String {
    format!("<polyline points=\"{}\" fill=\"none\" {attributes}/>\n", listed(points))
}

pub(crate) fn area(series: usize, points: &[Point]) -> String {
    format!(
        "<polygon points=\"{}\" fill=\"{}\" fill-opacity=\"0.18\"/>\n",
        listed(points),
        colour(series)
    )
}

pub(crate) fn marker(series: usize, (x, y): Point) -> String {
    format!(
        "<path d=\"M{x:.1},{y:.1}{}\" fill=\"{}\"/>\n",
        MARKERS[series % MARKERS.len()],
        colour(series)
    )
}

fn listed(points: &[Point]) -> String {
    Vec::from_iter(points.iter().map(|(x, y)| format!("{x:.1},{y:.1}"))).join(" ")
}

/// A generous width for text at our font size, since the reader's font is not known.
pub(crate) fn text_width(text: &str) -> f64 {
    let width = |c: char| match c {
        'm' | 'w' | 'M' | 'W' | '@' | '%' => 12.5,
        'A'..='Z' => 9.8,
        ' ' | '.' | ',' | '\'' | 'i' | 'l' => 4.0,
        _ if c.is_ascii() || c == '−' => 7.5,
        _ => 12.5,
    };
    text.chars().map(width).sum()
}

/// A name that is no wider than `room`. It leaves out the middle, since similar names most often differ at one end.
pub(crate) fn shortened(name: &str, room: f64) -> String {
    if text_width(name) <= room {
        return name.to_owned();
    }
    let chars = Vec::from_iter(name.chars());
    let keeping = |kept: usize| -> String {
        chars[..kept.div_ceil(2)]
            .iter()
            .chain(&['…'])
            .chain(&chars[chars.len() - kept / 2..])
            .collect()
    };
    (0..chars.len())
        .map(keeping)
        .take_while(|short| text_width(short) <= room)
        .last()
        .unwrap_or_default()
}
