//! Files of a classifier's scores.

mod binding;
mod names;

use ls_core::ndarray::Array2;
use ls_core::{Classes, Posteriors};

use crate::error::{Error, ErrorKind, Result, listed, quoted};
use crate::input::Input;
use crate::labels::{ClassIndex, Labels, label_column, missing_label_column};
use crate::limits::CHUNK_CELLS;
use crate::row::Row;
use crate::side::{Side, SideColumns};
use crate::table::Table;
use binding::{Binder, Form};

/// A difference in mean score that a useless classifier does not reach by chance.
const CLEAR_GAP: f64 = 0.05;

/// A whole file of scores with their true labels.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LabelledScores {
    /// The classes, in the order of the file's columns.
    pub classes: Classes<String>,
    /// The scores as probabilities.
    pub posteriors: Posteriors,
    /// The class index of each row.
    pub labels: Vec<usize>,
    /// Whether the file has only predicted labels, which became probabilities of 0 and 1.
    pub is_hard: bool,
    /// The class that a single score column stands for.
    positive: Option<usize>,
}

impl LabelledScores {
    /// Reads scores whose labels are in a column beside them, or in the file `labels`.
    pub fn read(input: &Input, labels: Option<&Input>) -> Result<Self> {
        let (labels, label) = match labels {
            Some(file) => (Labels::read_file(file)?, None),
            None => {
                let table = Table::open(input)?;
                let last = (!table.has_header && input.options().label.is_none())
                    .then_some(table.width() - 1);
                let column =
                    label_column(&table).or(last).ok_or_else(|| missing_label_column(&table))?;
                (Labels::read(table, column)?, Some(column))
            }
        };
        let table = Table::open(input)?;
        let binder = Binder::new(&table, &[label.or_else(|| label_column(&table))]);
        let (form, classes) = binder.for_labels(&labels.seen).map_err(|error| match label {
            Some(_)
                if !table.has_header
                    && labels.seen.is_numeric()
                    && labels.seen.len() > table.width() =>
            {
                input.error(
                    ErrorKind::Columns,
                    "the last column does not hold labels; give them with --holdout-labels",
                )
            }
            _ => error,
        })?;
        let is_hard = matches!(form, Form::Predicted(_));
        let positive = form.positive();

        let mut reader = ScoreReader::new(table, form, classes.clone(), None)?;
        let (posteriors, _) = reader.read_rows(usize::MAX)?.expect("a table has rows");
        let labels = labels.encode(&classes, posteriors.n_rows(), input)?;
        let scores = Self { classes: reader.classes, posteriors, labels, is_hard, positive };
        if let Some(class) =
            scores.contradicted_positive().filter(|_| input.options().positive.is_none())
        {
            let message = format!(
                "the score was taken for that of {}, but is lower on its rows; name its class with --positive",
                quoted(class)
            );
            return Err(input.error(ErrorKind::Ambiguous, message));
        }
        Ok(scores)
    }

    /// The class that a single score column was taken for, if the labels say otherwise.
    fn contradicted_positive(&self) -> Option<&String> {
        let positive = self.positive?;
        let mut sums = [0.0; 2];
        let mut counts = [0.0; 2];
        for (row, &label) in self.posteriors.rows().zip(&self.labels) {
            sums[label] += row[positive];
            counts[label] += 1.0;
        }
        let gap = sums[positive] / counts[positive] - sums[1 - positive] / counts[1 - positive];
        (gap < -CLEAR_GAP).then(|| &self.classes.labels()[positive])
    }
}

/// A file of scores, in chunks.
pub struct ScoreReader {
    table: Table,
    form: Form,
    classes: Classes<String>,
    side: SideColumns,
}

impl ScoreReader {
    /// Reads scores for the classes of a holdout. `group` names a column that is kept for
    /// [`Side::groups`].
    pub fn like(input: &Input, holdout: &LabelledScores, group: Option<&str>) -> Result<Self> {
        let table = Table::open(input)?;
        let group = group
            .map(|name| table.find(name).ok_or_else(|| table.no_such_column(name, " for --by")));
        let group = group.transpose()?;
        let classes = ClassIndex::new(input, holdout.classes.labels());
        let mut label = label_column(&table);
        let last = table.width() - 1;
        let holds_labels = table.sample().all(|row| classes.find(&row.text(last)).is_some());
        if !table.has_header
            && label.is_none()
            && holds_labels
            && table.columns_besides(&[group]).len() > classes.len()
        {
            label = Some(last);
        }
        let form = Binder::new(&table, &[label, group]).for_classes(&classes, holdout.positive)?;
        if matches!(form, Form::Predicted(_)) && !holdout.is_hard {
            let message =
                "it has predicted labels, but the holdout has probabilities; give both in one form";
            return Err(input.error(ErrorKind::Columns, message));
        }
        let mut reader = Self::new(table, form, classes, label)?;
        reader.side.group = group;
        Ok(reader)
    }

    /// Reads scores for classes that are known by name.
    pub fn with_classes(input: &Input, classes: &[String]) -> Result<Self> {
        let table = Table::open(input)?;
        let label = label_column(&table);
        let classes = ClassIndex::new(input, classes);
        let form = Binder::new(&table, &[label]).for_classes(&classes, None)?;
        if matches!(form, Form::Predicted(_)) {
            return Err(input.error(
                ErrorKind::Columns,
                "it has predicted labels, but probabilities are needed",
            ));
        }
        Self::new(table, form, classes, label)
    }

    /// Reads scores of which only the number of classes is known.
    pub fn with_n_classes(input: &Input, n_classes: usize) -> Result<Self> {
        let table = Table::open(input)?;
        let label = label_column(&table);
        let (form, classes) = Binder::new(&table, &[label]).for_count(n_classes)?;
        Self::new(table, form, classes, label)
    }

    fn new(table: Table, form: Form, index: ClassIndex, label: Option<usize>) -> Result<Self> {
        let classes = index.to_classes(&table.input)?;
        Ok(Self {
            side: SideColumns::new(&table, form.columns(), label, index),
            table,
            form,
            classes,
        })
    }

    /// The classes, in the order of the posteriors' columns.
    pub fn classes(&self) -> &Classes<String> {
        &self.classes
    }

    /// Of two classes, the positive one: as the options say, or the class of a single score
    /// column, or by convention, such as 1 over 0 and yes over no.
    pub fn positive(&self) -> Option<usize> {
        let stated = &self.table.input.options().positive;
        let classes = &self.side.classes;
        stated.as_ref().map_or_else(
            || self.form.positive().or_else(|| names::conventional_positive(classes)),
            |name| classes.find(name),
        )
    }

    /// The file's other columns.
    pub fn side_columns(&mut self) -> &mut SideColumns {
        &mut self.side
    }

    /// The next rows, or `None` at the end.
    pub fn next_chunk(&mut self) -> Result<Option<(Posteriors, Side)>> {
        self.read_rows(self.table.chunk_rows(self.classes.n_classes()))
    }

    fn read_rows(&mut self, most: usize) -> Result<Option<(Posteriors, Side)>> {
        let mut values = Vec::with_capacity(2 * CHUNK_CELLS);
        let mut side = self.side.start(&self.table);
        let mut row = Row::default();
        while side.n_rows() < most && self.table.read(&mut row)? {
            self.side.push(&row, &mut side);
            if let Form::Predicted(column) = self.form {
                let class = self.predicted_class(&row, column)?;
                values.extend((0..self.classes.n_classes()).map(|k| f64::from(k == class)));
                continue;
            }
            for &column in self.form.columns() {
                values.push(self.table.number(&row, column, "")?);
            }
        }
        side.into_chunk(|side| self.posteriors(values).map_err(|error| self.locate(&error, side)))
    }

    fn predicted_class(&self, row: &Row, column: usize) -> Result<usize> {
        self.side.classes.find(&row.text(column)).ok_or_else(|| {
            let message = format_args!(
                "{} is none of the classes {}",
                quoted(&row.text(column)),
                listed(self.classes.labels())
            );
            self.table.cell_error(ErrorKind::Value, row.place, column, message)
        })
    }

    fn posteriors(&self, mut values: Vec<f64>) -> ls_core::Result<Posteriors> {
        let is_logits =
            self.table.input.options().logits && !matches!(self.form, Form::Predicted(_));
        let n_classes = self.classes.n_classes();
        if let Some(positive) = self.form.positive() {
            if is_logits {
                for logit in &mut values {
                    *logit = 1.0 / (1.0 + (-*logit).exp());
                }
            }
            values = Posteriors::binary(&values)?.as_slice().to_vec();
            if positive == 0 {
                for row in values.chunks_exact_mut(2) {
                    row.reverse();
                }
            }
        }
        let matrix = Array2::from_shape_vec((values.len() / n_classes, n_classes), values);
        let matrix = matrix.expect("the values are whole rows");
        if is_logits && self.form.positive().is_none() {
            Posteriors::from_logits(matrix)
        } else {
            Posteriors::new(matrix)
        }
    }

    /// Restates an error of `ls-core` in the file's lines and column names.
    fn locate(&self, error: &ls_core::Error, side: &Side) -> Error {
        use ls_core::Error::{NotLogit, NotProbability, RowSum};
        let in_cell = |row: usize, column: usize, message: String| {
            self.table.cell_error(
                ErrorKind::Value,
                side.places[row],
                self.form.columns()[column],
                message,
            )
        };
        match *error {
            NotProbability { row, column, value, looks_like, .. } => {
                let hint = looks_like
                    .map(|hint| format!("; {hint}").replace("them as logits", "--logits"));
                in_cell(
                    row,
                    column,
                    format!("{value} is not a probability{}", hint.unwrap_or_default()),
                )
            }
            NotLogit { row, column, value, .. } => {
                in_cell(row, column, format!("{value} is not a usable logit"))
            }
            RowSum { row, sum, .. } => side.error_at(
                row,
                format_args!(
                    "the probabilities sum to {sum:.4}, not 1; is the column of a class missing?"
                ),
            ),
            _ => self.table.input.error(ErrorKind::Value, error),
        }
    }
}

impl std::fmt::Debug for ScoreReader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ScoreReader")
            .field("classes", &self.classes)
            .field("side", &self.side)
            .finish_non_exhaustive()
    }
}
