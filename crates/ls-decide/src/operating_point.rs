//! The threshold that reaches a precision or a recall.

use ls_core::{Classes, Label, Posteriors};

use crate::batch::Batch;
use crate::costs::Costs;
use crate::error::{Error, Result, check_count, check_level, check_support, class_counts};
use crate::performance::{precision, propagated};
use crate::rate::Rate;
use crate::thresholds::rows;

/// What a threshold must reach, for the positive class of two.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Deserialize, serde::Serialize),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum Goal {
    /// This precision, with as much recall as can be had.
    Precision(f64),
    /// This recall, with as few false alarms as can be had.
    Recall(f64),
}

impl Goal {
    /// `precision` or `recall`.
    pub fn name(self) -> &'static str {
        if matches!(self, Self::Precision(_)) { "precision" } else { "recall" }
    }

    /// The wanted rate.
    pub fn rate(self) -> f64 {
        let (Self::Precision(rate) | Self::Recall(rate)) = self;
        rate
    }
}

/// A threshold on a model's own score, with what it should give under the target's mix.
///
/// A threshold that is chosen on the holdout looks too good there. So each rate counts one more row,
/// which is an error, as conformal prediction does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OperatingPoint {
    goal: Goal,
    positive: usize,
    score: f64,
    is_reached: bool,
    precision: Rate,
    recall: Rate,
}

impl OperatingPoint {
    /// Finds it from the holdout's uncorrected probabilities and its labels.
    ///
    /// # Errors
    ///
    /// [`Error::NotBinary`], a goal that is not between 0 and 1, a recall that the holdout is too small
    /// to support, or labels that do not fit the rows.
    pub fn find(
        holdout: &Posteriors,
        labels: &[usize],
        positive: usize,
        batch: &Batch,
        goal: Goal,
    ) -> Result<Self> {
        if holdout.n_classes() != 2 || batch.shares.len() != 2 || positive > 1 {
            return Err(Error::NotBinary {
                found: holdout.n_classes().max(batch.shares.len()).max(positive + 1),
            });
        }
        check_level("the wanted rate", goal.rate())?;
        check_count("labels", holdout.n_rows(), labels.len())?;
        let counts = class_counts(labels, 2)?;
        if let Goal::Recall(level) = goal {
            check_support("a recall", level, Some(positive), counts[positive])?;
        }
        let mut ranked: Vec<(f64, usize)> =
            holdout.rows().map(|row| row[positive]).zip(labels.iter().copied()).collect();
        ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));

        // Each candidate lies midway between two different scores: its score, `r` and `f`.
        let mut candidates = Vec::new();
        let mut flagged = [0.0; 2];
        let sizes = [counts[positive], counts[1 - positive]].map(|count| count as f64 + 1.0);
        for (index, &(score, label)) in ranked.iter().enumerate() {
            flagged[usize::from(label != positive)] += 1.0;
            let next = ranked.get(index + 1).map_or(-score, |next| next.0);
            if next < score || index + 1 == ranked.len() {
                candidates.push([
                    score.midpoint(next),
                    flagged[0] / sizes[0],
                    (flagged[1] + 1.0) / sizes[1],
                ]);
            }
        }
        let q = batch.shares[positive];
        let precision_at = |&[_, r, f]: &[f64; 3]| precision(q.value(), r, f).unwrap_or(0.0);
        let reached = match goal {
            Goal::Recall(wanted) => candidates.iter().find(|[_, r, _]| *r >= wanted - f64::EPSILON),
            Goal::Precision(wanted) => {
                candidates.iter().rfind(|candidate| precision_at(candidate) >= wanted)
            }
        };
        let best = || candidates.iter().max_by(|a, b| precision_at(a).total_cmp(&precision_at(b)));
        let &[score, r, f] = reached.or_else(best).expect("the holdout has rows");
        let recall = batch.rate(r, sizes[0], q.value());
        let precision = propagated(precision, q, recall, batch.rate(f, sizes[1], 1.0 - q.value()));
        Ok(Self { goal, positive, score, is_reached: reached.is_some(), precision, recall })
    }

    /// What was wanted.
    pub fn goal(&self) -> Goal {
        self.goal
    }

    /// The lowest score to flag, or `None` if no threshold reaches the goal.
    pub fn score(&self) -> Option<f64> {
        self.is_reached.then_some(self.score)
    }

    /// The precision at that threshold or, if there is none, the highest at any.
    pub fn precision(&self) -> Rate {
        self.precision
    }

    /// The recall at the same threshold.
    pub fn recall(&self) -> Rate {
        self.recall
    }

    /// The costs under which corrected rows are flagged just where the model's own score reaches the
    /// threshold: nowhere, if there is none. `correct` is the correction, which must keep the scores' order.
    ///
    /// # Errors
    ///
    /// Those of `correct`, and classes that are not two.
    pub fn to_costs<L: Label, E: From<Error>>(
        &self,
        classes: &Classes<L>,
        correct: impl Fn(&Posteriors) -> Result<Posteriors, E>,
    ) -> Result<Costs, E> {
        check_count("classes", 2, classes.n_classes())?;
        let row = correct(&rows(&[self.score], self.positive).map_err(Error::from)?)?;
        // At the threshold, missing either class has the same expected cost.
        let [flag, leave] = match self.score() {
            None => [0.0, 1.0],
            Some(0.0) => [1.0, 0.0],
            Some(_) => [row.as_slice()[1 - self.positive], row.as_slice()[self.positive]],
        };
        let name = |class: usize| classes.labels()[class].to_string();
        // The first action wins a tie, and a cost of 0 makes ties at the scores 0 and 1.
        let order = if flag == 0.0 {
            [1 - self.positive, self.positive]
        } else {
            [self.positive, 1 - self.positive]
        };
        let misses = |class: usize, cost: f64| {
            (name(class), order.map(|action| cost * f64::from(action != class)).to_vec())
        };
        Ok(Costs::table(
            classes,
            &order.map(name),
            &[misses(self.positive, flag), misses(1 - self.positive, leave)],
        )?)
    }
}
