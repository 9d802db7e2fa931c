//! Times that are written in words and digits, by the patterns of `strptime`.

use jiff::civil::{Date, DateTime, ISOWeekDate, Time, Weekday};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

use crate::moment::{Moment, Unit};
use crate::reader::DateOrder;

/// In these, a dash stands for the text's own separator.
const YEAR_FIRST: [&str; 3] = ["%Y-%m-%d", "%Y%m%d", "%Y-%b-%d"];
const MONTH_NAMED: [&str; 10] = [
    "%d-%b-%Y",
    "%d-%B-%Y",
    "%d-%b-%y",
    "%d%b%Y",
    "%b-%d-%Y",
    "%B-%d-%Y",
    "%b-%d,-%Y",
    "%B-%d,-%Y",
    "%a, %d %b %Y",
    "%d-%B-%y",
];
const PERIODS: [&str; 9] =
    ["%Y-%m", "%m-%Y", "%b-%Y", "%B-%Y", "%G-W%V", "%GW%V", "%Y-Q%q", "%YQ%q", "Q%q-%Y"];

/// The times of day that may follow a date.
const CLOCKS: [&str; 6] =
    ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M", "%H-%M-%S", "%H%M%S"];

/// A year has four digits, unless its pattern has two.
const FIRST_YEAR: i16 = 1000;

/// The time in a text that is all of one pattern. `%q` is a quarter.
pub(crate) fn by_pattern(pattern: &str, text: &str) -> Option<Moment> {
    if pattern.contains("%q") {
        return (1..=4).find_map(|quarter: i8| {
            let parts = BrokenDownTime::parse(pattern.replace("%q", &quarter.to_string()), text);
            Some(Moment::Civil(first_of(year(&parts.ok()?)?, 3 * quarter - 2)?, Unit::Quarter))
        });
    }
    let parts = BrokenDownTime::parse(pattern, text).ok()?;
    if let Ok(instant) = parts.to_timestamp() {
        return Some(Moment::Instant(instant, parts.offset().unwrap_or(Offset::UTC)));
    }
    if parts.day().is_some() || parts.day_of_year().is_some() || parts.weekday().is_some() {
        return Some(Moment::Civil(parts.to_datetime().ok()?, Unit::Day));
    }
    if let Some(week) = parts.iso_week() {
        let monday = ISOWeekDate::new(year(&parts)?, week, Weekday::Monday).ok()?;
        return Some(Moment::Civil(monday.date().into(), Unit::Week));
    }
    if parts.monday_based_week().or(parts.sunday_based_week()).is_some() {
        let monday = Date::strptime(format!("{pattern} %u"), format!("{text} 1")).ok()?;
        return Some(Moment::Civil(monday.into(), Unit::Week));
    }
    let unit = if parts.month().is_some() { Unit::Month } else { Unit::Year };
    Some(Moment::Civil(first_of(year(&parts)?, parts.month().unwrap_or(1))?, unit))
}

fn year(parts: &BrokenDownTime) -> Option<i16> {
    parts.year().or(parts.iso_week_year()).filter(|&year| year >= FIRST_YEAR)
}

fn first_of(year: i16, month: i8) -> Option<DateTime> {
    Date::new(year, month, 1).ok().map(DateTime::from)
}

/// A time in a form that can be read in only one way.
pub(crate) fn unambiguous(text: &str) -> Option<Moment> {
    let period = || PERIODS.iter().find_map(|pattern| by_pattern(&separated(pattern, text), text));
    iso(text)
        .or_else(|| dated(&YEAR_FIRST, text))
        .or_else(|| dated(&MONTH_NAMED, text))
        .or_else(period)
        .or_else(|| range_of_days(text))
}

/// A date of three numbers that does not start with a year of four digits.
pub(crate) fn in_order(order: DateOrder, text: &str) -> Option<Moment> {
    match order {
        DateOrder::DayFirst => dated(&["%d-%m-%Y", "%d-%m-%y"], text),
        DateOrder::MonthFirst => dated(&["%m-%d-%Y", "%m-%d-%y"], text),
        DateOrder::YearFirst => dated(&["%y-%m-%d"], text)
            .filter(|_| text.bytes().take(2).all(|byte| byte.is_ascii_digit())),
    }
}

fn iso(text: &str) -> Option<Moment> {
    let pieces = Pieces::parse(text).ok()?;
    at_offset(
        pieces.date().to_datetime(pieces.time().unwrap_or_default()),
        pieces.to_numeric_offset(),
    )
}

fn at_offset(civil: DateTime, offset: Option<Offset>) -> Option<Moment> {
    match offset {
        Some(offset) => Some(Moment::Instant(offset.to_timestamp(civil).ok()?, offset)),
        None => Some(Moment::Civil(civil, Unit::Day)),
    }
}

/// The first and last day of a week, as pandas prints it.
fn range_of_days(text: &str) -> Option<Moment> {
    let (first, last) = text.split_once('/')?;
    let (first, last): (Date, Date) = (first.parse().ok()?, last.parse().ok()?);
    let is_week = first.weekday() == Weekday::Monday && (last - first).get_days() == 6;
    Some(Moment::Civil(first.into(), if is_week { Unit::Week } else { Unit::Day }))
}

fn separated(pattern: &str, text: &str) -> String {
    pattern.replace('-', text.matches(['-', '/', '.', '_', ' ']).next().unwrap_or("-"))
}

/// A date in one of these patterns, and then perhaps a time of day and an offset.
fn dated(patterns: &[&str], text: &str) -> Option<Moment> {
    patterns.iter().find_map(|pattern| {
        let (parts, end) = BrokenDownTime::parse_prefix(separated(pattern, text), text).ok()?;
        let date = parts.to_date().ok().filter(|date| date.year() >= FIRST_YEAR)?;
        if pattern == &"%Y%m%d" && end != 8 {
            return None;
        }
        let Some(rest) = text[end..].strip_prefix(['T', ' ', '_', '-', ',', ':']) else {
            return (end == text.len()).then(|| Moment::Civil(date.into(), Unit::Day));
        };
        let (time, offset) = clock(rest.trim_start())?;
        at_offset(date.to_datetime(time), offset)
    })
}

fn clock(text: &str) -> Option<(Time, Option<Offset>)> {
    CLOCKS.iter().find_map(|pattern| {
        let (parts, end) = BrokenDownTime::parse_prefix(separated(pattern, text), text).ok()?;
        let offset = match text[end..].trim_start() {
            "" => None,
            "Z" | "UTC" | "GMT" => Some(Offset::UTC),
            offset => {
                let parts =
                    ["%:z", "%z"].map(|pattern| BrokenDownTime::parse(pattern, offset).ok());
                Some(parts.iter().flatten().next()?.offset()?)
            }
        };
        Some((parts.to_time().ok()?, offset))
    })
}
