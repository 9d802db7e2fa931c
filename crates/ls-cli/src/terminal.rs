//! Results go to standard output; warnings and progress go to standard error.

use std::fmt::Display;
use std::io::{self, Write};

use comfy_table::{CellAlignment, Table, presets};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::failure::{Failure, Result};

/// Prints a line or more of results.
pub fn print(text: impl Display) -> Result<()> {
    writeln!(io::stdout().lock(), "{text}").map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
        _ => Failure::Data(format!("standard output: {error}")),
    })
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(serde_json::to_string(value)?)
}

/// Prints a warning or an error. If standard error is closed, there is nobody left to tell.
pub fn note(level: &str, message: impl Display) {
    let _ = writeln!(io::stderr().lock(), "{level}: {}", printable(&message.to_string()));
}

/// A table with names in its first column and numbers in the others.
pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header);
    table.add_rows(
        rows.into_iter().map(|row| row.iter().map(|cell| printable(cell)).collect::<Vec<_>>()),
    );
    for column in table.column_iter_mut().skip(1) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    table.trim_fmt()
}

/// A confidence level, such as 95%.
pub fn level(level: f64) -> String {
    format!("{}%", (level * 1e6).round() / 1e4)
}

/// A share in a sentence.
pub fn percent(share: f64) -> String {
    match 100.0 * share {
        0.0 => "0%".to_owned(),
        ..0.005 => "under 0.01%".to_owned(),
        small @ ..1.0 => format!("{small:.2}%"),
        large => format!("{large:.1}%"),
    }
}

/// A paragraph, in lines that fit a usual terminal.
pub fn wrapped(text: &str) -> String {
    textwrap::fill(
        text,
        textwrap::Options::new(100).word_splitter(textwrap::WordSplitter::NoHyphenation),
    )
}

/// Some sentences as a paragraph, after a heading such as `How sure: `. It is `None` if there are none.
pub fn paragraph(
    heading: &str,
    sentences: impl IntoIterator<Item = Option<String>>,
) -> Option<String> {
    let sentences = Vec::from_iter(sentences.into_iter().flatten());
    (!sentences.is_empty())
        .then(|| wrapped(&printable(&format!("{heading}{}", sentences.join(" ")))))
}

/// A number of things, such as "1 row" or "2 rows".
pub fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}

/// A user's text with nothing in it that a terminal would obey.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() && c != '\n' { ' ' } else { c }).collect()
}

/// A bar that shows only on a terminal, and leaves nothing behind.
pub struct Progress(ProgressBar);

impl Progress {
    const STEPS: u64 = 1_000;

    pub fn new(task: &'static str) -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}% {eta}")
            .expect("the template is valid");
        Self(
            ProgressBar::new(Self::STEPS)
                .with_style(style)
                .with_message(task)
                .with_finish(ProgressFinish::AndClear),
        )
    }

    /// Moves to a share of the work, from 0 to 1.
    pub fn set(&self, done: f64) {
        self.0.set_position((done * Self::STEPS as f64) as u64);
    }
}
