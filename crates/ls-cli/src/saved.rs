//! Opening what `--save` wrote.

use std::io::Read;
use std::path::Path;

use ls_analyze::Analyzer;
use ls_io::{Input, ScoreForm};

use crate::failure::{Failure, Result, about};
use crate::inputs::Inputs;

/// A forest on a million rows takes about this many bytes.
const MAX_BYTES: u64 = 4 << 30;

pub fn read(file: &Input) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.bytes()?.take(MAX_BYTES).read_to_end(&mut bytes).map_err(about(file.name()))?;
    if bytes.len() as u64 == MAX_BYTES {
        return Err(about(file.name())("the file is longer than the limit of 4 GiB"));
    }
    Ok(bytes)
}

/// Opens `--quantifier`. The files that are opened next are read as its holdout was.
pub fn open_quantifier(inputs: &mut Inputs, path: &Path) -> Result<Analyzer> {
    let file = inputs.open(path)?;
    let analyzer = Analyzer::from_bytes(&read(&file)?).map_err(about(file.name()))?;
    inputs.options.logits |= analyzer.layout().is_logits;
    Ok(analyzer)
}

/// The form in which an analyzer's scores are read.
pub fn score_form(analyzer: &Analyzer) -> Result<ScoreForm> {
    ls_convert::score_form(analyzer).map_err(|error| Failure::Data(error.to_string()))
}
