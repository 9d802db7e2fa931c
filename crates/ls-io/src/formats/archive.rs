//! Zip files: a workbook, NumPy's .npz, or a packed file of any other format.

use std::io::BufReader;

use zip::ZipArchive;

use super::guard::guarded;
use crate::error::{ErrorKind, Result, listed};
use crate::input::{Input, spool};
use crate::options::Setting;

pub(super) enum Holds {
    #[cfg(feature = "xlsx")]
    Workbook,
    /// Each with its name.
    Arrays(Vec<(String, Input)>),
    File(Input),
}

pub(super) fn open(input: &Input) -> Result<Holds> {
    let file = BufReader::new(input.reader()?);
    let mut archive = guarded(input, "zip or .xlsx", || ZipArchive::new(file))?;
    let mut names = Vec::new();
    for index in 0..archive.len() {
        let member = guarded(input, "zip", || archive.by_index_raw(index))?;
        let name = guarded(input, "zip", || member.name())?.into_owned();
        // macOS adds hidden files of its own.
        if member.is_file() && !name.rsplit('/').next().is_some_and(|name| name.starts_with('.')) {
            names.push(name);
        }
    }
    #[cfg(feature = "xlsx")]
    if names.iter().any(|name| name == "[Content_Types].xml") {
        return Ok(Holds::Workbook);
    }
    let mut unpack = |name: &str| {
        let member = guarded(input, "zip", || archive.by_name(name))?;
        input.part(&format!("{}/{name}", input.name()), spool(member))
    };
    let is_chosen = |name: &&String| input.options().sheet.as_ref() == Some(name);
    if let Some(name) = names.iter().find(is_chosen) {
        return unpack(name).map(Holds::File);
    }
    match &names[..] {
        [] => Err(input.error(ErrorKind::Format, "the archive is empty")),
        [name] => unpack(name).map(Holds::File),
        _ if names.iter().all(|name| name.ends_with(".npy")) => {
            let array =
                |name: &String| Ok((name.trim_end_matches(".npy").to_owned(), unpack(name)?));
            names.iter().map(array).collect::<Result<_>>().map(Holds::Arrays)
        }
        _ => {
            let choices = input.choices(Setting::Sheet, &names);
            let message =
                format_args!("the archive holds {}; to choose one, pass {choices}", listed(&names));
            Err(input.error(ErrorKind::Ambiguous, message))
        }
    }
}
