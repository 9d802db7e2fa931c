use std::str::FromStr;

use crate::error::{Error, Result};
use crate::moment::{Moment, Unit};
use crate::numbers::{self, NUMBER, SPREADSHEET};
use crate::patterns;

/// How to read a date such as 03/04/2026.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize, serde::Serialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum DateOrder {
    /// The third of April.
    DayFirst,
    /// The fourth of March.
    MonthFirst,
    /// For a year of two digits, as in 26-03-04.
    YearFirst,
}

impl DateOrder {
    /// The order that a date shows, if only one fits it.
    pub fn shown_by(text: &str) -> Option<Self> {
        if let [order] = Self::fitting(text.trim())[..] { Some(order) } else { None }
    }

    /// The orders in which a text could be a date. One with points never starts with its year.
    fn fitting(text: &str) -> Vec<Self> {
        let date = text.split([' ', 'T']).next().unwrap_or(text);
        let has_points = date.contains('.');
        let mut orders = vec![Self::DayFirst, Self::MonthFirst];
        orders.extend((!has_points).then_some(Self::YearFirst));
        orders.retain(|&order| patterns::in_order(order, text).is_some());
        orders
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::DayFirst => "dmy",
            Self::MonthFirst => "mdy",
            Self::YearFirst => "ymd",
        }
    }
}

impl FromStr for DateOrder {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.to_lowercase().as_str() {
            "dmy" => Ok(Self::DayFirst),
            "mdy" => Ok(Self::MonthFirst),
            "ymd" => Ok(Self::YearFirst),
            _ => Err(Error::Setting { text: text.to_owned() }),
        }
    }
}

/// How the texts of one column are read as times.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TimeReader {
    format: Option<String>,
    order: Option<DateOrder>,
}

impl TimeReader {
    /// A reader of the built-in forms.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads every text by one pattern of `strptime`, in which `%q` is a quarter. The format `number` reads plain
    /// numbers, and `spreadsheet` a spreadsheet's serial dates.
    #[must_use]
    pub fn with_format(self, format: Option<&str>) -> Self {
        Self { format: format.map(str::to_owned), ..self }
    }

    /// States whether the day or the month comes first.
    #[must_use]
    pub fn with_order(self, order: Option<DateOrder>) -> Self {
        Self { order, ..self }
    }

    /// Whether a format was stated.
    pub fn has_format(&self) -> bool {
        self.format.is_some()
    }

    /// The same reader, with the order of day and month that some of these texts shows, unless one was stated.
    #[must_use]
    pub fn for_column(&self, texts: &[impl AsRef<str>]) -> Self {
        let shown = || texts.iter().find_map(|text| DateOrder::shown_by(text.as_ref()));
        self.clone().with_order(self.order.or_else(shown))
    }

    /// The time in a text.
    ///
    /// # Errors
    ///
    /// A text that is no time, or that could be two.
    pub fn read(&self, text: &str) -> Result<Moment> {
        let text = text.trim();
        let owned = || text.to_owned();
        let number = text.parse::<f64>().ok();
        if let Some(format) = &self.format {
            let moment = match format.as_str() {
                NUMBER => number.and_then(numbers::plain),
                SPREADSHEET => number.and_then(numbers::of_serial),
                pattern => patterns::by_pattern(pattern, text),
            };
            return moment.ok_or_else(|| Error::Format { text: owned(), format: format.clone() });
        }
        if let Some(number) = number {
            return numbers::of_number(text, number);
        }
        if let Some(moment) = patterns::unambiguous(text) {
            return Ok(moment);
        }
        let order = match self.order {
            Some(order) => order,
            None => {
                let orders = DateOrder::fitting(text);
                // Where dates have points, the day comes first.
                let has_points = text.find('.').is_some_and(|point| point < 3);
                match orders[..] {
                    [] => return Err(Error::Unknown { text: owned() }),
                    [DateOrder::DayFirst, ..] if has_points => DateOrder::DayFirst,
                    _ => return Err(Error::DateOrder { text: owned(), orders }),
                }
            }
        };
        patterns::in_order(order, text).ok_or_else(|| Error::Unknown { text: owned() })
    }

    /// The positions of some names from the earliest to the latest, with any empty one last. It is `None` if no format was
    /// stated and the names are not all dates or all numbers.
    ///
    /// # Errors
    ///
    /// A name that is not in the stated format, or that could be two times.
    pub fn order(&self, names: &[impl AsRef<str>]) -> Result<Option<Vec<usize>>> {
        let reader = self.for_column(names);
        let mut known = Vec::new();
        let mut empty = Vec::new();
        let mut doubt = None;
        for (position, name) in names.iter().map(|name| name.as_ref().trim()).enumerate() {
            match reader.read(name) {
                _ if name.is_empty() => empty.push(position),
                Ok(moment) => known.push((position, moment)),
                Err(Error::Unknown { .. }) => return Ok(None),
                Err(error) => doubt = doubt.or(Some(error)),
            }
        }
        let n_numbers =
            known.iter().filter(|(_, moment)| matches!(moment, Moment::Number(_))).count();
        if doubt.is_some() || !(n_numbers == 0 || n_numbers == known.len()) {
            return match self.format.is_none() && sort_as_numbers(names, doubt.as_ref()) {
                true => Self::new().with_format(Some(NUMBER)).order(names),
                false => doubt.map_or(Ok(None), Err),
            };
        }
        // A float cannot tell large whole numbers apart.
        let whole = |position: usize| names[position].as_ref().trim().parse::<i128>().ok();
        known.sort_by(|a, b| a.1.order(b.1).then_with(|| whole(a.0).cmp(&whole(b.0))));
        Ok(Some(known.into_iter().map(|(position, _)| position).chain(empty).collect()))
    }

    /// The time from the earliest of some texts to each, in the unit that they all name, or else in days. It is `None`
    /// unless they are all dates. With no stated order or format, texts such as `1.2.10` are versions.
    ///
    /// # Errors
    ///
    /// A text that is not in the stated format, or that could be two times.
    pub fn elapsed(&self, texts: &[impl AsRef<str>]) -> Result<Option<(Unit, Vec<f64>)>> {
        let is_version =
            |text: &str| text.matches('.').count() == 2 && text.len() < "01.02.10".len();
        if *self == Self::new() && texts.iter().any(|text| is_version(text.as_ref())) {
            return Ok(None);
        }
        let reader = self.for_column(texts);
        let read = Vec::from_iter(texts.iter().map(|text| reader.read(text.as_ref())));
        if read.iter().any(|moment| matches!(moment, Err(Error::Unknown { .. }))) {
            return Ok(None);
        }
        let moments = read.into_iter().collect::<Result<Vec<_>>>()?;
        let Some(&start) = moments.iter().min_by(|a, b| a.order(**b)) else { return Ok(None) };
        let unit = if moments.iter().all(|moment| moment.unit() == start.unit()) {
            start.unit()
        } else {
            Unit::Day
        };
        let elapsed: Option<Vec<f64>> =
            moments.iter().map(|moment| moment.since(start, unit)).collect();
        Ok(elapsed.map(|elapsed| (unit, elapsed)))
    }

    /// How some names are read, in words that show it on the first: "as dates ('10-Mar-26' is 2026-03-10)". It is `None`
    /// unless they have an [order](Self::order).
    pub fn describe(&self, names: &[impl AsRef<str>]) -> Option<String> {
        let first = names[*self.order(names).ok()??.first()?].as_ref().trim();
        Some(match self.for_column(names).read(first) {
            Ok(Moment::Number(_)) | Err(_) => "as numbers".to_owned(),
            Ok(moment) if moment.to_string() == first => "as dates".to_owned(),
            Ok(moment) => format!("as dates ('{first}' is {moment})"),
        })
    }
}

/// Whether all are numbers whose order is the same under each reading. That of `2021.9` and `2021.10` is not.
fn sort_as_numbers(names: &[impl AsRef<str>], doubt: Option<&Error>) -> bool {
    let names = Vec::from_iter(
        names.iter().map(|name| name.as_ref().trim()).filter(|name| !name.is_empty()),
    );
    let decimals = |name: &&str| name.split_once('.').map(|(_, fraction)| fraction.len());
    let is_serial =
        matches!(doubt, Some(Error::Ambiguous { formats, .. }) if formats.contains(&SPREADSHEET));
    names.iter().all(|name| name.parse::<f64>().is_ok())
        && (doubt.is_none()
            || is_serial
            || names.iter().all(|name| decimals(name) == decimals(&names[0])))
}
