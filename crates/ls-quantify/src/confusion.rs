//! What the classifier predicts for each true class.

use ls_core::{ClassId, Posteriors};

use crate::holdout::Holdout;
use crate::separability;
use crate::warning::Warning;

/// How a row's posterior is read as a prediction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Prediction {
    /// 1 for the most probable class and 0 for the others.
    Hard,
    /// The probabilities themselves.
    Soft,
}

impl Prediction {
    /// Each row's prediction, row by row.
    pub(crate) fn per_row(self, posteriors: &Posteriors) -> Vec<f64> {
        if self == Self::Soft {
            return posteriors.as_slice().to_vec();
        }
        let mut values = vec![0.0; posteriors.as_slice().len()];
        for (row, class) in
            values.chunks_exact_mut(posteriors.n_classes()).zip(posteriors.predicted())
        {
            row[class] = 1.0;
        }
        values
    }
}

/// `M[i][j] = P(predict i | true j)`, and what it says about the classes.
#[derive(Debug)]
pub(crate) struct Confusion {
    /// The mean prediction of each true class in turn: the columns of `M`.
    pub(crate) class_means: Vec<f64>,
    /// The classes whose columns are linearly dependent.
    pub(crate) singular: Vec<ClassId>,
    pub(crate) warnings: Vec<Warning>,
}

impl Confusion {
    pub(crate) fn new(holdout: &Holdout, prediction: Prediction) -> Self {
        let rows = prediction.per_row(holdout.posteriors());
        let class_means = class_means(&rows, holdout.labels(), holdout.counts());
        let (singular, warnings) = separability::assess(holdout, &rows, &class_means);
        Self { class_means, singular, warnings }
    }
}

/// The mean row of each class in turn.
pub(crate) fn class_means(rows: &[f64], labels: &[usize], counts: &[usize]) -> Vec<f64> {
    let width = rows.len() / labels.len();
    let mut means = vec![0.0; counts.len() * width];
    for (row, label) in rows.chunks_exact(width).zip(labels) {
        add(&mut means[label * width..][..width], row);
    }
    for (mean, &count) in means.chunks_exact_mut(width).zip(counts) {
        for sum in mean.iter_mut() {
            *sum /= count as f64;
        }
    }
    means
}

#[inline]
pub(crate) fn add(sums: &mut [f64], row: &[f64]) {
    for (sum, value) in sums.iter_mut().zip(row) {
        *sum += value;
    }
}
