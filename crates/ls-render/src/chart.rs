use crate::axis::Axis;
use crate::svg::{Point, area, colour, line, marker, shortened, text, text_width};

/// The height of a line of text, with its space.
pub(crate) const LINE: f64 = 20.0;

/// The most room for a name beside the vertical axis, and for a turned one under the horizontal axis.
const WIDEST_NAME: f64 = 200.0;
const WIDEST_TURNED: f64 = 120.0;

/// The space that two labels on an axis keep between them.
const TICK_GAP: f64 = 8.0;

const DARK: &str = "stroke=\"#333\"";

/// One panel of a [`Figure`](crate::Figure).
#[derive(Clone, Debug)]
pub struct Chart {
    /// What stands above it, if anything.
    pub title: String,
    /// The horizontal axis.
    pub x: Axis,
    /// The vertical axis.
    pub y: Axis,
    /// What is drawn, from the back to the front.
    pub marks: Vec<Mark>,
}

/// Something that is drawn at points `(x, y)`. The number of its series chooses its colour and its marker.
#[derive(Clone, Debug)]
pub enum Mark {
    /// A marker at each point.
    Points(usize, Vec<Point>),
    /// A line through the points. With two, it serves as an error bar.
    Line(usize, Vec<Point>),
    /// The area between a lower and an upper `y`, at each `x`.
    Band(usize, Vec<(f64, [f64; 2])>),
    /// A grey line to compare with.
    Baseline(Vec<Point>),
    /// A dashed line to compare with.
    Guide([Point; 2]),
    /// A dashed orange line that marks this `x`.
    Event(f64),
}

/// The edges of the plot area within a panel.
#[derive(Clone, Copy)]
struct Frame {
    left: f64,
    right: f64,
    top: f64,
    bottom: f64,
}

impl Chart {
    /// The room that its labels need to the left of the plot area, and to the right.
    pub(crate) fn margins(&self) -> [f64; 2] {
        let widest = self.y.ticks.iter().map(|(_, label)| text_width(label)).fold(0.0, f64::max);
        let left =
            widest.min(WIDEST_NAME) + if self.y.title.is_empty() { 12.0 } else { 12.0 + LINE };
        let overhang = |tick: Option<&(f64, String)>| match tick.filter(|_| !self.x.is_named) {
            Some((_, label)) => text_width(label).min(WIDEST_NAME) / 2.0,
            None => 0.0,
        };
        [left.max(overhang(self.x.ticks.first())), overhang(self.x.ticks.last()).max(16.0)]
    }

    /// The room above a plot area of this width, and below it.
    pub(crate) fn room_around(&self, width: f64) -> [f64; 2] {
        let title = |text: &str| if text.is_empty() { 0.0 } else { LINE };
        let widest = self.x.ticks.iter().map(|(_, label)| text_width(label)).fold(0.0, f64::max);
        let turned = if self.is_crowded(width) { 0.5 * widest.min(WIDEST_TURNED) } else { 0.0 };
        [title(&self.title) + 10.0, LINE + 8.0 + turned + title(&self.x.title)]
    }

    /// Draws it around a plot area with this corner and size.
    pub(crate) fn draw(&self, (left, top): Point, (width, height): Point) -> String {
        let frame = Frame { left, right: left + width, top, bottom: top + height };
        let bold = "font-weight=\"bold\" font-size=\"13.5\"";
        let mut svg = String::new();
        if !self.title.is_empty() {
            svg += &text((left, top - 12.0), bold, &shortened(&self.title, width));
        }
        svg += &self.y_axis(frame);
        svg += &self.x_axis(frame);
        svg.extend(self.marks.iter().map(|mark| self.mark(mark, frame)));
        svg
    }

    fn place(&self, (x, y): Point, frame: Frame) -> Point {
        let down = if self.y.is_named { self.y.share(y) } else { 1.0 - self.y.share(y) };
        (
            frame.left + (frame.right - frame.left) * self.x.share(x),
            frame.top + (frame.bottom - frame.top) * down,
        )
    }

    fn mark(&self, mark: &Mark, frame: Frame) -> String {
        let placed =
            |points: &[Point]| Vec::from_iter(points.iter().map(|&point| self.place(point, frame)));
        let dashed = |colour: &str| format!("stroke=\"{colour}\" stroke-dasharray=\"5 4\"");
        match mark {
            Mark::Points(series, points) => {
                placed(points).into_iter().map(|point| marker(*series, point)).collect()
            }
            Mark::Line(series, points) => line(
                &placed(points),
                &format!(
                    "stroke=\"{}\" stroke-width=\"1.6\" stroke-linejoin=\"round\"",
                    colour(*series)
                ),
            ),
            Mark::Band(series, bounds) => {
                let edge = |side: usize| bounds.iter().map(move |(x, ys)| (*x, ys[side]));
                area(*series, &placed(&Vec::from_iter(edge(1).chain(edge(0).rev()))))
            }
            Mark::Baseline(points) => line(&placed(points), "stroke=\"#8c8c8c\""),
            Mark::Guide(ends) => line(&placed(ends), &dashed("#555")),
            Mark::Event(x) => line(&placed(&self.y.ends().map(|y| (*x, y))), &dashed(colour(1))),
        }
    }

    fn y_axis(&self, frame: Frame) -> String {
        let mut svg = String::new();
        for (value, label) in &self.y.ticks {
            let y = self.place((0.0, *value), frame).1;
            svg += &line(&[(frame.left, y), (frame.right, y)], "stroke=\"#e6e6e6\"");
            svg += &text(
                (frame.left - 7.0, y + 4.0),
                "text-anchor=\"end\"",
                &shortened(label, WIDEST_NAME),
            );
        }
        if !self.y.title.is_empty() {
            let place = (-frame.top.midpoint(frame.bottom), frame.left - self.margins()[0] + 16.0);
            let title = shortened(&self.y.title, frame.bottom - frame.top + 2.0 * LINE);
            svg += &text(place, "text-anchor=\"middle\" transform=\"rotate(-90)\"", &title);
        }
        svg
    }

    fn x_axis(&self, frame: Frame) -> String {
        let Frame { left, right, top, bottom } = frame;
        let is_crowded = self.is_crowded(right - left);
        let mut svg = line(&[(left, top), (left, bottom), (right, bottom)], DARK);
        for (value, label) in self.x_ticks(right - left) {
            let (x, y) = (self.place((*value, 0.0), frame).0, bottom + 17.0);
            svg += &line(&[(x, bottom), (x, bottom + 4.0)], DARK);
            svg += &if is_crowded {
                let turned = format!("text-anchor=\"end\" transform=\"rotate(-30 {x:.1} {y:.1})\"");
                text(
                    (x, y),
                    &turned,
                    &shortened(label, WIDEST_TURNED.min(1.15 * (x - left + self.margins()[0]))),
                )
            } else {
                text((x, y), "text-anchor=\"middle\"", &shortened(label, WIDEST_NAME))
            };
        }
        if !self.x.title.is_empty() {
            let place = (left.midpoint(right), bottom + self.room_around(right - left)[1] - 10.0);
            svg += &text(place, "text-anchor=\"middle\"", &shortened(&self.x.title, right - left));
        }
        svg
    }

    /// Whether the names under a plot area of this width must be turned.
    fn is_crowded(&self, width: f64) -> bool {
        let room = width / self.x.ticks.len() as f64 - TICK_GAP;
        self.x.is_named && self.x.ticks.iter().any(|(_, label)| text_width(label) > room)
    }

    /// Every name, or else each label that has room after the last one shown.
    fn x_ticks(&self, width: f64) -> impl Iterator<Item = &(f64, String)> {
        let mut free_from = f64::MIN;
        self.x.ticks.iter().filter(move |(value, label)| {
            let (middle, half) =
                (width * self.x.share(*value), text_width(label).min(WIDEST_NAME) / 2.0);
            let has_room = middle - half >= free_from;
            if has_room {
                free_from = middle + half + TICK_GAP;
            }
            has_room || self.x.is_named
        })
    }
}
