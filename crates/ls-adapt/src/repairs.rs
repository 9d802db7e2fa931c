use std::collections::BTreeMap;

use ls_quantify::{Warning, WarningKind};

/// A warning names this many columns, so that it fits a few lines.
const NAMED_COLUMNS: usize = 10;

/// A running count of the values that [`Preprocessor::transform`](crate::Preprocessor::transform) had to make up.
#[derive(Clone, Debug, Default)]
pub struct Repairs {
    missing: BTreeMap<String, usize>,
    unseen: BTreeMap<String, usize>,
    /// For each column, the values that are of a category, or within the range, that training had.
    pub(crate) familiar: Vec<usize>,
    pub(crate) rows: usize,
}

impl Repairs {
    pub(crate) fn add(&mut self, column: &str, missing: usize, unseen: usize) {
        for (tally, count) in [(&mut self.missing, missing), (&mut self.unseen, unseen)] {
            if count > 0 {
                *tally.entry(column.to_owned()).or_default() += count;
            }
        }
    }

    /// Adds the counts of other rows.
    pub fn merge(&mut self, other: &Self) {
        other.missing.iter().for_each(|(column, &count)| self.add(column, count, 0));
        other.unseen.iter().for_each(|(column, &count)| self.add(column, 0, count));
        self.familiar.resize(self.familiar.len().max(other.familiar.len()), 0);
        self.familiar.iter_mut().zip(&other.familiar).for_each(|(count, more)| *count += more);
        self.rows += other.rows;
    }

    pub(crate) fn missing(&self, column: &str) -> usize {
        self.missing.get(column).copied().unwrap_or(0)
    }

    /// The counts as warnings about `rows`, such as "the target".
    pub fn warnings(&self, rows: &str) -> Vec<Warning> {
        let warning = |tally: &BTreeMap<String, usize>, kind, what: &str| {
            let total: usize = tally.values().sum();
            let mut columns: Vec<String> = tally
                .iter()
                .take(NAMED_COLUMNS)
                .map(|(name, count)| format!("{count} in column '{name}'"))
                .collect();
            columns.extend((tally.len() > columns.len()).then(|| "and others".to_owned()));
            (total > 0).then(|| {
                Warning::new(kind, format!("{rows}: {total} {what} ({})", columns.join(", ")))
            })
        };
        let missing = warning(
            &self.missing,
            WarningKind::MissingValues,
            "missing values were imputed from the training rows",
        );
        let unseen = warning(
            &self.unseen,
            WarningKind::UnseenCategories,
            "texts that training did not see were encoded as none of its values",
        );
        missing.into_iter().chain(unseen).collect()
    }
}
