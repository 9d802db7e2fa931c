//! The table and the figure that a command writes for a paper.

use std::path::{Path, PathBuf};

use clap::Args;
use ls_analyze::Shares;
use ls_analyze::render::Table;
use ls_io::{Input, PendingFile, Samples, WrittenFile};

use crate::failure::{Failure, Result};
use crate::help;
use crate::inputs::samples_of;
use crate::outputs::distinct;

#[derive(Args)]
pub struct ExportFlags {
    /// Write the shares and their intervals as a table: .csv, .md or .tex
    #[arg(long, value_name = "FILE", requires = "target", help_heading = help::SAVING)]
    pub table: Option<PathBuf>,

    /// Draw them, as a page (.html) or as a figure (.svg)
    #[arg(long, value_name = "FILE", requires = "target", help_heading = help::SAVING)]
    pub report: Option<PathBuf>,

    /// Write each sample's or group's mix in LeQua's form. With it, each file of a folder is a sample, in any format
    #[arg(long, value_name = "FILE", requires = "target", help_heading = help::SAVING)]
    pub submission: Option<PathBuf>,
}

/// Files that are opened before the work, so that a bad path is refused early.
pub struct Exports {
    table: Option<TableFile>,
    /// With its extension.
    report: Option<(PendingFile, &'static str)>,
    submission: Option<PendingFile>,
}

impl ExportFlags {
    /// The paths of these flags and of two others, once it is sure that no two are one file.
    pub fn beside<'a>(
        &'a self,
        out: &'a Option<PathBuf>,
        save: &'a Option<PathBuf>,
    ) -> Result<[Option<&'a Path>; 5]> {
        distinct([
            ("--out", out),
            ("--save", save),
            ("--table", &self.table),
            ("--report", &self.report),
            ("--submission", &self.submission),
        ])
    }

    /// Those of a target that is a folder of samples.
    pub fn samples(&self, target: &Input, by: Option<&str>) -> Result<Option<Samples>> {
        samples_of(target, by.map_or(self.submission.is_some(), |by| by == Samples::COLUMN))
    }

    /// Whether a file has every group's shares.
    pub fn has_shares(&self) -> bool {
        self.table.is_some() || self.submission.is_some()
    }

    pub fn prepare(&self) -> Result<Exports> {
        Ok(Exports {
            table: self.table.as_deref().map(TableFile::create).transpose()?,
            report: self
                .report
                .as_deref()
                .map(|path| create(path, "--report", &["html", "htm", "svg"]))
                .transpose()?,
            submission: self.submission.as_deref().map(create_submission).transpose()?,
        })
    }
}

impl Exports {
    /// Writes its own files, and only then puts those and the `written` ones in their places.
    pub fn write(
        self,
        shares: &Shares,
        warnings: &[String],
        mut written: Vec<WrittenFile>,
    ) -> Result<()> {
        if let Some(file) = self.table {
            written.push(file.fill(shares.records(), &shares.table())?);
        }
        if let Some(file) = self.submission {
            written.push(file.fill_table(shares.submission().into_iter())?);
        }
        if let Some((file, extension)) = self.report {
            let text = if extension == "svg" { shares.svg() } else { shares.html(warnings) };
            written.push(file.fill(text.as_bytes())?);
        }
        Ok(written.into_iter().try_for_each(WrittenFile::commit)?)
    }
}

/// That of `--table`, with its extension.
pub struct TableFile(PendingFile, &'static str);

impl TableFile {
    pub fn create(path: &Path) -> Result<Self> {
        let (file, extension) = create(path, "--table", &["csv", "md", "tex"])?;
        Ok(Self(file, extension))
    }

    /// CSV has the `records`, with every digit. The other formats have the `table`.
    pub fn fill(self, records: Vec<Vec<String>>, table: &Table) -> Result<WrittenFile> {
        let written = match self.1 {
            "csv" => self.0.fill_table(records.into_iter()),
            "md" => self.0.fill(table.markdown().as_bytes()),
            _ => self.0.fill(table.latex().as_bytes()),
        };
        Ok(written?)
    }
}

fn create_submission(path: &Path) -> Result<PendingFile> {
    let own = path.extension().unwrap_or_default();
    if ["gz", "bz2", "xz", "zst", "zip", "parquet", "npy", "xlsx", "tsv", "json"]
        .iter()
        .any(|other| own.eq_ignore_ascii_case(other))
    {
        return Err(Failure::Usage(
            "--submission: it is plain CSV, so end its name in .csv or .txt".to_owned(),
        ));
    }
    Ok(PendingFile::create(path)?)
}

fn create(
    path: &Path,
    flag: &str,
    extensions: &[&'static str],
) -> Result<(PendingFile, &'static str)> {
    let own = path.extension().unwrap_or_default();
    let Some(extension) = extensions.iter().find(|known| own.eq_ignore_ascii_case(known)) else {
        return Err(Failure::Usage(format!(
            "{flag}: the file's extension chooses its format, so it must be one of .{}",
            extensions.join(", .")
        )));
    };
    Ok((PendingFile::create(path)?, extension))
}
