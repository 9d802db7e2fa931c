//! A data set's features as a tree needs them: each value's rank within its column.
//!
//! A column's commonest value is left out wherever that saves work, so a one-hot column costs only its ones.

use ls_kernels::map_indices;

use crate::features::Features;

/// If a smaller share of the cells than this are unusual, only those are held.
const MOST_SPARSE: f64 = 0.1;

/// A row, and the rank of its value in some column. They sort by rank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entry(u64);

impl Entry {
    pub(super) fn new(rank: u32, row: u32) -> Self {
        Self(u64::from(rank) << 32 | u64::from(row))
    }

    pub(super) fn rank(self) -> u32 {
        (self.0 >> 32) as u32
    }

    pub(super) fn row(self) -> usize {
        self.0 as u32 as usize
    }
}

pub(super) struct Column {
    /// The different values, in order.
    pub(super) levels: Vec<f64>,
    /// The rank of the value that has no entries.
    pub(super) usual: u32,
}

pub(super) enum Cells {
    /// For each column, each row's rank.
    Dense(Vec<Vec<u32>>),
    /// The unusual cells: by column, in order of rank, and by row, each with its column and its rank.
    Sparse { by_column: Vec<Vec<Entry>>, by_row: Vec<Vec<(u32, u32)>> },
}

pub(super) struct Columns {
    pub(super) columns: Vec<Column>,
    pub(super) cells: Cells,
}

impl Columns {
    pub(super) fn new(x: &Features<'_>) -> Self {
        let (n_rows, width) = (x.n_rows(), x.n_features());
        let usual = if x.is_sparse() { vec![0.0; width] } else { majorities(x) };
        let mut unusual: Vec<Vec<(f64, u32)>> = vec![Vec::new(); width];
        let mut add = |row: usize, (column, value): (usize, f64)| {
            if value != usual[column] {
                // Adding 0 turns −0 into 0.
                unusual[column].push((value + 0.0, row as u32));
            }
        };
        if x.is_sparse() {
            for row in 0..n_rows {
                for cell in x.nonzeros(row) {
                    add(row, cell);
                }
            }
        } else {
            for (row, values) in x.rows().enumerate() {
                for cell in values.iter().copied().enumerate() {
                    add(row, cell);
                }
            }
        }
        let (columns, by_column): (Vec<_>, Vec<_>) =
            map_indices(width, |column| ranked(unusual[column].clone(), usual[column] + 0.0))
                .into_iter()
                .unzip();
        drop(unusual);

        let per_column = by_column.iter().map(Vec::len).sum::<usize>() as f64 / width as f64;
        let cells = if per_column < MOST_SPARSE * n_rows as f64 {
            let mut by_row = vec![Vec::new(); n_rows];
            for (column, entries) in by_column.iter().enumerate() {
                for entry in entries {
                    by_row[entry.row()].push((column as u32, entry.rank()));
                }
            }
            Cells::Sparse { by_column, by_row }
        } else {
            let ranks = |(column, entries): (&Column, Vec<Entry>)| {
                let mut ranks = vec![column.usual; n_rows];
                for entry in entries {
                    ranks[entry.row()] = entry.rank();
                }
                ranks
            };
            Cells::Dense(columns.iter().zip(by_column).map(ranks).collect())
        };
        Self { columns, cells }
    }
}

/// For each column, the value of most of its rows, if one has that many, and otherwise any of its values (Boyer and Moore).
fn majorities(x: &Features<'_>) -> Vec<f64> {
    let mut leaders = vec![(0.0, 0usize); x.n_features()];
    for row in x.rows() {
        for ((leader, lead), &value) in leaders.iter_mut().zip(row) {
            if *lead == 0 {
                *leader = value;
            }
            *lead = if *leader == value { *lead + 1 } else { *lead - 1 };
        }
    }
    leaders.into_iter().map(|(leader, _)| leader).collect()
}

/// A column from its unusual values, each with its row, and the entries of those in order.
fn ranked(mut values: Vec<(f64, u32)>, usual: f64) -> (Column, Vec<Entry>) {
    values.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut levels = Vec::from_iter(values.iter().map(|cell| cell.0));
    levels.dedup();
    let rank_of_usual = levels.partition_point(|&level| level < usual);
    levels.insert(rank_of_usual, usual);
    let mut rank = 0;
    let entry = |(value, row): (f64, u32)| {
        while levels[rank] < value {
            rank += 1;
        }
        Entry::new(rank as u32, row)
    };
    let entries = values.into_iter().map(entry).collect();
    (Column { levels, usual: rank_of_usual as u32 }, entries)
}
