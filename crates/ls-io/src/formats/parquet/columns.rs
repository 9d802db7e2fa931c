//! A block of a Parquet file.

use std::ops::Range;

use parquet::schema::types::TypePtr;

use super::leaf::Leaf;
use crate::block::Cells;
use crate::cell::Cell;
use crate::error::Place;
use crate::options::Decimal;

pub(crate) struct Columns {
    pub(super) first: u64,
    pub(super) len: usize,
    /// Each column's type, and its primitive parts.
    pub(crate) fields: Vec<(TypePtr, Vec<Leaf>)>,
    /// The columns after those: what the part's folders say of all its rows.
    pub(super) partitions: Vec<String>,
}

impl Cells for Columns {
    fn n_rows(&self) -> usize {
        self.len
    }

    fn place(&self, row: usize) -> Place {
        Place::Row(self.first + row as u64 + 1)
    }

    fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        let Some((field, leaves)) = self.fields.get(column) else {
            return Cell::Text(self.partitions[column - self.fields.len()].as_str().into());
        };
        match &leaves[..] {
            [leaf] if leaf.is_repeated() => {
                let number =
                    |cell| if let Cell::Number(number) = cell { Some(number) } else { None };
                match leaf.cells(row).map(number).collect::<Option<Vec<_>>>() {
                    Some(numbers) => Cell::Numbers(numbers.into()),
                    None => Cell::Text(json(leaf, row).into()),
                }
            }
            [leaf] if field.is_primitive() => leaf.cells(row).next().unwrap_or(Cell::EMPTY),
            // A struct, a map or a list of structs, as an object of its parts.
            _ => {
                let part = |leaf: &Leaf| format!("{}: {}", string(leaf.name()), json(leaf, row));
                let parts: Vec<String> = leaves.iter().map(part).collect();
                Cell::Text(format!("{{{}}}", parts.join(", ")).into())
            }
        }
    }

    fn numbers(&self, rows: Range<usize>, columns: &[usize], _: Option<Decimal>) -> Vec<f64> {
        let mut values = vec![f64::NAN; rows.len() * columns.len()];
        for (position, &column) in columns.iter().enumerate() {
            if let Some([leaf]) = self.fields.get(column).map(|field| &field.1[..]) {
                leaf.spread(rows.clone(), &mut values[position..], columns.len());
            }
        }
        values
    }
}

fn string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn json(leaf: &Leaf, row: usize) -> String {
    let value = |cell: Cell<'_>| match cell {
        Cell::Number(number) => format!("{number:?}"),
        Cell::Text(text) if text.is_empty() => "null".to_owned(),
        Cell::Text(text) if text.parse::<f64>().is_ok() => text.into_owned(),
        other => string(&other.raw()),
    };
    let values = leaf.cells(row).map(value).collect::<Vec<_>>().join(", ");
    if leaf.is_repeated() { format!("[{values}]") } else { values }
}
