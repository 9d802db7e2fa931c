//! JSON lines, or one JSON array of rows. An object's keys are columns, and a nested value is one cell.

use std::collections::HashMap;
use std::fmt;
use std::io::Read;

use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::opened::{Names, Opened, UNNAMED_SCORES, gathered};
use super::text::{LineReader, Text};
use crate::cell::Cell;
use crate::error::{Error, ErrorKind, Place, Result};
use crate::input::Input;
use crate::limits::MAX_COLUMNS;

/// One array is held whole.
const MAX_ARRAY_BYTES: u64 = 1 << 30;

type Values = Box<dyn Iterator<Item = Result<(Place, String)>> + Send>;

pub(super) fn is_json(head: &str) -> bool {
    let is_start = |text: &str| {
        serde_json::from_str::<IgnoredAny>(text).map_or_else(|error| error.is_eof(), |_| true)
    };
    let head = head.trim_start();
    head.starts_with(['{', '[']) && is_start(head.lines().next().unwrap_or_default())
}

pub(super) fn open(input: &Input, head: &str) -> Result<Opened> {
    let mut lines = head.lines().map(str::trim).filter(|line| !line.is_empty());
    let first = lines.next().unwrap_or_default();
    let is_one_value = lines.next().is_none() || serde_json::from_str::<IgnoredAny>(first).is_err();
    let is_named_lines = [".jsonl", ".ndjson"].iter().any(|end| input.name().contains(end));
    let is_array = first.starts_with('[') && is_one_value && !is_named_lines;
    let values = || if is_array { elements(input) } else { lines_of(input) };

    if is_one_value && first.starts_with('{') && is_pandas_object(input)? {
        let message = "it is one object for the whole table, as pandas writes by default; save it with orient=\"records\"";
        return Err(input.error(ErrorKind::Format, message));
    }

    // Only the whole file shows which keys there are.
    let mut names = Vec::new();
    let mut columns = HashMap::new();
    for value in values()? {
        let (place, text) = value?;
        for (key, _) in fields(input, place, &text)? {
            columns.entry(key).or_insert_with_key(|key| {
                names.push(key.clone());
                names.len() - 1
            });
        }
        if names.len() > MAX_COLUMNS {
            return Err(input.too_many_columns());
        }
    }
    let file = input.clone();
    let records = values()?.map(move |value| {
        let (place, text) = value?;
        let mut cells = vec![Cell::EMPTY; columns.len()];
        for (key, value) in fields(&file, place, &text)? {
            if let Some(&column) = columns.get(&key) {
                cells[column] = cell(value);
            }
        }
        Ok((place, cells))
    });
    let format = if is_array { "JSON" } else { "JSON lines" };
    Ok(Opened::new(format, gathered(input, records), Names::Given(names)))
}

/// Whether the file is one object of columns or of rows that all have the same keys, or one with `data` in it.
fn is_pandas_object(input: &Input) -> Result<bool> {
    let mut text = String::new();
    Text::open(input)?
        .into_reader()
        .take(MAX_ARRAY_BYTES)
        .read_to_string(&mut text)
        .map_err(Error::io(input.name()))?;
    let Ok(Fields(fields)) = serde_json::from_str(&text) else { return Ok(false) };
    let has = |key: &str| fields.iter().any(|field| field.0 == key);
    let keys = |field: &(String, &RawValue)| {
        serde_json::from_str(field.1.get())
            .ok()
            .map(|Fields(inner)| Vec::from_iter(inner.into_iter().map(|field| field.0)))
    };
    let first = fields.first().and_then(keys);
    Ok((has("data") && (has("columns") || has("schema")))
        || (first.is_some() && fields.len() > 1 && fields.iter().all(|field| keys(field) == first)))
}

fn lines_of(input: &Input) -> Result<Values> {
    let mut lines = LineReader::new(Text::open(input)?);
    let mut next = move || {
        while lines.advance()? {
            if !lines.text.trim().is_empty() {
                return Ok(Some((lines.place(), lines.text.trim().to_owned())));
            }
        }
        Ok(None)
    };
    Ok(Box::new(std::iter::from_fn(move || next().transpose())))
}

fn elements(input: &Input) -> Result<Values> {
    let mut reader = Text::open(input)?.into_reader().take(MAX_ARRAY_BYTES);
    let mut text = String::new();
    reader.read_to_string(&mut text).map_err(Error::io(input.name()))?;
    if reader.limit() == 0 {
        let message = "one JSON array is past the limit of 1 GiB; save it as JSON lines";
        return Err(input.error(ErrorKind::Limit, message));
    }
    let rows: Vec<Box<RawValue>> =
        serde_json::from_str(&text).map_err(|error| damaged(input, &error))?;
    let row = |(value, row): (Box<RawValue>, u64)| Ok((Place::Row(row), value.get().to_owned()));
    Ok(Box::new(rows.into_iter().zip(1..).map(row)))
}

fn fields<'a>(input: &Input, place: Place, text: &'a str) -> Result<Vec<(String, &'a RawValue)>> {
    let fields = if text.starts_with('{') {
        serde_json::from_str(text).map(|Fields(fields)| fields)
    } else {
        serde_json::from_str(text).map(|value| vec![(UNNAMED_SCORES.to_owned(), value)])
    };
    fields.map_err(|error| damaged(input, &error).at(place))
}

fn damaged(input: &Input, error: &serde_json::Error) -> Error {
    let cause = error.to_string().replace(" at line 1 column ", " at character ");
    input.error(ErrorKind::Format, format_args!("the JSON is damaged or cut short: {cause}"))
}

fn cell(value: &RawValue) -> Cell<'static> {
    match value.get() {
        "null" => Cell::EMPTY,
        text if text.starts_with('"') => {
            Cell::String(serde_json::from_str(text).unwrap_or_else(|_| text.to_owned()).into())
        }
        text => Cell::Text(text.to_owned().into()),
    }
}

/// An object's fields, in their order.
struct Fields<'a>(Vec<(String, &'a RawValue)>);

impl<'a> Deserialize<'a> for Fields<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Fields<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(field) = map.next_entry()? {
            self.0.push(field);
        }
        Ok(self)
    }
}
