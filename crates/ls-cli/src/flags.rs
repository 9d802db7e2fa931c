//! Flags that several commands share.

use clap::Args;
use ls_analyze::time::{DateOrder, TimeReader};
use ls_io::{Decimal, Options, ScoreForm, Setting};

use crate::failure::{Failure, Result};
use crate::help;

/// What a file does not say about itself.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = help::READING)]
pub struct FileFlags {
    /// The label column, by name or position [default: label]
    #[arg(long, value_name = "COLUMN")]
    pub label: Option<String>,

    /// Columns that are neither features nor probabilities
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    pub ignore: Vec<String>,

    /// The classes, in the order of columns that are not named for them
    #[arg(long, value_name = "NAMES", value_delimiter = ',', allow_hyphen_values = true)]
    pub classes: Vec<String>,

    /// Labels that differ only in letter case are different classes
    #[arg(long)]
    pub case_sensitive: bool,

    /// The encoding of text that is not UTF-8, such as windows-1252
    #[arg(long)]
    pub encoding: Option<String>,

    /// The separator: one character, `tab` or `space` [default: detected]
    #[arg(long, value_parser = separator)]
    pub separator: Option<u8>,

    /// The decimal mark: `point` or `comma` [default: detected]
    #[arg(long, value_name = "MARK", value_parser = decimal)]
    pub decimal: Option<Decimal>,

    /// The first row names the columns [default: detected]
    #[arg(long, conflicts_with = "no_header")]
    pub header: bool,

    /// The first row is data
    #[arg(long)]
    pub no_header: bool,

    /// The sheet of a workbook, or the file in a zip archive, where there are several
    #[arg(long)]
    pub sheet: Option<String>,
}

impl FileFlags {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.label.clone_from(&self.label);
        options.ignore = self.ignore.iter().map(|name| name.trim().to_owned()).collect();
        options.classes = self.classes.iter().map(|name| name.trim().to_owned()).collect();
        options.case_sensitive = self.case_sensitive;
        options.encoding.clone_from(&self.encoding);
        options.separator = self.separator;
        options.decimal = self.decimal;
        options.header = (self.header || self.no_header).then_some(self.header);
        options.sheet.clone_from(&self.sheet);
        options.setting_names = Some(flag_for);
        options
    }
}

/// What a file of scores does not say about itself.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = help::READING)]
pub struct ScoreFlags {
    /// The scores are logits or log-probabilities
    #[arg(long)]
    pub logits: bool,

    /// The class of interest. Of two, a single score is for it, unless its column names the other
    #[arg(long, value_name = "CLASS", allow_hyphen_values = true)]
    pub positive: Option<String>,

    /// The column of a judge's verdicts or grades, in place of probabilities [default: detected]
    #[arg(long, value_name = "COLUMN", conflicts_with = "logits")]
    pub verdict: Option<String>,

    /// The columns with the scores; with --classes, in that order [default: detected]
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', conflicts_with = "verdict")]
    score_columns: Vec<String>,

    /// The column that says which class a row's score is of [default: detected]
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', conflicts_with = "verdict")]
    class_column: Vec<String>,

    /// The column that names the item, where each item has a row per class [default: detected]
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', conflicts_with = "verdict")]
    item_column: Vec<String>,

    /// Each item's scores are in consecutive rows, and no column names the item
    #[arg(long, conflicts_with_all = ["verdict", "item_column"])]
    stacked: bool,

    /// Scale each row to sum to 1, where each class has a sigmoid of its own
    #[arg(long, conflicts_with_all = ["verdict", "logits"])]
    normalize: bool,

    #[command(flatten)]
    pub file: FileFlags,
}

impl ScoreFlags {
    pub fn options(&self) -> Options {
        let mut options = self.file.options();
        options.logits = self.logits;
        options.positive.clone_from(&self.positive);
        options.verdict.clone_from(&self.verdict);
        options.score_columns =
            self.score_columns.iter().map(|name| name.trim().to_owned()).collect();
        options.class_columns.clone_from(&self.class_column);
        options.item_columns.clone_from(&self.item_column);
        options.stacked = self.stacked;
        options.normalize = self.normalize;
        options
    }
}

/// How a column of times is read.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = help::READING)]
pub struct TimeFlags {
    /// The pattern of times that no built-in form reads, such as %G.%V; or `number` or `spreadsheet`
    #[arg(long, value_name = "PATTERN")]
    pub time_format: Option<String>,

    /// How to read 03/04/2026: dmy, mdy or ymd [default: as some date shows]
    #[arg(long, value_name = "ORDER")]
    pub date_order: Option<DateOrder>,
}

impl TimeFlags {
    pub fn reader(&self) -> TimeReader {
        TimeReader::new().with_format(self.time_format.as_deref()).with_order(self.date_order)
    }
}

/// An error about a time, with the flags that would settle it.
pub fn time_advice(error: &ls_analyze::time::Error) -> String {
    error.with_advice(|name, value| format!("`--{} {}`", name.replace('_', "-"), shell_word(value)))
}

/// A value as a user would type it in a shell.
pub fn shell_word(value: &str) -> String {
    let is_plain = value.chars().all(|c| c.is_alphanumeric() || "_-+.,:=/%".contains(c));
    if is_plain { value.to_owned() } else { format!("'{}'", value.replace('\'', r"'\''")) }
}

/// The columns that say how the rows were drawn.
#[derive(Args, Clone, Debug, Default)]
pub struct WeightFlags {
    /// A column that says how many identical rows each stands for. A holdout that has it is counted too
    #[arg(long, value_name = "COLUMN", requires = "target", help_heading = help::ROWS)]
    count: Option<String>,

    /// A column of sampling weights, so that the estimate is for the weighted population. A holdout that has it is weighted too
    #[arg(long, value_name = "COLUMN", requires = "target", help_heading = help::ROWS)]
    weight: Option<String>,

    /// Rows with one value in this column are not independent, in any file that has it [default: an id that repeats]
    #[arg(long, value_name = "COLUMN", help_heading = help::ROWS)]
    cluster: Option<String>,
}

impl WeightFlags {
    pub fn add_to(&self, options: &mut Options) {
        options.count.clone_from(&self.count);
        options.weight.clone_from(&self.weight);
        options.cluster.clone_from(&self.cluster);
    }

    pub fn add_to_monitor(&self, settings: &mut ls_monitor::Settings) {
        settings.count.clone_from(&self.count);
        settings.weight.clone_from(&self.weight);
        settings.cluster.clone_from(&self.cluster);
    }
}

/// The flag that a reader's advice names.
pub fn flag_for(setting: Setting) -> &'static str {
    match setting {
        Setting::Encoding => "--encoding",
        Setting::Separator => "--separator",
        Setting::Decimal => "--decimal",
        Setting::Header => "--header",
        Setting::NoHeader => "--no-header",
        Setting::Sheet => "--sheet",
        Setting::Label => "--label",
        Setting::Ignore => "--ignore",
        Setting::Categorical => "--categorical",
        Setting::Classes => "--classes",
        Setting::Positive => "--positive",
        Setting::Logits => "--logits",
        Setting::CaseSensitive => "--case-sensitive",
        Setting::Count => "--count",
        Setting::Weight => "--weight",
        Setting::HoldoutCount => "--holdout-count",
        Setting::HoldoutWeight => "--holdout-weight",
        Setting::Cluster => "--cluster",
        Setting::Id => "--id",
        Setting::LabelFile => "--holdout-labels",
        Setting::Group => "--by",
        Setting::Periods => "--holdout-by",
        Setting::Covariates => "--on",
        Setting::Verdict => "--verdict",
        Setting::Picked => "--picked",
        Setting::ScoreColumns => "--score-columns",
        Setting::ClassColumn => "--class-column",
        Setting::ItemColumn => "--item-column",
        Setting::Stacked => "--stacked",
        Setting::Normalize => "--normalize",
        _ => setting.name(),
    }
}

/// The class that `--positive` names, if it is given.
pub fn stated_positive(form: &ScoreForm, stated: Option<&str>) -> Result<Option<usize>> {
    let Some(name) = stated else { return Ok(None) };
    let unknown = || {
        Failure::Usage(format!(
            "--positive: '{name}' is none of the classes {}",
            form.classes.labels().join(", ")
        ))
    };
    form.positive_class(stated).ok_or_else(unknown).map(Some)
}

/// `CLASS=N`.
pub fn named_number(text: &str) -> Result<(String, f64), String> {
    let (class, number) = text.rsplit_once('=').ok_or("give a class, = and a number")?;
    let number = number
        .trim()
        .parse()
        .map_err(|_| format!("the number for '{class}' is missing or not one"))?;
    Ok((class.trim().to_owned(), number))
}

pub fn level(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|&level| level > 0.0 && level < 1.0)
        .ok_or("give a number between 0 and 1, such as 0.9")
}

fn separator(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        &[byte] => Ok(byte),
        _ => Err("give one ASCII character, `tab` or `space`"),
    }
}

fn decimal(text: &str) -> Result<Decimal, &'static str> {
    match text {
        "point" | "." => Ok(Decimal::Point),
        "comma" | "," => Ok(Decimal::Comma),
        _ => Err("give `point` or `comma`"),
    }
}
