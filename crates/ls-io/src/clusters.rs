//! The column that says which rows are not independent.

use std::collections::HashMap;

use crate::error::{ErrorKind, Result, quoted};
use crate::header::{is_in, name_words};
use crate::input::Input;
use crate::options::Setting;
use crate::table::Table;

/// What has several rows. A column that is called so, with or without an id's ending, names clusters.
const UNITS: &str =
    "question prompt conversation patient participant respondent user customer author speaker";

/// Those units whose names do not tell them apart. A person's name does.
const TEXTS: &str = "question prompt conversation";

const ID_ENDINGS: [&str; 3] = ["id", "uuid", "guid"];

/// An id of these is an outcome.
const OUTCOMES: &str = "class label category target pred predicted prediction true verdict";

/// Another id with fewer values than this in the first rows is that of a model or a site, and not of a sampled unit.
pub(crate) const FEWEST_IDS: usize = 10;

/// How a column's name says that it has clusters.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Named {
    Unit,
    Id,
}

pub(crate) fn named(table: &Table, column: usize) -> Option<Named> {
    let words = name_words(&table.names[column]);
    let (last, stem) = words.split_last().filter(|_| table.has_header)?;
    let found = match (stem, last.strip_suffix("id").unwrap_or(last)) {
        ([], unit) if is_in(UNITS, unit) => Named::Unit,
        ([.., unit], "name") if is_in(UNITS, unit) && !is_in(TEXTS, unit) => Named::Unit,
        _ if !ID_ENDINGS.contains(&last.as_str()) => return None,
        _ if stem.iter().any(|word| is_in(OUTCOMES, word)) => return None,
        ([.., unit], _) if is_in(UNITS, unit) => Named::Unit,
        _ => Named::Id,
    };
    (!table.has_fractions(column)).then_some(found)
}

/// The column that the options name, if this table has it.
pub(crate) fn stated(table: &Table) -> Option<usize> {
    table.find_own(table.input.options().cluster.as_ref()?)
}

/// The stated column, or else the one among `free` that is named for clusters. Of several, it is the one with the
/// largest clusters in the first rows. An id that has not repeated there still may. Where the table `has_counts`, the
/// rows of one line are a cluster if the column is named for a unit.
pub(crate) fn find(table: &Table, free: &[usize], has_counts: bool) -> Option<usize> {
    if table.input.options().cluster.is_some() {
        return stated(table).inspect(|&column| table.input.set_cluster(&table.names[column]));
    }
    let candidate = |&column: &usize| {
        let name = named(table, column)?;
        let distinct = table.words(column).len();
        let repeats = table.sample().filter(|row| !row.has_no_word(column)).count() - distinct;
        let may_repeat =
            repeats > 0 || if has_counts { name == Named::Unit } else { !table.is_all_sampled };
        let is_possible = (name == Named::Unit || distinct >= FEWEST_IDS)
            && may_repeat
            && (distinct > 1 || !table.is_all_sampled);
        is_possible.then_some((std::cmp::Reverse(repeats), name, column))
    };
    let (repeats, _, column) = free.iter().filter_map(candidate).min()?;
    let name = &table.names[column];
    if repeats.0 > 0 || has_counts {
        table.input.set_cluster(name);
    }
    if table.words(column).len() < FEWEST_IDS {
        table.input.warn(format_args!(
            "column {} was taken for clusters, and so few of them widen the intervals; if its rows are independent, pass {}",
            quoted(name),
            table.input.advice(&[(Setting::Ignore, name)])
        ));
    }
    Some(column)
}

/// Gives the clusters of labelled rows their numbers, in order of first appearance.
#[derive(Default)]
pub(crate) struct Numbering {
    known: HashMap<String, usize>,
    numbers: Vec<usize>,
    /// The number of clusters. A row with a blank name is one by itself.
    pub(crate) len: usize,
}

impl Numbering {
    pub(crate) fn push(&mut self, name: &str) {
        let number = self.known.get(name).copied().unwrap_or(self.len);
        if number == self.len {
            self.known.extend((!name.is_empty()).then(|| (name.to_owned(), number)));
            self.len += 1;
        }
        self.numbers.push(number);
    }

    /// Each row's number, if some of several clusters have more than one row, as any line may that `has_counts`.
    pub(crate) fn finish(self, has_counts: bool) -> Option<Vec<usize>> {
        let repeats = self.len < self.numbers.len() || (has_counts && !self.known.is_empty());
        (self.len > 1 && repeats).then_some(self.numbers)
    }
}

/// Checks, once each of a job's files has a reader, that a column of clusters which was stated is in one of them.
///
/// # Errors
///
/// None has it.
pub fn check_cluster(files: &[Input]) -> Result<()> {
    let Some(last) = files.last() else { return Ok(()) };
    match &last.options().cluster {
        Some(name) if files.iter().all(|file| file.cluster().is_none()) => {
            let others = if files.len() > 1 { ", here or in the other files," } else { "" };
            let message = format_args!(
                "there is no column {}{others} for {}",
                quoted(name),
                last.setting(Setting::Cluster)
            );
            Err(last.error(ErrorKind::Columns, message))
        }
        _ => Ok(()),
    }
}
