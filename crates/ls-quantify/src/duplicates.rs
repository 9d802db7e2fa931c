//! Holdout rows that are copies of one another, as after oversampling or a faulty join.
//!
//! A coarse classifier, such as a small tree, gives equal scores to rows that are independent. The
//! labels tell the two apart. Independent rows with equal scores disagree in their label at least
//! twice as often as they agree on a label that the classifier misses, and copies never disagree.

use std::cmp::Ordering;

use ls_core::Posteriors;
use ls_kernels::RowOrder;

use crate::design::Design;

/// Fewer sets of equal, misclassified rows than this may be chance.
const FEWEST_SETS: usize = 3;

/// Surer rows than this are often equal by rounding alone.
const SATURATED: f64 = 0.999;

#[derive(Debug)]
pub(crate) struct Duplicates {
    /// For each row, the first with its scores and label. It is empty if there are no copies.
    originals: Vec<usize>,
    /// For each class, how many rows are worth one independent row: `Σ m² / Σ m`, where a row
    /// occurs `m` times.
    factors: Vec<f64>,
    /// For each class, the most that its rows can be worth, if the holdout's design was stated.
    limits: Option<Vec<f64>>,
}

impl Duplicates {
    pub(crate) fn find(posteriors: &Posteriors, labels: &[usize], design: Option<&Design>) -> Self {
        let n_classes = posteriors.n_classes();
        let none = Self {
            originals: Vec::new(),
            factors: vec![1.0; n_classes],
            limits: design.map(|design| design.effective_rows.clone()),
        };
        let view = posteriors.view();
        let scores = |row: usize| view.row_slice(row);
        let mut order: Vec<usize> = (0..labels.len()).collect();
        order.sort_by(|&a, &b| compare(scores(a), scores(b)).then(labels[a].cmp(&labels[b])));

        let mut disagreeing = 0;
        let mut missed = 0;
        let mut originals = vec![0; labels.len()];
        let mut rows = vec![0.0; n_classes];
        let mut squares = vec![0.0; n_classes];
        for equal in order.chunk_by(|&a, &b| scores(a) == scores(b)) {
            let label = labels[equal[0]];
            let top = scores(equal[0]).iter().copied().fold(0.0, f64::max);
            if label != labels[equal[equal.len() - 1]] {
                disagreeing += 1;
            } else if equal.len() > 1 && scores(equal[0])[label] < top {
                missed += 1;
            }
            for copies in equal.chunk_by(|&a, &b| labels[a] == labels[b]) {
                for &row in copies {
                    originals[row] = copies[0];
                }
                if top < SATURATED {
                    rows[labels[copies[0]]] += copies.len() as f64;
                    squares[labels[copies[0]]] += (copies.len() as f64).powi(2);
                }
            }
        }
        if design.is_some_and(|design| design.is_weighted) {
            return Self { originals, ..none };
        }
        let is_counted = design.is_some_and(|design| design.is_counted);
        if is_counted || missed < FEWEST_SETS || missed <= disagreeing {
            return none;
        }
        let factor = |class: usize| squares[class].max(1.0) / rows[class].max(1.0);
        Self { originals, factors: (0..n_classes).map(factor).collect(), ..none }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.originals.is_empty()
    }

    /// The row that this one is a copy of, or else itself.
    pub(crate) fn original(&self, row: usize) -> usize {
        self.originals.get(row).copied().unwrap_or(row)
    }

    /// How many independent rows so many of each class are worth.
    pub(crate) fn independent(&self, counts: &[usize]) -> Vec<f64> {
        let worth = |(class, &count): (usize, &usize)| {
            let limit = self.limits.as_ref().map_or(f64::MAX, |limits| limits[class]);
            (count as f64 / self.factors[class]).min(limit).max(1.0)
        };
        counts.iter().enumerate().map(worth).collect()
    }
}

/// Orders rows of probabilities as a dictionary does.
pub(crate) fn compare(a: &[f64], b: &[f64]) -> Ordering {
    a.partial_cmp(b).expect("probabilities are not NaN")
}
