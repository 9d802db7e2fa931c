//! Excel's .xlsx. A sheet has about a million rows at most, so it is read whole.

use std::io::BufReader;

use calamine::{DataRef, Reader, Xlsx, XlsxError};

use super::guard::guarded;
use super::opened::{Names, Opened, gathered};
use crate::cell::{Cell, date_if_midnight};
use crate::error::{ErrorKind, Place, Result, listed, quoted};
use crate::input::{self, Input};
use crate::limits::{MAX_CELLS, MAX_COLUMNS};
use crate::options::Setting;

/// A cell that is not empty: its row, its column, and its value unless it is a formula with none.
type Placed = (u32, u32, Option<Cell<'static>>);

pub(super) fn open(input: &Input) -> Result<Opened> {
    let file = BufReader::new(input.reader()?);
    let mut workbook = guarded(input, ".xlsx", || Xlsx::new(file))?;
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
                        "the sheets are {}; to choose one, pass {}",
                        listed(&names),
                        input.choices(Setting::Sheet, &names)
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
    let mut cells = cells.into_iter().peekable();
    let file = input.clone();
    let records = std::iter::from_fn(move || {
        let row = cells.peek()?.0;
        let place = Place::Row(u64::from(row) + 1);
        let mut record = vec![Cell::EMPTY; width];
        while let Some((_, column, value)) = cells.next_if(|cell| cell.0 == row) {
            let Some(value) = value else {
                let message = format_args!(
                    "cell {}{} has a formula and no saved value; open the workbook in a spreadsheet, and save it",
                    letters(column),
                    row + 1
                );
                return Some(Err(file.error(ErrorKind::Value, message).at(place)));
            };
            record[(column - first) as usize] = value;
        }
        Some(Ok((place, record)))
    });
    Ok(Opened::new("Excel", gathered(input, records), Names::InRows))
}

/// A spreadsheet's name for the column with this number from 0.
fn letters(column: u32) -> String {
    let last = char::from(b'A' + (column % 26) as u8);
    if column < 26 { last.to_string() } else { format!("{}{last}", letters(column / 26 - 1)) }
}

fn cells(
    workbook: &mut Xlsx<BufReader<input::Reader>>,
    sheet: &str,
    most: usize,
) -> Result<Vec<Placed>, XlsxError> {
    let mut reader = workbook.worksheet_cells_reader(sheet)?;
    let mut cells = Vec::new();
    while cells.len() < most
        && let Some(cell) = reader.next_cell_with_formula()?
    {
        let text = |text: String| Some(Cell::Text(text.into()));
        let value = match cell.value {
            DataRef::Empty if cell.formula.is_some() => None,
            DataRef::Empty => continue,
            DataRef::SharedString(blank) if blank.trim().is_empty() => continue,
            DataRef::String(blank) if blank.trim().is_empty() => continue,
            DataRef::Float(number) => Some(Cell::Number(number)),
            DataRef::Int(number) => text(number.to_string()),
            DataRef::Bool(value) => text(value.to_string().to_uppercase()),
            DataRef::SharedString(value) => text(value.to_owned()),
            DataRef::String(value) | DataRef::DateTimeIso(value) | DataRef::DurationIso(value) => {
                text(value)
            }
            DataRef::Error(error) => text(error.to_string()),
            DataRef::DateTime(date) => {
                let (year, month, day, hour, minute, second, _) = date.to_ymd_hms_milli();
                let time = format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}");
                text(date_if_midnight(time))
            }
        };
        cells.push((cell.pos.0, cell.pos.1, value));
    }
    Ok(cells)
}
