//! Which columns of a file hold the scores of which classes.

use ls_core::conventional_positive;

use super::names::{PREDICTED_NAMES, Wrapping};
use crate::classes::ClassIndex;
use crate::error::{Error, ErrorKind, Result, listed, quoted};
use crate::options::Setting;
use crate::row::Row;
use crate::table::Table;

/// As `ls-core` allows a probability to be off.
const SHARE: std::ops::RangeInclusive<f64> = -0.001..=1.001;

/// Fewer rows than this show no class mix, so they are there to be corrected and not counted.
const FEW_ROWS: usize = 20;

/// As `ls-core` allows a row's sum to be off.
const SUM_TOLERANCE: f64 = 0.02;

/// A class's column exceeds what the others leave by rounding alone, and so by less than this share
/// of its own total. An unrelated column exceeds it by nearly all.
const LARGEST_EXCESS: f64 = 0.25;
const ROUNDING: f64 = 1e-9;

#[derive(Debug)]
pub(super) enum Form {
    /// The column of each class.
    Columns(Vec<usize>),
    /// One column, for one class of two.
    Score { column: usize, positive: usize },
    /// One column of predicted labels, or of other verdicts.
    Predicted(usize),
}

impl Form {
    pub(super) fn columns(&self) -> &[usize] {
        match self {
            Self::Columns(columns) => columns,
            Self::Score { column, .. } | Self::Predicted(column) => std::slice::from_ref(column),
        }
    }

    pub(super) fn positive(&self) -> Option<usize> {
        if let Self::Score { positive, .. } = self { Some(*positive) } else { None }
    }
}

/// Columns that are named for classes in one wrapping.
struct Named {
    wrapping: Wrapping,
    /// Each column with its class, in the file's order.
    matched: Vec<(usize, usize)>,
}

pub(super) struct Binder<'a> {
    pub(super) table: &'a Table,
    pub(super) free: Vec<usize>,
    numeric: Vec<usize>,
}

impl<'a> Binder<'a> {
    pub(super) fn new(table: &'a Table, taken: &[Option<usize>]) -> Self {
        let free = table.columns_besides(taken);
        Self {
            table,
            numeric: free.iter().copied().filter(|&column| table.is_numeric(column)).collect(),
            free,
        }
    }

    /// For a holdout. The columns say which classes there are, and the labels how they are named.
    pub(super) fn for_labels(&self, labels: &ClassIndex) -> Result<(Form, ClassIndex)> {
        let input = &self.table.input;
        if !input.options().classes.is_empty() {
            let classes = ClassIndex::new(input, &input.options().classes);
            return Ok((self.for_classes(&classes, None)?, classes));
        }
        if let Some(named) = self
            .named(labels)?
            .filter(|named| named.matched.len() > 1 || !self.strays(named).is_empty())
        {
            let mut columns: Vec<usize> = named.matched.iter().map(|&(column, _)| column).collect();
            columns.extend(self.strays(&named));
            columns.sort_unstable();
            let names: Vec<String> =
                columns.iter().map(|&column| self.class_name(&named.wrapping, column)).collect();
            return Ok((Form::Columns(columns), ClassIndex::new(input, &names)));
        }
        let classes = match self.table.has_header || self.free.len() < 2 {
            true => ClassIndex::new(input, &labels.sorted_names()),
            false => self.unnamed_classes(labels)?,
        };
        classes.to_classes(input)?;
        Ok((self.for_classes(&classes, None)?, classes))
    }

    /// For known classes. `positive` is the class that a single score column stood for elsewhere.
    pub(super) fn for_classes(
        &self,
        classes: &ClassIndex,
        positive: Option<usize>,
    ) -> Result<Form> {
        let named = self.named(classes)?;
        if let Some(named) = named.as_ref().filter(|named| named.matched.len() == classes.len()) {
            let is_used =
                |&column: &usize| self.table.sample_numbers(column).any(|score| score != 0.0);
            if let Some(stray) = self.strays(named).into_iter().find(is_used) {
                let message = format!(
                    "this looks like the column of a class that the holdout lacks; if it is not, pass it to {}",
                    self.setting(Setting::Ignore)
                );
                return Err(self
                    .table
                    .input
                    .error(ErrorKind::Columns, message)
                    .in_column(&self.table.names[stray]));
            }
            let mut matched = named.matched.clone();
            matched.sort_unstable_by_key(|&(_, class)| class);
            return Ok(Form::Columns(matched.into_iter().map(|(column, _)| column).collect()));
        }
        let is_positional = !self.table.has_header
            || (named.is_none() && !self.table.input.options().classes.is_empty());
        match self.score_columns(classes.len()) {
            Some(columns) if columns.len() == classes.len() && is_positional => {
                return Ok(Form::Columns(columns));
            }

            Some(columns)
                if columns.len() == 1
                    && (self.has_fractions(columns[0])
                        || (positive.is_some() && self.may_be_sure_scores(columns[0]))) =>
            {
                let by_name = named.and_then(|named| {
                    named.matched.iter().find(|m| m.0 == columns[0]).map(|m| m.1)
                });
                return match by_name {
                    Some(positive) => Ok(Form::Score { column: columns[0], positive }),
                    None => self.score_form(columns[0], classes, positive),
                };
            }
            _ => {}
        }
        self.predicted_column(classes).map(Form::Predicted).ok_or_else(|| self.unbound(classes))
    }

    /// For a file with no labels to go by.
    pub(super) fn for_count(&self, n_classes: usize) -> Result<(Form, ClassIndex)> {
        let input = &self.table.input;
        let numbered = || (0..n_classes).map(|class| class.to_string()).collect::<Vec<_>>();
        let columns = self.score_columns(n_classes).ok_or_else(|| {
            let message = format_args!(
                "the priors have {n_classes} classes, but it is not clear which {n_classes} of the columns {} \
                 hold their probabilities; name them with {}, or pass the others to {}", listed(&self.table.names), self.setting(Setting::Classes), self.setting(Setting::Ignore)
            );
            input.error(ErrorKind::Columns, message)
        })?;
        if let [column] = columns[..] {
            return Ok((Form::Score { column, positive: 1 }, ClassIndex::new(input, &numbered())));
        }
        let wraps_all = |wrapping: &Wrapping| {
            columns.iter().all(|&i| wrapping.strip(&self.table.names[i]).is_some())
        };
        let wrapping = Wrapping::usual().find(wraps_all).unwrap_or_default();
        let names = columns.iter().map(|&column| self.class_name(&wrapping, column)).collect();
        Ok((
            Form::Columns(columns),
            ClassIndex::new(input, &if self.table.has_header { names } else { numbered() }),
        ))
    }

    fn setting(&self, setting: Setting) -> &'static str {
        self.table.input.setting(setting)
    }

    fn class_name(&self, wrapping: &Wrapping, column: usize) -> String {
        wrapping.strip(&self.table.names[column]).unwrap_or_default().to_owned()
    }

    /// The wrapping that names the most classes.
    fn named(&self, classes: &ClassIndex) -> Result<Option<Named>> {
        if !self.table.has_header {
            return Ok(None);
        }
        let name = |column: usize| self.table.names[column].as_str();
        let match_columns = |wrapping: Wrapping| {
            let class_of =
                |&column: &usize| Some((column, classes.find(wrapping.strip(name(column))?)?));
            Named { matched: self.free.iter().filter_map(class_of).collect(), wrapping }
        };
        let wrappings =
            Wrapping::candidates(self.numeric.iter().map(|&column| name(column)), classes);
        let mut all: Vec<Named> = wrappings.into_iter().map(match_columns).collect();
        let most = all.iter().map(|named| named.matched.len()).max().unwrap_or(0);
        // A short class name turns up inside other words, so one match needs a usual wrapping.
        let is_usual = |wrapping: &Wrapping| {
            wrapping.is_bare() || Wrapping::usual().any(|usual| usual == *wrapping)
        };
        let is_numbered = classes.is_numeric();
        all.retain(|named| {
            named.matched.len() == most
                && most > 0
                && (most > 1 || is_numbered || is_usual(&named.wrapping))
        });
        if all.len() > 1 {
            let holds_shares =
                |named: &Named| named.matched.iter().all(|&(column, _)| self.is_share(column));
            let fits = |named: &Named| holds_shares(named) != self.table.input.options().logits;
            if all.iter().any(fits) {
                all.retain(fits);
            }
        }
        let Some(named) = all.pop() else { return Ok(None) };
        let twice = |&&(column, class): &&(usize, usize)| {
            named.matched.iter().any(|&(c, k)| k == class && c < column)
        };
        let rival = all
            .iter()
            .map(|other| &other.matched[0])
            .find(|first| most > 1 && **first != named.matched[0]);
        if let Some(&(column, _)) = rival.or_else(|| named.matched.iter().find(twice)) {
            let message = format!(
                "more than one column could be this class's; pass the others to {}",
                self.setting(Setting::Ignore)
            );
            return Err(self
                .table
                .input
                .error(ErrorKind::Ambiguous, message)
                .in_column(name(column)));
        }
        Ok(Some(named))
    }

    /// Columns in the same wrapping that hold scores, but of no known class.
    fn strays(&self, named: &Named) -> Vec<usize> {
        let matched = |column: usize| named.matched.iter().any(|&(known, _)| known == column);
        let is_wrapped =
            |&i: &usize| !matched(i) && named.wrapping.strip(&self.table.names[i]).is_some();
        let wrapped = self.numeric.iter().copied().filter(is_wrapped);
        if self.table.input.options().logits {
            return wrapped.filter(|&column| self.has_fractions(column)).collect();
        }
        // A class takes no more probability than the known classes leave.
        let value = |row: &Row, column| row.number(column, self.table.decimal).unwrap_or(0.0);
        let rests: Vec<f64> = self
            .table
            .sample()
            .map(|row| 1.0 - named.matched.iter().map(|m| value(row, m.0)).sum::<f64>())
            .collect();
        let fits = |&column: &usize| {
            let sum = |f: &dyn Fn(f64, f64) -> f64| {
                self.table
                    .sample()
                    .zip(&rests)
                    .map(|(row, &rest)| f(value(row, column), rest))
                    .sum::<f64>()
            };
            self.is_share(column)
                && sum(&|score, rest| (score - rest).max(0.0))
                    <= LARGEST_EXCESS * sum(&|score, _| score) + ROUNDING
        };
        wrapped.filter(fits).collect()
    }

    /// The classes of columns with no names: their positions from 0, or the labels in order.
    fn unnamed_classes(&self, labels: &ClassIndex) -> Result<ClassIndex> {
        let input = &self.table.input;
        let n_classes = self.free.len();
        let positions = ClassIndex::new(
            input,
            &(0..n_classes).map(|class| class.to_string()).collect::<Vec<_>>(),
        );
        if labels.names.iter().all(|label| positions.find(label).is_some()) {
            return Ok(positions);
        }
        if labels.len() != n_classes {
            let message = format_args!(
                "there are {n_classes} columns of scores with no names, and {} different labels; name the columns with {}",
                labels.len(),
                self.setting(Setting::Classes)
            );
            return Err(input.error(ErrorKind::Ambiguous, message));
        }
        let names = labels.sorted_names();
        if !labels.is_numeric() {
            input.warn(format_args!(
                "the columns were taken for {}; if their order is another, pass {}",
                listed(&names),
                self.setting(Setting::Classes)
            ));
        }
        Ok(ClassIndex::new(input, &names))
    }

    /// The `n_classes` columns that hold scores, or the one that does for two classes.
    fn score_columns(&self, n_classes: usize) -> Option<Vec<usize>> {
        let keep = |test: &dyn Fn(usize) -> bool| {
            self.numeric.iter().copied().filter(|&i| test(i)).collect::<Vec<_>>()
        };
        let wrapped = Wrapping::usual()
            .map(|wrapping| keep(&|i| wrapping.strip(&self.table.names[i]).is_some()));
        let mut guesses: Vec<Vec<usize>> = wrapped.collect();
        if !self.table.input.options().logits {
            guesses.extend([
                keep(&|i| self.is_share(i) && self.has_fractions(i)),
                keep(&|i| self.is_share(i)),
            ]);
        }
        guesses.push(keep(&|i| self.has_fractions(i)));
        // A column of whole numbers beside a single score is a flag, unless the two sum to 1.
        let sums_to_one = |columns: &[usize]| {
            let sum = |row: &Row| {
                columns.iter().filter_map(|&i| row.number(i, self.table.decimal)).sum::<f64>()
            };
            self.table.sample().all(|row| (sum(row) - 1.0).abs() < SUM_TOLERANCE)
        };
        let is_whole = |columns: &&Vec<usize>| {
            columns.len() == n_classes
                && (n_classes > 2
                    || columns.iter().all(|&i| self.has_fractions(i))
                    || sums_to_one(columns))
        };
        let single = || guesses.iter().find(|columns| columns.len() == 1 && n_classes == 2);
        let all = || {
            Some(&self.numeric)
                .filter(|all| all.len() == n_classes || (all.len() == 1 && n_classes == 2))
        };
        guesses.iter().find(is_whole).or_else(single).or_else(all).cloned()
    }

    fn score_form(
        &self,
        column: usize,
        classes: &ClassIndex,
        known: Option<usize>,
    ) -> Result<Form> {
        let stated = self.table.input.options().positive.as_ref();
        let positive = stated.map_or_else(
            || known.or_else(|| conventional_positive(&classes.names)),
            |name| classes.find(name),
        );
        positive.map(|positive| Form::Score { column, positive }).ok_or_else(|| {
            let message = format!(
                "say with {} which of {} this is the probability of",
                self.setting(Setting::Positive),
                listed(&classes.names)
            );
            self.table
                .input
                .error(ErrorKind::Ambiguous, message)
                .in_column(&self.table.names[column])
        })
    }

    /// Whether a column with no fraction may be scores that happen to be 0 or 1, as in a request of
    /// one row. Many such rows are predicted labels.
    fn may_be_sure_scores(&self, column: usize) -> bool {
        let is_named = PREDICTED_NAMES.iter().any(|name| self.table.named(name) == Some(column));
        !is_named && self.table.sample().count() < FEW_ROWS
    }

    fn predicted_column(&self, classes: &ClassIndex) -> Option<usize> {
        let by_name = PREDICTED_NAMES
            .iter()
            .find_map(|name| self.table.named(name).filter(|i| self.free.contains(i)));
        let holds_labels =
            |&&i: &&usize| self.table.sample().all(|row| classes.find(&row.text(i)).is_some());
        let by_values: Vec<&usize> = self.free.iter().filter(holds_labels).collect();
        by_name
            .or_else(|| (by_values.len() == 1).then(|| *by_values[0]))
            .filter(|_| !self.has_scores())
    }

    /// Beside scores that could not be bound, predicted labels would hide the mistake.
    pub(super) fn has_scores(&self) -> bool {
        self.numeric.iter().any(|&column| self.is_share(column) && self.has_fractions(column))
    }

    fn unbound(&self, classes: &ClassIndex) -> Error {
        let has_column =
            |class: &&String| self.table.names.iter().any(|name| name.contains(class.as_str()));
        let message = match classes
            .names
            .iter()
            .find(|class| !has_column(class))
            .filter(|_| self.table.has_header)
        {
            Some(class) => format!(
                "there is no probability column for class {}; the columns are {}. Name them for the \
                 classes, pass those that are not scores to {}, or give the classes in column order with {}",
                quoted(class),
                listed(&self.table.names),
                self.setting(Setting::Ignore),
                self.setting(Setting::Classes)
            ),
            None => format!(
                "the columns {} do not give one score for each of the {} classes; pass other columns to {}",
                listed(&self.table.names),
                classes.len(),
                self.setting(Setting::Ignore)
            ),
        };
        self.table.input.error(ErrorKind::Columns, message)
    }

    fn is_share(&self, column: usize) -> bool {
        self.table.sample_numbers(column).all(|value| SHARE.contains(&value))
    }

    fn has_fractions(&self, column: usize) -> bool {
        self.table.sample_numbers(column).any(|value| value.fract() != 0.0)
    }
}
