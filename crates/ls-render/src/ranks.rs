use crate::chart::LINE;
use crate::image::{as_file, image};
use crate::svg::{line, shortened, text, text_width};

/// The length of the axis, and the most room for a name beside it.
const AXIS: f64 = 360.0;
const WIDEST_NAME: f64 = 200.0;

/// How far down the axis is, and the space for each bar under it.
const TOP: f64 = 62.0;
const BAR: f64 = 8.0;

const THIN: &str = "stroke=\"#333\"";
const CENTRED: &str = "text-anchor=\"middle\"";

/// A critical-difference diagram (Demšar 2006): mean ranks on an axis, and bars that join those that are close.
#[derive(Clone, Debug)]
pub struct RankDiagram {
    /// Each name, with its mean rank from 1.
    pub ranks: Vec<(String, f64)>,
    /// Ranks that are nearer than this are joined.
    pub critical_difference: f64,
    /// The sentences under it.
    pub note: String,
}

impl RankDiagram {
    /// The image, as a file.
    pub fn svg(&self) -> String {
        as_file(&self.html())
    }

    /// The image, within a page.
    pub fn html(&self) -> String {
        let mut ranks =
            Vec::from_iter(self.ranks.iter().map(|(name, rank)| {
                (format!("{} ({rank:.2})", shortened(name, WIDEST_NAME)), *rank)
            }));
        ranks.sort_by(|a, b| a.1.total_cmp(&b.1));
        let last = ranks.len().max(2);
        let left = ranks.iter().map(|(label, _)| text_width(label)).fold(0.0, f64::max) + 28.0;
        let x = |rank: f64| left + AXIS * (rank - 1.0) / (last - 1) as f64;

        let end = x((1.0 + self.critical_difference).min(last as f64));
        let mut body = line(
            &[(left, 20.0), (left, 28.0), (left, 24.0), (end, 24.0), (end, 20.0), (end, 28.0)],
            THIN,
        );
        let beyond = if self.critical_difference > (last - 1) as f64 {
            ", longer than the axis"
        } else {
            ""
        };
        body += &text(
            (left, 15.0),
            "",
            &format!("critical difference {:.2}{beyond}", self.critical_difference),
        );
        body += &line(&[(left, TOP), (left + AXIS, TOP)], THIN);
        for rank in (1..=last).step_by(last.div_ceil(16)) {
            let x = x(rank as f64);
            body += &(line(&[(x, TOP - 5.0), (x, TOP)], THIN)
                + &text((x, TOP - 9.0), CENTRED, &rank.to_string()));
        }

        let groups = self.groups(&Vec::from_iter(ranks.iter().map(|(_, rank)| *rank)));
        let (first_name, n_left) =
            (TOP + BAR * groups.len() as f64 + LINE, ranks.len().div_ceil(2));
        for (index, (label, rank)) in ranks.iter().enumerate() {
            let (slot, edge, gap, anchor) = match index < n_left {
                true => (index, left - 12.0, -5.0, "text-anchor=\"end\""),
                false => (ranks.len() - 1 - index, left + AXIS + 12.0, 5.0, ""),
            };
            let y = first_name + LINE * slot as f64;
            body += &line(&[(x(*rank), TOP), (x(*rank), y), (edge, y)], THIN);
            body += &text((edge + gap, y + 4.0), anchor, label);
        }
        for (index, [low, high]) in groups.into_iter().enumerate() {
            let y = TOP + BAR * (index + 1) as f64;
            body += &line(
                &[(x(low) - 4.0, y), (x(high) + 4.0, y)],
                "stroke=\"#000\" stroke-width=\"4\"",
            );
        }
        image(body, ((2.0 * left + AXIS).ceil(), first_name + LINE * n_left as f64), &self.note)
    }

    /// The ends of each longest run of close ranks, which are sorted.
    fn groups(&self, ranks: &[f64]) -> Vec<[f64; 2]> {
        let mut reached = 0;
        let run = |(first, &low): (usize, &f64)| {
            let end = ranks.partition_point(|rank| rank - low < self.critical_difference);
            let is_new = end > std::mem::replace(&mut reached, end) && end > first + 1;
            is_new.then(|| [low, ranks[end - 1]])
        };
        ranks.iter().enumerate().filter_map(run).collect()
    }
}

#[test]
fn only_the_longest_runs_get_a_bar() {
    let diagram = RankDiagram { ranks: Vec::new(), critical_difference: 1.0, note: String::new() };
    assert_eq!(diagram.groups(&[1.2, 1.9, 2.1, 2.8, 5.0]), [[1.2, 2.1], [1.9, 2.8]]);
}
