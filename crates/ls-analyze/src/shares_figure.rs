//! The shares of a target's groups, as a figure.

use ls_render::{Axis, Chart, Figure, Mark};

use crate::shares::{GroupShares, Shares};

/// Of more classes than these, the largest are drawn: as panels for groups, or as rows for one target.
const MOST_PANELS: usize = 12;
const MOST_ROWS: usize = 40;

/// A line through more dates than this has no markers.
const MOST_MARKERS: usize = 40;

const ROW_HEIGHT: f64 = 22.0;
const SHARE: &str = "share of rows";

/// A share, and the two ends of its interval.
type Bounded = (f64, Option<[f64; 2]>);

/// How the groups are laid out.
enum Layout {
    /// Dates, at these positions along a line.
    Timeline(Vec<f64>),
    /// Numbers, side by side in their order.
    Columns,
    /// Names, one under another.
    Rows,
}

impl Shares {
    /// The figure, with a panel for each class. Dates are a line in a band, and other groups are points with bars.
    pub fn svg(&self) -> String {
        self.figure().svg()
    }

    pub(crate) fn figure(&self) -> Figure {
        let names = Vec::from_iter(self.groups.iter().map(|group| match group.name.as_str() {
            "" => "(missing)",
            name => name,
        }));
        let layout = self.layout();
        let classes = self.shown(if self.by.is_some() { MOST_PANELS } else { MOST_ROWS });
        let width = if self.by.is_some() && classes.len() > 1 { 300.0 } else { 460.0 };
        let (charts, height) = match (&self.by, &self.groups[..]) {
            (None, [only]) => {
                let shares = Vec::from_iter(classes.iter().map(|&class| only.of_class(class)));
                let names = classes.iter().map(|&class| self.classes[class].as_str());
                (vec![rows(names.collect(), &shares)], ROW_HEIGHT * classes.len().max(3) as f64)
            }
            (by, groups) => {
                let panel = |&class: &usize| {
                    let shares = Vec::from_iter(groups.iter().map(|group| group.of_class(class)));
                    let by = by.as_deref().unwrap_or_default();
                    let chart = match &layout {
                        Layout::Timeline(times) => {
                            timeline(sequence(times.clone(), &names, by), times, &shares)
                        }
                        Layout::Columns => {
                            columns(sequence((0..).map(f64::from), &names, by), &shares)
                        }
                        Layout::Rows => rows(names.clone(), &shares),
                    };
                    Chart { title: self.classes[class].clone(), ..chart }
                };
                let height = if let Layout::Rows = layout {
                    ROW_HEIGHT * groups.len().max(3) as f64
                } else {
                    0.5 * width
                };
                (classes.iter().map(panel).collect(), height)
            }
        };
        let mut note =
            self.caption(if let Layout::Timeline(_) = layout { "Bands are" } else { "Bars are" });
        if charts.len() > 1 {
            note += " Each panel has its own scale.";
        }
        if (2..self.classes.len()).contains(&classes.len()) {
            note += &format!(
                " These are the {} largest of {} classes.",
                classes.len(),
                self.classes.len()
            );
        }
        Figure::new(charts, (width, height)).with_note(note)
    }

    fn layout(&self) -> Layout {
        let names = Vec::from_iter(self.groups.iter().map(|group| group.name.as_str()));
        let is_in_order = || {
            self.times.order(&names).is_ok_and(|order| order.is_some_and(|order| order.is_sorted()))
        };
        match self.times.elapsed(&names) {
            _ if names.len() < 2 || !is_in_order() => Layout::Rows,
            Ok(Some((_, times))) => Layout::Timeline(times),
            _ => Layout::Columns,
        }
    }

    /// The classes to draw, in their order.
    fn shown(&self, most: usize) -> Vec<usize> {
        let size = |class: usize| {
            self.groups.iter().map(|group: &GroupShares| group.of_class(class).0).sum::<f64>()
        };
        if let Some(class) =
            self.positive.filter(|&class| self.by.is_some() && class < self.classes.len())
        {
            return vec![class];
        }
        let sizes = Vec::from_iter((0..self.classes.len()).map(size));
        let mut classes = Vec::from_iter(0..sizes.len());
        classes.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
        classes.truncate(most);
        classes.sort_unstable();
        classes
    }
}

fn sequence(positions: impl IntoIterator<Item = f64>, names: &[&str], title: &str) -> Axis {
    Axis::sequence(positions.into_iter().zip(names.iter().map(|&name| name.to_owned())).collect())
        .titled(title)
}

/// From 0, so that a small change does not fill the panel.
fn share_axis(shares: &[Bounded]) -> Axis {
    let highest =
        shares.iter().map(|&(share, bounds)| bounds.map_or(share, |[_, upper]| upper.max(share)));
    Axis::percent(highest.chain([0.0])).titled(SHARE)
}

fn timeline(x: Axis, times: &[f64], shares: &[Bounded]) -> Chart {
    let dated = || times.iter().copied().zip(shares);
    let points = Vec::from_iter(dated().map(|(time, (share, _))| (time, *share)));
    let band = dated().filter_map(|(time, (_, bounds))| Some((time, (*bounds)?))).collect();
    let mut marks = vec![Mark::Band(0, band), Mark::Line(0, points.clone())];
    marks.extend((points.len() <= MOST_MARKERS).then_some(Mark::Points(0, points)));
    Chart { title: String::new(), x, y: share_axis(shares), marks }
}

fn columns(x: Axis, shares: &[Bounded]) -> Chart {
    Chart {
        title: String::new(),
        x,
        y: share_axis(shares),
        marks: bars(shares, |slot, share| (slot, share)),
    }
}

fn rows(names: Vec<&str>, shares: &[Bounded]) -> Chart {
    Chart {
        title: String::new(),
        x: share_axis(shares),
        y: Axis::named(names),
        marks: bars(shares, |slot, share| (share, slot)),
    }
}

/// A point and a bar for each share, which `place` puts in its slot.
fn bars(shares: &[Bounded], place: fn(f64, f64) -> (f64, f64)) -> Vec<Mark> {
    let slots = || (0..).map(f64::from).zip(shares);
    let bars = slots().filter_map(|(slot, (_, bounds))| {
        Some(Mark::Line(0, (*bounds)?.map(|end| place(slot, end)).into()))
    });
    bars.chain([Mark::Points(0, slots().map(|(slot, (share, _))| place(slot, *share)).collect())])
        .collect()
}
