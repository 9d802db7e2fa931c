//! Parquet. Columns that came with types keep them.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{FieldRef, Schema, SchemaRef};
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::arrow::{ArrowSchemaConverter, ArrowWriter};
use parquet::basic::{Compression, ConvertedType};
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::WriterProperties;

use super::destination::Destination;
use crate::formats::arrow::INTERVAL;
use crate::formats::parquet::with_intervals;

/// The cells in one row group.
const GROUP_CELLS: usize = 1 << 20;

/// One chunk of rows. Only the types of its fields count.
pub(super) type Part = Vec<(FieldRef, ArrayRef)>;

pub(super) struct Writer {
    /// Until the first rows show the types of the carried columns.
    destination: Option<Destination>,
    file: Option<(ArrowWriter<Destination>, SchemaRef)>,
    names: Vec<String>,
}

impl Writer {
    pub(super) fn new(destination: Destination, names: Vec<String>) -> Self {
        Self { destination: Some(destination), file: None, names }
    }

    pub(super) fn push(&mut self, part: Part) -> Result<()> {
        if let Some(destination) = self.destination.take() {
            let named = |((field, _), name): (&(FieldRef, ArrayRef), &String)| {
                field.as_ref().clone().with_name(if name.is_empty() { field.name() } else { name })
            };
            let schema =
                Arc::new(Schema::new(Vec::from_iter(part.iter().zip(&self.names).map(named))));
            let interval = |root| {
                schema
                    .field(root)
                    .metadata()
                    .contains_key(INTERVAL)
                    .then_some(ConvertedType::INTERVAL)
            };
            let properties = WriterProperties::builder()
                .set_compression(Compression::SNAPPY)
                .set_dictionary_enabled(false)
                .set_max_row_group_row_count(Some(GROUP_CELLS.div_ceil(part.len())));
            let options =
                ArrowWriterOptions::new().with_properties(properties.build()).with_parquet_schema(
                    with_intervals(&ArrowSchemaConverter::new().convert(&schema)?, interval)?,
                );
            self.file = Some((
                ArrowWriter::try_new_with_options(destination, Arc::clone(&schema), options)?,
                schema,
            ));
        }
        let (file, schema) =
            self.file.as_mut().ok_or_else(|| failure("it could not be started"))?;
        let batch = RecordBatch::try_new(
            Arc::clone(schema),
            part.into_iter().map(|(_, array)| array).collect(),
        );
        file.write(&batch.map_err(|_| {
            failure("a carried column has different types in the input's parts; write .csv instead")
        })?)
    }

    pub(super) fn finish(self) -> Result<Destination> {
        self.file.ok_or_else(|| failure("there are no rows to write"))?.0.into_inner()
    }
}

fn failure(message: &str) -> ParquetError {
    ParquetError::General(message.to_owned())
}
