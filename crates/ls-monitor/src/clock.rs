//! From times to periods.

use ls_time::jiff::civil::{Date, DateTime, date};
use ls_time::jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use ls_time::jiff::{Span, Timestamp};
use ls_time::{DateOrder, Moment, TimeReader, Unit};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::settings::{Every, Settings, unknown};

/// Periods are counted from this Monday.
const ORIGIN: Date = date(2001, 1, 1);

/// When the clocks go back, an hour comes twice. The second is so far after the first.
const REPEATED_HOUR: f64 = 0.5;

/// What the first rows showed about the times, which all later ones must share.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub(crate) struct Habits {
    pub(crate) order: Option<DateOrder>,
    every: Option<Every>,
    are_numbers: Option<bool>,
    /// Whether a time with an offset falls on its own day, and not on that of the zone.
    #[serde(default)]
    keeps_offsets: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Clock {
    pub(crate) habits: Habits,
    zone: TimeZone,
    reader: TimeReader,
    /// The first time that was read.
    example: Option<String>,
}

/// A row's time.
#[derive(Clone, Copy)]
pub(crate) struct Stamp {
    /// Only its order matters.
    pub(crate) instant: i64,
    /// Its period, on a scale on which neighbours are evenly spaced. Periods of rows do not use it.
    pub(crate) position: f64,
}

impl Clock {
    pub(crate) fn new(settings: &Settings) -> Result<Self> {
        let zone = match &settings.time_zone {
            Some(name) => TimeZone::get(name)
                .map_err(|_| unknown("time zone", name, "a name such as Europe/Paris"))?,
            None => TimeZone::UTC,
        };
        Ok(Self {
            habits: Habits {
                order: settings.date_order,
                every: settings.every,
                are_numbers: None,
                keeps_offsets: settings.time_zone.is_none(),
            },
            zone,
            reader: TimeReader::new().with_format(settings.time_format.as_deref()),
            example: None,
        })
    }

    pub(crate) fn rows_per_period(&self) -> Option<u64> {
        if let Some(Every::Rows(rows)) = self.habits.every { Some(rows.get()) } else { None }
    }

    /// Whether the periods are those of the calendar, of which neighbours' positions are 1 apart.
    pub(crate) fn is_calendar(&self) -> bool {
        !matches!(self.habits.every, None | Some(Every::Rows(_)))
    }

    /// The ledger's sheet for a row. Periods of so many rows share one.
    pub(crate) fn sheet(&self, stamp: Stamp) -> i64 {
        if self.rows_per_period().is_some() { 0 } else { ordered(stamp.position) }
    }

    /// The lengths, in periods, of the cycles that the calendar may bring. A plain number may be a day or an hour.
    pub(crate) fn cycles(&self) -> &'static [i64] {
        match self.habits.every {
            None => &[7, 24, 168],
            Some(Every::Hour) => &[24, 168],
            Some(Every::Day) => &[7],
            Some(Every::Month) => &[12],
            Some(Every::Quarter) => &[4],
            Some(Every::Week | Every::Year | Every::Rows(_)) => &[],
        }
    }

    /// The stamps of a block's times.
    pub(crate) fn stamps(&mut self, times: &[&str]) -> Result<Vec<Stamp>> {
        self.reader = std::mem::take(&mut self.reader).with_order(self.habits.order);
        let mut stamps = Vec::with_capacity(times.len());
        for run in times.chunk_by(|a, b| a == b) {
            let stamp = self.stamp(stamps.len(), run[0].trim())?;
            stamps.resize(stamps.len() + run.len(), stamp);
        }
        Ok(stamps)
    }

    fn stamp(&mut self, row: usize, text: &str) -> Result<Stamp> {
        let refuse = |problem| Error::Time { row, text: text.to_owned(), problem };
        if text.is_empty() {
            return Err(refuse("is missing; fill it in, or remove the row"));
        }
        let moment = self.reader.read(text).map_err(|cause| Error::UnreadTime { row, cause })?;
        self.example.get_or_insert_with(|| text.to_owned());
        let is_number = matches!(moment, Moment::Number(_));
        if *self.habits.are_numbers.get_or_insert(is_number) != is_number {
            return Err(refuse(
                "is not of the kind of those before it; give only dates, or only numbers",
            ));
        }
        let (instant, civil) = match moment {
            Moment::Number(_) if self.is_calendar() => {
                return Err(refuse(
                    "is a plain number, which has no hours, days, weeks or months; state its format, or no length of period",
                ));
            }
            Moment::Number(number) => {
                return Ok(Stamp { instant: ordered(number), position: number });
            }
            Moment::Civil(civil, _) => {
                (self.zone.to_timestamp(civil).map_err(|_| refuse("is out of range"))?, civil)
            }
            Moment::Instant(instant, offset) => (instant, self.on_the_wall(instant, offset)),
        };
        let usual = match moment {
            Moment::Civil(_, Unit::Week) => Every::Week,
            Moment::Civil(_, Unit::Month) => Every::Month,
            Moment::Civil(_, Unit::Quarter) => Every::Quarter,
            Moment::Civil(_, Unit::Year) => Every::Year,
            _ => Every::Day,
        };
        let days = civil.date().duration_since(ORIGIN).as_hours() / 24;
        let months = 12 * i64::from(civil.year() - ORIGIN.year()) + i64::from(civil.month() - 1);
        let every = *self.habits.every.get_or_insert(usual);
        let position = match every {
            Every::Hour => 24 * days + i64::from(civil.hour()),
            Every::Day | Every::Rows(_) => days,
            Every::Week => days.div_euclid(7),
            Every::Month => months,
            Every::Quarter => months.div_euclid(3),
            Every::Year => months.div_euclid(12),
        };
        let is_repeat = every == Every::Hour
            && self
                .offsets_of_fold(civil)
                .is_some_and(|(_, after)| self.zone.to_offset(instant) == after);
        let position = position as f64 + if is_repeat { REPEATED_HOUR } else { 0.0 };
        Ok(Stamp { instant: instant.as_microsecond(), position })
    }

    /// Hours are always those of the zone, since hours at two offsets would overlap.
    fn keeps_offsets(&self) -> bool {
        self.habits.keeps_offsets && self.habits.every != Some(Every::Hour)
    }

    fn on_the_wall(&self, instant: Timestamp, offset: Offset) -> DateTime {
        if self.keeps_offsets() {
            offset.to_datetime(instant)
        } else {
            self.zone.to_datetime(instant)
        }
    }

    /// The offsets before and after the clocks go back, if this time comes twice.
    fn offsets_of_fold(&self, civil: DateTime) -> Option<(Offset, Offset)> {
        match self.zone.to_ambiguous_timestamp(civil).offset() {
            AmbiguousOffset::Fold { before, after } => Some((before, after)),
            _ => None,
        }
    }

    pub(crate) fn describe(&self) -> String {
        let example = Vec::from_iter(&self.example);
        let form = self.reader.describe(&example).unwrap_or_default();
        let length = match self.habits.every {
            None => return format!("{form}, with a period for each"),
            Some(Every::Rows(rows)) => return format!("{form}, in periods of {rows} rows"),
            Some(every) => format!("{every:?}").to_lowercase(),
        };
        let zone = match example.first().map(|time| self.reader.read(time)) {
            Some(Ok(Moment::Instant(_, offset)))
                if self.keeps_offsets() && offset != Offset::UTC =>
            {
                " at each time's own offset".to_owned()
            }
            Some(Ok(Moment::Instant(..))) => {
                format!(" in {}", self.zone.iana_name().unwrap_or("UTC"))
            }
            _ => String::new(),
        };
        format!("{form}, by {length}{zone}")
    }

    pub(crate) fn name(&self, position: f64) -> String {
        let index = position.floor() as i64;
        let day = |days: i64| {
            Span::new().try_days(days).map_or(ORIGIN, |span| ORIGIN.saturating_add(span))
        };
        let year = |periods: i64| i64::from(ORIGIN.year()) + index.div_euclid(periods);
        match self.habits.every {
            None => position.to_string(),
            Some(Every::Hour) => {
                let hour = day(index.div_euclid(24)).at(index.rem_euclid(24) as i8, 0, 0, 0);
                let name = hour.strftime("%Y-%m-%dT%H:00");
                match self.offsets_of_fold(hour.with().minute(59).build().unwrap_or(hour)) {
                    Some((_, after)) if position.fract() != 0.0 => format!("{name}{after}"),
                    _ => name.to_string(),
                }
            }
            Some(Every::Day) => day(index).to_string(),
            Some(Every::Week) => day(7 * index).strftime("%G-W%V").to_string(),
            Some(Every::Month) => format!("{}-{:02}", year(12), index.rem_euclid(12) + 1),
            Some(Every::Quarter) => format!("{}-Q{}", year(4), index.rem_euclid(4) + 1),
            Some(Every::Year) => year(1).to_string(),
            Some(Every::Rows(rows)) => format!(
                "rows {}-{}",
                index as u128 * u128::from(rows.get()) + 1,
                (index as u128 + 1) * u128::from(rows.get())
            ),
        }
    }
}

/// An integer that sorts as the number does.
pub(crate) fn ordered(number: f64) -> i64 {
    // Adding 0 turns −0 into 0.
    let bits = (number + 0.0).to_bits() as i64;
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

/// The period that each time falls in, for [`Holdout::holdout_by`](ls_quantify::Holdout::holdout_by).
/// Periods of so many rows are days here, and a text that is no time is a period of its own.
///
/// # Errors
///
/// An unknown time zone.
pub fn periods_of(times: &[String], settings: &Settings) -> Result<Vec<String>> {
    let mut clock = Clock::new(settings)?;
    clock.reader = clock.reader.with_order(settings.date_order).for_column(times);
    let period = |time: &String| {
        clock
            .stamp(0, time.trim())
            .map_or_else(|_| time.clone(), |stamp| stamp.position.to_string())
    };
    Ok(times.iter().map(period).collect())
}
