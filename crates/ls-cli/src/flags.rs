//! Flags that several commands share.

use std::str::FromStr;

use clap::Args;
use ls_core::{Classes, Prior};
use ls_io::{Decimal, Options};

use crate::failure::{Failure, Result, about};

/// What a file does not say about itself.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Reading files")]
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

    /// The sheet of a workbook that has several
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
        options
    }
}

/// What a file of scores does not say about itself.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Reading files")]
pub struct ScoreFlags {
    /// The scores are logits or log-probabilities
    #[arg(long)]
    pub logits: bool,

    /// The class that a single score column gives the probability of
    #[arg(long, value_name = "CLASS", allow_hyphen_values = true)]
    pub positive: Option<String>,

    #[command(flatten)]
    pub file: FileFlags,
}

impl ScoreFlags {
    pub fn options(&self) -> Options {
        let mut options = self.file.options();
        options.logits = self.logits;
        options.positive.clone_from(&self.positive);
        options
    }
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

/// Probabilities as typed: `0.25`, `0.75,0.25` or `cat=0.75,dog=0.25`.
#[derive(Clone, Debug)]
pub struct Shares {
    /// Empty, or one for each value.
    pub names: Vec<String>,
    pub values: Vec<f64>,
}

impl FromStr for Shares {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut names = Vec::new();
        let mut values = Vec::new();
        for item in text.trim().trim_start_matches('[').trim_end_matches(']').split(',') {
            let (name, value) =
                item.rsplit_once('=').map_or((None, item), |(name, value)| (Some(name), value));
            names.extend(name.map(|name| name.trim().to_owned()));
            values.push(value.trim().parse().map_err(|_| format!("'{value}' is not a number"))?);
        }
        if !names.is_empty() && (names.len() != values.len() || names.len() < 2) {
            return Err("name every class, or none".to_owned());
        }
        Ok(Self { names, values })
    }
}

impl Shares {
    pub fn n_classes(&self) -> usize {
        self.values.len().max(2)
    }

    /// The values in the order of `classes`.
    pub fn ordered(&self, classes: &Classes<String>, flag: &str) -> Result<Vec<f64>> {
        let mismatch = |problem: String| {
            Failure::Data(format!(
                "{flag} {problem}, but the classes are {}",
                classes.labels().join(", ")
            ))
        };
        if self.n_classes() != classes.n_classes() {
            return Err(mismatch(format!("is for {} classes", self.n_classes())));
        }
        if self.names.is_empty() {
            return Ok(self.values.clone());
        }
        let value = |class: &String| match self.names.iter().position(|name| name == class) {
            Some(position) => Ok(self.values[position]),
            None => Err(mismatch(format!("does not name '{class}'"))),
        };
        classes.labels().iter().map(value).collect()
    }

    /// The prior for `classes`. One number is the share of the class at `positive`.
    pub fn prior(
        &self,
        classes: &Classes<String>,
        positive: Option<usize>,
        flag: &str,
    ) -> Result<Prior> {
        let prior = match (&self.ordered(classes, flag)?[..], positive) {
            (&[share], Some(1)) => Prior::binary(share),
            (&[share], Some(_)) => {
                Prior::binary(share).and_then(|prior| Prior::new([prior[1], prior[0]]))
            }
            ([_], None) => {
                let classes = classes.labels().join(" or ");
                return Err(Failure::Data(format!(
                    "{flag}: say with --positive whether it is the share of {classes}"
                )));
            }
            (shares, _) => Prior::new(shares.iter().copied()),
        };
        prior.map_err(about(flag))
    }
}
