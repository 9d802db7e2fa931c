//! Picked rows that come back with labels.

use std::collections::BTreeMap;

use ls_core::Posteriors;

use super::reader::{ScoreForm, ScoreReader};
use crate::error::{Error, ErrorKind, Place, Result};
use crate::input::Input;
use crate::labels::missing_label_column;
use crate::options::Setting;
use crate::row::Row;
use crate::side::{PICK_ROW, PICK_WEIGHT, Side, pick_weight};

/// A spreadsheet may have rounded the scores to the two decimals that it showed.
const ROUNDING: f64 = 0.011;

/// The labelled rows of a file that a [`PickWriter`](crate::PickWriter) wrote, in any order.
#[derive(Debug)]
pub struct PickedRows {
    input: Input,
    /// By their number in the target, from 0.
    rows: BTreeMap<usize, Picked>,
}

#[derive(Debug)]
struct Picked {
    place: Place,
    scores: Vec<f64>,
    label: usize,
    weight: f64,
}

impl PickedRows {
    /// Reads them. A row that was picked in two rounds has both weights.
    ///
    /// # Errors
    ///
    /// Those of [`ScoreReader::in_form`], a file that lacks the columns that were added or has no
    /// label, or a row with two labels.
    pub fn read(input: &Input, form: &ScoreForm) -> Result<Self> {
        let (posteriors, _) = ScoreReader::in_form(input, form, None)?
            .read_rows(usize::MAX)?
            .expect("a table has rows");
        let ScoreReader { mut table, side, .. } = ScoreReader::in_form(input, form, None)?;
        let absent = |name| table.no_such_column(name, ", which picked rows have");
        let number = side.roles.pick_row.ok_or_else(|| absent(PICK_ROW))?;
        let weight = side.roles.pick_weight.ok_or_else(|| absent(PICK_WEIGHT))?;
        let label = side.roles.label.ok_or_else(|| missing_label_column(&table))?;

        let mut rows = BTreeMap::new();
        let mut row = Row::default();
        for scores in posteriors.rows() {
            table.read(&mut row)?;
            let Some(class) = side.label(&table, &row, label)? else { continue };
            let position = table.number(&row, number, &"")?;
            if position < 1.0 || position.fract() != 0.0 {
                let message = format_args!(
                    "{position} is no row's number; leave this column as it was written"
                );
                return Err(table.cell_error(ErrorKind::Value, row.place, number, message));
            }
            let new =
                Picked { place: row.place, scores: scores.to_vec(), label: class, weight: 0.0 };
            let picked = rows.entry(position as usize - 1).or_insert(new);
            picked.weight += pick_weight(&table, &row, weight)?;
            if picked.label != class {
                let message =
                    "this row is in the file twice, with different labels; make them agree";
                return Err(table.cell_error(ErrorKind::Value, row.place, label, message));
            }
        }
        if rows.is_empty() {
            let error =
                input.error(ErrorKind::Value, "no row has a label yet; fill some in, from the top");
            return Err(error.in_column(&table.names[label]));
        }
        Ok(Self { input: input.clone(), rows })
    }

    /// Gives a chunk of the target that they were picked from their labels and pick weights.
    /// `first_row` is the number of rows before the chunk.
    ///
    /// # Errors
    ///
    /// A picked row whose scores are not those of the target's row.
    pub fn fill(&self, first_row: usize, posteriors: &Posteriors, side: &mut Side) -> Result<()> {
        side.labels.resize(side.n_rows(), None);
        side.pick_weights = vec![None; side.n_rows()];
        for (position, picked) in self.rows.range(first_row..first_row + side.n_rows()) {
            let row = position - first_row;
            let scores = posteriors.view();
            if scores.row(row).iter().zip(&picked.scores).any(|(a, b)| (a - b).abs() > ROUNDING) {
                return Err(self.other_target(*position, picked, "has other scores"));
            }
            side.labels[row] = Some(picked.label);
            side.pick_weights[row] = Some(picked.weight);
        }
        Ok(())
    }

    /// Checks that a target of so many rows has them all.
    ///
    /// # Errors
    ///
    /// It is too short.
    pub fn check_rows(&self, n_rows: usize) -> Result<()> {
        let lost = self.rows.range(n_rows..).next();
        lost.map_or(Ok(()), |(&position, picked)| {
            Err(self.other_target(position, picked, "is not there"))
        })
    }

    fn other_target(&self, position: usize, picked: &Picked, problem: &str) -> Error {
        let message = format_args!(
            "this was row {} of the target, which {problem}; with {}, give the target that the rows were picked \
             from, in its order",
            position + 1,
            self.input.setting(Setting::Picked)
        );
        self.input.error(ErrorKind::Columns, message).at(picked.place)
    }
}
