//! Charts as SVG.

use ls_store::escape;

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

/// The size of a panel, and the plot area within it.
const PANEL: (f64, f64) = (520.0, 350.0);
const LEFT: f64 = 72.0;
const RIGHT: f64 = 500.0;
const TOP: f64 = 32.0;
const BOTTOM: f64 = 284.0;

const LEGEND_ROW: f64 = 22.0;

/// The most characters of a name under an axis: as many capitals as fit below it, when turned.
const LONGEST_TICK: usize = 12;

/// The space that two level names keep between them.
const TICK_GAP: f64 = 8.0;

pub(super) struct Chart {
    pub(super) title: &'static str,
    /// Of the x axis and the y axis.
    pub(super) labels: [String; 2],
    pub(super) series: Vec<Vec<(f64, f64)>>,
    /// The names at x = 0, 1, ... Without any, x is a number and each series is joined by a line.
    pub(super) categories: Vec<String>,
    pub(super) guide: Guide,
}

/// A dashed line to compare with.
#[derive(Clone, Copy)]
pub(super) enum Guide {
    Diagonal,
    Level(f64),
}

/// Panels, two to a row, under one legend.
pub(super) fn figure(charts: &[Chart], names: &[&str]) -> String {
    let mut body = String::new();
    let mut x = LEFT;
    let mut y = 14.0;
    for (index, name) in names.iter().map(|name| shortened(name, 60)).enumerate() {
        let width = 34.0 + text_width(&name);
        if x + width > 2.0 * PANEL.0 {
            (x, y) = (LEFT, y + LEGEND_ROW);
        }
        body += &(marker(index, x, y) + &text(x + 10.0, y + 4.0, "", &name));
        x += width;
    }
    for (index, chart) in charts.iter().enumerate() {
        let corner =
            (PANEL.0 * (index % 2) as f64, y + LEGEND_ROW / 2.0 + PANEL.1 * (index / 2) as f64);
        body += &format!(
            "<g transform=\"translate({},{})\">\n{}</g>\n",
            corner.0,
            corner.1,
            chart.panel()
        );
    }
    let height = y + LEGEND_ROW + PANEL.1 * charts.len().div_ceil(2) as f64;
    format!(
        "<svg viewBox=\"0 0 {} {height}\" font-family=\"Helvetica, Arial, sans-serif\" font-size=\"12.5\" role=\"img\">\n{body}</svg>",
        2.0 * PANEL.0
    )
}

impl Chart {
    fn panel(&self) -> String {
        let points = || self.series.iter().flatten();
        let (x_axis, y_axis) = match self.guide {
            Guide::Diagonal => {
                [(); 2].map(|()| Axis::around(points().flat_map(|&(x, y)| [x, y]))).into()
            }
            Guide::Level(level) => (
                Axis::around(points().map(|point| point.0)),
                Axis::around(points().map(|point| point.1).chain([level])),
            ),
        };
        let x_axis = match self.categories.len() {
            0 => x_axis,
            count => Axis { low: -0.5, high: count as f64 - 0.5, step: 1.0 },
        };
        let place = |(x, y): (f64, f64)| {
            (LEFT + (RIGHT - LEFT) * x_axis.share(x), BOTTOM - (BOTTOM - TOP) * y_axis.share(y))
        };

        let mut svg = text(LEFT, TOP - 12.0, "font-weight=\"bold\" font-size=\"13.5\"", self.title);
        for (value, label) in y_axis.ticks() {
            let y = place((0.0, value)).1;
            svg += &(line(&[(LEFT, y), (RIGHT, y)], "stroke=\"#e6e6e6\"")
                + &text(LEFT - 7.0, y + 4.0, "text-anchor=\"end\"", &label));
        }
        svg += &self.x_ticks(&x_axis, |x| place((x, 0.0)).0);
        svg += &line(&[(LEFT, TOP), (LEFT, BOTTOM), (RIGHT, BOTTOM)], "stroke=\"#333\"");
        svg +=
            &text((LEFT + RIGHT) / 2.0, BOTTOM + 38.0, "text-anchor=\"middle\"", &self.labels[0]);
        svg += &text(
            -(TOP + BOTTOM) / 2.0,
            16.0,
            "text-anchor=\"middle\" transform=\"rotate(-90)\"",
            &self.labels[1],
        );
        let ends = [x_axis.low, x_axis.high]
            .map(|x| place((x, if let Guide::Level(level) = self.guide { level } else { x })));
        svg += &line(&ends, "stroke=\"#555\" stroke-dasharray=\"5 4\"");
        for (index, series) in self.series.iter().enumerate() {
            let placed: Vec<_> = series.iter().copied().map(place).collect();
            if self.categories.is_empty() {
                svg += &line(
                    &placed,
                    &format!("stroke=\"{}\" stroke-width=\"1.4\"", COLOURS[index % COLOURS.len()]),
                );
            }
            svg.extend(placed.iter().map(|&(x, y)| marker(index, x, y)));
        }
        svg
    }

    fn x_ticks(&self, axis: &Axis, place: impl Fn(f64) -> f64) -> String {
        let named = self
            .categories
            .iter()
            .enumerate()
            .map(|(slot, name)| (slot as f64, shortened(name, LONGEST_TICK)));
        let ticks: Vec<(f64, String)> =
            if self.categories.is_empty() { axis.ticks() } else { named.collect() };
        let room = (RIGHT - LEFT) / ticks.len() as f64 - TICK_GAP;
        let is_crowded = ticks.iter().any(|(_, label)| text_width(label) > room);
        let tick = |(value, label): &(f64, String)| {
            let x = place(*value);
            let y = BOTTOM + 17.0;
            let turned = format!("text-anchor=\"end\" transform=\"rotate(-30 {x:.1} {y})\"");
            line(&[(x, BOTTOM), (x, BOTTOM + 4.0)], "stroke=\"#333\"")
                + &text(x, y, if is_crowded { &turned } else { "text-anchor=\"middle\"" }, label)
        };
        ticks.iter().map(tick).collect()
    }
}

struct Axis {
    low: f64,
    high: f64,
    step: f64,
}

impl Axis {
    /// Round ends that take in 0 and all the values.
    fn around(values: impl Iterator<Item = f64>) -> Self {
        let (low, high) =
            values.fold((0.0f64, 0.0f64), |(low, high), value| (low.min(value), high.max(value)));
        let rough = (high - low).max(1e-9) / 6.0;
        let unit = 10f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0]
            .into_iter()
            .map(|digit| digit * unit)
            .find(|&step| step >= rough)
            .unwrap_or(10.0 * unit);
        let low = (low / step).floor() * step;
        Self { low, high: ((high / step).ceil() * step).max(low + step), step }
    }

    fn share(&self, value: f64) -> f64 {
        (value - self.low) / (self.high - self.low)
    }

    fn ticks(&self) -> Vec<(f64, String)> {
        let decimals = (-self.step.log10() - 1e-9).ceil().max(0.0) as usize;
        let steps = (self.low / self.step).round() as i64..=(self.high / self.step).round() as i64;
        steps
            .map(|step| step as f64 * self.step)
            .map(|value| (value, format!("{value:.decimals$}").replace('-', "−")))
            .collect()
    }
}

/// A generous width for text at our font size, since the reader's font is not known.
fn text_width(text: &str) -> f64 {
    let width = |c: char| match c {
        'm' | 'w' | 'M' | 'W' | '@' | '%' => 12.5,
        'A'..='Z' => 9.8,
        _ if c.is_ascii() || c == '−' => 7.5,
        _ => 12.5,
    };
    text.chars().map(width).sum()
}

/// Leaves out the middle, since similar names most often differ at one end.
fn shortened(name: &str, most: usize) -> String {
    let chars: Vec<char> = name.chars().collect();
    if chars.len() <= most {
        return name.to_owned();
    }
    let head = &chars[..most / 2];
    let tail = &chars[chars.len() - (most - 1) / 2..];
    head.iter().chain(&['…']).chain(tail).collect()
}

fn text(x: f64, y: f64, attributes: &str, text: &str) -> String {
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\" {attributes}>{}</text>\n", escape(text))
}

fn line(points: &[(f64, f64)], attributes: &str) -> String {
    let points: Vec<String> = points.iter().map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
    format!("<polyline points=\"{}\" fill=\"none\" {attributes}/>\n", points.join(" "))
}

fn marker(series: usize, x: f64, y: f64) -> String {
    format!(
        "<path d=\"M{x:.1},{y:.1}{}\" fill=\"{}\"/>\n",
        MARKERS[series % MARKERS.len()],
        COLOURS[series % COLOURS.len()]
    )
}
