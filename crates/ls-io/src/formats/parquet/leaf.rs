//! Some rows of one primitive column of a Parquet file, as the file holds them.

use std::ops::Range;

use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::column::writer::ColumnWriter;
use parquet::data_type::{ByteArray, DataType, FixedLenByteArray, Int96};
use parquet::errors::{ParquetError, Result};
use parquet::record::Field;
use parquet::schema::types::ColumnDescPtr;

use crate::cell::Cell;

/// The values that are not null.
enum Values {
    Bool(Vec<bool>),
    Int32(Vec<i32>),
    Int64(Vec<i64>),
    Int96(Vec<Int96>),
    Float(Vec<f32>),
    Double(Vec<f64>),
    Bytes(Vec<ByteArray>),
    Fixed(Vec<FixedLenByteArray>),
}

/// Parquet's definition and repetition levels, where a column has them.
#[derive(Default)]
struct Levels {
    definition: Vec<i16>,
    repetition: Vec<i16>,
}

impl Levels {
    fn read<T: DataType>(
        &mut self,
        reader: &mut ColumnReaderImpl<T>,
        n_rows: usize,
    ) -> Result<Vec<T::T>> {
        let mut values = Vec::with_capacity(n_rows);
        let (definition, repetition) = (Some(&mut self.definition), Some(&mut self.repetition));
        match reader.read_records(n_rows, definition, repetition, &mut values)? {
            (read, ..) if read == n_rows => Ok(values),
            _ => Err(ParquetError::General("a column has too few rows".to_owned())),
        }
    }
}

pub(crate) struct Leaf {
    column: ColumnDescPtr,
    values: Values,
    levels: Levels,
    /// Where each row starts among the levels and among the values, and where the last one ends.
    /// It is empty if each row has one value.
    starts: Vec<(usize, usize)>,
}

impl Leaf {
    pub(super) fn read(
        reader: &mut ColumnReader,
        column: &ColumnDescPtr,
        n_rows: usize,
    ) -> Result<Self> {
        let mut levels = Levels::default();
        let values = match reader {
            ColumnReader::BoolColumnReader(reader) => Values::Bool(levels.read(reader, n_rows)?),
            ColumnReader::Int32ColumnReader(reader) => Values::Int32(levels.read(reader, n_rows)?),
            ColumnReader::Int64ColumnReader(reader) => Values::Int64(levels.read(reader, n_rows)?),
            ColumnReader::Int96ColumnReader(reader) => Values::Int96(levels.read(reader, n_rows)?),
            ColumnReader::FloatColumnReader(reader) => Values::Float(levels.read(reader, n_rows)?),
            ColumnReader::DoubleColumnReader(reader) => {
                Values::Double(levels.read(reader, n_rows)?)
            }
            ColumnReader::ByteArrayColumnReader(reader) => {
                Values::Bytes(levels.read(reader, n_rows)?)
            }
            ColumnReader::FixedLenByteArrayColumnReader(reader) => {
                Values::Fixed(levels.read(reader, n_rows)?)
            }
        };
        let defined = column.max_def_level();
        let n_defined = levels.definition.iter().filter(|&&level| level == defined).count();
        let mut starts = Vec::new();
        if n_defined < levels.definition.len() || column.max_rep_level() > 0 {
            let mut value = 0;
            for (index, &level) in levels.definition.iter().enumerate() {
                if levels.repetition.get(index).is_none_or(|&level| level == 0) {
                    starts.push((index, value));
                }
                value += usize::from(level == defined);
            }
            starts.push((levels.definition.len(), value));
            if starts.len() != n_rows + 1 {
                return Err(ParquetError::General(
                    "a column's levels do not fit its rows".to_owned(),
                ));
            }
        }
        Ok(Self { column: column.clone(), values, levels, starts })
    }

    /// The positions of some rows among the levels, and among the values.
    fn spans(&self, rows: Range<usize>) -> (Range<usize>, Range<usize>) {
        match self.starts.get(rows.start).zip(self.starts.get(rows.end)) {
            Some((start, end)) => (start.0..end.0, start.1..end.1),
            None => (rows.clone(), rows),
        }
    }

    /// Copies some rows into a column of the same type.
    pub(crate) fn write(&self, rows: Range<usize>, writer: &mut ColumnWriter<'_>) -> Result<usize> {
        let (levels, span) = self.spans(rows);
        let definition = self.levels.definition.get(levels.clone());
        let repetition = self.levels.repetition.get(levels);
        match (&self.values, writer) {
            (Values::Bool(all), ColumnWriter::BoolColumnWriter(to)) => {
                to.write_batch(&all[span], definition, repetition)
            }
            (Values::Int32(all), ColumnWriter::Int32ColumnWriter(to)) => {
                to.write_batch(&all[span], definition, repetition)
            }
            (Values::Int64(all), ColumnWriter::Int64ColumnWriter(to)) => {
                to.write_batch(&all[span], definition, repetition)
            }
            (Values::Int96(all), ColumnWriter::Int96ColumnWriter(to)) => {
                to.write_batch(&all[span], definition, repetition)
            }
            (Values::Float(all), ColumnWriter::FloatColumnWriter(to)) => {
                to.write_batch(&all[span], definition, repetition)
            }
            (Values::Double(all), ColumnWriter::DoubleColumnWriter(to)) => {
                to.write_batch(&all[span], definition, repetition)
            }
            (Values::Bytes(all), ColumnWriter::ByteArrayColumnWriter(to)) => {
                to.write_batch(&all[span], definition, repetition)
            }
            (Values::Fixed(all), ColumnWriter::FixedLenByteArrayColumnWriter(to)) => {
                to.write_batch(&all[span], definition, repetition)
            }
            _ => Err(ParquetError::General("a carried column changes its type".to_owned())),
        }
    }

    /// Its own name, and not what the format calls the parts of every list.
    pub(super) fn name(&self) -> &str {
        let is_own = |part: &&String| !["list", "element", "item"].contains(&part.as_str());
        self.column.path().parts().iter().rfind(is_own).map_or(self.column.name(), String::as_str)
    }

    pub(super) fn is_repeated(&self) -> bool {
        self.column.max_rep_level() > 0
    }

    /// Writes the floats of some rows to every `step`th place, if each row has one.
    pub(super) fn spread(&self, rows: Range<usize>, places: &mut [f64], step: usize) {
        let places = places.chunks_mut(step);
        match &self.values {
            _ if !self.starts.is_empty() => {}
            Values::Double(all) => {
                for (place, &value) in places.zip(&all[rows]) {
                    place[0] = value;
                }
            }
            Values::Float(all) => {
                for (place, &value) in places.zip(&all[rows]) {
                    place[0] = value.into();
                }
            }
            _ => {}
        }
    }

    /// A row's values, with an empty cell for each null.
    pub(super) fn cells(&self, row: usize) -> impl Iterator<Item = Cell<'_>> {
        let (levels, mut span) = self.spans(row..row + 1);
        levels.map(move |index| {
            let level = self.levels.definition.get(index);
            let is_defined = level.is_none_or(|&level| level == self.column.max_def_level());
            is_defined.then(|| span.next()).flatten().map_or(Cell::EMPTY, |value| self.cell(value))
        })
    }

    fn cell(&self, index: usize) -> Cell<'_> {
        let column = &self.column;
        let is_nanos = matches!(column.logical_type_ref(), Some(LogicalType::Timestamp(stamp)) if stamp.unit == TimeUnit::NANOS);
        let field = || match &self.values {
            Values::Bool(all) => Ok(Field::Bool(all[index])),
            Values::Int32(all) => Ok(Field::convert_int32(column, all[index])),
            Values::Int64(all) if is_nanos => Ok(Field::TimestampMicros(all[index] / 1_000)),
            Values::Int64(all) => Ok(Field::convert_int64(column, all[index])),
            Values::Int96(all) => Ok(Field::convert_int96(column, all[index])),
            Values::Float(all) => Ok(Field::Float(all[index])),
            Values::Double(all) => Ok(Field::Double(all[index])),
            Values::Bytes(all) => Field::convert_byte_array(column, all[index].clone()),
            Values::Fixed(all) => Field::convert_byte_array(column, all[index].clone().into()),
        };
        if let Values::Bytes(all) = &self.values
            && column.converted_type() != ConvertedType::DECIMAL
            && let Ok(text) = all[index].as_utf8()
        {
            return Cell::String(text.into());
        }
        let cell = || match field().ok()? {
            Field::Double(number) => Some(Cell::Number(number)),
            Field::Float(number) => Some(Cell::Number(number.into())),
            Field::Float16(number) => Some(Cell::Number(number.to_f64())),
            other => Some(Cell::Text(other.to_string().into())),
        };
        // The library panics on the types and dates that it cannot print.
        let cell = std::panic::catch_unwind(std::panic::AssertUnwindSafe(cell));
        cell.ok().flatten().unwrap_or(Cell::Text("(unprintable)".into()))
    }
}
