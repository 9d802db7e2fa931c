//! A classifier's performance on a target that has no labels.
//!
//! A class has the share `q`, the recall `r`, and the rate `f` at which other rows are taken for it:
//!
//! ```text
//! accuracy = Σ q r      precision = q r / (q r + (1 − q) f)      F1 = 2 q r / (q + q r + (1 − q) f)
//! ```
//!
//! Each of `q`, `r` and `f` is moved to its own bounds, and the changes are added in squares.

use crate::error::{Result, check_count};
use crate::rate::Rate;
use crate::stand_in::StandIn;

/// What a classifier should achieve on a target, with intervals for the noise of the holdout, of the
/// batch and of the estimated mix. A precision with no predicted row is 0, between 0 and 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Measures {
    accuracy: Rate,
    precision: Vec<Rate>,
    recall: Vec<Rate>,
    f1: Vec<Rate>,
}

impl Measures {
    /// The share of rows that it gets right.
    pub fn accuracy(&self) -> Rate {
        self.accuracy
    }

    /// The same, with the accuracy moved by this much. Its interval reaches over both places.
    #[must_use]
    pub fn with_accuracy_moved(self, by: f64) -> Self {
        let rate = self.accuracy;
        let value = (rate.value() + by).clamp(0.0, 1.0);
        Self {
            accuracy: Rate::new(value, rate.lower() + by.min(0.0), rate.upper() + by.max(0.0)),
            ..self
        }
    }

    /// The same for a batch in which this share of the rows, between these bounds, is of no known class. Those rows
    /// are errors in the accuracy. The other measures stay those among the known classes.
    #[must_use]
    pub fn with_unknown(self, share: f64, lower: f64, upper: f64) -> Self {
        let rate = self.accuracy;
        let accuracy = Rate::new(
            rate.value() * (1.0 - share),
            rate.lower() * (1.0 - upper),
            rate.upper() * (1.0 - lower),
        );
        Self { accuracy, ..self }
    }

    /// For each class, the share of its predictions that are right.
    pub fn precision(&self) -> &[Rate] {
        &self.precision
    }

    /// For each class, the share of its rows that are found.
    pub fn recall(&self) -> &[Rate] {
        &self.recall
    }

    /// For each class, the harmonic mean of those two.
    pub fn f1(&self) -> &[Rate] {
        &self.f1
    }
}

impl StandIn<'_> {
    /// The performance of a classifier that predicts these classes for the holdout's rows. It must not
    /// have been fitted on them.
    ///
    /// # Errors
    ///
    /// Another number of rows, or a prediction that is no class.
    pub fn performance(&self, predicted: &[usize]) -> Result<Measures> {
        check_count("predictions", self.labels.len(), predicted.len())?;
        let certain = predicted.iter().enumerate().map(|(row, &class)| (row, class, 1.0));
        self.performance_by_chances(&Vec::from_iter(certain))
    }

    /// The same, for a classifier that predicts at random. Each item has a row, a class, and the chance of that
    /// prediction. A row's chances sum to 1.
    ///
    /// # Errors
    ///
    /// A row or a class that there is not.
    pub fn performance_by_chances(&self, chances: &[(usize, usize, f64)]) -> Result<Measures> {
        let n_classes = self.counts.len();
        let n_rows = chances.iter().map(|(row, ..)| row + 1).max().unwrap_or(0);
        check_count("predictions", self.labels.len(), n_rows)?;
        ls_core::Prior::from_labels(&Vec::from_iter(chances.iter().map(|item| item.1)), n_classes)?;
        let mut recalls = vec![0.0; n_classes];
        let mut false_alarms = vec![0.0; n_classes];
        // One over each class's effective number of rows.
        let mut squares = vec![0.0; n_classes];
        for &(row, class, chance) in chances {
            let label = self.labels[row];
            squares[label] += chance * self.weights[row].powi(2) / self.worths[label];
            if class == label {
                recalls[label] += chance * self.weights[row];
            } else {
                false_alarms[class] += chance * self.weight(row);
            }
        }
        let batch = &self.batch;
        let share = |class: usize| batch.shares[class].value();
        let all_squares: f64 = (0..n_classes).map(|k| share(k).powi(2) * squares[k]).sum();
        let right: f64 = (0..n_classes).map(|k| share(k) * recalls[k]).sum();

        let accuracy = batch.rate(right, 1.0 / all_squares, 1.0);
        let mut performance =
            Measures { accuracy, precision: Vec::new(), recall: Vec::new(), f1: Vec::new() };
        for class in 0..n_classes {
            let q = batch.shares[class];
            let r = batch.rate(recalls[class], 1.0 / squares[class], q.value());
            let rest = (1.0 - q.value()).max(f64::EPSILON);
            let rest_squares = (all_squares - q.value().powi(2) * squares[class]) / (rest * rest);
            let f =
                batch.rate(false_alarms[class] / rest, 1.0 / rest_squares.max(f64::EPSILON), rest);
            performance.precision.push(propagated(precision, q, r, f));
            performance.f1.push(propagated(f1, q, r, f));
            performance.recall.push(r);

            // The shares sum to 1, so one class's error follows from the others'.
            let freedom = ((n_classes - 1) as f64 / n_classes as f64).sqrt();
            let gain = r.value() - ((right - q.value() * r.value()) / rest).clamp(0.0, 1.0);
            let moved = |end: f64| accuracy.value() + freedom * (end - q.value()) * gain;
            performance.accuracy = performance.accuracy.or_between(q.ends().map(moved));
        }
        Ok(performance)
    }
}

pub(crate) fn precision(q: f64, r: f64, f: f64) -> Option<f64> {
    let predicted = q * r + (1.0 - q) * f;
    (predicted > 0.0).then(|| q * r / predicted)
}

fn f1(q: f64, r: f64, f: f64) -> Option<f64> {
    let rows = q + q * r + (1.0 - q) * f;
    (rows > 0.0).then(|| 2.0 * q * r / rows)
}

pub(crate) fn propagated(
    measure: fn(f64, f64, f64) -> Option<f64>,
    q: Rate,
    r: Rate,
    f: Rate,
) -> Rate {
    let Some(value) = measure(q.value(), r.value(), f.value()) else { return Rate::UNKNOWN };
    let or_none = |moved: Option<f64>| moved.unwrap_or(0.0);
    Rate::new(value, value, value)
        .or_between(q.ends().map(|q| or_none(measure(q, r.value(), f.value()))))
        .or_between(r.ends().map(|r| or_none(measure(q.value(), r, f.value()))))
        .or_between(f.ends().map(|f| or_none(measure(q.value(), r.value(), f))))
}
