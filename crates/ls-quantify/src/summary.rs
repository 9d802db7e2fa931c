//! What a quantifier keeps of a batch.

use ls_core::Posteriors;
use ls_core::ndarray::Array2;
use ls_kernels::Panel;

use crate::confusion::add;
use crate::error::{Error, Result};
use crate::quantifier::Quantifier;

const KIND: &str = "summary";
const VERSION: u32 = 1;

/// A hash of a method's settings and holdout, which keeps apart the summaries of different fits.
///
/// Stored summaries hold it, so the hash and what each method puts into it, the order of its
/// enums' variants included, are part of their format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct FitId(u64);

impl FitId {
    pub(crate) fn mix(self, words: impl Iterator<Item = u64>) -> Self {
        // Multiplying by an odd number and rotating both lose nothing; this one is 2⁶⁴ / φ.
        let step = |hash: u64, word: u64| {
            (hash ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
        };
        Self(words.fold(!self.0, step))
    }
}

/// What one quantifier needs to know about one batch: a few sums for moment matching, and the
/// encoded rows for other methods.
#[derive(Clone, Debug)]
pub struct Summary {
    pub(crate) fit: FitId,
    n_rows: usize,
    pub(crate) content: Content,
}

#[derive(Clone, Debug)]
pub(crate) enum Content {
    Sums(Vec<f64>),
    Rows(Vec<Panel>),
}

impl Summary {
    pub(crate) fn new(fit: FitId, n_rows: usize, content: Content) -> Self {
        Self { fit, n_rows, content }
    }

    /// The number of rows that it stands for.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// Adds more rows, as encoded by the quantifier that it came from.
    pub fn update(&mut self, quantifier: &dyn Quantifier, rows: &Posteriors) -> Result<()> {
        self.merge(quantifier.encode(rows)?.summarize_all())
    }

    /// Adds the rows of another summary. One from a different fit is an error, and changes nothing.
    pub fn merge(&mut self, other: Self) -> Result<()> {
        if (self.fit, self.width()) != (other.fit, other.width()) {
            return Err(Error::DifferentFit);
        }
        match (&mut self.content, other.content) {
            (Content::Sums(sums), Content::Sums(more)) => add(sums, &more),
            (Content::Rows(panels), Content::Rows(more)) => append(panels, more),
            _ => return Err(Error::DifferentFit),
        }
        self.n_rows += other.n_rows;
        Ok(())
    }

    /// The bytes to store or send.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut values = Vec::new();
        match &self.content {
            Content::Sums(sums) => values.clone_from(sums),
            Content::Rows(panels) => {
                for panel in panels {
                    panel.append_rows_to(&mut values);
                }
            }
        }
        let header = [
            self.fit.0,
            self.n_rows as u64,
            self.width() as u64,
            matches!(self.content, Content::Rows(_)).into(),
        ];
        let words: Vec<[u8; 8]> = header
            .into_iter()
            .chain(values.into_iter().map(f64::to_bits))
            .map(u64::to_le_bytes)
            .collect();
        ls_kernels::seal(KIND, VERSION, words.as_flattened())
    }

    /// Loads stored bytes. Damaged ones, and those of a newer format, are an error.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let damaged = || Error::Stored(format!("the {KIND} is damaged"));
        let words = ls_kernels::unseal(KIND, VERSION, bytes).map_err(Error::Stored)?.as_chunks().0;
        let (header, values) = words.split_first_chunk::<4>().ok_or_else(damaged)?;
        let [fit, n_rows, width, has_rows] = header.map(u64::from_le_bytes);
        let values: Vec<f64> = values.iter().copied().map(f64::from_le_bytes).collect();
        let expected = width.checked_mul(if has_rows == 1 { n_rows } else { 1 });
        if !(1..1 << 53).contains(&n_rows)
            || width == 0
            || expected != Some(values.len() as u64)
            || !values.iter().all(|value| value.is_finite())
        {
            return Err(damaged());
        }
        let content = if has_rows == 1 {
            Content::Rows(Panel::split(&values, width as usize).collect())
        } else {
            Content::Sums(values)
        };
        Ok(Self::new(FitId(fit), n_rows as usize, content))
    }

    pub(crate) fn width(&self) -> usize {
        match &self.content {
            Content::Sums(sums) => sums.len(),
            Content::Rows(panels) => panels[0].n_columns(),
        }
    }

    pub(crate) fn mean(&self, fit: FitId, width: usize) -> Result<Vec<f64>> {
        match &self.content {
            Content::Sums(sums) if self.fit == fit && sums.len() == width => {
                Ok(sums.iter().map(|sum| sum / self.n_rows as f64).collect())
            }
            _ => Err(Error::DifferentFit),
        }
    }

    pub(crate) fn panels(&self, fit: FitId, width: usize) -> Result<&[Panel]> {
        match &self.content {
            Content::Rows(panels) if self.fit == fit && self.width() == width => Ok(panels),
            _ => Err(Error::DifferentFit),
        }
    }

    pub(crate) fn to_posteriors(&self) -> Result<Posteriors> {
        let mut values = Vec::new();
        for panel in self.panels(FitId::default(), self.width())? {
            panel.append_rows_to(&mut values);
        }
        posteriors_from(values, self.width())
    }
}

/// Appends panels, and joins small ones, so that many small merges waste no memory on padding.
fn append(panels: &mut Vec<Panel>, more: Vec<Panel>) {
    for panel in more {
        match panels.last_mut().filter(|last| last.n_rows() + panel.n_rows() <= Panel::MAX_ROWS) {
            Some(last) => {
                let mut values = Vec::new();
                let width = panel.n_columns();
                for part in &[&*last, &panel] {
                    part.append_rows_to(&mut values);
                }
                *last = Panel::from_rows(values.chunks_exact(width), width);
            }
            None => panels.push(panel),
        }
    }
}

/// Posteriors from values that are given row by row.
pub(crate) fn posteriors_from(values: Vec<f64>, n_classes: usize) -> Result<Posteriors> {
    let matrix = Array2::from_shape_vec((values.len() / n_classes, n_classes), values);
    Ok(Posteriors::new(matrix.expect("the values are whole rows"))?)
}
