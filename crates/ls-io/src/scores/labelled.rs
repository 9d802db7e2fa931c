use ls_core::{Classes, Posteriors};

use super::binding::{Binder, Form};
use super::reader::{ScoreForm, ScoreReader};
use crate::error::{ErrorKind, Result, quoted};
use crate::input::Input;
use crate::labels::{Labels, label_column, missing_label_column};
use crate::options::Setting;
use crate::side::Roles;
use crate::table::Table;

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
    ///
    /// # Errors
    ///
    /// A file that cannot be read, labels that are missing or unknown, or columns that do not
    /// clearly give a score for each class.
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
        let options = input.options();
        for (name, setting) in
            [(&options.count, Setting::Count), (&options.weight, Setting::Weight)]
        {
            let is_class =
                |name: &&String| table.names.contains(name) && labels.seen.find(name).is_some();
            if let Some(name) = name.as_ref().filter(is_class) {
                let message = format_args!(
                    "it holds the scores of a class, so it cannot be {}",
                    input.setting(setting)
                );
                return Err(input.error(ErrorKind::Columns, message).in_column(name));
            }
        }
        table.warn_of_weight_columns();
        let binder = Binder::new(&table, &[label.or_else(|| label_column(&table))]);
        let (form, classes) = binder.for_labels(&labels.seen).map_err(|error| match label {
            Some(_)
                if !table.has_header
                    && labels.seen.is_numeric()
                    && labels.seen.len() > table.width() =>
            {
                input.error(
                    ErrorKind::Columns,
                    format_args!(
                        "the last column does not hold labels; give them with {}",
                        input.setting(Setting::LabelFile)
                    ),
                )
            }
            _ => error,
        })?;
        let is_hard = matches!(form, Form::Predicted(_));
        let positive = form.positive();

        let mut reader = ScoreReader::new(table, form, classes.clone(), Roles::NONE)?;
        classes.warn_of_equal_numbers(input);
        let (posteriors, _) = reader.read_rows(usize::MAX)?.expect("a table has rows");
        let labels = labels.encode(&classes, posteriors.n_rows(), input)?;
        let scores =
            Self { classes: reader.classes().clone(), posteriors, labels, is_hard, positive };
        if let Some(class) =
            scores.contradicted_positive().filter(|_| input.options().positive.is_none())
        {
            let message = format!(
                "the score was taken for that of {}, but is lower on its rows; name its class with {}",
                quoted(class),
                input.setting(Setting::Positive)
            );
            return Err(input.error(ErrorKind::Ambiguous, message));
        }
        Ok(scores)
    }

    /// The form of its scores.
    pub fn form(&self) -> ScoreForm {
        ScoreForm { classes: self.classes.clone(), is_hard: self.is_hard, positive: self.positive }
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

impl ScoreReader {
    /// Reads scores for the classes of a holdout. `group` names a column that is kept for
    /// [`Side::groups`](crate::Side::groups).
    ///
    /// # Errors
    ///
    /// Those of [`in_form`](Self::in_form).
    pub fn like(input: &Input, holdout: &LabelledScores, group: Option<&str>) -> Result<Self> {
        Self::in_form(input, &holdout.form(), group)
    }
}
