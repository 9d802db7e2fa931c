//! The files of [`Samples`] as one table.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use crate::block::{Block, Cells};
use crate::cell::Cell;
use crate::error::{ErrorKind, Place, Result};
use crate::formats::{Names, Opened, Traits};
use crate::input::Input;
use crate::number::Mark;
use crate::samples::Samples;
use crate::table::Table;

/// The table, whose blocks each have rows of one file.
pub(crate) fn open(input: &Input, samples: &Samples) -> Result<Table> {
    let mut file = Table::open(&samples.open(0)?)?;
    let (names, has_header, mark) = (file.names.clone(), file.has_header, file.mark);
    let traits = Traits {
        format: format!("{} files of {}", samples.names().len(), file.traits.format),
        sparse: None,
        // Like an index, the name of a sample is no score, label or feature.
        index: [&file.traits.index[..], &[names.len()]].concat(),
        ..file.traits.clone()
    };
    let all = Names::Given([&names[..], &[Samples::COLUMN.to_owned()]].concat());
    let (progress, samples, first) = (input.clone(), samples.clone(), file.input.name().to_owned());
    let mut order: Arc<[usize]> = (0..names.len()).collect();
    let sample_names = Vec::from_iter(samples.names().map(str::to_owned));
    let mut index = 0;
    let source = move || loop {
        if let Some(block) = file.next_block()? {
            let name = sample_names[index].clone();
            let cells = Named { block, order: Arc::clone(&order), name };
            return Ok(Some(Block::new(file.input.name(), cells).into_pending()));
        }
        index += 1;
        if index >= samples.names().len() {
            return Ok(None);
        }
        progress.set_progress(index as u64, samples.names().len() as u64);
        file = Table::open(&samples.open(index)?)?;
        let found: Option<Arc<[usize]>> = match file.names == names {
            true => Some((0..names.len()).collect()),
            false => names.iter().map(|name| file.named(name)).collect(),
        };
        let marks = [mark, file.mark];
        let is_alike = file.width() == names.len()
            && (marks.contains(&Mark::Unknown)
                || (mark == Mark::Comma) == (file.mark == Mark::Comma));
        order = found.filter(|_| is_alike).ok_or_else(|| {
            let message = format_args!("its columns or its decimal mark are not those of {first}; make them alike or, if it is no sample, move it out of the folder");
            file.input.error(ErrorKind::Columns, message)
        })?;
    };
    let mut table = Table::new(input, Opened { source: Box::new(source), names: all, traits })?;
    table.has_header = has_header;
    Ok(table)
}

/// A block of one file, with its columns in the first file's order, and then the sample's name.
struct Named {
    block: Block,
    order: Arc<[usize]>,
    name: String,
}

impl Cells for Named {
    fn n_rows(&self) -> usize {
        self.block.n_rows()
    }

    fn place(&self, row: usize) -> Place {
        self.block.row(row).place()
    }

    fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        match self.order.get(column) {
            Some(&own) => self.block.row(row).cell(own),
            None if column == self.order.len() => Cell::String(self.name.as_str().into()),
            None => Cell::EMPTY,
        }
    }

    fn raw(&self, row: usize, column: usize) -> Cow<'_, str> {
        match self.order.get(column) {
            Some(&own) => self.block.row(row).raw(own),
            None => self.cell(row, column).raw(),
        }
    }

    #[cfg(feature = "arrow")]
    fn array(
        &self,
        rows: Range<usize>,
        column: usize,
    ) -> Option<(arrow_schema::FieldRef, arrow_array::ArrayRef)> {
        let start = self.block.range.start;
        self.block.cells.array(start + rows.start..start + rows.end, *self.order.get(column)?)
    }

    fn numbers(&self, rows: Range<usize>, columns: &[usize], mark: Mark) -> Vec<f64> {
        let start = self.block.range.start;
        match columns
            .iter()
            .map(|&column| self.order.get(column).copied())
            .collect::<Option<Vec<_>>>()
        {
            Some(own) => self.block.cells.numbers(start + rows.start..start + rows.end, &own, mark),
            None => vec![f64::NAN; rows.len() * columns.len()],
        }
    }
}
