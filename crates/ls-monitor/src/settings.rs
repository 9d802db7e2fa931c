//! What a monitor is told.

use std::num::NonZeroU64;
use std::str::FromStr;

use ls_time::DateOrder;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// The length of a period.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "they are the calendar's")]
pub enum Every {
    Hour,
    Day,
    /// From Monday, as in ISO 8601.
    Week,
    Month,
    Quarter,
    Year,
    /// So many rows, in order of time within each delivery.
    Rows(NonZeroU64),
}

impl FromStr for Every {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.to_lowercase().as_str() {
            "hour" => Ok(Self::Hour),
            "day" => Ok(Self::Day),
            "week" => Ok(Self::Week),
            "month" => Ok(Self::Month),
            "quarter" => Ok(Self::Quarter),
            "year" => Ok(Self::Year),
            _ => text.parse().map(Self::Rows).map_err(|_| {
                unknown("period", text, "hour, day, week, month, quarter, year or a number of rows")
            }),
        }
    }
}

pub(crate) fn unknown(what: &'static str, text: &str, expected: &str) -> Error {
    Error::Setting { what, text: text.to_owned(), expected: expected.to_owned() }
}

/// How rows are put in periods, and what else is watched for. The default needs no tuning.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// By default, dates and timestamps go by day, a week, month or quarter by itself, and each different number is a period.
    pub every: Option<Every>,
    /// The zone whose days these are, such as `Europe/Paris`. By default, a time falls on the day that it is written with.
    pub time_zone: Option<String>,
    /// The [format](ls_time::TimeReader::with_format) of times that no built-in form reads.
    pub time_format: Option<String>,
    /// By default, it is that which some date shows.
    pub date_order: Option<DateOrder>,
    /// Whether the labels of each period inform the estimates of later ones.
    pub use_labels: bool,
    /// Classes, each with a share that it should not rise above.
    pub above: Vec<(String, f64)>,
    /// Classes, each with a share that it should not fall below.
    pub below: Vec<(String, f64)>,
    /// The accuracy that the classifier should not fall below.
    pub min_accuracy: Option<f64>,
    /// The [column](crate::Rows::with_column) that tells rows apart. By default it is one with a name such as
    /// `id` or `request_id`, or else the whole row does.
    pub id: Option<String>,
    /// The name of the column that the rows' counts come from. A state is refused with another, as for the next two.
    pub count: Option<String>,
    /// That of their sampling weights.
    pub weight: Option<String>,
    /// That of their clusters.
    pub cluster: Option<String>,
}

impl Settings {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }
}
