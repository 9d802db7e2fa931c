//! Parquet, with flat columns.

use parquet::basic::{LogicalType, TimeUnit};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::RowIter;

use super::guard::guarded;
use super::opened::{Names, Opened};
use crate::error::{Place, Result};
use crate::input::Input;
use crate::row::{Row, Source};

pub(super) fn open(input: &Input) -> Result<Opened> {
    let file = input.file()?;
    let reader = guarded(input, "Parquet", || SerializedFileReader::new(file))?;
    let fields = reader.metadata().file_metadata().schema().get_fields();
    // pandas gives this name to an index that has none.
    let names = fields
        .iter()
        .map(|field| if field.name() == "__index_level_0__" { "" } else { field.name() }.to_owned())
        .collect();
    let is_nanos = |kind: Option<&LogicalType>| matches!(kind, Some(LogicalType::Timestamp(stamp)) if stamp.unit == TimeUnit::NANOS);
    let in_nanos =
        fields.iter().map(|field| is_nanos(field.get_basic_info().logical_type_ref())).collect();
    let source = Parquet {
        input: input.clone(),
        rows: RowIter::from_file_into(Box::new(reader)),
        in_nanos,
        count: 0,
    };
    Ok(Opened::new(Box::new(source), Names::Given(names)))
}

struct Parquet {
    input: Input,
    rows: RowIter<'static>,
    /// The timestamp columns that the reader gives as plain integers.
    in_nanos: Vec<bool>,
    count: u64,
}

impl Source for Parquet {
    fn read(&mut self, row: &mut Row) -> Result<bool> {
        let Some(record) = guarded(&self.input, "Parquet", || self.rows.next().transpose())? else {
            return Ok(false);
        };
        self.count += 1;
        row.place = Place::Row(self.count);
        row.texts.clear();
        row.numbers.clear();
        for ((_, field), &in_nanos) in record.get_column_iter().zip(&self.in_nanos) {
            let (number, text) = match field {
                Field::Double(number) => (*number, String::new()),
                Field::Float(number) => (f64::from(*number), String::new()),
                Field::Float16(number) => (number.to_f64(), String::new()),
                Field::Null => (f64::NAN, String::new()),
                Field::Str(text) => (f64::NAN, text.clone()),
                Field::Long(nanos) if in_nanos => {
                    (f64::NAN, Field::TimestampMicros(nanos / 1_000).to_string())
                }
                other => (f64::NAN, other.to_string()),
            };
            row.numbers.push(number);
            row.texts.push_field(&text);
        }
        Ok(true)
    }
}
