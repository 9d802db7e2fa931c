//! One cell of a column of times.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::temporal::Pieces;

use crate::settings::DateOrder;

/// From here a number is seconds since 1970: that is 1973. Each unit that is a thousand times finer
/// starts a thousand times higher.
const FIRST_EPOCH: f64 = 1e8;

const TIMES: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Moment {
    Number(f64),
    /// A time on the wall, in no stated zone.
    Civil(DateTime),
    /// The first day of a month that was given without one.
    Month(Date),
    Instant(Timestamp),
}

pub(crate) enum Unreadable {
    NoTime,
    /// It needs an order of day and month.
    Ambiguous,
}

impl Moment {
    pub(crate) fn parse(text: &str, order: Option<DateOrder>) -> Result<Self, Unreadable> {
        if let Ok(number) = text.parse::<f64>() {
            return Self::of_number(text, number).ok_or(Unreadable::NoTime);
        }
        if let Some(moment) = Self::iso(text).or_else(|| Self::nearly_iso(text)) {
            return Ok(moment);
        }
        match (order, readings(text)) {
            (_, [None, None]) => Self::named_month(text).ok_or(Unreadable::NoTime),
            (Some(order), readings) => readings[usize::from(order == DateOrder::MonthFirst)]
                .map(Self::Civil)
                .ok_or(Unreadable::NoTime),
            // Where dates have points, the day comes first.
            (None, [Some(day_first), _]) if text.find('.').is_some_and(|point| point < 3) => {
                Ok(Self::Civil(day_first))
            }
            (None, _) => Err(Unreadable::Ambiguous),
        }
    }

    fn of_number(text: &str, number: f64) -> Option<Self> {
        if (19e6..22e6).contains(&number)
            && let Ok(date) = text.parse::<Date>()
        {
            return Some(Self::Civil(date.into()));
        }
        // As a count of milliseconds, these would be in 1976, or centuries ahead.
        let compact = || DateTime::strptime("%Y%m%d%H%M%S", format!("{text:0<14}")).ok();
        if matches!(text.len(), 12 | 14)
            && let Some(civil) = compact().filter(|civil| (1900..2200).contains(&civil.year()))
        {
            return Some(Self::Civil(civil));
        }
        if number < FIRST_EPOCH {
            return number.is_finite().then_some(Self::Number(number + 0.0));
        }
        let per_second =
            [1e9, 1e6, 1e3, 1.0].into_iter().find(|unit| number >= FIRST_EPOCH * unit)?;
        Timestamp::from_microsecond((number * (1e6 / per_second)).round() as i64)
            .ok()
            .map(Self::Instant)
    }

    fn iso(text: &str) -> Option<Self> {
        let pieces = Pieces::parse(text).ok()?;
        let civil = pieces.date().to_datetime(pieces.time().unwrap_or_default());
        match pieces.to_numeric_offset() {
            Some(offset) => offset.to_timestamp(civil).ok().map(Self::Instant),
            None => Some(Self::Civil(civil)),
        }
    }

    /// As databases and Parquet print it, or a week or a month.
    fn nearly_iso(text: &str) -> Option<Self> {
        let tight = text.replace(" UTC", "Z").replace(" +", "+").replace(" -", "-");
        let week = || {
            Date::strptime("%G-W%V-%u", format!("{text}-1"))
                .ok()
                .map(|date| Self::Civil(date.into()))
        };
        let month = || format!("{text}-01").parse().ok().map(Self::Month);
        let unpadded = || {
            let has_year_first = text.bytes().take(4).all(|byte| byte.is_ascii_digit());
            civil("%Y-%m-%d", text).filter(|_| has_year_first).map(Self::Civil)
        };
        Self::iso(&tight).or_else(week).or_else(month).or_else(unpadded)
    }

    fn named_month(text: &str) -> Option<Self> {
        let text = text.replace(['-', ','], " ");
        let formats = ["%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"];
        formats
            .iter()
            .find_map(|format| Date::strptime(format, &text).ok().filter(|date| date.year() > 999))
            .map(|date| Self::Civil(date.into()))
    }
}

/// The order that a date shows, if only one fits it.
pub(crate) fn shown_order(text: &str) -> Option<DateOrder> {
    match readings(text) {
        [Some(_), None] => Some(DateOrder::DayFirst),
        [None, Some(_)] => Some(DateOrder::MonthFirst),
        _ => None,
    }
}

/// A date that ends in its year, with the day first and with the month first.
fn readings(text: &str) -> [Option<DateTime>; 2] {
    let read = |formats: [&str; 2]| {
        civil(formats[0], text)
            .or_else(|| civil(formats[1], text).filter(|found| found.year() > 999))
    };
    [read(["%d-%m-%y", "%d-%m-%Y"]), read(["%m-%d-%y", "%m-%d-%Y"])]
}

/// A date in this format, with any of the usual separators, and then perhaps a time.
fn civil(format: &str, text: &str) -> Option<DateTime> {
    let (date, time) = text.split_once(' ').unwrap_or((text, "0:00"));
    let time = TIMES.iter().find_map(|format| Time::strptime(format, time.trim()).ok())?;
    Some(Date::strptime(format, date.replace(['/', '.'], "-")).ok()?.to_datetime(time))
}
