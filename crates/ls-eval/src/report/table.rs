//! A table of a report, in no format yet.

/// All its strings are plain text.
pub(super) struct Table {
    pub(super) title: String,
    pub(super) caption: String,
    pub(super) header: Vec<String>,
    pub(super) rows: Vec<(String, Vec<Entry>)>,
}

#[derive(Clone, Default)]
pub(super) struct Entry {
    pub(super) text: String,
    pub(super) is_bold: bool,
}

impl From<String> for Entry {
    fn from(text: String) -> Self {
        Self { text, is_bold: false }
    }
}
