//! Picked rows that come back with labels.

use std::collections::BTreeMap;

use ls_core::Posteriors;

use super::reader::ScoreReader;
use super::recorded::ScoreForm;
use crate::block::Row;
use crate::classes::ClassIndex;
use crate::error::{Error, ErrorKind, Place, Result};
use crate::input::Input;
use crate::labels::{TargetLabels, label_column, missing_target_labels};
use crate::options::Setting;
use crate::side::{PICK_ROW, PICK_SIZE, PICK_WEIGHT, Side, pick_weight};
use crate::table::Table;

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
    /// Empty if the file has none.
    scores: Vec<f64>,
    label: usize,
    weight: f64,
    /// The rows of the target that it was picked from, if the file says.
    target_rows: Option<usize>,
}

impl PickedRows {
    /// Reads them. Several rounds of picking each count by their size, and a row may be in more than one.
    ///
    /// # Errors
    ///
    /// Those of [`ScoreReader::in_form`], a file that lacks the columns that were added or has no
    /// label, or a row with two labels.
    pub fn read(input: &Input, form: &ScoreForm) -> Result<Self> {
        let posteriors = scores(input, form)?;
        let table = Table::open(input)?;
        let column = |name| {
            table.named(name).ok_or_else(|| table.no_such_column(name, ", which picked rows have"))
        };
        let number = column(PICK_ROW)?;
        let weight = column(PICK_WEIGHT)?;
        let size = table.named(PICK_SIZE);
        let label = label_column(&table).ok_or_else(|| missing_target_labels(&table))?;
        let classes = TargetLabels::new(ClassIndex::new(input, form.classes.labels()));

        let mut rows = BTreeMap::new();
        let mut smallest_round = usize::MAX;
        let mut scores = posteriors.iter().flat_map(Posteriors::rows);
        table.each_row(|row| {
            let scores = scores.next().unwrap_or_default().to_vec();
            let Some(class) = classes.find(&table, row, label)? else { return Ok(()) };
            let position = table.number(row, number, &"")?;
            if position < 1.0 || position.fract() != 0.0 {
                return Err(changed(&table, row, number));
            }
            let sizes = size
                .map(|column| sizes(&row.text(column)).ok_or_else(|| changed(&table, row, column)))
                .transpose()?;
            let round = sizes.map_or(1, |(round, _)| round);
            smallest_round = smallest_round.min(round);
            let new = Picked {
                place: row.place(),
                scores,
                label: class,
                weight: 0.0,
                target_rows: sizes.map(|(_, rows)| rows),
            };
            let picked = rows.entry(position as usize - 1).or_insert(new);
            picked.weight += pick_weight(&table, row, weight)? * round as f64;
            if picked.label != class {
                let message =
                    "this row is in the file twice, with different labels; make them agree";
                return Err(table.cell_error(ErrorKind::Value, row, label, message));
            }
            Ok(())
        })?;
        if rows.is_empty() {
            let error =
                input.error(ErrorKind::Value, "no row has a label yet; fill some in, from the top");
            return Err(error.in_column(&table.names[label]));
        }
        for picked in rows.values_mut() {
            picked.weight /= smallest_round as f64;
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
                return Err(self.other_target(*position, picked, "has other scores there"));
            }
            side.set_label(row, picked.label, posteriors.n_classes());
            side.pick_weights[row] = Some(picked.weight);
        }
        Ok(())
    }

    /// Checks that they were picked from a target of so many rows.
    ///
    /// # Errors
    ///
    /// It had another number.
    pub fn check_rows(&self, n_rows: usize) -> Result<()> {
        for (&position, picked) in &self.rows {
            if position >= n_rows || picked.target_rows.is_some_and(|rows| rows != n_rows) {
                return Err(self.other_target(
                    position,
                    picked,
                    &format!("had another length than its {n_rows} rows now"),
                ));
            }
        }
        Ok(())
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

/// The file's scores. They may have been taken out, so that whoever labels is not swayed by them.
fn scores(input: &Input, form: &ScoreForm) -> Result<Option<Posteriors>> {
    match ScoreReader::in_form(input, form, None) {
        Ok(mut reader) => reader.read_all(|_| ()).map(Some),
        Err(error) if error.kind() == ErrorKind::Columns => {
            input.warn("it lacks columns of the target, so it was not checked that the target is still in its order");
            Ok(None)
        }
        Err(error) => Err(error),
    }
}

fn sizes(text: &str) -> Option<(usize, usize)> {
    let (round, target) = text.split_once(" of ")?;
    Some((round.parse().ok().filter(|&round| round > 0)?, target.parse().ok()?))
}

fn changed(table: &Table, row: Row<'_>, column: usize) -> Error {
    table.cell_error(
        ErrorKind::Value,
        row,
        column,
        "this has been changed; leave the column as it was written",
    )
}
