//! Times that are written as numbers.

use jiff::civil::date;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use crate::error::{Error, Result};
use crate::moment::{Moment, Unit};
use crate::patterns::by_pattern;

/// The formats that are no patterns.
pub(crate) const NUMBER: &str = "number";
pub(crate) const SPREADSHEET: &str = "spreadsheet";

/// From here a number is seconds since 1970: that is 1973. Each unit that is a thousand times finer
/// starts a thousand times higher.
const FIRST_EPOCH: f64 = 1e8;

/// A spreadsheet's days from 1982 to 2064.
const SERIALS: std::ops::Range<f64> = 30_000.0..60_000.0;

pub(crate) fn of_number(text: &str, number: f64) -> Result<Moment> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let ambiguous =
        |readings, formats| Err(Error::Ambiguous { text: text.to_owned(), readings, formats });
    if number.fract() == 0.0 {
        if let Some(moment) = compact(whole) {
            return Ok(moment);
        }
    } else if (1900.0..2200.0).contains(&number) && fraction.len() <= 2 {
        let formats: &[_] = match fraction.parse() {
            Ok(1..=12) => &["%Y.%m", "%G.%V", NUMBER],
            Ok(13..=53) => &["%G.%V", NUMBER],
            _ => return Ok(Moment::Number(number)),
        };
        return ambiguous("a year with its month or week, or a plain number", formats);
    } else if SERIALS.contains(&number) {
        return ambiguous(
            "a spreadsheet's date and time, or a plain number",
            &[SPREADSHEET, NUMBER],
        );
    }
    let moment = if number < FIRST_EPOCH { plain(number) } else { since_1970(number) };
    moment.ok_or_else(|| Error::Unknown { text: text.to_owned() })
}

pub(crate) fn plain(number: f64) -> Option<Moment> {
    // Adding 0 turns −0 into 0.
    number.is_finite().then_some(Moment::Number(number + 0.0))
}

/// `YYYYMMDD`, perhaps with the hour, minute and second.
fn compact(digits: &str) -> Option<Moment> {
    // As seconds since 1970, ten such digits would be in 2033 or later.
    let first_year = if digits.len() == 10 { 1990 } else { 1900 };
    let year: u16 = digits.get(..4)?.parse().ok()?;
    let fits = matches!(digits.len(), 8 | 10 | 12 | 14) && (first_year..2200).contains(&year);
    fits.then(|| by_pattern("%Y%m%d%H%M%S", &format!("{digits:0<14}")))?
}

fn since_1970(number: f64) -> Option<Moment> {
    let per_second = [1e9, 1e6, 1e3, 1.0].into_iter().find(|unit| number >= FIRST_EPOCH * unit)?;
    let instant = Timestamp::from_microsecond((number * (1e6 / per_second)).round() as i64);
    Some(Moment::Instant(instant.ok()?, Offset::UTC))
}

/// Days since the end of 1899, to the second.
pub(crate) fn of_serial(days: f64) -> Option<Moment> {
    let since = SignedDuration::try_from_secs_f64((days * 86_400.0).round()).ok()?;
    Some(Moment::Civil(date(1899, 12, 30).at(0, 0, 0, 0).checked_add(since).ok()?, Unit::Day))
}
