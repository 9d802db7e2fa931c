//! One row of any format.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use crate::error::{Place, Result};
use crate::number;
use crate::options::Decimal;

/// A format's rows, one after another.
pub(crate) trait Source {
    /// Overwrites `row` with the next one, or returns `false` at the end.
    fn read(&mut self, row: &mut Row) -> Result<bool>;
}

/// Many short texts in one string, each followed by one byte of filler.
#[derive(Clone, Debug, Default)]
pub(crate) struct Texts {
    joined: String,
    ends: Vec<usize>,
}

impl Texts {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The text at a position, which is empty past the end.
    #[inline]
    pub(crate) fn get(&self, index: usize) -> &str {
        let Some(&end) = self.ends.get(index) else { return "" };
        &self.joined[self.start(index)..end]
    }

    /// As `get`, without the checks that slicing a string needs.
    #[inline]
    fn bytes(&self, index: usize) -> &[u8] {
        self.ends.get(index).map_or(&[], |&end| &self.joined.as_bytes()[self.start(index)..end])
    }

    #[inline]
    fn start(&self, index: usize) -> usize {
        index.checked_sub(1).map_or(0, |previous| self.ends[previous] + 1)
    }

    pub(crate) fn clear(&mut self) {
        self.joined.clear();
        self.ends.clear();
    }

    pub(crate) fn push_field(&mut self, text: &str) {
        self.joined.push_str(text);
        self.ends.push(self.joined.len());
        self.joined.push(',');
    }

    /// Replaces the texts by the parts of `joined`, which has one byte of filler at each of `ends`.
    #[inline]
    pub(crate) fn set(&mut self, joined: &str, ends: impl Iterator<Item = usize>) {
        self.clear();
        self.joined.push_str(joined);
        self.ends.extend(ends);
    }
}

impl<T: AsRef<str>> FromIterator<T> for Texts {
    fn from_iter<I: IntoIterator<Item = T>>(texts: I) -> Self {
        let mut all = Self::default();
        for text in texts {
            all.push_field(text.as_ref());
        }
        all
    }
}

/// A cell is the number at its position if that is there and not NaN, and otherwise the text.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub(crate) place: Place,
    pub(crate) texts: Texts,
    pub(crate) numbers: Vec<f64>,
}

impl Default for Row {
    fn default() -> Self {
        Self { place: Place::Row(0), texts: Texts::default(), numbers: Vec::new() }
    }
}

impl Row {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.texts.len().max(self.numbers.len())
    }

    /// The cell as text, without stray spaces.
    pub(crate) fn text(&self, column: usize) -> Cow<'_, str> {
        match self.stored_number(column) {
            Some(number) => number.to_string().into(),
            None => self.stored_text(column).into(),
        }
    }

    /// The cell as a name, a label or a category.
    pub(crate) fn word(&self, column: usize) -> Cow<'_, str> {
        canonical(self.text(column))
    }

    #[inline(always)]
    pub(crate) fn number(&self, column: usize, decimal: Option<Decimal>) -> Option<f64> {
        let short = || number::parse_short(self.texts.bytes(column), decimal?);
        self.stored_number(column).or_else(short).or_else(|| self.any_number(column, decimal))
    }

    #[inline(never)]
    fn any_number(&self, column: usize, decimal: Option<Decimal>) -> Option<f64> {
        number::parse(self.stored_text(column), decimal)
    }

    #[inline]
    pub(crate) fn is_empty(&self, column: usize) -> bool {
        let starts_with_digit = self.texts.bytes(column).first().is_some_and(u8::is_ascii_digit);
        !starts_with_digit
            && self.stored_number(column).is_none()
            && self.stored_text(column).is_empty()
    }

    pub(crate) fn is_missing(&self, column: usize) -> bool {
        self.stored_number(column).is_none() && number::is_missing(self.stored_text(column))
    }

    /// Whether the cell is a number under either decimal mark.
    pub(crate) fn looks_numeric(&self, column: usize) -> bool {
        [Decimal::Point, Decimal::Comma]
            .into_iter()
            .any(|mark| self.number(column, Some(mark)).is_some())
    }

    #[inline]
    fn stored_number(&self, column: usize) -> Option<f64> {
        self.numbers.get(column).copied().filter(|number| !number.is_nan())
    }

    #[inline]
    pub(crate) fn stored_text(&self, column: usize) -> &str {
        let raw = self.texts.get(column);
        if raw.bytes().next().is_some_and(|b| b.is_ascii_graphic())
            && raw.ends_with(|c: char| c.is_ascii_graphic())
        {
            return raw;
        }
        // A space before a quote hides the quotes from the CSV parser.
        let text = raw.trim();
        let unquoted = text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
        unquoted.filter(|_| !raw.starts_with('"')).map_or(text, str::trim)
    }
}

/// One spelling for texts that look the same: accents are composed, and no-break spaces are plain.
pub(crate) fn canonical(text: Cow<'_, str>) -> Cow<'_, str> {
    if text.is_ascii() {
        text
    } else {
        text.nfc().map(|c| if c.is_whitespace() { ' ' } else { c }).collect()
    }
}
