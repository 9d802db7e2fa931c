//! One Parquet file, with its columns decoded side by side.

use std::io::{BufReader, Read};

use parquet::column::reader::ColumnReader;
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, FileReader, Length, SerializedFileReader};
use parquet::schema::types::{SchemaDescPtr, TypePtr};
use rayon::prelude::*;

use super::columns::Columns;
use super::leaf::Leaf;
use crate::block::{Block, Pending};
use crate::error::Result;
use crate::formats::guard::guarded;
use crate::formats::opened::{Names, Opened};
use crate::input::{Input, Reader};
use crate::limits::block_rows;

/// What pandas calls an index that has no name.
const UNNAMED_INDEX: &str = "__index_level_0__";

pub(crate) fn open(input: &Input) -> Result<Opened> {
    let mut file = File::open(input)?;
    let (names, index) = file.names();
    let file_input = input.clone();
    let source = move || {
        file_input.set_progress(file.first, file.n_rows);
        file.next()
    };
    let mut opened = Opened::new("Parquet", Box::new(source), Names::Given(names));
    opened.traits.index = index;
    Ok(opened)
}

pub(super) struct File {
    input: Input,
    reader: SerializedFileReader<Reader>,
    schema: SchemaDescPtr,
    /// The order in which its columns are given.
    pub(super) order: Vec<usize>,
    pub(super) partitions: Vec<String>,
    n_rows: u64,
    /// The rows that have been given.
    first: u64,
    next_group: usize,
    /// The readers of the current row group, and the rows that they still have.
    leaves: Vec<ColumnReader>,
    left: usize,
}

impl File {
    pub(super) fn open(input: &Input) -> Result<Self> {
        let file = input.reader()?;
        let reader = guarded(input, "Parquet", || SerializedFileReader::new(file))?;
        let metadata = reader.metadata().file_metadata();
        Ok(Self {
            input: input.clone(),
            schema: metadata.schema_descr_ptr(),
            order: (0..metadata.schema().get_fields().len()).collect(),
            n_rows: metadata.num_rows().unsigned_abs(),
            reader,
            partitions: Vec::new(),
            first: 0,
            next_group: 0,
            leaves: Vec::new(),
            left: 0,
        })
    }

    pub(super) fn fields(&self) -> &[TypePtr] {
        self.schema.root_schema().get_fields()
    }

    /// The names of its columns, and which of them pandas stored its index in.
    pub(super) fn names(&self) -> (Vec<String>, Vec<usize>) {
        let notes = self.reader.metadata().file_metadata().key_value_metadata();
        let pandas = notes.into_iter().flatten().find(|note| note.key == "pandas");
        let pandas: serde_json::Value = pandas
            .and_then(|note| serde_json::from_str(note.value.as_ref()?).ok())
            .unwrap_or_default();
        let names: Vec<&str> = self.fields().iter().map(|field| field.name()).collect();
        let levels = pandas["index_columns"].as_array().into_iter().flatten();
        let index =
            levels.filter_map(|level| names.iter().position(|name| level == name)).collect();
        let shown = |name: &&str| if *name == UNNAMED_INDEX { "" } else { name }.to_owned();
        (names.iter().map(shown).collect(), index)
    }

    pub(super) fn next(&mut self) -> Result<Option<Pending>> {
        let input = self.input.clone();
        let columns = guarded(&input, "Parquet", || self.read())?;
        Ok(columns.map(|columns| Block::new(input.name(), columns).into_pending()))
    }

    fn read(&mut self) -> Result<Option<Columns>, ParquetError> {
        while self.left == 0 {
            self.leaves.clear();
            if self.next_group == self.reader.num_row_groups() {
                let lost = || ParquetError::General("its row groups do not add up".to_owned());
                return if self.first == self.n_rows { Ok(None) } else { Err(lost()) };
            }
            let group = self.reader.get_row_group(self.next_group)?;
            let readers = (0..group.num_columns()).map(|leaf| group.get_column_reader(leaf));
            self.leaves = readers.collect::<Result<_, _>>()?;
            self.left = usize::try_from(group.metadata().num_rows())?;
            self.next_group += 1;
        }
        // A list has many values in a row.
        let group = self.reader.metadata().row_group(self.next_group - 1);
        let n_values: i64 = group.columns().iter().map(|column| column.num_values()).sum();
        let len = self.left.min(block_rows(usize::try_from(n_values / group.num_rows())?));
        let columns = self.schema.columns();
        let leaves = self.leaves.par_iter_mut().zip(columns);
        let leaves: Vec<_> =
            leaves.map(|(reader, column)| Leaf::read(reader, column, len)).collect();

        let mut parts: Vec<Vec<Leaf>> = self.order.iter().map(|_| Vec::new()).collect();
        for (index, leaf) in leaves.into_iter().enumerate() {
            parts[self.schema.get_column_root_idx(index)].push(leaf?);
        }
        let field = |&i: &usize| (self.fields()[i].clone(), std::mem::take(&mut parts[i]));
        let fields = self.order.iter().map(field).collect();
        let columns =
            Columns { first: self.first, len, fields, partitions: self.partitions.clone() };
        self.first += len as u64;
        self.left -= len;
        Ok(Some(columns))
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
