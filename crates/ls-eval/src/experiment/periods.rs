//! The periods of a data set's rows, in order.

use ls_core::LabelMatcher;

#[derive(Clone, Debug, Hash)]
pub(super) struct Periods {
    pub(super) names: Vec<String>,
    /// Each row's position in `names`.
    pub(super) of_rows: Vec<usize>,
    /// Whether the order is only that of first appearance, in rows that are not sorted by period.
    pub(super) is_doubtful: bool,
}

impl Periods {
    pub(super) fn new(periods: &[impl AsRef<str>]) -> Self {
        let of_rows = LabelMatcher::number(periods);
        let mut names: Vec<String> = Vec::new();
        for (name, &position) in periods.iter().zip(&of_rows) {
            if position == names.len() {
                names.push(name.as_ref().to_owned());
            }
        }
        let Some(order) = order(&names) else {
            return Self { is_doubtful: !of_rows.is_sorted(), names, of_rows };
        };
        let mut ranks = vec![0; names.len()];
        for (rank, &position) in order.iter().enumerate() {
            ranks[position] = rank;
        }
        Self {
            names: order.iter().map(|&position| names[position].clone()).collect(),
            of_rows: of_rows.into_iter().map(|position| ranks[position]).collect(),
            is_doubtful: false,
        }
    }
}

/// The positions of the names from earliest to latest, if all are numbers or all are ISO dates.
fn order(names: &[String]) -> Option<Vec<usize>> {
    let mut order: Vec<usize> = (0..names.len()).collect();
    let numbers: Option<Vec<f64>> = names.iter().map(|name| name.parse().ok()).collect();
    match numbers {
        Some(numbers) => order.sort_by(|&a, &b| numbers[a].total_cmp(&numbers[b])),
        None if names.iter().all(|name| is_iso_date(name)) => order.sort_by_key(|&a| &names[a]),
        None => return None,
    }
    Some(order)
}

/// Whether it is `2026-03`, `2026-03-31`, or a time on such a day. These sort as text.
fn is_iso_date(name: &str) -> bool {
    let shape: String =
        name.chars().take(10).map(|c| if c.is_ascii_digit() { '0' } else { c }).collect();
    shape == "0000-00" || shape == "0000-00-00"
}
