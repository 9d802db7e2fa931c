//! A block's cells as probabilities.

use ls_core::ndarray::Array2;
use ls_core::{Lookalike, Posteriors};

use super::layout::{Form, Layout, SUM_TOLERANCE, Scaling};
use crate::block::{Block, Row};
use crate::error::{Error, ErrorKind, Result, listed, quoted};
use crate::lists::List;
use crate::options::Setting;
use crate::table::Table;

/// The rows on which a layout is tried.
const TRIED_ROWS: usize = 200;

impl Layout {
    pub(super) fn posteriors(&self, table: &Table, block: &Block) -> Result<Posteriors> {
        Decoder { table, layout: self, is_trial: false }.posteriors(block)
    }

    /// Each row's probabilities, if it has any under this layout.
    pub(super) fn try_rows<'a>(
        &'a self,
        table: &'a Table,
        block: &Block,
    ) -> impl Iterator<Item = Option<Vec<f64>>> + use<'a> {
        let decoder = Decoder { table, layout: self, is_trial: true };
        let mut rest = block.clone();
        (0..block.n_rows())
            .map(move |_| Some(decoder.posteriors(&rest.take(1)).ok()?.as_slice().to_vec()))
    }

    /// Whether most of the first rows have probabilities. One that has none is an error when it is read.
    pub(super) fn decodes(&self, table: &Table) -> bool {
        let rows = table
            .sample_blocks()
            .iter()
            .flat_map(|block| self.try_rows(table, block))
            .take(TRIED_ROWS);
        let n_rows = table.sample().take(TRIED_ROWS).count();
        self.has_verdicts() || rows.filter(Option::is_none).nth(n_rows / 10).is_none()
    }

    /// Which rows have a verdict that the holdout never had. It is empty if there are no verdicts.
    pub(super) fn unscored(&self, table: &Table, block: &Block) -> Vec<bool> {
        let (&Form::Verdicts(column), Some((_, names, _))) = (&self.form, &self.verdicts) else {
            return Vec::new();
        };
        let marks = Vec::from_iter(block.rows().map(|row| names.find(&row.text(column)).is_none()));
        if let Some(row) = marks.iter().position(|&mark| mark).map(|row| block.row(row)) {
            let message = "this row, and perhaps others, has a verdict that the holdout lacks; such rows were left out \
                           of the estimate, and its interval allows for their being of any class";
            table.input.warn_once(message, row.place());
        }
        marks
    }
}

struct Decoder<'a> {
    table: &'a Table,
    layout: &'a Layout,
    /// A layout that is only tried gives no warning.
    is_trial: bool,
}

impl Decoder<'_> {
    fn posteriors(&self, block: &Block) -> Result<Posteriors> {
        let Layout { form, classes, .. } = self.layout;
        let at_once = match form {
            Form::Columns(_) | Form::Score { .. } => {
                Some(self.table.numbers(block, &form.columns())?)
            }
            Form::Vector { column, len, positions } if positions.iter().copied().eq(0..*len) => {
                block.cells.vectors(block.range.clone(), *column, *len)
            }
            _ => None,
        };
        let by_rows = || {
            let mut values = vec![f64::NAN; block.n_rows() * classes.len()];
            block
                .rows()
                .zip(values.chunks_exact_mut(classes.len()))
                .try_for_each(|(row, values)| self.fill(row, values))?;
            Ok(values)
        };
        let mut values = at_once.map_or_else(by_rows, Ok)?;
        if self.layout.scaling != Scaling::None && !self.is_logits() && form.positive().is_none() {
            self.scale(&mut values);
        }
        self.checked(values).map_err(|error| self.locate(&error, block))
    }

    fn is_logits(&self) -> bool {
        self.table.input.options().logits && !self.layout.has_verdicts()
    }

    fn warn(&self, message: &str) {
        if !self.is_trial {
            self.table.input.warn(message);
        }
    }

    fn fill(&self, row: Row<'_>, values: &mut [f64]) -> Result<()> {
        let table = self.table;
        let refuse = |column: usize, expected: &str| {
            let message = match row.is_missing(column) {
                true => "the value is missing".to_owned(),
                false => format!("{} is not {expected}", quoted(&row.text(column))),
            };
            Err(table.cell_error(ErrorKind::Value, row, column, message))
        };
        match self.layout.form {
            Form::Vector { column, len, ref positions } => match row.list(column) {
                Some(List::Numbers(scores)) if scores.len() == len => {
                    for (value, &position) in values.iter_mut().zip(positions) {
                        *value = scores[position];
                    }
                    Ok(())
                }
                _ => refuse(column, &format!("a vector of {len} scores")),
            },
            Form::Listed(column) => match row.list(column) {
                Some(List::Pairs(pairs)) => self.spread(row, column, pairs, values),
                _ => refuse(column, "classes with their scores"),
            },
            Form::Paired(ref columns) => {
                let mut pairs = Vec::new();
                // Where fewer classes were kept, the later pairs are empty.
                for &(class, score) in
                    columns.iter().filter(|&pair| *pair == columns[0] || !row.is_missing(pair.1))
                {
                    let scores = match row.number(score, table.mark).ok_or_else(|| row.list(score))
                    {
                        Err(Some(List::Numbers(scores))) => scores,
                        _ => vec![table.number(row, score, &"")?],
                    };
                    let names = match self.layout.classes.find(&row.text(class)) {
                        Some(_) => vec![row.text(class).into_owned()],
                        None => row.names(class),
                    };
                    if names.len() != scores.len() {
                        return refuse(class, "one class for each score");
                    }
                    pairs.extend(names.into_iter().zip(scores));
                }
                self.spread(row, columns[0].0, pairs, values)
            }
            _ => {
                let column = self.layout.form.columns()[0];
                let verdict = verdict(table, row, column)?;
                if let Some((verdicts, names, mix)) = &self.layout.verdicts {
                    let meanings = verdicts.meanings().as_slice();
                    let meaning = |position: usize| &meanings[position * mix.len()..][..mix.len()];
                    values.copy_from_slice(names.find(&verdict).map_or(mix, meaning));
                }
                Ok(())
            }
        }
    }

    /// Gives each listed class its score, and the others even shares of what is left.
    fn spread(
        &self,
        row: Row<'_>,
        column: usize,
        pairs: Vec<(String, f64)>,
        values: &mut [f64],
    ) -> Result<()> {
        let classes = &self.layout.classes;
        let refuse =
            |message: String| Err(self.table.cell_error(ErrorKind::Value, row, column, message));
        let mut left = 1.0;
        let mut n_unlisted = values.len();
        for (name, score) in pairs {
            match classes.find_mangled(&name).map(|class| &mut values[class]) {
                _ if score.is_nan() => {
                    return refuse(format!("the score of {} is NaN", quoted(&name)));
                }
                Some(value) if value.is_nan() => *value = score,
                Some(_) => return refuse(format!("the class {} has two scores", quoted(&name))),
                None => {
                    return refuse(format!(
                        "{} is none of the classes {}",
                        quoted(&name),
                        listed(&classes.names)
                    ));
                }
            }
            left -= score;
            n_unlisted -= 1;
        }
        if n_unlisted > 0 && self.is_logits() {
            return refuse(
                "logits are needed for all the classes, and some are left out".to_owned(),
            );
        }
        if n_unlisted > 1 && left > SUM_TOLERANCE {
            self.warn(
                "rows give the scores of only some classes, so the others got even shares of what is left; \
                 all the scores would give a closer estimate",
            );
        }
        for value in values.iter_mut().filter(|value| value.is_nan()) {
            *value = left.max(0.0) / n_unlisted as f64;
        }
        Ok(())
    }

    /// The probabilities given that the row is of exactly one of these classes.
    fn scale(&self, values: &mut [f64]) {
        let is_subset = self.layout.scaling == Scaling::Up;
        let mut least: f64 = 1.0;
        for row in values.chunks_exact_mut(self.layout.classes.len()) {
            let sum: f64 = row.iter().sum();
            if sum > 0.0
                && (sum < 1.0 || !is_subset)
                && row.iter().all(|value| (0.0..=1.0).contains(value))
            {
                least = least.min(sum);
                for value in row {
                    *value /= sum;
                }
            }
        }
        if is_subset && least < 1.0 - SUM_TOLERANCE {
            self.warn("the chosen scores sum to less than 1, and were scaled up; rows of other classes count as these");
        }
    }

    fn checked(&self, mut values: Vec<f64>) -> ls_core::Result<Posteriors> {
        let (is_logits, positive) = (self.is_logits(), self.layout.form.positive());
        let n_classes = self.layout.classes.len();
        if let Some(positive) = positive {
            if is_logits {
                for logit in &mut values {
                    *logit = 1.0 / (1.0 + (-*logit).exp());
                }
            }
            let posteriors = Posteriors::binary(&values)?;
            if positive == 1 {
                return Ok(posteriors);
            }
            values = posteriors.rows().flat_map(|row| [row[1], row[0]]).collect();
        }
        let matrix = Array2::from_shape_vec((values.len() / n_classes, n_classes), values);
        let matrix = matrix.expect("the values are whole rows");
        if is_logits && positive.is_none() {
            Posteriors::from_logits(matrix)
        } else {
            Posteriors::new(matrix)
        }
    }

    /// Restates an error of `ls-core` in the file's lines and column names.
    fn locate(&self, error: &ls_core::Error, block: &Block) -> Error {
        use ls_core::Error::{NotLogit, NotProbability, RowSum};
        let (input, columns) = (&self.table.input, self.layout.form.columns());
        let flag = |setting| input.advice(&[(setting, "")]);
        let in_cell = |row: usize, class: usize, message: String| {
            let column = if matches!(self.layout.form, Form::Columns(_)) {
                columns[class]
            } else {
                columns[0]
            };
            self.table.cell_error(ErrorKind::Value, block.row(row), column, message)
        };
        // Numeric codes that name the classes look like data.
        let may_be_header = |row: Row<'_>| {
            !self.table.has_header
                && columns.iter().all(|&i| self.layout.classes.find(&row.text(i)).is_some())
        };
        match *error {
            NotProbability { row, column, value, .. } if value.is_nan() => {
                in_cell(row, column, "a score is missing or NaN".to_owned())
            }
            NotProbability { row, column, value, looks_like, .. } => {
                let hint = match looks_like {
                    _ if row == 0 && may_be_header(block.row(0)) => {
                        format!("; if this line names the columns, pass {}", flag(Setting::Header))
                    }
                    Some(Lookalike::LogProbabilities) => format!(
                        "; the values look like log-probabilities: pass {}",
                        flag(Setting::Logits)
                    ),
                    Some(Lookalike::Logits) => {
                        format!("; the values look like raw scores: pass {}", flag(Setting::Logits))
                    }
                    Some(lookalike) => format!("; {lookalike}"),
                    None => String::new(),
                };
                in_cell(row, column, format!("{value} is not a probability{hint}"))
            }
            NotLogit { row, column, value, .. } => {
                in_cell(row, column, format!("{value} is not a usable logit"))
            }
            RowSum { row, sum, .. } => {
                let advice = match !self.is_trial && self.are_sigmoids() {
                    true => format!(
                        "if each class has a sigmoid of its own and each row has one class, pass {}; if a row may have \
                         several, estimate each class by itself, from its one score and labels of yes or no",
                        flag(Setting::Normalize)
                    ),
                    false => "is the column of a class missing?".to_owned(),
                };
                block.row(row).error(
                    ErrorKind::Value,
                    format_args!("the probabilities sum to {sum:.4}, not 1; {advice}"),
                )
            }
            _ => input.error(ErrorKind::Value, error),
        }
    }

    /// Whether the first rows are probabilities once they are scaled, and not just if they are scaled up.
    fn are_sigmoids(&self) -> bool {
        let decodes = |scaling| Layout { scaling, ..self.layout.clone() }.decodes(self.table);
        decodes(Scaling::All) && !decodes(Scaling::Up)
    }
}

/// The verdict in a cell, which must have one.
pub(super) fn verdict<'a>(
    table: &Table,
    row: Row<'a>,
    column: usize,
) -> Result<std::borrow::Cow<'a, str>> {
    if row.is_empty(column) {
        let message =
            "the verdict is missing; fill in a word of its own, such as unsure, or remove the row";
        return Err(table.cell_error(ErrorKind::Value, row, column, message));
    }
    Ok(row.word(column))
}
