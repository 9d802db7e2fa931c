//! Does each class look the same in every period of the holdout?
//!
//! Within each class, each log-ratio of the posteriors is replaced by its standardised rank. The
//! statistic sums `n × ‖mean ranks‖²` over classes and periods: it is Kruskal and Wallis's, summed
//! over the log-ratios. These are correlated, so it is scaled to the chi-square that has its mean and
//! variance (Satterthwaite 1946). It uses the labels, and so sees drift that imitates label shift.

use std::collections::BTreeMap;

use ls_core::ndarray::{Array2, Axis};
use ls_kernels::{RowOrder, add, dot, gram, map_indices};

use crate::diagnosis::ChiSquare;
use crate::holdout::Holdout;
use crate::logs::log_floor;

/// The p-value. `periods` has that of each row.
pub(super) fn p_value(holdout: &Holdout, periods: &[usize]) -> f64 {
    let floor = log_floor(holdout.posteriors().as_slice());
    let mut classes = holdout.rows_by_class();
    for rows in &mut classes {
        rows.retain(|&row| holdout.copies().original(row) == row);
    }
    let terms = map_indices(classes.len(), |class| {
        let rows = &classes[class];
        let mut logs =
            holdout.posteriors().view().select(Axis(0), rows).mapv(|p| p.max(floor).ln());
        for mut row in logs.rows_mut() {
            row -= row.sum() / row.len() as f64;
        }
        of_class(&standard_ranks(&logs), rows.iter().map(|&row| periods[row]))
    });
    let [statistic, mean, variance] =
        [0, 1, 2].map(|term| terms.iter().map(|terms| terms[term]).sum::<f64>());
    if variance == 0.0 {
        return 1.0;
    }
    let scale = 2.0 * mean / variance;
    ChiSquare { statistic: scale * statistic, freedom: scale * mean }.p_value()
}

/// One class's statistic, and its mean and variance if periods do not matter.
fn of_class(ranks: &Array2<f64>, periods: impl Iterator<Item = usize>) -> [f64; 3] {
    let mut groups = BTreeMap::new();
    for (row, period) in ranks.row_slices().zip(periods) {
        let (count, sums) = groups.entry(period).or_insert_with(|| (0.0, vec![0.0; row.len()]));
        *count += 1.0;
        add(sums, row);
    }
    // With one period, or one row in each, there is nothing to compare.
    if groups.len() == 1 || groups.len() == ranks.nrows() {
        return [0.0; 3];
    }
    let statistic = groups.values().map(|(count, sums)| dot(sums, sums) / count).sum();
    let freedom = (groups.len() - 1) as f64;
    // Both products have the same trace and the same sum of squares, so the smaller one serves.
    let product = if ranks.nrows() < ranks.ncols() {
        gram(ranks)
    } else {
        gram(&ranks.t().as_standard_layout())
    };
    let correlations = product / (ranks.nrows() - 1) as f64;
    let squares = dot(correlations.flat(), correlations.flat());
    [statistic, freedom * correlations.diag().sum(), 2.0 * freedom * squares]
}

/// Each column's ranks, with mean 0 and variance 1. Ties share a rank, and a constant column is 0.
fn standard_ranks(values: &Array2<f64>) -> Array2<f64> {
    let n = values.nrows();
    let mut ranks = Array2::zeros(values.dim());
    for (values, mut ranks) in values.columns().into_iter().zip(ranks.columns_mut()) {
        let mut order: Vec<usize> = (0..n).collect();
        order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
        let mut below = 0;
        for tied in order.chunk_by(|&a, &b| values[a] == values[b]) {
            for &row in tied {
                ranks[row] = below as f64 + 0.5 * (tied.len() as f64 - n as f64);
            }
            below += tied.len();
        }
        let squares: f64 = ranks.iter().map(|rank| rank * rank).sum();
        if squares > 0.0 {
            ranks /= (squares / (n - 1) as f64).sqrt();
        }
    }
    ranks
}
