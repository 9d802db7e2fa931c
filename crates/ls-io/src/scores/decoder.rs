//! A block's cells as probabilities.

use ls_core::ndarray::Array2;
use ls_core::{Lookalike, Posteriors, Verdicts};

use super::form::{Form, SUM_TOLERANCE};
use super::shapes::names;
use super::verdicts::verdict;
use crate::block::{Block, Row};
use crate::classes::ClassIndex;
use crate::error::{Error, ErrorKind, Result, listed, quoted};
use crate::lists::List;
use crate::options::Setting;
use crate::table::Table;

pub(super) struct Decoder {
    pub(super) table: Table,
    pub(super) form: Form,
    pub(super) classes: ClassIndex,
    /// Verdicts that are not the classes, and their names.
    pub(super) verdicts: Option<(Verdicts, ClassIndex)>,
}

impl Decoder {
    pub(super) fn posteriors(&self, block: &Block) -> Result<Posteriors> {
        let mut values = match &self.form {
            Form::Columns(_) | Form::Score { .. } => {
                self.table.numbers(block, &self.form.columns())?
            }
            _ => {
                let mut values = vec![f64::NAN; block.n_rows() * self.classes.len()];
                for (row, values) in block.rows().zip(values.chunks_exact_mut(self.classes.len())) {
                    self.fill(row, values)?;
                }
                values
            }
        };
        if self.is_subset() {
            self.renormalize(&mut values);
        }
        self.checked(values).map_err(|error| self.locate(&error, block))
    }

    fn is_logits(&self) -> bool {
        self.table.input.options().logits && !matches!(self.form, Form::Predicted(_))
    }

    fn fill(&self, row: Row<'_>, values: &mut [f64]) -> Result<()> {
        let table = &self.table;
        let refuse = |column: usize, expected: &str| {
            let message = format_args!("{} is not {expected}", quoted(&row.text(column)));
            Err(table.cell_error(ErrorKind::Value, row, column, message))
        };
        match self.form {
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
            Form::Paired { ref columns, floor } => {
                let mut pairs = Vec::new();
                // Where fewer classes were kept, the later pairs are empty.
                for &(class, score) in
                    columns.iter().filter(|&pair| *pair == columns[0] || !row.is_missing(pair.1))
                {
                    let scores =
                        match row.number(score, table.decimal).ok_or_else(|| row.list(score)) {
                            Err(Some(List::Numbers(scores))) => scores,
                            _ => vec![table.number(row, score, &"")?],
                        };
                    let text = row.text(class);
                    let names = if self.classes.find(&text).is_some() {
                        vec![text.into_owned()]
                    } else {
                        names(row, class)
                    };
                    if names.len() != scores.len() {
                        return refuse(class, "one class for each score");
                    }
                    if floor > 0.0 && scores[0] < floor {
                        let advice =
                            table.input.advice(&[(Setting::ClassColumn, &table.names[class])]);
                        return refuse(
                            score,
                            &format!(
                                "the largest of a row's scores, as those above are; if it is still that of its class, pass {advice}"
                            ),
                        );
                    }
                    pairs.extend(names.into_iter().zip(scores));
                }
                self.spread(row, columns[0].0, pairs, values)
            }
            _ => self.fill_verdict(row, self.form.columns()[0], values),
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
        let refuse =
            |message: String| Err(self.table.cell_error(ErrorKind::Value, row, column, message));
        let mut left = 1.0;
        let mut n_unlisted = values.len();
        for (name, score) in pairs {
            match self.classes.find_mangled(&name).map(|class| &mut values[class]) {
                _ if score.is_nan() => {
                    return refuse(format!("the score of {} is NaN", quoted(&name)));
                }
                Some(value) if value.is_nan() => *value = score,
                Some(_) => return refuse(format!("the class {} has two scores", quoted(&name))),
                None => {
                    return refuse(format!(
                        "{} is none of the classes {}",
                        quoted(&name),
                        listed(&self.classes.names)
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
            self.table.input.warn(
                "rows give the scores of only some classes, so the others got even shares of what is left; \
                 all the scores would give a closer estimate",
            );
        }
        for value in values.iter_mut().filter(|value| value.is_nan()) {
            *value = left.max(0.0) / n_unlisted as f64;
        }
        Ok(())
    }

    fn fill_verdict(&self, row: Row<'_>, column: usize, values: &mut [f64]) -> Result<()> {
        let known = self.verdicts.as_ref().map_or(&self.classes, |(_, names)| names);
        let Some(position) = known.find(&row.text(column)) else {
            let message = format_args!(
                "{} is none of the {} {}; if it is a verdict of its own, label some rows that have it",
                quoted(&verdict(&self.table, row, column, known)?),
                if self.verdicts.is_some() { "holdout's verdicts" } else { "classes" },
                listed(&known.names)
            );
            return Err(self.table.cell_error(ErrorKind::Value, row, column, message));
        };
        for (class, value) in values.iter_mut().enumerate() {
            let meaning = self
                .verdicts
                .as_ref()
                .map(|(verdicts, _)| verdicts.meanings().view()[[position, class]]);
            *value = meaning.unwrap_or(f64::from(class == position));
        }
        Ok(())
    }

    /// Whether the user has chosen some of a classifier's classes.
    fn is_subset(&self) -> bool {
        let options = self.table.input.options();
        !options.logits
            && match &self.form {
                Form::Columns(_) => {
                    options.score_columns.iter().any(|name| self.table.find_own(name).is_some())
                }
                Form::Vector { len, positions, .. } => {
                    positions.len() < *len && !options.classes.is_empty()
                }
                _ => false,
            }
    }

    /// The probabilities given that the class is one of those chosen.
    fn renormalize(&self, values: &mut [f64]) {
        let mut least: f64 = 1.0;
        for row in values.chunks_exact_mut(self.classes.len()) {
            let sum: f64 = row.iter().sum();
            if sum > 0.0 && sum < 1.0 && row.iter().all(|&value| value >= 0.0) {
                least = least.min(sum);
                for value in row {
                    *value /= sum;
                }
            }
        }
        if least < 1.0 - SUM_TOLERANCE {
            self.table.input.warn("the chosen scores sum to less than 1, and were scaled up; rows of other classes count as these");
        }
    }

    fn checked(&self, mut values: Vec<f64>) -> ls_core::Result<Posteriors> {
        let is_logits = self.is_logits();
        let n_classes = self.classes.len();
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
        let logits = self.table.input.advice(&[(Setting::Logits, "")]);
        match lookalike {
            Lookalike::LogProbabilities => {
                format!("; the values look like log-probabilities: pass {logits}")
            }
            Lookalike::Logits => format!("; the values look like raw scores: pass {logits}"),
            _ => format!("; {lookalike}"),
        }
    }

    /// Restates an error of `ls-core` in the file's lines and column names.
    fn locate(&self, error: &ls_core::Error, block: &Block) -> Error {
        use ls_core::Error::{NotLogit, NotProbability, RowSum};
        let columns = self.form.columns();
        let in_cell = |row: usize, class: usize, message: String| {
            let column =
                if matches!(self.form, Form::Columns(_)) { columns[class] } else { columns[0] };
            self.table.cell_error(ErrorKind::Value, block.row(row), column, message)
        };
        // Numeric codes that name the classes look like data.
        let may_be_header = |row: Row<'_>| {
            !self.table.has_header
                && columns.iter().all(|&i| self.classes.find(&row.text(i)).is_some())
        };
        match *error {
            NotProbability { row, column, value, looks_like, .. } => {
                let hint = if row == 0 && may_be_header(block.row(0)) {
                    let header = self.table.input.advice(&[(Setting::Header, "")]);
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
            RowSum { row, sum, .. } => block.row(row).error(
                ErrorKind::Value,
                format_args!(
                    "the probabilities sum to {sum:.4}, not 1; is the column of a class missing?"
                ),
            ),
            _ => self.table.input.error(ErrorKind::Value, error),
        }
    }
}
