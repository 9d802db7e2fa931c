use std::cmp::Ordering;
use std::fmt;

use jiff::Timestamp;
use jiff::civil::{DateTime, Time};
use jiff::tz::Offset;

/// What one cell of a column of times says.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    /// A plain number, such as that of a day in a study.
    Number(f64),
    /// A time on the wall, in no stated zone. A week, month, quarter or year is given by its start.
    Civil(DateTime, Unit),
    /// An instant, and the offset from UTC at which it was written.
    Instant(Timestamp, Offset),
}

/// The stretch of the calendar that a time names, if that is longer than a day.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are the calendar's")]
pub enum Unit {
    /// A day, or a time in one.
    Day,
    /// From Monday, as in ISO 8601.
    Week,
    Month,
    Quarter,
    Year,
}

impl Unit {
    /// Its name, such as `month`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Day => "day",
            Self::Week => "week",
            Self::Month => "month",
            Self::Quarter => "quarter",
            Self::Year => "year",
        }
    }
}

impl Moment {
    /// Which of two comes first. A time in no zone counts as one in UTC, and numbers come before dates.
    pub fn order(self, other: Self) -> Ordering {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => a.total_cmp(&b),
            _ => self.in_utc().cmp(&other.in_utc()),
        }
    }

    /// How many of a unit have passed since an earlier time. A plain number has no place in the calendar, and gives `None`.
    pub(crate) fn since(self, start: Self, unit: Unit) -> Option<f64> {
        let (end, start) = (self.in_utc()?, start.in_utc()?);
        let days = end.duration_since(start).as_secs_f64() / 86_400.0;
        let months =
            12.0 * f64::from(end.year() - start.year()) + f64::from(end.month() - start.month());
        Some(match unit {
            Unit::Day => days,
            Unit::Week => days / 7.0,
            Unit::Month => months,
            Unit::Quarter => months / 3.0,
            Unit::Year => months / 12.0,
        })
    }

    pub(crate) fn unit(self) -> Unit {
        if let Self::Civil(_, unit) = self { unit } else { Unit::Day }
    }

    fn in_utc(self) -> Option<DateTime> {
        match self {
            Self::Number(_) => None,
            Self::Civil(civil, _) => Some(civil),
            Self::Instant(instant, _) => Some(Offset::UTC.to_datetime(instant)),
        }
    }
}

/// In the style of ISO 8601.
impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Number(number) => number.fmt(f),
            Self::Instant(instant, offset) => instant.display_with_offset(offset).fmt(f),
            Self::Civil(civil, Unit::Day) if civil.time() != Time::midnight() => civil.fmt(f),
            Self::Civil(civil, unit) => {
                let format = match unit {
                    Unit::Day => "%Y-%m-%d",
                    Unit::Week => "%G-W%V",
                    Unit::Month => "%Y-%m",
                    Unit::Quarter => "%Y-Q%q",
                    Unit::Year => "%Y",
                };
                civil.strftime(format).fmt(f)
            }
        }
    }
}
