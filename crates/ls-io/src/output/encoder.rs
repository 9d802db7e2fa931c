//! Chunks of predictions in the form in which a file holds them.

use super::delimited::{end_line, push_cell};

#[cfg(feature = "parquet")]
use super::parquet::Part;
use crate::error::{Error, ErrorKind, Result};
use crate::side::Side;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Format {
    Delimited(u8),
    Npy,
    #[cfg(feature = "parquet")]
    Parquet,
}

/// The part of a [`PredictionWriter`](crate::PredictionWriter)'s work that any thread can do.
#[derive(Clone, Debug, PartialEq)]
pub struct RowEncoder {
    pub(super) name: String,
    pub(super) format: Format,
    pub(super) n_carried: usize,
    pub(super) classes: Vec<String>,
    pub(super) n_added: usize,
}

/// Rows that are ready to be appended.
pub struct EncodedRows {
    pub(super) encoder: RowEncoder,
    pub(super) n_rows: usize,
    pub(super) content: Content,
}

pub(super) enum Content {
    Bytes(Vec<u8>),
    #[cfg(feature = "parquet")]
    Parquet(Part),
}

impl RowEncoder {
    /// Encodes a chunk. A row that is `None` has no posterior, and gets empty cells. For each other row, `fill` gets
    /// its number, its posterior, and an empty cell for each added column.
    ///
    /// # Errors
    ///
    /// Rows that do not fit, or an undefined row in a .npy file.
    pub fn encode(
        &self,
        side: &Side,
        rows: &[Option<&[f64]>],
        mut fill: impl FnMut(usize, &[f64], &mut [String]),
    ) -> Result<EncodedRows> {
        self.check(side, rows)?;
        let lines = side.block.lines();
        let mut add = |index: usize, row: Option<&[f64]>, added: &mut [String]| {
            for cell in added.iter_mut() {
                cell.clear();
            }
            if let Some(row) = row {
                fill(index, row, added);
            }
        };
        let content = match self.format {
            Format::Delimited(separator) => {
                Content::Bytes(self.lines(side, &lines, rows, separator, add))
            }
            Format::Npy => {
                let mut bytes = Vec::with_capacity(8 * rows.len() * self.classes.len());
                for &line in &lines {
                    let row = line.and_then(|index| {
                        rows[index].inspect(|row| add(index, Some(row), &mut []))
                    });
                    let message =
                        "a .npy file has no empty cells for an undefined row; write .csv instead";
                    let row = row.ok_or_else(|| Error::new(ErrorKind::Io, &self.name, message))?;
                    bytes.extend(row.iter().flat_map(|score| score.to_le_bytes()));
                }
                Content::Bytes(bytes)
            }
            #[cfg(feature = "parquet")]
            Format::Parquet => Content::Parquet(self.columns(side, &lines, rows, add)),
        };
        Ok(EncodedRows { encoder: self.clone(), n_rows: lines.len(), content })
    }

    fn lines(
        &self,
        side: &Side,
        lines: &[Option<usize>],
        rows: &[Option<&[f64]>],
        separator: u8,
        mut add: impl FnMut(usize, Option<&[f64]>, &mut [String]),
    ) -> Vec<u8> {
        let cell = |class: &String| {
            let mut cell = Vec::new();
            push_cell(&mut cell, class, separator);
            cell
        };
        let classes: Vec<Vec<u8>> = self.classes.iter().map(cell).collect();
        let mut added = vec![String::new(); self.n_added];
        let mut digits = zmij::Buffer::new();
        let mut bytes = Vec::with_capacity(24 * rows.len() * (classes.len() + self.n_carried + 1));
        for &line in lines {
            let Some(index) = line else {
                bytes.resize(
                    bytes.len() + self.n_carried + classes.len() + 1 + self.n_added,
                    separator,
                );
                end_line(&mut bytes);
                continue;
            };
            let (cells, row) = (side.block.row(index), rows[index]);
            for &column in &side.carried {
                push_cell(&mut bytes, &cells.raw(column), separator);
            }
            match row {
                Some(scores) => {
                    for &score in scores {
                        bytes.extend_from_slice(digits.format(score).as_bytes());
                        bytes.push(separator);
                    }
                    bytes.extend_from_slice(&classes[largest(scores)]);
                }
                None => bytes.resize(bytes.len() + classes.len() + 1, separator),
            }
            add(index, row, &mut added);
            for cell in &added {
                push_cell(&mut bytes, cell, separator);
            }
            end_line(&mut bytes);
        }
        bytes
    }

    #[cfg(feature = "parquet")]
    fn columns(
        &self,
        side: &Side,
        lines: &[Option<usize>],
        rows: &[Option<&[f64]>],
        mut add: impl FnMut(usize, Option<&[f64]>, &mut [String]),
    ) -> Part {
        use arrow_array::{ArrayRef, Float64Array, StringArray, builder::StringBuilder};
        use std::sync::Arc;

        let untyped = |array: ArrayRef| {
            (Arc::new(arrow_schema::Field::new("", array.data_type().clone(), true)), array)
        };
        let carried = |&column: &usize| {
            let texts = lines.iter().map(|&line| Some(side.block.row(line?).raw(column)));
            let typed = side.block.cells.array(side.block.range.clone(), column);
            typed.unwrap_or_else(|| untyped(Arc::new(StringArray::from_iter(texts))))
        };
        let defined = || lines.iter().map(|&line| rows[line?]);
        let scores = |class: usize| {
            untyped(Arc::new(Float64Array::from_iter(defined().map(|row| Some(row?[class])))))
        };
        let predicted =
            StringArray::from_iter(defined().map(|row| Some(&self.classes[largest(row?)])));
        let mut added = vec![String::new(); self.n_added];
        let mut texts = Vec::from_iter((0..self.n_added).map(|_| StringBuilder::new()));
        for (line, row) in lines.iter().zip(defined()) {
            add(line.unwrap_or(0), row, &mut added);
            for (column, cell) in texts.iter_mut().zip(&added) {
                column.append_option(row.and(Some(cell)));
            }
        }
        let texts = [predicted].into_iter().chain(texts.iter_mut().map(StringBuilder::finish));
        let ours = (0..self.classes.len())
            .map(scores)
            .chain(texts.map(|column| untyped(Arc::new(column))));
        side.carried.iter().map(carried).chain(ours).collect()
    }

    fn check(&self, side: &Side, rows: &[Option<&[f64]>]) -> Result<()> {
        let widths =
            rows.iter().flatten().map(|row| ("probabilities", row.len(), self.classes.len()));
        let counts = [
            ("rows", rows.len(), side.n_rows()),
            ("carried columns", side.carried.len(), self.n_carried),
        ];
        let misfit =
            counts.into_iter().chain(widths).find(|(_, found, expected)| found != expected);
        misfit.map_or(Ok(()), |(what, found, expected)| {
            let message = format_args!("a chunk has {found} {what} in place of {expected}");
            Err(Error::new(ErrorKind::Columns, &self.name, message))
        })
    }
}

/// The first of the most probable classes.
fn largest(row: &[f64]) -> usize {
    (0..row.len())
        .fold(0, |best, class| std::hint::select_unpredictable(row[class] > row[best], class, best))
}

impl std::fmt::Debug for EncodedRows {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("EncodedRows").field("n_rows", &self.n_rows).finish_non_exhaustive()
    }
}
