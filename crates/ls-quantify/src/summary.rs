//! The stages between target rows and an estimate.

use ls_core::Posteriors;
use ls_core::ndarray::Array2;
use ls_kernels::Panel;

use crate::confusion::add;
use crate::error::{Error, Result};

/// A hash of a method's settings and holdout, which keeps apart the summaries of different fits.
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

/// What a quantifier needs of a batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Keep {
    Sums,
    Rows,
}

/// Rows after a quantifier's per-row work, from [`Quantifier::encode`](crate::Quantifier::encode).
///
/// ```
/// # use ls_quantify::{Holdout, Pacc, Posteriors, Quantifier};
/// # let holdout = Holdout::new(Posteriors::binary(&[0.2, 0.9])?, &[0, 1])?;
/// # let pool = Posteriors::binary(&[0.3, 0.8, 0.9])?;
/// let pacc = Pacc::new().fit(&holdout)?;
/// let encoded = pacc.encode(&pool)?;
/// for batch in [[0, 1], [1, 2]] {
///     let estimate = pacc.solve(&encoded.summarize(&batch)?)?;
///     assert_eq!(estimate, pacc.estimate(&pool.select(&batch)?)?);
/// }
/// # Ok::<(), ls_quantify::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Encoded {
    fit: FitId,
    keep: Keep,
    width: usize,
    values: Vec<f64>,
}

impl Encoded {
    pub(crate) fn new(fit: FitId, keep: Keep, width: usize, values: Vec<f64>) -> Self {
        Self { fit, keep, width, values }
    }

    pub(crate) fn unchanged(rows: &Posteriors) -> Self {
        Self::new(FitId::default(), Keep::Rows, rows.n_classes(), rows.as_slice().to_vec())
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.values.len() / self.width
    }

    /// The summary of the batch that is made of the given rows, repeats included.
    pub fn summarize(&self, rows: &[usize]) -> Result<Summary> {
        let n_rows = self.n_rows();
        if rows.is_empty() {
            return Err(ls_core::Error::NoRows.into());
        }
        if let Some(&row) = rows.iter().find(|&&row| row >= n_rows) {
            return Err(Error::NoSuchRow { row, n_rows });
        }
        let row = |&index: &usize| &self.values[index * self.width..][..self.width];
        let content = match self.keep {
            Keep::Sums => Content::sums(rows.iter().map(row), self.width),
            Keep::Rows => {
                let panel = |block: &[usize]| Panel::from_rows(block.iter().map(row), self.width);
                Content::Rows(rows.chunks(Panel::MAX_ROWS).map(panel).collect())
            }
        };
        Ok(Summary { fit: self.fit, n_rows: rows.len(), content })
    }

    /// The summary of all the rows.
    pub fn summarize_all(&self) -> Summary {
        let content = match self.keep {
            Keep::Sums => Content::sums(self.values.chunks_exact(self.width), self.width),
            Keep::Rows => Content::Rows(Panel::split(&self.values, self.width).collect()),
        };
        Summary { fit: self.fit, n_rows: self.n_rows(), content }
    }
}

/// What one quantifier needs to know about one batch: a few sums for moment matching, and the
/// encoded rows for other methods.
#[derive(Clone, Debug)]
pub struct Summary {
    fit: FitId,
    n_rows: usize,
    content: Content,
}

#[derive(Clone, Debug)]
enum Content {
    Sums(Vec<f64>),
    Rows(Vec<Panel>),
}

impl Content {
    fn sums<'a>(rows: impl Iterator<Item = &'a [f64]>, width: usize) -> Self {
        let mut sums = vec![0.0; width];
        rows.for_each(|row| add(&mut sums, row));
        Self::Sums(sums)
    }
}

impl Summary {
    /// The number of rows that it stands for.
    pub fn n_rows(&self) -> usize {
        self.n_rows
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

    fn width(&self) -> usize {
        match &self.content {
            Content::Sums(sums) => sums.len(),
            Content::Rows(panels) => panels[0].n_columns(),
        }
    }

    pub(crate) fn sums(&self, fit: FitId, width: usize) -> Result<&[f64]> {
        match &self.content {
            Content::Sums(sums) if self.fit == fit && sums.len() == width => Ok(sums),
            _ => Err(Error::DifferentFit),
        }
    }

    pub(crate) fn panels(&self, fit: FitId) -> Result<&[Panel]> {
        match &self.content {
            Content::Rows(panels) if self.fit == fit => Ok(panels),
            _ => Err(Error::DifferentFit),
        }
    }

    pub(crate) fn to_posteriors(&self) -> Result<Posteriors> {
        let mut values = Vec::new();
        self.panels(FitId::default())?.iter().for_each(|panel| panel.append_rows_to(&mut values));
        let width = values.len() / self.n_rows;
        posteriors_from(values, width)
    }
}

/// Appends panels, and joins small ones, so that many small merges waste no memory on padding.
fn append(panels: &mut Vec<Panel>, more: Vec<Panel>) {
    for panel in more {
        match panels.last_mut().filter(|last| last.n_rows() + panel.n_rows() <= Panel::MAX_ROWS) {
            Some(last) => {
                let (mut values, width) = (Vec::new(), panel.n_columns());
                [&*last, &panel].iter().for_each(|part| part.append_rows_to(&mut values));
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
