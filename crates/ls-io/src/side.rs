//! What travels beside a chunk's numbers: places, labels, groups and carried columns.

use crate::error::{Error, ErrorKind, Place, Result};
use crate::labels::ClassIndex;
use crate::row::{Row, Texts};
use crate::table::Table;

/// The columns of a target file that are not its scores or features.
#[derive(Debug)]
pub struct SideColumns {
    names: Vec<String>,
    others: Vec<usize>,
    is_carrying: bool,
    label: Option<usize>,
    pub(crate) group: Option<usize>,
    pub(crate) classes: ClassIndex,
}

impl SideColumns {
    pub(crate) fn new(
        table: &Table,
        used: &[usize],
        label: Option<usize>,
        classes: ClassIndex,
    ) -> Self {
        let mut is_used = vec![false; table.width()];
        for &column in used {
            is_used[column] = true;
        }
        let is_padding =
            |i: usize| table.names[i].is_empty() && table.sample().all(|row| row.is_empty(i));
        let others: Vec<usize> =
            (0..table.width()).filter(|&i| !is_used[i] && !is_padding(i)).collect();
        let name = |&i: &usize| {
            if table.has_header { table.names[i].clone() } else { format!("column_{}", i + 1) }
        };
        Self {
            names: others.iter().map(name).collect(),
            others,
            is_carrying: false,
            label,
            group: None,
            classes,
        }
    }

    /// Their names.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Keeps these columns' cells in each chunk, for the output, and returns their names.
    pub fn carry(&mut self) -> &[String] {
        self.is_carrying = true;
        &self.names
    }

    /// Whether one of them holds true labels.
    pub fn has_labels(&self) -> bool {
        self.label.is_some()
    }

    pub(crate) fn start(&self, table: &Table) -> Side {
        let (places, labels, groups, carried) = Default::default();
        Side { file: table.input.name().to_owned(), places, labels, groups, carried }
    }

    #[inline]
    pub(crate) fn push(&self, row: &Row, side: &mut Side) {
        side.places.push(row.place);
        if let Some(column) = self.label {
            side.labels.push(self.classes.find(&row.text(column)));
        }
        if let Some(column) = self.group {
            side.groups.push_field(&row.word(column));
        }
        if self.is_carrying {
            for &column in &self.others {
                side.carried.push_field(&row.text(column));
            }
        }
    }
}

/// The cells of [`SideColumns`] for one chunk of rows.
#[derive(Debug)]
pub struct Side {
    file: String,
    pub(crate) places: Vec<Place>,
    labels: Vec<Option<usize>>,
    groups: Texts,
    /// Row by row.
    carried: Texts,
}

impl Side {
    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.places.len()
    }

    /// Each row's true class, or `None` if it is missing or no known class. Empty if the file has
    /// no label column.
    pub fn labels(&self) -> &[Option<usize>] {
        &self.labels
    }

    /// Each row's group. Empty if the reader has no group column.
    pub fn groups(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.groups.len()).map(|row| self.groups.get(row))
    }

    /// An error that names the file and the line of one of these rows.
    pub fn error_at(&self, row: usize, message: impl std::fmt::Display) -> Error {
        let error = Error::new(ErrorKind::Value, &self.file, message);
        match self.places.get(row) {
            Some(&place) => error.at(place),
            None => error,
        }
    }

    pub(crate) fn n_carried(&self) -> usize {
        self.carried.len() / self.n_rows()
    }

    pub(crate) fn carried(&self, row: usize) -> impl Iterator<Item = &str> {
        let width = self.n_carried();
        (row * width..(row + 1) * width).map(|index| self.carried.get(index))
    }

    pub(crate) fn into_chunk<T>(
        self,
        values: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<Option<(T, Self)>> {
        if self.places.is_empty() { Ok(None) } else { Ok(Some((values(&self)?, self))) }
    }
}
