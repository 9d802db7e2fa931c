//! Arrow's timestamps and pandas' periods as text.

use arrow_array::cast::AsArray;
use arrow_array::{Array, types};
use arrow_schema::{Field, TimeUnit};
use jiff::civil::{DateTime, date};
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Span, Timestamp};

const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);

pub(super) fn zone(name: &str) -> Option<TimeZone> {
    DateTimeParser::new().parse_time_zone(name).ok()
}

/// A time on the wall and, if it has a zone, its offset there. One past the year 9999 is its stored number.
pub(super) fn time(array: &dyn Array, row: usize, unit: TimeUnit, name: Option<&str>) -> String {
    let (count, duration): (i64, fn(i64) -> SignedDuration) = match unit {
        TimeUnit::Second => (
            array.as_primitive::<types::TimestampSecondType>().value(row),
            SignedDuration::from_secs,
        ),
        TimeUnit::Millisecond => (
            array.as_primitive::<types::TimestampMillisecondType>().value(row),
            SignedDuration::from_millis,
        ),
        TimeUnit::Microsecond => (
            array.as_primitive::<types::TimestampMicrosecondType>().value(row),
            SignedDuration::from_micros,
        ),
        TimeUnit::Nanosecond => (
            array.as_primitive::<types::TimestampNanosecondType>().value(row),
            SignedDuration::from_nanos,
        ),
    };
    let since = duration(count);
    // The last day of 9999 is a common mark for "never", and is past the last instant that has a zone.
    let offset = name.and_then(zone).map(|zone| {
        Timestamp::from_duration(since).map_or(Offset::UTC, |instant| zone.to_offset(instant))
    });
    let seconds = offset.map_or(0, Offset::seconds);
    let Ok(wall) =
        EPOCH.checked_add(since.saturating_add(SignedDuration::from_secs(seconds.into())))
    else {
        return count.to_string();
    };
    let mut text = wall.strftime("%Y-%m-%d %H:%M:%S%.f").to_string();
    if let Some(offset) = offset {
        let start = Timestamp::UNIX_EPOCH.to_zoned_datetime(TimeZone::fixed(offset));
        text += &start.strftime("%:z").to_string();
    }
    text
}

/// A period of pandas, which is stored as the number of such periods since 1970.
pub(super) fn of_pandas(field: &Field, array: &dyn Array, row: usize) -> Option<String> {
    field.extension_type_name().filter(|&name| name == "pandas.period")?;
    let count = array.as_primitive_opt::<types::Int64Type>()?.value(row);
    let note: serde_json::Value = serde_json::from_str(field.extension_type_metadata()?).ok()?;
    let (span, format) = match note["freq"].as_str()? {
        "Y-DEC" | "A-DEC" => (Span::new().try_years(count), "%Y"),
        "Q-DEC" => (Span::new().try_months(count.checked_mul(3)?), "%YQ%q"),
        "M" => (Span::new().try_months(count), "%Y-%m"),
        // The week of the first day of 1970 has the number 1.
        "W-SUN" => (Span::new().try_weeks(count.checked_sub(1)?), "%G-W%V"),
        "D" => (Span::new().try_days(count), "%Y-%m-%d"),
        "h" | "H" => (Span::new().try_hours(count), "%Y-%m-%d %H:%M"),
        _ => return None,
    };
    Some(EPOCH.checked_add(span.ok()?).ok()?.strftime(format).to_string())
}
