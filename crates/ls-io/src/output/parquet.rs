use std::io;
use std::sync::Arc;

use ls_core::Classes;
use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::data_type::{ByteArray, ByteArrayType, DataType, DoubleType};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::types::Type;

use super::destination::Destination;
use super::sink::Sink;

/// The cells in one row group.
const GROUP_CELLS: usize = 1 << 19;

/// One row group is held at a time. Carried columns are written as text.
struct Parquet {
    writer: SerializedFileWriter<Destination>,
    classes: Vec<ByteArray>,
    carried: Vec<Vec<ByteArray>>,
    scores: Vec<Vec<f64>>,
    /// The predicted class, and then the added columns.
    texts: Vec<Vec<ByteArray>>,
    /// For each row, 1 if its posterior is defined.
    levels: Vec<i16>,
}

pub(super) fn create(
    destination: Destination,
    columns: &[String],
    n_carried: usize,
    classes: &Classes<String>,
) -> io::Result<Box<dyn Sink>> {
    let predicted = n_carried + classes.n_classes();
    let field = |(index, name): (usize, &String)| {
        let is_score = (n_carried..predicted).contains(&index);
        Type::primitive_type_builder(
            name,
            if is_score { Physical::DOUBLE } else { Physical::BYTE_ARRAY },
        )
        .with_logical_type((!is_score).then_some(LogicalType::String))
        .with_repetition(if index < n_carried {
            Repetition::REQUIRED
        } else {
            Repetition::OPTIONAL
        })
        .build()
        .map(Arc::new)
    };
    let schema = Type::group_type_builder("schema")
        .with_fields(columns.iter().enumerate().map(field).collect::<Result<_, _>>()?)
        .build()?;
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_dictionary_enabled(false)
        .build();
    Ok(Box::new(Parquet {
        writer: SerializedFileWriter::new(destination, Arc::new(schema), Arc::new(properties))?,
        classes: classes.labels().iter().map(|name| name.as_str().into()).collect(),
        carried: vec![Vec::new(); n_carried],
        scores: vec![Vec::new(); classes.n_classes()],
        texts: vec![Vec::new(); columns.len() - predicted],
        levels: Vec::new(),
    }))
}

impl Parquet {
    fn write_group(&mut self) -> io::Result<()> {
        let mut group = self.writer.next_row_group()?;
        self.carried
            .iter_mut()
            .try_for_each(|values| write_column::<ByteArrayType>(&mut group, values, None))?;
        self.scores.iter_mut().try_for_each(|values| {
            write_column::<DoubleType>(&mut group, values, Some(&self.levels))
        })?;
        for values in &mut self.texts {
            write_column::<ByteArrayType>(&mut group, values, Some(&self.levels))?;
        }
        self.levels.clear();
        Ok(group.close().map(drop)?)
    }
}

fn write_column<T: DataType>(
    group: &mut SerializedRowGroupWriter<'_, Destination>,
    values: &mut Vec<T::T>,
    levels: Option<&[i16]>,
) -> io::Result<()> {
    let mut column = group.next_column()?.expect("the schema has this column");
    column.typed::<T>().write_batch(values, levels, None)?;
    values.clear();
    Ok(column.close()?)
}

impl Sink for Parquet {
    fn write(
        &mut self,
        carried: &mut dyn Iterator<Item = &str>,
        scores: Option<(&[f64], usize)>,
        added: &[String],
    ) -> io::Result<()> {
        for (column, cell) in self.carried.iter_mut().zip(carried) {
            column.push(cell.into());
        }
        self.levels.push(scores.is_some().into());
        if let Some((scores, predicted)) = scores {
            for (column, &score) in self.scores.iter_mut().zip(scores) {
                column.push(score);
            }
            self.texts[0].push(self.classes[predicted].clone());
            for (column, cell) in self.texts[1..].iter_mut().zip(added) {
                column.push(cell.as_str().into());
            }
        }
        let cells = self.levels.len() * (self.carried.len() + self.scores.len());
        if cells >= GROUP_CELLS { self.write_group() } else { Ok(()) }
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        if !self.levels.is_empty() {
            self.write_group()?;
        }
        self.writer.into_inner()?.commit()
    }
}
