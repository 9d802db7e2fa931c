//! NumPy's arrays, in either memory order.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use npyz::half::f16;
use npyz::{DType, Deserialize, NpyHeader, Order, TypeRead};

use super::opened::{Names, Opened};
use crate::block::{Block, Cells, Source};
use crate::cell::{Cell, date_if_midnight};
use crate::error::{Error, ErrorKind, Place, Result};
use crate::input::{Input, Reader};
use crate::limits::{MAX_COLUMNS, block_rows};
use crate::number::Mark;

/// The header of a plain array takes under 200 bytes. NumPy's own limit is this.
const MAX_HEADER: usize = 10_000;

/// The bytes of one item: a label of 256 characters.
const MAX_ITEM: usize = 1024;

/// Items, row by row.
enum Items {
    Numbers(Vec<f64>),
    /// A float would round an identifier.
    Integers(Vec<i64>),
    Texts(Vec<String>),
}

type Decode = Box<dyn Fn(&[u8]) -> io::Result<Items> + Send + Sync>;

struct Array {
    file: Reader,
    /// The position of the first item.
    start: u64,
    n_rows: u64,
    width: usize,
    item: usize,
    order: Order,
    decode: Decode,
}

pub(super) fn open(input: &Input) -> Result<Opened> {
    let array = Array::open(input)?;
    let names = Names::Absent(array.width);
    Ok(Opened::new("NumPy", source(input, vec![array], true), names))
}

/// The arrays of an .npz file as the columns of one table. A matrix is a column of vectors.
#[cfg(feature = "archives")]
pub(super) fn open_several(input: &Input, files: Vec<(String, Input)>) -> Result<Opened> {
    if ["data", "format", "shape"].iter().all(|part| files.iter().any(|(name, _)| name == part)) {
        let message = "this is a sparse matrix of SciPy's; save it with its labels by sklearn.datasets.dump_svmlight_file";
        return Err(input.error(ErrorKind::Format, message));
    }
    let mut arrays = Vec::new();
    let mut left_out = Vec::new();
    for (name, file) in files {
        match Array::open(&file) {
            Ok(array) => arrays.push((name, array)),
            Err(error) => left_out.push(error),
        }
    }
    // A matrix has a row for each item, where a vector may have one for each class.
    let Some((_, n_rows)) = arrays.iter().map(|(_, array)| (array.width > 1, array.n_rows)).max()
    else {
        return Err(left_out.swap_remove(0));
    };
    for error in left_out {
        input.warn(format_args!("an array was left out: {error}"));
    }
    for (name, array) in arrays.extract_if(.., |(_, array)| array.n_rows != n_rows) {
        let name = crate::error::quoted(&name);
        input.warn(format_args!("{name} was left out: it has {} rows, not {n_rows}", array.n_rows));
    }
    let (names, arrays) = arrays.into_iter().unzip();
    Ok(Opened::new("NumPy", source(input, arrays, false), Names::Given(names)))
}

/// `is_spread` gives each column of a lone array a column of the table.
fn source(input: &Input, arrays: Vec<Array>, is_spread: bool) -> Source {
    let n_rows = arrays[0].n_rows;
    let step = block_rows(arrays.iter().map(|array| array.width).sum());
    let mut starts = (0..n_rows).step_by(step);
    let arrays = Arc::new(arrays);
    let input = input.clone();
    Box::new(move || {
        let Some(first) = starts.next() else { return Ok(None) };
        input.set_progress(first, n_rows);
        let len = (n_rows - first).min(step as u64) as usize;
        let (input, arrays) = (input.clone(), Arc::clone(&arrays));
        Ok(Some(Box::new(move || {
            let parts = arrays.iter().map(|array| Ok((array.read(first, len)?, array.width)));
            let parts = parts.collect::<io::Result<_>>().map_err(Error::io(input.name()))?;
            Ok(Block::new(input.name(), Slab { first, len, parts, is_spread }))
        })))
    })
}

impl Array {
    fn open(input: &Input) -> Result<Self> {
        let refuse = |message: &str| input.error(ErrorKind::Format, message);
        let file = input.reader()?;
        let mut start = Vec::new();
        file.at(0)
            .take(MAX_HEADER as u64)
            .read_to_end(&mut start)
            .map_err(Error::io(input.name()))?;
        let header_len = plain_header_len(&start).ok_or_else(|| {
            refuse(
                "the .npy header is damaged, or is not that of a plain array of 1 or 2 dimensions",
            )
        })?;
        let header =
            NpyHeader::from_reader(&start[..header_len]).map_err(Error::io(input.name()))?;
        let (n_rows, width) = match *header.shape() {
            [n_rows] => (n_rows, 1),
            [n_rows, width] => (n_rows, usize::try_from(width).unwrap_or(usize::MAX)),
            _ => return Err(refuse("the array must have 1 or 2 dimensions")),
        };
        let item = header.dtype().num_bytes().filter(|item| (1..=MAX_ITEM).contains(item));
        let (item, decode) = item.zip(decoder(&header.dtype())).ok_or_else(|| {
        refuse("the array holds neither numbers nor short strings; convert it with astype before saving")
    })?;
        let needed = u128::from(header.len()) * item as u128;
        let held = file.len - header_len as u64;
        if needed != u128::from(held) {
            return Err(refuse(&format!(
                "the header promises {needed} bytes of data, but the file holds {held}"
            )));
        }
        if width > MAX_COLUMNS {
            return Err(input.too_many_columns());
        }
        Ok(Self {
            file,
            start: header_len as u64,
            n_rows,
            width,
            item,
            order: header.order(),
            decode,
        })
    }

    fn read(&self, first: u64, len: usize) -> io::Result<Items> {
        let Self { start, n_rows, width, item, .. } = *self;
        let mut bytes = vec![0; len * width * item];
        if self.order == Order::C {
            self.file.at(start + first * (width * item) as u64).read_exact(&mut bytes)?;
            return (self.decode)(&bytes);
        }
        for (run, column) in bytes.chunks_exact_mut(len * item).zip(0..) {
            self.file.at(start + (first + column * n_rows) * item as u64).read_exact(run)?;
        }
        Ok(match (self.decode)(&bytes)? {
            Items::Numbers(columns) => Items::Numbers(by_rows(&columns, len)),
            Items::Integers(columns) => Items::Integers(by_rows(&columns, len)),
            Items::Texts(columns) => Items::Texts(by_rows(&columns, len)),
        })
    }
}

fn by_rows<T: Clone>(columns: &[T], n_rows: usize) -> Vec<T> {
    let mut rows = Vec::with_capacity(columns.len());
    for row in 0..n_rows {
        rows.extend(columns.chunks_exact(n_rows).map(|column| column[row].clone()));
    }
    rows
}

/// The length of the header, if it is safe to parse: npyz allocates the length that a header
/// claims, recurses on its brackets, and multiplies its shape unchecked.
fn plain_header_len(start: &[u8]) -> Option<usize> {
    let (prefix, len) = match *start.get(6..12)? {
        [1, _, a, b, ..] => (10, usize::from(u16::from_le_bytes([a, b]))),
        [_, _, a, b, c, d] => (12, u32::from_le_bytes([a, b, c, d]) as usize),
        _ => return None,
    };
    let text = std::str::from_utf8(start.get(prefix..)?.get(..len)?).ok()?;
    let mut numbers = text.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty());
    numbers.try_fold(1u64, |product, digits| {
        product.checked_mul(digits.parse::<u64>().ok()?.max(1))
    })?;
    (text.matches(['{', '(', '[']).count() == 2 + text.matches("M8[").take(1).count())
        .then_some(prefix + len)
}

fn decoder(dtype: &DType) -> Option<Decode> {
    fn of<T, U: 'static>(
        dtype: &DType,
        convert: fn(T) -> U,
        items: fn(Vec<U>) -> Items,
    ) -> Option<Decode>
    where
        T: Deserialize<TypeReader: Send + Sync> + 'static,
    {
        let reader = T::reader(dtype).ok()?;
        let size = dtype.num_bytes()?;
        Some(Box::new(move |bytes| {
            let values = bytes.chunks_exact(size).map(|item| reader.read_one(item).map(convert));
            values.collect::<io::Result<_>>().map(items)
        }))
    }
    fn number<T: Deserialize<TypeReader: Send + Sync> + Into<f64> + 'static>(
        dtype: &DType,
    ) -> Option<Decode> {
        of(dtype, T::into, Items::Numbers)
    }
    fn text<T: Deserialize<TypeReader: Send + Sync> + ToString + 'static>(
        dtype: &DType,
    ) -> Option<Decode> {
        of(dtype, |value: T| value.to_string(), Items::Texts)
    }
    // The two usual types are copied with no call for each item.
    fn usual<const N: usize>(
        value: impl Fn([u8; N]) -> f64 + Send + Sync + 'static,
    ) -> Option<Decode> {
        Some(Box::new(move |bytes| {
            Ok(Items::Numbers(bytes.as_chunks().0.iter().map(|&item| value(item)).collect()))
        }))
    }
    match dtype.descr().as_str() {
        "'<f8'" => usual(f64::from_le_bytes),
        "'<f4'" => usual(|item| f32::from_le_bytes(item).into()),
        time if time.starts_with("'<M8[") => {
            let unit = time.trim_start_matches("'<M8[").trim_end_matches("]'").to_owned();
            let decode = move |bytes: &[u8]| {
                Ok(Items::Texts(
                    bytes
                        .as_chunks()
                        .0
                        .iter()
                        .map(|&item| {
                            since_1970(i64::from_le_bytes(item), &unit).unwrap_or_default()
                        })
                        .collect(),
                ))
            };
            Some(Box::new(decode))
        }
        _ => [
            number::<f64>,
            number::<f32>,
            number::<f16>,
            number::<i32>,
            number::<u32>,
            number::<i16>,
            number::<u16>,
            number::<i8>,
            number::<u8>,
            number::<bool>,
            |dtype: &DType| of(dtype, |value: i64| value, Items::Integers),
            text::<u64>,
            text::<String>,
        ]
        .iter()
        .find_map(|decoder| decoder(dtype)),
    }
}

/// One of NumPy's times, unless it is NaT.
fn since_1970(count: i64, unit: &str) -> Option<String> {
    let span = jiff::Span::new();
    let span = match unit {
        "Y" => span.try_years(count),
        "M" => span.try_months(count),
        "W" => span.try_weeks(count),
        "D" => span.try_days(count),
        "h" => span.try_hours(count),
        "m" => span.try_minutes(count),
        "s" => span.try_seconds(count),
        "ms" => span.try_milliseconds(count),
        "us" => span.try_microseconds(count),
        "ns" => span.try_nanoseconds(count),
        _ => return None,
    };
    let time = jiff::civil::date(1970, 1, 1).at(0, 0, 0, 0).checked_add(span.ok()?).ok()?;
    Some(date_if_midnight(time.strftime("%Y-%m-%d %H:%M:%S%.f").to_string()))
}

/// Some rows of each array.
struct Slab {
    first: u64,
    len: usize,
    /// Each with its width.
    parts: Vec<(Items, usize)>,
    is_spread: bool,
}

impl Cells for Slab {
    fn n_rows(&self) -> usize {
        self.len
    }

    fn place(&self, row: usize) -> Place {
        Place::Row(self.first + row as u64 + 1)
    }

    fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        let (items, width) = &self.parts[if self.is_spread { 0 } else { column }];
        let start = row * width;
        let span =
            if self.is_spread { start + column..start + column + 1 } else { start..start + width };
        match items {
            Items::Numbers(numbers) if span.len() == 1 => Cell::Number(numbers[span.start]),
            Items::Numbers(numbers) => Cell::Numbers(numbers[span].into()),
            Items::Integers(whole) if span.len() == 1 => {
                Cell::Text(whole[span.start].to_string().into())
            }
            Items::Integers(whole) => {
                Cell::Numbers(whole[span].iter().map(|&value| value as f64).collect())
            }
            Items::Texts(texts) if span.len() == 1 => Cell::Text(texts[span.start].as_str().into()),
            Items::Texts(texts) => Cell::Text(format!("{:?}", &texts[span]).into()),
        }
    }

    #[cfg(feature = "arrow")]
    fn array(
        &self,
        rows: Range<usize>,
        column: usize,
    ) -> Option<(arrow_schema::FieldRef, arrow_array::ArrayRef)> {
        let array: arrow_array::ArrayRef =
            match self.parts.get(column).filter(|_| !self.is_spread)? {
                (Items::Numbers(all), 1) => {
                    Arc::new(arrow_array::Float64Array::from(all[rows].to_vec()))
                }
                (Items::Integers(all), 1) => {
                    Arc::new(arrow_array::Int64Array::from(all[rows].to_vec()))
                }
                _ => return None,
            };
        Some((Arc::new(arrow_schema::Field::new("", array.data_type().clone(), true)), array))
    }

    fn numbers(&self, rows: Range<usize>, columns: &[usize], _: Mark) -> Vec<f64> {
        match &self.parts[0] {
            &(Items::Numbers(ref numbers), width) if self.is_spread => {
                let numbers = &numbers[rows.start * width..rows.end * width];
                if columns.iter().copied().eq(0..width) {
                    return numbers.to_vec();
                }
                numbers
                    .chunks_exact(width)
                    .flat_map(|row| columns.iter().map(|&i| row[i]))
                    .collect()
            }
            _ => vec![f64::NAN; rows.len() * columns.len()],
        }
    }
}
