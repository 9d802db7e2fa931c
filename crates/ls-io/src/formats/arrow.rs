//! Arrow's arrays as cells: a block of a Parquet file, or a table in memory.

use std::borrow::Cow;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{self, ArrowPrimitiveType, Float16Type, Float32Type, Float64Type};
use arrow_array::{
    Array, ArrayRef, RecordBatch, downcast_dictionary_array, downcast_integer_array,
};
use arrow_cast::display::array_value_to_string;
use arrow_schema::{DataType, Field, FieldRef};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::arrow_times::{of_pandas, time, zone};
use super::opened::{Names, Opened};
use crate::block::{Block, Cells};
use crate::cell::{Cell, date_if_midnight};
use crate::error::{ErrorKind, Place, Result, quoted};
use crate::input::Input;
use crate::number::Mark;

/// The key in a field's metadata that marks 12 bytes as one of Parquet's intervals, for which Arrow has no type that
/// can be written again.
pub(crate) const INTERVAL: &str = "labelshift:interval";

/// A larger decimal stays text, since a float could round two identifiers to one.
const LARGEST_DECIMAL: f64 = 1e9;

/// A matrix is filled so many rows at a time, so that they stay in the cache.
const TILE_ROWS: usize = 512;

pub(super) struct Batch {
    /// The number of its first row.
    pub(super) first: u64,
    pub(super) columns: Vec<(FieldRef, ArrayRef)>,
}

/// A table in memory is one block, whose rows are counted from 0.
pub(super) fn open(input: &Input, table: &RecordBatch) -> Result<Opened> {
    let fields = table.schema_ref().fields();
    check_zones(input, fields)?;
    let columns = fields.iter().cloned().zip(table.columns().iter().cloned()).collect();
    let mut block = Some(Block::new(input.name(), Batch { first: 0, columns }).into_pending());
    let names = Names::Given(fields.iter().map(|field| field.name().clone()).collect());
    let mut opened = Opened::new("a table", Box::new(move || Ok(block.take())), names);
    // Strings and dictionaries hold categories, even where they look like numbers.
    let is_categorical = |&column: &usize| {
        use DataType::{Dictionary, LargeUtf8, Utf8, Utf8View};
        matches!(fields[column].data_type(), Dictionary(..) | LargeUtf8 | Utf8 | Utf8View)
    };
    opened.traits.categorical = (0..fields.len()).filter(is_categorical).collect();
    Ok(opened)
}

/// A time in an unknown zone would fall on the wrong day.
pub(super) fn check_zones(input: &Input, fields: &[FieldRef]) -> Result<()> {
    for field in fields {
        if let DataType::Timestamp(_, Some(name)) = field.data_type()
            && zone(name).is_none()
        {
            let message = format_args!(
                "this machine does not know the time zone {}; save the times in UTC",
                quoted(name)
            );
            return Err(input.error(ErrorKind::Format, message).in_column(field.name()));
        }
    }
    Ok(())
}

impl Cells for Batch {
    fn n_rows(&self) -> usize {
        self.columns.first().map_or(0, |(_, array)| array.len())
    }

    fn place(&self, row: usize) -> Place {
        Place::Row(self.first + row as u64)
    }

    fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        let (field, array) = &self.columns[column];
        cell(field, array, row)
    }

    fn raw(&self, row: usize, column: usize) -> Cow<'_, str> {
        let (field, array) = &self.columns[column];
        raw(field, array, row)
    }

    fn numbers(&self, rows: Range<usize>, columns: &[usize], _: Mark) -> Vec<f64> {
        let mut values = vec![f64::NAN; rows.len() * columns.len()];
        for (tile, start) in
            values.chunks_mut(TILE_ROWS * columns.len().max(1)).zip(rows.clone().step_by(TILE_ROWS))
        {
            for (position, &column) in columns.iter().enumerate() {
                let rows = start..rows.end.min(start + TILE_ROWS);
                copy(
                    &self.columns[column].1,
                    rows,
                    tile[position..].iter_mut().step_by(columns.len()),
                );
            }
        }
        values
    }

    fn vectors(&self, rows: Range<usize>, column: usize, len: usize) -> Option<Vec<f64>> {
        let array = &self.columns[column].1;
        let (items, first) =
            list(array, rows.start).filter(|_| !rows.is_empty() && array.null_count() == 0)?;
        let is_next = |row: usize| {
            list(array, row).is_some_and(|(_, span)| {
                span.start == first.start + (row - rows.start) * len && span.len() == len
            })
        };
        let is_regular = first.len() == len
            && (array.as_fixed_size_list_opt().is_some() || rows.clone().all(is_next));
        numbers(items, first.start..first.start + rows.len() * len * usize::from(is_regular))
            .filter(|_| is_regular)
    }

    fn array(&self, rows: Range<usize>, column: usize) -> Option<(FieldRef, ArrayRef)> {
        let (field, array) = &self.columns[column];
        Some((field.clone(), array.slice(rows.start, rows.len())))
    }
}

/// Copies some rows of an array of floats or integers, with NaN for a null, and says whether it is one.
fn copy<'a>(
    array: &dyn Array,
    rows: Range<usize>,
    places: impl Iterator<Item = &'a mut f64>,
) -> bool {
    fn of<'a, T: ArrowPrimitiveType>(
        array: &dyn Array,
        rows: Range<usize>,
        places: impl Iterator<Item = &'a mut f64>,
        convert: impl Fn(T::Native) -> f64,
    ) -> bool {
        let array = array.as_primitive::<T>();
        let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0);
        for ((place, &value), row) in places.zip(&array.values()[rows.clone()]).zip(rows) {
            *place = if nulls.is_some_and(|nulls| nulls.is_null(row)) {
                f64::NAN
            } else {
                convert(value)
            };
        }
        true
    }
    match array.data_type() {
        DataType::Float64 => of::<Float64Type>(array, rows, places, |value| value),
        DataType::Float32 => of::<Float32Type>(array, rows, places, f64::from),
        DataType::Float16 => of::<Float16Type>(array, rows, places, f64::from),
        DataType::Int64 => of::<types::Int64Type>(array, rows, places, |value| value as f64),
        DataType::Int32 => of::<types::Int32Type>(array, rows, places, f64::from),
        _ => false,
    }
}

fn numbers(array: &dyn Array, rows: Range<usize>) -> Option<Vec<f64>> {
    let mut values = vec![0.0; rows.len()];
    copy(array, rows, values.iter_mut()).then_some(values)
}

/// The items of an array of lists, and those among them of one row.
fn list(array: &dyn Array, row: usize) -> Option<(&ArrayRef, Range<usize>)> {
    if let Some(lists) = array.as_fixed_size_list_opt() {
        let len = lists.value_length() as usize;
        Some((lists.values(), row * len..(row + 1) * len))
    } else if let Some(lists) = array.as_list_opt::<i32>() {
        Some((lists.values(), lists.offsets()[row] as usize..lists.offsets()[row + 1] as usize))
    } else {
        let lists = array.as_list_opt::<i64>()?;
        Some((lists.values(), lists.offsets()[row] as usize..lists.offsets()[row + 1] as usize))
    }
}

/// The array that holds a row's value, and its place there, unless it is null. A dictionary's values may be null too.
fn value(array: &dyn Array, row: usize) -> Option<(&dyn Array, usize)> {
    downcast_dictionary_array!(
        array => value(array.values(), array.key(row)?),
        DataType::Null => None,
        _ => array.is_valid(row).then_some((array, row))
    )
}

fn cell<'a>(field: &Field, array: &'a dyn Array, row: usize) -> Cell<'a> {
    let Some((array, row)) = value(array, row) else { return Cell::EMPTY };
    let text = || raw(field, array, row);
    match array.data_type() {
        kind if kind.is_string() || kind.is_binary() => Cell::String(text()),
        kind if kind.is_floating() => {
            let mut number = f64::NAN;
            copy(array, row..row + 1, [&mut number].into_iter());
            Cell::Number(number)
        }
        // Other cells may have shown a decimal comma.
        kind if kind.is_numeric() && text().contains('.') => match text().parse::<f64>() {
            Ok(number) if number.abs() < LARGEST_DECIMAL => Cell::Number(number),
            _ => Cell::Text(text().trim_end_matches('0').trim_end_matches('.').to_owned().into()),
        },
        DataType::Timestamp(..) => Cell::Text(date_if_midnight(text().into_owned()).into()),
        _ => match list(array, row).and_then(|(items, span)| numbers(items, span)) {
            Some(numbers) => Cell::Numbers(numbers.into()),
            None => Cell::Text(text()),
        },
    }
}

/// A value as text, with nothing lost. One that has parts is JSON.
fn raw<'a>(field: &Field, array: &'a dyn Array, row: usize) -> Cow<'a, str> {
    let Some((array, row)) = value(array, row) else { return "".into() };
    let printed = || array_value_to_string(array, row).unwrap_or_default().into();
    let bytes = |bytes: &'a [u8]| std::str::from_utf8(bytes).map_or_else(|_| printed(), Cow::from);
    if let Some(period) = of_pandas(field, array, row) {
        return period.into();
    }
    downcast_integer_array!(
        array => array.value(row).to_string().into(),
        DataType::Utf8 => array.as_string::<i32>().value(row).into(),
        DataType::LargeUtf8 => array.as_string::<i64>().value(row).into(),
        DataType::Utf8View => array.as_string_view().value(row).into(),
        DataType::Binary => bytes(array.as_binary::<i32>().value(row)),
        DataType::LargeBinary => bytes(array.as_binary::<i64>().value(row)),
        DataType::BinaryView => bytes(array.as_binary_view().value(row)),
        DataType::Boolean => if array.as_boolean().value(row) { "true" } else { "false" }.into(),
        DataType::Float64 => Cell::Number(array.as_primitive::<Float64Type>().value(row)).raw(),
        DataType::Float32 => array.as_primitive::<Float32Type>().value(row).to_string().into(),
        DataType::Date32 => {
            let days = i64::from(array.as_primitive::<types::Date32Type>().value(row));
            let start = Timestamp::from_second(86_400 * days);
            start.map_or_else(|_| printed(), |start| TimeZone::UTC.to_datetime(start).date().to_string().into())
        }
        DataType::Timestamp(unit, name) => time(array, row, *unit, name.as_deref()).into(),
        DataType::FixedSizeBinary(_) => {
            let bytes = array.as_fixed_size_binary().value(row);
            annotated(field, bytes).map_or_else(printed, Cow::from)
        }
        _ => json(array, row).map_or_else(printed, Cow::from)
    )
}

/// A UUID, or an interval of months, days and milliseconds.
fn annotated(field: &Field, bytes: &[u8]) -> Option<String> {
    if let (&[months, days, millis], true) =
        (bytes.as_chunks().0, field.metadata().contains_key(INTERVAL))
    {
        let [months, days, millis] = [months, days, millis].map(u32::from_le_bytes);
        return Some(format!("P{months}M{days}DT{}S", f64::from(millis) / 1e3));
    }
    let hex = format!("{:032x}", u128::from_be_bytes(bytes.try_into().ok()?));
    let groups = [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]];
    (field.extension_type_name() == Some("arrow.uuid")).then(|| groups.join("-"))
}

/// A list, a struct or a map.
fn json(array: &dyn Array, row: usize) -> Option<String> {
    let plain = Field::new("", DataType::Null, true);
    let string = |text: &str| serde_json::Value::from(text).to_string();
    let part = |array: &dyn Array, row: usize| match value(array, row) {
        None => "null".to_owned(),
        Some((array, row)) if array.data_type().is_floating() => {
            format!("{:?}", raw(&plain, array, row).parse().unwrap_or(f64::NAN))
        }
        Some((array, row)) if array.data_type().is_numeric() || array.data_type().is_nested() => {
            raw(&plain, array, row).into_owned()
        }
        Some((array, row)) if array.as_boolean_opt().is_some() => {
            raw(&plain, array, row).into_owned()
        }
        Some((array, row)) => string(&raw(&plain, array, row)),
    };
    if let Some((items, span)) = list(array, row) {
        return Some(format!(
            "[{}]",
            Vec::from_iter(span.map(|item| part(items, item))).join(", ")
        ));
    }
    let fields: Vec<String> = match array.as_map_opt() {
        Some(map) => {
            let entries = map.offsets()[row] as usize..map.offsets()[row + 1] as usize;
            entries
                .map(|i| {
                    format!("{}: {}", string(&raw(&plain, map.keys(), i)), part(map.values(), i))
                })
                .collect()
        }
        None => {
            let parts = array.as_struct_opt()?;
            let fields = parts.fields().iter().zip(parts.columns());
            fields
                .map(|(field, values)| format!("{}: {}", string(field.name()), part(values, row)))
                .collect()
        }
    };
    Some(format!("{{{}}}", fields.join(", ")))
}
