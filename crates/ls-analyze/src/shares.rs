//! The shares of a target's groups, as a table and as a page.

use ls_quantify::{Covers, Interval};
use ls_render::{Table, list, page};
use ls_survey::{Difference, LabelUse};
use ls_time::TimeReader;

use crate::report::Report;

/// The estimates of some groups, or of one target, with what a table or a figure needs to show them.
///
/// ```
/// use ls_analyze::{Analysis, Shares};
///
/// fn for_a_paper(analysis: &Analysis) -> (String, String) {
///     let mut shares = Shares::of(&analysis.reports());
///     shares.by = Some("month".to_owned());
///     (shares.table().latex(), shares.svg())
/// }
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Shares {
    /// The classes.
    pub classes: Vec<String>,
    /// The class of interest, which a figure of groups shows alone.
    pub positive: Option<usize>,
    /// What the groups are called, if there are any.
    pub by: Option<String>,
    /// What reads the groups' names, if they are dates.
    pub times: TimeReader,
    /// The level of the intervals, if there are any.
    pub level: Option<f64>,
    /// Whether the method is biased, so that the intervals cover sampling noise alone.
    pub is_biased: bool,
    /// The groups, in their order.
    pub groups: Vec<GroupShares>,
}

/// One group of [`Shares`]. Each list is in the order of the classes.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GroupShares {
    /// It is empty for a target with no groups.
    pub name: String,
    /// The number of its rows.
    pub rows: usize,
    /// How many of them have labels that were used.
    pub labelled_rows: usize,
    /// Its estimated mix.
    pub shares: Vec<f64>,
    /// The lower and the upper end of each interval. It is empty if there are none.
    pub bounds: Vec<[f64; 2]>,
    /// The share of its rows of no known class. The mix is that of the rest.
    pub unknown: f64,
    /// If the groups were compared, its difference from the reference, and the two ends of that interval.
    pub differences: Vec<[f64; 3]>,
}

impl GroupShares {
    /// A class's share, and the two ends of its interval.
    pub(crate) fn of_class(&self, class: usize) -> (f64, Option<[f64; 2]>) {
        (self.shares.get(class).copied().unwrap_or(0.0), self.bounds.get(class).copied())
    }
}

impl Shares {
    /// Those of an analysis's reports.
    pub fn of(reports: &[Report]) -> Self {
        let Some(first) = reports.first() else { return Self::default() };
        let group = |report: &Report| {
            let bounds = |found: &Interval| {
                found.lower().iter().zip(found.upper()).map(|(&low, &high)| [low, high]).collect()
            };
            let differences = |found: &Difference| {
                (0..found.value().len())
                    .map(|class| [found.value()[class], found.lower()[class], found.upper()[class]])
                    .collect()
            };
            GroupShares {
                name: report.group().unwrap_or_default().to_owned(),
                rows: report.rows(),
                labelled_rows: report.labels().map_or(0, LabelUse::rows),
                differences: report.difference().map(differences).unwrap_or_default(),
                shares: report.estimate().target_prior().to_vec(),
                bounds: report.interval().map(bounds).unwrap_or_default(),
                unknown: report.unknown().map_or(0.0, |share| share.value()),
            }
        };
        Self {
            classes: first.classes().labels().to_vec(),
            positive: first.positive(),
            by: first.group().map(|_| "group".to_owned()),
            times: TimeReader::new(),
            level: first.interval().map(Interval::level),
            is_biased: reports
                .iter()
                .filter_map(Report::interval)
                .any(|found| found.covers() == Covers::SamplingNoise),
            groups: reports.iter().map(group).collect(),
        }
    }

    /// A submission in LeQua's form: the header `id` and the classes, and then each group's name and mix.
    pub fn submission(&self) -> Vec<Vec<String>> {
        let row = |group: &GroupShares| {
            let id = if group.name.is_empty() { "0" } else { &group.name };
            [id.to_owned()].into_iter().chain(group.shares.iter().map(f64::to_string)).collect()
        };
        [[&["id".to_owned()], &self.classes[..]].concat()]
            .into_iter()
            .chain(self.groups.iter().map(row))
            .collect()
    }

    /// A header, and a row for each group and class with every digit. The columns are `group`, `class`, `rows`, `share`, `lower`
    /// and `upper`. Groups that were compared add `difference`, `difference_lower` and `difference_upper`, and a sign of rows
    /// of no known class adds `unknown`.
    pub fn records(&self) -> Vec<Vec<String>> {
        self.cells(|share| format!("{share:?}"))
    }

    /// The same for a reader, with no column that would be empty.
    pub fn table(&self) -> Table {
        // Three decimals, or as many as show a digit of the narrowest interval.
        let widths =
            self.groups.iter().flat_map(|group| &group.bounds).map(|[low, high]| high - low);
        let decimals = (-widths.fold(1.0, f64::min).log10()).ceil().clamp(3.0, 6.0) as usize;
        let mut rows = self.cells(|share| format!("{share:.decimals$}"));
        for row in &mut rows {
            row.drain(if self.level.is_some() { 0..0 } else { 4..6 });
            row.drain(..usize::from(self.by.is_none()));
        }
        let header = rows.remove(0).iter().map(|name| name.replace('_', " ")).collect();
        let row =
            |mut cells: Vec<String>| (cells.remove(0), cells.into_iter().map(Into::into).collect());
        Table {
            title: self.title(),
            caption: self.table_caption(),
            header,
            rows: rows.into_iter().map(row).collect(),
            text_columns: 1 + usize::from(self.by.is_some()),
        }
    }

    /// A page that needs no other file, with the figure, the table and these warnings.
    pub fn html(&self, warnings: &[String]) -> String {
        let table = Table { title: "The numbers".to_owned(), ..self.table() };
        let body = format!(
            "<h1>{}</h1>\n<figure>{}</figure>\n{}{}",
            ls_render::html(&self.title()),
            self.figure().html(),
            list("Warnings", warnings),
            table.html()
        );
        page(&self.title(), &body)
    }

    fn title(&self) -> String {
        let by = self.by.as_ref().map(|by| format!(", by {by}"));
        format!("Estimated share of each class{}", by.unwrap_or_default())
    }

    /// What a reader must know of the numbers. `intervals` starts the sentence on those.
    pub(crate) fn caption(&self, intervals: &str) -> String {
        let noise =
            if self.is_biased { ", for sampling noise alone: the method is biased" } else { "" };
        let intervals = self.level.map(|level| {
            format!("{intervals} {} confidence intervals{noise}.", percent_level(level))
        });
        let unknown = self.has_unknown().then(|| {
            "Where some rows seem to be of no known class, the shares are of the rest.".to_owned()
        });
        Vec::from_iter(intervals.into_iter().chain(unknown)).join(" ")
    }

    fn table_caption(&self) -> String {
        let mut caption = self.caption("The lower and upper bounds are those of");
        if self.has_unknown() {
            caption += " The column unknown has the estimated share of those rows.";
        }
        if let Some(reference) = self
            .groups
            .iter()
            .find(|group| group.differences.is_empty())
            .filter(|_| self.is_compared())
        {
            caption += &format!(
                " Differences are from {}, and their intervals are widened by Bonferroni's method.",
                reference.name
            );
        }
        match self.groups.iter().map(|group| group.labelled_rows).sum::<usize>() {
            0 => caption,
            labels => format!("{caption} The estimates use the labels of {labels} rows."),
        }
    }

    fn is_compared(&self) -> bool {
        self.groups.iter().any(|group| !group.differences.is_empty())
    }

    fn has_unknown(&self) -> bool {
        self.groups.iter().any(|group| group.unknown > 0.0)
    }

    fn cells(&self, number: impl Fn(f64) -> String) -> Vec<Vec<String>> {
        let (is_compared, has_unknown) = (self.is_compared(), self.has_unknown());
        let mut header = vec!["group", "class", "rows", "share", "lower", "upper"];
        header.extend(
            ["difference", "difference_lower", "difference_upper"].iter().filter(|_| is_compared),
        );
        header.extend(has_unknown.then_some("unknown"));
        let mut rows = vec![Vec::from_iter(header.into_iter().map(String::from))];
        for group in &self.groups {
            for (class, name) in self.classes.iter().enumerate() {
                let (share, bounds) = group.of_class(class);
                let mut cells =
                    vec![group.name.clone(), name.clone(), group.rows.to_string(), number(share)];
                cells.extend(bounds.map(|bounds| bounds.map(&number)).unwrap_or_default());
                if is_compared {
                    cells.extend(
                        group
                            .differences
                            .get(class)
                            .map(|found| found.map(&number))
                            .unwrap_or_default(),
                    );
                }
                cells.extend(has_unknown.then(|| number(group.unknown)));
                rows.push(cells);
            }
        }
        rows
    }
}

/// A confidence level, such as 95%.
pub(crate) fn percent_level(level: f64) -> String {
    format!("{}%", (level * 1e6).round() / 1e4)
}
