use crate::chart::{Chart, LINE};
use crate::image::{as_file, image};
use crate::svg::{Point, marker, shortened, text, text_width};

/// Charts in rows, as one SVG image.
#[derive(Clone, Debug)]
pub struct Figure {
    charts: Vec<Chart>,
    size: Point,
    legend: Vec<String>,
    note: String,
}

impl Figure {
    /// Two charts to a row. `size` is the width and the height of each one's plot area, in pixels.
    pub fn new(charts: Vec<Chart>, size: (f64, f64)) -> Self {
        Self { charts, size, legend: Vec::new(), note: String::new() }
    }

    /// The same, under a legend with the name of each series.
    #[must_use]
    pub fn with_legend(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { legend: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// The same, above sentences that say how to read it.
    #[must_use]
    pub fn with_note(self, note: impl Into<String>) -> Self {
        Self { note: note.into(), ..self }
    }

    /// The image, as a file.
    pub fn svg(&self) -> String {
        as_file(&self.html())
    }

    /// The image, within a page.
    pub fn html(&self) -> String {
        let [left, right] = most(self.charts.iter().map(Chart::margins));
        let panel = left + self.size.0 + right;
        let width = (panel * self.charts.len().clamp(1, 2) as f64).ceil();
        let (mut body, mut y) = self.legend(left, width);
        for row in self.charts.chunks(2) {
            let [above, below] = most(row.iter().map(|chart| chart.room_around(self.size.0)));
            for (column, chart) in row.iter().enumerate() {
                body += &chart.draw((left + panel * column as f64, y + above), self.size);
            }
            y += above + self.size.1 + below;
        }
        image(body, (width, y), &self.note)
    }

    /// The legend between these edges, and its height.
    fn legend(&self, left: f64, right: f64) -> (String, f64) {
        let (mut svg, mut x, mut height) = (String::new(), right, 0.0);
        for (series, name) in self.legend.iter().enumerate() {
            let name = shortened(name, right - left - 34.0);
            let width = 34.0 + text_width(&name);
            if x + width > right {
                (x, height) = (left, height + LINE);
            }
            svg += &marker(series, (x + 4.0, height - 8.0));
            svg += &text((x + 14.0, height - 4.0), "", &name);
            x += width;
        }
        (svg, height)
    }
}

/// The largest of each of two lengths.
fn most(pairs: impl Iterator<Item = [f64; 2]>) -> [f64; 2] {
    pairs.fold([0.0; 2], |most, pair| [most[0].max(pair[0]), most[1].max(pair[1])])
}
