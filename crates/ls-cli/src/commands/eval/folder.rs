//! The folder of a run, from which a killed one resumes.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use ls_eval::Cell;
use serde::{Deserialize, Serialize};

use crate::failure::{Failure, Result, about};

/// The version of `settings.json` and of the cells.
const FORMAT: u32 = 1;

pub const REPORTS: [&str; 5] =
    ["results.csv", "summary.md", "tables.tex", "report.html", "batches.csv"];

const FIGURES: &str = "figures";

#[derive(Deserialize, Serialize)]
struct Settings {
    format: u32,
    record: Vec<(String, String)>,
}

pub struct RunFolder {
    path: PathBuf,
    /// Keeps a second run out until this one ends, however it ends.
    _lock: File,
}

impl RunFolder {
    /// Opens the folder for this experiment, and refuses one that holds another's results.
    pub fn open(path: &Path, record: Vec<(String, String)>) -> Result<Self> {
        let name = path.display().to_string();
        let settings_path = path.join("settings.json");
        let refuse =
            |problem: String| Err(Failure::Data(format!("{name} {problem}; choose another --out")));
        if !settings_path.exists()
            && let Some(file) =
                REPORTS.iter().chain(&[FIGURES]).find(|file| path.join(file).exists())
        {
            return refuse(format!("already has '{file}', which no run of this experiment wrote"));
        }
        fs::create_dir_all(path.join("cells")).map_err(about(&name))?;
        let lock = File::create(path.join("cells/lock")).map_err(about(&name))?;
        if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Failure::Data(format!("{name} is in use by another run")));
        }
        if settings_path.exists() {
            let stored: Settings = read(&settings_path)?;
            if stored.format > FORMAT {
                return refuse("was written by a newer labelshift".to_owned());
            }
            let new = record.iter().find(|entry| !stored.record.contains(entry));
            if let Some((key, _)) =
                new.or_else(|| stored.record.iter().find(|entry| !record.contains(entry)))
            {
                let value = |record: &[(String, String)]| {
                    record
                        .iter()
                        .find(|entry| entry.0 == *key)
                        .map_or("absent", |entry| &entry.1)
                        .to_owned()
                };
                return refuse(format!(
                    "holds results from other settings or data ({key} was: {}; now: {})",
                    value(&stored.record),
                    value(&record)
                ));
            }
        } else {
            ls_io::write_whole(
                &settings_path,
                &serde_json::to_vec_pretty(&Settings { format: FORMAT, record })?,
            )?;
        }
        Ok(Self { path: path.to_owned(), _lock: lock })
    }

    pub fn finished_cells(&self, n_cells: usize) -> Result<Vec<Cell>> {
        (0..n_cells)
            .map(|index| self.cell_path(index))
            .filter(|path| path.exists())
            .map(|path| read(&path))
            .collect()
    }

    pub fn store(&self, cell: &Cell) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        Ok(ls_io::write_whole(&self.cell_path(cell.index()), &serde_json::to_vec(cell)?)?)
    }

    pub fn store_figures(&self, figures: &[(String, String)]) -> Result<()> {
        let folder = self.path.join(FIGURES);
        fs::create_dir_all(&folder).map_err(about(&folder.display().to_string()))?;
        Ok(figures
            .iter()
            .try_for_each(|(name, svg)| ls_io::write_whole(&folder.join(name), svg.as_bytes()))?)
    }

    fn cell_path(&self, index: usize) -> PathBuf {
        self.path.join(format!("cells/{index}.json"))
    }
}

fn read<T: for<'de> Deserialize<'de>>(path: &Path) -> Result<T> {
    let name = path.display().to_string();
    let bytes = fs::read(path).map_err(about(&name))?;
    serde_json::from_slice(&bytes).map_err(|error| {
        Failure::Data(format!("{name} is damaged ({error}); remove it to redo its work"))
    })
}
