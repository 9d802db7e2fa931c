use std::collections::HashMap;
use std::sync::OnceLock;

use ls_core::LabelMatcher;
use ls_time::{Moment, TimeReader};

use crate::error::{Error, Result};
use crate::target::Target;

/// Each group has a report of its own; more than this many means that the column is an identifier.
const MAX_GROUPS: usize = 100_000;

/// The names of a target's groups. A target with no groups has none,
/// and its rows are group 0.
#[derive(Clone, Debug, Default)]
pub(crate) struct Groups {
    names: Vec<String>,
    indices: HashMap<String, usize>,
    /// Made when a name is first missed, by which time all groups are known.
    spellings: OnceLock<LabelMatcher>,
    times: OnceLock<Vec<Option<Moment>>>,
}

/// The rows of one block that are in one group.
#[derive(Debug)]
pub(crate) struct Part {
    pub(crate) group: usize,
    pub(crate) rows: Vec<usize>,
}

impl Groups {
    pub(crate) fn names(&self) -> &[String] {
        &self.names
    }

    pub(crate) fn name(&self, group: usize) -> Option<&str> {
        self.names.get(group).map(String::as_str)
    }

    /// The index of a group, which is added if it is new. `row` is blamed if there is no room.
    pub(crate) fn insert(&mut self, row: usize, name: &str) -> Result<usize> {
        if let Some(&group) = self.indices.get(name) {
            return Ok(group);
        }
        if self.names.len() == MAX_GROUPS {
            return Err(Error::TooManyGroups { row, limit: MAX_GROUPS });
        }
        self.indices.insert(name.to_owned(), self.names.len());
        self.names.push(name.to_owned());
        Ok(self.names.len() - 1)
    }

    /// Forgets all but the first groups.
    pub(crate) fn truncate(&mut self, len: usize) {
        self.names.truncate(len);
        self.indices.retain(|_, index| *index < len);
    }

    /// The index of a known group, such as `1` for `1.0`, or a date in another form. `row` is blamed for any other.
    pub(crate) fn find(&self, row: usize, name: &str) -> Result<usize> {
        self.indices
            .get(name)
            .copied()
            .or_else(|| self.spellings.get_or_init(|| LabelMatcher::new(&self.names)).find(name))
            .or_else(|| self.of_same_time(name))
            .ok_or_else(|| Error::UnknownGroup { row, group: name.to_owned() })
    }

    fn of_same_time(&self, name: &str) -> Option<usize> {
        let time = |name: &str| match name.parse::<f64>() {
            Ok(_) => None,
            Err(_) => TimeReader::new().read(name).ok(),
        };
        let wanted = time(name)?;
        let times = self.times.get_or_init(|| self.names.iter().map(|name| time(name)).collect());
        times.iter().position(|time| time.is_some_and(|time| time.order(wanted).is_eq()))
    }

    /// The same groups, with the one at `order[i]` in place `i`.
    pub(crate) fn reordered(&self, order: &[usize]) -> Self {
        let names = Vec::from_iter(order.iter().map(|&group| self.names[group].clone()));
        Self { indices: names.iter().cloned().zip(0..).collect(), names, ..Self::default() }
    }

    /// Checks that rows have groups if and only if there are any.
    pub(crate) fn check(&self, has_groups: bool) -> Result<()> {
        match (self.names.is_empty(), has_groups) {
            (true, true) => Err(Error::GroupsNotTaken),
            (false, false) => Err(Error::GroupsNeeded),
            _ => Ok(()),
        }
    }

    /// Splits rows whose groups are all known.
    pub(crate) fn split(&self, target: &Target<'_>) -> Result<Vec<Part>> {
        self.check(target.groups.is_some())?;
        split(target, |row, name| self.find(row, name))
    }
}

/// The groups in a block, in order of first appearance, where `index` numbers them.
pub(crate) fn split(
    target: &Target<'_>,
    mut index: impl FnMut(usize, &str) -> Result<usize>,
) -> Result<Vec<Part>> {
    let Some(names) = &target.groups else {
        return Ok(vec![Part { group: 0, rows: (0..target.posteriors.n_rows()).collect() }]);
    };
    let mut parts: Vec<Part> = Vec::new();
    let mut positions = HashMap::new();
    let mut first_row = 0;
    // Rows often come sorted by group, and then a run needs one look-up.
    for run in names.chunk_by(|a, b| a == b) {
        let group = index(first_row, run[0])?;
        let position = *positions.entry(group).or_insert(parts.len());
        if position == parts.len() {
            parts.push(Part { group, rows: Vec::new() });
        }
        parts[position].rows.extend(first_row..first_row + run.len());
        first_row += run.len();
    }
    Ok(parts)
}
