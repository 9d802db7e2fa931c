//! Whether the columns of some scores are in the order that their labels imply.

use crate::posteriors::Posteriors;

/// Smaller probabilities count as this, so that no single row decides.
const FLOOR: f64 = 1e-4;

/// So many scores share one logarithm, since their product cannot underflow.
const FACTORS: usize = 32;

/// The best of many orders gains by chance too, so a gain must be this many standard errors.
const CLEAR_ERRORS: f64 = 5.0;

/// The least gain in mean log score for each class that moves: a tenth more probability.
const CLEAR_GAIN: f64 = 0.1;

/// The rows that each class that moves must have.
const FEWEST_ROWS: usize = 5;

impl Posteriors {
    /// The class of each column, if another order than their own fits the labels far better.
    ///
    /// An order's fit is the sum over classes of `E[log s | y]`, where `s` is the score in the column
    /// given to `y`. For calibrated scores under any prior, the true order has the best fit. Classes
    /// change places only where the gain is five standard errors, and 0.1 for each of them.
    ///
    /// ```
    /// use ls_core::Posteriors;
    ///
    /// let scores = Posteriors::from_rows(&[[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]].repeat(10))?;
    /// assert_eq!(scores.better_order(&[0, 1, 2].repeat(10)), None);
    /// assert_eq!(scores.better_order(&[2, 0, 1].repeat(10)), Some(vec![2, 0, 1]));
    /// # Ok::<(), ls_core::Error>(())
    /// ```
    pub fn better_order(&self, labels: &[usize]) -> Option<Vec<usize>> {
        let n_classes = self.n_classes();
        let mut rows_of = vec![Vec::new(); n_classes];
        for (row, &label) in self.rows().zip(labels) {
            rows_of.get_mut(label)?.push(row);
        }
        let log = |score: f64| score.max(FLOOR).ln();
        let known: Vec<usize> =
            (0..n_classes).filter(|&class| rows_of[class].len() >= FEWEST_ROWS).collect();
        let mean_logs = |&class: &usize| {
            let mut means = vec![0.0; known.len()];
            for rows in rows_of[class].chunks(FACTORS) {
                for (mean, &column) in means.iter_mut().zip(&known) {
                    let product: f64 = rows.iter().map(|row| row[column].max(FLOOR)).product();
                    *mean += product.ln() / rows_of[class].len() as f64;
                }
            }
            means
        };
        let best = best_assignment(&Vec::from_iter(known.iter().map(mean_logs)));

        // The best order is made of cycles, each of which is judged alone.
        let mut order: Vec<usize> = (0..n_classes).collect();
        let mut is_judged = vec![false; known.len()];
        for start in 0..known.len() {
            let mut cycle = Vec::new();
            let mut next = start;
            while !std::mem::replace(&mut is_judged[next], true) {
                cycle.push((known[next], known[best[next]]));
                next = best[next];
            }
            let (mut gain, mut variance) = (0.0, 0.0);
            for &(column, class) in cycle.iter().filter(|_| cycle.len() > 1) {
                let gains = rows_of[class].iter().map(|row| log(row[column]) - log(row[class]));
                let n = gains.len() as f64;
                let mean = gains.clone().sum::<f64>() / n;
                gain += mean;
                variance += gains.map(|gain| (gain - mean).powi(2)).sum::<f64>() / (n - 1.0) / n;
            }
            if gain > CLEAR_ERRORS * variance.sqrt() && gain > CLEAR_GAIN * cycle.len() as f64 {
                for (column, class) in cycle {
                    order[column] = class;
                }
            }
        }
        (!order.is_sorted()).then_some(order)
    }
}

/// The row of each column that makes the sum of `gains[row][column]` largest. Each row joins along a
/// shortest augmenting path (Jonker and Volgenant, 1987).
fn best_assignment(gains: &[Vec<f64>]) -> Vec<usize> {
    const NONE: usize = usize::MAX;
    let n = gains.len();
    let mut owner = vec![NONE; n];
    // Each row holds a column for which its gain less the price is largest.
    let mut prices = vec![0.0; n];
    for new in 0..n {
        let mut distance: Vec<f64> =
            (0..n).map(|column| prices[column] - gains[new][column]).collect();
        let mut previous = vec![NONE; n];
        let mut open: Vec<usize> = (0..n).collect();
        let mut closed = Vec::new();
        let mut end = loop {
            let nearest = (0..open.len()).min_by(|&a, &b| {
                let is_held = |i: usize| owner[open[i]] != NONE;
                distance[open[a]].total_cmp(&distance[open[b]]).then(is_held(a).cmp(&is_held(b)))
            });
            let column = open.swap_remove(nearest.expect("a column is free"));
            let Some(row) = gains.get(owner[column]) else { break column };
            closed.push(column);
            for &other in &open {
                let step = (row[column] - prices[column]) - (row[other] - prices[other]);
                if distance[column] + step < distance[other] {
                    distance[other] = distance[column] + step;
                    previous[other] = column;
                }
            }
        };
        for column in closed {
            prices[column] += distance[end] - distance[column];
        }
        while previous[end] != NONE {
            owner[end] = owner[previous[end]];
            end = previous[end];
        }
        owner[end] = new;
    }
    owner
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The largest sum, by trying every order.
    fn best_sum(gains: &[Vec<f64>], columns: &[usize]) -> f64 {
        let Some((row, rest)) = gains.split_first() else { return 0.0 };
        let with = |&column: &usize| {
            row[column]
                + best_sum(
                    rest,
                    &Vec::from_iter(columns.iter().copied().filter(|&other| other != column)),
                )
        };
        columns.iter().map(with).fold(f64::MIN, f64::max)
    }

    #[test]
    fn the_assignment_is_the_best_of_all_orders() {
        for seed in 1..200 {
            let gain =
                |row: usize, column: usize| ((seed * (7 * row + column + 1).pow(2)) % 23) as f64;
            let gains: Vec<Vec<f64>> =
                (0..6).map(|row| (0..6).map(|column| gain(row, column)).collect()).collect();
            let sum: f64 = best_assignment(&gains)
                .iter()
                .enumerate()
                .map(|(column, &row)| gains[row][column])
                .sum();
            assert_eq!(sum, best_sum(&gains, &[0, 1, 2, 3, 4, 5]));
        }
    }
}
