//! What is known of the target.

use ls_core::Prior;
use statrs::distribution::{ContinuousCDF, Normal};

use crate::error::{Result, check_count, check_level, check_setting};
use crate::rate::Rate;

/// A target's class mix and size, and how sure they are.
#[derive(Clone, Debug)]
pub struct Batch {
    pub(crate) shares: Vec<Rate>,
    pub(crate) rows: f64,
    /// The level, in standard deviations.
    pub(crate) z: f64,
    pub(crate) doubt: f64,
    pub(crate) is_pooled: bool,
}

impl Batch {
    /// A target of so many rows whose mix is known. Intervals will be at `level`.
    ///
    /// # Errors
    ///
    /// No rows, or a level that is not between 0 and 1.
    pub fn new(mix: &Prior, rows: f64, level: f64) -> Result<Self> {
        check_level("the level", level)?;
        check_setting("the number of rows", rows, rows > 0.0, "above 0")?;
        let shares = mix.iter().map(|&share| Rate::new(share, share, share)).collect();
        Ok(Self {
            shares,
            rows,
            z: -Normal::standard().inverse_cdf((1.0 - level) / 2.0),
            doubt: 0.0,
            is_pooled: false,
        })
    }

    /// States that the mix is an estimate, with these bounds at the same level.
    ///
    /// # Errors
    ///
    /// Another number of classes.
    pub fn with_bounds(mut self, lower: &[f64], upper: &[f64]) -> Result<Self> {
        check_count("lower bounds", self.shares.len(), lower.len())?;
        check_count("upper bounds", self.shares.len(), upper.len())?;
        for (class, share) in self.shares.iter_mut().enumerate() {
            *share = Rate::new(share.value(), lower[class], upper[class]);
        }
        Ok(self)
    }

    /// States that the classes may look different than in the holdout, enough to move a rate by
    /// `doubt`. It is added to every interval, in squares.
    ///
    /// # Errors
    ///
    /// It is not from 0 to 1.
    pub fn with_doubt(self, doubt: f64) -> Result<Self> {
        check_setting("the doubt", doubt, (0.0..=1.0).contains(&doubt), "from 0 to 1")?;
        Ok(Self { doubt, ..self })
    }

    /// States that the mix rests on other batches too. This one's scores then differ from it by chance,
    /// and [raking](crate::StandIn::raked) follows only what is beyond that.
    #[must_use]
    pub fn pooled(self) -> Self {
        Self { is_pooled: true, ..self }
    }

    /// A rate that was seen in `holdout` independent rows, for a `share` of the batch.
    pub(crate) fn rate(&self, rate: f64, holdout: f64, share: f64) -> Rate {
        let rows = 1.0 / (1.0 / holdout + 1.0 / (share * self.rows).max(1.0));
        Rate::of_rate(rate, rows, self.z).widened(self.doubt)
    }
}
