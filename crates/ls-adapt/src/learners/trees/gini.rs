//! The best split of a node on one column.
//!
//! With `w(k)` the weight of class `k` on one side, the split with the least weighted Gini impurity has the largest sum over
//! both sides of `Σ w(k)² / Σ w(k)`.

use super::columns::Entry;

/// A later split must be better by this share, so that rounding breaks no tie.
const ROUNDING: f64 = 1e-12;

/// The rows of a tree, or a part of one.
#[derive(Clone, Copy)]
pub(super) struct Sample<'a> {
    pub(super) labels: &'a [usize],
    pub(super) weights: &'a [f64],
    pub(super) min_samples_leaf: usize,
}

/// The weight of each class in some rows, and the sums that the criterion needs.
#[derive(Clone, Default)]
pub(super) struct Side {
    pub(super) classes: Vec<f64>,
    pub(super) weight: f64,
    squares: f64,
    rows: usize,
}

impl Side {
    /// Makes it that of these rows.
    pub(super) fn fill(
        &mut self,
        rows: impl Iterator<Item = usize>,
        sample: Sample<'_>,
        n_classes: usize,
    ) {
        self.clear(n_classes);
        for row in rows {
            self.add(sample.labels[row], sample.weights[row]);
            self.rows += 1;
        }
    }

    fn clear(&mut self, n_classes: usize) {
        self.classes.clear();
        self.classes.resize(n_classes, 0.0);
        (self.weight, self.squares, self.rows) = (0.0, 0.0, 0);
    }

    #[inline]
    fn add(&mut self, class: usize, weight: f64) {
        self.squares += weight * (2.0 * self.classes[class] + weight);
        self.classes[class] += weight;
        self.weight += weight;
    }

    /// It cannot pass the weight, though rounding could say so where that is tiny.
    fn purity(&self) -> f64 {
        if self.weight > 0.0 { (self.squares / self.weight).clamp(0.0, self.weight) } else { 0.0 }
    }
}

/// Rows whose rank in a column is at most the first of `ranks` go below. The second is the next rank in the node.
#[derive(Clone, Copy)]
pub(super) struct Split {
    pub(super) column: usize,
    pub(super) ranks: [u32; 2],
    purity: f64,
}

/// The search for a node's best split.
#[derive(Default)]
pub(super) struct Search {
    pub(super) best: Option<Split>,
    /// The rows that the sweep has passed, and the others.
    passed: Side,
    rest: Side,
}

impl Search {
    /// Tries each split of a column. `entries` are those of the `node`'s rows whose rank is not the `usual` one, in order.
    ///
    /// It sweeps from each end towards the usual rank, whose rows it then never has to visit.
    pub(super) fn try_column(
        &mut self,
        (column, usual): (usize, u32),
        entries: &[Entry],
        node: &Side,
        sample: Sample<'_>,
    ) {
        let (low, high) = entries.split_at(entries.partition_point(|entry| entry.rank() < usual));
        let has_usual = entries.len() < node.rows;
        let after_low =
            if has_usual { Some(usual) } else { high.first().map(|entry| entry.rank()) };
        self.sweep(column, low.iter().copied(), after_low, node, sample);
        self.sweep(column, high.iter().rev().copied(), has_usual.then_some(usual), node, sample);
    }

    /// Passes some entries, after which the next rank in the node is `beyond`, if there is one.
    fn sweep(
        &mut self,
        column: usize,
        entries: impl Iterator<Item = Entry>,
        beyond: Option<u32>,
        node: &Side,
        sample: Sample<'_>,
    ) {
        let mut entries = entries.peekable();
        if entries.peek().is_none() {
            return;
        }
        let Self { best, passed, rest } = self;
        passed.clear(node.classes.len());
        rest.classes.clone_from(&node.classes);
        (rest.weight, rest.squares) = (node.weight, node.squares);
        while let Some(entry) = entries.next() {
            let (class, weight) = (sample.labels[entry.row()], sample.weights[entry.row()]);
            passed.add(class, weight);
            rest.add(class, -weight);
            passed.rows += 1;
            let next = entries.peek().map(|next| next.rank()).or(beyond);
            let Some(next) = next.filter(|&next| next != entry.rank()) else { continue };
            let purity = passed.purity() + rest.purity();
            if passed.rows.min(node.rows - passed.rows) >= sample.min_samples_leaf
                && best.is_none_or(|best| purity > best.purity * (1.0 + ROUNDING))
            {
                *best = Some(Split {
                    column,
                    ranks: [entry.rank().min(next), entry.rank().max(next)],
                    purity,
                });
            }
        }
    }
}
