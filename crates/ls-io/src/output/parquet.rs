//! Parquet, a row group at a time. Columns that came from Parquet keep their types.

use std::any::Any;
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::column::writer::ColumnWriter;
use parquet::data_type::{ByteArray, ByteArrayType, DoubleType};
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::{Type, TypePtr};

use super::destination::Destination;
use crate::block::Block;
use crate::formats::parquet::{Columns, Leaf};

/// The cells in one row group.
const GROUP_CELLS: usize = 1 << 20;

/// One chunk of rows, by columns.
pub(super) struct Part {
    pub(super) block: Block,
    pub(super) carried: Vec<usize>,
    /// For each row, 1 if its posterior is defined. The others have no scores and no texts.
    pub(super) levels: Vec<i16>,
    pub(super) scores: Vec<Vec<f64>>,
    /// The predicted class, and then the added columns.
    pub(super) texts: Vec<Vec<ByteArray>>,
}

impl Part {
    /// A carried column's type and values, if it came from Parquet.
    fn typed(&self, position: usize) -> Option<&(TypePtr, Vec<Leaf>)> {
        let cells: &dyn Any = &*self.block.cells;
        cells.downcast_ref::<Columns>()?.fields.get(self.carried[position])
    }
}

pub(super) struct Writer {
    /// Until the first rows show the types of the carried columns.
    destination: Option<Destination>,
    file: Option<SerializedFileWriter<Destination>>,
    names: Vec<String>,
    scores: std::ops::Range<usize>,
    parts: Vec<Part>,
}

impl Writer {
    /// `scores` are the positions of the probabilities among the columns.
    pub(super) fn new(
        destination: Destination,
        names: Vec<String>,
        scores: std::ops::Range<usize>,
    ) -> Self {
        Self { destination: Some(destination), file: None, names, scores, parts: Vec::new() }
    }

    pub(super) fn push(&mut self, part: Part) -> Result<()> {
        self.parts.push(part);
        let n_rows: usize = self.parts.iter().map(|part| part.levels.len()).sum();
        if n_rows * self.names.len() >= GROUP_CELLS { self.write_group() } else { Ok(()) }
    }

    pub(super) fn finish(mut self) -> Result<Destination> {
        self.write_group()?;
        self.file.expect("writing a group starts the file").into_inner()
    }

    fn field(&self, position: usize) -> Result<TypePtr> {
        let name = &self.names[position];
        let is_carried = position < self.scores.start;
        if let Some((field, _)) =
            self.parts.first().filter(|_| is_carried).and_then(|part| part.typed(position))
        {
            return renamed(field, if name.is_empty() { field.name() } else { name }).map(Arc::new);
        }
        let is_score = self.scores.contains(&position);
        Type::primitive_type_builder(
            name,
            if is_score { Physical::DOUBLE } else { Physical::BYTE_ARRAY },
        )
        .with_logical_type((!is_score).then_some(LogicalType::String))
        .with_repetition(if is_carried { Repetition::REQUIRED } else { Repetition::OPTIONAL })
        .build()
        .map(Arc::new)
    }

    fn write_group(&mut self) -> Result<()> {
        if let Some(destination) = self.destination.take() {
            let fields = (0..self.names.len()).map(|position| self.field(position));
            let schema = Type::group_type_builder("schema")
                .with_fields(fields.collect::<Result<_>>()?)
                .build()?;
            let properties = WriterProperties::builder()
                .set_compression(Compression::SNAPPY)
                .set_dictionary_enabled(false);
            self.file = Some(SerializedFileWriter::new(
                destination,
                Arc::new(schema),
                Arc::new(properties.build()),
            )?);
        }
        let parts = std::mem::take(&mut self.parts);
        let (Some(file), Some(first)) = (&mut self.file, parts.first()) else { return Ok(()) };
        let fields = file.schema_descr().root_schema().get_fields().to_vec();
        let mut group = file.next_row_group()?;
        let mut write =
            |write: &dyn Fn(&Part, &mut SerializedColumnWriter<'_>) -> Result<usize>| {
                let mut column = group.next_column()?.ok_or_else(changed)?;
                parts.iter().try_for_each(|part| write(part, &mut column).map(drop))?;
                column.close()
            };
        for (position, wanted) in fields.iter().enumerate().take(first.carried.len()) {
            for leaf in 0..first.typed(position).map_or(1, |typed| typed.1.len()) {
                write(&|part, column| match (part.typed(position), column.untyped()) {
                    (Some((field, leaves)), column)
                        if renamed(field, wanted.name())? == **wanted =>
                    {
                        leaves
                            .get(leaf)
                            .ok_or_else(changed)?
                            .write(part.block.range.clone(), column)
                    }
                    (None, ColumnWriter::ByteArrayColumnWriter(column)) => {
                        let cells = part
                            .block
                            .rows()
                            .map(|row| row.cell(part.carried[position]).raw().as_ref().into());
                        column.write_batch(&Vec::from_iter(cells), None, None)
                    }
                    _ => Err(changed()),
                })?;
            }
        }
        for class in 0..first.scores.len() {
            write(&|part, column| {
                column.typed::<DoubleType>().write_batch(
                    &part.scores[class],
                    Some(&part.levels),
                    None,
                )
            })?;
        }
        for text in 0..first.texts.len() {
            write(&|part, column| {
                column.typed::<ByteArrayType>().write_batch(
                    &part.texts[text],
                    Some(&part.levels),
                    None,
                )
            })?;
        }
        group.close().map(drop)
    }
}

fn changed() -> ParquetError {
    ParquetError::General(
        "a carried column has different types in the input's parts; write .csv instead".to_owned(),
    )
}

fn renamed(field: &Type, name: &str) -> Result<Type> {
    let info = field.get_basic_info();
    match *field {
        Type::PrimitiveType { physical_type, type_length, scale, precision, .. } => {
            Type::primitive_type_builder(name, physical_type)
                .with_repetition(info.repetition())
                .with_converted_type(info.converted_type())
                .with_logical_type(info.logical_type_ref().cloned())
                .with_length(type_length)
                .with_precision(precision)
                .with_scale(scale)
                .build()
        }
        Type::GroupType { ref fields, .. } => Type::group_type_builder(name)
            .with_repetition(info.repetition())
            .with_converted_type(info.converted_type())
            .with_logical_type(info.logical_type_ref().cloned())
            .with_fields(fields.clone())
            .build(),
    }
}
