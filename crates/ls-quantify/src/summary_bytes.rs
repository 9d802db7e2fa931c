//! A summary as it is stored or sent. `docs/files.md` describes the format.

use ls_kernels::{Panel, matrix};

use crate::error::{Error, Result};
use crate::fit_id::FitId;
use crate::internal::envelope::{seal, unseal};
use crate::summary::{Content, KeptRows, MAX_ROWS, Size, Summary};

const KIND: &str = "summary";

/// Version 2 adds counts and weights. A summary with neither is still written as version 1.
const UNWEIGHTED: u32 = 1;
const WEIGHTED: u32 = 2;

impl Summary {
    /// The bytes to store or send.
    pub fn to_bytes(&self) -> Vec<u8> {
        let (values, masses) = match &self.content {
            Content::Sums(sums) => (sums.clone(), None),
            Content::Rows(rows) => (rows.values(), rows.masses.as_deref()),
        };
        let has_rows = matches!(self.content, Content::Rows(_));
        let mut words = vec![self.fit.0, self.size.rows, self.width() as u64, has_rows.into()];
        let is_weighted =
            masses.is_some() || self.size != Size::of_rows(self.n_rows()) || self.size.is_empty();
        if is_weighted {
            words.extend([self.size.mass.to_bits(), self.size.squares.to_bits()]);
            words.extend(masses.unwrap_or_default().iter().map(|mass| mass.to_bits()));
        }
        words.extend(values.into_iter().map(f64::to_bits));
        let bytes: Vec<[u8; 8]> = words.into_iter().map(u64::to_le_bytes).collect();
        seal(KIND, if is_weighted { WEIGHTED } else { UNWEIGHTED }, bytes.as_flattened())
    }

    /// Loads stored bytes.
    ///
    /// # Errors
    ///
    /// [`Error::Stored`] if they are damaged, of a newer format, or of something else.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (version, content) = unseal(KIND, WEIGHTED, bytes).map_err(Error::Stored)?;
        parse(version, content).ok_or_else(|| Error::Stored(format!("the {KIND} is damaged")))
    }
}

fn parse(version: u32, content: &[u8]) -> Option<Summary> {
    let (header, rest) = content.as_chunks().0.split_first_chunk::<4>()?;
    let [fit, rows, width, has_rows] = header.map(u64::from_le_bytes);
    let width =
        usize::try_from(width).ok().filter(|width| (1..u32::MAX as usize).contains(width))?;
    let mut values: Vec<f64> = rest.iter().copied().map(f64::from_le_bytes).collect();
    if rows >= MAX_ROWS || !values.iter().all(|value| value.is_finite()) {
        return None;
    }

    let mut size = Size::of_rows(usize::try_from(rows).ok()?);
    let mut masses = None;
    let mut stored_rows = if has_rows == 1 { rows as usize } else { 1 };
    if version == WEIGHTED {
        let (&[mass, squares], rest) = values.split_first_chunk()?;
        size = Size { rows, mass, squares };
        let mut start = 2;
        if has_rows == 1 {
            stored_rows = rest.len() / (width + 1);
            masses = Some(rest[..stored_rows].to_vec());
            start += stored_rows;
        }
        let is_negative = values[..start].iter().any(|&value| value < 0.0);
        if is_negative || (!size.is_empty() && (mass == 0.0 || stored_rows == 0)) {
            return None;
        }
        values.drain(..start);
    } else if rows == 0 {
        return None;
    }
    if stored_rows.checked_mul(width)? != values.len() {
        return None;
    }

    let content = if has_rows == 1 {
        Content::Rows(KeptRows {
            width,
            panels: Panel::split(&matrix(values, width)).collect(),
            masses,
        })
    } else {
        Content::Sums(values)
    };
    Some(Summary { fit: FitId(fit), size, content })
}
