//! Columns that are named for their classes.

use super::binder::Binder;
use super::names::Wrapping;
use crate::block::Row;
use crate::classes::ClassIndex;
use crate::error::{ErrorKind, Result};
use crate::options::Setting;

/// A class's column exceeds what the others leave by rounding alone, and so by less than this share
/// of its own total. An unrelated column exceeds it by nearly all.
const LARGEST_EXCESS: f64 = 0.25;
const ROUNDING: f64 = 1e-9;

/// Columns that are named for classes in one wrapping.
pub(super) struct Named {
    pub(super) wrapping: Wrapping,
    /// Each column with its class, in the file's order.
    pub(super) matched: Vec<(usize, usize)>,
}

impl Binder<'_> {
    pub(super) fn class_name(&self, wrapping: &Wrapping, column: usize) -> String {
        wrapping.strip(&self.table.names[column]).unwrap_or_default().to_owned()
    }

    /// The wrapping that names the most classes.
    pub(super) fn named(&self, classes: &ClassIndex) -> Result<Option<Named>> {
        if !self.table.has_header || self.is_ranking(classes) {
            return Ok(None);
        }
        let name = |column: usize| self.table.names[column].as_str();
        let match_columns = |wrapping: Wrapping| {
            let columns = self.candidates.iter().map(|&column| (column, name(column)));
            Named { matched: wrapping.matches(columns, classes), wrapping }
        };
        let wrappings =
            Wrapping::candidates(self.numeric.iter().map(|&column| name(column)), classes);
        let mut all: Vec<Named> = wrappings.into_iter().map(match_columns).collect();
        // Beside a score, `sex_0` and `sex_1` are a feature in one-hot columns.
        if self.shares().into_iter().any(|column| self.is_score(column)) {
            let has_fractions =
                |named: &Named| named.matched.iter().any(|m| self.table.has_fractions(m.0));
            all.retain(|named| named.wrapping.is_telling() || has_fractions(named));
        }
        let most = all.iter().map(|named| named.matched.len()).max().unwrap_or(0);
        all.retain(|named| {
            named.matched.len() == most
                && most > 0
                && (most > 1 || named.wrapping.names_alone(classes))
        });
        if all.len() > 1 {
            let holds_shares = |named: &Named| {
                named.matched.iter().all(|&(column, _)| self.table.is_share(column))
            };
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
            let others = all.iter().filter(|_| rival.is_some()).flat_map(|other| &other.matched);
            let others: Vec<usize> = others.map(|m| m.0).collect();
            let others = if others.is_empty() { vec![column] } else { others };
            let message = format!(
                "more than one column could be this class's; leave out those that are not, as with {}",
                self.table.input.advice(&[(Setting::Ignore, &self.joined(&others))])
            );
            return Err(self.table.column_error(ErrorKind::Ambiguous, column, message));
        }
        Ok(Some(named))
    }

    /// Columns in the same wrapping that hold scores, but of no known class.
    pub(super) fn strays(&self, named: &Named) -> Vec<usize> {
        let matched = |column: usize| named.matched.iter().any(|&(known, _)| known == column);
        let is_wrapped =
            |&i: &usize| !matched(i) && named.wrapping.strip(&self.table.names[i]).is_some();
        let wrapped = self.numeric.iter().copied().filter(is_wrapped);
        if self.table.input.options().logits {
            return wrapped.filter(|&column| self.table.has_fractions(column)).collect();
        }
        // A class takes no more probability than the known classes leave.
        let value = |row: Row<'_>, column| row.number(column, self.table.decimal).unwrap_or(0.0);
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
            self.table.is_share(column)
                && sum(&|score, rest| (score - rest).max(0.0))
                    <= LARGEST_EXCESS * sum(&|score, _| score) + ROUNDING
        };
        wrapped.filter(fits).collect()
    }
}
