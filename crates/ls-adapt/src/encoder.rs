//! One column of a frame as features.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use ls_core::LabelMatcher;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::frame::Values;

/// The most values of one text column.
pub(crate) const MAX_CATEGORIES: usize = 2_000;

/// A target is judged once training would lead one to expect so many of its rows to have a value.
const FEWEST_VALUES: f64 = 10.0;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Encoder {
    Number {
        fill: f64,
    },
    /// `categories` is sorted, and `fill` is a position in it.
    OneHot {
        categories: Vec<String>,
        fill: usize,
    },
    Sparse {
        width: u32,
    },
}

impl Encoder {
    pub(crate) fn fit(name: &str, values: &Values) -> Result<Self> {
        match values {
            Values::Sparse(x) => Ok(Self::Sparse { width: x.n_features() as u32 }),
            Values::Numbers(values) => {
                let known = values.iter().flatten();
                Ok(Self::Number { fill: known.clone().sum::<f64>() / known.count().max(1) as f64 })
            }
            Values::Text(values) => {
                let mut counts = BTreeMap::new();
                for text in values.iter().flatten() {
                    *counts.entry(text).or_insert(0usize) += 1;
                }
                let found = counts.len();
                let limit = MAX_CATEGORIES;
                if found > limit {
                    return Err(Error::TooManyCategories { name: name.to_owned(), found, limit });
                }
                let commonest = counts.values().enumerate().rev().max_by_key(|&(_, count)| count);
                let fill = commonest.map_or(0, |(position, _)| position);
                Ok(Self::OneHot { categories: counts.into_keys().cloned().collect(), fill })
            }
        }
    }

    pub(crate) fn width(&self) -> usize {
        match self {
            Self::Number { .. } => 1,
            Self::OneHot { categories, .. } => categories.len(),
            Self::Sparse { width } => *width as usize,
        }
    }

    /// Gives `set` each row, feature and value that may not be 0. Returns how many values were missing
    /// and how many unseen, or `None` for a column of another kind.
    pub(crate) fn encode(
        &self,
        values: &Values,
        mut set: impl FnMut(usize, usize, f64),
    ) -> Option<(usize, usize)> {
        let (mut missing, mut unseen) = (0, 0);
        match (self, values) {
            (Self::Number { fill }, Values::Numbers(column)) => {
                for (row, value) in column.iter().enumerate() {
                    missing += usize::from(value.is_none());
                    set(row, 0, value.unwrap_or(*fill));
                }
            }
            (Self::OneHot { categories, fill }, Values::Text(column)) => {
                let spellings = OnceLock::new();
                let find = |text: &String| {
                    categories.binary_search(text).or_else(|_| {
                        spellings
                            .get_or_init(|| LabelMatcher::ignoring_case(categories))
                            .find(text)
                            .ok_or(())
                    })
                };
                for (row, text) in column.iter().enumerate() {
                    missing += usize::from(text.is_none());
                    match text.as_ref().map_or(Ok(*fill), find) {
                        Ok(position) if position < categories.len() => set(row, position, 1.0),
                        found => unseen += usize::from(found.is_err()),
                    }
                }
            }
            (Self::Sparse { .. }, Values::Sparse(x)) if x.n_features() == self.width() => {
                for row in 0..x.n_rows() {
                    for (feature, value) in x.nonzeros(row) {
                        set(row, feature, value);
                    }
                }
            }
            _ => return None,
        }
        Some((missing, unseen))
    }
}

/// What the training rows had in one column.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Seen {
    /// The share of them that had a value.
    filled: f64,
    /// The least and the greatest number, if those differ.
    range: Option<(f64, f64)>,
}

impl Seen {
    pub(crate) fn of(values: &Values) -> Self {
        let share = |known: usize, all: usize| known as f64 / all.max(1) as f64;
        match values {
            Values::Numbers(values) => {
                let known = || values.iter().flatten().copied();
                let range = known().reduce(f64::min).zip(known().reduce(f64::max));
                Self {
                    filled: share(known().count(), values.len()),
                    range: range.filter(|(least, most)| least < most),
                }
            }
            Values::Text(values) => {
                Self { filled: share(values.iter().flatten().count(), values.len()), range: None }
            }
            Values::Sparse(_) => Self { filled: 1.0, range: None },
        }
    }

    /// How many of these values are outside the range.
    pub(crate) fn outside(&self, values: &Values) -> usize {
        let (Some((least, most)), Values::Numbers(values)) = (self.range, values) else { return 0 };
        values.iter().flatten().filter(|&value| !(least..=most).contains(value)).count()
    }

    /// Why a column cannot mean what it did in training, from its numbers of rows, of values, and of those that
    /// are familiar. A new class mix can thin the values out, but it cannot bring new ones.
    pub(crate) fn problem(
        seen: Option<&Self>,
        encoder: &Encoder,
        [rows, filled, familiar]: [usize; 3],
    ) -> Option<&'static str> {
        // A model that was saved without this is taken to need only some values.
        let expected = seen.map_or(1.0, |seen| seen.filled) * rows as f64;
        let least = if seen.is_some() { expected / 2.0 } else { 1.0 };
        match encoder {
            _ if expected < FEWEST_VALUES => None,
            _ if (filled as f64) < least => Some("is mostly empty, where training had values"),
            Encoder::OneHot { .. } if 2 * familiar < filled => {
                Some("has mostly values that training did not see")
            }
            Encoder::Number { .. } if familiar == 0 => Some(
                "has only numbers outside the range of the training rows, as a counter or another unit would",
            ),
            _ => None,
        }
    }
}
