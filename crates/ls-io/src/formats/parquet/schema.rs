//! The types that Parquet's columns are read as, where the library's own choice would lose something.

use std::sync::Arc;

use arrow_schema::{DataType, Field, FieldRef, Schema, TimeUnit};
use base64::prelude::{BASE64_STANDARD, Engine};
use parquet::arrow::ARROW_SCHEMA_META_KEY;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::basic::{ConvertedType, Type as Physical};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{FileMetaData, ParquetMetaData};
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor, Type};

use crate::formats::arrow::INTERVAL;
use crate::input::Reader;

/// One of the notes that a writer left in a file.
fn note<'a>(metadata: &'a ParquetMetaData, key: &str) -> Option<&'a str> {
    metadata
        .file_metadata()
        .key_value_metadata()?
        .iter()
        .find(|note| note.key == key)?
        .value
        .as_deref()
}

/// How to read a file, its columns' fields, and the notes of pandas.
pub(super) fn load(
    file: &Reader,
) -> Result<(ArrowReaderMetadata, Vec<FieldRef>, serde_json::Value)> {
    // Arrow's note may name a type of the writer's own, such as polars' integer of 128 bits.
    let without_note = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let loaded = ArrowReaderMetadata::load(file, ArrowReaderOptions::new())
        .or_else(|_| ArrowReaderMetadata::load(file, without_note))?;
    let (stored, columns) = (loaded.metadata(), loaded.parquet_schema());
    let roots = columns.root_schema().get_fields();
    let hints = note(stored, ARROW_SCHEMA_META_KEY).and_then(|text| {
        arrow_ipc::convert::try_schema_from_ipc_buffer(&BASE64_STANDARD.decode(text).ok()?).ok()
    });
    let is_interval =
        |root: usize| roots[root].get_basic_info().converted_type() == ConvertedType::INTERVAL;
    if columns.columns().iter().any(|leaf| {
        leaf.converted_type() == ConvertedType::INTERVAL && leaf.path().parts().len() > 1
    }) {
        return Err(ParquetError::NYI(
            "an interval inside a list or a struct; save it as text".to_owned(),
        ));
    }
    let mut leaves = columns.columns().iter();
    let fields = Vec::from_iter(loaded.schema().fields().iter().map(|field| {
        let hint = hints.as_ref().and_then(|hints| hints.field_with_name(field.name()).ok());
        retyped(field, hint.map(Field::data_type), &mut leaves)
    }));

    let plain = with_intervals(columns, |root| is_interval(root).then_some(ConvertedType::NONE))?;
    let header =
        FileMetaData::new(1, stored.file_metadata().num_rows(), None, None, Arc::new(plain), None);
    let metadata = Arc::new(ParquetMetaData::new(header, stored.row_groups().to_vec()));
    let options = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields.clone())));
    let marked = |(root, mut field): (usize, Field)| {
        if is_interval(root) {
            field.metadata_mut().insert(INTERVAL.to_owned(), String::new());
        }
        Arc::new(field.with_nullable(true))
    };
    let pandas = note(stored, "pandas").and_then(|text| serde_json::from_str(text).ok());
    let fields = fields.into_iter().enumerate().map(marked).collect();
    Ok((ArrowReaderMetadata::try_new(metadata, options)?, fields, pandas.unwrap_or_default()))
}

/// A field as it is to be read. `hint` is its type in Arrow's note, and `leaves` gives the stored columns in order.
fn retyped(
    field: &Field,
    hint: Option<&DataType>,
    leaves: &mut dyn Iterator<Item = &ColumnDescPtr>,
) -> Field {
    use DataType::*;
    let hint = hint.map(|hint| if let Dictionary(_, values) = hint { values } else { hint });
    let mut part = |index: usize, part: &FieldRef| {
        let hint = match hint {
            Some(Struct(parts)) => parts.get(index),
            Some(List(item) | LargeList(item) | FixedSizeList(item, _) | Map(item, _)) => {
                Some(item)
            }
            _ => None,
        };
        Arc::new(retyped(part, hint.map(|hint| hint.data_type()), leaves))
    };
    let kind = match field.data_type() {
        List(item) => List(part(0, item)),
        LargeList(item) => LargeList(part(0, item)),
        ListView(item) => List(part(0, item)),
        LargeListView(item) => LargeList(part(0, item)),
        FixedSizeList(item, len) => FixedSizeList(part(0, item), *len),
        Map(entries, is_sorted) => Map(part(0, entries), *is_sorted),
        Struct(parts) => Struct(parts.iter().enumerate().map(|(i, one)| part(i, one)).collect()),
        kind => leaves.next().map_or_else(|| kind.clone(), |leaf| of_leaf(kind, hint, leaf)),
    };
    // The writer puts categories in the order in which they come.
    field.clone().with_data_type(kind).with_dict_is_ordered(false)
}

fn of_leaf(kind: &DataType, hint: Option<&DataType>, leaf: &ColumnDescPtr) -> DataType {
    use DataType::*;
    match (kind, hint) {
        // The library would drop its months.
        _ if leaf.converted_type() == ConvertedType::INTERVAL => FixedSizeBinary(12),
        // Each row group has a dictionary of its own, and together they may outgrow a narrow key.
        (Dictionary(_, values), _) if values.is_string() => {
            Dictionary(Int32.into(), values.clone())
        }
        (Dictionary(_, values), _) => of_leaf(values, hint, leaf),
        (Binary, _) if leaf.converted_type() == ConvertedType::ENUM => Utf8,
        (Date64, _) if leaf.physical_type() == Physical::INT32 => Date32,
        // Parquet has no seconds, and the library drops the zone of a time whose unit was changed in writing.
        (Timestamp(unit, _), Some(Timestamp(_, Some(zone)))) => {
            Timestamp(*unit, Some(zone.clone()))
        }
        // Nanoseconds end in 2262. Spark, which writes this type, has instants in microseconds and years to 9999.
        (Timestamp(..), None) if leaf.physical_type() == Physical::INT96 => {
            Timestamp(TimeUnit::Microsecond, Some("UTC".into()))
        }
        _ => kind.clone(),
    }
}

/// The same columns, of which those that `annotation` answers for are 12 bytes with that annotation.
pub(crate) fn with_intervals(
    columns: &SchemaDescriptor,
    annotation: impl Fn(usize) -> Option<ConvertedType>,
) -> Result<SchemaDescriptor> {
    let field = |(root, field): (usize, &Arc<Type>)| match annotation(root) {
        Some(annotation) => {
            Type::primitive_type_builder(field.name(), Physical::FIXED_LEN_BYTE_ARRAY)
                .with_repetition(field.get_basic_info().repetition())
                .with_length(12)
                .with_converted_type(annotation)
                .build()
                .map(Arc::new)
        }
        None => Ok(Arc::clone(field)),
    };
    let fields =
        columns.root_schema().get_fields().iter().enumerate().map(field).collect::<Result<_>>()?;
    Ok(SchemaDescriptor::new(Arc::new(
        Type::group_type_builder(columns.name()).with_fields(fields).build()?,
    )))
}
