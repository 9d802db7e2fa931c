//! Estimating from shards that stay where they are.

use crate::error::{Error, Result};
use crate::solve::{Concave, MixtureSum, maximize};
use crate::summary::{Content, FitId, Summary};

/// One pass over all shards: [`Summary::reduce`] of each at the given point, merged.
pub type Pass<'a> = dyn FnMut(&[f64]) -> Result<Summary> + 'a;

impl Summary {
    /// This shard's part in one [`Pass`]: sums alone, at most `1 + K + K²` of them for a likelihood
    /// method with `K` classes, however many rows it has.
    pub fn reduce(&self, point: &[f64]) -> Result<Self> {
        let Content::Rows(panels) = &self.content else { return Ok(self.clone()) };
        let n = self.width();
        let mut log_likelihood = MixtureSum::log_likelihood(panels, self.n_rows());
        let mut sums = vec![0.0; 1 + n + n * n];
        if point.is_empty() {
            // The first pass asks for each shard's own optimum, whose mean is a good start.
            sums = maximize(&mut log_likelihood, &vec![1.0 / n as f64; n]).point;
        } else if point.len() == n && point.iter().all(|&share| (0.0..1e100).contains(&share)) {
            sums[0] = log_likelihood.evaluate(point, &mut sums[1..=n]);
            log_likelihood.add_curvature(point, &(0..n).collect::<Vec<_>>(), &mut sums[1 + n..]);
        } else {
            return Err(Error::DifferentFit);
        }
        for sum in &mut sums {
            *sum *= self.n_rows() as f64;
        }
        Ok(Self::new(self.fit, self.n_rows(), Content::Sums(sums)))
    }
}

/// The mean log-likelihood of rows that are reached only through passes.
pub(crate) struct Remote<'a, 'b> {
    pass: &'a mut Pass<'b>,
    fit: FitId,
    pub(crate) n_rows: usize,
    /// Each point so far, with its value, gradient and curvature.
    seen: Vec<(Vec<f64>, Vec<f64>)>,
    /// The solver cannot stop for an error, so it is fed an optimum and the error waits here.
    pub(crate) failure: Option<Error>,
}

impl<'a, 'b> Remote<'a, 'b> {
    /// Makes the first pass, and returns the start that it gives.
    pub(crate) fn new(
        pass: &'a mut Pass<'b>,
        fit: FitId,
        n_classes: usize,
    ) -> Result<(Self, Vec<f64>)> {
        let first = pass(&[])?;
        let start = first.mean(fit, n_classes)?;
        Ok((Self { pass, fit, n_rows: first.n_rows(), seen: Vec::new(), failure: None }, start))
    }

    fn at(&mut self, q: &[f64]) -> &[f64] {
        let index = self.seen.iter().position(|(point, _)| point == q).unwrap_or(self.seen.len());
        if index == self.seen.len() {
            let len = 1 + q.len() + q.len() * q.len();
            let answer =
                self.failure.take().map_or_else(|| (self.pass)(q)?.mean(self.fit, len), Err);
            self.seen.push((
                q.to_vec(),
                answer
                    .map_err(|error| self.failure = Some(error))
                    .unwrap_or_else(|()| vec![1.0; len]),
            ));
        }
        &self.seen[index].1
    }
}

impl Concave for Remote<'_, '_> {
    fn evaluate(&mut self, q: &[f64], gradient: &mut [f64]) -> f64 {
        let means = self.at(q);
        gradient.copy_from_slice(&means[1..=q.len()]);
        means[0]
    }

    fn add_curvature(&mut self, q: &[f64], classes: &[usize], out: &mut [f64]) {
        let curvature = &self.at(q)[1 + q.len()..];
        for (out, i) in out.chunks_exact_mut(classes.len()).zip(classes) {
            for (out, j) in out.iter_mut().zip(classes) {
                *out += curvature[i * q.len() + j];
            }
        }
    }
}
