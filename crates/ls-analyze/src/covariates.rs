//! Columns of numbers, times or categories, as the covariates of a regression.

use std::collections::BTreeSet;

use ls_core::LabelMatcher;
use ls_survey::regression::Covariate;
use ls_time::{Moment, TimeReader, Unit};

use crate::error::{Error, Result};

/// The columns that a [`Regressor`](crate::Regressor) takes. Each has a value or `None` for every row.
#[derive(Clone, Debug, Default)]
pub struct Covariates {
    reader: TimeReader,
    categorical: Vec<String>,
    references: Vec<String>,
    used_references: BTreeSet<usize>,
    columns: Vec<Covariate>,
    pub(crate) times: Vec<Times>,
}

/// A covariate that counts the time since its earliest value.
#[derive(Clone, Debug)]
pub(crate) struct Times {
    pub(crate) covariate: String,
    pub(crate) unit: Unit,
    pub(crate) start: String,
}

impl Covariates {
    /// No columns yet. Times will be read by `reader`, except in the columns that `categorical` names. A column that has one
    /// of the `references` takes that category for its reference, and any other takes its first in sorted order.
    pub fn new(reader: TimeReader, categorical: Vec<String>, references: Vec<String>) -> Self {
        Self { reader, categorical, references, ..Self::default() }
    }

    /// Whether a text is a date, or may be a year and its month. A column of numbers that all are, such as 20260131 or 202601, should be added as words.
    pub fn is_time(&self, text: &str) -> bool {
        match self.reader_for(text).read(text) {
            Ok(Moment::Civil(..)) => true,
            // Any large number could be seconds since 1970.
            Ok(Moment::Instant(..)) => self.reader.has_format(),
            Err(ls_time::Error::Ambiguous { formats, .. }) => formats.contains(&"%Y.%m"),
            _ => false,
        }
    }

    /// Adds a column of numbers.
    pub fn add_numbers(&mut self, name: &str, values: Vec<Option<f64>>) {
        self.columns.push(Covariate::numbers(name, values));
    }

    /// Adds a column of words. If they are all dates, it counts the time since the earliest: in the weeks, months, quarters or
    /// years that they name, or else in days. Otherwise they are categories.
    ///
    /// # Errors
    ///
    /// [`Error::Time`] for a text that could be two dates, or that alone is not in the stated format.
    pub fn add_words(&mut self, name: &str, values: &[Option<String>]) -> Result<()> {
        let words =
            Vec::from_iter(BTreeSet::from_iter(values.iter().flatten().map(String::as_str)));
        let positions = values.iter().map(|value| words.binary_search(&value.as_deref()?).ok());
        let reader = self.reader_for(words.first().unwrap_or(&""));
        let may_be_times =
            !self.categorical.iter().any(|stated| stated.to_lowercase() == name.to_lowercase())
                && (!self.reader.has_format() || words.iter().any(|word| self.is_time(word)));
        if may_be_times && let Some((unit, elapsed)) = reader.elapsed(&words)? {
            let start = words[elapsed.iter().position(|&time| time == 0.0).unwrap_or(0)].to_owned();
            self.times.push(Times { covariate: name.to_owned(), unit, start });
            self.add_numbers(name, positions.map(|position| Some(elapsed[position?])).collect());
            return Ok(());
        }
        let mut order =
            reader.order(&words).ok().flatten().unwrap_or_else(|| Vec::from_iter(0..words.len()));
        let matcher = LabelMatcher::new(&words);
        for (index, reference) in self.references.iter().enumerate() {
            if let Some(word) = matcher.find(reference) {
                order.sort_by_key(|&other| other != word);
                self.used_references.insert(index);
            }
        }
        let mut ranks = vec![0; words.len()];
        for (rank, &word) in order.iter().enumerate() {
            ranks[word] = rank;
        }
        let categories = order.iter().map(|&word| words[word].to_owned()).collect();
        self.columns.push(Covariate::categories(
            name,
            categories,
            positions.map(|word| Some(ranks[word?])).collect(),
        ));
        Ok(())
    }

    /// The columns, unless a setting was for none of them.
    pub(crate) fn checked(&self) -> Result<&[Covariate]> {
        if let Some(unused) =
            (0..self.references.len()).find(|index| !self.used_references.contains(index))
        {
            return Err(Error::NoCategory { category: self.references[unused].clone() });
        }
        let reads_numbers = matches!(self.reader.read("1"), Ok(Moment::Number(_)));
        if self.reader.has_format()
            && !reads_numbers
            && self.times.is_empty()
            && self.categorical.is_empty()
        {
            return Err(Error::NoTimes);
        }
        Ok(&self.columns)
    }

    /// As a plain number, a year with its month would leap by 89 at each new year.
    fn reader_for(&self, text: &str) -> TimeReader {
        let may_be_month =
            text.parse().is_ok_and(|number: u32| (190_001..220_000).contains(&number));
        match may_be_month && !self.reader.has_format() {
            true => TimeReader::new().with_format(Some("%Y%m")),
            false => self.reader.clone(),
        }
    }
}
