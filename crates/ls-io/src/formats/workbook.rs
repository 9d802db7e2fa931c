//! Excel's .xlsx. A sheet has about a million rows at most, so it is read whole.

use std::io::BufReader;

use calamine::{DataRef, Reader, Xlsx, XlsxError};

use super::guard::guarded;
use super::opened::{Names, Opened};
use crate::error::{ErrorKind, Place, Result, listed, quoted};
use crate::input::Input;
use crate::limits::{MAX_CELLS, MAX_COLUMNS};
use crate::options::Setting;
use crate::row::{Row, Source};

/// A cell that is not empty: its row, its column, and a number or else NaN and a text.
type Cell = (u32, u32, f64, String);

pub(super) fn open(input: &Input) -> Result<Opened> {
    let mut workbook = guarded(input, ".xlsx", || {
        Xlsx::new(BufReader::new(input.file().map_err(std::io::Error::other)?))
    })?;
    let names = workbook.sheet_names();
    let mut cells_of =
        |name: &str, most| guarded(input, ".xlsx", || cells(&mut workbook, name, most));
    let sheet = match &input.options().sheet {
        // One name serves several files, and a workbook with a single sheet has no choice.
        Some(name) if names.contains(name) => name,
        Some(name) if names.len() > 1 => {
            return Err(input.error(
                ErrorKind::Columns,
                format_args!(
                    "there is no sheet {}; the sheets are {}",
                    quoted(name),
                    listed(&names)
                ),
            ));
        }
        _ => match names
            .iter()
            .filter(|name| !cells_of(name, 1).is_ok_and(|cells| cells.is_empty()))
            .collect::<Vec<_>>()[..]
        {
            [] => return Err(input.error(ErrorKind::Format, "every sheet is empty")),
            [only] => only,
            _ => {
                return Err(input.error(
                    ErrorKind::Ambiguous,
                    format_args!(
                        "choose one of the sheets {} with {}",
                        listed(&names),
                        input.setting(Setting::Sheet)
                    ),
                ));
            }
        },
    };
    let cells = cells_of(sheet, MAX_CELLS as usize)?;
    let (first, last) = cells
        .iter()
        .fold((u32::MAX, 0), |(first, last), cell| (first.min(cell.1), last.max(cell.1)));
    let width = last.saturating_sub(first) as usize + 1;
    if width > MAX_COLUMNS || cells.len() as u64 == MAX_CELLS {
        return Err(input.error(
            ErrorKind::Limit,
            format_args!(
                "the sheet is past the limits of {MAX_COLUMNS} columns and {MAX_CELLS} cells"
            ),
        ));
    }
    Ok(Opened::new(
        Box::new(Sheet { cells: cells.into_iter().peekable(), first, width }),
        Names::InRows,
    ))
}

fn cells(
    workbook: &mut Xlsx<BufReader<std::fs::File>>,
    sheet: &str,
    most: usize,
) -> Result<Vec<Cell>, XlsxError> {
    let mut reader = workbook.worksheet_cells_reader(sheet)?;
    let mut cells = Vec::new();
    while cells.len() < most
        && let Some(cell) = reader.next_cell()?
    {
        let (number, text) = match cell.get_value() {
            DataRef::Empty => continue,
            DataRef::Float(number) => (*number, String::new()),
            DataRef::Int(number) => (f64::NAN, number.to_string()),
            DataRef::Bool(value) => (f64::NAN, value.to_string().to_uppercase()),
            DataRef::SharedString(text) => (f64::NAN, (*text).to_owned()),
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
                (f64::NAN, text.clone())
            }
            DataRef::Error(error) => (f64::NAN, error.to_string()),
            DataRef::DateTime(date) => {
                let (year, month, day, hour, minute, second, _) = date.to_ymd_hms_milli();
                let text = format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}");
                (f64::NAN, text.trim_end_matches(" 00:00:00").to_owned())
            }
        };
        cells.push((cell.get_position().0, cell.get_position().1, number, text));
    }
    Ok(cells)
}

struct Sheet {
    cells: std::iter::Peekable<std::vec::IntoIter<Cell>>,
    /// The first column that is used.
    first: u32,
    width: usize,
}

impl Source for Sheet {
    fn read(&mut self, row: &mut Row) -> Result<bool> {
        let Some(index) = self.cells.peek().map(|cell| cell.0) else { return Ok(false) };
        let mut texts = vec![String::new(); self.width];
        (row.place, row.numbers) = (Place::Row(u64::from(index) + 1), vec![f64::NAN; self.width]);
        while let Some((_, column, number, text)) = self.cells.next_if(|cell| cell.0 == index) {
            let column = (column - self.first) as usize;
            (row.numbers[column], texts[column]) = (number, text);
        }
        row.texts = texts.into_iter().collect();
        Ok(true)
    }
}
