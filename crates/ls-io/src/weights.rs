//! Columns that look like counts or sampling weights. An estimate that passed over one would be wrong.

use crate::block::{Block, Row};
use crate::error::{ErrorKind, Result, quoted};
use crate::header::{is_in, name_words};
use crate::options::Setting;
use crate::samples::Samples;
use crate::table::Table;

/// A name that is made of these words alone counts rows, if it has one of the first list.
const COUNTS: &str = "n num cnt count counts freq frequency nrows nobs";
const COUNTED: &str = "row rows obs case cases record records of total";

/// What pandas, polars and DuckDB call the last column of a table of groups' sizes.
const GROUP_SIZES: &str = "size len count_star()";

/// A name with these words is of a weight on the scales, or of a model's.
const NOT_SAMPLING: &str = "body birth kg kgs g lb lbs oz gram grams net gross package parcel product item \
                            shipping vehicle curb molecular font loss gain edge class";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Count,
    Weight,
    /// Such as `like_count`, which is more often a fact about the row.
    DoubtfulCount,
}

fn kind(name: &str) -> Option<Kind> {
    let words = name_words(name);
    let last = words.last()?.as_str();
    let is_weight = |word: &String| {
        // Surveys run their names together, as in PERWT, WTMEC2YR and pspwght.
        let is_run_together = word.len() > 3 && (word.starts_with("wt") || word.ends_with("wt"));
        (["weight", "weights", "wgt", "wght"].iter().any(|stem| word.ends_with(stem))
            || is_run_together)
            && !is_in("overweight underweight birthweight bodyweight birthwt bodywt", word)
    };
    if words.iter().any(is_weight) || ["w", "wt", "pw", "ipw"].contains(&last) {
        (!words.iter().any(|word| is_in(NOT_SAMPLING, word))).then_some(Kind::Weight)
    } else if words.iter().all(|word| is_in(COUNTS, word) || is_in(COUNTED, word)) {
        words.iter().any(|word| is_in(COUNTS, word)).then_some(Kind::Count)
    } else {
        is_in(COUNTS, last).then_some(Kind::DoubtfulCount)
    }
}

/// Whether a column of features is plainly called sampling weights, and so is no measurement.
pub(crate) fn is_called_sampling_weight(name: &str) -> bool {
    let says_sampling =
        |word: &String| ["sample", "sampling", "survey", "pweight"].contains(&word.as_str());
    kind(name) == Some(Kind::Weight) && name_words(name).iter().any(says_sampling)
}

/// The columns of a table that are named as counts or weights, and are not used.
#[derive(Debug, Default)]
pub(crate) struct Unused {
    /// Each with the value that does no harm: a count of 1, or a weight that all rows have.
    columns: Vec<(usize, Kind, f64)>,
    /// The settings that would use one as counts and as weights.
    settings: Vec<Setting>,
}

impl Unused {
    /// Looks among the `free` columns. A table whose counts or whose weights are `used` may have others of that kind.
    pub(crate) fn find(
        table: &Table,
        free: &[usize],
        used: [bool; 2],
        settings: [Setting; 2],
    ) -> Self {
        // A column that came as an argument, such as `by=`, or from a folder, follows the table's own.
        let is_own = |name: &String| !name.ends_with('=') && name != Samples::COLUMN;
        let last =
            table.names[..table.width() - table.traits.n_partitions].iter().rposition(is_own);
        let suspect = |&column: &usize| {
            let name = &table.names[column];
            let is_sizes =
                Some(column) == last && is_in(GROUP_SIZES, name) && !table.has_fractions(column);
            let kind = if is_sizes { Kind::Count } else { kind(name)? };
            let first = table.sample_numbers(column).next()?;
            let is_open = if kind == Kind::Weight { !used[1] } else { !used[0] };
            (is_open
                && table.is_numeric(column)
                && table.sample_numbers(column).all(|value| value >= 0.0))
            .then_some((column, kind, if kind == Kind::Weight { first } else { 1.0 }))
        };
        let is_offered = |setting: &Setting| !table.input.setting(*setting).is_empty();
        Self {
            columns: free.iter().filter_map(suspect).collect(),
            settings: settings.into_iter().filter(is_offered).collect(),
        }
    }

    /// Refuses a block in which one of them would change the estimate.
    pub(crate) fn check(&self, table: &Table, block: &Block) -> Result<()> {
        for &(column, kind, harmless) in &self.columns {
            let values = block.cells.numbers(block.range.clone(), &[column], table.mark);
            let is_harmless = |(row, value): (Row<'_>, f64)| {
                let value =
                    if value.is_nan() { row.number(column, table.mark) } else { Some(value) };
                value.is_none_or(|value| value.is_nan() || value == harmless)
            };
            if block.rows().zip(values).all(is_harmless) {
                continue;
            }
            let name = &table.names[column];
            let advice = |setting| table.input.advice(&[(setting, name)]);
            let uses = match self.settings[..] {
                [_, weight] if kind == Kind::Weight => format!("{} to use it, or ", advice(weight)),
                [weight] => format!("{} to weigh each row by it, or ", advice(weight)),
                [count, weight] => format!(
                    "{} if a row stands for so many, {} for sampling weights, or ",
                    advice(count),
                    advice(weight)
                ),
                _ => String::new(),
            };
            let advice = format!("pass {uses}{} to count each row once", advice(Setting::Ignore));
            let what = if kind == Kind::Weight { "sampling weights" } else { "counts" };
            if kind != Kind::DoubtfulCount {
                let message = format_args!("this looks like {what}; {advice}");
                return Err(table.column_error(ErrorKind::Ambiguous, column, message));
            }
            table.input.warn(format_args!(
                "column {} was taken for a fact about each row, and not for a number of rows; {advice}",
                quoted(name)
            ));
        }
        Ok(())
    }
}
