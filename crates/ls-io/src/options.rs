/// What a file does not say about itself.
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
    /// The sheet of a workbook, or the file in a zip archive.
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
    /// The column of a target that says how many identical rows each row stands for.
    pub count: Option<String>,
    /// The column of a target that holds sampling weights.
    pub weight: Option<String>,
    /// The column of a target that tells its rows apart.
    pub id: Option<String>,
    /// The column that holds a judge's verdicts, or predicted labels, in place of scores.
    pub verdict: Option<String>,
    /// The columns that hold the scores, by name or position. Each file uses those that it has.
    pub score_columns: Vec<String>,
    /// The column that says which class a row's score is of.
    pub class_column: Option<String>,
    /// The column that says which item a row is about, where an item has a row for each class.
    pub item_column: Option<String>,
    /// Whether a target's labels enter its estimate. One that is no class is then an error.
    pub use_labels: bool,
    /// Whether a target's scores are carried to the output with its other columns.
    pub keep_scores: bool,
    /// What the program's own users call each setting, for the advice in errors and warnings.
    /// The default is [`Setting::name`].
    pub setting_names: Option<fn(Setting) -> &'static str>,
}

/// Something that a caller can state, and that a message may advise stating.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "most are the field of `Options` with that name")]
pub enum Setting {
    Encoding,
    Separator,
    Decimal,
    /// [`Options::header`], set to true.
    Header,
    /// `header`, set to false.
    NoHeader,
    Sheet,
    Label,
    Ignore,
    Categorical,
    Classes,
    Positive,
    Logits,
    CaseSensitive,
    Count,
    Weight,
    Id,
    /// The file of labels that [`LabelledScores::read`](crate::LabelledScores::read) takes.
    LabelFile,
    /// The column of groups that a [`ScoreReader`](crate::ScoreReader) takes.
    Group,
    /// The column that [`read_periods`](crate::read_periods) takes.
    Periods,
    Verdict,
    /// The file of the rows that were picked for labelling.
    Picked,
    ScoreColumns,
    ClassColumn,
    ItemColumn,
}

impl Setting {
    /// What a Rust program calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Encoding => "Options::encoding",
            Self::Separator => "Options::separator",
            Self::Decimal => "Options::decimal",
            Self::Sheet => "Options::sheet",
            Self::Label => "Options::label",
            Self::Ignore => "Options::ignore",
            Self::Categorical => "Options::categorical",
            Self::Classes => "Options::classes",
            Self::Positive => "Options::positive",
            Self::Logits => "Options::logits",
            Self::CaseSensitive => "Options::case_sensitive",
            Self::Count => "Options::count",
            Self::Weight => "Options::weight",
            Self::Id => "Options::id",
            Self::Header => "Options::header = Some(true)",
            Self::NoHeader => "Options::header = Some(false)",
            Self::LabelFile => "a file of labels",
            Self::Group => "the groups",
            Self::Periods => "the periods",
            Self::Verdict => "Options::verdict",
            Self::Picked => "PickedRows",
            Self::ScoreColumns => "Options::score_columns",
            Self::ClassColumn => "Options::class_column",
            Self::ItemColumn => "Options::item_column",
        }
    }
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
