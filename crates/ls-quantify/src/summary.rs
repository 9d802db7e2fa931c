//! What a quantifier keeps of a batch.

use std::borrow::Cow;

use ls_core::Posteriors;
use ls_kernels::{Panel, add, matrix};

use crate::error::{Error, Result};
use crate::fit_id::FitId;
use crate::pooling;
use crate::solve::MixtureSum;

/// A float counts exactly up to here.
pub(crate) const MAX_ROWS: u64 = 1 << 53;

/// What one quantifier needs to know about one batch: a few sums for moment matching, and the
/// encoded rows for other methods.
#[derive(Clone, Debug)]
pub struct Summary {
    pub(crate) fit: FitId,
    pub(crate) size: Size,
    pub(crate) content: Content,
    /// Sums of further features of the same rows: see [`Encoded::with_features`](crate::Encoded::with_features).
    pub(crate) features: Option<Box<Self>>,
}

/// The size of a batch whose rows have counts `c` and sampling weights `w`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Size {
    /// `Σ c`.
    pub(crate) rows: u64,
    /// `Σ c w`.
    pub(crate) mass: f64,
    /// `Σ c w²`.
    pub(crate) squares: f64,
}

impl Size {
    pub(crate) fn of_rows(rows: usize) -> Self {
        Self { rows: rows as u64, mass: rows as f64, squares: rows as f64 }
    }

    pub(crate) fn of_one_row(count: f64, weight: f64) -> Self {
        Self { rows: count as u64, mass: count * weight, squares: count * weight * weight }
    }

    pub(crate) fn plus(self, other: Self) -> Result<Self> {
        let rows = self.rows + other.rows;
        if rows >= MAX_ROWS {
            return Err(Error::TooManyRows);
        }
        Ok(Self { rows, mass: self.mass + other.mass, squares: self.squares + other.squares })
    }

    /// Weights whose squares underflow are as good as 0.
    pub(crate) fn is_empty(self) -> bool {
        self.squares < f64::MIN_POSITIVE
    }

    pub(crate) fn effective_rows(self) -> f64 {
        if self.is_empty() { 0.0 } else { self.mass * (self.mass / self.squares) }
    }
}

/// What an interval needs to know of a batch.
#[derive(Clone, Debug, PartialEq)]
pub struct Means {
    /// The mean features, with each row weighed by its count `c` and sampling weight `w`.
    pub by_mass: Vec<f64>,
    /// The same by `c w²`. It leans towards the rows that make the batch noisy.
    pub by_squares: Vec<f64>,
    /// Kish's effective number of rows.
    pub effective_rows: f64,
}

/// For each row, its `c w` and `c w²`. For each feature, its sums with those factors.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Weighted {
    pub(crate) by_mass: Vec<f64>,
    /// `None` where all weights are 1. An allocation is a notable part of a two-class estimate's time.
    by_squares: Option<Vec<f64>>,
}

impl Weighted {
    pub(crate) fn new(by_mass: Vec<f64>, by_squares: Vec<f64>) -> Self {
        Self { by_mass, by_squares: Some(by_squares) }
    }

    /// For rows whose sampling weights are all 1.
    pub(crate) fn equally(by_mass: Vec<f64>) -> Self {
        Self { by_mass, by_squares: None }
    }

    pub(crate) fn by_squares(&self) -> &[f64] {
        self.by_squares.as_ref().unwrap_or(&self.by_mass)
    }

    pub(crate) fn by_squares_mut(&mut self) -> &mut Vec<f64> {
        self.by_squares.get_or_insert_with(|| self.by_mass.clone())
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Content {
    Sums(Weighted),
    Rows(KeptRows),
    /// One summary of the same rows for each method of several.
    Parts(Vec<Summary>),
}

#[derive(Clone, Debug)]
pub(crate) struct KeptRows {
    pub(crate) width: usize,
    pub(crate) panels: Vec<Panel>,
    /// `None` if all counts and weights are 1.
    pub(crate) factors: Option<Weighted>,
    /// Whether some of the rows stand for others too.
    pub(crate) is_pooled: bool,
}

impl KeptRows {
    pub(crate) fn n_rows(&self) -> usize {
        self.panels.iter().map(Panel::n_rows).sum()
    }

    /// The values, row by row.
    pub(crate) fn values(&self) -> Vec<f64> {
        let mut values = Vec::new();
        for panel in &self.panels {
            panel.append_rows_to(&mut values);
        }
        values
    }

    /// Their mean log-likelihood, with each row weighed by `c w`.
    pub(crate) fn log_likelihood(&self, size: Size) -> MixtureSum<'_> {
        let masses = self.factors.as_ref().map(|factors| factors.by_mass.as_slice());
        MixtureSum::mean_log_likelihood(&self.panels, masses, size.mass)
    }

    /// The same by `c w²`, if that may differ.
    pub(crate) fn log_likelihood_by_squares(&self, size: Size) -> Option<MixtureSum<'_>> {
        let squares = self.factors.as_ref()?.by_squares();
        Some(MixtureSum::mean_log_likelihood(&self.panels, Some(squares), size.squares))
    }

    fn take_factors(&mut self) -> Weighted {
        self.factors.take().unwrap_or_else(|| Weighted::equally(vec![1.0; self.n_rows()]))
    }

    fn are_too_many(&self) -> bool {
        self.n_rows() > pooling::most_rows(self.width)
    }

    fn pool(&mut self) {
        let factors = self.take_factors();
        let pooled =
            pooling::pool(std::mem::take(&mut self.panels), &factors.by_mass, factors.by_squares());
        self.panels = pooled.panels;
        self.factors = Some(Weighted::new(pooled.masses, pooled.squares));
        self.is_pooled = true;
    }

    fn append(&mut self, mut more: Self) {
        self.is_pooled |= more.is_pooled;
        if self.factors.is_some() || more.factors.is_some() {
            let mut factors = self.take_factors();
            let more_factors = more.take_factors();
            factors.by_squares_mut().extend(more_factors.by_squares());
            factors.by_mass.extend(more_factors.by_mass);
            self.factors = Some(factors);
        }
        for panel in more.panels {
            match self.panels.last_mut() {
                // Joining small panels keeps many small merges from wasting memory on padding.
                Some(last) if last.n_rows() + panel.n_rows() <= Panel::MAX_ROWS => {
                    let mut values = Vec::new();
                    last.append_rows_to(&mut values);
                    panel.append_rows_to(&mut values);
                    *last = Panel::from_rows(values.chunks_exact(self.width), self.width);
                }
                _ => self.panels.push(panel),
            }
        }
    }
}

impl Summary {
    /// The number of rows that it stands for. A row with a count is that many.
    pub fn n_rows(&self) -> usize {
        usize::try_from(self.size.rows).unwrap_or(usize::MAX)
    }

    /// The number of unweighted rows that would be as certain: see [`RowWeights`](crate::RowWeights).
    pub fn effective_rows(&self) -> f64 {
        self.size.effective_rows()
    }

    /// Makes it as certain as `1 / effect` of its rows, as when they come in clusters. Do this after any merging.
    /// An effect that is not above 1 changes nothing.
    pub fn apply_design_effect(&mut self, effect: f64) {
        if !(effect > 1.0 && effect.is_finite()) {
            return;
        }
        let scale = |sums: &mut Weighted| {
            for square in sums.by_squares_mut() {
                *square *= effect;
            }
        };
        self.size.squares *= effect;
        match &mut self.content {
            Content::Sums(sums) => scale(sums),
            Content::Rows(rows) => {
                let factors = rows.take_factors();
                scale(rows.factors.insert(factors));
            }
            Content::Parts(parts) => {
                for part in parts {
                    part.apply_design_effect(effect);
                }
            }
        }
    }

    /// Adds the rows of another summary.
    ///
    /// # Errors
    ///
    /// [`Error::DifferentFit`] or [`Error::TooManyRows`], after which nothing has changed.
    pub fn merge(&mut self, other: Self) -> Result<()> {
        // For coarse scores, release 0.1 counted only the first half of the tests' cells.
        let (narrow, wide) = (self.width().min(other.width()), self.width().max(other.width()));
        let is_half = matches!(self.content, Content::Sums(_)) && 2 * narrow == wide;
        if self.fit != other.fit || !(narrow == wide || is_half) {
            return Err(Error::DifferentFit);
        }
        let size = self.size.plus(other.size)?;
        let mut features = self.features.clone();
        match (&mut features, other.features) {
            (Some(features), Some(more)) => features.merge(*more)?,
            (None, more) => features = more,
            (Some(_), None) => {}
        }
        match (&mut self.content, other.content) {
            (Content::Sums(sums), Content::Sums(more)) => {
                sums.by_squares_mut().resize(wide, 0.0);
                sums.by_mass.resize(wide, 0.0);
                let len = more.by_mass.len();
                add(&mut sums.by_squares_mut()[..len], more.by_squares());
                add(&mut sums.by_mass[..len], &more.by_mass);
            }
            (Content::Rows(rows), Content::Rows(more)) => rows.append(more),
            (Content::Parts(parts), Content::Parts(more)) => {
                parts.iter_mut().zip(more).try_for_each(|(part, more)| part.merge(more))?;
            }
            _ => return Err(Error::DifferentFit),
        }
        self.size = size;
        self.features = features;
        if let Content::Rows(rows) = &mut self.content
            && self.features.is_some()
            && rows.are_too_many()
        {
            rows.pool();
        }
        Ok(())
    }

    /// The mean of the [further features](crate::Encoded::with_features), unless it lacks them for some rows.
    pub fn mean_features(&self) -> Option<Vec<f64>> {
        let features = self.features.as_deref().filter(|sums| sums.size.rows == self.size.rows)?;
        features.mean(self.fit, features.width()).ok()
    }

    /// The summary to solve. If it has too many rows, all are pooled, so that it does not matter how they came.
    pub fn pooled(&self) -> Cow<'_, Self> {
        let mut summary = Cow::Borrowed(self);
        if matches!(&self.content, Content::Rows(rows) if rows.is_pooled || rows.are_too_many())
            && let Content::Rows(rows) = &mut summary.to_mut().content
        {
            rows.pool();
        }
        summary
    }

    /// A summary of the same size that holds nothing else, and so takes no memory.
    #[must_use]
    pub fn size_only(&self) -> Self {
        Self {
            fit: self.fit,
            size: self.size,
            content: Content::Sums(Weighted::equally(vec![0.0])),
            features: None,
        }
    }

    /// The number of its features, classes or parts.
    pub fn width(&self) -> usize {
        match &self.content {
            Content::Sums(sums) => sums.by_mass.len(),
            Content::Rows(rows) => rows.width,
            Content::Parts(parts) => parts.len(),
        }
    }

    /// The mean features, for the fit that expects so many.
    pub(crate) fn mean(&self, fit: FitId, width: usize) -> Result<Vec<f64>> {
        Ok(self.sums(fit, width)?.by_mass.iter().map(|sum| sum / self.size.mass).collect())
    }

    /// The summary of so many rows that each fall in one cell, from each cell's `Σ c w` and `Σ c w²`.
    pub fn of_cells(fit: FitId, rows: u64, by_mass: Vec<f64>, by_squares: Vec<f64>) -> Self {
        let size = Size { rows, mass: by_mass.iter().sum(), squares: by_squares.iter().sum() };
        Self {
            fit,
            size,
            content: Content::Sums(Weighted::new(by_mass, by_squares)),
            features: None,
        }
    }

    /// Its mean features, for a fit that expects so many.
    ///
    /// # Errors
    ///
    /// [`Error::DifferentFit`] if it is of another fit, and [`Error::NoWeight`].
    pub fn means(&self, fit: FitId, width: usize) -> Result<Means> {
        let squares = self.sums(fit, width)?.by_squares();
        Ok(Means {
            by_mass: self.mean(fit, width)?,
            by_squares: squares.iter().map(|sum| sum / self.size.squares).collect(),
            effective_rows: self.effective_rows(),
        })
    }

    fn sums(&self, fit: FitId, width: usize) -> Result<&Weighted> {
        self.check(fit, width)?;
        let Content::Sums(sums) = &self.content else { return Err(Error::DifferentFit) };
        Ok(sums)
    }

    /// The rows, for the fit that expects this width.
    pub(crate) fn rows(&self, fit: FitId, width: usize) -> Result<&KeptRows> {
        self.check(fit, width)?;
        let Content::Rows(rows) = &self.content else { return Err(Error::DifferentFit) };
        Ok(rows)
    }

    /// The parts, for the fit that expects so many.
    #[cfg(feature = "more-methods")]
    pub(crate) fn parts(&self, fit: FitId, count: usize) -> Result<&[Self]> {
        self.check(fit, count)?;
        let Content::Parts(parts) = &self.content else { return Err(Error::DifferentFit) };
        Ok(parts)
    }

    /// The mean of [encoded probabilities](crate::Encoded::of_probabilities).
    ///
    /// # Errors
    ///
    /// A summary of something else, or of rows with no weight.
    pub fn mean_probability(&self) -> Result<ls_core::Prior> {
        Ok(ls_core::Prior::from_counts(self.mean(FitId::NONE, self.width())?)?)
    }

    /// The rows of a quantifier that encodes nothing.
    pub(crate) fn to_posteriors(&self) -> Result<Posteriors> {
        let rows = self.rows(FitId::NONE, self.width())?;
        if rows.factors.iter().flat_map(|factors| &factors.by_mass).any(|&mass| mass != 1.0) {
            return Err(Error::WeightsNotTaken);
        }
        Ok(Posteriors::new(matrix(rows.values(), rows.width))?)
    }

    fn check(&self, fit: FitId, width: usize) -> Result<()> {
        if self.fit != fit || self.width() != width {
            return Err(Error::DifferentFit);
        }
        if self.size.is_empty() { Err(Error::NoWeight) } else { Ok(()) }
    }
}
