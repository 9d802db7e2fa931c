//! The scores of a two-class model at which its decision changes.

use ls_core::Posteriors;

use crate::costs::Costs;

/// The scores that are tried are this many even steps of the logit, between its two ends.
const STEPS: i32 = 256;

/// At this logit a probability is 1 in 64 bits.
const LARGEST_LOGIT: f64 = 37.0;

/// A model's own score at which the decision changes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Threshold {
    score: f64,
    below: usize,
    above: usize,
}

impl Threshold {
    /// The lowest score that gets the action [`above`](Self::above).
    pub fn score(self) -> f64 {
        self.score
    }

    /// The action for scores just under it.
    pub fn below(self) -> usize {
        self.below
    }

    /// The action from this score up to the next threshold.
    pub fn above(self) -> usize {
        self.above
    }
}

impl Costs {
    /// The thresholds on a model's own probability of class `positive`, of two, in ascending order.
    /// `correct` turns its probabilities into those that are decided on. There is none if every score
    /// gets the same action.
    ///
    /// ```
    /// use ls_decide::ls_core::Weights;
    /// use ls_decide::{Classes, Costs};
    ///
    /// // Fraud has become five times rarer, and missing it costs 20: act at odds of 5 to 20.
    /// let weights = Weights::new([1.0, 0.2])?;
    /// let costs = Costs::of_misses(&Classes::new(["ok", "fraud"])?, &[("fraud", 20.0)])?;
    /// let thresholds = costs.thresholds(1, |scores| scores.reweight(&weights))?;
    /// assert!((thresholds[0].score() - 0.2).abs() < 1e-12);
    /// # Ok::<(), ls_decide::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of `correct`.
    pub fn thresholds<E: From<ls_core::Error>>(
        &self,
        positive: usize,
        correct: impl Fn(&Posteriors) -> Result<Posteriors, E>,
    ) -> Result<Vec<Threshold>, E> {
        let actions = |scores: &[f64]| {
            let corrected = correct(&rows(scores, positive)?)?;
            Ok::<Vec<usize>, E>(corrected.rows().map(|row| self.decide(row)).collect())
        };
        let logit = |step: i32| LARGEST_LOGIT * f64::from(2 * step - STEPS) / f64::from(STEPS);
        let inner = (0..STEPS).map(|step| 1.0 / (1.0 + (-logit(step)).exp()));
        let scores: Vec<f64> = std::iter::once(0.0).chain(inner).chain([1.0]).collect();
        let found = actions(&scores)?;

        let mut thresholds = Vec::new();
        for step in 1..scores.len() {
            let mut start = scores[step - 1];
            let mut below = found[step - 1];
            // A narrow band, such as one for review, may lie wholly within a step.
            while below != found[step] {
                // Positive floats are in the order of their bits, so this ends at two neighbours.
                let mut low = start.to_bits();
                let mut high = scores[step].to_bits();
                let mut above = found[step];
                while high - low > 1 {
                    let middle = low.midpoint(high);
                    match actions(&[f64::from_bits(middle)])?[0] {
                        action if action == below => low = middle,
                        action => (high, above) = (middle, action),
                    }
                }
                start = f64::from_bits(high);
                thresholds.push(Threshold { score: start, below, above });
                below = above;
            }
        }
        Ok(thresholds)
    }
}

/// The rows in which class `positive`, of two, has these probabilities.
pub(crate) fn rows(scores: &[f64], positive: usize) -> ls_core::Result<Posteriors> {
    let row =
        |&score: &f64| if positive == 0 { [score, 1.0 - score] } else { [1.0 - score, score] };
    Posteriors::from_rows(&scores.iter().map(row).collect::<Vec<_>>())
}
