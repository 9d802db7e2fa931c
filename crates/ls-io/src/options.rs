/// What a file does not say about itself. Each field is the command line's flag of that name.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The encoding of text with no byte-order mark, as a WHATWG label. The default is UTF-8.
    pub encoding: Option<String>,
    /// The separator of delimited text. A space stands for any run of spaces.
    pub separator: Option<u8>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// Whether the first row names the columns.
    pub header: Option<bool>,
    /// The sheet of a workbook.
    pub sheet: Option<String>,
    /// The label column, by name or by its position from 1.
    pub label: Option<String>,
    /// Columns that are neither features nor classes, by name or position.
    pub ignore: Vec<String>,
    /// Feature columns that hold categories even where they look like numbers.
    pub categorical: Vec<String>,
    /// The classes, in the order of probability columns that are not named for them.
    pub classes: Vec<String>,
    /// The class that a single score column gives the probability of.
    pub positive: Option<String>,
    /// Whether scores are logits or log-probabilities.
    pub logits: bool,
    /// Whether labels that differ only in letter case are different classes.
    pub case_sensitive: bool,
}

/// The mark between the whole part of a number and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decimal {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}
