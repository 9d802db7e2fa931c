//! One Parquet file, with its columns decoded side by side.

use std::io::{BufReader, Read};

use arrow_array::ArrayRef;
use arrow_schema::FieldRef;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder};
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};
use rayon::prelude::*;

use super::schema;
use crate::block::Block;
use crate::error::Result;
use crate::formats::arrow::{Batch, check_zones};
use crate::formats::guard::guarded;
use crate::formats::opened::{Names, Opened};
use crate::input::{Input, Reader};
use crate::limits::block_rows;

/// What pandas calls an index that has no name.
const UNNAMED_INDEX: &str = "__index_level_0__";

/// The columns are dealt to so many readers at most, which any threads run.
const MOST_READERS: usize = 32;

pub(crate) fn open(input: &Input) -> Result<Opened> {
    let mut file = File::open(input)?;
    let (names, index) = (file.names(), file.index.clone());
    let source = move || {
        file.input.set_progress(file.first, file.n_rows);
        Ok(file.next()?.map(|batch| Block::new(file.input.name(), batch).into_pending()))
    };
    let mut opened = Opened::new("Parquet", Box::new(source), Names::Given(names));
    opened.traits.index = index;
    Ok(opened)
}

pub(super) struct File {
    pub(super) input: Input,
    fields: Vec<FieldRef>,
    /// The columns in which pandas stored its index.
    pub(super) index: Vec<usize>,
    readers: Vec<ParquetRecordBatchReader>,
    n_rows: u64,
    /// The rows that have been given.
    first: u64,
}

impl File {
    pub(super) fn open(input: &Input) -> Result<Self> {
        let file = input.reader()?;
        let (metadata, fields, pandas) = guarded(input, "Parquet", || schema::load(&file))?;
        check_zones(input, &fields)?;
        let stored = metadata.metadata();
        let n_rows = stored.file_metadata().num_rows().unsigned_abs();
        // A list has many values in a row.
        let chunks = stored.row_groups().iter().flat_map(|group| group.columns());
        let n_values: f64 = chunks.map(|chunk| chunk.num_values() as f64).sum();
        let rows = block_rows((n_values / n_rows.max(1) as f64) as usize);
        let reader = |roots: &[usize]| {
            let mask = ProjectionMask::roots(metadata.parquet_schema(), roots.iter().copied());
            let builder =
                ParquetRecordBatchReaderBuilder::new_with_metadata(file.clone(), metadata.clone());
            guarded(input, "Parquet", || {
                builder.with_projection(mask).with_batch_size(rows).build()
            })
        };
        let roots = Vec::from_iter(0..fields.len());
        let readers = roots
            .chunks(roots.len().div_ceil(MOST_READERS).max(1))
            .map(reader)
            .collect::<Result<_>>()?;
        let levels = pandas["index_columns"].as_array().into_iter().flatten();
        let index = levels
            .filter_map(|level| fields.iter().position(|field| level == field.name()))
            .collect();
        Ok(Self { input: input.clone(), fields, index, readers, n_rows, first: 0 })
    }

    pub(super) fn names(&self) -> Vec<String> {
        let shown = |field: &FieldRef| {
            if field.name() == UNNAMED_INDEX { String::new() } else { field.name().clone() }
        };
        self.fields.iter().map(shown).collect()
    }

    pub(super) fn next(&mut self) -> Result<Option<Batch>> {
        let arrays = guarded(&self.input, "Parquet", || {
            let parts: Vec<_> = self.readers.par_iter_mut().filter_map(Iterator::next).collect();
            let mut arrays: Vec<ArrayRef> = Vec::new();
            for part in parts {
                arrays.extend_from_slice(part?.columns());
            }
            let is_whole = match arrays.first() {
                None => self.first == self.n_rows,
                Some(first) => {
                    arrays.len() == self.fields.len()
                        && arrays.iter().all(|array| array.len() == first.len())
                }
            };
            if is_whole {
                Ok(arrays)
            } else {
                Err(ParquetError::General("its rows do not add up".to_owned()))
            }
        })?;
        let Some(len) = arrays.first().map(|array| array.len() as u64) else { return Ok(None) };
        self.first += len;
        Ok(Some(Batch {
            first: self.first - len + 1,
            columns: self.fields.iter().cloned().zip(arrays).collect(),
        }))
    }
}

impl Length for Reader {
    fn len(&self) -> u64 {
        self.len
    }
}

impl ChunkReader for Reader {
    type T = BufReader<Self>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        Ok(BufReader::new(self.at(start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<bytes::Bytes, ParquetError> {
        if start.saturating_add(length as u64) > self.len {
            return Err(ParquetError::EOF("a part lies past the end".to_owned()));
        }
        let mut bytes = vec![0; length];
        self.at(start).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}
