//! Numbers as spreadsheets and people write them.

use crate::options::Decimal;

/// What is known of a table's decimal mark.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mark {
    Point,
    Comma,
    /// Nothing has shown it. A point is taken for one, and `1,500` is not read.
    Unproven,
    /// Neither `1.500` nor `1,500` is read.
    Unknown,
}

impl From<Decimal> for Mark {
    fn from(decimal: Decimal) -> Self {
        if decimal == Decimal::Point { Self::Point } else { Self::Comma }
    }
}

/// Whether a cell stands for a value that is not known.
pub(crate) fn is_missing(text: &str) -> bool {
    const MARKS: [&str; 9] = ["", "?", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n"];
    text.len() <= 4 && MARKS.iter().any(|mark| text.eq_ignore_ascii_case(mark))
}

/// The value of `text`. With no known decimal mark, only a value that does not depend on it.
#[inline]
pub(crate) fn parse(text: &str, mark: Mark) -> Option<f64> {
    match mark {
        Mark::Point => plain(text).or_else(|| styled(text, '.', ',')),
        Mark::Comma => styled(text, ',', '.'),
        Mark::Unproven => {
            plain(text).or_else(|| styled(text, '.', ',').filter(|_| !is_ambiguous(text)))
        }
        Mark::Unknown => match readings(text) {
            (Some(point), Some(comma)) => (point == comma).then_some(point),
            (point, comma) => point.or(comma),
        },
    }
}

/// The value of a short decimal such as `-0.125`, which is most of what files hold.
#[inline]
pub(crate) fn parse_short(text: &[u8], mark: Mark) -> Option<f64> {
    // Signs come at random, so this takes no branch on them.
    let is_negative = text.first() == Some(&b'-');
    let value = unsigned(&text[usize::from(is_negative)..], mark)?;
    Some(f64::from_bits(value.to_bits() | u64::from(is_negative) << 63))
}

/// Its digits and its power of ten are exact floats, so one division rounds correctly.
#[inline]
fn unsigned(text: &[u8], mark: Mark) -> Option<f64> {
    const POWERS: [f64; 16] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    if !(1..POWERS.len()).contains(&text.len()) || mark == Mark::Unknown {
        return None;
    }
    let mark = if mark == Mark::Comma { b',' } else { b'.' };
    let append = |digits: i64, byte: &u8| {
        byte.is_ascii_digit().then(|| 10 * digits + i64::from(byte - b'0'))
    };
    let (start, rest, decimals) = match text.split_first_chunk::<8>() {
        Some((&head, rest)) if head[1] == mark => {
            let digits = 1_000_000 * append(0, &head[0])? + last_six_digits(head)?;
            if rest.is_empty() {
                return Some(digits as f64 / 1e6);
            }
            (digits, rest, text.len() - 2)
        }
        _ => match text.iter().position(|&byte| byte == mark) {
            None => (0, text, 0),
            Some(index) if index + 1 < text.len() => {
                let fraction = &text[index + 1..];
                (text[..index].iter().try_fold(0, append)?, fraction, fraction.len())
            }
            Some(_) => return None,
        },
    };
    Some(rest.iter().try_fold(start, append)? as f64 / POWERS[decimals])
}

/// The number in the last six bytes, if all are digits. Each step joins neighbouring groups of
/// digits, within one word.
#[inline]
fn last_six_digits(bytes: [u8; 8]) -> Option<i64> {
    let digits = (u64::from_le_bytes(bytes) ^ u64::from_le_bytes([b'0'; 8])) & !0xffff;
    // Adding 118 carries into the top bit of any byte over 9.
    let too_large = digits | digits.wrapping_add(u64::from_le_bytes([118; 8]));
    if too_large & u64::from_le_bytes([0x80; 8]) != 0 {
        return None;
    }
    let twos = (10 * digits + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (100 * twos + (twos >> 16)) & 0x0000_ffff_0000_ffff;
    Some((10_000 * (fours & 0xffff) + (fours >> 32)) as i64)
}

/// Whether `text` is one number with a decimal point and another with a decimal comma.
pub(crate) fn is_ambiguous(text: &str) -> bool {
    matches!(readings(text), (Some(point), Some(comma)) if point != comma)
}

/// The decimal mark that `text` proves, if it is a number with only one of them.
pub(crate) fn proven_decimal(text: &str) -> Option<Decimal> {
    // A point that does not have three digits after it cannot mark thousands.
    let decimals = text.bytes().rev().position(|byte| byte == b'.');
    if decimals.is_some_and(|count| count != 3)
        && parse_short(text.as_bytes(), Mark::Point).is_some()
    {
        return Some(Decimal::Point);
    }
    match readings(text) {
        (Some(_), None) => Some(Decimal::Point),
        (None, Some(_)) => Some(Decimal::Comma),
        _ => None,
    }
}

fn readings(text: &str) -> (Option<f64>, Option<f64>) {
    if !text.contains(['.', ',']) {
        let value = parse(text, Mark::Point);
        return (value, value);
    }
    (parse(text, Mark::Point), parse(text, Mark::Comma))
}

#[inline]
fn plain(text: &str) -> Option<f64> {
    text.parse().ok().filter(|value: &f64| !value.is_nan())
}

/// A number that may have groups of thousands, a typographic minus or a percent sign.
fn styled(text: &str, mark: char, group: char) -> Option<f64> {
    // Weka marks the largest score, and a model with one output gives vectors of one.
    let text = text.strip_prefix('*').unwrap_or(text);
    if let Some(inner) = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        return plain(inner.trim());
    }
    let (text, divisor) =
        text.strip_suffix('%').map_or((text, 1.0), |text| (text.trim_end(), 100.0));
    let (sign, text) = match text.strip_prefix(['-', '\u{2212}']) {
        Some(text) => ('-', text),
        None => ('+', text.strip_prefix('+').unwrap_or(text)),
    };
    let (whole, fraction) = text.split_once(mark).map_or((text, None), |(a, b)| (a, Some(b)));
    let groups = whole.split([group, ' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}']);
    let mut clean = String::from(sign);
    for (index, digits) in groups.enumerate() {
        let is_grouped = digits.len() < whole.len();
        let fits = if index == 0 {
            (1..=3).contains(&digits.len()) && !digits.starts_with('0')
        } else {
            digits.len() == 3
        };
        if is_grouped && !(fits && digits.bytes().all(|byte| byte.is_ascii_digit())) {
            return None;
        }
        clean.push_str(digits);
    }
    if let Some(fraction) = fraction {
        clean.push('.');
        clean.push_str(fraction);
    }
    Some(plain(&clean)? / divisor)
}
