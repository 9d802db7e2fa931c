//! A file as text, with its first lines at hand.

use std::io::{BufRead, BufReader, Cursor, Read};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::error::{Error, ErrorKind, Place, Result, quoted};
use crate::input::Input;
use crate::limits::MAX_LINE;
use crate::options::Setting;

/// The head grows in steps of this many bytes until it has enough lines to show the file's form.
const HEAD_STEP: u64 = 1 << 16;
const HEAD_LINES: usize = 20;

pub(super) struct Text {
    pub(super) input: Input,
    head: Vec<u8>,
    is_whole: bool,
    rest: Box<dyn Read + Send>,
}

impl Text {
    pub(super) fn open(input: &Input) -> Result<Self> {
        let encoding = input.options().encoding.as_ref().map(|label| {
            let unknown = || {
                format!(
                    "{} is no known {}; try windows-1252",
                    quoted(label),
                    input.setting(Setting::Encoding)
                )
            };
            Encoding::for_label(label.as_bytes())
                .ok_or_else(|| input.error(ErrorKind::Format, unknown()))
        });
        let mut rest = DecodeReaderBytesBuilder::new()
            .encoding(encoding.transpose()?)
            .bom_override(true)
            .utf8_passthru(input.options().encoding.is_none())
            .strip_bom(true)
            .build(input.bytes()?);

        let mut head = Vec::new();
        let mut lines = 0;
        let mut is_whole = false;
        while lines < 2 * HEAD_LINES && !is_whole && (head.len() as u64) < 2 * MAX_LINE {
            let read = rest
                .by_ref()
                .take(HEAD_STEP)
                .read_to_end(&mut head)
                .map_err(Error::io(input.name()))?;
            lines += head[head.len() - read..].iter().filter(|&&byte| is_line_end(byte)).count();
            is_whole = read == 0;
        }
        if head.contains(&0) {
            let message = format!(
                "this is not text, nor any other format that is read; for UTF-16 with no \
                 byte-order mark, pass {}",
                input.advice(&[(Setting::Encoding, "utf-16le")])
            );
            return Err(input.error(ErrorKind::Format, message));
        }
        is_whole |= (head.len() as u64) < HEAD_STEP;
        Ok(Self { input: input.clone(), head, is_whole, rest: Box::new(rest) })
    }

    /// The first whole lines.
    pub(super) fn head(&self) -> &[u8] {
        let end = self.head.iter().rposition(|&byte| is_line_end(byte)).unwrap_or(0);
        if self.is_whole { &self.head } else { &self.head[..end] }
    }

    /// All of the text, from its start.
    pub(super) fn into_reader(self) -> Box<dyn Read + Send> {
        Box::new(Cursor::new(self.head).chain(self.rest))
    }
}

impl Input {
    /// A short file, such as one of settings, as text.
    ///
    /// # Errors
    ///
    /// It cannot be read, is not text, or is over 16 MiB long.
    pub fn text(&self) -> Result<String> {
        let mut reader = Text::open(self)?.into_reader().take(MAX_LINE);
        let mut text = String::new();
        reader.read_to_string(&mut text).map_err(Error::io(self.name()))?;
        if reader.limit() == 0 {
            return Err(self.error(ErrorKind::Limit, "the file is too long to be one of settings"));
        }
        Ok(text)
    }
}

/// Text, one line at a time.
pub(super) struct LineReader {
    input: Input,
    reader: BufReader<Box<dyn Read + Send>>,
    number: u64,
    pub(super) text: String,
}

impl LineReader {
    pub(super) fn new(text: Text) -> Self {
        Self {
            input: text.input.clone(),
            reader: BufReader::new(text.into_reader()),
            number: 0,
            text: String::new(),
        }
    }

    /// Puts the next line in `self.text`, or returns `false` at the end.
    pub(super) fn advance(&mut self) -> Result<bool> {
        let mut bytes = std::mem::take(&mut self.text).into_bytes();
        bytes.clear();
        self.number += 1;
        if self
            .reader
            .by_ref()
            .take(MAX_LINE)
            .read_until(b'\n', &mut bytes)
            .map_err(Error::io(self.input.name()))? as u64
            == MAX_LINE
        {
            return Err(line_too_long(&self.input, self.number));
        }
        self.text = String::from_utf8(bytes).map_err(|_| not_utf8(&self.input, self.number))?;
        Ok(!self.text.is_empty())
    }

    pub(super) fn place(&self) -> Place {
        Place::Line(self.number)
    }

    pub(super) fn error(&self, message: impl std::fmt::Display) -> Error {
        self.input.error(ErrorKind::Format, message).at(self.place())
    }
}

#[inline]
pub(super) fn is_line_end(byte: u8) -> bool {
    (byte == b'\n') | (byte == b'\r')
}

/// The line ends in some text, which does not stop between the two bytes of one.
pub(super) fn count_lines(text: &[u8]) -> u64 {
    let lone_returns =
        memchr::memchr_iter(b'\r', text).filter(|&at| text.get(at + 1) != Some(&b'\n'));
    (memchr::memchr_iter(b'\n', text).count() + lone_returns.count()) as u64
}

pub(super) fn not_utf8(input: &Input, line: u64) -> Error {
    let message = format!(
        "the text is not UTF-8, and does not say its encoding; for most files from Windows, pass {}",
        input.advice(&[(Setting::Encoding, "windows-1252")])
    );
    input.error(ErrorKind::Ambiguous, message).at(Place::Line(line))
}

pub(super) fn line_too_long(input: &Input, line: u64) -> Error {
    let message = format!(
        "the line is longer than the limit of {} MiB; is a quote left open?",
        MAX_LINE >> 20
    );
    input.error(ErrorKind::Limit, message).at(Place::Line(line))
}
