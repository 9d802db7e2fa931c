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
    /// The column of a target that says how many identical rows each row stands for. It serves a holdout that has it too.
    pub count: Option<String>,
    /// In the same way, the column that holds sampling weights.
    pub weight: Option<String>,
    /// The holdout's own column of counts.
    pub holdout_count: Option<String>,
    /// The holdout's own column of sampling weights.
    pub holdout_weight: Option<String>,
    /// The column whose equal values mark rows that are not independent, in each file that has it. By default it is
    /// one that is named as an id.
    pub cluster: Option<String>,
    /// Whether a target's rows are only corrected or predicted one by one, so that it does not matter how they were drawn.
    pub row_by_row: bool,
    /// Whether a table is one part of a target. What is judged by a target's first rows is then left to the caller,
    /// who reads [`FIRST_ROWS`](crate::FIRST_ROWS) of the whole as a table of their own.
    pub is_part: bool,
    /// The column of a target that tells its rows apart.
    pub id: Option<String>,
    /// The column that holds a judge's verdicts, or predicted labels, in place of scores.
    pub verdict: Option<String>,
    /// The columns that hold the scores, by name or position. Each file uses those that it has.
    pub score_columns: Vec<String>,
    /// The column that says which class a row's score is of, or one for each of the score columns.
    pub class_columns: Vec<String>,
    /// The columns that say which item a row is about, where an item has a row for each class.
    pub item_columns: Vec<String>,
    /// Whether each item's scores are in consecutive rows, and no column names the item.
    pub stacked: bool,
    /// Whether each row's scores are scaled to sum to 1, as one sigmoid for each class needs.
    pub normalize: bool,
    /// Whether a target's labels enter its estimate. One that looks like a slip is then an error.
    pub use_labels: bool,
    /// Whether a target's scores are carried to the output with its other columns.
    pub keep_scores: bool,
    /// What the program's own users call each setting, for the advice in errors and warnings.
    /// The default is [`Setting::name`]. A name that ends in `=` is written with its value as Python would.
    /// An empty name says that the program has no such setting, so that it is not advised.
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
    HoldoutCount,
    HoldoutWeight,
    Cluster,
    Id,
    /// The file of labels that [`LabelledScores::read`](crate::LabelledScores::read) takes.
    LabelFile,
    /// The column of groups that a [`ScoreReader`](crate::ScoreReader) takes.
    Group,
    /// The column that [`read_periods`](crate::read_periods) takes.
    Periods,
    /// The columns that [`read_covariates`](crate::read_covariates) takes.
    Covariates,
    Verdict,
    /// The file of the rows that were picked for labelling.
    Picked,
    ScoreColumns,
    ClassColumn,
    ItemColumn,
    Stacked,
    Normalize,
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
            Self::HoldoutCount => "Options::holdout_count",
            Self::HoldoutWeight => "Options::holdout_weight",
            Self::Cluster => "Options::cluster",
            Self::Id => "Options::id",
            Self::Header => "Options::header = Some(true)",
            Self::NoHeader => "Options::header = Some(false)",
            Self::LabelFile => "a file of labels",
            Self::Group => "the groups",
            Self::Periods => "the periods",
            Self::Covariates => "the covariates",
            Self::Verdict => "Options::verdict",
            Self::Picked => "PickedRows",
            Self::ScoreColumns => "Options::score_columns",
            Self::ClassColumn => "Options::class_columns",
            Self::ItemColumn => "Options::item_columns",
            Self::Stacked => "Options::stacked",
            Self::Normalize => "Options::normalize",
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
