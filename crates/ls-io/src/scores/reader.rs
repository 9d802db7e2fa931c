use ls_core::ndarray::Array2;
use ls_core::{
    Classes, Lookalike, Posteriors, Verdicts, conventional_positive, look_like_probabilities,
};

use super::binding::{Binder, Form};
use super::verdicts::verdict;
use crate::classes::ClassIndex;
use crate::error::{Error, ErrorKind, Result, listed, quoted};
use crate::input::Input;
use crate::limits::CHUNK_CELLS;
use crate::options::Setting;
use crate::row::Row;
use crate::side::{Roles, Side, SideColumns};
use crate::table::Table;

/// The form of a holdout's scores, in which a target's are then read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ScoreForm {
    /// The classes, in the order of the posteriors' columns.
    pub classes: Classes<String>,
    /// Whether there are only predicted labels.
    pub is_hard: bool,
    /// The class that a single score column stands for.
    pub positive: Option<usize>,
    /// What a judge's verdicts stand for, if there are those and they are not the classes.
    pub verdicts: Option<Verdicts>,
}

impl ScoreForm {
    /// A probability for each class.
    pub fn new(classes: Classes<String>) -> Self {
        Self { classes, is_hard: false, positive: None, verdicts: None }
    }

    /// Of two classes, the positive one: the one called `stated`, or the class of a single score
    /// column, or the one by convention, such as 1 over 0 and yes over no.
    pub fn positive_class(&self, stated: Option<&str>) -> Option<usize> {
        let classes = ClassIndex::ignoring_case(self.classes.labels());
        match stated {
            Some(name) => classes.find(name),
            None => self.positive.or_else(|| conventional_positive(&classes.names)),
        }
    }
}

/// A file of scores, in chunks.
pub struct ScoreReader {
    pub(super) table: Table,
    pub(super) form: Form,
    classes: Classes<String>,
    pub(super) side: SideColumns,
    /// Verdicts that are not the classes, and their names.
    verdicts: Option<(Verdicts, ClassIndex)>,
    /// Whether the first row was taken for data, though it names classes, as numeric codes do.
    may_have_header: bool,
}

impl ScoreReader {
    /// Reads scores that have the form of a holdout's. `group` names a column that is kept for
    /// [`Side::groups`].
    ///
    /// # Errors
    ///
    /// The file cannot be read, lacks a column that was named, or has no scores for these classes.
    pub fn in_form(input: &Input, holdout: &ScoreForm, group: Option<&str>) -> Result<Self> {
        let table = Table::open(input)?;
        let mut roles = Roles::with_picks(&table, group)?;
        let classes = ClassIndex::new(input, holdout.classes.labels());
        let last = table.width() - 1;
        let free = table.columns_besides(&roles.columns());
        let holds_labels = table.sample().all(|row| classes.find(&row.text(last)).is_some());
        if !table.has_header
            && roles.label.is_none()
            && holds_labels
            && free.len() > classes.len()
            && free.contains(&last)
        {
            roles.label = Some(last);
        }
        let positive = holdout.positive.filter(|&class| class < 2 && classes.len() == 2);
        let verdicts = holdout.verdicts.clone().map(|verdicts| {
            let names = ClassIndex::ignoring_case(verdicts.names());
            (verdicts, names)
        });
        let binder = Binder::new(&table, &roles.columns());
        let form = match &verdicts {
            Some((_, names)) => binder.for_verdicts(names)?,
            None if input.options().verdict.is_some() => binder.for_verdicts(&classes)?,
            None => match binder.for_classes(&classes, positive) {
                Err(_) if holdout.is_hard && !binder.has_scores() => {
                    binder.for_verdicts(&classes)?
                }
                form => form?,
            },
        };
        if matches!(form, Form::Predicted(_)) && !holdout.is_hard && verdicts.is_none() {
            let message =
                "it has predicted labels, but the holdout has probabilities; give both in one form";
            return Err(input.error(ErrorKind::Columns, message));
        }
        Ok(Self { verdicts, ..Self::new(table, form, classes, roles)? })
    }

    /// Reads scores for classes that are known by name.
    ///
    /// # Errors
    ///
    /// A file that cannot be read, or whose columns do not clearly give a probability for each
    /// class.
    pub fn with_classes(input: &Input, classes: &[String]) -> Result<Self> {
        let table = Table::open(input)?;
        let roles = Roles::find(&table, None)?;
        let classes = ClassIndex::new(input, classes);
        let form = Binder::new(&table, &roles.columns()).for_classes(&classes, None)?;
        if matches!(form, Form::Predicted(_)) {
            return Err(input.error(
                ErrorKind::Columns,
                "it has predicted labels, but probabilities are needed",
            ));
        }
        Self::new(table, form, classes, roles)
    }

    /// Reads scores of which only the number of classes is known.
    ///
    /// # Errors
    ///
    /// A file that cannot be read, or whose columns do not clearly give a probability for each
    /// class.
    pub fn with_n_classes(input: &Input, n_classes: usize) -> Result<Self> {
        let table = Table::open(input)?;
        let roles = Roles::find(&table, None)?;
        let (form, classes) = Binder::new(&table, &roles.columns()).for_count(n_classes)?;
        Self::new(table, form, classes, roles)
    }

    pub(super) fn new(table: Table, form: Form, index: ClassIndex, roles: Roles) -> Result<Self> {
        let classes = index.to_classes(&table.input)?;
        if table.input.options().logits
            && !matches!(form, Form::Predicted(_))
            && holds_probabilities(&table, form.columns())
        {
            table.input.warn("the scores were read as logits, but look like probabilities");
        }
        let names_classes = |row: &Row| {
            form.columns().iter().all(|&column| index.find(&row.text(column)).is_some())
        };
        let may_have_header = !table.has_header && table.sample().next().is_some_and(names_classes);
        Ok(Self {
            may_have_header,
            verdicts: None,
            side: SideColumns::new(&table, form.columns(), roles, index),
            table,
            form,
            classes,
        })
    }

    /// The classes, in the order of the posteriors' columns.
    pub fn classes(&self) -> &Classes<String> {
        &self.classes
    }

    /// The form that its scores were found to have.
    pub fn form(&self) -> ScoreForm {
        let verdicts = self.verdicts.as_ref().map(|(verdicts, _)| verdicts.clone());
        let is_hard = matches!(self.form, Form::Predicted(_)) && verdicts.is_none();
        ScoreForm {
            classes: self.classes.clone(),
            is_hard,
            positive: self.form.positive(),
            verdicts,
        }
    }

    /// Of two classes, the positive one: as the options say, or the class of a single score
    /// column, or by convention, such as 1 over 0 and yes over no.
    pub fn positive(&self) -> Option<usize> {
        let stated = &self.table.input.options().positive;
        let classes = &self.side.classes;
        stated.as_ref().map_or_else(
            || self.form.positive().or_else(|| conventional_positive(&classes.names)),
            |name| classes.find(name),
        )
    }

    /// The file's other columns.
    pub fn side_columns(&mut self) -> &mut SideColumns {
        &mut self.side
    }

    /// The next rows, or `None` at the end.
    ///
    /// # Errors
    ///
    /// A row that is cut short, or whose cells are not scores.
    pub fn next_chunk(&mut self) -> Result<Option<(Posteriors, Side)>> {
        self.read_rows(self.table.chunk_rows(self.classes.n_classes()))
    }

    pub(super) fn read_rows(&mut self, most: usize) -> Result<Option<(Posteriors, Side)>> {
        let mut values = Vec::with_capacity(2 * CHUNK_CELLS);
        let mut side = self.side.start(&self.table);
        let mut row = Row::default();
        while side.n_rows() < most && self.table.read(&mut row)? {
            self.side.push(&self.table, &row, &mut side)?;
            if let Form::Predicted(column) = self.form {
                self.push_verdict(&row, column, &mut values)?;
                continue;
            }
            for &column in self.form.columns() {
                values.push(self.table.number(&row, column, &"")?);
            }
        }
        side.into_chunk(|side| self.posteriors(values).map_err(|error| self.locate(&error, side)))
    }

    fn push_verdict(&self, row: &Row, column: usize, values: &mut Vec<f64>) -> Result<()> {
        let n_classes = self.classes.n_classes();
        let known = self.verdicts.as_ref().map_or(&self.side.classes, |(_, names)| names);
        let Some(position) = known.find(&row.text(column)) else {
            let message = format_args!(
                "{} is none of the {} {}; if it is a verdict of its own, label some rows that have it",
                quoted(&verdict(&self.table, row, column, known)?),
                if self.verdicts.is_some() { "holdout's verdicts" } else { "classes" },
                listed(&known.names)
            );
            return Err(self.table.cell_error(ErrorKind::Value, row.place, column, message));
        };
        match &self.verdicts {
            Some((verdicts, _)) => values.extend(verdicts.meanings().view().row(position)),
            None => values.extend((0..n_classes).map(|class| f64::from(class == position))),
        }
        Ok(())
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

    fn advice(&self, lookalike: Lookalike) -> String {
        let logits = self.table.input.setting(Setting::Logits);
        match lookalike {
            Lookalike::LogProbabilities => {
                format!("; the values look like log-probabilities: pass {logits}")
            }
            Lookalike::Logits => format!("; the values look like raw scores: pass {logits}"),
            _ => format!("; {lookalike}"),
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
                let hint = if row == 0 && self.may_have_header {
                    let header = self.table.input.setting(Setting::Header);
                    Some(format!("; if this line names the columns, pass {header}"))
                } else {
                    looks_like.map(|lookalike| self.advice(lookalike))
                };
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

/// Whether these columns look like probabilities in the sampled rows.
fn holds_probabilities(table: &Table, columns: &[usize]) -> bool {
    let rows: Vec<&Row> = table.sample().collect();
    look_like_probabilities(&Array2::from_shape_fn((rows.len(), columns.len()), |(row, column)| {
        rows[row].number(columns[column], table.decimal).unwrap_or(f64::NAN)
    }))
}

impl std::fmt::Debug for ScoreReader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ScoreReader")
            .field("classes", &self.classes)
            .field("side", &self.side)
            .finish_non_exhaustive()
    }
}
