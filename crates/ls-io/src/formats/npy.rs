//! NumPy's .npy, in either memory order.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use npyz::half::f16;
use npyz::{DType, Deserialize, NpyHeader, Order, TypeRead};

use super::opened::{Names, Opened};
use crate::error::{Error, ErrorKind, Place, Result};
use crate::input::Input;
use crate::limits::MAX_COLUMNS;
use crate::row::{Row, Source};

/// The header of a plain array takes under 200 bytes. NumPy's own limit is this.
const MAX_HEADER: usize = 10_000;

/// The bytes of one item: a label of 256 characters.
const MAX_ITEM: usize = 1024;

/// The bytes that are read at a time.
const BLOCK_BYTES: usize = 2 << 20;

/// Appends one item to a row.
type Decode = Box<dyn Fn(&[u8], &mut Row) -> io::Result<()>>;

pub(super) fn open(input: &Input) -> Result<Opened> {
    let refuse = |message: &str| input.error(ErrorKind::Format, message);
    let mut file = input.file()?;
    let mut start = Vec::new();
    file.by_ref()
        .take(MAX_HEADER as u64)
        .read_to_end(&mut start)
        .map_err(Error::io(input.name()))?;
    let header_len = plain_header_len(&start).ok_or_else(|| {
        refuse("the .npy header is damaged, or is not that of a plain array of 1 or 2 dimensions")
    })?;
    let header = NpyHeader::from_reader(&start[..header_len]).map_err(Error::io(input.name()))?;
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
    let held = input.len()? - header_len as u64;
    if needed != u128::from(held) {
        return Err(refuse(&format!(
            "the header promises {needed} bytes of data, but the file holds {held}"
        )));
    }
    let source = Npy {
        input: input.clone(),
        file,
        decode,
        layout: Layout { start: header_len as u64, n_rows, width, item, order: header.order() },
        block: Vec::new(),
        block_rows: 0..0,
        next_row: 0,
    };
    let names = Names::Absent(width.min(MAX_COLUMNS + 1));
    Ok(Opened::new(Box::new(source), names))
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
    (text.matches(['{', '(', '[']).count() == 2).then_some(prefix + len)
}

fn decoder(dtype: &DType) -> Option<Decode> {
    fn of<T>(dtype: &DType, push: impl Fn(T, &mut Row) + 'static) -> Option<Decode>
    where
        T: Deserialize<TypeReader: 'static>,
    {
        let reader = T::reader(dtype).ok()?;
        Some(Box::new(move |bytes, row| reader.read_one(bytes).map(|value| push(value, row))))
    }
    fn number<T: Into<f64>>(value: T, row: &mut Row) {
        row.numbers.push(value.into());
    }
    // A 64-bit integer may be an identifier that a float would round.
    fn text(value: impl ToString, row: &mut Row) {
        row.texts.push_field(&value.to_string());
    }
    None.or_else(|| of(dtype, number::<f64>))
        .or_else(|| of(dtype, number::<f32>))
        .or_else(|| of(dtype, number::<f16>))
        .or_else(|| of(dtype, number::<i32>))
        .or_else(|| of(dtype, number::<u32>))
        .or_else(|| of(dtype, number::<i16>))
        .or_else(|| of(dtype, number::<u16>))
        .or_else(|| of(dtype, number::<i8>))
        .or_else(|| of(dtype, number::<u8>))
        .or_else(|| of(dtype, number::<bool>))
        .or_else(|| of::<i64>(dtype, text))
        .or_else(|| of::<u64>(dtype, text))
        .or_else(|| of::<String>(dtype, text))
}

struct Layout {
    start: u64,
    n_rows: u64,
    width: usize,
    item: usize,
    order: Order,
}

struct Npy {
    input: Input,
    file: File,
    decode: Decode,
    layout: Layout,
    /// Some rows, in the file's memory order.
    block: Vec<u8>,
    block_rows: std::ops::Range<u64>,
    next_row: u64,
}

impl Npy {
    fn load_block(&mut self) -> io::Result<()> {
        let Layout { start, n_rows, width, item, order } = self.layout;
        let rows = (n_rows - self.next_row).min(BLOCK_BYTES.div_ceil(width * item) as u64);
        self.block_rows = self.next_row..self.next_row + rows;
        self.block.resize(rows as usize * width * item, 0);
        let (run, first) = match order {
            Order::C => (self.block.len(), self.next_row * width as u64),
            Order::Fortran => (rows as usize * item, self.next_row),
        };
        for (run, column) in self.block.chunks_exact_mut(run).zip(0..) {
            self.file.seek(SeekFrom::Start(start + (first + column * n_rows) * item as u64))?;
            self.file.read_exact(run)?;
        }
        Ok(())
    }
}

impl Source for Npy {
    fn read(&mut self, row: &mut Row) -> Result<bool> {
        if self.next_row == self.layout.n_rows {
            return Ok(false);
        }
        if !self.block_rows.contains(&self.next_row) {
            self.load_block().map_err(Error::io(self.input.name()))?;
        }
        let Layout { width, item, order, .. } = self.layout;
        let index = (self.next_row - self.block_rows.start) as usize;
        let (first, step) = match order {
            Order::C => (index * width, 1),
            Order::Fortran => (index, (self.block_rows.end - self.block_rows.start) as usize),
        };
        self.next_row += 1;
        row.place = Place::Row(self.next_row);
        row.texts.clear();
        row.numbers.clear();
        for bytes in self.block[first * item..].chunks_exact(item).step_by(step).take(width) {
            (self.decode)(bytes, row).map_err(Error::io(self.input.name()))?;
        }
        Ok(true)
    }
}
