//! A summary as it is stored or sent. `docs/formats.md` describes the format.

use ls_kernels::{Panel, matrix};
use ls_store::{frame, seal, split_frame, unseal};

use crate::error::{Error, Result};
use crate::fit_id::FitId;
use crate::summary::{Content, KeptRows, MAX_ROWS, Size, Summary, Weighted};

const KIND: &str = "summary";

/// Version 2 adds counts and weights, version 4 the parts of several methods, and version 5 the sums of
/// further features. A summary is written in the first version that holds it. Version 3 is only read: it
/// is laid out as 5 is, with counts that nothing needs in the place of those sums.
const UNWEIGHTED: u32 = 1;
const WEIGHTED: u32 = 2;
const TESTED: u32 = 3;
const PARTED: u32 = 4;
const FEATURED: u32 = 5;

/// Parts may have parts, but no real summary has them this deep.
const MAX_DEPTH: usize = 16;

impl Summary {
    /// The bytes to store or send.
    pub fn to_bytes(&self) -> Vec<u8> {
        let own = self.bytes_without_features();
        let Some(features) = &self.features else { return own };
        seal(KIND, FEATURED, &[frame([own]), features.bytes_without_features()].concat())
    }

    fn bytes_without_features(&self) -> Vec<u8> {
        let has_rows = matches!(self.content, Content::Rows(_));
        let has_factors = match &self.content {
            Content::Parts(parts) => {
                let framed = frame(parts.iter().map(Self::to_bytes));
                return seal(KIND, PARTED, &[&self.fit.0.to_le_bytes()[..], &framed].concat());
            }
            Content::Sums(sums) => sums.by_squares() != sums.by_mass,
            Content::Rows(rows) => rows.factors.is_some(),
        };
        let is_weighted =
            has_factors || self.size != Size::of_rows(self.n_rows()) || self.size.is_empty();
        let mut values = if is_weighted { vec![self.size.mass, self.size.squares] } else { vec![] };
        match &self.content {
            Content::Sums(sums) if is_weighted => {
                values.extend(sums.by_mass.iter().chain(sums.by_squares()));
            }
            Content::Sums(sums) => values.extend(&sums.by_mass),
            Content::Parts(_) => {}
            Content::Rows(rows) => {
                if let Some(factors) = &rows.factors {
                    values.extend(factors.by_mass.iter().chain(factors.by_squares()));
                }
                values.extend(rows.values());
            }
        }
        let mut words = vec![self.fit.0, self.size.rows, self.width() as u64, has_rows.into()];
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
        let (version, content) = unseal(KIND, FEATURED, bytes)?;
        parse_any(version, content, 0)
            .ok_or_else(|| Error::Stored(format!("the {KIND} is damaged")))
    }
}

fn parse_any(version: u32, content: &[u8], depth: usize) -> Option<Summary> {
    match version {
        PARTED => parse_parts(content, depth),
        TESTED => Some(Summary { features: None, ..parse_featured(content)? }),
        FEATURED => parse_featured(content),
        _ => parse(version, content),
    }
}

fn parse_parts(content: &[u8], depth: usize) -> Option<Summary> {
    let (fit, mut rest) = content.split_first_chunk().filter(|_| depth < MAX_DEPTH)?;
    let mut parts = Vec::new();
    while !rest.is_empty() {
        let part;
        (part, rest) = split_frame(rest)?;
        let (version, content) = unseal(KIND, FEATURED, part).ok()?;
        parts.push(parse_any(version, content, depth + 1)?);
    }
    let size = parts.first()?.size;
    Some(Summary {
        fit: FitId(u64::from_le_bytes(*fit)),
        size,
        content: Content::Parts(parts),
        features: None,
    })
}

fn parse_featured(content: &[u8]) -> Option<Summary> {
    let (own, features) = split_frame(content)?;
    let part = |bytes| {
        let (version, content) = unseal(KIND, WEIGHTED, bytes).ok()?;
        parse(version, content)
    };
    Some(Summary { features: Some(Box::new(part(features)?)), ..part(own)? })
}

fn parse(version: u32, content: &[u8]) -> Option<Summary> {
    let (header, rest) = content.as_chunks().0.split_first_chunk::<4>()?;
    let [fit, rows, width, has_rows] = header.map(u64::from_le_bytes);
    let width =
        usize::try_from(width).ok().filter(|width| (1..u32::MAX as usize).contains(width))?;
    let values: Vec<f64> = rest.iter().copied().map(f64::from_le_bytes).collect();
    if rows >= MAX_ROWS || !values.iter().all(|value| value.is_finite()) {
        return None;
    }

    let (size, content) = if version == WEIGHTED {
        parse_weighted(rows, width, has_rows == 1, &values)?
    } else {
        parse_unweighted(usize::try_from(rows).ok()?, width, has_rows == 1, values)?
    };
    Some(Summary { fit: FitId(fit), size, content, features: None })
}

fn parse_unweighted(
    rows: usize,
    width: usize,
    has_rows: bool,
    values: Vec<f64>,
) -> Option<(Size, Content)> {
    let len = if has_rows { rows.checked_mul(width)? } else { width };
    if rows == 0 || values.len() != len {
        return None;
    }
    let content =
        if has_rows { kept(values, width, None) } else { Content::Sums(Weighted::equally(values)) };
    Some((Size::of_rows(rows), content))
}

fn parse_weighted(
    rows: u64,
    width: usize,
    has_rows: bool,
    values: &[f64],
) -> Option<(Size, Content)> {
    let (&[mass, squares], rest) = values.split_first_chunk()?;
    let size = Size { rows, mass, squares };
    let len = if has_rows { rest.len() / (width + 2) } else { width };
    if mass < 0.0 || squares < 0.0 || (!size.is_empty() && (mass == 0.0 || len == 0)) {
        return None;
    }
    let (by_mass, rest) = rest.split_at_checked(len)?;
    let (by_squares, rest) = rest.split_at_checked(len)?;
    let weighted = Weighted::new(by_mass.to_vec(), by_squares.to_vec());
    if !has_rows {
        return rest.is_empty().then_some((size, Content::Sums(weighted)));
    }
    let is_valid =
        rest.len() == len * width && by_mass.iter().chain(by_squares).all(|&factor| factor >= 0.0);
    is_valid.then(|| (size, kept(rest.to_vec(), width, Some(weighted))))
}

fn kept(values: Vec<f64>, width: usize, factors: Option<Weighted>) -> Content {
    let panels = Panel::split(&matrix(values, width)).collect();
    Content::Rows(KeptRows { width, panels, factors, is_pooled: false })
}
