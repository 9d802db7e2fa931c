use std::borrow::Cow;
use std::io;

use ls_core::Classes;

use super::destination::Destination;
use super::sink::Sink;

use crate::number;

struct Delimited {
    writer: csv::Writer<Destination>,
    classes: Vec<String>,
}

pub(super) fn create(
    destination: Destination,
    separator: u8,
    columns: &[String],
    classes: &Classes<String>,
) -> io::Result<Box<dyn Sink>> {
    let mut writer = csv::WriterBuilder::new()
        .delimiter(separator)
        .buffer_capacity(1 << 16)
        .from_writer(destination);
    writer.write_record(columns.iter().map(|name| inert(name).into_owned())).map_err(io_error)?;
    let classes = classes.labels().iter().map(|name| inert(name).into_owned()).collect();
    Ok(Box::new(Delimited { writer, classes }))
}

pub(super) fn write_all(
    destination: Destination,
    rows: impl Iterator<Item = Vec<String>>,
) -> io::Result<()> {
    let mut writer = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(destination);
    for row in rows {
        row.iter().try_for_each(|cell| writer.write_field(&*inert(cell))).map_err(io_error)?;
        writer.write_record(None::<&[u8]>).map_err(io_error)?;
    }
    writer.into_inner().map_err(csv::IntoInnerError::into_error)?.commit()
}

/// Text that a spreadsheet will not run as a formula. Numbers such as `-1` stay as they are.
fn inert(text: &str) -> Cow<'_, str> {
    let could_run = text.trim_start().starts_with(['=', '+', '-', '@']) && text.len() > 1;
    if could_run
        && !number::is_ambiguous(text)
        && number::parse(text, None).is_none_or(f64::is_infinite)
    {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        kind => io::Error::other(format!("{kind:?}")),
    }
}

impl Sink for Delimited {
    fn write(
        &mut self,
        carried: &mut dyn Iterator<Item = &str>,
        scores: Option<(&[f64], usize)>,
        added: &[String],
    ) -> io::Result<()> {
        let mut write = |cell: &str| self.writer.write_field(cell).map_err(io_error);
        for cell in carried {
            write(&inert(cell))?;
        }
        match scores {
            Some((scores, predicted)) => {
                scores.iter().try_for_each(|&score| write(zmij::Buffer::new().format(score)))?;
                write(&self.classes[predicted])?;
            }
            None => (0..=self.classes.len()).try_for_each(|_| write(""))?,
        }
        for cell in added {
            write(&inert(cell))?;
        }
        self.writer.write_record(None::<&[u8]>).map_err(io_error)
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        self.writer.into_inner().map_err(csv::IntoInnerError::into_error)?.commit()
    }
}
