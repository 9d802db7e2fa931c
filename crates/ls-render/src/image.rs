//! The frame of an SVG image.

use crate::chart::LINE;
use crate::svg::{Point, shortened, text, text_width};

/// The image of a drawing of this size, with a note under it.
pub(crate) fn image(mut body: String, (width, mut y): Point, note: &str) -> String {
    for line in lines(note, width - 16.0) {
        body += &text((8.0, y + 12.0), "fill=\"#444\"", &line);
        y += LINE - 2.0;
    }
    let height = y.ceil() + 2.0;
    format!(
        "<svg width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
         font-family=\"Helvetica, Arial, sans-serif\" font-size=\"12.5\" role=\"img\">\n\
         <rect width=\"{width}\" height=\"{height}\" fill=\"#fff\"/>\n{body}</svg>\n"
    )
}

/// An image as a file of its own.
pub(crate) fn as_file(image: &str) -> String {
    image.replacen("<svg", "<svg xmlns=\"http://www.w3.org/2000/svg\"", 1)
}

/// The words of a text, in lines of this width.
fn lines(text: &str, width: f64) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if text_width(&format!("{line} {word}")) <= width => {
                *line += &format!(" {word}")
            }
            _ => lines.push(shortened(word, width)),
        }
    }
    lines
}
