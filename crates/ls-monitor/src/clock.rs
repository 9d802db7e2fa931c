//! From times to periods.

use jiff::civil::{Date, DateTime, date};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::moment::{Moment, Unreadable, shown_order};
use crate::settings::{DateOrder, Every, Settings, unknown};

/// Periods are counted from this Monday.
const ORIGIN: Date = date(2001, 1, 1);

/// What the first rows showed about the times, which all later ones must share.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub(crate) struct Habits {
    pub(crate) order: Option<DateOrder>,
    every: Option<Every>,
    are_numbers: Option<bool>,
}

#[derive(Clone, Debug)]
pub(crate) struct Clock {
    pub(crate) habits: Habits,
    zone: TimeZone,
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
            habits: Habits { order: settings.date_order, every: settings.every, are_numbers: None },
            zone,
        })
    }

    pub(crate) fn rows_per_period(&self) -> Option<u64> {
        if let Some(Every::Rows(rows)) = self.habits.every { Some(rows.get()) } else { None }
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
            Some(Every::Week | Every::Rows(_)) => &[],
        }
    }

    /// The stamps of a block's times.
    pub(crate) fn stamps(&mut self, times: &[&str]) -> Result<Vec<Stamp>> {
        let mut stamps = Vec::with_capacity(times.len());
        for run in times.chunk_by(|a, b| a == b) {
            let stamp = self.stamp(stamps.len(), run[0].trim())?;
            stamps.resize(stamps.len() + run.len(), stamp);
        }
        Ok(stamps)
    }

    fn stamp(&mut self, row: usize, text: &str) -> Result<Stamp> {
        let refuse = |problem| Error::Time { row, text: text.to_owned(), problem };
        let moment = Moment::parse(text, self.habits.order).map_err(|cause| match cause {
            Unreadable::Ambiguous => Error::DateOrder { text: text.to_owned() },
            Unreadable::NoTime if text.is_empty() => refuse("is missing; fill it in, or remove the row"),
            Unreadable::NoTime => refuse("is no number, and no date in a known form; write it as 2026-03-04 or 2026-03-04T13:30:00Z"),
        })?;
        let is_number = matches!(moment, Moment::Number(_));
        if *self.habits.are_numbers.get_or_insert(is_number) != is_number {
            return Err(refuse(
                "is not of the kind of those before it; give only dates, or only numbers",
            ));
        }
        let on_the_wall =
            |civil: DateTime| self.zone.to_timestamp(civil).map(|instant| (instant, civil));
        let found = match moment {
            Moment::Number(_) if !matches!(self.habits.every, None | Some(Every::Rows(_))) => {
                return Err(refuse(
                    "is a plain number, which has no hours, days, weeks or months; give dates, or no length of period",
                ));
            }
            Moment::Number(number) => {
                return Ok(Stamp { instant: ordered(number), position: number });
            }
            Moment::Civil(civil) => on_the_wall(civil),
            Moment::Month(first) => on_the_wall(first.into()),
            Moment::Instant(instant) => Ok((instant, self.zone.to_datetime(instant))),
        };
        let (instant, civil): (Timestamp, DateTime) =
            found.map_err(|_| refuse("is out of range"))?;
        let usual = if matches!(moment, Moment::Month(_)) { Every::Month } else { Every::Day };
        let days = civil.date().duration_since(ORIGIN).as_hours() / 24;
        let position = match self.habits.every.get_or_insert(usual) {
            Every::Hour => 24 * days + i64::from(civil.hour()),
            Every::Week => days.div_euclid(7),
            Every::Month => {
                12 * i64::from(civil.year() - ORIGIN.year()) + i64::from(civil.month() - 1)
            }
            Every::Day | Every::Rows(_) => days,
        };
        Ok(Stamp { instant: instant.as_microsecond(), position: position as f64 })
    }

    pub(crate) fn name(&self, position: f64) -> String {
        let index = position as i64;
        let day = |days: i64| {
            Span::new().try_days(days).map_or(ORIGIN, |span| ORIGIN.saturating_add(span))
        };
        match self.habits.every {
            None => position.to_string(),
            Some(Every::Hour) => {
                format!("{}T{:02}:00", day(index.div_euclid(24)), index.rem_euclid(24))
            }
            Some(Every::Day) => day(index).to_string(),
            Some(Every::Week) => day(7 * index).strftime("%G-W%V").to_string(),
            Some(Every::Month) => format!(
                "{}-{:02}",
                i64::from(ORIGIN.year()) + index.div_euclid(12),
                index.rem_euclid(12) + 1
            ),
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
    let shown = || times.iter().find_map(|time| shown_order(time.trim()));
    clock.habits.order = clock.habits.order.or_else(shown);
    let period = |time: &String| {
        clock
            .stamp(0, time.trim())
            .map_or_else(|_| time.clone(), |stamp| stamp.position.to_string())
    };
    Ok(times.iter().map(period).collect())
}
