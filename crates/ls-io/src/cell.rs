//! One value of any format.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use crate::number::{self, Mark};

#[derive(Clone, Debug)]
pub(crate) enum Cell<'a> {
    /// Text from a format with no types, where `NA` may stand for a missing value.
    Text(Cow<'a, str>),
    /// What its format declares to be a string.
    String(Cow<'a, str>),
    /// NaN is a missing value.
    Number(f64),
    Numbers(Cow<'a, [f64]>),
}

impl<'a> Cell<'a> {
    pub(crate) const EMPTY: Self = Self::Text(Cow::Borrowed(""));

    pub(crate) fn borrowed(&self) -> Cell<'_> {
        match self {
            Self::Text(text) => Cell::Text(Cow::Borrowed(text)),
            Self::String(text) => Cell::String(Cow::Borrowed(text)),
            Self::Number(number) => Cell::Number(*number),
            Self::Numbers(numbers) => Cell::Numbers(Cow::Borrowed(numbers)),
        }
    }

    pub(crate) fn into_owned(self) -> Cell<'static> {
        match self {
            Self::Text(text) => Cell::Text(text.into_owned().into()),
            Self::String(text) => Cell::String(text.into_owned().into()),
            Self::Number(number) => Cell::Number(number),
            Self::Numbers(numbers) => Cell::Numbers(numbers.into_owned().into()),
        }
    }

    /// The cell as it was written.
    #[inline]
    pub(crate) fn raw(self) -> Cow<'a, str> {
        match self {
            Self::Text(text) | Self::String(text) => text,
            Self::Number(number) if number.is_nan() => "".into(),
            Self::Number(number) => number.to_string().into(),
            Self::Numbers(numbers) => format!("{numbers:?}").into(),
        }
    }

    /// The cell without stray spaces.
    #[inline]
    pub(crate) fn text(self) -> Cow<'a, str> {
        match self.raw() {
            Cow::Borrowed(raw) => trimmed(raw).into(),
            Cow::Owned(raw) => trimmed(&raw).to_owned().into(),
        }
    }

    pub(crate) fn number(&self, mark: Mark) -> Option<f64> {
        match self {
            Self::Text(text) | Self::String(text) => number::parse_short(text.as_bytes(), mark)
                .or_else(|| number::parse(trimmed(text), mark)),
            Self::Number(number) => Some(*number).filter(|number| !number.is_nan()),
            Self::Numbers(numbers) if numbers.len() == 1 => Self::Number(numbers[0]).number(mark),
            Self::Numbers(_) => None,
        }
    }
}

#[inline]
fn trimmed(raw: &str) -> &str {
    let is_plain = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
    if is_plain(raw.as_bytes().first()) && is_plain(raw.as_bytes().last()) {
        return raw;
    }
    // A space before a quote hides the quotes from the CSV parser.
    let text = raw.trim();
    let unquoted = text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
    unquoted.filter(|_| !raw.starts_with('"')).map_or(text, str::trim)
}

/// A time with no zone as it is named: by its date alone, if it is at midnight.
pub(crate) fn date_if_midnight(mut time: String) -> String {
    time.truncate(time.trim_end_matches(" 00:00:00").len());
    time
}

/// Whether a spreadsheet would run this text as a formula. Numbers such as `-1` are safe.
#[inline]
pub(crate) fn could_run(text: &str) -> bool {
    text.len() > 1
        && text.trim_start().starts_with(['=', '+', '-', '@'])
        && !number::is_ambiguous(text)
        && number::parse(text, Mark::Unknown).is_none_or(f64::is_infinite)
}

/// One spelling for texts that look the same: accents are composed, no-break spaces are plain, and
/// the apostrophe that keeps a formula from running is gone.
pub(crate) fn canonical(text: Cow<'_, str>) -> Cow<'_, str> {
    if let Some(formula) = text.strip_prefix('\'').filter(|rest| could_run(rest)) {
        return canonical(formula.into()).into_owned().into();
    }
    if text.is_ascii() {
        text
    } else {
        text.nfc().map(|c| if c.is_whitespace() { ' ' } else { c }).collect()
    }
}
