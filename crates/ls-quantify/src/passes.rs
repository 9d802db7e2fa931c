//! Estimating from shards that stay where they are.

use ls_core::ndarray::{Array2, ArrayRef2};
use ls_kernels::RowOrder;

use crate::error::{Error, Result};
use crate::fit_id::FitId;
use crate::solve::{Concave, maximize};
use crate::summary::{Content, Means, Summary, Weighted};

/// No solver asks about a larger share, and sums at one could overflow.
const LARGEST_SHARE: f64 = 1e100;

/// One pass over all shards: [`Summary::reduce`] of each at the given point, merged.
pub type Pass<'a> = dyn FnMut(&[f64]) -> Result<Summary> + 'a;

impl Summary {
    /// This shard's part in one [`Pass`]: sums alone, at most `1 + K + K²` of them for a likelihood
    /// method with `K` classes, however many rows it has. Counts or weights double that.
    ///
    /// # Errors
    ///
    /// [`Error::DifferentFit`] if `point` is not one that the summary's quantifier asks about.
    pub fn reduce(&self, point: &[f64]) -> Result<Self> {
        let rows = match (&self.content, point) {
            (Content::Rows(rows), _) => rows,
            (Content::Sums(_), _) => return Ok(self.clone()),
            // The first pass over several methods brings only the size. A later point starts with a part's number.
            (Content::Parts(_), []) => return Ok(self.size_only()),
            (Content::Parts(parts), [part, point @ ..]) => {
                return parts.get(*part as usize).ok_or(Error::DifferentFit)?.reduce(point);
            }
        };
        let n = rows.width;
        let is_first = point.is_empty();
        let is_point =
            point.len() == n && point.iter().all(|share| (0.0..LARGEST_SHARE).contains(share));
        if !is_first && !is_point {
            return Err(Error::DifferentFit);
        }
        let mut log_likelihood = rows.log_likelihood(self.size);
        let means = if self.size.is_empty() {
            Weighted::equally(vec![0.0; if is_first { n } else { derivatives_len(n) }])
        } else if is_first {
            // The first pass asks for each shard's own optimum, whose mean is a good start.
            Weighted::equally(maximize(&mut log_likelihood, &vec![1.0 / n as f64; n])?.point)
        } else {
            let mut means = Weighted::equally(derivatives(&mut log_likelihood, point));
            if let Some(mut by_squares) = rows.log_likelihood_by_squares(self.size) {
                // Of these, only the gradient is ever read.
                by_squares.evaluate(point, &mut means.by_squares_mut()[1..=n]);
            }
            means
        };
        let sums = Weighted::new(
            means.by_mass.iter().map(|mean| mean * self.size.mass).collect(),
            means.by_squares().iter().map(|mean| mean * self.size.squares).collect(),
        );
        let features = self.features.clone().filter(|_| is_first);
        Ok(Self { fit: self.fit, size: self.size, content: Content::Sums(sums), features })
    }
}

fn derivatives_len(n_classes: usize) -> usize {
    1 + n_classes + n_classes * n_classes
}

/// The value, the gradient and the curvature, one after another.
fn derivatives(f: &mut dyn Concave, q: &[f64]) -> Vec<f64> {
    let mut gradient = vec![0.0; q.len()];
    let value = f.evaluate(q, &mut gradient);
    let mut curvature = Array2::zeros((q.len(), q.len()));
    f.add_curvature(q, &(0..q.len()).collect::<Vec<_>>(), &mut curvature);
    [&[value], gradient.as_slice(), curvature.flat()].concat()
}

/// The mean log-likelihood of rows that are reached only through passes.
pub(crate) struct Remote<'a, 'b> {
    pass: &'a mut Pass<'b>,
    fit: FitId,
    effective_rows: f64,
    /// Each point so far, with its derivatives.
    seen: Vec<(Vec<f64>, Means)>,
    /// The solver cannot stop for an error, so it is fed an optimum and the error waits here.
    pub(crate) failure: Option<Error>,
}

impl<'a, 'b> Remote<'a, 'b> {
    /// Makes the first pass, and returns its summary, whose mean is the start.
    pub(crate) fn new(pass: &'a mut Pass<'b>, fit: FitId) -> Result<(Self, Summary)> {
        let first = pass(&[])?;
        let effective_rows = first.effective_rows();
        Ok((Self { pass, fit, effective_rows, seen: Vec::new(), failure: None }, first))
    }

    /// The means of the rows' posteriors under `q`, each of which is `q` times a gradient.
    pub(crate) fn mean_posteriors(&mut self, q: &[f64]) -> Means {
        let means = self.at(q);
        let posterior = |derivatives: &[f64]| {
            derivatives[1..].iter().zip(q).map(|(gradient, share)| gradient * share).collect()
        };
        Means {
            by_mass: posterior(&means.by_mass),
            by_squares: posterior(&means.by_squares),
            effective_rows: means.effective_rows,
        }
    }

    fn at(&mut self, q: &[f64]) -> &Means {
        let index = self.seen.iter().position(|(point, _)| point == q).unwrap_or(self.seen.len());
        if index == self.seen.len() {
            let derivatives = self.fetch(q);
            self.seen.push((q.to_vec(), derivatives));
        }
        &self.seen[index].1
    }

    fn fetch(&mut self, q: &[f64]) -> Means {
        let len = derivatives_len(q.len());
        if self.failure.is_none() {
            match (self.pass)(q).and_then(|summary| summary.means(self.fit, len)) {
                Ok(derivatives) => return derivatives,
                Err(error) => self.failure = Some(error),
            }
        }
        Means {
            by_mass: vec![1.0; len],
            by_squares: vec![1.0; len],
            effective_rows: self.effective_rows,
        }
    }
}

impl Concave for Remote<'_, '_> {
    fn evaluate(&mut self, q: &[f64], gradient: &mut [f64]) -> f64 {
        let derivatives = &self.at(q).by_mass;
        gradient.copy_from_slice(&derivatives[1..=q.len()]);
        derivatives[0]
    }

    fn add_curvature(&mut self, q: &[f64], classes: &[usize], out: &mut ArrayRef2<f64>) {
        let curvature = &self.at(q).by_mass[1 + q.len()..];
        for ((i, j), entry) in out.indexed_iter_mut() {
            *entry += curvature[classes[i] * q.len() + classes[j]];
        }
    }
}
