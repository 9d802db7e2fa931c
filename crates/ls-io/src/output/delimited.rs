//! Rows as delimited text.

use crate::cell::could_run;

/// Appends a cell and its separator. Text that a spreadsheet would run gets an apostrophe.
pub(super) fn push_cell(line: &mut Vec<u8>, text: &str, separator: u8) {
    let needs_quotes =
        text.bytes().any(|byte| matches!(byte, b'"' | b'\n' | b'\r') || byte == separator);
    if needs_quotes {
        line.push(b'"');
    }
    if could_run(text) {
        line.push(b'\'');
    }
    if needs_quotes {
        line.extend_from_slice(text.replace('"', "\"\"").as_bytes());
        line.push(b'"');
    } else {
        line.extend_from_slice(text.as_bytes());
    }
    line.push(separator);
}

/// Turns the last separator into a line end.
pub(super) fn end_line(line: &mut Vec<u8>) {
    line.pop();
    line.push(b'\n');
}

pub(super) fn line(cells: &[String], separator: u8) -> Vec<u8> {
    let mut line = Vec::new();
    for cell in cells {
        push_cell(&mut line, cell, separator);
    }
    end_line(&mut line);
    line
}
